"""Padding a tensor, and resampling it."""

import math
from fractions import Fraction
from typing import Literal

import numpy as np

from harness.importing import quantising
from harness.importing.calls import Call, Reader
from harness.importing.readers.affine import scaled
from harness.importing.readers.constants import require_small
from harness.importing.readers.moves import moved
from harness.importing.readers.windows import geometry
from harness.importing.values import Constant, Value
from harness.ops.base import require
from harness.ops.pad import Pad
from harness.ops.windows import MOST_AXES, Axis
from unitsentinel.base.errors import quote

_HALF = Fraction(1, 2)
_COPYING: dict[str, Literal["edge", "reflect", "wrap"]] = {
    "edge": "edge",
    "reflect": "reflect",
    "wrap": "wrap",
}
"""The modes of padding that copy the input's own numbers."""


def _pad(call: Call) -> Value:
    value, mode, rank = call.value(), call.text("mode", "constant"), len(call.shape())
    axes = range(rank) if call.input(3) is None else list(map(call.axis, call.constant(3).wholes()))
    amounts, pads = call.wholes(1, "pads"), np.zeros((2, rank), np.int64)
    pads[:, axes] = np.reshape(amounts, (2, -1))
    shape = [a + b + c for a, b, c in zip(value.shape, *pads.tolist(), strict=True)]
    require(min(shape) > 0, "it leaves nothing")
    require_small([max(*it) for it in zip(shape, value.shape, *abs(pads).tolist(), strict=True)])
    require(mode in ("constant", *_COPYING), f"its mode is {quote(mode)}")
    fill = call.listed("value", 0) if call.input(2) is None else call.constant(2)
    if mode == "constant" and pads.any() and not isinstance(value, Constant):
        return _filled(call, pads[0].tolist(), shape, fill)
    ends = zip(value.shape, *np.minimum(pads, 0).tolist(), strict=True)
    crops = tuple(slice(-before, length + after) for length, before, after in ends)
    value, pads = moved(call, value, lambda array: array[crops]), np.maximum(pads, 0)
    if isinstance(value, Constant) and mode == "constant":
        return Constant(value.name, np.pad(value.array, pads.T, constant_values=fill.array.item()))
    for axis in np.flatnonzero(pads.any(axis=0)).tolist():
        (before, after), length = pads[:, axis], value.shape[axis]
        places = np.pad(np.arange(length), (before, after), _COPYING[mode])
        parts = (it for it in np.split(places, [before, before + length]) if len(it))
        joined = [call.apply("Gather", value, it, axis=axis) for it in parts]
        value = call.apply("Concat", *joined, axis=axis)
    return value


def _filled(call: Call, befores: list[int], shape: list[int], fill: Constant) -> Value:
    axes = [Axis(a, 1, 1, 1, b, c) for a, b, c in zip(call.shape(), befores, shape, strict=True)]
    while axes[0].before == 0 and axes[0].length == axes[0].windows:
        del axes[0]
    given, line = call.unscaled(call.value())
    (word,) = quantising.words(fill.numbers() / float(line.gain), fill.name)
    if len(axes) <= MOST_AXES:
        return call.emit(Pad(*geometry(axes), word), [given], shape).under(line)
    # Too many axes are padded one at a time, each with all that follow it as one.
    for at, axis in enumerate(axes, len(shape) - len(axes)):
        if axis.before or axis.length != axis.windows:
            inner = math.prod(given.shape[at + 1 :])
            both = geometry([axis, Axis(inner, 1, 1, 1, 0, inner)])
            given = call.emit(Pad(*both, word), [given], [*shape[: at + 1], *given.shape[at + 1 :]])
    return given.under(line)


def _resize(call: Call) -> Value:
    value, mode = call.value(), call.text("mode", "nearest")
    require(call.opset > 10, "it is of an opset before 11; export the model with a later one")
    require(mode in ("nearest", "linear"), f"its mode is {quote(mode)}")
    call.ignore("cubic_coeff_a", "exclude_outside", "extrapolation_value", "nearest_mode")
    axes = list(map(call.axis, call.items("axes", int) or range(len(value.shape))))
    lengths = [value.shape[it] for it in axes]
    if call.input(3) is not None and call.constant(3).array.size:
        counts = call.constant(3).wholes()
        scales = [Fraction(*it) for it in zip(counts, lengths, strict=True)]
    else:
        scales = list(map(Fraction, call.constant(2).numbers().tolist()))
        counts = [int(a * b) for a, b in zip(scales, lengths, strict=True)]
        rounded = [int(np.float32(a) * np.float32(b)) for a, b in zip(scales, lengths, strict=True)]
        require(counts == rounded, "its size depends on rounding; give it sizes and not scales")
    require(min(counts) > 0, "it leaves nothing")
    require_small(counts)
    for axis, length, count, scale in zip(axes, lengths, counts, scales, strict=True):
        places = _sources(call, length, count, scale)
        if mode == "nearest":
            nearest = np.clip([_nearest(call, it, scale) for it in places], 0, length - 1)
            if not np.array_equal(nearest, np.arange(length)):
                value = call.apply("Gather", value, nearest, axis=axis)
        elif places != list(range(length)):
            first, last = Fraction(0), Fraction(length - 1)
            value = _blended(call, value, axis, [min(max(it, first), last) for it in places])
    return value


def _sources(call: Call, length: int, count: int, scale: Fraction) -> list[Fraction]:
    """Return where each output lies along an axis of the input."""
    mode = call.text("coordinate_transformation_mode", "half_pixel")
    if mode == "asymmetric":
        return [at / scale for at in range(count)]
    if mode == "align_corners":
        require(count == scale * length, "it aligns corners, and its size is not a whole number")
        return [Fraction(at * (length - 1), max(count - 1, 1)) for at in range(count)]
    is_known = mode in ("half_pixel", "pytorch_half_pixel")
    require(is_known, f"its coordinate_transformation_mode is {quote(mode)}")
    if count == 1 and mode == "pytorch_half_pixel":
        return [Fraction(0)]
    return [(at + _HALF) / scale - _HALF for at in range(count)]


def _nearest(call: Call, place: Fraction, scale: Fraction) -> int:
    mode = call.text("nearest_mode", "round_prefer_floor")
    shifted = place if mode in ("floor", "ceil") else place - _HALF
    # Runtimes work in binary32, so they may fall on either side of a near tie.
    is_exact = Fraction(float(np.float32(scale))) == scale and shifted.denominator == 1
    is_clear = abs(shifted - round(shifted)) > abs(place) / 2**21
    require(is_clear or is_exact or not place, "which number is nearest depends on rounding")
    if mode in ("ceil", "round_prefer_floor"):
        return math.ceil(shifted)
    require(mode in ("floor", "round_prefer_ceil"), f"its nearest_mode is {quote(mode)}")
    return math.floor(shifted) + (mode != "floor")


def _blended(call: Call, value: Value, axis: int, places: list[Fraction]) -> Value:
    """Interpolate along a straight line between the two neighbours of each place."""
    shares = np.array([float(it % 1) for it in places])
    shares = shares.reshape(-1, *[1] * (len(value.shape) - axis - 1))
    parts = []
    for side, gains in ((math.floor, 1 - shares), (math.ceil, shares)):
        taken = call.apply("Gather", value, np.array(list(map(side, places))), axis=axis)
        parts.append(scaled(call, taken, gains, np.zeros(())))
    return call.apply("Add", *parts)


READERS: dict[str, Reader] = {"Pad": _pad, "Resize": _resize}
