"""One-hot columns: each output is one if a column's key is within a range, and else zero."""

from collections.abc import Sequence

import attrs

from harness.fixed import fine
from harness.fixed.q16 import ONE, Arithmetic
from harness.ops.base import Code, Operator, Vector, Words, require
from harness.ops.bounds import UNIT, Bound


@attrs.frozen(repr=False, slots=False)
class OneHot(Operator):
    name = "one_hot"

    columns: Words
    least: Words
    most: Words

    def output_size(self, sizes: Sequence[int]) -> int:
        require(len(self.columns) == len(self.least) == len(self.most) > 0, "it is misshapen")
        is_inside = len(sizes) == 1 and min(self.columns) >= 0 and max(self.columns) < sizes[0]
        require(is_inside, "it reads outside its input")
        return len(self.columns)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        tests = zip(self.columns, self.least, self.most, strict=True)
        return [ONE if least <= inputs[0][at] <= most else 0 for at, least, most in tests]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        keys = list(map(fine.to_q16, inputs[0]))
        return list(map(fine.from_q16, self.plain([keys], Arithmetic())))

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        if any(inputs[0].gaps):
            return None
        return Bound([UNIT] * len(self.columns), [0] * len(self.columns))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        least, most = code.table(self.least), code.table(self.most)
        return f"""for (uint32_t at = 0; at < {len(self.columns)}; at++) {{
    const int32_t key = {inputs[0]}[{code.table(self.columns)}[at]];
    {output}[at] = {least}[at] <= key && key <= {most}[at] ? {ONE} : 0;
}}"""
