"""What is verified, but looks like a mistake."""

import math
from collections.abc import Iterator, Sequence

from unitsentinel.base.spans import Finding
from unitsentinel.ir.identities import is_logarithm
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Op, Site, declaration
from unitsentinel.lints.rates import angles_as_cycles, cycles_as_angles, is_hertz
from unitsentinel.lints.suspicious_literals import mixed_counts, telltales
from unitsentinel.literals import known
from unitsentinel.literals.inference import (
    LiteralInference,
    addition,
    factor_of,
    is_offset,
    tellers,
)
from unitsentinel.units.factoring import read_scale, scale_of
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.unit import Kind, Unit

Doubt = tuple[Op, Finding]

_PERCENT, _DEGREE = read_scale("1/100"), read_scale("1/180*pi")


def doubts(inference: LiteralInference, ops: Sequence[Op]) -> Iterator[Doubt]:
    units = inference.units()
    if inference.products:
        yield from _of_products(inference, ops, units)
    for op in ops:
        if found := addition(op):
            yield from _of_addition(inference, op, *found, units[op])
    yield from _of_angles(ops, units)
    yield from (_hidden(it, units[it]) for it in hiding_inputs(ops, units))
    for constant, message in telltales(ops, units):
        hint = _silence(constant.site, units[constant], str(constant.number))
        yield _doubt(constant, constant.site, "number-in-another-unit", message, hint)
    for op in mixed_counts(ops, units):
        message = f"this whole number is in {units[op]}, and is not a plain count"
        hint = "convert both sides of the ratio to one unit first"
        yield _doubt(op, op.site, "count-with-a-unit", message, hint)


def _doubt(op: Op, site: Site, code: str, message: str, hint: str) -> Doubt:
    return op, Finding("warning", code, message, site.place(), hint=hint)


def _silence(site: Site, unit: object, value: str) -> str:
    return f"if it is meant, declare its unit, as in `{declaration(site, 'k', unit, value)}`"


def hiding_inputs(ops: Sequence[Op], units: dict[Op, Unit]) -> list[Op]:
    """A coefficient with no declared unit swallows any conversion, missing or not."""
    inferred = [it for it in ops if not (it.operation or it.unit or any(units[it].dimension))]
    declared = (it.unit for it in ops if it.unit and not any(it.unit.dimension))
    usual = {UNSCALED, _PERCENT, _DEGREE, *(it.scale for it in declared if inferred)}
    return [it for it in inferred if units[it].scale not in usual]


def _hidden(op: Op, unit: Unit) -> Doubt:
    message = (
        f"`{op.name}` has no declared unit, and fits only as {unit}, "
        f"which hides a factor of {known.shown(unit.scale)}"
    )
    hint = f'declare `{op.name}` as "1" if it is a plain number, or else as "{unit}"'
    return _doubt(op, op.site, "hidden-conversion", message, hint)


def _of_products(
    inference: LiteralInference, ops: Sequence[Op], units: dict[Op, Unit]
) -> Iterator[Doubt]:
    scales = inference.readings.scales
    own = known.Ratios({it.unit for it in ops if it.unit})
    halves: list[Op] = []
    for product in inference.products:
        yield from _beside_conversions(product, scales)
        pure = [op for op in product if op not in scales]
        groups = [it for it in tellers(pure) if it[1:] or known.is_rounding(factor_of(it[0]).size)]
        told = {op for group in groups for op in group}
        groups += [(it,) for it in pure if it not in told and own.include(factor_of(it))]
        yield from (_needless(it, units) for it in groups if not _is_coefficient(it, product))
        # Of `* 5 / 9` done twice, the first 5 and the second 9 may be the ones read.
        for pair in tellers(product):
            if any(it in scales for it in pair):
                halves += [it for it in pair if it not in scales and it not in told]
    yield from (_needless(group, units) for group in tellers(halves))


def _is_coefficient(group: tuple[Op, ...], product: list[Op]) -> bool:
    """The 3.6 of `3.6 * log(x)` has no speed to convert. An angle or a percentage may be plain."""
    size, operand = factor_of(group[0]).size, product[0].operands[0]
    if (
        group[1:]
        or known.power_of_ten(size) is not None
        or PI in dict(known.look(factor_of(group[0])).powers)
    ):
        return False
    while operand.operation == "multiply" and operand.operands[1].attribute == "-1":
        operand = operand.operands[0]
    return is_logarithm(operand) and not is_measured(product[-1])


def _beside_conversions(product: list[Op], scales: dict[Op, Scale]) -> Iterator[Doubt]:
    if scales.keys().isdisjoint(product):
        return
    for op in product:
        factor = factor_of(op)
        if op in scales and not known.is_exactly(factor, scales[op]):
            exact = known.shown(scales[op])
            message = f"{factor.size:.12g} is read as the conversion {exact}, rounded"
            hint = f"write ({exact})" if factor.divides and "/" in exact else f"write {exact}"
            yield _doubt(op, factor.site, "rounded-conversion", message, hint)
        elif op not in scales and known.power_of_ten(factor.size) in (1, -1):
            message = f"a factor of {factor.size:g} is left over beside a conversion"
            hint = _silence(factor.site, 1, f"{factor.size:g}")
            yield _doubt(op, factor.site, "spare-power-of-ten", message, hint)


def _needless(group: tuple[Op, ...], units: dict[Op, Unit]) -> Doubt:
    first, *others = factors = list(map(factor_of, group))
    written = " and ".join(f"`{it.site.text()}`" for it in factors)
    message = (
        f"{written} {'look' if others else 'looks'} like a conversion, but none is needed: "
        f"the value stays {_shown(units[group[-1]])}"
    )
    value = f"{first.size:.12g}" + "".join(
        f" {'*' if it.divides == first.divides else '/'} {it.size:.12g}" for it in others
    )
    hint = "check that it is not converted twice; " + _silence(first.site, 1, value)
    return _doubt(group[0], first.site, "needless-conversion", message, hint)


def _of_addition(
    inference: LiteralInference, op: Op, constant: Op, number: float, unit: Unit
) -> Iterator[Doubt]:
    assert constant.number is not None
    size, site = f"{abs(number):.12g}", constant.site
    if shift := inference.readings.shifts.get(op):
        if not math.isclose(number, shift.added, rel_tol=constant.number.tolerance):
            exact = known.shown(scale_of(abs(shift.added)))
            message = f"{size} is read as the offset {exact}, rounded"
            yield _doubt(op, site, "rounded-conversion", message, f"write {exact}")
        return
    hint = _silence(site, inference.result.units[inference.emission.id_of[constant]], size)
    if unit.kind is not Kind.LINEAR and is_offset(number):
        message = (
            f"{size} looks like a temperature offset, but none is needed: the value stays {unit}"
        )
        yield _doubt(op, site, "needless-offset", message, hint)
    elif abs(number) == 1 and (any(unit.dimension) or unit.scale.powers):
        message = f"this 1 is read as 1 {unit}, and not as a plain number"
        yield _doubt(op, site, "one-with-a-unit", message, hint)


def _of_angles(ops: Sequence[Op], units: dict[Op, Unit]) -> Iterator[Doubt]:
    has_hertz = any(map(is_hertz, {it.unit.text: it.unit for it in ops if it.unit}.values()))
    for op, before in angles_as_cycles(ops, units) if has_hertz else ():
        message = f"an angular rate in {before} ends up as {op.unit}, which counts cycles"
        hint = "divide rad/s by 2*pi; or declare a count of turns as `1/min`, not `rpm`"
        yield _doubt(op, op.site, "angular-rate-as-hertz", message, hint)
    for op in cycles_as_angles(ops, units) if has_hertz else ():
        message = "a frequency in hertz counts cycles, and ends up here as radians"
        hint = "multiply it by 2*pi; or if it is an angular rate, declare it `rad/s`"
        yield _doubt(op, op.site, "hertz-as-angular-rate", message, hint)
    for op in (it for it in ops if it.operation == "rescale"):
        if dict(units[op].scale.powers).get(PI) in (2, -1):
            message = f"`{op.site.text()}` converts an angle that is in that unit already"
            yield _doubt(op, op.site, "needless-conversion", message, "remove the call")


def _shown(unit: Unit) -> str:
    return "a plain number" if unit.text == "1" else f"in {unit}"
