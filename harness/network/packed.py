"""The fast kernels. A row of weights is one big integer, and inputs of zero are skipped."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter, mul
from typing import TypeAlias

from harness.fixed.lanes import lanes_for
from harness.fixed.q16 import MIN, ONE, Arithmetic
from harness.network.plain import Matrix

_Picker: TypeAlias = Callable[[list[int]], Sequence[int]]
_Sparse: TypeAlias = tuple[int, tuple[int, ...], _Picker]
"""A vector's index, its entries that are not zero, and what picks the rows that they multiply."""

_LARGEST = -MIN


class Batch:
    """Inputs by sample and by feature. Each view is made when first used, and lasts all epochs."""

    def __init__(self, inputs: Matrix) -> None:
        self._width = len(inputs[0]) + 1
        self.samples, self.sample_reach = _sparse(((*row, ONE) for row in inputs), self._width)

    @functools.cached_property
    def features(self) -> tuple[list[_Sparse], int]:
        dense = [[0] * self._width for _ in self.samples]
        places = _indices(self._width)
        for row, (_, values, pick) in zip(dense, self.samples, strict=True):
            for place, value in zip(pick(places), values, strict=True):
                row[place] = value
        return _sparse(zip(*dense, strict=True), len(dense))


class PackedLayer:
    def __init__(self, weights: Matrix) -> None:
        self._outputs = len(weights[0])
        self._lanes = lanes_for(self._outputs, _LARGEST)
        self._store(weights)

    @staticmethod
    def prepare(inputs: Matrix) -> Batch:
        return Batch(inputs)

    def forward(self, batch: Batch, weight_bits: int, arithmetic: Arithmetic) -> Matrix:
        self._make_room(batch.sample_reach * _LARGEST)
        rows, narrow, unpack = self._rows, self._lanes.narrow, self._lanes.unpack
        return [
            unpack(narrow(sum(map(mul, values, pick(rows))), weight_bits, arithmetic))
            for _, values, pick in batch.samples
        ]

    def backward(self, errors: Matrix, arithmetic: Arithmetic) -> Matrix:
        reach = max(sum(map(abs, row)) for row in errors)
        lanes = lanes_for(len(self._rows) - 1, reach * _LARGEST)
        columns = list(map(lanes.pack, zip(*map(self._lanes.unpack, self._rows[:-1]), strict=True)))
        return [
            lanes.unpack(lanes.narrow(sum(map(mul, row, columns)), 24, arithmetic))
            for row in errors
        ]

    def update(self, batch: Batch, errors: Matrix, arithmetic: Arithmetic) -> None:
        features, reach = batch.features
        self._make_room((reach + ONE) * _LARGEST)
        rows, spread_rows = self._rows, self._spread
        narrow, spread = self._lanes.narrow, self._lanes.spread
        packed = list(map(self._lanes.pack, errors))
        for at, values, pick in features:
            total = sum(map(mul, values, pick(packed)), rows[at] << 16)
            rows[at] = row = narrow(total, 16, arithmetic)
            spread_rows[at] = spread(row)

    def to_bytes(self) -> bytes:
        return self._lanes.gather(self._spread)

    def _store(self, weights: Matrix) -> None:
        self._rows = list(map(self._lanes.pack, weights))
        self._spread = list(map(self._lanes.spread, self._rows))

    def _make_room(self, bound: int) -> None:
        if not self._lanes.holds(bound):
            weights = list(map(self._lanes.unpack, self._rows))
            self._lanes = lanes_for(self._outputs, bound)
            self._store(weights)


def _sparse(vectors: Iterable[Sequence[int]], length: int) -> tuple[list[_Sparse], int]:
    """The vectors that are not all zero, and the largest sum of magnitudes among them."""
    found: list[_Sparse] = []
    reach, places = 0, _indices(length)
    for at, vector in enumerate(vectors):
        if values := tuple(filter(None, vector)):
            used = list(itertools.compress(places, vector))
            # With one index, `itemgetter` would give an item and not a sequence.
            pick = itemgetter(*used) if used[1:] else itemgetter(slice(used[0], used[0] + 1))
            found.append((at, values, pick))
            reach = max(reach, sum(map(abs, values)))
    return found, reach


@functools.lru_cache(maxsize=16)
def _indices(length: int) -> list[int]:
    """Shared, so that the pickers of a whole data set hold no integers of their own."""
    return list(range(length))
