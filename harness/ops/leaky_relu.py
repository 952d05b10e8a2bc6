"""Multiplying each negative number by a slope: LeakyReLU, PReLU and the absolute value."""

from collections.abc import Iterator, Sequence

import attrs

from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, Words, repeated, require
from harness.ops.bounds import Bound, weighted
from harness.ops.dense import MOST_SHIFT


@attrs.frozen(repr=False, slots=False)
class LeakyRelu(Operator):
    name = "leaky_relu"
    in_place = True

    shift: int
    """How many fraction bits the slopes have."""
    repeat: int
    """How many numbers in a row share one slope. After the last slope comes the first again."""
    slopes: Words

    def output_size(self, sizes: Sequence[int]) -> int:
        require(0 < self.shift <= MOST_SHIFT, f"its shift is not from 1 to {MOST_SHIFT}")
        require(self.slopes and self.repeat > 0, "its slopes are misshapen")
        period = self.repeat * len(self.slopes)
        require(len(sizes) == 1 and sizes[0] % period == 0, "its input has another size")
        return sizes[0]

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        pairs = zip(inputs[0], self._slopes(), strict=False)
        return [x if x >= 0 else arithmetic.shift(x * slope, self.shift) for x, slope in pairs]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return arithmetic.shift_all(self._products(inputs[0]), self.shift)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [it >> self.shift for it in self._products(inputs[0])]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        steepest = (max(abs(it), 1 << self.shift) for it in self._slopes())
        results = (
            weighted(size * slope, gap * slope, size, 0, self.shift, 1)
            for size, gap, slope in zip(*inputs[0], steepest, strict=False)
        )
        return Bound(*zip(*results, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        value = f"(int64_t)x * {code.table(self.slopes)}[slope]"
        return f"""for (uint32_t at = 0; at < {sizes[0]};) {{
    for (uint32_t slope = 0; slope < {len(self.slopes)}; slope++) {{
        for (const uint32_t end = at + {self.repeat}; at < end; at++) {{
            const int32_t x = {inputs[0]}[at];
            {output}[at] = x >= 0 ? x : {c_helpers.narrowed(code, value, self.shift)};
        }}
    }}
}}"""

    def _slopes(self) -> Iterator[int]:
        """Yield the slope of each number in turn, without end."""
        return repeated(self.slopes, self.repeat)

    def _products(self, values: Vector) -> list[int]:
        pairs = zip(values, self._slopes(), strict=False)
        return [x << self.shift if x >= 0 else x * slope for x, slope in pairs]
