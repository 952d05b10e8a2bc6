"""The exponential, the logarithm and the root, in steps that fit 64 bits and need few constants."""

from harness.fixed.functions import LN2
from harness.fixed.q16 import ONE

LOG2_E = 1586259972792
"""The base-2 logarithm of e, with 40 fraction bits."""
LEAST_EXPONENT = -23 * ONE
"""Below this `exp` gives zero."""
MOST_EXPONENT = 681391
"""The largest raw number whose exponential Q16.16 holds."""
LOG_BITS = 20

POWERS = (
    *(2147483648, 2242560872, 2341847524, 2445529972, 2553802834, 2666869345, 2784941738),
    *(2908241642, 3037000500, 3171459999, 3311872529, 3458501653, 3611622603, 3771522796),
    *(3938502376, 4112874773),
)
"""2 to each sixteenth, with 31 fraction bits."""
SERIES = (5726720, 41309550, 238388332, 1031764991, LN2)
"""(ln 2) ** n / n! for n from 5 down to 1, with 32 fraction bits."""


def shifted(number: int, bits: int) -> int:
    """Drop one fraction bit or more, rounding half to even."""
    return (number + (1 << bits - 1) - 1 + (number >> bits & 1)) >> bits


def exp(raw: int, bits: int) -> int:
    """Return e to a Q16.16 number, with this many fraction bits. The result must be below 2**31.

    It is within two steps, and within one if it is below 2**28.
    """
    if raw < LEAST_EXPONENT:
        return 0
    power = raw * LOG2_E
    base, rest, growth = POWERS[power >> 52 & 15], power >> 24 & 2**28 - 1, 0
    for term in SERIES:
        growth = (growth + term) * rest >> 32
    return shifted(base + (base * growth >> 32), 31 - bits - (power >> 56))


def log(number: int, bits: int) -> int:
    """Return the logarithm of a positive number with this many fraction bits, in Q16.16.

    Each squaring of the mantissa gives one more bit. The result is within 0.55 of a step.
    """
    top = number.bit_length() - 1
    mantissa, result = (number << 31) >> top, top - bits
    for _ in range(LOG_BITS):
        mantissa = mantissa * mantissa >> 31
        bit = mantissa >> 32
        result, mantissa = 2 * result + bit, mantissa >> bit
    return shifted(result * LN2, LOG_BITS + 16)


def sqrt(number: int) -> int:
    """Return the largest whole number whose square is at most `number`, by Newton's method."""
    root = 1 << (number.bit_length() + 1) // 2
    while root * root > number:
        root = (root + number // root) >> 1
    return root
