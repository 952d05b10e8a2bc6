"""Rules for functions that combine many entries."""

import functools
import math

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Text,
    Value,
    has_layout,
    integer,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import on_each_column
from unitsentinel.frontends.python.semantics import labels, operators
from unitsentinel.frontends.python.semantics.arrays import as_array
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.identities import is_logarithm, log_ratio
from unitsentinel.ir.numbers import is_flag, total_of
from unitsentinel.ir.origins import behind, is_measured, is_reading, original
from unitsentinel.ir.temperature_sums import summed_shares
from unitsentinel.ir.values import Number, Op, Unknown

_WITH_INDICES = ("median", "nanmedian", "cummax", "cummin", "mode")
_KEEPING_UNITS = ("sum", "mean", "median", "maximum", "minimum")
_RUNNING = ("cum", "nancum", "accumulate")


def crosses(value: Columns, axis: Value | None) -> bool:
    """Return whether the axis runs across the columns. One that is no literal is taken to."""
    if value.layout is Layout.NAMED:
        return not value.has_rows or not (
            axis is None or integer(axis) == 0 or axis == Text("index")
        )
    axes = _axes(axis)
    if value.layout is Layout.LAST:
        along_rows = (0, -2) if value.stacked_at in (None, -1) else (0,)
        return any(it not in along_rows for it in axes)
    return any(
        it is None or it == 0 or (it < 0 and value.layout is not Layout.FIRST) for it in axes
    )


def _axes(axis: Value | None) -> list[int | None]:
    return [integer(it) for it in (axis.items.values() if isinstance(axis, Columns) else [axis])]


def reduced(call: Call, operation: str, value: Value, axis: Value | None) -> Value:
    """Apply a reduction along an axis, or along all if it is None. Columns on it must agree."""
    if isinstance(value, Columns) and value.layout is Layout.SEQUENCE and axis is not None:
        value = as_array(value, call.site)
    if has_layout(value, Layout.LAST) and _axes(axis) == [0, 1]:
        value = call.uniform(value)  # The columns are kept only if there is a third axis.
    if isinstance(value, Columns) and crosses(value, axis):
        terms = value.positions
        if operation == "sum" and terms:
            total = functools.reduce(lambda a, b: call.binary("add", a, b), terms)
            return (
                total
                if axis is not None or not isinstance(total, Columns)
                else reduced(call, "sum", total, None)
            )
        value = call.flat(value) if axis is None else call.table.element(value, call.site)
    if operation == "sum" and isinstance(value, Op) and (mean := summed_shares(call.draft, value)):
        return mean
    if operation in _KEEPING_UNITS:
        result = on_each_column(call, operation, value)
    else:
        result = call.apply(operation, [value])
    if not isinstance(result, Number) or result.value == 0:
        return result
    if operation == "mean" and is_flag(result):
        return call.plain()
    if operation == "sum":
        return total_of(result)
    return Number(None, nature=result.nature if operation in _KEEPING_UNITS else None)


def reduce(operation: str, *between: str) -> Rule:
    """Return the rule for a reduction. `between` names a parameter before the axis, such as `q`."""

    def rule(call: Call) -> Value:
        if call.bare in _WITH_INDICES and _is_disputed(call):
            return Unknown(Reason.WHICH_LIBRARY, call.site)
        value = _whole(call, call.first(), len(between))
        shares = call.take(*between) if between else None
        _check_share(call, call.flat(shares))
        has_indices = call.bare in _WITH_INDICES and _is_torch(call)
        axis = None if call.name.startswith("statistics") else call.take("axis", "dim")
        if axis is None and call.bare in ("accumulate", "reduce"):
            axis = Number(0.0)
        if (centre := _centre(call, operation)) is not None:
            value = call.binary("subtract", value, centre)
        is_many = isinstance(shares, Columns) or call.bare.startswith(_RUNNING)
        result = _finished(call, operation, value, axis, has_rows=is_many)
        if call.is_method and call.run.labels and (call.bare == "mode" or _are_several(shares)):
            result = labels.labelled(call.run, result, None, call.site)  # Its rows are new ones.
        has_indices &= axis is not None or call.bare == "mode"
        return with_indices(call, result) if has_indices else result

    return rule


def _are_several(shares: Value | None) -> bool:
    """Return whether a quantile may be asked for more than one share."""
    if isinstance(shares, Number):
        return shares.value is None
    return shares is not None and not (isinstance(shares, Op) and shares.scalar)


def _whole(call: Call, value: Value, skipped: int = 0) -> Value:
    """Return a table's one unit if the call may reduce all its entries, as `axis=None` does."""
    axis = call.args[skipped] if call.args[skipped:] else call.keywords.get("axis")
    is_total = labels.is_table(value) and (axis is NONE or (axis is None and not call.is_method))
    return call.uniform(value) if is_total else value


def as_row(call: Call, table: Value, result: Value) -> Value:
    """Return the result of reducing a table: one row, or one for each window or group."""
    is_labelled = labels.is_table(table) or isinstance(table, Op)
    if not (is_labelled and labels.is_table(result)) or labels.grouping(call.run, table):
        return result
    is_windowed = any(isinstance(it, Op) and it in call.run.windows for it in _columns(table))
    return result if is_windowed else result.as_row()


def trace(call: Call) -> Value:
    matrix = call.uniform(call.first())
    call.take_plain("offset")
    return reduced(call, "sum", matrix, None)


def _check_share(call: Call, share: Value) -> None:
    """Require the share of a quantile to be plain, and that of a percentile to be in percent."""
    if not isinstance(share, Op):
        return
    is_declared = has_measure(share) or any(it.is_annotated for it in behind([share]))
    if is_declared or _is_share_of_counts(share):
        unit = call.draft.registry.unit("%" if "percentile" in call.bare else "1")
        call.draft.declared(share, unit, f"{call.bare}(q)", call.at(share).part(0) or call.site)


def _is_share_of_counts(share: Op) -> bool:
    """Return whether it divides by a count, with no factor that may make it a percentage."""
    parts = behind([share])
    is_quotient = any(
        it.operation == "divide" or (it.operation, it.attribute) == ("power", "-1") for it in parts
    )
    is_plain = all(
        it.number.value in (0.5, 1) if it.number else it.unit or it.operands for it in parts
    )
    return is_quotient and is_plain and not any(it.factor or it.grid for it in parts)


def _finished(
    call: Call, operation: str, value: Value, axis: Value | None, *, has_rows: bool = False
) -> Value:
    """Reduce the value. A further array among the arguments is an `out`, and is left over."""
    # A number after the axis may be a `keepdims`.
    call.may_move_columns |= any(isinstance(it, Number) and it.value != 0 for it in call.args)
    call.args = list(filter(_may_be_out, call.args))
    call.option("where")
    result = reduced(call, operation, value, axis)
    has_rows |= integer(call.option("keepdims", "keepdim") or Number(0.0)) != 0
    if not has_rows and call.bare != "mode":
        result = as_row(call, value, result)
        if isinstance(result, Columns) and result.layout is Layout.LAST and result.has_rows:
            # Its only other axis may be gone, and so the axis of a stack may have moved.
            is_rough = result.is_rough or result.stacked_at not in (None, -1)
            result = attrs.evolve(result, may_be_row=True, is_rough=is_rough)
    elif isinstance(result, Columns) and result.layout is Layout.LAST:
        result = attrs.evolve(result, has_rows=True)
    if operation not in ("sum", "maximum", "minimum") or (start := call.option("initial")) is None:
        return result
    if operation == "sum":
        return call.binary("add", start, result)
    return call.apply(operation, [result, start])


def _may_be_out(argument: Value) -> bool:
    if isinstance(argument, Op):
        return has_measure(argument) or not argument.scalar
    if isinstance(argument, Number):
        return argument.shape is not None
    return isinstance(argument, Columns) and not argument.is_container


def _is_torch(call: Call) -> bool:
    return call.library == "torch" or "dim" in call.keywords


def _is_disputed(call: Call) -> bool:
    """Return whether the result depends on the array's library, which is not known.

    Given an axis by position, torch's `max` and its like give indices too. No other library's do.
    """
    is_known = call.library or call.keywords.keys() & {"axis", "dim"}
    return (
        call.is_method
        and not is_known
        and bool(call.args[1:])
        and isinstance(call.args[0], Op | Columns)
    )


def _centre(call: Call, operation: str) -> Value | None:
    """Take the argument of `statistics.stdev` that gives a mean which is already worked out."""
    is_spread = operation == "std" and call.name.startswith("statistics")
    return call.take("xbar", "mu") if is_spread else None


def variance(call: Call) -> Value:
    return call.binary("power", reduce("std")(call), Number(2.0))


def average(call: Call) -> Value:
    place = 2 if call.bare == "average" else 1
    if call.args[place + 1 :]:
        # That is `returned`.
        return call.unknown()
    call.require_weights(call.args.pop() if call.args[place:] else call.option("weights"))
    return reduce("mean")(call)


def difference(call: Call) -> Value:
    value = call.first()
    if integer(call.take("n", "periods")) == 0 and not call.is_method:
        return value
    axis = call.take("axis", "dim") or (None if has_layout(value, Layout.NAMED) else Number(-1.0))
    for end in filter(None, (call.option("prepend"), call.option("append"))):
        value = mixed(call.run, value, end, call.site)
    result = reduced(call, "diff", value, axis)
    if isinstance(value, Op) and isinstance(result, Op) and is_logarithm(log := original(value)):
        return log_ratio(result, log, log, call.draft.op) or result
    return result


def flat_difference(call: Call) -> Value:
    """Follow `ediff1d`, which puts further values after and before the differences."""
    result = reduced(call, "diff", call.uniform(call.first()), None)
    for end in filter(None, (call.take("to_end"), call.take("to_begin"))):
        result = mixed(call.run, result, call.flat(end), call.site)
    return result


def extreme(operation: str) -> Rule:
    """Return the rule for `max` or `min`.

    In torch, `max` of two tensors works entry by entry, and along an axis it gives indices too.
    """

    def rule(call: Call) -> Value:
        if _is_disputed(call) and not _is_array(call, call.args[1]):
            return Unknown(Reason.WHICH_LIBRARY, call.site)
        is_torch, is_named = _is_torch(call), bool({"axis", "dim"} & call.keywords.keys())
        value, axis = _whole(call, call.first()), call.take("axis", "dim", "other")
        if not is_named and (is_torch or call.is_method) and _is_array(call, axis):
            return call.apply(operation, [value, axis])
        if isinstance(axis, Unknown) and not is_named and (is_torch or call.is_method):
            return axis
        result = _finished(call, operation, value, axis)
        return with_indices(call, result) if is_torch and axis is not None else result

    return rule


def _is_array(call: Call, value: Value | None) -> bool:
    """Return whether an argument that may be an axis or a second array is an array."""
    if isinstance(value, Op):
        return not (value.scalar and value.unit == call.draft.one)
    if isinstance(value, Columns):
        return value.layout is not Layout.SEQUENCE
    return isinstance(value, Number) and (value.shape is not None or integer(value) is None)


def with_indices(call: Call, values: Value) -> Columns:
    """Return the named pair of values and indices that torch's `max` and `sort` give."""
    return Columns(Layout.SEQUENCE, {0: values, 1: call.plain()}, names=("values", "indices"))


def product(call: Call) -> Value:
    value, axis = call.first(), call.take("axis", "dim")
    if (
        isinstance(value, Columns)
        and value.positions
        and crosses(value, axis)
        and (axis is not None or all(it.scalar for it in value.positions if isinstance(it, Op)))
    ):
        return functools.reduce(lambda a, b: call.binary("multiply", a, b), value.positions)
    value = call.flat(value)
    if isinstance(value, Number):
        return Number(None)
    result = call.apply("function", [value], "prod")
    parts = behind([result]) if isinstance(result, Op) else ()
    if isinstance(result, Op) and any(it.unit and any(it.unit.dimension) for it in parts):
        # An axis may hold the sides of a box, and the unit then depends on how many there are.
        result.doubt = call.opaque()
    return result


def norm(call: Call) -> Value:
    value, order = call.first(), call.take_plain("ord", "p")
    return (
        call.unknown()
        if integer(order) == 0
        else reduced(call, "hypot", value, call.take("axis", "dim"))
    )


def distance(call: Call) -> Value:
    start, end = call.first(), call.take("other", "x2") or call.unknown()
    gap = call.binary("subtract", as_array(start, call.site), as_array(end, call.site))
    if integer(call.take_plain("p")) == 0:
        return call.unknown()
    return reduced(call, "hypot", gap, None)


def loss(exponent: float, *threshold: str) -> Rule:
    """Return the rule for a loss. `threshold` names a parameter that the error is compared with."""

    def rule(call: Call) -> Value:
        gap = call.apply("abs", [call.binary("subtract", call.first(), call.take("target"))])
        if isinstance(limit := call.option(*threshold), Op | Unknown):
            gap = call.apply("minimum", [gap, limit])
        return reduced(call, "mean", call.binary("power", gap, Number(exponent)), None)

    return rule


def dot(call: Call) -> Value:
    pair = call.first(), call.take("b", "other") or call.unknown()
    left, right = (as_array(it, call.site) for it in pair)
    return operators.matmul(call.run, left, right, call.at(left, right))


def multilinear(call: Call) -> Value:
    """Follow a function that gives sums of products, with one factor from each array."""
    given = call.rest()
    if not given or (call.bare == "einsum" and not isinstance(given[0], Text)):
        return call.unknown()
    arrays = given[1:] if call.name.endswith("einsum") else given[:2]
    if call.bare in ("einsum", "multi_dot") and has_layout(given[-1], Layout.SEQUENCE):
        arrays = [] if arrays[1:] else call.entries(given[-1]) or []
    if len(arrays) == 1:
        call.require_true_zero(arrays[0])  # It may be a sum, or as well a view.
    if call.bare == "convolve" and len(arrays) == 2 and (operation := _window(*arrays)):
        return call.apply(operation, arrays[:1])
    factors = [call.uniform(it) for it in arrays] or [call.unknown()]
    return functools.reduce(lambda a, b: call.binary("multiply", a, b), factors)


def _window(value: Value, kernel: Value) -> str | None:
    """Return the reduction that a convolution amounts to, which matters only for a unit like °C.

    The kernel `ones(n) / n` takes a moving mean, and `ones(n)` takes a moving sum.
    """
    if not (isinstance(value, Op) and is_reading(value)):
        return None
    if isinstance(kernel, Columns) and (listed := kernel.positions):
        sizes = [it.value for it in listed if isinstance(it, Number) and it.value is not None]
        total = round(sum(sizes), 9) if len(sizes) == len(listed) else math.nan
        return {1.0: "mean", 0.0: "diff"}.get(total)
    if isinstance(kernel, Number):
        return "sum" if kernel.value == 1 else "mean" if 0 < (kernel.value or 0) < 1 else None
    weights = original(kernel) if isinstance(kernel, Op) and not is_measured(kernel) else None
    return "mean" if weights and (weights.operation, weights.attribute) == ("power", "-1") else None


def solve(call: Call) -> Value:
    matrix = call.first()
    known = (call.take("b") if call.bare == "solve" else None) or Number(1.0)
    if not isinstance(matrix, Columns):
        return call.binary("divide", call.uniform(known), matrix)
    # Each equation that is written out may have its own unit.
    with call.run.doubting(Unknown(Reason.MIXED_COLUMNS, call.site)):
        sides = call.uniform(known), call.uniform(matrix)
    return call.binary("divide", *sides)


def relative_change(call: Call) -> Value:
    value = call.first()
    call.take("periods")
    if isinstance(value, Columns) and not value.has_rows:
        value = call.uniform(value)  # The entries of a single row are divided by each other.
    return call.binary("divide", value, value)


def direction(call: Call) -> Value:
    """Follow a function such as `normalize`, whose arrays each have one unit that cancels."""
    arrays = [call.first()]
    if call.bare != "normalize":
        arrays.append(call.take("x2") or call.unknown())
    axis = call.option("dim")
    for array in arrays:
        for size in _columns(reduced(call, "hypot", array, axis)):
            call.draft.term(operand(size, call.site), call.site)
    call.skip()
    call.option("p", "eps")
    return call.plain()


def _columns(value: Value) -> list[Value]:
    return list(value.items.values()) if isinstance(value, Columns) else [value]
