"""Joining lists, making sets and merging dicts."""

from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Columns,
    Instance,
    Value,
    integer,
    sequence,
    some,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.semantics.relations import require_agreement
from unitsentinel.ir.quantity_objects import is_object
from unitsentinel.ir.values import Number, Op, Unknown

_MOST_REPEATED = 64
_MOST_LISTED = 1024


def of_containers(run: Run, operation: str, left: Value, right: Value, site: At) -> Columns | None:
    """Lists are joined and repeated, and dicts merged, where arrays are added and multiplied.

    The operands are the contents of the two values. None is for any other operation.
    """
    containers = [it for it in (left, right) if isinstance(it, Columns) and it.is_container]
    lists = [it for it in containers if it.layout is Layout.SEQUENCE]
    if len(lists) == 2 and operation == "add":
        return concatenated(run, lists, site)
    if len(lists) == 2 and operation in ("subtract", "and", "or", "xor"):
        return as_set(run, [entry for it in lists for entry in it.items.values()], site)
    if len(containers) == 2 and not lists and operation == "or":
        if all(it.factory for it in containers):  # Two `Counter`s keep the larger of each count.
            either = run.join(containers, site)
            return either if isinstance(either, Columns) else None
        return merged(run, containers, site)
    if len(lists) != 1 or operation != "multiply":
        return None
    other = right if lists[0] is left else left
    count, positions = integer(other), lists[0].positions
    if is_object(other) or (isinstance(other, Number) and other.shape is not None):
        return None
    if count is not None and positions is not None and count * len(positions) <= _MOST_REPEATED:
        return sequence(positions * count)
    if not (isinstance(other, Number) or (isinstance(other, Op) and other.scalar)):
        return None
    require_count(run, other, At(site.source, site.node, site.parts[lists[0] is left :]))
    return some(run.table.element(lists[0], site))


def concatenated(run: Run, lists: Sequence[Columns], site: At) -> Columns:
    entries = [entry for it in lists for entry in it.items.values()]
    run.budget.spend(len(entries) // 16)
    if len(entries) > _MOST_LISTED or any(REST in it.items for it in lists):
        return some(run.table.merged(entries, site))
    return sequence(entries)


def as_set(run: Run, entries: Sequence[Value], site: At) -> Columns:
    """The entries of a set are compared with each other, so they must have one unit."""
    entry = run.join(entries, site)
    require_agreement(run, entry, site)
    if isinstance(entry, Instance) and entries[1:]:
        for name in outline(entry.kind).fields:
            require_agreement(run, run.heap.read(entry.location, name, site), site)
    return some(entry) if entries else sequence(())


def merged(run: Run, mappings: Sequence[Columns], site: At) -> Columns:
    """Return a dict with the entries of all, where a later one replaces an earlier one."""
    items: dict[Key, Value] = {}
    for mapping in mappings:
        earlier = items
        if mapping.is_open:
            items = dict.fromkeys(items, Unknown(Reason.OPEN_COLUMNS, site))
        elif REST in mapping.items:
            items = {key: run.join([it, mapping.items[REST]], site) for key, it in items.items()}
        for key, entry in mapping.items.items():
            is_sure = key is not REST and not mapping.is_rough
            items[key] = entry if is_sure else run.join([earlier.get(key, BOTTOM), entry], site)
    keys = run.join([it.key for it in mappings if it.key], site)
    require_agreement(run, keys, site)
    return attrs.evolve(
        mappings[0],
        items=items,
        is_open=any(it.is_open for it in mappings),
        is_rough=any(it.is_rough for it in mappings),
        key=keys if isinstance(keys, Op) else None,
    )
