"""A building's heating load, from hourly meters. Both sides take a table of recent hours."""

from typing import Annotated

import numpy as np
import pandas as pd

Meters = Annotated[pd.DataFrame, {"power": "W", "inside": "degC", "outside": "degC"}]
Features = Annotated[
    pd.DataFrame,
    {"recent": "kW", "yesterday": "kW", "swing": "kW", "lift": "delta_degC", "cold": "delta_degC"},
]
BALANCE: Annotated[float, "degC"] = 15.5
RENAMES = {"meters": "history"}


def training(meters: Meters) -> Features:
    df = meters.copy()
    df["kw"] = df["power"].ffill() / 1000
    df["recent"] = df["kw"].rolling(6, min_periods=1).mean()
    df["yesterday"] = df["kw"].shift(24)
    df["swing"] = df["kw"].rolling(12).std()
    df["lift"] = df["inside"] - df["outside"]
    df["cold"] = (BALANCE - df["outside"]).clip(lower=0)
    return df[["recent", "yesterday", "swing", "lift", "cold"]]


def serving(history: Meters) -> Features:
    kilowatts = history["power"].ffill() * 0.001
    return pd.DataFrame(
        {
            "recent": kilowatts.rolling(window=6, min_periods=1).mean(),
            "yesterday": kilowatts.shift(periods=24),
            "swing": kilowatts.rolling(12).std(),
            "lift": history["inside"] - history["outside"],
            "cold": np.maximum(BALANCE - history["outside"], 0),
        }
    )


def samples(random):
    hours = [
        {
            "power": random.choice((np.nan, *[random.uniform(500, 9000)] * 7)),
            "inside": random.uniform(17, 23),
            "outside": random.uniform(-10, 25),
        }
        for _ in range(60)
    ]
    return pd.DataFrame(hours), [pd.DataFrame(hours)]
