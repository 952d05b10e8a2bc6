"""A convolution over one to three axes, with groups, strides, padding and dilation."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from operator import mul

import attrs

from harness.fixed import fine
from harness.fixed.lanes import Lanes, lanes_for
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Vector, Words, c_block, product, require, runs
from harness.ops.bounds import Bound, weighted
from harness.ops.dense import MOST_SHIFT
from harness.ops.packed_conv import PackedConv
from harness.ops.windows import Windowed, by_plane, taps

_MOST_UNROLLED = 32


@attrs.frozen(repr=False, slots=False)
class Conv(Windowed):
    name = "conv"

    groups: int
    shift: int
    """How many fraction bits the weights have."""
    weights: Words
    """For each output channel and each tap, one for each input channel of its group."""
    biases: Words
    """For each output channel, in Q16.16."""

    @functools.cached_property
    def terms(self) -> int:
        return len(self.weights) // len(self.biases)

    @functools.cached_property
    def depth(self) -> int:
        """How many input channels a group has."""
        return self.terms // product(self.kernel)

    @functools.cached_property
    def width(self) -> int:
        """How many output channels a group has."""
        return len(self.biases) // self.groups

    @functools.cached_property
    def by_output(self) -> list[Vector]:
        return list(runs(self.weights, self.terms))

    @functools.cached_property
    def gain(self) -> int:
        """The largest sum of magnitudes among one output channel's weights."""
        return max(sum(map(abs, it)) for it in self.by_output)

    def output_size(self, sizes: Sequence[int]) -> int:
        planes, outputs = self.planes(sizes), len(self.biases)
        require(
            min(self.groups, outputs, len(self.weights)) > 0
            and outputs % self.groups == len(self.weights) % (outputs * product(self.kernel)) == 0,
            "its weights are misshapen",
        )
        samples, rest = divmod(planes, self.groups * self.depth)
        require(rest == 0, "its input has another number of channels")
        require(0 < self.shift <= MOST_SHIFT, f"its shift is not from 1 to {MOST_SHIFT}")
        require(self.gain < 2**31, "its sums may pass 64 bits")
        return samples * outputs * product(self.windows)

    def work(self, sizes: Sequence[int]) -> int:
        return max(self.output_size(sizes) * self.terms, self.tapped(sizes[0]))

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        outputs, step, windows = [], product(self.lengths), list(self.each_window())
        for channels, values in self._groups(inputs[0]):
            patches = [
                [x for it in places for x in ([0] * self.depth if it is None else values[it::step])]
                for places in windows
            ]
            for channel in channels:
                weights, bias = self.by_output[channel], self.biases[channel] << self.shift
                sums = (sum(map(mul, patch, weights)) + bias for patch in patches)
                outputs += [arithmetic.shift(it, self.shift) for it in sums]
        return outputs

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        (values,), shift = inputs, self.shift
        if self.depth == self.width == 1:
            return arithmetic.shift_all(self._depthwise(values, shift), shift)
        most = (self.gain << 31) + (max(map(abs, self.biases)) << shift)
        lanes, outputs = lanes_for(self.width, most, shift), list[int]()
        for channels, group in self._groups(values):
            start = lanes.lifted(self.biases[channels.start : channels.stop]) << shift
            totals = self._totals(group, channels, lanes, start)
            numbers = lanes.words(lanes.narrow(totals, shift, arithmetic))
            for at in range(self.width):
                outputs += numbers[at :: self.width].tolist()
        return outputs

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        (values,), shift = inputs, self.shift
        if self.depth == self.width == 1:
            return [it >> shift for it in self._depthwise(values, shift + fine.BITS - 16)]
        lanes, outputs = lanes_for(self.width, max(map(abs, values)) * self.gain), []
        for channels, group in self._groups(values):
            rows = map(lanes.wide_numbers, self._totals(group, channels, lanes, 0))
            for channel, sums in zip(channels, zip(*rows, strict=True), strict=True):
                bias = fine.from_q16(self.biases[channel])
                outputs += [(it >> shift) + bias for it in sums]
        return outputs

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        """Each input channel is taken at its worst, so each output channel has one bound."""
        step, count, results = product(self.lengths), product(self.kernel), []
        for (channels, every_size), (_, every_gap) in zip(
            *map(self._groups, inputs[0]), strict=True
        ):
            sizes = list(map(max, runs(every_size, step))) * count
            gaps = list(map(max, runs(every_gap, step))) * count
            for channel in channels:
                weights, bias = list(map(abs, self.by_output[channel])), self.biases[channel]
                size, gap = sum(map(mul, weights, sizes)), sum(map(mul, weights, gaps))
                result = weighted(size, gap, sum(sizes), bias, self.shift, self.terms)
                results += [result] * product(self.windows)
        return Bound(*zip(*results, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        step, count = product(self.lengths), product(self.windows)
        is_small = self.depth == self.width == 1 and self.terms <= _MOST_UNROLLED
        window = (
            self._c_unrolled(code) if is_small and self.can_unroll else self._c_patch(code)
        ) + "\ny++;"
        group = "group" if sizes[0] == self.groups * self.depth * step else f"group % {self.groups}"
        return c_block(
            f"for (uint32_t group = 0; group < {sizes[0] // (self.depth * step)}; group++)",
            f"""const int32_t *x = {inputs[0]} + group * {self.depth * step};
const int32_t *weights = {code.table(self.weights)} + {group} * {self.width * self.terms};
const int32_t *biases = {code.table(self.biases)} + {group} * {self.width};
int32_t *y = {output} + group * {self.width * count};
{self.c_windows(window)}""",
        )

    def _c_patch(self, code: Code) -> str:
        """The window is copied out once, and then meets the weights of each output channel."""
        step, count, patch = product(self.lengths), product(self.windows), code.scratch(self.terms)
        copy, clear = "*next++ = x[place];", "*next++ = 0;"
        if self.depth > 1:
            loop = f"for (int32_t at = 0; at != {self.depth * step}; at += {step})"
            copy, clear = c_block(loop, "*next++ = x[place + at];"), c_block(loop, clear)
        start = f"biases[to] * (INT64_C(1) << {self.shift})"
        total = (
            f"{c_helpers.dot(code)}({patch}, weights + to * {self.terms}, {self.terms}, {start})"
        )
        products = c_block(
            f"for (int32_t to = 0; to < {self.width}; to++)",
            f"y[to * {count}] = {c_helpers.narrowed(code, total, self.shift)};",
        )
        return f"int32_t *next = {patch};\n{self.c_taps(copy, clear)}\n{products}"

    def _c_unrolled(self, code: Code) -> str:
        """A window that meets only one channel's weights is not worth copying out."""
        taps = self.c_each_tap(lambda tap, at: f"sum += (int64_t)x[{at}] * weights[{tap}];")
        start = f"int64_t sum = *biases * (INT64_C(1) << {self.shift});"
        return f"{start}\n{taps}\n*y = {c_helpers.narrowed(code, 'sum', self.shift)};"

    def _groups(self, values: Vector) -> Iterator[tuple[range, Vector]]:
        """For each group of each sample, yield its output channels and its input planes."""
        channels = (range(at, at + self.width) for at in range(0, len(self.biases), self.width))
        planes = runs(values, self.depth * product(self.lengths))
        return zip(itertools.cycle(channels), planes, strict=False)

    def _depthwise(self, values: Vector, bias_shift: int) -> list[int]:
        """Return the exact sums where each channel is a group, so that lanes would gain nothing."""
        products = (
            map(mul, seen, itertools.cycle(self.weights[at :: self.terms]))
            for at, seen in enumerate(taps(values, self.axes, 0))
        )
        biases = itertools.cycle([it << bias_shift for it in self.biases])
        sums = list(map(sum, zip(*products, strict=True), biases))
        return by_plane(sums, len(values) // product(self.lengths))

    def _totals(self, values: Vector, channels: range, lanes: Lanes, start: int) -> list[int]:
        if (channels, lanes.bits) not in self._packed:
            weights = self.weights[channels.start * self.terms : channels.stop * self.terms]
            self._packed[channels, lanes.bits] = PackedConv(self.axes, weights, self.depth, lanes)
        return self._packed[channels, lanes.bits].totals(values, start)

    @functools.cached_property
    def _packed(self) -> dict[tuple[range, int], PackedConv]:
        return {}
