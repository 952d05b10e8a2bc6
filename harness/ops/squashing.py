"""The logistic function and the hyperbolic tangent, which both stay within ±1."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import attrs

from harness.fixed import fine, functions
from harness.fixed.q16 import Arithmetic
from harness.ops import c_helpers
from harness.ops.base import Code, Pointwise, Vector
from harness.ops.bounds import HALF_STEP, UNIT, Bound, up


@attrs.frozen(repr=False, slots=False)
class Squashing(Pointwise):
    rounded: ClassVar[Callable[[int], int]]
    real: ClassVar[Callable[[int], int]]
    flatness: ClassVar[int]
    """One over its steepest slope."""
    c_body: ClassVar[str]

    @classmethod
    def squashed(cls, gap: int) -> tuple[int, int]:
        """Return the size and the gap of an output, given the gap of its input."""
        return UNIT + HALF_STEP, up(gap, cls.flatness) + 2 * HALF_STEP

    @classmethod
    def c_function(cls, code: Code) -> str:
        """Define it as a C function of an `int32_t`, and return its name."""
        c_helpers.exp_minus(code)
        c_helpers.rounded(code)
        code.helper(f"static int32_t q16_{cls.name}(int32_t x)\n{{{cls.c_body}\n}}")
        return f"q16_{cls.name}"

    def plain(self, inputs: Sequence[Vector], arithmetic: Arithmetic) -> Vector:
        return list(map(type(self).rounded, inputs[0]))

    def precise(self, inputs: Sequence[Vector]) -> Vector:
        return list(map(type(self).real, inputs[0]))

    def bound(self, inputs: Sequence[Bound]) -> Bound:
        return Bound(*zip(*map(self.squashed, inputs[0].gaps), strict=True))

    def c_expression(self, code: Code) -> str:
        return f"{self.c_function(code)}(x)"


@attrs.frozen(repr=False, slots=False)
class Sigmoid(Squashing):
    name, rounded, real, flatness = "sigmoid", functions.sigmoid, fine.sigmoid, 4
    c_body = """
    const int64_t unit = INT64_C(1) << 24, decay = exp_minus(x < 0 ? -(int64_t)x : x);
    const int64_t upper = rounded(65536 * unit, unit + decay);
    return (int32_t)(x >= 0 ? upper : 65536 - upper);"""


@attrs.frozen(repr=False, slots=False)
class Tanh(Squashing):
    name, rounded, real, flatness = "tanh", functions.tanh, fine.tanh, 1
    c_body = """
    const int64_t unit = INT64_C(1) << 24, decay = exp_minus(2 * (x < 0 ? -(int64_t)x : x));
    const int64_t size = rounded(65536 * (unit - decay), unit + decay);
    return (int32_t)(x >= 0 ? size : -size);"""
