"""The fast kernels. A row of weights is one big integer, and zeros in a wide input are skipped."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, count
from operator import itemgetter, mul
from typing import NamedTuple, TypeAlias

from harness.fixed.lanes import lanes_for
from harness.fixed.q16 import MIN, ONE, Arithmetic
from harness.train.plain import Matrix

_Picker: TypeAlias = Callable[[list[int]], Sequence[int]]

SPARSE_FROM = 64
"""With fewer inputs, finding the zeros and the repeats costs more than it saves."""

_LARGEST = -MIN


class DenseBatch:
    """A batch's inputs, each with a one for the bias."""

    def __init__(self, inputs: Matrix) -> None:
        self._samples = [(*row, ONE) for row in inputs]
        self.totals = list(map(sum, self._samples))
        """The sum of each sample."""
        self.reach = max(sum(map(abs, sample)) for sample in self._samples)
        """The largest sum of magnitudes in one sample."""
        self.places: Sequence[int] = range(len(self._samples[0]))
        """The rows of weights that the batch changes."""

    def sums(self, rows: list[int], starts: Iterable[int]) -> list[int]:
        """Return each sample's inputs times their packed rows of weights, added to its start."""
        return [
            sum(map(mul, filter(None, sample), compress(rows, sample)), start)
            for sample, start in zip(self._samples, starts, strict=True)
        ]

    def changed(self, rows: list[int], errors: list[int]) -> list[int]:
        """Return for each place its row, with 16 more bits, plus its inputs times their errors."""
        columns = zip(zip(*self._samples, strict=True), rows, strict=True)
        return [
            sum(map(mul, filter(None, column), compress(errors, column)), row << 16)
            for column, row in columns
        ]


class _Sample(NamedTuple):
    commonest: int
    """The input that it has most often, other than zero."""
    pick_commonest: _Picker
    """Picks the rows that this multiplies."""
    others: list[int]
    """Its other inputs that are not zero."""
    pick_others: _Picker


class SparseBatch:
    """Like a `DenseBatch`, arranged once for all epochs so that few products are needed.

    Zeros are skipped. Going forward, the rows that meet a sample's commonest input are summed
    before they are multiplied. In an update, each distinct input meets its sample's error once.
    """

    def __init__(self, inputs: Matrix) -> None:
        indices = _indices(len(inputs[0]) + 1)
        uses: list[list[int]] = [[] for _ in indices]
        self._samples, self._distinct, owners = list[_Sample](), list[int](), list[int]()
        self.totals, self.reach, shared = list[int](), 0, dict[int, int]()
        for owner, row in enumerate(inputs):
            values, places = [*filter(None, row), ONE], [*compress(indices, row), len(row)]
            values = list(map(shared.setdefault, values, values))  # Fewer objects stay in cache.
            counts = Counter(values)
            slots = dict(zip(counts, count(len(self._distinct)), strict=False))
            for place, value in zip(places, values, strict=True):
                uses[place].append(slots[value])
            self._distinct += counts
            owners += [owner] * len(counts)
            self._samples.append(_sample(values, places, max(counts, key=counts.__getitem__)))
            self.totals.append(sum(values))
            self.reach = max(self.reach, sum(map(abs, values)))
        self.places: Sequence[int] = list(compress(indices, uses))
        self._pick_errors = _picker(owners)
        self._pick_terms = list(map(_picker, filter(None, uses)))

    def sums(self, rows: list[int], starts: Iterable[int]) -> list[int]:
        return [
            sum(map(mul, others, pick_others(rows)), start + commonest * sum(pick(rows)))
            for (commonest, pick, others, pick_others), start in zip(
                self._samples, starts, strict=True
            )
        ]

    def changed(self, rows: list[int], errors: list[int]) -> list[int]:
        products = list(map(mul, self._distinct, self._pick_errors(errors)))
        pairs = zip(self.places, self._pick_terms, strict=True)
        return [sum(pick(products), rows[at] << 16) for at, pick in pairs]


Batch: TypeAlias = DenseBatch | SparseBatch


class PackedLayer:
    def __init__(self, weights: Matrix) -> None:
        self._outputs = len(weights[0])
        self._lanes = lanes_for(self._outputs, _LARGEST)
        self._store(weights)

    @staticmethod
    def prepare(inputs: Matrix) -> Batch:
        return SparseBatch(inputs) if len(inputs[0]) >= SPARSE_FROM else DenseBatch(inputs)

    def forward(self, batch: Batch, weight_bits: int, arithmetic: Arithmetic) -> Matrix:
        self._make_room(batch.reach * _LARGEST)
        lanes = self._lanes
        # Lifted rows bring `total` lifts to a sum, where narrowing wants 2**weight_bits.
        starts = [((1 << weight_bits) - total) * lanes.lift for total in batch.totals]
        sums = batch.sums(self._rows, starts)
        return list(map(lanes.numbers, lanes.narrow(sums, weight_bits, arithmetic)))

    def backward(self, errors: Matrix, arithmetic: Arithmetic) -> Matrix:
        lanes = lanes_for(len(self._rows) - 1, max(sum(map(abs, it)) for it in errors) * _LARGEST)
        weights = map(self._lanes.numbers, self._rows[:-1])
        columns, lift = list(map(lanes.packed, zip(*weights, strict=True))), lanes.lift << 24
        sums = [sum(map(mul, row, columns), lift) for row in errors]
        return list(map(lanes.numbers, lanes.narrow(sums, 24, arithmetic)))

    def update(self, batch: Batch, errors: Matrix, arithmetic: Arithmetic) -> None:
        largest_error = max(map(abs, chain.from_iterable(errors)))
        self._make_room(len(errors) * batch.reach * largest_error + ONE * _LARGEST)
        lanes, rows, spread = self._lanes, self._rows, self._spread
        sums = batch.changed(rows, list(map(lanes.packed, errors)))
        size = lanes.bits // 8
        for at, row in zip(batch.places, lanes.narrow(sums, 16, arithmetic), strict=True):
            rows[at], spread[at] = row, row.to_bytes(size, "little")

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


def _sample(values: list[int], places: list[int], commonest: int) -> _Sample:
    is_other = list(map(commonest.__ne__, values))
    shared = list(compress(places, map(commonest.__eq__, values)))
    others, other_places = list(compress(values, is_other)), list(compress(places, is_other))
    return _Sample(commonest, _picker(shared), others, _picker(other_places))


def _picker(indices: list[int]) -> _Picker:
    """With fewer than two indices, a plain `itemgetter` would not give a sequence."""
    if len(indices) > 1:
        return itemgetter(*indices)
    return itemgetter(slice(indices[0], indices[0] + 1) if indices else slice(0))


@functools.lru_cache(maxsize=16)
def _indices(length: int) -> list[int]:
    """Shared, so that the pickers of a whole data set hold no integers of their own."""
    return list(range(length))
