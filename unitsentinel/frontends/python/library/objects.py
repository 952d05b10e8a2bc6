"""Rules for functions that work on the project's objects and functions."""

import ast
import re

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Key, Layout
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Choice,
    Class,
    Columns,
    Function,
    Instance,
    Partial,
    Super,
    Text,
    Value,
    integer,
    key_of,
    record,
    sequence,
)
from unitsentinel.frontends.python.library import containers
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.semantics import classes, construction
from unitsentinel.frontends.python.semantics.attributes import get_attribute, set_attribute
from unitsentinel.frontends.python.semantics.branches import for_each, maybe
from unitsentinel.frontends.python.semantics.frames import Arguments
from unitsentinel.frontends.python.semantics.unmodelled import reachable, unmodelled_call
from unitsentinel.ir.values import Number, Unknown

_KEEPING_THE_OBJECT = (".to", ".eval", ".train", ".cpu", ".cuda", ".float", ".double")
_NO_FIELD = re.compile("ClassVar|InitVar|KW_ONLY")
_REPLACING = ("._replace", ".model_copy")


def parent(call: Call) -> Value:
    """Follow `super()`."""
    given, env = call.rest(), call.frame.env
    while env.parent and not (
        env.scope.definition and env.scope.definition.owner and not env.is_comprehension
    ):
        env = env.parent
    if given[1:] and isinstance(given[0], Class):
        return Super(given[1], given[0].definition)
    method = env.scope.definition
    if not (method and method.owner and method.arguments.args):
        return call.unknown()
    return Super(env.location.cells.get(method.arguments.args[0].arg, BOTTOM), method.owner)


def class_of(call: Call) -> Value:
    value = call.first()
    return classes.class_of(call.run, value) if isinstance(value, Instance) else Text()


def variables(call: Call) -> Value:
    holder = call.first()
    return (
        classes.exposed(call.frame, holder, call.site)
        if isinstance(holder, Instance)
        else call.unknown()
    )


def question(call: Call) -> Value:
    """Follow `isinstance` and its like, which look at no number."""
    call.rest()
    return call.plain()


def named_attribute(call: Call) -> Value:
    holder, name, default = call.first(), key_of(call.take()), call.rest()
    if not isinstance(name, str):
        is_own = isinstance(holder, Instance)
        return (
            classes.any_field(call.frame, [holder, *default], call.site)
            if is_own
            else call.unknown()
        )
    # A property gives the default only if it fails.
    is_defined = isinstance(holder, Instance) and outline(holder.kind).method(name)
    doubt = Unknown(Reason.MIXED_KINDS, call.site) if is_defined else None
    attribute = get_attribute(call.frame, holder, name, call.site)
    return call.heap.join([attribute, *default], call.site, doubt)


def store_attribute(call: Call) -> Value:
    """Follow `setattr`, `object.__setattr__` and torch's `register_buffer`."""
    holder, name, value = call.first(), key_of(call.take("name")), call.first("value", "param")
    holder = holder.receiver if isinstance(holder, Super) else holder
    if not isinstance(name, str):
        if isinstance(holder, Instance):
            classes.exposed(call.frame, holder, call.site)
        return call.unknown()
    site = call.at(value).part(0) or call.site
    if call.bare == "__setattr__" and isinstance(holder, Instance):
        classes.set_field(call.frame, holder, name, value, site)
        return NONE
    return set_attribute(call.frame, holder, name, value, site)


def replaced(call: Call) -> Value:
    """Follow `dataclasses.replace` and its like, which construct a record again."""
    old, given = call.first(), call.all_keywords()
    if not isinstance(old, Instance):
        return call.unknown()
    if call.name == ".model_copy":
        changes = call.heap.content(given.pop("update", Columns(Layout.NAMED, {})), call.site)
        if given or not isinstance(changes, Columns) or changes.positions is None:
            return call.unknown()
        given = {str(key): it for key, it in changes.items.items()}
    nodes = {key: node for key, it in given.items() if (node := call.node_of(it))}
    fields = {
        it: get_attribute(call.frame, old, it, call.site)
        for it in outline(old.kind).fields
        if it not in given
    }
    arguments = Arguments([], fields | given, dict[int | str, ast.AST](nodes.items()))
    return construction.construct(call.frame, Class(old.kind, old.closure), arguments, call.site)


def as_dict(call: Call) -> Value:
    """Follow `dataclasses.asdict`, `astuple` and their like."""
    record = call.first()
    if not (isinstance(record, Instance) and outline(record.kind).is_record):
        return call.unknown()
    if (names := _dumped(call, list(outline(record.kind).fields))) is None:
        return call.unknown()
    items: dict[Key, Value] = {}
    for name in names:
        field = get_attribute(call.frame, record, name, call.site)
        is_nested = any(isinstance(it, Instance) for it in reachable(call.run, [field], call.site))
        if call.bare == "_asdict":
            items[name] = field
        else:
            unknown = Unknown(Reason.UNDECLARED, call.site)
            items[name] = unknown if is_nested else containers.copied(call, field, {})
    if call.bare == "astuple":
        return sequence(items.values())
    return call.heap.allocate(Columns(Layout.NAMED, items))


def record_fields(call: Call) -> Value:
    """Follow `dataclasses.fields`, of whose entries only the names are known."""
    given = call.first()
    kind = given.definition if isinstance(given, Class) else None
    kind = given.kind if isinstance(given, Instance) and given.is_exact else kind
    if kind is None or not outline(kind).is_record or not _has_only_plain_fields(kind):
        return call.unknown()
    return sequence(record({"name": Text(it)}) for it in outline(kind).fields)


def _has_only_plain_fields(kind: Definition) -> bool:
    """Return whether each annotated name of a class and its bases is listed among its fields."""
    ancestry = outline(kind).ancestry
    annotations = (it for base in ancestry for it in base.body if isinstance(it, ast.AnnAssign))
    is_special = any(_NO_FIELD.search(ast.unparse(it.annotation)) for it in annotations)
    return not is_special and all("dataclasses.dataclass" in it.decorators for it in ancestry)


def _dumped(call: Call, fields: list[str]) -> list[str] | None:
    """Return the fields that pydantic's `include` and `exclude` leave, if those are written out."""
    call.option("mode")
    for keyword in ("include", "exclude"):
        if given := call.option(keyword):
            # The value of a set keeps no entries, so they are read from its display.
            entries = getattr(call.node_of(given), "elts", None)
            if entries is None or not all(isinstance(it, ast.Constant) for it in entries):
                return None
            listed = {it.value for it in entries}
            fields = [it for it in fields if (it in listed) == (keyword == "include")]
    return fields


def inherited(call: Call) -> Value:
    """Follow a method that one of the project's classes gets from a library's."""
    receiver = call.args[0]
    instance = receiver.receiver if isinstance(receiver, Super) else receiver
    if call.name == ".__init__" and isinstance(instance, Instance):
        construction.initialise(
            call.frame, instance, Arguments(call.rest()[1:], call.all_keywords()), call.site
        )
        return NONE
    given = [*call.args[1:], *call.keywords.values()]
    if call.name == ".start":  # A thread or a process calls its `run`.
        maybe(
            call.run,
            lambda: classes.call_special(call.frame, instance, "run", [], call.site) or NONE,
            call.site,
        )
    if call.name in _KEEPING_THE_OBJECT:
        return instance
    rules = {
        **dict.fromkeys(_REPLACING, replaced),
        **dict.fromkeys(
            (".register_buffer", ".register_parameter", ".__setattr__"), store_attribute
        ),
        **dict.fromkeys(("._asdict", ".model_dump", ".dict"), as_dict),
    }
    result = rules[call.name](call) if call.name in rules else call.unknown()
    if isinstance(result, Unknown) or call.args or call.keywords.keys() - {"persistent"}:
        return unmodelled_call(call.frame, given, call.site)
    return result


def partial(call: Call) -> Value:
    return Partial(call.first(), tuple(call.rest()), call.all_keywords())


def piped(call: Call) -> Value:
    value, function = call.first(), call.first("func")
    return call.invoke(function, [value, *call.rest()], call.all_keywords())


def weakly_held(call: Call) -> Value:
    """Follow a weak proxy, which stands for its object, and a weak reference, which returns it."""
    target = call.first()
    return target if call.bare == "proxy" else Partial(External("weakref.proxy"), (target,), {})


def called(call: Call) -> Value:
    """Follow `operator.call`, which calls a function with the other arguments."""
    return call.invoke(call.first(), call.rest(), call.all_keywords())


def blank_object(call: Call) -> Value:
    kind = call.first()
    return for_each(
        call.run,
        kind,
        lambda it: (
            construction.new_instance(call.run, it) if isinstance(it, Class) else call.unknown()
        ),
        call.site,
    )


def unchanged(call: Call) -> Value:
    """Follow a wrapper such as `jax.jit`, whose result behaves as the function that it is given."""
    function = call.take("fun", "pyfunc", "user_function")
    call.skip_keywords("maxsize typed otypes excluded cache static_argnums static_argnames")
    axes = call.run.load(call.option("in_axes") or NONE, call.site)
    each_axis = axes.items.values() if isinstance(axes, Columns) else [axes]
    if any(it is not NONE and integer(it) != 0 for it in each_axis):
        return call.unknown()  # The function would get columns, and not rows.
    if isinstance(function, Function | Partial | Choice) and call.bare.endswith("cache"):
        return (
            attrs.evolve(function, is_cached=True)
            if isinstance(function, Function)
            else call.unknown()
        )
    if isinstance(function, Function | Partial | External | Choice):
        return function
    return External(call.name) if isinstance(function, Number | None) else call.unknown()


UNCHANGED = "<unchanged>"
"""A wrapper that stands for what `wraps(f)` gives."""


def wrapper(call: Call) -> Value:
    """Follow `update_wrapper`, which returns its first argument."""
    function = call.first("wrapper")
    call.take("wrapped")
    return function


def wraps(call: Call) -> Value:
    call.rest()
    return External(UNCHANGED)


def stands_for(name: str) -> Rule:
    """The result is a layer or a generator that behaves as this function or module does."""

    def rule(call: Call) -> Value:
        call.skip()
        call.skip_keywords("seed p negative_slope inplace")
        return External(name)

    return rule


def layer(function: str) -> Rule:
    """The result is a torch module that calls this function with the options that it was given."""

    def rule(call: Call) -> Value:
        if call.args:
            return call.unknown()
        return Partial(External(f"torch.nn.functional.{function}"), (), call.all_keywords())

    return rule
