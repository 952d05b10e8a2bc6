"""The reference kernels, which read like the specification."""

import struct
from collections.abc import Sequence
from operator import mul
from typing import Protocol, TypeAlias, TypeVar

from harness.fixed.q16 import ONE, Arithmetic

Matrix: TypeAlias = Sequence[Sequence[int]]
Prepared = TypeVar("Prepared")
"""A batch of inputs, in the form that one kind of layer takes."""


class Layer(Protocol[Prepared]):
    """It has a row of weights for each input, then a row of biases, whose input is always one."""

    def __init__(self, weights: Matrix) -> None: ...

    @staticmethod
    def prepare(inputs: Matrix) -> Prepared:
        """Arrange a batch of Q16.16 inputs for `forward` and `update`."""

    def forward(self, batch: Prepared, weight_bits: int, arithmetic: Arithmetic) -> Matrix:
        """Return the Q16.16 outputs, given how many fraction bits the weights have."""

    def backward(self, errors: Matrix, arithmetic: Arithmetic) -> Matrix:
        """Return the inputs' errors, given the outputs'. Errors and weights are Q8.24."""

    def update(self, batch: Prepared, errors: Matrix, arithmetic: Arithmetic) -> None:
        """Add to each weight its input times its output's error, over the batch."""

    def to_bytes(self) -> bytes:
        """Return the weights row by row, as little-endian 32-bit words."""


class PlainLayer:
    def __init__(self, weights: Matrix) -> None:
        self._weights = weights

    @staticmethod
    def prepare(inputs: Matrix) -> Matrix:
        return [(*row, ONE) for row in inputs]

    def forward(self, batch: Matrix, weight_bits: int, arithmetic: Arithmetic) -> Matrix:
        columns = list(zip(*self._weights, strict=True))
        return [[arithmetic.shift(_dot(x, w), weight_bits) for w in columns] for x in batch]

    def backward(self, errors: Matrix, arithmetic: Arithmetic) -> Matrix:
        return [[arithmetic.shift(_dot(e, w), 24) for w in self._weights[:-1]] for e in errors]

    def update(self, batch: Matrix, errors: Matrix, arithmetic: Arithmetic) -> None:
        by_output = list(zip(*errors, strict=True))
        self._weights = [
            [
                arithmetic.shift(w * ONE + _dot(x, e), 16)
                for w, e in zip(row, by_output, strict=True)
            ]
            for row, x in zip(self._weights, zip(*batch, strict=True), strict=True)
        ]

    def to_bytes(self) -> bytes:
        return b"".join(struct.pack(f"<{len(row)}i", *row) for row in self._weights)


def _dot(a: Sequence[int], b: Sequence[int]) -> int:
    return sum(map(mul, a, b))
