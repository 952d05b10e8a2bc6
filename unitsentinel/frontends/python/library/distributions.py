"""Rules for the continuous distributions of `scipy.stats`, frozen or not.

Their shapes are plain, and `loc` and `scale` mean the same in all. So the stub of `norm` gives the
methods of each. A frozen one is a `Partial` of a made-up function, which holds `loc` and `scale`.
"""

from unitsentinel.frontends.python.domain.values import Columns, Partial, Value, sequence
from unitsentinel.frontends.python.library import curves, signatures
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.modules.scopes import Definition, External
from unitsentinel.frontends.python.modules.shipped import shipped
from unitsentinel.ir.values import Number, Op

FROZEN = "<distribution>"
_BY_SHAPES = {
    "": "norm uniform expon laplace logistic cauchy gumbel_r gumbel_l rayleigh maxwell halfnorm",
    "a": "gamma skewnorm",
    "b": "pareto",
    "c": "weibull_min weibull_max genextreme genpareto triang",
    "df": "t chi2",
    "s": "lognorm",
    "a b": "beta truncnorm",
}
SHAPES = {
    f"scipy.stats.{name}": shapes.split()
    for shapes, names in _BY_SHAPES.items()
    for name in names.split()
}
_AT_A_POINT = "pdf cdf sf logcdf logsf ppf isf interval".split()
"""These methods have one parameter before the shapes."""
METHODS = (*_AT_A_POINT, *"mean median std var rvs".split())


def rule_of(name: str) -> Rule | None:
    """Return the rule for a method that is given the parameters, such as `gamma.pdf`."""
    home, _, method = name.rpartition(".")
    if home not in SHAPES:
        return None
    return _fitted if method == "fit" else _unfrozen if method in METHODS else None


def _as_for_norm(call: Call, method: str) -> Value:
    function = shipped(f"scipy.stats.norm.{method}")
    assert isinstance(function, Definition)
    return signatures.called(call, function)


def _take_shapes(call: Call, distribution: str) -> None:
    if shapes := [call.flat(it) for it in map(call.take, SHAPES[distribution]) if it]:
        call.apply("function", shapes, distribution.rpartition(".")[2])


def _unfrozen(call: Call) -> Value:
    point = [call.args.pop(0)] if call.args and call.bare in _AT_A_POINT else []
    _take_shapes(call, call.name.rpartition(".")[0])
    call.args[:0] = point
    return _as_for_norm(call, call.bare)


def _fitted(call: Call) -> Value:
    given = [*call.args, *call.keywords.values()]
    if isinstance(call.keywords.get("floc"), Number) and any(map(call.is_shifted, given)):
        return call.unknown()  # The shapes would depend on where the scale has its zero.
    result = _as_for_norm(call, "fit")
    if not isinstance(result, Columns):
        return result
    shapes = [call.plain() for _ in SHAPES[call.name.rpartition(".")[0]]]
    return sequence([*shapes, *result.items.values()])


def freeze(call: Call) -> Value:
    curves.hold(call)
    _take_shapes(call, call.name)
    given = {name: it for name in ("loc", "scale") if (it := call.take(name))}
    if call.args or call.keywords:
        return call.unknown()
    if "scale" in given:  # It must fit `loc`, whichever methods are called.
        call.keywords |= given
        _as_for_norm(call, "mean")
        if all(isinstance(given.get(it), Op) for it in ("loc", "scale")):
            given["scale"] = call.apply("diff", [given["loc"]])  # A misfit is reported once.
    return Partial(External(FROZEN), (), given)


def of_frozen(call: Call) -> Value:
    frozen = call.first()
    assert isinstance(frozen, Partial)
    if call.bare == "rvs":
        call.keywords |= {name: it for name in ("size", "random_state") if (it := call.take(name))}
    call.keywords |= frozen.keywords
    return _as_for_norm(call, call.bare)
