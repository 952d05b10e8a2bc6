"""Operators with weights: dense, convolution, normalisation, scalers and whole models."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import onnx

from unitsentinel.frontends.onnx.calls import NodeCall
from unitsentinel.frontends.onnx.cells import WEIGHTS, Cell, Learned
from unitsentinel.frontends.onnx.rules import reductions
from unitsentinel.frontends.onnx.rules.elementwise import NodeRule, combined, is_literal, raised
from unitsentinel.frontends.onnx.rules.movement import lost, reshaped, side_by_side
from unitsentinel.frontends.onnx.tensors import LostError, Tensor


def _is_weights(tensor: Tensor) -> bool:
    return not tensor.is_size and (tensor.is_constant or list(tensor.grid.flat) == [WEIGHTS])


def _is_learned(call: NodeCall, tensors: Sequence[Tensor]) -> bool:
    return all(isinstance(it, Learned) for it in call.flat(tensors))


def _layer(call: NodeCall, tensors: Sequence[Tensor]) -> Cell:
    cells = call.flat(tensors)
    return call.cells.layer(cells, call.site([it for it in cells if it != WEIGHTS]))


def _floats(cell: Cell, shape: Sequence[int] | None) -> Tensor:
    """Return a tensor of floats, for an operator whose schema infers no type."""
    tensor = Tensor.of(cell, shape)
    tensor.element_type = onnx.TensorProto.FLOAT
    return tensor


def fitted(call: NodeCall) -> list[Tensor]:
    cell = _layer(call, call.operands)
    return [Tensor.of(cell, it) for it in call.shapes]


def integer_layer(call: NodeCall) -> list[Tensor]:
    """Follow a product of integers, which has a rule only if it is a fitted layer."""
    pair = call.operands[:2]
    if not (any(map(_is_weights, pair)) or _is_learned(call, pair)):
        raise LostError
    return fitted(call)


def quantize(call: NodeCall) -> list[Tensor]:
    (tensor,) = fitted(call)
    tensor.quantized = call.inputs
    return [tensor]


def dequantize(call: NodeCall) -> Tensor | list[Tensor]:
    """Follow a dequantization. If it undoes a quantization, the original units come back."""
    source, *settings = call.operands
    original, *used = filter(None, source.quantized or [source])
    if len(used) == len(settings) and all(map(_is_same, used, settings)):
        return original.retyped(settings[0].element_type) if original.is_constant else original
    if all(it.is_constant and it.size == 1 and not it.is_size for it in call.operands):
        code, scale, zero, *_ = (*(float(it.grid.flat[0]) for it in call.operands), 0.0)
        return Tensor(np.array((code - zero) * scale, settings[0].grid.dtype), source.shape)
    return fitted(call)


def _is_same(one: Tensor, other: Tensor) -> bool:
    is_read = one.is_constant and other.is_constant
    return one is other or (is_read and np.array_equal(one.grid, other.grid))


def classifier(call: NodeCall) -> list[Tensor]:
    """Follow a classifier, whose labels, scores and probabilities are plain."""
    cell = call.cells.function("function", [_layer(call, call.operands)], call.site(), "classes")
    return [Tensor.of(cell, it) for it in call.shapes]


def regressor(call: NodeCall) -> list[Tensor]:
    if call.setting("post_transform") not in (b"NONE", 0) or call.setting("one_class"):
        return classifier(call)
    targets, shape = (
        call.integer("targets", 0) or call.integer("n_targets", 0) or 1,
        call.first.shape,
    )
    rows = shape and (shape[0] if shape[1:] else 1, targets)
    return [_floats(_layer(call, call.operands), rows or None)]


def weighted(product: Callable[[NodeCall, Tensor, Tensor], Tensor]) -> NodeRule:
    """Return the rule for a product plus a bias. It is a fitted layer if a side is weights."""

    def rule(call: NodeCall) -> Tensor:
        left, right, *bias = call.operands
        if _is_weights(left) or _is_weights(right) or _is_learned(call, [left, right]):
            result = Tensor.of(_layer(call, [left, right]), call.shapes[0])
        else:
            try:
                result = product(call, left, right)
            except LostError:
                result = blended(call, left, right)
            result = _times(call, result, "alpha")
        for tensor in bias:
            if call.node.op_type != "Gemm":
                tensor = lost(call, [tensor]) if not tensor.is_constant else Tensor.of(WEIGHTS)
            if not _is_weights(tensor):
                result = combined(call, "add", result, _times(call, tensor, "beta"))
        return Tensor(result.grid, call.shapes[0])

    return rule


def _times(call: NodeCall, tensor: Tensor, name: str) -> Tensor:
    factor = call.numbers(name)
    if factor is None or factor.grid.item() == 1:
        return tensor
    return combined(call, "multiply", tensor, factor)


def blended(call: NodeCall, *tensors: Tensor) -> Tensor:
    """Return a sum of products, of which each may take any position of each tensor."""
    product, *others = (lost(call, [it]) for it in tensors)
    for other in others:
        product = combined(call, "multiply", product, other)
    return Tensor.of(reductions.along(call, product, None, reductions.total).grid.item())


def matmul(call: NodeCall, left: Tensor, right: Tensor) -> Tensor:
    if call.setting("transA"):
        left = left.like(left.grid.T, left.sizes[::-1])
    if call.setting("transB"):
        right = right.like(right.grid.T, right.sizes[::-1])
    rows = left.sizes if left.sizes[1:] else (1, *left.sizes)
    columns = right.sizes if right.sizes[1:] else (*right.sizes, 1)
    products = call.binary(
        "multiply",
        reshaped(left, (*rows, 1)),
        reshaped(right, (*columns[:-2], 1, *columns[-2:])),
    )
    sums = reductions.along(call, products, [-2], reductions.total)
    return reshaped(Tensor(sums.grid, (*sums.sizes[:-2], 1, sums.sizes[-1])), call.shape)


def einsum(call: NodeCall) -> Tensor | list[Tensor]:
    if any(_is_weights(it) and (call.operands[1:] or it.size > 1) for it in call.operands):
        return fitted(call)
    try:
        return _contracted(call, call.text("equation").decode().replace(" ", ""))
    except LostError:
        return blended(call, *call.operands)


def _contracted(call: NodeCall, equation: str) -> Tensor:
    """Follow an `Einsum` by position, which needs each operand's letters to be distinct."""
    terms, kept = _spelled_out(equation, [len(it.sizes) for it in call.operands])
    if any(len(set(it)) < len(it) for it in terms):
        raise LostError
    order = list(dict.fromkeys(kept + "".join(terms)))
    factors = []
    for term, tensor in zip(terms, call.operands, strict=True):
        sizes = dict(zip(term, tensor.sizes, strict=True))
        grid = call.grid(tensor).transpose([term.index(it) for it in order if it in term])
        absent = tuple(at for at, it in enumerate(order) if it not in term)
        factors.append(Tensor(np.expand_dims(grid, absent), [sizes.get(it, 1) for it in order]))
    products = functools.reduce(functools.partial(call.binary, "multiply"), factors)
    summed = range(len(kept), len(order))
    grid = reductions.along(call, products, summed, reductions.total).grid
    return Tensor(grid.squeeze(tuple(summed)), products.sizes[: len(kept)])


def _spelled_out(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """Return the letters of the operands and of the result, with each ellipsis written out."""
    given, arrow, kept = equation.partition("->")
    terms = given.split(",")
    if not arrow:
        once = (it for it, count in Counter(given).items() if count == 1 and it.isalpha())
        kept = "..." + "".join(sorted(once))
    hidden = [rank - len(it.replace("...", "")) for it, rank in zip(terms, ranks, strict=True)]
    extra = "".join(chr(ord("α") + at) for at in range(max(hidden)))
    terms = [
        it.replace("...", extra[len(extra) - at :]) for it, at in zip(terms, hidden, strict=True)
    ]
    return terms, kept.replace("...", extra)


def attention(call: NodeCall) -> list[Tensor]:
    """Follow attention, whose scores are plain and whose result is a mean of the values."""
    if _is_learned(call, call.operands[:3]) and _is_learned(call, call.operands[4:]):
        for cell in call.flat(call.operands[3:4]):
            call.cells.control(cell, call.site())
        cell = _layer(call, call.operands[:3])
        return [Tensor.of(cell, it) for it in call.shapes]
    keys, values = (
        lost(call, list(filter(None, map(call.input, names))))
        for names in (("K", "past_key"), ("V", "past_value"))
    )
    scores = blended(call, call.first, keys)
    others = list(filter(None, map(call.input, ("attn_mask", "nonpad_kv_seqlen"))))
    site = call.site()
    weights = call.cells.function("function", call.flat([scores, *others]), site, "Attention")
    mean = call.cells.select(weights, call.flat([values]), site)
    cells = (mean, keys.grid.item(), values.grid.item(), weights)
    return [Tensor.of(cell, shape) for cell, shape in zip(cells, call.shapes, strict=False)]


def normalizing(spread: str, axes: Callable[[NodeCall], Sequence[int] | None]) -> NodeRule:
    """Return the rule that divides by a measured spread, so units along the axes must agree."""

    def rule(call: NodeCall) -> list[Tensor]:
        source = call.first
        if _is_learned(call, call.operands):
            return fitted(call)
        try:
            chosen = axes(call)
        except LostError:
            source, chosen = call.mixed(source), None
        if call.integer("num_groups", 1) > 1 and chosen:
            source = call.mixed(source, [1])
        mean = reductions.along(call, source, chosen, reductions.among("mean"))
        size = call.each(lambda site, it: call.cells.agreeing(spread, [it], site), mean)
        centred = combined(call, "subtract", source, mean) if spread == "std" else source
        normalized = combined(call, "divide", centred, size)
        results = (_stretched(call, normalized), mean, raised(call, size, -1.0))
        shapes = (source.shape, *call.shapes[1:])
        return [Tensor(it.grid, shape) for it, shape in zip(results, shapes, strict=False)]

    return rule


def _stretched(call: NodeCall, result: Tensor) -> Tensor:
    """Apply a normalization's gain and bias, which are checked if they are declared."""
    parameters = call.operands[1:]
    if parameters and _is_weights(parameters[0]):
        result = Tensor.of(_layer(call, [result]))
    for operation, tensor in zip(("multiply", "add"), parameters, strict=False):
        if not _is_weights(tensor):
            is_aligned = call.schema is not None and "axis" in call.schema.attributes
            result = combined(
                call, operation, result, tensor if is_aligned else lost(call, [tensor])
            )
    return result


def from_axis(call: NodeCall) -> Sequence[int]:
    return range(call.first.axis(call.integer("axis")), len(call.first.sizes))


def after(count: int) -> Callable[[NodeCall], Sequence[int]]:
    return lambda call: range(min(count, len(call.first.sizes) - 1), len(call.first.sizes))


def batch_normalization(call: NodeCall) -> Tensor | list[Tensor]:
    """Treat the running mean and variance as a scaler's constants, one for each channel."""
    source, *parameters = call.operands
    is_followed = source.shape is not None and len(call.shapes) == 1
    if _is_learned(call, call.operands if is_followed else parameters):
        return fitted(call)
    if not is_followed:
        raise LostError
    trailing = (1,) * (len(source.sizes) - 2)
    gain, bias, mean, variance = (reshaped(it, (*it.sizes, *trailing)) for it in parameters)
    if variance.is_constant:
        grid = np.sqrt(np.abs(variance.grid.astype(np.float32)) + np.float32(call.real("epsilon")))
        spread = Tensor(grid, variance.shape)
    else:
        spread = raised(call, variance, 0.5)
    for operation, other in (
        ("subtract", mean),
        ("divide", spread),
        ("multiply", gain),
        ("add", bias),
    ):
        source = combined(call, operation, source, other, fitted=True)
    return source


def scaler(call: NodeCall) -> Tensor:
    halves = [("subtract", call.numbers("offset")), ("multiply", call.numbers("scale"))]
    steps = [(operation, it) for operation, it in halves if it is not None]
    is_fitted = not all(it.size > 1 and is_literal(op, it) for op, it in steps) or all(
        len(set(it.grid.flat)) == 1 for _, it in steps
    )
    scaled = call.first
    for operation, constant in steps:
        scaled = combined(call, operation, scaled, constant, fitted=is_fitted)
    scaled = Tensor(scaled.grid, call.first.shape)
    scaled.element_type = onnx.TensorProto.FLOAT
    return scaled


def vectorize(call: NodeCall) -> Tensor:
    tables = [it if it.sizes[1:] else reshaped(it, (1, *it.sizes)) for it in call.operands]
    if [it.sizes[1:] for it in tables] != [(it,) for it in call.integers("inputdimensions")]:
        return lost(call, call.operands)
    return side_by_side(call, tables, 1)
