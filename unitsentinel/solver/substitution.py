"""The common case, in which each node follows from what comes before it.

Both linear systems are then triangular, and one pass of substitution solves them several times
faster than elimination. Any gap or contradiction is left to the elimination, which can explain it.
"""

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import Rule
from unitsentinel.solver.problem import IndexedNode, Problem
from unitsentinel.units.dimension import DIMENSIONLESS, Dimension, Rational, is_bounded, plain
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import UNSCALED, Scale

_PLAIN = 0
_ALL_ALIKE = (Rule.SAME, Rule.SUM, Rule.TOTAL, Rule.SPREAD, Rule.SHIFT)


def substitute(problem: Problem, budget: Budget) -> list[tuple[Dimension, Scale]] | None:
    """The dimension and scale of every value, or None if this way does not find them all."""
    measures = _Measures(problem)
    budget.spend(sum(1 + len(step.operands) for step in problem.steps))
    if not all(map(measures.follow, problem.steps)):
        return None
    found = [measures.by_number[number] for number in measures.known if number is not None]
    return found if len(found) == len(measures.known) else None


class _Measures:
    """Numbers each distinct pair of dimension and scale, so that comparing two is cheap."""

    def __init__(self, problem: Problem) -> None:
        self.by_number = [(DIMENSIONLESS, UNSCALED)]
        self._numbers = {self.by_number[_PLAIN]: _PLAIN}
        self._products: dict[object, int | None] = {}
        self.known: list[int | None] = [None] * len(problem.value_ids)
        for value, unit in problem.declared.items():
            self.known[value] = self._number(unit.dimension, unit.scale)

    def follow(self, step: IndexedNode) -> bool:
        """Note what the step forces. False if it contradicts that, or leaves something open."""
        rule, operands, output = step.operation.rule, step.operands, step.output
        if rule in _ALL_ALIKE:
            return self._unify((*operands, output))
        if rule is Rule.PRODUCT:
            case = (step.weights, *map(self.known.__getitem__, operands))
            if case not in self._products:
                self._products[case] = self._product(step.weights, operands)
            product = self._products[case]
            return product is not None and self._unify((output,), product)
        if rule is Rule.PLAIN:
            return self._unify((*operands, output), _PLAIN)
        if rule is Rule.COMPARE:
            return self._unify(operands) and self._unify((output,), _PLAIN)
        if rule is Rule.SELECT:
            return self._unify(operands[:1], _PLAIN) and self._unify((*operands[1:], output))
        source = self.known[operands[0]] if operands else None
        if rule is Rule.RESCALE and source is not None:
            dimension, scale = self.by_number[source]
            scale /= read_scale(step.node.attribute)
            return scale.is_bounded and self._unify((output,), self._number(dimension, scale))
        if target := step.target:
            fits = source is not None and self.by_number[source][0] == target.dimension
            return fits and self._unify((output,), self._number(target.dimension, target.scale))
        return rule is Rule.FREE

    def _unify(self, values: tuple[int, ...], number: int | None = None) -> bool:
        known = self.known
        for value in values:
            found = known[value]
            if number is None:
                number = found
            elif found is not None and found != number:
                return False
        for value in values:
            known[value] = number
        return number is not None

    def _product(self, weights: tuple[Rational, ...], operands: tuple[int, ...]) -> int | None:
        dimension = list(DIMENSIONLESS)
        powers: dict[int, Rational] = {}
        for weight, operand in zip(weights, operands, strict=True):
            if (number := self.known[operand]) is None:
                return None
            exponents, scale = self.by_number[number]
            for axis, exponent in enumerate(exponents):
                if exponent:
                    dimension[axis] = plain(dimension[axis] + weight * exponent)
            for base, power in scale.powers:
                powers[base] = powers.get(base, 0) + weight * power
        scale = Scale.of(powers)
        bounded = all(map(is_bounded, dimension)) and scale.is_bounded
        return self._number(tuple(dimension), scale) if bounded else None

    def _number(self, dimension: Dimension, scale: Scale) -> int:
        number = self._numbers.setdefault((dimension, scale), len(self.by_number))
        if number == len(self.by_number):
            self.by_number.append((dimension, scale))
        return number
