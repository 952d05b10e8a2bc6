"""The counts that each `--raw` sensor gives, and whether its gain can be right.

The bundle knows each input's range in the run's data. A gain turns that into a range of counts,
which must be neither a handful nor far more than the sensor's converter has.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.data.columns import Column
from harness.data.sensors import Sensor
from harness.deployed import Deployed
from harness.doubts import Doubt
from harness.formats.profile import Span, widened
from harness.rows import Rows
from unitsentinel.base.errors import quote

CHECK = "gain"

_REMEDY = "check the gain, its unit and the zero"
_MOST_LINES, _FEWEST_ROWS = 12, 20
_MOST_FULL_SCALES = 8
"""Data from another source may pass a converter's full scale, but not so many times over."""
_MOST_FULL_SCALES_OF_PART = 64
"""A tensor's range may be that of a larger channel, so one channel is allowed more."""


class Counts(NamedTuple):
    """The places of a row that share a sensor and a unit. Ranges are in counts."""

    name: str
    sensor: Sensor
    rows: int
    given: tuple[int, int] | None
    """The range in the rows of the self-test, unless all their values are missing."""
    known: tuple[int, int]
    """The range in the run's data."""
    is_part: bool
    """Whether these are only some places of a tensor. The bundle has one range for all of it."""
    allowed: tuple[int, int]
    """The range that the monitor allows by default."""
    levels: int
    """The run's data has at least so many different values in one of these places."""

    def __str__(self) -> str:
        ranges = {
            "in these rows": self.given,
            "in the model's data": None if self.is_part else self.known,
        }
        texts = (f"{_shown(it)} {where}" for where, it in ranges.items() if it)
        return f"Counts of {self.name}: {', and '.join(texts) or 'none'}"

    def doubts(self) -> Iterator[Doubt]:
        """Yield a doubt if the gain is plainly wrong."""
        for fault in self._faults():
            finding = f"--raw: with {quote(self.sensor.text)} for {self.name}, {fault}"
            yield Doubt(finding, _REMEDY, CHECK)

    def strays(self) -> bool:
        """Return whether any reading is outside the monitor's default range."""
        low, high = self.allowed
        return any(not low <= it <= high for it in self.given or ())

    def _faults(self) -> Iterator[str]:
        (least, most), full = self.known, self.sensor.full_scale
        start = f"the model's data would be the counts {_shown(self.known)}"
        if 2 * (most - least + 1) < self.levels:
            yield f"{start}, which are too few to tell its values apart"
        scales = _MOST_FULL_SCALES_OF_PART if self.is_part else _MOST_FULL_SCALES
        if full and max(-least, most) > scales * full:
            yield f"{start}, where that sensor seems to have {full:,} counts in all"
        if self.given and self.rows >= _FEWEST_ROWS:
            (least, most), (low, high) = self.given, self.allowed
            if most < low or least > high:
                yield (
                    f"every reading is far from the model's data: they are {_shown(self.given)}, "
                    f"and would have to be within {_shown(self.allowed)}"
                )


def of_sensors(deployed: Deployed, rows: Rows) -> list[Counts]:
    interface, groups = deployed.interface, defaultdict(list)
    for at, (sensor, column) in enumerate(zip(rows.sensors, interface.columns, strict=False)):
        if column.categories is None:
            groups[sensor.text, column.unit].append(at)
    counts = []
    for places in groups.values():
        sensor, name = rows.sensors[places[0]], interface.columns[places[0]].name
        is_part = interface.is_tensor and len(groups) > 1
        if is_part:
            name = f"value {places[0]} of {name}"
        if len(places) > 1 and (is_part or not interface.is_tensor):
            name += f" and {len(places) - 1:,} more"
        inputs = [0] if interface.is_tensor else places
        spans = [(interface.inputs[at], deployed.profile.inputs[at]) for at in inputs]
        known = _in_counts(sensor, [(column, (it.min, it.max)) for column, it in spans])
        allowed = _in_counts(sensor, [(column, widened(it.min, it.max)) for column, it in spans])
        given, levels = _given(rows, places), max(_levels(it) for _, it in spans)
        counts.append(
            Counts(name, sensor, len(rows.numbers), given, known, is_part, allowed, levels)
        )
    return counts


def doubts(counts: Sequence[Counts], *, is_all_refused: bool) -> Iterator[Doubt]:
    """Yield the doubts about each sensor, and then one if the C would answer none of the rows."""
    for it in counts:
        yield from it.doubts()
    if counts and is_all_refused:
        strays = [it for it in counts if it.strays()]
        finding = "--raw: the C would give no answer for any of these rows"
        if strays and (given := strays[0].given):
            finding += (
                f": with {quote(strays[0].sensor.text)}, the readings of {strays[0].name} are "
                f"{_shown(given)}, and the monitor's default range is {_shown(strays[0].allowed)}"
            )
        yield Doubt(finding, _REMEDY, CHECK)


def lines(counts: Sequence[Counts]) -> Iterator[str]:
    yield from map(str, counts[:_MOST_LINES])
    if len(counts) > _MOST_LINES:
        yield f"  and {len(counts) - _MOST_LINES:,} more"


def _given(rows: Rows, places: Sequence[int]) -> tuple[int, int] | None:
    ends: list[int] = []
    for series in (rows.series[at] for at in places):
        if present := [it for at, it in enumerate(series.counts) if at not in series.missing]:
            ends += min(present), max(present)
    return (min(ends), max(ends)) if ends else None


def _in_counts(sensor: Sensor, ranges: Sequence[tuple[Column, tuple[int, int]]]) -> tuple[int, int]:
    """Return the counts that cover some ranges in Q16.16."""
    to_counts = sensor.line.inverse()
    ends = [round(to_counts(column.shortest(it))) for column, pair in ranges for it in pair]
    return min(ends), max(ends)


def _levels(span: Span) -> int:
    return sum(map(bool, span.histogram))


def _shown(ends: tuple[int, int]) -> str:
    return f"{ends[0]:,} to {ends[1]:,}"
