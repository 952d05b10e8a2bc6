"""Storing to subscripts, and changing arrays in place."""

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.snapshots import Snapshot, boxed
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    WHOLE,
    Axes,
    Choice,
    Columns,
    Indexer,
    Location,
    Method,
    Ref,
    Singleton,
    Span,
    Text,
    Value,
    entry_key,
    integer,
    is_inferred,
    key_of,
    parts_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import (
    classes,
    coordinates,
    labels,
    relations,
)
from unitsentinel.frontends.python.semantics.branches import for_each
from unitsentinel.frontends.python.semantics.contracts import admitted
from unitsentinel.frontends.python.semantics.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.indexing import loaded_index
from unitsentinel.frontends.python.semantics.iteration import listed
from unitsentinel.frontends.python.semantics.keys import with_key
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.picking import check_index, picked_keys
from unitsentinel.frontends.python.semantics.replacing import mixed, with_item, without
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.unmodelled import reachable, unmodelled_store
from unitsentinel.frontends.python.summaries.ledger import Blind
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Number, Op, Unknown


def set_item(frame: Frame, holder: Value, index: Value, value: Value, site: At) -> Value:
    """Follow `holder[index] = value`."""
    run = frame.run
    run.heap.journal.may_raise()
    if isinstance(holder, Choice):
        return for_each(run, holder, lambda it: set_item(frame, it, index, value, site), site)
    given = sequence(index.parts) if isinstance(index, Axes) else index
    if classes.call_special(frame, holder, "__setitem__", [given, value], site):
        return NONE
    index = loaded_index(frame, holder, index, site)
    target = holder.holder if isinstance(holder, Indexer) else holder
    content = run.heap.content(target, site)
    if not isinstance(target, Ref) or isinstance(content, Unknown):
        if not (raises([target]) or (isinstance(target, External) and is_sink(target.name))):
            unmodelled_store(run, value, site)
        if isinstance(target, Method) and not isinstance(value, Number | Text | Singleton):
            run.upset[Blind.SCALED_IN_PLACE.cell(target.name)] = site
    elif isinstance(content, Columns) and content.is_container:
        check_index(run, content, index, site)
        changed = _container_with(frame, target, content, index, value, site)
        run.heap.write(target.location, CONTENT, changed, site)
    else:
        _store_in_array(run, holder, target, index, value, site)
    return NONE


def _container_with(
    frame: Frame, holder: Ref, content: Columns, index: Value, value: Value, site: At
) -> Columns:
    run = frame.run
    if isinstance(index, Span):
        given = listed(frame, value, site)
        new = [admitted(frame, holder, it, site) for it in given.items.values()]
        entries = content.positions if content.layout is Layout.SEQUENCE else None
        is_known = index.step is None and picked_keys([], index) is not None
        if is_known and entries is not None and given.positions is not None:
            entries[integer(index.start) : integer(index.stop)] = new
            return sequence(entries)
        kept = () if index.is_whole else content.items.values()
        return some(run.table.merged([*kept, *new], site))
    value = admitted(frame, holder, value, site)
    if content.layout is Layout.NAMED:
        key: Key | list[Key] | None = entry_key(index)
    else:
        key = None if REST in content.items else picked_keys(list(content.items), index)
    if key is not None and not isinstance(key, list):
        return content.like({**content.items, key: value})
    if content.layout is Layout.SEQUENCE:
        return some(run.table.merged([*content.items.values(), value], site))
    # Keys that are imported from unread code most often differ, so their entries' units may too.
    held = (run.heap.content(it, site) for it in (*content.items.values(), value))
    units = {original(it).unit for it in held if isinstance(it, Op)} - {None}
    is_mixed = isinstance(index, External) and len(units) > 1
    new = [value, Unknown(Reason.UNREAD_KEY, site)] if is_mixed else [value]
    items = {at: run.join([it, *new], site) for at, it in content.items.items()}
    return with_key(run, content.like({REST: value, **items}), index, site)


def _store_in_array(
    run: Run, holder: Value, target: Ref, index: Value, value: Value, site: At
) -> None:
    snapshot = run.snapshot(site)
    old, new = snapshot.load(target), snapshot.load(value)
    check_index(run, snapshot.load(holder), index, site)
    if coordinates.is_dataset(old) or (coordinates.is_array(old) and not is_inferred(old)):
        kind = holder.kind if isinstance(holder, Indexer) else ""
        if isinstance(index, Text) and kind != "loc":
            run.lend([value], site)  # It is not copied.
            _store_by_name(run, snapshot, target, index.value, new, site, kind == "coords")
            return
        coordinates.align(run, old, new, site)
        if coordinates.is_dataset(old):
            write_array(run, target, mixed(run, old, new, site), site, snapshot)
            return
        changed = with_item(run, old, index, new, site)
        known = coordinates.of(run, old, site)
        write_array(run, target, coordinates.attached(run, snapshot, changed, known, site), site)
        return
    if isinstance(holder, Indexer) and is_table(old):
        if holder.kind in ("iloc", "iat"):
            index, new = Text(), no_rule(site)
            unmodelled_store(run, value, site)
        elif not isinstance(index, Axes):
            index = relations.condition(run, site)
        elif isinstance(names := index.parts[-1], Columns) and is_table(new):
            # `loc` matches the columns of a table by name, where `[]` takes them in order.
            keys = [it for it in map(key_of, names.items.values()) if it is not None]
            new = (
                sequence(new.items.get(it, no_rule(site)) for it in keys) if keys else no_rule(site)
            )
    labels.align(run, old, new, site)
    # `loc` may write into the memory of a column. pandas copies it first only for its own views.
    replaces_columns = is_table(old) and (
        not isinstance(holder, Indexer)
        or (parts_of(index)[0] == WHOLE and run.exported.isdisjoint(_storage(run, target, site)))
    )
    changed = with_item(run, old, index, new, site)
    write_array(run, target, changed, site, snapshot, replaces_columns=replaces_columns)


def _store_by_name(
    run: Run,
    snapshot: Snapshot,
    target: Ref,
    name: str | None,
    value: Value,
    site: At,
    is_coordinate: bool,
) -> None:
    """Set a variable or a coordinate of xarray's."""
    old = snapshot.load(target)
    if name is None:
        unmodelled_store(run, value, site)
        write_array(run, target, no_rule(site), site, snapshot, replaces_columns=True)
        return
    new = coordinates.with_entries(run, snapshot, old, {name: value}, site, is_coordinate)
    before, after = (coordinates.named(run, it, name, site) for it in (old, new))
    is_shared = target.location.parents or not target.location.born
    if is_shared and isinstance(old, Op) and isinstance(before, Op):
        with run.doubting(Unknown(Reason.MAY_BE_SHARED, site)):
            mixed(run, before, after, site)
    write_array(run, target, new, site, snapshot, replaces_columns=True)


def _storage(run: Run, value: Value, site: At) -> list[Location]:
    parts = (it.location for it in reachable(run, [value], site) if isinstance(it, Ref))
    return [it for part in parts for it in run.heap.ancestry(part)]


def export(run: Run, array: Value, site: At) -> Value:
    """Return the array, and note that it may be a bare view of the columns of a table."""
    run.exported.update(_storage(run, array, site))
    return array


def write_array(
    run: Run,
    target: Ref,
    new: Value,
    site: At,
    before: Snapshot | None = None,
    *,
    replaces_columns: bool = False,
) -> None:
    """Make an array or a table hold a loaded value, so that each of its views sees the change.

    `before` has loaded the target, and tells the columns that are unchanged. A table that
    `replaces_columns` gets new ones, and the old ones keep their values.
    """
    heap, before = run.heap, before or run.snapshot(site)
    content = heap.content(target, site)
    if new is BOTTOM:
        return
    if not isinstance(content, Columns):
        doubt = None if target.location.is_array else Unknown(Reason.MAY_BE_SHARED, site)
        heap.write(target.location, CONTENT, heap.content(boxed(heap, new), site), site, doubt)
        return
    if not isinstance(new, Columns):
        new = content.map(lambda _: new)
    is_reshaped = new.layout is not Layout.NAMED and new.items.keys() != content.items.keys()
    items: dict[Key, Value] = {}
    for key, entry in new.items.items():
        column = None if is_reshaped else content.items.get(key)
        if column is not None and before.load(column) is entry:
            items[key] = column
        elif isinstance(column, Ref) and not replaces_columns:
            write_array(run, column, entry, site, before)
            items[key] = column
        else:
            items[key] = boxed(heap, entry)
    for column in content.items.values() if is_reshaped else ():
        if isinstance(column, Ref):
            write_array(run, column, run.table.flat(new, site), site)
    if (
        items != content.items
        or list(items) != list(content.items)
        or new.is_open != content.is_open
    ):
        shape = new if is_reshaped or new.layout is Layout.NAMED else content
        heap.write(target.location, CONTENT, shape.like(items), site)


def delete_item(frame: Frame, holder: Value, index: Value, site: At) -> Value:
    """Follow `del holder[index]`."""
    run = frame.run
    if isinstance(holder, Choice):
        return for_each(run, holder, lambda it: delete_item(frame, it, index, site), site)
    content, index = run.heap.content(holder, site), run.load(index, site)
    if isinstance(holder, Ref) and isinstance(content, Columns):
        check_index(run, content, index, site)
        run.heap.write(holder.location, CONTENT, without(run, content, index, site), site)
    return classes.call_special(frame, holder, "__delitem__", [index], site) or NONE
