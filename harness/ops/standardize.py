"""Dividing a run of numbers by its own spread, as a layer normalization does."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import Arithmetic, rounded
from harness.ops import c_elementary, c_helpers
from harness.ops.along import Along
from harness.ops.base import Code, Vector, require
from harness.ops.bounds import Bound

EPSILON_BITS = 32


@attrs.frozen(repr=False, slots=False)
class Standardize(Along):
    name = "standardize"

    centers: bool
    """Whether the run's mean is taken away first."""
    epsilon: int
    """What is added to the mean square, with 32 fraction bits."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.epsilon > 0, "its epsilon is not positive")
        return super().output_size(sizes)

    def plain_run(self, run: Vector, arithmetic: Arithmetic) -> Vector:
        """No result can pass twice the root of the run's length, so none saturates."""
        mean = rounded(sum(run), self.length) if self.centers else 0
        square, bits = sum((it - mean) ** 2 for it in run) // self.length + self.epsilon, 44
        while square < 2**60:
            square, bits = square * 4, bits - 1
        inverse = 2**60 // elementary.sqrt(square)
        return arithmetic.shift_all([(it - mean) * inverse for it in run], bits)

    def precise_run(self, run: Vector) -> Vector:
        mean = sum(run) // self.length if self.centers else 0
        square = sum((it - mean) ** 2 for it in run) // self.length
        root = elementary.sqrt(square + (self.epsilon << 2 * fine.BITS - EPSILON_BITS))
        return [(it - mean << fine.BITS) // root for it in run]

    def bound_run(self, run: Bound) -> Bound | None:
        """There is none, as a bound does not keep the spread away from zero."""
        return None

    def c_run(self, code: Code, each: str) -> str:
        centering = "const int64_t mean = 0;"
        if self.centers:
            centering = f"""int64_t sum = 0;
{each} {{
    sum += x[at];
}}
const int64_t mean = {c_helpers.averaged(code, "sum", self.length)};"""
        return f"""{centering}
uint64_t high = 0, low = 0;
{each} {{
    const uint32_t size = (uint32_t)(x[at] < mean ? mean - x[at] : x[at] - mean);
    const uint64_t term = (uint64_t)size * size;
    high += term >> 32;
    low += (uint32_t)term;
}}
low += high % {self.length}u << 32;
uint64_t square = (high / {self.length}u << 32) + low / {self.length}u + {self.epsilon}u;
uint32_t bits = 44;
for (; square < UINT64_C(1) << 60; square <<= 2) {{
    bits--;
}}
const int64_t inverse = (INT64_C(1) << 60) / {c_elementary.sqrt(code)}(square);
{each} {{
    y[at] = (int32_t){c_helpers.shifted(code)}((x[at] - mean) * inverse, bits);
}}"""
