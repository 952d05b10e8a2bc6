"""Rules for polars' tables, eager and lazy, and for their groups."""

import functools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Text,
    Value,
    integer,
    is_inferred,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.library import arrays, polars_series, summaries, tables
from unitsentinel.frontends.python.library.call import Call, NotFollowedError, Rule, by_name
from unitsentinel.frontends.python.library.polars_expressions import Context
from unitsentinel.frontends.python.library.polars_series import take_options
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.library.tables import is_named, names_of
from unitsentinel.frontends.python.semantics import labels, relations
from unitsentinel.frontends.python.semantics.arrays import as_array
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.frontends.python.semantics.steps import GROUPS, Step, defer, step_of
from unitsentinel.ir.values import Number, Op, Unknown

_LEAVING = {".to_numpy": "numpy", ".to_pandas": "pandas"}
_TO_NUMBER = ".sum .mean .median .min .max .std .var .quantile .item .first .last .dot".split()


def owned(rule: Rule) -> Rule:
    """Return the rule with a result that is a new object, of the library that it belongs to."""

    def own(call: Call, value: Value, library: str) -> Value:
        if isinstance(value, Columns):
            return value.map(lambda it: own(call, it, library))
        if not isinstance(value, Op) or is_inferred(value):
            return value
        copy = call.draft.copy(value, call.site)
        copy.library, copy.scalar = library, not library
        if call.bare in ("alias", "rename", "Series") and value in call.run.headings:
            call.run.headings[copy] = call.run.headings[value]
        return copy

    def owning(call: Call) -> Value:
        result = rule(call)
        is_number = isinstance(result, Op) and call.name in _TO_NUMBER
        is_python = is_number or getattr(result, "layout", None) is Layout.SEQUENCE
        return own(call, result, "" if is_python else _LEAVING.get(call.name, "polars"))

    return owning


def _table(items: dict[Key, Value], *, is_open: bool = False) -> Columns:
    return Columns(Layout.NAMED, items, True, is_open)


def _known(value: Value | None) -> Columns:
    """Return a table of which the columns have names, and perhaps it has more."""
    if not is_named(value) or REST in value.items:
        raise NotFollowedError
    return value


def _declared(result: Columns, source: Value) -> Columns:
    """Leave out the columns that come from undeclared ones, unless they replace a declared one."""
    before = source.items if isinstance(source, Columns) else {}
    items: dict[Key, Value] = {
        key: it
        for key, it in result.items.items()
        if key is not REST
        and (key in before or getattr(it, "reason", None) is not Reason.UNDECLARED)
    }
    return _table(items, is_open=result.is_open or len(items) < len(result.items))


def _names(call: Call, given: Value | None) -> list[Key]:
    if given is None:
        return []
    outputs = Context(call, _table({}, is_open=True)).listed([given])
    if any(it.name is None or not isinstance(it.value, Unknown) for it in outputs):
        raise NotFollowedError
    return [str(it.name) for it in outputs]


def _select(call: Call) -> Value:
    table = call.first()
    context = Context(call, table)
    new = context.columns(call.rest(), call.all_keywords())
    if call.name == ".select":
        return _declared(_table(new, is_open=context.has_others), table)
    if not is_named(table):
        known = call.run.parts.items()
        table = _table(
            {key: call.run.load(it, call.site) for (at, key), it in known if at is table}
        )
        table = attrs.evolve(table, is_open=True)
    whole = table.like({**table.items, **new})
    return whole if REST in table.items else _declared(whole, table)


def _filter(call: Call) -> Value:
    table = call.first()
    Context(call, table).test(call.rest(), call.all_keywords())
    return table


def _ordered(call: Call) -> Value:
    """Follow a method that picks or orders rows by some columns, or by expressions."""
    table = call.first()
    keys = [*call.rest(), *filter(None, [call.option("by", "subset")])]
    Context(call, table).listed(it for it in keys if not is_inferred(it))
    take_options(call)
    return table


def _numbered(call: Call) -> Value:
    table, name = _known(call.first()), key_of(call.take("name") or Text("index"))
    take_options(call)
    return call.unknown() if name is None else table.like({name: call.plain(), **table.items})


def _rename(call: Call) -> Value:
    if not is_named(call.args[0]):
        return polars_series.METHODS[".rename"](call)
    call.keywords["columns"] = (call.args.pop() if call.args[1:] else call.option("mapping")) or (
        call.unknown()
    )
    call.option("strict")
    return tables.rename(call)


def _drop(call: Call) -> Value:
    table, names = _known(call.first()), _names(call, sequence(call.rest()))
    call.option("strict")
    return table.like({key: it for key, it in table.items.items() if key not in names})


def _fill(call: Call) -> Value:
    """A value that fills a whole table must suit each of its columns."""
    if len(call.args) > 1 and isinstance(call.args[0], Columns):
        (given,) = Context(call, call.args[0]).columns([], {"": call.args[1]}).values()
        call.args[1] = given
    return polars_series.fill(call)


def _group(call: Call) -> Value:
    table = call.first()
    call.option("maintain_order")
    keys, named = call.rest(), dict[str, Value]()
    if call.name == ".group_by":
        named = call.all_keywords()
    else:
        keys = [*filter(None, [call.option("group_by"), call.option("index_column")]), *keys]
        call.skip_keywords("every period offset closed label start_by include_boundaries")
    context = Context(call, table)
    columns = {REST if it.name is None else it.name: it.value for it in context.listed(keys)}
    columns |= context.columns([], named)
    return defer(GROUPS, Step(call.name, (table, _table(columns)), {}, call.site))


def _groups(call: Call) -> tuple[Value, Columns]:
    """Take the groups that a method is called on, and return their table and their keys."""
    step = step_of(GROUPS, call.first())
    assert step
    table, keys = step.args
    assert isinstance(keys, Columns)
    return table, keys


def _aggregate(call: Call) -> Value:
    table, keys = _groups(call)
    context = Context(call, table, keys.items)
    new = context.columns(call.rest(), call.all_keywords())
    return _declared(_table({**keys.items, **new}, is_open=context.has_others), table)


def _each_group(call: Call) -> Value:
    table, keys = _groups(call)
    table = _known(table)
    if REST in keys.items and call.bare == "sum":
        return call.unknown()
    others = table.like({key: it for key, it in table.items.items() if key not in keys.items})
    call.args.insert(0, others)
    result = _known(polars_series.METHODS[call.name](call))
    return _declared(result.like({**keys.items, **result.items}), table)


def _group_sizes(call: Call) -> Value:
    (table, keys), name = _groups(call), key_of(call.take("name") or Text("len"))
    if name is None:
        return call.unknown()
    return _declared(keys.like({**keys.items, name: call.plain()}), table)


def _described(call: Call) -> Value:
    """Each column of a description mixes counts with values, so none has a unit."""
    call.first()
    return _table({}, is_open=True)


def _join(call: Call) -> Value:
    """Follow a join. Keys must have one unit, and another column that both have gets a suffix."""
    left, right = _known(call.first()), _known(call.take("other"))
    on, how = call.take("on"), key_of(call.take("how") or Text("inner"))
    suffix, tolerance = key_of(call.option("suffix") or Text("_right")), call.option("tolerance")
    merges, by = call.option("coalesce"), call.option("by")
    sides = [
        [*filter(None, [call.option(f"{side}_on") or on, call.option(f"by_{side}") or by])]
        for side in ("left", "right")
    ]
    keys = [Context(call, it).listed(side) for it, side in zip((left, right), sides, strict=True)]
    call.skip_keywords(
        "validate nulls_equal maintain_order strategy allow_exact_matches check_sortedness"
    )
    for at, (one, other) in enumerate(zip(*keys, strict=False)):
        relations.compared(call.run, one.value, other.value, "==", call.site)
        if isinstance(tolerance, Op) and not at:
            gap = call.binary("subtract", one.value, other.value)
            relations.compared(call.run, gap, tolerance, "<=", call.at(None, tolerance))
    if how is None or suffix is None:
        return call.unknown()
    if how in ("semi", "anti"):
        return left
    items = dict(left.items)
    is_merged = integer(merges) == 1 or (merges is None and how != "full")
    shared = {a.name for a, b in zip(*keys, strict=False) if a.name == b.name and is_merged}
    for key, column in right.items.items():
        if key not in shared:
            items.setdefault(f"{key}{suffix}" if key in left.items else key, column)
    is_exact = on is not None and how in ("inner", "left") and merges is None and by is None
    if how == "right":
        # There the key of the left table is the one that goes, and so its name is free.
        for one, other in zip(*keys, strict=False):
            if one.name != other.name and one.name in right.items:
                return call.unknown()
    return _table(items, is_open=left.is_open or right.is_open or not is_exact)


def _concatenated(call: Call) -> Value:
    pieces = call.rest() if call.is_method else [call.take("items") or call.unknown()]
    if not call.is_method and isinstance(listed := pieces[0], Columns):
        pieces = list(listed.items.values()) if listed.layout is Layout.SEQUENCE else []
    how = key_of(call.option("how") or Text("horizontal" if call.bare == "hstack" else "vertical"))
    call.option("rechunk")
    if pieces and all(isinstance(it, Op) for it in pieces) and how == "vertical":
        return functools.reduce(lambda a, b: mixed(call.run, a, b, call.site), pieces)
    parts, items = [_known(it) for it in pieces], dict[Key, Value]()
    if not (parts and str(how).startswith(("vertical", "diagonal", "horizontal"))):
        return call.unknown()
    for part in parts:
        for key, column in part.items.items():
            items[key] = mixed(call.run, items[key], column, call.site) if key in items else column
    for key in items if how != "horizontal" else ():
        if any(it.is_open and key not in it.items for it in parts):
            items[key] = Unknown(Reason.MISSING_COLUMN, call.site, repr(key))
    return _table(items, is_open=any(it.is_open for it in parts))


def _unpivot(call: Call) -> Value:
    for own, theirs in (("index", "id_vars"), ("on", "value_vars"), ("variable_name", "var_name")):
        if own in call.keywords:
            call.keywords[theirs] = call.keywords.pop(own)
    if call.args[1:]:
        call.keywords["value_vars"] = call.args.pop()
    return summaries.melt(call)


def _column(call: Call) -> Value:
    table, name = call.first(), call.take("name")
    return call.item(table, name) if isinstance(name, Text) else call.unknown()


def _to_series(call: Call) -> Value:
    columns, at = _known(call.first()).positions, integer(call.take("index") or Number(0.0))
    is_known = columns and at is not None and -len(columns) <= at < len(columns)
    return columns[at or 0] if columns and is_known else call.unknown()


def _item(call: Call) -> Value:
    table = call.first()
    if not is_named(table):
        take_options(call)
        return table
    call.take("row")
    name = call.take("column")
    return call.item(table, name) if isinstance(name, Text) else call.uniform(table)


def _rows(call: Call) -> Value:
    table = _known(call.first())
    is_named_row = call.bare == "to_dicts" or call.flag("named", default=False)
    take_options(call)
    if not is_named_row and table.positions is None:
        return Unknown(Reason.UNORDERED_COLUMNS, call.site)
    row = attrs.evolve(table, has_rows=False) if is_named_row else sequence(table.items.values())
    return row if call.bare == "row" else some(row)


def _across(operation: str) -> Rule:
    def rule(call: Call) -> Value:
        if (columns := _known(call.first()).positions) is None:
            return Unknown(Reason.OPEN_COLUMNS, call.site)
        return reduced(call, operation, sequence(columns), None)

    return rule


def _frame(call: Call) -> Value:
    data, names = call.take("data"), call.option("schema")
    if isinstance(data, Columns) and data.layout is Layout.SEQUENCE:
        data = call.table.element(data, call.site)
    table = _known(data)
    if names is not None and names_of(names) != list(table.items):
        return call.unknown()
    return _table({key: call.flat(it) for key, it in table.items.items()}, is_open=table.is_open)


def _series(call: Call) -> Value:
    name = call.take("name") if not call.args or isinstance(call.args[0], Text) else None
    values = call.flat(call.take("values"))
    if isinstance(values, Op):
        values = call.draft.copy(values, call.site)
        call.run.headings[values] = key_of(name)
    if "dtype" not in call.keywords:
        return values
    call.args.insert(0, values)
    return polars_series.cast(call)


def _converted(call: Call) -> Value:
    """Follow a conversion to another library's object, or from one."""
    value = call.first()
    if call.run.labels:
        value = labels.labelled(call.run, value, None, call.site)
    return as_array(value, call.site) if call.name == ".to_numpy" else value


def _to_frame(call: Call) -> Value:
    value, name = call.first(), key_of(call.take("name"))
    return _table({name: value}) if isinstance(value, Op) and name is not None else call.unknown()


_SHARED = """
    .head .tail .limit .slice .reverse .sample .clone .rechunk .gather_every .interpolate .shift
    .sum .mean .median .min .max .std .var .quantile .cast .first .last .is_empty .null_count
"""
METHODS = {name: polars_series.METHODS[name] for name in _SHARED.split()} | by_name(
    [
        (_select, ".select .with_columns"),
        (_filter, ".filter .remove"),
        (_ordered, ".sort .unique .drop_nulls .drop_nans .top_k .bottom_k"),
        (polars_series.same_rows, ".lazy .collect"),
        (_numbered, ".with_row_index"),
        (_rename, ".rename"),
        (_drop, ".drop"),
        (_described, ".describe"),
        (_fill, ".fill_null .fill_nan"),
        (_group, ".group_by .group_by_dynamic"),
        (_join, ".join .join_asof"),
        (_concatenated, ".vstack .hstack"),
        (_unpivot, ".unpivot"),
        (_column, ".get_column"),
        (_to_series, ".to_series"),
        (_to_frame, ".to_frame"),
        (_item, ".item"),
        (_rows, ".row .rows .iter_rows .to_dicts"),
        (_converted, ".to_numpy .to_pandas"),
        (arrays.as_list, ".to_list"),
        (_across("sum"), ".sum_horizontal"),
        (_across("mean"), ".mean_horizontal"),
        (_across("minimum"), ".min_horizontal"),
        (_across("maximum"), ".max_horizontal"),
    ]
)
"""Those of a table. A series has these where it has none of its own."""
GROUP_METHODS = by_name(
    [
        (_aggregate, ".agg"),
        (_each_group, ".sum .mean .median .min .max .first .last"),
        (_group_sizes, ".len"),
    ]
)
FUNCTIONS = by_name(
    [
        (_frame, "polars.DataFrame polars.LazyFrame polars.from_dict"),
        (_series, "polars.Series"),
        (_converted, "polars.from_pandas"),
        (_concatenated, "polars.concat"),
    ]
)
