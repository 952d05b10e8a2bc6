"""The re-check accepts exactly the assignments that the rules do."""

import itertools
from fractions import Fraction

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.profiles import examples
from tests.solver import generators, rules
from tests.solver.cases import Case, Step, parse, unit
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.proof.recheck import recheck
from unitsentinel.units.unit import Kind

DEGREES = ("K", "degC", "delta_K", "degF", "degR", "delta_degF")
FEW = ("one", "m", "km", *DEGREES[:3])
SOME = (*FEW, "percent", "degF", "m^2", "K^2")
MANY = (*SOME, *DEGREES[4:], "deg", "km^2", "1/m", "1/K", "km^(1/2)", "s", "m^3", "m^(-2/3)")
ATTRIBUTES = {**generators.CHOICES, "convert": ("m", "km", "one", *DEGREES)}


def steps_of(operation):
    for attribute in dict.fromkeys(ATTRIBUTES.get(operation, (None,))):
        counts = set(generators.ARITIES.get(operation, (1,)))
        for count in [len(attribute)] if operation == "weighted-sum" else sorted(counts):
            yield Step("r", operation, tuple("abc"[:count]), attribute)


def cases_of(step, spellings):
    """The step alone or, if its output must be declared, with each unit that can be."""
    case = Case(step.operands, (step,), {})
    if step.operation not in rules.DECLARED:
        return [case]
    results = [it for it in map(unit, spellings) if rules.may_be_declared(step, it)]
    return [case.annotated({step.output: it}) for it in results]


@pytest.mark.parametrize("operation", sorted(set(OPERATIONS) - {"opaque"}))
def test_truth_table(operation):
    accepted = 0
    for step in steps_of(operation):
        spellings = (MANY, MANY, SOME, FEW)[len(step.operands)]
        if operation == "weighted-sum":
            spellings = ("m", *DEGREES[: 7 - len(step.operands)])
        if operation in ("call", "scaler", "fitted"):
            spellings = FEW
        for case in cases_of(step, spellings):
            graph = case.graph()
            for row in itertools.product(map(unit, spellings), repeat=len(step.values)):
                units = dict(zip(step.values, row, strict=True))
                expected = rules.accepts(case, units)
                assert (recheck(graph, units) is None) == expected, (case, units)
                accepted += expected
    assert accepted


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_every_small_weighted_sum_of_kelvins(count):
    names = tuple("abcd"[:count])
    choices = ("-2", "-1", "-1/2", "0", "1/2", "1")
    for weights in itertools.combinations_with_replacement(choices, count):
        case = Case(names, (Step("r", "weighted-sum", names, weights),), {})
        for result in ("K", "delta_K"):
            units = {**dict.fromkeys(names, unit("K")), "r": unit(result)}
            expected = rules.accepts(case, units)
            assert (recheck(case.graph(), units) is None) == expected, (case, result)
            assert bool(case.annotated(units).verify()) == expected, (case, result)


def test_no_base_quantity_or_factor_stands_in_for_another():
    factors = [rules.factor_unit(it) for it in ("pi", "2", "3", "5", "7", "11", "13")]
    bases = [*map(unit, ("m", "kg", "s", "A", "K", "mol", "cd")), *factors]
    graph = parse("a; r = negate a").graph()
    for a, r in itertools.product(bases, repeat=2):
        assert (recheck(graph, {"a": a, "r": r}) is None) == (a is r), (a, r)


@settings(max_examples=examples(150))
@given(generators.cases(generators.thermal), st.data())
def test_a_solution_with_one_unit_replaced(case, data):
    if units := dict(case.verify().units):
        units[data.draw(st.sampled_from(case.values))] = unit(data.draw(st.sampled_from(SOME)))
        assert (recheck(case.graph(), units) is None) == rules.accepts(case, units)


def test_nothing_passes_for_an_opaque_operation():
    assert recheck(parse("a; r = opaque[f] a").graph(), dict.fromkeys("ar", unit("one")))


def test_a_declaration_must_be_kept():
    graph = parse("a: m; r = identity a").graph()
    assert recheck(graph, dict.fromkeys("ar", unit("m"))) is None
    assert recheck(graph, dict.fromkeys("ar", unit("km")))


@pytest.mark.parametrize("names", ["a", "arx", "ax", ""])
def test_there_must_be_one_unit_for_each_value(names):
    assert recheck(parse("a; r = identity a").graph(), dict.fromkeys(names, unit("m")))


@pytest.mark.parametrize(
    ("spelling", "change"),
    [
        ("m", {"kind": Kind.ABSOLUTE}),
        ("m", {"kind": Kind.DIFFERENCE}),
        ("m", {"offset": Fraction(1)}),
        ("K", {"kind": Kind.LINEAR}),
        ("degC", {"kind": Kind.DIFFERENCE}),
    ],
)
def test_a_malformed_unit_is_refused(spelling, change):
    malformed = attrs.evolve(unit(spelling), **change)
    assert recheck(parse("a; r = identity a").graph(), dict.fromkeys("ar", malformed))


def test_a_node_does_not_pass_on_the_strength_of_a_similar_one():
    graph = parse("a; p = power[2] a; q = power[2] a; r = power[3] a").graph()
    units = {"a": unit("m"), **dict.fromkeys("pqr", unit("m^2"))}
    assert "make-r" in recheck(graph, units)
