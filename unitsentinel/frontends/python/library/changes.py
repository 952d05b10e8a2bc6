"""Calls that change an array in place."""

import ast

from unitsentinel.frontends.python.assigning import assign
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.storing import mixed
from unitsentinel.ir.values import Columns, Layout, Number, Op, Unknown, Value

_KEEP_THE_UNIT = {
    *("add", "sub", "subtract", "abs", "neg", "clip", "clamp", "clamp_min", "clamp_max", "relu"),
    *("maximum", "minimum", "round", "lerp", "fillna", "nan_to_num", "masked_fill", "replace"),
    *("where", "mask", "putmask", "place", "put", "zero_"),
}


def with_effects(rule: Rule, call: Call) -> Value:
    """The rule's result, stored where `out` or `inplace` says."""
    first = call.args[0] if call.args else None
    if (target := call.option("out")) is not None:
        is_partial = call.option("where") is not None
        found = rule(call)
        found = mixed(call.run, target, found, call.site) if is_partial else found
        return _stored(call, target, found)
    found = rule(call)
    if (flag := call.keywords.get("inplace")) is None:
        return found
    if not (isinstance(flag, Number) and flag.value is not None):
        return call.unknown()
    call.option("inplace")
    return _stored(call, first, found) if flag.value else found


def in_place(rule: Rule) -> Rule:
    """The result replaces the first argument, as in torch's `add_`."""

    def changing(call: Call) -> Value:
        return _stored(call, call.args[0], rule(call)) if call.args else call.unknown()

    return changing


def _stored(call: Call, target: Value, value: Value) -> Value:
    node = call.node_of(target)
    if isinstance(target, Columns):
        if isinstance(value, Op | Number) and target.layout is not Layout.NAMED:
            value = target.like({key: kept(call, value) for key in target.items})
        call.run.alter(target, value)
        value = target
    elif not isinstance(node, ast.Subscript):
        call.run.alter(target, _as_others_see(call, target, value))
    is_attribute = isinstance(node, ast.Attribute) and node.attr not in ("data", "values")
    if isinstance(node, ast.Name | ast.Subscript) or is_attribute:
        assign(call.frame, node, value, call.site)  # type: ignore[arg-type]
    return value


def _as_others_see(call: Call, old: Value, new: Value) -> Value:
    """Another name for the same value may be a copy of the array, or overlap it in part."""
    if isinstance(old, Number):
        return new
    if call.bare in _KEEP_THE_UNIT:
        return call.table.either([old, new], call.site)
    reason = f"`{call.site.text()}` may change an array that is still used by another name"
    return Unknown(reason, call.site)


def overwrite(call: Call) -> Value:
    """`fill`, `copy_` and their like."""
    call.first("dst")
    return kept(call, call.take("value", "src", default=Number(0.0)))


def put(call: Call) -> Value:
    """Some entries are replaced, or new ones come between them."""
    holder = call.table.uniform(call.first(), call.site)
    call.take("obj", "ind", "mask")
    values = call.table.flat(call.take("values", "vals", "v"), call.site)
    call.take("axis")
    return mixed(call.run, holder, values, call.site)
