from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

import unitsentinel as us
from tests.wheel import DIGEST, wheel

FIXTURES = Path(__file__).parents[2] / "fixtures"
INPUTS = {"x": "m", "y": "m", "t": "s", "n": "1", "a": "degC", "b": "degC", "c": "degC"}


def verify(formula):
    builder = us.Builder()
    terms = {name: builder.input(name, unit) for name, unit in INPUTS.items()}
    builder.output("r", eval(formula, {"Fraction": Fraction, "Decimal": Decimal}, terms))
    return us.verify(builder)


def test_the_wheel_example_has_its_published_bytes():
    data = us.encode_graph(wheel())
    assert (len(data), wheel().sha256) == (2072, DIGEST)
    assert data == (FIXTURES / "wheel" / "verified.json").read_bytes()
    conflict = us.encode_graph(wheel("wheel-anomaly-conflict", "m/s"))
    assert conflict == (FIXTURES / "wheel" / "conflict.json").read_bytes()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("x / t ** 2", "m/s^2"),
        ("1 / t", "Hz"),
        ("(x * y).sqrt()", "m"),
        ("x ** (1 / 3)", "m^(1/3)"),
        ("x ** 0.75", "m^(3/4)"),
        ("x * Decimal('2.5') * Fraction(1, 3) * 0.1234567", "m"),
        ("2 ** n + n ** n", "1"),
        ("-abs(x) % y", "m"),
        ("x.maximum(0).minimum(float('inf'))", "m"),
        ("sum([x, y])", "m"),
        ("x.where((t > 0) & (x <= y), y)", "m"),
        ("x.arctan2(y).sin() + 1", "1"),
        ("x.to('km') / t.to('h')", "km/h"),
        ("(a + b) / 2", "degC"),
        ("sum([a, b, c]) / 3", "degC"),
        ("0.9 * a + 0.1 * b", "degC"),
        ("a + (b - c) * 0.5", "degC"),
        ("a.to('K') ** 4", "K^4"),
        ("a.mean()", "degC"),
        ("a.std()", "delta_K"),
    ],
)
def test_inferred_result(formula, expected):
    assert verify(formula).units["r"] == us.unit(expected)


@pytest.mark.parametrize(
    "formula", ["x + 1", "x ** n", "x > t", "x.log()", "(a + b) / 3", "2 * a", "a.sum()", "-a"]
)
def test_conflict(formula):
    assert verify(formula).status == "conflict"


def test_an_assumption_is_listed():
    result = verify("(x / t).assume('kg')")
    assert result.units["r"] == us.unit("kg")
    assert [note.subject for note in result.assumptions] == ["r"]
    assert "assumed: `r` is taken to be kg, though it is computed as m/s" in repr(result)


def test_a_notebook_cell_can_run_again():
    builder = us.Builder()
    for unit in ("s", "m"):
        builder.output("area", builder.input("side", unit) ** 2, "m^2")
    assert us.verify(builder)
    assert repr(builder) == "<Builder 'graph': 1 inputs, 1 outputs>"


def test_a_constant_may_have_a_unit():
    builder = us.Builder()
    builder.output("weight", builder.input("mass", "kg") * builder.constant(9.81, "m/s^2"))
    assert str(us.verify(builder).units["weight"]) == "N"


def test_generated_ids_avoid_the_given_ones():
    builder = us.Builder()
    x = builder.input("add-1", "m")
    builder.output("y", (x + x) * x)
    assert [value.value_id for value in builder.build().values] == ["add-1", "add-2", "y"]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda b, x: x + "1", "expected a term or a number"),
        (lambda b, x: x + us.Builder().input("y"), "another builder"),
        (lambda b, x: max(x, x), "no truth value"),
        (lambda b, x: b.input("y", "furlongz/q"), "the unit of 'y'"),
        (lambda b, x: b.input("a\nb"), "no control codes"),
        (lambda b, x: b.input("y", shape=[1.5]), "each axis"),
        (lambda b, x: b.output("x", x, "s"), "where it is named"),
        (lambda b, x: b.apply("frobnicate", x), "unknown operation"),
        (lambda b, x: b.build(), "at least one"),
        (lambda b, x: (b.output("y", x + b.input("x")), b.build()), "two values or nodes"),
        (lambda b, x: us.verify(b, registry={"bale": "480 lb"}), "expected a Registry"),
        (lambda b, x: us.verify(3), "expected a graph"),
    ],
)
def test_misuse(misuse, message):
    builder = us.Builder()
    with pytest.raises(us.UnitSentinelError, match=message):
        misuse(builder, builder.input("x", "m"))


@pytest.mark.parametrize("condition", ["x == {}", "x != {}", "~(x < {})"])
def test_the_operands_of_a_condition_are_checked(condition):
    assert verify(f"x.where({condition.format('y')}, y)")
    assert verify(f"x.where({condition.format('t')}, y)").status == "conflict"


def test_a_reduction_takes_the_options_that_leave_units_alone():
    assert verify("x.sum(0) + y.std(axis=1, ddof=1)").units["r"] == us.unit("m")
    with pytest.raises(us.GraphError, match="no unit rule for maximum with 'initial'"):
        verify("x.max(initial=t)")


def test_a_bare_number_is_not_told_to_convert():
    builder = us.Builder()
    builder.output("wrapped", builder.input("heading", "deg") % 360)
    hint = us.verify(builder).hint
    assert hint.startswith("if `360` is in deg, give it that unit; otherwise convert `heading`")


@pytest.mark.parametrize("formula", ["-a + b", "b + -a", "-a.to('K') + b.to('K')"])
def test_adding_a_negated_temperature_gives_a_difference(formula):
    assert verify(formula).units["r"] == us.unit("delta_K")


def test_a_second_value_is_not_taken_for_an_axis():
    with pytest.raises(us.GraphError, match="is not an axis"):
        verify("x.max(t)")


def test_a_builder_must_be_built_before_it_is_encoded():
    with pytest.raises(us.GraphError, match=r"as from Builder\.build\(\), not Builder"):
        us.encode_graph(us.Builder())
