"""The sum of each window over a divisor. Padding counts as zero."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import attrs

from harness.fixed.q16 import Arithmetic, rounded
from harness.ops import c_helpers
from harness.ops.base import Code, Vector, Words, product, require, runs
from harness.ops.bounds import Bound, summed
from harness.ops.windows import Windowed, by_plane, taps


@attrs.frozen(repr=False, slots=False)
class AveragePool(Windowed):
    name = "average_pool"

    divisors: Words
    """For each axis in turn, one for each of its windows. A window's divisor is their product."""

    def output_size(self, sizes: Sequence[int]) -> int:
        planes = self.planes(sizes)
        require(len(self.divisors) == sum(self.windows), "its divisors are misshapen")
        for axis, divisors in zip(self.axes, self._by_axis, strict=True):
            fits = (max(axis.inside(at), 1) <= it <= axis.kernel for at, it in enumerate(divisors))
            require(all(fits), "one of its windows holds nothing but padding, or has a bad divisor")
        return planes * product(self.windows)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        windows = list(zip(self.each_window(), self._by_window, strict=True))
        return [
            rounded(sum(plane[it] for it in places if it is not None), divisor)
            for plane in runs(inputs[0], product(self.lengths))
            for places, divisor in windows
        ]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return list(map(rounded, self._sums(inputs[0]), self._divisors()))

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [a // b for a, b in zip(self._sums(inputs[0]), self._divisors(), strict=False)]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        sizes, gaps = map(self._sums, inputs[0])
        results = map(summed, sizes, gaps, itertools.repeat(product(self.kernel)), self._divisors())
        return Bound(*zip(*results, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        if len(set(self._by_window)) == 1:
            mean = c_helpers.averaged(code, "sum", self._by_window[0])
        else:
            factors = (f"{code.table(it)}[w{at}]" for at, it in enumerate(self._by_axis))
            mean = c_helpers.averaged(code, "sum", " * ".join(factors))
        body = f"int64_t sum = 0;\n{self.c_taps('sum += x[place];')}\n*next++ = {mean};"
        return self.c_planes(body, output, inputs[0], sizes[0])

    @property
    def _by_axis(self) -> list[Vector]:
        edges = itertools.accumulate(self.windows, initial=0)
        return [self.divisors[start:end] for start, end in itertools.pairwise(edges)]

    @functools.cached_property
    def _by_window(self) -> list[int]:
        return list(map(product, itertools.product(*self._by_axis)))

    def _divisors(self) -> Iterator[int]:
        return itertools.cycle(self._by_window)

    def _sums(self, values: Vector) -> list[int]:
        sums = list(map(sum, zip(*taps(values, self.axes, 0), strict=True)))
        return by_plane(sums, len(values) // product(self.lengths))
