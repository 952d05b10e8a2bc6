"""Timestamps, durations and text, which a column reaches through `.dt` and `.str`."""

from collections.abc import Mapping, Sequence

from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Expressions, Form, Sort

ACCESSORS = ("dt", "str")
_FIELDS = {
    **{it: it for it in "year month day hour minute second microsecond quarter".split()},
    **{it: it for it in "days seconds microseconds".split()},
    **dict.fromkeys(("dayofweek", "day_of_week", "weekday"), "weekday"),
    **dict.fromkeys(("dayofyear", "day_of_year"), "day_of_year"),
}
_TEXT_METHODS = frozenset(
    """
    lower upper strip lstrip rstrip title capitalize casefold zfill startswith endswith strftime
    isocalendar
    """.split()
)
_ONLY_OF_COLUMNS = {"len": Sort.NUMBER, "contains": Sort.FLAG, "match": Sort.FLAG}
_PARSERS = (
    "pandas.to_datetime",
    "pandas.Timestamp",
    "datetime.datetime.fromisoformat",
)
_DURATIONS = ("datetime.timedelta", "pandas.Timedelta", "numpy.timedelta64")
_SECONDS = {"weeks": 604800, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
_SYMBOLS = {
    "W": "weeks",
    "D": "days",
    "h": "hours",
    "m": "minutes",
    "min": "minutes",
    "s": "seconds",
}
_ONE_ZONE = "timestamps are read alike, and in one time zone, on both sides"


def _unwrapped(value: Expr) -> Expr | None:
    """Return what holds times or texts: a single value, or the column behind an accessor."""
    if value.operation in ACCESSORS:
        return value.operands[0]
    return value if value.form is Form.SCALAR else None


def attribute(make: Expressions, value: Expr, name: str, site: At) -> Expr | None:
    if name in ACCESSORS and value.form is Form.SERIES:
        return make.each(name, (value,), site, Sort.OTHER)
    if name == "tm_yday" and value.operation == "timetuple":
        return _field(make, value.operands[0], "day_of_year", site)
    if name == "week" and value.operation == "isocalendar":
        return _field(make, value.operands[0], "week", site)
    if name == "value" and value.operation == "member":
        return value.operands[0]
    if name == "value" and value.original.operation == "input" and value.form is Form.SCALAR:
        return value  # The value of a member of an enum, which a table holds as it is.
    inner = _unwrapped(value)
    return _field(make, inner, _FIELDS[name], site) if inner and name in _FIELDS else None


def _field(make: Expressions, time: Expr, name: str, site: At) -> Expr:
    result = make.each(name, (time,), site)
    result.assumption = _ONE_ZONE if name not in ("days", "seconds", "microseconds") else ""
    return result


def method(
    make: Expressions, value: Expr, name: str, operands: Sequence[Expr], site: At
) -> Expr | None:
    if (inner := _unwrapped(value)) is None:
        return None
    if name in _TEXT_METHODS and all(it.is_fixed for it in operands):
        sort = Sort.FLAG if name.endswith("with") else Sort.OTHER
        return make.each(name, (inner, *operands), site, sort)
    if (
        value.operation == "str"
        and name in _ONLY_OF_COLUMNS
        and all(it.is_fixed for it in operands)
    ):
        return make.each(name, (inner, *operands), site, _ONLY_OF_COLUMNS[name])
    if operands:
        return None
    if name == "isoweekday":
        return make.each(
            "add", (_field(make, inner, "weekday", site), make.constant(1, site)), site
        )
    if name in ("total_seconds", "timetuple"):
        return make.each(name, (inner,), site)
    return _field(make, inner, name, site) if name == "weekday" else None


def function(
    make: Expressions, name: str, operands: Sequence[Expr], keywords: Mapping[str, Expr], site: At
) -> Expr | None:
    if name in _PARSERS and len(operands) == 1 and not keywords:
        parsed = make.each("parsed", operands, site, Sort.OTHER)
        parsed.assumption = _ONE_ZONE
        return (
            parsed
            if operands[0].original.operation == "input" and operands[0].sort is Sort.OTHER
            else None
        )
    if name not in _DURATIONS:
        return None
    spans = dict(keywords)
    if len(operands) == 2 and not keywords and operands[1].text in _SYMBOLS:
        spans = {_SYMBOLS[operands[1].text]: operands[0]}
    elif operands:
        return None
    if len(spans) != 1 or not spans.keys() <= _SECONDS.keys():
        return None
    ((unit, count),) = spans.items()
    seconds = make.each("multiply", (count, make.constant(_SECONDS[unit], site)), site)
    return make.each("duration", (seconds,), site, Sort.OTHER)
