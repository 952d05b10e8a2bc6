"""The warning about a literal that takes the unit beside it, but has the size of another."""

import math
import re
from collections.abc import Iterator, Mapping

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.messages import Message
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op
from unitsentinel.lints.computed_numbers import ratios_in_another_unit
from unitsentinel.lints.context import Lint, LintContext, if_meant
from unitsentinel.literals.known import DEGREE, PERCENT, TRIGONOMETRY
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Kind, Unit

_MEETING = {"add", "subtract", "compare", "remainder", "minimum", "maximum"}
_KEEPING = {"identity", "negate", "abs", "select", "equate", "mean", "diff", "weighted-sum"}
_KEEPING |= _MEETING - {"compare"}
_CARRYING = {*_KEEPING, "multiply", "divide"}
_TURNS: dict[float, str] = {360: "2*pi", 180: "pi"}
_RADIANS = re.compile(r"rad(ians?)?\b")


def is_like_degrees(number: float) -> bool:
    """Return whether a number is a round angle in degrees, such as 45 or 360."""
    return 15 <= abs(number) <= 720 and number % 15 == 0


def number_in_another_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of `90 - radians`, `celsius < 273.15` and `metres / kilometres > 1`."""
    yield from _turns_in_degrees(context)
    yield from ratios_in_another_unit(context)
    if not any(op.number or op.factor for op in context.ops):
        return
    units, radians, declared = context.units, set[Op](), set(context.declared)
    for op in context.ops:
        if op in units and _is_angle(op, units, radians):
            radians.add(op)
        if _divides_by_a_turn(op, context) and op.operands[0] in radians and op.factor:
            site, advice = op.factor.site, messages.WRITE_TURN(radians=f"({_TURNS[360]})")
            yield context.warn(
                codes.NUMBER_IN_ANOTHER_UNIT, op, site, messages.TURN_OF_RADIANS(), advice
            )
        if op.operation not in _MEETING and not is_trigonometric(op):
            continue
        for constant in op.operands:
            number = constant.number.value if constant.number and not constant.unit else None
            if number is None or constant not in units or not math.isfinite(number):
                continue
            unit = units[constant]
            is_angle = is_trigonometric(op) or not radians.isdisjoint(op.operands)
            others = [units[operand] for operand in op.operands if operand is not constant]
            claim = _odd_angle(number, unit, is_angle)
            if others and not claim:
                claim = _odd_temperature(op, number, others[0])
                claim = claim or _odd_ratio(op, number, unit, unit in declared)
                claim = claim or _odd_hundred(op, number, unit)
            if claim:
                site = constant.site
                advice = if_meant(site, unit, str(constant.number))
                yield context.warn(codes.NUMBER_IN_ANOTHER_UNIT, constant, site, claim, advice)


def _divides_by_a_turn(op: Op, context: LintContext) -> bool:
    is_turn = op.factor is not None and op.factor.divides and op.factor.size == 360
    return is_turn and op not in context.readings.scales


def _turns_in_degrees(context: LintContext) -> Iterator[Lint]:
    """Warn of `cos(360 * t / period)`, and of the same product where radians are declared.

    A number such as π or 0.01745 may be what converts the product.
    """
    turns: dict[Op, Op] = {}
    converted = set[Op]()
    for op in context.ops:
        sources = op.operands[:1] if op.operation == "divide" else op.operands
        turn = next((turns[it] for it in sources if it in turns), None)
        if is_trigonometric(op) or (op.unit and _RADIANS.match(op.unit.text)):
            if turn and turn.factor and op in context.units:
                size, site = turn.factor.size, turn.factor.site
                claim = messages.TURN_IN_DEGREES(number=size)
                advice = messages.WRITE_TURN(radians=_TURNS[size])
                yield context.warn(codes.NUMBER_IN_ANOTHER_UNIT, op, site, claim, advice)
            elif not is_trigonometric(op):
                converted.add(op)  # An angle in radians, as in `360 * step`, stays one.
        elif op.unit and not op.operands:
            if not any(op.unit.dimension) and (op.number or op.unit.scale.powers):
                converted.add(op)
        elif _may_convert(op, context) or not converted.isdisjoint(op.operands):
            converted.add(op)
        elif op.factor and op.factor.size in _TURNS:
            turns[op] = op
        elif turn and (op.factor or op.operation in _CARRYING):
            turns[op] = turn


def _may_convert(op: Op, context: LintContext) -> bool:
    """Return whether the op may be a part of a conversion from degrees to radians."""
    if op.factor is None:
        return op.operation == "rescale" or op.operation in ("atan2", "function")
    is_read = op in context.readings.scales or op in context.readings.constants
    if op.factor.size in _TURNS:
        return is_read or op.factor.divides
    return op in context.readings.constants or bool(op.factor.size * 4 % 1)


def is_trigonometric(op: Op) -> bool:
    return op.operation == "function" and op.attribute in TRIGONOMETRY


def _is_angle(op: Op, units: Mapping[Op, Unit], radians: set[Op]) -> bool:
    """Return whether the op is an angle. As a unit the radian is 1, so only its origin tells."""
    if op.unit:
        return bool(_RADIANS.match(op.unit.text))
    if op.operation == "atan2" or op.operation == "function":
        return op.operation == "atan2" or op.attribute in ("asin", "acos", "atan")
    if op.operation in ("rescale", "scale") and _is_ratio(units[op.operands[0]], DEGREE):
        return not units[op].scale.powers
    is_kept = op.operation in _KEEPING or (op.factor and op.factor.size in (2, 0.5))
    is_kept = is_kept or (
        op.operation == "multiply"
        and not units[op].scale.powers
        and any(any(units[operand].dimension) for operand in op.operands)
    )
    return bool(is_kept) and not radians.isdisjoint(op.operands)


def _is_ratio(unit: Unit, scale: Scale) -> bool:
    return unit.scale == scale and not any(unit.dimension)


def _odd_angle(number: float, unit: Unit, is_angle: bool) -> Message | None:
    if is_angle and not (any(unit.dimension) or unit.scale.powers) and is_like_degrees(number):
        return messages.LIKE_DEGREES(number=number)
    quarters = abs(number) / (math.pi / 4)
    if _is_ratio(unit, DEGREE) and any(
        math.isclose(quarters, count, rel_tol=1e-3) for count in (1, 2, 4, 6, 8)
    ):
        return messages.LIKE_RADIANS(number=number)
    return None


def _odd_temperature(op: Op, number: float, unit: Unit) -> Message | None:
    """Describe a literal on the wrong temperature scale. Adding 273.15 has its own warning."""
    if unit.kind is not Kind.ABSOLUTE:
        return None
    is_bound = op.operation not in ("add", "subtract")
    is_kelvin = 200 < number < 500 and math.isclose(number % 1, 0.15, abs_tol=1e-4)
    if unit.offset and (is_kelvin or number == 273) and (is_bound or round(number) != 273):
        return messages.LIKE_KELVINS(number=number, unit=unit)
    is_zero = number == 0 and op.operation == "compare" and not op.is_guard
    is_zero &= op.attribute not in ("==", "!=")
    if not unit.offset and (is_zero or (is_bound and number < 0 and not op.is_guard)):
        return messages.LIKE_CELSIUS(number=number, unit=unit)
    return None


def _odd_ratio(op: Op, number: float, unit: Unit, is_declared: bool) -> Message | None:
    """Describe the 1 in `metres / kilometres > 1`, or in a percentage that is clipped to 1."""
    if any(unit.dimension) or not unit.scale.powers or op.operation in ("add", "subtract"):
        return None
    is_named = is_declared or unit.scale in (DEGREE, PERCENT)
    is_capped = unit.scale == PERCENT and op.operation == "minimum" and number == 1
    if is_capped or (not is_named and 0 < abs(number) <= 1):
        return messages.LIKE_RATIO(number=number, unit=unit)
    return None


def _odd_hundred(op: Op, number: float, unit: Unit) -> Message | None:
    """Describe the 100 in `100 - share`, where the share was converted from a percentage."""
    if number != 100 or not _is_ratio(unit, UNSCALED):
        return None
    sources = [it.unit for it in behind([op]) if it.unit and it.is_annotated]
    is_converted = bool(sources) and all(_is_ratio(it, PERCENT) for it in sources)
    return messages.LIKE_PERCENT() if is_converted else None
