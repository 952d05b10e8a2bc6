"""What a conflict says, in the terms of the source."""

import pytest

import unitsentinel as us

HEAD = """\
import numpy as np
C, Pa, One = Annotated[float, "degC"], Annotated[float, "Pa"], Annotated[float, "1"]
"""
ONLY_FINDING = {
    "(x, t: S): return x[: int(t)]": ("cannot use s as an index", "multiply it by their rate"),
    "(v: Kph, t: S, d: M): return np.zeros(int(v * t / d))": ("as a count", "by 3.6"),
    "(a: C, b: C, c: C, d: C): return (a + b + c + d) * 2": ("cannot add °C to °C", "change in"),
    "(a: C, b: C, u: One): return u * a + u * b + u * a": ("cannot multiply", "a + w * (b - a)"),
    "(t: C): return 0.9 * t": ("cannot multiply °C", "trust"),
    '(p: Annotated[float, "kPa"]) -> Pa: return 0.95 * p': ("declared Pa", "by 1000"),
    "(p: Pa): return np.log(p)": ("cannot take the log of Pa", "unitsentinel: trust"),
    "(t: C): return np.log(t + 273.15)": ("cannot take the log of K", "unitsentinel: trust"),
    "(p: Pa) -> M: return 4946.6 * p**0.1903": ("`4946.6` has a unit", "unitsentinel: trust"),
    "(t: C): return np.exp(17.6 * t / (243.1 + t))": ("looks empirical", "unitsentinel: trust"),
    '(v: Annotated[float, "m^3"]) -> Annotated[float, "kg"]: return v * 1000': (
        "is m³",
        '"kg/m³"] = 1000',
    ),
    "(d: M, t: S) -> S: return 2 * (d if t else d + d)": ("`2 * (d if t else d + d)` is m", ""),
    "(d: M) -> S: return d ** (7 / 2)": ("`return` is declared s, but", ""),
}


@pytest.mark.parametrize("text", ONLY_FINDING)
def test_one_mistake_is_one_finding_with_a_hint(write, text):
    (finding,) = us.check(write("a.py", f"{HEAD}def f{text}")).findings()
    message, hint = ONLY_FINDING[text]
    assert message in finding.message
    assert hint in (finding.hint or "")


def test_a_conflict_in_a_query_is_marked_within_the_string(write):
    text = """\
        def f(df: Annotated[list, {"top speed": "m/s"}], v: Kph):
            return df.query("t > 0 & `top speed` < @v")
    """
    (finding,) = us.check(write("a.py", text)).findings()
    marked = [(at.text[at.column - 1 : at.end_column - 1], label) for at, label in finding.marks]
    assert marked == [
        ("`top speed`", "m/s, declared on line 3"),
        ("@v", "km/h, declared on line 3"),
    ]


@pytest.mark.parametrize(
    "line", ["from our_units import Knots", "from .gone import Knots", "from other import Knots"]
)
@pytest.mark.parametrize(
    "rest", ["(v: Knots): return 2 * v", "(d: M) -> Knots | None: return -d + d"]
)
def test_an_alias_that_is_not_found_is_not_passed_over(write, line, rest):
    write("other.py")
    (finding,) = us.check(write("a.py", f"{line}\ndef f{rest}")).findings()
    assert (finding.level, finding.code) == ("unknown", "unresolved-annotation")
    assert "Knots` was not found" in finding.message


def test_a_class_from_elsewhere_is_no_alias(write):
    text = """\
        from attrs import Factory
        from gone import Request
        def f(request: Request, x: Factory): return request.size + x * 2
    """
    assert us.check(write("a.py", text)).results == ()
