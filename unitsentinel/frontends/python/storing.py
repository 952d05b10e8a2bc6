"""What an array, a table or a list becomes when a value is stored in it."""

from unitsentinel.frontends.python.frames import Run, no_rule
from unitsentinel.frontends.python.indexing import (
    MOST_UNROLLED,
    Axes,
    column_index,
    is_inferred,
    picked_keys,
)
from unitsentinel.frontends.python.objects import (
    WHOLE,
    Span,
    Text,
    integer,
    key_of,
    some,
)
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.arithmetic import any_of
from unitsentinel.ir.origins import uses
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value


def with_item(run: Run, holder: Value, index: Value, value: Value, site: At) -> Value:
    """What the holder becomes when the value is stored in it."""
    parts = index if isinstance(index, Axes) else (index,)
    if isinstance(holder, Number) and (shape := run.shapes.get(holder)):
        holder = _opened(holder, shape, parts)
    if isinstance(holder, Columns):
        if holder.layout is Layout.NAMED:
            return _with_name(run, holder, index, value, site)
        return _with_position(run, holder, parts, value, site)
    if is_inferred(holder) and isinstance(index, Text) and index.value:
        known = {key: it for (whole, key), it in run.parts.items() if whole is holder}
        return Columns(Layout.NAMED, known | {index.value: value}, True, True)
    is_whole = all(it is ... or (isinstance(it, Span) and it.is_whole) for it in parts)
    # An array may be converted in place, but one that is only filled keeps its declared unit.
    is_filled = (
        isinstance(holder, Op) and holder.unit and isinstance(value, Op) and not uses(value, holder)
    )
    return value if is_whole and not is_filled else mixed(run, holder, value, site)


def mixed(run: Run, old: Value, new: Value, site: At) -> Value:
    """An array of which some entries are replaced."""

    def single(old: Value, new: Value) -> Value:
        if isinstance(old, Number) and isinstance(new, Number):
            return any_of([old, new])
        if all(isinstance(it, Op | Number) for it in (old, new)):
            made = run.draft.apply("equate", (old, new), site)
            made.scalar = False
            return made
        if isinstance(old, Op) and isinstance(new, Unknown):
            return run.draft.apply("equate", (old, run.draft.term(new, site)), site)
        return run.table.either([old, new], site)

    return run.table.each(single, (old, new), site)


def _opened(blank: Number, shape: list[int | None], parts: tuple[Value, ...]) -> Value:
    """An array of zeros gets columns when one is filled by its number."""
    is_column = integer(parts[-1]) is not None or (
        isinstance(parts[-1], Span)
        and not parts[-1].is_whole
        and picked_keys([], parts[-1]) is not None
    )
    width = shape[-1]
    if (
        is_column
        and width
        and 1 < width <= MOST_UNROLLED
        and (len(parts) == len(shape) or ... in parts)
    ):
        return Columns.of(
            Layout.LAST if shape[1:] else Layout.LOOSE,
            [Number(blank.value) for _ in range(width)],
            bool(shape[1:]),
        )
    return blank


def _with_name(run: Run, holder: Columns, index: Value, value: Value, site: At) -> Columns:
    rows, part = (index[0], index[-1]) if isinstance(index, Axes) else (WHOLE, index)
    names = (
        part.positions if isinstance(part, Columns) and part.layout is Layout.SEQUENCE else [part]
    )
    keys = list(map(key_of, names or [None]))
    if None in keys:
        if holder.has_rows and isinstance(part, Op | Span):
            return holder.like(
                {key: mixed(run, it, value, site) for key, it in holder.items.items()}
            )
        entries = [*holder.items.values(), value]
        return holder.like(
            {REST: no_rule(site) if holder.has_rows else run.table.either(entries, site)}
        )
    items = dict(holder.items)
    for key, entry in zip(
        keys,
        _spread(run, value, len(keys), site) if isinstance(part, Columns) else [value],
        strict=True,
    ):
        is_all = isinstance(rows, Span) and rows.is_whole
        old = items.get(key, no_rule(site) if holder.is_open else None)
        items[key] = entry if is_all or old is None else mixed(run, old, entry, site)
    return holder.like(items)


def _spread(run: Run, value: Value, count: int, site: At) -> list[Value]:
    found = (
        value.positions if isinstance(value, Columns) and value.layout is not Layout.FIRST else None
    )
    return found if found and len(found) == count else [run.table.element(value, site)] * count


def _with_position(
    run: Run, holder: Columns, parts: tuple[Value, ...], value: Value, site: At
) -> Columns:
    part = column_index(holder, Axes(parts))
    keys = None if REST in holder.items else picked_keys(list(holder.items), part)
    if keys is None and holder.layout is Layout.SEQUENCE:
        new = run.table.element(value, site) if isinstance(part, Span) else value
        return some(run.table.either([*holder.items.values(), new], site))
    others = [it for it in parts if it is not part]
    is_all = keys is not None and all(
        it is ... or (isinstance(it, Span) and it.is_whole) for it in others
    )
    if keys is None:
        keys, value = list(holder.items), run.table.flat(value, site)
    chosen = (
        dict(zip(keys, _spread(run, value, len(keys), site), strict=True))
        if isinstance(keys, list)
        else {keys: value}
    )
    return holder.like(
        holder.items
        | {
            key: it if is_all else mixed(run, holder.items[key], it, site)
            for key, it in chosen.items()
        }
    )
