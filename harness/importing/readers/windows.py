"""Convolutions and pools."""

import functools
import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from harness.importing import quantising
from harness.importing.builder import Refit
from harness.importing.calls import Call, Reader
from harness.importing.readers.constants import require_small
from harness.importing.readers.moves import moved
from harness.importing.readers.reductions import reduced
from harness.importing.values import Shape, Tensor, Value
from harness.ops.average_pool import AveragePool
from harness.ops.base import Words, require
from harness.ops.conv import Conv
from harness.ops.max_pool import MaxPool
from harness.ops.pad import Pad
from harness.ops.windows import MOST_AXES, Axis
from unitsentinel.base.errors import quote

_Geometry: TypeAlias = tuple[Words, Words, Words, Words, Words, Words]


def geometry(axes: Sequence[Axis]) -> _Geometry:
    """Return the first fields of an operator on windows."""
    lengths, kernel, strides, dilations, befores, windows = zip(*axes, strict=True)
    return lengths, kernel, strides, dilations, befores, windows


def _rank(call: Call) -> int:
    rank = len(call.shape()) - 2
    require(0 < rank <= MOST_AXES, "its input has not one to three axes after the channels")
    return rank


def _steps(call: Call) -> tuple[list[int], list[int]]:
    strides, dilations = (
        call.items(it, int) or [1] * _rank(call) for it in ("strides", "dilations")
    )
    require(min(strides + dilations) > 0, "a stride or a dilation is not positive")
    return strides, dilations


def _auto_pad(call: Call) -> str:
    mode = call.text("auto_pad", "NOTSET")
    known = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    require(mode in known, f"its auto_pad is {quote(mode)}")
    return mode


def _pads(call: Call) -> list[int]:
    pads = call.items("pads", int) or [0] * 2 * _rank(call)
    require(_auto_pad(call) == "NOTSET" or not any(pads), "it has both pads and an auto_pad")
    return pads


def _axes(call: Call, kernel: Sequence[int], *, ceil: bool = False) -> tuple[list[Axis], list[int]]:
    """Return the windows along each axis, and how much padding the model puts after each."""
    rank, mode, axes, afters = _rank(call), _auto_pad(call), [], []
    pads = _pads(call)
    require(min(pads) >= 0, "its padding is negative")
    parts = zip(call.shape()[2:], kernel, *_steps(call), pads[:rank], pads[rank:], strict=True)
    for length, taps, stride, dilation, *given in parts:
        span = (taps - 1) * dilation + 1
        before, after = given
        if mode.startswith("SAME"):
            total = max((length - 1) // stride * stride + span - length, 0)
            before = (total + (mode == "SAME_LOWER")) // 2
            after = total - before
        last, rest = divmod(before + length + after - span, stride)
        # Rounding up adds a window, unless that would start in the padding at the end.
        last += ceil and rest > 0 and (last + 1) * stride < before + length
        require(last >= 0, "its window is larger than its input")
        axes.append(Axis(length, taps, stride, dilation, before, last + 1))
        afters.append(after)
    return axes, afters


def _filters(call: Call) -> np.ndarray:
    weights = call.constant(1)
    kernel = list(weights.shape[2:])
    fits = len(kernel) == _rank(call) and call.items("kernel_shape", int) in ([], kernel)
    require(fits and weights.array.size, f"{quote(weights.name)} does not fit its input")
    return weights.numbers()


def _biases(call: Call, count: int) -> np.ndarray:
    return np.zeros(count) if call.input(2) is None else call.constant(2).numbers().reshape(count)


def _conv(call: Call) -> Value:
    weights = _filters(call)
    return _convolved(call, _axes(call, weights.shape[2:])[0], weights, _biases(call, len(weights)))


def _convolved(call: Call, axes: Sequence[Axis], weights: np.ndarray, biases: np.ndarray) -> Tensor:
    """The weights have ONNX's axes: output channels, a group's input channels, and the kernel."""
    samples, channels, groups = *call.shape()[:2], call.setting("group", 1)
    name = call.constant(1).name
    require(weights.shape[1] * groups == channels, f"{quote(name)} is not for {channels} channels")
    given, factor = call.factored(0)
    given, axes = _unpadded(call, given, axes)
    weights = np.moveaxis(weights, 1, -1).reshape(len(weights), -1) * factor
    shape = (samples, len(weights), *(it.windows for it in axes))

    def make(weights: np.ndarray, biases: np.ndarray) -> Tensor:
        def refit(gains: np.ndarray, offsets: np.ndarray) -> Tensor:
            return make(weights * gains[:, None], biases * gains + offsets)

        shift, words = quantising.weights(weights, name)
        operator = Conv(*geometry(axes), groups, shift, words, quantising.words(biases, name))
        result = call.emit(operator, [given], shape)
        call.builder.refits[result.number] = Refit(shape, weights.shape[1], biases, refit)
        return result

    return make(weights, biases)


def _unpadded(call: Call, given: Tensor, axes: Sequence[Axis]) -> tuple[Tensor, Sequence[Axis]]:
    """If the input was just padded with zeros, return it as it was, and windows that pad it."""
    node = call.builder.node(given.number)
    if not (node and isinstance(pad := node.operator, Pad) and pad.fill == 0):
        return given, axes
    kept, padded = axes[: -len(pad.axes)], axes[-len(pad.axes) :]
    crops = any(it.before < 0 or it.before + it.length > it.windows for it in pad.axes)
    if crops or pad.windows != tuple(it.length for it in padded):
        return given, axes
    pairs = zip(padded, pad.axes, strict=True)
    axes = [*kept, *(a._replace(length=b.length, before=a.before + b.before) for a, b in pairs)]
    return Tensor(node.inputs[0], (*given.shape[:2], *(it.length for it in axes))), axes


def _conv_transpose(call: Call) -> Value:
    """Each place within a stride becomes a channel of a plain convolution. They are then woven."""
    weights, groups, rank = _filters(call), call.setting("group", 1), _rank(call)
    (strides, dilations), lengths, kernel = _steps(call), call.shape()[2:], weights.shape[2:]
    spans = [(taps - 1) * it + 1 for taps, it in zip(kernel, dilations, strict=True)]
    reaches = [-(-span // it) for span, it in zip(spans, strides, strict=True)]
    befores, counts = _cropping(call, spans)
    # Axes: group, input channel, output channel, and then the dilated kernel in whole strides.
    shape = (groups, len(weights) // groups, weights.shape[1], *np.multiply(reaches, strides))
    require_small(shape)
    spread = np.zeros(shape)
    taps = (slice(0, span, it) for span, it in zip(spans, dilations, strict=True))
    spread[:, :, :, *taps] = weights.reshape(*shape[:3], *kernel)
    spread = spread.reshape(*shape[:3], *np.ravel([reaches, strides], "F"))
    steps, phases = range(3, 3 + 2 * rank, 2), range(4, 3 + 2 * rank, 2)
    filters = np.flip(spread, tuple(steps)).transpose(0, 2, *phases, 1, *steps)
    axes = [
        Axis(length, reach, 1, 1, reach - 1 - before // it, (before % it + count - 1) // it + 1)
        for length, reach, it, before, count in zip(
            lengths, reaches, strides, befores, counts, strict=True
        )
    ]
    biases = _biases(call, groups * weights.shape[1]).repeat(math.prod(strides))
    result = _convolved(call, axes, filters.reshape(-1, shape[1], *reaches), biases)

    def woven(array: np.ndarray) -> np.ndarray:
        windows = array.shape[2:]
        array = array.reshape(len(array), -1, *strides, *windows)
        array = array.transpose(0, 1, *(2 + at + it for at in range(rank) for it in (rank, 0)))
        parts = zip(befores, strides, counts, strict=True)
        crops = (slice(before % it, before % it + count) for before, it, count in parts)
        return array.reshape(*array.shape[:2], *np.multiply(windows, strides))[:, :, *crops]

    return moved(call, result, woven)


def _cropping(call: Call, spans: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return how much a transposed convolution drops at each start, and how much it keeps."""
    rank, mode, lengths, strides = _rank(call), _auto_pad(call), call.shape()[2:], _steps(call)[0]
    pads, extras = _pads(call), call.items("output_padding", int) or [0] * rank
    wholes = (np.subtract(lengths, 1) * strides + spans) + extras
    given = call.items("output_shape", int)
    if not given and not mode.startswith("SAME"):
        return pads[:rank], (wholes - pads[:rank] - pads[rank:]).tolist()
    counts = np.array(given[-rank:]) if given else np.multiply(lengths, strides)
    is_short = mode.startswith("SAME") and (wholes < counts).any()
    require(not is_short, "it has an auto_pad, and a kernel that is shorter than its stride")
    befores = (np.maximum(wholes - counts, 0) + (mode != "SAME_UPPER")) // 2
    return befores.tolist(), counts.tolist()


def _pool(kind: str, call: Call) -> Value:
    call.ignore("storage_order")
    kernel = call.items("kernel_shape", int)
    axes, afters = _axes(call, kernel, ceil=bool(call.setting("ceil_mode", 0)))
    counts_pads = call.setting("count_include_pad", 0)
    if all(it.windows == 1 and it.places(0) == range(it.length) for it in axes):
        return _global(kind, call)
    shape: Shape = (*call.shape()[:2], *(it.windows for it in axes))
    require_small(shape)
    given, line = call.unscaled(call.value())
    if kind == "max":
        return call.emit(MaxPool(*geometry(axes)), [given], shape).under(line)
    overhangs = (
        it.dilation > 1 and it.places(it.windows - 1)[-1] >= it.length + after
        for it, after in zip(axes, afters, strict=True)
    )
    require(
        not (counts_pads and any(overhangs)),
        "it has dilations, ceil_mode and count_include_pad, on which runtimes disagree",
    )
    counted = [
        it._replace(length=it.before + it.length + after, before=0) if counts_pads else it
        for it, after in zip(axes, afters, strict=True)
    ]
    divisors = tuple(it.inside(at) for it in counted for at in range(it.windows))
    return call.emit(AveragePool(*geometry(axes), divisors), [given], shape).under(line)


def _global(kind: str, call: Call) -> Value:
    return reduced(call, call.value(), kind, range(2, len(call.shape())))


READERS: dict[str, Reader] = {
    "AveragePool": functools.partial(_pool, "mean"),
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "GlobalAveragePool": functools.partial(_global, "mean"),
    "GlobalMaxPool": functools.partial(_global, "max"),
    "MaxPool": functools.partial(_pool, "max"),
}
