"""Nodes that only rearrange numbers. Each is a function of an array, whatever that holds."""

import functools
import math
from collections.abc import Callable

import attrs
import numpy as np
from onnx import TensorProto
from onnx.helper import np_dtype_to_tensor_dtype

from harness.importing.calls import Call, Reader
from harness.importing.places import places_of
from harness.importing.readers.constants import constant, require_small
from harness.importing.values import (
    Choice,
    ColumnFeed,
    Columns,
    Comparison,
    Constant,
    Kind,
    Tensor,
    Value,
)
from harness.ops.base import require
from harness.ops.concat import Concat

_FLOATS: dict[int, tuple[Kind, np.generic]] = {
    TensorProto.FLOAT: ("float", np.float32(0)),
    TensorProto.DOUBLE: ("double", np.float64(0)),
}


def moved(call: Call, value: Value, move: Callable[[np.ndarray], np.ndarray]) -> Value:
    """Rearrange a value as `move` rearranges an array of its shape."""
    if isinstance(value, Constant):
        require_small((array := np.asarray(move(value.array))).shape)
        return Constant(value.name, array)
    require_small((places := np.asarray(move(places_of(value.shape)))).shape)
    if isinstance(value, Columns):
        return Columns(
            [value.feeds[it] for it in places.ravel().tolist()], places.shape, value.kind
        )
    if isinstance(value, Choice):
        require(places.size == math.prod(value.shape), "it does not keep one class for each row")
        return attrs.evolve(value, shape=places.shape)
    if isinstance(value, Comparison):
        value = call.builder.tensor(value)
    return call.builder.taken(value, places)


def _reshape(call: Call, array: np.ndarray) -> np.ndarray:
    shape, keeps_zero = call.constant(1).wholes(), call.setting("allowzero", 0)
    shape = [it if it or keeps_zero else array.shape[at] for at, it in enumerate(shape)]
    batch, rows = call.context.batch, call.context.rows
    # A model that was exported for a fixed number of rows has that number in its shapes.
    if batch > 1 and not isinstance(call.value(), Constant):
        known = math.prod(it for it in shape if it > 0)
        fits = array.size % known == 0 if -1 in shape else array.size == known
        is_rows = shape[:1] == [batch] and array.shape[:1] == (rows,)
        at = next((at for at, it in enumerate(shape) if it > 0 and it % batch == 0), None)
        if at is not None and (is_rows or not fits):
            shape[at] = shape[at] // batch * rows
    return array.reshape(shape)


def _flatten(call: Call, array: np.ndarray) -> np.ndarray:
    axis = call.setting("axis", 1)
    return array.reshape(math.prod(array.shape[:axis]), math.prod(array.shape[axis:]))


def _squeeze(call: Call, array: np.ndarray) -> np.ndarray:
    axes = call.wholes(1, "axes")
    return array.squeeze(tuple(axes) if axes else None)


def _slice(call: Call, array: np.ndarray) -> np.ndarray:
    starts, ends = call.wholes(1, "starts"), call.wholes(2, "ends")
    axes, steps = call.wholes(3, "axes") or range(len(starts)), call.wholes(4, "steps")
    slices = [slice(None)] * array.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps or [1] * len(starts), strict=True):
        # Going backwards, ONNX starts at the first number where Python would take none.
        slices[axis] = slice(max(start, -array.shape[axis]), end, step)
    return array[tuple(slices)]


def _gather(call: Call, array: np.ndarray) -> np.ndarray:
    axis, indexes = call.axis(call.setting("axis", 0)), call.constant(1)
    require_small([*array.shape[:axis], *indexes.shape, *array.shape[axis + 1 :]])
    return array.take(np.array(indexes.wholes(), np.int64).reshape(indexes.shape), axis)


def _gather_elements(call: Call, array: np.ndarray) -> np.ndarray:
    indexes = np.array(call.constant(1).wholes(), np.int64).reshape(call.shape(1))
    places = list(np.indices(indexes.shape, sparse=True))
    places[call.axis(call.setting("axis", 0))] = indexes
    return np.asarray(array[tuple(places)])


def _gather_nd(call: Call, array: np.ndarray) -> np.ndarray:
    (*shape, depth), shared = call.shape(1), call.setting("batch_dims", 0)
    require_small([*shape, *array.shape[shared + depth :]])
    indexes = np.array(call.constant(1).wholes(), np.int64).reshape(call.shape(1))
    return np.asarray(array[*np.indices(shape, sparse=True)[:shared], *np.moveaxis(indexes, -1, 0)])


def _depth_to_space(call: Call, array: np.ndarray) -> np.ndarray:
    (samples, _, height, width), size = array.shape, call.required("blocksize", int)
    if call.text("mode", "DCR") == "CRD":
        blocks = array.reshape(samples, -1, size, size, height, width)
    else:
        blocks = np.moveaxis(array.reshape(samples, size, size, -1, height, width), 3, 1)
    return blocks.transpose(0, 1, 4, 2, 5, 3).reshape(samples, -1, height * size, width * size)


def _space_to_depth(call: Call, array: np.ndarray) -> np.ndarray:
    (samples, channels, *plane), size = array.shape, call.required("blocksize", int)
    height, width = (it // size for it in plane)
    blocks = array.reshape(samples, channels, height, size, width, size)
    order = (0, 1, 3, 5, 2, 4) if call.text("mode", "DCR") == "CRD" else (0, 3, 5, 1, 2, 4)
    return blocks.transpose(order).reshape(samples, -1, height, width)


def _features(call: Call, array: np.ndarray) -> np.ndarray:
    indexes = call.constant(1).wholes()
    require_small([*array.shape[:-1], len(indexes)])
    return np.atleast_2d(array.take(indexes, -1))


def _expand(call: Call, array: np.ndarray) -> np.ndarray:
    return np.broadcast_to(array, np.broadcast_shapes(array.shape, call.constant(1).wholes()))


def _tile(call: Call, array: np.ndarray) -> np.ndarray:
    require_small([array.size, *(repeats := call.constant(1).wholes())])
    return np.tile(array, repeats)


def _split(call: Call) -> list[Value | None]:
    axis, count = call.axis(call.setting("axis", 0)), len(call.node.output)
    call.ignore("num_outputs")
    length = call.shape()[axis]
    edges = [0, *np.cumsum(call.wholes(1, "split") or [-(-length // count)] * count).tolist()]

    def part(at: int) -> Value:
        places = range(edges[at], min(edges[at + 1], length))
        return moved(call, call.value(), lambda array: array.take(places, axis))

    return [part(at) if call.wants(at) else None for at in range(count)]


def _concat(call: Call) -> Value:
    parts, axis = (
        list(map(call.value, range(len(call.inputs)))),
        call.axis(call.required("axis", int)),
    )
    require_small([sum(math.prod(it.shape) for it in parts)])
    if len(arrays := [it.array for it in parts if isinstance(it, Constant)]) == len(parts):
        return constant(call, np.concatenate(arrays, axis))
    parts = [it for it in parts if math.prod(it.shape)]
    starts = np.cumsum([0, *(math.prod(it.shape) for it in parts)])
    places = np.concatenate(
        [places_of(a.shape) + b for a, b in zip(parts, starts, strict=False)], axis
    )
    if len(columns := [it for it in parts if isinstance(it, Columns)]) == len(parts):
        feeds = [feed for it in columns for feed in it.feeds]
        require(len({it.kind for it in columns}) == 1, "it joins inputs of different types")
        return Columns([feeds[it] for it in places.ravel().tolist()], places.shape, columns[0].kind)
    operator, tensors = (
        Concat(math.prod(places.shape[:axis])),
        [it for it in parts if isinstance(it, Tensor)],
    )
    if len(tensors) == len(parts) and len({it.line for it in tensors}) == 1:
        return call.emit(operator, tensors, places.shape).under(tensors[0].line)
    return call.emit(operator, list(map(call.builder.tensor, parts)), places.shape)


def _where(call: Call) -> Value:
    """With a constant condition, each number is a pick from the two inputs laid end to end."""
    parts, condition = (call.value(1), call.value(2)), call.constant(0).array
    require_small(np.broadcast_shapes(*map(call.shape, range(3))))
    first, second = (places_of(it.shape) for it in parts)
    joined = call.apply("Concat", *(moved(call, it, np.ravel) for it in parts), axis=0)
    return moved(call, joined, lambda array: array[np.where(condition, first, second + first.size)])


def _dropout(call: Call) -> Value:
    call.ignore("ratio", "seed")
    require(not (call.input(2) and call.constant(2).array.any()), "it is in training mode")
    return call.value()


def _cast(call: Call) -> Value:
    value, to = call.value(), call.required("to", int)
    if isinstance(value, Columns) and (value.kind, to) == ("whole", TensorProto.INT64):
        return value
    if isinstance(value, Columns) and value.kind != "text" and to == TensorProto.INT64:
        return Columns(list(map(_truncated, value.feeds)), value.shape, "whole")
    require(
        to in _FLOATS,
        "it casts to something other than float or double; export the model without it",
    )
    if not isinstance(value, Columns):
        return value
    require(value.kind != "text", "it casts text to numbers")
    kind, zero = _FLOATS[to]
    if kind == value.kind:
        return value
    feeds = [attrs.evolve(it, steps=(*it.steps, ("Cast", zero))) for it in value.feeds]
    return Columns(feeds, value.shape, kind)


def _truncated(feed: ColumnFeed) -> ColumnFeed:
    if feed.levels and not feed.steps and not any(it % 1 > 0 for it in feed.levels.values):
        return feed
    return attrs.evolve(feed, steps=(*feed.steps, ("Truncate", np.int64(0))))


def _cast_like(call: Call) -> Value:
    like = call.value(1)
    if isinstance(like, Constant):
        return call.apply("Cast", call.value(), to=np_dtype_to_tensor_dtype(like.array.dtype))
    kind = like.kind if isinstance(like, Columns) else "float" if isinstance(like, Tensor) else None
    require(kind in ("float", "double"), "it casts to something other than float or double")
    to = TensorProto.FLOAT if kind == "float" else TensorProto.DOUBLE
    return call.apply("Cast", call.value(), to=to)


def _move(function: Callable[[Call, np.ndarray], np.ndarray], call: Call) -> Value:
    return moved(call, call.value(), functools.partial(function, call))


_MOVES: dict[str, Callable[[Call, np.ndarray], np.ndarray]] = {
    "ArrayFeatureExtractor": _features,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "Flatten": _flatten,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "Reshape": _reshape,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": lambda call, array: array.transpose(call.items("perm", int) or None),
    "Unsqueeze": lambda call, array: np.expand_dims(array, call.wholes(1, "axes")),
}

READERS: dict[str, Reader] = {
    **{name: functools.partial(_move, function) for name, function in _MOVES.items()},
    "Cast": _cast,
    "CastLike": _cast_like,
    "Concat": _concat,
    "Dropout": _dropout,
    "Identity": Call.value,
    "Split": _split,
    "Where": _where,
}
