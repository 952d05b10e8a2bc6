"""The largest number in each window. Padding counts as less than any number."""

from collections.abc import Sequence

import attrs

from harness.fixed.q16 import Arithmetic
from harness.ops.base import Code, Vector, product, require, runs
from harness.ops.bounds import Bound
from harness.ops.windows import Windowed, by_plane, taps


@attrs.frozen(repr=False, slots=False)
class MaxPool(Windowed):
    name = "max_pool"

    def output_size(self, sizes: Sequence[int]) -> int:
        planes = self.planes(sizes)
        for axis in self.axes:
            is_filled = all(axis.inside(at) for at in range(axis.windows))
            require(is_filled, "one of its windows holds nothing but padding")
        return planes * product(self.windows)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        windows = list(self.each_window())
        return [
            max(plane[it] for it in places if it is not None)
            for plane in runs(inputs[0], product(self.lengths))
            for places in windows
        ]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self.precise(inputs)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        (values,) = inputs
        largest = list(map(max, zip(*taps(values, self.axes, min(values)), strict=True)))
        return by_plane(largest, len(values) // product(self.lengths))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        return Bound(*(self.precise([it]) for it in inputs[0]))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        search = self.c_taps("most = x[place] > most ? x[place] : most;")
        body = f"int32_t most = INT32_MIN;\n{search}\n*next++ = most;"
        return self.c_planes(body, output, inputs[0], sizes[0])
