"""The rectifier: negative numbers become zero."""

from collections.abc import Sequence

import attrs

from harness.fixed.q16 import Arithmetic
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import Bound


@attrs.frozen(repr=False, slots=False)
class Relu(Pointwise):
    name = "relu"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return self.precise(inputs)

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [it if it > 0 else 0 for it in inputs[0]]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        return inputs[0]

    def c_expression(self, code: Code) -> str:
        return "x > 0 ? x : 0"
