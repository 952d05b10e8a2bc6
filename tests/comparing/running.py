"""Feature functions for a table and for one request, which the tests both compare and run."""

import dataclasses
import datetime
import math
import textwrap
import warnings

import numpy as np
import pandas as pd

HEAD = """\
import dataclasses, datetime, math
from typing import Annotated
import numpy as np, pandas as pd

Table = Annotated[pd.DataFrame, {"v": "m/s", "w": "m/s", "f": "degF", "gap": "m/s"}]
REF: Annotated[float, "m/s"] = 30.0
GAIN = {"a": 2.0, "b": 0.5}
SPEEDS = ["v", "w"]

@dataclasses.dataclass
class Request:
    v: Annotated[float, "m/s"]
    w: Annotated[float, "m/s"]
    f: Annotated[float, "degF"]
    gap: Annotated[float | None, "m/s"]
    kind: str
    at: datetime.datetime
    since: datetime.datetime

"""
_START = datetime.datetime(2024, 2, 27, 22, 30)
ROWS = [
    {
        "v": v,
        "w": w,
        "f": 20.0 + 13 * at,
        "gap": gap,
        "kind": "abAc"[at % 4],
        "at": _START + datetime.timedelta(hours=17 * at),
        "since": _START - datetime.timedelta(hours=31 * at),
    }
    for at, (v, w, gap) in enumerate(
        [
            (12.5, 3.0, None),
            (-4.25, 8.0, 0.0),
            (0.15, 0.15, 7.5),
            (41.0, -2.5, -3.0),
            (5.0, 19.0, None),
            (0.0, 33.5, 26.0),
            (23.0, 5.0, 5.0),
        ]
    )
]


def source(body):
    """Return a module with a function `f`, of a request if the body names `req`."""
    parameter = "req: Request" if "req" in body else "df: Table"
    body = textwrap.dedent(body).strip("\n")
    *before, last = body.split("\n")
    lines = [*before, last if "return" in last else f"return {last}"]
    return f"{HEAD}def f({parameter}):\n{textwrap.indent(chr(10).join(lines), '    ')}\n"


def numbers(text):
    """Return what the function gives for each row, as a list of lists."""
    names = {"__name__": __name__}
    exec(compile(text, "features", "exec", dont_inherit=True), names)
    with warnings.catch_warnings(action="ignore"):
        if "req: Request" in text:
            return [_flat(names["f"](names["Request"](**row))) for row in ROWS]
        result = names["f"](pd.DataFrame(ROWS))
    return [_flat(it) for it in np.asarray(result, dtype=object).reshape(len(result), -1)]


def _flat(result):
    if dataclasses.is_dataclass(result):
        result = dataclasses.asdict(result)
    values = [*result.values()] if isinstance(result, dict) else result
    return [math.nan if it is None else it for it in np.asarray(values, dtype=object).ravel()]


def are_same(ours, theirs):
    def is_near(a, b):
        if isinstance(a, str) or isinstance(b, str):
            return a == b
        return (a != a and b != b) or a == b or math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)

    return [*map(len, ours)] == [*map(len, theirs)] and all(
        is_near(a, b)
        for left, right in zip(ours, theirs, strict=True)
        for a, b in zip(left, right, strict=True)
    )
