"""Kind and offset constraints on the values whose dimension is temperature.

Such a value is in one state: a difference, or absolute with a certain offset. The states still
possible for it are the bits of an integer, and each constraint narrows those of its values.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence, Set
from fractions import Fraction
from typing import TypeAlias

import attrs

from unitsentinel.graph.operations import Rule
from unitsentinel.solver.problem import ASPECTS, Aspect, IndexedNode, Problem
from unitsentinel.units.dimension import TEMPERATURE, Rational
from unitsentinel.units.product import ZERO
from unitsentinel.units.unit import Kind, Unit

DIFFERENCE = 0b01
FROM_ZERO = 0b10
NO_OFFSET = DIFFERENCE | FROM_ZERO
ABSOLUTE = ~DIFFERENCE

_MOST_OPEN_TERMS = 6

Narrow: TypeAlias = Callable[[Sequence[int]], Sequence[int]]


@attrs.define(eq=False)
class Constraint:
    key: int
    values: tuple[int, ...]
    narrow: Narrow
    """From the values' states to masks of those that may stay. Exact once each has one state."""


class States:
    """Gives a bit to each offset in a problem, and one more to stand for every other offset."""

    def __init__(self, problem: Problem) -> None:
        units = [*problem.declared.values(), *[it.target for it in problem.steps if it.target]]
        offsets = {unit.offset for unit in units if unit.dimension == TEMPERATURE}
        self._offsets = [ZERO, *sorted(offsets - {ZERO})]
        self._bits = {offset: FROM_ZERO << index for index, offset in enumerate(self._offsets)}
        self.every = (FROM_ZERO << len(self._offsets) + 1) - 1

    def of(self, unit: Unit) -> int:
        """Return the one state of a declared unit, or of the target of a conversion."""
        return self._bits[unit.offset] if unit.kind is Kind.ABSOLUTE else DIFFERENCE

    def meaning(self, states: int) -> tuple[Fraction, Kind]:
        """The offset and kind of the first of these states."""
        index = (states & -states).bit_length() - 2
        if index < 0:
            return self._offsets[0], Kind.DIFFERENCE
        return self._offsets[index % len(self._offsets)], Kind.ABSOLUTE


def constraints(problem: Problem, states: States, thermal: Set[int]) -> Iterator[Constraint]:
    """Every constraint on the `thermal` values: declarations first, then nodes in order."""
    for value in sorted(thermal & problem.declared.keys()):
        yield Constraint(ASPECTS * value, (value,), _only(states.of(problem.declared[value])))
    for step in problem.steps:
        if step.output in thermal or not thermal.isdisjoint(step.operands):
            for aspect, values, narrow in _of_step(step, states, thermal):
                yield Constraint(ASPECTS * step.output + aspect, values, narrow)


def _of_step(
    step: IndexedNode, states: States, thermal: Set[int]
) -> Iterator[tuple[Aspect, tuple[int, ...], Narrow]]:
    rule, output = step.operation.rule, step.output
    values = tuple(filter(thermal.__contains__, (*step.operands, output)))
    if step.operation.needs_true_zero:
        yield Aspect.OFFSET, values, _only(NO_OFFSET)
    if rule in (Rule.SAME, Rule.COMPARE, Rule.SELECT, Rule.RESCALE):
        yield Aspect.KIND, values, _same_kind
        yield Aspect.OFFSET, values, _same_offset
    elif rule is Rule.SUM and len(values) == len(step.operands) + 1:
        yield Aspect.KIND, values, functools.partial(_sum_kind, step.weights, False)
        yield Aspect.OFFSET, values, _absolutes_share_offset
        if any(abs(weight) != 1 for weight in step.weights):
            yield Aspect.OFFSET, values, functools.partial(_offsets_cancel, step.weights)
    elif rule in (Rule.TOTAL, Rule.SPREAD):
        yield Aspect.KIND, values if rule is Rule.TOTAL else values[-1:], _only(DIFFERENCE)
    elif rule is Rule.PRODUCT and output in thermal and len(values) == 2:
        # A temperature that divides, as in K²/ΔK, is not merely scaled.
        if step.weights[step.operands.index(values[0])] == 1:
            yield Aspect.KIND, values, _scaled_difference
    elif rule is Rule.SHIFT and step.target:
        yield Aspect.KIND, values, _only(ABSOLUTE)
        yield Aspect.OFFSET, step.operands, _only(_offset_class(states.of(step.target)))
    elif step.target:
        target = states.of(step.target)
        yield Aspect.KIND, values, _only(DIFFERENCE if target == DIFFERENCE else ABSOLUTE)
        yield Aspect.OFFSET, (output,), _only(_offset_class(target))


@functools.lru_cache(maxsize=64)
def _only(mask: int) -> Narrow:
    return lambda states: [mask] * len(states)


def _kinds(states: int) -> int:
    """Forget the offsets: DIFFERENCE, FROM_ZERO for any absolute, or both."""
    return states & DIFFERENCE | (FROM_ZERO if states & ABSOLUTE else 0)


def _mask_of(kinds: int) -> int:
    return kinds & DIFFERENCE | (ABSOLUTE if kinds & FROM_ZERO else 0)


def _offset_class(states: int) -> int:
    return states | NO_OFFSET if states & NO_OFFSET else states


def _same_kind(states: Sequence[int]) -> Sequence[int]:
    return [_mask_of(functools.reduce(int.__and__, map(_kinds, states)))] * len(states)


def _same_offset(states: Sequence[int]) -> Sequence[int]:
    return [functools.reduce(int.__and__, map(_offset_class, states))] * len(states)


def _absolutes_share_offset(states: Sequence[int]) -> Sequence[int]:
    shared = functools.reduce(int.__and__, (it for it in states if not it & DIFFERENCE), ABSOLUTE)
    return [shared | DIFFERENCE] * len(states)


def _scaled_difference(states: Sequence[int]) -> Sequence[int]:
    """A difference times a plain number is a difference."""
    factor, product = states
    return (-1 if product & DIFFERENCE else ABSOLUTE, -1 if factor & ABSOLUTE else DIFFERENCE)


def _offsets_cancel(weights: tuple[Rational, ...], states: Sequence[int]) -> Sequence[int]:
    """With an offset in play, the weights must leave exactly one offset or none."""
    if all(it & NO_OFFSET for it in states):
        return [-1] * len(states)
    return _sum_kind(weights, True, states)


def _sum_kind(weights: tuple[Rational, ...], affine: bool, states: Sequence[int]) -> Sequence[int]:
    return _supported_kinds(weights, affine, tuple(map(_kinds, states)))


@functools.lru_cache(maxsize=256)
def _supported_kinds(
    weights: tuple[Rational, ...], affine: bool, kinds: tuple[int, ...]
) -> Sequence[int]:
    if kinds.count(NO_OFFSET) > _MOST_OPEN_TERMS:
        return [-1] * len(kinds)
    supported = [0] * len(kinds)
    options = [(DIFFERENCE, FROM_ZERO) if kind == NO_OFFSET else (kind,) for kind in kinds]
    for choice in itertools.product(*options):
        absolutes = [w for w, kind in zip(weights, choice, strict=False) if kind == FROM_ZERO]
        if _adds_up(absolutes, int(choice[-1] == FROM_ZERO), affine):
            supported = list(map(int.__or__, supported, choice))
    return list(map(_mask_of, supported))


def _adds_up(absolutes: list[Rational], wanted: int, affine: bool) -> bool:
    """Whether absolute terms of these weights give an absolute (1) or a difference (0).

    If the weights total neither, each scaled term is a product, of whichever kind is needed.
    """
    total = sum(absolutes)
    if affine or total in (0, 1):
        return total == wanted
    least = sum(-1 if weight < 0 else weight == 1 for weight in absolutes)
    most = sum(1 if weight > 0 else -(weight == -1) for weight in absolutes)
    return least <= wanted <= most
