"""Which bare number, such as 9.81, has the dimension that would settle a conflict."""

import math
from collections.abc import Sequence

from unitsentinel.base.budgets import Budget
from unitsentinel.ir.values import Factor, Op, declaration
from unitsentinel.literals import known
from unitsentinel.literals.inference import LiteralInference, dimensions, factor_of
from unitsentinel.solver.linear import Linear, as_dimension
from unitsentinel.solver.problem import Problem
from unitsentinel.units.dimension import TEMPERATURE, is_bounded
from unitsentinel.units.naming import QUANTITIES, Namer
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Kind, Unit

_MOST_NAMED = 3


def undeclared_number(
    inference: LiteralInference, core: Sequence[Op], budget: Budget
) -> str | None:
    """A hint that names the likeliest, and any others that it might be."""
    numbers = filter(inference.emission.constant_of.__contains__, reversed(core))
    bare = [it for it in numbers if not _is_pure(factor_of(it))]
    if not bare:
        return None
    best, *others = sorted(bare, key=lambda it: _likelihood(factor_of(it)), reverse=True)
    factor, unit = factor_of(best), _needed_unit(inference, best, budget)
    if unit is None or (known.telling(factor.size) and not _is_everyday(unit)):
        return None
    name = factor.site.text() if factor.site.text().isidentifier() else "K"
    size = f"{factor.size:.12g}"
    written = declaration(factor.site, name, unit, size)
    rivals = [
        it for it in dict.fromkeys(f"{factor_of(it).size:.12g}" for it in others) if it != size
    ]
    unless = f", unless {' or '.join(rivals[:_MOST_NAMED])} has one" * bool(rivals)
    return f"if {size} has a unit, declare it; here that would be `{written}`{unless}"


def _is_pure(factor: Factor) -> bool:
    size = factor.size
    is_small_ratio = size <= 10 and (size * 12).is_integer()
    return is_small_ratio or math.isclose(size / math.pi, round(size / math.pi), rel_tol=1e-6)


def _likelihood(factor: Factor) -> tuple[bool, bool, int]:
    """A conversion is least likely, and then a coefficient such as 0.85 or 1.5."""
    size = factor.size
    return not known.telling(size), not 0.01 <= size < 1, len(known.digits(size))


def _is_everyday(unit: Unit) -> bool:
    """Not a time, by which a formula is more often short than a number is."""
    return unit.dimension in QUANTITIES and any(unit.dimension[:2])


def _needed_unit(inference: LiteralInference, op: Op, budget: Budget) -> Unit | None:
    emission = inference.emission
    problem = Problem.of(emission.graph)
    value = problem.value_ids.index(emission.constant_of[op])
    row = dimensions(problem, budget, value).value(value)
    if not row or not all(map(is_bounded, row.values())):
        return None
    freed = problem.before(len(problem.value_ids), undeclared=value)
    scale, dimension = Linear(freed, budget).scales()[value], as_dimension(row)
    kind = Kind.DIFFERENCE if dimension == TEMPERATURE else Kind.LINEAR
    unit = Unit(dimension, scale if scale and scale.is_bounded else UNSCALED, known.ZEROS[0], kind)
    return Namer(emission.graph.registry, problem.declared.values()).name(unit)
