"""Conversions are exact where they can be."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from unitsentinel.base.errors import UnitError
from unitsentinel.units.conversion import convert_value
from unitsentinel.units.registry import Registry

unit = Registry().unit


def convert(value, source, target):
    return convert_value(value, unit(source), unit(target))


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (90, "km/h", "m/s", 25),
        (0.1, "km", "m", 100),
        (np.float32(0.1), "km", "m", 100),
        (np.float64(0.1), "km", "m", 100),
        (np.int64(2**62), "km", "m", 1000 * 2**62),
        (sympy.Rational(1, 3), "h", "min", 20),
        (Decimal("98.6"), "degF", "degC", 37),
        (-40, "degC", "degF", -40),
        (Fraction(1, 3), "delta_degC", "delta_degF", Fraction(3, 5)),
        (1, "rev", "deg", 360),
    ],
)
def test_an_exact_conversion(value, source, target, expected):
    result = convert(value, source, target)
    assert (type(result), result) == (Fraction, expected)


def test_pi_and_roots_give_floats():
    assert convert(180, "deg", "rad") == math.pi
    assert convert(1, "sqrt(km)", "sqrt(m)") == pytest.approx(math.sqrt(1000), rel=1e-15)
    assert convert(1, "pi K @ 1 K", "K") == pytest.approx(math.pi + 1)
    assert convert(Fraction(1, 10**400), "pi^900", "1") == pytest.approx(
        10 ** (900 * math.log10(math.pi) - 400)
    )


def test_values_that_are_not_finite_pass_through():
    assert convert(-math.inf, "degC", "K") == -math.inf
    assert math.isnan(convert(math.nan, "m", "ft"))
    assert math.isnan(convert(Decimal("sNaN"), "m", "ft"))


def test_a_float_that_prints_in_its_own_way():
    class Reading(float):
        def __str__(self):
            return "about a half"

    assert convert(Reading(0.5), "km", "m") == 500


@pytest.mark.parametrize(
    ("value", "source", "target", "cause"),
    [
        (1, "m", "m/s", "cannot convert m to m/s: one is length and the other is speed"),
        (1, "degC", "delta_K", "an absolute temperature and the other is a temperature difference"),
        ("1", "m", "ft", "not a real number"),
        (True, "m", "ft", "not a real number"),
        (1j, "m", "ft", "not a real number"),
        (np.timedelta64(1, "s"), "s", "ms", "not a plain number"),
        (1e308, "rad", "deg", "too large for a float"),
        (Decimal("1e999999999"), "m", "ft", "at most 10000 digits"),
    ],
)
def test_an_impossible_conversion(value, source, target, cause):
    with pytest.raises(UnitError, match=cause):
        convert(value, source, target)


FAMILIES = [
    ["K", "degC", "degF", "degR", "mK"],
    ["psi", "mmHg", "hPa", "atm"],
    ["kn", "mph", "m/s"],
]


@given(st.fractions(), st.sampled_from(FAMILIES).flatmap(st.permutations))
def test_conversions_compose_and_round_trip(value, family):
    a, b, c, *_ = family
    assert convert(convert(value, a, b), b, c) == convert(value, a, c)
    assert convert(convert(value, a, b), b, a) == value
