"""Signs that held-out rows are not new to the model, so that their score flatters it."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from harness.data.columns import Series
from harness.data.splits import Split

_MOST_TRIED, _MOST_COLUMNS, _STRANGERS = 100, 64, 200
_MOST_PLACES, _SAMPLED_CELLS = 8, 200_000
_SPARE_BITS = 14
"""Two rows share a stretch if it is this many bits less likely than the best that chance gives."""

_Row = tuple[int, ...]


def repeated(inputs: Sequence[Series], tested: Sequence[Series], split: Split) -> float:
    """Return the share of the held-out rows of `tested` whose inputs a training row has too."""
    known = set(zip(*(map(it.counts.__getitem__, split.training) for it in inputs), strict=True))
    tried = split.held_out[:: -(-len(split.held_out) // _MOST_TRIED)]
    columns = (
        [(theirs.line(theirs.counts[at]) - ours.line.offset) / ours.line.gain for at in tried]
        for ours, theirs in zip(inputs, tested, strict=True)
    )
    return sum(it in known for it in zip(*columns, strict=True)) / len(tried)


class Leaks:
    """Measures how much the held-out rows of a table have in common with its training rows."""

    def __init__(self, series: Sequence[Series], split: Split) -> None:
        """The `series` are the inputs, in the order of the file's columns."""
        self._series, self._training = series, set(split.training)
        self._strangers = split.training[:_STRANGERS]
        self._tried = split.held_out[:_MOST_TRIED]
        # Columns that are written to other numbers of places get one scale, so that they compare.
        finest = min(it.line.gain for it in series)
        factors = [int(it.line.gain / finest) for it in series]
        columns = (
            it.counts if n == 1 else [n * count for count in it.counts]
            for it, n in zip(series, factors, strict=True)
        )
        self._rows: list[_Row] = list(zip(*columns, strict=True))
        sample = self._rows[:: -(-len(self._rows) * len(series) // _SAMPLED_CELLS)]
        self._values = Counter(itertools.chain(*sample))
        self._steps = Counter(b - a for row in sample for a, b in itertools.pairwise(row))
        self._sampled = len(sample) * len(series)

    def overlapping(self) -> float:
        """Return the share that repeat a stretch of a training row, in other columns.

        Windows that were cut from one recording with some overlap do. A row next to it in the
        file needs less evidence than one that is found by searching them all.
        """
        width = len(self._series)
        near, far = (it.bit_length() + _SPARE_BITS for it in (width**2, width**2 * len(self._rows)))
        overlaps = set()
        for row in self._tried:
            for other in self._training.intersection((row - 1, row + 1)):
                if self._shares([row], [other], 2, 1, near):
                    overlaps.add(row)
        size = min(max(width // 4, 2), 4)
        overlaps |= self._shares(self._tried, sorted(self._training), size, max(size - 2, 1), far)
        return len(overlaps) / len(self._tried)

    def following(self) -> float:
        """Return the share that are more like the next row of the file than like any stranger."""
        if len(self._strangers) < _STRANGERS or len(self._series) < 2:
            return 0
        columns = [it.counts for it in self._series[:_MOST_COLUMNS]]
        scaled = [(it, max(it) - min(it) or 1) for it in columns]

        def distance(a: int, b: int) -> int:
            return sum(1024 * abs(it[a] - it[b]) // reach for it, reach in scaled)

        count = 0
        for row in self._tried:
            beside = [distance(row, it) for it in self._training.intersection((row - 1, row + 1))]
            strangers = (it for it in self._strangers if abs(it - row) * 10 > len(self._rows))
            count += bool(beside) and all(distance(row, it) > min(beside) for it in strangers)
        return count / len(self._tried)

    def _shares(
        self, rows: Sequence[int], others: Sequence[int], size: int, step: int, bits: int
    ) -> set[int]:
        """Return the `rows` that share a stretch worth `bits` with one of the `others`."""
        places: defaultdict[_Row, list[tuple[int, int]]] = defaultdict(list)
        for row in rows:
            for at, piece in _pieces(self._rows[row], size, 1):
                if len(set(piece)) > 1 and len(places[piece]) < _MOST_PLACES:
                    places[piece].append((row, at))
        sharing: set[int] = set()
        for other in others:
            for start, piece in _pieces(self._rows[other], size, step):
                for row, at in places.get(piece, ()):
                    is_new = at != start and row not in sharing
                    if is_new and self._evidence(self._rows[row], at, other, start) >= bits:
                        sharing.add(row)
        return sharing

    def _evidence(self, values: _Row, at: int, other: int, start: int) -> int:
        """Return how unlikely, in bits, is what two rows have in common from these places on."""
        # In a smooth signal the next value is easy to guess, though it may be rare.
        frequencies: dict[int, int] = {}
        previous = None
        for value, theirs in zip(values[at:], self._rows[other][start:], strict=False):
            if value != theirs:
                break
            step = 0 if previous is None else self._steps[value - previous]
            frequencies.setdefault(value, max(self._values[value], step, 1))
            previous = value
        return sum((self._sampled // it).bit_length() - 1 for it in frequencies.values())


def _pieces(values: _Row, size: int, step: int) -> Iterator[tuple[int, _Row]]:
    return ((at, values[at : at + size]) for at in range(0, len(values) - size + 1, step))
