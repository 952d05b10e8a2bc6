"""Each part of the solver alone, where in a whole verification another would cover for it."""

import functools
import itertools
import random
from fractions import Fraction

import pytest
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from tests.solver import generators, oracle
from tests.solver.cases import Case, parse, unit
from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.solver import elimination
from unitsentinel.solver.cores import shrink
from unitsentinel.solver.linear import Linear, retry
from unitsentinel.solver.problem import ASPECTS, Aspect, Problem
from unitsentinel.solver.propagation import Network
from unitsentinel.solver.substitution import substitute
from unitsentinel.solver.temperature_rules import Constraint

UNKNOWNS = range(9)
CONSTANTS = (-1, -2)


def substituted(problem):
    result = substitute(problem, meter())
    return result and [result.distinct[number] for number in result.numbers]


def meter():
    return Budget(Limits())


def rank(rows, keys):
    dense = [[QQ(row.get(key, 0)) for key in keys] for row in rows]
    return DomainMatrix(dense, (len(rows), len(keys)), QQ).rank()


@pytest.mark.parametrize("wide", [1, 2, 3, 48])
@pytest.mark.parametrize("seed", range(12))
def test_elimination_agrees_with_matrix_ranks(seed, wide, monkeypatch):
    monkeypatch.setattr(elimination, "_WIDE", wide)
    rng, system, kept = random.Random(seed), elimination.System(meter()), {}
    every = (*UNKNOWNS, *CONSTANTS)
    for label in range(rng.randint(7, 13)):
        row = {key: rng.choice((1, -1, -1, 2)) for key in rng.sample(every, rng.randint(2, 4))}
        leftover = system.add(dict(row), label)
        assert (leftover is None) == (rank([*kept.values(), row], UNKNOWNS) > len(kept))
        if leftover is None:
            kept[label] = row
            continue
        assert bool(leftover) == (rank([*kept.values(), row], every) > len(kept))
        needed = [
            it
            for it in kept
            if rank([row, *(kept[other] for other in kept if other != it)], UNKNOWNS) == len(kept)
        ]
        assert system.culprits() == {label, *needed}
    system.settle()
    assert sum(map(system.is_free, UNKNOWNS)) == len(UNKNOWNS) - len(kept)
    for unknown in UNKNOWNS:
        value = system.value(unknown)
        assert (value is None) == (rank([*kept.values(), {unknown: 1}], UNKNOWNS) > len(kept))
        assert value is None or rank([*kept.values(), {unknown: -1, **value}], every) == len(kept)


def test_unknowns_cancel_between_wide_rows():
    system, terms = elimination.System(meter()), {it: Fraction(it + 1, 7) for it in range(60)}
    system.add({60: -1, -1: 1, **terms}, 0)
    system.add({61: -1, **{key: 3 * it / 5 for key, it in terms.items()}}, 1)
    system.add({62: -1, 60: 3, 61: -5}, 2)
    assert system.latest == (62, {60: 3, 61: -5})
    system.add({63: -1, 62: 1, 0: 1}, 3)
    system.settle()
    assert list(map(system.value, range(60, 64))) == [None, None, {-1: 3}, None]
    assert system.add({62: 1}, 4) == {-1: 3}
    assert system.culprits() == {0, 1, 2, 4}


def test_a_long_product_of_unknowns_takes_linear_work():
    def work(length):
        spent = meter()
        system = elimination.System(spent)
        for at in range(length):
            system.add({length + at + 1: -1, length + at: 1, at: 1}, at)
        system.settle()
        return spent.spent

    assert 1.5 * work(300) < work(600) < 2.5 * work(300)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", [int, lambda it: Fraction(1, it), lambda it: Fraction(it, 7)])
def test_a_coefficient_may_have_512_bits(sign, shape):
    system = elimination.System(meter())
    assert system.add({0: -1, -1: shape(sign * (2**512 - 1))}, 0) is None
    with pytest.raises(UndecidedError, match="512 bits"):
        system.add({1: -1, -1: shape(sign * 2**512)}, 1)


ONE_OF_EACH_RULE = [
    "maximum a b",
    "subtract a b",
    "sum a",
    "std a",
    "divide a b",
    "multiply a a",
    "power[1/2] a",
    "function[f] a b",
    "compare[<] a b",
    "select a b",
    "select a b c",
    "convert[km] a",
    "rescale[1000] a",
    "assume a",
]


def measures(units):
    return [(it.dimension, it.scale) for it in units]


@pytest.mark.parametrize("text", ONE_OF_EACH_RULE)
def test_substitution_and_elimination_each_follow_the_rules(text):
    (step,) = parse(f"r = {text}").steps
    bare = Case(tuple(dict.fromkeys(step.operands)), (step,), {})
    spellings = (None, "one", "m", "km")[: 7 - len(bare.values)]
    for row in itertools.product(spellings, repeat=len(bare.values)):
        case = bare.annotated({k: unit(it) for k, it in zip(bare.values, row, strict=True) if it})
        problem, expected = Problem.of(case.graph()), oracle.decide(case)
        linear, quick = Linear(problem, meter()), substituted(problem)
        assert (linear.clash is not None) == (expected.status == "conflict"), case
        if expected.status != "verified":
            assert quick is None, case
            assert linear.clash or linear.free(), case
            continue
        pairs = measures(expected.units[name] for name in case.values)
        assert list(zip(linear.dimensions(), linear.scales(), strict=True)) == pairs, case
        # Substitution may give up only where an operand has to be inferred.
        assert quick == pairs or (quick is None and not all(row[:-1])), case


def test_substitution_follows_a_chain_of_nodes():
    case = parse("a: degF; b = shift[45967/100] a: degR; c = power[2] b; r = power[1/2] c")
    expected = measures(map(unit, ("degF", "degR", "degR^2", "degR")))
    assert substituted(Problem.of(case.graph())) == expected


@pytest.mark.parametrize("seed", range(40))
def test_all_the_constraints_of_a_conflict_shrink_to_a_minimal_core(seed):
    rng, clash = random.Random(seed), None
    while clash is None:
        case = generators.mechanical(rng)
        problem = Problem.of(case.graph())
        clash = Linear(problem, meter()).clash
    keys = {ASPECTS * value + Aspect.UNIT for value in problem.declared}
    keys |= {ASPECTS * step.output + clash.aspect for step in problem.steps}
    core, minimal = shrink(keys, functools.partial(retry, problem, clash.aspect, meter()), meter())
    ids, aspect = {problem.constraint(key).id for key in core}, clash.aspect.name.lower()
    assert minimal
    assert oracle.solve_linear(case, aspect, ids) is None
    assert all(oracle.solve_linear(case, aspect, ids - {it}) for it in ids)


STATES = (1, 2, 4)


def table_constraint(key, values, rows):
    def narrow(states):
        left = [row for row in rows if all(map(int.__and__, row, states))]
        return [sum({row[at] for row in left}) for at in range(len(values))]

    return Constraint(key, values, narrow)


@pytest.mark.parametrize("seed", range(60))
def test_a_network_agrees_with_trying_every_assignment(seed):
    rng, network, tables = random.Random(seed), Network(range(5), sum(STATES), meter()), []

    def solutions(keys):
        return [
            it
            for it in itertools.product(STATES, repeat=5)
            if all(tuple(it[at] for at in tables[key][0]) in tables[key][1] for key in keys)
        ]

    posted = []
    for key in range(7):
        pairs = rng.sample(list(itertools.product(STATES, repeat=2)), rng.randint(4, 6))
        tables.append((tuple(rng.sample(range(5), 2)), pairs))
        posted.append(table_constraint(key, *tables[key]))
        if culprits := network.post(posted[key]):
            assert not solutions(culprits)
            return
        for constraint in posted:
            states = [network.states[value] for value in constraint.values]
            assert constraint.narrow(states) == states
    expected = solutions(range(7))
    for group, touched in network.groups():
        if network.search(group, lambda _: 2) is None:
            assert not solutions(network.blame(touched))
            return
    assert tuple(network.states.values()) in expected


def test_a_search_takes_back_earlier_choices_and_counts_its_work():
    def network_needing(wanted, limits):
        def narrow(states):
            # Nothing is ruled out until every value is chosen.
            fits = states == wanted or any(it.bit_count() > 1 for it in states)
            return [-1 if fits else 0] * len(states)

        network = Network(range(len(wanted)), sum(STATES), Budget(limits))
        network.post(Constraint(0, tuple(network.states), narrow))
        return network

    network = network_needing([4, 1, 4, 2], Limits())
    assert network.search(range(4), lambda _: 1)
    assert list(network.states.values()) == [4, 1, 4, 2]
    with pytest.raises(UndecidedError, match="2,000 steps"):
        network_needing([4] * 6, Limits(max_work=2000)).search(range(6), lambda _: 1)


def test_a_network_blames_only_what_led_to_the_contradiction():
    network = Network(range(3), sum(STATES), meter())
    for key, values, rows in ((0, (0,), [(1,)]), (1, (2,), [(1,)]), (2, (0, 1), [(1, 2), (2, 4)])):
        assert network.post(table_constraint(key, values, rows)) is None
    assert network.post(table_constraint(3, (1,), [(4,)])) == {0, 2, 3}
