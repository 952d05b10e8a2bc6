"""Factors agree with SymPy's."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import example, given
from hypothesis import strategies as st

from unitsentinel.errors import UnitError
from unitsentinel.units.factoring import scale_of

WHOLE = st.integers(1, 10**18 - 1)


@given(WHOLE, WHOLE, st.integers(-300, 300))
@example(999_999_937 * 999_999_929, 999_999_937**2, 0)
@example(341_550_071_728_321, 3_215_031_751, 0)  # Both pass Miller–Rabin for the first witnesses.
@example(41**11, 41 * 43, 0)
def test_factors(top, bottom, tens):
    number = Fraction(top, bottom) * Fraction(10) ** tens
    assert dict(scale_of(number).powers) == sympy.factorrat(sympy.Rational(number))


@pytest.mark.parametrize(
    "number", [0, -1, 10**18 + 1, Fraction(1, 10**18 + 1), 10**5000], ids=range(5)
)
def test_a_number_that_is_no_scale(number):
    with pytest.raises(UnitError, match="a factor"):
        scale_of(Fraction(number))
