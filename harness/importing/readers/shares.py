"""Softmaxes and normalisers, which turn the numbers along an axis into shares of their whole."""

import math

import attrs

from harness.fixed.exact import Line
from harness.fixed.q16 import MAX, ONE
from harness.importing.calls import Call, Reader
from harness.importing.readers.classes import ranked
from harness.importing.values import Columns, Tensor, Value
from harness.ops.base import require
from harness.ops.dense import Dense
from harness.ops.normalize import Normalize
from harness.ops.softmax import Softmax
from harness.ops.squashing import Sigmoid


def _softmax(call: Call) -> Value:
    """Before opset 13 the axis and all later ones count as one."""
    is_old, shape = call.opset < 13, call.shape()
    axis = call.axis(call.setting("axis", 1 if is_old else -1))
    length, stride = shape[axis], math.prod(shape[axis + 1 :])
    if is_old:
        length, stride = length * stride, 1
    operator = Softmax(length, stride, call.operator == "LogSoftmax")
    if isinstance(value := call.value(), Tensor) and abs(value.line.offset) * ONE > MAX:
        # The class is the same without the offset, but the original's roundings are not.
        call.builder.refuse_graph("what is added to its inputs cannot fit Q16.16")
        value = value.under(Line(value.line.gain))
    return ranked(call, call.emit(operator, [call.builder.tensor(value)], shape), axis)


def _normalizer(call: Call) -> Value:
    require(len(call.shape()) in (1, 2), "it is not given rows of columns")
    value = call.value()
    if isinstance(value, Columns) and value.kind == "whole":
        call = attrs.evolve(call, inputs=[call.apply("Cast", value, to=1)])
    return _normalized(call, call.text("norm", "MAX").lower(), call.axis(-1))


def _lp_normalization(call: Call) -> Value:
    return _normalized(call, f"l{call.setting('p', 2)}", call.axis(call.setting("axis", -1)))


def _normalized(call: Call, norm: str, axis: int) -> Tensor:
    shape, (tensor, factor) = call.shape(), call.factored()
    length, stride = shape[axis], math.prod(shape[axis + 1 :])
    if factor <= 0:
        tensor = call.tensor()
    if norm != "l1" or not _sums_to_one(call, tensor, length, stride):
        tensor = call.emit(Normalize(length, stride, norm), [tensor], shape)
    return tensor if norm == "max" else ranked(call, tensor, axis)


def _sums_to_one(call: Call, tensor: Tensor, length: int, stride: int) -> bool:
    """Return whether a tensor is a softmax, or the sigmoids of two opposite scores."""
    node = call.builder.node(tensor.number)
    if node is None or not isinstance(node.operator, Sigmoid):
        return node is not None and node.operator == Softmax(length, stride, is_log=False)
    before = call.builder.node(node.inputs[0])
    if before is None or not isinstance(layer := before.operator, Dense):
        return False
    return (length, stride, len(layer.biases)) == (2, 1, 2) and not any(
        map(sum, [layer.biases, *zip(*layer.by_output, strict=True)])
    )


READERS: dict[str, Reader] = {
    "LogSoftmax": _softmax,
    "LpNormalization": _lp_normalization,
    "Normalizer": _normalizer,
    "Softmax": _softmax,
}
