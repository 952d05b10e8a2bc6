"""Rules that summarise a table, or turn it from wide to long or back."""

import functools

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import Columns, Text, Value, is_inferred, key_of
from unitsentinel.frontends.python.library.aggregation import method_named
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.tables import is_named, is_series, names_of
from unitsentinel.frontends.python.semantics import labels
from unitsentinel.frontends.python.semantics.arrays import count
from unitsentinel.frontends.python.semantics.frames import Label
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Op, Unknown

_STATISTICS = {"mean": "mean", "std": "std", "min": "minimum"}
_STATISTICS |= {"25%": "median", "50%": "median", "75%": "median", "max": "maximum"}


def describe(call: Call) -> Value:
    """Follow `describe`. Its count is plain, so each statistic has a unit of its own."""
    value = call.first()
    is_grouped = labels.grouping(call.run, value) is not None

    def statistics(column: Value) -> Columns:
        items: dict[Key, Value] = {"count": count(call.run, call.site)}
        items.update((key, call.apply(it, [column])) for key, it in _STATISTICS.items())
        return Columns(Layout.NAMED, items, has_rows=is_grouped, may_be_row=not is_grouped)

    if isinstance(value, Op) and not is_inferred(value):
        return statistics(value)
    if not is_named(value) or is_grouped:
        return call.unknown()
    return Columns(Layout.NAMED, value.map(statistics).items, is_open=value.is_open)


def melt(call: Call) -> Value:
    """Follow `melt`, which puts columns under each other, so that they must have one unit."""
    table, fixed, melted = call.first("frame"), call.take("id_vars"), call.take("value_vars")
    kind = key_of(call.take("var_name") or Text("variable"))
    name = key_of(call.take("value_name") or Text("value"))
    kept, keys = names_of(fixed) if fixed else [], names_of(melted) if melted else []
    if not is_named(table) or kept is None or keys is None or kind is None or name is None:
        return call.unknown()
    if not keys and table.positions is None:
        values: Value = Unknown(Reason.OPEN_COLUMNS, call.site)
    else:
        columns = [_column(call, table, it) for it in keys or table.items if keys or it not in kept]
        if not columns:
            return call.unknown()
        values = functools.reduce(lambda a, b: mixed(call.run, a, b, call.site), columns)
    items = {key: _column(call, table, key) for key in kept}
    return Columns(Layout.NAMED, {**items, kind: Text(), name: values}, True)


def pivot(call: Call) -> Value:
    """Follow `pivot` and `pivot_table`. With `columns`, every column has the values' unit."""
    table = call.first()
    names = names_of(
        given := call.take("values") if call.bare != "pivot" else call.option("values")
    )
    index, columns = call.take("index"), call.take("columns")
    function = call.take("aggfunc") or Text("mean")
    fill = call.option("fill_value")
    for option in ("dropna", "observed", "sort"):
        call.option(option)
    if not (is_named(table) and names) or isinstance(function, Columns):
        return call.unknown()
    items: dict[Key, Value] = {}
    for name in names:
        column = _column(call, table, name)
        if call.bare == "pivot_table":
            column = call.invoke(method_named(function), [column])
        items[name] = column if fill is None else mixed(call.run, column, fill, call.site)
    keys = names_of(index) or []
    label = Label(_column(call, table, keys[0]), keys[0]) if len(keys) == 1 else None
    if columns is not None and isinstance(given, Text):
        items = {REST: items[names[0]]}
    elif columns is not None:
        return call.unknown()
    across = names_of(columns) or []
    key = _key(call, _column(call, table, across[0]) if len(across) == 1 else None)
    result = Columns(Layout.NAMED, items, True, is_rough=True, key=key if columns else None)
    return labels.labelled(call.run, call.array(result), label, call.site)


def unstack(call: Call) -> Value:
    """Follow `unstack` on a series, whose entries are spread over columns."""
    series, _, fill = call.first(), call.take_plain("level"), call.take("fill_value")
    if not is_series(series):
        return call.unknown()
    values = series if fill is None else mixed(call.run, series, fill, call.site)
    result = Columns(Layout.NAMED, {REST: values}, True, is_rough=True, key=_key(call, None))
    return labels.labelled(call.run, call.array(result), None, call.site)


def _key(call: Call, values: Value | None) -> Op:
    """Return what labels the columns. If that is not known, it counts only once it is looked up."""
    if isinstance(values, Op):
        return values
    key = call.draft.term(Unknown(Reason.UNDECLARED_LABELS, call.site), call.site)
    key.optional = True
    return key


def _column(call: Call, table: Columns, name: Key) -> Value:
    return table.items.get(name) or Unknown(Reason.MISSING_COLUMN, call.site, repr(name))


ROWS: list[tuple[Rule, str]] = [
    (describe, ".describe"),
    (unstack, ".unstack"),
    (melt, ".melt pandas.melt"),
    (pivot, ".pivot .pivot_table pandas.pivot_table"),
]
