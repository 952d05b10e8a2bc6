"""Copying numbers in another order: a slice, a transposition, a gather or a broadcast."""

import functools
from collections.abc import Sequence

import attrs

from harness.ops.base import Code, Movement, Vector, Words, c_block, product, require

MOST_AXES = 24


@attrs.frozen(repr=False, slots=False)
class Take(Movement):
    """From each of the `starts` in turn, it copies a block whose axes have these strides."""

    name = "take"

    starts: Words
    counts: Words
    strides: Words

    def output_size(self, sizes: Sequence[int]) -> int:
        require(
            self.starts
            and len(self.counts) == len(self.strides) <= MOST_AXES
            and min(self.counts, default=1) > 0,
            "its block is misshapen",
        )
        spans = [(count - 1) * it for count, it in zip(self.counts, self.strides, strict=True)]
        least = min(self.starts) + sum(it for it in spans if it < 0)
        most = max(self.starts) + sum(it for it in spans if it > 0)
        require(len(sizes) == 1 and least >= 0 and most < sizes[0], "it reads outside its input")
        return len(self.starts) * product(self.counts)

    @functools.cached_property
    def _places(self) -> Vector:
        places: Vector = self.starts
        for count, stride in zip(self.counts, self.strides, strict=True):
            places = [it + step * stride for it in places for step in range(count)]
        return places

    def moved(self, inputs: Sequence[Vector]) -> Vector:
        return list(map(inputs[0].__getitem__, self._places))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        loops = [(f"i{at}", it) for at, it in enumerate(self.counts)]
        terms = [f"i{at} * {it}" for at, it in enumerate(self.strides)]
        start = str(self.starts[0])
        if len(self.starts) > 1:
            loops.insert(0, ("block", len(self.starts)))
            start = f"{code.table(self.starts)}[block]"
        text = f"*next++ = {inputs[0]}[{' + '.join([start, *terms])}];"
        for index, count in reversed(loops):
            text = c_block(f"for (int32_t {index} = 0; {index} < {count}; {index}++)", text)
        return f"int32_t *next = {output};\n{text}"
