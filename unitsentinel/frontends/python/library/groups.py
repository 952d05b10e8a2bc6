"""Rules for the index and the groups of pandas' tables and series."""

import itertools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    INDEX,
    Columns,
    Value,
    is_inferred,
    key_of,
)
from unitsentinel.frontends.python.library.arrays import plain
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.changes import in_place
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.tables import is_named, names_of
from unitsentinel.frontends.python.semantics import labels, relations
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.frames import Label
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number, Op, Unknown

_ONE_ROW_EACH = """
    mean median sum min max std var sem first last agg aggregate count nunique prod
"""
_RENUMBERING = ("merge", "merge_asof", "merge_ordered", "resample", "explode", "melt", "describe")
_TO_NUMBER = "mean median sum min max std var sem prod".split()
_PLAIN_FOR_EACH_ROW = ".rank .isna .isnull .notna .notnull .duplicated .between .isin".split()
_ALIGNING = frozenset(
    """
    .fillna .combine_first .where .mask .assign .insert .clip .corr .cov .dot .lt .le .gt .ge .eq
    .ne .update .groupby .between pandas.DataFrame pandas.concat
    """.split()
)
"""These match the rows of their arguments by their labels. Arithmetic does so by itself."""


def set_index(call: Call) -> Value:
    table, key = call.first(), call.take("keys")
    stays = not call.flag("drop", default=True)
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
    value, drops = call.first(), call.flag("drop", default=False)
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
    as_index = call.flag("as_index", default=True)
    label = _label(call, value, key) or Label(call.unknown(), None)
    call.skip_keywords("level sort group_keys observed dropna")
    label = attrs.evolve(label, is_grouping=True, is_column=not as_index)
    if is_named(value) and not (label.is_column and [*value.items][:1] == names_of(key)):
        # The column of the keys leaves a result, or moves to its front.
        value = attrs.evolve(value, is_rough=True)
    return labels.labelled(call.run, value, label, call.site)


def chosen(call: Call) -> Value:
    """Follow `filter`, which keeps the groups that pass a test, or the columns that are listed."""
    value, test = call.first(), call.take("func", "items")
    if not labels.grouping(call.run, value):
        names = names_of(test) if isinstance(test, Columns) else None
        if not (labels.is_table(value) and names) or value.may_be_row:
            return call.unknown()
        # A name that the table lacks is left out, so the positions of the others are not known.
        items = {it: value.items[it] for it in names if it in value.items}
        is_open = value.is_open or len(items) < len(names)
        return kept(call, Columns(Layout.NAMED, items, True, is_open)) if items else call.unknown()
    rows = labels.labelled(call.run, value, None, call.site)
    call.invoke(test, [rows])
    return rows


def counts(call: Call) -> Value:
    """Follow `value_counts`, whose index holds the values that it counts."""
    value = call.args[0]
    result = plain(call)
    if not has_measure(value):
        return result
    result = call.array(result)
    if isinstance(result, Op):
        result.library = "pandas"
    return labels.labelled(call.run, result, Label(value, None), call.site)


def position(call: Call) -> Value:
    """Follow a method such as `idxmax`, which gives a value of the index."""
    return labels.index_values(call.run, call.first(), call.site)


def reindex(call: Call) -> Value:
    """Follow `reindex`, whose labels are looked up in the index and then replace it."""
    value, new = call.first(), call.take("labels", "index", "other")
    gap, fill = call.option("tolerance"), call.option("fill_value")
    if new is None and is_named(value) and names_of(call.keywords.get("columns")):
        # A column that has to be filled in has no known unit.
        picked = kept(call, call.item(value, call.keywords.pop("columns")))
        return picked if isinstance(fill, Number | None) else call.unknown()
    if call.keywords.keys() & {"columns", "axis"} or new is None:
        return call.unknown()
    is_like = call.bare == "reindex_like"
    if (
        is_like
        and is_named(value)
        and not (is_named(new) and new.items.keys() <= value.items.keys())
    ):
        return call.unknown()
    call.disregard(new if is_like else None)
    new = labels.index_values(call.run, new, call.site) if is_like else call.flat(new)
    labels.look_up(call.run, value, new, call.site)
    if has_measure(gap):
        step = call.apply("diff", [labels.index_values(call.run, value, call.site)])
        relations.compared(call.run, step, gap, "<=", call.at(None, gap))
    call.skip_keywords("level")
    old = labels.label_of(call.run, value)
    if fill is not None:
        value = mixed(call.run, value, fill, call.site)
    label = old if old and not isinstance(new, Unknown) else None
    return labels.labelled(call.run, value, label, call.site)


def index_as_series(call: Call) -> Value:
    """Follow `index.to_series()`, whose values are also its labels."""
    value = call.first()
    if not isinstance(value, Op):
        return call.unknown()
    known = (it for it in call.run.labels.values() if it and it.values is value)
    return labels.labelled(call.run, value, next(known, None) or Label(value, None), call.site)


def update(call: Call) -> Value:
    """Follow `update`, which overwrites some entries with those of the same label and column."""
    value, other = call.first(), call.first("other")
    call.option("overwrite")
    if not is_named(value):
        is_series = isinstance(value, Op) and value.library == "pandas" and not is_inferred(value)
        return mixed(call.run, value, call.flat(other), call.site) if is_series else call.unknown()
    if not is_named(other) or REST in other.items:
        return call.unknown()
    items = dict(value.items)
    for key in (it for it in items if it in other.items and it != INDEX):
        items[key] = mixed(call.run, items[key], other.items[key], call.site)
    for key in (it for it in items if it not in other.items and other.is_open and it != INDEX):
        missing = Unknown(Reason.MISSING_COLUMN, call.site, repr(key))
        items[key] = mixed(call.run, items[key], missing, call.site)
    return value.like(items)


def align_arguments(call: Call) -> None:
    if call.name not in _ALIGNING:
        return
    given = [*call.args, *call.keywords.values()]
    if not call.is_method:
        is_beside = call.bare != "concat" or key_of(call.keywords.get("axis")) in (1, "columns")
        parts = given[0] if given and is_beside else None
        given = list(parts.items.values()) if isinstance(parts, Columns) else []
        for part in given if (index := call.keywords.get("index")) else ():
            if labels.label_of(call.run, part):
                labels.look_up(call.run, part, call.flat(index), call.site)
    for one, other in itertools.combinations(given, 2):
        labels.align(call.run, one, other, call.site)


def with_index(
    call: Call, receiver: Value, result: Value, *, renumbers: bool, has_axis: bool
) -> Value:
    """Return the result of any library call, with the index that the call leaves it."""
    run, site = call.run, call.site
    label = labels.grouping(run, receiver) if call.is_method else None
    is_series = isinstance(receiver, Op) and receiver.library == "pandas"
    is_total = call.bare in _TO_NUMBER and not has_axis
    if label is None and is_series and is_total and isinstance(result, Op):
        # One number has no labels, unlike the result for each window.
        result.scalar |= result is not receiver and not _is_windowed(call, receiver)
    if call.name in _PLAIN_FOR_EACH_ROW and (own := labels.label_of(run, receiver)):
        return labels.labelled(run, result, own, site)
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


def _is_windowed(call: Call, value: Value) -> bool:
    while isinstance(value, Op) and value not in call.run.windows and value.operation == "identity":
        value = value.operands[0]
    return value in call.run.windows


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


ROWS: list[tuple[Rule, str]] = [
    (reindex, ".reindex .reindex_like"),
    (index_as_series, ".to_series"),
    (counts, ".value_counts"),
    (in_place(update), ".update"),
]
