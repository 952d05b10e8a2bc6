"""The order in time of a column of numbers, dates or times of day."""

import contextlib
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from harness.data import cells
from harness.data.headings import Heading
from harness.data.sheet import Sheet
from harness.errors import HarnessError
from unitsentinel.base.errors import quote

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_CLOCK = re.compile(
    r"(?:^|[ T,]+)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?$",
    re.IGNORECASE,
)
_EPOCH = datetime(1, 1, 1, tzinfo=UTC)


def ranks(sheet: Sheet, heading: Heading) -> list[int]:
    """Return each row's place in time. Rows of the same time have the same place."""
    distinct = list(dict.fromkeys(sheet.cells[heading.at]))
    readers: list[Callable[[str], Fraction]] = [_number]
    if not sheet.is_numeric(heading):
        readers = [
            lambda it: _seconds(it, day_first=True),
            lambda it: _seconds(it, day_first=False),
        ]
    orders, failures = [], []
    for read in readers:
        times: list[Fraction] = []
        try:
            times.extend(map(read, distinct))
        except (ValueError, OverflowError, HarnessError):
            failures.append(len(times))
        else:
            orders.append(_ranked(times))
    if not orders:
        cell = distinct[max(failures)]
        cause = f"{quote(cell)} is not a number, or a time such as 2026-03-14 09:30"
        raise sheet.fault(heading, cell, cause)
    if orders[0] != orders[-1]:
        cell = next(it for it, a, b in zip(distinct, *orders, strict=True) if a != b)
        cause = f"in {quote(cell)} the day or the month may come first; write dates as 2026-03-14"
        raise sheet.fault(heading, cell, cause)
    places = dict(zip(distinct, orders[0], strict=True))
    return [places[it] for it in sheet.cells[heading.at]]


def _ranked(times: Sequence[Fraction]) -> list[int]:
    places = {time: at for at, time in enumerate(sorted(set(times)))}
    return [places[it] for it in times]


def _number(cell: str) -> Fraction:
    digits, power = cells.number(cell)
    return digits * Fraction(10) ** power


def _seconds(cell: str, *, day_first: bool) -> Fraction:
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(cell)
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
        return Fraction(since // timedelta(microseconds=1), 10**6)
    if not (clock := _CLOCK.search(cell)):
        return Fraction(86_400 * _days(cell, day_first))
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    days = _days(cell[: clock.start()], day_first) if clock.start() else 0
    return 60 * (60 * (24 * days + hour) + int(clock[2])) + _number(clock[3] or "0")


def _days(text: str, day_first: bool) -> int:
    parts = re.findall(r"\d+|[a-z]+", text.lower())
    words = [it for it in parts if it[:3] in _MONTHS]
    numbers = [it for it in parts if it not in words]
    year = numbers.pop(0 if numbers and len(numbers[0]) == 4 else -1) if numbers else ""
    if words:
        (month,), (day,) = [_MONTHS.index(it[:3]) + 1 for it in words], map(int, numbers or ["1"])
    elif len(numbers) == 1 and len(year) == 4:
        month, day = int(numbers[0]), 1
    else:
        month, day = map(int, numbers[::-1] if day_first and len(parts[0]) < 4 else numbers)
    # Two digits stand for 1969 to 2068, as in POSIX.
    century = 0 if len(year) > 2 else 1900 if int(year) > 68 else 2000
    return datetime(int(year) + century, month, day).toordinal() - 1
