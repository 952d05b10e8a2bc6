"""Dense layers in a row, which is what the trainer makes and what the first bundles hold."""

import itertools
from collections.abc import Sequence

from harness.ir.graph import Graph, Node
from harness.ops.base import Operator, Vector
from harness.ops.dense import Dense
from harness.ops.relu import Relu
from harness.ops.squashing import Sigmoid, Tanh

ACTIVATIONS: dict[str, tuple[Operator, ...]] = {
    "identity": (),
    "relu": (Relu(),),
    "sigmoid": (Sigmoid(),),
    "tanh": (Tanh(),),
}


def graph_of(layers: Sequence[Sequence[Vector]], activations: Sequence[str]) -> Graph:
    """Each layer is in Q16.16, with a row for each input and then the biases."""
    operators: list[Operator] = []
    for (*rows, biases), activation in zip(layers, activations, strict=True):
        weights = tuple(itertools.chain.from_iterable(zip(*rows, strict=True)))
        operators += [Dense(16, weights, tuple(biases)), *ACTIVATIONS[activation]]
    nodes = tuple(Node(it, (at,)) for at, it in enumerate(operators))
    return Graph((len(layers[0]) - 1,), nodes, (len(nodes),))
