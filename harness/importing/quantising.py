"""The model's constants as integers. Every step here is exact, or rounds once to the nearest."""

import numpy as np

from harness.errors import HarnessError
from harness.fixed import q16
from harness.ops.base import Words
from harness.ops.dense import MOST_SHIFT
from unitsentinel.base.errors import quote


def words(numbers: np.ndarray, name: str, shift: int = 16) -> Words:
    """Return doubles as a flat tuple with `shift` fraction bits. `name` is for the error."""
    raw = _rounded(numbers, shift).ravel()
    outside = np.flatnonzero(~((raw >= q16.MIN) & (raw <= q16.MAX)))
    if len(outside):
        raise HarnessError(
            f"the weight {numbers.ravel()[outside[0]]:g} in {quote(name)} cannot fit 32 bits, "
            f"which hold ±{2 ** (31 - shift)} here; train the model on scaled inputs and labels, "
            "with the scaler as its first step, before any other such as PolynomialFeatures"
        )
    return tuple(raw.astype(np.int64).tolist())


def shift_for(by_output: np.ndarray) -> int:
    """Return the most fraction bits at which each output's weights sum to less than 2**31.

    The first axis is that of the outputs. A sum of such weights times any 32-bit inputs fits 64
    bits, along with a Q16.16 bias. The result is 0 if the weights are too large even for that.
    """
    rows = np.abs(by_output).reshape(len(by_output), -1)
    for shift in range(min(MOST_SHIFT, 31 - int(np.frexp(rows.max())[1])), 0, -1):
        if _rounded(rows, shift).astype(np.int64).sum(axis=1).max() <= q16.MAX:
            return shift
    return 0


def weights(by_output: np.ndarray, name: str) -> tuple[int, Words]:
    """Return `shift_for` the weights, and the weights with so many fraction bits."""
    if not (shift := shift_for(by_output)):
        raise HarnessError(
            f"the weights in {quote(name)} reach {np.abs(by_output).max():g}, and cannot fit "
            "32 bits; train the model on scaled inputs and labels, "
            "with the scaler as its first step, before any other such as PolynomialFeatures"
        )
    return shift, words(by_output, name, shift)


def _rounded(numbers: np.ndarray, shift: int) -> np.ndarray:
    return np.asarray(np.rint(np.ldexp(np.clip(numbers, -(2.0**40), 2.0**40), shift)))
