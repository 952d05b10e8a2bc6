"""Layers in a row: the forward pass, and one step of gradient descent."""

import bisect
import itertools
from collections.abc import Sequence
from typing import Any

from harness.draws import Draws
from harness.fixed.functions import exp_minus
from harness.fixed.q16 import Arithmetic, rounded
from harness.network.plain import Layer, Matrix

TRAINING_BITS = 24
DEPLOYED_BITS = 16

_FEWEST_AVERAGED = 32
"""A smaller batch takes a smaller step, so that no sample weighs more than in one of this size."""


def initial_weights(sizes: Sequence[int], seed: int) -> list[Matrix]:
    """Q8.24 weights, uniform within ±√(6 / inputs), and biases of zero."""
    draws = Draws(seed, "weights")
    layers: list[Matrix] = []
    for inputs, outputs in itertools.pairwise(sizes):
        square = (6 << 2 * TRAINING_BITS) // inputs
        limit = bisect.bisect(range(4 << TRAINING_BITS), square, key=lambda root: root * root) - 1
        rows = [[draws.below(2 * limit + 1) - limit for _ in range(outputs)] for _ in range(inputs)]
        layers.append([*rows, [0] * outputs])
    return layers


def predicted_class(outputs: Sequence[int]) -> int:
    """The first of the largest outputs."""
    return outputs.index(max(outputs))


class Network:
    def __init__(self, weights: Sequence[Matrix], weight_bits: int, kernels: type[Layer]) -> None:
        self._layers = [kernels(matrix) for matrix in weights]
        self._weight_bits = weight_bits
        self.prepare = kernels.prepare

    def predict(self, inputs: Matrix, arithmetic: Arithmetic) -> Matrix:
        return self._forward(self.prepare(inputs), arithmetic)[1][-1]

    def learn(self, batch: Any, labels: Sequence[int], rate: int, arithmetic: Arithmetic) -> None:
        """One step against softmax cross-entropy, at a Q16.16 rate, on a prepared batch."""
        batches, outputs = self._forward(batch, arithmetic)
        count = max(len(labels), _FEWEST_AVERAGED)
        errors: Matrix = [
            _output_errors(row, label, rate, count)
            for row, label in zip(outputs.pop(), labels, strict=True)
        ]
        for layer in self._layers[:0:-1]:
            passed_back = layer.backward(errors, arithmetic)
            layer.update(batches.pop(), errors, arithmetic)
            errors = [
                [error if output > 0 else 0 for error, output in zip(*rows, strict=True)]
                for rows in zip(passed_back, outputs.pop(), strict=True)
            ]
        self._layers[0].update(batch, errors, arithmetic)

    def to_bytes(self) -> bytes:
        return b"".join(layer.to_bytes() for layer in self._layers)

    def _forward(self, batch: Any, arithmetic: Arithmetic) -> tuple[list[Any], list[Matrix]]:
        """What each layer took, and what it gave before the ReLU."""
        batches, outputs = [batch], [self._layers[0].forward(batch, self._weight_bits, arithmetic)]
        for layer in self._layers[1:]:
            batches.append(
                self.prepare([[it if it > 0 else 0 for it in row] for row in outputs[-1]])
            )
            outputs.append(layer.forward(batches[-1], self._weight_bits, arithmetic))
        return batches, outputs


def _output_errors(outputs: Sequence[int], label: int, rate: int, count: int) -> list[int]:
    """rate × (one-hot − softmax) / count, in Q8.24."""
    top = max(outputs)
    shortfalls = [-exp_minus(top - output) for output in outputs]
    total = -sum(shortfalls)
    shortfalls[label] += total
    factor, divisor = rate << 8, total * count
    return [it and rounded(it * factor, divisor) for it in shortfalls]
