"""Sensors that give whole numbers, and the measurement that each such reading stands for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import attrs

from harness.data.columns import Column, Series, fold
from harness.data.headings import Heading, lacking, listed
from harness.data.sheet import Sheet
from harness.data.units import conversion, read_unit
from harness.errors import HarnessError
from harness.fixed import q16
from harness.fixed.exact import Line, to_text
from unitsentinel.base.errors import quote

Raw: TypeAlias = str | Iterable[str] | Mapping[str, str]
"""One sensor for all columns, or several as `NAME=SENSOR`, or a mapping from names to sensors."""

_Pairs: TypeAlias = list[tuple[Heading, Column]]

_COUNTS = ("count", "counts", "lsb", "raw")
"""The units by which a header says that its column holds readings."""

_ALL = "*"
_MOST_TEXT = 200
_DECIMAL = r"(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][+-]?\d{1,2})?"
_QUANTITY = re.compile(rf"([+-]?{_DECIMAL})(?:/({_DECIMAL}))?(?: +(.*))?", re.ASCII)
_SETTING = re.compile(r"(zero|offset) +(.*)")
_POSITION = re.compile(r"[\W_]*\d+\W*")
_FORMS = "as in '0.001 g_n', '3.3/4096 V, zero 2048' or '0.0625 degC, offset -40'"
_NOT_WHOLE = "is not a whole number; if it is a measurement, give its unit or --assume-units"


@attrs.define
class NoReadingError(Exception):
    """The number at some index is not one that a sensor can give."""

    at: int
    cause: str


@attrs.frozen
class Sensor:
    text: str
    """As the user wrote it."""
    line: Line
    """The map from a reading to the measurement, in the column's unit."""

    def nearest(self, measured: Series) -> Series:
        """Return the readings that are nearest to some measurements."""
        gain, offset = self.line.gain, self.line.offset
        inverse = measured.line.then(Line(1 / gain, -offset / gain))
        return Series(inverse.nearest(measured.counts), Line())

    def read(self, numbers: Series) -> Series:
        """Return the measurements that some readings stand for, counted in readings."""
        gain, offset, divisor = numbers.line.integers()
        readings = []
        for at, count in enumerate(numbers.counts):
            reading, rest = divmod(gain * count + offset, divisor)
            if rest or not q16.MIN <= reading <= q16.MAX:
                cause = _NOT_WHOLE if rest else "does not fit 32 bits"
                shown = quote(to_text(numbers.line(count)))
                raise NoReadingError(at, f"the reading {shown} {cause}")
            readings.append(reading)
        return Series(readings, self.line)


def read_readings(
    sheet: Sheet, pairs: _Pairs, sensors: Sequence[Sensor], assume_units: bool
) -> tuple[list[Series], _Pairs, tuple[str, ...]]:
    """Return each column's readings, the columns that held measurements instead, and a warning.

    A column with no unit holds readings. One with a unit holds measurements, and each of those is
    rounded to the reading that the sensor would have given.
    """
    counted = {it.at for it, column in pairs if _is_counted(sheet, it, column, assume_units)}
    plain = [
        (attrs.evolve(it, spelling=None), Column(column.name, None))
        if it.at in counted
        else (it, column)
        for it, column in pairs
    ]
    series = []
    for (heading, _), sensor, numbers in zip(pairs, sensors, sheet.series(plain), strict=True):
        readings = numbers if heading.at in counted else sensor.nearest(numbers)
        try:
            series.append(sensor.read(readings))
        except NoReadingError as error:
            raise sheet.fault(heading, error.at, error.cause) from None
    measured = [it for it in pairs if it[0].at not in counted]
    names = listed(column.name for _, column in measured)
    warning = f"{sheet.origin} has measurements, and each is rounded to a reading: {names}"
    return series, measured, (warning,) * bool(measured)


def _is_counted(sheet: Sheet, heading: Heading, column: Column, assume_units: bool) -> bool:
    if heading.name in sheet.declared:
        return False
    if not heading.spelling:
        return not assume_units
    return heading.spelling.lower() in _COUNTS and str(column.unit) not in _COUNTS


def read_sensors(raw: Raw, columns: Sequence[Column]) -> list[Sensor]:
    """Return the sensor of each column.

    A name is that of a column, or of a channel such as `ax` for `ax_00` to `ax_31`. A column's
    own sensor comes before its channel's, and that before the one for all.
    """
    try:
        texts = _by_column(_by_name(raw), [it.name for it in columns])
        known: dict[object, Sensor] = {}
        for text, column in zip(texts, columns, strict=True):
            if (text, column.unit) not in known:
                known[text, column.unit] = _sensor(text, column)
    except HarnessError as error:
        raise HarnessError(f"--raw: {error}") from None
    return [known[text, column.unit] for text, column in zip(texts, columns, strict=True)]


def _by_name(raw: Raw) -> dict[str, str]:
    pairs: list[tuple[object, object]]
    if isinstance(raw, Mapping):
        pairs = list(raw.items())
    else:
        entries = [raw] if isinstance(raw, str) or not isinstance(raw, Iterable) else raw
        pairs = [
            (_ALL, it) if "=" not in str(it) else str(it).rpartition("=")[::2] for it in entries
        ]
    given: dict[str, str] = {}
    for written, text in pairs:
        if not isinstance(text, str) or len(text) > _MOST_TEXT:
            raise HarnessError(f"expected a short text, {_FORMS}, found {quote(str(text))}")
        if (name := fold(str(written))) in given:
            which = "all columns" if name == _ALL else quote(name)
            raise HarnessError(f"two sensors are given for {which}; name each as NAME=SENSOR")
        given[name] = " ".join(text.replace("−", "-").split())
    return given


def _by_column(given: Mapping[str, str], names: Sequence[str]) -> list[str]:
    texts: dict[str, str] = dict.fromkeys(names, given[_ALL]) if _ALL in given else {}
    known = set(names)
    # The longer of two channels is the more specific: `ch1` gives way to `ch12` for `ch12_0`.
    for name in sorted(given.keys() - {_ALL}, key=lambda it: (it in known, len(it), it)):
        members = [name] if name in known else _channel(name, names)
        if not members:
            raise HarnessError(lacking(name, names))
        texts |= dict.fromkeys(members, given[name])
    if missing := [quote(it) for it in names if it not in texts]:
        raise HarnessError(f"no sensor is given for {listed(missing)}")
    return [texts[it] for it in names]


def _channel(name: str, names: Sequence[str]) -> list[str]:
    """Return the columns that are called by this name and then a number."""
    rests = ((it, it.removeprefix(name)) for it in names if it.startswith(name))
    return [
        it
        for it, rest in rests
        if _POSITION.fullmatch(rest) and not (name[-1:].isdigit() and rest[0].isdigit())
    ]


def _sensor(text: str, column: Column) -> Sensor:
    try:
        return Sensor(text, _line(text, column))
    except HarnessError as error:
        raise HarnessError(f"{quote(text)} for {column.heading}: {error}") from None


def _line(text: str, column: Column) -> Line:
    step, *parts = (it.strip() for it in text.split(","))
    gain, spelling = _quantity(step) or (Fraction(1), step)
    if not (gain and step):
        raise HarnessError(f"expected what one count is worth, {_FORMS}")
    if column.has_unit and not spelling:
        raise HarnessError(f"it needs a unit, {_FORMS}")
    settings = {}
    for part in parts:
        setting = _SETTING.fullmatch(part)
        if not setting or setting[1] in settings or not (quantity := _quantity(setting[2])):
            raise HarnessError(f"cannot read {quote(part)}; write it {_FORMS}")
        if quantity[1] not in ("", spelling if setting[1] == "offset" else ""):
            raise HarnessError("a zero is in counts, and an offset in the unit of the gain")
        settings[setting[1]] = quantity[0]
    line = Line(gain, settings.get("offset", Fraction(0)) - gain * settings.get("zero", 0))
    return line.then(conversion(read_unit(spelling) if spelling else None, column.unit))


def _quantity(text: str) -> tuple[Fraction, str] | None:
    """Split a decimal, or a ratio of two, from the unit after it."""
    parts = _QUANTITY.fullmatch(text)
    if not parts or not (divisor := Fraction(parts[2] or 1)):
        return None
    return Fraction(parts[1]) / divisor, parts[3] or ""
