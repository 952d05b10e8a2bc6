"""Holding a table to an imported model's scaler, which remembers the data that it was fitted to."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import attrs

from harness.data.columns import Column, Series
from harness.data.measurements import Measurements
from harness.doubts import Doubt
from harness.fixed import exact
from harness.fixed.q16 import ONE

_MOST_ROWS, _MOST_SWAPPED = 2000, 24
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


def doubts(table: Measurements, origin: str) -> Iterator[Doubt]:
    """Yield a doubt about the columns that fit worst, if any is far off or two seem swapped."""
    columns, count = table.interface.inputs, len(table.sheet.rows)
    # A bare factor or a bare shift is more likely a conversion than something fitted.
    if not any(it.centre and it.spread != 1 for it in columns):
        return
    sharing = defaultdict(list)
    for at, it in enumerate(columns):
        if it.spread != 1:
            sharing[it.centre, it.spread].append(at)
    slack = Fraction(3, exact.root(count))
    by_kind = {
        tuple(places): _Scaled.of(columns[places[0]], [table.series[it] for it in places]).misfits()
        for places in sharing.values()
    }
    misfits = {places: min(it) for places, it in by_kind.items()}
    worst = sorted((it for it in misfits if misfits[it] > _NEAR + slack), key=misfits.__getitem__)
    place = f"{table.sheet.origin}: "
    for a, b in itertools.combinations(worst[::-1][:_MOST_SWAPPED], 2):
        crossed = (
            min(_Scaled.of(columns[ours[0]], [table.series[it] for it in theirs]).misfits())
            for ours, theirs in ((a, b), (b, a))
        )
        if 3 * max(crossed) < min(misfits[a], misfits[b]):
            first, second = sorted((table.headings[it[0]] for it in (a, b)), key=lambda it: it.at)
            yield Doubt(
                f"{place}{first} and {second} each fit the other's place in the scaler of {origin}",
                "put the columns in the order that the model was trained on",
                "scaler",
            )
            return
    if worst and _misfit_among(worst[-1], by_kind) > _FAR + slack:
        at = worst[-1][0]
        column, series = columns[at], table.series[at]
        least, most = (_brief(series.line(it(series.counts))) for it in (min, max))
        yield Doubt(
            f"{place}{table.headings[at]} is from {least} to {column.with_unit(most)}, where the "
            f"scaler of {origin} subtracts {_brief(column.centre)} and divides by "
            f"{_brief(column.spread)}",
            "put the columns in the order that the model was trained on, "
            "and declare the units that it was trained in with --units",
            "scaler",
        )


def _misfit_among(
    places: tuple[int, ...], by_kind: Mapping[tuple[int, ...], Sequence[Fraction]]
) -> Fraction:
    """Hold a column to the kinds of scaler that fit all the others, or to any if none does."""
    own, others = by_kind[places], [it for key, it in by_kind.items() if key != places]
    shared = [it for kind, it in enumerate(own) if all(other[kind] < _NEAR for other in others)]
    return min(shared or own)


def _brief(number: Fraction) -> str:
    return exact.to_text(round(number, 3 - exact.magnitude(abs(number)))) if number else "0"
