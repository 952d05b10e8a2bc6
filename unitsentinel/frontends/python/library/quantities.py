"""The functions and methods of pint and astropy that make and convert quantities."""

import ast

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.unit_objects import PINT_REGISTRY
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import Columns, Text, Value, key_of
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import quantities
from unitsentinel.ir.quantity_objects import is_object
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.units.library_names import library_unit

_SCALES = {
    spelling: unit
    for name, unit in (
        ("celsius", "degC"),
        ("kelvin", "K"),
        ("fahrenheit", "degF"),
        ("rankine", "degR"),
    )
    for spelling in (name, name[0])
}


def new_registry(call: Call) -> Value:
    """Follow `pint.UnitRegistry()`. One with its own definitions or system is not known."""
    is_standard = not call.rest() and {"filename", "system"}.isdisjoint(call.all_keywords())
    return External(PINT_REGISTRY) if is_standard else call.unknown()


def new_unit(call: Call) -> Value:
    """Follow `u.Unit("km")` and `ureg("km")`."""
    return _unit(call, call.first(), call.library) or call.unknown()


def new_quantity(call: Call) -> Value:
    """Follow `Quantity(x, "km")`. Given a quantity, it converts that."""
    value, target = call.first("value"), _unit(call, call.take("unit", "units"), call.library)
    if isinstance(value, Columns):
        value = call.table.flat(value, call.site)
    if target is None or not isinstance(value, Op | Number):
        return value if isinstance(value, Unknown) else call.unknown()
    if isinstance(value, Op) and is_object(value):
        return quantities.in_unit(call.run, value, target, call.site)
    result = quantities.attached(call.run, value, target, call.site)
    if result and isinstance(value, Op) and _is_wrapped(call, value):
        return call.snapshot.alias(result, value)
    return result or call.unknown()


def _is_wrapped(call: Call, value: Op) -> bool:
    """Return whether the quantity shares an array with other names. astropy makes a copy."""
    match call.node_of(value):
        case ast.BinOp() | ast.Call(ast.Attribute(attr="copy"), [], []):
            return False
    source = call.snapshot.origin(value)
    return call.library == "pint" and source is not None and source.location.is_array


def converted(call: Call) -> Value:
    """Follow `.to`, `.ito`, `.to_value` and `.m_as`."""
    value, given = call.first(), call.take("unit", "units", "other")
    if not isinstance(value, Op):
        return call.unknown()
    if given is None and call.bare == "to_value":
        return quantities.magnitude(call.run, value, call.site)
    if (target := _unit(call, given, value.library or "pint")) is None:
        return call.unknown()
    if call.take("equivalencies") is None:
        result = quantities.in_unit(call.run, value, target, call.site)
    else:
        result = quantities.as_equivalent(call.run, value, target, call.site)
    if call.bare in ("to_value", "m_as") and isinstance(result, Op):
        return quantities.magnitude(call.run, result, call.site)
    return result


def is_conversion(call: Call) -> bool:
    """Return whether a call of `.to` is pint's or astropy's. That of torch takes no unit."""
    given = (*call.args[1:], *call.keywords.values(), None)[0]
    return is_object(call.args[0]) or (not call.library and _unit(call, given, "pint") is not None)


def in_base_units(call: Call) -> Value:
    value = call.first()
    return quantities.in_si(call.run, value, call.site) if isinstance(value, Op) else call.unknown()


def in_some_unit(call: Call) -> Value:
    """Follow `to_compact` and its like, where the library chooses the unit."""
    value = call.first()
    if not (isinstance(value, Op) and is_object(value)):
        return call.unknown()
    return quantities.in_any_unit(call.run, value, call.site)


def into_some_unit(call: Call) -> Value:
    """Follow the same in place, where other names may take the object for its declared unit."""
    call.first()
    return call.run.count(Unknown(Reason.UNKNOWN_HELD_UNIT, call.site))


def temperature(call: Call) -> Value:
    """Follow scipy's `convert_temperature`, which converts readings and not differences."""
    value = call.first("val")
    old, new = (
        _SCALES.get(str(key_of(call.take(it))).lower()) for it in ("old_scale", "new_scale")
    )
    if old is None or new is None:
        return call.unknown()
    unit, number = call.draft.registry.unit(old), operand(call.flat(value), call.site)
    given = call.draft.declared(
        number, unit, f"{call.bare}(val)", call.at(value).part(0) or call.site
    )
    return call.draft.plain_op("convert", (given,), call.site, new)


def _unit(call: Call, given: Value | None, library: str) -> Op | None:
    call.disregard(given)
    if isinstance(given, Text) and given.value is not None:
        unit = library_unit(library, given.value, call.draft.registry)
        return quantities.unit_object(call.run, unit, library, call.site) if unit else None
    return given if isinstance(given, Op) and is_object(given) else None
