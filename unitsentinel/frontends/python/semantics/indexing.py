"""Reading subscripts."""

from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Role, Shaped
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.snapshots import Snapshot, boxed
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    ELLIPSIS,
    NONE,
    WHOLE,
    Axes,
    Choice,
    Class,
    Columns,
    Function,
    Indexer,
    Instance,
    Ref,
    Span,
    Text,
    Value,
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
from unitsentinel.frontends.python.semantics import classes, codata, coordinates, labels, ranks
from unitsentinel.frontends.python.semantics.arrays import (
    is_vector,
    library_of,
    unstacked,
    with_batch_axis,
)
from unitsentinel.frontends.python.semantics.branches import for_each
from unitsentinel.frontends.python.semantics.contracts import admitted
from unitsentinel.frontends.python.semantics.counts import is_product, require_index
from unitsentinel.frontends.python.semantics.declared import part_of
from unitsentinel.frontends.python.semantics.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.iteration import iterated
from unitsentinel.frontends.python.semantics.keys import with_key
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.saved_models import BUNDLED, models_in
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown

_JOINERS = {"numpy.c_": "numpy.column_stack", "numpy.r_": "numpy.concatenate"}


def get_item(frame: Frame, holder: Value, index: Value, site: At) -> Value:
    run = frame.run
    run.heap.journal.may_raise()
    if isinstance(holder, Choice):
        return for_each(run, holder, lambda it: get_item(frame, it, index, site), site)
    if isinstance(holder, Instance):
        return _of_instance(frame, holder, index, site)
    if (
        isinstance(holder, External)
        and holder.name in _JOINERS
        and not any(isinstance(it, Span | Text) for it in parts_of(index))
    ):
        return frame.call(External(_JOINERS[holder.name]), [sequence(parts_of(index))], site)
    if holder == External(codata.TABLE):
        return codata.entry(run, index, site)
    if isinstance(holder, Class) or (isinstance(holder, External) and is_sink(holder.name)):
        return holder
    if key_of(index) in BUNDLED and models_in(run, holder, site):
        return holder
    content, index = run.heap.content(holder, site), loaded_index(frame, holder, index, site)
    if isinstance(content, Columns) and content.is_container:
        return _of_container(frame, holder, content, index, site)
    if isinstance(content, Op) and is_inferred(content) and isinstance(index, Text):
        return part_of(run, content, index.value, site) if index.value else no_rule(site)
    return _of_array(run, holder, index, site)


def _of_array(run: Run, holder: Value, index: Value, site: At) -> Value:
    holder = ranks.as_rows(run, holder, site, index)
    content = run.heap.content(holder, site)
    is_whole = all(it in (WHOLE, ELLIPSIS) for it in parts_of(index))
    if is_whole and isinstance(content, Op) and content.library == "numpy":
        return holder
    snapshot = run.snapshot(site)
    loaded = snapshot.load(holder)
    if library_of(loaded) == "xarray":
        result = _of_labelled(run, snapshot, loaded, index, site)
    elif is_table(loaded) and library_of(loaded) == "polars" and not _are_names(index):
        kind = "loc" if _are_names(parts_of(index)[-1]) else "iloc"
        require_index(run, parts_of(index)[0], site)
        result = _columns_at(run, loaded, kind, index, site)
    else:
        result = pick(run, loaded, index, site)
        result = ranks.guessed(run, snapshot, holder, index, result, site)
    if not snapshot.has_array or isinstance(result, Indexer | Ref):
        return result
    is_slice = any(isinstance(it, Span) or it == ELLIPSIS for it in parts_of(index))
    if any(map(is_picking, parts_of(index))) and library_of(loaded) != "xarray":
        return snapshot.fresh(result)
    is_slice |= coordinates.is_array(result)
    part = snapshot.shared(result, is_array=snapshot.is_array and is_slice)
    if isinstance(part, Ref) and isinstance(loaded, Op):
        part.location.is_part = True
    return part


def _are_names(index: Value) -> bool:
    entries = index.items.values() if isinstance(index, Columns) else [index]
    return all(isinstance(it, Text) or is_inferred(it) for it in entries)


def _of_labelled(run: Run, snapshot: Snapshot, holder: Value, index: Value, site: At) -> Value:
    """Return a part of an array or a dataset of xarray's."""
    whole = holder.holder if isinstance(holder, Indexer) else holder
    is_lookup = isinstance(holder, Indexer) and holder.kind == "loc"
    if not (coordinates.is_dataset(whole) or coordinates.is_array(whole)):
        return pick(run, holder, index, site)
    if isinstance(index, Text) and not is_lookup:
        if isinstance(whole, Op) and is_inferred(whole) and index.value:
            return part_of(run, whole, index.value, site)
        if index.value is None:
            return Unknown(Reason.UNDECLARED, site)
        return coordinates.part(run, snapshot, whole, index.value, site)
    if coordinates.is_dataset(whole) and not has_layout(index, Layout.NAMED):
        names = index.positions if isinstance(index, Columns) else None
        if is_lookup or not names or None in (keys := [key_of(it) for it in names]):
            return no_rule(site)
        kept = (key for key in whole.items if key in keys or whole.role(key) is not Role.DATA)
        return whole.like({key: whole.items[key] for key in kept})
    check_index(run, holder, index, site)
    coordinates.align(run, whole, index, site)
    known = coordinates.of(run, whole, site)
    if not known or all(isinstance(it, Span) or it == ELLIPSIS for it in parts_of(index)):
        return whole
    return coordinates.attached(run, snapshot, whole, coordinates.unsure(known), site)


def _of_instance(frame: Frame, instance: Instance, index: Value, site: At) -> Value:
    if outline(instance.kind).is_tuple:
        return get_item(frame, iterated(frame, instance, site), index, site)
    given = sequence(index.parts) if isinstance(index, Axes) else index
    result = classes.call_special(frame, instance, "__getitem__", [given], site)
    return result or unmodelled_call(frame, [instance, given], site)


def loaded_index(frame: Frame, holder: Value, index: Value, site: At) -> Value:
    """pandas calls an index that is a function, as in `df.loc[lambda it: it.x > 0]`."""
    if isinstance(index, Axes):
        return Axes(tuple(loaded_index(frame, holder, it, site) for it in index.parts))
    if isinstance(index, Function):
        whole = holder.holder if isinstance(holder, Indexer) else holder
        if isinstance(content := frame.run.heap.content(whole, site), Op) or is_table(content):
            index = frame.call(index, [whole], site)
    return frame.run.load(index, site)


def _of_container(frame: Frame, holder: Value, content: Columns, index: Value, site: At) -> Value:
    run = frame.run
    check_index(run, content, index, site)
    if content.factory is not None and isinstance(holder, Ref):
        return or_default(frame, holder, index, frame.call(content.factory, [], site), site)
    if content.layout is Layout.NAMED:
        key = key_of(index)
        if key is not None and key in content.items:
            return content.items[key]
        if key is not None and (setting := _setting(run, content, key, site)):
            return setting
        if has_layout(index, Layout.SEQUENCE):
            return boxed(run.heap, _by_name(run, run.load(content, site), index, site))
        return run.heap.one_of(_by_name(run, content, index, site))
    keys = None if REST in content.items else picked_keys(list(content.items), index)
    if isinstance(keys, list):
        return run.heap.allocate(sequence(content.items[key] for key in keys))
    if keys is not None:
        return content.items[keys]
    if isinstance(index, Axes):
        return boxed(run.heap, pick(run, run.load(content, site), index, site))
    entry = run.table.element(content, site)
    if not isinstance(index, Span):
        return run.heap.one_of(entry)
    part = run.heap.allocate(some(entry))
    if isinstance(holder, Ref) and _may_be_array(run, holder):
        run.lent[part] = run.load(part, site)
    return part


def _setting(run: Run, mapping: Columns, key: Key, site: At) -> Op | None:
    """Return an entry of a `dict[str, float]` that may differ in unit from one read before."""
    entries = mapping.items.get(REST)
    if not (isinstance(entries, Op) and entries.is_any_entry):
        return None
    if run.first_keys.setdefault(entries, key) == key:
        return None
    with run.doubting(Unknown(Reason.MIXED_ENTRIES, site, str(entries.name))):
        return run.draft.copy(entries, site)


def _may_be_array(run: Run, container: Ref) -> bool:
    specs = (it.declared[0] for it in run.heap.ancestry(container.location) if it.declared)
    return any(isinstance(it, Shaped) and it.may_be_array for it in specs)


def or_default(frame: Frame, holder: Ref, index: Value, default: Value, site: At) -> Value:
    """Return the entry of a dict, which is set to the default if there is none."""
    run, content = frame.run, frame.run.heap.content(holder, site)
    assert isinstance(content, Columns)
    items, key = dict(content.items), key_of(index)
    default = admitted(frame, holder, default, site)
    if key is not None and (key in items or REST not in items):
        is_there = key in items and not content.is_rough
        entry = items[key] if is_there else run.join([items.get(key, BOTTOM), default], site)
        if is_there and isinstance(default, Op):  # Other code may have taken the entry out.
            entry = run.heap.join([entry, default], site, Unknown(Reason.UNIT_BY_BRANCH, site))
        if entry is not items.get(key):
            run.heap.write(holder.location, CONTENT, content.like({**items, key: entry}), site)
        return entry
    entry = run.join([*items.values(), default], site)
    changed = with_key(run, content.like({REST: entry}), index, site)
    run.heap.write(holder.location, CONTENT, changed, site)
    return run.heap.one_of(entry)


def pick(run: Run, holder: Value, index: Value, site: At) -> Value:
    """Return an entry, a row or a column of a loaded array or table."""
    if isinstance(holder, Indexer):
        return _through(run, holder, index, site)
    check_index(run, holder, index, site)
    if isinstance(holder, Columns):
        by = _by_name if holder.layout is Layout.NAMED else _by_position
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
            labels.look_up(run, holder.holder, parts_of(index)[0], site)
        else:
            require_index(run, index, site)
    elif isinstance(index, Op) and isinstance(holder, Op) and labels.label_of(run, holder):
        labels.look_up(run, holder, index, site)
    elif isinstance(holder, Columns) and holder.key and isinstance(index, Op | Unknown):
        run.draft.compare(holder.key, index, "==", site)
    elif (
        isinstance(holder, Columns) and holder.key and isinstance(index, Columns | Axes | Instance)
    ):
        with_key(run, holder, index, site)
    elif not _may_be_key(holder, index):
        require_index(run, index, site)
    elif isinstance(holder, Columns) and holder.layout is not Layout.NAMED:
        with run.doubting(Unknown(Reason.COUNTS_STEPS, site)):
            require_index(run, index, site)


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
    return _columns_at(run, holder, indexer.kind, index, site)


def _columns_at(run: Run, holder: Columns, kind: str, index: Value, site: At) -> Value:
    """Return the columns that an index of rows and columns picks, by name or by position."""
    is_nested = all(has_layout(it, Layout.NAMED) for it in holder.items.values())
    if is_nested and not holder.has_rows:
        # Each column has a unit for each row, as in what `describe` gives.
        if kind not in ("loc", "at") or key_of(parts_of(index)[0]) is None:
            return no_rule(site)
        row = holder.map(lambda it: _by_name(run, it, parts_of(index)[0], site))
        return _by_name(run, row, index.parts[-1], site) if isinstance(index, Axes) else row
    parts = parts_of(index) if holder.has_rows else (WHOLE, index)
    if holder.has_rows and not (isinstance(parts[0], Span) or is_picking(parts[0])):
        holder = attrs.evolve(holder, may_be_row=True)
    if len(parts) == 1 or parts[-1] == WHOLE:
        is_single = integer(parts[0]) is not None or getattr(parts[0], "scalar", False)
        is_row = kind == "iloc" and is_single and library_of(holder) != "polars"
        return holder.as_row() if is_row else holder
    if kind in ("loc", "at"):
        is_range = isinstance(parts[-1], Span)
        return no_rule(site) if is_range else _by_name(run, holder, parts[-1], site)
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


def _by_name(run: Run, holder: Value, index: Value, site: At) -> Value:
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
        picked: dict[Key, Value] = {it: _by_name(run, holder, Text(it), site) for it in names}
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


def mapping_of(run: Run, pairs: Sequence[tuple[Value, Value]], site: At) -> Columns:
    """Return a dict with these keys and values. If a key is not known, it may be any entry."""
    keys = [key_of(key) for key, _ in pairs]
    known: dict[Key, Value] = {
        key: it for key, (_, it) in zip(keys, pairs, strict=True) if key is not None
    }
    if None not in keys:
        return Columns(Layout.NAMED, known)
    mapping = Columns(Layout.NAMED, {REST: run.join([it for _, it in pairs], site)})
    for key, _ in pairs:
        mapping = with_key(run, mapping, run.load(key, site), site)
    return mapping
