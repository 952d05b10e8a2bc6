"""The index, groups and text expressions of pandas."""

from typing import Annotated

import pandas as pd

from .units import Km, M, Metres, Mps, S, Seconds

Ms = Annotated[float, "ms"]
Log = Annotated[pd.DataFrame, {"x": "m", "t": "s", "top speed": "m/s"}]
Timed = Annotated[pd.DataFrame, {"index": "s", "x": "m"}]
Other = Annotated[pd.DataFrame, {"at": "ms", "t": "s", "x": "km"}]


def ok_query(df: Log, far: Km, v: Mps) -> Log:
    return df.query(" x > @far * 1e3 & `top speed` < @v | abs(x / t) < 2.5 and kind == 'a&b'")


def bad_query(df: Log, far: Km) -> Log:
    return df.query("t > 0 & x > @far")  # error: [scale]


def bad_query_by_fields(df: Log, far: Km) -> Log:
    column = "x"
    return df.query(f"{column} > {far:.1f}")  # error: [scale]


def unk_query_of_an_undeclared_column(df: Log, far: M) -> Log:
    return df.query("y > @far")  # unknown: [unsupported-operation]


def unk_query_from_outside(df: Log, text: str) -> Log:
    return df.query(text)  # unknown: [unsupported-operation]


def unk_query_that_is_not_python(df: Log) -> Log:
    return df.query("x >")  # unknown: [unsupported-operation]


def ok_eval(df: Log) -> tuple[Mps, Mps]:
    return df.eval("x / t"), df.eval("v = x / t")["v"]


def bad_eval(df: Log) -> Metres:
    df.eval("x = x / t", inplace=True)  # error: [changed-in-place]
    return df["x"]  # error: [dimension]


def ok_labels(df: Log, start: Ms) -> Metres:
    return df.set_index("t").loc[start / 1000 :, "x"]


def bad_labels(df: Log, start: Ms) -> Metres:
    return (2 * df.set_index("t")["x"]).loc[start:]  # error: [scale]


def bad_label_stored_at(df: Timed, start: Ms):
    df.loc[start:, "x"] = 0  # error: [scale]


def bad_label_of_a_series(x: Metres, t: Seconds, at: Ms) -> M:
    return pd.Series(x, index=t)[at]  # error: [scale]


def unk_labels(df: Log, start: S) -> Log:
    return df.loc[start:]  # unknown: [undeclared-index]


def ok_declared_index(df: Timed, start: S) -> tuple[Seconds, S]:
    return df.loc[start:].index, df["x"].abs().idxmax()


def ok_index_returned(df: Log) -> Timed:
    return df.set_index("t")


def bad_index_returned(df: Other) -> Annotated[pd.DataFrame, {"index": "s"}]:
    return df.set_index("at")  # error: [scale]


def bad_index_assigned(df: Timed, x: Metres) -> Metres:
    df.index = x  # error: [changed-in-place]
    return df.index


def unk_index_dropped(df: Timed) -> S:
    return df.reset_index(drop=True)["x"].idxmax()  # unknown: [undeclared-index]


def unk_index_renumbered(df: Timed) -> S:
    return df.sort_values("x", ignore_index=True)["x"].idxmax()  # unknown: [undeclared-index]


def ok_index_restored(df: Log) -> Log:
    return df.set_index("t").reset_index()


def ok_row_of_the_largest(df: Log) -> S:
    return df.loc[df["x"].idxmax(), "t"]


def ok_groups(df: Log) -> tuple[Metres, S]:
    means = df.groupby("t")["x"].mean()
    return means.reset_index()["x"], means.idxmax()


def bad_key_of_groups(df: Log) -> Metres:
    return df.groupby(["t"], as_index=False)["x"].max()["t"]  # error: [dimension]


def unk_index_of_running_totals(df: Log) -> S:
    return df.groupby("t")["x"].cumsum().idxmax()  # unknown: [undeclared-index]


def ok_each_group(df: Log) -> list[Mps]:
    return [part["x"].sum() / t for t, part in df.groupby("t")]


def ok_applied_to_groups(df: Log) -> Mps:
    return df.groupby("trip").apply(lambda part: part["x"].sum() / part["t"].sum())


def ok_summaries(df: Log) -> Metres:
    ends = df.groupby("trip")["x"].agg(["min", "max"])
    return ends["max"] - ends["min"] + df.groupby("trip").x.agg(top="max")["top"]


def ok_nearest_rows(df: Log, other: Other, gap: S) -> Metres:
    both = pd.merge_asof(df, other, on="t", tolerance=gap)
    return both["x_x"] + both["x_y"] * 1000


def bad_tolerance(df: Log, other: Other, gap: Ms):
    return pd.merge_asof(df, other, on="t", tolerance=gap)  # error: [scale]


def bad_matched_columns(df: Log, other: Other):
    return df.merge(other, left_on="t", right_on="at")  # error: [scale]


def ok_suffixes(df: Log, other: Other) -> Km:
    return df.join(other, rsuffix="_other")["x_other"]


def ok_cut(df: Log, edge: M):
    return df.assign(band=pd.cut(df["x"], [0, edge], labels=["near"]), at=pd.cut(df["t"], 3))


def bad_cut(df: Log, edge: Km):
    return pd.cut(df["x"], bins=[0, edge], labels=False)  # error: [scale]


def ok_inserted(df: Log) -> Mps:
    df.insert(0, "v", df["x"] / df["t"])
    return df["v"]


def bad_rows_by_a_function(df: Log, far: Km) -> Metres:
    return df.loc[lambda it: it.x > far, "x"]  # error: [scale]


def bad_groups_by_a_function(df: Log, far: Km) -> Log:
    return df.groupby("trip").filter(lambda it: it.x.sum() > far)  # error: [scale]


def bad_kept_by_a_function(df: Log, far: Km) -> Metres:
    return df["x"].where(lambda it: it > far)  # error: [scale]
