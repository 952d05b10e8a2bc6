"""The hard swish: x × clip(x + 3, 0, 6) / 6."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import ONE, Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import HALF_STEP, Bound, float_error, up

_KNEE = 3 * ONE
_SIXTH = 11184811
"""With 26 fraction bits. A multiplication is far cheaper than a division on a small processor."""
_DROPPED = 26 + 16


@attrs.frozen(repr=False, slots=False)
class HardSwish(Pointwise):
    name = "hard_swish"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return [
            elementary.shifted(x * (x + _KNEE) * _SIXTH, _DROPPED) if abs(x) < _KNEE else max(x, 0)
            for x in inputs[0]
        ]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        knee = fine.from_q16(_KNEE)
        return [x * (x + knee) // (2 * knee) if abs(x) < knee else max(x, 0) for x in inputs[0]]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        """Its steepest slope is three halves."""
        sizes, gaps = inputs[0]
        pairs = zip(sizes, gaps, strict=True)
        return Bound(
            sizes, [up(3 * gap, 2) + 2 * HALF_STEP + float_error(size, 4) for size, gap in pairs]
        )

    def c_expression(self, code: Code) -> str:
        curve = c_helpers.narrowed(code, f"(int64_t)x * (x + {_KNEE}) * {_SIXTH}", _DROPPED)
        return f"x <= -{_KNEE} ? 0 : x >= {_KNEE} ? x : {curve}"
