"""Every operator, by the name that a stored graph gives it."""

from harness.ops.among import Among
from harness.ops.average_pool import AveragePool
from harness.ops.base import Operator
from harness.ops.clip import Clip
from harness.ops.concat import Concat
from harness.ops.conv import Conv
from harness.ops.curve import Curve
from harness.ops.dense import Dense
from harness.ops.elementwise import Elementwise
from harness.ops.elu import Elu
from harness.ops.exp import Exp
from harness.ops.forest import Forest
from harness.ops.gru import Gru
from harness.ops.guard import Guard
from harness.ops.hard_swish import HardSwish
from harness.ops.leaky_relu import LeakyRelu
from harness.ops.literal import Literal
from harness.ops.log import Log
from harness.ops.lstm import Lstm
from harness.ops.matmul import MatMul
from harness.ops.max_pool import MaxPool
from harness.ops.norm import Norm
from harness.ops.normalize import Normalize
from harness.ops.one_hot import OneHot
from harness.ops.pad import Pad
from harness.ops.reduce import Reduce
from harness.ops.relu import Relu
from harness.ops.rnn import Rnn
from harness.ops.scale import Scale
from harness.ops.softmax import Softmax
from harness.ops.sqrt import Sqrt
from harness.ops.squashing import Sigmoid, Tanh
from harness.ops.standardize import Standardize
from harness.ops.take import Take

_ALL: tuple[type[Operator], ...] = (
    Among,
    AveragePool,
    Clip,
    Concat,
    Conv,
    Curve,
    Dense,
    Elementwise,
    Elu,
    Exp,
    Forest,
    Gru,
    Guard,
    HardSwish,
    LeakyRelu,
    Literal,
    Log,
    Lstm,
    MatMul,
    MaxPool,
    Norm,
    Normalize,
    OneHot,
    Pad,
    Reduce,
    Relu,
    Rnn,
    Scale,
    Sigmoid,
    Softmax,
    Sqrt,
    Standardize,
    Take,
    Tanh,
)

OPERATORS = {it.name: it for it in _ALL}
