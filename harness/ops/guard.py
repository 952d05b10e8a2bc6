"""A check that each divisor has enough bits for its quotient. The dividends pass through."""

from collections.abc import Sequence

import attrs

from harness.fixed.q16 import Arithmetic, Fault
from harness.ops.base import Code, Operator, Vector, repeated, require
from harness.ops.bounds import Bound


@attrs.frozen(repr=False, slots=False)
class Guard(Operator):
    name = "guard"
    in_place = True

    repeat: int
    """How many dividends in a row meet each divisor. After the last divisor comes the first."""
    least: int
    """A divisor of a smaller magnitude raises the domain fault, unless it or its dividend is 0."""

    def output_size(self, sizes: Sequence[int]) -> int:
        fits = len(sizes) == 2 and self.repeat > 0 and sizes[0] % (self.repeat * sizes[1]) == 0
        require(fits, "its inputs do not fit together")
        require(self.least > 0, "its limit is not positive")
        return sizes[0]

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        pairs = zip(inputs[0], repeated(inputs[1], self.repeat), strict=False)
        if any(dividend and 0 < abs(divisor) < self.least for dividend, divisor in pairs):
            arithmetic.faults |= Fault.DOMAIN
        return inputs[0]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        is_safe = min(map(abs, inputs[1])) >= self.least
        return inputs[0] if is_safe else self.plain(inputs, arithmetic)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return inputs[0]

    def bound(self, inputs: Sequence[Bound]) -> None:
        """A bound on sizes does not keep a divisor away from zero."""

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        return f"""for (uint32_t at = 0; at < {sizes[0]}; at++) {{
    const int32_t a = {inputs[0]}[at], b = {inputs[1]}[at / {self.repeat} % {sizes[1]}];
    if (a != 0 && b != 0 && b > -{self.least} && b < {self.least}) {{
        *faults |= {Fault.DOMAIN.value}u;
    }}
    {output}[at] = a;
}}"""
