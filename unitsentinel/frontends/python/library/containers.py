"""Rules for the methods of lists, dicts and sets, and for the functions that make them."""

import itertools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Choice,
    Columns,
    Instance,
    Lazy,
    Ref,
    Text,
    Value,
    entry_key,
    has_layout,
    integer,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.times import take_seconds
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import combining, construction, relations
from unitsentinel.frontends.python.semantics.arithmetic import compared, contains, holds_objects
from unitsentinel.frontends.python.semantics.arrays import count
from unitsentinel.frontends.python.semantics.contracts import admitted
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.indexing import (
    get_item,
    mapping_of,
    or_default,
)
from unitsentinel.frontends.python.semantics.iteration import element, iterated, key_value, listed
from unitsentinel.frontends.python.semantics.replacing import without
from unitsentinel.ir.arithmetic import POSITION
from unitsentinel.ir.values import Number, Op, Unknown


def _content(call: Call, holder: Value) -> Columns:
    """Return a container's entries. A parameter of unknown type is taken for a list."""
    content = call.heap.content(holder, call.site)
    return content if isinstance(content, Columns) else some(content)


def _write(call: Call, holder: Value, content: Columns) -> Value:
    if not isinstance(holder, Ref):
        return call.unknown()
    call.heap.write(holder.location, CONTENT, content, call.site)
    return NONE


def new_list(call: Call) -> Value:
    content = call.heap.content(source := call.take("iterable") or sequence(()), call.site)
    if isinstance(content, Columns) and content.layout is Layout.LAST:
        return call.snapshot.shared(call.snapshot.load(source), is_array=False)
    entries = listed(call.frame, source, call.site)
    if call.bare == "deque" and call.take("maxlen") is not None:
        entry = call.table.element(entries, call.site) if entries.items else BOTTOM
        if isinstance(entry, Op) and entries.positions:  # Later entries may push these out.
            entry = call.draft.copy(entry, call.site)
            entry.doubt = Unknown(Reason.SOME_ENTRIES, call.site)
        entries = some(entry)
    return entries if call.bare == "tuple" else call.heap.allocate(entries)


def new_set(call: Call) -> Value:
    entries = listed(call.frame, call.take() or sequence(()), call.site)
    return call.heap.allocate(combining.as_set(call.run, list(entries.items.values()), call.site))


def new_queue(call: Call) -> Value:
    size = call.take("maxsize")
    require_count(call.run, size and call.run.load(size, call.site), call.at(size))
    queue = call.heap.allocate(some(BOTTOM))
    queue.location.is_ranked = call.bare == "PriorityQueue"
    return queue


def _mapping(call: Call) -> Columns | None:
    """Return the dict that `dict(...)` makes of the remaining arguments."""
    source = call.take() or sequence(())
    content = call.heap.content(source, call.site)
    if not (isinstance(content, Columns) and content.layout is Layout.NAMED):
        rows = listed(call.frame, source, call.site)
        pairs = [call.entries(iterated(call.frame, it, call.site)) for it in rows.items.values()]
        if not all(it and len(it) == 2 for it in pairs):
            return None
        content = mapping_of(call.run, [(it[0], it[1]) for it in pairs if it], call.site)
        content = attrs.evolve(content, is_rough=REST in rows.items)
    first = Columns(
        Layout.NAMED,
        content.items,
        is_open=content.is_open and content.has_rows,
        is_rough=content.is_rough,
        key=content.key,
    )
    return combining.merged(
        call.run,
        [first, Columns(Layout.NAMED, dict[Key, Value](call.all_keywords().items()))],
        call.site,
    )


def new_dict(call: Call) -> Value:
    content = _mapping(call)
    return call.unknown() if content is None else call.heap.allocate(content)


def new_dict_with_default(call: Call) -> Value:
    """Follow `defaultdict`, and `Counter`, which counts any keys that it is given."""
    if call.bare == "defaultdict":
        factory, content = call.take(), _mapping(call)
    else:
        factory, content = External("builtins.int"), Columns(Layout.NAMED, {})
        if source := call.take():
            if has_layout(call.heap.content(source, call.site), Layout.NAMED):
                return call.unknown()
            pair = element(call.frame, source, call.site), count(call.run, call.site)
            content = mapping_of(call.run, [(call.plain(), pair[1]), pair], call.site)
    return call.heap.allocate(attrs.evolve(content, factory=factory)) if content else call.unknown()


def shallow_copy(call: Call) -> Value:
    return copied(call, call.first(), None)


def deep_copy(call: Call) -> Value:
    return copied(call, call.first(), {})


def copied(call: Call, value: Value, memo: dict[Value, Value] | None) -> Value:
    """Return a copy. With a `memo` it is deep, and objects that were shared stay shared."""
    heap, site = call.heap, call.site
    call.run.budget.spend(1)
    if memo is not None and value in memo:
        return memo[value]

    def inner(entry: Value) -> Value:
        return entry if memo is None else copied(call, entry, memo)

    content = heap.content(value, site)
    if isinstance(value, Choice):
        return call.run.join([copied(call, it, memo) for it in value.options], site)
    if isinstance(value, Instance):
        hooks = ("copy", "deepcopy", "getstate", "setstate", "reduce", "reduce_ex")
        if any(outline(value.kind).lookup(f"__{it}__") for it in hooks):
            return call.unknown()
        duplicate: Value = construction.copy_of(call.run, value, inner, memo)
    elif isinstance(content, Columns) and content.is_container:
        duplicate = (
            heap.allocate(content.map(inner)) if isinstance(value, Ref) else content.map(inner)
        )
    elif isinstance(value, Ref):
        duplicate = boxed(
            heap, kept(call, call.run.load(value, site)), is_array=value.location.is_array
        )
    else:
        duplicate = call.draft.copy(value, site) if isinstance(value, Op) else value
    if memo is not None:
        memo[value] = duplicate
    return duplicate


def set_default(call: Call) -> Value:
    holder, key, default = call.first(), call.first(), call.take() or NONE
    if not (
        isinstance(holder, Ref) and has_layout(call.heap.content(holder, call.site), Layout.NAMED)
    ):
        return call.unknown()
    return or_default(call.frame, holder, call.run.load(key, call.site), default, call.site)


def views(call: Call) -> Value:
    """Follow `keys`, `values` and `items`, which show the dict as it is when they are read."""
    holder = call.first()
    if not has_layout(call.heap.content(holder, call.site), Layout.NAMED):
        return call.unknown()

    def produce() -> Value:
        content = call.heap.content(holder, call.site)
        if not isinstance(content, Columns):
            return some(call.unknown())
        content = attrs.evolve(content, may_be_row=False)
        pairs: dict[Key, tuple[Value, Value]]
        if content.positions is None or content.is_rough:
            pairs = {
                REST: (
                    element(call.frame, content, call.site),
                    call.table.element(content, call.site),
                )
            }
        else:
            pairs = {
                at: (key_value(key, call.site), it)
                for at, (key, it) in enumerate(content.items.items())
            }
        at = {".keys": 0, ".values": 1}.get(call.name)
        return Columns(
            Layout.SEQUENCE,
            {key: sequence(it) if at is None else it[at] for key, it in pairs.items()},
        )

    return Lazy(produce, None, (holder,))


def get(call: Call) -> Value:
    """Follow a dict's `get`, and `pop` and its like, which also take the entry out."""
    holder = call.first()
    content = call.heap.content(holder, call.site)
    if call.name == ".get" and has_layout(content, Layout.SEQUENCE):
        _take_timeout(call)
    key = call.take("key", "index")
    if has_layout(content, Layout.SEQUENCE) or (call.name != ".get" and key is None):
        is_end = call.name == ".pop" and call.library == ""
        call.skip()
        index = call.run.load(key, call.site) if key and is_end else Number(-1.0 if is_end else 0.0)
        entry = get_item(call.frame, holder, index, call.site)
        if isinstance(content, Columns):
            _write(call, holder, without(call.run, content, index, call.site))
        if isinstance(holder, Ref) and call.run.reads is not None:
            call.run.drained.add(holder.location)
        return entry
    default, index = call.take("default"), call.run.load(key or NONE, call.site)
    if isinstance(content, Columns):
        if content.positions is not None and entry_key(index) not in (None, *content.items):
            return default or NONE
        entry = get_item(call.frame, attrs.evolve(content, factory=None), index, call.site)
        if call.name == ".pop":
            _write(call, holder, without(call.run, content, index, call.site))
        is_there = entry_key(index) in content.items and not (content.is_rough or content.is_open)
        if is_there and isinstance(entry, Number) and isinstance(default, Number):
            return entry
    else:
        entry = get_item(call.frame, holder, index, call.site)
    return call.run.join([entry, default or NONE], call.site)


def _take_timeout(call: Call) -> None:
    """Take the options with which a queue waits."""
    call.take("block")
    take_seconds(call, "timeout")


def grow(call: Call) -> Value:
    """Follow `append`, `extend`, `insert` and the like, on a list, a set or a queue."""
    holder, place = call.first(), None
    if call.bare == "insert":
        place = call.run.load(call.first(), call.site)
        require_count(call.run, place, call.site, POSITION)
    given = call.rest() if call.bare == "update" else [call.first("item")]
    if call.bare == "put":
        _take_timeout(call)
    call.skip()
    content = _content(call, holder)
    if not given or content.layout is not Layout.SEQUENCE:
        return call.unknown()
    is_many = call.bare in ("extend", "extendleft", "update")
    where = call.at(given[-1]).part(0) or call.site
    parts = [listed(call.frame, it, call.site) if is_many else sequence([it]) for it in given]
    new = combining.concatenated(call.run, parts, call.site) if parts[1:] else parts[0]
    new = new.map(lambda it: admitted(call.frame, holder, it, where))
    if call.bare == "extendleft" and new.positions:
        new = sequence(reversed(new.positions))
    pair = [new, content] if call.bare.endswith("left") else [content, new]
    is_drained = isinstance(holder, Ref) and holder.location in call.run.drained
    with call.run.doubting(Unknown(Reason.REFILLED, call.site) if is_drained else None):
        whole = combining.concatenated(call.run, pair, call.site)
    is_ranked = isinstance(holder, Ref) and holder.location.is_ranked
    if is_ranked or call.bare in ("add", "update", "heappush", "insort"):
        whole = combining.as_set(call.run, list(whole.items.values()), call.site)
        entry = whole.items.get(REST, BOTTOM)
        if call.bare not in ("add", "update") and holds_objects(call.run, entry, call.site):
            ranked(call, entry, None)
    elif (at := integer(place)) is not None and (old := content.positions) is not None:
        whole = sequence([*old[:at], *new.items.values(), *old[at:]])
    elif call.bare not in ("append", "appendleft", "extend", "extendleft"):
        whole = some(call.table.element(whole, call.site))
    return _write(call, holder, whole)


def update(call: Call) -> Value:
    content = call.heap.content(call.args[0], call.site)
    if not (isinstance(content, Columns) and content.layout is Layout.NAMED):
        return grow(call)
    holder, new = call.first(), _mapping(call)
    if new is None or content.factory == External("builtins.int"):
        return call.unknown()
    new = new.map(lambda it: admitted(call.frame, holder, it, call.site))
    return _write(call, holder, combining.merged(call.run, [content, new], call.site))


def clear(call: Call) -> Value:
    holder = call.first()
    return _write(call, holder, _content(call, holder).like({}))


def search(call: Call) -> Value:
    """Follow `index`, `count`, `remove` and `discard`, which compare a value with each entry."""
    holder, sought = call.first(), call.first()
    contains(call.frame, holder, sought, call.at(None, sought))
    if call.bare == "index" and not call.args and (at := _position(call, holder, sought)):
        return at
    call.skip()
    if call.bare in ("index", "count"):
        return count(call.run, call.site)
    return _write(call, holder, some(call.table.element(_content(call, holder), call.site)))


def _position(call: Call, holder: Value, sought: Value) -> Number | None:
    """Return where a known string is in a list of known strings."""
    texts = [key_of(it) if isinstance(it, Text) else None for it in call.entries(holder) or ()]
    if None in texts or key_of(sought) not in texts:
        return None
    return Number.of(float(texts.index(key_of(sought))), call.site)


def reorder(call: Call) -> Value:
    """Follow `sort`, `reverse`, `rotate` and `shuffle`, in place."""
    holder = call.first()
    content = call.heap.content(holder, call.site)
    if not has_layout(content, Layout.SEQUENCE):
        return NONE if isinstance(content, Op | Number) else call.unknown()
    assert isinstance(content, Columns)
    steps = integer(call.args[0]) if call.args else 1
    call.skip()
    if call.bare == "reverse" and content.positions is not None:
        return _write(call, holder, sequence(reversed(content.positions)))
    if call.bare == "rotate" and (entries := content.positions) and steps is not None:
        cut = -steps % len(entries)
        return _write(call, holder, sequence([*entries[cut:], *entries[:cut]]))
    entry = call.table.element(content, call.site) if content.items else BOTTOM
    if call.bare in ("sort", "heapify"):
        ranked(call, entry, call.option("key"))
    return _write(call, holder, some(entry))


def ranked(call: Call, entry: Value, key: Value | None) -> None:
    """Entries that are sorted are compared with each other, by their keys if there are any."""
    one = call.heap.one_of(entry)
    rank = call.invoke(key, [one]) if key else one
    parts = rank.positions or [] if isinstance(rank, Columns) and rank.is_container else []
    for payload in itertools.dropwhile(lambda it: not isinstance(it, Text), parts):
        # What follows a tag is compared only between entries that have the same tag.
        call.heap.merges.doubt_joins(payload, Unknown(Reason.PICKED_ENTRY, call.site))
    if isinstance(rank, Choice) or holds_objects(call.run, rank, call.site):
        compared(call.frame, rank, rank, "<", call.site)
    else:
        relations.require_agreement(call.run, rank, call.site)


def take_first(call: Call) -> Value:
    """Follow `heappop`."""
    holder = call.first()
    entry = element(call.frame, holder, call.site)
    content = call.heap.content(holder, call.site)
    if isinstance(content, Columns) and content.is_container:
        _write(call, holder, some(call.table.element(content, call.site)))
    return entry
