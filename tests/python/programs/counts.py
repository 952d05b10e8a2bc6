"""Counts and indices are plain numbers."""

from collections import deque
from typing import Annotated

import numpy as np
import pandas as pd

from .units import M, Metres, Mps, S

Ms = Annotated[float, "ms"]
Hz = Annotated[float, "Hz"]
Hours = Annotated[int, "h"]
TARIFF = [0.1, 0.1, 0.2, 0.3]


def ok_slice(x: Metres, window: Ms, rate: Hz) -> Metres:
    return x[: int(window / 1000 * rate)]


def bad_slice_in_milliseconds(x: Metres, window: Ms, rate: Hz) -> Metres:
    return x[: int(window * rate)]  # error: [scale]


def bad_slice_without_the_rate(x: Metres, window: S) -> Metres:
    return x[: int(window) // 2]  # error: [dimension]


def bad_index(x: Metres, t: S) -> M:
    return x[round(t), 0]  # error: [dimension]


def bad_index_of_anything(x, t: Ms, rate: Hz):
    return x[int(t * rate)]  # error: [scale]


def bad_stored_at(x: Metres, t: S):
    x[int(t)] = 0  # error: [dimension]


def bad_position(x: Annotated[pd.Series, "m"], t: S) -> M:
    return x.iloc[int(t)]  # error: [dimension]


def ok_mask(x: Metres, limit: M) -> Metres:
    return x[(x > limit) & ~np.isnan(x)][np.argsort(x)]


def ok_bins(x: Metres, heading: Annotated[float, "deg"]) -> M:
    return x[int((heading + 22.5) / 45) % 8] + x[heading // 90]


def ok_table_of_numbers(d: M, hour: Hours) -> M:
    return d * TARIFF[hour]


def ok_key(by_hour: dict[int, M], hour: Hours) -> M:
    return by_hour[hour]


def ok_steps(v: Mps, total: S, dt: Ms) -> M:
    x = 0.0
    for _ in range(int(total * 1000 / dt)):
        x += v * dt / 1000
    return x


def bad_steps(total: S, dt: Ms):
    return [2 * i for i in range(int(total / dt) + 1)]  # error: [scale]


def bad_rounds(v: Mps, total: S, dt: S) -> M:
    x = 0.0
    for _ in range(int(total)):  # error: [dimension]
        x += v * dt
    return x


def bad_rounds_in_a_comprehension(d: M, total: S) -> list[M]:
    return [d for _ in range(int(total))]  # error: [dimension]


def ok_whole_seconds(v: Mps, total: Annotated[int, "s"]) -> list[M]:
    return [v * t for t in range(total)]


def ok_window(x: Annotated[pd.Series, "m"], span: S, dt: S) -> Metres:
    return x.rolling(int(span / dt)).mean()


def bad_window(x: Annotated[pd.Series, "m"], span: S) -> Metres:
    return x.rolling(window=int(span)).mean()  # error: [dimension]


def bad_shift(x: Metres, lag: S) -> Metres:
    return np.roll(x, int(lag))  # error: [dimension]


def bad_size(total: S):
    return np.zeros((int(total), 3))  # error: [dimension]


def bad_points(total: S, dt: Ms):
    return np.linspace(0, total, int(total / dt))  # error: [scale]


def bad_repeats(d: M, total: S):
    return [d] * int(total)  # error: [dimension]


def bad_capacity(total: S):
    return deque(maxlen=int(total))  # error: [dimension]


def ok_own_keywords(d: M) -> M:
    return dict({}, size=d)["size"]


def bad_samples(total: Ms, rate: Hz):
    return np.arange(int(total * rate)).size  # error: [scale]


def warn_whole_periods(total: S, period: Ms) -> int:
    return round(total / period)  # warning: [count-with-a-unit]


def ok_whole_periods(total: S, period: Ms) -> int:
    return total * 1000 // period


def ok_whole_seconds_returned(d: M, v: Mps) -> int:
    return int(d / v)


def ok_calendar(x: Metres, hour: Hours, days: Annotated[int, "day"]) -> list[M]:
    return [x[hour % 24, 0] for _ in range(days)]


def bad_hours_as_a_length(x: Metres, span: Hours) -> Metres:
    return x[:span]  # error: [dimension]
