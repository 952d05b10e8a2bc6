"""Functions of each number alone."""

from harness.importing.calls import Reader
from harness.ops.relu import Relu
from harness.ops.sigmoid import Sigmoid
from harness.ops.tanh import Tanh

READERS: dict[str, Reader] = {
    "Relu": lambda call: call.pointwise(Relu()),
    "Sigmoid": lambda call: call.pointwise(Sigmoid()),
    "Tanh": lambda call: call.pointwise(Tanh()),
}
