"""Holding each number within two limits, as ReLU6 does."""

from collections.abc import Sequence

import attrs

from harness.fixed import fine
from harness.fixed.q16 import MAX, MIN, Arithmetic
from harness.ops.base import Code, Pointwise, Vector, require
from harness.ops.bounds import HALF_STEP, Bound


@attrs.frozen(repr=False, slots=False)
class Clip(Pointwise):
    name = "clip"

    least: int
    most: int

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.least <= self.most, "its limits are the wrong way round")
        return super().output_size(sizes)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return _clipped(inputs[0], self.least, self.most)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return _clipped(inputs[0], fine.from_q16(self.least), fine.from_q16(self.most))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        """Each limit is within half a step of the original's."""
        (sizes, gaps), least, most = inputs[0], self.least << 16, self.most << 16
        nearest, farthest = max(least, -most, 0) + HALF_STEP, max(-least, most) + HALF_STEP
        return Bound(
            _clipped(sizes, nearest, farthest), _clipped(gaps, HALF_STEP, most - least + HALF_STEP)
        )

    def c_expression(self, code: Code) -> str:
        value = "x" if self.most == MAX else f"x > {self.most} ? {self.most} : x"
        if self.least == MIN:
            return value.replace(str(MIN), "INT32_MIN")
        return f"x < {self.least} ? {self.least} : {value}"


def _clipped(values: Vector, least: int, most: int) -> Vector:
    return [least if it < least else most if it > most else it for it in values]
