"""Rows of raw readings, from a table or an array.

A column with no unit holds readings. One with a unit holds measurements, and each of those is
rounded to the reading that its sensor would have given.
"""

from array import array as words
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import attrs

from harness.data.arrays import Array, Computed, exactly
from harness.data.columns import Column, Series
from harness.data.headings import Heading, listed
from harness.data.sensors import Sensor
from harness.data.sheet import Sheet
from harness.errors import HarnessError
from harness.fixed.exact import Line, to_text
from harness.fixed.q16 import MAX, MIN, rounded
from unitsentinel.base.errors import quote

_Pairs: TypeAlias = list[tuple[Heading, Column]]

_COUNTS = ("count", "counts", "lsb", "raw")
"""The units by which a header says that its column holds readings."""
_NOT_WHOLE = "is not a whole number; if it is a measurement, give its unit or --assume-units"


def is_counted(sheet: Sheet, heading: Heading, column: Column, assume_units: bool) -> bool:
    """Return whether a column holds readings, and not measurements."""
    if column.categories is not None:
        return True
    if heading.name in sheet.declared:
        return False
    if not heading.spelling:
        return not assume_units
    return heading.spelling.lower() in _COUNTS and str(column.unit) not in _COUNTS


def rounding_warning(origin: str, measured: Iterable[Column]) -> tuple[str, ...]:
    names = listed(dict.fromkeys(it.name for it in measured))
    return (
        (f"{origin} has measurements, and each is rounded to a reading: {names}",) if names else ()
    )


def from_sheet(
    sheet: Sheet, pairs: _Pairs, sensors: Sequence[Sensor], assume_units: bool
) -> tuple[list[Series], _Pairs]:
    """Return each column's series, counted in readings, and the columns that held measurements."""
    counted = {it.at for it, column in pairs if is_counted(sheet, it, column, assume_units)}
    plain = [
        (attrs.evolve(it, spelling=None), attrs.evolve(column, unit=None))
        if it.at in counted
        else (it, column)
        for it, column in pairs
    ]
    series, written = [], sheet.series(plain, takes_indexes=True)
    for (heading, column), sensor, numbers in zip(pairs, sensors, written, strict=True):
        try:
            readings = _readings(numbers, sensor, column, heading.at not in counted)
        except _NoReadingError as error:
            raise sheet.fault(heading, error.at, error.cause) from None
        series.append(Series(readings, sensor.line, numbers.missing))
    return series, [it for it in pairs if it[0].at not in counted]


def from_array(
    array: Array, column: Column, sensors: Sequence[Sensor], to_unit: Line | None
) -> tuple[Sequence[Sequence[int]], Sequence[Series]]:
    """Return the standardised rows and each place's series. `to_unit` is for measurements."""
    by_place = []
    for place, sensor in enumerate(sensors):
        numbers = exactly(array.column(place))
        numbers = Series(numbers.counts, numbers.line.then(to_unit)) if to_unit else numbers
        try:
            by_place.append(words("i", _readings(numbers, sensor, column, bool(to_unit))))
        except _NoReadingError as error:
            raise HarnessError(f"row {error.at}, value {place}: {error.cause}") from None
    lines = {id(it): it.line for it in sensors}
    maps = {key: it.then(column.to_raw).integers() for key, it in lines.items()}

    def row(at: int) -> list[int]:
        pairs = zip(by_place, (maps[id(it)] for it in sensors), strict=True)
        return [rounded(gain * it[at] + offset, divisor) for it, (gain, offset, divisor) in pairs]

    series = [Series(it, sensor.line) for it, sensor in zip(by_place, sensors, strict=True)]
    return Computed(row, len(array)), series


@attrs.define
class _NoReadingError(Exception):
    """The number at some index is not one that a sensor can give."""

    at: int
    cause: str


def _readings(numbers: Series, sensor: Sensor, column: Column, is_measured: bool) -> list[int]:
    line = numbers.line.then(sensor.line.inverse()) if is_measured else numbers.line
    gain, offset, divisor = line.integers()
    readings = []
    for at, count in enumerate(numbers.counts):
        total = 0 if at in numbers.missing else gain * count + offset
        reading = rounded(total, divisor)
        if total % divisor and not is_measured:
            raise _NoReadingError(at, f"the reading {quote(to_text(line(count)))} {_NOT_WHOLE}")
        if not MIN <= reading <= MAX:
            raise _NoReadingError(at, f"the reading {quote(str(reading))} does not fit 32 bits")
        if reading == MIN and column.fill is not None:
            raise _NoReadingError(at, f"C takes {MIN} for a missing reading; leave the cell empty")
        readings.append(reading)
    return readings
