"""The logistic function."""

from collections.abc import Sequence

import attrs

from harness.fixed import fine, functions
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import Bound, squashed

_C = """\
static int32_t q16_sigmoid(int32_t x)
{
    const int64_t unit = INT64_C(1) << 24, decay = exp_minus(x < 0 ? -(int64_t)x : x);
    const int64_t upper = rounded(65536 * unit, unit + decay);
    return (int32_t)(x >= 0 ? upper : 65536 - upper);
}"""


def c_function(code: Code) -> str:
    """Define `int32_t q16_sigmoid(int32_t x)`, and return its name."""
    c_helpers.exp_minus(code)
    c_helpers.rounded(code)
    code.helper(_C)
    return "q16_sigmoid"


@attrs.frozen(repr=False, slots=False)
class Sigmoid(Pointwise):
    name = "sigmoid"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return list(map(functions.sigmoid, inputs[0]))

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return list(map(fine.sigmoid, inputs[0]))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        return squashed(inputs[0], 4)

    def c_expression(self, code: Code) -> str:
        return f"{c_function(code)}(x)"
