"""Rules for functions that relate one array to another: calculus, fits and spectra."""

import functools

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Text,
    Value,
    has_layout,
    integer,
    record,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.semantics import codata, relations
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.identities import logged
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.literals.known import CYCLES

_HIGHEST_DEGREE = 16


def gradient(call: Call) -> Value:
    value, steps = call.first("f"), [*call.rest(), *filter(None, [call.option("spacing")])]
    axis = call.option("axis", "dim")
    if axis is None and has_layout(value, Layout.LAST, Layout.FIRST):
        value = call.uniform(value)  # It gives a result for each axis.
    change = reduced(call, "diff", value, axis)
    slopes = [call.binary("divide", change, _step(call, it)) for it in steps]
    result = sequence(slopes) if slopes[1:] else slopes[0] if slopes else change
    return sequence([result]) if call.name.startswith("torch") and not slopes[1:] else result


def integral(call: Call) -> Value:
    value, points, step = call.first("y"), call.take("x"), call.take("dx") or Number(1.0)
    given = None if points is None else call.snapshot.origin(points)
    if points is not None and has_measure(step):  # It stands in for points that are None.
        mixed(call.run, spacing(call, points), _step(call, step), call.at(points, step))
    elif points is not None and given and given.location.may_be_none:
        with call.run.doubting(Unknown(Reason.MIXED_KINDS, call.site)):
            mixed(call.run, spacing(call, points), call.plain(), call.site)
    call.option("initial")
    height = reduced(call, "mean", value, call.take("axis", "dim") or Number(-1.0))
    width = _step(call, step if points is None else points)
    return call.binary("multiply", call.integrand(height), width)


def _step(call: Call, given: Value) -> Value:
    """Return the spacing of samples that is given as their places, or as one distance."""
    if isinstance(given, Op) and given.scalar:
        call.require_true_zero(given)
    return spacing(call, given)


def spacing(call: Call, points: Value) -> Value:
    """Return the distance between neighbouring points, which is a difference of their values."""
    result = call.flat(points)
    if isinstance(result, Number):
        return Number(None) if isinstance(points, Columns) else result
    return call.apply("diff", [result])


def interpolate(call: Call) -> Value:
    at, known, values = call.first(), call.take("xp"), call.take("fp")
    if known is None or values is None:
        return call.unknown()
    call.require_true_zero(period := call.option("period"))
    for other in filter(None, (known, period)):
        relations.compared(call.run, at, call.flat(other), "<", call.at(at, other))
    ends = filter(None, (call.take("left"), call.take("right")))
    result = call.apply("mean", [call.flat(values), *ends])
    return Number(None) if isinstance(result, Number) else result


def polynomial(call: Call) -> Value:
    if ".polynomial." in call.name:
        at: Value | None = call.first("x")
        terms = (call.entries(coefficients := call.first("c")) or [])[::-1]
    else:
        coefficients, at = call.first("p"), call.take("x")
        terms = call.entries(coefficients) or []
    if at is None or not (terms or (isinstance(at, Op) and at.unit == call.draft.one)):
        return call.unknown()
    return functools.reduce(
        lambda total, term: call.binary("add", call.binary("multiply", total, at), term),
        terms or [call.flat(coefficients)] * 2,
    )


def polynomial_fit(call: Call) -> Value:
    x, y = (call.take(it) or call.unknown() for it in "xy")
    degree = integer(call.take("deg"))
    call.require_weights(call.option("w"))
    if degree is None or not 0 <= degree <= _HIGHEST_DEGREE or has_layout(y, Layout.LAST):
        return call.unknown()
    coefficients = _coefficients(call, call.uniform(x), call.uniform(y), degree)
    return sequence(coefficients if ".polynomial." in call.name else reversed(coefficients))


def _coefficients(call: Call, x: Value, y: Value, degree: int) -> list[Value]:
    """Return those of a fit, the constant first. All but the last depend on the zero of `x`."""
    if isinstance(y, Op) and (quantity := logged(y)):
        # The unit of a logarithm's operand moves only the constant.
        call.require_true_zero(quantity)
        call.disregard(y)
        return [call.opaque(), *_coefficients(call, x, call.plain(), degree)[1:]]
    coefficients, change = [call.apply("mean", [y])], spacing(call, y)
    for _ in range(degree):
        change = call.binary("divide", change, spacing(call, x))
        coefficients.append(change)
    return [*[call.unknown()] * degree, coefficients[-1]] if call.is_shifted(x) else coefficients


def regression(call: Call) -> Value:
    x, y = (call.uniform(call.take(it) or call.unknown()) for it in "xy")
    intercept, slope = _coefficients(call, x, y, 1)
    parts = {"slope": slope, "intercept": intercept}
    if call.bare == "linregress":
        parts |= {"rvalue": call.plain(), "pvalue": call.plain(), "stderr": slope}
    return record(parts)


def covariance(call: Call) -> Value:
    """Follow `cov`. For two arrays, numpy gives a matrix that holds their variances too."""
    one, other = call.first(), call.take("other", "y")
    first, second = spacing(call, call.uniform(one)), other and spacing(call, call.uniform(other))
    call.option("rowvar")
    call.option("bias")
    if second is None or call.is_method or call.name.startswith("statistics"):
        return call.binary("multiply", first, second or first)
    pair = (first, second)
    rows = (Columns.of(Layout.LOOSE, [call.binary("multiply", a, b) for b in pair]) for a in pair)
    return Columns.of(Layout.LOOSE, rows)


def histogram(call: Call) -> Value:
    value = call.uniform(call.first())
    return sequence([call.plain(), _edges(call, value, call.take("bins"), call.take("range"))])


def histogram_2d(call: Call) -> Value:
    """Follow `histogram2d`. A pair of bins or of ranges has one for each axis."""
    values = [call.uniform(call.first(it)) for it in "xy"]
    bins, ends = (_for_both_axes(call.take(it)) for it in ("bins", "range"))
    edges = (_edges(call, *axis) for axis in zip(values, bins, ends, strict=True))
    return sequence([call.plain(), *edges])


def _for_both_axes(given: Value | None) -> list[Value | None]:
    pair = given.positions if isinstance(given, Columns) else None
    return [None if it is NONE else it for it in pair] if pair and len(pair) == 2 else [given] * 2


def _edges(call: Call, value: Value, bins: Value | None, ends: Value | None) -> Value:
    """Return the edges of the bins along one axis, which are given as such or by their number."""
    is_count = isinstance(bins, Text) or (isinstance(bins, Op) and bins.scalar)
    require_count(call.run, bins if is_count else None, call.at(bins))
    for edges in filter(None, (None if is_count else bins, ends)):
        relations.compared(call.run, value, call.flat(edges), "<", call.site)
    return call.apply("maximum", [value])


def spectrum(call: Call) -> Value:
    value = call.first()
    call.take("n")
    axis = call.take("axis", "dim") or Number(-1.0)
    call.take("norm")
    if not call.is_shifted(value):
        return reduced(call, "sum", value, axis)
    # Only the first bin depends on where the zero of °C lies, and most uses leave that bin out.
    with call.run.doubting(call.opaque()):
        return reduced(call, "sum", value, axis)


def physical_constant(call: Call) -> Value:
    return codata.constant(call.run, call.first("key"), call.site)


def frequencies(call: Call) -> Value:
    call.take("n")
    cycles = call.draft.constant(CYCLES, call.draft.one, call.site)
    return call.binary("divide", cycles, call.take("d") or Number(1.0))
