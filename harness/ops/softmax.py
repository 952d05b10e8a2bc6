"""The softmax along one axis, or its logarithm."""

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import ONE, Arithmetic, rounded
from harness.ops import c_elementary, c_helpers
from harness.ops.along import Along
from harness.ops.base import Code, Vector
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up

_BITS = 30
"""The fraction bits of each exponential."""
_EXP_ERROR = 3 * UNIT >> _BITS


@attrs.frozen(repr=False, slots=False)
class Softmax(Along):
    name = "softmax"

    is_log: bool

    def plain_run(self, run: Vector, arithmetic: Arithmetic) -> Vector:
        peak = max(run)
        shares = [elementary.exp(it - peak, _BITS) for it in run]
        total = sum(shares)
        if self.is_log:
            level = peak + elementary.log(total, _BITS)
            return [arithmetic.sub(it, level) for it in run]
        return [rounded(it * ONE, total) for it in shares]

    def precise_run(self, run: Vector) -> Vector:
        peak = max(run)
        shares = [fine.exp_minus(peak - it) for it in run]
        total = sum(shares)
        if self.is_log:
            level = peak + fine.log(total)
            return [it - level for it in run]
        return [it * fine.ONE // total for it in shares]

    def bound_run(self, run: Bound) -> Bound:
        """If no score moves by more than g, no probability moves by more than g / 2.

        The logarithm of the exponentials' sum moves by at most g. That sum is at least one.
        """
        most_size, most_gap = max(run.sizes), max(run.gaps)
        own = 2 * HALF_STEP + (self.length + 1) * _EXP_ERROR + float_error(UNIT, self.length + 8)
        if not self.is_log:
            gap = min(up(most_gap, 2), UNIT) + own
            return Bound([UNIT + own] * self.length, [gap] * self.length)
        level = most_size + self.length.bit_length() * UNIT
        own += float_error(most_size + level, 4)
        return Bound(
            [it + level + own for it in run.sizes], [it + most_gap + own for it in run.gaps]
        )

    def c_run(self, code: Code, each: str) -> str:
        share = f"{c_elementary.exp(code)}((int64_t)x[at] - peak, {_BITS})"
        if self.is_log:
            between = f"const int64_t level = (int64_t)peak + {c_elementary.log(code)}"
            between += f"((uint64_t)total, {_BITS});\n"
            result = f"{c_helpers.saturate(code)}(x[at] - level, faults)"
        else:
            share, between = f"y[at] = {share}", ""
            result = f"(int32_t){c_helpers.rounded(code)}((int64_t)y[at] * {ONE}, total)"
        return f"""int32_t peak = x[0];
int64_t total = 0;
{each} {{
    peak = x[at] > peak ? x[at] : peak;
}}
{each} {{
    total += {share};
}}
{between}{each} {{
    y[at] = {result};
}}"""
