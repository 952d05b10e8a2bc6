import gzip
import json
from collections import Counter

import pytest

from harness import HarnessError
from harness.data import grid, pixels, text
from harness.data.pixels import read_labelled
from harness.monitor import policy
from tests.harness.small import DATA

TEXT = DATA.read_text()
HEADER, *LINES = TEXT.splitlines()
BARE = "\n".join(LINES)


def each_cell(change, separator=","):
    return "\n".join(separator.join(map(change, line.split(","))) for line in LINES)


def label_last(lines):
    return "\n".join("{2},{0}".format(*line.partition(",")) for line in lines)


def indexed(header, row):
    """`row` lays out a row's number, its label and its pixels."""
    return "\n".join([header, *(row.format(at, *it.split(",", 1)) for at, it in enumerate(LINES))])


@pytest.fixture
def read(tmp_path):
    def read(content, reader=read_labelled):
        path = tmp_path / "given"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(path)

    return read


SAME = {
    "no header": BARE,
    "gzip": gzip.compress(TEXT.encode()),
    "utf-16": TEXT.encode("utf-16"),
    "comments": "# made, with, care\n" + TEXT.replace("\n1,", "\n# next\n1,"),
    "joined": "\n".join([HEADER, *LINES[:7], HEADER, *LINES[7:]]),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "mark": "\ufeff" + BARE,
    **{f"separator {it!r}": TEXT.replace(",", it) for it in (";", "\t", "|", " ", ", ", ",\t")},
    "blank rows": "\n\n" + TEXT.replace("\n", "\n,,,,\n \n"),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "titles": "Digits, export of 2024\n2024 survey\nsep=,\n" + TEXT,
    "title in another encoding": b"Donn\xe9es\n" + TEXT.encode(),
    "capitals": TEXT.upper(),
    "other names": "y,x1,x2,x3,x4\n" + BARE,
    "numbered pixels": "label,0,1,2,3\n" + BARE,
    "commented header": "# " + TEXT,
    "quotes": each_cell('"{}"'.format),
    "floats": each_cell(lambda it: f"{int(it):.18e}"),
    "decimal commas": each_cell("{},0".format, ";"),
    "label last": label_last([HEADER, *LINES]),
    "index": "\n".join([f",{HEADER}", *(f"{at + 990},{line}" for at, line in enumerate(LINES))]),
    "index saved twice": indexed(f",Unnamed: 0,{HEADER}", "{0},{0},{1},{2}"),
    "index of two levels": indexed(f",,{HEADER}", "{0},{0},{1},{2}"),
    "index after the label": indexed("label,ID,a,b,c,d", "{1},{0},{2}"),
    "index and numbered columns": indexed(",0,1,2,3,4", "{0},{1},{2}"),
    "numpy's header": "# " + TEXT.replace(",", " "),
    "numpy's header, label last": "# " + label_last([HEADER, *LINES]).replace(",", " "),
}


@pytest.mark.parametrize("name", SAME)
def test_a_table_is_the_same_however_it_was_saved(read, name):
    assert read(SAME[name]) == read_labelled(DATA)


@pytest.mark.parametrize("size", [11, 65, 300])
def test_a_header_of_column_numbers_is_no_sample(read, size):
    rows = [",".join(map(str, range(size))), *[",".join([str(at)] * size) for at in range(5)]]
    assert read("\n".join(rows)).labels == bytes(range(5))


@pytest.mark.parametrize("size", [3, 65])
def test_a_header_settles_what_would_be_in_doubt(read, size):
    rows = ["label" + ",x" * (size - 1), *[",".join(map(str, range(size)))] * 5]
    assert read("\n".join(rows)).labels == bytes(5)


def test_the_shipped_digits():
    digits = read_labelled(None)
    assert (digits.width, Counter(digits.labels)) == (784, dict.fromkeys(range(10), 100))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "1,2,3\n", "row 22, column 4: this row has 3 cells, but the header in row 1 has 5"),
        (TEXT + "\n1,2,3,4,5,6\n", "row 23, column 6: this row has 6 cells"),
        (
            f"{HEADER}\n1,2,3,4\n{BARE}",
            "row 2, column 5: this row has 4 cells, but the header in row 1 has 5",
        ),
        (f"{HEADER}\n1,2,3,4,5,6\n{BARE}", "row 2, column 6: this row has 6 cells"),
        (f"{HEADER}\n1,a,b,c\n{BARE}", "row 2, column 5"),
        (f"{HEADER}\na,b,c,d,e\n{BARE}", "row 2, column 1"),
        (f"7\n{BARE}", "row 1, column 2"),
        (f"x,1,2,3,4\n{BARE}", "row 1, column 1: a label .* not 'x'"),
        (f"1,a,b,c,d\n{BARE}", "row 1, column 2: a pixel"),
        (TEXT + "10,0,0,0,0", "row 22, column 1: a label is a whole number from 0 to 9, not '10'"),
        (TEXT + "1,0,,0,0", "row 22, column 3: .* not an empty cell"),
        *[
            (TEXT + f'1,0,0,"{it}",0', "row 22, column 4: a pixel is a whole number from 0 to 255")
            for it in ("256", "-1", "0.5", "NaN", "1_0", "1e999", "1,000", "٣", "9" * 5000)
        ],
        (TEXT + '1,"' + "9" * 200_000, "row 22: field larger"),
        (label_last("{},0,{}".format(*it.split(",", 1)) for it in LINES), "looks like the labels"),
        ("".join(f"{at % 2},1,{at}\n" for at in range(10)), "2 classes only, and the last column"),
        ("\n".join(f"0{it[1:]}" for it in LINES), "every label is 0, so it may be a pixel"),
        (f"0,1,2,3,4\n{BARE}", "row 1: '0,1,2,3,4' may be column numbers or a sample"),
        (f"label,a,b,c,target\n{BARE}", "row 1, column 5: both 'label' and 'target'"),
        (indexed(f",index,{HEADER}", "{0},{0},1{1},{2}"), "row 2, column 3: a label"),
        ("", "no rows of numbers"),
        (",label\n" + "1,1\n" * 5, "no columns of pixels"),
        (TEXT.encode("utf-16-le"), "row 1: not text"),
        (gzip.compress(TEXT.encode())[:-9], "cannot read: compressed file ended"),
    ],
    ids=lambda it: it if isinstance(it, str) and 0 < len(it) < 80 else "",
)
def test_a_bad_table_is_refused_by_row_and_column(read, content, message):
    with pytest.raises(HarnessError, match=f"given: .*{message}"):
        read(content)


@pytest.mark.parametrize("limit", ["MAX_LINES", "MAX_COLUMNS", "MAX_CELLS", "MAX_LINE", "MAX_TEXT"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(next(it for it in (text, pixels, grid) if hasattr(it, limit)), limit, 4)
    with pytest.raises(HarnessError, match="over the limit of 4 "):
        read_labelled(DATA)


def test_a_policy_is_the_same_however_it_was_written(read):
    plain = '{"input_range": {"max": 0.5}, "fault_budget": 2, "reactions": {"drift": "halt"}}'
    typed = {
        "Reactions": {"DRIFT": " Halt"},
        "schema": "harness.policy/v1",
        "fault_budget": 2.0,
        "output_range": {},
        "input_range": {"max": "5e-1"},
    }
    expected = {"input_range.max": 32768, "fault_budget": 2, "reactions.drift": "halt"}
    assert read(plain, policy.read_policy) == expected
    assert read("\ufeff" + json.dumps(typed, indent=2), policy.read_policy) == expected
    assert policy.from_document(policy.to_document(expected)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"inputs": {}}', "top level: unknown key 'inputs'; there are schema, input_range"),
        ('{"drift": {"input": {"kl": 1}}}', "drift.input: unknown key 'kl'"),
        ('{"drift.window": 1}', "unknown key"),
        ('{"reactions": {"drift": "panic"}}', "expected one of the actions log, warn, halt"),
        ('{"drift": 3}', "drift: expected an object with window, input, output, found 3"),
        ('{"drift": {"window": 0}}', "drift.window: expected a whole number from 1"),
        ('{"fault_budget": 1.5}', "found 1.5"),
        ('{"fault_budget": true}', "found true"),
        ('{"input_range": {"max": 40000}}', "input_range.max: expected a number from -32768"),
        ('{"input_range": {"max": NaN}}', "line 1, column 25: JSON has no NaN"),
        ('{"input_range": {"max": 1e999999999}}', "input_range.max"),
        ('{"input_range": {"min": 1, "max": 0}}', "min is above max"),
        ('{"schema": "harness.policy/v2"}', "schema: expected 'harness.policy/v1'"),
        ('{"drift": {}, "drift": {}}', "duplicate key"),
        ('{"drift": {}, "Drift": {}}', "duplicate key"),
        ('{"fault_budget": 1,}', "line 1, column 19: a trailing comma"),
        ("{\n  // why\n}", "line 2, column 3: JSON has no comments"),
        ("[]", "found a list"),
        ('{\n"a": }', "line 2, column 6"),
        (b'"\xff"', "line 1, column 2: not UTF-8"),
        ("[" * 100_000, "nested more than"),
        ("9" * 5000, "more than 18 digits"),
        (" " * (2**20 + 1), "over the limit"),
    ],
    ids=lambda it: it if isinstance(it, str) and len(it) < 80 else "",
)
def test_a_bad_policy_is_refused(read, content, message):
    with pytest.raises(HarnessError, match=f"given: .*{message}"):
        read(content, policy.read_policy)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("label,p1,p10,p2\n" + "1,2,3,4\n" * 5, "row 1, column 4: 'p2' follows 'p10'"),
        ("1,2,3\n#DIV/0!,2,3\n" + "0,5,4\n" * 5, "row 2, column 1: a label is"),
    ],
)
def test_pixels_that_would_be_misread_are_refused(tmp_path, content, message):
    (tmp_path / "pixels.csv").write_text(content)
    with pytest.raises(HarnessError, match=message):
        read_labelled(tmp_path / "pixels.csv")
