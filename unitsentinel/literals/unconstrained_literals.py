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
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit

Units: TypeAlias = Mapping[Op, Unit]

_MOST_ROUNDS = 4
_MORE = """
    week acre ha gal oz kcal cal Btu eV hp atm mbar mmHg inHg kHz MHz GHz ppm mm/h mm/day
    g/s kg/h kg/day t/h t/day L/h L/day m³/day
"""


def choose_conversions(
    ops: Sequence[Op],
    options: Iterable[list[list[Op]]],
    before: Units,
    units_with: Callable[[list[Op]], Units | None],
) -> list[Op]:
    """Choose which unconstrained literals to treat as conversions.

    Each product has a list of `options`, of which the first that gives a usual unit is taken.
    """
    declared, pending = {op.unit for op in ops if op.unit}, list(options)
    users = {
        operand: op
        for op in ops
        if op.operation in ("scale", "multiply", "divide")
        for operand in op.operands
    }
    for _ in range(_MOST_ROUNDS):
        chosen = [op for product in pending for op in product[0]]
        if not chosen or (after := units_with(chosen)) is None:
            break
        unfit = [
            product
            for product in pending
            if not _fits(product[0][-1], users, before, after, declared)
        ]
        if not unfit:
            return chosen
        for product in unfit:
            del product[0]
        pending = list(filter(None, pending))
    return []


def _fits(
    last: Op, users: Mapping[Op, Op], before: Units, after: Units, declared: set[Unit]
) -> bool:
    """Return whether the value has a usual unit after the literal, or at its product's end."""
    end = last
    while end.name is None and end in users:
        end = users[end]
    units = (after[op] for op in (last, end) if after[op] != before[op])
    return any(
        unit in declared or not unit.scale.powers or unit in usual_units(unit.dimension)
        for unit in units
    )


@functools.cache
def usual_units(dimension: Dimension) -> set[Unit]:
    texts = QUANTITIES.get(dimension, ("", ""))[1].split() + _MORE.split()
    return {it for it in map(Registry().unit, texts) if it.dimension == dimension}


def usual_scales(dimension: Dimension) -> set[Scale]:
    return {it.scale for it in usual_units(dimension)}
