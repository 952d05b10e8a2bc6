"""IEEE 754 binary32 numbers, held as their 32 bits."""

from fractions import Fraction

from harness.fixed.q16 import MIN, rounded

FRACTION_BITS = 149
"""Every finite binary32 is a whole multiple of 2 to the minus this."""

MISSING_KEY = MIN
INFINITE_KEY = 255 << 23

_SIGN = 1 << 31
_HIDDEN = 1 << 23


def from_fixed(raw: int, fraction_bits: int) -> int:
    """Return the nearest binary32 to a 32-bit fixed-point number, and the even one of two."""
    if raw == 0:
        return 0
    length = abs(raw).bit_length()
    mantissa = rounded(abs(raw) << 24, 1 << length)
    # A mantissa that rounds up to 2**24 carries into the exponent, as it should.
    return _SIGN * (raw < 0) + (length - fraction_bits + 125) * _HIDDEN + mantissa


def exact(bits: int) -> int | None:
    """Return the value with `FRACTION_BITS` fraction bits, or None for an infinity or a NaN."""
    exponent, mantissa = divmod(bits % _SIGN, _HIDDEN)
    if exponent == 255:
        return None
    size = (mantissa + _HIDDEN) << (exponent - 1) if exponent else mantissa
    return -size if bits & _SIGN else size


def from_exact(value: int) -> int:
    """Return the nearest binary32 to a value with `FRACTION_BITS` fraction bits, below 2**127."""
    if abs(value) < _HIDDEN:
        return _SIGN * (value < 0) + abs(value)
    return from_fixed(value, FRACTION_BITS)


def key(number: Fraction) -> int:
    """Return the nearest binary32 as its bits without the sign, negated if it is negative.

    Keys are in the order of their numbers, so a threshold can be compared with no rounding.
    """
    size, divisor = abs(number.numerator) << FRACTION_BITS, number.denominator
    dropped = max((size // divisor).bit_length() - 24, 0)
    bits = min(dropped * _HIDDEN + rounded(size, divisor << dropped), INFINITE_KEY)
    return -bits if number < 0 else bits


def from_key(ordered: int) -> Fraction:
    """Return the number that has this `key`, or the largest finite one for an infinity."""
    size = exact(min(abs(ordered), INFINITE_KEY - 1)) or 0
    return Fraction(-size if ordered < 0 else size, 1 << FRACTION_BITS)
