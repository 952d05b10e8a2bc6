"""What iterating over a value gives."""

import re

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import Key, Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.snapshots import boxed, consumed
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NUMBERED,
    PART,
    Choice,
    Columns,
    Instance,
    Lazy,
    Ref,
    Text,
    Value,
    is_inferred,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes, labels, ranks, relations
from unitsentinel.frontends.python.semantics.arrays import library_at, unstacked
from unitsentinel.frontends.python.semantics.branches import for_each, maybe
from unitsentinel.frontends.python.semantics.declared import part_of
from unitsentinel.frontends.python.semantics.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.sinks import is_sink
from unitsentinel.frontends.python.semantics.steps import GROUPS, step_of
from unitsentinel.frontends.python.semantics.unmodelled import unmodelled_call
from unitsentinel.ir.values import Number, Op, Unknown

_MEMBER_KEY = re.compile(rf"([\w.]+){NUMBERED}(-?\d+(?:\.\d+)?(?:e[-+]\d+)?|-?inf|nan)")
MOST_UNROLLED = 64
"""A loop over more entries than this is followed for any one of them."""


def iterated(frame: Frame, value: Value, site: At) -> Value:
    """Run a generator or an object's `__iter__`, so that what is left can be looked into."""
    frame.run.heap.journal.may_raise()
    value = ranks.as_rows(frame.run, value, site)
    for _ in range(MOST_UNROLLED):
        if isinstance(value, Lazy):
            return consumed(frame.run.heap, value, site)
        if not isinstance(value, Instance):
            return value
        if outline(value.kind).is_tuple:
            fields = outline(value.kind).fields
            return sequence(frame.run.heap.read(value.location, it, site) for it in fields)
        for name in ("__iter__", "__aiter__"):
            iterator = classes.call_special(frame, value, name, [], site)
            if iterator is not None:
                break
        if iterator is None or iterator == value:
            return some(_next_of(frame, value, site))
        value = iterator
    return unmodelled_call(frame, [value], site)


def _next_of(frame: Frame, instance: Instance, site: At) -> Value:
    """Two steps stand for all, since the second starts from the state that the first leaves."""

    def advance() -> Value:
        counter = [relations.condition(frame.run, site)]
        for name, given in (("__next__", []), ("__anext__", []), ("__getitem__", counter)):
            if result := classes.call_special(frame, instance, name, given, site):
                return result
        return unmodelled_call(frame, [instance], site)

    return frame.run.join([maybe(frame.run, advance, site) for _ in range(2)], site)


def entries(frame: Frame, value: Value, site: At) -> list[Value] | None:
    """Return what iterating gives, if each entry is known. The value must be `iterated`."""
    run = frame.run
    content = run.heap.content(value, site)
    if not isinstance(content, Columns) or content.layout is Layout.LAST or content.is_rough:
        return None
    if content.positions is None or (run.labels and labels.grouping(run, run.load(value, site))):
        return None
    if content.layout is Layout.NAMED:
        if (gives_values := _gives_values(run, content, site)) is None:
            return None
        return content.positions if gives_values else [key_value(it, site) for it in content.items]
    if content.is_container or not isinstance(value, Ref):
        return content.positions
    return _columns_of(run, value, site)


def _gives_values(run: Run, named: Columns, site: At) -> bool | None:
    """Return whether iterating gives the values under the names, or None if that is not known."""
    if named.may_be_row:
        return None if named.has_rows else True
    return library_at(run, named, site) == "polars"


def _columns_of(run: Run, array: Value, site: At) -> list[Value] | None:
    """Return the columns of an array. Each is a view of it, or a number if it has one axis."""
    snapshot = run.snapshot(site)
    loaded = snapshot.load(array)
    if not isinstance(loaded, Columns) or loaded.positions is None:
        return None
    is_array = loaded.layout is Layout.FIRST
    columns = loaded.positions
    if loaded.layout is Layout.LAST:
        columns = [ranks.as_guess(run, snapshot, array, it, site) for it in columns]
    return [snapshot.shared(it, is_array=is_array) for it in columns]


def key_value(key: Key, site: At) -> Value:
    if isinstance(key, int):
        return Number.of(float(key), site)
    if isinstance(key, str) and (member := _MEMBER_KEY.fullmatch(key)):
        number = Number.of(float(member[2]), site)
        return attrs.evolve(number, may_be_none=not number.value, member_of=member[1])
    if isinstance(key, str) and key.endswith(PART):
        return sequence(map(Text, key.split(PART)[:-1]))
    return Text(key if isinstance(key, str) else None)


def element(frame: Frame, value: Value, site: At) -> Value:
    """Return any one of the things that iterating gives."""
    run, value = frame.run, iterated(frame, value, site)
    if isinstance(value, Choice):
        return for_each(run, value, lambda it: element(frame, it, site), site)
    content = run.heap.content(value, site)
    if isinstance(content, Columns) and content.is_container:
        if content.layout is Layout.NAMED and not content.may_be_row:
            return content.key or _any_key(content, site)
        return run.heap.one_of(run.table.element(content, site))
    if not isinstance(value, Ref):
        return _row(run, value, site)
    snapshot = run.snapshot(site)
    return snapshot.shared(_row(run, snapshot.load(value), site), is_array=False)


def _any_key(mapping: Columns, site: At) -> Value:
    is_numbered = bool(mapping.items) and all(
        isinstance(it, int) or _MEMBER_KEY.fullmatch(str(it)) for it in mapping.items
    )
    return Number(None) if is_numbered else Text()


def _row(run: Run, value: Value, site: At) -> Value:
    if run.labels and (key := labels.grouping(run, value)):
        return sequence([key.values, labels.labelled(run, value, None, site)])
    if (groups := step_of(GROUPS, value)) and groups.name.startswith(".group"):
        run.lend([group := boxed(run.heap, groups.args[0])], site)  # It may be a view.
        return sequence([Unknown(Reason.UNDECLARED, site), group])
    match value:
        case Columns(layout=Layout.LAST, stacked_at=1):
            return Columns(Layout.LOOSE, value.items)
        case Columns(layout=Layout.LAST):
            return Columns(Layout.LAST, value.items, stacked_at=value.stacked_at and -1)
        case Columns(layout=Layout.NAMED) if _gives_values(run, value, site) is None:
            return Unknown(Reason.ROW_OR_TABLE, site)
        case Columns(layout=Layout.NAMED) if not _gives_values(run, value, site):
            return Text()
        case Text():
            return Text()
        case Columns():
            return run.table.element(value, site)
        case Op() | Number() | Unknown():
            return value
        case External() if is_sink(value.name):
            return value
        case _:
            return BOTTOM if raises([value]) else no_rule(site)


def listed(frame: Frame, value: Value, site: At) -> Columns:
    """Return a sequence of the things that iterating gives."""
    value = iterated(frame, value, site)
    known = entries(frame, value, site)
    return some(element(frame, value, site)) if known is None else sequence(known)


def spread(frame: Frame, value: Value, site: At) -> list[Value] | None:
    """Return the entries as `entries` does. An array with columns is taken to be one row."""
    content = frame.run.heap.content(value, site)
    if isinstance(content, Columns) and content.layout is Layout.LAST and not content.has_rows:
        if content.stacked_at:
            return None
        return _columns_of(frame.run, value, site) if isinstance(value, Ref) else content.positions
    return entries(frame, value, site)


def unpacked(frame: Frame, value: Value, count: int, site: At) -> list[Value]:
    """Return the values that `a, b, c = value` binds."""
    run, value = frame.run, iterated(frame, value, site)
    known = spread(frame, value, site)
    if known is not None and len(known) == count:
        return known
    if isinstance(whole := run.heap.content(value, site), Op) and is_inferred(whole):
        return [part_of(run, whole, at, site) for at in range(count)]
    if isinstance(whole, Columns) and whole.stacked_at == -1:
        return [unstacked(run, run.load(value, site), site)] * count
    one = by_position(frame, value, site)
    return [run.heap.one_of(one) for _ in range(count)]


def by_position(frame: Frame, value: Value, site: At) -> Value:
    """Return any one entry, for code that takes each by its place and may give it its own unit."""
    one, heap = element(frame, value, site), frame.run.heap
    heap.merges.doubt_joins(heap.content(one, site), Unknown(Reason.INTERLEAVED, site))
    return one
