"""Rules for splines, interpolators, polynomials and trees of points.

Such an object is a `Partial` of a made-up function, which holds the points that it was built from.
"""

from unitsentinel.frontends.python.domain.values import (
    Columns,
    Partial,
    Text,
    Value,
    integer,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.fitting import spacing
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import relations
from unitsentinel.frontends.python.semantics.arrays import as_array
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number

CURVE, SURFACE, TREE = "<curve>", "<surface>", "<tree>"
_HIGHEST_ORDER = 8
_METRICS = {
    **dict.fromkeys(("euclidean", "cityblock", "chebyshev", "minkowski"), 1.0),
    "sqeuclidean": 2.0,
}


def kind_of(value: Value) -> str:
    """Return the name of the function behind such an object. It is empty for any other value."""
    callee = value.callee if isinstance(value, Partial) else None
    return callee.name if isinstance(callee, External) else ""


def hold(call: Call) -> None:
    """The object may keep the very arrays that it is given, and so see a change to them."""
    given = [*call.args, *call.keywords.values()]
    given += [entry for it in given if isinstance(it, Columns) for entry in it.items.values()]
    call.run.lend([it for it in map(call.snapshot.origin, given) if it], call.site)


def curve(call: Call) -> Value:
    """Follow a class such as `CubicSpline`, or `splrep`."""
    if "copy" in call.keywords or call.bare == "make_interp_spline":
        hold(call)
    x, y = call.flat(call.first("x")), call.uniform(call.first("y"))
    if call.bare in ("interp1d", "make_interp_spline", "fit"):
        call.take("kind", "k", "deg")
    call.require_weights(call.option("w"))
    if not isinstance(fill := call.option("fill_value") or Text(), Text):
        y = mixed(call.run, y, call.flat(fill), call.site)
    call.skip_keywords(
        "axis bounds_error assume_sorted extrapolate ext bc_type k s per check_finite"
    )
    return Partial(External(CURVE), (x, y), {})


def _derived(call: Call, x: Value, y: Value, order: Value | None, sign: int = 1) -> Value:
    """Return the values of a derivative, or with a negative sign those of an integral."""
    count = integer(order or Number(0.0))
    if count is None or not 0 <= count <= _HIGHEST_ORDER:
        return call.unknown()
    if count and isinstance(x, Number):
        return call.unknown()  # The unit of a bare table's steps is not known.
    for _ in range(count):
        y = call.apply("diff", [y]) if sign > 0 else call.integrand(y)
        y = call.binary("divide" if sign > 0 else "multiply", y, spacing(call, x))
    return y


def _at(call: Call, x: Value, y: Value, place: Value) -> Value:
    relations.compared(call.run, place, x, "<", call.at(place, None))
    result = call.apply("mean", [y])
    return Number(None) if isinstance(result, Number) else result


def evaluated(call: Call) -> Value:
    x, y, place = call.first(), call.first(), call.first("x")
    result = _at(call, x, _derived(call, x, y, call.take("nu")), place)
    return result if getattr(place, "scalar", isinstance(place, Number)) else call.array(result)


def _is_bare(value: Value) -> bool:
    if isinstance(value, Columns):
        return all(map(_is_bare, value.items.values()))
    return isinstance(value, Number)


def splev(call: Call) -> Value:
    """Knots that are written out are a bare table, which is read as `numpy.interp` reads one."""
    place, knots = call.first("x"), call.first("tck")
    if not (kind_of(knots) == CURVE or _is_bare(knots)):
        return call.unknown()
    points = knots.args if isinstance(knots, Partial) else (Number(None), Number(None))
    call.option("ext")
    call.args[:0] = [*points, place]
    if (order := call.option("der")) is not None:
        call.args.append(order)
    return evaluated(call)


def _points(call: Call) -> tuple[Value, ...]:
    """Take the object of a method, and return what it was built from."""
    owner = call.first()
    assert isinstance(owner, Partial)
    return owner.args


def calculus(sign: int) -> Rule:
    def rule(call: Call) -> Value:
        x, y = _points(call)
        order = call.take("nu", "n", "m") or Number(1.0)
        return Partial(External(CURVE), (x, _derived(call, x, y, order, sign)), {})

    return rule


def area(call: Call) -> Value:
    x, y = _points(call)
    for end in (call.first("a"), call.first("b")):
        relations.compared(call.run, end, x, "<", call.at(end, None))
    return _derived(call, x, y, Number(1.0), -1)


def surface(call: Call) -> Value:
    """Follow an interpolator on a grid, which has one unit for each axis."""
    hold(call)
    if call.bare == "RectBivariateSpline":
        axes: Value = sequence([call.first("x"), call.first("y")])
    else:
        axes = call.first("points")
    values = call.uniform(call.first("z", "values"))
    if not (isinstance(axes, Columns) and axes.positions):
        return call.unknown()
    if fill := call.option("fill_value"):
        values = mixed(call.run, values, fill, call.site)
    call.skip_keywords("bounds_error kx ky s")
    return Partial(External(SURFACE), (as_array(axes.map(call.flat), call.site), values), {})


def on_surface(call: Call) -> Value:
    axes, values, given = call.first(), call.first(), call.rest()
    call.option("grid")
    if not 0 < len(given) <= 2:
        return call.unknown()
    place = as_array(sequence(given) if given[1:] else given[0], call.site)
    if isinstance(place, Columns) and not place.has_rows:
        place = place.map(call.uniform)
    return call.array(_at(call, axes, values, place))


def polynomial_object(call: Call) -> Value:
    hold(call)
    coefficients = call.first("coef", "c_or_r")
    if call.bare == "poly1d":
        return Partial(External("numpy.polyval"), (coefficients,), {})
    return Partial(External("numpy.polynomial.polynomial.polyval"), (), {"c": coefficients})


def distances(call: Call) -> Value:
    """Follow scipy's `pdist` and `cdist`. The coordinates must share a unit."""
    one = call.flat(call.first("X", "XA"))
    other = call.flat(call.first("XB")) if call.bare == "cdist" else one
    exponent = _METRICS.get(str(key_of(call.take("metric") or Text("euclidean"))))
    if exponent is None:
        return call.unknown()
    return call.array(call.binary("power", call.binary("subtract", one, other), Number(exponent)))


def tree(call: Call) -> Value:
    hold(call)
    points = call.flat(call.first("data"))
    call.take("leafsize")
    return Partial(External(TREE), (points,), {})


def nearest(call: Call) -> Value:
    """Follow a tree's `query`, which gives distances and indices, and `query_ball_point`."""
    gap = call.binary("subtract", _points(call)[0], call.flat(call.first("x")))
    is_ball = call.bare == "query_ball_point"
    limit = call.take("r") if is_ball else call.option("distance_upper_bound")
    relations.compared(call.run, gap, limit, "<", call.site)
    if is_ball:
        return call.plain()
    call.skip()
    return sequence([call.array(gap), call.plain()])
