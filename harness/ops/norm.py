"""The root of a sum of squares along one axis, as in a standard deviation. No square is rounded."""

from collections.abc import Sequence
from operator import mul

import attrs

from harness.fixed import elementary
from harness.fixed.q16 import Arithmetic
from harness.ops import c_elementary, c_helpers
from harness.ops.base import Code, Operator, Vector, count_runs, runs_along
from harness.ops.bounds import Bound

_NORM = """\
/* The root of the sum of the squares over a divisor, rounded to the nearest and then saturated. */
static int32_t norm_of(const int32_t *x, uint32_t span, uint32_t stride, uint32_t divisor,
                       uint32_t *faults)
{{
    uint64_t high = 0, low = 0;
    for (uint32_t at = 0; at < span; at += stride) {{
        const uint64_t term = (uint64_t)((int64_t)x[at] * x[at]);
        high += term >> 32;
        low += (uint32_t)term;
    }}
    if (high / divisor >> 30) {{
        return {saturate}(INT64_MAX, faults);
    }}
    low += high % divisor << 32;
    const uint64_t square = (high / divisor << 32) + low / divisor, root = {root}(square);
    const uint64_t quarters = 4 * (square - root * root) + 4 * (low % divisor) / divisor;
    return {saturate}((int64_t)root + (quarters > 4 * root), faults);
}}"""


@attrs.frozen(repr=False, slots=False)
class Norm(Operator):
    name = "norm"

    length: int
    """How many numbers make one result."""
    stride: int
    """How far apart they are, which is the size of the axes that follow."""
    is_mean: bool
    """Whether the root is of the squares' mean, and not of their sum."""

    @property
    def divisor(self) -> int:
        return self.length if self.is_mean else 1

    def output_size(self, sizes: Sequence[int]) -> int:
        return count_runs(sizes, self.length, self.stride)

    def work(self, sizes: Sequence[int]) -> int:
        return sizes[0]

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return [arithmetic.saturate(it + 1 >> 1) for it in self._doubled(inputs[0])]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [it >> 1 for it in self._doubled(inputs[0])]

    def bound(self, inputs: Sequence[Bound]) -> None:
        """There is none, as the original may take the root of a difference that cancels."""

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        code.helper(_NORM.format(saturate=c_helpers.saturate(code), root=c_elementary.sqrt(code)))
        span, stride = self.length * self.stride, self.stride
        return f"""for (uint32_t run = 0; run < {sizes[0] // self.length}; run++) {{
    const int32_t *x = {inputs[0]} + run / {stride} * {span} + run % {stride};
    {output}[run] = norm_of(x, {span}, {stride}, {self.divisor}, faults);
}}"""

    def _doubled(self, values: Vector) -> list[int]:
        """Return twice each root, rounded down."""
        runs = runs_along(values, self.length, self.stride)
        return [elementary.sqrt(4 * sum(map(mul, run, run)) // self.divisor) for run in runs]
