"""Factors agree with SymPy's, and the text of a factor reads back as the same scale."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import example, given
from hypothesis import strategies as st

from unitsentinel.base.errors import UnitError
from unitsentinel.units.factoring import factor_text, read_scale, scale_of
from unitsentinel.units.scale import MAX_BASES, MAX_ROOT, PI, Scale

WHOLE = st.integers(1, 10**18 - 1)
BASES = st.sampled_from((PI, 2, 3, 5, 7, 127, 999_999_937))
POWERS = st.integers(-400, 400) | st.fractions(-20, 20, max_denominator=MAX_ROOT)
SCALES = st.dictionaries(BASES, POWERS, max_size=4).map(Scale.of).filter(lambda it: it.is_bounded)
PRIMES = list(sympy.primerange(200))[:MAX_BASES]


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


@given(SCALES)
@example(Scale.of(dict.fromkeys(PRIMES, Fraction(1, 2))))
@example(Scale.of(dict.fromkeys(PRIMES, -1)))
@example(Scale.of({**dict.fromkeys(PRIMES, Fraction(1, 2)), 3: Fraction(3, 2)}))
@example(Scale.of({2: Fraction(-2001, 143), PI: Fraction(100_001, 144)}))
@example(Scale.of({2: Fraction(10_001, 144), 3: 50}))
@example(Scale.of({2: 1000, 5: -400}))
@example(Scale.of({2: 1400, 5: -300}))
def test_the_text_of_a_factor_reads_back(scale):
    assert read_scale(factor_text(scale)) == scale


@pytest.mark.parametrize(
    ("text", "powers"),
    [
        ("1", {}),
        ("5/18", {2: -1, 3: -2, 5: 1}),
        ("pi", {PI: 1}),
        ("1/180*pi", {PI: 1, 2: -2, 3: -2, 5: -1}),
        ("180*pi^(-1)", {PI: -1, 2: 2, 3: 2, 5: 1}),
        ("10*2^(1/2)*5^(1/2)", {2: Fraction(3, 2), 5: Fraction(3, 2)}),
        ("3^(40)", {3: 40}),
        ("2^(-300)*5^(-300)", {2: -300, 5: -300}),
    ],
)
def test_known_spellings(text, powers):
    assert read_scale(text) == Scale.of(powers)
    assert factor_text(Scale.of(powers)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((it, "expected the form") for it in ("", "1e3", "1/0", "2*", "2^3", "2^(1/0)", " 2")),
        ("0^(-1)", "must be positive"),
        ("1000000000000000001", "18 significant digits"),
        ("2^(9999)", "too long to write out"),
        ("2^(1/145)", "too long to write out"),
        ("02", "write it as '2'"),
        ("4^(1/2)", "write it as '2'"),
        ("pi*1/180", r"write it as '1/180\*pi'"),
    ],
)
def test_any_other_spelling_is_refused(text, message):
    with pytest.raises(UnitError, match=message):
        read_scale(text)
