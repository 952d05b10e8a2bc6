"""Surrounding planes with a constant. It has windows of one tap, which may lie in the padding."""

from collections.abc import Sequence

import attrs

from harness.fixed import fine
from harness.fixed.q16 import Arithmetic
from harness.ops.base import Code, Vector, product, require, runs
from harness.ops.bounds import HALF_STEP, Bound
from harness.ops.windows import Windowed, by_plane, taps


@attrs.frozen(repr=False, slots=False)
class Pad(Windowed):
    name = "pad"

    fill: int

    def output_size(self, sizes: Sequence[int]) -> int:
        planes = self.planes(sizes)
        require({*self.kernel, *self.strides, *self.dilations} == {1}, "its windows are misshapen")
        return planes * product(self.windows)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        places = [it for (it,) in self.each_window()]
        return [
            self.fill if it is None else plane[it]
            for plane in runs(inputs[0], product(self.lengths))
            for it in places
        ]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self._padded(inputs[0], self.fill)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return self._padded(inputs[0], fine.from_q16(self.fill))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        sizes = self._padded(inputs[0].sizes, (abs(self.fill) << 16) + HALF_STEP)
        return Bound(sizes, self._padded(inputs[0].gaps, HALF_STEP))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        fill = "INT32_MIN" if self.fill == -(2**31) else self.fill
        body = self.c_taps("*next++ = x[place];", f"*next++ = {fill};")
        return self.c_planes(body, output, inputs[0], sizes[0])

    def _padded(self, values: Vector, fill: int) -> Vector:
        return by_plane(taps(values, self.axes, fill)[0], len(values) // product(self.lengths))
