"""A unit for each column of an array or a table."""

from typing import Annotated

import numpy as np
import pandas as pd
import torch

from .units import Metres, Seconds

Raw = Annotated[np.ndarray, ["km/h", "ms"]]
Si = Annotated[np.ndarray, ["m/s", "s"]]
Log = Annotated[pd.DataFrame, {"speed": "km/h", "time": "s"}]
Trips = Annotated[pd.DataFrame, {"speed": "km/h", "length": "m"}]


def ok_picked(x: Raw) -> Metres:
    return x[:, 0] / 3.6 * x[..., -1] / 1000


def bad_picked(x: Raw):
    return x[:, 0] + x[:, 1]  # error: [dimension]


def ok_stacked(x: Raw) -> Si:
    return np.stack([x[:, 0] / 3.6, x[:, 1] / 1000], axis=-1)


def bad_stacked_swapped(x: Raw) -> Si:
    return np.column_stack([x[:, 1] / 1000, x[:, 0] / 3.6])  # error: [dimension]


def ok_by_vector(x: Raw) -> Si:
    return x / np.array([3.6, 1000])


def bad_by_one_number(x: Raw) -> Si:
    return x / 3.6  # error: [scale]


def ok_reordered(x: Raw) -> Annotated[np.ndarray, ["ms", "km/h"]]:
    return x[:, [1, 0]] + x[:, ::-1]


def ok_transposed(x: Si) -> Metres:
    v, t = x.T
    return v * t


def ok_rows(x: Si) -> Si:
    return x[x[:, 0] > 0] - x.mean(axis=0)


def bad_across(x: Si):
    return x.sum(axis=1)  # error: [dimension]


def bad_all(x: Si):
    return x.max()  # error: [dimension]


def ok_each_row(x: Si) -> list[Annotated[float, "m"]]:
    return [v * t for v, t in x]


def ok_written(x: Raw) -> Si:
    y = x.copy()
    y[:, 0] /= 3.6
    y[:, 1] = y[:, 1] / 1000
    return y


def bad_partly_written(x: Raw) -> Si:
    y = x.copy()
    y[:10, 0] /= 3.6  # error: [scale]
    y[:, 1] /= 1000
    return y


def ok_filled(d: Metres, t: Seconds) -> Si:
    out = np.empty((len(d), 2))
    out[:, 0] = d / t
    out[:, 1] = t
    return out


def ok_concatenated(x: Annotated[torch.Tensor, ["m", "s", "kg"]]) -> Si:
    return torch.cat([x[:, :1] / x[:, 1:2], x[:, 1:2]], dim=1)


def not_too_few(x: Annotated[np.ndarray, ["m/s", "s", "kg"]]) -> Si:
    return x


def not_reshaped(x: Si) -> Si:
    return x.reshape(2, -1).T


def not_any_column(x: Si, at: int) -> Seconds:
    return x[:, at]


def ok_same_width(d: Metres) -> Metres:
    return np.hstack([d, d])[:, 3]


def ok_assigned(log: Log) -> Trips:
    return log.assign(length=lambda it: it.speed / 3.6 * it["time"])


def bad_assigned(log: Log) -> Trips:
    return log.assign(length=log.speed * log.time)  # error: [scale]


def ok_set(log: Log) -> Trips:
    log = log.copy()
    log["length"] = log["speed"] / 3.6 * log["time"]
    return log[["speed", "length"]]


def bad_converted_column(log: Log) -> Log:
    log["speed"] = log["speed"] / 3.6 * log["time"]
    return log  # error: [dimension]


def ok_located(log: Log) -> Seconds:
    return log.loc[log["speed"] > 3, "time"]


def ok_as_array(log: Log) -> Annotated[np.ndarray, ["s", "km/h"]]:
    return log[["time", "speed"]].to_numpy()


def unk_order(log: Log) -> Annotated[np.ndarray, ["km/h", "s"]]:
    return log.to_numpy()  # unknown: [unsupported-operation]


def unk_undeclared(log: Log) -> Metres:
    return log["length"]  # unknown: [unsupported-operation]


def not_missing_column(log: Log) -> Trips:
    return log


def add_length(table):
    table["length"] = table["speed"] * table["time"]


def bad_helper_writes(log: Log) -> Trips:
    add_length(log)
    return log  # error: [scale]


def ok_by_names(log: Log) -> Log:
    for name in ("speed", "time"):
        log[name] = log[name].clip(lower=0)
    return log
