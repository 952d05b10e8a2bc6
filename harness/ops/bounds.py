"""Proven bounds on how far a tensor is from the one that the original model computes.

The original may work exactly, or round to binary32 after each operation, in any order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from harness.fixed import q16

ERROR_BITS = 32
"""Sizes, errors and bounds are whole multiples of 2 to the minus this, rounded up."""
UNIT = 1 << ERROR_BITS
HALF_STEP = UNIT >> 17
"""What one rounding to Q16.16 may lose."""
LARGEST = q16.MAX << 16


class Bound(NamedTuple):
    sizes: Sequence[int]
    """For each number, the most that the original's magnitude can be."""
    gaps: Sequence[int]
    """For each number, the most that ours can differ from the original's."""

    def may_saturate(self) -> bool:
        return max(map(sum, zip(self.sizes, self.gaps, strict=True))) > LARGEST


def up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def float_error(size: int, roundings: int) -> int:
    """Return what binary32 may lose on terms whose magnitudes sum to `size`: Higham's γ."""
    return up(size * roundings, max(2**24 - roundings, 1))


def weighted(size: int, gap: int, reach: int, bias: int, shift: int, terms: int) -> tuple[int, int]:
    """Return the size and the gap of a sum of products and a bias, which we round once.

    `size` and `gap` are the inputs' sizes and gaps, summed with the magnitudes of weights that have
    `shift` fraction bits. `reach` is the plain sum of the inputs' sizes. With x the original's
    input and x' ours, w' x' - w x = w' (x' - x) + (w' - w) x. Each weight, and the Q16.16 bias, is
    within half a step of the original's. A batch normalization may have been folded into them: that
    adds four roundings, and half a step for what the original loses on constants that cancel.
    """
    slip = up(reach, 2 << shift) + HALF_STEP
    total = up(size, 1 << shift) + (abs(bias) << 16) + slip
    rounding = float_error(total, terms + 8) + HALF_STEP
    return total + rounding, up(gap, 1 << shift) + slip + HALF_STEP + rounding


def summed(size: int, gap: int, terms: int, divisor: int) -> tuple[int, int]:
    """Return the size and the gap of a sum over a divisor, from the sums of those of its terms."""
    size = up(size, divisor)
    rounding = float_error(size, terms + 4)
    return size + rounding, up(gap, divisor) + HALF_STEP + rounding
