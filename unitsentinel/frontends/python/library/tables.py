"""Rules for pandas' tables and series."""

import math
from collections.abc import Sequence
from typing import TypeGuard

import attrs

from unitsentinel.diagnostics.reasons import Reason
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
from unitsentinel.frontends.python.library.reductions import as_row
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import labels, operators
from unitsentinel.frontends.python.semantics.arrays import as_array
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.frontends.python.semantics.frames import Label
from unitsentinel.frontends.python.semantics.iteration import key_value
from unitsentinel.frontends.python.semantics.keys import with_key
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.storing import mixed, with_item, write_array
from unitsentinel.ir.values import Number, Op, Unknown

_REDUCTIONS = ("sum", "mean", "median", "min", "max", "std", "var", "sem", "ptp")


def is_named(value: Value | None) -> TypeGuard[Columns]:
    """Return whether the value has named columns, as a table, a row or a dict has."""
    return isinstance(value, Columns) and value.layout is Layout.NAMED


def names_of(value: Value | None) -> list[Key] | None:
    """Return the columns that a literal or a list of literals names, if all are known."""
    entries = value.positions if isinstance(value, Columns) else [value]
    keys: list[Key] = [key for it in entries or () if (key := key_of(it)) is not None]
    return keys if entries and len(keys) == len(entries) else None


def rows(call: Call) -> Value:
    """Follow a method that picks, orders or groups rows, and leaves the columns as they are."""
    value = call.first()
    call.skip()
    axis = call.option("axis")
    if call.bare in ("sort_index", "interpolate"):
        labels.require_one_index(call.run, value, call.site)
    if fill := call.option("fill_value"):
        value = mixed(call.run, value, fill, call.site)
    if "columns" in call.keywords:
        return call.unknown()
    if is_named(value) and value.may_be_row:
        value = attrs.evolve(value, is_rough=True)  # The entries of a row are its columns.
    if is_named(value) and (clock := key_of(call.keywords.get("on"))) in value.items:
        value = value.like({**value.items, clock or "": call.opaque()})  # It is not reduced.
    call.skip_keywords(besides=["inplace"])
    if axis is not None and integer(axis) != 0 and axis != Text("index"):
        return call.uniform(value)
    return kept(call, value)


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
    if has_layout(data, Layout.SEQUENCE):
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
    if not columns or len(keys) != len(columns) or has_layout(data, Layout.FIRST):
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
    return table.like({renamed.get(key, key): it for key, it in table.items.items()})


def drop(call: Call) -> Value:
    table, names, axis = call.first(), call.take("labels"), call.option("axis")
    if integer(axis) == 1 or axis == Text("columns"):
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
    call.skip_keywords()
    items = {key: it for key, it in table.items.items() if key not in listed and isinstance(it, Op)}
    return kept(call, Columns(Layout.NAMED, items, True, True))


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
    by_index = [call.option(it) is not None for it in ("left_index", "right_index")]
    by = [
        names_of(call.option(it) or call.keywords.get("by")) or [] for it in ("left_by", "right_by")
    ]
    is_natural = on is None and call.bare == "merge" and not (any(keys) or any(by_index))
    is_natural &= call.keywords.get("how") != Text("cross")
    if call.bare == "join":
        by_index, keys[1] = [on is None, True], []
    call.skip_keywords()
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
            operators.compared(call.run, one, other, "==", call.site)
        if isinstance(tolerance, Op) and not at:
            gap = call.binary("subtract", one, other)
            operators.compared(call.run, gap, tolerance, "<=", call.at(None, tolerance))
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


def cut(call: Call) -> Value:
    """Follow `cut`. The edges of the bins must have the unit of the values."""
    value, bins = call.first(), call.take("bins")
    names = call.option("labels")
    if bins is None or call.args[1:] or "retbins" in call.keywords:
        return call.unknown()
    call.skip()
    call.skip_keywords()
    if isinstance(bins, Op) and bins.scalar:
        require_count(call.run, bins, call.at(bins))
    else:
        edges = call.flat(bins)
        operators.compared(call.run, value, edges, "<", call.at(value, bins))
    if integer(names) == 0:
        return call.plain()
    return Text() if names is None else call.flat(names)


def apply(call: Call) -> Value:
    """Follow `apply`, `map`, `agg` and their like, which take a function or a method's name."""
    value, function = call.first(), call.take("func", "arg")
    axis = call.option("axis")
    more = call.entries(call.option("args") or sequence(()))
    if more is None:
        return call.unknown()
    if is_named(value) and (function is None or is_named(function)):
        return _aggregated(call, value, function)
    if (
        isinstance(value, Op)
        and call.bare.startswith("agg")
        and (function is None or isinstance(function, Columns))
    ):
        return _summaries(call, value, function)
    if call.name == ".apply" and is_table(value) and labels.grouping(call.run, value):
        call.option("include_groups")
        group = labels.labelled(call.run, value, None, call.site)
        result = call.invoke(function, [group, *more])
        return (
            Columns(Layout.NAMED, result.items, True, result.is_open)
            if is_named(result)
            else result
        )
    if call.name == ".map" and is_series(function):
        return _looked_up(call, value, function)
    name = function.name.rpartition(".")[2] if isinstance(function, External) else key_of(function)
    is_library, function = isinstance(function, External | Text), method_named(function)
    if is_named(value) and (integer(axis) == 1 or axis == Text("columns")):
        return call.invoke(function, [value.as_row(), *more])
    if is_named(value) and call.name == ".apply" and not is_library:
        # It may be a window or a resampling, which passes more than one column.
        return call.unknown()
    result = call.table.each(lambda it: call.invoke(function, [it, *more]), [value], call.site)
    is_reduced = call.bare.startswith("agg") or (call.bare == "apply" and name in _REDUCTIONS)
    return as_row(call, value, result) if is_reduced else result


def is_series(value: Value | None) -> TypeGuard[Op]:
    return isinstance(value, Op) and value.library == "pandas"


def _looked_up(call: Call, keys: Value, series: Op) -> Value:
    """Follow `keys.map(series)`. Keys that are not declared fit only an index without a unit."""
    labels.look_up(call.run, series, call.flat(keys), call.site)
    index = labels.index_values(call.run, series, call.site)
    if isinstance(keys, Unknown) and (keys.is_changed or has_measure(index)):
        return call.unknown()
    call.option("na_action")
    return labels.labelled(call.run, series, labels.label_of(call.run, keys), call.site)


def method_named(function: Value | None) -> Value | None:
    """Return the function to call. A string names a method, as in `agg("max")`."""
    return (
        Partial(External("<method>"), (function,), {}) if isinstance(function, Text) else function
    )


def _summaries(call: Call, column: Op, functions: Columns | None) -> Value:
    """Follow `agg(["min", "max"])` or `agg(top="max")` on a series."""
    plan: dict[Key, Value] = {}
    plan.update(call.all_keywords().items())
    if functions is not None:
        plan = {}
        for function in functions.items.values():
            if (name := key_of(function)) is None:
                return call.unknown()
            plan[name] = function
    items = {key: call.invoke(method_named(it), [column]) for key, it in plan.items()}
    return as_row(call, column, Columns(Layout.NAMED, items, True)) if items else call.unknown()


def _aggregated(call: Call, table: Columns, functions: Columns | None) -> Value:
    """Follow `agg({"a": "sum"})` or `agg(total=("a", "sum"))` on a table."""
    plan: dict[Key, list[Value] | None] = {}
    if functions is None:
        for name, given in call.all_keywords().items():
            plan[name] = given.positions if isinstance(given, Columns) else None
    elif REST not in functions.items:
        plan = {key: [key_value(key, call.site), it] for key, it in functions.items.items()}
    items: dict[Key, Value] = {}
    for key, pair in plan.items():
        if not (pair and len(pair) == 2 and key_of(pair[0]) is not None):
            return call.unknown()
        column = call.item(table, pair[0])
        items[key] = call.invoke(method_named(pair[1]), [column])
    return (
        Columns(Layout.NAMED, items, True, may_be_row=not labels.grouping(call.run, table))
        if items
        else call.unknown()
    )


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
