"""Joining tensors along one axis."""

from collections.abc import Sequence

import attrs

from harness.ops.base import Code, Movement, Vector, require


@attrs.frozen(repr=False, slots=False)
class Concat(Movement):
    name = "concat"

    runs: int
    """Each input is cut into this many equal runs. The output takes one from each in turn."""

    def output_size(self, sizes: Sequence[int]) -> int:
        is_even = self.runs > 0 and all(it % self.runs == 0 for it in sizes)
        require(sizes and is_even, "its inputs cannot be cut into equal runs")
        return sum(sizes)

    def moved(self, inputs: Sequence[Vector]) -> Vector:
        outputs: list[int] = []
        for run in range(self.runs):
            for values in inputs:
                length = len(values) // self.runs
                outputs += values[run * length : (run + 1) * length]
        return outputs

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        copies = "".join(
            f"    for (uint32_t at = 0; at < {size // self.runs}; at++) {{\n"
            f"        *next++ = {name}[run * {size // self.runs} + at];\n"
            "    }\n"
            for name, size in zip(inputs, sizes, strict=True)
        )
        loop = f"for (uint32_t run = 0; run < {self.runs}; run++)"
        return f"int32_t *next = {output};\n{loop} {{\n{copies}}}"
