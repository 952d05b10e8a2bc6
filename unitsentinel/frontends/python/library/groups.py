"""Rules for the index and the groups of pandas' tables and series."""

import attrs

from unitsentinel.frontends.python import labels
from unitsentinel.frontends.python.indexing import get_item, is_inferred
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.tables import is_named, names_of
from unitsentinel.frontends.python.objects import Label, integer, key_of
from unitsentinel.ir.values import Columns, Layout, Op, Value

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
    if not (keys or _label(call, table, key)):
        return call.unknown()
    found = labels.labelled(call.run, table, _label(call, table, key), call.site)
    return found.like({at: it for at, it in found.items.items() if stays or at not in keys})


def reset_index(call: Call) -> Value:
    value, drops = call.first(), integer(call.option("drop"))
    heading = key_of(call.option("name")) or call.run.headings.get(value)
    label = None if call.rest() or call.option("level") else labels.label_of(call.run, value)
    if not (drops or is_named(value)):
        if heading is None:
            return call.unknown()
        value = Columns(Layout.NAMED, {heading: value}, True)
    found = labels.labelled(call.run, value, None, call.site)
    if not drops:
        found.is_open = True
        if label and label.name is not None:
            column = labels.labelled(call.run, label.values, None, call.site)
            found.items = {label.name: column} | found.items
    return found


def group(call: Call) -> Value:
    value, key = call.first(), call.take("by")
    if call.args or "axis" in call.keywords:
        return call.unknown()
    as_index = call.option("as_index")
    label = _label(call, value, key) or Label(call.unknown(), None)
    call.keywords.clear()
    label = attrs.evolve(label, is_grouping=True, is_column=integer(as_index) == 0)
    return labels.labelled(call.run, value, label, call.site)


def chosen(call: Call) -> Value:
    """The groups for which a function holds."""
    value, test = call.first(), call.take("func")
    if not labels.grouping(call.run, value):
        return call.unknown()
    rows = labels.labelled(call.run, value, None, call.site)
    call.frame.call(test, [rows], call.site)
    return rows


def position(call: Call) -> Value:
    """`idxmax` and its like."""
    return labels.index_values(call.run, call.first(), call.site)


def with_index(call: Call, receiver: Value, found: Value, *, renumbers: bool) -> Value:
    """The result of any call, with the index that the call leaves it."""
    run, site = call.run, call.site
    label = labels.grouping(run, receiver) if call.is_method else None
    if label is None or call.bare not in _ONE_ROW_EACH.split():
        is_lost = label or renumbers or call.bare in _RENUMBERING
        return labels.labelled(run, found, None, site) if is_lost else found
    heading = run.headings.get(receiver)
    if not label.is_column:
        found = labels.labelled(run, found, attrs.evolve(label, is_grouping=False), site)
        if isinstance(found, Op):
            run.headings[found] = heading
        return found
    if isinstance(found, Op):
        found = Columns(Layout.NAMED, {heading: found}, True, True)
    if is_named(found) and label.name is not None:
        found = found.like(found.items | {label.name: label.values})
    return labels.labelled(run, found, None, site)


def _label(call: Call, table: Value, key: Value) -> Label | None:
    if isinstance(key, Op):
        # A parameter without a unit may be the name of a column.
        return None if is_inferred(key) else Label(key, None)
    keys = names_of(key)
    if not (is_named(table) and keys and len(keys) == 1):
        return None
    name = key if key_of(key) is not None else key.items[0]
    return Label(get_item(call.frame, table, name, call.site), keys[0])
