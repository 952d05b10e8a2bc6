"""Random graphs get the verdict, the units, the core and the suggestions that the rules imply."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings

from tests.profiles import examples
from tests.solver import generators, rules
from tests.solver.cases import parse
from tests.solver.checks import check
from tests.solver.generators import cases
from unitsentinel.graph.operations import OPERATIONS, V1_OPERANDS


@settings(max_examples=examples(300))
@given(cases(generators.mechanical))
def test_dimensions_and_scales(case):
    check(case)


@settings(max_examples=examples(6))
@given(cases(generators.wide))
def test_wide_products(case):
    check(case)


@settings(max_examples=examples(300))
@given(cases(generators.thermal))
def test_temperatures_among_other_units(case):
    check(case)


@settings(max_examples=examples(80))
@given(cases(generators.tangled))
def test_temperatures_left_to_defaults_and_search(case):
    check(case)


@pytest.mark.parametrize("name", ["mechanical", "wide", "thermal", "tangled"])
def test_each_verdict_is_generated_often(name):
    generate, count = getattr(generators, name), 30 if name == "wide" else 100
    seen = Counter(generate(random.Random(seed)).verify().status for seed in range(count))
    assert min(seen[it] for it in ("verified", "conflict", "underconstrained")) >= count / 10


def test_every_operation_is_generated():
    generated = [generators.mechanical(random.Random(seed)) for seed in range(300)]
    assert {step.operation for case in generated for step in case.steps} == set(OPERATIONS)
    assert set(rules.ALL) == set(OPERATIONS)
    assert set(generators.V1) == set(V1_OPERANDS)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("a: percent; b = exp a", "conflict"),
        ("a: deg; b = function[sin] a", "conflict"),
        ("a: m; b: km; c = add a b", "conflict"),
        ("a; b = power[2] a: km", "verified"),
        ("a; b = divide a a", "underconstrained"),
        ("a; b = power[0] a: m", "conflict"),
        ("a; b = multiply a a; c = add a b", "verified"),
        ("a; b = multiply a a: m; c: s; d = add a c", "conflict"),
        ("a: m; b: s; c = multiply a b; d = divide a b", "verified"),
        ("a; b = convert[km] a", "underconstrained"),
        ("a: s; b = convert[km] a", "conflict"),
        ("a: m; b = assume a: s", "verified"),
        ("a: m; b = assume a", "underconstrained"),
        ("a = assume: s", "verified"),
        ("a = assume", "underconstrained"),
        ("a: m; b = call[f] a: s", "verified"),
        ("a; b = call[f] a: s", "underconstrained"),
        ("a = call[f]: s; b = exp a", "conflict"),
        ("a: km/h; b = rescale[5/18] a: m/s", "verified"),
        ("a: km/h; b = rescale[18/5] a: m/s", "conflict"),
        ("a: deg; b = rescale[1/180*pi] a; c = function[sin] b", "verified"),
        ("a; b = rescale[1000] a: m", "verified"),
        ("a; b = rescale[1000] a", "underconstrained"),
        ("a; b = rescale[1000] a; c = add a b", "conflict"),
        ("a: K; b = rescale[9/5] a: degR", "verified"),
        ("a: K; b = rescale[9/5] a: delta_degF", "conflict"),
        ("a: degC; b = rescale[9/5] a: degF", "conflict"),
        ("a: degC; b = rescale[9/5] a; c = shift[32] b: degF", "verified"),
        ("a: degC; b = shift[5463/20] a: K", "verified"),
        ("a: degC; b = shift[273] a: K", "conflict"),
        ("a: degC; b = shift[-5463/20] a: K", "conflict"),
        ("a: degF; b = shift[45967/100] a: degR", "verified"),
        ("a: degF; b = shift[45967/100] a: K", "conflict"),
        ("a: delta_K; b = shift[0] a: K", "conflict"),
        ("a: degR; b = shift[0] a: K", "conflict"),
        ("a: m; b = shift[1] a: K", "conflict"),
        ("a; b = shift[1] a: K", "verified"),
        ("a; b = shift[1] a: K; c = shift[2] a: K", "conflict"),
        ("a: m; b = opaque[f] a: m", "unknown"),
        ("a; b = opaque[f] a", "unknown"),
        ("a: m; b = opaque[f] a; c = exp a", "conflict"),
        ("a: degC; b = opaque[f] a; c = add a a", "conflict"),
        # Two contradictions share their last constraint.
        ("a: m; b: s; c: kg; d = maximum a b c", "conflict"),
        ("a: m; b; c = equate a b; d = equate a b c; e = function[f] c d", "conflict"),
    ],
)
def test_known_verdicts(text, status):
    assert check(parse(text)).status == status
