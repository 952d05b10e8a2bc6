"""Rules for the `operator` module, whose functions do what Python's own syntax does."""

import functools

from unitsentinel.frontends.python.domain.values import (
    NONE,
    Instance,
    Method,
    Partial,
    Value,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import arithmetic, classes
from unitsentinel.frontends.python.semantics.attributes import get_attribute
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.storing import set_item

OPERATIONS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor-divide",
    "mod": "remainder",
    "pow": "power",
    "matmul": "matmul",
    "and_": "and",
    "or_": "or",
    "xor": "xor",
    "concat": "add",
}


def binary(operation: str, *, is_in_place: bool = False) -> Rule:
    def rule(call: Call) -> Value:
        left, right = call.first(), call.first()
        if operation in arithmetic.RELATIONS:
            return arithmetic.compared(call.frame, left, right, operation, call.at(left, right))
        apply = arithmetic.updated if is_in_place else arithmetic.operated
        return apply(call.frame, operation, left, right, call.at(left, right))

    return rule


def truth(call: Call) -> Value:
    classes.as_truth(call.frame, call.first(), call.site)
    return call.plain()


def contains(call: Call) -> Value:
    return arithmetic.contains(call.frame, call.first(), call.first(), call.site)


def item(call: Call) -> Value:
    return get_item(call.frame, call.first(), call.first(), call.site)


def store_item(call: Call) -> Value:
    set_item(call.frame, call.first(), call.first(), call.first(), call.site)
    return NONE


def getter(name: str) -> Rule:
    """Return the rule for `itemgetter`, `attrgetter` or `methodcaller`."""
    return lambda call: Partial(External(name), (sequence(call.rest()),), call.all_keywords())


def got(call: Call) -> Value:
    """Follow a getter. With several keys it gives a tuple."""
    keys, holder = call.entries(call.first()) or [], call.first()
    if call.name == "<item>":
        parts = [get_item(call.frame, holder, it, call.site) for it in keys]
    else:
        parts = [_dotted(call, holder, it) for it in keys]
    return parts[0] if len(parts) == 1 else sequence(parts)


def _dotted(call: Call, holder: Value, path: Value) -> Value:
    if not isinstance(names := key_of(path), str):
        return call.unknown()
    return functools.reduce(
        lambda it, name: get_attribute(call.frame, it, name, call.site), names.split("."), holder
    )


def caller(call: Call) -> Value:
    """Follow what `methodcaller` gives."""
    (name, *args), holder = call.entries(call.first()) or [NONE], call.first()
    return call.invoke(External("<method>"), [name, holder, *args], call.all_keywords())


def method_called(call: Call) -> Value:
    """Follow a call of a method by its name."""
    path, holder = call.first(), call.first()
    if not isinstance(name := key_of(path), str):
        return call.unknown()
    is_own = isinstance(holder, Instance)
    method = _dotted(call, holder, path) if is_own else Method(name, holder, call.site)
    return call.invoke(method, call.rest(), call.all_keywords())
