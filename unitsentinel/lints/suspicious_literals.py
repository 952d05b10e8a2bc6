"""Bare numbers that take the unit beside them, but whose size belongs to another."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from unitsentinel.ir.values import Op
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Kind, Unit

TRIGONOMETRY = ("sin", "cos", "tan")

_MEETING = {"add", "subtract", "compare", "remainder", "minimum", "maximum", "function"}
_KEEPING = {"identity", "negate", "abs", "select", "equate", "mean", "diff", "weighted-sum"}
_KEEPING |= _MEETING - {"compare", "function"}
_RADIANS = re.compile(r"rad(ians?)?\b")
_DEGREE = read_scale("1/180*pi")
_PERCENT = read_scale("1/100")


def is_like_degrees(number: float) -> bool:
    return 15 <= abs(number) <= 720 and number % 15 == 0


def telltales(ops: Sequence[Op], units: Mapping[Op, Unit]) -> Iterator[tuple[Op, str]]:
    """Each such constant, and what is odd about it."""
    if not any(it.number for it in ops):
        return
    radians, declared = set[Op](), {it.unit for it in ops if it.unit}
    for op in ops:
        if op in units and _is_in_radians(op, units, radians):
            radians.add(op)
        if op.operation not in _MEETING or (
            op.operation == "function" and not is_trigonometric(op)
        ):
            continue
        for constant in op.operands:
            number = constant.number.value if constant.number and not constant.unit else None
            if number is None or constant not in units or not math.isfinite(number):
                continue
            unit, is_angle = (
                units[constant],
                is_trigonometric(op) or not radians.isdisjoint(op.operands),
            )
            others = [units[it] for it in op.operands if it is not constant]
            odd = _of_angle(number, unit, is_angle) or (
                others
                and (
                    _of_temperature(op, number, others[0])
                    or _of_ratio(op, number, unit, unit in declared)
                )
            )
            if odd:
                yield constant, odd


def is_trigonometric(op: Op) -> bool:
    return op.operation == "function" and op.attribute in TRIGONOMETRY


def _is_in_radians(op: Op, units: Mapping[Op, Unit], radians: set[Op]) -> bool:
    """As a unit the radian is 1, so only where a value comes from tells that it is an angle."""
    if op.unit:
        return bool(_RADIANS.match(op.unit.text))
    if op.operation == "atan2" or op.operation == "function":
        return op.operation == "atan2" or op.attribute in ("asin", "acos", "atan")
    if op.operation in ("rescale", "scale") and _is(units[op.operands[0]], _DEGREE):
        return not units[op].scale.powers
    is_kept = op.operation in _KEEPING or (op.factor and op.factor.size in (2, 0.5))
    is_kept = is_kept or (
        op.operation == "multiply"
        and not units[op].scale.powers
        and any(any(units[it].dimension) for it in op.operands)
    )
    return bool(is_kept) and not radians.isdisjoint(op.operands)


def _is(unit: Unit, scale: object) -> bool:
    return unit.scale == scale and not any(unit.dimension)


def _of_angle(number: float, unit: Unit, is_angle: bool) -> str | None:
    if is_angle and not (any(unit.dimension) or unit.scale.powers) and is_like_degrees(number):
        return f"{number:g} looks like degrees, but is read as radians"
    quarters = abs(number) / (math.pi / 4)
    if _is(unit, _DEGREE) and any(
        math.isclose(quarters, it, rel_tol=1e-3) for it in (1, 2, 4, 6, 8)
    ):
        return f"{number:g} looks like radians, but is read as degrees"
    return None


def _of_temperature(op: Op, number: float, unit: Unit) -> str | None:
    """Adding 273.15 itself is either a conversion or a needless one."""
    if unit.kind is not Kind.ABSOLUTE:
        return None
    is_bound = op.operation not in ("add", "subtract")
    is_kelvin = 200 < number < 500 and math.isclose(number % 1, 0.15, abs_tol=1e-4)
    if unit.offset and (is_kelvin or number == 273) and (is_bound or round(number) != 273):
        return f"{number:g} looks like kelvins, but is read as {unit}"
    is_zero = number == 0 and op.operation == "compare" and not op.is_guard
    is_zero &= op.attribute not in ("==", "!=")
    if not unit.offset and (is_zero or (is_bound and number < 0 and not op.is_guard)):
        return f"{number:g} looks like °C, but is read as {unit}, which is never below zero"
    return None


def _of_ratio(op: Op, number: float, unit: Unit, is_declared: bool) -> str | None:
    """Such as `metres / kilometres > 1`, or a percentage that is clipped to 1."""
    if any(unit.dimension) or not unit.scale.powers or op.operation in ("add", "subtract"):
        return None
    is_named = is_declared or unit.scale in (_DEGREE, _PERCENT)
    is_capped = unit.scale == _PERCENT and op.operation == "minimum" and number == 1
    if is_capped or (not is_named and 0 < abs(number) <= 1):
        return f"{number:g} looks like a plain ratio, but is read as {number:g} {unit}"
    return None


def mixed_counts(ops: Sequence[Op], units: Mapping[Op, Unit]) -> Iterator[Op]:
    """Ratios that are cut to a whole number while they hold a scale, as `seconds // ms` is."""
    named = {
        UNSCALED,
        _DEGREE,
        _PERCENT,
        *(it.unit.scale for it in ops if it.unit and not any(it.unit.dimension)),
    }
    for op in ops:
        if op.operation in ("floor", "ceil"):
            unit = units[op]
            if not any(unit.dimension) and unit.scale not in named:
                yield op
