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
from harness.formats.profile import BINS, widened
from harness.prng import Draws
from unitsentinel.base.errors import quote

_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS, _MOST_VALUES = 3, 500, 64, 2**17
_SPREAD_RATIO, _CENTRE_SHIFT, _NARROW_SHIFT = 1.5, 1, 2
"""What counts as clearly unlike, however many rows there are. Shifts are in deviations."""
_FAINTEST = 200
"""A quiet channel may be so many times smaller than its tensor's deviation."""
_STANDARD_ERRORS = 3.5
"""A difference must also be this many times what chance gives for so few rows."""

_Bins: TypeAlias = list[tuple[float, float, int]]
"""The middle, the width and the count of each bin, in the columns' unit."""
_Rows: TypeAlias = Sequence[Sequence[int]]
_Finding: TypeAlias = tuple[str, str, Sequence[Sensor]]
"""Which readings are unlike the run's data, how they differ, and their sensors."""


class _Moments(NamedTuple):
    mean: float
    deviation: float
    kurtosis: float


class _Comparison(NamedTuple):
    """Some new readings, beside the run's data."""

    column: Column
    seen: _Moments
    """These are judged. They leave out wild readings, which the monitor reports."""
    every: _Moments
    """These are shown, and leave out nothing."""
    expected: _Moments
    chance: float
    """How many deviations apart the two centres may be by chance."""

    def __str__(self) -> str:
        new, old = (_shown(it, self.column) for it in (self.every, self.expected))
        return f"about {new}, where the model's data was about {old}"

    @property
    def ratio(self) -> float:
        return self.seen.deviation / self.expected.deviation

    @property
    def shift(self) -> float:
        return abs(self.seen.mean - self.expected.mean) / self.expected.deviation

    @property
    def noise(self) -> float:
        """How far from one the ratio may be by chance."""
        return self.chance * math.sqrt(max(self.expected.kurtosis - 1, 0)) / 2

    def is_off_centre(self) -> bool:
        """Narrow readings may be one end of the run's data, so they may lie further out."""
        most = _NARROW_SHIFT if self.ratio < 1 / _SPREAD_RATIO else _CENTRE_SHIFT
        return self.shift > max(most, 1.5 * self.chance)

    def is_unlike(self, pivot: Fraction) -> bool:
        """Return whether the readings are off centre, too wide, or shrunk by a small gain."""
        if self.is_off_centre() or self.ratio > max(_SPREAD_RATIO, 1 + self.noise):
            return True
        # An hour's log is narrower than a year's data too. Only a small gain also draws the centre
        # towards the sensor's zero by the same factor.
        restored = float(pivot) + (self.seen.mean - float(pivot)) / self.ratio
        miss = abs(restored - self.expected.mean) / self.expected.deviation
        return self.ratio < min(1 / _SPREAD_RATIO, 1 - self.noise) and miss < max(self.chance, 0.5)

    def is_no_part(self, share: float, pivot: Fraction) -> bool:
        """Return whether the readings are too far out, or too faint, for this share of a tensor.

        A channel may differ from the whole, but cannot add more to its variance than there is.
        """
        reach = math.hypot(self.shift, self.ratio) * math.sqrt(share)
        size = math.hypot(self.seen.mean - float(pivot), self.seen.deviation)
        is_faint = _FAINTEST * size < self.expected.deviation
        return is_faint or reach > max(_SPREAD_RATIO, 1 + self.noise)


def warnings(
    deployed: Deployed,
    rows: _Rows,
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
    for at, column in enumerate(interface.columns):
        if column.name in counted and column.categories is None:
            groups[sensors[at].text, column.unit].append(at)
    judge = _of_tensor if interface.is_tensor else _of_table
    parts = "channels" if interface.is_tensor else "columns"
    for subject, difference, used in judge(deployed, sample, sensors, list(groups.values())):
        texts = listed(map(quote, dict.fromkeys(it.text for it in used)))
        yield (
            f"the readings of {subject} are {difference}; unless these rows are unusual, "
            f"check --raw {texts}, and the order of the {parts}"
        )


def _of_table(
    deployed: Deployed, rows: _Rows, sensors: Sequence[Sensor], groups: Sequence[Sequence[int]]
) -> Iterator[_Finding]:
    """Judge each sensor's columns together, and then each alone, as two may be exchanged."""
    columns = deployed.interface.inputs
    for places in groups:
        sensor, some = sensors[places[0]], places[:: -(-len(places) // _MOST_COLUMNS)]
        together = _compared(deployed, rows, {at: [at] for at in some})
        if together and together.is_unlike(sensor.pivot):
            yield _and_more(columns[places[0]].name, places), str(together), [sensor]
        elif len(some) > 1:
            for at in some:
                if (alone := _compared(deployed, rows, {at: [at]})) and alone.is_off_centre():
                    yield columns[at].name, str(alone), [sensor]
                    break


def _of_tensor(
    deployed: Deployed, rows: _Rows, sensors: Sequence[Sensor], groups: Sequence[Sequence[int]]
) -> Iterator[_Finding]:
    """Judge each sensor's places alone, and if none stands out, the whole tensor."""
    (column,), findings = deployed.interface.inputs, list[_Finding]()
    for places in groups[:_MOST_COLUMNS] if len(groups) > 1 else ():
        sensor, part = sensors[places[0]], _compared(deployed, rows, {0: places})
        if part and part.is_no_part(len(places) / column.size, sensor.pivot):
            subject = _and_more(f"value {places[0]} of {column.name}", places)
            findings.append((subject, f"{part} in all its channels", [sensor]))
    if groups and not findings:
        whole = _compared(deployed, rows, {0: range(column.size)})
        if whole and whole.is_unlike(sensors[0].pivot):
            findings.append((column.name, str(whole), sensors))
    return iter(findings)


def _and_more(first: str, places: Sequence[int]) -> str:
    return f"{first} and {len(places) - 1:,} more" if len(places) > 1 else first


def _compared(
    deployed: Deployed, rows: _Rows, inputs: Mapping[int, Sequence[int]]
) -> _Comparison | None:
    """Pool some inputs, each at the given places of a row. Return None if there is too little."""
    expected, tame, every, new_rows, old_rows = _Bins(), _Bins(), _Bins(), 0, 0
    with contextlib.suppress(OverflowError):  # A column may hold more than a float can.
        for at, places in inputs.items():
            column, span = deployed.interface.inputs[at], deployed.profile.inputs[at]
            counts = Counter(row[place] for row in rows for place in places)
            least, most = widened(span.min, span.max)
            within = {value: count for value, count in counts.items() if least <= value <= most}
            width = Fraction(span.max - span.min + 1, BINS)
            expected += _bins(column, span.min + width / 2, width, dict(enumerate(span.histogram)))
            tame += _bins(column, Fraction(0), Fraction(1), within)
            every += _bins(column, Fraction(0), Fraction(1), counts)
            new_rows = max(new_rows, sum(within.values()) // len(places))
            old_rows = sum(span.histogram) // column.size
        if min(new_rows, old_rows) < _FEWEST_ROWS:
            return None
        # The values of one row may rise and fall together, so only rows count as evidence.
        chance = _STANDARD_ERRORS * math.sqrt(1 / new_rows + 1 / old_rows)
        seen, whole, old = _moments(tame), _moments(every), _moments(expected)
        if seen and whole and old:
            return _Comparison(column, seen, whole, old, chance)
    return None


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


def _shown(moments: _Moments, column: Column) -> str:
    """Write the mean and the deviation, both to the deviation's second digit."""
    places = 1 - math.floor(math.log10(moments.deviation))
    mean, deviation = (round(it, places) + 0 for it in (moments.mean, moments.deviation))
    return column.with_unit(f"{mean:.12g} ± {deviation:.12g}")
