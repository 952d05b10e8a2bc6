"""What is said of bare numbers beyond a verdict, and where no unit is declared."""

import pytest

import unitsentinel as us

HEAD = "import math\nimport numpy as np\nfrom typing import Annotated as A\n"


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
        ('(p: A[float, "%"]) -> A[float, "1"]: return p / 200', "converts % to 1, and halves it"),
    ],
)
def test_what_is_assumed_is_listed_and_certified(write, text, assumption):
    result = us.verify(f"{write('a.py', f'{HEAD}def f{text}')}:f")
    (note,) = result.assumptions
    assert assumption in note.message
    assert us.replay(us.certify(result), us.decode_graph(us.encode_graph(result.graph)))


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
