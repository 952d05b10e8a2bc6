"""The square root, rounded to the nearest. A negative number is a fault, and gives zero."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import Arithmetic, Fault
from harness.ops import c_elementary
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import Bound

_SQRT = """\
static int32_t fixed_sqrt(int32_t x, uint32_t *faults)
{{
    if (x < 0) {{
        *faults |= 8u;
        return 0;
    }}
    return (int32_t)(({root}((uint64_t)x << 18) + 1) >> 1);
}}"""


@attrs.frozen(repr=False, slots=False)
class Sqrt(Pointwise):
    name = "sqrt"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        if min(inputs[0]) < 0:
            arithmetic.faults |= Fault.DOMAIN
        return [elementary.sqrt(max(it, 0) << 18) + 1 >> 1 for it in inputs[0]]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [elementary.sqrt(max(it, 0) << fine.BITS) for it in inputs[0]]

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        """There is none, as a bound does not show that the original's input is not negative."""
        return None

    def c_expression(self, code: Code) -> str:
        code.helper(_SQRT.format(root=c_elementary.sqrt(code)))
        return "fixed_sqrt(x, faults)"
