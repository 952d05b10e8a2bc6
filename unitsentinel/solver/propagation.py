"""A network of constraints over finite sets of states: narrowing, undoing and searching."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.solver.temperature_rules import Constraint


@attrs.define
class Decision:
    position: int
    mark: int
    """The length of the trail just before it."""
    untried: int


class Network:
    def __init__(self, values: Iterable[int], every_state: int, budget: Budget) -> None:
        self.states = dict.fromkeys(values, every_state)
        self._budget = budget
        self._watchers: defaultdict[int, list[Constraint]] = defaultdict(list)
        self._trail: list[tuple[int, int, Constraint | None]] = []

    @property
    def mark(self) -> int:
        """What to give `undo` to come back to the present states."""
        return len(self._trail)

    def is_open(self, value: int) -> bool:
        return self.states[value].bit_count() > 1

    def post(self, constraint: Constraint) -> set[int] | None:
        """Add a constraint. If that rules out every state of a value, return the keys to blame."""
        for value in dict.fromkeys(constraint.values):
            self._watchers[value].append(constraint)
        failed = self._propagate([constraint])
        return None if failed is None else self.blame([failed])

    def restrict(self, value: int, mask: int) -> bool:
        """Narrow one value and follow the consequences. False if they are contradictory."""
        self._trail.append((value, self.states[value], None))
        self.states[value] &= mask
        return self._propagate(self._watchers[value]) is None

    def undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            value, self.states[value], _ = self._trail.pop()

    def blame(self, constraints: Iterable[Constraint]) -> set[int]:
        """The keys of these constraints, and of all that narrowed their values before."""
        guilty = set(constraints)
        values = {value for constraint in guilty for value in constraint.values}
        for value, _, cause in reversed(self._trail):
            if cause and value in values and cause not in guilty:
                guilty.add(cause)
                values.update(cause.values)
        return {constraint.key for constraint in guilty}

    def groups(self) -> Iterable[tuple[list[int], set[Constraint]]]:
        """The open values, in sorted groups that share no constraint, and their constraints."""
        for first in self.states:
            if not self.is_open(first):
                continue
            members, pending, touched = {first}, [first], set[Constraint]()
            while pending:
                for constraint in self._watchers[pending.pop()]:
                    if constraint not in touched:
                        touched.add(constraint)
                        fresh = set(filter(self.is_open, constraint.values)) - members
                        members |= fresh
                        pending += fresh
            yield sorted(members), touched

    def search(
        self, order: Sequence[int], prefer: Callable[[int], int | None]
    ) -> list[Decision] | None:
        """Decide the values in `order`, backtracking as needed. None if there is no way.

        `prefer(position)` masks the states to try first there, or is None to pass over it.
        """
        decisions: list[Decision] = []
        position = 0
        while position < len(order):
            self._budget.spend(1)
            if self.is_open(order[position]) and prefer(position) is not None:
                decisions.append(Decision(position, self.mark, self.states[order[position]]))
                while not self._try_next(decisions[-1], order, prefer):
                    decisions.pop()
                    if not decisions:
                        return None
                position = decisions[-1].position
            position += 1
        return decisions

    def _try_next(
        self, decision: Decision, order: Sequence[int], prefer: Callable[[int], int | None]
    ) -> bool:
        while True:
            self.undo(decision.mark)
            if not decision.untried:
                return False
            choices = decision.untried & (prefer(decision.position) or 0) or decision.untried
            state = choices & -choices
            decision.untried ^= state
            if self.restrict(order[decision.position], state):
                return True

    def _propagate(self, first: Sequence[Constraint]) -> Constraint | None:
        """Narrow until nothing changes. Return the constraint that cannot be met, if any."""
        states, queue, queued = self.states, deque(first), set(first)
        while queue:
            constraint = queue.popleft()
            queued.remove(constraint)
            values = constraint.values
            self._budget.spend(len(values))
            masks = constraint.narrow([states[value] for value in values])
            for value, mask in zip(values, masks, strict=True):
                before = states[value]
                if before & mask == before:
                    continue
                if not before & mask:
                    return constraint
                self._trail.append((value, before, constraint))
                states[value] = before & mask
                for other in self._watchers[value]:
                    if other not in queued:
                        queued.add(other)
                        queue.append(other)
        return None
