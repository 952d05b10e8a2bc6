"""The natural logarithm. A number that is not positive gives zero and the domain fault."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import Arithmetic, Fault
from harness.ops import c_elementary
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import Bound


@attrs.frozen(repr=False, slots=False)
class Log(Pointwise):
    name = "log"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        if min(inputs[0]) <= 0:
            arithmetic.faults |= Fault.DOMAIN
        return [elementary.log(it, 16) if it > 0 else 0 for it in inputs[0]]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [fine.log(it) if it > 0 else 0 for it in inputs[0]]

    def bound(self, inputs: Sequence[Bound]) -> None:
        """A bound on sizes does not keep the input away from zero."""

    def c_expression(self, code: Code) -> str:
        value = f"{c_elementary.log(code)}((uint64_t)x, 16)"
        return f"x > 0 ? {value} : (*faults |= {Fault.DOMAIN.value}u, 0)"
