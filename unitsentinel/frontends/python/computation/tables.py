"""Making tables and arrays of columns, and the methods of a table."""

import functools
from collections.abc import Sequence

import attrs

from unitsentinel.frontends.python.computation import columns, entries, logic
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.memory import Layer
from unitsentinel.frontends.python.computation.opaque import frozen, frozen_arguments
from unitsentinel.frontends.python.computation.operators import as_array
from unitsentinel.frontends.python.computation.subscripts import single_value
from unitsentinel.frontends.python.computation.values import (
    Function,
    Items,
    Record,
    Ref,
    Shape,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Sort, same_rows

_EMPTY = Record(Shape.TABLE, {}, has_rows=False)
_PER_COLUMN = frozenset(
    "fillna clip abs round astype isna notna isnull notnull shift diff ffill bfill cumsum".split()
)


def data_frame(frame: Frame, arguments: Arguments, site: At) -> Value | None:
    """Return `pandas.DataFrame(...)`."""
    given = dict(zip(("data", "index", "columns"), arguments.positional, strict=False))
    given |= arguments.keywords
    names = frame.keys(given["columns"]) if "columns" in given else None
    if given.keys() - {"data", "index", "columns"} or ("columns" in given and names is None):
        return None
    table = _with_index(frame, given["index"], site) if "index" in given else _EMPTY
    if table is None:
        return None
    if "data" not in given:
        return None if names else frame.memory.new(table)
    data = _source(frame, given["data"], site)
    if data is None or (data.shape is Shape.TABLE and "index" in given):
        return None
    if data.others:
        picked = data if names is None else _picked(frame, data, names, site)
        is_plain = data.shape is Shape.TABLE
        return frame.memory.new(picked) if is_plain else None
    keys = [*data.entries]
    if names is not None and data.shape is not Shape.MATRIX:
        keys = names
    if (
        not set(keys) <= data.entries.keys()
        or len(names or keys) != len(set(names or keys))
        or len(names or keys) != len(keys)
    ):
        return None
    if data.shape is not Shape.DICT:
        values: list[Value] = [entries.column(frame, data, it, site) for it in keys]
    else:
        values = [data.entries[it] for it in keys]
        table = table if table.has_rows else _rows_among(frame, values, site)
    for name, value in zip(names or keys, values, strict=True):
        table = entries.with_entry(frame, table, name, value, site)
    return frame.memory.new(table)


def _with_index(frame: Frame, index: Value, site: At) -> Record | None:
    if frame.keys(index) == [0]:
        return Record(Shape.TABLE, {}, rows=entries.one_row(frame, site))
    labels = frame.view(index)
    is_index = isinstance(labels, Expr) and labels.original.operation == "index"
    return (
        Record(Shape.TABLE, {}, rows=labels.rows) if isinstance(labels, Expr) and is_index else None
    )


def index_of(frame: Frame, rows: Expr | None, site: At) -> Expr:
    labels = frame.make.new("index", (), site)
    return frame.make.over(labels, rows, Form.UNKNOWN)


def _source(frame: Frame, data: Value, site: At) -> Record | None:
    """Return the columns of a table, a matrix, a dict of columns or a list of one record."""
    content = frame.view(data)
    listed = content.values if isinstance(content, Items) and content.shape is Shape.LIST else ()
    if len(listed) == 1 and (row := frame.record(listed[0], Shape.DICT)):
        single = {key: _cell(frame, frozen(frame, it, site)) for key, it in row.entries.items()}
        return Record(Shape.TABLE, single, row.others, entries.one_row(frame, site))
    return frame.record(as_array(frame, data, site), Shape.TABLE, Shape.MATRIX, Shape.DICT)


def _cell(frame: Frame, value: Expr) -> Expr:
    is_column = value.form in (Form.SERIES, Form.ARRAY, Form.SEQUENCE)
    return frame.make.held(value) if is_column else value


def _rows_among(frame: Frame, values: Sequence[Value], site: At) -> Record:
    """A table of several columns has the rows that they share, or else all of their labels."""
    many = [it for it in (frozen(frame, value, site) for value in values) if not it.is_single]
    if all(it.form is Form.SEQUENCE for it in many):
        return _EMPTY
    if len(many) < len(values) and all(it.form is Form.ARRAY for it in many):
        return Record(Shape.TABLE, {}, rows=entries.renumbered(frame, many[0].rows, site))
    if all(
        it.form in (Form.SERIES, Form.ARRAY) and same_rows(it.rows, many[0].rows) for it in many
    ):
        is_labelled = any(it.form is Form.SERIES for it in many)
        return Record(Shape.TABLE, {}, rows=many[0].rows) if is_labelled else _EMPTY
    return Record(Shape.TABLE, {}, rows=frame.make.call("rows", many, site))


def _picked(frame: Frame, table: Record, keys: Sequence[Key], site: At) -> Record:
    picked = {it: entries.entry(frame, table, it, site) for it in keys}
    return attrs.evolve(table, entries=picked, others=None)


def stacked(frame: Frame, parts: Value, site: At) -> Value | None:
    """Return `numpy.column_stack` of single values or of columns with the same rows."""
    content = frame.view(parts)
    given = [frozen(frame, it, site) for it in content.values] if isinstance(content, Items) else []
    if given and all(it.form in (Form.SCALAR, Form.BROADCAST) for it in given):
        return as_array(frame, frame.new_list([parts]), site)
    forms = {it.form for it in given}
    if not given or not forms <= {Form.SERIES, Form.ARRAY} or any(it.is_fixed for it in given):
        return None
    if not all(same_rows(it.rows, given[0].rows) for it in given):
        return None
    matrix = Record(Shape.MATRIX, {}, rows=given[0].rows)
    for at, value in enumerate(given):
        matrix = entries.with_entry(frame, matrix, at, value, site)
    return frame.memory.new(matrix)


def as_matrix(frame: Frame, holder: Ref, table: Record) -> Value | None:
    if table.others or not table.has_rows:
        return None
    matrix = frame.memory.new(
        Record(Shape.MATRIX, dict(enumerate(table.entries.values())), rows=table.rows)
    )
    frame.memory.share(matrix, holder)
    return matrix


def as_row(frame: Frame, holder: Ref, vector: Record, site: At) -> Value:
    """Return a vector as a matrix of one row."""
    row = frame.memory.new(Record(Shape.MATRIX, vector.entries, rows=entries.one_row(frame, site)))
    frame.memory.share(row, holder)
    return row


def relabelled(frame: Frame, rows: Expr | None, arguments: Arguments, site: At) -> Expr | None:
    """Return the rows after `reset_index(drop=True)`, which keeps their order."""
    drop = frame.view(arguments.keywords.get("drop", frame.constant(False, site)))
    if len(arguments.values) != 1 or not (isinstance(drop, Expr) and drop.number):
        return None
    return entries.renumbered(frame, rows, site)


def picked_rows(
    frame: Frame, whole: Expr, name: str, arguments: Arguments, site: At
) -> Expr | None:
    """Return the rows that one of `ROW_METHODS` leaves."""
    positional, keywords = frozen_arguments(frame, arguments, site)
    is_across = "axis" in keywords or (name in ("dropna", "sort_index") and positional)
    if (
        name not in columns.ROW_METHODS
        or is_across
        or any("@" in (it.text or "") for it in positional)
    ):
        return None
    given = columns.options(name, positional, keywords)
    how = frame.make.call(name, (whole,), site, given)
    return entries.selection(frame, whole.rows, how, site)


def method(
    frame: Frame, holder: Ref, table: Record, name: str, arguments: Arguments, site: At
) -> Value | None:
    given, keywords, memory = arguments.positional, arguments.keywords, frame.memory
    if name == "copy" and not arguments.values:
        return memory.new(table)
    if name == "to_numpy" and not arguments.values:
        return as_matrix(frame, holder, table)
    if name == "assign" and not given:
        for key, value in keywords.items():
            column = (
                frame.call(value, [memory.new(table)], site)
                if isinstance(value, Function)
                else value
            )
            table = entries.with_entry(frame, table, key, column, site)
        return memory.new(table)
    if name == "pipe" and given:
        copy = memory.new(table)
        memory.share(copy, holder)  # Some versions of pandas pass the table itself.
        return frame.reading.follower.call(
            frame, given[0], Arguments([copy, *given[1:]], keywords), site
        )
    if name in ("drop", "rename"):
        return _with_other_columns(frame, table, name, arguments, site)
    if (
        name == "apply"
        and len(given) == 1
        and [*map(frame.key, keywords.values())] in ([1], ["columns"])
        and "axis" in keywords
    ):
        return _by_row(frame, table, given[0], site)
    if name in ("min", "max", "sum") and not given and [*keywords] == ["axis"]:
        return (
            _across_columns(frame, table, name, site) if frame.key(keywords["axis"]) == 1 else None
        )
    if name in _PER_COLUMN:
        return _per_column(frame, table, name, arguments, site)
    rows = relabelled(frame, table.rows, arguments, site) if name == "reset_index" else None
    rows = rows or picked_rows(
        frame, _sorted_by(frame, table, name, arguments, site), name, arguments, site
    )
    return memory.new(attrs.evolve(table, rows=rows)) if rows else None


def _sorted_by(frame: Frame, table: Record, name: str, arguments: Arguments, site: At) -> Expr:
    """Return the part of a table that decides its rows, so that other columns may differ."""
    keyword = {"sort_values": "by", "dropna": "subset", "drop_duplicates": "subset"}.get(name, "")
    first = arguments.positional[:1] if name == "sort_values" else []
    named = next(iter(first), None) or arguments.keywords.get(keyword)
    key = frame.key(named) if named else None
    keys = frame.keys(named) if named and key is None else None if key is None else [key]
    if name in ("head", "tail", "sort_index"):
        return index_of(frame, table.rows, site)
    return frozen(frame, _picked(frame, table, keys, site) if keys else table, site)


def _with_other_columns(
    frame: Frame, table: Record, name: str, arguments: Arguments, site: At
) -> Value | None:
    keywords = dict(arguments.keywords)
    if (
        len(arguments.positional) == 1
        and "axis" in keywords
        and frame.key(keywords.pop("axis")) in (1, "columns")
    ):
        keywords["columns"] = arguments.positional[0]
    elif arguments.positional:
        return None
    if [*keywords] != ["columns"]:
        return None
    named = keywords["columns"]
    if name == "drop":
        keys = [key] if (key := frame.key(named)) is not None else frame.keys(named)
        return None if keys is None else frame.memory.new(entries.without(frame, table, keys, site))
    mapping = frame.record(named, Shape.DICT)
    renames = {old: frame.key(new) for old, new in mapping.entries.items()} if mapping else {}
    if not mapping or mapping.others or None in renames.values():
        return None
    present = {
        **table.entries,
        **{it: entries.entry(frame, table, it, site) for it in renames if table.others},
    }
    names = {old: new for old, new in renames.items() if new is not None}
    renamed = {names.get(key, key): it for key, it in present.items()}
    # A renamed column keeps its place, so this is not the same as dropping one and adding another.
    rest = entries.without(frame, table, [*renames, *(f"{it} renamed" for it in renames)], site)
    return (
        frame.memory.new(attrs.evolve(rest, entries=renamed))
        if len(renamed) == len(present)
        else None
    )


def _across_columns(frame: Frame, table: Record, name: str, site: At) -> Expr | None:
    """Return the `min`, `max` or `sum` of each row, which skips what is missing."""
    make, parts = frame.make, [entries.column(frame, table, it, site) for it in table.entries]
    if table.others or len(parts) < 2 or any(it.sort is not Sort.NUMBER for it in parts):
        return None
    if name == "sum":
        parts = [logic.filled(make, it, make.constant(0, site), site) for it in parts]
    operation = "add" if name == "sum" else f"f{name}"
    return functools.reduce(lambda *pair: make.each(operation, pair, site), parts)


def _per_column(
    frame: Frame, table: Record, name: str, arguments: Arguments, site: At
) -> Value | None:
    """Return a method that treats each column by itself, or the columns that a dict names."""
    each = frame.record(arguments.values[0], Shape.DICT) if len(arguments.values) == 1 else None
    if each and name in ("fillna", "astype", "round") and not each.others:
        given = {
            key: Arguments([it])
            for key, it in each.entries.items()
            if key in table.entries or table.others
        }
    elif (
        not table.others
        and "axis" not in arguments.keywords
        and all(_is_plain(frame, it, site) for it in arguments.values)
    ):
        given = dict.fromkeys(table.entries, arguments)
    else:
        return None
    result = table
    for key, own in given.items():
        column = frame.reading.follower.method(
            frame, entries.column(frame, table, key, site), name, own, site
        )
        result = entries.with_entry(frame, result, key, column, site)
    return frame.memory.new(result)


def _is_plain(frame: Frame, value: Value, site: At) -> bool:
    return not isinstance(value, Expr | Ref) or frozen(frame, value, site).form is Form.SCALAR


def _by_row(frame: Frame, table: Record, function: Value, site: At) -> Value | None:
    cells = {
        key: single_value(frame, entries.column(frame, table, key, site)) for key in table.entries
    }
    row = frame.memory.new(Record(Shape.ROW, cells, table.others))
    return applied(frame, function, row, table.rows, site)


def applied(
    frame: Frame, function: Value, entry: Value, rows: Expr | None, site: At
) -> Value | None:
    """Return a column of what a function gives for each entry, unless it changes something."""
    layer: Layer = {}
    reading, was_in_table = frame.reading, frame.reading.is_in_table
    reading.is_in_table = not (rows and rows.operation == "one-row")
    try:
        with frame.memory.within(layer):
            result = frame.view(frame.call(function, [entry], site))
    finally:
        reading.is_in_table = was_in_table
    is_pure = all(
        isinstance(it, tuple) or (isinstance(it, Ref) and it not in frame.memory.cells)
        for it in layer
    )
    if not (is_pure and isinstance(result, Expr) and result.form in (Form.SCALAR, Form.BROADCAST)):
        return None
    column = frame.make.over(result, rows, Form.SERIES)
    column.is_cell = False
    return column
