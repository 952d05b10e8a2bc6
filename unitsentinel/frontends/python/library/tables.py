"""Rules that make pandas' tables and series, pick their rows and columns, or take them apart."""

import math
from typing import TypeGuard

import attrs

from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Function,
    Partial,
    Text,
    Value,
    has_layout,
    integer,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import labels, relations
from unitsentinel.frontends.python.semantics.arrays import as_array
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.frontends.python.semantics.frames import Label
from unitsentinel.frontends.python.semantics.iteration import key_value
from unitsentinel.frontends.python.semantics.keys import with_key
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.replacing import mixed, with_item
from unitsentinel.frontends.python.semantics.storing import write_array
from unitsentinel.ir.values import Number, Op, Unknown

_KEEPING_LABELS = """
    head tail sample dropna drop_duplicates sort_index sort_values nlargest nsmallest nth
    convert_dtypes infer_objects tz_localize tz_convert between_time
""".split()
"""These leave each value under its label. The others may mix the entries of a single row."""
_OF_ROWS = """
    n frac replace random_state how thresh subset keep by ascending na_position level sort_remaining
    freq limit_area limit_direction order normalize dropna tz ambiguous nonexistent start_time
    end_time window center win_type on closed step com span halflife alpha adjust ignore_na times
    rule label convention origin offset group_keys dtype_backend
"""
"""The options of the methods that pick, order or group rows."""


def is_named(value: Value | None) -> TypeGuard[Columns]:
    """Return whether the value has named columns, as a table, a row or a dict has."""
    return isinstance(value, Columns) and value.layout is Layout.NAMED


def is_series(value: Value | None) -> TypeGuard[Op]:
    return isinstance(value, Op) and value.library == "pandas"


def names_of(value: Value | None) -> list[Key] | None:
    """Return the columns that a literal or a list of literals names, if all are known."""
    entries = value.positions if isinstance(value, Columns) else [value]
    keys: list[Key] = [key for it in entries or () if (key := key_of(it)) is not None]
    return keys if entries and len(keys) == len(entries) else None


def rows(call: Call) -> Value:
    """Follow a method that picks, orders or groups rows, and leaves the columns as they are."""
    value = call.first()
    call.skip(2)
    is_across = call.across_columns()
    if is_named(value) and value.may_be_row and call.bare not in _KEEPING_LABELS:
        is_across = True
    call.require_weights(call.option("weights"))
    if call.bare in ("sort_index", "interpolate"):
        labels.require_one_index(call.run, value, call.site)
    if fill := call.option("fill_value"):
        value = mixed(call.run, value, fill, call.site)
    if call.bare in ("nlargest", "nsmallest"):
        call.skip_keywords("columns")
    if is_named(value) and value.may_be_row:
        value = attrs.evolve(value, is_rough=True)  # The entries of a row are its columns.
    if is_named(value) and (clock := key_of(call.keywords.get("on"))) in value.items:
        value = value.like({**value.items, clock or "": call.opaque()})  # It is not reduced.
    call.skip_keywords(_OF_ROWS)
    return call.uniform(value) if is_across else kept(call, value)


def windows(call: Call) -> Value:
    """Follow a method such as `rolling`, which leaves the columns to a later reduction."""
    result = rows(call)
    columns = result.items.values() if is_named(result) else [result]
    call.run.windows.update(it for it in columns if isinstance(it, Op))
    return result


def _indexed(call: Call, value: Value, index: Value | None) -> Value:
    """Return the value with this index, or if there is none, with an index that is not known."""
    if index is None and not call.run.labels:
        return value
    call.disregard(index)
    label = Label(call.flat(index), None) if index else None
    return labels.labelled(call.run, value, label, call.site)


def frame(call: Call) -> Value:
    data = call.take("data") or Columns(Layout.NAMED, {})
    if call.bare != "DataFrame" and call.args:
        return call.unknown()
    if call.bare == "from_records" and "index" in call.keywords:
        return call.unknown()  # It names the column that becomes the index.
    index = call.take("index")
    return _indexed(call, _framed(call, data, call.take("columns")), index)


def _framed(call: Call, data: Value, names: Value | None) -> Value:
    """Return the table that holds the data, under these names if they are given."""
    if is_listed := has_layout(data, Layout.SEQUENCE):
        data = call.table.element(data, call.site)
    if names is None:
        if is_named(data):
            items = {key: call.flat(it) for key, it in data.items.items()}
            return Columns(Layout.NAMED, items, True, data.is_open)
        return as_array(data, call.site)
    if (keys := names_of(names)) is None:
        return call.unknown()
    if is_named(data):
        items = {key: data.items.get(key, call.unknown()) for key in keys}
        return Columns(Layout.NAMED, items, True)
    columns = data.positions if isinstance(data, Columns) else [data] * len(keys)
    is_by_rows = has_layout(data, Layout.FIRST) or (
        has_layout(data, Layout.LOOSE) and not is_listed
    )
    if not columns or len(keys) != len(columns) or is_by_rows:
        return call.unknown()
    return Columns(Layout.NAMED, dict(zip(keys, columns, strict=True)), True)


def series(call: Call) -> Value:
    data, index = call.take("data") or Number(math.nan), call.take("index")
    call.skip()
    if is_named(data):
        return kept(call, data.as_row())
    if index is not None and labels.label_of(call.run, data):
        labels.look_up(call.run, data, index, call.site)  # The series is reindexed.
    return _indexed(call, call.flat(data), index)


def assign(call: Call) -> Value:
    receiver = call.first()
    if is_named(receiver):
        table = receiver
    elif isinstance(receiver, Op | Unknown):
        table = Columns(Layout.NAMED, {}, True, True)
    else:
        return call.unknown()
    for key, value in call.all_keywords().items():
        column = call.invoke(value, [table]) if isinstance(value, Function | Partial) else value
        table = table.like({**table.items, key: column})
    return table


def rename(call: Call) -> Value:
    table, mapping = call.first(), call.option("columns")
    if is_series(table) and call.args and isinstance(call.args[0], Text | Unknown):
        named = call.draft.copy(table, call.site)
        call.run.headings[named] = key_of(call.take())
        return named
    if not is_named(table) or (mapping is None and "axis" not in call.keywords):
        call.skip()
        return table if isinstance(table, Op | Columns) else call.unknown()
    if not is_named(mapping) or REST in mapping.items:
        return call.unknown()
    renamed = {old: new for old, it in mapping.items.items() if (new := key_of(it)) is not None}
    if len(renamed) < len(mapping.items):
        return call.unknown()
    items: dict[Key, Value] = {}
    for old, column in table.items.items():
        if (key := renamed.get(old, old)) not in items:
            items[key] = column
        elif _is_only_heading(call, column):
            with call.run.doubting(call.opaque()):  # The code may convert the column next.
                call.apply("equate", [items[key], column])
        else:
            return call.unknown()  # Two columns get one name, and pandas keeps both.
    return table.like(items)


def _is_only_heading(call: Call, column: Value) -> bool:
    """Return whether a column is known only from a heading in this call, such as `x [m]`."""
    return isinstance(column, Op) and getattr(column.site, "node", None) is call.site.node


def drop(call: Call) -> Value:
    table, names = call.first(), call.take("labels")
    if call.across_columns():
        call.keywords["columns"] = names or NONE
    if not is_named(table) or "columns" not in call.keywords:
        labels.look_up(call.run, table, names or NONE, call.site)
        return table
    keys = names_of(call.option("columns"))
    return (
        table.like({key: it for key, it in table.items.items() if key not in keys})
        if keys
        else call.unknown()
    )


def numeric(call: Call) -> Value:
    """Follow `select_dtypes("number")`, which keeps every column that has a unit."""
    table, kinds = call.first(), call.take("include")
    listed = kinds.positions if isinstance(kinds, Columns) else [kinds]
    if not is_table(table) or listed not in ([Text("number")], [External("numpy.number")]):
        return call.unknown()
    items = {key: it for key, it in table.items.items() if key is REST or has_measure(it)}
    return kept(call, Columns(Layout.NAMED, items, True, True)) if items else call.unknown()


def dummies(call: Call) -> Value:
    """Follow `get_dummies`, which puts columns of flags in place of those of text."""
    table, names = call.first(), call.option("columns")
    listed = names_of(names) if names else []
    if not is_table(table) or listed is None or REST in table.items:
        return call.unknown()
    call.skip_keywords("prefix prefix_sep dummy_na drop_first sparse")
    items = {key: it for key, it in table.items.items() if key not in listed and isinstance(it, Op)}
    return kept(call, Columns(Layout.NAMED, items, True, True))


def cut(call: Call) -> Value:
    """Follow `cut`. The edges of the bins must have the unit of the values."""
    value, bins = call.first(), call.take("bins")
    names = call.option("labels")
    if bins is None or call.args[1:] or "retbins" in call.keywords:
        return call.unknown()
    call.skip()
    call.skip_keywords("right precision include_lowest duplicates ordered")
    if isinstance(bins, Op) and bins.scalar:
        require_count(call.run, bins, call.at(bins))
    else:
        edges = call.flat(bins)
        relations.compared(call.run, value, edges, "<", call.at(value, bins))
    if integer(names) == 0:
        return call.plain()
    return Text() if names is None else call.flat(names)


def to_frame(call: Call) -> Value:
    value, name = call.first(), key_of(call.take("name"))
    if not isinstance(value, Op) or name is None:
        return call.unknown()
    return Columns(Layout.NAMED, {name: value}, True)


def to_dict(call: Call) -> Value:
    value, orient = call.first(), key_of(call.take("orient") or Text("dict"))
    if orient not in ("dict", "list", "series", "records"):
        return call.unknown()
    items: dict[Key, Value] = dict(value.items) if is_named(value) else {REST: value}
    mapping = Columns(Layout.NAMED, items, is_open=isinstance(value, Columns) and value.is_open)
    if is_named(value):
        mapping = attrs.evolve(mapping, key=value.key)
    if label := isinstance(value, Op) and labels.label_of(call.run, value):
        mapping = with_key(call.run, mapping, label.values, call.site)
    elif orient == "dict" and is_table(value) and (label := labels.label_of(call.run, value)):
        inner = with_key(call.run, Columns(Layout.NAMED, {}), label.values, call.site)
        mapping = mapping.map(lambda it: inner.like({REST: it}))
    return some(mapping) if orient == "records" else mapping


def insert(call: Call) -> Value:
    table, _, name, column = (
        call.first(),
        call.take("loc"),
        call.first("column"),
        call.first("value"),
    )
    reference = call.snapshot.origin(table)
    if not (is_table(table) and reference):
        return call.unknown()
    call.disregard(column)
    changed = with_item(call.run, table, name, column, call.site)
    if not isinstance(changed, Columns):
        return call.unknown()
    write_array(call.run, reference, attrs.evolve(changed, is_open=True), call.site, call.snapshot)
    return NONE


def get(call: Call) -> Value:
    table, key, default = call.first(), call.first("key"), call.take("default")
    if is_named(table) and table.positions is not None and key_of(key) not in (None, *table.items):
        return default or NONE
    return call.run.join([call.item(table, key), default or NONE], call.site)


def views(call: Call) -> Value:
    """Follow a table's `keys` and `items`."""
    table = call.first()
    if not is_named(table):
        return call.unknown()
    if table.positions is None:
        return some(
            Text()
            if call.bare == "keys"
            else sequence([Text(), call.table.element(table, call.site)])
        )
    pairs = [(key_value(key, call.site), it) for key, it in table.items.items()]
    return sequence(it[0] if call.bare == "keys" else sequence(it) for it in pairs)


def each_row(call: Call) -> Value:
    table = call.first()
    if not is_named(table):
        return call.unknown()
    call.option("index", "name")
    row = Columns(Layout.NAMED, table.items, is_open=True, may_be_row=True)
    return some(sequence([call.unknown(), row]) if call.name == ".iterrows" else row)
