"""The rule for the methods of pandas that take a function or its name, such as `agg`."""

from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Partial,
    Text,
    Value,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.reductions import as_row
from unitsentinel.frontends.python.library.tables import is_named, is_series
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import labels
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.iteration import key_value
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.ir.values import Op, Unknown

_REDUCTIONS = ("sum", "mean", "median", "min", "max", "std", "var", "sem", "ptp")


def apply(call: Call) -> Value:
    """Follow `apply`, `map`, `agg` and their like, which take a function or a method's name."""
    value, function = call.first(), call.take("func", "arg")
    is_across = call.across_columns()
    more = call.entries(call.option("args") or sequence(()))
    if more is None:
        return call.unknown()
    if is_named(value) and (function is None or is_named(function)):
        return call.unknown() if is_across else _aggregated(call, value, function)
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
    is_by_name, is_library = isinstance(function, Text), isinstance(function, External | Text)
    function = method_named(function)
    if is_named(value) and (is_across or (is_by_name and not value.has_rows)):
        return call.invoke(function, [value.as_row(), *more])
    if is_named(value) and call.name == ".apply" and not is_library:
        # It may be a window or a resampling, which passes more than one column.
        return call.unknown()
    result = call.table.each(lambda it: call.invoke(function, [it, *more]), [value], call.site)
    is_reduced = call.bare.startswith("agg") or (call.bare == "apply" and name in _REDUCTIONS)
    return as_row(call, value, result) if is_reduced else result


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
