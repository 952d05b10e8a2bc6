"""Bare numbers that take the unit beside them, but whose size belongs to another."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from unitsentinel.draft.values import Step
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


def telltales(steps: Sequence[Step], units: Mapping[Step, Unit]) -> Iterator[tuple[Step, str]]:
    """Each such constant, and what is odd about it."""
    if not any(it.number for it in steps):
        return
    radians, declared = set[Step](), {it.unit for it in steps if it.unit}
    for step in steps:
        if step in units and _is_in_radians(step, units, radians):
            radians.add(step)
        if step.operation not in _MEETING or (
            step.operation == "function" and not is_trigonometric(step)
        ):
            continue
        for constant in step.operands:
            number = constant.number.value if constant.number and not constant.unit else None
            if number is None or constant not in units or not math.isfinite(number):
                continue
            unit, is_angle = (
                units[constant],
                is_trigonometric(step) or not radians.isdisjoint(step.operands),
            )
            others = [units[it] for it in step.operands if it is not constant]
            odd = _of_angle(number, unit, is_angle) or (
                others
                and (
                    _of_temperature(step, number, others[0])
                    or _of_ratio(step, number, unit, unit in declared)
                )
            )
            if odd:
                yield constant, odd


def is_trigonometric(step: Step) -> bool:
    return step.operation == "function" and step.attribute in TRIGONOMETRY


def _is_in_radians(step: Step, units: Mapping[Step, Unit], radians: set[Step]) -> bool:
    """As a unit the radian is 1, so only where a value comes from tells that it is an angle."""
    if step.unit:
        return bool(_RADIANS.match(step.unit.text))
    if step.operation == "atan2" or step.operation == "function":
        return step.operation == "atan2" or step.attribute in ("asin", "acos", "atan")
    if step.operation in ("rescale", "scale") and _is(units[step.operands[0]], _DEGREE):
        return not units[step].scale.powers
    is_kept = step.operation in _KEEPING or (step.factor and step.factor.size in (2, 0.5))
    is_kept = is_kept or (
        step.operation == "multiply"
        and not units[step].scale.powers
        and any(any(units[it].dimension) for it in step.operands)
    )
    return bool(is_kept) and not radians.isdisjoint(step.operands)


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


def _of_temperature(step: Step, number: float, unit: Unit) -> str | None:
    """Adding 273.15 itself is either a conversion or a needless one."""
    if unit.kind is not Kind.ABSOLUTE:
        return None
    is_bound = step.operation not in ("add", "subtract")
    is_kelvin = 200 < number < 500 and math.isclose(number % 1, 0.15, abs_tol=1e-4)
    if unit.offset and (is_kelvin or number == 273) and (is_bound or round(number) != 273):
        return f"{number:g} looks like kelvins, but is read as {unit}"
    is_zero = number == 0 and step.operation == "compare" and not step.is_guard
    is_zero &= step.attribute not in ("==", "!=")
    if not unit.offset and (is_zero or (is_bound and number < 0 and not step.is_guard)):
        return f"{number:g} looks like °C, but is read as {unit}, which is never below zero"
    return None


def _of_ratio(step: Step, number: float, unit: Unit, is_declared: bool) -> str | None:
    """Such as `metres / kilometres > 1`, or a percentage that is clipped to 1."""
    if any(unit.dimension) or not unit.scale.powers or step.operation in ("add", "subtract"):
        return None
    is_named = is_declared or unit.scale in (_DEGREE, _PERCENT)
    is_capped = unit.scale == _PERCENT and step.operation == "minimum" and number == 1
    if is_capped or (not is_named and 0 < abs(number) <= 1):
        return f"{number:g} looks like a plain ratio, but is read as {number:g} {unit}"
    return None


def mixed_counts(steps: Sequence[Step], units: Mapping[Step, Unit]) -> Iterator[Step]:
    """Ratios that are cut to a whole number while they hold a scale, as `seconds // ms` is."""
    named = {
        UNSCALED,
        _DEGREE,
        _PERCENT,
        *(it.unit.scale for it in steps if it.unit and not any(it.unit.dimension)),
    }
    for step in steps:
        if step.operation in ("floor", "ceil"):
            unit = units[step]
            if not any(unit.dimension) and unit.scale not in named:
                yield step
