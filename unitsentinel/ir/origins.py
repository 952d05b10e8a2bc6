"""What can be seen of an op's unit before anything is solved."""

import operator
from collections.abc import Callable, Iterable

from unitsentinel.ir.values import Op
from unitsentinel.units.unit import Kind

_PLAIN_RESULT = {"compare", "function", "exp", "log", "sigmoid", "softmax", "sign", "atan2"}
_FURTHEST = 200


def is_measured(op: Op) -> bool:
    """Whether a declared unit may reach it. Arithmetic on plain numbers alone gives none."""
    return _is_reached(op, _has_measure, lambda it: it.unit or it.operation in _PLAIN_RESULT)


def may_have_unit(op: Op) -> bool:
    """Whether anything but bare numbers and counts may reach it."""

    def is_source(it: Op) -> bool:
        is_open = it.unit is None and not (it.operands or it.number)
        return is_open or it.is_annotated or _has_measure(it)

    return _is_reached(op, is_source, lambda it: False)


def is_shifted(op: Op) -> bool:
    """Whether it may be computed from a temperature in °C or °F."""
    return bool(op.unit.offset) if op.unit else op.follows_offset


def is_reading(op: Op) -> bool:
    """Whether it is surely an absolute temperature, as it was declared."""
    unit = original(op).unit
    return unit is not None and unit.kind is Kind.ABSOLUTE


def uses(op: Op, other: Op) -> bool:
    """Whether it may be computed from the other."""
    return _is_reached(op, lambda it: it is other, lambda it: it.serial < other.serial)


def _has_measure(op: Op) -> bool:
    return bool(op.unit and (any(op.unit.dimension) or op.unit.scale.powers))


def _is_reached(op: Op, is_sought: Callable[[Op], bool], is_end: Callable[[Op], object]) -> bool:
    pending, seen = [op], {op}
    while pending and len(seen) < _FURTHEST:
        op = pending.pop()
        if is_sought(op):
            return True
        if not is_end(op):
            pending += [it for it in op.operands if it not in seen]
            seen.update(op.operands)
    return bool(pending)


def original(op: Op) -> Op:
    """What the op is a plain copy of."""
    while op.operation == "identity" and op.unit is None:
        op = op.operands[0]
    return op


def behind(ops: Iterable[Op]) -> list[Op]:
    """Return the ops and all that they are computed from, in the order in which they were made."""
    reached = set(ops)
    pending = list(reached)
    while pending:
        for operand in pending.pop().operands:
            if operand not in reached:
                reached.add(operand)
                pending.append(operand)
    return sorted(reached, key=operator.attrgetter("serial"))
