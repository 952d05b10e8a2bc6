"""Operators that move values about. The same code moves a constant's numbers and a grid's cells."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from unitsentinel.frontends.onnx.calls import NodeCall
from unitsentinel.frontends.onnx.cells import WEIGHTS, Cell
from unitsentinel.frontends.onnx.rules.elementwise import NodeRule
from unitsentinel.frontends.onnx.sites import ModelSite
from unitsentinel.frontends.onnx.tensors import (
    ANY,
    MOST_COLUMNS,
    LostError,
    Shape,
    Tensor,
    aligned,
    grid_of,
    narrowed,
    widened,
)
from unitsentinel.ir.values import Number, Op

_TO_THE_END = 2**31 - 1
"""A bound from here up is no size, but how exporters write an open end."""
_COPYING_MODES: dict[str, Literal["edge", "reflect", "wrap"]] = {
    "edge": "edge",
    "reflect": "reflect",
    "wrap": "wrap",
}
"""numpy's name for each mode of `Pad` that copies values from the tensor itself."""


def moving(rule: NodeRule, *more: str) -> NodeRule:
    """Wrap a rule that moves the first input and those named in `more`.

    The other inputs say where the values go. If that cannot be followed, all of the values that
    move must have one unit.
    """

    def moved(call: NodeCall) -> Tensor | list[Tensor]:
        data = [call.first, *filter(None, map(call.input, more))]
        others = [it for it in call.operands if it not in data]
        for cell in call.flat(others):
            call.cells.control(cell, call.site())
        source = call.first
        if source.is_constant and source.size > MOST_COLUMNS and not source.is_size:
            source = Tensor.of(WEIGHTS)
        if source.size != 1 or data[1:]:
            try:
                return rule(call)
            except LostError:
                source = lost(call, data)
        return [source.like(source.grid.reshape(()), it) for it in call.shapes]

    return moved


def lost(call: NodeCall, tensors: Sequence[Tensor] = ()) -> Tensor:
    cells = [cell for it in tensors or [call.first] for cell in call.grid(it).flat]
    return call.mixed(Tensor(grid_of(cells, [len(cells)]), None))


def zeroing(rule: NodeRule) -> NodeRule:
    """Wrap a rule that may bring in zeros. They fit any unit, but blur a bare number's value."""

    def zeroed(call: NodeCall) -> Tensor:
        def single(site: ModelSite, cell: Cell) -> Cell:
            is_number = isinstance(cell, Number)
            return call.cells.either([cell, Number(0.0)], site) if is_number else cell

        outputs = rule(call)
        return call.each(single, _first(outputs))

    return zeroed


def _first(outputs: Tensor | list[Tensor]) -> Tensor:
    return outputs[0] if isinstance(outputs, list) else outputs


def shuffle(_call: NodeCall) -> Tensor:
    raise LostError


def masked(call: NodeCall) -> Tensor:
    return call.first


def expand(call: NodeCall) -> Tensor:
    return call.first.like(call.first.grid, call.shapes[0])


def transpose(call: NodeCall) -> Tensor:
    return call.first.like(call.first.grid.transpose(call.integers("perm") or None), call.shape)


def reshape(call: NodeCall) -> Tensor:
    return reshaped(call.first, call.shape)


def reshaped(source: Tensor, shape: Shape) -> Tensor:
    """Return the tensor in another shape.

    A new axis varies unless its digit of the flat index lies clear of the axes that varied.
    """
    if math.prod(shape) != math.prod(source.sizes):
        raise LostError
    if source.grid.shape == source.sizes or not math.prod(shape):
        return source.like(source.spread().reshape(shape), shape)
    old = list(zip(_strides(source.sizes), source.grid.shape, strict=True))
    new = [
        (step, size)
        if any(width > 1 and low % (step * size) and step % (low * width) for low, width in old)
        else (0, 1)
        for step, size in zip(_strides(shape), shape, strict=True)
    ]
    flat = widened(np.zeros((), np.int64), [size for _, size in new])
    axes: tuple[np.ndarray, ...] = np.indices(flat.shape, sparse=True)
    for (step, _), positions in zip(new, axes, strict=True):
        flat = flat + step * positions
    index = tuple(flat // low % width if width > 1 else flat * 0 for low, width in old)
    return source.like(source.grid[index], shape)


def _strides(shape: Shape) -> list[int]:
    return [math.prod(shape[at + 1 :]) for at in range(len(shape))]


def slice_(call: NodeCall) -> Tensor:
    source = call.first
    axes: Sequence[int] = call.integers("axes")
    try:
        starts, ends = call.integers("starts"), call.integers("ends")
        steps = call.integers("steps") or [1] * len(starts)
    except LostError:
        return _cut_at_run_time(call, axes or range(len(source.sizes)))
    axes, index = axes or range(len(starts)), [slice(None)] * len(source.sizes)
    is_sized = not source.is_constant and any(it.is_size for it in call.operands)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        if source.grid.shape[axis] > 1:
            if is_sized and any(MOST_COLUMNS < abs(it) < _TO_THE_END for it in (start, end)):
                return _cut_at_run_time(call, axes)
            index[axis] = slice(max(start, -source.sizes[axis]), end, step)
    return source.like(source.grid[tuple(index)], call.shape)


def _cut_at_run_time(call: NodeCall, axes: Sequence[int]) -> Tensor:
    cut = set(map(call.first.axis, axes))
    shape = [ANY if at in cut else size for at, size in enumerate(call.first.sizes)]
    return Tensor(call.mixed(call.first, cut).grid, shape)


def split(call: NodeCall) -> list[Tensor]:
    axis = call.first.axis(call.integer("axis"))
    if None in call.shapes and (widths := call.input("split")) and widths.is_constant:
        return pieces(call.first, axis, call.integers("split"))
    if call.first.grid.shape[axis] == 1:
        return [call.first.like(call.first.grid, it) for it in call.shapes]
    shapes = [it for it in call.shapes if it is not None]
    return pieces(call.first, axis, [it[axis] for it in shapes])


def pieces(source: Tensor, axis: int, widths: Sequence[int]) -> list[Tensor]:
    if sum(widths) != source.sizes[axis]:
        raise LostError
    grids = [source.grid] * len(widths)
    if source.grid.shape[axis] > 1:
        grids = np.split(source.grid, list(itertools.accumulate(widths[:-1])), axis)
    before, after = source.sizes[:axis], source.sizes[axis + 1 :]
    return [source.like(it, (*before, at, *after)) for it, at in zip(grids, widths, strict=True)]


def concat(call: NodeCall) -> Tensor:
    return side_by_side(call, call.operands, call.integer("axis", 1))


def side_by_side(call: NodeCall, tensors: Sequence[Tensor], axis: int) -> Tensor:
    is_constant = all(it.is_constant and (it.is_size or it.size <= MOST_COLUMNS) for it in tensors)
    if not is_constant:
        tensors = [Tensor(call.grid(it), it.shape) for it in tensors]
    try:
        axis, shape = tensors[0].axis(axis), list(tensors[0].sizes)
        shape[axis] = sum(it.sizes[axis] for it in tensors)
        if not is_constant and len(cells := call.flat(tensors)) == 1:
            return Tensor.of(cells[0], shape)
        widths = [max(it) for it in zip(*(it.grid.shape for it in tensors), strict=True)]
        # Positions along an open axis are not followed, so there is no need to lay them out.
        is_open = not is_constant and shape[axis] > MOST_COLUMNS
        lengths = [(it.grid.shape if is_open else it.sizes)[axis] for it in tensors]
        widened(np.zeros(()), [*widths[:axis], sum(lengths), *widths[axis + 1 :]])
        grids = [
            widened(it.grid, [*widths[:axis], length, *widths[axis + 1 :]])
            for it, length in zip(tensors, lengths, strict=True)
        ]
    except LostError:
        return Tensor.of(lost(call, tensors).grid.item(), call.shapes[0])
    joined = Tensor(np.concatenate(grids, axis), shape, is_size=any(it.is_size for it in tensors))
    return call.mixed(joined, [axis]) if is_open else joined


def tile(call: NodeCall) -> Tensor:
    source = call.first
    counts = [
        count if width > 1 else 1
        for count, width in zip(call.integers("repeats"), source.grid.shape, strict=True)
    ]
    widened(np.zeros(()), [a * b for a, b in zip(counts, source.grid.shape, strict=True)])
    return source.like(np.tile(source.grid, counts), call.shape)


def pad(call: NodeCall) -> Tensor:
    """Follow `Pad`. A filling that is no column of its own takes the unit of its neighbours."""
    source, amounts = call.first, call.integers("pads")
    filling = call.numbers("constant_value") or call.numbers("value")
    axes = call.integers("axes") or range(len(source.sizes))
    widths = dict(
        zip(
            map(source.axis, axes),
            zip(amounts[: len(axes)], amounts[len(axes) :], strict=True),
            strict=True,
        )
    )
    mode = call.text("mode").decode()
    fill = call.grid(filling).item() if filling and filling.size else Number(0.0)
    source = Tensor(call.grid(source), source.shape)
    if mode == "constant" and any(
        max(widths[at]) > 0 and source.grid.shape[at] == 1 for at in widths
    ):
        doubt = "a filling in another unit is not followed" if isinstance(fill, Op) else None
        source = call.each(lambda site, it: call.cells.either([it, fill], site, doubt), source)
    grid = source.grid
    for axis, (before, after) in widths.items():
        if (size := grid.shape[axis]) > 1:
            kept = np.arange(max(-before, 0), size - max(-after, 0))
            margins = (max(before, 0), max(after, 0))
            widened(
                grid.take([0], axis),
                [*grid.shape[:axis], size + sum(margins), *grid.shape[axis + 1 :]],
            )
            if mode == "constant":
                positions = np.pad(kept, margins, constant_values=size)
            else:
                positions = np.pad(kept, margins, _COPYING_MODES[mode])
            filled = np.concatenate([grid, np.full_like(grid.take([0], axis), fill)], axis)
            grid = filled.take(positions, axis)
    return Tensor(grid, call.shape)


def resize(call: NodeCall) -> Tensor:
    """Follow `Resize`, which blends values along each scaled axis, even if its size stays."""
    source, policy = call.first, call.setting("keep_aspect_ratio_policy", b"stretch")
    if call.text("coordinate_transformation_mode", b"").startswith(b"tf_"):
        raise LostError
    axes, scales = call.integers("axes") or range(len(source.sizes)), call.reals("scales")
    if scales:
        scaled = [at for at, it in zip(axes, scales, strict=True) if it != 1]
    else:
        scaled = [at for at in axes if policy != b"stretch" or source.sizes[at] != call.shape[at]]
    return Tensor(call.mixed(source, scaled).grid, call.shape)


def looking_up(rule: NodeRule) -> NodeRule:
    """Wrap a rule so that a constant table which is indexed by data counts as an embedding."""

    def looked_up(call: NodeCall) -> Tensor | list[Tensor]:
        table, index = call.operands[:2]
        if table.is_constant and not table.is_size and not index.is_constant:
            return Tensor.of(call.cells.layer(call.flat([index]), call.site()), call.shapes[0])
        return moving(rule)(call)

    return looked_up


def gather(call: NodeCall) -> Tensor:
    return gathered(call, call.first, call.operands[1], call.integer("axis"))


def gathered(call: NodeCall, source: Tensor, index: Tensor, axis: int) -> Tensor:
    axis = source.axis(axis)
    if not index.is_constant:
        source = call.mixed(source, [axis])
    before, after = source.grid.shape[:axis], source.grid.shape[axis + 1 :]
    shape = (*source.sizes[:axis], *index.sizes, *source.sizes[axis + 1 :])
    if source.grid.shape[axis] == 1:
        return source.like(source.grid.reshape(*before, *[1] * len(index.sizes), *after), shape)
    widened(np.zeros(()), [*before, index.size, *after])
    return source.like(source.grid.take(index.grid, axis), shape)


def extract_features(call: NodeCall) -> Tensor:
    source, index = call.operands
    flat = reshaped(index, (math.prod(index.sizes),))
    features = gathered(call, source, flat, -1)
    return features if len(source.sizes) > 1 else reshaped(features, (1, *features.sizes))


def _positions(source: Tensor, index: Tensor) -> tuple[np.ndarray, ...]:
    """Return the indices into each leading axis of the source."""
    if not index.is_constant or index.sizes[-1] > len(source.sizes):
        raise LostError
    return tuple(np.moveaxis(index.spread([-1]), -1, 0))


def gather_nd(call: NodeCall) -> Tensor:
    source, index = call.operands
    if call.setting("batch_dims"):
        raise LostError
    pairs = zip(_positions(source, index), source.grid.shape, strict=False)
    positions = tuple(it * (width > 1) for it, width in pairs)
    widened(np.zeros(()), [positions[0].size, *source.grid.shape[len(positions) :]])
    return source.like(source.grid[positions], call.shape)


def gather_elements(call: NodeCall) -> Tensor:
    source, index = call.operands
    axis = source.axis(call.integer("axis"))
    if not index.is_constant:
        source = call.mixed(source, [axis])
    cut = tuple(slice(None if at == axis else size) for at, size in enumerate(index.sizes))
    grid = source.grid[cut]
    if grid.shape[axis] > 1:
        widened(np.zeros(()), list(map(max, grid.shape, index.grid.shape)))
        grid = np.take_along_axis(grid, index.grid, axis)
    return source.like(grid, index.shape)


def _scattered(call: NodeCall) -> tuple[Tensor, Tensor, Tensor]:
    source, index, updates = call.operands
    if not index.is_constant or call.setting("reduction", b"none") != b"none":
        raise LostError
    return Tensor(call.grid(source), source.shape), index, Tensor(call.grid(updates), updates.shape)


def scatter_nd(call: NodeCall) -> Tensor:
    source, index, updates = _scattered(call)
    depth, lead = index.sizes[-1], len(index.sizes) - 1
    positions = tuple(widened(it, index.sizes[:-1]) for it in _positions(source, index))
    rest = np.broadcast_shapes(
        source.grid.shape[depth:], aligned(updates.grid, len(updates.sizes)).shape[lead:]
    )
    grid = widened(source.grid, (*source.sizes[:depth], *rest)).copy()
    grid[positions] = updates.grid
    return Tensor(grid, source.shape)


def scatter_elements(call: NodeCall) -> Tensor:
    source, index, updates = _scattered(call)
    axis = source.axis(call.integer("axis"))
    widths = list(map(max, source.grid.shape, narrowed(index.grid).shape, updates.grid.shape))
    partial = [at for at, size in enumerate(index.sizes) if size != source.sizes[at] or at == axis]
    shape = [source.sizes[at] if at in partial else it for at, it in enumerate(widths)]
    written = [index.sizes[at] if at in partial else it for at, it in enumerate(widths)]
    grid, positions = widened(source.grid, shape).copy(), list(np.indices(written, sparse=True))
    positions[axis] = widened(narrowed(index.grid), written)
    grid[tuple(positions)] = updates.grid
    return Tensor(grid, source.shape)


def scattering(rule: NodeRule) -> NodeRule:
    """Wrap the rule of a scatter. Updates that multiply are factors, so all must be plain."""

    def scattered(call: NodeCall) -> Tensor | list[Tensor]:
        if call.setting("reduction") == b"mul":
            raise LostError
        outputs = moving(rule, "updates")(call)
        if call.setting("reduction") != b"add":
            return outputs
        total = functools.partial(call.cells.agreeing, "sum")
        return call.each(lambda site, it: total([it], site), _first(outputs))

    return scattered
