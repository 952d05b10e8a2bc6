"""Subscripts and iteration."""

from typing import Any

from unitsentinel.frontends.python import classes, labels
from unitsentinel.frontends.python.contracts import part_of
from unitsentinel.frontends.python.counts import is_product, require_index
from unitsentinel.frontends.python.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.holders import or_default
from unitsentinel.frontends.python.objects import (
    WHOLE,
    Function,
    Indexer,
    Instance,
    Span,
    Text,
    integer,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.scopes import External
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value

MOST_UNROLLED = 64
_JOINERS = {"numpy.c_": "numpy.column_stack", "numpy.r_": "numpy.concatenate"}


class Axes(tuple[Value, ...]):
    """An index with a part for each axis."""


def is_inferred(value: Value) -> bool:
    return isinstance(value, Op) and value.operation is None and value.unit is None


def entries(frame: Frame, value: Value, site: At) -> list[Value] | None:
    """What iterating gives, if each is known."""
    if isinstance(value, Instance) and classes.outline(value.kind).is_tuple:
        return list(classes.tuple_fields(frame, value, site))
    if (
        not isinstance(value, Columns)
        or value.layout is Layout.LAST
        or value.positions is None
        or value.is_rough
        or labels.grouping(frame.run, value)
    ):
        return None
    return (
        [key_value(it, site) for it in value.items]
        if value.layout is Layout.NAMED
        else value.positions
    )


def key_value(key: Any, site: At) -> Value:
    return Text(key) if isinstance(key, str) else Number.of(float(key), site)


def element(frame: Frame, value: Value, site: At) -> Value:
    """Any one of the things that iterating gives."""
    if frame.run.labels and (key := labels.grouping(frame.run, value)):
        return sequence([key.values, labels.labelled(frame.run, value, None, site)])
    if isinstance(value, Columns):
        if value.layout is Layout.LAST:
            return Columns(Layout.LAST, value.items)
        return Text() if value.layout is Layout.NAMED else frame.run.table.element(value, site)
    if isinstance(value, Number):
        return value
    if isinstance(value, Text):
        return Text()
    if found := entries(frame, value, site):
        return frame.run.table.either(found, site)
    return value if value is None or isinstance(value, Op | Unknown) else no_rule(site)


def unpacked(frame: Frame, value: Value, count: int, site: At) -> list[Value]:
    found = entries(frame, value, site)
    if isinstance(value, Columns) and value.layout is Layout.LAST and not value.has_rows:
        found = value.positions
    if found is not None and len(found) == count:
        return found
    if is_inferred(value):
        return [part_of(frame.run, value, at, site) for at in range(count)]
    return [element(frame, value, site)] * count


def get_item(frame: Frame, holder: Value, index: Value, site: At) -> Value:
    run, index = frame.run, _called(frame, holder, index, site)
    if isinstance(holder, Indexer):
        return _through(frame, holder, index, site)
    if isinstance(holder, Columns) and holder in run.defaults:
        return or_default(run, holder, index, run.defaults[holder], site)
    if isinstance(holder, External) and holder.name in _JOINERS:
        parts = index if isinstance(index, Axes) else (index,)
        if not any(isinstance(it, Span | Text) for it in parts):
            return frame.call(External(_JOINERS[holder.name]), [sequence(parts)], site)
    if isinstance(holder, Instance):
        found = entries(frame, holder, site)
        return no_rule(site) if found is None else get_item(frame, sequence(found), index, site)
    if not isinstance(holder, Columns):
        if is_inferred(holder) and isinstance(index, Text):
            return part_of(run, holder, index.value, site) if index.value else no_rule(site)
        check_index(run, holder, index, site)
        if isinstance(holder, Op) and _is_picking(index):
            return run.draft.copy(holder, site)
        return holder if isinstance(holder, Op) else element(frame, holder, site)
    check_index(run, holder, index, site)
    if holder.layout is Layout.NAMED:
        return _by_name(run, holder, index, site)
    return _by_position(frame, holder, index, site)


def _called(frame: Frame, holder: Value, index: Value, site: At) -> Value:
    """pandas calls an index that is a function, as in `df.loc[lambda it: it.x > 0]`."""
    if isinstance(index, Axes):
        return Axes(_called(frame, holder, it, site) for it in index)
    whole = holder.holder if isinstance(holder, Indexer) else holder
    is_pandas = isinstance(whole, Op) or labels.is_table(whole)
    return frame.call(index, [whole], site) if is_pandas and isinstance(index, Function) else index


def check_index(run: Run, holder: Value, index: Value, site: At) -> None:
    """A position is plain, and a label has the unit of the index. A key may have any."""
    if isinstance(holder, Indexer):
        if holder.kind == "loc" or (holder.kind == "at" and labels.is_table(holder.holder)):
            labels.look_up(run, holder.holder, index[0] if isinstance(index, Axes) else index, site)
        else:
            require_index(run, index, site)
    elif isinstance(index, Op) and isinstance(holder, Op) and labels.label_of(run, holder):
        labels.look_up(run, holder, index, site)
    elif not _may_be_key(holder, index):
        require_index(run, index, site)


def _may_be_key(holder: Value, index: Value) -> bool:
    """Of a mapping, or of a table of bare numbers such as a tariff for each hour."""
    if isinstance(index, Span):
        return isinstance(holder, External)
    if isinstance(holder, Columns):
        is_listed = all(isinstance(it, Number | Text) for it in holder.items.values())
        return holder.layout is Layout.NAMED or (is_listed and not is_product(index))
    is_array = isinstance(holder, Op | Number) and not is_inferred(holder)
    return not is_array and not is_product(index)


def _is_picking(index: Value) -> bool:
    """Whether it gives a copy, where a slice or a row is a view."""
    return isinstance(index, Columns) or (
        isinstance(index, Op) and index.operation in ("compare", "function")
    )


def _through(frame: Frame, indexer: Indexer, index: Value, site: At) -> Value:
    holder = indexer.holder
    check_index(frame.run, indexer, index, site)
    if indexer.kind == "loc" and isinstance(holder, Op) and not is_inferred(holder):
        return frame.run.draft.copy(holder, site)
    if not (isinstance(holder, Columns) and holder.layout is Layout.NAMED):
        return (
            Indexer(holder, "at", index)
            if indexer.kind == "at" and not isinstance(index, Text)
            else get_item(frame, holder, index, site)
        )
    if not holder.has_rows:
        index = Axes((WHOLE, index))
    if not isinstance(index, Axes) or (isinstance(index[-1], Span) and index[-1].is_whole):
        return holder.like(holder.items)
    if indexer.kind in ("loc", "at"):
        return (
            _by_name(frame.run, holder, index[-1], site)
            if not isinstance(index[-1], Span)
            else no_rule(site)
        )
    if holder.is_open:
        return Unknown(f"the order of the columns in `{site.text()}` is not declared", site)
    keys = picked_keys(list(holder.items), index[-1])
    if isinstance(keys, list):
        return holder.like({key: holder.items[key] for key in keys})
    return no_rule(site) if keys is None else holder.items[keys]


def _by_name(run: Run, holder: Columns, index: Value, site: At) -> Value:
    if (key := key_of(index)) is not None:
        missing = Unknown(f"`{site.text()}` has no declared unit", site)
        return holder.items.get(key, holder.items.get(REST, missing))
    names = (
        index.positions if isinstance(index, Columns) and index.layout is not Layout.NAMED else None
    )
    if names and all(isinstance(it, Text) and it.value for it in names):
        return Columns(
            Layout.NAMED, {it.value: _by_name(run, holder, it, site) for it in names}, True
        )
    if holder.has_rows and (
        isinstance(index, Span) or (isinstance(index, Op) and not is_inferred(index))
    ):
        return holder.like(holder.items)
    return run.table.element(holder, site)


def column_index(holder: Columns, index: Value) -> Value:
    """The part of an index that picks columns: `WHOLE` if none does, None if that is unsure."""
    parts = list(index) if isinstance(index, Axes) else [index]
    if holder.layout is not Layout.LAST:
        return WHOLE if parts[0] is ... and parts[1:] else None if parts[0] is ... else parts[0]
    real = [it for it in parts if it is not None]
    if not real or real[-1] is ...:
        return WHOLE
    if real[1:]:
        holder.has_rows |= ... not in real
        return real[-1]
    # One index may pick rows, or the columns of a single row.
    found = picked_keys(list(holder.items), real[0])
    if holder.has_rows or found is None:
        return WHOLE
    if isinstance(real[0], Span):
        ends = [integer(it) or 0 for it in (real[0].start, real[0].stop)]
        return WHOLE if max(ends) > len(holder.items) else None if min(ends) < 0 else real[0]
    return real[0]


def picked_keys(keys: list[Any], index: Value) -> Any:
    """A key or a list of keys, if the index is made of literals."""
    if (at := integer(index)) is not None:
        return keys[at] if -len(keys) <= at < len(keys) else None
    if isinstance(index, Span):
        parts = (index.start, index.stop, index.step)
        is_known = (
            all(it is None or integer(it) is not None for it in parts) and integer(index.step) != 0
        )
        return keys[slice(*map(integer, parts))] if is_known else None
    if (
        isinstance(index, Columns)
        and index.positions
        and not isinstance(index.positions[0], Columns)
    ):
        found = [picked_keys(keys, it) for it in index.positions]
        return None if None in found else found
    return None


def _by_position(frame: Frame, holder: Columns, index: Value, site: At) -> Value:
    table, part = frame.run.table, column_index(holder, index)
    if holder.is_rough and part != WHOLE:
        return table.uniform(holder, site)
    parts = index if isinstance(index, Axes) else (index,)
    if part is None or (holder.layout is Layout.LAST and parts[-1] is None and parts[1:]):
        if holder.layout is Layout.LOOSE and parts[0] is None:
            return Columns(Layout.LAST, holder.items, True)
        if part is None or isinstance(part, Span):
            return _unsure(table.uniform(holder, site), site)
    if isinstance(part, Span) and part.is_whole:
        return _rows(frame, holder, parts, site)
    keys = None if REST in holder.items else picked_keys(list(holder.items), part)
    if isinstance(keys, list):
        is_guess = holder.layout is Layout.LAST and len(parts) == 1
        return Columns.of(
            Layout.LOOSE if is_guess else holder.layout,
            map(holder.items.get, keys),
            holder.has_rows,
        )
    found = table.element(holder, site) if keys is None else holder.items[keys]
    if isinstance(part, Span) and holder.layout is Layout.SEQUENCE:
        return some(found)
    if isinstance(found, Columns) and parts[1:] and holder.layout is not Layout.LAST:
        return get_item(frame, found, Axes(parts[1:]), site)
    return found


def _rows(frame: Frame, holder: Columns, parts: tuple[Value, ...], site: At) -> Value:
    if holder.layout is Layout.LAST:
        if integer(parts[0]) is not None:
            return Columns(Layout.LAST, holder.items)
        return (
            holder
            if all(it is ... or isinstance(it, Span) for it in parts)
            else holder.like(holder.items)
        )
    if not parts[1:]:
        return holder.like(holder.items)
    inner = Axes(parts[1:])
    picked = {
        key: get_item(frame, it, inner, site) if parts[1] is not None else it
        for key, it in holder.items.items()
    }
    return Columns(Layout.FIRST if parts[-1] is None else holder.layout, picked)


def _unsure(value: Value, site: At) -> Value:
    reason = f"`{site.text()}` may pick rows or columns; index every axis, as in `[1:, :]`"
    return Unknown(reason, site) if isinstance(value, Unknown) else value
