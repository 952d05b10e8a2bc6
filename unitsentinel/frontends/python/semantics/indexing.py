"""Reading a subscript of a value that may be a reference, a container or an object."""

from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Role, Shaped
from unitsentinel.frontends.python.domain.snapshots import Snapshot, boxed
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    ELLIPSIS,
    PART,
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
from unitsentinel.frontends.python.semantics import classes, codata, coordinates, ranks
from unitsentinel.frontends.python.semantics.arrays import (
    library_of,
)
from unitsentinel.frontends.python.semantics.branches import for_each
from unitsentinel.frontends.python.semantics.contracts import admitted
from unitsentinel.frontends.python.semantics.counts import require_index
from unitsentinel.frontends.python.semantics.declared import part_of
from unitsentinel.frontends.python.semantics.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.iteration import iterated
from unitsentinel.frontends.python.semantics.keys import with_key
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.picking import (
    by_name,
    check_index,
    columns_at,
    is_picking,
    pick,
    picked_keys,
)
from unitsentinel.frontends.python.semantics.saved_models import BUNDLED, models_in
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown

_JOINERS = {"numpy.c_": "numpy.column_stack", "numpy.r_": "numpy.concatenate"}


def get_item(frame: Frame, holder: Value, index: Value, site: At) -> Value:
    run = frame.run
    if not _is_there(run, holder, index, site):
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


def _is_there(run: Run, holder: Value, index: Value, site: At) -> bool:
    """Return whether a dict surely has a bare number under the key, so that nothing is raised."""
    table = run.heap.content(holder, site) if isinstance(index, Text | Axes | Columns) else None
    if not (isinstance(table, Columns) and table.is_container) or table.is_rough or table.is_open:
        return False
    key = entry_key(index)
    return key is not None and isinstance(table.items.get(key), Number)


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
        result = columns_at(run, loaded, kind, index, site)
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
        key = entry_key(index)
        if key is not None and key in content.items:
            return content.items[key]
        if key is not None and (setting := _setting(run, content, key, site)):
            return setting
        if has_layout(index, Layout.SEQUENCE) and not any(PART in str(it) for it in content.items):
            return boxed(run.heap, by_name(run, run.load(content, site), index, site))
        entry = by_name(run, content, Text(key) if isinstance(key, str) else index, site)
        return run.heap.one_of(entry if key is not None else _picked(run, entry, index, site))
    keys = None if REST in content.items else picked_keys(list(content.items), index)
    if isinstance(keys, list):
        return run.heap.allocate(sequence(content.items[key] for key in keys))
    if keys is not None:
        return content.items[keys]
    if isinstance(index, Axes):
        return boxed(run.heap, pick(run, run.load(content, site), index, site))
    entry = run.table.element(content, site)
    if isinstance(index, Span):
        return _slice_of(run, holder, entry, index, site)
    return run.heap.one_of(_picked(run, entry, index, site))


def _slice_of(run: Run, holder: Value, entry: Value, index: Span, site: At) -> Ref:
    """Return a part of a list for which one entry stands. It may leave out some of the units."""
    if index.step is not None and integer(index.step) not in (1, -1):
        run.heap.merges.doubt_joins(entry, Unknown(Reason.INTERLEAVED, site))
    elif integer(index.start) is not None or integer(index.stop) is not None:
        run.heap.merges.doubt_joins(entry, Unknown(Reason.PICKED_ENTRY, site))
    part = run.heap.allocate(some(entry))
    if isinstance(holder, Ref) and _may_be_array(run, holder):
        run.lent[part] = run.load(part, site)
    return part


def _picked(run: Run, entry: Value, index: Value, site: At) -> Value:
    """The code may know which entry it picks. Only an argument can surely pick any of them."""
    if not any(index is it for it in run.given):
        run.heap.merges.doubt_joins(entry, Unknown(Reason.PICKED_ENTRY, site))
        run.heap.merges.note_pick(entry)
    return entry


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
    items, key = dict(content.items), entry_key(index)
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


def mapping_of(run: Run, pairs: Sequence[tuple[Value, Value]], site: At) -> Columns:
    """Return a dict with these keys and values. If a key is not known, it may be any entry."""
    keys = [entry_key(key) for key, _ in pairs]
    known: dict[Key, Value] = {
        key: it for key, (_, it) in zip(keys, pairs, strict=True) if key is not None
    }
    if None not in keys:
        return Columns(Layout.NAMED, known)
    mapping = Columns(Layout.NAMED, {REST: run.join([it for _, it in pairs], site)})
    for key, _ in pairs:
        mapping = with_key(run, mapping, run.load(key, site), site)
    return mapping
