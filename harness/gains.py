"""Noticing a wrong `--raw` sensor whose readings still fall inside the monitor's ranges.

A bundle has a histogram of each input in the run's data. Its centre and spread are compared with
those of the new readings. This only gives warnings, so it may use floats.
"""

import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from harness.data.columns import Column
from harness.data.headings import listed
from harness.data.sensors import Sensor
from harness.deployed import Deployed
from harness.formats.profile import BINS, Span, widened
from harness.prng import Draws
from unitsentinel.base.errors import quote

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _MOST_VALUES = 3, 500, 64, 2**17
_SPREAD_RATIO, _CENTRE_SHIFT = 1.5, 2
"""What counts as clearly unlike, however many rows there are. The shift is in deviations."""
_STANDARD_ERRORS = 3.5
"""A difference must also be this many times what chance gives for so few rows."""

_Bins: TypeAlias = list[tuple[float, float, int]]
"""The middle, the width and the count of each bin, in the columns' unit."""


class _Moments(NamedTuple):
    mean: float
    deviation: float
    kurtosis: float


def warnings(
    deployed: Deployed,
    rows: Sequence[Sequence[int]],
    sensors: Sequence[Sensor],
    counted: Collection[str],
) -> Iterator[str]:
    """Yield a warning for each sensor whose readings are clearly unlike the run's data.

    The rows are standardised. `counted` names the inputs that came as counts: a measurement is
    turned into a count and back by the same gain, so it shows nothing.
    """
    interface = deployed.interface
    if len(rows) < _FEWEST_ROWS:
        return
    most = min(_MOST_ROWS, max(_MOST_VALUES // interface.inputs[0].size, 4 * _FEWEST_ROWS))
    sample = [rows[at] for at in Draws(0, "gains").choose(min(most, len(rows)), len(rows))]
    groups = defaultdict(list)
    for at, column in enumerate(interface.inputs):
        if column.name in counted and column.categories is None:
            groups[sensors[at].text, column.unit].append(at)
    for places in groups.values():
        used = sensors if interface.is_tensor else [sensors[places[0]]]
        with contextlib.suppress(OverflowError):  # A column may hold more than a float can.
            if difference := _difference(deployed, sample, places, used[0].pivot):
                first, others = interface.inputs[places[0]].name, len(places) - 1
                subject = f"{first} and {others:,} more" if others else first
                texts = listed(map(quote, dict.fromkeys(it.text for it in used)))
                yield (
                    f"the readings of {subject} are {difference}; unless these rows are unusual, "
                    f"check --raw {texts}"
                )


def _difference(
    deployed: Deployed, rows: Sequence[Sequence[int]], places: Sequence[int], pivot: Fraction
) -> str | None:
    """Describe how the inputs at these places, taken together, differ from the run's data."""
    expected, seen, new_rows, old_rows = _Bins(), _Bins(), 0, 0
    for at in places[:: -(-len(places) // _MOST_COLUMNS)]:
        column, span = deployed.interface.inputs[at], deployed.profile.inputs[at]
        counts = _tally(span, [row[at : at + column.size] for row in rows])
        width = Fraction(span.max - span.min + 1, BINS)
        expected += _bins(column, span.min + width / 2, width, dict(enumerate(span.histogram)))
        seen += _bins(column, Fraction(0), Fraction(1), counts)
        new_rows = max(new_rows, counts.total() // column.size)
        old_rows = sum(span.histogram) // column.size
    if min(new_rows, old_rows) < _FEWEST_ROWS:
        return None
    # The values of one row may rise and fall together, so only rows count as evidence.
    chance = _STANDARD_ERRORS * math.sqrt(1 / new_rows + 1 / old_rows)
    new, old = _moments(seen), _moments(expected)
    if not (new and old and _is_unlike(new, old, chance, pivot)):
        return None
    return f"about {_shown(new, column)}, where the model's data was about {_shown(old, column)}"


def _tally(span: Span, runs: Sequence[Sequence[int]]) -> Counter[int]:
    """Count each value. Wild ones are left for the monitor to report."""
    least, most = widened(span.min, span.max)
    return Counter(value for run in runs for value in run if least <= value <= most)


def _bins(column: Column, first: Fraction, size: Fraction, counts: Mapping[int, int]) -> _Bins:
    """Convert numbered bins to the column's unit, given the middle and size of bin 0 in Q16.16."""
    start, width = float(column.from_raw(first)), float(column.from_raw.gain * size)
    return [(start + at * width, width, count) for at, count in counts.items()]


def _moments(bins: _Bins) -> _Moments | None:
    """Return the moments of a histogram, or None if its spread is too small for a float."""
    total = sum(count for _, _, count in bins)
    mean = math.fsum(middle * count for middle, _, count in bins) / total
    squares = [((at - mean) * (at - mean) + width * width / 12, count) for at, width, count in bins]
    variance = math.fsum(square * count for square, count in squares) / total
    if not 0 < variance < math.inf:
        return None
    kurtosis = math.fsum((square / variance) ** 2 * count for square, count in squares) / total
    return _Moments(mean, math.sqrt(variance), kurtosis)


def _is_unlike(seen: _Moments, expected: _Moments, chance: float, pivot: Fraction) -> bool:
    """Return whether the readings are too far off centre, too wide, or shrunk by a small gain."""
    ratio = seen.deviation / expected.deviation
    shift = abs(seen.mean - expected.mean) / expected.deviation
    noise = chance * math.sqrt(max(expected.kurtosis - 1, 0)) / 2
    if shift > max(_CENTRE_SHIFT, 1.5 * chance) or ratio > max(_SPREAD_RATIO, 1 + noise):
        return True
    # An hour's log is narrower than a year's data too. Only a small gain also draws the centre
    # towards the sensor's zero by the same factor.
    restored = float(pivot) + (seen.mean - float(pivot)) / ratio
    is_explained = abs(restored - expected.mean) < max(chance, 0.5) * expected.deviation
    return ratio < min(1 / _SPREAD_RATIO, 1 - noise) and is_explained


def _shown(moments: _Moments, column: Column) -> str:
    """Write the mean and the deviation, both to the deviation's second digit."""
    places = 1 - math.floor(math.log10(moments.deviation))
    mean, deviation = (round(it, places) + 0 for it in (moments.mean, moments.deviation))
    return column.with_unit(f"{mean:.12g} ± {deviation:.12g}")
