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


POLARS = """\
import polars as pl
def f() -> A[float, {unit!r}]:
    trips, far, time = pl.{reader}("a"), pl.col("d [km]"), pl.col("t [h]")
    return {table}[{column!r}].max()
"""


@pytest.mark.parametrize(
    ("table", "column", "unit", "expected"),
    [
        ("trips", "d [km]", "km", "verified"),
        ("trips", "d [km]", "m", "conflict"),
        ("trips.with_columns(v=far / time)", "v", "km/h", "verified"),
        ("trips.with_columns(v=far / time)", "v", "m/s", "conflict"),
        ("trips.with_columns(v=far / time)", "t [h]", "h", "verified"),
        ("trips.with_columns(v=far / time).filter(far > 0).sort('a')", "v", "km/h", "verified"),
        ("trips.with_columns((far / time).alias('v [m/s]'))", "v [m/s]", "km/h", "conflict"),
        ("trips.with_columns((far / time / 3.6).alias('v [m/s]'))", "v [m/s]", "m/s", "verified"),
        ("trips.select(far / time)", "d [km]", "km", "conflict"),
        ("trips.group_by('a').agg(far.sum())", "d [km]", "km", "verified"),
        ("trips.group_by('a').agg(far.var())", "d [km]", "km", "conflict"),
        ("trips.with_columns(v=far / time).var()", "d [km]", "km", "unknown"),
        ("trips.with_columns(pl.all() ** 2)", "d [km]", "km", "unknown"),
        ("trips.with_columns(far.map_elements(store.f))", "d [km]", "km", "unknown"),
        ("trips.with_columns(far / time).drop('a')", "d [km]", "km", "unknown"),
        ("trips.with_columns(far / time).join(other, on='a')", "d [km]", "km", "unknown"),
        ("pl.concat([trips.with_columns(far / time)] * 2)", "d [km]", "km", "unknown"),
        ("trips.group_by('a').len()", "len", "km", "conflict"),
        ("(trips * trips)", "d [km]", "km", "unknown"),
    ],
)
def test_a_table_that_polars_reads(status, table, column, unit, expected):
    code = POLARS.format(reader="read_csv", table=table, column=column, unit=unit)
    assert status(code, "f") == expected


def test_a_table_that_polars_scans(status):
    table = "trips.with_columns(v=far / time).collect()"
    code = POLARS.format(reader="scan_parquet", table=table, column="v", unit="km/h")
    assert status(code, "f") == "verified"


@pytest.mark.parametrize(
    "then", ["new.drop('a')", "new.join(other, on='a')", "pl.concat([new, new])"]
)
def test_a_computed_column_of_polars_that_is_lost_sight_of(status, then):
    code = (
        "import polars as pl\n"
        "new = pl.read_csv('a').with_columns(pl.col('d [km]') / pl.col('t [h]'))\n"
        f"last = {then}\ndef f() -> A[float, 'km']: return last['d [km]'].max()"
    )
    assert status(code, "f") == "unknown"


@pytest.mark.parametrize(("unit", "expected"), [("km/s", "verified"), ("m/s", "conflict")])
@pytest.mark.parametrize(
    "start",
    [
        't = df[["d [km]", "Runtime (s)"]]\nt.columns = ["d", "t"]',
        't = pd.read_csv("b.csv")\nt: A[pd.DataFrame, {"d": "km", "t": "s"}]',
    ],
)
def test_units_reach_plain_headings(status, start, unit, expected):
    assert status(f'{start}\nv: A[float, {unit!r}] = t["d"] / t["t"]') == expected


def test_minutes_in_a_heading(status):
    assert status('x: A[float, "h"] = df["Runtime (min)"]') == "conflict"


def test_a_comment_does_not_vouch_for_a_formula_with_an_undeclared_column(status):
    assert status('load = d * df["no3"] * 86400  # kg/day') == "unknown"
    assert status('load: A[float, "kg/day"] = d * df["no3"] * 86400') == "verified"


def test_a_sum_of_rates_is_told_of_the_time_step(tmp_path):
    (tmp_path / "a.py").write_text(f'{START}total = df["q [m3/s]"].sum() * 3600  # m3\n')
    (finding,) = us.check(tmp_path / "a.py").findings()
    assert "needs the time between its entries" in finding.hint
