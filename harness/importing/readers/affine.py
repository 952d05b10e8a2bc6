"""Arithmetic with a constant, folded into the inputs, a bias or the outputs where it can be."""

import functools
import math
from fractions import Fraction

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.inputs import rising
from harness.importing.readers.dense import dense
from harness.importing.readers.moves import moved
from harness.importing.values import ColumnFeed, Columns, Constant, Tensor, Value
from harness.ops.base import require


def _arithmetic(call: Call) -> Value | None:
    is_flipped = isinstance(call.value(0), Constant)
    value, constant = call.value(is_flipped), call.value(not is_flipped)
    if not isinstance(constant, Constant) or (is_flipped and call.operator == "Div"):
        return None
    shape = np.broadcast_shapes(value.shape, constant.shape)
    value = moved(call, value, lambda array: np.broadcast_to(array, shape))
    step = "From" if is_flipped and call.operator == "Sub" else call.operator
    return _with_constant(call, value, step, constant)


def _with_constant(call: Call, value: Value, step: str, constant: Constant) -> Value:
    numbers = constant.numbers()
    require(step != "Div" or numbers.all(), "it divides by zero")
    is_reversible = step != "Mul" or numbers.all()
    if isinstance(value, Columns) and value.kind in ("float", "double") and is_reversible:
        constants = np.broadcast_to(constant.array, value.shape).flat
        feeds = [_stepped(feed, step, it) for feed, it in zip(value.feeds, constants, strict=True)]
        for feed in feeds:
            if not feed.levels:
                call.builder.inputs.sources[feed.source].scaler = rising(feed.line)
        return attrs.evolve(value, feeds=feeds)
    if isinstance(value, Tensor):
        if step == "Add" and (biased := _biased(call, value, constant)):
            return biased
        if is_reversible and (numbers == numbers.flat[0]).all():
            line = _then(value.line, step, float(numbers.flat[0]))
            ranks = value.ranks if line.gain * value.line.gain > 0 else None
            number = call.builder.detoured(value, _cancelled(value.line, line)).number
            return Tensor(number, value.shape, line, ranks, is_scaled=True)
    gains = {"Mul": numbers, "Div": 1 / numbers, "From": -np.ones(())}.get(step, np.ones(()))
    offsets = {"Add": numbers, "Sub": -numbers, "From": numbers}.get(step, np.zeros(()))
    return scaled(call, value, gains, offsets)


def scaled(call: Call, value: Value, gains: np.ndarray, offsets: np.ndarray) -> Tensor:
    """Multiply a value by doubles and add others, which broadcast to its shape, in one rounding."""
    tensor, factors = call.builder.factored(value)
    return call.builder.scaled(tensor, factors * gains, offsets)


def _stepped(feed: ColumnFeed, step: str, constant: np.generic) -> ColumnFeed:
    line = _then(feed.line, step, float(constant.item()))
    steps, cancelled = (*feed.steps, (step, constant)), feed.cancelled
    if feed.line.offset and step not in ("Mul", "Div"):
        cancelled = max(cancelled, _cancelled(feed.line, line))
    return ColumnFeed(
        feed.source, line, steps, feed.fill, feed.levels, feed.kind, cancelled=cancelled
    )


def _cancelled(before: Line, after: Line) -> float:
    """Return a line's offset over its gain, if the next step makes that smaller, or else 0."""
    old, new = (abs(it.offset / it.gain) for it in (before, after))
    return float(old) if old > new else 0


@functools.lru_cache(maxsize=256)
def _then(line: Line, step: str, constant: float) -> Line:
    number = Fraction(constant)
    if step in ("Mul", "Div"):
        return line.then(Line(number if step == "Mul" else 1 / number))
    return line.then(
        Line(Fraction(-1 if step == "From" else 1), -number if step == "Sub" else number)
    )


def _biased(call: Call, tensor: Tensor, biases: Constant) -> Tensor | None:
    """Make the layer before again, with this as its bias, if it has none."""
    layer = call.builder.affines.get(tensor.number)
    if layer is None or layer.biases or tensor.is_scaled or tensor.line != Line():
        return None
    size, width = math.prod(biases.shape), layer.weights.shape[1]
    if size > 1 and not size == width == biases.shape[-1] == tensor.shape[-1]:
        return None
    return attrs.evolve(dense(call, layer.given, layer.weights, biases), shape=tensor.shape)


def _scaler(call: Call) -> Value:
    value = call.value()
    require(len(value.shape) <= 2, "it is not given rows of columns")
    if isinstance(value, Columns) and value.kind == "whole":
        value = call.apply("Cast", value, to=1)
    value = _with_constant(call, value, "Sub", call.listed("offset", 0))
    return call.apply("Cast", _with_constant(call, value, "Mul", call.listed("scale", 1)), to=1)


READERS: dict[str, Reader] = {
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    "Scaler": _scaler,
}
