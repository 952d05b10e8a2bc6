"""What is said of bare numbers beyond a verdict, and where no unit is declared."""

import pytest

import unitsentinel as us

HEAD = "import math\nimport numpy as np\nfrom typing import Annotated as A\n"
M = 'A[float, "m"]'


@pytest.mark.parametrize(
    ("body", "warns"),
    [
        ("return x * np.cos(45)", True),
        ("angle = x * 180 / math.pi; return math.sin(angle)", True),
        ("return x.read() * np.sin(np.degrees(y))", True),
        ("return x * np.cos(np.radians(45))", False),
        ("return math.sin(x * math.pi / 180) * 180 / math.pi", False),
        ("return np.cos(np.radians(np.degrees(x)))", False),
    ],
)
def test_degrees_as_radians_warn_with_no_declared_unit(write, body, warns):
    report = us.check(write("a.py", f"{HEAD}def f(x, y): {body}"), allow_empty=True)
    assert [finding.code for finding in report.findings()] == ["number-in-another-unit"] * warns
    assert report


@pytest.mark.parametrize(
    ("text", "assumption"),
    [
        ('(m: A[float, "kg"]) -> A[float, "N"]: return m * 9.81', "standard gravity, in m/s²"),
        ('(r: A[float, "kg/m^2"]) -> A[float, "mm"]: return r', "taken to be of water"),
        ('(p: A[float, "%"]) -> A[float, "1"]: return p / 200', "% to a plain number, and halves"),
        (f'(x: {M}, p: A[float, "%"]) -> {M}: return x * p / 200', "% to a plain number, and"),
        (f'(v: A[float, "m/s"], t: A[float, "ms"]) -> {M}: return v * t / 1000', "ms to s"),
        (f'(v: A[float, "km/h"], t: A[float, "s"]) -> {M}: return v * t / 3.6', "km/h to m/s"),
        (f'(v: A[float, "m/s"], f: A[float, "kHz"]) -> {M}: return v / f / 1000', "mm to m"),
    ],
)
def test_what_is_assumed_is_listed_and_certified(write, text, assumption):
    result = us.verify(f"{write('a.py', f'{HEAD}def f{text}')}:f")
    (note,) = result.assumptions
    assert assumption in note.message
    assert us.replay(us.certify(result), us.decode_graph(us.encode_graph(result.graph)))


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("360 / day * t", "number-in-another-unit"),
        ("np.cos(360 * t / day) * angle", "number-in-another-unit"),
        ("180 * (t / day - 1) / 2", "number-in-another-unit"),
        ("np.mod(360 / day * t + math.pi, 2 * math.pi) - math.pi", "number-in-another-unit"),
        ("2 * math.pi * t / day", None),
        ("np.radians(360 * n / 365)", None),
        ("360 * n / 365 * math.pi / 180", None),
        ("np.cos(math.pi / 180 * 360 * n / 365)", None),
        ("360 * angle", None),
        ("360 * angle * math.pi / 180", "converted-twice"),
        ("angle * (360 * t / day)", None),
        ("t / day / 360", None),
        ("23.45 * (math.pi / 180) * np.sin(angle)", None),
        ("23.45 * np.sin(angle) * math.pi / 180", None),
        ("0.409 * np.sin(angle) * math.pi / 180", "needless-conversion"),
        ("23.45 * angle * math.pi / 180", "needless-conversion"),
        ("23.45 * np.sin(angle) * angle * math.pi / 180", "needless-conversion"),
    ],
)
def test_degrees_that_only_bare_numbers_state(write, body, code):
    hours, radians = 'A[float, "h"]', 'A[float, "rad"]'
    head = f"def f(t: {hours}, day: {hours}, angle: {radians}, n) -> {radians}"
    result = us.verify(f"{write('a.py', f'{HEAD}{head}: return {body}')}:f")
    assert [finding.code for finding in result.findings] == ([code] if code else [])
    assert bool(result) == (code != "converted-twice")


def test_a_merge_on_keys_in_two_units_is_one_conflict(write):
    text = """\
import pandas as pd
def f(a: A[pd.DataFrame, {"t": "s"}], b: A[pd.DataFrame, {"t": "ms"}]): return a.merge(b, on="t")
"""
    assert [it.code for it in us.check(write("a.py", HEAD + text)).findings()] == ["scale"]


def test_a_call_on_several_lines_is_quoted_with_both_brackets(write):
    text = f"import lib\ndef f(x: {M}) -> {M}:\n    return lib.smooth(\n        x\n    )"
    assert "`lib.smooth(…)`" in repr(us.check(write("a.py", HEAD + text)))


def test_the_graph_of_a_fit_does_not_verify_by_itself(write):
    text = 'def f(v: A[float, "m/s"]) -> A[float, "W/m^2"]: return 5.7 + 3.8 * v'
    result = us.verify(f"{write('a.py', HEAD + text)}:f")
    assert [finding.code for finding in result.findings] == ["undeclared-coefficient"]
    assert not us.verify(result.graph)


def test_a_call_with_no_rule_hides_no_needless_conversion(write):
    text = 'import lib\ndef f(p: A[float, "hPa"]): q: A[float, "hPa"] = p * 100; lib.send(q)'
    (result,) = us.check(write("a.py", HEAD + text)).results
    codes = [finding.code for finding in result.findings]
    assert codes == ["unmodelled-call", "needless-conversion"]


def test_entries_under_imported_keys_may_differ(write):
    text = """\
from keys import HEIGHT, TIME
def f(h: A[float, "m"], t: A[float, "s"]):
    state = {}
    state[HEIGHT] = h
    state[TIME] = t
    return state
"""
    (result,) = us.check(write("a.py", HEAD + text)).results
    assert result.status != "conflict"


def test_an_unknown_may_be_joined_with_a_number(write):
    text = """\
import lib
def f(h: A[float, "m"], is_valid) -> A[float, "m"]:
    total = lib.read() + h
    return np.where(is_valid, total, np.nan) if h > 0 else 0.0
"""
    (result,) = us.check(write("a.py", HEAD + text)).results
    assert result.status == "unknown"


@pytest.mark.parametrize(
    ("formula", "is_firm"),
    [
        ("t + 273.15", True),
        ("t - 273.15", True),
        ("t * ((t - 273.16) / (t - 32.19))", False),
        ("1.98 * (t - 273.15) - 56.83 + 273.15", False),
    ],
)
def test_a_fit_in_celsius_is_not_taken_for_converting_twice(tmp_path, formula, is_firm):
    head = 'from typing import Annotated\nK = Annotated[float, "K"]\n'
    (path := tmp_path / "a.py").write_text(f"{head}def f(t: K) -> K: return {formula}")
    [result] = us.check(path).results
    assert (result.status == "conflict") is is_firm
    assert result.findings
