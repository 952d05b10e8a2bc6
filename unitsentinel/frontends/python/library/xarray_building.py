"""Rules that make xarray's arrays and datasets, change their entries, or take them apart."""

import functools
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Role
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Function,
    Partial,
    Text,
    Value,
    is_inferred,
    key_of,
)
from unitsentinel.frontends.python.library import changes, elementwise
from unitsentinel.frontends.python.library.call import Call, NotFollowedError, by_name
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.library.tables import names_of
from unitsentinel.frontends.python.library.xarray_arguments import (
    by_dimension,
    coordinates_of,
    entries_of,
    with_coordinates,
)
from unitsentinel.frontends.python.semantics import coordinates
from unitsentinel.frontends.python.semantics.coordinates import is_dataset
from unitsentinel.frontends.python.semantics.frames import Label
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number, Op, Unknown


def _assign(call: Call) -> Value:
    value = call.first()
    if call.bare != "assign_coords" and not is_dataset(value):
        return call.unknown()
    if call.args and is_dataset(call.args[0]):
        return call.unknown()
    entries = {
        name: call.invoke(it, [value]) if isinstance(it, Function | Partial) else it
        for name, it in by_dimension(call, has_options=False).items()
    }
    are_coordinates = call.bare == "assign_coords"
    return _entered(call, value, entries, are_coordinates=are_coordinates)


def _entered(
    call: Call, value: Value, entries: Mapping[Key, Value], *, are_coordinates: bool
) -> Value:
    if is_inferred(value):
        raise NotFollowedError
    run, site = call.run, call.site
    return coordinates.with_entries(run, call.snapshot, value, entries, site, are_coordinates)


def _rename(call: Call) -> Value:
    value = call.first()
    if call.args and isinstance(call.args[0], Text):
        call.take()
    names = {old: key_of(new) for old, new in by_dimension(call, has_options=False).items()}
    if None in names.values() or (names and is_inferred(value)):
        return call.unknown()

    def renamed(key: Key) -> Key:
        return names.get(key) or key

    if not is_dataset(value):
        return with_coordinates(
            call, value, {renamed(key): it for key, it in coordinates_of(call, value).items()}
        )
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
    return with_coordinates(
        call,
        value,
        {key: it for key, it in coordinates_of(call, value).items() if key not in names},
    )


def _swapped(call: Call) -> Value:
    value, names = call.first(), by_dimension(call, has_options=False)
    new = [key for it in names.values() if (key := key_of(it)) is not None]
    if len(new) < len(names):
        return call.unknown()
    known = coordinates.with_role(coordinates_of(call, value), Role.PASSIVE, *names)
    return with_coordinates(call, value, coordinates.with_role(known, Role.INDEX, *new))


def _given_coordinates(call: Call, value: Value, given: Value | None) -> Value:
    """Give the value the `coords` of a constructor: a dict, or those of another array."""
    if (holder := getattr(given, "holder", None)) is not None:
        return with_coordinates(
            call, value, {**coordinates_of(call, value), **coordinates_of(call, holder)}
        )
    return _entered(call, value, entries_of(given), are_coordinates=True)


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
        return call.unknown()  # Bare numbers are data, whose unit is not known.
    known = coordinates_of(call, data) if given is None else {}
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
        variables, given = entries_of(call.take("data_vars")), call.take("coords")
        call.take("attrs")
    result = _given_coordinates(call, Columns(Layout.NAMED, {}, True, True, roles={}), given)
    return _entered(call, result, variables, are_coordinates=False)


def _combined(call: Call) -> Value:
    """Follow `concat` and `merge`. What has the same name in two parts must have one unit."""
    listed = call.take("objs", "objects")
    along = call.take("dim") if call.bare == "concat" else None
    call.skip_keywords("data_vars coords compat join combine_attrs")
    if not (isinstance(listed, Columns) and listed.layout is Layout.SEQUENCE and listed.items):
        return call.unknown()
    parts, run, site = list(listed.items.values()), call.run, call.site
    if all(map(is_dataset, parts)):
        result = _one_dataset(call, [it for it in parts if is_dataset(it)])
    elif call.bare == "concat" and not any(isinstance(it, Columns) for it in parts):
        for other in parts[1:]:
            coordinates.align(run, parts[0], other, site)
        known = coordinates.merged(
            run, [coordinates_of(call, it) for it in parts], site, are_alternatives=True
        )
        values = functools.reduce(lambda a, b: mixed(run, a, b, site), parts)
        result = with_coordinates(call, kept(call, values), known)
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


def _to_pandas(call: Call) -> Value:
    """Several coordinates become an index of several levels, which is not followed."""
    value = call.first()
    known = [Label(it.values, key) for key, it in coordinates_of(call, value).items()]
    label = known[0] if len(known) == 1 else None

    def series(array: Value) -> Value:
        if not isinstance(array, Op):
            return array
        view = call.draft.copy(array, call.site)
        view.library = "pandas"
        if label:
            call.run.labels[view] = label
        return call.snapshot.alias(view, array)

    if is_dataset(value):
        items = {key: it for key, it in value.items.items() if value.role(key) is Role.DATA}
    elif call.bare == "to_series":
        return series(value)
    elif (name := key_of(call.take("name"))) is not None:
        items = {name: value}
    else:
        return call.unknown()
    return Columns(Layout.NAMED, items, True, True).map(series)


def _bare(call: Call) -> Value:
    value = call.first()
    if is_dataset(value):
        return call.unknown()
    return coordinates.bare(call.run, call.snapshot, value, call.site)


def _filled_like(call: Call) -> Value:
    other = call.first("other")
    number = call.take("fill_value") or Number(float(call.bare == "ones_like"))
    call.option("dtype")
    if is_dataset(other) or not isinstance(number, Op | Number):
        return call.unknown()
    return (
        number
        if isinstance(number, Number)
        else with_coordinates(call, number, coordinates_of(call, other))
    )


METHODS = by_name(
    [
        (_assign, ".assign .assign_coords"),
        (changes.in_place(_assign), ".update"),
        (_rename, ".rename"),
        (_drop, ".drop_vars"),
        (_swapped, ".swap_dims"),
        (_dataset, ".to_dataset"),
        (_to_pandas, ".to_series .to_dataframe"),
        (_bare, ".to_numpy"),
        (elementwise.number, ".item"),
    ]
)
FUNCTIONS = by_name(
    [
        (_array, "xarray.DataArray"),
        (_dataset, "xarray.Dataset"),
        (_combined, "xarray.concat xarray.merge"),
        (_filled_like, "xarray.zeros_like xarray.ones_like xarray.full_like"),
    ]
)
