import re

import pytest
import sympy as sp
from sympy.physics import units as su

import unitsentinel as us
from tests.sources.textbook import FORMULAS, units

a, b, i, n, t, x, y = sp.symbols("a b i n t x y")
f = sp.Function("f")
UNITS = {"x": "m", "y": "m", "t": "s", "n": "1", "i": "1", "f": "N", "a": "degC", "b": "degC"}


def verify(expr, given=None, result=None):
    """By default, each name that the formula prints has its unit in `UNITS`."""
    if given is None:
        given = {it: UNITS[it] for it in re.findall(r"\w+", str(expr)) if it in UNITS}
    return us.verify(us.from_sympy(expr, given, result))


@pytest.mark.parametrize(
    ("expr", "given", "message"),
    [
        (sp.Symbol("speed") + x, {"sped": "m/s", x: "m"}, "'sped'; did you mean 'speed'?"),
        (sp.Symbol("L", positive=True) + x, {sp.Symbol("l"): "s"}, "'l'; did you mean 'L'?"),
        (sp.Symbol("v_0") * t, {"v0": "m/s"}, "did you mean 'v_0'?"),
        (f(t), {"g": "N"}, "no symbol 'g'; it has 'f', 't', so correct or drop this key"),
        (sp.Symbol("M") * su.meter, {"m": "kg"}, "did you mean 'M'?"),
    ],
)
def test_a_key_that_names_no_symbol_is_an_error(expr, given, message):
    with pytest.raises(us.GraphError, match=re.escape(message)):
        us.from_sympy(expr, given)


def test_a_key_names_its_symbol_whatever_the_assumptions():
    length = sp.Symbol("x", positive=True)
    assert verify(length + t, {x: "m", sp.Symbol("t", real=True): "s"}).status == "conflict"


@pytest.mark.parametrize("name", FORMULAS)
def test_a_textbook_formula_verifies_and_a_wrong_unit_is_caught(name):
    expr, right, result, wrong = FORMULAS[name]
    assert verify(expr, units(right), result).status == "verified"
    conflict = verify(expr, units(right) | units(wrong), result)
    assert conflict.status == "conflict"
    assert f"declaration/{wrong.partition('=')[0]}/unit" in conflict.core


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (x**0.5, "m^(1/2)"),
        (sp.cbrt(x * y * x), "m"),
        (1 / t, "Hz"),
        (2**n * x, "m"),
        (2.5 * x + 0.1 * y, "m"),
        ((a + b) / 2, "degC"),
        (a - b, "delta_K"),
        (2 * (a - b), "delta_K"),
        (sp.Abs(a - b), "delta_K"),
        (sp.Max(x, 0), "m"),
        (sp.Mod(x, y), "m"),
        (sp.sign(x) * t, "s"),
        (sp.erf(x / y) + sp.besselj(0, n), "1"),
        (sp.re(x + sp.I * y), "m"),
        (sp.Piecewise((x, (t > 0) & (x < y))), "m"),
        (sp.Heaviside(t) * x, "m"),
        (sp.DiracDelta(t), "1/s"),
        (sp.DiracDelta(t, 1), "1/s^2"),
        (sp.SingularityFunction(x, y, 2), "m^2"),
        (sp.Integral(f(x), x), "J"),
        (sp.Integral(f(x), (x, -sp.oo, sp.oo), (t, 0, t)), "J*s"),
        (sp.Sum(sp.IndexedBase("x")[i], (i, 1, n)), "m"),
        (f(x).diff(x).subs(x, 0), "N/m"),
        (sp.Limit(x / t, t, 0), "m/s"),
        (f(x + y) - f(x), "N"),
        (x + 3 * su.meter, "m"),
        (su.speed_of_light * t, "m"),
        (su.boltzmann_constant * su.kelvin, "J"),
        (3 * su.electronvolt, "eV"),
        (x > y, "1"),
        (5, "1"),
    ],
    ids=str,
)
def test_inferred_result(expr, expected):
    assert verify(expr).units["result"] == us.unit(expected)


@pytest.mark.parametrize(
    "expr",
    [
        x + 1,
        x**n,
        2**t,
        a + b,
        a * x,
        sp.log(x),
        sp.frac(x) + t,
        sp.Max(x, 1),
        x < t,
        f(x) + f(t),
        f(x + t),
        sp.Piecewise((x, t > x), (y, True)),
        sp.Piecewise((x, t > 0), (t, True)),
        sp.Integral(f(x), (x, 0, t)),
        sp.Sum(x, (i, 1, t)),
        sp.Limit(x, x, t),
        x + su.kilometer,
    ],
    ids=str,
)
def test_conflict(expr):
    assert verify(expr).status == "conflict"


class Custom(sp.Function):
    pass


@pytest.mark.parametrize(
    "expr",
    [Custom(x), sp.Product(x, (i, 1, n)), sp.Derivative(f(x), (x, n)), x ** (10**50)],
    ids=str,
)
def test_what_has_no_rule_is_unknown(expr):
    result = verify(expr)
    assert (result.status, result.reason) == ("unknown", "unsupported-operation")


def test_a_symbol_without_a_unit_is_inferred_or_suggested():
    assert verify(x / t, {t: "h"}, "km/h").units["x"] == us.unit("km")
    assert verify(x / t, {}, "km/h").suggestions in (("x",), ("t",))


def test_keys_may_be_symbols_functions_or_indexed():
    v = sp.IndexedBase("v")
    given = {f(t): "N", t: "s", v[i]: su.meter / su.second}
    assert verify(f(t) * v[0], given).units["result"] == us.unit("W")


def test_a_symbol_may_be_called_result():
    assert verify(sp.Symbol("result") ** 2, {"result": "m"}).units["result"] == us.unit("m^2")


def test_several_formulas_share_their_symbols():
    found = verify([sp.Eq(x, y), x / t], {"y": "km", "t": "h"}).units
    assert (found["result-0"], found["result-1"]) == (us.unit("km"), us.unit("km/h"))


def test_depth_costs_no_stack():
    expr = x
    for _ in range(300):
        expr = sp.Add(sp.Mul(expr, n, evaluate=False), y, evaluate=False)
        hash(expr)
    assert verify(expr, {x: "m", y: "m", n: "1"}).units["result"] == us.unit("m")


@pytest.mark.parametrize(
    ("expr", "given", "message"),
    [
        (sp.Eq(x, x), {}, "evaluate=False"),
        ("x + y", {}, "expected a SymPy expression"),
        (x, ["m"], "must map symbols"),
        (x, {x: "m", "x": "s"}, "two units"),
        (x, {x + y: "m"}, "only symbols"),
        (x, {x: "meterz per"}, "the unit of 'x'"),
    ],
)
def test_bad_input(expr, given, message):
    with pytest.raises(us.UnitSentinelError, match=message):
        us.from_sympy(expr, given)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (sp.Piecewise((x, t > 0), (0, True)), "m"),
        (sp.Integral(f(x), (x, 0, y), (t, 0, sp.oo)), "J*s"),
        (sp.Integral(f(x), (x, -sp.oo, sp.oo), (t, -sp.oo, sp.oo)), "J*s"),
        (sp.Max(x, 0) / sp.Max(t, 0), "m/s"),
    ],
)
def test_each_zero_and_infinity_has_its_own_unit(expr, expected):
    assert verify(expr, result=expected)


def test_the_dummies_of_the_chain_rule_are_separate_variables():
    g, v, w = sp.Function("g"), sp.Symbol("v"), sp.Symbol("w")
    expr = (f(x - v * t) + g(w * t)).diff(t)
    assert verify(expr, {x: "m", t: "s", f: "N", w: "Hz"}, "N/s").units["g"] == us.unit("N")


def test_a_dummy_is_one_variable_in_all_formulas():
    dummy = sp.Dummy("d")
    assert verify([dummy + x, dummy]).units["result-1"] == us.unit("m")


@pytest.mark.parametrize(
    "expr",
    [
        sp.IndexedBase("y")[x + t],
        sp.IndexedBase("y")[t + 1],
        sp.Heaviside(x, t),
        x + sp.Float("1e-400"),
        x + sp.Float("1e400"),
        x + sp.Float("1e-400") * t,
    ],
)
def test_no_part_of_an_expression_goes_unchecked(expr):
    assert verify(expr).status == "conflict"


def test_an_idx_is_an_index():
    j, series = sp.Idx("j"), sp.IndexedBase("x")
    assert verify(sp.Sum(series[j + 1] - series[j], (j, 0, n)), result="m")


def test_an_equation_of_matrices_holds_for_each_entry():
    left = sp.Matrix([x, t])
    assert verify(sp.Eq(left, sp.Matrix([y, n * t]))).units["result-1"] == us.unit("s")
    assert verify(sp.Eq(left, sp.Matrix([y, x]))).status == "conflict"


def test_a_conflict_names_only_the_limits_that_disagree():
    assert verify(sp.Integral(x, (t, 0, y))).message == "cannot equate s and m"


def test_a_zero_argument_does_not_loosen_the_others():
    assert verify([f(0), f(sp.oo), f(x), f(y)])
    assert verify([f(0), f(x), f(t)]).status == "conflict"


def test_an_entry_that_is_zero_on_both_sides_is_left_out():
    graph = us.from_sympy(sp.Eq(sp.Matrix([0, x]), sp.Matrix([0, y])), {x: "m", y: "m"})
    assert graph.outputs == ("result-1",)
    assert us.verify(graph)


def test_a_conversion_by_hand_carries_its_units():
    assert verify(sp.sin(x * sp.pi / 180), {"x": "deg"}).status == "conflict"
    assert verify(sp.sin(x * sp.pi / 180 * su.radian / su.degree), {"x": "deg"})
