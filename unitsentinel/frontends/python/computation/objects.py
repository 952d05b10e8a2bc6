"""Objects of the project's own classes: making them, and reading their attributes."""

from collections.abc import Mapping

import attrs

from unitsentinel.frontends.python.computation.entries import entry
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.names import frame_in, value_of
from unitsentinel.frontends.python.computation.opaque import (
    frozen,
    part,
    touch,
    unfollowed,
    unfollowed_call,
)
from unitsentinel.frontends.python.computation.validators import validators_of
from unitsentinel.frontends.python.computation.values import (
    Function,
    Library,
    Record,
    Ref,
    Shape,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    field_options,
    is_property,
    outline,
)
from unitsentinel.frontends.python.fingerprints.changes import changes_of
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form

_PLAIN_BASES = frozenset(
    """
    object ABC Generic Protocol BaseEstimator TransformerMixin Module final total_ordering
    dataclass define frozen mutable s NamedTuple BaseModel Struct
    """.split()
)
ENUMS = ("Enum", "StrEnum", "IntEnum", "Flag", "IntFlag")
_HOOKS = ("__new__", "__getattr__", "__getattribute__", "__setattr__")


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
        fields = {}
        for name in shape.fields:
            value = validated(frame, kind, name, given[name], site) if name in given else None
            if (value := value or field_default(frame, kind, name)) is None:
                raise UnfollowedError
            fields[name] = value
        finish(frame, instance, kind, fields, site)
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
    frame: Frame, instance: Ref, kind: Definition, fields: Mapping[str, Value], site: At
) -> None:
    """Store a record's fields, and run what its library calls once they are all there."""
    shape, checks = outline(kind), validators_of(kind)
    frame.memory.write(instance, Record(Shape.OBJECT, dict(fields.items()), kind=kind))
    for method in (*filter(None, map(shape.method, shape.finishers)), *checks.of_the_whole):
        extra = [frame.constant(None, site)] if method.own_name == "model_post_init" else []
        frame.call(Function(method), [instance, *extra], site)
    if not checks.are_followed:
        given = [frozen(frame, instance, site)]
        touch(
            frame,
            [instance],
            unfollowed(frame, frame.reading.fingerprint(kind), given, kind.site),
            site,
        )


def validated(frame: Frame, kind: Definition, field: str, value: Value, site: At) -> Value:
    """Return a value that is given for a field, after its validators. A default skips them."""
    for names, method in validators_of(kind).of_fields:
        if field in names or "*" in names:
            value = frame.call(Function(method), [Function(kind), value], site)
    return value


def forget_state(frame: Frame, instance: Ref, site: At) -> None:
    """An object that was made before the call may have had any of its methods called since."""
    record = frame.record(instance, Shape.OBJECT)
    if record is None or record.kind is None:
        return
    methods = (it for it in outline(record.kind).methods if it.own_name not in CONSTRUCTORS)
    later = [it for it in methods if it not in validators_of(record.kind).of_the_whole]
    changed = {
        name for it in later for name in changes_of(it.scope.module).changed_attributes(it.node)
    }
    if not changed:
        return
    state = unfollowed(
        frame, frame.reading.fingerprint(record.kind), [frozen(frame, record, site)], site
    )
    entries = dict(record.entries)
    for name in sorted(changed):
        said = f"the attribute `{name}` is not seen, and is taken to be the same on both sides"
        entries[name] = frame.make.same(part(frame, state, name), site, assumption=said)
    frame.memory.write(instance, attrs.evolve(record, entries=entries))


def member(frame: Frame, kind: Definition, value: Expr, site: At) -> Expr:
    """Return the member of an enum with some value. Only some kinds of member equal their value."""
    if has_base(kind, "str", "int", "StrEnum", "IntEnum", "IntFlag"):
        return value
    parts = value, frozen(frame, Function(kind), site)
    return frame.make.new("member", parts, site, (), Form.SCALAR)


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
    if isinstance(meaning, Assigned) and has_base(kind, *ENUMS):
        value = frozen(frame, value_of(frame, meaning, site), site)
        if not value.known:  # Such as `auto()`, which gives each member another value.
            value = frame.make.call(
                f".{name}", (frozen(frame, Function(kind), site),), site, form=Form.SCALAR
            )
        return member(frame, kind, value, site)
    if not isinstance(meaning, Definition) or meaning.is_class:
        stored = value_of(frame, meaning, site)
        is_method = isinstance(stored, Function) and not stored.definition.is_class and instance
        if is_method or frame.record(stored, Shape.OBJECT):  # It may be a descriptor.
            whole = frozen(frame, instance or Function(kind), site)
            return frame.make.call(f".{name}", (whole,), site)
        return stored
    bound: tuple[Value, ...] = () if instance is None else (instance,)
    if "builtins.classmethod" in meaning.decorators:
        bound = (Function(kind),)
    elif "builtins.staticmethod" in meaning.decorators:
        bound = ()
    method = Function(meaning, bound=bound, is_decorated=True)
    if not (is_property(meaning) and instance):
        return method
    result = frame.call(method, [], site)
    is_cached = "functools.cached_property" in meaning.decorators
    if is_cached and isinstance(instance, Ref) and (record := frame.record(instance, Shape.OBJECT)):
        frame.memory.cells[instance] = attrs.evolve(
            record, entries={**record.entries, name: result}
        )
    return result


def object_attribute(
    frame: Frame, instance: Value, record: Record, name: str, site: At
) -> Value | None:
    if name in record.entries:
        return record.entries[name]
    is_declared = record.kind and name in outline(record.kind).annotated
    default = outline(record.kind).lookup(name) if record.kind else None
    if is_declared and record.others and getattr(default, "value", None) is None:
        return entry(frame, record, name, site)
    inherited = class_attribute(frame, record.kind, name, instance, site) if record.kind else None
    if inherited is None and record.others:
        return entry(frame, record, name, site)
    return inherited


def dumped(frame: Frame, value: Value, *, is_shared: bool = False) -> Value | None:
    """Return the fields of a record as a dict."""
    record = frame.record(value, Shape.OBJECT)
    if not (record and record.kind and outline(record.kind).is_record):
        return None
    fields = {it: record.entries[it] for it in outline(record.kind).fields if it in record.entries}
    nested = {key: dumped(frame, it) or it for key, it in fields.items()}
    result = frame.memory.new(Record(Shape.DICT, dict((fields if is_shared else nested).items())))
    if is_shared:
        frame.memory.share(result, value)
    return result
