"""A rule for each operator. One accepts a node only if it knows just what the node computes."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import attrs
import numpy as np
from onnx import TensorProto
from onnx.helper import tensor_dtype_to_np_dtype

from harness.data.dense import DenseLayer, Feed
from harness.errors import HarnessError
from harness.fixed import q16
from harness.fixed.exact import Line
from harness.importing.chain_values import Call, Choice, Constant, Rows, Value, require
from unitsentinel.base.errors import quote

REALS = (TensorProto.FLOAT, TensorProto.DOUBLE)
WHOLES = (TensorProto.INT32, TensorProto.INT64)

_UNSCALED = "only the inputs and the last outputs may be scaled"


def _bits(constant: Constant) -> list[list[int]]:
    """A matrix as binary32, if Q16.16 holds all of it."""
    numbers = constant.numbers()
    rounded = numbers.clip(-(2**16), 2**16).astype("<f4")
    outside = np.argwhere((rounded < q16.MIN / q16.ONE) | (rounded >= -q16.MIN / q16.ONE))
    if len(outside):
        raise HarnessError(
            f"the weight {numbers[tuple(outside[0])]:g} in {quote(constant.name)} cannot fit "
            "Q16.16, which holds ±32768; train the model on scaled inputs and labels"
        )
    return list((rounded + np.float32(0)).view("<u4").tolist())


def _dense(call: Call, weights: Constant, *, transposed: bool = False) -> Rows:
    rows, matrix = call.rows(), weights.array.T if transposed else weights.array
    require(rows.line == Line(), _UNSCALED)
    require(
        rows.rank <= 2 and matrix.ndim == 2 and len(matrix) == rows.width and matrix.size,
        f"{quote(weights.name)} is not a matrix with a row for each of {rows.width} columns",
    )
    bits = [*_bits(Constant(weights.name, matrix)), [0] * matrix.shape[1]]
    layer = DenseLayer(bits, weights.name, call.node.output[0])
    return attrs.evolve(rows, layers=(*rows.layers, layer), has_bias=False, is_whole=False)


def _biased(call: Call, rows: Rows, bias: Constant) -> Rows:
    (bits,) = _bits(Constant(bias.name, np.array([bias.across(rows.width)], np.float64)))
    weights = [*rows.layers[-1].weights[:-1], bits]
    return _with_last(rows, weights=weights, output_name=call.node.output[0])


def _with_last(rows: Rows, **changes: object) -> Rows:
    last = attrs.evolve(rows.layers[-1], **changes)  # type: ignore[arg-type]
    return attrs.evolve(rows, layers=(*rows.layers[:-1], last), has_bias=True)


def _matmul(call: Call) -> Value:
    require(not call.rows().is_whole, "it multiplies whole numbers")
    return _dense(call, call.constant(1))


def _gemm(call: Call) -> Value:
    settings = (call.setting("alpha", 1), call.setting("beta", 1), call.setting("transA", 0))
    require(settings == (1, 1, 0), "alpha and beta must be 1, and transA 0")
    require(not call.rows().is_whole, "it multiplies whole numbers")
    rows = _dense(call, call.constant(1), transposed=bool(call.setting("transB", 0)))
    return rows if call.input(2) is None else _biased(call, rows, call.constant(2))


def _linear(call: Call) -> Rows:
    weights, width = call.listed("coefficients"), call.rows().width
    require(weights.array.size % width == 0, f"its coefficients are not for {width} columns")
    rows = _dense(call, Constant(weights.name, weights.array.reshape(-1, width)), transposed=True)
    return attrs.evolve(_biased(call, rows, call.listed("intercepts", 0)), rank=2)


def _linear_regressor(call: Call) -> Value:
    require(call.setting("post_transform", b"NONE") == b"NONE", "it has a post_transform")
    return _linear(call)


def _linear_classifier(call: Call) -> tuple[Value, Value]:
    rows = _linear(call)
    classes = call.setting("classlabels_strings") or call.setting("classlabels_ints")
    return Choice(rows, "label", classes), Choice(rows, "ranked", classes)


def _activation(call: Call) -> Value:
    rows = call.rows()
    require(rows.line == Line(), _UNSCALED)
    require(rows.layers and rows.layers[-1].activation == "identity", "it follows no dense layer")
    return _with_last(rows, activation=call.node.op_type.lower())


def _scaled(rows: Rows, lines: Sequence[Line]) -> Rows:
    require(all(it.gain for it in lines), "it multiplies by zero")
    if not rows.layers:
        pairs = zip(rows.feeds, lines, strict=True)
        feeds = tuple(Feed(feed.source, feed.line.then(line)) for feed, line in pairs)
        return attrs.evolve(rows, feeds=feeds, is_whole=False)
    require(len(set(lines)) == 1 and lines[0].gain > 0, f"{_UNSCALED}, and the outputs all alike")
    return attrs.evolve(rows, line=rows.line.then(lines[0]), has_bias=True)


def _scaler(call: Call) -> Value:
    rows = call.rows()
    require(rows.rank <= 2, "it is not given rows of columns")
    offsets, scales = (call.listed(*it).across(rows.width) for it in (("offset", 0), ("scale", 1)))
    return _scaled(rows, [Line(b, -a * b) for a, b in zip(offsets, scales, strict=True)])


def _arithmetic(call: Call) -> Value:
    operator, is_flipped = call.node.op_type, isinstance(call.input(0), Constant)
    rows, constant = call.rows(is_flipped), call.constant(not is_flipped)
    require(not rows.is_whole, "it computes on whole numbers")
    numbers = constant.across(rows.width)
    require(rows.rank <= 2 or constant.array.size == 1, "it is not given rows of columns")
    if operator == "Add" and rows.layers and not rows.has_bias:
        return _biased(call, rows, constant)
    if operator == "Sub" and is_flipped and numbers == [1] and _is_probability(rows):
        return Choice(rows, "complement")
    if operator == "Div":
        require(not is_flipped and all(numbers), "it divides by the data, or by zero")
        numbers = [1 / it for it in numbers]
    if operator in ("Mul", "Div"):
        return _scaled(rows, [Line(it) for it in numbers])
    sign = Fraction(-1 if operator == "Sub" else 1)
    return _scaled(
        rows, [Line(sign, it) if is_flipped else Line(offset=sign * it) for it in numbers]
    )


def _is_probability(rows: Rows) -> bool:
    return bool(rows.layers) and rows.layers[-1].activation == "sigmoid" and rows.line == Line()


def _concat(call: Call) -> Value:
    first, axis = call.input(0), call.setting("axis")
    if isinstance(first, Choice) and first.form == "complement":
        is_pair = list(call.inputs[1:]) == [first.scores] and first.scores.is_along_columns(axis)
        require(is_pair, "it does not pair a probability with its complement")
        return Choice(first.scores, "ranked")
    parts = [call.rows(at) for at in range(len(call.inputs))]
    require(
        all(it.is_along_columns(axis) and not it.layers for it in parts),
        "it may only put columns side by side, before the first layer",
    )
    return attrs.evolve(call.rows(), feeds=tuple(feed for it in parts for feed in it.feeds))


def _pick(call: Call) -> Value:
    is_gather, chosen = call.node.op_type == "Gather", call.input(1)
    if isinstance(chosen, Choice) and chosen.form == "index":
        classes = call.constant(0).array
        require(classes.ndim == 1, "its classes are not a list")
        return Choice(chosen.scores, "label", classes.tolist())
    rows, indexes = call.rows(), call.constant(1).array
    require(
        rows.is_along_columns(call.setting("axis", 0) if is_gather else -1)
        and not rows.layers
        and indexes.ndim == 1
        and indexes.size
        and all(type(it) is int and -rows.width <= it < rows.width for it in indexes.tolist()),
        "it may only pick a list of columns, before the first layer",
    )
    return attrs.evolve(rows, feeds=tuple(rows.feeds[it] for it in indexes.tolist()))


def _scores(call: Call, axis: int) -> Choice:
    found = call.input(0)
    if isinstance(found, Choice) and found.form == "ranked":
        is_fit = found.scores.rank == 2 and axis in (1, -1)
        require(is_fit or found.scores.is_along_columns(axis), "it does not work along the classes")
        return found
    rows = call.rows()
    is_fit = bool(rows.layers) and rows.width > 1 and rows.is_along_columns(axis)
    require(is_fit, "it does not work along the outputs of a layer")
    return Choice(rows, "ranked")


def _argmax(call: Call) -> Value:
    require(not call.setting("select_last_index"), "it takes the last of equal scores")
    return Choice(_scores(call, call.setting("axis", 0)).scores, "index")


def _zipmap(call: Call) -> Value:
    classes = call.setting("classlabels_strings") or call.setting("classlabels_int64s")
    return attrs.evolve(_scores(call, -1), classes=classes)


def _normalizer(call: Call) -> Value:
    require(call.setting("norm") == b"L1", "it may only make probabilities sum to one")
    require(isinstance(call.input(0), Choice), "it may only make probabilities sum to one")
    return _scores(call, -1)


def _same(call: Call) -> Value:
    found = call.input(0)
    if found is None or (call.input(2) and call.constant(2).array.any()):
        raise HarnessError("it has no input, or is in training mode")
    return found


def _cast(call: Call) -> Value:
    found, to = _same(call), call.setting("to")
    if isinstance(found, Constant):
        return Constant(found.name, found.array.astype(tensor_dtype_to_np_dtype(to)))
    if isinstance(found, Choice) and to in WHOLES + REALS and found.form in ("index", "label"):
        own = np.array(found.classes or ())
        is_kept = (
            own.dtype.kind in "fiu" and (own.astype(tensor_dtype_to_np_dtype(to)) == own).all()
        )
        require(is_kept, "it changes the classes that the model gives")
        return found
    require(
        to in REALS, "it casts to something other than float or double; export the model without it"
    )
    return attrs.evolve(found, is_whole=False) if isinstance(found, Rows) else found


def _reshape(call: Call) -> Value:
    """Whatever leaves each row's columns in their order, in one row."""
    found, operator = call.input(0), call.node.op_type
    if isinstance(found, Choice) and found.form in ("index", "label"):
        return found
    rows = call.rows()
    given = call.setting("axes") if call.input(1) is None else call.constant(1).array.tolist()
    is_single, rank = rows.width == 1 or rows.batch == 1, None
    if operator == "Flatten":
        rank = 2 if call.setting("axis", 1) == 1 and (rows.rank > 1 or rows.width == 1) else None
    elif operator == "Squeeze":
        rank = 1 if rows.rank <= 2 and is_single else None
    elif operator == "Unsqueeze":
        axes = ([1], [-1]) if rows.width == 1 else ([0],)
        rank = 2 if rows.rank == 1 and given in axes else None
    elif given[1:] == [rows.width] or given in ([rows.batch, -1], [0, -1] * (rows.rank > 1)):
        rank = len(given)
    elif len(given) == 1 and is_single:
        rank = 1
    if not rank:
        raise HarnessError("it does not keep one row of columns for each row")
    return attrs.evolve(rows, rank=rank)


def _transpose(call: Call) -> Value:
    found = call.constant(0)
    return Constant(found.name, found.array.transpose(call.setting("perm")))


RULES: dict[str, Callable[[Call], Value | tuple[Value, ...]]] = {
    "Gemm": _gemm,
    "MatMul": _matmul,
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh"), _activation),
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    **dict.fromkeys(("Softmax", "LogSoftmax"), lambda it: _scores(it, it.setting("axis", -1))),
    "ArgMax": _argmax,
    "Concat": _concat,
    **dict.fromkeys(("Gather", "ai.onnx.ml.ArrayFeatureExtractor"), _pick),
    **dict.fromkeys(("Identity", "Dropout"), _same),
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), _reshape),
    "Cast": _cast,
    "Transpose": _transpose,
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.LinearRegressor": _linear_regressor,
    "ai.onnx.ml.LinearClassifier": _linear_classifier,
    "ai.onnx.ml.Normalizer": _normalizer,
    "ai.onnx.ml.ZipMap": _zipmap,
}
