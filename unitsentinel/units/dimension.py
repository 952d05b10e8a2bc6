"""Dimensions: seven rational exponents over the SI base quantities."""

from fractions import Fraction
from typing import TypeAlias

Rational: TypeAlias = int | Fraction
Dimension: TypeAlias = tuple[Rational, ...]

BASES = ("length", "mass", "time", "current", "temperature", "amount", "luminous intensity")
DIMENSIONLESS: Dimension = (0, 0, 0, 0, 0, 0, 0)
TIME: Dimension = (0, 0, 1, 0, 0, 0, 0)
PER_TIME: Dimension = (0, 0, -1, 0, 0, 0, 0)
TEMPERATURE: Dimension = (0, 0, 0, 0, 1, 0, 0)

MAX_NUMERATOR = 64
MAX_DENOMINATOR = 12


def is_bounded(exponent: Rational) -> bool:
    """Whether a dimension may have this exponent."""
    return abs(exponent.numerator) <= MAX_NUMERATOR and exponent.denominator <= MAX_DENOMINATOR


def are_bounded(dimension: Dimension) -> bool:
    """Return whether a dimension may have all of these exponents."""
    return all(map(is_bounded, filter(None, dimension)))


def plain(number: Rational) -> Rational:
    """Turn a whole `Fraction` into an `int`, whose arithmetic is many times faster."""
    return number.numerator if number.denominator == 1 else number
