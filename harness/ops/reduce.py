"""The sum, the mean, the largest or the least of the numbers along one axis."""

from collections.abc import Callable, Iterator, Sequence

import attrs

from harness.fixed.q16 import Arithmetic, rounded
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, count_runs, require, runs_along
from harness.ops.bounds import Bound, summed

_KINDS: dict[str, Callable[[Vector], int]] = {"sum": sum, "mean": sum, "max": max, "min": min}


@attrs.frozen(repr=False, slots=False)
class Reduce(Operator):
    name = "reduce"

    kind: str
    length: int
    """How many numbers make one result."""
    stride: int
    """How far apart they are, which is the size of the axes that follow."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.kind in _KINDS, "it is of an unknown kind")
        return count_runs(sizes, self.length, self.stride)

    def work(self, sizes: Sequence[int]) -> int:
        return sizes[0]

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        results = map(_KINDS[self.kind], self._lines(inputs[0]))
        return [arithmetic.saturate(rounded(it, self._divisor)) for it in results]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [it // self._divisor for it in map(_KINDS[self.kind], self._lines(inputs[0]))]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        sizes, gaps = map(self._lines, inputs[0])
        if self.kind in ("max", "min"):
            return Bound(list(map(max, sizes)), list(map(max, gaps)))
        pairs = zip(map(sum, sizes), map(sum, gaps), strict=True)
        return Bound(*zip(*(summed(*it, self.length, self._divisor) for it in pairs), strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        kind, step, result = "int64_t", "result += x[at];", "result"
        if self.kind == "sum":
            result = f"{c_helpers.saturate(code)}(result, faults)"
        elif self.kind == "mean":
            result = c_helpers.averaged(code, "result", self.length)
        else:
            beats = ">" if self.kind == "max" else "<"
            kind, step = "int32_t", f"result = x[at] {beats} result ? x[at] : result;"
        block = self.length * self.stride
        return f"""int32_t *next = {output};
for (const int32_t *x = {inputs[0]}; x != {inputs[0]} + {sizes[0]}; x += {block}) {{
    for (uint32_t first = 0; first < {self.stride}; first++) {{
        {kind} result = x[first];
        for (uint32_t at = first + {self.stride}; at < {block}; at += {self.stride}) {{
            {step}
        }}
        *next++ = {result};
    }}
}}"""

    @property
    def _divisor(self) -> int:
        return self.length if self.kind == "mean" else 1

    def _lines(self, values: Vector) -> Iterator[Vector]:
        return runs_along(values, self.length, self.stride)
