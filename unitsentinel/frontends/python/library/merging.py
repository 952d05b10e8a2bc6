"""The rule for joins of pandas' tables."""

from collections.abc import Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Text,
    Value,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.tables import is_named, is_series, names_of
from unitsentinel.frontends.python.semantics import labels, relations
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Op, Unknown


def merge(call: Call) -> Value:
    """Follow a join of two tables. A column that both have gets suffixes, unless it is a key."""
    left, right = call.first("left"), call.take("right", "other")
    on, tolerance = call.option("on"), call.option("tolerance")
    given = [call.option(it) or on for it in ("left_on", "right_on")]
    keys = [names_of(it) or [] for it in given]
    ends: Sequence[Key | None] | None = names_of(
        call.option("suffixes") or sequence(map(Text, ("_x", "_y")))
    )
    if call.bare == "join":
        ends = [key_of(call.option(it) or Text("")) for it in ("lsuffix", "rsuffix")]
    by_index = [call.flag(it, default=False) for it in ("left_index", "right_index")]
    by = [
        names_of(call.option(it) or call.keywords.get("by")) or [] for it in ("left_by", "right_by")
    ]
    is_natural = on is None and call.bare == "merge" and not (any(keys) or any(by_index))
    is_natural &= call.keywords.get("how") != Text("cross")
    if call.bare == "join":
        by_index, keys[1] = [on is None, True], []
    call.skip_keywords("how sort validate indicator direction allow_exact_matches fill_method by")
    right = _beside(call, left, right)
    if not (is_named(left) and is_named(right)):
        return call.unknown()
    if any(it is not None and names_of(it) is None for it in given):
        return call.unknown()
    sides = [
        [labels.index_values(call.run, table, call.site)]
        if is_indexed
        else [_key(call, table, it) for it in (*names, *more)]
        for table, names, more, is_indexed in zip((left, right), keys, by, by_index, strict=True)
    ]
    if all(by_index):
        labels.align(call.run, left, right, call.site)
    shared = left.items.keys() & right.items.keys()
    items = {key: it for key, it in {**left.items, **right.items}.items() if key not in shared}
    equated: list[tuple[Value, Value]] = []
    for key in left.items:
        if key in shared and (is_natural or key in (names_of(on) or ())):
            equated.append((left.items[key], right.items[key]))
            items[key] = mixed(call.run, left.items[key], right.items[key], call.site)
        elif key in shared and key is not REST and ends and None not in ends:
            ended = zip(ends, (left, right), strict=False)
            items |= {f"{key}{end}": it.items[key] for end, it in ended}
    for at, (one, other) in enumerate(zip(*sides, strict=False)):
        is_equated = isinstance(one, Op) and isinstance(other, Op) and (one, other) in equated
        if not (all(by_index) or is_equated) and (has_measure(one) or has_measure(other)):
            relations.compared(call.run, one, other, "==", call.site)
        if isinstance(tolerance, Op) and not at:
            gap = call.binary("subtract", one, other)
            relations.compared(call.run, gap, tolerance, "<=", call.at(None, tolerance))
    return Columns(Layout.NAMED, items, True, True)


def _beside(call: Call, table: Value, other: Value | None) -> Value | None:
    """Return a named series as a table of one column, unless the first table has that name."""
    if not (is_series(other) and is_named(table)):
        return other
    heading = call.run.headings.get(other)
    if heading is None or heading in table.items:
        return other
    return Columns(Layout.NAMED, {heading: other}, True)


def _key(call: Call, table: Columns, name: Key) -> Value:
    """Return the column of that name, or else the index if that has the name."""
    label = None if name in table.items else labels.label_of(call.run, table)
    if label and label.name == name:
        return label.values
    return table.items.get(name) or Unknown(Reason.MISSING_COLUMN, call.site, repr(name))
