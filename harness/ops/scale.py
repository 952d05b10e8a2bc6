"""Multiplying by constants and adding others, as a scaler or a batch normalization does."""

from collections.abc import Iterator, Sequence

import attrs

from harness.fixed import fine
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, Words, repeated, require
from harness.ops.bounds import Bound, weighted
from harness.ops.dense import MOST_SHIFT


@attrs.frozen(repr=False, slots=False)
class Scale(Operator):
    name = "scale"
    in_place = True

    shift: int
    """How many fraction bits the gains have."""
    repeat: int
    """How many numbers in a row share one gain. After the last gain comes the first again."""
    gains: Words
    offsets: Words
    """In Q16.16."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(0 < self.shift <= MOST_SHIFT, f"its shift is not from 1 to {MOST_SHIFT}")
        require(len(self.gains) == len(self.offsets) > 0 < self.repeat, "its gains are misshapen")
        period = self.repeat * len(self.gains)
        require(len(sizes) == 1 and sizes[0] % period == 0, "its input has another size")
        return sizes[0]

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return [
            arithmetic.shift(x * gain + (offset << self.shift), self.shift)
            for x, (gain, offset) in zip(inputs[0], self._lines(), strict=False)
        ]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        shift, pairs = self.shift, zip(inputs[0], self._lines(), strict=False)
        sums = [x * gain + (offset << shift) for x, (gain, offset) in pairs]
        return arithmetic.shift_all(sums, shift)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        pairs = zip(inputs[0], self._lines(), strict=False)
        return [(x * gain >> self.shift) + fine.from_q16(offset) for x, (gain, offset) in pairs]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        results = (
            weighted(size * abs(gain), gap * abs(gain), size, offset, self.shift, 4)
            for size, gap, (gain, offset) in zip(*inputs[0], self._lines(), strict=False)
        )
        return Bound(*zip(*results, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        value = f"(int64_t){inputs[0]}[at] * {code.table(self.gains)}[line] + offset"
        return f"""for (uint32_t at = 0; at < {sizes[0]};) {{
    for (uint32_t line = 0; line < {len(self.gains)}; line++) {{
        const int64_t offset = {code.table(self.offsets)}[line] * (INT64_C(1) << {self.shift});
        for (const uint32_t end = at + {self.repeat}; at < end; at++) {{
            {output}[at] = {c_helpers.narrowed(code, value, self.shift)};
        }}
    }}
}}"""

    def _lines(self) -> Iterator[tuple[int, int]]:
        """Yield the gain and the offset of each number in turn, without end."""
        return repeated(zip(self.gains, self.offsets, strict=True), self.repeat)
