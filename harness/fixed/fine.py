"""Numbers with so many fraction bits that they stand for exact ones when an error is measured."""

from harness.fixed.elementary import sqrt

BITS = 96
ONE = 1 << BITS
PI = 3141592653589793238462643383279502884 * ONE // 10**36


def from_q16(raw: int) -> int:
    return raw << (BITS - 16)


def to_q16(value: int) -> int:
    """Undo `from_q16`."""
    return value >> (BITS - 16)


def clamped(values: list[int]) -> list[int]:
    """Hold numbers within ±2**64, as a chain of products could otherwise fill any memory."""
    most = ONE << 64
    fits = min(values) >= -most and max(values) <= most
    return values if fits else [max(-most, min(it, most)) for it in values]


def exp_minus(value: int) -> int:
    """Return e to the minus a number that is not negative."""
    return ONE * ONE // _growth(value)


def sigmoid(value: int) -> int:
    lower = ONE * ONE // (ONE + _growth(abs(value)))
    return lower if value < 0 else ONE - lower


def tanh(value: int) -> int:
    return 2 * sigmoid(2 * value) - ONE


def exp(value: int) -> int:
    """Return e to a number, or to 64 if that is less."""
    return exp_minus(-value) if value < 0 else _growth(value)


def root(value: int) -> int:
    return sqrt(value << BITS)


def erf(value: int) -> int:
    """Return the error function, through a series whose terms are all positive."""
    if abs(value) > 6 * ONE:
        return ONE if value > 0 else -ONE
    total, term, order, square = 0, abs(value), 1, value * value >> BITS
    while term:
        total, order = total + term, order + 2
        term = (2 * term * square >> BITS) // order
    size = 2 * total * ONE * ONE // (_growth(square) * _ROOT_PI)
    return size if value > 0 else -size


_ROOT_PI = root(PI)


def log(value: int) -> int:
    """Return the logarithm of a positive number."""
    top = value.bit_length() - 1
    return (top - BITS) * _LN_2 + _log_near_one((value << BITS) >> top)


def _log_near_one(value: int) -> int:
    """Return the logarithm of a number from 1 to 2, as twice an inverse hyperbolic tangent."""
    term = (value - ONE << BITS) // (value + ONE)
    total, order, square = 0, 1, term * term >> BITS
    while term:
        total, order, term = total + term // order, order + 2, term * square >> BITS
    return 2 * total


_LN_2 = _log_near_one(2 * ONE)


def _growth(value: int) -> int:
    """Return exp up to 64, through its series at a 256th of the value, squared eight times."""
    growth, term, order, small = 0, ONE, 0, min(value, 64 * ONE) >> 8
    while term:
        growth, order = growth + term, order + 1
        term = (term * small >> BITS) // order
    for _ in range(8):
        growth = growth * growth >> BITS
    return growth
