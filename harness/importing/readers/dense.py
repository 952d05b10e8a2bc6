"""Products with a constant matrix."""

from fractions import Fraction

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing import quantising
from harness.importing.builder import Affine, Refit
from harness.importing.calls import Call, Reader
from harness.importing.readers.moves import moved
from harness.importing.values import Choice, Columns, Constant, Tensor, Value
from harness.ops.base import require
from harness.ops.dense import Dense
from unitsentinel.base.errors import quote

_BIAS_BITS = 11
_POST_TRANSFORMS = {"LOGISTIC": "Sigmoid", "SOFTMAX": "Softmax"}


def dense(call: Call, given: Value, weights: Constant, biases: Constant | None = None) -> Tensor:
    """Multiply the last axis by a matrix with a row for each input, and add the biases."""
    matrix, width = weights.numbers(), given.shape[-1]
    require(
        matrix.ndim == 2 and len(matrix) == width and matrix.size,
        f"{quote(weights.name)} is not a matrix with a row for each of {width} columns",
    )
    tensor, gains = call.builder.factored(given)
    gains = gains.reshape(-1, width)
    if (gains == gains[0]).all():
        matrix = matrix * gains[0][:, None]
    else:
        tensor = call.builder.tensor(given)
    offsets = np.broadcast_to(biases.numbers().ravel() if biases else 0.0, matrix.shape[1:])
    # An intercept such as a price is kept in a larger unit, which the result's line undoes.
    fits = -(2**15) <= offsets.min() <= offsets.max() < 2**15
    power = 0 if fits else int(np.frexp(np.abs(offsets).max())[1]) - _BIAS_BITS
    matrix = np.ldexp(matrix, -power)
    # With 16 fraction bits a layer may have any weights that Q16.16 holds.
    shift = quantising.shift_for(matrix.T)
    if not shift or (shift < 16 and np.abs(matrix).max() < 2**15 - 2**-17):
        shift = 16
    operator = Dense(
        shift,
        quantising.words(matrix.T, weights.name, shift),
        quantising.words(np.ldexp(offsets, -power), biases.name if biases else ""),
    )
    result = call.emit(operator, [tensor], (*given.shape[:-1], matrix.shape[1]))
    if isinstance(given, Columns | Tensor):
        call.builder.affines[result.number] = Affine(given, weights, biases)

    def refit(scales: np.ndarray, shifts: np.ndarray) -> Tensor:
        scaled = Constant(weights.name, weights.numbers() * scales)
        return dense(call, given, scaled, Constant(weights.name, offsets * scales + shifts))

    line = Line(Fraction(2) ** power)
    if len(result.shape) == 2:
        call.builder.refits[result.number] = Refit(result.shape, width, offsets, refit, line)
    return result.under(line)


def _matmul(call: Call) -> Value | None:
    left, right = call.value(0), call.value(1)
    if isinstance(right, Constant) and len(right.shape) == 1:
        product = dense(call, left, Constant(right.name, right.array[:, None]))
        return attrs.evolve(product, shape=product.shape[:-1])
    if isinstance(right, Constant) and set(right.shape[:-2]) <= {1}:
        product = dense(call, left, Constant(right.name, right.array.reshape(right.shape[-2:])))
        missing = len(right.shape) - max(len(left.shape), 2)
        return attrs.evolve(product, shape=(1,) * missing + product.shape)
    if isinstance(left, Constant) and len(left.shape) == 2 and len(right.shape) > 1:
        flipped = dense(call, _swapped(call, right), Constant(left.name, left.array.T))
        return _swapped(call, flipped)
    return None


def _swapped(call: Call, value: Value) -> Value:
    return moved(call, value, lambda array: array.swapaxes(-1, -2))


def _gemm(call: Call) -> Value:
    given = _swapped(call, call.value()) if call.setting("transA", 0) else call.value()
    weights, alpha, beta = call.constant(1), call.setting("alpha", 1.0), call.setting("beta", 1.0)
    matrix = weights.numbers().T if call.setting("transB", 0) else weights.numbers()
    weights, biases = Constant(weights.name, matrix * alpha), call.input(2)
    if biases is None:
        return dense(call, given, weights)
    if isinstance(biases, Constant):
        biases = Constant(biases.name, biases.numbers() * beta)
        if biases.array.size in (1, *biases.shape[-1:]):
            return dense(call, given, weights, biases)
    else:
        biases = call.apply("Mul", biases, np.array(beta, np.float32))
    return call.apply("Add", dense(call, given, weights), biases)


def _linear(call: Call) -> Tensor:
    weights, width = call.listed("coefficients"), call.shape()[-1]
    require(weights.array.size % width == 0, f"its coefficients are not for {width} columns")
    given = moved(call, call.value(), np.atleast_2d)
    if isinstance(given, Columns) and given.kind == "whole":
        given = call.apply("Cast", given, to=1)
    matrix = Constant(weights.name, weights.array.reshape(-1, width).T)
    return dense(call, given, matrix, call.listed("intercepts", 0))


def _linear_regressor(call: Call) -> Value:
    require(call.text("post_transform", "NONE") == "NONE", "it has a post_transform")
    call.ignore("targets")
    return _linear(call)


def _linear_classifier(call: Call) -> tuple[Value, Value | None]:
    classes = call.labels("classlabels_strings", "classlabels_ints")
    call.ignore("multi_class")
    scores, transform = _linear(call), call.text("post_transform", "NONE")
    choice = Choice(scores, classes, scores.shape[:1])
    if not call.wants(1):
        return choice, None
    shown: Value = scores
    if scores.shape[-1] == 1:
        call.builder.refuse_graph("it has one row of coefficients for two classes")
        shown = call.apply("Concat", scores, scores, axis=-1)
    elif transform in _POST_TRANSFORMS:
        shown = call.apply(_POST_TRANSFORMS[transform], scores)
    elif transform != "NONE":
        call.builder.refuse_graph(f"its post_transform is {quote(transform)}")
    assert isinstance(shown, Tensor)
    return choice, attrs.evolve(shown, ranks=scores, classes=classes)


READERS: dict[str, Reader] = {
    "Gemm": _gemm,
    "LinearClassifier": _linear_classifier,
    "LinearRegressor": _linear_regressor,
    "MatMul": _matmul,
}
