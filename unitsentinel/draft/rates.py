"""Radians per second are hertz, as units. Only a factor of 2π tells cycles from radians."""

import re
from collections.abc import Iterator, Mapping, Sequence

from unitsentinel.draft import known
from unitsentinel.draft.arithmetic import COUNT
from unitsentinel.draft.telltales import is_trigonometric
from unitsentinel.draft.values import Step
from unitsentinel.units.scale import PI
from unitsentinel.units.unit import Unit

_PER_TIME = (0, 0, -1, 0, 0, 0, 0)
_ANGLE = re.compile(r"rpm|rps|rad|deg|°|rev|turn")
_CARRYING = ("identity", "multiply", "divide", "scale", "negate", "equate", "add", "subtract")


def is_angular(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == _PER_TIME and bool(_ANGLE.search(unit.text))


def is_hertz(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == _PER_TIME and unit.text.endswith("Hz")


def angles_as_cycles(
    steps: Sequence[Step], units: Mapping[Step, Unit]
) -> Iterator[tuple[Step, Unit]]:
    """Each step in hertz that comes from an angular rate, and the unit of that."""
    source: dict[Step, Unit] = {}
    for step in steps:
        if units.get(step) is None or units[step].dimension != _PER_TIME:
            continue
        before = next((source[it] for it in step.operands if it in source), None)
        if step.unit and is_angular(step.unit):
            source[step] = step.unit
        elif before and is_hertz(step.unit):
            yield step, before
        elif before and _power_of_pi(step) != -1:
            source[step] = before


def cycles_as_angles(steps: Sequence[Step], units: Mapping[Step, Unit]) -> Iterator[Step]:
    """Each angular rate or sine that comes from hertz, with nothing in it that could be 2π."""
    cycles, turned = set[Step](), set[Step]()
    for step in steps:
        if step not in units:
            continue
        is_counted = not cycles.isdisjoint(step.operands) and turned.isdisjoint(step.operands)
        if is_counted and (is_angular(step.unit) or is_trigonometric(step)):
            yield step
        elif is_hertz(step.unit):
            cycles.add(step)
        elif step.unit or step.operation not in _CARRYING:
            is_bare = (step.number and not step.unit) or step.attribute == COUNT
            is_plain = not (is_bare or any(units[step].dimension))
            turned.update([step] * (is_plain or is_angular(step.unit)))
        elif _power_of_pi(step) or not turned.isdisjoint(step.operands):
            turned.add(step)
        elif is_counted:
            cycles.add(step)


def _power_of_pi(step: Step) -> int:
    if not (step.factor and (look := known.familiar(step.factor.size))):
        return 0
    return int(dict(look.powers).get(PI, 0)) * (-1 if step.factor.divides else 1)
