"""Products of matrices that both depend on the data, as in attention."""

from collections.abc import Sequence
from operator import mul

import attrs

from harness.fixed import fine
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, require, runs
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up

_MOST_TERMS = 2**16


@attrs.frozen(repr=False, slots=False)
class MatMul(Operator):
    """Each input is a stack of matrices. Each row of the one meets each row of the other."""

    name = "matmul"

    stack: int
    """How many matrices each input holds."""
    terms: int
    """How long the rows of both are."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(min(self.stack, self.terms) > 0 and len(sizes) == 2, "its matrices are misshapen")
        require(self.terms <= _MOST_TERMS, f"its rows are over the limit of {_MOST_TERMS:,} values")
        step = self.stack * self.terms
        require(sizes[0] % step == sizes[1] % step == 0, "its inputs have other sizes")
        return self.stack * (sizes[0] // step) * (sizes[1] // step)

    def work(self, sizes: Sequence[int]) -> int:
        return self.output_size(sizes) * self.terms

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return [arithmetic.shift(it, 16) for it in self._sums(*inputs)]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return arithmetic.shift_all(self._sums(*inputs), 16)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return fine.clamped([it >> fine.BITS for it in self._sums(*inputs)])

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        """Ours is furthest from the original when each factor is too large by its whole gap."""
        ours = (list(map(sum, zip(*it, strict=True))) for it in inputs)
        sizes, gaps = [], []
        exact = self._sums(inputs[0].sizes, inputs[1].sizes)
        for size, most in zip(exact, self._sums(*ours), strict=True):
            rounding = float_error(up(size, UNIT), self.terms + 2)
            sizes.append(up(size, UNIT) + rounding)
            gaps.append(up(most - size, UNIT) + HALF_STEP + rounding)
        return Bound(sizes, gaps)

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        left, right = (it // self.stack for it in sizes)
        total = f"{c_helpers.wide_dot(code)}(a + row, b + column, {self.terms}, 0)"
        return f"""int32_t *next = {output};
for (uint32_t pair = 0; pair < {self.stack}; pair++) {{
    const int32_t *a = {inputs[0]} + pair * {left}, *b = {inputs[1]} + pair * {right};
    for (uint32_t row = 0; row < {left}; row += {self.terms}) {{
        for (uint32_t column = 0; column < {right}; column += {self.terms}) {{
            *next++ = {c_helpers.saturate(code)}({total}, faults);
        }}
    }}
}}"""

    def _sums(self, *inputs: Vector) -> list[int]:
        sums = []
        for left, right in zip(*(runs(it, len(it) // self.stack) for it in inputs), strict=True):
            columns = list(runs(right, self.terms))
            sums += [sum(map(mul, row, it)) for row in runs(left, self.terms) for it in columns]
        return sums
