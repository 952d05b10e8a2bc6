"""The index of a pandas table or series. It is kept for each column, and passes to results."""

from unitsentinel.frontends.python.counts import has_measure
from unitsentinel.frontends.python.frames import Run
from unitsentinel.frontends.python.objects import INDEX, Label, Span
from unitsentinel.frontends.python.operators import compared
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.values import Columns, Layout, Op, Unknown, Value

_FURTHEST = 500


def is_table(value: Value) -> bool:
    return isinstance(value, Columns) and value.layout is Layout.NAMED and value.has_rows


def labelled(run: Run, value: Value, label: Label | None, site: At) -> Value:
    """A copy that has this index, or with None, one that is not known."""

    def column(entry: Value, name: object) -> Value:
        if isinstance(entry, Op):
            entry = run.draft.copy(entry, site)
            run.labels[entry] = label
            run.headings[entry] = name
        return entry

    if not is_table(value):
        return column(value, None)
    old = label_of(run, value)
    declared = INDEX if old and old.values is value.items.get(INDEX) else None
    return value.like({key: column(it, key) for key, it in value.items.items() if key != declared})


def grouping(run: Run, value: Value) -> Label | None:
    """If it is what `groupby` gives, the index that its groups will have."""
    for column in _columns(value):
        if (label := run.labels.get(column)) and label.is_grouping:
            return label
    return None


def label_of(run: Run, value: Value) -> Label | None:
    """That of the columns that it is computed from, if they agree."""
    pending, found = _columns(value) if run.labels else [], set[Label | None]()
    seen = set(pending)
    while pending and len(seen) < _FURTHEST:
        step = pending.pop()
        if step in run.labels:
            found.add(run.labels[step])
        elif step.operation in (None, "call", "assume", "opaque"):
            found.update([None] * (not step.scalar))
        else:
            pending += [it for it in step.operands if it not in seen]
            seen.update(step.operands)
    label = found.pop() if len(found) == 1 and not pending else None
    return None if label and label.is_grouping else label


def index_values(run: Run, value: Value, site: At) -> Value:
    if label := label_of(run, value):
        return label.values
    reason = (
        f"the index in `{site.text()}` has no declared unit; use `set_index`, or declare it among "
        f'a table\'s columns, as in `{{"{INDEX}": "s"}}`'
    )
    return Unknown(reason, site, "undeclared-index")


def look_up(run: Run, holder: Value, rows: Value, site: At) -> None:
    """Labels, as in `loc[start:stop]`, must have the unit of the index."""
    for bound in (rows.start, rows.stop) if isinstance(rows, Span) else (rows,):
        if has_measure(bound):
            compared(run, index_values(run, holder, site), bound, "==", site)


def _columns(value: Value) -> list[Op]:
    found = value.items.values() if is_table(value) else [value]
    return [it for it in found if isinstance(it, Op)]
