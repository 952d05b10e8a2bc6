"""The common case, in which each node follows from what comes before it.

Both linear systems are then triangular, and one pass of substitution solves them several times
faster than elimination. Any gap or contradiction is left to the elimination, which can explain it.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import Rule
from unitsentinel.solver.problem import IndexedNode, Problem
from unitsentinel.units.dimension import DIMENSIONLESS, Dimension, Rational, is_bounded, plain
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import UNSCALED, Scale

_PLAIN = 0
_ALL_ALIKE = (Rule.SAME, Rule.SUM, Rule.TOTAL, Rule.SPREAD, Rule.SHIFT)
_PRODUCT, _FREE = Rule.PRODUCT, Rule.FREE  # Each look-up in an enum is a slow call.
_AXES = len(DIMENSIONLESS)

_Exponents: TypeAlias = tuple[tuple[int, Rational], ...]
"""A dimension and a scale as one sorted vector with no zeros. Axes are keys below 0."""


class Measures(NamedTuple):
    """Each value's dimension and scale. A graph has few different pairs, so they are numbered."""

    numbers: Sequence[int]
    """For each value, its position in `distinct`."""
    distinct: Sequence[tuple[Dimension | None, Scale | None]]
    """A part is None where it is not determined."""


def substitute(problem: Problem, budget: Budget) -> Measures | None:
    """Return the measure of every value, or None if this way does not find them all."""
    budget.spend(len(problem.steps) + sum([len(step.operands) for step in problem.steps]))
    return _Substitution(problem).run()


class _Substitution:
    def __init__(self, problem: Problem) -> None:
        self._steps = problem.steps
        self._distinct = [(DIMENSIONLESS, UNSCALED)]
        self._exponents: list[_Exponents] = [()]
        self._numbers: dict[_Exponents, int] = {(): _PLAIN}
        self._known: list[int | None] = [None] * len(problem.value_ids)
        number_of = {
            it: self._number(it.dimension, it.scale) for it in set(problem.declared.values())
        }
        for value, unit in problem.declared.items():
            self._known[value] = number_of[unit]

    def run(self) -> Measures | None:
        known, number_of = self._known, self._known.__getitem__
        # The same operation on the same measures gives the same result, so it is followed once.
        results: dict[object, int | None] = {}
        for step in self._steps:
            case = (step.node.operation, step.node.attributes, *map(number_of, step.operands))
            result = results.get(case)
            if result is not None and known[step.output] is None:
                known[step.output] = result
            elif not self._follow(step):
                return None
            elif None not in case and step.operation.rule is not _FREE:
                results[case] = known[step.output]
        numbers = [number for number in known if number is not None]
        return Measures(numbers, self._distinct) if len(numbers) == len(known) else None

    def _follow(self, step: IndexedNode) -> bool:
        """Note what the step forces. False if it contradicts that, or leaves something open."""
        rule, operands, output = step.operation.rule, step.operands, step.output
        if rule in _ALL_ALIKE:
            return self._unify((*operands, output))
        if rule is _PRODUCT:
            product = self._product(step.weights, operands)
            return product is not None and self._unify((output,), product)
        if rule is Rule.PLAIN:
            return self._unify((*operands, output), _PLAIN)
        if rule is Rule.COMPARE:
            return self._unify(operands) and self._unify((output,), _PLAIN)
        if rule is Rule.SELECT:
            return self._unify(operands[:1], _PLAIN) and self._unify((*operands[1:], output))
        source = self._known[operands[0]] if operands else None
        if rule is Rule.RESCALE and source is not None:
            dimension, scale = self._distinct[source]
            scale /= read_scale(step.node.attribute)
            return scale.is_bounded and self._unify((output,), self._number(dimension, scale))
        if target := step.target:
            fits = source is not None and self._distinct[source][0] == target.dimension
            return fits and self._unify((output,), self._number(target.dimension, target.scale))
        return rule is _FREE

    def _unify(self, values: tuple[int, ...], number: int | None = None) -> bool:
        known = self._known
        for value in values:
            own = known[value]
            if number is None:
                number = own
            elif own is not None and own != number:
                return False
        for value in values:
            known[value] = number
        return number is not None

    def _product(self, weights: tuple[Rational, ...], operands: tuple[int, ...]) -> int | None:
        totals: dict[int, Rational] = {}
        for weight, operand in zip(weights, operands, strict=True):
            if (number := self._known[operand]) is None:
                return None
            above, below = weight.as_integer_ratio()
            for key, power in self._exponents[number]:
                # A root of a square stays among the integers, which are many times faster.
                term = power * above
                if below != 1:
                    term = Fraction(term, below) if term % below else term // below
                if total := totals.pop(key, 0) + term:
                    totals[key] = total if type(total) is int else plain(total)
        exponents = tuple(sorted(totals.items()))
        if (number := self._numbers.get(exponents)) is not None:
            return number
        dimension, axes = list(DIMENSIONLESS), 0
        for key, power in exponents:
            if key < 0:
                dimension[key], axes = power, axes + 1
                if not is_bounded(power):
                    return None
        scale = Scale(exponents[axes:])
        return self._add(exponents, tuple(dimension), scale) if scale.is_bounded else None

    def _number(self, dimension: Dimension, scale: Scale) -> int:
        exponents = (*[axis for axis in enumerate(dimension, -_AXES) if axis[1]], *scale.powers)
        number = self._numbers.get(exponents)
        return self._add(exponents, dimension, scale) if number is None else number

    def _add(self, exponents: _Exponents, dimension: Dimension, scale: Scale) -> int:
        number = self._numbers[exponents] = len(self._distinct)
        self._exponents.append(exponents)
        self._distinct.append((dimension, scale))
        return number
