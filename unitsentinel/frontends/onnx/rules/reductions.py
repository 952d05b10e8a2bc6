"""Operators that combine the values along some axes."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from unitsentinel.frontends.onnx.calls import NodeCall
from unitsentinel.frontends.onnx.cells import Cell
from unitsentinel.frontends.onnx.fitting import Cells
from unitsentinel.frontends.onnx.rules.elementwise import NodeRule
from unitsentinel.frontends.onnx.sites import ModelSite
from unitsentinel.frontends.onnx.tensors import MOST_COLUMNS, LostError, Tensor, distinct
from unitsentinel.ir.values import Number, Op

Join: TypeAlias = Callable[[Cells, ModelSite, list[Cell], int | None], Cell]
"""Combines a row of cells. It is told how many positions each stands for, if that is known."""


def among(operation: str) -> Join:
    return lambda cells, site, row, _: cells.agreeing(operation, distinct(row), site)


def total(cells: Cells, site: ModelSite, row: list[Cell], each: int | None) -> Cell:
    terms = distinct(row)
    wholes = {isinstance(it, Op) and it.operation == "column" and it.operands for it in terms}
    if terms[2:] and len(wholes) == 1 and all(wholes):
        return cells.summed(cells.either(terms, site), each and each * len(row), site)
    result = functools.reduce(lambda a, b: cells.binary("add", a, b, site), terms)
    if each == 1 and len(terms) == len(row):
        return result
    count = None if terms[1:] else each and each * len(row)
    return Number(None) if isinstance(result, Number) else cells.summed(result, count, site)


def product(cells: Cells, site: ModelSite, row: list[Cell], each: int | None) -> Cell:
    if each is None:
        result = cells.function("function", distinct(row), site, "a product over an open axis")
        return cells.doubted(result, "the number of factors in this product is not followed")
    powers = [
        it if count * each == 1 else cells.power(it, Number(float(count * each)), site)
        for it, count in Counter(row).items()
    ]
    return functools.reduce(lambda a, b: cells.binary("multiply", a, b, site), powers)


def squares(cells: Cells, site: ModelSite, row: list[Cell], _each: int | None) -> Cell:
    return cells.power(cells.agreeing("hypot", distinct(row), site), Number(2.0), site)


def of_plain(name: str) -> Join:
    return lambda cells, site, row, _: cells.function("function", distinct(row), site, name)


def position(cells: Cells, site: ModelSite, row: list[Cell], _each: int | None) -> Cell:
    best = cells.agreeing("maximum", distinct(row), site)
    return cells.function("compare", [best, best], site, "==")


def along(call: NodeCall, tensor: Tensor, axes: Sequence[int] | None, join: Join) -> Tensor:
    """Join the cells along the axes, or along all if they are None. The shape stays as it is."""
    each = None
    if tensor.shape is not None:
        chosen = range(len(tensor.shape)) if axes is None else {tensor.axis(it) for it in axes}
        grid = call.grid(tensor)
        sizes = [tensor.shape[at] for at in chosen if grid.shape[at] == 1]
        each = math.prod(sizes) if max(sizes, default=1) <= MOST_COLUMNS else None
    try:
        return call.joined(tensor, axes, lambda site, row: join(call.cells, site, row, each))
    except LostError:
        return along(call, call.mixed(tensor), None, join)


def _dropped(call: NodeCall, reduced: Tensor, axes: Sequence[int] | None) -> Tensor:
    if reduced.shape is None or reduced.grid.size == 1:
        return Tensor.of(reduced.grid.item(), call.shapes[0])
    kept = call.setting("keepdims", 1) or axes is None
    grid = reduced.grid if kept else reduced.grid.squeeze(tuple(axes or ()))
    return Tensor(grid, call.shapes[0])


def reducing(join: Join, fold: Callable[..., np.ndarray | np.generic] | None = None) -> NodeRule:
    def rule(call: NodeCall) -> Tensor:
        source, axis = call.first, call.setting("axis")
        try:
            axes = [call.integer("axis")] if axis is not None else call.integers("axes") or None
        except LostError:
            source, axes = call.mixed(source), None
            source.shape = None
        if axes is None and call.setting("noop_with_empty_axes") and source is call.first:
            axes = []
        if fold and source.is_size:
            grid = fold(
                source.spread(), axes and tuple(axes), keepdims=bool(call.setting("keepdims"))
            )
            return source.like(np.asarray(grid), np.shape(grid))
        return _dropped(call, along(call, source, axes, join), axes)

    return rule


def running(join: Join) -> NodeRule:
    """Return the rule for a cumulative operator, whose positions differ in their count of terms."""

    def rule(call: NodeCall) -> Tensor:
        try:
            source, axis = call.first, call.setting("axis")
            axes = [axis] if isinstance(axis, int) else call.integers("axis")
        except LostError:
            source, axes = call.mixed(call.first), None
        return along(call, source, axes, lambda cells, site, row, _: join(cells, site, row, None))

    return rule


def top(call: NodeCall) -> list[Tensor]:
    axes = [call.integer("axis")]
    for cell in call.flat(call.operands[1:]):
        call.cells.control(cell, call.site())
    outputs = [along(call, call.first, axes, it) for it in (among("maximum"), position)]
    return [Tensor(it.grid, call.shapes[0]) for it in outputs]


def pooling(join: Join) -> NodeRule:
    """Return the rule that pools along each spatial axis that the kernel spans."""

    def rule(call: NodeCall) -> list[Tensor]:
        source, kernel = call.first, call.integers("kernel_shape")
        axes = None
        if source.shape and (shape := call.shapes[0]):
            axes = [
                at
                for at in range(2, len(shape))
                if not kernel or kernel[at - 2] > 1 or shape[at] != source.shape[at]
            ]
            # A window may hold only columns that agree.
            windowed = [at for at in axes if kernel and kernel[at - 2] < source.sizes[at]]
            source = call.mixed(source, windowed) if windowed else source
        else:
            source = call.mixed(source)
        joins = [join, position][: len(call.shapes)]
        return [Tensor(along(call, source, axes, it).grid, call.shapes[0]) for it in joins]

    return rule


def across(operation: str, name: str | None = None) -> NodeRule:
    """Return the rule for a function of plain numbers that mixes the positions along an axis."""

    def rule(call: NodeCall) -> Tensor:
        cells, source = call.cells, call.first
        result = call.each(lambda site, it: cells.function(operation, [it], site, name), source)
        return along(call, result, [call.integer("axis")], _any)

    return rule


def _any(cells: Cells, site: ModelSite, row: list[Cell], _each: int | None) -> Cell:
    return cells.either(row, site)


def hardmax(call: NodeCall) -> Tensor:
    is_flattened = call.schema is not None and call.schema.since_version < 13
    return along(call, call.first, None if is_flattened else [call.integer("axis")], position)
