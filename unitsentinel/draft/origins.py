"""What can be seen of a step's unit before anything is solved."""

from collections.abc import Callable

from unitsentinel.draft.values import Step
from unitsentinel.units.unit import Kind

_PLAIN_RESULT = {"compare", "function", "exp", "log", "sigmoid", "softmax", "sign", "atan2"}
_FURTHEST = 200


def is_measured(step: Step) -> bool:
    """Whether a declared unit may reach it. Arithmetic on plain numbers alone gives none."""
    return _is_reached(step, _has_measure, lambda it: it.unit or it.operation in _PLAIN_RESULT)


def is_shifted(step: Step) -> bool:
    """Whether it may be computed from a temperature in °C or °F."""
    return _is_reached(step, lambda it: bool(it.unit and it.unit.offset), lambda it: it.unit)


def is_reading(step: Step) -> bool:
    """Whether it is surely an absolute temperature, as it was declared."""
    unit = original(step).unit
    return unit is not None and unit.kind is Kind.ABSOLUTE


def uses(step: Step, other: Step) -> bool:
    """Whether it may be computed from the other."""
    return _is_reached(step, lambda it: it is other, lambda it: it.serial < other.serial)


def _has_measure(step: Step) -> bool:
    return bool(step.unit and (any(step.unit.dimension) or step.unit.scale.powers))


def _is_reached(
    step: Step, is_sought: Callable[[Step], bool], is_end: Callable[[Step], object]
) -> bool:
    pending, seen = [step], {step}
    while pending and len(seen) < _FURTHEST:
        step = pending.pop()
        if is_sought(step):
            return True
        if not is_end(step):
            pending += [it for it in step.operands if it not in seen]
            seen.update(step.operands)
    return bool(pending)


def original(step: Step) -> Step:
    """What the step is a plain copy of."""
    while step.operation == "identity" and step.unit is None:
        step = step.operands[0]
    return step
