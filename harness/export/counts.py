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

_MOST_LINES, _FEWEST_ROWS = 12, 20
_MOST_FULL_SCALES = 8
"""Data from another source may pass a converter's full scale, but not so many times over."""


class Counts(NamedTuple):
    """The places of a row that share a sensor and a unit. Ranges are in counts."""

    name: str
    sensor: Sensor
    rows: int
    given: tuple[int, int] | None
    """The range in the rows of the self-test, unless all their values are missing."""
    known: tuple[int, int] | None
    """The range in the run's data, unless the bundle has only one for several sensors."""
    allowed: tuple[int, int]
    """The range that the monitor allows by default."""
    levels: int
    """The run's data has at least so many different values in one of these places."""

    def __str__(self) -> str:
        ranges = {"in these rows": self.given, "in the model's data": self.known}
        texts = (f"{_shown(it)} {where}" for where, it in ranges.items() if it)
        return f"Counts of {self.name}: {', and '.join(texts) or 'none'}"

    def doubts(self) -> Iterator[Doubt]:
        """Yield a doubt if the gain is plainly wrong."""
        for fault in self._faults():
            finding = f"--raw: with {quote(self.sensor.text)} for {self.name}, {fault}"
            yield Doubt(finding, "check the gain, its unit and the zero", CHECK)

    def _faults(self) -> Iterator[str]:
        if self.known:
            (least, most), full = self.known, self.sensor.full_scale
            start = f"the model's data would be the counts {_shown(self.known)}"
            if 2 * (most - least + 1) < self.levels:
                yield f"{start}, which are too few to tell its values apart"
            if full and max(-least, most) > _MOST_FULL_SCALES * full:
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
            Counts(
                name, sensor, len(rows.numbers), given, None if is_part else known, allowed, levels
            )
        )
    return counts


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
