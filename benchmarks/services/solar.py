"""A solar plant's output, from a weather station that reports in US units."""

import math
from datetime import datetime, timedelta
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

Weather = Annotated[
    pd.DataFrame, {"ghi": "W/m^2", "temp_f": "degF", "wind_mph": "mph", "zenith": "deg"}
]
Features = Annotated[
    pd.DataFrame, {"sun": "kW/m^2", "beam": "kW/m^2", "temp": "degC", "wind": "m/s", "season": "1"}
]
RENAMES = {"df": "reading"}


class Reading(BaseModel):
    time: datetime
    ghi: Annotated[float, "W/m^2"]
    temp_f: Annotated[float, "degF"]
    wind_mph: Annotated[float | None, "mph"] = None
    zenith: Annotated[float, "deg", Field(ge=0, le=180)]


def training(df: Weather) -> Features:
    sun = df["ghi"].clip(lower=0, upper=1200) / 1000
    return pd.DataFrame(
        {
            "sun": sun,
            "beam": sun * np.cos(np.radians(df["zenith"])).clip(lower=0),
            "temp": (df["temp_f"] - 32) / 1.8,
            "wind": df["wind_mph"].fillna(4.0) * 0.44704,
            "season": np.sin(2 * np.pi * df["time"].dt.day_of_year / 365),
        }
    )


def serving(reading: Reading) -> Features:
    sun = min(max(reading.ghi, 0), 1200) / 1000
    wind_mph = 4.0 if reading.wind_mph is None else reading.wind_mph
    day = reading.time.timetuple().tm_yday
    row = {
        "sun": sun,
        "beam": max(0, math.cos(math.radians(reading.zenith))) * sun,
        "temp": (reading.temp_f - 32) * 5 / 9,
        "wind": wind_mph * 0.44704,
        "season": math.sin(2 * math.pi * day / 365),
    }
    return pd.DataFrame([row])


def samples(random):
    rows = [
        {
            "time": datetime(2024, 1, 1) + timedelta(hours=random.randrange(8000)),
            "ghi": random.uniform(-50, 1400),
            "temp_f": random.uniform(10, 105),
            "wind_mph": random.choice((None, random.uniform(0, 30))),
            "zenith": random.uniform(0, 120),
        }
        for _ in range(30)
    ]
    return pd.DataFrame(rows), [Reading(**it) for it in rows]
