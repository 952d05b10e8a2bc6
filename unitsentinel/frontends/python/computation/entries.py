"""Reading and writing the entries of dicts, objects, tables and arrays by their keys."""

import attrs

from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.opaque import frozen
from unitsentinel.frontends.python.computation.values import (
    COLUMNAR,
    Items,
    Record,
    Ref,
    Shape,
    Slot,
    UnfollowedError,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Path, Sort, same_rows

_COLUMN_FORMS = {Shape.TABLE: Form.SERIES, Shape.MATRIX: Form.ARRAY}


def column_form(record: Record) -> Form:
    if record.shape is Shape.MATRIX and record.others:
        return record.others.form
    return _COLUMN_FORMS.get(record.shape, Form.SCALAR)


def new_input(frame: Frame, path: Path, form: Form, site: At, sort: Sort = Sort.OTHER) -> Expr:
    is_number = path in frame.reading.measured and form is not Form.SEQUENCE
    return frame.make.new("input", (), site, path, form, Sort.NUMBER if is_number else sort)


def entry(frame: Frame, record: Record, key: Key, site: At) -> Value:
    """Return what is stored under a key. A column is then a function of a row, with no rows."""
    if key in record.entries:
        return record.entries[key]
    if (source := record.others) is None:
        raise UnfollowedError
    while source.operation == "without":
        if key in source.detail:
            raise UnfollowedError
        source = source.operands[0]
    form = column_form(record)
    if source.operation == "input":
        given = new_input(frame, (*source.detail, key), form, site)
        given.is_cell = record.shape is Shape.ROW
        return given
    return frame.make.call("[]", (source, frame.constant(key, site)), site)


def column(frame: Frame, record: Record, key: Key, site: At) -> Expr:
    """Return a copy of a column, with the rows of its table."""
    stored = frozen(frame, entry(frame, record, key, site), site)
    if record.shape is Shape.VECTOR:
        return stored
    return frame.make.over(stored, record.rows, column_form(record))


def read(frame: Frame, holder: Ref, record: Record, key: Key, site: At) -> Value:
    if record.shape not in COLUMNAR:
        return entry(frame, record, key, site)
    result = column(frame, record, key, site)
    frame.memory.share(result, Slot(holder, key))
    return result


def with_entry(frame: Frame, record: Record, key: Key, value: Value, site: At) -> Record:
    """Return the record with a value under a key. A table takes a copy, lined up with its rows."""
    frame.reading.budget.spend(len(record.entries) // 16)
    if record.shape not in COLUMNAR:
        return attrs.evolve(record, entries={**record.entries, key: value})
    make, given = frame.make, frozen(frame, value, site)
    content = frame.view(value)
    if isinstance(content, Items) and len(content.values) == 1 and content.shape is Shape.LIST:
        only = frozen(frame, content.values[0], site)
        rows = record.rows if record.has_rows else one_row(frame, site)
        if only.is_single and rows and rows.operation == "one-row":
            given = make.over(only, rows, Form.ARRAY)
    if not record.has_rows:
        is_column = given.form in (Form.SERIES, Form.ARRAY) and not given.is_fixed
        rows = given.rows if is_column else make.call("rows", (given,), site)
        rows = renumbered(frame, rows, site) if is_column and given.form is Form.ARRAY else rows
        record = attrs.evolve(record, rows=rows, has_rows=True)
    fits = given.form is Form.SERIES and same_rows(given.rows, record.rows)
    fits |= given.form is Form.ARRAY and same_rows(_order(given.rows), _order(record.rows))
    if not (fits or (given.is_single and given.form is not Form.SEQUENCE)):
        rows_given = (record.rows,) if record.rows else ()
        given = make.call("lined up", (given, *rows_given), given.site, sort=given.sort)
    stored = make.same(given, given.site, column_form(record))
    stored.rows = None
    return attrs.evolve(record, entries={**record.entries, key: stored})


def without(frame: Frame, record: Record, keys: list[Key], site: At) -> Record:
    entries = {key: it for key, it in record.entries.items() if key not in keys}
    dropped = tuple(sorted(keys, key=str))
    others = record.others and frame.make.new("without", (record.others,), site, dropped)
    return attrs.evolve(record, entries=entries, others=others)


def one_row(frame: Frame, site: At) -> Expr:
    """Return the rows of a table that is made of a single request."""
    rows = frame.make.new("one-row", (), site)
    rows.is_fixed = False
    return rows


def renumbered(frame: Frame, rows: Expr | None, site: At) -> Expr:
    """Return the same rows in the same order, with the labels 0, 1, 2 and so on."""
    if rows and rows.operation in ("one-row", "relabelled"):
        return rows
    result = frame.make.new("relabelled", (rows,) if rows else (), site)
    result.is_fixed = False
    return result


def _order(rows: Expr | None) -> Expr | None:
    return next(iter(rows.operands), None) if rows and rows.operation == "relabelled" else rows


def selection(frame: Frame, rows: Expr | None, how: Expr, site: At) -> Expr:
    """Return the rows that are left of others, after a filter, a sort or a slice."""
    result = frame.make.new("rows", (how, rows) if rows else (how,), site)
    result.is_fixed = False
    return result
