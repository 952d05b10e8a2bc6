"""The exponential."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.elementary import MOST_EXPONENT
from harness.fixed.q16 import MAX, Arithmetic
from harness.ops import c_elementary, c_helpers
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up

_ERROR = 3
"""In steps, and more than `elementary.exp` is ever off."""


@attrs.frozen(repr=False, slots=False)
class Exp(Pointwise):
    name = "exp"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return [
            arithmetic.saturate(MAX + 1) if it > MOST_EXPONENT else elementary.exp(it, 16)
            for it in inputs[0]
        ]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return list(map(fine.exp, inputs[0]))

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        """The exponential of the largest input bounds both the output and the slope."""
        sizes, gaps = [], []
        for size, gap in zip(*inputs[0], strict=True):
            if (top := up(size + gap, 1 << 16)) > MOST_EXPONENT:
                return None
            peak = elementary.exp(top, 16) + _ERROR << 16
            sizes.append(peak + float_error(peak, 8))
            gaps.append(up(peak * gap, UNIT) + 2 * _ERROR * HALF_STEP + float_error(peak, 8))
        return Bound(sizes, gaps)

    def c_expression(self, code: Code) -> str:
        too_large = f"{c_helpers.saturate(code)}(INT64_MAX, faults)"
        return f"x > {MOST_EXPONENT} ? {too_large} : {c_elementary.exp(code)}(x, 16)"
