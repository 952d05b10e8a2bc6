"""Making and unwrapping the quantities of pint and astropy: `5 * u.km`, `q.value`."""

import ast

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.unit_objects import named_unit
from unitsentinel.frontends.python.domain.values import Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.quantity_objects import coherent, converted, difference_of, held, is_object
from unitsentinel.ir.values import Held, Number, Op, Operand, Provenance, Unknown
from unitsentinel.units.unit import Kind, Unit

UNIT = "unit"
"""The attribute of a constant that is a unit object, such as `u.km`."""
MAGNITUDES = ("magnitude", "m", "value", "data", "values")
"""The attributes that give an object's plain numbers, which share its memory."""
_ATTACHED = "Quantity"
_HEAT = 4
"""The place of temperature among the base dimensions."""

_ASTROPY_CONSTANTS = {
    "m/s": "c",
    "m/s^2": "g0",
    "m": "R_earth R_jup R_sun a0 au kpc pc",
    "kg": "M_earth M_jup M_sun m_e m_n m_p u",
    "J*s": "h hbar",
    "J/K": "k_B",
    "J/(mol*K)": "R",
    "1/mol": "N_A",
    "m^3/(kg*s^2)": "G",
    "m^3/s^2": "GM_earth GM_jup GM_sun",
    "coulomb": "e",
    "F/m": "eps0",
    "N/A^2": "mu0",
    "W/(m^2*K^4)": "sigma_sb",
    "m^2": "sigma_T",
    "W": "L_sun",
    "Pa": "atm",
    "1": "alpha",
}
CONSTANTS = {
    f"astropy.constants.{system}{name}": unit
    for unit, names in _ASTROPY_CONSTANTS.items()
    for name in names.split()
    for system in ("", "si.")
}


def library_value(run: Run, dotted: str, site: At) -> Op | None:
    """Return the unit object or the constant that has this dotted name, if it is one."""
    if not dotted.startswith(("astropy.", "pint.")):
        return None
    registry, library = run.draft.registry, dotted.partition(".")[0]
    if dotted in CONSTANTS:
        constant = run.draft.constant(dotted, registry.unit(CONSTANTS[dotted]), site)
        constant.library = library
        return constant
    unit = named_unit(dotted, registry)
    return unit_object(run, unit, library, site) if unit else None


def unit_object(run: Run, unit: Unit, library: str, site: At, *, is_certain: bool = True) -> Op:
    op = run.draft.constant(UNIT, unit, site)
    op.library, op.is_annotated, op.held = library, True, Held(unit, is_certain)
    return op


def is_unit(value: object) -> bool:
    """Return whether it is a unit object, or a product or a power of them."""
    if not (isinstance(value, Op) and is_object(value)):
        return False
    if value.operation in ("multiply", "divide", "power"):
        return all(map(is_unit, value.operands))
    return value.attribute == UNIT


def as_object(run: Run, value: Op, node: ast.expr) -> Value:
    """Put a quantity that the node has made on the heap, as `ito` changes even a single one."""
    is_new = getattr(value.site, "node", None) is node and not is_unit(value)
    return run.heap.allocate(value) if is_new else value


def times_unit(
    run: Run, operation: str, left: Op | Number, right: Op | Number, site: At
) -> Op | None:
    """Follow `x * u.km`, which says that the plain number `x` is in kilometres."""
    if not (isinstance(right, Op) and is_unit(right)):
        is_swapped = operation == "multiply" and is_unit(left)
        return times_unit(run, operation, right, left, site) if is_swapped else None
    if isinstance(left, Op) and is_object(left):
        if not _is_just_made(left, site):
            return None
        extend = _with_longer_unit if left.attribute == _ATTACHED else _with_second_unit
        return extend(run, operation, left, right, site)
    unit = right if operation == "multiply" else run.draft.op("power", (right,), site, "-1")
    return None if isinstance(left, Number) and left.value == 1 else attached(run, left, unit, site)


def _is_just_made(op: Op, site: At) -> bool:
    return isinstance(site.node, ast.BinOp) and site.node.left is getattr(op.site, "node", None)


def _with_longer_unit(run: Run, operation: str, quantity: Op, unit: Op, site: At) -> Op | None:
    """In `x * u.m / u.s` the number is in m/s, and not in the metres that it got first."""
    quantity.optional, (number, first) = True, quantity.operands
    number.optional = True
    whole = run.draft.op(operation, (first, unit), site)
    return attached(run, number.operands[0] if number.operands else Number(None), whole, site)


def _with_second_unit(run: Run, operation: str, product: Op, unit: Op, site: At) -> Op | None:
    """Follow `q * x * u.bar` as `q * (x * u.bar)`, and `q / x / u.s` as `q / (x * u.s)`."""
    if product.operation not in ("multiply", "divide") or held(unit).unit is None:
        return None
    (first, last), inner = (
        product.operands,
        "multiply" if operation == product.operation else "divide",
    )
    if last.attribute == _ATTACHED and last.site is product.site:
        second = _with_longer_unit(run, inner, last, unit, site)
    elif last.doubt and last.doubt.reason is Reason.NUMBER_BESIDE_OBJECT:
        last.optional, last.unit, last.doubt = True, None, None
        second = times_unit(run, inner, last.operands[0], unit, site)
    else:
        return None
    product.optional = True
    return second and run.draft.op(product.operation, (first, second), site)


def attached(run: Run, number: Op | Number, unit_op: Op, site: At) -> Op | None:
    """Return the object that holds a plain number. That is in the object's unit, or has none."""
    draft, (unit, is_certain) = run.draft, held(unit_op)
    if unit is None:
        return None
    magnitude = draft.declared(number, unit, site.text(), site)
    magnitude.provenance, magnitude.name = Provenance("", site, draft.one), None
    op = draft.plain_op("call", (magnitude, unit_op), site, _ATTACHED)
    op.unit, op.library, op.held = unit, unit_op.library, Held(unit, is_certain)
    op.is_annotated = True
    if unit.kind is Kind.ABSOLUTE and not unit.offset:
        op.provenance = Provenance("", site, difference_of(unit, draft.registry))
    return op


def in_unit(run: Run, value: Op, target: Op, site: At) -> Operand:
    """Follow `value.to(target)`."""
    unit, is_certain = held(target)
    if unit is None:
        return Unknown(Reason.UNKNOWN_HELD_UNIT, target.site)
    own = held(value).unit
    if own is None and is_object(value) and value.operation is None and not unit.dimension[_HEAT]:
        # The caller may pass any unit of the dimension, and the SI unit stands for them all.
        run.draft.declared(value, coherent(unit, run.draft.registry), str(value.name), site)
    if own is None or own.dimension != unit.dimension:
        result = run.draft.plain_op("convert", (value,), site, unit.text)
    else:
        result = run.draft.copy(converted(run.draft, value, unit, site), site)
        unit = held(result).unit
    result.library, result.held = value.library or target.library, Held(unit, is_certain)
    return result


def as_equivalent(run: Run, value: Op, target: Op, site: At) -> Operand:
    """Follow a conversion with equivalencies, which may lead from any dimension to any other."""
    result = run.draft.plain_op("call", (value, target), site, "to")
    result.unit, result.held, result.library = held(target).unit, held(target), target.library
    own = held(value).unit
    if own and result.unit and own.dimension == result.unit.dimension:
        return result
    run.unmodelled.append(unknown := Unknown(Reason.EQUIVALENCIES, site, beside=result))
    return unknown


def in_si(run: Run, value: Op, site: At) -> Operand:
    """Follow `value.si` and `value.to_base_units()`."""
    own = held(value).unit
    if own is None:
        return Unknown(Reason.UNKNOWN_HELD_UNIT, site)
    target = unit_object(run, coherent(own, run.draft.registry), value.library, site)
    return in_unit(run, value, target, site)


def in_any_unit(run: Run, value: Op, site: At) -> Op:
    """Return the same quantity, in a unit that the library chooses."""
    result = run.draft.copy(value, site)
    result.library, result.held = value.library, Held(held(value).unit, is_certain=False)
    return result


def in_cgs(run: Run, value: Op, site: At) -> Operand:
    """Follow `value.cgs`. Beyond lengths, masses and times, there are several such systems."""
    own = held(value).unit
    if own is None or any(own.dimension[3:]):
        return Unknown(Reason.UNKNOWN_HELD_UNIT, site)
    powers = zip(("cm", "g", "s"), own.dimension, strict=False)
    unit = run.draft.registry.unit("*".join(f"{base}^({it})" for base, it in powers if it) or "1")
    return in_unit(run, value, unit_object(run, unit, value.library, site), site)


def magnitude(run: Run, value: Op, site: At) -> Operand:
    """Return the plain number that an object holds."""
    if not held(value).is_certain:
        return Unknown(Reason.UNKNOWN_HELD_UNIT, site)
    number = run.draft.copy(value, site)
    number.library, number.held = "", None
    return number


def attribute(run: Run, value: Op, name: str, site: At) -> Operand | None:
    """Return an attribute that only a quantity object has."""
    if not is_object(value):
        return None
    if name in MAGNITUDES:
        return magnitude(run, value, site)
    if name in ("si", "cgs"):
        return (in_si if name == "si" else in_cgs)(run, value, site)
    unit, is_certain = held(value)
    if name in ("unit", "units", "u") and unit:
        return unit_object(run, unit, value.library, site, is_certain=is_certain)
    return None
