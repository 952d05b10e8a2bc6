"""Why a core cannot hold, as data. `diagnostics.wording` turns it into sentences.

The fault is laid at the last node of the core. The graph up to there is solved again, to find the
units that the values have when they reach it.
"""

import enum
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import Rule
from unitsentinel.solver.linear import Clash, Linear, as_dimension, as_scale
from unitsentinel.solver.problem import ASPECTS, Aspect, Constraint, IndexedNode, Problem
from unitsentinel.solver.temperatures import Temperatures
from unitsentinel.units.dimension import DIMENSIONLESS, Dimension, are_bounded
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Kind, Unit

MOST_LISTED = 4
"""How many operands of one node a sentence names."""
PLAIN = Unit(DIMENSIONLESS, UNSCALED, Fraction(0), Kind.LINEAR, "1")


class Cause(enum.Enum):
    WRONG_RESULT = enum.auto()
    """The node computes another unit than its output is declared."""
    WRONG_CONDITION = enum.auto()
    WRONG_SHIFT = enum.auto()
    """The number that is added converts from `Fault.unit`, which the operand is not in."""
    NOT_PLAIN = enum.auto()
    OPERANDS_DIFFER = enum.auto()
    LEFTOVER = enum.auto()
    """The operands' units are open, and differ by `Fault.leftover` whatever they are."""
    UNKNOWN_ZEROS = enum.auto()
    DIFFERENT_ZEROS = enum.auto()
    FALSE_ZERO = enum.auto()
    """The operation needs a true zero, which `Fault.unit` lacks."""
    ABSOLUTE_SUM = enum.auto()
    ABSOLUTE_SUBTRACTED = enum.auto()
    MIXED_KINDS = enum.auto()


class Cure(enum.Enum):
    CONVERT = enum.auto()
    REDECLARE = enum.auto()
    DECLARE_LITERAL = enum.auto()
    """Give `Remedy.literal` the unit of the value, or else convert the value."""
    MATCH_ZERO = enum.auto()
    TO_KELVINS = enum.auto()
    AS_DIFFERENCE = enum.auto()


class Known(NamedTuple):
    """As much of a value's unit as is known on the way to the fault."""

    unit: Unit | None
    dimension: Dimension | None


@attrs.frozen
class Remedy:
    """A change to one value that would settle the faulty node. Nothing has verified it."""

    cure: Cure
    value: int
    target: Unit | None = None
    literal: int | None = None


@attrs.frozen
class Fault:
    cause: Cause
    step: IndexedNode
    operands: tuple[int, ...]
    """The operands to name. Of many, they are the first to have each unit."""
    declared: Unit | None = None
    """The declared unit of the output, if that is part of the conflict."""
    remedy: Remedy | None = None
    unit: Unit | None = None
    leftover: Dimension | Scale | None = None


@attrs.frozen
class Explanation:
    problem: Problem
    core: tuple[Constraint, ...]
    """In graph order."""
    fault: Fault
    known: Mapping[int, Known]
    """For each value that the core constrains or uses, by its number."""

    def units(self) -> dict[str, Unit]:
        """Return the known units by value id."""
        ids = self.problem.value_ids
        return {ids[value]: known.unit for value, known in self.known.items() if known.unit}


def converts(source: Unit, target: Unit) -> bool:
    """Return whether the units differ, and a conversion leads from one to the other."""
    return source != target and (source.dimension, source.kind) == (target.dimension, target.kind)


def explain(
    problem: Problem, core: set[int], clash: Clash | None, namer: Namer, budget: Budget
) -> Explanation:
    last = max(key for key in core if key % ASPECTS)
    step = problem.producer(last // ASPECTS)
    assert step is not None
    is_shift, is_declared = step.operation.rule is Rule.SHIFT, ASPECTS * step.output in core
    # Without its declaration, the result of a shift has no unit to hold against that.
    blames_result = is_declared and not is_shift
    part = problem.before(step.output + blames_result, undeclared=step.output)
    steps = filter(None, (problem.producer(key // ASPECTS) for key in core))
    involved = {key // ASPECTS for key in core}.union(*(member.operands for member in steps))
    known = _solved(part, sorted(involved), namer, budget)
    declared = problem.declared[step.output] if is_declared or is_shift else None
    fault = Fault(Cause.OPERANDS_DIFFER, step, _named_operands(step, known, clash), declared)
    computed = known[step.output].unit
    if blames_result and declared and computed and computed != declared:
        remedy = Remedy(Cure.REDECLARE, step.output, computed)
        is_curable = computed.dimension == declared.dimension
        fault = attrs.evolve(fault, cause=Cause.WRONG_RESULT, remedy=remedy if is_curable else None)
    elif step.operation.rule is Rule.SELECT and known[step.operands[0]].unit not in (None, PLAIN):
        fault = attrs.evolve(fault, cause=Cause.WRONG_CONDITION, operands=step.operands[:1])
    elif is_shift and step.target:
        fault = attrs.evolve(fault, cause=Cause.WRONG_SHIFT, unit=namer.name(step.target))
    elif clash:
        fault = _linear_fault(fault, problem, known, clash)
    elif last % ASPECTS == Aspect.OFFSET:
        fault = _offset_fault(fault, known)
    else:
        fault = _kind_fault(fault, known, namer)
    return Explanation(problem, tuple(map(problem.constraint, sorted(core))), fault, known)


def _solved(part: Problem, values: list[int], namer: Namer, budget: Budget) -> dict[int, Known]:
    linear = Linear(part, budget)
    dimensions, scales = linear.dimensions(), linear.scales()
    temperatures = Temperatures(part, dimensions, (), budget)

    def known(value: int) -> Known:
        if declared := part.declared.get(value):
            return Known(declared, declared.dimension)
        if value >= len(scales):
            return Known(None, None)
        dimension, scale = dimensions[value], scales[value]
        if dimension is None or scale is None:
            return Known(None, dimension)
        if not (scale.is_bounded and are_bounded(dimension)):
            return Known(None, dimension)
        return Known(namer.name(Unit(dimension, scale, *temperatures.meaning(value))), dimension)

    return {value: known(value) for value in values}


def _named_operands(
    step: IndexedNode, known: Mapping[int, Known], clash: Clash | None
) -> tuple[int, ...]:
    """Of many operands, keep the first to have each unit. Temperatures may clash in one unit."""
    operands = step.operands[1:] if step.operation.rule is Rule.SELECT else step.operands
    if len(operands) <= 2:
        return operands
    first: dict[str | Dimension | None, int] = {}
    for operand in operands:
        unit, dimension = known[operand]
        first.setdefault(unit.text if unit else dimension, operand)
    if len(first) > 2:
        first.pop(None, None)
    return tuple(first.values()) if clash or len(first) > 1 else operands


def _operand_units(fault: Fault, known: Mapping[int, Known]) -> dict[int, Unit]:
    return {operand: unit for operand in fault.operands if (unit := known[operand].unit)}


def _linear_fault(
    fault: Fault, problem: Problem, known: Mapping[int, Known], clash: Clash
) -> Fault:
    units = _operand_units(fault, known)
    if fault.step.operation.rule is Rule.PLAIN:
        return attrs.evolve(fault, cause=Cause.NOT_PLAIN, remedy=_conversion(units, PLAIN))
    if len(set(units.values())) > 1:
        remedy = _literal_remedy(problem, units) or _conversion(units, next(iter(units.values())))
        return attrs.evolve(fault, remedy=remedy)
    if any(known[operand].dimension is None for operand in fault.operands[:MOST_LISTED]):
        is_dimension = clash.aspect is Aspect.DIMENSION
        leftover = as_dimension(clash.leftover) if is_dimension else as_scale(clash.leftover)
        return attrs.evolve(fault, cause=Cause.LEFTOVER, leftover=leftover)
    return fault


def _conversion(units: Mapping[int, Unit], target: Unit) -> Remedy | None:
    values = (value for value, unit in units.items() if converts(unit, target))
    return next((Remedy(Cure.CONVERT, value, target) for value in values), None)


def _literal_remedy(problem: Problem, units: Mapping[int, Unit]) -> Remedy | None:
    """The 360 of `heading % 360` lacks a unit: to convert it would change the formula."""
    steps = (problem.producer(value) for value, unit in units.items() if unit == PLAIN)
    literals = [step.output for step in steps if step and step.node.operation == "constant"]
    other = next(value for value, unit in units.items() if unit != PLAIN)
    if literals and converts(units[other], PLAIN):
        return Remedy(Cure.DECLARE_LITERAL, other, PLAIN, literals[0])
    return None


def _offset_fault(fault: Fault, known: Mapping[int, Known]) -> Fault:
    units = _operand_units(fault, known)
    shifted = next((operand for operand, unit in units.items() if unit.offset), None)
    if shifted is None:
        return attrs.evolve(fault, cause=Cause.UNKNOWN_ZEROS)
    if len({unit.offset for unit in units.values() if unit.kind is Kind.ABSOLUTE}) > 1:
        remedy = Remedy(Cure.MATCH_ZERO, shifted)
        return attrs.evolve(fault, cause=Cause.DIFFERENT_ZEROS, remedy=remedy)
    remedy = Remedy(Cure.TO_KELVINS, shifted)
    return attrs.evolve(fault, cause=Cause.FALSE_ZERO, unit=units[shifted], remedy=remedy)


def _kind_fault(fault: Fault, known: Mapping[int, Known], namer: Namer) -> Fault:
    units = _operand_units(fault, known)
    absolutes = [operand for operand, unit in units.items() if unit.kind is Kind.ABSOLUTE]
    if not absolutes or fault.step.operation.rule not in (Rule.SUM, Rule.TOTAL):
        return attrs.evolve(fault, cause=Cause.MIXED_KINDS)
    is_subtracted = len(absolutes) == 1 and len(units) > 1
    change = attrs.evolve(units[absolutes[-1]], offset=Fraction(0), kind=Kind.DIFFERENCE, text="")
    return attrs.evolve(
        fault,
        cause=Cause.ABSOLUTE_SUBTRACTED if is_subtracted else Cause.ABSOLUTE_SUM,
        remedy=Remedy(Cure.AS_DIFFERENCE, absolutes[-1], namer.name(change)),
    )
