"""pandas matches rows by their keys and labels, and turns tables from wide to long."""

from typing import Annotated

import numpy as np
import pandas as pd

from .units import Km, M, Metres, S

Slow = Annotated[pd.DataFrame, {"index": "s", "x": "m", "at": "s"}]
Fast = Annotated[pd.DataFrame, {"index": "ms", "y": "m", "t": "ms"}]
Wide = Annotated[pd.DataFrame, {"t": "s", "a": "m", "b": "km"}]


def bad_third_term(a: Slow, b: Slow, c: Fast) -> Metres:
    return a["x"] + b["x"] + c["y"]  # error: [scale]


def bad_after_an_array(a: Slow, gain: Annotated[np.ndarray, "1"], c: Fast) -> Metres:
    return gain * a["x"] + c["y"]  # error: [scale]


def ok_numbers_have_no_labels(a: Slow, c: Fast) -> tuple[M, Metres]:
    return a["x"].mean() - c["y"].max(), a["x"] - c["y"].mean()


def ok_arrays_have_no_labels(a: Slow, c: Fast) -> Metres:
    return a["x"] - c["y"].values + c["y"].to_numpy()


def bad_windows_have_labels(a: Slow, c: Fast) -> Metres:
    return a["x"].rolling(3).mean() - c["y"]  # error: [scale]


def bad_reindexed(a: Slow, c: Fast) -> Metres:
    return a["x"].reindex(c.index, method="nearest")  # error: [scale]


def ok_reindexed(a: Slow, c: Fast) -> S:
    return a["x"].reindex(c.index / 1000).interpolate(method="index").index[0]


def bad_reindexed_like(a: Slow, c: Fast) -> Metres:
    return a["x"].reindex_like(c["y"])  # error: [scale]


def unk_reindexed_without_an_index(x: Metres, c: Fast) -> Metres:
    return x.reindex(c.index)  # unknown: [undeclared-index]


def bad_filled(a: Slow, c: Fast) -> Metres:
    return a["x"].combine_first(c["y"])  # error: [scale]


def bad_assigned(a: Slow, c: Fast) -> Metres:
    return a.assign(y=c["y"])["y"]  # error: [scale]


def bad_stored(a: Slow, c: Fast) -> None:
    a.loc[:, "y"] = c["y"]  # error: [scale]


def bad_collected(a: Slow, c: Fast) -> Metres:
    return pd.DataFrame({"x": a["x"], "y": c["y"]})["x"]  # error: [scale]


def bad_side_by_side(a: Slow, c: Fast) -> Metres:
    return pd.concat([a["x"], c["y"]], axis=1).mean(axis=1)  # error: [scale]


def bad_larger(a: Slow, c: Fast) -> Metres:
    return np.maximum(a["x"], c["y"])  # error: [scale]


def bad_merged_by_index(a: Slow, c: Fast) -> Metres:
    return a.merge(c, left_index=True, right_index=True)["x"]  # error: [scale]


def bad_column_with_index(a: Slow, c: Fast) -> Metres:
    return pd.merge(a, c, left_on="at", right_index=True)["x"]  # error: [scale]


def bad_joined_on(a: Slow, c: Fast) -> Metres:
    return a.join(c[["y"]], on="at")["x"]  # error: [scale]


def ok_joined_on(a: Slow, b: Wide) -> Metres:
    return b.join(a[["x"]], on="t")["x"]


def bad_index_by_its_name(b: Wide, c: Fast) -> Metres:
    return b.set_index("t").merge(c, on="t")["a"]  # error: [scale]


def bad_natural_join(b: Wide, c: Fast) -> Metres:
    return b.merge(c, validate="1:1")["a"]  # error: [scale]


def unk_key_on_one_side(a: Slow, b: Wide) -> Metres:
    return a.merge(b, on="t")["x"]  # unknown: [unsupported-operation]


def ok_key_without_unit(a: Slow, b: Wide) -> Metres:
    return a.merge(b, on="trip")["x"]


def bad_looked_up(a: Slow, c: Fast) -> Metres:
    return c["t"].map(a["x"])  # error: [scale]


def ok_looked_up(a: Slow, b: Wide) -> Metres:
    return b["t"].map(a["x"])


def ok_steps_of_the_index(a: Slow) -> Annotated[pd.Series, "m/s"]:
    return a["x"].diff() / a.index.to_series().diff()


def bad_new_label(a: Slow, at: Annotated[float, "ms"], x: M) -> None:
    a.loc[at, "x"] = x  # error: [scale]


def ok_new_row(b: Wide, t: S, a: M, far: Km) -> None:
    b.loc[len(b)] = {"b": far, "a": a, "t": t}


def bad_new_row(b: Wide, t: S, a: M, far: Km) -> Metres:
    b = b[["t", "a", "b"]].copy()
    b.loc[len(b)] = [t, far, a]  # error: [scale]
    return b["a"]


def unk_new_row_in_no_known_order(b: Wide, t: S, a: M, far: Km) -> None:
    b.loc[len(b)] = [t, a, far]  # unknown: [unsupported-operation]


def ok_described(b: Wide) -> tuple[M, Km]:
    return b["a"].describe()["75%"], b.describe().loc["mean", "b"]


def bad_count(b: Wide) -> M:
    return b["a"].describe()["count"]  # error: [dimension]


def bad_melted(b: Wide) -> Metres:
    return b.melt(id_vars="t", value_vars=["a", "b"])["value"]  # error: [scale]


def unk_melted_with_other_columns(b: Wide) -> Metres:
    return b.melt(id_vars=["t", "b"])["value"]  # unknown: [unsupported-operation]


def bad_pivoted(b: Wide) -> Metres:
    return b.pivot(index="t", columns="trip", values="b").mean(axis=1)  # error: [scale]


def bad_updated(a: Slow, b: Wide) -> None:
    a.update(b[["b"]].rename(columns={"b": "x"}))  # error: [scale]
