"""A fully connected layer, applied to each run of as many numbers as it has inputs."""

import functools
from collections.abc import Sequence
from itertools import compress
from operator import mul

import attrs

from harness.fixed import fine
from harness.fixed.lanes import Lanes, lanes_for
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, Words, require, runs
from harness.ops.bounds import Bound, weighted

MOST_SHIFT = 30


@attrs.frozen(repr=False, slots=False)
class Dense(Operator):
    name = "dense"

    shift: int
    """How many fraction bits the weights have."""
    weights: Words
    """For each output, one for each input."""
    biases: Words
    """In Q16.16."""

    @property
    def inputs(self) -> int:
        return len(self.weights) // len(self.biases)

    @functools.cached_property
    def by_output(self) -> list[Vector]:
        return list(runs(self.weights, self.inputs))

    @functools.cached_property
    def gain(self) -> int:
        """The largest sum of magnitudes among one output's weights."""
        return max(sum(map(abs, it)) for it in self.by_output)

    def output_size(self, sizes: Sequence[int]) -> int:
        require(
            self.weights and self.biases and len(self.weights) % len(self.biases) == 0,
            "its weights are not a matrix",
        )
        require(len(sizes) == 1 and sizes[0] % self.inputs == 0, "its input has another size")
        require(0 < self.shift <= MOST_SHIFT, f"its shift is not from 1 to {MOST_SHIFT}")
        require(self.shift == 16 or self.gain < 2**31, "its sums may pass 64 bits")
        return sizes[0] // self.inputs * len(self.biases)

    def work(self, sizes: Sequence[int]) -> int:
        return sizes[0] * len(self.biases)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return [
            arithmetic.shift(sum(map(mul, run, weights)) + (bias << self.shift), self.shift)
            for run in runs(inputs[0], self.inputs)
            for weights, bias in zip(self.by_output, self.biases, strict=True)
        ]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        """Each input multiplies all its weights at once, and zeros are skipped."""
        (values,), shift = inputs, self.shift
        most = max(max(values), -min(values)) * self.gain + (1 << 31 + shift)
        lanes = lanes_for(len(self.biases), most, shift)
        if lanes not in self._packed:
            rows = [lanes.packed(self.weights[at :: self.inputs]) for at in range(self.inputs)]
            self._packed[lanes] = rows, lanes.lifted(self.biases) << shift
        rows, start = self._packed[lanes]
        outputs: list[int] = []
        totals = [
            sum(map(mul, filter(None, run), compress(rows, run)), start)
            for run in runs(values, self.inputs)
        ]
        for row in lanes.narrow(totals, shift, arithmetic):
            outputs += lanes.numbers(row)
        return outputs

    @functools.cached_property
    def _packed(self) -> dict[Lanes, tuple[list[int], int]]:
        return {}

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [
            (sum(map(mul, run, weights)) >> self.shift) + fine.from_q16(bias)
            for run in runs(inputs[0], self.inputs)
            for weights, bias in zip(self.by_output, self.biases, strict=True)
        ]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        magnitudes, results = [list(map(abs, it)) for it in self.by_output], []
        for sizes, gaps in zip(*(runs(it, self.inputs) for it in inputs[0]), strict=True):
            reach = sum(sizes)
            for weights, bias in zip(magnitudes, self.biases, strict=True):
                size, gap = sum(map(mul, weights, sizes)), sum(map(mul, weights, gaps))
                results.append(weighted(size, gap, reach, bias, self.shift, self.inputs))
        return Bound(*zip(*results, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        count, width, bias = self.inputs, len(self.biases), f"{code.table(self.biases)}[to]"
        if self.gain < 2**31:
            start = f"{bias} * (INT64_C(1) << {self.shift})"
            total = f"{c_helpers.dot(code)}(x, weights, {count}, {start})"
            value = c_helpers.narrowed(code, total, self.shift)
        else:
            total = f"{c_helpers.wide_dot(code)}(x, weights, {count}, {bias})"
            value = f"{c_helpers.saturate(code)}({total}, faults)"
        return f"""for (uint32_t run = 0; run < {sizes[0] // count}; run++) {{
    const int32_t *x = {inputs[0]} + run * {count}, *weights = {code.table(self.weights)};
    for (uint32_t to = 0; to < {width}; to++, weights += {count}) {{
        {output}[run * {width} + to] = {value};
    }}
}}"""
