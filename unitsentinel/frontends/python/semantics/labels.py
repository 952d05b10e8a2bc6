"""The index of a pandas table or series. It is kept for each column, and passes to results."""

import itertools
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


def is_passed_on(column: Value) -> bool:
    """Return whether it is a column with no declared unit, such as one of text, as it was given."""
    if not isinstance(column, Unknown) or column.is_changed or column.beside:
        return False
    return column.reason is Reason.UNDECLARED and bool(column.subject)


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
    labels = _labels(run, value)
    label = labels[0] if len(labels) == 1 else None
    return None if label and label.is_grouping else label


def _labels(run: Run, value: Value | None) -> list[Label | None]:
    """Return each index that the value's rows may have. None stands for one that is not known."""
    pending, labels = _columns(value) if run.labels else [], dict[Label | None, None]()
    seen, has_array, has_choice = set(pending), False, False
    while pending and len(seen) < _FURTHEST:
        op = pending.pop()
        if op in run.labels:
            labels[run.labels[op]] = None
        elif op.scalar:
            continue
        elif _is_bare(op):
            has_array = True
        elif op.operation in (None, "call", "assume", "opaque"):
            labels[None] = None
        else:
            has_choice |= op.operation == "equate"
            pending += [it for it in op.operands if it not in seen]
            seen.update(op.operands)
    return [*labels, None] if pending or (has_array and has_choice) else list(labels)


def _is_bare(op: Op) -> bool:
    """Return whether it is surely an array of numpy's, which takes the index of what it meets."""
    return (
        op.library == "numpy"
        and (op.operation is None or op.operation == "identity")
        and (op.operation is None or op.operands[0].library == "pandas")
    )


def index_values(run: Run, value: Value, site: At) -> Value:
    label = label_of(run, value)
    return label.values if label else Unknown(Reason.UNDECLARED_INDEX, site)


def look_up(run: Run, holder: Value, rows: Value, site: At) -> None:
    """Labels, as in `loc[start:stop]`, must have the unit of the index."""
    listed = rows.items.values() if isinstance(rows, Columns) else (rows,)
    for bound in (rows.start, rows.stop) if isinstance(rows, Span) else listed:
        if isinstance(bound, Op) and is_measured(bound):
            index = run.table.flat(index_values(run, holder, site), site)
            run.draft.compare(operand(index, site), bound, "==", site)


def align(run: Run, left: Value, right: Value, site: At) -> None:
    """pandas matches the rows of two operands by their labels, so these must have one unit."""
    if not run.labels:
        return
    ones, others = (_known_values(run, it) for it in (left, right))
    for one, other in itertools.product(ones, others):
        if one not in others and other not in ones:
            run.draft.compare(one, other, "==", At(site.source, site.node))


def require_one_index(run: Run, value: Value, site: At) -> None:
    """Rows that come from several tables are ordered by their labels, which must have one unit."""
    for one, other in itertools.pairwise(_known_values(run, value)):
        run.draft.compare(one, other, "<", site)


def is_index(run: Run, value: Op) -> bool:
    """Return whether it is the index of some table, and not a column."""
    return any(it and it.values is value for it in run.labels.values())


def _known_values(run: Run, value: Value) -> list[Op]:
    labels = (it for it in _labels(run, value) if it and not it.is_grouping)
    return list(dict.fromkeys(it.values for it in labels if isinstance(it.values, Op)))


def _columns(value: Value | None) -> list[Op]:
    columns = value.items.values() if is_table(value) else [value]
    return [it for it in columns if isinstance(it, Op)]
