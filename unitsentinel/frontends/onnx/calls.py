"""One node as its rule sees it: inputs and settings by the names in its schema."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import onnx
from onnx.defs import OpSchema

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.onnx.cells import WEIGHTS, Cell
from unitsentinel.frontends.onnx.fitting import Cells
from unitsentinel.frontends.onnx.sites import ModelSite, Where
from unitsentinel.frontends.onnx.tensors import (
    MOST_COLUMNS,
    LostError,
    Shape,
    Tensor,
    as_written,
    distinct,
    grid_of,
    narrowed,
    widened,
)
from unitsentinel.ir.values import Number, Op

_Kind = TypeVar("_Kind")
_MOST_SHOWN = 16
"""Operands that are named beside a bare number."""
_MOST_PAIRS = 2**15
"""Cells of an outer product that are worked out one by one."""


class NodeCall:
    """A node with its input tensors. `schema` is None for an unknown operator or an output."""

    def __init__(
        self,
        node: onnx.NodeProto,
        schema: OpSchema | None,
        inputs: list[Tensor | None],
        where: Where,
        cells: Cells,
        budget: Budget,
    ) -> None:
        self.node, self.schema, self.inputs, self.where = node, schema, inputs, where
        self.cells, self.budget = cells, budget
        self.shapes: list[Shape | None] = [None] * len(node.output)
        """The shapes of the outputs, as the schema infers them."""
        self.operands = [it for it in inputs if it is not None]
        self._labels = tuple(map(str, filter(None, node.input)))
        self._names = dict(zip(inputs[::-1], map(str, node.input[::-1]), strict=True))

    @property
    def first(self) -> Tensor:
        return self.operands[0]

    @property
    def shape(self) -> Shape:
        if self.shapes[0] is None:
            raise LostError
        return self.shapes[0]

    def input(self, name: str) -> Tensor | None:
        pairs = zip(self.schema.inputs if self.schema else [], self.inputs, strict=False)
        return next((tensor for formal, tensor in pairs if formal.name == name), None)

    def setting(self, name: str, default: object = None) -> object:
        """Return an attribute, or the constant input that took its place in a later opset."""
        if (tensor := self.input(name)) is not None:
            if not tensor.is_constant:
                raise LostError
            return tensor.spread().tolist()
        given = [it for it in self.node.attribute if it.name == name]
        if not given and self.schema and name in (formals := self.schema.attributes):
            given = [it for it in [formals[name].default_value] if it.type]
        return onnx.helper.get_attribute_value(given[0]) if given else default

    def integer(self, name: str, default: int | None = None) -> int:
        """Return a setting that is one integer. Without a default, it must be there."""
        return _checked(self.setting(name, default), int)

    def integers(self, name: str) -> list[int]:
        """Return a setting that is a list of integers, which is empty if it is left out."""
        return [_checked(it, int) for it in _checked(self.setting(name) or [], list)]

    def real(self, name: str) -> float:
        return _checked(self.setting(name), float)

    def reals(self, name: str) -> list[float]:
        """Return a setting that is a list of numbers, which is empty if it is left out."""
        return [float(it) for it in _checked(self.setting(name) or [], list)]

    def text(self, name: str, default: bytes | None = None) -> bytes:
        return _checked(self.setting(name, default), bytes)

    def graph(self, name: str) -> onnx.GraphProto:
        return _checked(self.setting(name), onnx.GraphProto)

    def numbers(self, name: str) -> Tensor | None:
        """Return an attribute or an input as a tensor, which need not be constant."""
        if (tensor := self.input(name)) is not None or (setting := self.setting(name)) is None:
            return tensor
        grid = np.array(setting, np.float32)
        return Tensor(grid, grid.shape)

    def site(self, cells: Sequence[Cell] = (), tensors: Sequence[Tensor] = ()) -> ModelSite:
        names = [self._name(it) for it in tensors] or [self._name(it) for it in self.inputs[:1]]
        labels = tuple(_label(it, names[min(at, len(names) - 1)]) for at, it in enumerate(cells))
        return ModelSite(self.where, labels or self._labels, (*cells,))

    def grid(self, tensor: Tensor) -> np.ndarray:
        """Return a tensor's cells, with a bare number for each entry of a constant."""
        if not tensor.is_constant:
            return tensor.grid
        if tensor.is_size:
            return grid_of([Number(None)], (1,) * tensor.grid.ndim)
        if tensor.size > MOST_COLUMNS:
            return grid_of([WEIGHTS], (1,) * len(tensor.sizes))
        grid = narrowed(tensor.grid)
        self.budget.spend(grid.size)
        numbers = {it: self._number(tensor, it) for it in set(grid.flat) if it == it}
        return grid_of([numbers.get(it) or Number(math.nan) for it in grid.flat], grid.shape)

    def flat(self, tensors: Iterable[Tensor]) -> list[Cell]:
        """Return the distinct cells of those tensors that are not constant."""
        grids = [it.grid for it in tensors if not it.is_constant]
        self.budget.spend(sum(it.size for it in grids))
        return distinct(cell for it in grids for cell in it.flat)

    def each(self, operation: Callable[..., Cell], *tensors: Tensor) -> Tensor:
        """Broadcast, and apply `operation(site, *cells)` once to each column."""
        grids = list(map(self.grid, tensors))
        for at, tensor in enumerate(tensors):
            shape = np.broadcast_shapes(*(it.shape for it in grids))
            if math.prod(shape) <= max(_MOST_PAIRS, *(it.size for it in grids)):
                break
            grids[at] = self.mixed(tensor).grid
        rows = list(zip(*(widened(it, shape).flat for it in grids), strict=True))
        self.budget.spend(len(rows))
        unique = distinct(rows)
        results = {row: operation(self.site(row, tensors), *row) for row in unique}
        return Tensor(grid_of([results[it] for it in rows], shape), broadcast(tensors))

    def binary(self, operation: str, left: Tensor, right: Tensor) -> Tensor:
        return self.each(lambda site, a, b: self.cells.binary(operation, a, b, site), left, right)

    def joined(
        self,
        tensor: Tensor,
        axes: Iterable[int] | None,
        join: Callable[[ModelSite, list[Cell]], Cell],
    ) -> Tensor:
        """Join the cells along the axes into one, and keep the axes. `join` gets them in order."""
        grid = self.grid(tensor)
        if axes is None or grid.size == 1:
            along = list(range(grid.ndim))
        else:
            along = sorted({tensor.axis(it) for it in axes})
        shape = [1 if at in along else size for at, size in enumerate(grid.shape)]
        moved = np.moveaxis(grid, along, range(grid.ndim - len(along), grid.ndim))
        self.budget.spend(grid.size)
        rows = list(map(tuple, moved.reshape(math.prod(shape), -1 if grid.size else 0)))
        results = {
            row: join(self.site(distinct(row), [tensor]), list(row) or [Number(0.0)])
            for row in distinct(rows)
        }
        return Tensor(grid_of([results[it] for it in rows], shape), tensor.shape)

    def mixed(self, tensor: Tensor, axes: Iterable[int] | None = None) -> Tensor:
        """Merge the columns along the axes, for an operation that loses track of them."""
        doubt = "columns of different units are mixed in a way that is not followed"
        return self.joined(tensor, axes, lambda site, row: self.cells.either(row, site, doubt))

    def _name(self, tensor: Tensor | None) -> str:
        return self._names.get(tensor, "…")

    def _number(self, tensor: Tensor, number: np.generic) -> Number:
        if tensor.grid.dtype.kind in "SU":
            return Number(None)
        value, tolerance = as_written(number)
        shown = self.operands[:_MOST_SHOWN]
        labels = [str(Number(value)) if it is tensor else self._name(it) for it in shown]
        if tensor not in shown:
            labels.append(str(Number(value)))
        at = [*shown, tensor].index(tensor)
        return Number.of(
            value, ModelSite(self.where, tuple(labels), (), at, tensor.name), tolerance
        )


def broadcast(tensors: Sequence[Tensor]) -> Shape | None:
    shapes = [it.shape for it in tensors if it.shape is not None]
    if len(shapes) < len(tensors):
        return None
    rank = max(map(len, shapes))
    sizes = [{it[at] for it in shapes if len(it) >= -at} - {1} for at in range(-rank, 0)]
    # An open axis takes the size of the one that it meets.
    return tuple(min(it, default=1) for it in sizes)


def _checked(setting: object, kind: type[_Kind]) -> _Kind:
    """Return a setting of this type. Any other raises, which leaves the node without a rule."""
    if not isinstance(setting, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(setting).__name__}")
    return setting


def _label(cell: Cell, name: str) -> str:
    if isinstance(cell, Number) and cell.value is not None:
        return str(cell)
    return cell.name if isinstance(cell, Op) and cell.name else name
