"""A check that a column holds one of its categories. Its output is a zero that nothing needs."""

from collections.abc import Sequence

import attrs

from harness.fixed.q16 import Arithmetic, Fault
from harness.ops.base import Code, Operator, Vector, Words, require
from harness.ops.bounds import Bound


@attrs.frozen(repr=False, slots=False)
class Among(Operator):
    name = "among"

    column: int
    least: Words
    most: Words
    """A key that is in none of these ranges raises the domain fault."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(len(self.least) == len(self.most) > 0, "it is misshapen")
        require(len(sizes) == 1 and 0 <= self.column < sizes[0], "it reads outside its input")
        return 1

    def work(self, sizes: Sequence[int]) -> int:
        return len(self.least)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        key = inputs[0][self.column]
        if not any(least <= key <= most for least, most in zip(self.least, self.most, strict=True)):
            arithmetic.faults |= Fault.DOMAIN
        return [0]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [0]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        return Bound([0], [0])

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        return f"""const int32_t key = {inputs[0]}[{self.column}];
uint32_t fault = {Fault.DOMAIN.value}u;
for (uint32_t at = 0; at < {len(self.least)}; at++) {{
    fault = {code.table(self.least)}[at] <= key && key <= {code.table(self.most)}[at] ? 0u : fault;
}}
*faults |= fault;
{output}[0] = 0;"""
