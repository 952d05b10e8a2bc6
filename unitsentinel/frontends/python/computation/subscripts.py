"""Reading and storing through `[]`, `.loc[]` and their like."""

import ast
from typing import NamedTuple, TypeAlias

import attrs

from unitsentinel.frontends.python.computation import entries, logic
from unitsentinel.frontends.python.computation.frames import Frame
from unitsentinel.frontends.python.computation.opaque import (
    change,
    doubt_columns,
    doubt_sharers,
    frozen,
    sharing,
)
from unitsentinel.frontends.python.computation.operators import looked_up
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
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Sort, same_rows

_INDEXERS = ("loc", "iloc", "at", "iat")
_COLUMNS = (Form.SERIES, Form.ARRAY)


class Bounds(NamedTuple):
    start: Value | None
    stop: Value | None
    step: Value | None


Axis: TypeAlias = Value | Bounds


class Subscript(NamedTuple):
    holder: Value
    indexer: str
    """Such as `loc`. It is empty for a plain subscript."""
    axes: tuple[Axis, ...]
    site: At


def subscript(frame: Frame, node: ast.Subscript) -> Subscript:
    base, indexer = node.value, ""
    if isinstance(base, ast.Attribute) and base.attr in _INDEXERS:
        holder = frame.evaluate(base.value)
        if isinstance(frame.view(holder), Expr) or frame.record(holder, Shape.TABLE):
            indexer = base.attr
        else:
            raise UnfollowedError
    else:
        holder = frame.evaluate(base)
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    axes = tuple(_axis(frame, it) for it in parts)
    is_single = isinstance(node.slice, ast.Tuple) and len(axes) < 2
    return Subscript(
        holder,
        indexer,
        (*axes, frame.constant(..., frame.at(node))) if is_single else axes,
        frame.at(node),
    )


def _axis(frame: Frame, node: ast.expr) -> Axis:
    if isinstance(node, ast.Slice):
        return Bounds(
            *(frame.evaluate(it) if it else None for it in (node.lower, node.upper, node.step))
        )
    return frame.evaluate(node)


def _is_all(axis: Axis) -> bool:
    if isinstance(axis, Bounds):
        return axis == (None, None, None)
    return isinstance(axis, Expr) and axis.known is not None and axis.known.value is ...


def _key(frame: Frame, axis: Axis) -> Key | None:
    return None if isinstance(axis, Bounds) else frame.key(axis)


def _mask(frame: Frame, axis: Axis, rows: Expr | None) -> Expr | None:
    mask = None if isinstance(axis, Bounds) else frame.view(axis)
    is_mask = isinstance(mask, Expr) and mask.sort is Sort.FLAG and mask.form in _COLUMNS
    return mask if isinstance(mask, Expr) and is_mask and same_rows(mask.rows, rows) else None


def _is_only_row(frame: Frame, axis: Axis, rows: Expr | None) -> bool:
    return _key(frame, axis) == 0 and rows is not None and rows.operation == "one-row"


def _frozen_axes(frame: Frame, target: Subscript) -> list[Expr]:
    site, none = target.site, frame.constant(None, target.site)
    return [
        frame.make.call(":", [frozen(frame, end or none, site) for end in it], site)
        if isinstance(it, Bounds)
        else frozen(frame, it, site)
        for it in target.axes
    ]


def read(frame: Frame, target: Subscript) -> Value:
    content, site = frame.view(target.holder), target.site
    picked: Value | None = None
    if isinstance(content, Record) and content.kind and outline(content.kind).is_tuple:
        content = Items(Shape.TUPLE, tuple(content.entries.values()))
    if isinstance(content, Items) and len(target.axes) == 1:
        picked = _item(frame, content, target.axes[0])
    elif isinstance(content, Record) and isinstance(target.holder, Ref):
        picked = _of_record(frame, target.holder, content, target)
    elif isinstance(content, Expr):
        picked = _of_column(frame, content, target)
    if picked is not None:
        return picked
    whole = frozen(frame, content, site)
    result = frame.make.call(f"{target.indexer}[]", (whole, *_frozen_axes(frame, target)), site)
    if whole.sort is Sort.NUMBER and whole.form is not Form.SEQUENCE:
        result.operation, result.sort = "linear", Sort.NUMBER
    return sharing(frame, result, [target.holder])


def _item(frame: Frame, items: Items, axis: Axis) -> Value | None:
    if items.shape not in (Shape.LIST, Shape.TUPLE):
        return None
    if isinstance(axis, Bounds):
        keys = [frame.key(it) if it else None for it in axis]
        start, stop, step = ends = [it if isinstance(it, int) else None for it in keys]
        if step != 0 and ends.count(None) == axis.count(None):
            return frame.new_list(items.values[start:stop:step], items.shape)
    elif isinstance(at := frame.key(axis), int):
        if not -len(items.values) <= at < len(items.values):
            raise UnfollowedError
        return items.values[at]
    return None


def _of_record(frame: Frame, holder: Ref, record: Record, target: Subscript) -> Value | None:
    (first, *more), site = target.axes, target.site
    if record.shape is Shape.ROW and not more and isinstance(name := _key(frame, first), str):
        return entries.entry(frame, record, name, site)
    if record.shape is Shape.DICT and not more:
        if (key := _key(frame, first)) is not None:
            return entries.read(frame, holder, record, key, site)
        if isinstance(first, Expr) and first.form is Form.SCALAR and not record.others:
            return sharing(frame, looked_up(frame, record, first, site), [holder])
    if record.shape is Shape.VECTOR and not more and isinstance(at := _key(frame, first), int):
        return entries.read(frame, holder, record, at + len(record.entries) if at < 0 else at, site)
    if record.shape not in (Shape.TABLE, Shape.MATRIX) or more[1:]:
        return None
    if record.shape is Shape.TABLE and not target.indexer and not _mask(frame, first, record.rows):
        return None if more else _columns(frame, holder, record, first, site)
    if record.shape is Shape.MATRIX and record.others and not more:
        return _of_sample(frame, holder, record, first, site)
    picked = _rows(frame, holder, record, first, target)
    if picked is None or not more:
        return picked
    axis, part = more[0], frame.record(picked, *COLUMNAR, Shape.ROW)
    if part is None or target.indexer in ("iloc", "iat"):
        return None
    return _columns(frame, picked, part, axis, site)


def _of_sample(frame: Frame, holder: Ref, record: Record, axis: Axis, site: At) -> Value | None:
    """An array with a unit for each position is one sample if it is given a single index."""
    if not isinstance(at := _key(frame, axis), int) or at < 0:
        return None
    said = f"`{site.text()}` is one entry of a single sample, and not a row"
    value = frozen(frame, entries.entry(frame, record, at, site), site)
    return sharing(frame, frame.make.same(value, site, Form.BROADCAST, said), [holder])


def _rows(frame: Frame, holder: Ref, record: Record, axis: Axis, target: Subscript) -> Ref | None:
    if _is_all(axis):
        return holder
    if mask := _mask(frame, axis, record.rows):
        rows = entries.selection(
            frame, record.rows, frame.make.over(mask, None, Form.SERIES), target.site
        )
        return frame.memory.new(attrs.evolve(record, rows=rows))
    if _is_only_row(frame, axis, record.rows) and not record.others:
        single = {
            key: single_value(frame, entries.column(frame, record, key, target.site))
            for key in record.entries
        }
        row = frame.memory.new(
            Record(Shape.VECTOR if record.shape is Shape.MATRIX else Shape.ROW, single)
        )
        frame.memory.share(row, holder)
        return row
    return None


def single_value(frame: Frame, value: Expr) -> Expr:
    """Return the one entry of a column that has one row."""
    result = frame.make.over(value, None, Form.SCALAR)
    result.is_cell = not value.has_one_row
    return result


def _columns(frame: Frame, holder: Ref, record: Record, axis: Axis, site: At) -> Value | None:
    if isinstance(axis, Bounds):
        return None
    if (key := frame.key(axis)) is not None:
        is_backward = isinstance(key, int) and key < 0
        return None if is_backward else entries.read(frame, holder, record, key, site)
    keys = frame.keys(axis)
    if keys is None or len(set(keys)) < len(keys) or record.shape is Shape.ROW:
        return None
    if any(isinstance(it, int) and it < 0 for it in keys):
        return None
    values = [entries.entry(frame, record, it, site) for it in keys]
    names = keys if record.shape is Shape.TABLE else range(len(keys))
    if entries.column_form(record) not in (*_COLUMNS, Form.SCALAR):
        return None
    return frame.memory.new(
        attrs.evolve(record, entries=dict(zip(names, values, strict=True)), others=None)
    )


def _of_column(frame: Frame, column: Expr, target: Subscript) -> Value | None:
    (axis, *more), site = target.axes, target.site
    key = _key(frame, axis)
    if column.operation == "input" and isinstance(key, str) and not (more or target.indexer):
        given = entries.new_input(frame, (*column.detail, key), Form.UNKNOWN, site)
        return sharing(frame, given, [target.holder])
    if more or column.form not in _COLUMNS:
        return None
    if _is_only_row(frame, axis, column.rows):
        return single_value(frame, column)
    if mask := _mask(frame, axis, column.rows):
        rows = entries.selection(frame, column.rows, frame.make.over(mask, None, Form.SERIES), site)
        return frame.make.same(frame.make.over(column, rows, column.form), site)
    return None


def store(frame: Frame, target: Subscript, value: Value) -> None:
    holder, content, site = target.holder, frame.view(target.holder), target.site
    if not isinstance(holder, Expr | Ref):
        raise UnfollowedError
    updated: Expr | Items | Record | None = None
    if isinstance(content, Items) and content.shape is Shape.LIST and len(target.axes) == 1:
        if isinstance(at := _key(frame, target.axes[0]), int) and 0 <= at < len(content.values):
            updated = Items(Shape.LIST, (*content.values[:at], value, *content.values[at + 1 :]))
    elif isinstance(content, Record) and isinstance(holder, Ref):
        updated = _stored_in_record(frame, holder, content, target, value)
    elif isinstance(content, Expr) and content.form in _COLUMNS and len(target.axes) == 1:
        updated = _masked(frame, content, target.axes[0], value, site)
    if updated is None:
        operands = (
            frozen(frame, content, site),
            *_frozen_axes(frame, target),
            frozen(frame, value, site),
        )
        form = content.form if isinstance(content, Expr) else Form.UNKNOWN
        updated = frame.make.call(f"{target.indexer}[]=", operands, site, form=form)
        doubt_columns(frame, holder, site)
        change(frame, holder, updated, site)
        if form not in _COLUMNS:
            frame.memory.share(holder, value)
        return
    change(frame, holder, updated, site)


def _keeps(array: Expr, value: Expr) -> bool:
    """Return whether an array can hold a value as it is. One of integers would cut it off."""
    return array.is_float or (value.number is not None and value.number % 1 == 0)


def _masked(frame: Frame, column: Expr, axis: Axis, value: Value, site: At) -> Expr | None:
    """Return a column after `column[mask] = value`."""
    mask, given = _mask(frame, axis, column.rows), frozen(frame, value, site)
    if mask is None or (column.form is Form.ARRAY and not _keeps(column, given)):
        return None
    rows = entries.selection(frame, column.rows, mask, site)
    is_labelled = given.form is column.form is Form.SERIES and same_rows(given.rows, column.rows)
    if given.form in _COLUMNS and (same_rows(given.rows, rows) or is_labelled):
        given = frame.make.over(given, column.rows, column.form)
    elif given.form is not Form.SCALAR:
        return None
    return frame.make.same(logic.choose(frame.make, mask, given, column, site), site, column.form)


def _stored_in_record(
    frame: Frame, holder: Ref, record: Record, target: Subscript, value: Value
) -> Record | None:
    *rows, last = target.axes
    site, key = target.site, _key(frame, last)
    if record.shape in (Shape.OBJECT, Shape.PAIR) or target.indexer not in ("", "loc"):
        return None
    if record.shape in (Shape.VECTOR, Shape.MATRIX):
        held = [frozen(frame, it, site) for it in record.entries.values()]
        if not any(_keeps(it, frozen(frame, value, site)) for it in held):
            return None
    if not rows and not target.indexer and record.shape is not Shape.MATRIX:
        if (
            record.shape is Shape.TABLE
            and not isinstance(last, Bounds)
            and (keys := frame.keys(last))
        ):
            return _stored_columns(frame, record, keys, value, site)
        is_new = record.shape is Shape.VECTOR and key not in record.entries
        return (
            None if key is None or is_new else entries.with_entry(frame, record, key, value, site)
        )
    is_known = key in record.entries or (record.others and not (isinstance(key, int) and key < 0))
    is_placed = (record.shape, target.indexer) in ((Shape.TABLE, "loc"), (Shape.MATRIX, ""))
    if key is None or len(rows) != 1 or not is_placed:
        return None
    if not _is_all(rows[0]):
        old = entries.column(frame, record, key, site) if is_known else None
        if old is None or (masked := _masked(frame, old, rows[0], value, site)) is None:
            return None
        value = masked
    elif record.shape is Shape.MATRIX and not is_known:
        return None
    doubt_sharers(frame, Slot(holder, key), site)
    return entries.with_entry(frame, record, key, value, site)


def _stored_columns(
    frame: Frame, record: Record, keys: list[Key], value: Value, site: At
) -> Record | None:
    given = frame.record(value, Shape.TABLE, Shape.MATRIX)
    if given is None or given.others or len(given.entries) != len(keys):
        return None
    for key, source in zip(keys, given.entries, strict=True):
        record = entries.with_entry(
            frame, record, key, entries.column(frame, given, source, site), site
        )
    return record
