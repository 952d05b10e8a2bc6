"""A conflict says what is wrong, with both units, and how to mend it where that is simple."""

import pytest

from tests.solver.cases import parse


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
    ],
)
def test_message_and_hint(text, message, hint):
    result = parse(text).verify()
    assert (result.message, result.hint) == (message, hint)
    assert sorted(result.explanation) == list(result.core)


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
