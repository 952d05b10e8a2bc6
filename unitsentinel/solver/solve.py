"""The solver's three outcomes. Limits and unsupported constructs raise `UndecidedError`."""

import functools
from collections.abc import Sequence

import attrs

from unitsentinel.base.budgets import Budget, UndecidedError
from unitsentinel.base.errors import quote
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.solver.cores import shrink
from unitsentinel.solver.explain import Explanation, explain
from unitsentinel.solver.linear import Clash, Linear, retry
from unitsentinel.solver.problem import Problem
from unitsentinel.solver.substitution import substitute
from unitsentinel.solver.temperatures import Temperatures
from unitsentinel.units.dimension import Dimension, is_bounded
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


@attrs.frozen
class _Measured:
    """Dimensions and scales by value, with None where they wait on the `free` values."""

    dimensions: Sequence[Dimension | None]
    scales: Sequence[Scale | None]
    free: list[int]


def solve(graph: Graph, budget: Budget) -> Solution | Conflict | Gap:
    problem = Problem.of(graph)
    namer = Namer(graph.registry, units_of(graph).values())
    found = _measure(problem, budget)
    if isinstance(found, Clash):
        again = functools.partial(retry, problem, found.aspect, budget)
        core, minimal = shrink(found.culprits, again, budget)
        return Conflict(explain(problem, core, found, namer, budget), minimal)
    temperatures = Temperatures(problem, found.dimensions, found.free, budget)
    if temperatures.culprits:
        core, minimal = shrink(temperatures.culprits, temperatures.retry, budget)
        return Conflict(explain(problem, core, None, namer, budget), minimal)
    _require_rules(graph)
    if open_values := found.free + temperatures.open:
        _require_bounds(problem, found)
        return Gap(tuple(sorted(problem.value_ids[value] for value in open_values)))
    units = _named(problem, found, temperatures, namer, budget)
    return Solution({value.value_id: units[value.value_id] for value in graph.values})


def _measure(problem: Problem, budget: Budget) -> _Measured | Clash:
    if pairs := substitute(problem, budget):
        return _Measured([pair[0] for pair in pairs], [pair[1] for pair in pairs], [])
    linear = Linear(problem, budget)
    return linear.clash or _Measured(linear.dimensions(), linear.scales(), linear.free())


def _require_rules(graph: Graph) -> None:
    for node in graph.nodes:
        if node.operation == "opaque":
            raise UndecidedError(
                "unsupported-operation",
                f"there is no unit rule for {quote(node.attribute)}, which gives `{node.output}`",
            )


def _require_bounds(problem: Problem, found: _Measured) -> None:
    pairs = list(zip(found.dimensions, found.scales, strict=True))
    for pair, value_id in dict(zip(pairs[::-1], problem.value_ids[::-1], strict=True)).items():
        _require_bounded(value_id, *pair)


def _require_bounded(value_id: str, dimension: Dimension | None, scale: Scale | None) -> None:
    if dimension is not None and not all(map(is_bounded, dimension)):
        raise OutOfRangeError("exponent-range", value_id)
    if scale is not None and not scale.is_bounded:
        raise OutOfRangeError("scale-range", value_id)


def _named(
    problem: Problem, found: _Measured, temperatures: Temperatures, namer: Namer, budget: Budget
) -> dict[str, Unit]:
    """Each value's unit. A declared one keeps its spelling."""
    units = {problem.value_ids[value]: unit for value, unit in problem.declared.items()}
    inferred: dict[object, Unit] = {}
    rows = zip(problem.value_ids, found.dimensions, found.scales, strict=True)
    for value, (value_id, dimension, scale) in enumerate(rows):
        if value_id in units:
            continue
        key = (dimension, scale, temperatures.state(value))
        if (unit := inferred.get(key)) is None:
            assert dimension is not None
            assert scale is not None
            budget.check()
            _require_bounded(value_id, dimension, scale)
            unit = inferred[key] = namer.name(Unit(dimension, scale, *temperatures.meaning(value)))
        units[value_id] = unit
    return units
