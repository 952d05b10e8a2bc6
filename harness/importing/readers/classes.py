"""The steps from a classifier's scores to its class."""

from fractions import Fraction

import attrs
import numpy as np
from onnx import TensorProto
from onnx.helper import tensor_dtype_to_np_dtype

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.values import Choice, Tensor, Value
from harness.ops.base import require
from harness.ops.concat import Concat
from harness.ops.squashing import Sigmoid

_NUMBERS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64)
_COMPLEMENT = Line(Fraction(-1), Fraction(1))


def ranked(call: Call, result: Tensor, axis: int) -> Tensor:
    """Note that a result keeps the order of the first input along an axis, as a softmax does.

    If that axis holds all of a row's numbers, they are a classifier's scores.
    """
    if not _is_along_classes(call, axis):
        return result
    scores = _scores(call)
    return attrs.evolve(result, ranks=scores.scores, classes=scores.classes)


def _is_along_classes(call: Call, axis: int) -> bool:
    length = call.shape()[call.axis(axis)]
    return length > 1 and length * call.context.rows == np.prod(call.shape())


def _scores(call: Call) -> Tensor:
    value = call.value()
    return value if isinstance(value, Tensor) and value.line.gain > 0 else call.tensor()


def _argmax(call: Call) -> Value:
    require(not call.setting("select_last_index", 0), "it takes the last of equal scores")
    axis, shape, scores = call.axis(call.setting("axis", 0)), call.shape(), _scores(call)
    require(_is_along_classes(call, axis), "it does not work along all the scores of a row")
    kept = (1,) if call.setting("keepdims", 1) else ()
    return Choice(scores.scores, None, (*shape[:axis], *kept, *shape[axis + 1 :]))


def _name_classes(call: Call) -> Value | None:
    if not isinstance(choice := call.input(1), Choice):
        return None
    names = call.constant(0).array
    require(names.ndim == 1 and choice.classes is None, "its classes are not a list")
    call.ignore("axis")
    return attrs.evolve(choice, classes=names.tolist())


def _cast(call: Call) -> Value | None:
    if not isinstance(choice := call.value(), Choice):
        return None
    to, own = call.required("to", int), np.array(choice.classes or ())
    if to == TensorProto.STRING and own.dtype.kind in "SU":
        return choice
    is_number = to in _NUMBERS and own.dtype.kind in "fiu"
    is_kept = is_number and (own.astype(tensor_dtype_to_np_dtype(to)) == own).all()
    require(is_kept, "it changes the classes that the model gives")
    return choice


def _zipmap(call: Call) -> Value:
    names = call.labels("classlabels_strings", "classlabels_int64s")
    require(_is_along_classes(call, -1), "it does not work along all the scores of a row")
    scores = _scores(call)
    return attrs.evolve(scores, ranks=scores.scores, classes=names)


def _pair(call: Call) -> Value | None:
    """Read a probability after its complement, as a classifier of two classes gives them."""
    first, second = call.input(0), call.input(1)
    if not (len(call.inputs) == 2 and isinstance(first, Tensor) and isinstance(second, Tensor)):
        return None
    node, rows = call.builder.node(second.number), call.context.rows
    if not (
        (first.number, first.line, second.line) == (second.number, _COMPLEMENT, Line())
        and first.shape == second.shape == (rows, 1)
        and call.axis(call.required("axis", int)) == 1
        and node
        and isinstance(node.operator, Sigmoid)
    ):
        return None
    pair = call.emit(Concat(rows), [call.tensor(0), second], (rows, 2))
    return attrs.evolve(pair, ranks=Tensor(node.inputs[0], second.shape))


READERS: dict[str, Reader] = {
    "ArgMax": _argmax,
    "ArrayFeatureExtractor": _name_classes,
    "Cast": _cast,
    "Concat": _pair,
    "Gather": _name_classes,
    "ZipMap": _zipmap,
}
