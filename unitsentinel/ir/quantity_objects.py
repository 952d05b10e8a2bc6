"""Values of pint and astropy, which carry their own unit and convert each other.

The op of such a value is its magnitude, in the unit that the object holds. Where the library would
convert an operand, as in a sum of kilometres and metres, a `convert` op is put in.
"""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

from unitsentinel.base.errors import UnitError
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.graph.operations import OPERATIONS, Rule
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Attribute, Held, Op, Site, Unknown
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind, Unit

SELF_CONVERTING = ("pint", "astropy")
"""The libraries whose values carry their own unit, which no bare factor can change."""

_ALIKE = (Rule.SAME, Rule.SUM, Rule.COMPARE, Rule.SELECT)


class Maker(Protocol):
    registry: Registry
    one: Unit

    def plain_op(
        self, operation: str | None, operands: tuple[Op, ...], site: Site, attribute: Attribute
    ) -> Op: ...


def is_object(value: object) -> bool:
    return isinstance(value, Op) and value.library in SELF_CONVERTING


def held(op: Op) -> Held:
    """Return the unit that an object holds, as far as that is seen before anything is solved."""
    is_certain = op.held.is_certain if op.held else op.unit is not None
    return Held(op.unit, is_certain) if op.unit or not op.held else op.held


def object_op(
    draft: Maker, operation: str, operands: tuple[Op, ...], site: Site, attribute: Attribute
) -> Op:
    """Return the op of an operation on at least one object."""
    library = next(it.library for it in operands if is_object(it))
    rule = OPERATIONS[operation].rule if operation in OPERATIONS else Rule.SAME
    if rule is not Rule.FREE:
        operands = tuple(_beside_objects(draft, it, site) for it in operands)
    if rule in _ALIKE and operands[1:]:
        tests = operands[: rule is Rule.SELECT]
        operands = (*tests, *_aligned(draft, operands[len(tests) :], site))
    elif rule is Rule.PLAIN:
        operands = tuple(converted(draft, it, draft.one, site) for it in operands)
    op = draft.plain_op(operation, operands, site, attribute)
    op.library = "" if operation in ("compare", "sign") else library
    op.held = _held_by(draft, op, rule)
    return op


def converted(draft: Maker, op: Op, unit: Unit, site: Site) -> Op:
    """Return the object in a unit, if it is known to hold another of that dimension."""
    own = held(op).unit if is_object(op) else None
    if own is None or own.dimension != unit.dimension:
        return op
    if own.kind is Kind.DIFFERENCE:
        unit = difference_of(unit, draft.registry)
    if (own.scale, own.offset) == (unit.scale, unit.offset) or own.kind is not unit.kind:
        return op
    result = draft.plain_op("convert", (op,), site, unit.text)
    result.held = Held(unit, held(op).is_certain)
    return result


@functools.lru_cache(maxsize=256)
def difference_of(temperature: Unit, registry: Registry) -> Unit:
    """Return Δ°C for °C. Any unit that is no absolute temperature stays as it is."""
    if temperature.kind is not Kind.ABSOLUTE:
        return temperature
    bare = Unit(temperature.dimension, temperature.scale, Fraction(0), Kind.DIFFERENCE)
    named = (registry.unit(it) for it in ("Δ°C" if temperature.offset else "ΔK", "Δ°F"))
    return next((it for it in named if it == bare), None) or registry.unit(bare)


def coherent(unit: Unit, registry: Registry) -> Unit:
    """Return the SI unit of the same dimension."""
    bases = ("m", "kg", "s", "A", "K", "mol", "cd")
    powers = [(base, it) for base, it in zip(bases, unit.dimension, strict=True) if it]
    return registry.unit(
        "*".join(base if it == 1 else f"{base}^({it})" for base, it in powers) or "1"
    )


def _beside_objects(draft: Maker, op: Op, site: Site) -> Op:
    """The library takes a plain number as having no unit, whatever is declared of it."""
    if is_object(op) or op.number or not is_measured(op):
        return op
    plain = draft.plain_op("identity", (op,), site, None)
    plain.unit, plain.doubt = draft.one, Unknown(Reason.NUMBER_BESIDE_OBJECT, site)
    return plain


def _aligned(draft: Maker, operands: Sequence[Op], site: Site) -> list[Op]:
    """The first object's unit is the common one. Beside a value of any other kind, it is SI."""
    units = [unit for it in operands if is_object(it) and (unit := held(it).unit)]
    if not units:
        return list(operands)
    common = next((it for it in units if it.kind is Kind.ABSOLUTE), units[0])
    others = [
        it for it in operands if not is_object(it) and not (it.number and it.number.value == 0)
    ]
    is_open = len(units) < sum(map(is_object, operands)) or any(not it.number for it in others)
    if is_open or (others and not any(common.dimension)):
        common = coherent(common, draft.registry)
    return [converted(draft, it, common, site) for it in operands]


def _held_by(draft: Maker, op: Op, rule: Rule) -> Held:
    parts = [held(it) if is_object(it) else _of_number(draft, it) for it in op.operands]
    if rule is Rule.CONVERT:
        return Held(draft.registry.unit(op.attribute), is_certain=True)
    if rule in (Rule.PLAIN, Rule.COMPARE):
        return Held(draft.one, is_certain=True)
    if rule is Rule.PRODUCT:
        weights = OPERATIONS[str(op.operation)].weights or (Fraction(str(op.attribute)),)
        unit = _product(draft.registry, [it.unit for it in parts], weights)
        return Held(unit, unit is not None and all(it.is_certain for it in parts))
    objects = [part for it, part in zip(op.operands, parts, strict=True) if is_object(it)]
    units = [it.unit for it in objects if it.unit]
    if rule is Rule.FREE or not units:
        return Held(None, is_certain=False)
    readings = [it for it in units if it.kind is Kind.ABSOLUTE]
    unit = (readings or units)[0]
    if rule is Rule.SPREAD or (op.operation == "subtract" and readings[1:]):
        unit = difference_of(unit, draft.registry)
    # Where branches meet, nothing is converted, so the object holds the unit of either.
    is_mixed = op.operation == "equate" and any(it.site is op.site for it in op.operands)
    return Held(unit, all(it.is_certain for it in parts) and not is_mixed)


def _of_number(draft: Maker, op: Op) -> Held:
    """A value with no declared unit may itself be an object."""
    pending, seen = [op], {op}
    for it in pending:
        if (it.operation is None and it.unit is None) or len(seen) > 200:
            return Held(None, is_certain=False)
        pending += [] if it.unit else [operand for operand in it.operands if operand not in seen]
        seen.update(it.operands)
    return Held(draft.one, is_certain=True)


def _product(
    registry: Registry, units: Sequence[Unit | None], powers: Sequence[int | Fraction]
) -> Unit | None:
    factors = [(unit, power) for unit, power in zip(units, powers, strict=True) if unit]
    if len(factors) < len(units):
        return None
    factors = [it for it in factors if it[0].text != "1"]
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    try:
        return registry.unit("*".join(f"({it.text})^({power})" for it, power in factors) or "1")
    except UnitError:
        return None
