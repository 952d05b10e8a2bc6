"""Sums, means and extremes along axes."""

import functools
import math
from collections.abc import Iterable
from fractions import Fraction

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.readers.moves import moved
from harness.importing.values import Constant, Tensor, Value
from harness.ops.base import require
from harness.ops.reduce import Reduce

_MOST_FACTORS = 16


def reduced(call: Call, value: Value, kind: str, axes: Iterable[int]) -> Tensor:
    """Reduce a value along axes, which are left with a length of one."""
    require(math.prod(value.shape), "its input is empty")
    chosen = set(axes)
    shape = tuple(1 if at in chosen else it for at, it in enumerate(value.shape))
    long = sorted(at for at in chosen if value.shape[at] > 1)
    length = math.prod(value.shape) // math.prod(shape)
    stride = math.prod(shape[long[-1] :]) if long else 1
    if long and math.prod(shape[long[0] :]) != stride:
        ends = range(-len(long), 0)
        value, stride = moved(call, value, lambda array: np.moveaxis(array, long, ends)), 1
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


def _reduce(kind: str, before: str | None, after: str | None, call: Call) -> Value:
    """`before` and `after` are operators for each number, as a norm has."""
    value, rank = call.value(), len(call.shape())
    given, keeps = call.wholes(1, "axes"), call.setting("keepdims", 1)
    is_idle = call.setting("noop_with_empty_axes")
    axes = list(map(call.axis, given or ([] if is_idle else range(rank))))
    if before:
        value = call.apply(before, *[value] * (2 if before == "Mul" else 1))
    shape = tuple(
        1 if at in axes else it for at, it in enumerate(value.shape) if keeps or at not in axes
    )
    if isinstance(value, Constant):
        value = Constant(value.name, _folded(value, kind, axes).reshape(shape))
    else:
        value = attrs.evolve(reduced(call, value, kind, axes), shape=shape)
    return call.apply(after, value) if after else value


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
    axes, keeps = call.wholes(1, "axes") or [], call.setting("keepdims", 1)
    is_short = len(axes) == 1 and 0 < call.shape()[call.axis(axes[0])] <= _MOST_FACTORS
    require(is_short, f"it may multiply up to {_MOST_FACTORS} numbers, along one axis")

    def factor(at: int) -> Value:
        return moved(call, call.value(), lambda array: array.take([at] if keeps else at, axes[0]))

    factors = map(factor, range(call.shape()[axes[0]]))
    return functools.reduce(functools.partial(call.apply, "Mul"), factors)


_REDUCTIONS = {
    "ReduceL1": ("sum", "Abs", None),
    "ReduceL2": ("sum", "Mul", "Sqrt"),
    "ReduceMax": ("max", None, None),
    "ReduceMean": ("mean", None, None),
    "ReduceMin": ("min", None, None),
    "ReduceSum": ("sum", None, None),
    "ReduceSumSquare": ("sum", "Mul", None),
}

READERS: dict[str, Reader] = {
    **{name: functools.partial(_reduce, *steps) for name, steps in _REDUCTIONS.items()},
    "ReduceProd": _product,
}
