"""What stands in for following a callee, and what one function's stores mean for another."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unitsentinel as us
from tests.profiles import examples
from unitsentinel.frontends.python.interpreter import inlining

HEAD = """\
from typing import Annotated
import numpy as np
M = Annotated[float, "m"]
Km = Annotated[float, "km"]
S = Annotated[float, "s"]
Kph = Annotated[np.ndarray, "km/h"]
"""


def check(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(HEAD + text)
    return {it.graph.graph_id: it for it in us.check(folder).results}


def codes(result):
    return [str(it.code) for it in result.findings]


def fan(depth, last):
    calls = (f"def g{n}(x, t): return g{n + 1}(x, t) + g{n + 1}(x, t)\n" for n in range(depth))
    return "".join(calls) + f"def g{depth}(x, t): return {last}\n"


@pytest.mark.parametrize(
    ("last", "unit", "status"),
    [("x / t", "m/s", "verified"), ("x * t", "m/s", "conflict"), ("x + t", "m", "conflict")],
)
def test_a_scheme_keeps_what_a_helper_requires_and_returns(tmp_path, last, unit, status):
    entry = f'def f(x: M, t: S) -> Annotated[float, "{unit}"]: return g0(x, t)\n'
    assert check(tmp_path, a=fan(18, last) + entry)["f"].status == status


FORMULAS = st.recursive(
    st.sampled_from(["x", "t", "x", "2"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+*/"), inner)
        | st.builds(str.format, st.sampled_from(["abs({})", "np.sqrt({})", "{} ** 2"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=examples(40))
@given(formula=FORMULAS, second=st.sampled_from(["x, t", "t, x", "x, x", "k, t"]))
def test_a_scheme_gives_the_verdict_and_the_unit_that_inlining_gives(
    tmp_path_factory, formula, second
):
    text = f"def g(x, t): return x * {formula}\ndef f(x: M, t: S, k: Km):\n"
    text += f"    g(x, x)\n    return g({second})\n"
    outcomes = []
    for most in (inlining.MOST_INLINED, -1):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(inlining, "MOST_INLINED", most)
            result = check(tmp_path_factory.mktemp("helper"), a=text)["f"]
        outcomes.append((result.status, result.units["return"] if result else None))
    assert outcomes[0] == outcomes[1]


READER = "LEGS = []\ndef total(start: M) -> M: return start + sum(LEGS)\n"


@pytest.mark.parametrize("writer", ["a_before", "z_after"])
def test_a_store_from_another_file_is_seen_in_whichever_order_they_are_read(tmp_path, writer):
    assert check(tmp_path, legs=READER)["total"]
    store = "from legs import LEGS\ndef add(d: Km) -> None: LEGS.append(d)\n"
    result = check(tmp_path, **{writer: store})["total"]
    assert codes(result) == ["undeclared-state"]
    assert result.findings[0].place.path.endswith(f"{writer}.py")


def test_a_declared_container_needs_no_such_care(tmp_path):
    store = "from legs import LEGS\ndef add(d: Km) -> None: LEGS.append(d)\n"
    results = check(tmp_path, legs=READER.replace("LEGS =", "LEGS: list[M] ="), store=store)
    assert (results["total"].status, results["add"].status) == ("verified", "conflict")


@pytest.mark.parametrize("change", ["v /= 3.6", "part = v[1:]; part /= 3.6"])
def test_converting_an_argument_in_place_conflicts_though_nothing_needs_it(tmp_path, change):
    result = check(tmp_path, a=f"def f(v: Kph): {change}\ndef g(v: Kph): v *= 1.1\n")
    assert (codes(result["f"]), codes(result["g"])) == (["changed-in-place"], [])


def test_a_long_helper_without_units_is_followed_only_with_a_quantity(tmp_path):
    helper = "def long(x):\n" + "    y = x + x\n" * 4000 + "    return x\n"
    callers = "def f(d: M) -> M: return long(d)\ndef g(d: M) -> M: return d * long(2)\n"
    results = check(tmp_path, a=helper + callers)
    assert (results["f"].status, results["g"].status) == ("verified", "unknown")


def test_code_that_is_cut_short_is_not_counted_as_having_no_units(tmp_path):
    loops = "".join(f"{' ' * n} for a{n} in (1, 2, 3, 4):\n" for n in range(12))
    text = f"G: M = 2.0\ndef f(x):\n{loops}{' ' * 13}x = x + x\n return G + x * G * G\n"
    result = check(tmp_path, a=text)["f"]
    assert (codes(result), result.needs_proof) == (["work-limit"], False)


def test_the_end_of_a_chained_comparison_may_not_run(tmp_path):
    text = "def f(d: M, t: S, n: int) -> M:\n    0 < n < len([t := d])\n    return t\n"
    assert check(tmp_path, a=text)["f"].status == "conflict"
