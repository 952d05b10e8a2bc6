"""A constant tensor, for an operator that has no field to hold it."""

from collections.abc import Sequence

import attrs

from harness.fixed import fine
from harness.fixed.q16 import Arithmetic
from harness.ops.base import Code, Operator, Vector, Words, require
from harness.ops.bounds import HALF_STEP, Bound


@attrs.frozen(repr=False, slots=False)
class Literal(Operator):
    name = "literal"

    values: Words

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.values and not sizes, "it takes no input, and gives some numbers")
        return len(self.values)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self.values

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return list(map(fine.from_q16, self.values))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        sizes = [(abs(it) << 16) + HALF_STEP for it in self.values]
        return Bound(sizes, [HALF_STEP] * len(sizes))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        return (
            f"for (uint32_t at = 0; at < {len(self.values)}; at++) {{\n"
            f"    {output}[at] = {code.table(self.values)}[at];\n"
            "}"
        )
