"""Warnings that tell cycles from radians. As units, rad/s and Hz are equal."""

import re
from collections.abc import Iterator

from unitsentinel.diagnostics import codes, messages
from unitsentinel.ir.arithmetic import COUNT
from unitsentinel.ir.values import Op
from unitsentinel.lints.context import Lint, LintContext
from unitsentinel.lints.suspicious_literals import is_trigonometric
from unitsentinel.literals import known
from unitsentinel.literals.known import is_hertz
from unitsentinel.units.dimension import PER_TIME
from unitsentinel.units.scale import PI
from unitsentinel.units.unit import Unit

_PER_LENGTH = (-1, 0, 0, 0, 0, 0, 0)
_TURNS = re.compile(r"rpm|rps|rev|turn")
_ANGLES = re.compile(r"rad|deg|°")
_CARRYING = {"identity", "multiply", "divide", "scale", "negate", "equate", "add", "subtract"}
_CARRYING |= {"abs"}


def counts_turns(unit: Unit) -> bool:
    """Return whether the unit is spelled with revolutions, as `rpm` is."""
    return bool(_TURNS.search(unit.text))


def names_angle(unit: Unit) -> bool:
    """Return whether the unit is spelled with radians or degrees."""
    return bool(_ANGLES.search(unit.text))


def is_angular(unit: Unit | None) -> bool:
    if unit is None or unit.dimension != PER_TIME:
        return False
    return counts_turns(unit) or names_angle(unit)


def angular_rate_as_hertz(context: LintContext) -> Iterator[Lint]:
    """Warn of a value in hertz that comes from an angular rate, and was not divided by 2π."""
    if not any(map(is_hertz, context.declared)):
        return
    rate_behind: dict[Op, Unit] = {}
    for op in context.ops:
        if op not in context.units or context.units[op].dimension != PER_TIME:
            continue
        rate = next(filter(None, map(rate_behind.get, op.operands)), None)
        if op.unit and is_angular(op.unit):
            rate_behind[op] = op.unit
        elif rate and is_hertz(op.unit) and op not in context.readings.bridges:
            claim = messages.ANGULAR_RATE_AS_HERTZ(rate=rate, unit=op.unit)
            advice = messages.DIVIDE_BY_TURN()
            yield context.warn(codes.ANGULAR_RATE_AS_HERTZ, op, op.site, claim, advice)
        elif rate and _power_of_pi(op) != -1:
            rate_behind[op] = rate


def hertz_as_angular_rate(context: LintContext) -> Iterator[Lint]:
    """Warn of an angular rate or a sine that comes from cycles, with no factor that could be 2π.

    A value counts cycles if it is declared in hertz, or if it comes from `fftfreq`.
    """
    if not any(is_hertz(op.unit) or _is_spectral(op) for op in context.ops):
        return
    source_of, may_hold_pi = dict[Op, Op](), set[Op]()
    for op in filter(context.units.__contains__, context.ops):
        takes_pi = not may_hold_pi.isdisjoint(op.operands)
        source = None if takes_pi else next(filter(None, map(source_of.get, op.operands)), None)
        in_radians = is_angular(op.unit) or _is_wavenumber(op.unit)
        if source and (in_radians or is_trigonometric(op)) and op not in context.readings.bridges:
            claim, advice = messages.HERTZ_AS_ANGULAR_RATE(), messages.MULTIPLY_BY_TURN()
            if _is_spectral(source):
                claim = messages.CYCLES_AS_RADIANS(call=source.site.text())
                advice = messages.MULTIPLY_CYCLES()
            yield context.warn(codes.HERTZ_AS_ANGULAR_RATE, op, op.site, claim, advice)
        elif is_hertz(op.unit) or _is_spectral(op):
            source_of[op] = op
        elif op.unit or op.operation not in _CARRYING:
            is_literal = (op.number and not op.unit) or op.attribute == COUNT
            if in_radians or not (is_literal or any(context.units[op].dimension)):
                may_hold_pi.add(op)
        elif takes_pi or _power_of_pi(op) > 0 or (_power_of_pi(op) and not source):
            # A step may be divided by 2π, but the cycles themselves must be multiplied by it.
            may_hold_pi.add(op)
        elif source:
            source_of[op] = source


def _is_spectral(op: Op) -> bool:
    return op.operation == "constant" and op.attribute == known.CYCLES and op.name is None


def _is_wavenumber(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == _PER_LENGTH and names_angle(unit)


def _power_of_pi(op: Op) -> int:
    if not (op.factor and (exact := known.familiar(op.factor.size))):
        return 0
    power = int(dict(exact.powers).get(PI, 0))
    return -power if op.factor.divides else power
