"""The nodes of a graph under construction."""

import math
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from harness.importing import quantising
from harness.importing.places import blocks_of, periodic, places_of
from harness.importing.values import (
    Shape,
    Tensor,
)
from harness.ir.graph import MAX_TOTAL_SIZE, Graph, Node, checked_size
from harness.ops.base import Operator, require
from harness.ops.scale import Scale
from harness.ops.take import Take

VALUES, KEYS = 0, 1
"""The numbers of the graph's two inputs."""


class Nodes:
    def __init__(self, columns: int) -> None:
        self.columns = columns
        """How many numbers each of the two inputs has."""
        self.label = ""
        """What to call the nodes that are added next."""
        self._nodes: dict[int, Node] = {}
        self._sizes, self._total = [columns, columns], 0

    @property
    def count(self) -> int:
        """How many tensors there are so far."""
        return len(self._sizes)

    def node(self, tensor: int) -> Node | None:
        return self._nodes.get(tensor)

    def emit(self, operator: Operator, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
        """Add a node. The lines of its inputs are left out of account."""
        size = checked_size(operator.output_size([self._sizes[it.number] for it in inputs]))
        require(size == math.prod(shape), "the shapes of its tensors do not fit together")
        self._total += size
        require(self._total <= MAX_TOTAL_SIZE, f"over the limit of {MAX_TOTAL_SIZE:,} values")
        number = len(self._sizes)
        self._nodes[number] = Node(operator, tuple(it.number for it in inputs), self.label)
        self._sizes.append(size)
        return Tensor(number, tuple(map(int, shape)))

    def scaled(self, tensor: Tensor, gains: np.ndarray, offsets: np.ndarray) -> Tensor:
        """Multiply a tensor by doubles and add others, which broadcast to its shape."""
        if (gains == 1).all() and not offsets.any():
            return tensor
        repeat, lines = periodic(tensor.shape, gains, offsets)
        shift, factors = quantising.weights(lines[:, 0], self.label)
        operator = Scale(shift, repeat, factors, quantising.words(lines[:, 1], self.label))
        return self.emit(operator, [tensor], tensor.shape)

    def taken(self, tensor: Tensor, places: np.ndarray) -> Tensor:
        """Return the numbers at these flat places, in the shape of `places`."""
        checked_size(places.size)
        if np.array_equal(places.ravel(), np.arange(self._sizes[tensor.number])):
            return attrs.evolve(tensor, shape=places.shape)
        operator = Take(*blocks_of(places))
        return attrs.evolve(self.emit(operator, [tensor], places.shape), line=tensor.line)

    def broadcast(self, tensor: Tensor, shape: Shape) -> Tensor:
        return self.taken(tensor, np.broadcast_to(places_of(tensor.shape), shape))

    def mark(self, tensor: int, layer: int) -> None:
        """Note that the data may choose a scale for this layer's tensor."""
        self._nodes[tensor] = attrs.evolve(self._nodes[tensor], layer=layer)

    def pruned(self, outputs: Sequence[int], also_needed: Iterable[int]) -> Graph:
        """Return the graph of these outputs, with only the nodes that they and the others need."""
        needed = {VALUES, *outputs, *also_needed}
        for number in reversed(self._nodes):
            if number in needed:
                needed.update(self._nodes[number].inputs)
        numbers = {old: new for new, old in enumerate(sorted(needed))}
        nodes = tuple(
            attrs.evolve(node, inputs=tuple(numbers[it] for it in node.inputs))
            for number, node in self._nodes.items()
            if number in needed
        )
        inputs = (self.columns,) * (len(needed) - len(nodes))
        return Graph(inputs, nodes, tuple(numbers[it] for it in outputs))
