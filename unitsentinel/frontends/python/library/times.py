"""Rules for clocks, dates and durations."""

from unitsentinel.frontends.python.domain.values import NONE, Duration, Text, Value, key_of
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.ir.values import Number, Op, Unknown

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
_POSITIONS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")


def time_in(unit: str) -> Rule:
    """Return the rule for a clock's reading, or the length of a `timedelta`, in this unit."""

    def rule(call: Call) -> Value:
        if call.is_method:
            call.first()
        reading = call.draft.constant(call.site.text(), call.draft.registry.unit(unit), call.site)
        reading.scalar = not call.is_method
        return reading

    return rule


def sleep(call: Call) -> Value:
    _require(call, call.first("delay"), "seconds")
    return NONE


def duration(call: Call) -> Value:
    """Follow `timedelta(minutes=x)`, `Timedelta(x, unit="min")` and `Timedelta("1h")`."""
    if call.name.startswith("datetime"):
        parts = dict(zip(_POSITIONS, call.rest(), strict=False))
    else:
        value, unit = call.take("value", "arg"), key_of(call.take("unit") or Text("ns"))
        if isinstance(value, Text):
            word = (value.value or "").removeprefix("1").strip()
            return Duration(_UNITS.get(word), is_written=value.value is not None)
        if not isinstance(unit, str) or unit not in _UNITS:
            return call.unknown()
        parts = {} if value is None else {unit: value}
    parts |= {key: call.keywords.pop(key) for key in list(call.keywords) if key in _UNITS}
    for key, part in parts.items():
        _require(call, part, key)
    ones = [_UNITS[key] for key, it in parts.items() if isinstance(it, Number) and it.value == 1]
    is_written = all(isinstance(it, Number) for it in parts.values())
    return Duration(ones[0] if ones and len(parts) == 1 else None, is_written)


def moment(call: Call) -> Value:
    """Follow a function that makes a date, perhaps from the time since an epoch."""
    value = call.take("arg", "ts_input", "timestamp")
    unit = key_of(call.option("unit") or Text("ns" if "pandas" in call.name else "s"))
    if not isinstance(unit, str) or unit not in _UNITS:
        return call.unknown()
    if isinstance(value, Op) and (value.operation or value.unit):
        _require(call, value, unit)
    return now(call)


def now(call: Call) -> Value:
    call.skip()
    call.skip_keywords()
    return Text()


def _require(call: Call, value: Value, word: str) -> None:
    """Require the value to be in the unit of time that a word such as `minutes` names."""
    node, unit = call.node_of(value), call.draft.registry.unit(_UNITS[word])
    value = call.flat(value)
    if isinstance(value, Op | Unknown):
        name = f"{call.bare}({_SPELLINGS[_UNITS[word]].split()[0]})"
        call.draft.declared(value, unit, name, call.frame.at(node) if node else call.site)
