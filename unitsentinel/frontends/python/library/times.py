"""Rules for clocks, dates and durations."""

import re
from collections.abc import Mapping, Sequence

import attrs

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    SECONDS,
    Duration,
    Text,
    Value,
    has_layout,
    key_of,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Number, Op, Provenance, Unknown

_SPELLINGS = {
    "week": "weeks W w",
    "day": "days day D d",
    "h": "hours hour hr h H",
    "min": "minutes minute min m T",
    "s": "seconds second sec s S",
    "ms": "milliseconds millisecond ms",
    "us": "microseconds microsecond us",
    "ns": "nanoseconds nanosecond ns",
}
_UNITS = {name: unit for unit, names in _SPELLINGS.items() for name in names.split()}
_WRITTEN = re.compile(r"\s*(\d{1,9}(?:\.\d{0,9})?)?\s*([A-Za-z]+)")
_TYPE = re.compile(r"(?:timedelta64|<?m8)\[(\w+)\]")
_POSITIONS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
_OF_DATES = """
    tz tzinfo utc format dayfirst yearfirst origin exact cache year month day hour minute second
"""
TOTALS = tuple(
    f".total_{it}"
    for it in "days hours minutes seconds milliseconds microseconds nanoseconds".split()
)
"""The methods that give the length of a duration. Only polars has them all."""


def total(call: Call) -> Value:
    """Follow `timestamp`, and `total_seconds` and its like."""
    given = call.heap.content(call.first(), call.site)
    call.option("fractional")
    unit = "s" if call.bare == "timestamp" else _UNITS[call.bare.removeprefix("total_")]
    reading = _reading(call, unit)
    if isinstance(given, Duration) and given.is_written and given.equals not in (None, unit):
        # The seconds of one hour are a time, and are also the factor that converts hours.
        factor = call.draft.registry.unit(f"{unit}/{given.equals}")
        reading.provenance = Provenance("", call.site, factor)
    return reading


def _reading(call: Call, unit: str) -> Op:
    reading = call.draft.constant(call.site.text(), call.draft.registry.unit(unit), call.site)
    reading.scalar = False
    return reading


def take_seconds(call: Call, name: str) -> None:
    """Take an argument such as a timeout, which must be in seconds."""
    call.require_unit(call.take(name), call.draft.registry.unit("s"), name)


def _resolution(kind: Value) -> str | None:
    """Return the unit of a type such as `timedelta64[ms]`."""
    match = _TYPE.fullmatch(kind.value or "") if isinstance(kind, Text) else None
    return _UNITS.get(match[1]) if match else None


def is_cast(content: Value, given: Sequence[Value]) -> bool:
    """Return whether `astype` makes numpy's durations, or counts them in their resolution."""
    if len(given) != 1 or not isinstance(content, Duration | Text | Unknown | Op | Number):
        return False
    if isinstance(content, Duration) and content.resolution:
        name = given[0].name if isinstance(given[0], External) else key_of(given[0])
        if str(name).rpartition(".")[2] in ("int", "int64", "float", "float64"):
            return True
    return _resolution(given[0]) is not None


def cast(call: Call) -> Value:
    given, unit = call.first(), _resolution(call.first("dtype"))
    value = call.run.load(given, call.site)
    if unit is None:
        assert isinstance(value, Duration)
        return _reading(call, str(value.resolution))
    if isinstance(value, Op) and is_measured(value):  # Any other may be a duration already.
        _require(call, given, unit)
    return Duration(resolution=unit)


def duration(call: Call) -> Value:
    """Follow `timedelta(minutes=x)`, `Timedelta(x, unit="min")` and `Timedelta("1h")`."""
    resolution = None
    if call.name.startswith("datetime"):
        parts = dict(zip(_POSITIONS, call.rest(), strict=False))
    else:
        value, given = call.take("value", "arg"), call.take("unit")
        unit = key_of(given or Text("ns"))
        if isinstance(value, Text):
            written = _WRITTEN.fullmatch(value.value or "")
            if written and written[2] in _UNITS:
                return _written({written[2]: float(written[1] or 1)}, None)
            return Duration(is_written=value.value is not None)
        if not isinstance(unit, str) or unit not in _UNITS:
            return call.unknown()
        parts = {} if value is None else {unit: value}
        resolution = _UNITS[unit] if given and call.library == "numpy" else None
    parts |= {key: call.keywords.pop(key) for key in list(call.keywords) if key in _UNITS}
    for key, part in parts.items():
        _require(call, part, key)
    numbers = {key: it.value for key, it in parts.items() if isinstance(it, Number)}
    if len(numbers) < len(parts):
        return Duration(resolution=resolution)
    return _written(numbers, resolution)


def _written(parts: Mapping[str, float | None], resolution: str | None) -> Duration:
    """Return a duration that is made of bare numbers, each in the unit that its word names."""
    sizes = [it * SECONDS[_UNITS[key]] for key, it in parts.items() if it is not None]
    length = Duration(None, True, resolution, sum(sizes) if len(sizes) == len(parts) else None)
    return attrs.evolve(length, unit=length.equals) if [*parts.values()] == [1] else length


def moment(call: Call) -> Value:
    """Follow a function that makes a date, perhaps from the time since an epoch."""
    value = call.take("arg", "ts_input", "timestamp")
    unit = key_of(call.option("unit") or Text("ns" if "pandas" in call.name else "s"))
    if not isinstance(unit, str) or unit not in _UNITS:
        return call.unknown()
    entry = call.flat(value) if has_layout(value, Layout.SEQUENCE, Layout.LOOSE) else value
    if value and isinstance(entry, Op) and (entry.operation or entry.unit):
        _require(call, value, unit)
    return now(call)


def now(call: Call) -> Value:
    call.skip()
    call.skip_keywords(_OF_DATES)
    return Text()


def _require(call: Call, value: Value, word: str) -> None:
    """Require the value to be in the unit of time that a word such as `minutes` names."""
    if not isinstance(call.flat(value), Text | Duration):
        unit = _UNITS[word]
        call.require_unit(value, call.draft.registry.unit(unit), _SPELLINGS[unit].split()[0])
