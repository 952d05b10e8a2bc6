"""Deciding the kind and offset of each temperature, once dimensions are known."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import GIVEN, Rule
from unitsentinel.solver.problem import Problem
from unitsentinel.solver.propagation import Decision, Network
from unitsentinel.solver.temperature_rules import (
    ABSOLUTE,
    DIFFERENCE,
    Constraint,
    States,
    constraints,
)
from unitsentinel.units.dimension import TEMPERATURE, Dimension
from unitsentinel.units.product import ZERO
from unitsentinel.units.unit import Kind

_SMALL_GROUP = 200
_LINEAR = (ZERO, Kind.LINEAR)

_Choice: TypeAlias = tuple[int, Decision]


class Temperatures:
    """Solves on construction, supposing that the values in `annotated` will get a unit."""

    def __init__(
        self,
        problem: Problem,
        dimensions: Sequence[Dimension | None],
        annotated: Collection[int],
        budget: Budget,
    ) -> None:
        self._problem, self._budget, self._annotated = problem, budget, set(annotated)
        self._states = States(problem)
        thermal = [value for value, own in enumerate(dimensions) if own == TEMPERATURE]
        self._network = Network(thermal, self._states.every, budget)
        self._factors: dict[int, frozenset[int]] = {}
        self._by_key: dict[int, list[Constraint]] = {}
        self.open: list[int] = []
        """Further sources that have more than one possible state."""
        self.culprits = self._solve() if thermal else None
        """The keys of constraints that cannot all hold, if there are any."""

    @property
    def states(self) -> Mapping[int, int]:
        """The state of each value that is a temperature."""
        return self._network.states

    def meaning(self, value: int) -> tuple[Fraction, Kind]:
        states = self._network.states.get(value)
        return _LINEAR if states is None else self._states.meaning(states)

    def retry(self, keys: Collection[int]) -> tuple[set[int], set[int]] | None:
        """Solve these constraints alone. Return a conflict among them, and its doubtful members."""
        chosen = [constraint for key in sorted(keys) for constraint in self._by_key[key]]
        values = sorted({value for constraint in chosen for value in constraint.values})
        network = Network(values, self._states.every, self._budget)
        for constraint in chosen:
            if culprits := network.post(constraint):
                return culprits, set(culprits)
        for group, touched in network.groups():
            if network.search(group, lambda _: ABSOLUTE) is None:
                culprits = network.blame(touched)
                return culprits, set(culprits)
        return None

    def _solve(self) -> set[int] | None:
        network = self._network
        posted = constraints(self._problem, self._states, set(network.states))
        for key, parts in itertools.groupby(posted, lambda constraint: constraint.key):
            # A key stands for all of its parts, even when the first is enough for a conflict.
            self._by_key[key] = list(parts)
            for constraint in self._by_key[key]:
                if culprits := network.post(constraint):
                    return culprits
        if any(map(network.is_open, network.states)):
            self._find_factors()
        for group, touched in network.groups():
            if not self._decide(group):
                return network.blame(touched)
        return None

    def _find_factors(self) -> None:
        """Note the temperatures behind each product, looking through products of other kinds."""
        thermal = self._network.states
        reached = set(thermal)
        for step in self._problem.steps:
            if not reached.isdisjoint(step.operands) and step.operation.rule is Rule.PRODUCT:
                parts = [
                    frozenset({operand}) if operand in thermal else self._factors[operand]
                    for operand in step.operands
                    if operand in reached
                ]
                self._factors[step.output] = self._union(parts)
                reached.add(step.output)

    def _union(self, parts: list[frozenset[int]]) -> frozenset[int]:
        """Keep only what a default depends on: an absolute factor, else those still open."""
        states = self._network.states
        self._budget.spend(sum(map(len, parts)))
        factors = [factor for part in parts for factor in part if states[factor] & ABSOLUTE]
        absolute = [factor for factor in factors if not states[factor] & DIFFERENCE]
        return frozenset(absolute[:1] or factors)

    def _is_source(self, value: int) -> bool:
        step = self._problem.producer(value)
        return step is None or step.node.operation in (*GIVEN, "opaque")

    def _default(self, value: int) -> int | None:
        """Absolute if a factor is, else a difference. None while that cannot be told yet."""
        step = self._problem.producer(value)
        if step is None or self._is_source(value):
            return None
        if step.operation.rule is Rule.FREE:
            return DIFFERENCE
        if step.operation.rule is Rule.PRODUCT:
            factors = [self._network.states[factor] for factor in self._factors.get(value, ())]
            self._budget.spend(len(factors))
            if any(not states & DIFFERENCE for states in factors):
                return ABSOLUTE
            return None if any(states & ABSOLUTE for states in factors) else DIFFERENCE
        return None if any(map(self._is_open_temperature, step.operands)) else ABSOLUTE

    def _is_open_temperature(self, value: int) -> bool:
        return value in self._network.states and self._network.is_open(value)

    def _decide(self, group: list[int]) -> bool:
        """Give each value a state, and note the sources that could have had another."""
        network, start = self._network, self._network.mark
        chosen = self._choose(group)
        if chosen:
            solution = {value: network.states[value] for value in group}
            sources = list(self._find_open(chosen, group))
            if len(group) <= _SMALL_GROUP:
                self._drop_spares(sources, solution, start)
            self.open += sources
            network.states.update(solution)
        return chosen is not None

    def _choose(self, group: list[int]) -> list[_Choice] | None:
        """Apply the defaults, then choose for the rest, sources in graph order.

        Return the choices that no rule made, or None if there is no solution.
        """
        defaults = [*self._ready_in_turn(group), *group]
        order = [*defaults, *(value for value in group if value in self._annotated), *group]

        def prefer(position: int) -> int | None:
            default = self._default(order[position])
            return default if default or position < len(defaults) else ABSOLUTE

        decisions = self._network.search(order, prefer)
        if decisions is None:
            return None
        return [
            (order[it.position], it) for it in decisions if self._is_arbitrary(order[it.position])
        ]

    def _ready_in_turn(self, group: list[int]) -> list[int]:
        """The order in which defaults apply. One may settle the factor of an earlier product."""
        network, start = self._network, self._network.mark
        ready: list[int] = []
        while decisions := network.search(group, lambda position: self._default(group[position])):
            ready += (group[it.position] for it in decisions)
        network.undo(start)
        return ready

    def _is_arbitrary(self, value: int) -> bool:
        """Whether no rule chose this decided state. A bare zero has a default kind, no offset."""
        step = self._problem.producer(value)
        if step is not None and step.node.operation == "constant":
            return self._network.states[value] != DIFFERENCE
        return self._is_source(value)

    def _find_open(self, chosen: list[_Choice], group: list[int]) -> Iterator[int]:
        """Take back each choice of a source's state, and see whether another would have done."""
        network = self._network
        # One full search proves the verdict. In a large group, narrowing alone then picks
        # the further suggestions, as a search for each would take quadratic time.
        proven = bool(self.open or self._annotated)
        for value, decision in reversed(chosen):
            network.undo(decision.mark)
            if value in self._annotated or not decision.untried:
                continue
            trusted = proven and len(group) > _SMALL_GROUP
            if network.restrict(value, decision.untried) and (
                trusted or network.search(group, lambda _: ABSOLUTE) is not None
            ):
                proven = True
                yield value

    def _drop_spares(self, sources: list[int], solution: dict[int, int], start: int) -> None:
        """Remove from `sources` each source that annotating the others would settle."""
        network, group = self._network, list(solution)
        annotated = [value for value in group if value in self._annotated]
        for value in sources[:]:
            if others := annotated + [other for other in sources if other != value]:
                network.undo(start)
                for other in others:
                    network.restrict(other, solution[other])
                if next(self._find_open(self._choose(group) or [], group), None) is None:
                    sources.remove(value)
