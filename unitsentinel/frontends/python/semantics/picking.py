"""Picking entries, rows and columns of an array or a table that is loaded."""

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    ELLIPSIS,
    NONE,
    WHOLE,
    Axes,
    Columns,
    Indexer,
    Instance,
    Span,
    Text,
    Value,
    has_layout,
    integer,
    is_inferred,
    key_of,
    parts_of,
    some,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import coordinates, labels
from unitsentinel.frontends.python.semantics.arrays import (
    is_vector,
    library_of,
    unstacked,
    with_batch_axis,
)
from unitsentinel.frontends.python.semantics.counts import is_product, require_index
from unitsentinel.frontends.python.semantics.declared import part_of
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.frontends.python.semantics.keys import with_key
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Number, Op, Unknown


def pick(run: Run, holder: Value, index: Value, site: At) -> Value:
    """Return an entry, a row or a column of a loaded array or table."""
    if isinstance(holder, Indexer):
        return _through(run, holder, index, site)
    check_index(run, holder, index, site)
    if isinstance(holder, Columns):
        by = by_name if holder.layout is Layout.NAMED else _by_position
        return by(run, holder, index, site)
    if isinstance(holder, Op):
        return run.draft.copy(holder, site) if is_picking(index) else holder
    if isinstance(holder, Number | Unknown):
        return holder
    if isinstance(holder, Text):
        return Text()
    return BOTTOM if raises([holder]) else no_rule(site)


def check_index(run: Run, holder: Value, index: Value, site: At) -> None:
    """A position is plain, a label has the unit of the index, and a key that of the other keys."""
    if isinstance(index, Op | Axes) and is_picking(mask := parts_of(index)[0]):
        labels.align(run, holder.holder if isinstance(holder, Indexer) else holder, mask, site)
    if isinstance(holder, Indexer):
        if holder.kind == "loc" and library_of(holder) == "xarray":
            coordinates.look_up_all(run, holder.holder, index, site)
        elif holder.kind == "loc" or (holder.kind == "at" and is_table(holder.holder)):
            if is_table(holder.holder) and isinstance(index, Axes):
                _look_up_columns(run, holder.holder, index.parts[-1], site)
            labels.look_up(run, holder.holder, parts_of(index)[0], site)
        else:
            require_index(run, index, site)
    elif isinstance(index, Op) and isinstance(holder, Op) and labels.label_of(run, holder):
        labels.look_up(run, holder, index, site)
    elif is_table(holder) and not isinstance(index, Span):
        _look_up_columns(run, holder, index, site)
    elif isinstance(holder, Columns) and holder.key and isinstance(index, Op | Unknown):
        run.draft.compare(holder.key, index, "==", site)
    elif (
        isinstance(holder, Columns)
        and holder.key
        and isinstance(index, Columns | Axes | Instance | Text)
    ):
        with_key(run, holder, index, site)
    elif not _may_be_key(holder, index):
        require_index(run, index, site)
    elif isinstance(holder, Columns) and holder.layout is not Layout.NAMED:
        with run.doubting(Unknown(Reason.COUNTS_STEPS, site)):
            require_index(run, index, site)


def _look_up_columns(run: Run, table: Columns, index: Value, site: At) -> None:
    """A quantity that picks a column, as of a pivot table, must have the unit of the labels."""
    listed = index.items.values() if isinstance(index, Columns) else parts_of(index)
    for label in (index.start, index.stop) if isinstance(index, Span) else listed:
        if isinstance(label, Op) and is_measured(label) and not is_picking(label):
            key = table.key or Unknown(Reason.UNDECLARED_LABELS, site)
            run.draft.compare(key, label, "==", site)


def _may_be_key(holder: Value, index: Value) -> bool:
    """Return whether the holder may be a mapping, or a list such as a tariff for each hour."""
    if isinstance(index, Span):
        return isinstance(holder, External)
    if isinstance(holder, Columns):
        is_listed = all(isinstance(it, Number | Text) for it in holder.items.values())
        return holder.layout is Layout.NAMED or (is_listed and not is_product(index))
    is_array = isinstance(holder, Op | Number) and not is_inferred(holder)
    return not is_array and not is_product(index)


def is_picking(index: Value) -> bool:
    """Return whether it gives a copy, as a mask does. A slice or a row is a view."""
    return isinstance(index, Columns) or (
        isinstance(index, Op) and index.operation in ("compare", "function")
    )


def _through(run: Run, indexer: Indexer, index: Value, site: At) -> Value:
    holder = indexer.holder
    check_index(run, indexer, index, site)
    if indexer.kind == "loc" and isinstance(holder, Op) and not is_inferred(holder):
        return run.draft.copy(holder, site)
    if not (isinstance(holder, Columns) and holder.layout is Layout.NAMED):
        if indexer.kind == "at" and not isinstance(index, Text):
            return Indexer(holder, "at", index)
        if isinstance(holder, Op) and is_inferred(holder):
            return _of_inferred_table(run, holder, index, site)
        return pick(run, holder, index, site)
    return columns_at(run, holder, indexer.kind, index, site)


def columns_at(run: Run, holder: Columns, kind: str, index: Value, site: At) -> Value:
    """Return the columns that an index of rows and columns picks, by name or by position."""
    is_nested = all(has_layout(it, Layout.NAMED) for it in holder.items.values())
    if is_nested and not holder.has_rows:
        # Each column has a unit for each row, as in what `describe` gives.
        if kind not in ("loc", "at") or key_of(parts_of(index)[0]) is None:
            return no_rule(site)
        row = holder.map(lambda it: by_name(run, it, parts_of(index)[0], site))
        return by_name(run, row, index.parts[-1], site) if isinstance(index, Axes) else row
    parts = parts_of(index) if holder.has_rows else (WHOLE, index)
    if holder.has_rows and not (isinstance(parts[0], Span) or is_picking(parts[0])):
        holder = attrs.evolve(holder, may_be_row=True)
    if len(parts) == 1 or parts[-1] == WHOLE:
        is_single = integer(parts[0]) is not None or getattr(parts[0], "scalar", False)
        is_row = kind == "iloc" and is_single and library_of(holder) != "polars"
        return holder.as_row() if is_row else holder
    if kind in ("loc", "at"):
        is_range = isinstance(parts[-1], Span)
        return no_rule(site) if is_range else by_name(run, holder, parts[-1], site)
    if holder.is_open or holder.is_rough:
        return Unknown(Reason.UNORDERED_COLUMNS, site)
    keys = picked_keys(list(holder.items), parts[-1])
    if isinstance(keys, list):
        return holder.like({key: holder.items[key] for key in keys})
    return no_rule(site) if keys is None else holder.items[keys]


def _of_inferred_table(run: Run, holder: Op, index: Value, site: At) -> Value:
    name = parts_of(index)[-1]
    if not isinstance(name, Text):
        return pick(run, holder, index, site)
    return run.load(part_of(run, holder, name.value, site), site) if name.value else no_rule(site)


def by_name(run: Run, holder: Value, index: Value, site: At) -> Value:
    assert isinstance(holder, Columns)
    if (key := key_of(index)) is not None:
        entry = holder.items.get(key) or holder.items.get(REST)
        column = str(key) if holder.is_open else ""
        return entry or Unknown(Reason.UNDECLARED, site, column)
    listed = (
        index.positions if isinstance(index, Columns) and index.layout is not Layout.NAMED else None
    )
    names = [it.value for it in listed or () if isinstance(it, Text) and it.value]
    if listed and len(names) == len(listed):
        picked: dict[Key, Value] = {it: by_name(run, holder, Text(it), site) for it in names}
        has_rows = holder.has_rows or not holder.may_be_row
        return Columns(Layout.NAMED, picked, has_rows, may_be_row=holder.may_be_row)
    picks_rows = isinstance(index, Span) or (isinstance(index, Op) and not is_inferred(index))
    if holder.has_rows and picks_rows:
        return holder
    return run.table.element(holder, site)


def column_index(holder: Columns, index: Value) -> Value | None:
    """Return the part of an index that picks columns: `WHOLE` if none does, None if unsure."""
    parts = parts_of(index)
    if holder.layout is not Layout.LAST:
        if parts[0] == ELLIPSIS:
            return WHOLE if parts[1:] else None
        return None if parts[0] is NONE else parts[0]
    real = [it for it in parts if it is not NONE]
    if not real or real[-1] == ELLIPSIS:
        return WHOLE
    if real[1:]:
        return real[-1]
    # One index may pick rows, or the columns of a single row.
    if holder.has_rows or picked_keys(list(holder.items), real[0]) is None:
        return WHOLE
    if isinstance(real[0], Span):
        ends = [integer(it) or 0 for it in (real[0].start, real[0].stop)]
        if real[0] == Span(None, None, real[0].step) and real[0].step is not None:
            return None
        return WHOLE if max(ends) > len(holder.items) else None if min(ends) < 0 else real[0]
    return real[0]


def picked_keys(keys: list[Key], index: Value | None) -> Key | list[Key] | None:
    """Return a key or a list of keys, if the index is made of literals."""
    if (at := integer(index)) is not None:
        return keys[at] if -len(keys) <= at < len(keys) else None
    if isinstance(index, Span):
        parts = (index.start, index.stop, index.step)
        is_known = all(it is None or integer(it) is not None for it in parts)
        return keys[slice(*map(integer, parts))] if is_known and integer(index.step) != 0 else None
    if isinstance(index, Columns) and index.positions:
        picked = [picked_keys(keys, it) for it in index.positions]
        single = [it for it in picked if it is not None and not isinstance(it, list)]
        return single if len(single) == len(picked) else None
    return None


def _by_position(run: Run, holder: Value, index: Value, site: At) -> Value:
    assert isinstance(holder, Columns)
    table, part, parts = run.table, column_index(holder, index), parts_of(index)
    if not fits_any_rank(holder, part, parts):
        return unstacked(run, holder, site)
    if is_vector(holder) and len([it for it in parts if it not in (NONE, ELLIPSIS)]) > 1:
        # A second axis shows that it was broadcast, and it is not known along which.
        doubt = Unknown(Reason.ROWS_OR_COLUMNS, site)
        return run.heap.join(list(holder.items.values()), site, doubt)
    if holder.is_rough and part != WHOLE and not _starts_at_first(holder, part):
        return table.uniform(holder, site)
    if part is None or (holder.layout is Layout.LAST and parts[-1] is NONE and parts[1:]):
        if holder.layout in (Layout.LOOSE, Layout.FIRST) and _only_adds_axis(holder, parts):
            return with_batch_axis(holder)
        if part is None or isinstance(part, Span):
            uniform = table.uniform(holder, site)
            return (
                Unknown(Reason.ROWS_OR_COLUMNS, site) if isinstance(uniform, Unknown) else uniform
            )
    if part == WHOLE:
        return _rows(run, holder, parts, site)
    keys = None if REST in holder.items else picked_keys(list(holder.items), part)
    if isinstance(keys, list):
        is_guess = holder.layout is Layout.LAST and len(parts) == 1
        has_rows = holder.has_rows or (not is_guess and parts[0] == WHOLE)
        layout = Layout.LOOSE if is_guess else holder.layout
        picked = Columns.of(layout, (holder.items[key] for key in keys), has_rows)
        return attrs.evolve(picked, is_rough=holder.is_rough, stacked_at=holder.stacked_at)
    entry = table.element(holder, site) if keys is None else holder.items[keys]
    if isinstance(part, Span) and holder.layout is Layout.SEQUENCE:
        return some(entry)
    if isinstance(entry, Columns) and parts[1:] and holder.layout is not Layout.LAST:
        return pick(run, entry, Axes(parts[1:]), site)
    return entry


def _only_adds_axis(holder: Columns, parts: tuple[Value, ...]) -> bool:
    is_whole = all(it in (WHOLE, ELLIPSIS) for it in parts[1:])
    return parts[0] is NONE and (is_whole or holder.layout is Layout.LOOSE)


def fits_any_rank(holder: Columns, part: Value | None, parts: tuple[Value, ...]) -> bool:
    """Return whether an index treats a stack's axis alike, however many others there are."""
    if (axis := holder.stacked_at) is None:
        return True
    if axis == -1:
        return ELLIPSIS in parts or (
            part == WHOLE and (parts[1:] != () or isinstance(parts[0], Span))
        )
    keeps_axes = all(isinstance(it, Span) for it in parts[:axis])
    if len(parts) <= axis:
        return keeps_axes
    is_exact = len(parts) == axis + 1 and ELLIPSIS not in parts and NONE not in parts
    return is_exact and (keeps_axes or integer(parts[-1]) is not None)


def _starts_at_first(holder: Columns, part: Value | None) -> bool:
    """The first column is known, however many columns each entry stands for."""
    is_prefix = isinstance(part, Span) and part == Span(None, part.stop, None)
    return holder.layout is Layout.LAST and holder.has_rows and (is_prefix or integer(part) == 0)


def _rows(run: Run, holder: Columns, parts: tuple[Value, ...], site: At) -> Value:
    if holder.layout is Layout.LAST:
        row = Columns(
            Layout.LAST, holder.items, is_rough=holder.is_rough, stacked_at=holder.stacked_at
        )
        return row if integer(parts[0]) is not None else holder
    if not parts[1:]:
        return holder
    inner = Axes(parts[1:])
    picked = (
        holder.items
        if parts[1] is NONE
        else holder.map(lambda it: pick(run, it, inner, site)).items
    )
    return Columns(Layout.FIRST if parts[-1] is NONE else holder.layout, picked)
