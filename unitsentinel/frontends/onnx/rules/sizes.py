"""Operators that make sizes, ranges, fillings and sequences."""

import math
from collections.abc import Sequence

import numpy as np
import onnx

from unitsentinel.frontends.onnx.calls import Call
from unitsentinel.frontends.onnx.rules.movement import pieces, reshaped, side_by_side
from unitsentinel.frontends.onnx.tensors import MOST_CELLS, MOST_COLUMNS, LostError, Tensor, grid_of
from unitsentinel.ir.values import Number


def _size(numbers: object) -> Tensor:
    grid = np.array(numbers, np.int64)
    return Tensor(grid, grid.shape, is_size=True)


def shape(call: Call) -> Tensor:
    if call.first.shape is None:
        return Tensor.of(Number(None))
    return _size(call.first.shape[call.setting("start") : call.setting("end")])


def size(call: Call) -> Tensor:
    count = math.prod(call.first.shape or ())
    return Tensor.of(Number(None)) if call.first.shape is None or count >= 2**63 else _size(count)


def filled(call: Call) -> Tensor:
    value = call.setting("value")
    grid = np.zeros((), np.float32) if value is None else onnx.numpy_helper.to_array(value)
    return Tensor(grid.reshape(()), call.shapes[0])


def range_(call: Call) -> Tensor:
    if not all(it.is_constant for it in call.operands):
        start, limit, step = call.operands
        ends = call.each(lambda site, *pair: call.cells.either(pair, site), start, limit)
        found = call.binary("add", ends, step)
        return (
            Tensor.of(Number(None))
            if found.grid.item().__class__ is Number
            else Tensor.of(found.grid.item())
        )
    start, limit, step = (it.grid.item() for it in call.operands)
    if not step or not (limit - start) / step < MOST_CELLS:
        return Tensor.of(Number(None))
    grid = np.arange(start, limit, step, dtype=call.first.grid.dtype)
    return Tensor(grid, grid.shape, is_size=True)


def generated(call: Call) -> Tensor:
    """Noise, a window or an identity matrix: numbers that take only their shape from the input."""
    return Tensor.of(Number(None))


def _sequence(call: Call, parts: Sequence[Tensor]) -> Tensor:
    cells = [cell for it in parts for cell in call.grid(it).flat]
    found = Tensor(grid_of(cells, [len(cells)]), None)
    found.parts = list(parts)
    return found


def _parts(call: Call) -> list[Tensor]:
    if call.first.parts is None:
        raise LostError
    return call.first.parts


def construct(call: Call) -> Tensor:
    return _sequence(call, call.operands)


def insert(call: Call) -> Tensor:
    parts = [*_parts(call)]
    parts.insert(call.setting("position", len(parts)), call.operands[1])
    return _sequence(call, parts)


def split_to_sequence(call: Call) -> Tensor:
    source, widths = call.first, call.setting("split", 1)
    axis = source.axis(call.setting("axis"))
    if (total := source.sizes[axis]) > MOST_COLUMNS:
        raise LostError
    if isinstance(widths, int):
        widths = [min(widths, total - at) for at in range(0, total, widths)]
    parts = pieces(source, axis, widths)
    if call.input("split") is None and not call.setting("keepdims"):
        parts = [reshaped(it, it.sizes[:axis] + it.sizes[axis + 1 :]) for it in parts]
    for part in parts:
        part.element_type = source.element_type
    return _sequence(call, parts)


def at(call: Call) -> Tensor:
    found: Tensor = _parts(call)[call.setting("position")]
    return found


def concat_sequence(call: Call) -> Tensor:
    parts, axis = _parts(call), call.setting("axis")
    if call.setting("new_axis"):
        axis = range(len(parts[0].sizes) + 1)[axis]
        parts = [reshaped(it, (*it.sizes[:axis], 1, *it.sizes[axis:])) for it in parts]
    found = side_by_side(call, parts, axis)
    found.element_type = _parts(call)[0].element_type
    return found
