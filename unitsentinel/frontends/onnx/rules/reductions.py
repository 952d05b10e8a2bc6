"""Operators that combine the values along some axes."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from unitsentinel.frontends.onnx.calls import Call
from unitsentinel.frontends.onnx.fitting import Cells
from unitsentinel.frontends.onnx.rules.elementwise import Rule
from unitsentinel.frontends.onnx.sites import At
from unitsentinel.frontends.onnx.tensors import MOST_COLUMNS, LostError, Tensor, distinct
from unitsentinel.ir.values import Number, Op
from unitsentinel.ir.values import Operand as Value

Join: TypeAlias = Callable[[Cells, At, list[Value], int | None], Value]
"""Takes the cells, and how many positions each stands for, if that is known."""


def among(operation: str) -> Join:
    return lambda cells, site, row, _: cells.agreeing(operation, distinct(row), site)


def total(cells: Cells, site: At, row: list[Value], each: int | None) -> Value:
    terms = distinct(row)
    wholes = {isinstance(it, Op) and it.operation == "column" and it.operands for it in terms}
    if terms[2:] and len(wholes) == 1 and all(wholes):
        return cells.summed(cells.either(terms, site), each and each * len(row), site)
    found = functools.reduce(lambda a, b: cells.binary("add", a, b, site), terms)
    if each == 1 and len(terms) == len(row):
        return found
    count = None if terms[1:] else each and each * len(row)
    return Number(None) if isinstance(found, Number) else cells.summed(found, count, site)


def product(cells: Cells, site: At, row: list[Value], each: int | None) -> Value:
    if each is None:
        made = cells.function("function", distinct(row), site, "a product over an open axis")
        return cells.doubted(made, "the number of factors in this product is not followed")
    powers = [
        it if count * each == 1 else cells.power(it, Number(float(count * each)), site)
        for it, count in Counter(row).items()
    ]
    return functools.reduce(lambda a, b: cells.binary("multiply", a, b, site), powers)


def squares(cells: Cells, site: At, row: list[Value], _each: int | None) -> Value:
    return cells.power(cells.agreeing("hypot", distinct(row), site), Number(2.0), site)


def of_plain(name: str) -> Join:
    return lambda cells, site, row, _: cells.function("function", distinct(row), site, name)


def position(cells: Cells, site: At, row: list[Value], _each: int | None) -> Value:
    best = cells.agreeing("maximum", distinct(row), site)
    return cells.function("compare", [best, best], site, "==")


def along(call: Call, tensor: Tensor, axes: Sequence[int] | None, join: Join) -> Tensor:
    """It keeps the axes and the shape. None is for all axes."""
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


def _dropped(call: Call, found: Tensor, axes: Sequence[int] | None) -> Tensor:
    if found.shape is None or found.grid.size == 1:
        return Tensor.of(found.grid.item(), call.shapes[0])
    kept = call.setting("keepdims", 1) or axes is None
    grid = found.grid if kept else found.grid.squeeze(tuple(axes or ()))
    return Tensor(grid, call.shapes[0])


def reducing(join: Join, fold: Callable[..., Any] | None = None) -> Rule:
    def rule(call: Call) -> Tensor:
        source, axis = call.first, call.setting("axis")
        try:
            axes = [axis] if axis is not None else call.setting("axes") or None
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


def running(join: Join) -> Rule:
    """Each position gets a different number of terms."""

    def rule(call: Call) -> Tensor:
        try:
            source, axes = call.first, np.ravel(call.setting("axis")).tolist()
        except LostError:
            source, axes = call.mixed(call.first), None
        return along(call, source, axes, lambda cells, site, row, _: join(cells, site, row, None))

    return rule


def top(call: Call) -> list[Tensor]:
    axes = [call.setting("axis")]
    for cell in call.flat(call.operands[1:]):
        call.cells.control(cell, call.site())
    found = [along(call, call.first, axes, it) for it in (among("maximum"), position)]
    return [Tensor(it.grid, call.shapes[0]) for it in found]


def pooling(join: Join) -> Rule:
    """Over the axes after the batch and the channels, but for any that the kernel leaves alone."""

    def rule(call: Call) -> list[Tensor]:
        source, kernel = call.first, call.setting("kernel_shape")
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


def across(operation: str, name: str | None = None) -> Rule:
    """A function of plain numbers, in which each position depends on the others along an axis."""

    def rule(call: Call) -> Tensor:
        cells, source = call.cells, call.first
        found = call.each(lambda site, it: cells.function(operation, [it], site, name), source)
        return along(call, found, [call.setting("axis")], _any)

    return rule


def _any(cells: Cells, site: At, row: list[Value], _each: int | None) -> Value:
    return cells.either(row, site)


def hardmax(call: Call) -> Tensor:
    is_flattened = call.schema.since_version < 13
    return along(call, call.first, None if is_flattened else [call.setting("axis")], position)
