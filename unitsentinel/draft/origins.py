"""What can be seen of a step's unit before anything is solved."""

from collections.abc import Callable, Collection

from unitsentinel.draft.values import Step
from unitsentinel.units.unit import Unit

_PLAIN_RESULT = {"compare", "function", "exp", "log", "sigmoid", "softmax", "sign", "atan2"}
_FURTHEST = 200


def is_measured(step: Step) -> bool:
    """Whether a declared unit may reach it. Arithmetic on plain numbers alone gives none."""
    return _is_reached(step, lambda it: any(it.dimension) or bool(it.scale.powers), _PLAIN_RESULT)


def is_shifted(step: Step) -> bool:
    """Whether it may be computed from a temperature in °C or °F."""
    return _is_reached(step, lambda it: bool(it.offset), ())


def _is_reached(step: Step, is_sought: Callable[[Unit], bool], ends: Collection[str]) -> bool:
    pending, seen = [step], {step}
    while pending and len(seen) < _FURTHEST:
        step = pending.pop()
        if step.unit and is_sought(step.unit):
            return True
        if not step.unit and step.operation not in ends:
            pending += [it for it in step.operands if it not in seen]
            seen.update(step.operands)
    return bool(pending)


def original(step: Step) -> Step:
    """What the step is a plain copy of."""
    while step.operation == "identity" and step.unit is None:
        step = step.operands[0]
    return step
