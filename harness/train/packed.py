"""The fast kernels. A row of weights is one big integer, and zeros in a wide input are skipped."""

import functools
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import itemgetter, mul
from typing import NamedTuple, TypeAlias

from harness.fixed.lanes import lanes_for
from harness.fixed.q16 import MIN, ONE, Arithmetic
from harness.train.plain import Matrix

_Picker: TypeAlias = Callable[[list[int]], Sequence[int]]

SPARSE_FROM = 64
"""With fewer inputs, finding the zeros and the repeats costs more than it saves."""

_LARGEST = -MIN


class _Sample(NamedTuple):
    values: tuple[int, ...]
    """Its inputs that are not zero, and the one for the bias."""
    pick: _Picker
    """Picks the rows that they multiply."""
    total: int


class _Products(NamedTuple):
    """A sample's inputs repeat, so each distinct one is multiplied by its error only once."""

    values: list[int]
    pick_errors: _Picker
    features: list[tuple[int, _Picker]]
    """Each row of weights that changes, and what picks the products to add to it."""


class Batch:
    """A batch's inputs, arranged once for all epochs."""

    def __init__(self, inputs: Matrix) -> None:
        self._places = _indices(len(inputs[0]) + 1)
        self.is_sparse = len(inputs[0]) >= SPARSE_FROM
        self.samples = []
        for row in inputs:
            if self.is_sparse:
                values, used = (*filter(None, row), ONE), [*compress(self._places, row), len(row)]
                self.samples.append(_Sample(values, _picker(used), sum(values)))
            else:
                self.samples.append(_Sample((*row, ONE), tuple, sum(row) + ONE))
        self.reach = max(sum(map(abs, sample.values)) for sample in self.samples)
        """The largest sum of magnitudes in one sample."""

    def terms(self, errors: list[int]) -> Iterable[tuple[int, Iterable[int]]]:
        """Each row of weights that changes, and its inputs times their samples' packed errors."""
        if not self.is_sparse:
            columns = zip(*(it.values for it in self.samples), strict=True)
            return enumerate(map(mul, column, errors) for column in columns)
        values, pick_errors, features = self._products
        products = list(map(mul, values, pick_errors(errors)))
        return ((at, pick(products)) for at, pick in features)

    @functools.cached_property
    def _products(self) -> _Products:
        distinct: list[int] = []
        owners: list[int] = []
        uses: list[list[int]] = [[] for _ in self._places]
        for owner, (values, pick, _) in enumerate(self.samples):
            slots = {value: at for at, value in enumerate(dict.fromkeys(values), len(distinct))}
            distinct += slots
            owners += [owner] * len(slots)
            for place, value in zip(pick(self._places), values, strict=True):
                uses[place].append(slots[value])
        features = [(place, _picker(used)) for place, used in enumerate(uses) if used]
        return _Products(distinct, _picker(owners), features)


class PackedLayer:
    def __init__(self, weights: Matrix) -> None:
        self._outputs = len(weights[0])
        self._lanes = lanes_for(self._outputs, _LARGEST)
        self._store(weights)

    @staticmethod
    def prepare(inputs: Matrix) -> Batch:
        return Batch(inputs)

    def forward(self, batch: Batch, weight_bits: int, arithmetic: Arithmetic) -> Matrix:
        self._make_room(batch.reach * _LARGEST)
        rows, lanes, outputs = self._rows, self._lanes, []
        for values, pick, total in batch.samples:
            # Lifted rows bring `total` lifts to the sum, where `narrow` wants 2**weight_bits.
            sums = sum(map(mul, values, pick(rows)), ((1 << weight_bits) - total) * lanes.lift)
            outputs.append(lanes.numbers(lanes.narrow(sums, weight_bits, arithmetic)))
        return outputs

    def backward(self, errors: Matrix, arithmetic: Arithmetic) -> Matrix:
        lanes = lanes_for(len(self._rows) - 1, max(sum(map(abs, it)) for it in errors) * _LARGEST)
        weights = map(self._lanes.numbers, self._rows[:-1])
        columns, lift = list(map(lanes.packed, zip(*weights, strict=True))), lanes.lift << 24
        return [
            lanes.numbers(lanes.narrow(sum(map(mul, row, columns), lift), 24, arithmetic))
            for row in errors
        ]

    def update(self, batch: Batch, errors: Matrix, arithmetic: Arithmetic) -> None:
        largest_error = max(max(map(max, errors)), -min(map(min, errors)))
        self._make_room(len(errors) * batch.reach * largest_error + ONE * _LARGEST)
        rows, spread_rows = self._rows, self._spread
        narrow, spread = self._lanes.narrow, self._lanes.spread
        for at, terms in batch.terms(list(map(self._lanes.packed, errors))):
            rows[at] = row = narrow(sum(terms, rows[at] << 16), 16, arithmetic)
            spread_rows[at] = spread(row)

    def to_bytes(self) -> bytes:
        return self._lanes.gather(self._spread)

    def _store(self, weights: Matrix) -> None:
        self._rows = list(map(self._lanes.lifted, weights))
        self._spread = list(map(self._lanes.spread, self._rows))

    def _make_room(self, bound: int) -> None:
        if not self._lanes.holds(bound):
            weights = list(map(self._lanes.numbers, self._rows))
            self._lanes = lanes_for(self._outputs, bound)
            self._store(weights)


def _picker(indices: list[int]) -> _Picker:
    """With one index, a plain `itemgetter` would give an item and not a sequence."""
    return itemgetter(*indices) if indices[1:] else itemgetter(slice(indices[0], indices[0] + 1))


@functools.lru_cache(maxsize=16)
def _indices(length: int) -> list[int]:
    """Shared, so that the pickers of a whole data set hold no integers of their own."""
    return list(range(length))
