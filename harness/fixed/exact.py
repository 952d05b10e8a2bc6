"""Rational numbers: straight lines through them, roots, and their text."""

import re
from collections.abc import Iterable
from fractions import Fraction

import attrs

from harness.fixed.q16 import rounded

_TEXT = re.compile(r"-?\d{1,2000}([./]\d{1,2000})?", re.ASCII)


@attrs.frozen(cache_hash=True)
class Line:
    """The map from x to `gain` × x + `offset`."""

    gain: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)

    def __call__(self, number: Fraction | int) -> Fraction:
        return self.gain * number + self.offset

    def then(self, other: "Line") -> "Line":
        return Line(other.gain * self.gain, other(self.offset))

    def inverse(self) -> "Line":
        return Line(1 / self.gain, -self.offset / self.gain)

    def integers(self) -> tuple[int, int, int]:
        """Return the least a, b and positive c for which the map is (a x + b) / c."""
        divisor = self.gain.denominator * (self.offset * self.gain.denominator).denominator
        return int(self.gain * divisor), int(self.offset * divisor), divisor

    def nearest(self, numbers: Iterable[int]) -> list[int]:
        """Return the image of each number, rounded once."""
        gain, offset, divisor = self.integers()
        return [rounded(gain * it + offset, divisor) for it in numbers]


def root(number: int, degree: int = 2) -> int:
    """Return the largest whole number whose power is at most `number`."""
    result = 0
    for bit in range(number.bit_length() // degree, -1, -1):
        if (result | 1 << bit) ** degree <= number:
            result |= 1 << bit
    return result


def common_divisor(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


def magnitude(number: Fraction) -> int:
    """Return the exponent of the largest power of ten that a positive number reaches."""
    guess = len(str(number.numerator)) - len(str(number.denominator))
    return guess - (number < Fraction(10) ** guess)


def decimal_text(digits: int, exponent: int) -> str:
    """Write out `digits` × 10 ** `exponent`, with no needless zero."""
    if exponent >= 0:
        return str(digits * 10**exponent)
    whole, part = divmod(abs(digits), 10**-exponent)
    return "-" * (digits < 0) + f"{whole}.{part:0{-exponent}}".rstrip("0").rstrip(".")


def to_text(number: Fraction) -> str:
    """Write a number as a decimal if it has one, and else as a fraction in lowest terms."""
    places = number.denominator.bit_length()
    shifted = number * 10**places
    return decimal_text(int(shifted), -places) if shifted.denominator == 1 else str(number)


def from_text(text: object) -> Fraction | None:
    """Return the number that `to_text` writes as this text, or None if there is none."""
    if not (isinstance(text, str) and _TEXT.fullmatch(text)) or re.search("/0", text):
        return None
    return number if to_text(number := Fraction(text)) == text else None
