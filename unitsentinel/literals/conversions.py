"""Which literals in products are conversions.

Each literal gets an unknown scale. Solving for these shows which are conversions, such as the 3.6
in `kph / 3.6`. Their unknowns are numbered below all others, so that eliminating the graph's values
leaves equations among the literals alone. A literal is pure unless one of these needs it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.ir.values import Factor
from unitsentinel.literals import known
from unitsentinel.literals.subsets import Choice, choices, folded_choices
from unitsentinel.solver.elimination import System
from unitsentinel.solver.linear import as_scale, constants_of, rows_of
from unitsentinel.solver.problem import Aspect, Problem
from unitsentinel.units.dimension import Rational
from unitsentinel.units.scale import UNSCALED, Scale

_MOST_CHOICES = 32
_MOST_OPTIONAL = 100


@attrs.frozen(eq=False)
class Equation:
    """The conversions among these literals, each to its power, multiply to `wanted`."""

    powers: dict[int, Rational]
    wanted: Scale


def equations(problem: Problem, constants: Sequence[int], budget: Budget) -> Iterator[Equation]:
    """Yield the equations among the literals in graph order. `constants` hold the literals."""
    count = len(constants)
    unknown_of = [count + value for value in range(len(problem.value_ids))]
    for at, value in enumerate(constants):
        unknown_of[value] = at
    system = System(budget)
    for value, unit in problem.declared.items():
        if unknown_of[value] >= count:
            system.add({unknown_of[value]: -1, **constants_of(unit, Aspect.SCALE)}, 0)
    for step in problem.steps:
        for row in rows_of(step, Aspect.SCALE):
            leftover = system.add(
                {k if k < 0 else unknown_of[k]: weight for k, weight in row.items()}, 0
            )
            if leftover:
                yield Equation({}, as_scale(leftover))
            elif leftover is None and system.latest[0] < count:
                pivot, rest = system.latest
                # A number that converts by f has the scale 1/f.
                powers = {pivot: 1, **{key: -weight for key, weight in rest.items() if key >= 0}}
                yield Equation(
                    powers, as_scale({k: -weight for k, weight in rest.items() if k < 0})
                )


class Conversions:
    """Chooses the conversions when it is built. `groups` are the factors that look like one.

    `special` has the conversion that some may hold in their place, as in `360 * t / day`.
    """

    def __init__(
        self,
        factors: Sequence[Factor],
        groups: Sequence[tuple[int, ...]],
        special: Mapping[int, Scale],
        system: Sequence[Equation],
        budget: Budget,
    ) -> None:
        self._factors, self._special, self._budget = factors, special, budget
        self._groups = [{at: known.exact_value(factors[at]) for at in group} for group in groups]
        self._apparent = {at: apparent for group in self._groups for at, apparent in group.items()}
        self._watchers: defaultdict[int, list[Equation]] = defaultdict(list)
        self.exact: Choice = {}
        self.unmet: Equation | None = None
        """The first equation that no reading meets, less the conversions that were read."""
        for equation in system:
            self._watch(equation)
        if all(map(self._meet, sorted(system, key=lambda equation: len(equation.powers)))):
            return
        # Go again in graph order, so that the conflict is the first that is real.
        self._watchers.clear()
        self.exact.clear()
        for equation in system:
            self._watch(equation)
            if not self._meet(equation):
                self.unmet = Equation(self._open(equation), self._left(equation))
                break

    def add_optional(self, welcome: Iterable[int]) -> None:
        """Also read as conversions those that undo each other, and any among the `welcome`."""
        welcome = set(welcome)
        unread = (group for group in self._groups if self.exact.keys().isdisjoint(group))
        bound = (
            group for group in unread if any(at in welcome or self._watchers[at] for at in group)
        )
        for group in itertools.islice(bound, _MOST_OPTIONAL):
            self._try(group, search=False)

    def is_unbound(self, at: int) -> bool:
        """Return whether the literal is still pure, and no equation constrains it."""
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
        candidates = itertools.islice(self._choices(equation, left, search=True), _MOST_CHOICES)
        return any(self._try(choice, search=True) for choice in candidates)

    def _try(self, choice: Choice, *, search: bool) -> bool:
        """Take the choice and what it forces in other equations, or else change nothing."""
        before = len(self.exact)
        self.exact.update(choice)
        pending = {watcher: None for at in choice for watcher in self._watchers[at]}
        while pending:
            equation, _ = pending.popitem()
            if (left := self._left(equation)).powers:
                if not (forced := next(self._choices(equation, left, search=search), None)):
                    while len(self.exact) > before:
                        self.exact.popitem()
                    return False
                self.exact.update(forced)
                pending.update((watcher, None) for at in forced for watcher in self._watchers[at])
        return True

    def _choices(self, equation: Equation, left: Scale, *, search: bool) -> Iterator[Choice]:
        """Yield ways to meet the equation, first with all literals that look like conversions."""
        powers = self._open(equation)
        obvious = {at: self._apparent[at] for at in powers if at in self._apparent}
        product = UNSCALED
        for at, apparent in obvious.items():
            product *= apparent ** powers[at]
        if product == left:
            yield obvious
        if search and powers and left.is_bounded:
            yield from choices(self._factors, powers, left, self._budget)
            yield from folded_choices(self._factors, self._special, powers, left, self._budget)
