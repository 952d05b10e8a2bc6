"""The exponential linear unit: a negative x becomes alpha × (exp(x) − 1)."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import Arithmetic
from harness.ops import c_elementary, c_helpers
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up

ALPHA_BITS = 24
_EXP_BITS = 30
_DROPPED = ALPHA_BITS + _EXP_BITS - 16


@attrs.frozen(repr=False, slots=False)
class Elu(Pointwise):
    name = "elu"

    alpha: int
    """With `ALPHA_BITS` fraction bits."""

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        def lower(x: int) -> int:
            rise = elementary.exp(x, _EXP_BITS) - (1 << _EXP_BITS)
            return elementary.shifted(self.alpha * rise, _DROPPED)

        return [it if it >= 0 else lower(it) for it in inputs[0]]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return [
            it if it >= 0 else self.alpha * (fine.exp(it) - fine.ONE) >> ALPHA_BITS
            for it in inputs[0]
        ]

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        alpha = abs(self.alpha) * UNIT >> ALPHA_BITS
        slope, own = max(alpha, UNIT), 2 * HALF_STEP + float_error(alpha, 8)
        return Bound(
            [max(it, alpha) + own for it in inputs[0].sizes],
            [up(it * slope, UNIT) + own for it in inputs[0].gaps],
        )

    def c_expression(self, code: Code) -> str:
        rise = f"(int64_t){c_elementary.exp(code)}(x, {_EXP_BITS}) - {1 << _EXP_BITS}"
        product = f"({rise}) * INT64_C({self.alpha})"
        return f"x >= 0 ? x : {c_helpers.narrowed(code, product, _DROPPED)}"
