"""Nodes whose result is the same for every row, such as the arithmetic of shapes.

Only operations that IEEE 754 fixes to the last bit are folded, so every machine gets the same.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
import onnx
from onnx.helper import tensor_dtype_to_np_dtype

from harness.importing.calls import Call, Reader
from harness.importing.values import Constant
from harness.ir.graph import MAX_SIZE
from harness.ops.base import require


def constant(call: Call, array: object) -> Constant:
    """Return an array under the name of the node's output."""
    return Constant(next(iter(call.node.output), call.operator), np.asarray(array))


def require_small(shape: list[int] | tuple[int, ...]) -> None:
    size = math.prod(shape)
    require(size <= MAX_SIZE, f"it gives {size:,} values: over the limit of {MAX_SIZE:,}")


def _constant(call: Call) -> Constant:
    (attribute,) = call.node.attribute
    require(attribute.name != "sparse_value", "sparse constants are not supported")
    kind = np.float32 if "float" in attribute.name else None
    return constant(call, np.asarray(call.attribute(attribute.name), kind))


def _shape(call: Call) -> Constant:
    lengths = call.shape()[call.setting("start", 0) : call.setting("end", len(call.shape()))]
    return constant(call, np.array(lengths, np.int64))


def _filled(call: Call) -> Constant:
    require_small(shape := call.constant(0).wholes())
    return constant(call, np.full(shape, call.setting("value", np.zeros(1, np.float32)).ravel()[0]))


def _range(call: Call) -> Constant:
    start, limit, step = (call.constant(at).array.reshape(()) for at in range(3))
    count = max(math.ceil((limit.item() - start.item()) / step.item()), 0)
    require_small([count])
    return constant(call, start + np.arange(count).astype(start.dtype) * step)


def _divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Integers are divided towards zero."""
    if a.dtype.kind == "f":
        return np.asarray(a / b)
    require(b.all(), "it divides by zero")
    return np.array((a - np.fmod(a, b)) // b, a.dtype)


def _fold(function: Callable[..., object], call: Call) -> Constant | None:
    arrays = [it.array for it in call.inputs if isinstance(it, Constant)]
    if len(arrays) < len(call.inputs):
        return None
    require_small(np.broadcast_shapes(*(it.shape for it in arrays)))
    return constant(call, function(*arrays))


def _modulo(call: Call) -> Constant | None:
    return _fold(np.fmod if call.setting("fmod", 0) else np.mod, call)


def _cast(call: Call) -> Constant | None:
    """Every cast is offered here first. Two of its attributes concern only 8-bit floats."""
    if not onnx.TensorProto.DataType.Name(call.required("to", int)).startswith("FLOAT8"):
        call.ignore("saturate", "round_mode")
    if not isinstance(value := call.value(), Constant):
        return None
    kind = tensor_dtype_to_np_dtype(call.required("to", int))
    require(kind.kind != "O" and value.array.dtype.kind != "O", "it casts to or from text")
    return Constant(value.name, value.array.astype(kind))


def _product(call: Call) -> Constant | None:
    if not isinstance(value := call.value(), Constant) or value.array.dtype.kind != "i":
        return None
    axes, keeps = call.wholes(1, "axes"), bool(call.setting("keepdims", 1))
    return constant(call, value.array.prod(tuple(axes) if axes else None, keepdims=keeps))


def _matmul(call: Call) -> Constant | None:
    """Spectral normalization multiplies constants. Each sum is exact until it is rounded."""
    left, right = call.value(0), call.value(1)
    if not (isinstance(left, Constant) and isinstance(right, Constant)):
        return None
    shape = left.shape[:-1] + right.shape[1:]
    is_small = math.prod(shape) * left.shape[-1] <= MAX_SIZE and len(right.shape) <= 2
    if not is_small or left.array.dtype != np.float32 or left.shape[-1] != right.shape[0]:
        return None
    rows, columns = (it.reshape(-1, left.shape[-1]) for it in (left.numbers(), right.numbers().T))
    products = (rows[:, None] * columns).reshape(-1, left.shape[-1])
    return constant(call, np.array(list(map(math.fsum, products)), np.float32).reshape(shape))


def _dequantize(call: Call) -> Constant | None:
    if not isinstance(value := call.value(), Constant):
        return None
    scale, axis, block = call.constant(1), call.setting("axis", 1), call.setting("block_size", 0)
    require(scale.array.dtype == np.float32, "its scale is not a float")

    def spread(numbers: np.ndarray) -> np.ndarray:
        if numbers.size == 1:
            return numbers.reshape(())
        at = call.axis(axis)
        if block:
            return np.asarray(numbers.take(np.arange(value.shape[at]) // block, at))
        return numbers.reshape(-1, *[1] * (len(value.shape) - at - 1))

    zero = 0 if call.input(2) is None else spread(call.constant(2).numbers())
    return Constant(value.name, (value.numbers() - zero).astype(np.float32) * spread(scale.array))


def _quantize(call: Call) -> Constant | None:
    """Training that is aware of quantisation leaves this before each weight's DequantizeLinear."""
    if not isinstance(value := call.value(), Constant):
        return None
    scale, axis = call.constant(1).array, call.setting("axis", 1)
    zero = np.zeros((), np.uint8) if call.input(2) is None else call.constant(2).array
    require(zero.dtype.kind in "iu", "it does not quantise to 8, 16 or 32 bits")
    shape = (-1, *[1] * (len(value.shape) - call.axis(axis) - 1)) if scale.size > 1 else ()
    steps = np.rint(value.array / scale.reshape(shape)).astype(np.float64)
    steps += zero.reshape(shape if zero.size > 1 else ())
    limits = np.iinfo(zero.dtype)
    return Constant(value.name, steps.clip(limits.min, limits.max).astype(zero.dtype))


_FOLDS: dict[str, Callable[..., object]] = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "Ceil": np.ceil,
    "Div": _divide,
    "Equal": np.equal,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Max": lambda *arrays: functools.reduce(np.maximum, arrays),
    "Min": lambda *arrays: functools.reduce(np.minimum, arrays),
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Reciprocal": np.reciprocal,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Where": np.where,
}

READERS: dict[str, Reader] = {
    **{name: functools.partial(_fold, function) for name, function in _FOLDS.items()},
    "Cast": _cast,
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "DequantizeLinear": _dequantize,
    "MatMul": _matmul,
    "Mod": _modulo,
    "QuantizeLinear": _quantize,
    "Range": _range,
    "ReduceProd": _product,
    "Shape": _shape,
    "Size": lambda call: constant(call, np.int64(math.prod(call.shape()))),
}
