"""One index on an array with columns, whose number of axes is not known.

`x[0]` is read as the first column of a single row. If the code then indexes that or iterates over
it, it cannot have been a number, so `x` has rows after all.
"""

import functools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.snapshots import Snapshot
from unitsentinel.frontends.python.domain.values import (
    Axes,
    Columns,
    Span,
    Value,
    integer,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.values import Op, Unknown

_FURTHEST = 50


def guessed(
    run: Run, snapshot: Snapshot, holder: Value, index: Value, result: Value, site: At
) -> Value:
    """Return the result of a subscript, and note if the index may as well have picked rows."""
    array = snapshot.load(holder)
    if not isinstance(array, Columns) or array.layout is not Layout.LAST:
        return result
    if array.has_rows:
        is_single = integer(index) is not None or (isinstance(index, Span) and index.step)
        return _doubted(run, snapshot, result, site) if array.may_be_row and is_single else result
    is_many = isinstance(index, Span | Columns)
    if result is array or not (is_many or integer(index) is not None):
        return result
    noted = functools.partial(as_guess, run, snapshot, holder, site=site, is_many=is_many)
    return result.map(noted) if isinstance(result, Columns) else noted(result)


def _doubted(run: Run, snapshot: Snapshot, rows: Value, site: At) -> Value:
    """Return a view of rows that may really be columns, so that they prove no conflict."""
    if isinstance(rows, Columns):
        return rows.map(lambda it: _doubted(run, snapshot, it, site))
    if not isinstance(rows, Op):
        return rows
    view = snapshot.alias(run.draft.copy(rows, site), rows)
    view.doubt = Unknown(Reason.ROWS_OR_COLUMNS, site)
    return view


def as_guess(
    run: Run, snapshot: Snapshot, holder: Value, column: Value, site: At, *, is_many: bool = False
) -> Value:
    """Return a view of a column of the holder, in whose place there may be one row or many."""
    array = snapshot.load(holder)
    if not (isinstance(column, Op) and isinstance(array, Columns)) or column.scalar:
        return column
    guess = snapshot.alias(run.draft.copy(column, site), column)
    run.guesses[guess] = holder, attrs.evolve(array, has_rows=is_many)
    return guess


def as_array_of_one_column(run: Run, value: Value, site: At) -> Value:
    """Return a value that the code takes for many numbers, which such a column cannot be."""
    content = run.heap.content(value, site) if run.guesses else None
    if isinstance(content, Op) and _is_guess(run, content):
        return run.count(Unknown(Reason.ROWS_OR_COLUMNS, site))
    return value


def as_rows(run: Run, value: Value, site: At, index: Value | None = None) -> Value:
    """Return what a value is, given that the code iterates over it or gives it this index."""
    if not run.guesses:
        return value
    content = run.heap.content(value, site)
    is_slice = isinstance(content, Columns) and content.layout is Layout.LOOSE
    if isinstance(content, Columns) and is_slice and isinstance(index, Axes):
        content = run.heap.content(next(iter(content.items.values()), content), site)
    if not isinstance(content, Op) or not _is_guess(run, content):
        return value
    if content in run.guesses:
        (holder, rows), snapshot = run.guesses[content], run.snapshot(site)
        now = snapshot.load(holder)
        if isinstance(now, Columns) and now.items == rows.items and rows.has_rows == is_slice:
            return snapshot.shared(rows, is_array=True)
    return Unknown(Reason.ROWS_OR_COLUMNS, site)


def _is_guess(run: Run, op: Op) -> bool:
    """Return whether it is computed from such columns, and from no other array."""
    pending, seen = [op], {op}
    while pending and len(seen) < _FURTHEST:
        if (op := pending.pop()) in run.guesses or op.scalar or op.number:
            continue
        if not op.operands or op.operation in ("call", "assume"):
            return False
        pending += [it for it in op.operands if it not in seen]
        seen.update(op.operands)
    return not pending and not run.guesses.keys().isdisjoint(seen)
