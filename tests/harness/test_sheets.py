"""A table of measurements gives one result however it was saved, or an error with its place."""

import gzip
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Config, HarnessError
from harness.data import sheet, text
from harness.job import Job
from tests.harness import air
from tests.harness.air import HEADER, saved

LINES = air.LINES[:12]
TEXT = "\n".join([HEADER, *LINES, ""])
BARE = TEXT.replace(HEADER, re.sub(r" \[.*?\]", "", HEADER))
UNITS = {"pressure": "Pa", "temperature": "degC", "humidity": "%", "density": "kg/m3"}


@pytest.fixture
def job(tmp_path):
    def job(content, units=None, **changes):
        if units is not None:
            changes["units"] = saved(tmp_path, "units.json", units)
        data = saved(tmp_path, "given", content)
        return Job(Config(**{"data": data, "label": "air"} | changes))

    return job


def numbers(change):
    body = re.sub(r"-?[\d.]+", lambda it: change(it[0]), "\n".join(LINES))
    return f"{HEADER}\n{body}"


def with_cell(column, cell, row=4):
    rows = [it.split(",") for it in [HEADER, *LINES]]
    rows[row - 1][column - 1] = cell
    return "\n".join(map(",".join, rows))


def with_units(row, header=None):
    return "\n".join([header or BARE.splitlines()[0], row, *LINES])


def write_table(separator, quoted):
    rows = [map(quoted.format, HEADER.split(","))]
    for at, line in enumerate(LINES, 1):
        *values, label = line.split(",")
        rows.append([quoted.format(at), *values, quoted.format(label)])
    return "\n".join(map(separator.join, rows))


SAME = {
    "gzip": gzip.compress(TEXT.encode()),
    "crlf and a mark": "\ufeff" + TEXT.replace("\n", "\r\n"),
    **{f"separator {it!r}": TEXT.replace(",", it) for it in (";", "\t", "|", " ", ", ", ",\t")},
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "quoted decimal commas": numbers(lambda it: f'"{it.replace(".", ",")}"'),
    "exponents": numbers(lambda it: f"{Decimal(it):.18E}"),
    "signs and zeros": numbers(lambda it: f"{Decimal(it):+016.6f}".replace("-", "−")),
    "commas between thousands": numbers(lambda it: f'"{Decimal(it):,.5f}"'),
    "points between thousands": numbers(
        lambda it: f'"{Decimal(it):,.5f}"'.translate(str.maketrans(",.", ".,"))
    ),
    "spaces between thousands": numbers(lambda it: f"{Decimal(it):,}".replace(",", "\u202f")),
    "full-width digits": numbers(lambda it: "".join(chr(ord(c) + 0xFEE0) for c in it)),
    "full-width brackets": TEXT.replace(" [", "（").replace("]", "）"),
    "a code fence": f"```csv\n{TEXT}```\n",
    "blank rows": "\n\n" + TEXT.replace("\n", "\n,,,,\n \n"),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "titles": 'Air, by station\nair\n"Exported 2024\nsep=,\n' + TEXT,
    "cp1252": ("Données\n" + TEXT).encode("cp1252"),
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "a row of units": with_units("Pa,°C,%,kg/m^3,"),
    "a row of units in brackets": with_units("[Pa],(°C),[% RH],[kg/m^3],-"),
    "units in the header and below it": with_units("Pa,degC,%,kg/m3,class", HEADER),
    "slashes": TEXT.replace(" [", " / ").replace("]", ""),
    "relative humidity": TEXT.replace("[%]", "(% RH)"),
    "comments": "# air, by station\n#\n" * 200 + TEXT.replace("\n9", "\n# a, b, c, d, e\n9"),
    "a row that is commented out": TEXT + "#" + LINES[0],
    "joined files": "\n".join(["Air", HEADER, *LINES[:5], "\ufeffAir", HEADER, *LINES[5:]]),
    "joined files with units": with_units("Pa,°C,%,kg/m^3,").replace(
        LINES[5], f"{BARE.splitlines()[0]}\nPa,°C,%,kg/m^3,\n{LINES[5]}"
    ),
    "R's write.table": write_table(" ", '"{}"'),
    "R's write.table with tabs and no quotes": write_table("\t", "{}"),
    "doubled line ends": TEXT.replace("\n", "\r\r\n"),
    "capitals": TEXT.replace(HEADER, HEADER.title().replace("Kg/M", "kg/m")),
    "parentheses": TEXT.replace("[", "(").replace("]", ")"),
    "no space before a unit": TEXT.replace(" [", "["),
    "other spellings": TEXT.replace("°C", "degrees Celsius").replace("kg/m^3", " kg m-3 "),
    "a unit on a second line": TEXT.replace("pressure [Pa]", '"pressure\n[Pa]"'),
    "numpy's header": "# " + TEXT,
    "pandas' index": "\n".join([f",{HEADER}", *(f"{at},{it}" for at, it in enumerate(LINES))]),
    "an empty column": TEXT.replace(",", ",,"),
    "columns reversed": "\n".join(",".join(it.split(",")[::-1]) for it in [HEADER, *LINES]),
    "label first": "\n".join("{2},{0}".format(*it.rpartition(",")) for it in [HEADER, *LINES]),
}


@pytest.mark.parametrize("name", SAME)
def test_the_config_is_the_same_however_the_table_was_saved(job, name):
    assert job(SAME[name]).config_bytes == job(TEXT).config_bytes


@pytest.mark.parametrize(
    "units",
    [
        UNITS,
        {"schema": "unitsentinel.units/v1", "Inputs": UNITS, "outputs": {"AIR": None}},
        {name.upper(): f" {unit} " for name, unit in UNITS.items()},
    ],
)
def test_a_units_file_stands_for_the_header(job, units):
    expected = job(TEXT).config_bytes
    assert job(BARE, units).config_bytes == job(TEXT, units).config_bytes == expected
    assert job(BARE).config_bytes != expected


@given(st.lists(st.text("aT °Ωµ±³éß€Δ温😀Ã©[],", min_size=1), max_size=4))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    path.write_bytes("\n".join([*names, "1,2"]).encode())
    assert list(text.read_lines(path)) == [*names, "1,2"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("x[10],x[1],x[2]", ["x[1]", "x[2]", "x[10]"]),
        ("t (min),t (max),t (s) [K]", ["t (max)", "t (min)", "t (s) [K]"]),
        ("price (USD),run (2),c (J/(kg*K))", ["c [J/(kg·K)]", "price (usd)", "run (2)"]),
        ("a [-],b [],C  d [1]", ["a [1]", "b", "c d [1]"]),
    ],
)
def test_what_is_a_unit_and_what_a_name(job, header, expected):
    inputs = job(f"{header},air\n" + "1,2,3,a\n1,2,3,b\n" * 3).dataset.table.interface.inputs
    assert [it.heading for it in inputs] == expected


@pytest.mark.parametrize("ignore", [["pressure", "HUMIDITY [%]"], "pressure, humidity"])
def test_ignored_columns_are_not_read(job, ignore):
    spoilt = with_cell(3, "?").replace("[Pa]", "[USD]")
    inputs = job(spoilt, ignore=ignore).dataset.table.interface.inputs
    assert [it.name for it in inputs] == ["density", "temperature"]


@pytest.mark.parametrize(
    ("labels", "task", "classes"),
    [
        ("10 9 1.0 1 9e0", "classification", ("1", "9", "10")),
        ("b A a none 7", "Classification", ("7", "A", "a", "b", "none")),
        ("True FALSE true false TRUE", None, ("false", "true")),
        ("1 2 3 4 5.5", None, ()),
    ],
)
def test_classes(job, labels, task, classes):
    rows = "x,air\n" + "".join(f"TRUE,{it}\n" for it in labels.split())
    assert job(rows, task=task).dataset.table.interface.classes == classes


@pytest.mark.parametrize(
    ("content", "changes", "message"),
    [
        (with_cell(2, ""), {}, r"row 4, column 2 \('temperature \[°C\]'\): the cell is empty"),
        (with_cell(5, ""), {}, r"row 4, column 5 \('air'\): the cell is empty"),
        ("title\n\n" + with_cell(1, "NaN"), {}, "row 6, column 1 .*'NaN' marks a missing value"),
        (with_cell(5, "N/A"), {}, "row 4, column 5 .* marks a missing value"),
        *[
            (with_cell(1, it), {}, "row 4, column 1 .* is not a plain number")
            for it in (
                "inf",
                "1_0",
                "1 00",
                "12 Pa",
                "٣",
                "0x10",
                ".",
                "9" * 5000,
                '"1,23.5"',
                "#REF!",
            )
        ],
        ('x,air\n"1,250,000",a\n' + '"1,5",b\n' * 4, {}, "row 2, column 1 .* not a plain number"),
        (TEXT + TEXT.replace("[Pa]", "[pA]"), {}, "row 14, column .* not a plain number"),
        (with_cell(1, "1e999"), {}, "row 4, column 1 .* an exponent is from -400 to 99"),
        (with_cell(1, '"101,325"'), {}, "row 4, column 1 .*'101,325' has a comma, and .* a point"),
        ("x;air\n" + "1,250;a\n2;b\n" * 3, {}, "row 2, column 1 .* decimals or thousands"),
        (TEXT + "1,2,3\n", {}, "row 14, column 4: this row has 3 cells, but the header in row 1"),
        (TEXT + "1,2,3,4,a,6\n", {}, "row 14, column 6: this row has 6 cells"),
        (with_cell(5, '"thin'), {}, "row 4: a quote is left open"),
        (TEXT + '1,"' + "9" * 200_000, {}, "row 14: field larger"),
        (with_cell(5, "DENSE"), {}, "'DENSE' and 'dense' differ only in letter case"),
        *[(with_cell(5, it), {}, "differ only in") for it in ("dense.", "ｄｅｎｓｅ")],
        ("x;air\n" + "1.250;a\n2;b\n" * 3, {}, "row 2, column 1 .* decimals or thousands"),
        (with_cell(5, "a\x1b[2J"), {}, "row 4, column 5 .* no control codes"),
        (TEXT.replace("[Pa]", "[parsnips]"), {}, "column 1 .*parsnips"),
        (TEXT.replace("°C", "C"), {}, "column 2 .*degC"),
        (TEXT.replace("°", "\ufffd"), {}, "column 2 .*an earlier conversion damaged"),
        (TEXT.encode("utf-16-le"), {}, "row 1: not text"),
        (b"air\n\x81\x8d", {}, "not text in UTF-8, UTF-16 or Windows-1252"),
        (with_units("hPa,°C,%,kg/m3,", HEADER), {}, "column 1 .* row of units below it says 'hPa'"),
        (with_units("Pa,C,%,kg/m3,"), {}, "column 2 .*degC"),
        (with_units("12 Pa,3 K,4 %,1 kg/m3,thin"), {}, "row 2, .* is not a plain number"),
        (with_units("-,-,-,-,thin"), {}, "row 2, .*'-' is not a plain number"),
        ("air,x\n" + "a,1\nb,2\n" * 3 + "#c,3", {}, "row 8: .* may be a comment or a row"),
        (with_cell(1, "#N/A"), {}, "row 4, column 1 .* marks a missing value"),
        (TEXT.replace("humidity", "Pressure"), {}, "column 3 .*column 1 .* has the same name"),
        (TEXT.replace("humidity [%]", "air [%]"), {}, "column 3 .* and column 5 .* same name"),
        (TEXT.replace("humidity [%]", ""), {}, "column 3: it has no name"),
        (TEXT, {"label": "densty"}, r"no column is called 'densty'; did you mean 'density"),
        (TEXT, {"ignore": "wind"}, "no column is called 'wind'; it has 'pressure', 'temp"),
        (TEXT, {"label": "density"}, "column 5 .* ignore the column"),
        (TEXT, {"task": "regression"}, "row 2, column 5 .*'dense' is not a plain number"),
        (BARE, {"label": "humidity", "ignore": "air"}, "column 3 .* give the task"),
        ("x,air\n" + "1,a\n" * 5, {}, "2 to 1,000 classes, not 1"),
        ("air\n" + "a\nb\n" * 3, {}, "no column is left"),
        ("\n".join(LINES), {}, "found no header with a column called 'air'"),
        ("\n".join([HEADER, *LINES[:4]]), {}, "4 rows of data"),
        (HEADER, {}, "no rows below the header"),
        ("", {}, "found no header"),
        (TEXT, {"units": {"pressure": "hPa"}}, "column 1 .* says Pa, and the units file hPa"),
        (BARE, {"units": {"presure": "Pa"}}, "did you mean 'pressure'"),
        (
            BARE,
            {"units": {"pressure": ["Pa"]}},
            "'pressure': expected a unit as text, found a list",
        ),
        (BARE, {"units": {"pressure": "Pa", "Pressure": "Pa"}}, "listed twice"),
        (BARE, {"units": {"schema": "v2"}}, "schema: expected"),
        (BARE, {"units": []}, "expected an object"),
    ],
    ids=lambda it: it if isinstance(it, str) and 0 < len(it) < 80 else "",
)
def test_a_bad_table_is_refused_by_row_and_column(job, content, changes, message):
    with pytest.raises(HarnessError, match=f"given: .*{message}"):
        _ = job(content, **changes).config_bytes


@pytest.mark.parametrize("limit", ["MAX_COLUMNS", "MAX_CELLS", "MAX_CHARACTERS"])
def test_limits(job, monkeypatch, limit):
    monkeypatch.setattr(sheet, limit, 4)
    with pytest.raises(HarnessError, match="over the limit of 4 "):
        _ = job(TEXT).config_bytes


@pytest.mark.parametrize(
    "ranges",
    [
        {
            "pressure": {"min": "0.9 bar"},
            "TEMPERATURE": {"Max": "86°F"},
            "humidity": {"max": "1/2 1/1"},
        },
        {
            "pressure": {"min": 900, "unit": "hPa"},
            "temperature": {"max": "303.15 K"},
            "humidity": {"max": "5e1"},
        },
    ],
)
def test_a_policy_is_the_same_in_any_units(job, tmp_path, ranges):
    def read(it):
        return job(TEXT, policy=saved(tmp_path, "policy.json", {"input_range": it})).policy

    assert read(ranges) == {
        "input_range.pressure.min": 90_000,
        "input_range.temperature.max": 30,
        "input_range.humidity.max": 50,
    }
    assert list(read({"min": 0, "temperature": {"min": -40}}).values()) == [0, 0, 0, -40]


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"pressure": {"max": "3 m/s"}}, "input_range.pressure.max: cannot convert m/s to Pa"),
        ({"max": "3 bar"}, "input_range.density.max: cannot convert bar to kg/m³"),
        ({"temperature": {"max": "5 delta_degC"}}, "a temperature difference"),
        ({"pressure": {"min": "1 bar", "max": "9 kPa"}}, "input_range.pressure: min is above max"),
        *[
            ({"pressure": {"max": it}}, "expected a number")
            for it in ("101 325 Pa", "1,5 bar", None)
        ],
        ({"pressure": {"most": 1}}, "unknown key 'most'"),
        ({"pressure": [0, 1]}, "'pressure': expected an object with min or max"),
        ({"presure": {}}, "did you mean 'pressure'"),
        ({"pressure": {}, "Pressure": {}}, "twice"),
        (3, "input_range: expected an object"),
    ],
)
def test_a_bad_range_is_refused(job, tmp_path, ranges, message):
    with pytest.raises(HarnessError, match=f"policy.json: .*{message}"):
        _ = job(TEXT, policy=saved(tmp_path, "policy.json", {"input_range": ranges})).config_bytes


def test_one_cell_can_prove_that_commas_stand_between_thousands(job):
    rows = 'x,y,air\n"1,250","2,426.5",a\n' + "7,0.5,b\n" * 4
    assert job(rows).config_bytes == job(re.sub(r'"(\d),(.*?)"', r"\1\2", rows)).config_bytes


def test_any_change_of_a_value_changes_the_config(job):
    cells = ["1", "1.0000000000000000000001", "10", "-1"]
    assert len({job(with_cell(2, it, row)).config_bytes for it in cells for row in (2, 4)}) == 8
