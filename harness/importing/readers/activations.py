"""Functions of each number alone."""

import math
from fractions import Fraction

import attrs
import numpy as np

from harness.fixed import fine, q16
from harness.fixed.exact import Line
from harness.importing import quantising
from harness.importing.calls import Call, Reader
from harness.importing.places import periodic
from harness.importing.precision import guarded
from harness.importing.readers.affine import scaled
from harness.importing.values import Columns, Comparison, Constant, Tensor, Value
from harness.ops.base import require
from harness.ops.clip import Clip
from harness.ops.curve import Curve
from harness.ops.elu import ALPHA_BITS, Elu
from harness.ops.exp import Exp
from harness.ops.hard_swish import HardSwish
from harness.ops.leaky_relu import LeakyRelu
from harness.ops.log import Log
from harness.ops.relu import Relu
from harness.ops.softmax import Softmax
from harness.ops.squashing import Sigmoid, Tanh

_SOFTPLUS_LINEAR = 14
"""From here on a softplus is within a tenth of a step of its input."""
_GELUS = {"none": "gelu", "tanh": "gelu_tanh"}


def _clip(call: Call) -> Value:
    """A limit that is wider than Q16.16 is no limit, as a number out there has saturated."""
    tensor, line = call.unscaled(call.value())
    least, most = (
        float(call.constant(at).array.item()) if call.input(at) else call.setting(name, default)
        for at, name, default in ((1, "min", -math.inf), (2, "max", math.inf))
    )
    require(not math.isnan(least) and not math.isnan(most), "a limit is NaN")
    # A large gain's steps would lose a narrow range, and a tiny gain cannot reach a far limit.
    if (line.gain > 1 and most - least < line.gain) or max(least, -most) > 2**14 * line.gain:
        tensor, line = call.tensor(), Line()
    least, most = (it / float(line.gain) for it in (min(least, most), most))
    largest = q16.MAX / q16.ONE
    limits = np.array([max(least, -(2.0**15)), min(most, largest)])
    clip = Clip(*quantising.words(limits, call.builder.label))
    return attrs.evolve(call.emit(clip, [tensor], tensor.shape), line=line)


def _leaky(call: Call, slopes: np.ndarray) -> Value:
    tensor, line = call.unscaled(call.value())
    repeat, rows = periodic(tensor.shape, slopes)
    shift, words = quantising.weights(rows, call.builder.label)
    result = call.emit(LeakyRelu(shift, repeat, words), [tensor], tensor.shape)
    return attrs.evolve(result, line=line)


def _elu(call: Call, value: Value, alpha: np.ndarray) -> Tensor:
    (word,) = quantising.words(alpha, "alpha", ALPHA_BITS)
    return call.emit(Elu(word), [call.builder.tensor(value)], value.shape)


def _selu(call: Call) -> Value:
    unit = _elu(call, call.value(), call.listed("alpha", 1.6732632).numbers())
    return call.apply("Mul", unit, call.listed("gamma", 1.050701))


def _celu(call: Call) -> Value:
    alpha = call.listed("alpha", 1)
    require(alpha.numbers() > 0, "its alpha is not positive")
    return call.apply("Mul", _elu(call, call.apply("Div", call.value(), alpha), np.ones(())), alpha)


def _hard_sigmoid(call: Call) -> Value:
    alpha, beta = call.listed("alpha", 0.2).numbers(), call.listed("beta", 0.5).numbers()
    return call.emit(Clip(0, q16.ONE), [scaled(call, call.value(), alpha, beta)], call.shape())


def _swish(call: Call) -> Value:
    inner = call.apply("Mul", call.tensor(), call.listed("alpha", 1))
    return call.apply("Mul", call.tensor(), call.apply("Sigmoid", inner))


def _mish(call: Call) -> Value:
    gate = call.apply("Tanh", call.pointwise(Curve("softplus")))
    return call.apply("Mul", call.tensor(), gate)


def _greater(call: Call) -> Value | None:
    """Read the first half of PyTorch's softplus, which gives x itself above a threshold."""
    value, limit = call.value(0), call.value(1)
    if not (isinstance(value, Columns | Tensor) and isinstance(limit, Constant)):
        return None
    is_far = limit.shape == () and limit.array >= _SOFTPLUS_LINEAR
    return Comparison(value) if is_far else None


def _where(call: Call) -> Value | None:
    """Read its second half. That far out both branches are the same, so the softplus serves."""
    test, linear, curved = map(call.value, range(3))
    if not (isinstance(test, Comparison) and isinstance(curved, Tensor)):
        return None
    node, given = call.builder.node(curved.number), test.value
    if not (
        node
        and node.operator == Curve("softplus")
        and node.inputs == (call.builder.tensor(given).number,)
        and linear.shape == given.shape == curved.shape
    ):
        return None
    if isinstance(given, Tensor) and isinstance(linear, Tensor):
        is_same = (linear.number, linear.line) == (given.number, given.line.then(curved.line))
    else:
        is_same = linear is given and curved.line == Line()
    return curved if is_same else None


def _softsign(call: Call) -> Value:
    divisor = call.apply("Add", call.apply("Abs", call.tensor()), np.ones((), np.float32))
    return call.apply("Div", call.tensor(), divisor)


def _log(call: Call) -> Value:
    """The logarithm of a probability is taken from its score, as Q16.16 loses small ones."""
    tensor = call.tensor()
    node = call.builder.node(tensor.number)
    if node and isinstance(node.operator, Softmax) and not node.operator.is_log:
        scores = Tensor(node.inputs[0], tensor.shape)
        result = call.emit(attrs.evolve(node.operator, is_log=True), [scores], tensor.shape)
        return attrs.evolve(tensor, number=result.number)
    if node and isinstance(node.operator, Sigmoid):
        negated = call.apply("Neg", Tensor(node.inputs[0], tensor.shape))
        return call.apply("Neg", call.apply("Softplus", negated))
    factor = call.builder.factor_of(call.value())
    given = call.builder.divided(call.value(), factor)
    result = call.emit(Log(), [guarded(call.builder, given, given)], given.shape)
    offset = fine.log(factor.numerator) - fine.log(factor.denominator)
    return result.under(Line(offset=Fraction(offset / fine.ONE)))


def _relu(call: Call) -> Tensor:
    """A positive factor passes through, so that the next layer's weights can take it over."""
    given, line = call.unscaled(call.value())
    return call.emit(Relu(), [given], call.shape()).under(line)


READERS: dict[str, Reader] = {
    "Abs": lambda call: _leaky(call, -np.ones(())),
    "Celu": _celu,
    "Clip": _clip,
    "Elu": lambda call: _elu(call, call.value(), call.listed("alpha", 1).numbers()),
    "Erf": lambda call: call.pointwise(Curve("erf")),
    "Exp": lambda call: call.pointwise(Exp()),
    "Gelu": lambda call: call.pointwise(Curve(_GELUS[call.text("approximate", "none")])),
    "Greater": _greater,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": lambda call: call.pointwise(HardSwish()),
    "LeakyRelu": lambda call: _leaky(call, call.listed("alpha", 0.01).numbers()),
    "Log": _log,
    "Mish": _mish,
    "PRelu": lambda call: _leaky(call, call.constant(1).numbers()),
    "Relu": _relu,
    "Selu": _selu,
    "Sigmoid": lambda call: call.pointwise(Sigmoid()),
    "Softplus": lambda call: call.pointwise(Curve("softplus")),
    "Softsign": _softsign,
    "Swish": _swish,
    "Tanh": lambda call: call.pointwise(Tanh()),
    "Where": _where,
}
