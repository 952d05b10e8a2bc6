"""Dividing each run along one axis by its norm. A run whose norm is zero stays as it is."""

from collections.abc import Sequence

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import ONE, Arithmetic, rounded
from harness.ops import c_elementary, c_helpers
from harness.ops.along import Along
from harness.ops.base import Code, Vector, require
from harness.ops.bounds import Bound

_PEAK = 2**20
"""What the largest magnitude is scaled to, so that the sum of the squares fits 64 bits."""

_QUOTIENT = """\
/* value * unit / divisor, rounded half to even, or the value itself if the divisor is zero. */
static int64_t share_of(int32_t value, int64_t unit, int64_t divisor)
{{
    if (divisor == 0) {{
        return value;
    }}
    const int64_t size = {rounded}(value * (value < 0 ? -unit : unit),
                                 divisor < 0 ? -divisor : divisor);
    return (value < 0) == (divisor < 0) ? size : -size;
}}"""

_C_NORMS = {
    "l1": "norm += x[at] < 0 ? -(int64_t)x[at] : x[at];",
    "l2": "y[at] = (int32_t)share_of(x[at], {peak}, peak);\n    norm += (int64_t)y[at] * y[at];",
    "max": "norm = at == 0 || x[at] > norm ? x[at] : norm;",
}


@attrs.frozen(repr=False, slots=False)
class Normalize(Along):
    name = "normalize"

    norm: str
    """`l1`, `l2`, or `max` for the largest number with its sign."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.norm in _C_NORMS, "its norm is unknown")
        return super().output_size(sizes)

    def plain_run(self, run: Vector, arithmetic: Arithmetic) -> Vector:
        if self.norm == "l2":
            run = _shares(run, _PEAK, max(map(abs, run)))
        return list(map(arithmetic.saturate, _shares(run, ONE, self._norm(run))))

    def precise_run(self, run: Vector) -> Vector:
        return _shares(run, fine.ONE, self._norm(run))

    def bound_run(self, run: Bound) -> None:
        """A bound on sizes does not keep the norm away from zero."""

    def c_run(self, code: Code, each: str) -> str:
        code.helper(_QUOTIENT.format(rounded=c_helpers.rounded(code)))
        before, between, value = "", "", "x[at]"
        if self.norm == "l2":
            before = f"""int64_t peak = 0;
{each} {{
    const int64_t size = x[at] < 0 ? -(int64_t)x[at] : x[at];
    peak = size > peak ? size : peak;
}}
"""
            between, value = f"norm = {c_elementary.sqrt(code)}((uint64_t)norm);\n", "y[at]"
        return f"""{before}int64_t norm = 0;
{each} {{
    {_C_NORMS[self.norm].format(peak=_PEAK)}
}}
{between}{each} {{
    y[at] = {c_helpers.saturate(code)}(share_of({value}, {ONE}, norm), faults);
}}"""

    def _norm(self, run: Vector) -> int:
        if self.norm == "l2":
            return elementary.sqrt(sum(it * it for it in run))
        return max(run) if self.norm == "max" else sum(map(abs, run))


def _shares(run: Vector, unit: int, divisor: int) -> Vector:
    if not divisor:
        return run
    return [rounded(it * (unit if divisor > 0 else -unit), abs(divisor)) for it in run]
