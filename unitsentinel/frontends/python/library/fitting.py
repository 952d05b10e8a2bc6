"""Rules for functions that relate one array to another: calculus, fits and spectra."""

import functools

from unitsentinel.frontends.python import operators
from unitsentinel.frontends.python.indexing import entries
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.objects import Text, integer, sequence
from unitsentinel.ir.values import Columns, Layout, Number, Op, Value

_HIGHEST_DEGREE = 16


def gradient(call: Call) -> Value:
    value, steps = call.first("f"), [*call.rest(), *filter(None, [call.option("spacing")])]
    change = reduced(call, "diff", value, call.option("axis", "dim"))
    slopes = [call.binary("divide", change, _spacing(call, it)) for it in steps]
    found = sequence(slopes) if slopes[1:] else slopes[0] if slopes else change
    return sequence([found]) if call.name.startswith("torch") and not slopes[1:] else found


def integral(call: Call) -> Value:
    value, points, step = call.first("y"), call.take("x"), call.take("dx", default=Number(1.0))
    call.option("initial")
    height = reduced(call, "mean", value, call.take("axis", "dim", default=Number(-1.0)))
    return call.binary("multiply", height, _spacing(call, step if points is None else points))


def _spacing(call: Call, points: Value) -> Value:
    found = call.table.flat(points, call.site)
    if isinstance(found, Number):
        return Number(None) if isinstance(points, Columns) else found
    return call.apply("diff", [found])


def interpolate(call: Call) -> Value:
    at, known, values = call.first(), call.take("xp"), call.take("fp")
    for other in filter(None, (known, call.option("period"))):
        operators.compared(call.run, at, call.table.flat(other, call.site), "<", call.at(at, other))
    ends = filter(None, (call.take("left"), call.take("right")))
    found = call.apply("mean", [call.table.flat(values, call.site), *ends])
    return Number(None) if isinstance(found, Number) else found


def polynomial(call: Call) -> Value:
    coefficients, at = call.first("p"), call.take("x")
    terms = entries(call.frame, coefficients, call.site)
    if not terms and not (isinstance(at, Op) and at.unit == call.draft.one):
        return call.unknown()
    return functools.reduce(
        lambda total, it: call.binary("add", call.binary("multiply", total, at), it),
        terms or [call.table.flat(coefficients, call.site)] * 2,
    )


def polynomial_fit(call: Call) -> Value:
    x, y = (call.table.uniform(call.take(it), call.site) for it in "xy")
    degree = integer(call.take("deg"))
    call.option("w")
    if degree is None or not 0 <= degree <= _HIGHEST_DEGREE:
        return call.unknown()
    found, change = [call.apply("mean", [y])], _spacing(call, y)
    for _ in range(degree):
        change = call.binary("divide", change, _spacing(call, x))
        found.insert(0, change)
    return sequence(found)


def regression(call: Call) -> Value:
    x, y = (call.table.uniform(call.take(), call.site) for _ in "xy")
    slope = call.binary("divide", _spacing(call, y), _spacing(call, x))
    parts = {"slope": slope, "intercept": call.apply("mean", [y])}
    if call.bare == "linregress":
        parts |= {"rvalue": call.plain(), "pvalue": call.plain(), "stderr": slope}
    return Columns(Layout.SEQUENCE, dict(enumerate(parts.values())), names=tuple(parts))


def covariance(call: Call) -> Value:
    """In numpy, that of two arrays is a matrix that holds their variances too."""
    first, second = (
        _spacing(call, call.table.uniform(it, call.site))
        for it in (call.first(), call.take("other", "y"))
    )
    call.option("rowvar")
    call.option("bias")
    if second is None or call.is_method or call.name.startswith("statistics"):
        return call.binary("multiply", first, second or first)
    pair = (first, second)
    rows = (Columns.of(Layout.LOOSE, [call.binary("multiply", a, b) for b in pair]) for a in pair)
    return Columns.of(Layout.LOOSE, rows)


def root(*starts: str) -> Rule:
    """The solution has the unit of the values that the search starts from."""

    def rule(call: Call) -> Value:
        function = call.take("f", "func")
        ends = [call.table.flat(call.take(it), call.site) for it in starts]
        found = call.apply("equate", [*ends, call.draft.term(Number(None), call.site)])
        _sampled(call, function, found)
        return found

    return rule


def quadrature(call: Call) -> Value:
    function, ends = call.take("func"), [call.take("a"), call.take("b")]
    point = call.apply("equate", [*ends, call.draft.term(Number(None), call.site)])
    area = call.binary("multiply", _sampled(call, function, point), _spacing(call, point))
    return sequence([area, area])


def _sampled(call: Call, function: Value, point: Value) -> Value:
    given = call.option("args", default=sequence([]))
    for tolerance in ("xtol", "rtol", "tol", "maxiter", "epsabs", "epsrel"):
        call.option(tolerance)
    more = entries(call.frame, given, call.site)
    found = call.frame.call(function, [point, *([given] if more is None else more)], call.site)
    return call.draft.term(call.table.flat(found, call.site), call.site)


def histogram(call: Call) -> Value:
    value = call.table.uniform(call.first(), call.site)
    bins, ends = call.take("bins"), call.take("range")
    is_count = isinstance(bins, Text) or (isinstance(bins, Op) and bins.scalar)
    for edges in filter(None, (None if is_count else bins, ends)):
        operators.compared(call.run, value, call.table.flat(edges, call.site), "<", call.site)
    return sequence([call.plain(), call.apply("maximum", [value])])


def spectrum(call: Call) -> Value:
    value = call.first()
    call.take("n")
    axis = call.take("axis", "dim", default=Number(-1.0))
    call.take("norm")
    return reduced(call, "sum", value, axis)


def frequencies(call: Call) -> Value:
    call.take("n")
    return call.binary("divide", call.plain(), call.take("d", default=Number(1.0)))
