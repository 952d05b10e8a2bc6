"""A conflict says what is wrong, with both units, and how to mend it where that is simple."""

import pytest

from tests.solver.cases import parse, unit
from unitsentinel.diagnostics.formulas import Formulas
from unitsentinel.solver.problem import Problem


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        (
            "gust: km/h; wind: m/s; r = subtract gust wind",
            "cannot subtract m/s from km/h",
            "convert `wind` to km/h, which multiplies it by 3.6",
        ),
        ("a: m; b: s; r = add a b", "cannot add s to m", None),
        (
            "f: kN; v: m/s; r = multiply f v: W",
            "`r` is declared W, but `f*v` is kW",
            "declare `r` as kW, or convert it to W, which multiplies it by 1000",
        ),
        (
            "a: deg; r = function[sin] a",
            "cannot take sin of deg: it needs a plain number",
            "convert `a` to a plain number, which multiplies it by 1/180*pi",
        ),
        (
            "a: degC; b: degC; r = add a b",
            "cannot add °C to °C: a sum of absolute temperatures has no meaning",
            "if `b` is a change in temperature, make it Δ°C",
        ),
        (
            "a: degC; b: K; r = subtract a b",
            "cannot subtract K from °C: they count from different zeros",
            "convert `a` to the unit of the other",
        ),
        (
            "a: degC; r = power[4] a",
            "cannot raise °C to the power 4: °C does not count from absolute zero",
            "convert `a` to K first",
        ),
        (
            "a: degF; r = shift[45967/100] a: K",
            "cannot convert °F by adding 45967/100 and get K: that converts from K @ 459.67 K",
            None,
        ),
        (
            "a: K; r = shift[5463/20] a: K",
            "cannot convert K by adding 5463/20 and get K: that converts from °C",
            None,
        ),
        (
            "a: delta_K; r = shift[5463/20] a: K",
            "cannot convert ΔK by adding 5463/20 and get K: that converts from °C",
            None,
        ),
        ("c: m; a: s; r = select c a a", "a condition must be a plain number, not m", None),
        ("a: m; b: m; c: s; r = mean a b c", "cannot take the mean of m and s", None),
        ("a: m; r = identity a: s", "`r` is declared s, but `a` is m", None),
        (
            "a: K; r = identity a: delta_K",
            "`r` is declared ΔK (a temperature difference), but `a` is K (an absolute temperature)",
            "declare `r` as K",
        ),
        (
            "a: degC; r = identity a: K",
            "`r` is declared K, but `a` is °C",
            "declare `r` as °C, or convert it to K",
        ),
        (
            "a: K; identity-1 = identity a: degC",
            "the result is declared °C, but `a` is K",
            "declare the result as K, or convert it to °C",
        ),
        ("a: m; r = exp a", "cannot take exp of m: it needs a plain number", None),
        (
            "a: one; b: percent; r = function[f] a b",
            "cannot take f of a plain number and %: it needs a plain number",
            "convert `b` to a plain number, which multiplies it by 0.01",
        ),
        (
            "c: one; a: m; b: km; r = select c a b",
            "cannot choose between m and km",
            "convert `b` to m, which multiplies it by 1000",
        ),
        ("c; a: m; b: s; r = select c a b", "cannot choose between m and s", None),
        (
            "a: percent; k = constant[5]: one; r = add k a",
            "cannot add % to a plain number",
            "if `k` is in %, give it that unit; "
            "otherwise convert `a` to a plain number, which multiplies it by 0.01",
        ),
        ("a: m; k = constant[5]: one; r = add a k", "cannot add a plain number to m", None),
        (
            "a: percent; b: one; k = identity b; r = add a k",
            "cannot add a plain number to %",
            "convert `k` to %, which multiplies it by 100",
        ),
        ("x; a: m; b: m; c: s; r = mean x a b c", "cannot take the mean of m and s", None),
        (
            "a: m; b: s; c: kg; d: A; e: mol; r = mean a b c d e",
            "cannot take the mean of m, s, kg and A",
            None,
        ),
        ("x; k = convert[m] x; s: s; r = add x s", "cannot add s to length", None),
        ("a: m; r = convert[sec] a", "cannot convert m to s", None),
        ("a: m; r = identity a: K", "`r` is declared K, but `a` is m", None),
        (
            "a: percent; k: one; r = add a k",
            "cannot add a plain number to %",
            "convert `k` to %, which multiplies it by 100",
        ),
        (
            "a: K; b: degC; r = mean a b",
            "cannot take the mean of K and °C: they count from different zeros",
            "convert `b` to the unit of the other",
        ),
        (
            "a: percent; b = power[1000] a; x; p = multiply x b; r = add x p",
            "cannot add an unknown unit to an unknown unit: "
            "whatever the units are, a factor of a constant is left over",
            None,
        ),
        (
            "x; s: s; p = divide x s; r = add x p",
            "cannot add an unknown unit to an unknown unit: "
            "whatever the units are, a factor of time is left over",
            None,
        ),
        (
            "x; p = rescale[1000] x; r = add x p",
            "cannot add an unknown unit to an unknown unit: "
            "whatever the units are, a factor of 1000 is left over",
            None,
        ),
        (
            "a: K; b: K; c: K; r = weighted-sum[1,1,1] a b c",
            "cannot add K, K and K: a sum of absolute temperatures has no meaning",
            "if `c` is a change in temperature, make it ΔK",
        ),
        (
            "a: K; r = sum a",
            "cannot sum K: a sum of absolute temperatures has no meaning",
            "if `a` is a change in temperature, make it ΔK",
        ),
        (
            "d: delta_K; a: K; r = subtract d a",
            "cannot subtract K from ΔK: "
            "an absolute temperature can only be subtracted from another",
            "if `a` is a change in temperature, make it ΔK",
        ),
        (
            "a: K; b: K; d: delta_K; r = mean a b d",
            "cannot take the mean of K and ΔK: "
            "an absolute temperature and a difference cannot stand for each other",
            None,
        ),
        (
            "x; r = subtract x x: K",
            "cannot subtract an unknown unit from an unknown unit and get K: "
            "an absolute temperature and a difference cannot stand for each other",
            None,
        ),
        (
            "a: m; b = power[65] a; r = exp b",
            "cannot take exp of length⁶⁵: it needs a plain number",
            None,
        ),
    ],
)
def test_message_and_hint(text, message, hint):
    result = parse(text).verify()
    assert (result.message, result.hint) == (message, hint)
    assert sorted(result.explanation) == list(result.core)


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [("mm", "km", "0.000001"), ("km", "mm", "1000000"), ("ft", "in", "12"), ("in", "ft", "1/12")],
)
def test_a_hint_gives_the_exact_factor(source, target, factor):
    hint = parse(f"a: {source}; r = identity a: {target}").verify().hint
    assert hint.endswith(f"convert it to {target}, which multiplies it by {factor}")


def test_a_number_is_not_called_plain_while_its_scale_is_open():
    result = parse("x; k = convert[one] x; s: s; r = add x s").verify()
    assert result.message == "cannot add s to a number of unknown scale"


def test_suggestions_are_in_alphabetical_order():
    assert parse("z; a; m").verify().suggestions == ("a", "m", "z")


@pytest.mark.parametrize("tail", ["", "; x"])
def test_the_first_value_past_a_limit_is_named(tail):
    result = parse("a: m; b = power[65] a; c = identity b; d: s" + tail).verify()
    assert result.message.startswith("the dimension of `b` has an exponent")


def test_a_declared_unit_keeps_its_spelling():
    units = parse("a: N*m; b: J; r = add a b").verify().units
    assert (units["a"].text, units["b"].text) == (unit("N*m").text, "J")


def test_each_member_of_a_core_has_a_sentence_in_graph_order():
    result = parse("a: m; x: kg; b = negate a; k = constant[2]: s; r = add b k").verify()
    assert list(result.explanation.values()) == [
        "`a` is declared m",
        "`b` = `-a` is m",
        "`k` is s",
        "`r` = `b + k`, where `b` is m and `k` is s",
    ]
    result = parse("a: m; x: kg; b = negate a; multiply-1 = multiply b b: s").verify()
    assert list(result.explanation.values()) == [
        "`a` is declared m",
        "`b` = `-a` is m",
        "`b*b` is declared s",
        "`b*b` is m²",
    ]
    units = {name: it.text for name, it in result.partial_units.items()}
    assert units == {"a": "m", "b": "m", "multiply-1": "m²"}


def written(expression):
    """What a message calls an unnamed result, given as nested `(operation, operand, …)`."""
    lines = []

    def define(node):
        if isinstance(node, str):
            return node
        operation, *operands = node[0], *map(define, node[1:])
        name = f"{operation.partition('[')[0]}-{len(lines)}"
        lines.append(f"{name} = {operation} {' '.join(operands)}" + ": K" * ("shift" in name))
        return name

    define(expression)
    problem = Problem.of(parse("; ".join(("a; b; c", LONG_NAME, *lines))).graph())
    return Formulas(problem).label(len(problem.value_ids) - 1)


SUM, PRODUCT = ("add", "a", "b"), ("multiply", "a", "b")
LONG_NAME = "n" * 56


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (("multiply", SUM, "c"), "(a + b)*c"),
        (("add", PRODUCT, SUM), "a*b + a + b"),
        (("subtract", SUM, SUM), "a + b - (a + b)"),
        (("subtract", "c", PRODUCT), "c - a*b"),
        (("divide", PRODUCT, PRODUCT), "a*b/(a*b)"),
        (("divide", "c", ("power[2]", "a")), "c/a**2"),
        (("matmul", ("subtract", "a", "b"), ("divide", "b", "c")), "(a - b) @ b/c"),
        (("power[1/2]", ("power[2]", "a")), "(a**2)**(1/2)"),
        (("power[2]", ("negate", "a")), "(-a)**2"),
        (("power[2]", ("matmul", "a", "b")), "(a @ b)**2"),
        (("power[2]", ("rescale[60]", "a")), "(a*60)**2"),
        (("power[2]", ("constant[1/3]",)), "(1/3)**2"),
        (("power[2]", ("constant[3]",)), "3**2"),
        (("add", ("compare[<]", SUM, "c"), "c"), "(a + b < c) + c"),
        (("add", "a", ("negate", "b")), "a - b"),
        (("negate", ("shift[-5463/20]", "a")), "-(a - 273.15)"),
        (("negate", ("weighted-sum[1,-1,2]", "a", SUM, "c")), "-(a - (a + b) + 2*c)"),
        (("weighted-sum[1,1,1,1,1]", *"abcab"), "a + b + c + a + …"),
        (("convert[km]", ("power[2]", "a")), "(a**2).to(km)"),
        (("convert[km]", ("abs", SUM)), "abs(a + b).to(km)"),
        (("mean", *"abca"), "mean(a, b, c, a)"),
        (("mean", *"abcab"), "mean(a, b, c, a, …)"),
        (("exp", ("exp", ("exp", ("exp", ("exp", "a"))))), "exp(exp(exp(exp(…))))"),
        (("add", "a", LONG_NAME), f"a + {LONG_NAME}"),
        (("add", "a", ("negate", ("exp", LONG_NAME))), "a - …"),
        (("add", LONG_NAME, LONG_NAME), "add-0"),
    ],
)
def test_an_unnamed_value_is_called_by_its_formula(expression, text):
    assert written(expression) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [("a", "-abs(mean(a))*a"), ("n" * 29, f"-abs(…)*{'n' * 29}")],
    ids=["short", "long"],
)
def test_a_message_spells_out_as_much_of_a_formula_as_fits(name, text):
    steps = f"mean-1 = mean {name}; abs-2 = abs mean-1; negate-3 = negate abs-2"
    result = parse(f"{name}: m; {steps}; r = multiply negate-3 {name}: s").verify()
    assert result.message == f"`r` is declared s, but `{text}` is m²"


def test_a_long_report_keeps_both_ends():
    links = "; ".join(f"v{i + 1} = identity v{i}" for i in range(100))
    lines = repr(parse(f"v0: m; {links}: s").verify()).splitlines()
    assert len(lines) < 50
    assert "declaration/v0/unit" in lines[1]
    assert any("declaration/v100/unit" in line for line in lines[-3:])
    assert any("62 more" in line for line in lines)


def test_a_long_verified_report_lists_inputs_and_outputs():
    links = "; ".join(f"v{i + 1} = identity v{i}" for i in range(100))
    lines = repr(parse(f"v0: m; {links}").verify()).splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["v100", "v0", "…"]
