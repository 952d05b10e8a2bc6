"""Operators that work on each position by itself."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import onnx

from unitsentinel.frontends.onnx.calls import NodeCall, broadcast
from unitsentinel.frontends.onnx.cells import Cell, Learned
from unitsentinel.frontends.onnx.fitting import Affine
from unitsentinel.frontends.onnx.sites import ModelSite
from unitsentinel.frontends.onnx.tensors import (
    MOST_COLUMNS,
    MOST_FOLDED,
    Tensor,
    as_written,
    narrowed,
)
from unitsentinel.ir.arithmetic import COUNT
from unitsentinel.ir.values import Number, Op
from unitsentinel.literals import known
from unitsentinel.literals.inference import is_offset

NodeRule: TypeAlias = Callable[[NodeCall], Tensor | list[Tensor]]

_SUMS = ("add", "subtract")
_MOST_TARGETS = 16
"""A wider constant that scales a learned value is weights, and not a scaler of the outputs."""


def _divide(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if left.dtype.kind not in "iu":
        return np.asarray(left / right)
    return np.asarray((left - np.fmod(left, right)) // right)


_FOLDS: dict[str, Callable[..., np.ndarray]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": _divide,
}


def folded(function: Callable[..., np.ndarray], *tensors: Tensor) -> Tensor | None:
    """Work out sizes, indices and vectors. Single floats stay bare numbers, which may convert."""
    if not all(it.is_constant and it.size <= MOST_FOLDED for it in tensors):
        return None
    is_size = any(it.is_size for it in tensors)
    if not is_size and any(it.size > MOST_COLUMNS for it in tensors):
        return None
    grids = [it.grid for it in tensors]
    shape = np.broadcast_shapes(*(it.shape for it in grids))
    is_single = math.prod(shape) == 1 and any(it.dtype.kind not in "iub" for it in grids)
    if (is_single and not is_size) or math.prod(shape) > MOST_FOLDED:
        return None
    with np.errstate(all="ignore"):
        grid = np.asarray(function(*grids))
    if _hides_stand_in(grid, tensors):
        return None
    return Tensor(grid, broadcast(tensors), is_size=is_size)


def _hides_stand_in(result: np.ndarray, operands: Sequence[Tensor]) -> bool:
    """Return whether a small result, as of `n % 3`, may depend on an open axis's size."""
    size = np.abs(result.astype(float))
    for tensor in (it for it in operands if it.is_size):
        given = np.abs(tensor.grid.astype(float))
        hidden = (given > MOST_COLUMNS) & (size <= MOST_COLUMNS) & (2 * size < given)
        for other in operands if result.dtype == bool else ():
            # Every size compares alike with a negative number.
            hidden = hidden & (other is tensor or other.grid >= 0)
        if hidden.any():
            return True
    return False


def _converts(operation: str, tensor: Tensor) -> bool:
    """Return whether it is one float that may convert, and so must not be folded into a size."""
    is_single = tensor.is_constant and tensor.size == 1 and not tensor.is_size
    if not is_single or tensor.grid.dtype.kind in "iub":
        return False
    return is_conversion(operation, as_written(tensor.grid.flat[0])[0])


def folding(function: Callable[..., np.ndarray], rule: NodeRule) -> NodeRule:
    return lambda call: folded(function, *call.operands) or rule(call)


def is_conversion(operation: str, number: float) -> bool:
    if operation in _SUMS:
        return is_offset(number) or is_offset(-number)
    size = abs(number)
    return 0 < size < math.inf and (size in (10, 0.1) or known.is_rounding(size))


def is_literal(operation: str, constant: Tensor) -> bool:
    """Return whether a constant seems to be written by hand, and not fitted.

    It is if it is one number, or if most of its entries are conversions or do nothing. A typo among
    those then shows.
    """
    if (grid := narrowed(constant.grid)).size == 1:
        return True
    numbers = [as_written(it)[0] for it in grid.flat]
    idle = (0,) if operation in _SUMS else (0, 1, -1)
    return 2 * sum(it in idle or is_conversion(operation, it) for it in numbers) > len(numbers)


def combined(
    call: NodeCall, operation: str, left: Tensor, right: Tensor, fitted: bool = False
) -> Tensor:
    """Add, subtract, multiply or divide. With `fitted`, a constant is known to be a scaler's."""
    pairs = ((left, right), (right, left))
    is_kept = any(size.is_size and _converts(operation, it) for size, it in pairs)
    if not is_kept and (constant_result := folded(_FOLDS[operation], left, right)):
        return constant_result
    cells = call.cells
    constant, other = (left, right) if left.is_constant else (right, left)
    if operation == "divide" and right.is_size and not left.is_constant:
        right = Tensor.of(cells.draft.constant(COUNT, cells.draft.one, call.site()), right.shape)
    if other.is_constant or not constant.is_constant or constant.is_size:
        return call.binary(operation, left, right)
    is_learned = all(isinstance(it, Learned) for it in other.grid.flat)
    if is_learned and constant.size > _MOST_TARGETS:
        return Tensor(other.grid, broadcast((left, right)))
    if constant.size > MOST_COLUMNS:
        return Tensor.of(cells.layer(call.flat([other]), call.site()), broadcast((left, right)))
    fitted = fitted or not is_literal(operation, constant)
    # A scaler of one column has constants of one entry, and is known by having both halves.
    may_pair = bool(constant.shape) and math.prod(constant.sizes) == 1
    rule = functools.partial(_with_constant, call, operation, constant is left, fitted, may_pair)
    return call.each(rule, left, right)


def _with_constant(
    call: NodeCall,
    operation: str,
    first: bool,
    fitted: bool,
    may_pair: bool,
    site: ModelSite,
    *pair: Cell,
) -> Cell:
    """Combine a cell with one number of a constant, as a literal or as half of a scaler."""
    cells, (constant, cell) = call.cells, pair if first else pair[::-1]
    number = constant.value if isinstance(constant, Number) else None
    if number is None or (first and operation == "divide"):
        return (
            cells.layer([cell], site) if fitted else cells.binary(operation, pair[0], pair[1], site)
        )
    may_pair = may_pair and not is_conversion(operation, number)
    if isinstance(cell, Op) and cell in cells.affine and cell.operation != "scaler":
        fitted = fitted or (may_pair and (cell.operation in _SUMS) != (operation in _SUMS))
    elif isinstance(cell, Learned) or cell in cells.affine:
        fitted = True
    if fitted:
        return cells.scaled(cell, operation, number, site, first)
    result = cells.binary(operation, pair[0], pair[1], site)
    if may_pair and isinstance(cell, Op) and isinstance(result, Op):
        cells.affine[result] = Affine(cell).then(operation, number, is_first=first)
    return result


def arithmetic(operation: str) -> NodeRule:
    return lambda call: functools.reduce(
        functools.partial(combined, call, operation), call.operands
    )


def keeping(operation: str, name: str | None = None) -> NodeRule:
    return lambda call: call.each(
        lambda site, *row: call.cells.agreeing(operation, row, site, name), *call.operands
    )


def plain(operation: str, name: str | None = None) -> NodeRule:
    """Return the rule for an operation with a plain result. A `function` gets the node's name."""

    def rule(call: NodeCall) -> Tensor:
        attribute = name or (call.node.op_type if operation == "function" else None)
        return call.each(
            lambda site, *row: call.cells.function(operation, row, site, attribute), *call.operands
        )

    return rule


def unbounded(rule: NodeRule) -> NodeRule:
    """Wrap the rule of a function with no fixed range, so that a learned value stays learned."""

    def kept(call: NodeCall) -> Tensor | list[Tensor]:
        is_learned = all(isinstance(it, Learned) for it in call.grid(call.first).flat)
        return call.first if is_learned else rule(call)

    return kept


def negate(call: NodeCall) -> Tensor:
    def single(site: ModelSite, cell: Cell) -> Cell:
        if isinstance(cell, Number):
            return Number(cell.value and -cell.value, cell.factors, cell.tolerance)
        return call.cells.agreeing("negate", [cell], site)

    return call.each(single, call.first)


def raised(call: NodeCall, tensor: Tensor, exponent: float) -> Tensor:
    return folded(lambda it: it**exponent, tensor) or call.each(
        lambda site, it: call.cells.power(it, Number(exponent), site), tensor
    )


def power(call: NodeCall) -> Tensor:
    return call.each(lambda site, base, it: call.cells.power(base, it, site), *call.operands)


def remainder(call: NodeCall) -> Tensor:
    function = np.fmod if call.setting("fmod") else np.mod
    return folded(function, *call.operands) or call.each(
        lambda site, *pair: call.cells.agreeing("remainder", pair, site), *call.operands
    )


def relu(call: NodeCall) -> Tensor:
    return call.each(
        lambda site, it: call.cells.agreeing("maximum", [it, Number(0.0)], site), call.first
    )


def leaky(call: NodeCall) -> Tensor:
    """Follow a leaky rectifier, whose slope is a plain number whether or not it is learned."""
    cells = call.cells

    def single(site: ModelSite, cell: Cell, *slope: Cell) -> Cell:
        lower = cells.binary("multiply", cell, (*slope, Number(None))[0], site)
        return cells.agreeing("maximum", [cell, lower], site)

    return call.each(single, call.first, *(it for it in call.operands[1:] if call.flat([it])))


def bounded(operation: str, *names: str) -> NodeRule:
    """Return the rule for an operator whose named thresholds or fillings have its input's unit."""

    def rule(call: NodeCall) -> Tensor:
        bounds = filter(None, map(call.numbers, names))
        return call.each(
            lambda site, *row: call.cells.agreeing(operation, row, site) if row[1:] else row[0],
            call.first,
            *bounds,
        )

    return rule


def binarize(call: NodeCall) -> Tensor:
    threshold = call.numbers("threshold")
    assert threshold is not None
    return call.each(
        lambda site, *pair: call.cells.function("compare", pair, site, ">"), call.first, threshold
    )


def tests_itself(call: NodeCall) -> Tensor:
    """Follow a test for missing or infinite values, which does not depend on their unit."""
    return call.each(
        lambda site, it: call.cells.function("compare", [it, it], site, "!="), call.first
    )


def where(call: NodeCall) -> Tensor:
    condition, *branches = call.operands

    def single(site: ModelSite, test: Cell, *pair: Cell) -> Cell:
        if isinstance(test, Number) and test.value is not None:
            return pair[not test.value]
        return call.cells.select(test, pair, site)

    return call.each(single, condition, *branches)


def cast(call: NodeCall) -> Tensor:
    source, target = call.first, call.integer("to", 0) or call.operands[-1].element_type
    if not target or target == source.element_type or target == onnx.TensorProto.STRING:
        return source
    dtype = onnx.helper.tensor_dtype_to_np_dtype(target)
    if source.is_constant:
        # A float keeps its type, which says how exactly it was written.
        is_kept = source.size > MOST_COLUMNS or source.grid.dtype.kind not in "iub"
        if is_kept and not source.is_size and dtype.kind not in "iub":
            return source.retyped(target)
        with np.errstate(all="ignore"):
            return source.like(source.grid.astype(dtype), source.shape)
    if dtype.kind == "b":
        return call.each(
            lambda site, it: call.cells.function("compare", [it, Number(0.0)], site, "!="), source
        )
    was_float = source.element_type in (1, 10, 11, 16)
    if dtype.kind in "iu" and was_float:
        return call.each(lambda site, it: call.cells.agreeing("floor", [it], site), source)
    return source


def same(call: NodeCall) -> list[Tensor]:
    """Pass the first input on unchanged. Any further output is a mask."""
    return [call.first, *(Tensor.of(Number(None)) for _ in call.shapes[1:])]


def clip(call: NodeCall) -> Tensor:
    clipped = call.first
    for operation, name in (("maximum", "min"), ("minimum", "max")):
        if bound := call.numbers(name):
            rule = functools.partial(call.cells.agreeing, operation)
            clipped = call.each(lambda site, *pair, rule=rule: rule(pair, site), clipped, bound)
    return clipped
