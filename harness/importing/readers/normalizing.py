"""Batch normalization, which has constant statistics, and the kinds that measure each row."""

import math
from fractions import Fraction

import numpy as np

from harness.fixed import q16
from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.readers.affine import scaled
from harness.importing.values import Columns, Shape, Tensor, Value
from harness.ops.base import require
from harness.ops.standardize import EPSILON_BITS, Standardize

_EPSILON = float(np.float32(1e-5))
_MOST_CANCELLED = 128
"""Folding adds constants that may cancel, which hides what binary32 loses on them. The bound allows
half a step for that: this many roundings of a number of size one."""


def _batch(call: Call) -> Value:
    call.ignore("momentum")
    value, rank = call.value(), len(call.shape())
    scale, bias, mean, variance = (call.constant(at).numbers().ravel() for at in range(1, 5))
    spread = variance + call.setting("epsilon", _EPSILON)
    require(len(scale) == value.shape[1], "its statistics are for another number of channels")
    require((spread > 0).all(), "a variance is not positive")
    gains = scale / np.sqrt(spread)
    offsets, cancelled = bias - mean * gains, 8 * (np.abs(mean * gains) + np.abs(bias))

    def by_channel(numbers: np.ndarray) -> np.ndarray:
        return numbers.reshape(-1, *[1] * (rank - 2))

    if isinstance(value, Columns):
        for operator, numbers in (("Sub", mean), ("Mul", gains), ("Add", bias)):
            value = call.apply(operator, value, by_channel(numbers))
        return value
    if isinstance(value, Tensor) and value.line == Line():
        layer = call.builder.refits.get(value.number)
        if layer and layer.shape == value.shape:
            hidden = cancelled + (layer.terms + 8) * np.abs(layer.biases * gains)
            if hidden.max() <= _MOST_CANCELLED:
                return layer.make(gains, offsets)
    if cancelled.max() > _MOST_CANCELLED:
        value, offsets = scaled(call, value, np.ones(()), by_channel(-mean)), bias
    return scaled(call, value, by_channel(gains), by_channel(offsets))


def _standardized(call: Call, length: int, *, centers: bool = True) -> Tensor:
    """Divide each run of this many numbers by its spread."""
    call.ignore("stash_type")
    epsilon = Fraction(call.setting("epsilon", _EPSILON)) * 2**EPSILON_BITS
    require(0 <= epsilon <= q16.MAX, "its epsilon is not from 0 to 0.5")
    # A gain on the input changes only the epsilon, so inputs of any size can do without it.
    factor = call.builder.factor_of(call.value())
    while epsilon / factor**2 > q16.MAX:
        factor *= 2
    given = call.builder.divided(call.value(), factor)
    operator = Standardize(length, 1, centers, max(round(epsilon / factor**2), 1))
    return call.emit(operator, [given], given.shape)


def _weighted(call: Call, value: Tensor, shape: Shape | None = None) -> Tensor:
    """Apply a normalization's scale and bias, in this shape if they need another."""
    gains = call.constant(1).numbers()
    offsets = np.zeros(gains.shape) if call.input(2) is None else call.constant(2).numbers()
    if shape:
        gains, offsets = gains.reshape(shape), offsets.reshape(shape)
    return scaled(call, value, gains, offsets)


def _layer(call: Call) -> Value:
    length = math.prod(call.shape()[call.axis(call.setting("axis", -1)) :])
    centers = call.operator == "LayerNormalization"
    return _weighted(call, _standardized(call, length, centers=centers))


def _group(call: Call) -> Value:
    _, channels, *plane = call.shape()
    groups = call.setting("num_groups", channels)
    require(groups > 0 and channels % groups == 0, "its groups are not of one size")
    require(call.constant(1).shape == (channels,), "it has not one scale for each channel")
    value = _standardized(call, channels // groups * math.prod(plane))
    return _weighted(call, value, (channels, *[1] * len(plane)))


READERS: dict[str, Reader] = {
    "BatchNormalization": _batch,
    "GroupNormalization": _group,
    "InstanceNormalization": _group,
    "LayerNormalization": _layer,
    "RMSNormalization": _layer,
}
