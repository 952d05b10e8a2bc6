"""The base of operators that map each run of numbers along one axis to a run as long."""

import abc
import textwrap
from collections.abc import Callable, Iterator, Sequence

import attrs

from harness.fixed.q16 import Arithmetic
from harness.ops.base import Code, Operator, Vector, count_runs
from harness.ops.bounds import Bound


@attrs.frozen(repr=False, slots=False)
class Along(Operator):
    in_place = True

    length: int
    """How many numbers are in a run."""
    stride: int
    """How far apart they are, which is the size of all the later axes."""

    def output_size(self, sizes: Sequence[int]) -> int:
        return count_runs(sizes, self.length, self.stride) * self.length

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self._mapped(inputs[0], lambda run: self.plain_run(run, arithmetic))

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return self._mapped(inputs[0], self.precise_run)

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        sizes, gaps = map(list, inputs[0])
        for run in self._runs(len(sizes)):
            if (bound := self.bound_run(Bound(sizes[run], gaps[run]))) is None:
                return None
            sizes[run], gaps[run] = bound
        return Bound(sizes, gaps)

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        span = self.length * self.stride
        each = f"for (uint32_t at = 0; at < {span}; at += {self.stride})"
        return f"""for (uint32_t run = 0; run < {sizes[0] // self.length}; run++) {{
    const uint32_t first = run / {self.stride} * {span} + run % {self.stride};
    const int32_t *x = {inputs[0]} + first;
    int32_t *y = {output} + first;
{textwrap.indent(self.c_run(code, each), "    ")}
}}"""

    @abc.abstractmethod
    def plain_run(self, run: Vector, arithmetic: Arithmetic) -> Vector: ...

    @abc.abstractmethod
    def precise_run(self, run: Vector) -> Vector: ...

    @abc.abstractmethod
    def bound_run(self, run: Bound) -> Bound | None: ...

    @abc.abstractmethod
    def c_run(self, code: Code, each: str) -> str:
        """Return statements from `x[at]` to `y[at]`. `each` is the head of a loop over `at`."""

    def _mapped(self, values: Vector, function: Callable[[Vector], Vector]) -> Vector:
        outputs = list(values)
        for run in self._runs(len(values)):
            outputs[run] = function(values[run])
        return outputs

    def _runs(self, size: int) -> Iterator[slice]:
        span = self.length * self.stride
        for start in range(0, size, span):
            for first in range(start, start + self.stride):
                yield slice(first, start + span, self.stride)
