"""Smooth activations that are read from a small table: erf, GELU and softplus.

Each is a simple function plus a tail, which depends only on |x| and dies away. The tail is the
cubic through the four nearest entries of its table.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs

from harness.fixed import elementary, fine
from harness.fixed.q16 import ONE, Arithmetic, rounded
from harness.ops import c_helpers
from harness.ops.base import Code, Pointwise, Vector, Words, require
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up

_TABLE_BITS = 23
_ROOT_HALF = fine.root(fine.ONE // 2)
_ROOT_TWO_OVER_PI = fine.root(2 * fine.ONE * fine.ONE // fine.PI)

_C = """\
/* The cubic through four entries of a table of sixths, which are 2^bits apart. */
static int32_t tail_of(int32_t x, const int32_t *table, uint32_t count, uint32_t bits)
{{
    const uint32_t size = x < 0 ? 0u - (uint32_t)x : (uint32_t)x;
    if (size >> bits >= count) {{
        return 0;
    }}
    const int32_t *near = table + (size >> bits);
    const int32_t a = near[0], b = near[1], c = near[2], d = near[3];
    const int64_t unit = INT32_C(1) << bits, part = size & ((UINT32_C(1) << bits) - 1);
    int64_t sum = (d - a + 3 * (b - c)) * part + 3 * (a - 2 * b + c) * unit;
    sum = sum * part + (6 * c - 2 * a - 3 * b - d) * unit * unit;
    return (int32_t){shifted}(sum * part + 6 * b * unit * unit * unit, 3 * bits + {extra});
}}"""


def _gelu(x: int) -> int:
    return x * (fine.ONE + fine.erf(x * _ROOT_HALF >> fine.BITS)) >> fine.BITS + 1


def _gelu_tanh(x: int) -> int:
    inner = x + (x**3 >> 2 * fine.BITS) * 44715 // 10**6
    return x * (fine.ONE + fine.tanh(inner * _ROOT_TWO_OVER_PI >> fine.BITS)) >> fine.BITS + 1


def _softplus(x: int) -> int:
    return max(x, 0) + fine.log(fine.ONE + fine.exp_minus(abs(x)))


class _Shape(NamedTuple):
    real: Callable[[int], int]
    bits: int
    """The entries are 2 to this many steps apart."""
    intervals: int
    """How many such distances from zero the tail ends."""
    is_odd: bool = False
    """Whether the function is ±(1 + tail), and not max(x, 0) + tail."""


_SHAPES = {
    "erf": _Shape(fine.erf, 12, 56, is_odd=True),
    "gelu": _Shape(_gelu, 12, 80),
    "gelu_tanh": _Shape(_gelu_tanh, 12, 80),
    "softplus": _Shape(_softplus, 13, 112),
}


@functools.cache
def _table(function: str) -> Words:
    """Return a sixth of the tail at each entry, from the one before zero."""
    real, bits, count, is_odd = _SHAPES[function]
    places = [fine.from_q16(it << bits) for it in range(-1, count + 2)]
    tails = (real(it) - (fine.ONE if is_odd else it) for it in places)
    return tuple(rounded(it << _TABLE_BITS, 6 * fine.ONE) for it in tails)


@attrs.frozen(repr=False, slots=False)
class Curve(Pointwise):
    name = "curve"

    function: str

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.function in _SHAPES, "its function is unknown")
        return super().output_size(sizes)

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        (_, bits, count, is_odd), table = _SHAPES[self.function], _table(self.function)

        def tail(size: int) -> int:
            at, part = divmod(size, 1 << bits)
            if at >= count:
                return 0
            a, b, c, d = table[at : at + 4]
            total = (d - a + 3 * (b - c)) * part + (3 * (a - 2 * b + c) << bits)
            total = total * part + (6 * c - 2 * a - 3 * b - d << 2 * bits)
            total = total * part + (6 * b << 3 * bits)
            return elementary.shifted(total, 3 * bits + _TABLE_BITS - 16)

        if is_odd:
            return [ONE + tail(x) if x >= 0 else -ONE - tail(-x) for x in inputs[0]]
        return [x + tail(x) if x >= 0 else tail(-x) for x in inputs[0]]

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return list(map(_SHAPES[self.function].real, inputs[0]))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        """No slope is steeper than 8 / 7, no tail is larger than one, and ours is within a step."""
        is_odd, (sizes, gaps) = _SHAPES[self.function].is_odd, inputs[0]
        sizes = [UNIT + (HALF_STEP if is_odd else it) for it in sizes]
        pairs = zip(sizes, gaps, strict=True)
        return Bound(
            sizes, [up(8 * gap, 7) + 2 * HALF_STEP + float_error(size, 8) for size, gap in pairs]
        )

    def c_expression(self, code: Code) -> str:
        _, bits, count, is_odd = _SHAPES[self.function]
        code.helper(_C.format(shifted=c_helpers.shifted(code), extra=_TABLE_BITS - 16))
        tail = f"tail_of(x, {code.table(_table(self.function))}, {count}, {bits})"
        return f"(x < 0 ? -1 : 1) * ({ONE} + {tail})" if is_odd else f"(x < 0 ? 0 : x) + {tail}"
