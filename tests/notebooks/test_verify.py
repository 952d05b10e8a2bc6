"""`verify` on a function of a real kernel, held to `check` on the saved notebook."""

import sys

import pytest

import unitsentinel as us

START = """\
import dataclasses, math
from typing import Annotated as A
import numpy as np
from numpy import sqrt
import unitsentinel as us
M, S = A[float, "m"], A[float, "s"]
v0: A[float, "km/h"] = 36.0
"""
F = "def f(t: S) -> M:\n    return v * t"
DROP = """\
G: A[float, "m/s^2"] = 9.81
@dataclasses.dataclass
class Drop:
    height: M
drop = Drop(3.0)
def fall(height): return sqrt(2 * height / G)
def f(more: tuple[Drop, ...]) -> S: return fall(drop.height + more[0].height)
"""
CASES = {
    "a derived global": ("verified", "v = v0 / 3.6", F),
    "its unit is not lost": ("conflict", "v = v0 / 3.6", F.replace("-> M", "-> S")),
    "not converted": ("conflict", "v = v0", F),
    "converted after the def": ("verified", "v = v0", F, "v = v / 3.6"),
    "converted twice": ("conflict", "v = v0", "v = v / 3.6", "v = v / 3.6", F),
    "under %%time": ("verified", "v = v0 / 3.6", f"%%time\n{F}"),
    "under %%time, again": ("conflict", "v = v0", "%%time\ndef f(t: S): pass", f"%%time\n\n{F}"),
    "under %%capture": ("conflict", "v = v0", f"%%capture\n{F}"),
    "a magic inside": ("verified", "%time v = v0 / 3.6", F.replace("\n", "\n    !true\n")),
    "from a library": ("unknown", "v = eval('3.0')", F),
    "classes and helpers": ("verified", DROP),
    "a helper defined again": ("conflict", DROP, "def fall(height): return height"),
    "after %run": ("unknown", "v = 1.0  # m/s", "%%writefile s.py\nv = 2", "%run s.py", F),
    "deleted": ("unknown", "v = v0 / 3.6", F, "del v"),
    "a heading": (
        "conflict",
        "import pandas as pd\ntrip = pd.DataFrame({'speed [km/h]': [1.0]})",
        "v = trip['speed [km/h]'].max()",
        F,
    ),
}
if sys.version_info >= (3, 12):
    CASES["a type statement"] = "conflict", "type K = A[float, 'km']", "def f(d: K) -> M: return d"

either = pytest.mark.parametrize("first", ["pass", "%load_ext unitsentinel"])


def status(kernel, name="f"):
    return kernel.run(f"print(us.verify({name}).status)")


@either
@pytest.mark.parametrize("case", CASES)
def test_it_agrees_with_check(plain, saved, first, case):
    expected, *cells = CASES[case]
    for cell in (first, START, *cells):
        plain.run(cell)
    assert status(plain) == us.verify(f"{saved(START, *cells)}:f").status == expected


@either
def test_only_the_statements_that_have_run_count(plain, first):
    plain.run(f"{first}\n{START}v = v0\n{F}")
    ask = "print(us.verify(f).status)\n"
    assert plain.run(f"{ask}v = v / 3.6\n{ask}v = v0").split()[:2] == ["conflict", "verified"]
    assert plain.run(f"%%time\n{ask}v = v / 3.6\n{ask}v = v0").split()[:2] == [
        "conflict",
        "verified",
    ]
    plain.run("1 / 0\nv = v / 3.6")
    assert status(plain) == "conflict"


@either
def test_code_that_is_kept_out_of_the_history(plain, first):
    plain.run(f"{first}\n{START}v = v0 / 3.6\n{F}")
    plain.run("v = v0")
    assert plain.run("print(us.verify(f).status)", store_history=False) == "conflict"


@either
def test_an_earlier_definition_that_is_still_held(plain, first):
    plain.run(f"{first}\n{START}def f(t: S) -> M: return t\nold = f")
    plain.run("def f(t: M) -> M: return t")
    assert [status(plain, "old"), status(plain)] == ["conflict", "verified"]
    plain.run("%%time\ndef g(t: S) -> M: return t\nold = g")
    plain.run("%%time\ndef g(t: M) -> M: return t")
    assert [status(plain, "old"), status(plain, "g")] == ["GraphError", "verified"]


@either
def test_a_number_that_was_changed_out_of_sight(plain, first):
    plain.run(f"{first}\n{START}k = 3.6\ndef f(t: S) -> M: return v0 / k * t")
    assert status(plain) == "verified"
    plain.run("get_ipython().push({'k': 2.0})")
    assert status(plain) == "unknown"


@either
def test_the_units_that_data_carries(plain, first):
    plain.run(f"{first}\n{START}import xarray as xr\n{F}")
    for unit, expected in (("km/h", "conflict"), ("m s-1", "verified"), ("widgets", "unknown")):
        plain.run(f"v = xr.DataArray([1.0], attrs={{'units': {unit!r}}})")
        assert status(plain) == expected


PUMP = """\
import pandas as pd
pd.DataFrame({"t [s]": [1.0, 2.0, 3.0], "p [kPa]": [2.0, 5.0, 3.0]}).to_csv("p.csv", index=False)
df = pd.read_csv("p.csv")
"""


@either
@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("df.dropna()", "verified"),
        ("df.pct_change()", "unknown"),
        ("df.pct_change().dropna()", "unknown"),
        ("df.groupby(df['t [s]'] // 2).var()", "unknown"),
        ("(df - df.mean()) / df.std()", "unknown"),
        ("np.log(df)", "unknown"),
        ("df * df", "unknown"),
        ("df.rolling(2).var()", "unknown"),
        ("pd.concat([df.pct_change(), df.pct_change()])", "unknown"),
    ],
)
def test_headings_that_outlast_arithmetic(plain, first, table, expected):
    plain.run(f"{first}\n{START}{PUMP}")
    plain.run(f"new = {table}")
    plain.run("def f() -> A[float, 'kPa']: return new['p [kPa]'].max()")
    assert status(plain) == expected


@either
@pytest.mark.parametrize(
    ("change", "unit", "expected"),
    [
        ("* 1000", "kPa", "unknown"),
        ("/ 100", "kPa", "unknown"),
        ("* 1000", "Pa", "verified"),
        ("* 2", "kPa", "verified"),
    ],
)
def test_a_conversion_that_has_run_stands(plain, first, change, unit, expected):
    plain.run(f"{first}\n{START}{PUMP}")
    plain.run(f"q = df['p [kPa]'].max() {change}")
    plain.run(f"def f() -> A[float, {unit!r}]: return q")
    assert status(plain) == expected


def test_a_repair_in_a_cell(plain):
    plain.run(f"{START}v = v0")
    plain.run(F)
    assert "3.6" in plain.run("print(us.repair(f))")
