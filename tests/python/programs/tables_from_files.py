"""Everyday work on a table of which only some columns are known."""

from typing import Annotated

import pandas as pd

Log = Annotated[pd.DataFrame, {"rain": "mm", "air": "degC"}]
Mm = Annotated[pd.Series, "mm"]
Inches = Annotated[pd.Series, "inch"]
Celsius = Annotated[pd.Series, "degC"]


def ok_rows_picked_by_undeclared_columns() -> Mm:
    log: Log = pd.read_csv("log.csv")
    log = log[log.station.isin(["a", "b"]) & log["observer"].notna()]
    return log[log.day.between("2024-01-01", "2024-02-01")].rain


def bad_rows_picked_by_an_undeclared_column() -> Inches:
    log: Log = pd.read_csv("log.csv")
    return log[log["station"].isin([4, 7])].rain  # error: [scale]


def unk_undeclared_column_between_quantities(low: Annotated[float, "m"]) -> Mm:
    log: Log = pd.read_csv("log.csv")
    # unknown: [unsupported-operation]
    # unknown: [unsupported-operation]
    return log[log["height"].between(low, 2 * low)].rain


def ok_mean_of_every_column() -> Celsius:
    log: Log = pd.read_csv("log.csv")
    return log.groupby("station").mean(numeric_only=True).round(1)["air"]


def bad_median_of_every_column() -> Inches:
    log: Log = pd.read_csv("log.csv")
    return log.groupby("station").median(numeric_only=True)["rain"]  # error: [scale]


def ok_sum_whose_temperatures_are_dropped() -> Mm:
    log: Log = pd.read_csv("log.csv")
    return log.groupby("station").sum(numeric_only=True)["rain"]


def unk_sum_whose_temperatures_are_used() -> Celsius:
    log: Log = pd.read_csv("log.csv")
    return log.groupby("station").sum()["air"]  # unknown: [unsupported-operation]


def unk_mean_of_an_undeclared_column() -> Mm:
    log: Log = pd.read_csv("log.csv")
    return log.groupby("station").mean()["snow"]  # unknown: [unsupported-operation]


def ok_merge_with_a_named_series(log: Log) -> Mm:
    usual = log.groupby("station")["rain"].mean().rename("usual")
    both = log.merge(usual, on="station")
    return both["rain"] - both["usual"]


def bad_join_with_a_named_series(log: Log) -> Mm:
    usual = log.groupby("station")["air"].mean().rename("usual")
    return log.join(usual, on="station")["usual"]  # error: [dimension]


def unk_join_with_a_series_whose_name_was_set(log: Log) -> Mm:
    other = log.groupby("station")["rain"].mean()
    other.name = "usual"
    log["rain"] = log["rain"] / 25.4
    return log.join(other, on="station")["rain"]  # unknown: [unsupported-operation]


def bad_celsius_heading_in_a_product(capacity: Annotated[float, "J/K"]):
    log = pd.read_csv("log.csv")
    return capacity * log["Supply (°C)"]  # error: [offset]


def ok_celsius_heading_of_a_change(capacity: Annotated[float, "J/K"]) -> Annotated[pd.Series, "J"]:
    log = pd.read_csv("log.csv")
    return capacity * log["Spread (°C)"]
