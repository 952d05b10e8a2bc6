"""The features of a table, and those of a single request."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel

Trips = Annotated[pd.DataFrame, {"kph": "km/h"}]
Features = Annotated[pd.DataFrame, {"speed": "m/s"}]
Timed = Annotated[pd.DataFrame, {"speed": "m/s", "took": "min"}]


class Request(BaseModel):
    start: datetime
    end: datetime
    road: str
    speed: Annotated[float, "m/s"]


@dataclass
class Row:
    road: str
    speed: Annotated[float, "km/h"]


def ok_times_and_text_in_a_table(df: Trips) -> Timed:
    out = pd.DataFrame({"speed": df["kph"] / 3.6, "road": df["road"], "town": df.town})
    out["took"] = (df["end"] - df["start"]).dt.total_seconds() / 60
    out["hour"] = df["start"].dt.hour
    return out


def ok_times_and_text_in_a_request(req: Request) -> Timed:
    took = (req.end - req.start).total_seconds() / 60
    return pd.DataFrame([{"speed": req.speed, "took": took, "hour": req.end.hour, "r": req.road}])


def unk_undeclared_column_under_a_declared_name(df: Trips) -> Features:
    return pd.DataFrame({"speed": df["mps"]})  # unknown: [unsupported-operation]


def unk_undeclared_column_in_arithmetic(df: Trips) -> Features:
    # unknown: [unsupported-operation]
    return pd.DataFrame({"speed": df["kph"] / 3.6, "far": df["hours"] * df["kph"]})


def ok_dumped(req: Request) -> Features:
    return pd.DataFrame.from_records([req.model_dump(exclude={"start", "end"})])


def unk_dumped_without_the_column(req: Request) -> Features:
    return pd.DataFrame([req.dict(include={"road"})])  # unknown: [unsupported-operation]


def bad_record_in_another_unit(row: Row) -> Features:
    return pd.DataFrame([asdict(row)])  # error: [scale]


Speeds = Annotated[pd.Series, "km/h"]
TOWN: Annotated[float, "m/s"] = 14.0


def ok_flag_of_a_text_column(df: Trips) -> Speeds:
    return df["kph"] * df["road"].isin(["town", "lane"])


def ok_factor_of_a_text_column(df: Trips) -> Speeds:
    return df["kph"] * df["road"].map({"town": 0.7, "lane": 1.3}).fillna(1.0)


def bad_limit_of_a_text_column(df: Trips) -> Speeds:
    return df["kph"] - df["road"].map({"town": TOWN})  # error: [scale]


def unk_numbers_in_an_undeclared_column(df: Trips) -> Speeds:
    return df["kph"] * df["load"].isin([1.5, 2.5])  # unknown: [unsupported-operation]


def ok_hour_as_a_phase(df: Trips) -> Speeds:
    return df["kph"] * np.sin(2 * np.pi * df.start.dt.hour / 24)


def unk_hour_with_no_period(df: Trips) -> Speeds:
    return df["kph"] * np.sin(df["start"].dt.hour)  # unknown: [unsupported-operation]


def ok_there_and_back(df: Trips) -> Speeds:
    return (df["kph"] / 3.6).clip(0, 20) * 3.6


def ok_least_float(df: Trips) -> Speeds:
    return df["kph"] * 5e-324
