"""Which bare numbers in products are conversions.

Each number gets an unknown scale, numbered below all others, so that eliminating the graph's values
leaves equations among the numbers alone. A number is pure unless one of these needs it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.ir.values import Factor
from unitsentinel.literals import known
from unitsentinel.literals.subsets import Choice, choices
from unitsentinel.solver.elimination import System
from unitsentinel.solver.linear import as_scale, constants_of, rows_of
from unitsentinel.solver.problem import Aspect, Problem
from unitsentinel.units.dimension import Rational
from unitsentinel.units.scale import UNSCALED, Scale

_MOST_CHOICES = 32
_MOST_OPTIONAL = 100


@attrs.frozen(eq=False)
class Equation:
    """The conversions among these numbers, each to its power, multiply to `wanted`."""

    powers: dict[int, Rational]
    wanted: Scale


def equations(problem: Problem, constants: Sequence[int], budget: Budget) -> Iterator[Equation]:
    """In graph order. `constants` are the values that hold the numbers."""
    count = len(constants)
    unknown_of = [count + value for value in range(len(problem.value_ids))]
    for at, value in enumerate(constants):
        unknown_of[value] = at
    system = System(budget)
    for value, unit in problem.declared.items():
        if unknown_of[value] >= count:
            system.add({unknown_of[value]: -1, **constants_of(unit, Aspect.SCALE)}, 0)
    for op in problem.steps:
        for row in rows_of(op, Aspect.SCALE):
            leftover = system.add({k if k < 0 else unknown_of[k]: it for k, it in row.items()}, 0)
            if leftover:
                yield Equation({}, as_scale(leftover))
            elif leftover is None and system.latest[0] < count:
                pivot, rest = system.latest
                # A number that converts by f has the scale 1/f.
                powers = {pivot: 1, **{key: -it for key, it in rest.items() if key >= 0}}
                yield Equation(powers, as_scale({k: -it for k, it in rest.items() if k < 0}))


class Conversions:
    """Chooses on construction. `tellers` are the groups of factors that look like a conversion."""

    def __init__(
        self,
        factors: Sequence[Factor],
        tellers: Sequence[tuple[int, ...]],
        found: Sequence[Equation],
        budget: Budget,
    ) -> None:
        self._factors, self._budget = factors, budget
        self._tellers = [{at: known.look(factors[at]) for at in group} for group in tellers]
        self._looks = {at: look for group in self._tellers for at, look in group.items()}
        self._watchers: defaultdict[int, list[Equation]] = defaultdict(list)
        self.exact: Choice = {}
        self.unmet: Equation | None = None
        """The first equation that no reading meets, less the conversions that were read."""
        for equation in found:
            self._watch(equation)
        if all(map(self._meet, sorted(found, key=lambda it: len(it.powers)))):
            return
        # Go again in graph order, so that the conflict is the first that is real.
        self._watchers.clear()
        self.exact.clear()
        for equation in found:
            self._watch(equation)
            if not self._meet(equation):
                self.unmet = Equation(self._open(equation), self._left(equation))
                break

    def add_optional(self, welcome: Iterable[int]) -> None:
        """Also read as conversions those that undo each other, and any among the `welcome`."""
        welcome = set(welcome)
        spare = (it for it in self._tellers if self.exact.keys().isdisjoint(it))
        bound = (it for it in spare if any(at in welcome or self._watchers[at] for at in it))
        for group in itertools.islice(bound, _MOST_OPTIONAL):
            self._try(group, search=False)

    def is_unbound(self, at: int) -> bool:
        """Whether the number is still pure, and no equation has a say in that."""
        return at not in self.exact and not self._watchers[at]

    def _watch(self, equation: Equation) -> None:
        for at in equation.powers:
            self._watchers[at].append(equation)

    def _open(self, equation: Equation) -> dict[int, Rational]:
        return {at: power for at, power in equation.powers.items() if at not in self.exact}

    def _left(self, equation: Equation) -> Scale:
        self._budget.spend(len(equation.powers))
        left = equation.wanted
        for at in self.exact.keys() & equation.powers.keys():
            left /= self.exact[at] ** equation.powers[at]
        return left

    def _meet(self, equation: Equation) -> bool:
        if not (left := self._left(equation)).powers:
            return True
        found = itertools.islice(self._choices(equation, left, search=True), _MOST_CHOICES)
        return any(self._try(choice, search=True) for choice in found)

    def _try(self, choice: Choice, *, search: bool) -> bool:
        """Take the choice and what it forces in other equations, or else change nothing."""
        before = len(self.exact)
        self.exact.update(choice)
        pending = {it: None for at in choice for it in self._watchers[at]}
        while pending:
            equation, _ = pending.popitem()
            if (left := self._left(equation)).powers:
                if not (forced := next(self._choices(equation, left, search=search), None)):
                    while len(self.exact) > before:
                        self.exact.popitem()
                    return False
                self.exact.update(forced)
                pending.update((it, None) for at in forced for it in self._watchers[at])
        return True

    def _choices(self, equation: Equation, left: Scale, *, search: bool) -> Iterator[Choice]:
        """Usually, every number that looks like a conversion is one."""
        powers = self._open(equation)
        obvious = {at: self._looks[at] for at in powers if at in self._looks}
        product = UNSCALED
        for at, look in obvious.items():
            product *= look ** powers[at]
        if product == left:
            yield obvious
        if search and powers and left.is_bounded:
            yield from choices(self._factors, powers, left, self._budget)
