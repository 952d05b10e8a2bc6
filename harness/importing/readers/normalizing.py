"""Batch normalization, which has constant statistics, and the kinds that measure each row."""

import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.readers.affine import scaled
from harness.importing.values import Columns, Tensor, Value
from harness.ops.base import require

_MOST_CANCELLED = 128
"""Folding adds constants that may cancel, which hides what binary32 loses on them. The bound allows
half a step for that: this many roundings of a number of size one."""


def _batch(call: Call) -> Value:
    call.ignore("momentum")
    value, rank = call.value(), len(call.shape())
    scale, bias, mean, variance = (call.constant(at).numbers().ravel() for at in range(1, 5))
    spread = variance + call.setting("epsilon", np.float32(1e-5))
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


READERS: dict[str, Reader] = {"BatchNormalization": _batch}
