"""Comparing loaded values, which must then have one unit."""

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.columns import operand, raises
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Text,
    Value,
    sequence,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import steps
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Number, Op, Unknown

_OF_QUANTITIES = (
    Reason.MAY_BE_VIEW,
    Reason.MISALIGNED_COLUMNS,
    Reason.MIXED_COLUMNS,
    Reason.OPEN_COLUMNS,
    Reason.ROW_OR_TABLE,
    Reason.ROWS_OR_COLUMNS,
    Reason.UNKNOWN_RANK,
    Reason.UNORDERED_COLUMNS,
)
"""The reasons for which the unit of a part of an array or a table is not known."""


def condition(run: Run, site: At) -> Op:
    """Return a plain value of which nothing more is followed."""
    return run.draft.constant("condition", run.draft.one, site)


def compared(run: Run, left: Value | None, right: Value | None, relation: str, site: At) -> Value:
    """The result is plain. Anything but a number beside a quantity makes the verdict unknown."""
    if left is None or right is None or raises((left, right)):
        return condition(run, site)
    if expression := steps.operated(relation, (left, right), site):
        return expression
    if Text in (type(left), type(right)):
        return _compared_with_text(run, left, right, relation, site)
    if (ones := _listed(left)) and (others := _listed(right)):
        # Tuples are compared as far as the shorter one goes.
        left, right = sequence(ones[: len(others)]), sequence(others[: len(ones)])
    is_numeric = all(isinstance(it, Op | Number | Unknown | Columns) for it in (left, right))
    if not is_numeric and not any(
        has_measure(it) or isinstance(it, Columns) for it in (left, right)
    ):
        return condition(run, site)

    def single(one: Value, other: Value) -> Value:
        if raises((one, other)):
            return condition(run, site)
        one, other = (condition(run, site) if it in run.chances else it for it in (one, other))
        if Text in (type(one), type(other)):
            return _compared_with_text(run, one, other, relation, site)
        if isinstance(one, Unknown) and isinstance(other, Unknown):
            for lost in filter(_has_lost_a_unit, (one, other)):
                run.count(lost)
        return run.draft.compare(operand(one, site), operand(other, site), relation, site)

    result = run.table.each(single, (left, right), site)
    return (
        result if isinstance(result, Op | Columns) else run.draft.term(operand(result, site), site)
    )


def require_agreement(run: Run, joined: Value, site: At) -> None:
    """Hold the values of a join to one unit, even if nothing uses it."""
    loaded = run.load(joined, site)
    if isinstance(loaded, Columns):
        for entry in loaded.items.values():
            require_agreement(run, entry, site)
    elif isinstance(loaded, Unknown) and _has_lost_a_unit(loaded):
        run.count(loaded)
    elif isinstance(loaded, Op) and original(loaded).operation == "equate":
        run.draft.op("identity", (loaded,), site)
        run.heap.merges.confirm_joins(loaded)


def _listed(value: Value) -> list[Value] | None:
    is_sequence = isinstance(value, Columns) and value.layout is Layout.SEQUENCE
    return value.positions if isinstance(value, Columns) and is_sequence else None


def _has_lost_a_unit(unknown: Unknown) -> bool:
    """Return whether it is made from quantities, unlike a value that is only read from a file."""
    return unknown.has_quantity or unknown.reason in _OF_QUANTITIES


def _compared_with_text(run: Run, left: Value, right: Value, relation: str, site: At) -> Op:
    """What a date's method gives may be a number, so only a known string is safe beside a unit."""
    text, other = (left, right) if isinstance(left, Text) else (right, left)
    is_string = isinstance(text, Text) and text.value is not None and relation in ("==", "!=")
    if has_measure(other) and not is_string:
        run.count(Unknown(Reason.NOT_A_NUMBER, site.part(text is right) or site))
    return condition(run, site)
