"""Dimensions and scales, as two linear systems.

The seven exponents of a dimension share one coefficient matrix, and the primes of a scale share a
second: they are the constants on the right-hand side. The matrices differ only in that a conversion
fixes its operand's dimension but not its scale. So whatever settles every scale settles every
dimension, and the free unknowns of the scale system are the fewest values to annotate.
"""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import Rule
from unitsentinel.solver.elimination import Row, System
from unitsentinel.solver.problem import ASPECTS, Aspect, IndexedNode, Problem
from unitsentinel.units.dimension import BASES, Dimension
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit

T = TypeVar("T")


@attrs.frozen
class Clash:
    """The first equation that contradicts those before it."""

    aspect: Aspect
    culprits: set[int]
    leftover: Row


class Linear:
    """Both systems, filled with the declarations and then the nodes in order, up to a clash."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._size = len(problem.value_ids)
        self._dimensions, self._scales = System(budget), System(budget)
        self.clash = self._fill(problem)

    def _fill(self, problem: Problem) -> Clash | None:
        systems = ((Aspect.DIMENSION, self._dimensions), (Aspect.SCALE, self._scales))
        for aspect, system in systems:
            constants = {
                unit: constants_of(unit, aspect) for unit in set(problem.declared.values())
            }
            for value, unit in problem.declared.items():
                system.add({value: -1, **constants[unit]}, ASPECTS * value)
        for step in problem.steps:
            differ = step.operation.rule in (Rule.CONVERT, Rule.RESCALE)
            shared = None if differ else rows_of(step, Aspect.DIMENSION)
            for aspect, system in systems:
                for row in rows_of(step, aspect) if shared is None else shared:
                    if leftover := system.add(row, ASPECTS * step.output + aspect):
                        return Clash(aspect, system.culprits(), leftover)
        return None

    def free(self) -> list[int]:
        """Values that settle every dimension and scale once annotated. Each is a source."""
        return list(filter(self._scales.is_free, range(self._size)))

    def dimensions(self) -> list[Dimension | None]:
        return self._read(self._dimensions, as_dimension)

    def scales(self) -> list[Scale | None]:
        return self._read(self._scales, as_scale)

    def _read(self, system: System, build: Callable[[Row], T]) -> list[T | None]:
        """Each value's solution, or None where it is open. Equal ones mostly share an object."""
        system.settle()
        built: dict[object, T] = {}
        solutions: list[T | None] = []
        for row in map(system.value, range(self._size)):
            if row is None:
                solutions.append(None)
                continue
            key = tuple(row.items())
            if key not in built:
                built[key] = build(row)
            solutions.append(built[key])
        return solutions


def as_dimension(row: Row) -> Dimension:
    return tuple(row.get(-1 - index, 0) for index in range(len(BASES)))


def as_scale(row: Row) -> Scale:
    return Scale.of({-key: power for key, power in row.items()})


def retry(
    problem: Problem, aspect: Aspect, budget: Budget, keys: Collection[int]
) -> tuple[set[int], set[int]] | None:
    """Solve these constraints alone. Return a conflict among them, and its doubtful members.

    A contradiction is a combination of rows in which the unknowns cancel. A constraint with a
    part in one such combination and in no other cannot be spared, so it is not doubtful.
    """
    system = System(budget)
    conflicts: list[set[int]] = []
    doubtful: set[int] = set()
    for key in sorted(keys):
        for row in _rows_of_key(problem, key, aspect):
            leftover = system.add(row, key)
            if leftover:
                conflicts.append(system.culprits())
            elif leftover is not None and len(doubtful) < len(keys):
                doubtful |= system.culprits()
            if len(conflicts) == 2:
                smaller = min(conflicts, key=len)
                return smaller, set(smaller)
    if not conflicts:
        return None
    return conflicts[0], conflicts[0] & doubtful


def _rows_of_key(problem: Problem, key: int, aspect: Aspect) -> list[Row]:
    value = key // ASPECTS
    step = problem.producer(value)
    if step is None or key % ASPECTS == Aspect.UNIT:
        return [{value: -1, **constants_of(problem.declared[value], aspect)}]
    return rows_of(step, aspect)


def constants_of(unit: Unit, aspect: Aspect) -> Row:
    if aspect is Aspect.DIMENSION:
        return {-1 - index: power for index, power in enumerate(unit.dimension) if power}
    return {-base: power for base, power in unit.scale.powers}


def rows_of(step: IndexedNode, aspect: Aspect) -> list[Row]:
    rule, operands, output = step.operation.rule, step.operands, step.output
    if rule is Rule.PRODUCT:
        row: Row = {output: -1}
        for operand, weight in zip(operands, step.weights, strict=True):
            if total := row.pop(operand, 0) + weight:
                row[operand] = total
        return [row]
    if rule is Rule.RESCALE and aspect is Aspect.SCALE:
        factor = read_scale(step.node.attribute)
        return [{output: -1, operands[0]: 1, **{-base: -power for base, power in factor.powers}}]
    if rule is Rule.CONVERT and step.target:
        fixed = (*operands, output) if aspect is Aspect.DIMENSION else (output,)
        return [{value: -1, **constants_of(step.target, aspect)} for value in fixed]
    if rule is Rule.PLAIN:
        return [{value: -1} for value in dict.fromkeys((*operands, output))]
    if rule is Rule.COMPARE:
        return [*_equal(operands), {output: -1}]
    if rule is Rule.SELECT:
        return [{operands[0]: -1}, *_equal((*operands[1:], output))]
    return [] if rule is Rule.FREE else _equal((*operands, output))


def _equal(values: Iterable[int]) -> list[Row]:
    # Tying each to the earliest keeps the chain of reasons, and so the core, short.
    earliest, *others = sorted(set(values))
    return [{other: -1, earliest: 1} for other in others]
