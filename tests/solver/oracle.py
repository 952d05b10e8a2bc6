"""Verdicts the slow way: dense SymPy matrices, then every combination of kinds and offsets."""

from fractions import Fraction
from typing import NamedTuple

from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from tests.solver import rules
from tests.solver.cases import unit
from tests.solver.rules import ABSOLUTE, DIFFERENCE, LINEAR, TEMPERATURE
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Kind, Unit

# The last offset belongs to no named unit: a value that can take it has an open offset.
OFFSETS = (0, unit("degC").offset, unit("degF").offset, 7)
STATES = (*((ABSOLUTE, offset) for offset in OFFSETS), (DIFFERENCE, 0))


class Space(NamedTuple):
    """The solutions of one linear system."""

    point: dict
    """One of them: for each value, its exponents by base."""
    nullspace: list

    def fixes(self, name):
        return not any(vector[name] for vector in self.nullspace)


class Verdict(NamedTuple):
    status: str
    units: dict | None = None


def make_unit(dimension, scale, state=(LINEAR, 0)):
    exponents = tuple(dimension.get(base, 0) for base in range(7))
    return Unit(exponents, Scale.of(scale), Fraction(state[1]), Kind(state[0]))


def solve_linear(case, aspect, only=None):
    """The space of dimensions or of scales, or None. `only` keeps just those constraints."""
    rows = [(f"declaration/{name}/unit", {name: 1}, it) for name, it in case.declared.items()]
    for step in case.steps:
        rows += [(f"operation/{step.node}/{aspect}", *it) for it in rules.equations(step, aspect)]
    rows = [(row, rules.exponents(it, aspect)) for id_, row, it in rows if _kept(id_, only)]
    names, bases = case.values, sorted({base for _, target in rows for base in target})
    dense = [[a.get(it, 0) for it in names] + [b.get(it, 0) for it in bases] for a, b in rows]
    reduced, pivots = _matrix(dense or [[0] * len(names)]).rref()
    if pivots and pivots[-1] >= len(names):
        return None
    point = {name: {} for name in names}
    for row, column in zip(reduced[:, len(names) :].to_list(), pivots, strict=False):
        point[names[column]] = {b: _exact(it) for b, it in zip(bases, row, strict=True) if it}
    vectors = reduced[:, : len(names)].nullspace().to_list()
    return Space(point, [dict(zip(names, map(_exact, it), strict=True)) for it in vectors])


def states_of(case):
    """`STATES`, and the offsets that only this case's declarations and shifts bring in."""
    shifts = [it for it in case.steps if it.operation == "shift"]
    offsets = [it.offset for it in case.declared.values()]
    offsets += [rules.offset_before(it, case.declared[it.output]) for it in shifts]
    absolutes = dict.fromkeys((ABSOLUTE, offset) for offset in (*OFFSETS, *offsets))
    return (*absolutes, (DIFFERENCE, 0))


def enumerate_states(case, dimensions, only=None):
    """Every assignment of kinds and offsets that the rules allow.

    A value whose dimension is open can always be something other than a temperature.
    """
    fixed = {name: it for name, it in dimensions.point.items() if dimensions.fixes(name)}
    numbers = {name for name, it in fixed.items() if not it}
    producers, possible = {step.output: step for step in case.steps}, states_of(case)

    def holds(name, states):
        declared = name in case.declared and _kept(f"declaration/{name}/unit", only)
        if declared and states[name] != rules.state_of(case.declared[name]):
            return False
        if (step := producers.get(name)) is None:
            return True
        kind, offset = (_kept(f"operation/{step.node}/{it}", only) for it in ("kind", "offset"))
        return (not kind or rules.kinds_hold(step, states, numbers)) and (
            not offset or rules.offsets_hold(step, states, case.declared)
        )

    def extend(states, names):
        if not names:
            yield states
            return
        for state in possible if fixed.get(names[0]) == {4: 1} else [(LINEAR, 0)]:
            longer = {**states, names[0]: state}
            if holds(names[0], longer):
                yield from extend(longer, names[1:])

    return extend({}, case.values)


def with_defaults(case, solutions):
    """The solutions left once each kind that no use decides has taken its default."""
    for step in case.steps:
        if len({it[step.output][0] for it in solutions}) > 1:
            wanted = {_default(case, step, it) for it in solutions}
            if len(wanted) == 1 and None not in wanted:
                kept = [it for it in solutions if it[step.output][0] in wanted]
                return with_defaults(case, kept)
    return solutions


def _default(case, step, states):
    if step.operation == "constant":
        return DIFFERENCE
    if step.operation == "weighted-sum":
        return ABSOLUTE if {0, 1} <= rules.sum_totals(step, states) else None
    if step.operation in rules.PRODUCTS:
        return ABSOLUTE if _has_absolute_factor(case, step, states) else DIFFERENCE
    return None


def _has_absolute_factor(case, step, states):
    nested = [
        it
        for it in case.steps
        if it.output in step.operands
        and it.operation in rules.PRODUCTS
        and states[it.output][0] == LINEAR
    ]
    return any(states[name][0] == ABSOLUTE for name in step.operands) or any(
        _has_absolute_factor(case, it, states) for it in nested
    )


def decide(case):
    dimensions, scales = solve_linear(case, "dimension"), solve_linear(case, "scale")
    if dimensions is None or scales is None:
        return Verdict("conflict")
    solutions = list(enumerate_states(case, dimensions))
    if not solutions:
        return Verdict("conflict")
    if any(step.operation == "opaque" for step in case.steps) or exceeds_limits(dimensions):
        return Verdict("unknown")
    solutions = with_defaults(case, solutions)
    if dimensions.nullspace or scales.nullspace or len(solutions) > 1:
        return Verdict("underconstrained")
    return Verdict("verified", _units(dimensions.point, scales.point, solutions[0]))


def exceeds_limits(dimensions):
    return any(
        abs(exponent.numerator) > 64 or exponent.denominator > 12
        for name, exponents in dimensions.point.items()
        if dimensions.fixes(name)
        for exponent in exponents.values()
    )


def conflicts(case, constraints):
    """Whether these constraints have no solution. Kinds and offsets take dimensions as given."""
    if any(solve_linear(case, it, constraints) is None for it in ("dimension", "scale")):
        return True
    dimensions = solve_linear(case, "dimension")
    return bool(dimensions) and not any(enumerate_states(case, dimensions, constraints))


def a_solution(case, preferred):
    """Units for every value, with each of `preferred` absolute where it can be."""
    dimensions, scales = solve_linear(case, "dimension"), solve_linear(case, "scale")
    solutions = with_defaults(case, list(enumerate_states(case, dimensions)))
    rank = states_of(case).index
    states = min(solutions, key=lambda it: [rank(it[name]) for name in _hot(it, preferred)])
    # An open dimension gains a power of the candela, so that it is no temperature by accident.
    point = {name: dict(it) for name, it in dimensions.point.items()}
    for index, vector in enumerate(dimensions.nullspace):
        for name, weight in vector.items():
            point[name][6] = point[name].get(6, 0) + weight * (index % 3 + 1)
    units = _units(point, scales.point, states)
    accidents = [it for it in units.values() if it.dimension == TEMPERATURE and it.kind == LINEAR]
    return None if accidents or exceeds_limits(Space(point, [])) else units


def _hot(states, names):
    return [name for name in names if states[name][0] != LINEAR]


def _units(dimensions, scales, states):
    return {name: make_unit(dimensions[name], scales[name], states[name]) for name in states}


def _kept(constraint, only):
    return only is None or constraint in only


def _exact(number):
    numerator, denominator = int(number.numerator), int(number.denominator)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def _matrix(rows):
    entries = [[QQ(it.numerator, it.denominator) if it else QQ.zero for it in row] for row in rows]
    return DomainMatrix(entries, (len(rows), len(rows[0])), QQ).to_sparse()
