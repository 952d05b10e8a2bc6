"""Analyses that use polars."""

from typing import Annotated

import numpy as np
import polars as pl

Trips = Annotated[pl.DataFrame, {"distance": "km", "duration": "min", "fuel": "L"}]
Lazy = Annotated[pl.LazyFrame, {"t": "s", "x": "m", "air": "degC"}]
Log = Annotated[pl.DataFrame, {"t": "s", "x": "m", "air": "degC"}]
Fixes = Annotated[pl.DataFrame, {"t": "ms", "x": "km"}]
Kph = Annotated[pl.Series, "km/h"]
Mps = Annotated[pl.Series, "m/s"]
Metres = Annotated[pl.Series, "m"]
M = Annotated[float, "m"]
Km = Annotated[float, "km"]
SPEED = pl.col("distance") / (pl.col("duration") / 60)


def rate(name, step="t"):
    return pl.col(name).diff() / pl.col(step).diff()


def ok_shared_expression(trips: Trips) -> Kph:
    return trips.with_columns(SPEED.alias("speed")).sort("speed", descending=True)["speed"]


def bad_shared_expression(trips: Trips) -> Mps:
    return trips.select(speed=SPEED).to_series()  # error: [scale]


def ok_pipeline(log: Lazy, top: Annotated[float, "km/h"]) -> Annotated[pl.DataFrame, {"v": "m/s"}]:
    return (
        log.drop_nulls()
        .with_columns(rate("x").over("trip").alias("v"), hour=pl.col("when").dt.hour())
        .filter(pl.col("v").abs() < top / 3.6, pl.col("kind").is_in(["a", "b"]))
        .group_by("trip", "hour")
        .agg(pl.col("v").mean(), n=pl.len())
        .collect()
    )


def bad_negated_test(log: Log, far: Km) -> Log:
    return log.filter(~(pl.col("x") > far))  # error: [scale]


def bad_sides(log: Log, far: Km) -> Metres:
    return log.select(pl.when(pl.col("t") > 0).then("x").otherwise(far))["x"]  # error: [scale]


def ok_kelvins(log: Log) -> Annotated[pl.Series, "K"]:
    return log.with_columns(pl.col("air") + 273.15).get_column("air")


def bad_column_replaced(log: Log) -> Log:
    return log.with_columns(pl.col("x") / pl.col("t"))  # error: [dimension]


def bad_column_of_the_same_call(log: Log) -> Annotated[pl.Series, "km"]:
    return log.with_columns(x=pl.col("x") / 1000, far=pl.col("x"))["far"]  # error: [scale]


def ok_each_column(log: Log) -> Annotated[pl.DataFrame, {"x": "km", "t": "ks"}]:
    return log.with_columns([pl.col(it) / 1000 for it in ("x", "t")])


def ok_nearest(log: Log, fixes: Fixes) -> Metres:
    fixes = fixes.with_columns(pl.col("t") / 1000).sort("t")
    both = log.sort("t").join_asof(fixes, on="t", strategy="nearest")
    return both["x"] - both["x_right"] * 1000


def bad_keys(log: Log, fixes: Fixes) -> Metres:
    return log.join(fixes, on="t", how="left")["x"]  # error: [scale]


def unk_undeclared_key(log: Log, trips: Trips) -> Metres:
    return log.join(trips, on="t")["x"]  # unknown: [unsupported-operation]


def ok_key_without_unit(log: Log, trips: Trips) -> Metres:
    return log.join(trips, on="trip")["x"]


def bad_stacked(log: Log, fixes: Fixes) -> Metres:
    return pl.concat([log.select("x"), fixes.select("x")])["x"]  # error: [scale]


def bad_window(log: Log, span: Annotated[float, "s"]) -> Metres:
    return log["x"].rolling_mean(window_size=span)  # error: [dimension]


def ok_to_numpy(log: Log) -> Mps:
    return np.gradient(log["x"].to_numpy(), log["t"].to_numpy())


def ok_total(trips: Trips) -> Annotated[float, "L/km"]:
    return trips.select(pl.sum("fuel") / pl.sum("distance")).item()


def ok_made(x: Annotated[np.ndarray, "m"], t: Annotated[np.ndarray, "s"]) -> Mps:
    return pl.DataFrame({"x": x, "t": t}).select(rate("x").fill_null(0))["x"]


def ok_series_is_rebound(x: Metres) -> Km:
    x /= 1000
    return x.max()


def bad_angle(df: Annotated[pl.DataFrame, {"lat": "deg"}]) -> Annotated[pl.Series, "1"]:
    return df.select(np.cos(pl.col("lat")))["lat"]  # error: [scale]


def ok_rows(log: Log) -> list[M]:
    return [row["x"] for row in log.iter_rows(named=True)]


def unk_expression_handed_out(near: M, far: Km) -> pl.Expr:
    return pl.col("x").is_between(near, far)  # unknown: [unmodelled-call]


def unk_column_from_outside(log: Log, name: str) -> Metres:
    return log.with_columns(pl.col(name) * 1000)["x"]  # unknown: [unsupported-operation]


def unk_columns_by_type(log: Log) -> Metres:
    return log.with_columns(pl.col(pl.Float64) * 1000)["x"]  # unknown: [unsupported-operation]


def unk_columns_by_pattern(log: Log) -> Metres:
    return log.with_columns(pl.col("^x.*$") * 1000)["x"]  # unknown: [unsupported-operation]


def unk_series_without_a_name(log: Log) -> Metres:
    return log.with_columns(log["x"] * 1000)["x"]  # unknown: [unsupported-operation]


def unk_method_without_a_rule(log: Log) -> Metres:
    return log.with_columns(pl.col("x").product())["x"]  # unknown: [unsupported-operation]


def unk_expression_from_outside(log: Log, change: pl.Expr) -> Metres:
    return log.with_columns(change)["x"]  # unknown: [unsupported-operation]


def ok_either_expression(log: Log, is_smooth: bool) -> Metres:
    column = pl.col("x").rolling_mean(5) if is_smooth else pl.col("x")
    return log.select(column)["x"]


def ok_names_from_outside(log: Log, key: str, needed: list[str]) -> Metres:
    log = log.with_columns(near=1, far=2, low=3)
    return log.drop_nulls(needed).group_by(key).agg(pl.col.x.mean())["x"]


def unk_key_among_all_columns(log: Log, key: str) -> Annotated[pl.Series, "m^2"]:
    # unknown: [unsupported-operation]
    return log.select("x", "t").group_by(key).agg(pl.all().var())["x"]


def bad_each_group(log: Log) -> list[Km]:
    return [part["x"].max() for _, part in log.group_by("trip")]  # error: [scale]


def bad_builtin_of_an_expression(log: Log) -> Log:
    return log.filter(abs(pl.col("x") - pl.col("t")) < 1)  # error: [dimension]


def unk_expression_without_a_rule(log: Log) -> Log:
    return log.filter(pl.sql_expr("x > t"))  # unknown: [unsupported-operation]
