"""Sensors that give whole numbers, and the measurement that each such reading stands for."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import attrs

from harness.data.columns import Column, fold
from harness.data.headings import lacking, listed
from harness.data.units import conversion, is_convertible, read_unit
from harness.errors import HarnessError, about
from harness.fixed.exact import Line
from unitsentinel.base.errors import quote

Raw: TypeAlias = str | Iterable[str] | Mapping[str, str]
"""One sensor for all columns, or several as `NAME=SENSOR`, or a mapping from names to sensors."""

_ALL = "*"
_MOST_TEXT = 200
_DECIMAL = r"(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][+-]?\d{1,2})?"
_QUANTITY = re.compile(rf"([+-]?{_DECIMAL})(?:/({_DECIMAL}))?(?: +(.*))?", re.ASCII)
_SETTING = re.compile(r"(zero|offset) +(.*)")
_POSITION = re.compile(r"[\W_]*\d+\W*")
_FORMS = "as in '0.001 g_n', '3.3/4096 V, zero 2048' or '0.0625 degC, offset -40'"
_PER_COUNT = re.compile(r" ?(?:/| per ) ?(?:lsb|counts?|digit)$", re.IGNORECASE)
_COUNTS_PER = re.compile(r"(?:lsb|counts?|digits?) ?(?:/| per ) ?(.+)", re.IGNORECASE)
_FULL_SCALES = [2**bits for bits in range(32, 7, -1)]
_INDEXES = re.compile(r"(.*?) ?\[((?: ?(?:\d{1,9}|:) ?,)* ?(?:\d{1,9}|:) ?)\]", re.ASCII)


@attrs.frozen
class Sensor:
    text: str
    """As the user wrote it."""
    line: Line
    """The map from a reading to the measurement, in the column's unit."""
    pivot: Fraction = Fraction(0)
    """The measurement at the sensor's zero, which a wrong gain does not change."""
    full_scale: int | None = None
    """How many counts its converter has, if the text shows that."""


def read_sensors(raw: Raw, columns: Sequence[Column], shape: Sequence[int] = ()) -> list[Sensor]:
    """Return the sensor of each place in a row. A category's reading is its index.

    A name is that of a column, or of a channel such as `ax` for `ax_00` to `ax_31`, or it indexes
    the row's shape, as `[:, 2]` does. Of two sensors for one place, that for fewer places counts.
    """
    known: dict[tuple[str | None, int], Sensor] = {}
    with about("--raw"):
        texts = _by_place(_by_name(raw), columns, shape or [len(columns)])
        keys = list(zip(texts, map(id, columns), strict=True))
        for (text, _), column in zip(keys, columns, strict=True):
            if (text, id(column)) not in known:
                known[text, id(column)] = _sensor(text, column)
    return [known[it] for it in keys]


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


def _by_place(
    given: Mapping[str, str], columns: Sequence[Column], shape: Sequence[int]
) -> list[str | None]:
    places: dict[str, list[int]] = {}
    for at, column in enumerate(columns):
        places.setdefault(column.name, []).append(at)
    members = {name: _members(name, places, shape) for name in given if name != _ALL}
    owners = [_ALL] * len(columns)
    for name in sorted(members, key=lambda it: (-len(members[it]), it in places)):
        for other in sorted({owners[at] for at in members[name]} - {_ALL}):
            if not set(members[name]) <= set(members[other]):
                raise HarnessError(f"{quote(other)} and {quote(name)} overlap")
        for at in members[name]:
            owners[at] = name
    texts = [given.get(it) for it in owners]
    if missing := [
        quote(it.name) if it.size == 1 else f"value {at} of {quote(it.name)}"
        for at, it in enumerate(columns)
        if texts[at] is None and it.categories is None
    ]:
        hint = f"; a row has the shape {list(shape)}, so `[1]` and `[:, 1]` name parts of it"
        is_indexed = len(shape) > 1 and any(map(_INDEXES.fullmatch, given))
        raise HarnessError(f"no sensor is given for {listed(missing)}{hint if is_indexed else ''}")
    return texts


def _members(name: str, places: Mapping[str, list[int]], shape: Sequence[int]) -> list[int]:
    if name in places:
        return places[name]
    if (indexed := _INDEXES.fullmatch(name)) and (not indexed[1] or [indexed[1]] == [*places]):
        indexes = indexed[2].replace(" ", "").split(",")
        members = [0]
        for length, index in itertools.zip_longest(shape, indexes):
            if length is None or (index not in (":", None) and int(index) >= length):
                raise HarnessError(f"{quote(name)} is outside a row, of the shape {list(shape)}")
            chosen = range(length) if index in (":", None) else [int(index)]
            members = [it * length + at for it in members for at in chosen]
        return members
    if channel := _channel(name, list(places)):
        return [at for it in channel for at in places[it]]
    raise HarnessError(lacking(name, list(places)))


def _channel(name: str, names: Sequence[str]) -> list[str]:
    """Return the columns that are called by this name and then a number."""
    rests = ((it, it.removeprefix(name)) for it in names if it.startswith(name))
    return [
        it
        for it, rest in rests
        if _POSITION.fullmatch(rest) and not (name[-1:].isdigit() and rest[0].isdigit())
    ]


def _sensor(text: str | None, column: Column) -> Sensor:
    if text is None or column.categories is not None:
        return Sensor("", Line())
    with about(f"{quote(text)} for {column.heading}"):
        return _parsed(text, column)


def _parsed(text: str, column: Column) -> Sensor:
    step, *parts = (it.strip() for it in text.split(","))
    gain, spelling = _quantity(step) or (Fraction(1), step)
    if not (gain and step):
        raise HarnessError(f"expected what one count is worth, {_FORMS}")
    spelling, is_inverse = _without_counts(spelling, column)
    gain = 1 / gain if is_inverse else gain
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
    try:
        line = line.then(conversion(read_unit(spelling) if spelling else None, column.unit))
    except HarnessError as error:
        if column.unit is not None:
            raise
        raise HarnessError(
            f"{error}; give a plain gain, in whatever the model takes, or make the bundle again "
            "with the model's units in --units"
        ) from None
    zero = settings.get("zero", Fraction(0))
    return Sensor(text, line, line(zero), _full_scale("" if is_inverse else step, zero))


def _without_counts(spelling: str, column: Column) -> tuple[str, bool]:
    """Return the unit in a datasheet's `mV/LSB` or `LSB/mV`, and whether it is the second."""
    with contextlib.suppress(HarnessError):
        if column.unit and is_convertible(read_unit(spelling), column.unit):
            return _PER_COUNT.sub("", spelling), False
    inverse = _COUNTS_PER.fullmatch(spelling)
    unit = inverse[1] if inverse else _PER_COUNT.sub("", spelling)
    if unit in ("g", "mg") and column.unit and is_convertible(read_unit("g_n"), column.unit):
        raise HarnessError(
            f"`{unit}` is a mass; write `g_n` for standard gravity, as in '0.004 g_n/LSB' for "
            "4 mg/LSB, or '256 LSB/g_n'"
        )
    return unit, bool(inverse)


def _full_scale(step: str, zero: Fraction) -> int | None:
    """Return the 4,096 that `3.3/4096 V` or `zero 2048` implies.

    A gain such as `1/4096 hPa` or `100/4096 Pa` only says how fine a count is.
    """
    sizes, ratio = [2 * zero], _QUANTITY.fullmatch(step)
    if ratio and ratio[2] and ratio[1].strip("+-0.") != "1":
        sizes.append(Fraction(ratio[2]))
    return next((it for it in _FULL_SCALES if it in sizes or it - 1 in sizes), None)


def _quantity(text: str) -> tuple[Fraction, str] | None:
    """Split a decimal, or a ratio of two, from the unit after it."""
    parts = _QUANTITY.fullmatch(text)
    if not parts or not (divisor := Fraction(parts[2] or 1)):
        return None
    return Fraction(parts[1]) / divisor, parts[3] or ""
