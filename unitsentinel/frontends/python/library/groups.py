"""Rules for the index and the groups of pandas' tables and series."""

import attrs

from unitsentinel.frontends.python.declarations.specs import Key, Layout
from unitsentinel.frontends.python.domain.values import Columns, Value, integer, is_inferred, key_of
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.tables import is_named, names_of
from unitsentinel.frontends.python.semantics import labels
from unitsentinel.frontends.python.semantics.frames import Label
from unitsentinel.ir.values import Op

_ONE_ROW_EACH = """
    mean median sum min max std var sem first last agg aggregate count nunique prod
"""
_RENUMBERING = ("merge", "merge_asof", "merge_ordered", "reindex", "resample", "explode")


def set_index(call: Call) -> Value:
    table, key = call.first(), call.take("keys")
    stays = integer(call.option("drop")) == 0
    if not is_named(table):
        return labels.labelled(call.run, table, None, call.site)
    keys = names_of(key) or []
    label = _label(call, table, key)
    if not (keys or label):
        return call.unknown()
    result = labels.labelled(call.run, table, label, call.site)
    if not isinstance(result, Columns):
        return result
    return result.like({at: it for at, it in result.items.items() if stays or at not in keys})


def reset_index(call: Call) -> Value:
    value, drops = call.first(), integer(call.option("drop"))
    heading = key_of(call.option("name")) or _heading(call, value)
    label = None if call.rest() or call.option("level") else labels.label_of(call.run, value)
    if not (drops or is_named(value)):
        if heading is None:
            return call.unknown()
        value = Columns(Layout.NAMED, {heading: value}, True)
    result = labels.labelled(call.run, value, None, call.site)
    if drops or not isinstance(result, Columns):
        return result
    columns: dict[Key, Value] = {}
    if label and label.name is not None:
        columns[label.name] = labels.labelled(call.run, label.values, None, call.site)
    return attrs.evolve(result, items={**columns, **result.items}, is_open=True)


def group(call: Call) -> Value:
    value, key = call.first(), call.take("by")
    if call.args or "axis" in call.keywords:
        return call.unknown()
    as_index = call.option("as_index")
    label = _label(call, value, key) or Label(call.unknown(), None)
    call.skip_keywords()
    label = attrs.evolve(label, is_grouping=True, is_column=integer(as_index) == 0)
    return labels.labelled(call.run, value, label, call.site)


def chosen(call: Call) -> Value:
    """Follow `filter`, which keeps the groups for which a function holds."""
    value, test = call.first(), call.take("func")
    if not labels.grouping(call.run, value):
        return call.unknown()
    rows = labels.labelled(call.run, value, None, call.site)
    call.invoke(test, [rows])
    return rows


def position(call: Call) -> Value:
    """Follow a method such as `idxmax`, which gives a value of the index."""
    return labels.index_values(call.run, call.first(), call.site)


def with_index(call: Call, receiver: Value, result: Value, *, renumbers: bool) -> Value:
    """Return the result of any library call, with the index that the call leaves it."""
    run, site = call.run, call.site
    label = labels.grouping(run, receiver) if call.is_method else None
    if label is None or call.bare not in _ONE_ROW_EACH.split():
        is_lost = label or renumbers or call.bare in _RENUMBERING
        return labels.labelled(run, result, None, site) if is_lost else result
    heading = _heading(call, receiver)
    if not label.is_column:
        result = labels.labelled(run, result, attrs.evolve(label, is_grouping=False), site)
        if isinstance(result, Op):
            run.headings[result] = heading
        return result
    if isinstance(result, Op):
        result = Columns(Layout.NAMED, {} if heading is None else {heading: result}, True, True)
    if is_named(result) and label.name is not None:
        result = result.like({**result.items, label.name: label.values})
    return labels.labelled(run, result, None, site)


def _label(call: Call, table: Value, key: Value | None) -> Label | None:
    """Return the index that a key gives, if it is a series or names one column of the table."""
    if isinstance(key, Op):
        # A parameter without a unit may be the name of a column.
        return None if is_inferred(key) else Label(key, None)
    keys = names_of(key)
    if key is None or is_named(key) or not (is_named(table) and keys and len(keys) == 1):
        return None
    (name,) = key.items.values() if isinstance(key, Columns) else [key]
    return Label(call.item(table, name), keys[0])


def _heading(call: Call, series: Value) -> Key | None:
    """Return the name of the column that a series was taken from, if that is known."""
    return call.run.headings.get(series) if isinstance(series, Op) else None
