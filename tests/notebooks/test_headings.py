"""Headings such as `speed [km/h]`, in a script."""

import pytest

import unitsentinel as us

START = """\
from typing import Annotated as A
import numpy as np, pandas as pd, store
df, other = pd.read_csv("a.csv"), store.load()
d: A[float, "m"] = 1.0
"""


@pytest.fixture
def status(tmp_path):
    def checked(code, name="<module>"):
        (tmp_path / "a.py").write_text(START + code, encoding="utf-8")
        return us.verify(f"{tmp_path}/a.py:{name}").status

    return checked


@pytest.mark.parametrize(
    "column",
    [
        'df["x [{}]"]',
        'df["Depth ({})"]',
        'df["x_[{}]"]',
        'other["x [{}]"]',
        'df.loc[3:, "x [{}]"]',
        'other.loc[3:, "x [{}]"]',
        'df[["a", "x [{0}]"]].dropna()["x [{0}]"]',
        'df.rename(columns={{"x [{}]": "x"}}).x',
        'df.sort_values("t [s]").set_index("x [{}]").index',
        'df.groupby("a")["x [{}]"].mean()',
        'pd.DataFrame({{"x [{0}]": [1, 2]}})["x [{0}]"]',
    ],
)
def test_a_heading_declares_its_unit(status, column):
    assert [status(f"y = d + {column.format(it)}") for it in ("m", "km")] == [
        "verified",
        "conflict",
    ]


@pytest.mark.parametrize(
    "store",
    [
        'df["y [m]"] = {}',
        'other["y [m]"] = {}',
        'df.loc[df.a > 0, "y [m]"] = {}',
        'key = "y [m]"\ndf[key] = {}',
        'new = pd.DataFrame({{"y [m]": {}}})',
        'df["y"] = {}\nz = df.y + d',
    ],
)
def test_what_is_stored_is_held_to_the_heading(status, store):
    assert status(store.format('df["x [km]"]')) == "conflict"
    assert status(store.format('df["x [km]"] * 1000')) != "conflict"


def test_a_column_may_not_be_converted_under_its_heading(status):
    assert status('df["v [km/h]"] /= 3.6') == "conflict"
    assert status('df["v [km/h]"] *= 2') == "verified"


@pytest.mark.parametrize(
    "heading", ["x [1]", "x [dB]", "level (min)", "count (N)", "log x [km]", "f(s)", "x (old)"]
)
def test_a_doubtful_heading_declares_nothing(status, heading):
    assert status(f'y: A[float, "m"] = 0\ny = df[{heading!r}] * d\nz = d > y') == "unknown"


def test_a_factor_under_a_heading_is_no_quantity(status):
    assert status('k = {"x [km]": 1000}\ny = d + df["x [km]"] * k["x [km]"]') == "verified"


def test_a_parameter_with_headings(status):
    code = 'def f(table): return table["v [km/h]"] + table["w [m/s]"]'
    assert status(code, "f") == "conflict"


@pytest.mark.parametrize(
    "value",
    [
        "df",
        "df.values",
        "df.sum(axis=1)",
        "df.mean().max()",
        "df.iloc[:, 0]",
        "np.mean(df)",
        "df.a",
    ],
)
def test_the_other_columns_of_a_file_are_unknown(status, value):
    code = f'df["x [m]"]\ndef f() -> A[float, "m"]: return d + {value}'
    assert status(code, "f") == "unknown"


def test_an_annotation_still_vouches_for_a_file(status):
    code = 'df["b"] = d\nt: A[pd.DataFrame, {{"a": "{}"}}] = df\ny = t.a + t.b'
    assert [status(code.format(it)) for it in ("m", "s")] == ["verified", "conflict"]


@pytest.mark.parametrize("table", ["df", "other"])
@pytest.mark.parametrize(
    "changed", ["({} / 3.6)", "({} - 32)", "{}.var()", "{}.apply(lambda it: it**2)", "np.sqrt({})"]
)
def test_a_heading_is_not_believed_after_arithmetic_on_the_whole_table(status, table, changed):
    assert status(f'y = d + {changed.format(table)}["x [m]"]') == "unknown"
