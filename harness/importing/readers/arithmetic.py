"""Arithmetic between tensors, which broadcast to one shape."""

import functools
import math
from fractions import Fraction

import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.precision import guarded, is_spread
from harness.importing.readers.constants import require_small
from harness.importing.readers.moves import moved
from harness.importing.values import Constant, Shape, Tensor, Value
from harness.ops.base import require
from harness.ops.elementwise import Elementwise
from harness.ops.matmul import MatMul
from harness.ops.sqrt import Sqrt


def _combined(call: Call, kind: str, first: Value, second: Value) -> Tensor:
    """The inputs' gains are passed on, so that huge and tiny numbers keep their precision."""
    builder, shape = call.builder, np.broadcast_shapes(first.shape, second.shape)
    require_small(shape)
    if kind not in ("sub", "div") and math.prod(first.shape) < math.prod(second.shape):
        first, second = second, first
    own, other = map(builder.factor_of, (first, second))
    gain = {"mul": own * other, "div": own / other}.get(kind)
    if gain is None:
        gain = own = other = max(own, other)
    left = builder.divided(first, own)
    right = left if second is first else builder.divided(second, other)
    if not (repeat := _repeat(right.shape, shape)):
        right, repeat = builder.broadcast(right, shape), 1

    def shrunk(power: int) -> Tensor:
        # A large factor could not be made larger, and only a square is known to have none.
        factor = Fraction(2) ** (max(power, 0) if kind == "mul" and right is not left else power)
        given = builder.broadcast(builder.divided(left, factor), shape)
        if kind == "div":
            given = guarded(builder, given, right, repeat)
        result = call.emit(Elementwise(kind, repeat), [given, right], shape)
        if kind == "div" and isinstance(first, Constant) and is_spread(builder, right):
            result = guarded(builder, result, result)  # A large spread leaves it few bits.
        return result.under(Line(factor))

    result = shrunk(0)
    if kind in ("mul", "div"):
        builder.shrinks[result.number] = shrunk
    return result.under(Line(gain))


def _sqrt(call: Call) -> Value:
    factor, root = call.builder.factor_of(call.value()), Fraction(1)
    while not root**2 / 4 < factor <= root**2:
        root = root * 2 if factor > root**2 else root / 2
    given = call.builder.divided(call.value(), root**2)
    return call.emit(Sqrt(), [given], given.shape).under(Line(root))


def _repeat(small: Shape, shape: Shape) -> int | None:
    """Return how often broadcasting repeats each number, if it does so only at the outer ends."""
    long = [at for at in range(-len(small), 0) if small[at] > 1]
    if not long:
        return math.prod(shape)
    repeat = math.prod(shape[long[-1] :][1:])
    return repeat if math.prod(shape[long[0] :]) == repeat * math.prod(small) else None


def _each(kind: str, call: Call) -> Value:
    values = map(call.value, range(len(call.inputs)))
    return functools.reduce(functools.partial(_combined, call, kind), values)


def _sum(call: Call) -> Value:
    values = map(call.value, range(len(call.inputs)))
    return functools.reduce(functools.partial(call.apply, "Add"), values)


def _matmul(call: Call) -> Value:
    left, right = call.value(0), call.value(1)
    rows, columns = left.shape[-2:-1], right.shape[-1:] if len(right.shape) > 1 else ()
    stack, terms = np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-1]
    right = moved(call, right, lambda array: array.swapaxes(-1, -2) if columns else array)
    require(right.shape[-1] == terms, "its matrices do not fit together")
    inputs = []
    for value, lines in ((left, rows), (right, columns)):
        require_small(shape := (*stack, *lines, terms))
        inputs.append(call.builder.broadcast(call.builder.tensor(value), shape))
    return call.emit(MatMul(math.prod(stack), terms), inputs, (*stack, *rows, *columns))


def _power(call: Call) -> Value:
    """A whole power is a chain of products, and a half is a square root."""
    exponents, base = call.constant(1).numbers(), call.value()
    exponent = exponents.flat[0]
    is_plain = (exponents == exponent).all() and abs(exponent) in (0.5, 1, 1.5, 2, 3, 4)
    require(is_plain, "its exponent is not one of ±0.5, ±1, ±1.5, ±2, ±3 and ±4")
    is_whole = isinstance(base, Constant) and base.array.dtype.kind != "f"
    require(not is_whole or exponent in (1, 2, 3, 4), "it takes a root or a reciprocal of integers")
    factors = [base] * int(abs(exponent)) + ([call.apply("Sqrt", base)] if exponent % 1 else [])
    result = functools.reduce(functools.partial(call.apply, "Mul"), factors)
    result = call.apply("Reciprocal", result) if exponent < 0 else result
    if np.broadcast_shapes(result.shape, exponents.shape) == result.shape:
        return result
    return call.apply("Expand", result, np.array(exponents.shape, np.int64))


READERS: dict[str, Reader] = {
    **{
        it: functools.partial(_each, it.lower())
        for it in ("Add", "Sub", "Mul", "Div", "Max", "Min")
    },
    "MatMul": _matmul,
    "Mean": lambda call: call.apply("Div", _sum(call), np.array(len(call.inputs), np.float32)),
    "Neg": lambda call: call.apply("Mul", call.value(), np.array(-1, np.float32)),
    "Pow": _power,
    "Reciprocal": lambda call: call.apply("Div", np.array(1, np.float32), call.value()),
    "Sqrt": _sqrt,
    "Sum": _sum,
}
