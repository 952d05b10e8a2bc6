"""The solver's three outcomes. Limits and unsupported constructs raise `UndecidedError`."""

import functools

import attrs

from unitsentinel.base.budgets import Budget, UndecidedError
from unitsentinel.base.errors import quote
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.solver.cores import shrink
from unitsentinel.solver.explain import Explanation, explain
from unitsentinel.solver.linear import Clash, Linear, retry
from unitsentinel.solver.problem import Problem
from unitsentinel.solver.substitution import Measures, substitute
from unitsentinel.solver.temperatures import Temperatures
from unitsentinel.units.dimension import Dimension, are_bounded
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit


class OutOfRangeError(UndecidedError):
    """The unit that one value needs is past the limits of a unit."""

    def __init__(self, reason: str, value_id: str) -> None:
        super().__init__(reason, f"the unit of `{value_id}` is out of range")
        self.value_id = value_id


@attrs.frozen
class Solution:
    units: dict[str, Unit]


@attrs.frozen
class Conflict:
    explanation: Explanation
    minimal: bool


@attrs.frozen
class Gap:
    suggestions: tuple[str, ...]


def solve(graph: Graph, budget: Budget) -> Solution | Conflict | Gap:
    problem = Problem.of(graph)
    namer = Namer(graph.registry, units_of(graph).values())
    measured = _measure(problem, budget)
    if isinstance(measured, Clash):
        again = functools.partial(retry, problem, measured.aspect, budget)
        core, minimal = shrink(measured.culprits, again, budget)
        return Conflict(explain(problem, core, measured, namer, budget), minimal)
    measures, free = measured
    dimensions = [measures.distinct[number][0] for number in measures.numbers]
    temperatures = Temperatures(problem, dimensions, free, budget)
    if temperatures.culprits:
        core, minimal = shrink(temperatures.culprits, temperatures.retry, budget)
        return Conflict(explain(problem, core, None, namer, budget), minimal)
    _require_rules(graph)
    if open_values := free + temperatures.open:
        _require_bounds(problem, measures)
        return Gap(tuple(sorted(problem.value_ids[value] for value in open_values)))
    named = _named(problem, measures, temperatures, namer, budget)
    units = dict(zip(problem.value_ids, named, strict=True))
    return Solution({value.value_id: units[value.value_id] for value in graph.values})


def _measure(problem: Problem, budget: Budget) -> tuple[Measures, list[int]] | Clash:
    """Return the measures, and the free values on which the undetermined ones wait."""
    if measures := substitute(problem, budget):
        return measures, []
    linear = Linear(problem, budget)
    return linear.clash or (_numbered(linear), linear.free())


def _numbered(linear: Linear) -> Measures:
    distinct: dict[tuple[Dimension | None, Scale | None], int] = {}
    pairs = zip(linear.dimensions(), linear.scales(), strict=True)
    return Measures([distinct.setdefault(pair, len(distinct)) for pair in pairs], list(distinct))


def _require_rules(graph: Graph) -> None:
    for node in graph.nodes:
        if node.operation == "opaque":
            raise UndecidedError(
                "unsupported-operation",
                f"there is no unit rule for {quote(node.attribute)}, which gives `{node.output}`",
            )


def _require_bounds(problem: Problem, measures: Measures) -> None:
    first = dict(zip(measures.numbers[::-1], problem.value_ids[::-1], strict=True))
    for number, value_id in first.items():
        _require_bounded(value_id, *measures.distinct[number])


def _require_bounded(value_id: str, dimension: Dimension | None, scale: Scale | None) -> None:
    if dimension is not None and not are_bounded(dimension):
        raise OutOfRangeError("exponent-range", value_id)
    if scale is not None and not scale.is_bounded:
        raise OutOfRangeError("scale-range", value_id)


def _named(
    problem: Problem, measures: Measures, temperatures: Temperatures, namer: Namer, budget: Budget
) -> list[Unit]:
    """Return each value's unit. A declared one keeps its spelling."""
    units, declared, states = [], problem.declared, temperatures.states
    inferred: dict[object, Unit] = {}
    for value, number in enumerate(measures.numbers):
        key = (number, states[value]) if value in states else number
        if (unit := declared.get(value) or inferred.get(key)) is None:
            dimension, scale = measures.distinct[number]
            assert dimension is not None
            assert scale is not None
            budget.check()
            _require_bounded(problem.value_ids[value], dimension, scale)
            unit = inferred[key] = namer.name(Unit(dimension, scale, *temperatures.meaning(value)))
        units.append(unit)
    return units
