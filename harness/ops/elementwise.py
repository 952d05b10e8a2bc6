"""Arithmetic on two tensors, number by number. The second may be repeated to match the first."""

import operator
from collections.abc import Callable, Iterable, Sequence

import attrs

from harness.fixed import fine
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Operator, Vector, repeated, require
from harness.ops.bounds import HALF_STEP, UNIT, Bound, float_error, up

_EXACT: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "max": max,
    "min": min,
}
_KINDS = (*_EXACT, "mul", "div")

_DIVIDE = """\
static int32_t divide_q16(int64_t a, int64_t b, uint32_t *faults)
{
    if (b == 0) {
        *faults |= 4u;
        return 0;
    }
    const int64_t size = rounded((a < 0 ? -a : a) * 65536, b < 0 ? -b : b);
    return saturate((a < 0) == (b < 0) ? size : -size, faults);
}"""


@attrs.frozen(repr=False, slots=False)
class Elementwise(Operator):
    name = "elementwise"
    in_place = True

    kind: str
    repeat: int
    """How many numbers in a row meet each of the second input. After its last comes its first."""

    def output_size(self, sizes: Sequence[int]) -> int:
        require(self.kind in _KINDS, "it is of an unknown kind")
        fits = len(sizes) == 2 and self.repeat > 0 and sizes[0] % (self.repeat * sizes[1]) == 0
        require(fits, "its inputs do not fit together")
        return sizes[0]

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        function = _EXACT.get(self.kind, arithmetic.mul if self.kind == "mul" else arithmetic.div)
        return [arithmetic.saturate(it) for it in self._map(function, inputs)]

    def fast(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        if self.kind == "div":
            return self._map(arithmetic.div, inputs)
        if self.kind == "mul":
            return arithmetic.shift_all(self._map(operator.mul, inputs), 16)
        return arithmetic.saturate_all(self._map(_EXACT[self.kind], inputs))

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        function = _EXACT.get(self.kind, _fine_product if self.kind == "mul" else _fine_quotient)
        return fine.clamped(self._map(function, inputs))

    def bound(self, inputs: Sequence[Bound]) -> Bound | None:
        """A bound does not keep a divisor away from zero, so a quotient has none."""
        if self.kind == "div":
            return None
        sizes, gaps = zip(*inputs, strict=True)
        if self.kind in ("max", "min"):
            return Bound(self._map(max, sizes), self._map(max, gaps))
        function = _product_bound if self.kind == "mul" else _sum_bound
        results = map(function, sizes[0], gaps[0], self._spread(sizes[1]), self._spread(gaps[1]))
        return Bound(*zip(*results, strict=True))

    def c(self, code: Code, output: str, inputs: Sequence[str], sizes: Sequence[int]) -> str:
        statement = f"{output}[at] = {self._c_expression(code)};"
        if sizes[0] == sizes[1]:
            return f"""for (uint32_t at = 0; at < {sizes[0]}; at++) {{
    const int32_t a = {inputs[0]}[at], b = {inputs[1]}[at];
    {statement}
}}"""
        return f"""for (uint32_t at = 0; at < {sizes[0]};) {{
    for (uint32_t other = 0; other < {sizes[1]}; other++) {{
        for (const uint32_t end = at + {self.repeat}; at < end; at++) {{
            const int32_t a = {inputs[0]}[at], b = {inputs[1]}[other];
            {statement}
        }}
    }}
}}"""

    def _c_expression(self, code: Code) -> str:
        if self.kind in ("max", "min"):
            return f"a {'>' if self.kind == 'max' else '<'} b ? a : b"
        if self.kind == "mul":
            return c_helpers.narrowed(code, "(int64_t)a * b", 16)
        saturate = c_helpers.saturate(code)
        if self.kind != "div":
            return f"{saturate}((int64_t)a {'+' if self.kind == 'add' else '-'} b, faults)"
        c_helpers.rounded(code)
        code.helper(_DIVIDE)
        return "divide_q16(a, b, faults)"

    def _map(self, function: Callable[[int, int], int], inputs: Sequence[Vector]) -> list[int]:
        first, second = inputs
        return list(
            map(function, first, second if len(second) == len(first) else self._spread(second))
        )

    def _spread(self, values: Vector) -> Iterable[int]:
        return repeated(values, self.repeat)


def _fine_product(a: int, b: int) -> int:
    return a * b >> fine.BITS


def _fine_quotient(a: int, b: int) -> int:
    return (a << fine.BITS) // b if b else 0


def _sum_bound(size: int, gap: int, other_size: int, other_gap: int) -> tuple[int, int]:
    rounding = float_error(size + other_size, 4)
    return size + other_size + rounding, gap + other_gap + rounding


def _product_bound(size: int, gap: int, other_size: int, other_gap: int) -> tuple[int, int]:
    """With a and b the original's, and ours primed, a' b' - a b = (a' - a) b' + a (b' - b)."""
    exact = up(size * other_size, UNIT)
    rounding = float_error(exact, 2)
    slip = up(gap * (other_size + other_gap) + size * other_gap, UNIT)
    return exact + rounding, slip + HALF_STEP + rounding
