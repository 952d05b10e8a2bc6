"""The project's classes: their fields, their methods and their instances."""

import ast
import functools
from collections.abc import Iterator

import attrs

from unitsentinel.frontends.python.contracts import conformed, received
from unitsentinel.frontends.python.frames import Arguments, Frame, Run
from unitsentinel.frontends.python.names import meaning
from unitsentinel.frontends.python.objects import Function, Instance, Super
from unitsentinel.frontends.python.scopes import (
    DEFS,
    Assigned,
    Definition,
    External,
    changed_in_place,
    statements,
    targets,
)
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import Bare, Spec, has_unit, is_complete
from unitsentinel.ir.values import Columns, Number, Op, Unknown, Value

_RECORDS = ("dataclass", "define", "frozen", "mutable", "s", "NamedTuple", "BaseModel", "Struct")
_PROPERTIES = ("builtins.property", "functools.cached_property")
_AFTER_INIT = ("__post_init__", "__attrs_post_init__")
_FIELD_MAKERS = ("field", "ib", "Field")
_SPECIAL = {"subtract": "sub", "multiply": "mul", "divide": "truediv", "power": "pow"}


@attrs.frozen
class Outline:
    """What the source says of a class and of its bases."""

    ancestry: list[Definition]
    """The class itself first."""
    notes: dict[str, tuple[ast.AnnAssign, Definition]]
    """Each annotated attribute, and the class or method that annotates it."""
    fields: list[str]
    """Of a dataclass or its like: the parameters of its constructor."""
    setters: dict[str, set[str]]
    """For each attribute, the methods that assign it."""
    is_tuple: bool


@functools.lru_cache(maxsize=256)
def outline(kind: Definition) -> Outline:
    ancestry, outside = [kind], []
    for known in ancestry:
        outside += known.decorators
        for base in (
            known.scope.resolve(getattr(it, "value", it) if isinstance(it, ast.Subscript) else it)
            for it in known.node.bases
        ):
            if isinstance(base, External):
                outside.append(base.name)
            elif isinstance(base, Definition) and base.is_class and base not in ancestry:
                ancestry.append(base)
    made = Outline(ancestry, {}, [], {}, "typing.NamedTuple" in outside)
    is_record = any(it.rpartition(".")[2] in _RECORDS for it in outside)
    for known in reversed(ancestry):
        for statement in known.node.body:
            if isinstance(statement, DEFS):
                _read_method(made, known.inner.define(statement, known.source))
            elif isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                name = statement.target.id
                made.notes[name] = statement, known
                if (
                    is_record
                    and name not in made.fields
                    and "ClassVar" not in ast.dump(statement.annotation)
                ):
                    made.fields.append(name)
    return made


def _read_method(made: Outline, method: Definition) -> None:
    own = [it.arg for it in (*method.node.args.posonlyargs, *method.node.args.args)][:1]
    for statement, _ in statements(method.node.body, deep=True):
        for node in (*targets(statement), *changed_in_place(statement)):
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in own:
                made.setters.setdefault(node.attr, set()).add(method.node.name)
                if isinstance(statement, ast.AnnAssign) and node is statement.target:
                    made.notes[node.attr] = statement, method


def _spec(run: Run, kind: Definition, name: str) -> tuple[Spec, At | None]:
    if name not in outline(kind).notes:
        return Bare.UNSEEN, None
    statement, home = outline(kind).notes[name]
    site = At(home.source, statement)
    return run.specs.of(statement.annotation, home.inner, site), site


def inherited(kind: Definition, name: str, after: Definition | None = None) -> object:
    ancestry = outline(kind).ancestry
    start = ancestry.index(after) + 1 if after in ancestry else 0
    return next(filter(None, (it.inner.own(name) for it in ancestry[start:])), None)


def attribute(frame: Frame, holder: Instance | Definition | Super, name: str, site: At) -> Value:
    run, after = frame.run, None
    if isinstance(holder, Super):
        holder, after = holder.instance, holder.after
    elif isinstance(holder, Instance) and name in holder.fields:
        return run.current(holder.fields[name])
    if not isinstance(holder, Instance | Definition):
        return Unknown(f"`{site.text()}` is not followed", site)
    kind = holder.kind if isinstance(holder, Instance) else holder
    found = inherited(kind, name, after)
    if isinstance(found, Definition) and not found.is_class:
        return _method(frame, holder, kind, found, site)
    if isinstance(holder, Instance) and holder.options:
        return run.table.either([attribute(frame, it, name, site) for it in holder.options], site)
    shape = outline(kind)
    is_state = name in shape.setters or name in shape.fields or not getattr(found, "value", found)
    if isinstance(holder, Instance) and holder.name and is_state:
        holder.fields[name] = value = _field_from_outside(frame, holder, name, site)
        return value
    if isinstance(holder, Instance) and name in shape.setters.keys() - shape.fields and not found:
        return _unset(site)
    return meaning(run, found, site) if found else _unset(site)


def _unset(site: At) -> Unknown:
    return Unknown(f"`{site.text()}` has no declared unit, and no value that is followed", site)


def _method(frame: Frame, holder: Value, kind: Definition, method: Definition, site: At) -> Value:
    if "builtins.classmethod" in method.decorators:
        return Function(method, receiver=kind)
    if holder is kind or "builtins.staticmethod" in method.decorators:
        return Function(method)
    bound = Function(method, receiver=holder)
    return frame.call(bound, [], site) if set(_PROPERTIES) & set(method.decorators) else bound


def _field_from_outside(frame: Frame, instance: Instance, name: str, site: At) -> Value:
    """It is what its annotation says, or else what `__init__` makes it."""
    run, shape = frame.run, outline(instance.kind)
    spec, declared = _spec(run, instance.kind, name)
    is_settled = shape.setters.get(name, set()) <= {"__init__", *_AFTER_INIT}
    is_declared = declared and (is_complete(spec) or has_unit(spec) or name not in shape.setters)
    wants_value = run.expands and is_settled and name not in shape.fields
    if instance.built is None and (wants_value or not is_declared):
        instance.built = Instance(instance.kind)
        _initialise(frame, instance, site)
    value = instance.built and instance.built.fields.get(name)
    if declared and is_declared and not (wants_value and isinstance(value, Op | Columns)):
        return received(run, spec, f"{instance.name}.{name}", declared)
    return (
        value
        if value is not None and (is_settled or isinstance(value, Op | Instance))
        else _unset(site)
    )


def _initialise(frame: Frame, instance: Instance, site: At) -> None:
    """Follow the constructor on inputs. Of all it computes, only the fields that are read count."""
    run, made = frame.run, instance.built
    assert made is not None
    start, unruled, reads = len(run.draft.ops), dict(run.unruled), run.reads
    method = inherited(instance.kind, "__init__")
    if isinstance(method, Definition):
        given = method.node.args
        names = [*given.posonlyargs, *given.args, *given.kwonlyargs][1:]
        specs = run.specs.signature(method)
        keywords = {
            it.arg: received(run, specs[it.arg], f"{instance.name}.{it.arg}", At(method.source, it))
            for it in names
        }
        run.call(frame, Function(method, receiver=made), Arguments([], keywords), site)
    else:
        for name in outline(instance.kind).fields:
            if name not in outline(instance.kind).setters:
                made.fields[name] = attribute(frame, instance, name, site)
        _finish(frame, made, site)
    del run.draft.ops[start:]
    run.unruled, run.reads = unruled, reads


def set_field(frame: Frame, instance: Instance, name: str, value: Value, site: At) -> None:
    run = frame.run
    spec, _ = _spec(run, instance.kind, name)
    label = f"{instance.name or instance.kind.node.name}.{name}"
    value = conformed(run, value, spec, label, site, trusting=True)
    is_kept = instance.name and run.stack[0].node.name not in ("__init__", *_AFTER_INIT)
    if is_kept and not has_unit(spec):
        # The next call starts from this value, so it must have the unit that the field had.
        old = attribute(frame, instance, name, site)
        if isinstance(old, Op) and isinstance(value, Op | Number):
            run.draft.apply("equate", (old, value), site)
    run.store.set(instance.fields, name, value)


def construct(frame: Frame, kind: Definition, arguments: Arguments, site: At) -> Value:
    made, method = Instance(kind), inherited(kind, "__init__")
    if isinstance(method, Definition):
        frame.run.call(frame, Function(method, receiver=made), arguments, site)
        return made
    fields = outline(kind).fields
    given = dict(zip(fields, arguments.args, strict=False)) | arguments.keywords
    if len(arguments.args) > len(fields) or not set(given) <= {
        *fields,
        *(it.lstrip("_") for it in fields),
    }:
        return Unknown(f"the arguments of `{site.text()}` are not followed", site)
    for at, name in enumerate(fields):
        key = name if name in given else name.lstrip("_")
        node = arguments.nodes.get(key) or arguments.nodes.get(at)
        value = given[key] if key in given else _default(frame, kind, name)
        spec, _ = _spec(frame.run, kind, name)
        where = frame.at(node) if node else site
        made.fields[name] = conformed(
            frame.run, value, spec, f"{kind.node.name}.{name}", where, trusting=key not in given
        )
    _finish(frame, made, site)
    return made


def _finish(frame: Frame, made: Instance, site: At) -> None:
    for name in _AFTER_INIT:
        if isinstance(method := inherited(made.kind, name), Definition):
            frame.call(Function(method, receiver=made), [], site)


def _default(frame: Frame, kind: Definition, name: str) -> Value:
    found = inherited(kind, name)
    if not (isinstance(found, Assigned) and (node := found.value)):
        return None
    home = Frame(frame.run, found.scope, found.site.source, prefix=f"{name}.", before=found.order)
    maker = found.scope.resolve(node.func) if isinstance(node, ast.Call) else None
    if not (
        isinstance(node, ast.Call)
        and getattr(maker, "name", "").rpartition(".")[2] in _FIELD_MAKERS
    ):
        return home.value(node)
    words = {it.arg: it.value for it in node.keywords}
    if factory := words.get("default_factory") or words.get("factory"):
        return home.call(home.value(factory), [], home.at(node))
    return home.value(words.get("default") or next(iter(node.args), None))


def special(
    frame: Frame, name: str, operands: list[Value], site: At, prefixes: tuple[str, ...] = ("", "r")
) -> Value:
    """An operator on an object, by a method such as `__add__`. None if it has no such method."""
    for prefix in prefixes:
        holder, *others = operands[::-1] if prefix == "r" else operands
        method = f"__{prefix}{_SPECIAL.get(name, name)}__"
        if isinstance(holder, Instance) and inherited(holder.kind, method):
            return frame.call(attribute(frame, holder, method, site), others, site)
    return None


def tuple_fields(frame: Frame, instance: Instance, site: At) -> Iterator[Value]:
    return (attribute(frame, instance, it, site) for it in outline(instance.kind).fields)
