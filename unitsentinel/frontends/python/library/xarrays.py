"""Rules for xarray's arrays and datasets, and for their groups and windows."""

import functools
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Role
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Function,
    Partial,
    Span,
    Text,
    Value,
    integer,
    is_inferred,
    key_of,
)
from unitsentinel.frontends.python.library import arrays, elementwise, selection
from unitsentinel.frontends.python.library.call import Call, Rule, by_name
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.tables import is_named, names_of
from unitsentinel.frontends.python.semantics import coordinates, operators
from unitsentinel.frontends.python.semantics.coordinates import Coordinates, is_dataset
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.frontends.python.semantics.deferred import GROUPS, Step, defer, step_of
from unitsentinel.frontends.python.semantics.frames import Coordinate
from unitsentinel.frontends.python.semantics.storing import mixed
from unitsentinel.ir.values import Number, Op, Unknown

_TIME_UNITS = {"W": "week", "D": "day", "h": "h", "m": "min", "s": "s"}
_TIME_UNITS |= {"ms": "ms", "us": "us", "ns": "ns"}
_OPTIONS = """
    drop method missing_dims assume_sorted center min_periods boundary side skipna keep_attrs
    roll_coords label closed origin offset copy
""".split()
"""The keywords that are no names of dimensions."""


class _NotFollowedError(Exception):
    """The dimensions or the variables that a call names are not known."""


def guarded(rule: Rule) -> Rule:
    def guarding(call: Call) -> Value:
        try:
            result = rule(call)
        except _NotFollowedError:
            return call.unknown()
        for name in ("keep_attrs", "skipna", "drop"):
            call.option(name)
        return result

    return guarding


def _of(call: Call, value: Value | None) -> Coordinates:
    return coordinates.of(call.run, value, call.site)


def _with(call: Call, value: Value, known: Coordinates) -> Value:
    """Return the value under these coordinates. A parameter without a unit may be a dataset."""
    if is_inferred(value) and not known:
        return value
    return coordinates.attached(call.run, call.snapshot, value, known, call.site)


def _copied(call: Call, value: Value) -> Value:
    return value if is_inferred(value) else kept(call, value)


def _mapping(value: Value | None) -> Mapping[Key, Value]:
    if value is not None and (not is_named(value) or REST in value.items or value.is_rough):
        raise _NotFollowedError
    return value.items if value else {}


def _by_dimension(call: Call, *, has_options: bool = True) -> dict[Key, Value]:
    """Take the arguments that are given for each dimension, in a dict or as keywords."""
    given = dict(_mapping(call.take("indexers", "coords", "dim")))
    for name in _OPTIONS if has_options else ():
        call.option(name)
    given.update(call.all_keywords().items())
    return given


def _is_single(value: Value) -> bool:
    if isinstance(value, Number):
        return value.shape is None
    return isinstance(value, Op) and value.scalar


def _after_picking(call: Call, value: Value, picked: Mapping[Key, Value]) -> Value:
    """One label removes its dimension, and a slice or a list keeps it."""
    known = _of(call, value)
    for name, labels in picked.items():
        if name in known and not isinstance(labels, Span | Columns):
            role = Role.PASSIVE if _is_single(labels) else min(known[name].role, Role.UNSURE)
            known = coordinates.with_role(known, role, name)
    return _with(call, value, known)


def _by_label(call: Call) -> Value:
    value, gap, new = call.first(), call.option("tolerance"), call.option("fill_value")
    picked = _by_dimension(call)
    for name, labels in picked.items():
        coordinates.look_up(call.run, value, name, labels, call.at(None, labels))
        if has_measure(gap):
            step = call.apply("diff", [coordinates.named(call.run, value, name, call.site)])
            operators.compared(call.run, step, gap, "<=", call.at(None, gap))
    if call.bare == "interp":
        value = _copied(call, value)
    if new is not None:
        value = _filled(call, value, new)
    return value if call.bare == "drop_sel" else _after_picking(call, value, picked)


def _like(call: Call) -> Value:
    value, other = call.first(), call.take("other")
    coordinates.align(call.run, value, other, call.site)
    call.option("method")
    return value


def _by_position(call: Call) -> Value:
    value, new = call.first(), call.option("fill_value")
    picked = _by_dimension(call)
    for position in picked.values():
        require_count(call.run, position, call.at(position))
    if call.bare == "isel":
        return _after_picking(call, value, picked)
    value = _copied(call, value) if call.bare in ("shift", "roll") else value
    return value if new is None else _filled(call, value, new)


def _same(call: Call) -> Value:
    """Follow a method that orders or drops entries, or moves them in memory."""
    value = call.first()
    if call.bare == "sortby":
        call.rest()
    call.skip()
    call.skip_keywords()
    if call.bare == "squeeze":
        return _with(call, value, coordinates.unsure(_of(call, value)))
    return value


def _copy(call: Call) -> Value:
    value, is_deep = call.first(), call.take("deep")
    if (data := call.option("data")) is not None:
        if is_dataset(value):
            return call.unknown()
        return _with(call, call.flat(data), _of(call, value))
    is_copied = not is_dataset(value) if is_deep is None else integer(is_deep) == 1
    return _copied(call, value) if is_copied else value


def _filled(call: Call, value: Value, new: Value) -> Value:
    coordinates.align(call.run, value, new, call.site)
    if isinstance(new, Columns) and not is_dataset(new):
        raise _NotFollowedError
    result = mixed(call.run, value, new, call.at(value, new))
    return result if is_dataset(result) else _with(call, result, _of(call, value))


def _fill(call: Call) -> Value:
    value, new = call.first(), call.first("value", "other")
    return _copied(call, value) if isinstance(new, Number) else _filled(call, value, new)


def _where(call: Call) -> Value:
    if call.is_method:
        value, test, other = call.first(), call.take("cond"), call.take("other")
        test, other = (
            call.invoke(it, [value]) if isinstance(it, Function) else it for it in (test, other)
        )
    else:
        test, value, other = call.take("cond"), call.first("x"), call.first("y")
    operands = (value, other, test)
    for at, one in enumerate(operands):
        for later in operands[at + 1 :]:
            coordinates.align(call.run, one, later, call.site)
    if other is None:
        return _copied(call, value)
    result = selection.chosen_from(call, None if is_dataset(test) else test, value, other)
    known = coordinates.merged(call.run, [_of(call, it) for it in operands], call.site)
    return result if is_dataset(result) else _with(call, result, known)


def _dimensions(call: Call, value: Value) -> Coordinates:
    """Take the dimensions to reduce, and return the coordinates that the result has."""
    known, given = _of(call, value), call.take("dim")
    if given is None and "axis" not in call.keywords:
        return coordinates.with_role(known, Role.PASSIVE, *known)
    call.option("axis")
    names = names_of(given)
    if names is None:
        return coordinates.unsure(known)
    return coordinates.with_role(known, Role.PASSIVE, *names)


def _reduced(call: Call, operation: str, value: Value) -> Value:
    for name in ("ddof", "min_count", "method"):
        call.option(name)
    if operation == "count":
        return call.table.each(lambda _: call.plain(), [value], call.site)

    def single(entry: Value) -> Value:
        result = call.apply("std" if operation == "var" else operation, [entry])
        if isinstance(result, Number):
            return Number(None)
        return call.binary("power", result, Number(2.0)) if operation == "var" else result

    return call.table.each(single, [value], call.site)


def _reduce(operation: str) -> Rule:
    def rule(call: Call) -> Value:
        value = call.first()
        if call.bare == "quantile":
            require_count(call.run, share := call.take("q"), call.at(share))
        groups = step_of(GROUPS, value)
        value = groups.args[0] if groups else value
        if call.bare.startswith("cum") or (groups and groups.name != ".weighted"):
            call.take("dim")
            known = _of(call, value)
        else:
            known = _dimensions(call, value)
        if groups and groups.name.startswith(".groupby"):
            known = coordinates.unsure(known)
        value = _with(call, value, known) if is_dataset(value) else value
        if groups and groups.name == ".weighted" and operation == "sum":
            value = call.table.each(
                lambda it: call.binary("multiply", it, groups.args[1]), [value], call.site
            )
        result = _reduced(call, operation, value)
        return result if is_dataset(result) else _with(call, result, known)

    return rule


def _difference(call: Call) -> Value:
    value, name = call.first(), key_of(call.take("dim"))
    require_count(call.run, order := call.take("n"), call.at(order))
    call.option("label")
    return _reduced(call, "diff", _as_dimension(call, value, name))


def _as_dimension(call: Call, value: Value, name: Key | None) -> Value:
    """What a call takes for a dimension is no variable."""
    if name is None or not (is_dataset(value) and value.role(name) is Role.UNSURE):
        return value
    return _with(call, value, coordinates.with_role(_of(call, value), Role.INDEX, name))


def _calculus(call: Call) -> Value:
    """Follow `differentiate` and the integrals, which take their steps from a coordinate."""
    value, given = call.first(), call.take("coord")
    if call.bare == "differentiate":
        call.take("edge_order")
    names, unit = names_of(given), call.take("datetime_unit")
    if names is None:
        return call.unknown()
    for name in names:
        points = coordinates.named(call.run, value, name, call.site)
        step = call.apply("diff", [points])
        if unit is not None:
            text = _TIME_UNITS.get(str(key_of(unit)))
            if text is None or not isinstance(points, Unknown):
                return call.unknown()
            step = call.draft.constant(str(key_of(unit)), call.draft.registry.unit(text), call.site)
        value = _as_dimension(call, value, name)
        known = _of(call, value)
        if call.bare == "integrate":
            known = coordinates.with_role(known, Role.PASSIVE, name)
        if isinstance(step, Op):
            call.run.coordinates[step] = {}
        value = call.table.each(functools.partial(_along, call, step), [value], call.site)
        value = _with(call, value, _of(call, value) if is_dataset(value) else known)
    return value


def _along(call: Call, step: Value, value: Value) -> Value:
    if call.bare == "differentiate":
        return call.binary("divide", call.apply("diff", [value]), step)
    call.require_true_zero(value)
    return call.binary("multiply", call.apply("mean", [value]), step)


def _position(call: Call) -> Value:
    """Follow `idxmax` and `idxmin`, which give a label."""
    value, name = call.first(), key_of(call.take("dim"))
    known = _of(call, value)
    if is_dataset(value) or name is None:
        return call.unknown()
    labels = kept(call, coordinates.named(call.run, value, name, call.site))
    return _with(call, labels, coordinates.with_role(known, Role.PASSIVE, name))


def _windows(call: Call) -> Value:
    value = call.first()
    if call.bare == "weighted":
        weights = call.first("weights")
        coordinates.align(call.run, value, weights, call.site)
        call.require_true_zero(weights)
        if isinstance(weights, Op):
            weights = _with(call, weights, {})
        return defer(GROUPS, Step(call.name, (value, weights), {}, call.site))
    if call.bare.startswith("groupby"):
        key = call.take("group")
        if call.bare == "groupby_bins":
            labels = coordinates.named(call.run, value, key_of(key), call.site)
            edges = call.first("bins")
            if not _is_single(edges):
                known = key if isinstance(key, Op) else labels
                operators.compared(call.run, known, call.flat(edges), "<", call.at(None, edges))
            call.option("labels")
            call.option("right")
        if is_dataset(value) and (name := key_of(key)) in value.items and name is not None:
            entry: Coordinates = {name: Coordinate(value.items[name], Role.INDEX)}
            value = _with(call, value, {**_of(call, value), **entry})
    else:
        for dimension, size in _by_dimension(call).items():
            require_count(call.run, size, call.at(size))
            value = _as_dimension(call, value, dimension)
    return defer(GROUPS, Step(call.name, (value,), {}, call.site))


def _assign(call: Call) -> Value:
    value = call.first()
    if call.bare == "assign" and not is_dataset(value):
        return call.unknown()
    entries = {
        name: call.invoke(it, [value]) if isinstance(it, Function | Partial) else it
        for name, it in _by_dimension(call, has_options=False).items()
    }
    are_coordinates = call.bare == "assign_coords"
    return _entered(call, value, entries, are_coordinates=are_coordinates)


def _entered(
    call: Call, value: Value, entries: Mapping[Key, Value], *, are_coordinates: bool
) -> Value:
    if is_inferred(value):
        raise _NotFollowedError
    run, site = call.run, call.site
    return coordinates.with_entries(run, call.snapshot, value, entries, site, are_coordinates)


def _rename(call: Call) -> Value:
    value = call.first()
    if call.args and isinstance(call.args[0], Text):
        call.take()
    names = {old: key_of(new) for old, new in _by_dimension(call, has_options=False).items()}
    if None in names.values() or (names and is_inferred(value)):
        return call.unknown()

    def renamed(key: Key) -> Key:
        return names.get(key) or key

    if not is_dataset(value):
        return _with(call, value, {renamed(key): it for key, it in _of(call, value).items()})
    items = {renamed(key): it for key, it in value.items.items()}
    roles = {renamed(key): value.role(key) for key in (REST, *value.items)}
    return Columns(Layout.NAMED, items, True, value.is_open, roles=roles)


def _drop(call: Call) -> Value:
    value, names = call.first(), names_of(call.take("names"))
    call.option("errors")
    if names is None:
        return call.unknown()
    if is_dataset(value):
        return value.like({key: it for key, it in value.items.items() if key not in names})
    return _with(call, value, {key: it for key, it in _of(call, value).items() if key not in names})


def _given_coordinates(call: Call, value: Value, given: Value | None) -> Value:
    """Give the value the `coords` of a constructor: a dict, or those of another array."""
    if (holder := getattr(given, "holder", None)) is not None:
        return _with(call, value, {**_of(call, value), **_of(call, holder)})
    return _entered(call, value, _mapping(given), are_coordinates=True)


def _array(call: Call) -> Value:
    data, given = call.first("data"), call.take("coords")
    dimensions = names_of(call.take("dims"))
    for name in ("name", "attrs"):
        call.option(name)
    if isinstance(given, Columns) and given.layout is Layout.SEQUENCE:
        if not dimensions or len(dimensions) != len(given.positions or ()):
            return call.unknown()
        given = Columns(Layout.NAMED, dict(zip(dimensions, given.items.values(), strict=True)))
    values = call.uniform(data)
    if isinstance(values, Number):
        values = call.draft.term(values, call.site)
    known = _of(call, data) if given is None else {}
    array = coordinates.attached(call.run, call.snapshot, values, known, call.site)
    return _given_coordinates(call, array, given)


def _dataset(call: Call) -> Value:
    variables: Mapping[Key, Value]
    if call.is_method:
        array, name = call.first(), key_of(call.take("name"))
        if name is None:
            return call.unknown()
        variables, given = {name: array}, None
    else:
        variables, given = _mapping(call.take("data_vars")), call.take("coords")
        call.take("attrs")
    result = _given_coordinates(call, Columns(Layout.NAMED, {}, True, True, roles={}), given)
    return _entered(call, result, variables, are_coordinates=False)


def _combined(call: Call) -> Value:
    """Follow `concat` and `merge`. What has the same name in two parts must have one unit."""
    listed = call.take("objs", "objects")
    along = call.take("dim") if call.bare == "concat" else None
    call.skip_keywords()
    if not (isinstance(listed, Columns) and listed.layout is Layout.SEQUENCE and listed.items):
        return call.unknown()
    parts, run, site = list(listed.items.values()), call.run, call.site
    if all(map(is_dataset, parts)):
        result = _one_dataset(call, [it for it in parts if is_dataset(it)])
    elif call.bare == "concat" and not any(isinstance(it, Columns) for it in parts):
        for other in parts[1:]:
            coordinates.align(run, parts[0], other, site)
        known = coordinates.merged(
            run, [_of(call, it) for it in parts], site, are_alternatives=True
        )
        values = functools.reduce(lambda a, b: mixed(run, a, b, site), parts)
        result = _with(call, kept(call, values), known)
    else:
        return call.unknown()
    return result if along is None or isinstance(along, Text | Unknown) else call.unknown()


def _one_dataset(call: Call, parts: list[Columns]) -> Value:
    items: dict[Key, Value] = {}
    for part in parts:
        for key, entry in part.items.items():
            items[key] = mixed(call.run, items[key], entry, call.site) if key in items else entry
    if call.bare == "concat":
        items = {key: it for key, it in items.items() if all(key in p.items for p in parts)}
    roles = {
        key: max(it.role(key) for it in parts if key is REST or key in it.items)
        for key in (REST, *items)
    }
    return Columns(Layout.NAMED, items, True, True, roles=roles)


def _bare(call: Call) -> Value:
    value = call.first()
    if is_dataset(value):
        return call.unknown()
    return coordinates.bare(call.run, call.snapshot, value, call.site)


def _entry_by_entry(rule: Rule) -> Rule:
    """Return a rule of numpy's, whose result keeps the coordinates of its array."""

    def applied(call: Call) -> Value:
        value = call.args[0]
        for other in (*call.args[1:], *call.keywords.values()):
            coordinates.align(call.run, value, other, call.site)
        result = rule(call)
        if is_dataset(value):
            return result if is_dataset(result) else call.unknown()
        return _with(call, result, _of(call, value))

    return applied


def _test(call: Call) -> Value:
    value = call.first()
    call.skip()
    call.option("dim")
    return _reduced(call, "count", value)


def _filled_like(call: Call) -> Value:
    other = call.first("other")
    number = call.take("fill_value") or Number(float(call.bare == "ones_like"))
    call.option("dtype")
    if is_dataset(other) or not isinstance(number, Op | Number):
        return call.unknown()
    return number if isinstance(number, Number) else _with(call, number, _of(call, other))


_REDUCTIONS = by_name(
    [
        (_reduce("sum"), ".sum .cumsum"),
        (_reduce("mean"), ".mean"),
        (_reduce("median"), ".median .quantile"),
        (_reduce("maximum"), ".max"),
        (_reduce("minimum"), ".min"),
        (_reduce("std"), ".std"),
        (_reduce("var"), ".var"),
        (_reduce("count"), ".count"),
    ]
)
GROUP_METHODS = _REDUCTIONS | by_name([(_reduce("median"), ".first .last")])
METHODS = _REDUCTIONS | by_name(
    [
        (_by_label, ".sel .drop_sel .interp .reindex"),
        (_like, ".interp_like .reindex_like .broadcast_like"),
        (_by_position, ".isel .shift .roll .head .tail .thin"),
        (_same, ".transpose .squeeze .sortby .dropna .load .compute .persist .assign_attrs"),
        (_copy, ".copy"),
        (_fill, ".fillna .combine_first"),
        (_where, ".where"),
        (_difference, ".diff"),
        (_calculus, ".differentiate .integrate .cumulative_integrate"),
        (_position, ".idxmax .idxmin"),
        (_windows, ".rolling .coarsen .resample .groupby .groupby_bins .weighted"),
        (_assign, ".assign .assign_coords"),
        (_rename, ".rename"),
        (_drop, ".drop_vars"),
        (_dataset, ".to_dataset"),
        (_bare, ".to_numpy"),
        (elementwise.number, ".item"),
        (_entry_by_entry(elementwise.clip), ".clip"),
        (_entry_by_entry(elementwise.rounded), ".round"),
        (_entry_by_entry(arrays.copy), ".astype"),
        (_test, ".isnull .notnull .any .all .argmax .argmin"),
    ]
)
FUNCTIONS = by_name(
    [
        (_array, "xarray.DataArray"),
        (_dataset, "xarray.Dataset"),
        (_where, "xarray.where"),
        (_combined, "xarray.concat xarray.merge"),
        (_filled_like, "xarray.zeros_like xarray.ones_like xarray.full_like"),
    ]
)
