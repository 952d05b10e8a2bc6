"""Where declared units enter a model and leave it: inputs, constants and outputs."""

import attrs
import numpy as np
import onnx

from unitsentinel.base.errors import GraphError
from unitsentinel.frontends.onnx.calls import NodeCall
from unitsentinel.frontends.onnx.cells import Cell
from unitsentinel.frontends.onnx.declarations import Channels, Declarations, Declared, shape_of
from unitsentinel.frontends.onnx.schemas import MOST_AXES
from unitsentinel.frontends.onnx.sites import ModelSite, Where
from unitsentinel.frontends.onnx.tensors import (
    ANY,
    MOST_COLUMNS,
    Tensor,
    as_written,
    grid_of,
    narrowed,
)
from unitsentinel.graph.parts import DTYPES, MAX_AXES
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Number, Op
from unitsentinel.units.unit import Unit

_FLOATS = {1: "float32", 10: "float16", 11: "float64", 16: "bfloat16"}
_MOST_CHANNELS = 64
"""A wider last axis is taken for columns only in a table, and not in a signal or an image."""


def _form(value: onnx.ValueInfoProto, axis: int | None) -> tuple[str, tuple[int | str, ...]]:
    """Return a port's dtype and shape. For one column of it, that is without their `axis`.

    Each open axis is `n`, as exporters name them freely.
    """
    code = value.type.tensor_type.elem_type
    name = (
        onnx.TensorProto.DataType.Name(code).lower()
        if code in onnx.TensorProto.DataType.values()
        else ""
    )
    shape = shape_of(value) or []
    if shape and axis is not None:
        del shape[axis]
    sizes = tuple(it if it and it < 10**18 else "n" for it in shape[-MAX_AXES:])
    return _FLOATS.get(code) or (name if name in DTYPES else "other"), sizes


def input_(
    draft: Draft, value: onnx.ValueInfoProto, declared: Declared | None, where: Where
) -> Tensor:
    """Return the tensor of an input. Integers, flags and text are plain unless declared."""
    written, code = shape_of(value), value.type.tensor_type.elem_type
    shape = None if written is None or len(written) > MOST_AXES else [it or ANY for it in written]
    is_listed = isinstance(declared, tuple)
    axis = 1 if isinstance(declared, Channels) else -1
    if isinstance(declared, tuple) and shape:
        shape[axis] = len(declared)
    ops = []
    for name, unit in _named(where.name, declared):
        unit = unit or (draft.one if code and code not in _FLOATS else None)
        ops.append(draft.input(name, unit, ModelSite(where, (name,))))
        ops[-1].form = _form(value, axis if is_listed else None)
    if (
        not is_listed
        and shape
        and 1 < shape[-1] <= (MOST_COLUMNS if len(shape) == 2 else _MOST_CHANNELS)
    ):
        # Columns of one unit are still told apart, so that a comparison sees them swapped.
        ops = [_column(draft, ops[0], at) for at in range(shape[-1])]
    later = [1] * (len(written or ()) - 2) if axis == 1 else []
    tensor = Tensor(grid_of(ops, [len(ops), *later] if len(ops) > 1 else []), shape)
    tensor.element_type = code
    return tensor


def _column(draft: Draft, whole: Op, at: int) -> Op:
    column = draft.op("column", (whole,), whole.site, str(at))
    column.name = f"{whole.name}[{at}]"
    return column


def _named(name: str, declared: Declared | None) -> list[tuple[str, Unit | None]]:
    if isinstance(declared, Channels):
        return [(f"{name}[:, {at}]", it) for at, it in enumerate(declared)]
    if isinstance(declared, tuple):
        return [(f"{name}[{at}]", it) for at, it in enumerate(declared)]
    return [(name, declared)]


def constant(
    draft: Draft, tensor: Tensor, declared: Declared, where: Where, units: Declarations
) -> Tensor:
    """Return a constant with its declared unit. Its ops keep its numbers unless it is large."""
    named = _named(where.name, declared)
    if isinstance(declared, tuple) and len(named) != (width := (tensor.shape or [1])[-1]):
        raise _misfit(units, "constants", where, len(named), width)
    is_small = (
        tensor.size <= _MOST_CHANNELS or tensor.size == max(tensor.shape or [0]) <= MOST_COLUMNS
    )
    if tensor.is_constant and is_small:
        grid = narrowed(tensor.grid)
        written = [str(Number(as_written(it)[0])) for it in grid.flat]
        texts = grid_of(written, grid.shape)
    else:
        texts = grid_of([where.name or "?"], ())
    texts, columns = np.broadcast_arrays(texts, np.arange(len(named)) if named[1:] else 0)
    ops = []
    for at, (text, column) in enumerate(zip(texts.flat, columns.flat, strict=True)):
        name, unit = named[column]
        name = f"{name}[{at}]" if texts.size > 1 and not named[1:] else name
        ops.append(draft.constant(text, unit, ModelSite(where, (name,))))
        ops[-1].name = name
    result = Tensor(grid_of(ops, texts.shape), tensor.shape)
    result.element_type = tensor.element_type
    return result


def output(call: NodeCall, tensor: Tensor, value: onnx.ValueInfoProto, units: Declarations) -> None:
    """Add an output to the draft. With no declared unit, each distinct column is one output."""
    declared, where = units.outputs.get(value.name), call.where
    tensor = Tensor(call.grid(tensor), None) if tensor.parts is None else call.mixed(tensor)
    width = (tensor.grid.shape or [1])[-1]
    if declared is None and width > 1:
        declared = (None,) * width
    named = _named(where.name, declared)
    if isinstance(declared, tuple) and width not in (1, len(named)):
        raise _misfit(units, "outputs", where, len(named), width)
    rows = tensor.grid.reshape(-1, width) if tensor.grid.size else grid_of([Number(0.0)], (1, 1))
    columns = (
        [list(rows[:, at % rows.shape[1]]) for at in range(len(named))]
        if named[1:]
        else [list(rows.flat)]
    )
    for (name, unit), cells in zip(named, columns, strict=True):
        op = _declared(call, cells, name, unit)
        op.form = _form(value, -1 if isinstance(declared, tuple) else None)
        call.cells.draft.outputs.append(op)


def _declared(call: NodeCall, row: list[Cell], name: str, unit: Unit | None) -> Op:
    cells, draft = call.cells, call.cells.draft
    last = next((it.site for it in row if isinstance(it, Op) and it.operation), None)
    site = (
        last
        if isinstance(last, ModelSite) and last.where.operator
        else ModelSite(call.where, (name,), (*row,))
    )
    terms = [
        cells.fitting(it, ModelSite(call.where, (name,)), unit) if unit else cells.plain(it, site)
        for it in dict.fromkeys(row)
    ]
    value = cells.either(terms, site, None if unit else "it has values of different units")
    if isinstance(value, Number):
        value = draft.constant(str(value), unit or draft.one, site)
    value = cells.controlled(value, site)
    result = attrs.evolve(site, cells=(value,), index=None, is_result=True)
    op = draft.op("identity", (draft.term(cells.plain(value, site), site),), result)
    op.name, op.unit = name, unit
    return op


def _misfit(units: Declarations, section: str, where: Where, count: int, width: int) -> GraphError:
    return GraphError(
        f"{units.origin}: {section}.{where.name}: {count} units, "
        f"but its last axis has {width} positions"
    )
