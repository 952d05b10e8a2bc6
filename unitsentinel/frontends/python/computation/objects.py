"""Objects of the project's own classes: making them, and reading their attributes."""

import ast
from collections.abc import Iterator, Mapping

import attrs

from unitsentinel.frontends.python.computation import logic
from unitsentinel.frontends.python.computation.entries import entry
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.functions import decorator_name
from unitsentinel.frontends.python.computation.names import frame_in, value_of
from unitsentinel.frontends.python.computation.opaque import (
    frozen,
    part,
    touch,
    unfollowed,
    unfollowed_call,
)
from unitsentinel.frontends.python.computation.values import (
    Function,
    Library,
    RaisedError,
    Record,
    Ref,
    Shape,
    Value,
)
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    field_options,
    is_property,
    outline,
)
from unitsentinel.frontends.python.fingerprints.changes import changes_of
from unitsentinel.frontends.python.fingerprints.digest import fingerprint
from unitsentinel.frontends.python.fingerprints.text import walk
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Key

_PLAIN_BASES = frozenset(
    """
    object ABC Generic Protocol BaseEstimator TransformerMixin Module final total_ordering
    dataclass define frozen mutable s NamedTuple BaseModel Struct
    """.split()
)
_HOOKS = ("__new__", "__getattr__", "__getattribute__", "__setattr__")
_CONVERTING = frozenset(
    """
    AfterValidator BeforeValidator PlainValidator WrapValidator PlainSerializer StringConstraints
    converter root_validator field_serializer model_serializer computed_field exclude to_lower
    to_upper strip_whitespace str_to_lower str_to_upper str_strip_whitespace on_setattr InitVar
    """.split()
)
"""What lets a library change the value of a field, in a way that is not followed."""


def is_plain(kind: Definition) -> bool:
    """Return whether its objects hold just what their code stores in them."""
    shape = outline(kind)
    if shape.setters or shape.getters or any(map(shape.lookup, _HOOKS)):
        return False
    return all(it.rpartition(".")[2] in _PLAIN_BASES for it in shape.library_bases)


def has_base(kind: Definition, *names: str) -> bool:
    return any(it.rpartition(".")[2] in names for it in outline(kind).library_bases)


def construct(frame: Frame, callee: Function, arguments: Arguments, site: At) -> Value:
    kind, shape = callee.definition, outline(callee.definition)
    if has_base(kind, "TypedDict"):
        return frame.reading.follower.call(frame, Library("builtins.dict"), arguments, site)
    if not is_plain(kind):
        return unfollowed_call(frame, callee, arguments, site)
    instance = frame.memory.new(Record(Shape.OBJECT, {}, kind=kind))
    if constructor := shape.constructor:
        method = Function(constructor, bound=(instance,), is_decorated=True)
        frame.reading.follower.call(frame, method, arguments, site)
    elif shape.is_record:
        given = dict(zip(shape.positional, arguments.positional, strict=False)) | arguments.keywords
        if not given.keys() <= set(shape.fields):
            return unfollowed_call(frame, callee, arguments, site)
        fields = {it: given.get(it) or field_default(frame, kind, it) for it in shape.fields}
        if None in fields.values():
            raise RaisedError
        finish(frame, instance, kind, {name: it for name, it in fields.items() if it}, given, site)
    elif arguments.values:
        return unfollowed_call(frame, callee, arguments, site)
    if frame.memory.is_lasting:
        forget_state(frame, instance, site)
    return instance


def field_default(frame: Frame, kind: Definition, name: str) -> Value | None:
    statement, owner = outline(kind).annotated[name]
    options, inner = (
        field_options(statement.value, owner.inner),
        frame_in(frame, owner.scope, owner.source),
    )
    node = statement.value if options is None else options.get("default")
    if options and (factory := options.get("default_factory") or options.get("factory")):
        return inner.call(inner.evaluate(factory), [], inner.at(factory))
    is_required = node is None or getattr(node, "value", None) is ...
    return None if node is None or is_required else inner.evaluate(node)


def finish(
    frame: Frame,
    instance: Ref,
    kind: Definition,
    fields: Mapping[str, Value],
    given: Mapping[str, Value],
    site: At,
) -> None:
    """Store a record's fields, as its validators and its `__post_init__` leave them."""
    shape, entries = outline(kind), dict[Key, Value](fields.items())
    after = [it for it in map(shape.method, shape.finishers) if it]
    is_followed = not any(map(_converts, shape.ancestry))
    for method in shape.methods:
        for call in (it for it in method.decorator_nodes if isinstance(it, ast.Call)):
            mode = {it.arg: getattr(it.value, "value", None) for it in call.keywords}.get("mode")
            names = [getattr(it, "value", None) for it in call.args]
            if decorator_name(call) == "model_validator" and mode == "after":
                after.append(method)
            elif decorator_name(call).endswith("validator"):
                is_simple = len(method.arguments.args) == 2 and names and mode in (None, "after")
                is_followed &= bool(is_simple)
                for name in (it for it in given if is_simple and (it in names or "*" in names)):
                    entries[name] = _validated(frame, method, entries[name], given[name], site)
    frame.memory.write(instance, Record(Shape.OBJECT, entries, kind=kind))
    for method in after:
        extra = [frame.constant(None, site)] if method.own_name == "model_post_init" else []
        frame.call(Function(method), [instance, *extra], site)
    if not is_followed:
        touch(
            frame,
            [instance],
            unfollowed(frame, fingerprint(kind), [frozen(frame, instance, site)], kind.site),
            site,
        )


def _validated(frame: Frame, method: Definition, value: Value, given: Value, site: At) -> Value:
    """A default does not go through a validator."""
    assert method.owner is not None
    result = frame.call(Function(method), [Function(method.owner), given], site)
    if value is given or not isinstance(value, Expr):
        return result
    if result is given:
        return value
    test, default, _ = value.original.operands
    return logic.choose(frame.make, test, default, frozen(frame, result, site), site)


def through_aliases(code: ast.AST, scope: Scope) -> Iterator[ast.AST]:
    """Yield the nodes of some code, and those of the type aliases and constants that it names."""
    pending, seen = [(code, scope)], set[Assigned]()
    for tree, home in pending:
        for node in walk([tree]):
            yield node
            alias = home.dotted(node) if isinstance(node, ast.Name | ast.Attribute) else None
            if isinstance(alias, Assigned) and alias.value and alias not in seen:
                seen.add(alias)
                pending.append((alias.value, alias.scope))


def _converts(kind: Definition) -> bool:
    nodes = through_aliases(kind.node, kind.scope)
    return any(
        getattr(node, it, None) in _CONVERTING for node in nodes for it in ("id", "attr", "arg")
    )


def forget_state(frame: Frame, instance: Ref, site: At) -> None:
    """An object that was made before the call may have had any of its methods called since."""
    record = frame.record(instance, Shape.OBJECT)
    if record is None or record.kind is None:
        return
    methods = (it for it in outline(record.kind).methods if it.own_name not in CONSTRUCTORS)
    later = [
        it for it in methods if "model_validator" not in map(decorator_name, it.decorator_nodes)
    ]
    changed = {
        name for it in later for name in changes_of(it.scope.module).changed_attributes(it.node)
    }
    if not changed:
        return
    state = unfollowed(frame, fingerprint(record.kind), [frozen(frame, record, site)], site)
    entries = dict(record.entries)
    for name in sorted(changed):
        said = f"the attribute `{name}` is not seen, and is taken to be the same on both sides"
        entries[name] = frame.make.same(part(frame, state, name), site, assumption=said)
    frame.memory.write(instance, attrs.evolve(record, entries=entries))


def class_attribute(
    frame: Frame,
    kind: Definition,
    name: str,
    instance: Value | None,
    site: At,
    after: Definition | None = None,
) -> Value | None:
    """Return a method or an attribute of a class, as it is seen through an object of it."""
    meaning = outline(kind).lookup(name, after)
    if meaning is None:
        return None
    if isinstance(meaning, Assigned) and has_base(
        kind, "Enum", "StrEnum", "IntEnum", "Flag", "IntFlag"
    ):
        value = frozen(frame, value_of(frame, meaning, site), site)
        if value.known and has_base(kind, "str", "int", "StrEnum", "IntEnum"):
            return value
        return frame.make.new(
            "member", (value, frozen(frame, Function(kind), site)), site, (name,), value.form
        )
    if not isinstance(meaning, Definition) or meaning.is_class:
        found = value_of(frame, meaning, site)
        is_method = isinstance(found, Function) and not found.definition.is_class and instance
        if is_method or frame.record(found, Shape.OBJECT):  # It may be a descriptor.
            whole = frozen(frame, instance or Function(kind), site)
            return frame.make.call(f".{name}", (whole,), site)
        return found
    bound: tuple[Value, ...] = () if instance is None else (instance,)
    if "builtins.classmethod" in meaning.decorators:
        bound = (Function(kind),)
    elif "builtins.staticmethod" in meaning.decorators:
        bound = ()
    method = Function(meaning, bound=bound, is_decorated=True)
    return frame.call(method, [], site) if is_property(meaning) and instance else method


def object_attribute(
    frame: Frame, instance: Value, record: Record, name: str, site: At
) -> Value | None:
    if name in record.entries:
        return record.entries[name]
    is_declared = record.kind and name in outline(record.kind).annotated
    default = outline(record.kind).lookup(name) if record.kind else None
    if is_declared and record.others and getattr(default, "value", None) is None:
        return entry(frame, record, name, site)
    found = class_attribute(frame, record.kind, name, instance, site) if record.kind else None
    if found is None and record.others:
        return entry(frame, record, name, site)
    return found
