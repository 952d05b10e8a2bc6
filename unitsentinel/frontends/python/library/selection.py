"""Rules for functions that take each entry from one of several arrays, such as `where`."""

import functools

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Function,
    Value,
    has_layout,
    integer,
)
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.comparisons import is_mask
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.numbers import any_of
from unitsentinel.ir.values import Number, Op, Unknown


def where(call: Call) -> Value:
    """Follow `where`, as a function of a condition and two sides or as a method of one side."""
    if call.is_method:
        return _masked_by_method(call)
    test = call.take("condition")
    sides_given = len(call.args) + len(call.keywords.keys() & {"x", "input", "y", "other"})
    chosen, other = call.take("x", "input"), call.take("y", "other")
    if chosen is None and other is None:
        return call.plain()
    return (
        chosen_from(call, test, chosen or NONE, other or NONE)
        if sides_given > 1
        else call.unknown()
    )


def _masked_by_method(call: Call) -> Value:
    """Follow `series.where(test, other)`. Either argument may be a function of the series."""
    chosen, test = call.first(), call.take("cond", "condition", "mask")
    other = call.take("other", "value") or Number(float("nan"))
    if isinstance(test, Function):
        test = call.invoke(test, [chosen])
    if isinstance(other, Function):
        other = call.invoke(other, [chosen])
    return chosen_from(call, test, chosen, other)


def select(call: Call) -> Value:
    call.take("condlist")
    choices, other = call.take("choicelist"), call.take("default") or Number(0.0)
    if not isinstance(choices, Columns):
        return call.unknown()
    return functools.reduce(
        lambda rest, choice: chosen_from(call, None, choice, rest), choices.items.values(), other
    )


def piecewise(call: Call) -> Value:
    """Follow `piecewise`, which gives zero for the entries that no condition covers."""
    value, _, pieces = call.first(), call.take("condlist"), call.take("funclist")
    if not isinstance(pieces, Columns):
        return call.unknown()
    result: Value = Number(0.0)
    for piece in pieces.items.values():
        is_function = isinstance(piece, Function | External)
        result = chosen_from(
            call, None, call.invoke(piece, [value]) if is_function else piece, result
        )
    return result


def chosen_from(call: Call, test: Value | None, *sides: Value) -> Value:
    """Return an array that takes each entry from one of the sides, which must have one unit."""
    site = call.at(None, *sides)
    condition = test if is_mask(test) else call.plain()

    def single(*row: Value) -> Value:
        if len(numbers := [it for it in row if isinstance(it, Number)]) == len(row):
            return any_of(numbers)
        if all(isinstance(it, Op | Number) for it in row):
            return call.table.apply("select", (condition, *row), site)
        return call.run.join(row, site)

    return call.table.each(single, sides, site)


def fill(call: Call) -> Value:
    """Follow a function that replaces missing entries by values in the unit of the others."""
    value = call.first()
    fills = [
        call.take("value", "nan", "other", "fill_value"),
        call.option("posinf"),
        call.option("neginf"),
    ]
    for new in fills:
        if isinstance(value, Columns) and isinstance(new, Columns) and new.layout is Layout.NAMED:
            value = value.like(
                {
                    key: mixed(call.run, old, new.items[key], call.site)
                    if key in new.items
                    else old
                    for key, old in value.items.items()
                }
            )
        elif isinstance(new, Op | Columns | Unknown):
            value = mixed(call.run, value, new, call.at(value, new))
    # `filled` returns the very array if it has no mask.
    return value if call.bare == "filled" else kept(call, value)


def substitute(call: Call) -> Value:
    """Follow pandas' `replace`, which puts one value in the place of another."""
    value, old, new = call.first(), call.take("to_replace"), call.take("value")
    if new is None or any(has_layout(it, Layout.NAMED) for it in (old, new)):
        return call.unknown()
    for other in (call.flat(it) for it in (old, new)):
        value = value if isinstance(other, Number) else mixed(call.run, value, other, call.site)
    return kept(call, value)


def masked(call: Call) -> Value:
    call.take("condition")
    value, flag = call.first(), call.keywords.get("copy")
    return kept(call, value) if flag is None or integer(flag) == 1 else value
