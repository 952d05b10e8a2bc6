"""A hint is verified and likely, or else there is none. All text is the author's own."""

import re

import pytest

import unitsentinel as us
from unitsentinel.report.scene import scene_of


@pytest.fixture
def verdict(write):
    """Checks `f`, in whose text `<m>` stands for a float in metres."""

    def verdict(text):
        source = re.sub(r"<(\S+?)>", r'Annotated[float, "\1"]', text)
        return us.verify(write("a.py", f"import numpy as np\n{source}") + ":f")

    return verdict


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("(fuel: <kg/s>) -> <g/s>: return fuel * 1.7", id="a coefficient in g/kg"),
        pytest.param("(n: <rpm>) -> <Hz>: return n", id="turns are no radians"),
        pytest.param("(a: <deg>): return np.sin(np.radians(np.radians(a)))", id="undoing a call"),
        pytest.param("(p: <Pa>, h: <%>) -> <Pa>: return p * (1 - h)", id="leaves a warning"),
        pytest.param("(a: <km>, b: <m>) -> <ft>: return a + b", id="moves the conflict"),
        pytest.param("(p: <m>, q: <km>): return np.log(p) - np.log(q)", id="no such operand"),
    ],
)
def test_no_hint_is_better_than_a_harmful_one(verdict, text):
    result = verdict(f"def f{text}")
    assert (result.status, result.hint) == ("conflict", None)
    assert "and the conversion" not in result.message


@pytest.mark.parametrize(
    ("text", "hint", "old", "new"),
    [
        (
            "(v: <m^3>) -> <kg>: return 2**0.5 * 1000 * v",
            "if 1000 has a unit, declare it; "
            'here that would be `K: Annotated[float, "kg/m³"] = 1000`',
            "1000 * v",
            "K * v\nK: <kg/m³> = 1000",
        ),
        (
            "(n: <rev/s>) -> <s>: return 1 / n",
            "a revolution is 2*pi here; if `n` only counts turns, declare it `1/s`",
            "rev/s",
            "1/s",
        ),
        (
            "(n: <rpm>, t: <s>) -> <1>: return n / 60 * t",
            "a revolution is 2*pi here; if `n` only counts turns, declare it `1/min`",
            "rpm",
            "1/min",
        ),
        (
            "(n: <rpm>) -> <rad/s>: return n",
            "multiply `n` by pi/30",
            "return n",
            "return n*np.pi/30",
        ),
        ("(a: <km>, b: <m>) -> <m>: return a + b", "multiply `a` by 1000", "a +", "a * 1000 +"),
        ("(a: <km>, b: <m>) -> <km>: return a + b", "divide `b` by 1000", "+ b", "+ b / 1000"),
        (
            "(a: <degC>, b: <degC>): return a / b",
            "convert `a` and `b` to K first",
            "a / b",
            "(a + 273.15) / (b + 273.15)",
        ),
    ],
)
def test_following_a_hint_verifies(verdict, text, hint, old, new):
    assert verdict(f"def f{text}").hint == hint
    fixed = verdict(f"def f{text.replace(old, new)}")
    assert (fixed.status, fixed.warnings) == ("verified", ())


def test_each_of_several_conflicts_keeps_its_hint(verdict):
    result = verdict("def f(a: <km>, b: <m>, c: <ms>, d: <s>): return a + b, c + d")
    hints = [finding.hint for finding in result.findings]
    assert hints == ["multiply `a` by 1000", "divide `c` by 1000"]


def test_the_explanation_keeps_parentheses(verdict):
    result = verdict("def f(p: <Pa>, a: <m>, b: <m>): return p - (a - b) * 1 / 8")
    last = list(result.to_dict()["explanation"].values())[-1]
    assert last.endswith("`p - (a - b) * 1 / 8`, where `p` is Pa and `(a - b) * 1 / 8` is m")


def test_a_conversion_is_quoted_as_it_is_written(verdict):
    result = verdict("def f(speed: Kph, d: M) -> <m/s>: return speed / 3.6 + d")
    assert "`speed / 3.6`" in " ".join(result.explanation.values())
    assert "speed / 3.6" in [box.formula for box in scene_of(result).boxes.values()]


@pytest.mark.parametrize(
    "text",
    [
        "def f(v: Kph, t: S) -> M:\n v = v / 3.6\n v = v * 2\n return v + t",
        "def f(d: M, t: S) -> S:\n x = d\n if t > 0:\n  x = d + d\n return x",
        "def brake(v: Kph) -> M: ...\ndef f(v: Kph) -> S: return brake(v)",
        "def f(v: Kph):\n w = v\n w = w / 3.6\n w = w * 2\n return w",
        "def f(d: M):\n x = d * d\n x = x ** 65\n return x",
    ],
)
def test_nothing_shows_the_graph_in_place_of_the_source(verdict, text):
    result = verdict(text)
    shown = [repr(result), result.message, *result.explanation.values()]
    shown += (f"{box.name} {box.formula}" for box in scene_of(result).boxes.values())
    assert not re.search(r"#\d|equate|brake\(brake|5/18|[a-z]-\d", "\n".join(shown))
