"""The rules of pandas' tables and series."""

from typing import Annotated

import numpy as np
import pandas as pd

M = Annotated[np.ndarray, "m"]
S = Annotated[np.ndarray, "s"]
Mps = Annotated[np.ndarray, "m/s"]
M2 = Annotated[np.ndarray, "m^2"]
Ms = Annotated[np.ndarray, "m*s"]
Kg = Annotated[np.ndarray, "kg"]
Length = Annotated[float, "m"]
Time = Annotated[float, "s"]
Rows = Annotated[np.ndarray, ["m", "s"]]
Log = Annotated[pd.DataFrame, {"x": "m", "t": "s"}]
Masses = Annotated[pd.DataFrame, {"t": "s", "mass": "kg"}]


def ok_rows(df: Log) -> Log:
    return df.dropna().sort_values("t").head(3).reset_index(drop=True).ffill().copy()


def ok_rows_in_place(df: Log) -> Log:
    df.sort_values(by="t", inplace=True)
    df.fillna(0, inplace=True)
    return df


def ok_series(df: Log, d: Length) -> M:
    return (
        df.x.rolling(3, center=True).mean()
        + df["x"].shift(1, fill_value=d)
        + df.x.ewm(span=2).std()
    )


def bad_shifted(df: Log, dt: Time):
    return df.x.shift(1, fill_value=dt)  # error: [dimension]


def unk_shifted_across(df: Log) -> Log:
    return df.shift(1, axis=1)  # unknown: [unsupported-operation]


def unk_index_as_column(df: Log) -> M:
    return df.x.reset_index()["index"]  # unknown: [unsupported-operation]


def bad_reindexed(df: Log) -> Rows:
    return df[["x", "t"]].reindex(columns=["t", "x"]).to_numpy()  # error: [dimension]


def bad_evaluated(df: Log) -> Log:
    return df.eval("x = x * t")  # error: [dimension]


def unk_stacked(df: Log) -> M:
    return df.stack()  # unknown: [unsupported-operation]


def ok_differences(df: Log) -> Mps:
    return df.x.diff() / df.diff(periods=2)["t"] * df.x.pct_change()


def ok_grouped(df: Log) -> M:
    return df.groupby("t")["x"].sum() + df.groupby("t").max().x + df.x.resample("1s").median()


def ok_aggregated(df: Log) -> M2:
    return df.groupby("t").agg({"x": "var"}).x + df.groupby("t").agg(top=("x", "max")).top ** 2


def bad_aggregated(df: Log) -> M:
    return df.agg({"x": "var"})["x"]  # error: [dimension]


def unk_aggregated_undeclared(df: Log) -> M:
    return df.agg({"height": "sum"})["height"]  # unknown: [unsupported-operation]


def bad_across(df: Log):
    return df[["x", "t"]].sum(axis=1)  # error: [dimension]


def unk_across_undeclared(df: Log) -> M:
    return df.mean(axis=1)  # unknown: [unsupported-operation]


def ok_arithmetic(x: M, df: Log) -> Mps:
    return df.x.add(x, fill_value=0).div(df.t) + df.t.rdiv(df.x.rsub(x))


def ok_covariance(df: Log) -> Ms:
    return df.x.cov(df.t) * df.x.corr(df.t)


def ok_cleaned(df: Log, d: Length) -> M:
    return df.x.fillna(d).clip(lower=0).where(df.t > 0).mask(df.x.between(0, d), d)


def ok_replaced(x: M, df: Log) -> M:
    return df.x.replace([-999, np.inf], np.nan).combine_first(x)


def bad_replaced(df: Log, dt: Time):
    return df.x.replace(0, dt)  # error: [dimension]


def unk_replaced_by_mapping(df: Log, dt: Time) -> M:
    return df.x.replace({0: dt})  # unknown: [unsupported-operation]


def ok_filled_by_name(df: Log, d: Length) -> Log:
    return df.fillna({"x": d})


def bad_filled_by_name(df: Log, d: Length):
    return df.fillna({"t": d})  # error: [dimension]


def bad_between(df: Log, dt: Time):
    return df.x.between(0, dt)  # error: [dimension]


def ok_made(x: M, ts: list[Time], free) -> Log:
    return pd.DataFrame({"x": x, "t": pd.Series(ts, index=free)})


def ok_made_of_rows(rows: Rows) -> Log:
    return pd.DataFrame(rows, columns=["x", "t"])


def ok_made_of_records(d: Length, dt: Time) -> Log:
    return pd.DataFrame([{"x": d, "t": dt}], columns=["t", "x"])


def ok_made_of_one_unit(x: M) -> M:
    return pd.DataFrame(x, columns=["a", "b"]).b + pd.DataFrame(x)


def bad_made_of_rows(rows: Rows) -> Log:
    return pd.DataFrame(rows, columns=["t", "x"])  # error: [dimension]


def unk_made_with_any_names(rows: Rows, free) -> Log:
    return pd.DataFrame(rows, columns=free)  # unknown: [unsupported-operation]


def ok_assigned(v: Mps, df: Log) -> Mps:
    return df.assign(a=df.x, b=lambda it: it.a / it.t).b + pd.read_csv("log").assign(b=v).b


def ok_renamed(df: Log) -> S:
    return df.rename(columns={"t": "time"}).time + df.t.rename("time")


def bad_renamed_in_place(df: Log) -> Log:
    df.rename(columns={"x": "t", "t": "x"}, inplace=True)
    return df  # error: [dimension]


def unk_renamed_by_function(df: Log) -> Log:
    return df.rename(columns=str.upper)  # unknown: [unsupported-operation]


def ok_dropped(df: Log) -> M:
    return df[["x", "t"]].drop(columns="t").sum(axis=1) + df.drop(0).drop(["t"], axis=1).x


def unk_dropped(df: Log) -> S:
    df.drop(columns=["t"], inplace=True)
    return df.t  # unknown: [unsupported-operation]


def ok_indexed(df: Log) -> M:
    return df[["x", "t"]].set_index("t").to_numpy()


def unk_indexed_by_anything(df: Log, free) -> Log:
    return df.set_index(free)  # unknown: [unsupported-operation]


def ok_merged(df: Log, other: Masses) -> Kg:
    return df.merge(other, on="t", how="left").mass + pd.merge(df, other)["mass"]


def bad_merged(df: Log, other: Masses):
    return df.merge(other.rename(columns={"mass": "x"}), on="x")  # error: [dimension]


def ok_merged_with_suffixes(df: Log, other: Masses) -> S:
    return df.join(other, rsuffix="_other").t


def unk_merged_with_anything(df: Log, free) -> M:
    return df.merge(free).x  # unknown: [unsupported-operation]


def ok_joined(df: Log) -> Log:
    return pd.concat([df, df], ignore_index=True)


def ok_joined_across(df: Log, other: Masses) -> Kg:
    return pd.concat([df, other[["mass"]]], axis="columns").mass


def bad_joined(df: Log):
    return pd.concat([df, df.rename(columns={"x": "t", "t": "x"})])  # error: [dimension]


def unk_joined_with_series(x: M, df: Log) -> M:
    return pd.concat([df, x]).x  # unknown: [unsupported-operation]


def ok_applied(df: Log) -> Mps:
    return df.apply(lambda row: row.x / row["t"], axis=1) + df.x.map(abs) / df.t.agg("max")


def ok_piped(df: Log, dt: Time) -> Mps:
    return df.pipe(lambda it, by: it.x / by, by=dt)


def bad_applied(df: Log) -> M:
    return df.x.apply(np.square)  # error: [dimension]


def ok_applied_to_groups(df: Log) -> M:
    return df.groupby("t").apply(lambda it: it.x)


def ok_groups_one_by_one(df: Log, d: Length):
    return sum(group["x"].sum() + d for _, group in df.groupby("t"))


def ok_each_row(df: Log) -> M:
    return sum(row.x for row in df.itertuples()) + sum(row["x"] for _, row in df.iterrows())


def unk_each_row(x: M) -> M:
    return sum(row for _, row in x.iterrows())  # unknown: [unsupported-operation]


def ok_converted(x: M, df: Log) -> M:
    return df.to_dict("list")["x"] + df.to_dict(orient="records")[0]["x"] + x.to_frame("a").a


def unk_converted_by_index(df: Log) -> M:
    return df.to_dict("index")["x"]  # unknown: [unsupported-operation]


def ok_located(df: Log) -> M:
    return df.loc[df.t > 0, "x"] + df.iloc[0]["x"] + df.at[0, "x"] + df.x.iloc[-1] + df[df.t > 0].x


def ok_by_position(t: S, df: Log) -> Mps:
    picked = df[["x", "t"]]
    return picked.iloc[:, 0] / picked.values[:, 1] + picked.iloc[:, :1].x / t


def unk_by_position(df: Log) -> M:
    return df.iloc[:, 0]  # unknown: [unsupported-operation]


def unk_as_array(df: Log) -> Rows:
    return df.values  # unknown: [unsupported-operation]


def unk_index(df: Log) -> S:
    return df.index  # unknown: [undeclared-index]


def ok_stored(rows: Rows, df: Log, d: Length) -> Log:
    df.loc[df.t > 0, "x"] = d
    df[["x", "t"]] = rows
    return df


def bad_stored(df: Log, dt: Time) -> None:
    df.loc[df.t > 0, "x"] = dt  # error: [dimension]


def bad_stored_in_rows(df: Log, d: Length) -> None:
    df[df.t > 0] = d  # error: [dimension]


def unk_stored_anywhere(t: S, df: Log, free) -> Log:
    df[f"{free}"] = t  # unknown: [unsupported-operation]
    return df  # unknown: [unsupported-operation]


def ok_inserted(t: S, df: Log) -> Log:
    df.insert(0, "a", t)
    return df


def ok_duration(df: Log) -> Mps:
    return df.x / df["when"].diff().dt.total_seconds()


def unk_column_as_flags(df: Log) -> Log:
    return df.astype({"x": bool})  # unknown: [unsupported-operation]


def ok_column_types(df: Log) -> Log:
    return df.astype({"x": float})
