"""The solver's three outcomes. Limits and unsupported constructs raise `UndecidedError`."""

import functools

import attrs

from unitsentinel.errors import quote
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.limits import Meter, UndecidedError
from unitsentinel.solver.cores import shrink
from unitsentinel.solver.explain import Explanation, explain
from unitsentinel.solver.linear import Linear, retry
from unitsentinel.solver.problem import Problem
from unitsentinel.solver.temperatures import Temperatures
from unitsentinel.units.dimension import MAX_DENOMINATOR, MAX_NUMERATOR, Dimension, is_bounded
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit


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


def solve(graph: Graph, meter: Meter) -> Solution | Conflict | Gap:
    problem = Problem.of(graph)
    namer = Namer(graph.registry, units_of(graph).values())
    linear = Linear(problem, meter)
    if clash := linear.clash:
        del linear
        again = functools.partial(retry, problem, clash.aspect, meter)
        core, minimal = shrink(clash.culprits, again, meter)
        return Conflict(explain(problem, core, clash, namer, meter), minimal)
    dimensions, scales, free = linear.dimensions(), linear.scales(), linear.free()
    del linear
    temperatures = Temperatures(problem, dimensions, free, meter)
    if temperatures.culprits:
        core, minimal = shrink(temperatures.culprits, temperatures.retry, meter)
        return Conflict(explain(problem, core, None, namer, meter), minimal)
    _require_rules(graph)
    _require_bounds(problem, dimensions, scales)
    if free or temperatures.open:
        return Gap(tuple(sorted(problem.value_ids[value] for value in free + temperatures.open)))
    return Solution(_named(problem, dimensions, scales, temperatures, namer, meter))


def _require_rules(graph: Graph) -> None:
    for node in graph.nodes:
        if node.operation == "opaque":
            raise UndecidedError(
                "unsupported-operation",
                f"there is no unit rule for {quote(node.attribute)}, which gives `{node.output}`",
            )


def _require_bounds(
    problem: Problem, dimensions: list[Dimension | None], scales: list[Scale | None]
) -> None:
    for dimension in dict.fromkeys(dimensions):
        if dimension is not None and not all(map(is_bounded, dimension)):
            raise UndecidedError(
                "exponent-range",
                f"the dimension of `{problem.value_ids[dimensions.index(dimension)]}` has an "
                f"exponent with a numerator over {MAX_NUMERATOR} "
                f"or a denominator over {MAX_DENOMINATOR}",
            )
    for scale in dict.fromkeys(scales):
        if scale is not None and not scale.is_bounded:
            value_id = problem.value_ids[scales.index(scale)]
            raise UndecidedError("scale-range", f"the scale of `{value_id}` is too long to write")


def _named(
    problem: Problem,
    dimensions: list[Dimension | None],
    scales: list[Scale | None],
    temperatures: Temperatures,
    namer: Namer,
    meter: Meter,
) -> dict[str, Unit]:
    """Each value's unit, sorted by id. A declared one keeps its spelling."""
    units: dict[str, Unit] = {}
    inferred: dict[object, Unit] = {}
    for value, (dimension, scale) in enumerate(zip(dimensions, scales, strict=True)):
        assert dimension is not None
        assert scale is not None
        unit = problem.declared.get(value)
        if unit is None:
            key = (dimension, scale, temperatures.state(value))
            if key not in inferred:
                meter.check()
                inferred[key] = namer.name(Unit(dimension, scale, *temperatures.meaning(value)))
            unit = inferred[key]
        units[problem.value_ids[value]] = unit
    return {value_id: units[value_id] for value_id in sorted(units)}
