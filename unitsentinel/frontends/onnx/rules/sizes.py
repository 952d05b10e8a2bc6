"""Operators that make sizes, ranges, fillings and sequences."""

import math
from collections.abc import Sequence

import numpy as np
import onnx

from unitsentinel.frontends.onnx.calls import NodeCall
from unitsentinel.frontends.onnx.rules.movement import pieces, reshaped, side_by_side
from unitsentinel.frontends.onnx.tensors import MOST_CELLS, MOST_COLUMNS, LostError, Tensor, grid_of
from unitsentinel.ir.values import Number


def _size(numbers: object) -> Tensor:
    grid = np.array(numbers, np.int64)
    return Tensor(grid, grid.shape, is_size=True)


def shape(call: NodeCall) -> Tensor:
    if call.first.shape is None:
        return Tensor.of(Number(None))
    return _size(
        call.first.shape[call.integer("start", 0) : call.integer("end", len(call.first.shape))]
    )


def size(call: NodeCall) -> Tensor:
    count = math.prod(call.first.shape or ())
    return Tensor.of(Number(None)) if call.first.shape is None or count >= 2**63 else _size(count)


def filled(call: NodeCall) -> Tensor:
    value = call.setting("value")
    grid = (
        onnx.numpy_helper.to_array(value)
        if isinstance(value, onnx.TensorProto)
        else np.zeros((), np.float32)
    )
    return Tensor(grid.reshape(()), call.shapes[0])


def range_(call: NodeCall) -> Tensor:
    if not all(it.is_constant for it in call.operands):
        start, limit, step = call.operands
        ends = call.each(lambda site, *pair: call.cells.either(pair, site), start, limit)
        cell = call.binary("add", ends, step).grid.item()
        return Tensor.of(Number(None) if isinstance(cell, Number) else cell)
    start, limit, step = (it.grid.item() for it in call.operands)
    if not step or not (limit - start) / step < MOST_CELLS:
        return Tensor.of(Number(None))
    grid = np.arange(start, limit, step, dtype=call.first.grid.dtype)
    return Tensor(grid, grid.shape, is_size=True)


def generated(call: NodeCall) -> Tensor:
    """Follow an operator that makes bare numbers: noise, a window or an identity matrix."""
    return Tensor.of(Number(None))


def _sequence(call: NodeCall, parts: Sequence[Tensor]) -> Tensor:
    cells = [cell for it in parts for cell in call.grid(it).flat]
    sequence = Tensor(grid_of(cells, [len(cells)]), None)
    sequence.parts = list(parts)
    return sequence


def _parts(call: NodeCall) -> list[Tensor]:
    if call.first.parts is None:
        raise LostError
    return call.first.parts


def construct(call: NodeCall) -> Tensor:
    return _sequence(call, call.operands)


def insert(call: NodeCall) -> Tensor:
    parts = [*_parts(call)]
    parts.insert(call.integer("position", len(parts)), call.operands[1])
    return _sequence(call, parts)


def split_to_sequence(call: NodeCall) -> Tensor:
    source, width = call.first, call.setting("split", 1)
    axis = source.axis(call.integer("axis"))
    if (total := source.sizes[axis]) > MOST_COLUMNS:
        raise LostError
    if isinstance(width, int):
        widths = [min(width, total - at) for at in range(0, total, width)]
    else:
        widths = call.integers("split")
    parts = pieces(source, axis, widths)
    if call.input("split") is None and not call.setting("keepdims"):
        parts = [reshaped(it, it.sizes[:axis] + it.sizes[axis + 1 :]) for it in parts]
    for part in parts:
        part.element_type = source.element_type
    return _sequence(call, parts)


def at(call: NodeCall) -> Tensor:
    return _parts(call)[call.integer("position")]


def concat_sequence(call: NodeCall) -> Tensor:
    parts, axis = _parts(call), call.integer("axis")
    if call.setting("new_axis"):
        axis = range(len(parts[0].sizes) + 1)[axis]
        parts = [reshaped(it, (*it.sizes[:axis], 1, *it.sizes[axis:])) for it in parts]
    joined = side_by_side(call, parts, axis)
    joined.element_type = _parts(call)[0].element_type
    return joined
