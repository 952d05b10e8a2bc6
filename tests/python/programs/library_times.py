"""Dates and durations."""

from datetime import datetime, timedelta
from typing import Annotated

import numpy as np
import pandas as pd

from .units import M, S

Ms = Annotated[float, "ms"]
Hours = Annotated[float, "h"]


def ok_later(start: datetime, wait: Ms) -> datetime:
    return start + timedelta(seconds=wait / 1000) + 2 * pd.Timedelta(wait, unit="ms")


def bad_later(start: datetime, wait: Ms) -> datetime:
    return start + timedelta(seconds=wait)  # error: [scale]


def bad_days_come_first(wait: S):
    return timedelta(wait)  # error: [scale]


def bad_nanoseconds_are_the_default(wait: S):
    return pd.to_timedelta(wait)  # error: [scale]


def unk_unit(wait: S, unit: str):
    return pd.to_timedelta(wait, unit)  # unknown: [unsupported-operation]


def ok_elapsed(start: datetime, end: datetime) -> Hours:
    return (end - start).total_seconds() / 3600 + (end - start).days * 24


def bad_elapsed(start: datetime) -> Hours:
    return (datetime.now() - start).total_seconds() / 60  # error: [scale]


def ok_in_hours(span: timedelta, times) -> tuple[Hours, Hours]:
    return span / timedelta(hours=1), (times - times[0]) / pd.Timedelta("1h")


def bad_in_minutes(span: timedelta) -> Hours:
    return span / np.timedelta64(1, "m")  # error: [scale]


def ok_number_of_steps(span: timedelta, step: S, d: M) -> M:
    return d * (span // timedelta(seconds=step)) if span > timedelta(0) else d


def unk_duration_with_a_quantity(wait: S):
    return timedelta(seconds=1) + wait  # unknown: [unsupported-operation]


def ok_epoch(stamp: Ms):
    return datetime.fromtimestamp(stamp / 1000), pd.to_datetime(stamp, unit="ms", utc=True)


def bad_epoch(stamp: Ms):
    return pd.to_datetime(stamp, unit="s")  # error: [scale]


def ok_days_of_a_column(waits: Annotated[pd.Series, "s"]) -> Annotated[pd.Series, "day"]:
    return pd.to_timedelta(waits, unit="s").dt.days
