"""Rules for functions that combine many entries."""

import functools

from unitsentinel.frontends.python import operators
from unitsentinel.frontends.python.attributes import as_array
from unitsentinel.frontends.python.counts import has_measure
from unitsentinel.frontends.python.indexing import element, entries
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.objects import Text, integer
from unitsentinel.frontends.python.scopes import External
from unitsentinel.frontends.python.storing import mixed
from unitsentinel.ir.identities import is_logarithm, log_ratio
from unitsentinel.ir.origins import is_measured, is_reading, original
from unitsentinel.ir.values import Columns, Layout, Number, Op, Unknown, Value

_ARRAY_MODULES = ("torch", "numpy", "np", "pandas", "pd", "jnp")
_WITH_INDICES = ("median", "nanmedian", "cummax", "cummin")


def crosses(value: Columns, axis: Value) -> bool:
    """Whether the axis runs across the columns. One that is not a literal is taken to."""
    if value.layout is Layout.NAMED:
        return not value.has_rows or not (
            axis is None or integer(axis) == 0 or axis == Text("index")
        )
    axes = [integer(it) for it in (axis.items.values() if isinstance(axis, Columns) else [axis])]
    if value.layout is Layout.LAST:
        return any(it not in (0, -2) for it in axes) and axes != [0, 1]
    return any(
        it is None or it == 0 or (it < 0 and value.layout is not Layout.FIRST) for it in axes
    )


def reduced(call: Call, operation: str, value: Value, axis: Value) -> Value:
    if isinstance(value, Columns) and value.layout is Layout.SEQUENCE and axis is not None:
        value = as_array(value, call.site)
    if isinstance(value, Columns) and crosses(value, axis):
        terms = value.positions
        if operation == "sum" and terms:
            total = functools.reduce(lambda a, b: call.binary("add", a, b), terms)
            return (
                total
                if axis is not None or not isinstance(total, Columns)
                else reduced(call, "sum", total, None)
            )
        value = (
            call.table.flat(value, call.site)
            if axis is None
            else call.table.element(value, call.site)
        )
    found = call.apply(operation, [value])
    if isinstance(found, Number):
        return found if found.value == 0 else Number(None)
    if isinstance(found, Columns) and found.layout is Layout.NAMED:
        # A table's means have its columns, and so have those of its groups or windows.
        found.has_rows = value.has_rows
    return found


def reduce(operation: str, *between: str) -> Rule:
    """`between` names a parameter that comes before the axis, and has no bearing on the result."""

    def rule(call: Call) -> Value:
        value = call.first()
        if between:
            _check_share(call, call.table.flat(call.take(*between), call.site))
        has_indices = call.bare in _WITH_INDICES and _is_torch(call)
        axis = None if call.name.startswith("statistics") else call.take("axis", "dim")
        if (centre := _centre(call, operation)) is not None:
            value = call.binary("subtract", value, centre)
        found = _finished(call, operation, value, axis)
        return with_indices(call, found) if has_indices and axis is not None else found

    return rule


def _check_share(call: Call, share: Value) -> None:
    """A quantile takes a plain number and a percentile percent, which an `int` may be too."""
    is_declared = isinstance(share, Op) and share.unit is not None and not share.optional
    if is_declared or has_measure(share):
        unit = call.draft.registry.unit("%" if "percentile" in call.bare else "1")
        call.draft.declared(share, unit, f"{call.bare}(q)", call.at(share).part(0) or call.site)


def _finished(call: Call, operation: str, value: Value, axis: Value) -> Value:
    """An array among the remaining arguments is an `out`, and is left over."""
    call.args = [it for it in call.args if isinstance(it, Op) and not it.scalar]
    call.option("where")
    found = reduced(call, operation, value, axis)
    if operation not in ("sum", "maximum", "minimum") or (start := call.option("initial")) is None:
        return found
    if operation == "sum":
        return call.binary("add", start, found)
    return call.apply(operation, [found, start])


def _is_torch(call: Call) -> bool:
    """A method is taken to be torch's in a module that knows no other arrays."""
    if call.name.startswith("torch") or "dim" in call.keywords:
        return True
    if not call.is_method or "axis" in call.keywords:
        return False
    known = [it for it in _ARRAY_MODULES if isinstance(call.frame.scope.lookup(it), External)]
    return known == ["torch"]


def _centre(call: Call, operation: str) -> Value:
    """A mean that is worked out already."""
    is_spread = operation == "std" and call.name.startswith("statistics")
    return call.take("xbar", "mu") if is_spread else None


def variance(call: Call) -> Value:
    return call.binary("power", reduce("std")(call), Number(2.0))


def average(call: Call) -> Value:
    call.option("weights")
    if call.args[3:]:
        # That is `returned`.
        return call.unknown()
    del call.args[2 if call.bare == "average" else 1 :]
    return reduce("mean")(call)


def difference(call: Call) -> Value:
    value = call.first()
    call.take("n", "periods")
    is_table = isinstance(value, Columns) and value.layout is Layout.NAMED
    axis = call.take("axis", "dim", default=None if is_table else Number(-1.0))
    for end in filter(None, (call.option("prepend"), call.option("append"))):
        value = mixed(call.run, value, end, call.site)
    found = reduced(call, "diff", value, axis)
    if isinstance(value, Op) and is_logarithm(log := original(value)):
        return log_ratio(found, log, log, call.draft.op) or found
    return found


def extreme(operation: str) -> Rule:
    """In torch, `max` of two tensors is entry by entry, and along an axis it gives indices too."""

    def rule(call: Call) -> Value:
        is_torch, is_named = _is_torch(call), bool({"axis", "dim"} & call.keywords.keys())
        value, axis = call.first(), call.take("axis", "dim", "other")
        if not is_named and (is_torch or call.is_method) and _is_array(call, axis):
            return call.apply(operation, [value, axis])
        if isinstance(axis, Unknown) and not is_named and (is_torch or call.is_method):
            return axis
        found = _finished(call, operation, value, axis)
        return with_indices(call, found) if is_torch and axis is not None else found

    return rule


def _is_array(call: Call, value: Value) -> bool:
    """Where it might be an axis instead."""
    if isinstance(value, Op):
        return not (value.scalar and value.unit == call.draft.one)
    if isinstance(value, Columns):
        return value.layout is not Layout.SEQUENCE
    return isinstance(value, Number) and (value in call.run.shapes or integer(value) is None)


def with_indices(call: Call, values: Value) -> Columns:
    return Columns(Layout.SEQUENCE, {0: values, 1: call.plain()}, names=("values", "indices"))


def builtin_extreme(operation: str) -> Rule:
    def rule(call: Call) -> Value:
        values, key, default = call.rest(), call.option("key"), call.option("default")
        if len(values) == 1:
            values = entries(call.frame, values[0], call.site) or [
                element(call.frame, values[0], call.site)
            ]
        values += filter(None, [default])
        if key is not None or not values:
            found = call.table.either(values, call.site)
            call.frame.call(key, [found], call.site)
            return found
        return call.apply(operation, values)

    return rule


def builtin_sum(call: Call) -> Value:
    source, start = call.first(), call.take("start")
    if terms := entries(call.frame, source, call.site):
        total = functools.reduce(lambda a, b: call.binary("add", a, b), terms)
    else:
        total = call.apply("sum", [element(call.frame, source, call.site)])
        total = Number(None) if isinstance(total, Number) and total.value != 0 else total
    return total if start is None else call.binary("add", start, total)


def product(call: Call) -> Value:
    value, axis = call.first(), call.take("axis", "dim")
    if (
        isinstance(value, Columns)
        and value.positions
        and crosses(value, axis)
        and (axis is not None or all(getattr(it, "scalar", True) for it in value.positions))
    ):
        return functools.reduce(lambda a, b: call.binary("multiply", a, b), value.positions)
    value = call.table.flat(value, call.site)
    return Number(None) if isinstance(value, Number) else call.apply("function", [value], "prod")


def norm(call: Call) -> Value:
    value, order = call.first(), call.take("ord", "p")
    return (
        call.unknown()
        if integer(order) == 0
        else reduced(call, "hypot", value, call.take("axis", "dim"))
    )


def distance(call: Call) -> Value:
    gap = call.binary(
        "subtract", as_array(call.first(), call.site), as_array(call.take("other", "x2"), call.site)
    )
    if integer(call.take("p")) == 0:
        return call.unknown()
    return reduced(call, "hypot", gap, None)


def loss(exponent: float, *threshold: str) -> Rule:
    """`threshold` names a parameter that the error is compared with."""

    def rule(call: Call) -> Value:
        gap = call.apply("abs", [call.binary("subtract", call.first(), call.take("target"))])
        if isinstance(limit := call.option(*threshold), Op | Unknown):
            gap = call.apply("minimum", [gap, limit])
        return reduced(call, "mean", call.binary("power", gap, Number(exponent)), None)

    return rule


def dot(call: Call) -> Value:
    left, right = (as_array(it, call.site) for it in (call.first(), call.take("b", "other")))
    return operators.matmul(call.run, left, right, call.at(left, right))


def multilinear(call: Call) -> Value:
    """Sums of products, with one factor from each array."""
    given = call.rest()
    if call.bare == "einsum" and not (given and isinstance(given[0], Text)):
        return call.unknown()
    arrays = given[1:] if call.name.endswith("einsum") else given[:2]
    if call.bare == "convolve" and len(arrays) == 2 and (operation := _window(*arrays)):
        return call.apply(operation, arrays[:1])
    factors = [call.table.uniform(it, call.site) for it in arrays] or [call.unknown()]
    return functools.reduce(lambda a, b: call.binary("multiply", a, b), factors)


def _window(value: Value, kernel: Value) -> str | None:
    """`ones(n) / n` takes a moving mean and `ones(n)` a moving sum, which matters only in °C."""
    if not (isinstance(value, Op) and is_reading(value)):
        return None
    if isinstance(kernel, Number):
        return "sum" if kernel.value == 1 else "mean" if 0 < (kernel.value or 0) < 1 else None
    step = original(kernel) if isinstance(kernel, Op) and not is_measured(kernel) else None
    return "mean" if step and (step.operation, step.attribute) == ("power", "-1") else None


def solve(call: Call) -> Value:
    matrix = call.table.uniform(call.first(), call.site)
    return call.binary(
        "divide", call.table.uniform(call.take("b", default=Number(1.0)), call.site), matrix
    )


def relative_change(call: Call) -> Value:
    value = call.first()
    call.take("periods")
    return call.binary("divide", value, value)


def direction(call: Call) -> Value:
    """A plain result, from arrays that each have one unit."""
    for value in (call.first(), *([call.take("x2")] if call.bare != "normalize" else [])):
        call.draft.term(reduced(call, "hypot", value, None), call.site)
    call.rest()
    call.option("p", "eps")
    return call.plain()
