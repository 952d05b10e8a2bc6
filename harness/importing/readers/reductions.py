"""Sums, means and extremes along axes."""

import functools
import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.readers.moves import moved
from harness.importing.values import Constant, Shape, Tensor, Value
from harness.ops.base import require
from harness.ops.reduce import Reduce

_MOST_FACTORS = 16


class Runs(NamedTuple):
    """A value in which the numbers that make each result are evenly spaced."""

    value: Value
    length: int
    stride: int
    shape: Shape
    """That of the results, where each reduced axis has a length of one."""


def gathered(call: Call, value: Value, axes: Iterable[int]) -> Runs:
    """Arrange a value to be reduced along axes, moving them together if they are apart."""
    require(math.prod(value.shape), "its input is empty")
    chosen = set(axes)
    shape = tuple(1 if at in chosen else it for at, it in enumerate(value.shape))
    long = sorted(at for at in chosen if value.shape[at] > 1)
    length = math.prod(value.shape) // math.prod(shape)
    stride = math.prod(shape[long[-1] :]) if long else 1
    if long and math.prod(shape[long[0] :]) != stride:
        ends = range(-len(long), 0)
        value, stride = moved(call, value, lambda array: np.moveaxis(array, long, ends)), 1
    return Runs(value, length, stride, shape)


def reduced(call: Call, value: Value, kind: str, axes: Iterable[int]) -> Tensor:
    """Reduce a value along axes, which are left with a length of one."""
    value, length, stride, shape = gathered(call, value, axes)
    given, line = call.unscaled(value)
    if length == 1:
        return Tensor(given.number, shape, line)
    result = call.emit(Reduce(kind, length, stride), [given], shape)

    def shrunk(power: int) -> Tensor:
        """A sum that is too large is held as a mean."""
        if power < 0:
            return result
        return call.emit(Reduce("mean", length, stride), [given], shape).under(
            Line(Fraction(length))
        )

    if kind == "sum":
        call.builder.shrinks[result.number] = shrunk
    return result.under(line)


def axes_of(call: Call) -> list[int]:
    """Return the axes that a reduction runs along, in order."""
    given, is_idle = call.wholes(1, "axes"), call.setting("noop_with_empty_axes", 0)
    return sorted(map(call.axis, given or ([] if is_idle else range(len(call.shape())))))


def _reduce(kind: str, call: Call) -> Value:
    value, axes, keeps = call.value(), axes_of(call), call.setting("keepdims", 1)
    shape = tuple(
        1 if at in axes else it for at, it in enumerate(value.shape) if keeps or at not in axes
    )
    if isinstance(value, Constant):
        return Constant(value.name, _folded(value, kind, axes).reshape(shape))
    return attrs.evolve(reduced(call, value, kind, axes), shape=shape)


def _summed(call: Call, terms: Value) -> Value:
    """Sum other terms than the node's input, along the node's axes."""
    axes, keeps = np.array(axes_of(call), np.int64), call.setting("keepdims", 1)
    return call.apply("ReduceSum", terms, axes, keepdims=keeps, noop_with_empty_axes=1)


def _sum_of_squares(call: Call) -> Value:
    return _summed(call, call.apply("Mul", call.value(), call.value()))


def _folded(value: Constant, kind: str, axes: list[int]) -> np.ndarray:
    """Reduce a constant, as normalized weights need. A sum is exact until it is rounded."""
    require(value.array.size, "its input is empty")
    if kind in ("max", "min"):
        return np.asarray((np.max if kind == "max" else np.min)(value.array, tuple(axes)))
    if value.array.dtype.kind != "f":
        require(kind == "sum", "it takes the mean of integers")
        return np.asarray(value.array.sum(tuple(axes), value.array.dtype))
    length = math.prod(value.shape[it] for it in axes)
    lines = np.moveaxis(value.numbers(), axes, range(-len(axes), 0)).reshape(-1, length)
    sums = np.array(list(map(math.fsum, lines.tolist())))
    return np.array(sums / (length if kind == "mean" else 1), value.array.dtype)


def _product(call: Call) -> Value:
    """Multiply the few numbers along one axis in turn, as polynomial features do."""
    axes, keeps = call.wholes(1, "axes"), call.setting("keepdims", 1)
    is_short = len(axes) == 1 and 0 < call.shape()[call.axis(axes[0])] <= _MOST_FACTORS
    require(is_short, f"it may multiply up to {_MOST_FACTORS} numbers, along one axis")

    def factor(at: int) -> Value:
        return moved(call, call.value(), lambda array: array.take([at] if keeps else at, axes[0]))

    factors = map(factor, range(call.shape()[axes[0]]))
    return functools.reduce(functools.partial(call.apply, "Mul"), factors)


READERS: dict[str, Reader] = {
    **{
        f"Reduce{it}": functools.partial(_reduce, it.lower())
        for it in ("Max", "Mean", "Min", "Sum")
    },
    "ReduceL1": lambda call: _summed(call, call.apply("Abs", call.value())),
    "ReduceL2": lambda call: call.apply("Sqrt", _sum_of_squares(call)),
    "ReduceProd": _product,
    "ReduceSumSquare": _sum_of_squares,
}
