"""The exponential, the logarithm and the activations. The specification fixes their last bits."""

from harness.fixed.q16 import ONE, rounded

LN2 = 2977044472
"""The natural logarithm of 2, with 32 fraction bits."""

_TABLE_BITS = 20
_SERIES_BITS = 96


def _decay(raw: int) -> int:
    """Return e to the minus a Q16.16 number, correctly rounded to `_TABLE_BITS`."""
    total, term, order = 0, 1 << _SERIES_BITS, 0
    while term:
        total, order = total + term, order + 1
        term = term * raw // (order * ONE)
    return rounded(1 << (_SERIES_BITS + _TABLE_BITS), total)


_WHOLE = [_decay(at << 16) for at in range(16)]
_COARSE = [_decay(at << 8) for at in range(256)]
_FINE = [_decay(at) for at in range(256)]


def exp_minus(raw: int) -> int:
    """Return e to the minus a non-negative Q16.16 number, with 24 fraction bits."""
    if raw >= 16 * ONE:
        return 0
    product = _WHOLE[raw >> 16] * _COARSE[raw >> 8 & 255] * _FINE[raw & 255]
    # This is `rounded(product, 2**36)`, without the cost of a division.
    return (product + (2**35 - 1) + (product >> 36 & 1)) >> 36


def sigmoid(raw: int) -> int:
    """Return the logistic function in Q16.16. Like `tanh`, it is within 3/4 of a step."""
    upper = rounded(ONE << 24, (1 << 24) + exp_minus(abs(raw)))
    return upper if raw >= 0 else ONE - upper


def tanh(raw: int) -> int:
    decay = exp_minus(2 * abs(raw))
    size = rounded(ONE * ((1 << 24) - decay), (1 << 24) + decay)
    return size if raw >= 0 else -size


def log2(number: int) -> int:
    """Return a positive integer's base-2 logarithm with 32 fraction bits, by repeated squaring."""
    result = number.bit_length() - 1
    mantissa = (number << 62) >> result
    for _ in range(32):
        mantissa = mantissa * mantissa >> 62
        bit = mantissa >> 63
        result, mantissa = 2 * result + bit, mantissa >> bit
    return result


def exp_tables() -> dict[str, list[int]]:
    """Return the tables of the three factors of `exp_minus`, for another implementation to use."""
    return {"whole": _WHOLE, "coarse": _COARSE, "fine": _FINE}
