"""The conflicts that rest on a guess about code in which nobody wrote `Annotated`.

Such code may keep different quantities in one variable or one dict, and choose between them by a
mode. The checker gives each value one unit, so a conflict there is no proof of a bug.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.ir.arithmetic import POSITION, TALLY
from unitsentinel.ir.quantity_objects import held, is_object
from unitsentinel.ir.values import Condition, Op, Unknown


def guesses(core: Sequence[Op], ops: Sequence[Op], *, is_of_scale: bool) -> dict[Op, Unknown]:
    """Return the ops to give up if the conflict with this core is not certain, each with why."""
    if any(op.is_annotated and not (op.provenance or is_object(op)) for op in core):
        return {}
    core = list(dict.fromkeys(core))
    uses = Counter(it for op in core for it in dict.fromkeys(op.operands) if _is_undeclared(it))
    inferred = [op for op, count in uses.items() if count > 1]
    found = (
        _of_entries(inferred, ops),
        _of_modes(inferred, core),
        _of_joins(inferred, core),
        _of_plain_numbers(core),
        _of_objects(core) if is_of_scale else (),
    )
    return next((it for it in map(dict, found) if it), {})


def _is_undeclared(op: Op) -> bool:
    return op.unit is None and op.operation in (None, "opaque")


def _is_count(op: Op) -> bool:
    is_plain = op.unit is not None and op.unit.text == "1" and not op.is_annotated
    return is_plain or (op.operation == "function" and op.attribute in (TALLY, POSITION))


def _of_entries(inferred: Sequence[Op], ops: Sequence[Op]) -> Iterator[tuple[Op, Unknown]]:
    """One op stands for all the entries of `**kwargs`, though each may have its own unit."""
    for entries in (op for op in inferred if op.is_any_entry):
        doubt = Unknown(Reason.MIXED_ENTRIES, entries.site, str(entries.name))
        yield from ((op, doubt) for op in ops if entries in op.operands)


def _of_modes(inferred: Sequence[Op], core: Sequence[Op]) -> Iterator[tuple[Op, Unknown]]:
    """A value with no declared unit is wanted in one unit here, and in another on another branch."""
    for value in inferred:
        users = [op for op in core if value in op.operands]
        if any(_exclude(a.condition, b.condition) for a, b in itertools.combinations(users, 2)):
            doubt = Unknown(Reason.UNIT_BY_BRANCH, users[-1].site)
            yield from ((op, doubt) for op in users)


def _exclude(one: Condition | None, other: Condition | None) -> bool:
    """Return whether code under one never runs together with code under the other."""
    sides = {(id(it.site), it.holds) for it in _enclosing(one)}
    return any((id(it.site), not it.holds) in sides for it in _enclosing(other))


def _enclosing(condition: Condition | None) -> Iterator[Condition]:
    while condition:
        yield condition
        condition = condition.outer


def _of_joins(inferred: Sequence[Op], core: Sequence[Op]) -> Iterator[tuple[Op, Unknown]]:
    """Values meet whose units are only inferred, or that are too unlike to be one quantity."""
    joins = [op for op in core if op.operation == "equate"]
    if inferred or any(map(_is_count, core)) or any(map(_is_assorted, joins)):
        yield from ((op, Unknown(Reason.UNIT_BY_BRANCH, op.site)) for op in joins)


def _is_assorted(join: Op) -> bool:
    units = (held(op).unit for op in join.operands)
    return len({unit.dimension for unit in units if unit}) > 2


def _of_plain_numbers(core: Sequence[Op]) -> Iterator[tuple[Op, Unknown]]:
    """Whole minutes may count steps, and `float | Quantity[u.kg]` may be a plain number."""
    stated = [op.provenance for op in core if op.provenance]
    is_counted = any(it.is_whole for it in stated) and any(map(_is_count, core))
    is_plain = any(it.may_be_plain for it in stated) and any(
        op.unit and op.unit.text == "1" for op in core
    )
    if is_counted or is_plain:
        last = [op for op in core if op.operands][-1]
        yield last, Unknown(Reason.MAY_BE_PLAIN, last.site)


def _of_objects(core: Sequence[Op]) -> Iterator[tuple[Op, Unknown]]:
    """Any unit of the dimension will do here, and it is not known which the quantity holds."""
    for op in core:
        is_converting = op.unit and is_object(op) and not held(op).is_certain
        if is_converting and any(is_object(it) and not held(it).unit for it in op.operands):
            yield op, Unknown(Reason.UNKNOWN_HELD_UNIT, op.site)
