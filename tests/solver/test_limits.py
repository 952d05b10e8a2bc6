"""Past a limit the verdict is `unknown`, never a guess. Below them, size alone is no obstacle."""

import itertools
import types

import pytest

import unitsentinel as us
from tests.solver import oracle
from tests.solver.cases import parse, unit
from unitsentinel.base import budgets
from unitsentinel.proof import verifier
from unitsentinel.solver import cores
from unitsentinel.solver.solve import Solution

LONG = 3000


def chain(head, link, length, tail=""):
    """`head` defines `v0`, and each link makes `{next}` from `{last}`."""
    links = [link.format(last=f"v{i}", next=f"v{i + 1}", i=i) for i in range(length)]
    return parse("; ".join((head, *links)) + tail.format(last=f"v{length}"))


def assert_unknown(result, reason):
    assert (result.status, result.reason) == ("unknown", reason)
    assert not any((result, result.units, result.core, result.suggestions))


@pytest.mark.parametrize("exponent", ["64", "-64", "1/12", "64/11", "-1/12"])
def test_exponents_at_the_limit(exponent):
    assert parse(f"a: m; r = power[{exponent}] a").verify().units["r"] == unit(f"m^({exponent})")


@pytest.mark.parametrize(
    "text",
    [
        *(f"a: m; r = power[{it}] a" for it in ("65", "-65", "1/13", "65/2", "9" * 40)),
        "a; r = power[13] a: m",
        "a: m; b = power[65] a; r = divide b b",
        "a: m; x; r = power[65] a",
    ],
)
def test_exponents_past_the_limit(text):
    assert_unknown(parse(text).verify(), "exponent-range")


@pytest.mark.parametrize("head", ["v0: m", "v0: percent", "v0"])
@pytest.mark.parametrize("link", ["multiply {last} {last}", "power[1/2] {last}"])
def test_runaway_exponents(head, link):
    assert_unknown(chain(head, "{next} = " + link, LONG).verify(), "exponent-range")


def test_repeated_squaring_of_a_plain_number_is_harmless():
    assert chain("v0: one", "{next} = multiply {last} {last}", LONG).verify()


@pytest.mark.parametrize("exponent", ["1000", "-1000", "9" * 40, "1/1000"])
def test_huge_scales(exponent):
    assert_unknown(parse(f"a: percent; r = power[{exponent}] a").verify(), "scale-range")


@pytest.mark.parametrize("exponent", ["65", "9" * 40, "1/" + "9" * 40])
@pytest.mark.parametrize("base", ["m", "percent"])
def test_a_conflict_stands_though_its_units_are_too_large_to_write(base, exponent):
    result = parse(f"a: {base}; b = power[{exponent}] a; r = exp b").verify()
    assert (result.status, len(result.core)) == ("conflict", 3)


@pytest.mark.parametrize(
    "text",
    [
        "a: m; b: s; c = divide a b; r = convert[km/h] c",
        "a: m; b: s; c = divide a b; d = identity c; r = add d a",
        "a; b: s; r = divide a b",
        "t: K; n: one; x; p = multiply t n; r = maximum p x",
        "a: degC; b = identity a; c = identity b; r = add c a",
        "x; y; r = subtract x y: delta_K",
    ],
)
def test_a_work_limit_gives_the_whole_verdict_or_none(text, monkeypatch):
    monkeypatch.setattr(budgets, "_STEPS_BETWEEN_CLOCKS", 1)
    case = parse(text)
    assert_unknown(case.verify(max_work=1), "work-limit")
    for budget in itertools.count(2):
        if (result := case.verify(max_work=budget)).reason != "work-limit":
            break
    assert result.to_dict() == case.verify().to_dict()


@pytest.mark.parametrize("tail", ["", ": s", "; x"])
def test_the_work_limit_stops_a_long_graph(tail):
    case = chain("v0: m", "{next} = identity {last}", 1000, tail)
    assert_unknown(case.verify(max_work=500), "work-limit")


@pytest.mark.parametrize("tail", ["", ": s", "; x"])
def test_the_deadline(tail, monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(budgets, "time", types.SimpleNamespace(monotonic=lambda: next(seconds)))
    case = chain("v0: m", "{next} = identity {last}", 1000, tail)
    assert_unknown(case.verify(timeout_ms=2500), "deadline")
    assert case.verify(timeout_ms=10**9).status != "unknown"


@pytest.mark.parametrize("field", ["max_work", "timeout_ms"])
@pytest.mark.parametrize("limit", [0, -1, 1.5, True, "9", None, 10**16])
def test_a_limit_is_a_positive_whole_number(field, limit):
    with pytest.raises(us.UnitSentinelError, match=field):
        us.Limits(**{field: limit})


def test_a_core_too_large_to_prove_minimal_says_so():
    result = chain("v0: K", "{next} = identity {last}", LONG, ": delta_K").verify()
    assert (result.status, result.core_minimal) == ("conflict", False)
    assert {f"operation/make-v{i + 1}/kind" for i in range(LONG)} <= set(result.core)
    assert {"declaration/v0/unit", f"declaration/v{LONG}/unit"} <= set(result.core)


def test_a_core_that_was_not_shrunk_still_conflicts(monkeypatch):
    monkeypatch.setattr(cores, "_MAX_RETRIED", 0)
    case = chain("v0: K", "{next} = identity {last}", 5, ": delta_K")
    result = case.verify()
    assert (result.status, result.core_minimal) == ("conflict", False)
    assert oracle.conflicts(case, set(result.core))


@pytest.mark.parametrize(
    ("head", "link", "tail", "first", "last"),
    [
        ("v0: km", "identity {last}", "", "km", "km"),
        ("v0", "negate {last}", ": km", "km", "km"),
        ("v0: degC; d: delta_K", "add {last} d", "", "degC", "degC"),
        ("v0; d: delta_K", "add {last} d", ": degC", "degC", "degC"),
        ("v0: K; n: one", "multiply {last} n", "", "K", "K"),
    ],
)
def test_long_chains(head, link, tail, first, last):
    units = chain(head, "{next} = " + link, LONG, tail).verify().units
    assert (units["v0"], units[f"v{LONG}"]) == (unit(first), unit(last))


def test_a_long_chain_of_equalities_found_from_its_far_end():
    inputs = "; ".join(f"x{i}" for i in range(LONG))
    links = "; ".join(f"e{i} = equate x{i} x{i + 1}" for i in reversed(range(LONG - 1)))
    units = parse(f"{inputs}; {links}; a: km; r = add a x{LONG - 1}").verify().units
    assert set(units.values()) == {unit("km")}


def test_a_long_linear_conflict_has_a_minimal_core():
    result = chain("v0: m", "{next} = identity {last}", LONG, ": km").verify()
    assert (len(result.core), result.core_minimal) == (LONG + 2, True)


def test_a_long_product_of_unknowns():
    result = chain("v0", "x{i}; {next} = multiply {last} x{i}", LONG, ": m").verify()
    assert len(result.suggestions) == LONG


@pytest.mark.parametrize("length", [3, 60])
def test_a_conflict_is_found_behind_long_products_that_cancel(length):
    link = "x{i}; {next} = multiply {last} x{i}; w{next} = multiply w{last} x{i}"
    tail = "; n = divide {last} w{last}; d: delta_K; t: K; p = multiply n d; r = maximum p t"
    result = chain("v0; wv0 = identity v0", link, length, tail).verify()
    assert result.status == "conflict"
    assert "operation/make-p/kind" in result.core


def test_a_long_chain_of_open_temperatures():
    case = chain("v0", "x{i}; {next} = subtract x{i} {last}; s{i} = std {next}: delta_K", 300)
    suggestions = case.verify().suggestions
    assert suggestions
    assert set(suggestions) <= set(case.inputs)


def test_an_answer_that_the_recheck_rejects_is_unknown(monkeypatch):
    wrong = Solution({"a": unit("m"), "r": unit("km")})
    monkeypatch.setattr(verifier, "solve", lambda *_: wrong)
    assert_unknown(parse("a: m; r = identity a").verify(), "recheck-failed")
