"""Rules for pandas' tables and series."""

from unitsentinel.draft.values import REST, Columns, Layout, Step, Unknown, Value
from unitsentinel.python.attributes import as_array
from unitsentinel.python.frames import Arguments
from unitsentinel.python.indexing import mixed
from unitsentinel.python.library.call import Call
from unitsentinel.python.library.elementwise import kept
from unitsentinel.python.objects import Function, Partial, Text, integer, key_of, sequence, some
from unitsentinel.python.scopes import External


def is_named(value: Value) -> bool:
    return isinstance(value, Columns) and value.layout is Layout.NAMED


def names_of(value: Value) -> list[object] | None:
    found = value.positions if isinstance(value, Columns) else [value]
    keys = list(map(key_of, found or [None]))
    return None if None in keys else list(keys)


def rows(call: Call) -> Value:
    """Rows are picked, ordered or grouped."""
    value = call.first()
    call.rest()
    axis, drops = call.option("axis"), call.option("drop")
    if fill := call.option("fill_value"):
        value = mixed(call.run, value, fill, call.site)
    # A series gains its index as a column.
    is_new_table = call.name == ".reset_index" and not is_named(value) and not integer(drops)
    if is_new_table or "columns" in call.keywords:
        return call.unknown()
    call.keywords = {key: it for key, it in call.keywords.items() if key == "inplace"}
    if axis is not None and integer(axis) != 0 and axis != Text("index"):
        return call.table.uniform(value, call.site)
    found = kept(call, value)
    if call.name == ".reset_index" and is_named(found):
        found.is_open |= not integer(drops)
    return found


def frame(call: Call) -> Value:
    data = call.take("data", default=Columns(Layout.NAMED, {}))
    if call.bare == "from_dict" and call.args:
        return call.unknown()
    call.take("index")
    names = call.take("columns")
    if isinstance(data, Columns) and data.layout is Layout.SEQUENCE:
        data = call.table.element(data, call.site)
    if names is None:
        if is_named(data):
            items = {key: call.table.flat(it, call.site) for key, it in data.items.items()}
            return Columns(Layout.NAMED, items, True, data.is_open)
        return as_array(data, call.site)
    keys = names_of(names)
    if keys and is_named(data):
        return Columns(
            Layout.NAMED, {key: data.items.get(key, call.unknown()) for key in keys}, True
        )
    columns = data.positions if isinstance(data, Columns) else keys and [data] * len(keys)
    if (
        not keys
        or not columns
        or len(keys) != len(columns)
        or getattr(data, "layout", None) is Layout.FIRST
    ):
        return call.unknown()
    return Columns(Layout.NAMED, dict(zip(keys, columns, strict=True)), True)


def series(call: Call) -> Value:
    data = call.first()
    call.rest()
    return kept(call, data) if is_named(data) else call.table.flat(data, call.site)


def assign(call: Call) -> Value:
    table = call.first()
    if not is_named(table):
        if not isinstance(table, Step | Unknown):
            return call.unknown()
        table = Columns(Layout.NAMED, {}, True, True)
    for key in list(call.keywords):
        value = call.option(key)
        if isinstance(value, Function | Partial):
            value = call.frame.call(value, [table], call.site)
        table = table.like(table.items | {key: value})
    return table


def rename(call: Call) -> Value:
    table, mapping = call.first(), call.option("columns")
    if not is_named(table) or (mapping is None and "axis" not in call.keywords):
        call.rest()
        return table if isinstance(table, Step | Columns) else call.unknown()
    if (
        not is_named(mapping)
        or None in map(key_of, mapping.items.values())
        or REST in mapping.items
    ):
        return call.unknown()
    new = {key: key_of(it) for key, it in mapping.items.items()}
    return table.like({new.get(key, key): it for key, it in table.items.items()})


def drop(call: Call) -> Value:
    table, labels, axis = call.first(), call.take("labels"), call.option("axis")
    if integer(axis) == 1 or axis == Text("columns"):
        call.keywords["columns"] = labels
    if not is_named(table) or "columns" not in call.keywords:
        return table
    keys = names_of(call.option("columns"))
    return (
        table.like({key: it for key, it in table.items.items() if key not in keys})
        if keys
        else call.unknown()
    )


def merge(call: Call) -> Value:
    """Columns that both sides have are renamed, unless they are what the rows are matched on."""
    left, right = call.first("left"), call.take("right", "other")
    on = call.option("on")
    is_natural = on is None and call.bare == "merge" and call.keywords.keys() <= {"how", "sort"}
    call.keywords.clear()
    if not (is_named(left) and is_named(right)):
        return call.unknown()
    shared = left.items.keys() & right.items.keys()
    items = {key: it for key, it in (left.items | right.items).items() if key not in shared}
    for key in left.items:
        if key in shared and (is_natural or key in (names_of(on) or ())):
            items[key] = mixed(call.run, left.items[key], right.items[key], call.site)
    return Columns(Layout.NAMED, items, True, True)


def apply(call: Call) -> Value:
    """`apply`, `map`, `agg` and their like, with a function or the name of a method."""
    value, function = call.first(), call.take("func", "arg")
    axis = call.option("axis")
    if call.name == ".pipe":
        given = Arguments([value, *call.rest()], call.keywords)
        call.keywords = {}
        return call.run.call(call.frame, function, given, call.site)
    if is_named(value) and (function is None or is_named(function)):
        return _aggregated(call, value, function)
    function = _method(function)
    if is_named(value) and (integer(axis) == 1 or axis == Text("columns")):
        return call.frame.call(
            function, [Columns(Layout.NAMED, value.items, False, value.is_open)], call.site
        )
    if is_named(value) and call.name == ".apply" and not isinstance(function, External):
        # Of a table this gets each column, and of its groups each whole group.
        return call.unknown()
    return call.table.each(
        lambda it: call.frame.call(function, [it], call.site), [value], call.site
    )


def _method(function: Value) -> Value:
    return External(f".{function.value}") if isinstance(function, Text) else function


def _aggregated(call: Call, table: Columns, functions: Value) -> Value:
    """`agg({"a": "sum"})`, or `agg(total=("a", "sum"))`."""
    if functions is None:
        plan = {key: getattr(call.option(key), "positions", None) for key in list(call.keywords)}
    else:
        plan = {key: [Text(key), it] for key, it in functions.items.items()}
    items = {}
    for key, pair in plan.items():
        if not (pair and len(pair) == 2 and key_of(pair[0]) in table.items):
            return call.unknown()
        items[key] = call.frame.call(_method(pair[1]), [table.items[key_of(pair[0])]], call.site)
    return Columns(Layout.NAMED, items, True) if items else call.unknown()


def to_frame(call: Call) -> Value:
    value, name = call.first(), key_of(call.take("name"))
    is_known = isinstance(value, Step) and name is not None
    return Columns(Layout.NAMED, {name: value}, True) if is_known else call.unknown()


def to_dict(call: Call) -> Value:
    value, orient = call.first(), key_of(call.take("orient", default=Text("dict")))
    if orient not in ("dict", "list", "series", "records"):
        return call.unknown()
    found = value.items if is_named(value) else {REST: value}
    made = Columns(Layout.NAMED, dict(found), is_open=getattr(value, "is_open", False))
    return some(made) if orient == "records" else made


def each_row(call: Call) -> Value:
    table = call.first()
    if not is_named(table):
        return call.unknown()
    call.option("index", "name")
    row = Columns(Layout.NAMED, table.items, False, True)
    return some(sequence([call.unknown(), row]) if call.name == ".iterrows" else row)


def set_index(call: Call) -> Value:
    table, keys = call.first(), names_of(call.take("keys"))
    if not (is_named(table) and keys):
        return table if isinstance(table, Step) else call.unknown()
    return table.like({key: it for key, it in table.items.items() if key not in keys})
