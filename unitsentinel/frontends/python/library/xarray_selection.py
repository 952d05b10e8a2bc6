"""Rules that pick, order or replace the entries of xarray's arrays and datasets."""

from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.specs import Key, Role
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Function,
    Span,
    Value,
    integer,
)
from unitsentinel.frontends.python.library import arrays, elementwise, selection
from unitsentinel.frontends.python.library.call import Call, NotFollowedError, Rule, by_name
from unitsentinel.frontends.python.library.xarray_arguments import (
    by_dimension,
    coordinates_of,
    copied,
    is_single,
    with_coordinates,
)
from unitsentinel.frontends.python.semantics import coordinates, relations
from unitsentinel.frontends.python.semantics.coordinates import is_dataset
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number, Op

_OPTIONS = """
    dim axis how thresh subset ascending variables method limit use_coordinate max_gap missing_dims
    transpose_coords chunks create_index
"""


def _after_picking(call: Call, value: Value, picked: Mapping[Key, Value]) -> Value:
    """One label removes its dimension, and a slice or a list keeps it."""
    known = coordinates_of(call, value)
    for name, labels in picked.items():
        if name in known and not isinstance(labels, Span | Columns):
            role = Role.PASSIVE if is_single(labels) else min(known[name].role, Role.UNSURE)
            known = coordinates.with_role(known, role, name)
    return with_coordinates(call, value, known)


def _by_label(call: Call) -> Value:
    value, gap, new = call.first(), call.option("tolerance"), call.option("fill_value")
    picked = by_dimension(call)
    for name, labels in picked.items():
        coordinates.look_up(call.run, value, name, labels, call.at(None, labels))
        if has_measure(gap):
            step = call.apply("diff", [coordinates.named(call.run, value, name, call.site)])
            relations.compared(call.run, step, gap, "<=", call.at(None, gap))
    if call.bare == "interp":
        value = copied(call, value)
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
    picked = by_dimension(call)
    for position in picked.values():
        require_count(call.run, position, call.at(position))
    if call.bare == "isel":
        return _after_picking(call, value, picked)
    value = copied(call, value) if picked and call.bare in ("shift", "roll") else value
    return value if new is None or not picked else _filled(call, value, new)


def _same(call: Call) -> Value:
    """Follow a method that orders or drops entries, or moves them in memory."""
    value = call.first()
    if call.bare == "sortby":
        call.rest()
    elif call.bare == "expand_dims" and any(
        isinstance(it, Op | Columns) for it in call.keywords.values()
    ):
        return call.unknown()
    call.skip()
    names_its_own = call.bare in ("assign_attrs", "chunk", "expand_dims", "stack")
    call.skip_keywords(" ".join(call.keywords) if names_its_own else _OPTIONS)
    if call.bare in ("squeeze", "stack", "unstack"):
        return with_coordinates(call, value, coordinates.unsure(coordinates_of(call, value)))
    return value


def _copy(call: Call) -> Value:
    value, is_deep = call.first(), call.take("deep")
    if (data := call.option("data")) is not None:
        if is_dataset(value):
            return call.unknown()
        return with_coordinates(call, call.flat(data), coordinates_of(call, value))
    is_copied = not is_dataset(value) if is_deep is None else integer(is_deep) == 1
    return copied(call, value) if is_copied else value


def _filled(call: Call, value: Value, new: Value) -> Value:
    coordinates.align(call.run, value, new, call.site)
    if isinstance(new, Columns) and not is_dataset(new):
        raise NotFollowedError
    result = mixed(call.run, value, new, call.at(value, new))
    return (
        result
        if is_dataset(result)
        else with_coordinates(call, result, coordinates_of(call, value))
    )


def _fill(call: Call) -> Value:
    value, new = call.first(), call.first("value", "other")
    return copied(call, value) if isinstance(new, Number) else _filled(call, value, new)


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
        return copied(call, value)
    result = selection.chosen_from(call, None if is_dataset(test) else test, value, other)
    known = coordinates.merged(call.run, [coordinates_of(call, it) for it in operands], call.site)
    return result if is_dataset(result) else with_coordinates(call, result, known)


def _entry_by_entry(rule: Rule) -> Rule:
    """Return a rule of numpy's, whose result keeps the coordinates of its array."""

    def applied(call: Call) -> Value:
        value = call.args[0]
        for other in (*call.args[1:], *call.keywords.values()):
            coordinates.align(call.run, value, other, call.site)
        result = rule(call)
        if is_dataset(value):
            return result if is_dataset(result) else call.unknown()
        return with_coordinates(call, result, coordinates_of(call, value))

    return applied


METHODS = by_name(
    [
        (_by_label, ".sel .drop_sel .interp .reindex"),
        (_like, ".interp_like .reindex_like .broadcast_like"),
        (_by_position, ".isel .shift .roll .head .tail .thin"),
        (
            _same,
            """
            .transpose .squeeze .sortby .dropna .load .compute .persist .chunk .assign_attrs .stack
            .unstack .expand_dims .interpolate_na .ffill .bfill
            """,
        ),
        (_copy, ".copy"),
        (_fill, ".fillna .combine_first"),
        (_where, ".where"),
        (_entry_by_entry(elementwise.clip), ".clip"),
        (_entry_by_entry(elementwise.rounded), ".round"),
        (_entry_by_entry(arrays.copy), ".astype"),
    ]
)
FUNCTIONS = by_name([(_where, "xarray.where")])
