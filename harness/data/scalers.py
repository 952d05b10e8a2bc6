"""Holding rows to an imported model's scaler, which remembers the data that it was fitted to."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import attrs

from harness.data.arrays import Array, exactly
from harness.data.columns import Column, Series
from harness.data.measurements import Measurements
from harness.data.models import GraphModel, Original
from harness.doubts import Doubt
from harness.fixed import exact
from harness.fixed.q16 import ONE
from harness.ops.base import product
from harness.prng import Draws

_MOST_ROWS, _MOST_SWAPPED, _MOST_CHANNELS = 2000, 24, 64
_NEAR, _FAR = Fraction(1, 2), Fraction(3, 2)
"""Misfits that a fresh sample may show, and that it should not."""


@attrs.frozen
class _Scaled:
    """Some values after a scaler, in order, in Q16.16."""

    values: Sequence[int]

    @classmethod
    def of(cls, column: Column, parts: Sequence[Series]) -> "_Scaled":
        step = -(-sum(len(it.counts) for it in parts) // _MOST_ROWS)
        # Each part starts at another row, so that a short one is not always read at its first.
        some = (Series(it.counts[at % step :: step], it.line) for at, it in enumerate(parts))
        return cls(sorted(itertools.chain(*map(column.standardised, some))))

    def quantile(self, percent: int) -> Fraction:
        return Fraction(self.values[(len(self.values) - 1) * percent // 100], ONE)

    def misfits(self) -> list[Fraction]:
        """Return how far the values are from what each of the usual scalers would give.

        Those give a mean of 0 and a deviation of 1, a median of 0 and quartiles 1 apart, or a
        range of 0 to 1 or of -1 to 1. A misfit of 1 is a deviation off, or twice too wide.
        """
        count, total = len(self.values), sum(self.values)
        squares = count * sum(it * it for it in self.values) - total**2
        mean, deviation = Fraction(total, count * ONE), Fraction(exact.root(squares), count * ONE)
        least, most = self.quantile(0), self.quantile(100)
        misfits = [
            max(abs(mean), _unevenness(deviation)),
            max(abs(self.quantile(50)), _unevenness(self.quantile(75) - self.quantile(25))),
        ]
        for low in (0, -1):
            beyond = max(low - self.quantile(2), self.quantile(98) - 1, Fraction(0)) / (1 - low)
            misfits.append(max(4 * beyond, _unevenness((most - least) / (1 - low))))
        # A constant column has no spread to compare.
        return [min(it, abs(mean) / 2) for it in misfits] if least == most else misfits


def _unevenness(spread: Fraction) -> Fraction:
    """A table may well cover less than the training data did, so too narrow counts for less."""
    return spread - 1 if spread >= 1 else (1 / (spread or Fraction(1, ONE)) - 1) / 2


@attrs.frozen(eq=False)
class _Group:
    """The columns, or the places of a tensor, that a scaler treats alike."""

    name: str
    at: int
    """Where the first stands in the data."""
    column: Column
    parts: Sequence[Series]


def doubts(table: Measurements, model: Original) -> Iterator[Doubt]:
    """Yield a doubt about the columns that fit worst, if any is far off or two seem swapped."""
    columns, sharing = table.interface.inputs, defaultdict(list)
    for at, it in enumerate(columns):
        sharing[it.centre, it.spread].append(at)
    groups = [
        _Group(str(heading), heading.at, columns[places[0]], [table.series[it] for it in places])
        for places in sharing.values()
        for heading in [table.headings[places[0]]]
    ]
    return _doubts(groups, len(table.sheet.rows), table.sheet.origin, model, "columns")


def tensor_doubts(model: GraphModel, array: Array, origin: str) -> Iterator[Doubt]:
    """Do the same for rows that are each one tensor, from a sample of each channel's values."""
    sharing, own = defaultdict(list), model.sources[0].column
    for at, feed in enumerate(model.feeds):
        sharing[feed.line].append(at)
    groups, draws = [], Draws(0, "scaler")
    for line, places in list(sharing.items())[:: -(-len(sharing) // _MOST_CHANNELS)]:
        count = len(places) * len(array)
        # Even steps could keep time with the signal, so the sample is drawn.
        chosen = [draws.below(count) for _ in range(_MOST_ROWS)] if count > _MOST_ROWS else None
        cells = (divmod(it, len(places)) for it in chosen or range(count))
        values = exactly([array.values[row * array.width + places[at]] for row, at in cells])
        column = attrs.evolve(own, centre=line.inverse().offset, spread=1 / abs(line.gain))
        groups.append(_Group(own.name + _indexes(places, model.shape), places[0], column, [values]))
    return _doubts(groups, len(array), origin, model, "axes and channels")


def _indexes(places: Sequence[int], shape: Sequence[int]) -> str:
    """Return the slice of a row that has these flat places, such as `[2, :]`."""
    texts = []
    for axis, length in enumerate(shape):
        stride = product(shape[axis + 1 :])
        first, *others = {it // stride % length for it in places}
        texts.append(":" if others else str(first))
    return f"[{', '.join(texts)}]"


def _doubts(
    groups: Sequence[_Group], rows: int, data: str, model: Original, parts: str
) -> Iterator[Doubt]:
    # A bare factor or a bare shift is more likely a conversion than something fitted.
    if not any(it.column.centre and it.column.spread != 1 for it in groups):
        return
    slack = Fraction(3, exact.root(rows))
    by_kind = {
        it: _Scaled.of(it.column, it.parts).misfits() for it in groups if it.column.spread != 1
    }
    misfits = {group: min(it) for group, it in by_kind.items()}
    worst = sorted((it for it in misfits if misfits[it] > _NEAR + slack), key=misfits.__getitem__)
    reorder = f"put the {parts} in the order that the model was trained on"
    for a, b in itertools.combinations(worst[::-1][:_MOST_SWAPPED], 2):
        crossed = (
            min(_Scaled.of(ours.column, theirs.parts).misfits())
            for ours, theirs in ((a, b), (b, a))
        )
        if 3 * max(crossed) < min(misfits[a], misfits[b]):
            both = " and ".join(it.name for it in sorted((a, b), key=lambda it: it.at))
            finding = f"{data}: {both} each fit the other's place in the scaler of {model.origin}"
            yield Doubt(finding, reorder, "scaler")
            return
    if worst and _misfit_among(worst[-1], by_kind) > _FAR + slack:
        name, column, series = worst[-1].name, worst[-1].column, worst[-1].parts[0]
        least, most = (brief(series.line(it(series.counts))) for it in (min, max))
        yield Doubt(
            f"{data}: {name} is from {least} to {column.with_unit(most)}, where the scaler of "
            f"{model.origin} subtracts {brief(column.centre)} "
            f"and divides by {brief(column.spread)}",
            f"{reorder}, and {model.units_advice}",
            "scaler",
        )


def _misfit_among(group: _Group, by_kind: Mapping[_Group, Sequence[Fraction]]) -> Fraction:
    """Hold a column to the kinds of scaler that fit all the others, or to any if none does."""
    own, others = by_kind[group], [it for key, it in by_kind.items() if key is not group]
    shared = [it for kind, it in enumerate(own) if all(other[kind] < _NEAR for other in others)]
    return min(shared or own)


def brief(number: Fraction) -> str:
    """Write a number to four significant digits."""
    return exact.to_text(round(number, 3 - exact.magnitude(abs(number)))) if number else "0"
