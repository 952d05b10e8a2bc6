"""Layers in a row, and one step of gradient descent on them."""

import itertools
from collections.abc import Sequence
from operator import mul
from typing import Generic

from harness.fixed.elementary import sqrt
from harness.fixed.functions import exp_minus
from harness.fixed.q16 import ONE, Arithmetic, rounded
from harness.prng import Draws
from harness.train.plain import Layer, Matrix, Prepared

TRAINING_BITS = 24

_FEWEST_AVERAGED = 32
"""A smaller batch takes a smaller step, so that no sample weighs more than in one of this size."""

_LARGEST_MISS = 2 * ONE
"""A regression counts a miss as no more than this, so that an outlier cannot throw it off."""


def initial_weights(sizes: Sequence[int], seed: int, *, table: bool = False) -> list[Matrix]:
    """Return Q8.24 weights, uniform within ±√(6 / inputs), and biases of zero.

    A table may have few columns, so its biases are drawn too, or every ReLU would bend at the
    origin. Its last layer starts at zero.
    """
    draws = Draws(seed, "weights")
    layers: list[Matrix] = []
    for inputs, outputs in itertools.pairwise(sizes):
        limit = sqrt((6 << 2 * TRAINING_BITS) // inputs)
        drawn = inputs if not table else (inputs + 1) * (len(layers) < len(sizes) - 2)
        rows = [[draws.below(2 * limit + 1) - limit for _ in range(outputs)] for _ in range(drawn)]
        layers.append(rows + [[0] * outputs] * (inputs + 1 - drawn))
    return layers


def predicted_class(outputs: Sequence[int]) -> int:
    """Return the index of the first of the largest outputs."""
    return outputs.index(max(outputs))


def relus(layers: int) -> list[str]:
    """Return the activations of a network that is trained here."""
    return ["relu"] * (layers - 1) + ["identity"]


class Network(Generic[Prepared]):
    """A ReLU network in training, with Q8.24 weights."""

    def __init__(self, weights: Sequence[Matrix], kernels: type[Layer[Prepared]]) -> None:
        self._layers = [kernels(matrix) for matrix in weights]
        self.prepare = kernels.prepare

    def learn(
        self, batch: Prepared, labels: Sequence[int], rate: int, arithmetic: Arithmetic
    ) -> int:
        """Take one step at a Q16.16 rate, on a prepared batch.

        Several outputs learn classes by softmax cross-entropy. One learns a Q16.16 label by
        Huber's loss, and then the result is the sum of its squared misses.
        """
        batches, outputs = self._forward(batch, arithmetic)
        count = max(len(labels), _FEWEST_AVERAGED)
        pairs = list(zip(outputs.pop(), labels, strict=True))
        errors: Matrix
        if len(pairs[0][0]) > 1:
            misses, errors = [], [_output_errors(row, label, rate, count) for row, label in pairs]
        else:
            misses = [max(-_LARGEST_MISS, min(y - z, _LARGEST_MISS)) for (z,), y in pairs]
            errors = [[rounded(it * rate, count << 8)] for it in misses]
        for layer in self._layers[:0:-1]:
            passed_back = layer.backward(errors, arithmetic)
            layer.update(batches.pop(), errors, arithmetic)
            errors = [
                list(map(mul, row, map(bool, rectified)))
                for row, rectified in zip(passed_back, outputs.pop(), strict=True)
            ]
        self._layers[0].update(batch, errors, arithmetic)
        return sum(it * it for it in misses)

    def to_bytes(self) -> bytes:
        return b"".join(layer.to_bytes() for layer in self._layers)

    def _forward(
        self, batch: Prepared, arithmetic: Arithmetic
    ) -> tuple[list[Prepared], list[Matrix]]:
        """Return what each layer took, and what it gave."""
        batches, outputs = [batch], [self._layers[0].forward(batch, TRAINING_BITS, arithmetic)]
        for layer in self._layers[1:]:
            outputs[-1] = [[it if it > 0 else 0 for it in row] for row in outputs[-1]]
            batches.append(self.prepare(outputs[-1]))
            outputs.append(layer.forward(batches[-1], TRAINING_BITS, arithmetic))
        return batches, outputs


def _output_errors(outputs: Sequence[int], label: int, rate: int, count: int) -> list[int]:
    """Return rate × (one-hot − softmax) / count, in Q8.24."""
    top = max(outputs)
    excesses = [exp_minus(top - output) for output in outputs]
    total = sum(excesses)
    excesses[label] -= total
    factor, divisor = -rate << 8, total * count
    return [it and rounded(it * factor, divisor) for it in excesses]
