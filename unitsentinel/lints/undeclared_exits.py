"""Warnings about a value that is returned, stored, shown or saved with no declared unit to meet.

Nothing in the function constrains such a value, so a missing conversion causes no conflict.
"""

import itertools
from collections.abc import Iterator, Mapping

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import unit_name
from unitsentinel.ir.origins import behind, original
from unitsentinel.ir.values import Number, Op
from unitsentinel.lints.absorbed import MEETING, differ, fits_any_unit
from unitsentinel.lints.context import Lint, LintContext
from unitsentinel.literals import known
from unitsentinel.literals.unconstrained_literals import usual_scales
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Unit

_MASS = (0, 1, 0, 0, 0, 0, 0)
_ANGLES = (known.DEGREE, known.DEGREE / read_scale("60"), known.DEGREE / read_scale("3600"))


def mixed_units(context: LintContext) -> Iterator[Lint]:
    """Warn of `np.hstack([metres, kilometres])`, or of printing `far_km if is_far else near_m`."""
    seen = set[Op]()
    for exit_ in context.exits:
        members: dict[Unit, Op] = {}
        for op, unit in _members(exit_.operands[0], context.units, seen):
            members.setdefault(unit, op)
        for one, other in itertools.combinations(members, 2):
            if one.dimension != other.dimension or not differ(one, other):
                continue
            # `d / 1609.344 if in_miles else d` shows one quantity in the unit that was asked for.
            if _sources(members[one]) != _sources(members[other]):
                claim = messages.MIXED_UNITS(unit=unit_name(one), other=unit_name(other))
                advice, place = messages.CONVERT_BEFORE_MIXING(), exit_.site.place()
                yield Lint(
                    exit_, Finding(codes.MIXED_UNITS, claim, place, (), advice, (one, other))
                )
                break


def leftover_scale(context: LintContext) -> Iterator[Lint]:
    """Warn of `metres / kilometres` or `kph * seconds`, whose units do not cancel.

    That matters where the value is handed out, or meets a threshold or a table of bare numbers.
    """
    declared = {(unit.dimension, unit.scale) for unit in context.declared}
    ends = [*(exit_.operands[0] for exit_ in context.exits), *_beside_numbers(context)]
    for op in dict.fromkeys(map(original, ends)):
        unit = context.units.get(op)
        if unit is None or op.unit or op not in context.derived or not _is_simple(unit):
            continue
        usual = usual_scales(unit.dimension) if any(unit.dimension) else _ANGLES
        is_usual = unit.scale in (UNSCALED, *usual) or (unit.dimension, unit.scale) in declared
        if is_usual or op.operation in ("floor", "ceil"):  # Another lint covers a count.
            continue
        steps = behind([op])
        is_product = any(it.operation in ("multiply", "divide", "matmul") for it in steps)
        is_percent = unit.scale == known.PERCENT and not any(unit.dimension)
        if is_percent and any(it.factor for it in steps):
            continue
        if is_product and not any(_may_convert(it, context) for it in steps):
            claim = messages.LEFTOVER_SCALE(unit=unit_name(unit))
            advice = messages.CONVERT_OR_DECLARE(unit=unit)
            yield context.warn(codes.LEFTOVER_SCALE, op, op.site, claim, advice)


def _beside_numbers(context: LintContext) -> Iterator[Op]:
    """Yield the values that give their unit to a bare number whose size matters."""
    for op in (it for it in context.ops if it.operation in MEETING):
        numbers = (it.number for it in op.operands if it.number and not it.unit)
        if any(_has_size(number, op) for number in numbers):
            yield from (it for it in op.operands if not (it.number or _is_dose(it, context)))


def _is_dose(op: Op, context: LintContext) -> bool:
    """Return whether it is one mass over another. Limits on those are given in mg/kg or g/kg."""
    quotient = original(op)
    units = map(context.units.get, quotient.operands)
    return quotient.operation == "divide" and all(it and it.dimension == _MASS for it in units)


def _has_size(number: Number, user: Op) -> bool:
    if number.value is None:
        return bool(number.factors) or number.is_grid
    if abs(number.value) <= 1 and user.operation != "hypot":
        return False  # Other lints warn of a 1 or a fraction that takes a unit.
    return not fits_any_unit(number)


def _members(start: Op, units: Mapping[Op, Unit], seen: set[Op]) -> Iterator[tuple[Op, Unit]]:
    """Yield the values that an op may be, through the joins that nothing has held to one unit."""
    pending = [start]
    for op in pending:
        if unit := units.get(op) or op.unit:
            yield op, unit
        elif op.operation in ("identity", "equate") and not op.doubt and op not in seen:
            seen.add(op)
            pending += op.operands


def _sources(op: Op) -> set[object]:
    """Return the inputs and the named constants that an op is computed from."""
    return {it.name or it for it in behind([op]) if not (it.operands or it.number)}


def _is_simple(unit: Unit) -> bool:
    """Return whether it is plain or of one base dimension, where the usual units are few."""
    return [power for power in unit.dimension if power] in ([], [1])


def _may_convert(op: Op, context: LintContext) -> bool:
    """Return whether it applies a literal that was left unread, and may cancel the scale."""
    if op.factor is None or op in context.readings.scales:
        return False
    return not op.factor.fixed or op.factor.size > 2 or op.factor.size < 0.5
