"""Which literal, such as 9.81, has the dimension that would settle a conflict."""

from collections.abc import Sequence
from typing import NamedTuple

from unitsentinel.base.budgets import Budget
from unitsentinel.ir.values import Factor, Op
from unitsentinel.literals import known
from unitsentinel.literals.fits import is_mathematical
from unitsentinel.literals.inference import LiteralInference, dimensions, factor_of
from unitsentinel.solver.linear import Linear, as_dimension
from unitsentinel.solver.problem import Problem
from unitsentinel.units.dimension import TEMPERATURE, is_bounded
from unitsentinel.units.naming import QUANTITIES, Namer
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Kind, Unit


class Undeclared(NamedTuple):
    op: Op
    """The op that applies the likeliest literal."""
    unit: Unit
    rivals: list[Factor]
    """The other literals that might have a unit instead."""


def undeclared_literal(
    inference: LiteralInference, core: Sequence[Op], budget: Budget
) -> Undeclared | None:
    """Find the literal in a conflict of dimensions that most likely has a unit."""
    literals = filter(inference.emission.constant_of.__contains__, reversed(core))
    suspects = [op for op in literals if not is_mathematical(factor_of(op).size)]
    if not suspects:
        return None
    best, *others = sorted(suspects, key=lambda op: _likelihood(factor_of(op)), reverse=True)
    unit = _needed_unit(inference, best, budget)
    if unit is None or (known.telling(factor_of(best).size) and not _is_everyday(unit)):
        return None
    return Undeclared(best, unit, list(map(factor_of, others)))


def _likelihood(factor: Factor) -> tuple[bool, bool, int]:
    """Rank a conversion lowest, then a fraction such as 0.85, and then by the count of digits."""
    size = factor.size
    return not known.telling(size), not 0.01 <= size < 1, len(known.digits(size))


def _is_everyday(unit: Unit) -> bool:
    """Return whether it is a named quantity with a length or a mass in it.

    If only a time is missing, the formula more likely lacks a factor than the literal a unit.
    """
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
