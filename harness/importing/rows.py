"""Which axis of a model's inputs counts rows, and whether the model keeps its rows apart.

This is the only place that knows of a batch. Everything else reads the model for one row.
"""

import contextlib
import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np
import onnx

from harness.data.models import Scales
from harness.errors import HarnessError
from harness.fixed.q16 import ONE, Arithmetic
from harness.importing.endings import Ending
from harness.importing.places import places_of
from harness.importing.values import Kind
from harness.importing.walk import InputTensor, kind_of, walk
from harness.ops.base import require
from harness.prng import Draws
from unitsentinel.base.errors import quote
from unitsentinel.frontends.onnx.declarations import shape_of
from unitsentinel.frontends.onnx.files import ModelFile

_MOST_TRIED = 2**20
"""The operations for a row up to which two rows are tried together. Above it only sizes are."""
_MIXES = "it mixes the rows of a batch, so a row has no answer of its own; export it for one row"


@attrs.frozen
class Input:
    name: str
    kind: Kind
    shape: tuple[int, ...]
    """With the axis of rows set to one."""
    axis: int | None
    """That of the rows, if it has one."""

    @property
    def row_shape(self) -> tuple[int, ...]:
        return tuple(it for at, it in enumerate(self.shape) if at != self.axis) or (1,)

    def port(self, rows: int) -> InputTensor:
        shape = tuple(rows if at == self.axis else it for at, it in enumerate(self.shape))
        return InputTensor(self.name, shape, self.kind)


@attrs.frozen
class RowModel:
    model: ModelFile
    inputs: Sequence[Input]
    batch: int | None
    """How many rows the model takes at once, if it says."""

    def read(self, scales: Scales | None = None, rows: int = 1) -> Ending:
        ports = [it.port(rows) for it in self.inputs]
        return Ending(*walk(self.model, ports, batch=self.batch or 1, rows=rows, scales=scales))


def for_one_row(model: ModelFile, row_shape: Sequence[int] | None) -> tuple[RowModel, Ending]:
    """Read a model. The shape of a row of the data settles any lengths that it leaves open."""
    constants = {it.name for it in model.proto.graph.initializer}
    ports = [it for it in model.proto.graph.input if it.name not in constants]
    require(ports, "it takes no input")
    names = (it.name for it in (*ports, *model.proto.graph.output))
    require(all(isinstance(it, str) for it in names), "an input's or output's name is not UTF-8")
    inputs = [_input(it, row_shape if len(ports) == 1 else None) for it in ports]
    pairs = [(shape_of(port) or [], it.axis) for port, it in zip(ports, inputs, strict=True)]
    counts = {shape[axis] for shape, axis in pairs if axis is not None}
    by_row = RowModel(model, inputs, max(filter(None, counts), default=None if counts else 1))
    try:
        ending = by_row.read()
        if by_row.batch != 1:
            _require_apart(by_row, ending)
        return by_row, ending
    except HarnessError:
        # A first axis of fixed length may be that of time or of channels, and not of rows.
        if None not in counts and by_row.batch != 1:
            shapes = (tuple(it or 1 for it in shape_of(port) or ()) for port in ports)
            whole = [
                Input(it.name, it.kind, shape, None)
                for it, shape in zip(inputs, shapes, strict=True)
            ]
            with contextlib.suppress(HarnessError):
                return RowModel(model, whole, 1), RowModel(model, whole, 1).read()
        raise


def _input(port: onnx.ValueInfoProto, row_shape: Sequence[int] | None) -> Input:
    shape = [it or 0 for it in shape_of(port) or []]
    axis = shape.index(0) if 0 in shape else 0 if len(shape) > 1 else None
    if shape[:1] == [1] and row_shape and len(row_shape) == len(shape) - 1 and 0 in shape:
        axis = 0
    row = [it for at, it in enumerate(shape) if at != axis]
    if row_shape and len(row_shape) == len(row):
        wanted = ", ".join(str(it or "any") for it in row)
        require(
            all(row)
            or all(ours in (0, theirs) for ours, theirs in zip(row, row_shape, strict=True)),
            f"the input {quote(port.name)} takes rows of the shape [{wanted}], and those of the "
            f"data have {list(row_shape)}",
        )
        row = [ours or theirs for ours, theirs in zip(row, row_shape, strict=True)]
    require(
        shape and all(it > 0 for it in row),
        f"the input {quote(port.name)} does not have a fixed number of columns; "
        "export it with one, or give the data as an array with all its axes",
    )
    if axis is not None:
        row.insert(axis, 1)
    return Input(port.name, kind_of(port), tuple(row), axis)


def _require_apart(model: RowModel, one: Ending) -> None:
    """Read the model for two rows too, and see that each gets what it would get alone."""
    try:
        two = model.read(rows=2)
    except HarnessError:
        # A model whose batch has no fixed size may yet be written for one row only.
        require(model.batch is None, _MIXES)
        return
    single, double = one.numbers(), two.numbers()
    require(double.output_size == 2 * single.output_size, _MIXES)
    if single.work > _MOST_TRIED:
        return
    draws, count = Draws(0, "rows"), single.inputs[0]
    rows = [[draws.below(2 * ONE) - ONE for _ in range(count)] for _ in range(2)]
    alone = (single.run(it * len(single.inputs), Arithmetic()) for it in rows)
    together = _batch(model.inputs, rows) * len(double.inputs)
    require(sorted(itertools.chain(*alone)) == sorted(double.run(together, Arithmetic())), _MIXES)


def _batch(inputs: Sequence[Input], rows: Sequence[Sequence[int]]) -> list[int]:
    """Lay out some rows as the model takes them together."""
    values, start = list[int](), 0
    for it in inputs:
        parts = [np.array(row)[start + places_of(it.shape)] for row in rows]
        values += (parts[0] if it.axis is None else np.concatenate(parts, it.axis)).ravel().tolist()
        start += math.prod(it.shape)
    return values
