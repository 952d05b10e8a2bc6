"""Holding a table to an imported model's trees, whose thresholds lie among their training data."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from harness.data.columns import Series
from harness.data.headings import Heading
from harness.data.measurements import Measurements
from harness.data.models import GraphModel
from harness.data.scalers import brief
from harness.doubts import Doubt
from harness.fixed import binary32
from harness.ops.forest import Forest

_FEWEST_ROWS, _MOST_ROWS, _FEWEST_THRESHOLDS, _MOST_SWAPPED = 20, 500, 8, 24
_MOST, _MANY, _FEW = Fraction(1, 2), Fraction(2, 5), Fraction(1, 5)
"""Shares of a column's values, or of its thresholds."""


class _Compared(NamedTuple):
    """A column's values and its distinct thresholds, both as sorted keys."""

    heading: Heading
    values: Sequence[int]
    thresholds: Sequence[int]

    def __str__(self) -> str:
        return (
            f"{self.heading} is from {self._range(self.values)}, where the thresholds for its "
            f"place are from {self._range(self.thresholds)}"
        )

    def _range(self, keys: Sequence[int]) -> str:
        return f"{brief(binary32.from_key(keys[0]))} to {brief(binary32.from_key(keys[-1]))}"

    def is_apart(self) -> bool:
        """Return whether most values lie past one end, and most thresholds past the other.

        Either alone is innocent: a table may cover a part of the training data, and the thresholds
        may gather where two classes meet.
        """
        below, above = _beyond(self.values, self.thresholds)
        under, over = _beyond(self.thresholds, self.values)
        return min(below, over) > _MOST or min(above, under) > _MOST


def doubts(table: Measurements, model: GraphModel) -> Iterator[Doubt]:
    """Yield a doubt if two columns fit each other's thresholds, or one lies apart from its own."""
    compared, start = list(_compared(table, model)), f"{table.sheet.origin}: "
    misfits = [it for it in compared if _misfit(it.values, it.thresholds) > _MANY]
    for a, b in itertools.combinations(misfits[:_MOST_SWAPPED] if model.is_positional else (), 2):
        if max(_misfit(a.values, b.thresholds), _misfit(b.values, a.thresholds)) < _FEW:
            yield Doubt(
                f"{start}{a.heading} and {b.heading} each fit the other's thresholds in the trees "
                f"of {model.origin}, and not their own",
                "check that the columns are in the order and the units that it was trained on",
                "thresholds",
            )
            return
    if apart := next((it for it in misfits if it.is_apart()), None):
        yield Doubt(
            f"{start}{apart} in the trees of {model.origin}",
            f"{model.units_advice}, and check the columns' order",
            "thresholds",
        )


def _compared(table: Measurements, model: GraphModel) -> Iterator[_Compared]:
    """Yield each column of numbers that varies, and has enough rows and thresholds to judge."""
    by_column = defaultdict(set)
    for node in model.graph.nodes if model.graph else ():
        if isinstance(trees := node.operator, Forest):
            splits = zip(trees.tests, trees.thresholds, trees.lows, trees.highs, strict=True)
            for test, key, low, high in splits:
                if low != high and abs(key) < binary32.INFINITE_KEY - 1:
                    by_column[test // 2].add(key)
    for at, keys in sorted(by_column.items()):
        column, series = table.interface.inputs[at], table.series[at]
        if column.categories is not None or len(keys) < _FEWEST_THRESHOLDS:
            continue
        counts = sorted(it for row, it in enumerate(series.counts) if row not in series.missing)
        if len(counts) >= _FEWEST_ROWS and counts[0] != counts[-1]:
            some = [*counts[: -1 : -(-len(counts) // _MOST_ROWS)], counts[-1]]
            values = sorted(column.keys(Series(some, series.line)))
            yield _Compared(table.headings[at], values, sorted(keys))


def _beyond(keys: Sequence[int], others: Sequence[int]) -> tuple[Fraction, Fraction]:
    """Return the shares of some sorted keys that are below all the others, and above them all."""
    below, within = bisect.bisect_left(keys, others[0]), bisect.bisect_right(keys, others[-1])
    return Fraction(below, len(keys)), 1 - Fraction(within, len(keys))


def _misfit(values: Sequence[int], thresholds: Sequence[int]) -> Fraction:
    """Return the larger share of either that is outside the other's range."""
    return max(
        sum(_beyond(values, thresholds), Fraction()), sum(_beyond(thresholds, values), Fraction())
    )
