"""Radians per second are hertz, as units. Only a factor of 2π tells cycles from radians."""

import re
from collections.abc import Iterator, Mapping, Sequence

from unitsentinel.ir.arithmetic import COUNT
from unitsentinel.ir.values import Op
from unitsentinel.lints.suspicious_literals import is_trigonometric
from unitsentinel.literals import known
from unitsentinel.units.scale import PI
from unitsentinel.units.unit import Unit

_PER_TIME = (0, 0, -1, 0, 0, 0, 0)
_ANGLE = re.compile(r"rpm|rps|rad|deg|°|rev|turn")
_CARRYING = ("identity", "multiply", "divide", "scale", "negate", "equate", "add", "subtract")


def is_angular(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == _PER_TIME and bool(_ANGLE.search(unit.text))


def is_hertz(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == _PER_TIME and unit.text.endswith("Hz")


def angles_as_cycles(ops: Sequence[Op], units: Mapping[Op, Unit]) -> Iterator[tuple[Op, Unit]]:
    """Each op in hertz that comes from an angular rate, and the unit of that."""
    source: dict[Op, Unit] = {}
    for op in ops:
        if units.get(op) is None or units[op].dimension != _PER_TIME:
            continue
        before = next((source[it] for it in op.operands if it in source), None)
        if op.unit and is_angular(op.unit):
            source[op] = op.unit
        elif before and is_hertz(op.unit):
            yield op, before
        elif before and _power_of_pi(op) != -1:
            source[op] = before


def cycles_as_angles(ops: Sequence[Op], units: Mapping[Op, Unit]) -> Iterator[Op]:
    """Each angular rate or sine that comes from hertz, with nothing in it that could be 2π."""
    cycles, turned = set[Op](), set[Op]()
    for op in ops:
        if op not in units:
            continue
        is_counted = not cycles.isdisjoint(op.operands) and turned.isdisjoint(op.operands)
        if is_counted and (is_angular(op.unit) or is_trigonometric(op)):
            yield op
        elif is_hertz(op.unit):
            cycles.add(op)
        elif op.unit or op.operation not in _CARRYING:
            is_bare = (op.number and not op.unit) or op.attribute == COUNT
            is_plain = not (is_bare or any(units[op].dimension))
            turned.update([op] * (is_plain or is_angular(op.unit)))
        elif _power_of_pi(op) or not turned.isdisjoint(op.operands):
            turned.add(op)
        elif is_counted:
            cycles.add(op)


def _power_of_pi(op: Op) -> int:
    if not (op.factor and (look := known.familiar(op.factor.size))):
        return 0
    return int(dict(look.powers).get(PI, 0)) * (-1 if op.factor.divides else 1)
