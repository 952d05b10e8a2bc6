"""The index of a pandas table or series. It is kept for each column, and passes to results."""

from typing import TypeGuard

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Key, Layout
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import INDEX, Columns, Span, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Label, Run
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Op, Unknown

_FURTHEST = 500


def is_table(value: Value | None) -> TypeGuard[Columns]:
    return isinstance(value, Columns) and value.layout is Layout.NAMED and value.has_rows


def labelled(run: Run, value: Value, label: Label | None, site: At) -> Value:
    """Return a copy that has this index, or with None, an index that is not known."""

    def column(entry: Value, name: Key | None) -> Value:
        if isinstance(entry, Op):
            entry = run.draft.copy(entry, site)
            run.labels[entry], run.headings[entry] = label, name
        return entry

    if not is_table(value):
        return column(value, None)
    old = label_of(run, value)
    declared = INDEX if old and old.values is value.items.get(INDEX) else None
    return value.like({key: column(it, key) for key, it in value.items.items() if key != declared})


def grouping(run: Run, value: Value | None) -> Label | None:
    """For what `groupby` gives, return the index that its groups will have."""
    labels = (run.labels.get(it) for it in _columns(value))
    return next((it for it in labels if it and it.is_grouping), None)


def label_of(run: Run, value: Value | None) -> Label | None:
    """Return the index of the columns that the value is computed from, if they agree."""
    pending, labels = _columns(value) if run.labels else [], set[Label | None]()
    seen = set(pending)
    while pending and len(seen) < _FURTHEST:
        op = pending.pop()
        if op in run.labels:
            labels.add(run.labels[op])
        elif op.operation in (None, "call", "assume", "opaque"):
            if not op.scalar:
                labels.add(None)
        else:
            pending += [it for it in op.operands if it not in seen]
            seen.update(op.operands)
    label = labels.pop() if len(labels) == 1 and not pending else None
    return None if label and label.is_grouping else label


def index_values(run: Run, value: Value, site: At) -> Value:
    label = label_of(run, value)
    return label.values if label else Unknown(Reason.UNDECLARED_INDEX, site)


def look_up(run: Run, holder: Value, rows: Value, site: At) -> None:
    """Labels, as in `loc[start:stop]`, must have the unit of the index."""
    for bound in (rows.start, rows.stop) if isinstance(rows, Span) else (rows,):
        if isinstance(bound, Op) and is_measured(bound):
            index = run.table.flat(index_values(run, holder, site), site)
            run.draft.compare(operand(index, site), bound, "==", site)


def align(run: Run, left: Value, right: Value, site: At) -> None:
    """pandas matches the rows of two operands by their labels, so these must have one unit."""
    if not run.labels or any(isinstance(it, Op) and it.scalar for it in (left, right)):
        return
    one, other = label_of(run, left), label_of(run, right)
    if (
        one
        and other
        and isinstance(one.values, Op)
        and isinstance(other.values, Op)
        and one.values is not other.values
    ):
        run.draft.compare(one.values, other.values, "==", At(site.source, site.node))


def _columns(value: Value | None) -> list[Op]:
    columns = value.items.values() if is_table(value) else [value]
    return [it for it in columns if isinstance(it, Op)]
