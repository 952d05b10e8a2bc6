"""Conversions that no declared unit calls for, since nothing after them has one.

`kph / 3.6` gives a unit that people use, so it is read as a conversion. `mps / 3.6` does not.
"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from unitsentinel.ir.values import Op
from unitsentinel.units.dimension import Dimension
from unitsentinel.units.naming import QUANTITIES
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

Units: TypeAlias = Mapping[Op, Unit]

_MOST_ROUNDS = 4
_MORE = "week acre ha gal oz kcal cal Btu eV hp atm mbar mmHg inHg kHz MHz GHz ppm mm/h mm/day"


def read_spare(
    ops: Sequence[Op],
    options: Iterable[list[list[Op]]],
    before: Units,
    units_with: Callable[[list[Op]], Units | None],
) -> list[Op]:
    """The numbers to read so. Each product has `options`, of which the first that fits is taken."""
    declared, pending = {it.unit for it in ops if it.unit}, list(options)
    users = {
        operand: op
        for op in ops
        if op.operation in ("scale", "multiply", "divide")
        for operand in op.operands
    }
    for _ in range(_MOST_ROUNDS):
        chosen = [op for it in pending for op in it[0]]
        if not chosen or (after := units_with(chosen)) is None:
            break
        unfit = [it for it in pending if not _fits(it[0][-1], users, before, after, declared)]
        if not unfit:
            return chosen
        for it in unfit:
            del it[0]
        pending = list(filter(None, pending))
    return []


def _fits(
    last: Op, users: Mapping[Op, Op], before: Units, after: Units, declared: set[Unit]
) -> bool:
    """Whether the value is in a usual unit after the number, or at the end of its product."""
    end = last
    while end.name is None and end in users:
        end = users[end]
    units = (after[it] for it in (last, end) if after[it] != before[it])
    return any(it in declared or not it.scale.powers or it in _usual(it.dimension) for it in units)


@functools.cache
def _usual(dimension: Dimension) -> set[Unit]:
    texts = QUANTITIES.get(dimension, ("", ""))[1].split() + _MORE.split()
    return set(map(Registry().unit, texts))
