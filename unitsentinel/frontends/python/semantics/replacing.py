"""What a loaded array, table or container becomes when entries are replaced or removed."""

from collections.abc import Mapping

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    ELLIPSIS,
    WHOLE,
    Axes,
    Columns,
    Span,
    Text,
    Value,
    entry_key,
    has_layout,
    integer,
    is_inferred,
    key_of,
    parts_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import (
    as_array,
    unstacked,
)
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.frontends.python.semantics.iteration import MOST_UNROLLED
from unitsentinel.frontends.python.semantics.picking import (
    column_index,
    fits_any_rank,
    is_picking,
    picked_keys,
)
from unitsentinel.ir.numbers import any_of
from unitsentinel.ir.origins import original, uses
from unitsentinel.ir.values import Number, Op, Unknown

_PRESENT = ("isfinite", "notna", "notnull", "nonzero", "flatnonzero")
_MISSING = ("isnan", "isinf", "isna", "isnull")


def with_item(run: Run, holder: Value, index: Value, value: Value, site: At) -> Value:
    """Return what a loaded array or table becomes when the value is stored in it."""
    parts = parts_of(index)
    if isinstance(holder, Number) and holder.shape and holder in run.identities:
        is_entry = len(parts) == 2 and None not in map(integer, parts)
        holder = _identity(holder.shape[0] or 0) if is_entry else Number(None)
    if isinstance(holder, Number) and holder.shape:
        row = as_array(value, site)
        is_row = parts[1:] in ((), (WHOLE,)) and not isinstance(parts[0], Span | External)
        is_row &= len(holder.shape) == 2 and not is_picking(parts[0])
        if is_row and isinstance(row, Columns) and row.layout is Layout.LOOSE:
            return mixed(run, holder, Columns(Layout.LAST, row.items, True), site)
        holder = _opened(holder, holder.shape, parts)
    if isinstance(holder, Columns):
        if holder.layout is Layout.NAMED:
            return _with_name(run, holder, index, value, site)
        return _with_position(run, holder, parts, value, site)
    if is_inferred(holder) and isinstance(index, Text) and index.value:
        known = {
            key: run.load(it, site) for (whole, key), it in run.parts.items() if whole is holder
        }
        return Columns(Layout.NAMED, {**known, index.value: value}, True, True)
    # An array may be converted in place, but one that is only filled keeps its declared unit.
    is_filled = (
        isinstance(holder, Op)
        and holder.unit
        and not (isinstance(value, Op) and uses(value, holder))
    )
    if all(map(_is_whole, parts)) and (not is_filled or integer(value) == 0):
        if isinstance(value, Number):
            return attrs.evolve(value, shape=getattr(holder, "shape", None))
        return as_array(value, site)
    if isinstance(index, Text):
        # A structured array starts blank. Any other is taken for a series with labels.
        earlier = holder.doubt.reason if isinstance(holder, Op) and holder.doubt else None
        has_fields = isinstance(holder, Number) or earlier is Reason.NAMED_FIELDS
        with run.doubting(Unknown(Reason.NAMED_FIELDS if has_fields else Reason.TAGGED_ROWS, site)):
            return mixed(run, holder, value, site)
    changed = _with_part(run, holder, index if _is_cell(parts) else parts[0], value, site)
    if isinstance(changed, Op) and isinstance(holder, Number) and not abs(holder.value or 0) > 0:
        run.filled[changed] = parts[0]
    if isinstance(changed, Number) and isinstance(holder, Number):
        return attrs.evolve(changed, shape=holder.shape)
    return changed


def _with_part(run: Run, old: Value, rows: Value, new: Value, site: At) -> Value:
    """Return an array of which some rows are replaced. Those may be all that have a unit."""
    if not (isinstance(old, Op) and isinstance(new, Op)):
        return mixed(run, old, new, site)
    doubt, is_converted = Unknown(Reason.PART_CONVERTED, site), uses(new, old)
    if is_converted and run.reads is not None and (_is_chunk(rows) or _is_cell(parts_of(rows))):
        with run.doubting(doubt):
            return mixed(run, old, new, site)
    if is_converted and (_picks_all_valid(run, rows) or run.filled.get(old) == rows):
        old = run.draft.copy(old, site)
        old.doubt = doubt
    changed = mixed(run, old, new, site)
    if is_converted and isinstance(changed, Op) and (factors := _factors(new, old)):
        run.part_converted[changed] = rows, factors
        earlier = run.part_converted.get(original(old))
        if earlier and earlier[0] != rows and earlier[1] == factors:
            changed.doubt = original(old).doubt = doubt  # The parts may cover the array.
    return changed


def _factors(new: Op, old: Op) -> frozenset[float]:
    """Return the sizes of the bare numbers that lead from the old value to the new one."""
    sizes = set()
    while new.serial > old.serial and new.operands:
        numbers = (it.number.value for it in new.operands if it.number)
        sizes |= {new.factor.size} if new.factor else {abs(it) for it in numbers if it}
        new = next((it for it in new.operands if not it.number), old)
    return frozenset(sizes)


def _is_chunk(rows: Value) -> bool:
    """Return whether it is a slice with both ends computed, which a loop may move over an array."""
    ends = (rows.start, rows.stop) if isinstance(rows, Span) else (None,)
    return all(it is not None and integer(it) is None for it in ends)


def _is_cell(parts: tuple[Value, ...]) -> bool:
    """Return whether it has a computed position on each of several axes, as nested loops give."""
    are_computed = all(isinstance(it, Op | Number) and integer(it) is None for it in parts)
    return are_computed and len({*parts}) > 1


def _picks_all_valid(run: Run, mask: Value, *, is_inverted: bool = False) -> bool:
    """Return whether a mask leaves out only missing values, or those that equal a marker."""
    if not isinstance(mask, Op):
        return False
    mask = original(mask)
    if mask.attribute == "not":
        return _picks_all_valid(run, mask.operands[0], is_inverted=not is_inverted)
    if mask.attribute == ("or" if is_inverted else "and"):
        return all(_picks_all_valid(run, it, is_inverted=is_inverted) for it in mask.operands)
    if mask.operation == "compare":
        is_marker = any(it.number for it in mask.operands)
        return is_marker and mask.attribute == ("==" if is_inverted else "!=")
    call = mask.site.node if isinstance(mask.site, At) else None
    test = getattr(call, "func", None)
    name = getattr(test, "attr", None) or getattr(test, "id", None)
    return name in (_MISSING if is_inverted else _PRESENT)


def _identity(size: int) -> Columns:
    rows = ([Number(float(row == at)) for at in range(size)] for row in range(size))
    return Columns.of(Layout.LOOSE, (Columns.of(Layout.LOOSE, it) for it in rows))


def _is_whole(part: Value) -> bool:
    return part in (ELLIPSIS, WHOLE)


def mixed(run: Run, old: Value, new: Value, site: At) -> Value:
    """Return an array of which some entries are replaced."""

    def single(old: Value, new: Value) -> Value:
        if isinstance(old, Number) and isinstance(new, Number):
            return any_of([old, new])
        if isinstance(old, Op | Number) and isinstance(new, Op | Number):
            op = run.draft.apply("equate", (old, new), site)
        elif isinstance(old, Op) and isinstance(new, Unknown):
            op = run.draft.apply("equate", (old, run.draft.term(new, site)), site)
        else:
            return run.join([old, new], site)
        if isinstance(op, Op):
            op.scalar = False
        return op

    return run.table.each(single, (old, new), site)


def _opened(blank: Number, shape: tuple[int | None, ...], parts: tuple[Value, ...]) -> Value:
    """An array of zeros gets columns when one is filled by its number."""
    last, width = parts[-1], shape[-1]
    is_range = isinstance(last, Span) and not last.is_whole and picked_keys([], last) is not None
    is_column = (integer(last) is not None or is_range) and (
        len(parts) == len(shape) or ELLIPSIS in parts
    )
    if not (is_column and width and 1 < width <= MOST_UNROLLED):
        return blank
    columns = [Number(blank.value, blank.factors) for _ in range(width)]
    return Columns.of(Layout.LAST if shape[1:] else Layout.LOOSE, columns, bool(shape[1:]))


def _with_name(run: Run, holder: Columns, index: Value, value: Value, site: At) -> Columns:
    rows, part = (index.parts[0], index.parts[-1]) if isinstance(index, Axes) else (WHOLE, index)
    names = (
        part.positions if isinstance(part, Columns) and part.layout is Layout.SEQUENCE else [part]
    )
    keys = [key for key in map(key_of, names or ()) if key is not None]
    if not names or len(keys) < len(names):
        if holder.has_rows and isinstance(part, Op | Span):
            return _with_row(run, holder, value, site)
        if holder.has_rows:
            return holder.like({REST: no_rule(site)})
        return holder.like({REST: run.join([*holder.items.values(), value], site)})
    items = dict(holder.items)
    values = _spread(run, value, len(keys), site) if isinstance(part, Columns) else [value]
    for key, entry in zip(keys, values, strict=True):
        entry = run.table.flat(entry, site) if has_layout(entry, Layout.SEQUENCE) else entry
        old = items.get(key, no_rule(site) if holder.is_open else None)
        items[key] = (
            entry if rows == WHOLE or old is None else _with_part(run, old, rows, entry, site)
        )
    return holder.like(items)


def _with_row(run: Run, table: Columns, row: Value, site: At) -> Columns:
    """A row is matched with the columns by name, or else by position if their order is known."""
    if not isinstance(row, Columns) or REST in row.items:
        entry = run.table.element(row, site)
        return table.map(lambda it: mixed(run, it, entry, site))
    entries: Mapping[Key, Value] = row.items
    if row.layout is not Layout.NAMED:
        is_ordered = not table.is_open and len(row.items) == len(table.items)
        unordered = Unknown(Reason.UNORDERED_COLUMNS, site)
        values = row.items.values() if is_ordered else [unordered] * len(table.items)
        entries = dict(zip(table.items, values, strict=True))
    return table.like(
        {key: mixed(run, it, entries.get(key, BOTTOM), site) for key, it in table.items.items()}
    )


def _spread(run: Run, value: Value, count: int, site: At) -> list[Value]:
    is_row = isinstance(value, Columns) and value.layout is not Layout.FIRST
    positions = value.positions if isinstance(value, Columns) and is_row else None
    if positions and len(positions) == count:
        return positions
    return [run.table.element(value, site)] * count


def _with_position(
    run: Run, holder: Columns, parts: tuple[Value, ...], value: Value, site: At
) -> Columns:
    part = column_index(holder, Axes(parts))
    if not fits_any_rank(holder, part, parts):
        stored_in = mixed(run, unstacked(run, holder, site), run.table.flat(value, site), site)
        return holder.map(lambda _: stored_in)
    keys = None if REST in holder.items else picked_keys(list(holder.items), part)
    others = list(parts)
    if part is not None and part in others:
        others.remove(part)
    is_all = keys is not None and all(map(_is_whole, others))
    if keys is None:
        keys, value = list(holder.items), run.table.flat(value, site)
    if isinstance(keys, list):
        stored = dict(zip(keys, _spread(run, value, len(keys), site), strict=True))
    else:
        stored = {keys: value}
    items = dict(holder.items)
    for key, entry in stored.items():
        if others and isinstance(old := items[key], Columns) and holder.layout is not Layout.LAST:
            items[key] = with_item(run, old, Axes(tuple(others)), entry, site)
        else:
            items[key] = entry if is_all else mixed(run, items[key], entry, site)
    return holder.like(items)


def without(run: Run, content: Columns, index: Value, site: At) -> Columns:
    """Return a container or a table with the entries at an index taken out."""
    if content.layout is Layout.NAMED:
        if (key := entry_key(index) if content.is_container else key_of(index)) is None:
            return attrs.evolve(content, is_rough=True, is_open=content.is_open or content.has_rows)
        return content.like({at: it for at, it in content.items.items() if at != key})
    if index == WHOLE and content.layout is Layout.SEQUENCE:
        return sequence(())
    keys = None if REST in content.items else picked_keys(list(content.items), index)
    if keys is None:
        return some(run.table.element(content, site))
    removed = keys if isinstance(keys, list) else [keys]
    return sequence(it for at, it in content.items.items() if at not in removed)
