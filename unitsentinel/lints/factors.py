"""Warnings about literals that convert, or that look as if they did."""

import math
import re
from collections.abc import Iterator

from unitsentinel.diagnostics import codes, messages
from unitsentinel.ir.identities import is_logarithm
from unitsentinel.ir.origins import behind, is_measured, uses
from unitsentinel.ir.values import Op
from unitsentinel.lints.context import Lint, LintContext, if_meant
from unitsentinel.lints.rates import names_angle
from unitsentinel.lints.suspicious_literals import is_trigonometric
from unitsentinel.literals import known
from unitsentinel.literals.constants import matches
from unitsentinel.literals.declared import is_named_as_conversion, is_named_as_count
from unitsentinel.literals.inference import conversion_groups, factor_of
from unitsentinel.literals.unconstrained_literals import usual_scales
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.unit import Unit

_OFTEN_PURE = (60, 1.8)
_WHOLE_RATIOS: dict[float, str] = {
    24: r"(.*/)?(h|hr|hours?|d|days?)",
    7: r"(.*/)?(d|days?|weeks?)",
    12: r"in|inch|inches|ft|foot|feet",
}
"""These numbers are most often pure, except beside a value whose unit is spelled like this."""


def rounded_conversion(context: LintContext) -> Iterator[Lint]:
    """Warn of `kph * 0.2778` and `celsius + 273`, which are read as the exact conversions."""
    scales = context.readings.scales
    for op in (op for product in context.products for op in product if op in scales):
        if op not in context.readings.folds and not known.is_exactly(
            factor := factor_of(op), scales[op]
        ):
            exact = known.as_code(scales[op])
            claim = messages.ROUNDED_FACTOR(size=factor.size, exact=exact)
            advice = messages.WRITE(
                exact=f"({exact})" if factor.divides and "/" in exact else exact
            )
            yield context.warn(codes.ROUNDED_CONVERSION, op, factor.site, claim, advice)
    for op, constant, number in context.additions:
        assert constant.number is not None
        shift = context.readings.shifts.get(op)
        if shift and not math.isclose(number, shift.added, rel_tol=constant.number.tolerance):
            exact = known.as_code(scale_of(abs(shift.added)))
            claim = messages.ROUNDED_OFFSET(size=abs(number), exact=exact)
            advice = messages.WRITE(exact=exact)
            yield context.warn(codes.ROUNDED_CONVERSION, op, constant.site, claim, advice)


def substance_factor(context: LintContext) -> Iterator[Lint]:
    """Warn of `level / 18.016` as mmol/L, unless some name says that it is a level of glucose."""
    for op, assumed in context.readings.constants.items():
        if assumed.substance:
            site = factor_of(op).site
            names = [context.name, site.text(), *(other.name or "" for other in context.ops)]
            if not re.search(assumed.substance, " ".join(names), re.IGNORECASE):
                claim = messages.SUBSTANCE_FACTOR(claim=assumed.claim)
                yield context.warn(
                    codes.SUBSTANCE_FACTOR, op, site, claim, messages.NAME_SUBSTANCE()
                )


def spare_power_of_ten(context: LintContext) -> Iterator[Lint]:
    """Warn of the 10 in `kph * 10 / 3.6`."""
    scales = context.readings.scales
    for product in context.products:
        if scales.keys().isdisjoint(product):
            continue
        for op in product:
            factor = factor_of(op)
            if op not in scales and known.power_of_ten(factor.size) in (1, -1):
                claim = messages.SPARE_POWER_OF_TEN(size=factor.size)
                advice = if_meant(factor.site, 1, f"{factor.size:g}")
                yield context.warn(codes.SPARE_POWER_OF_TEN, op, factor.site, claim, advice)


def needless_conversion(context: LintContext) -> Iterator[Lint]:
    """Warn of `mps / 3.6` and `np.radians(radians)`, the usual signs of converting twice."""
    if context.products:
        for group in _unused_conversions(context):
            if lint := _converted_twice(context, group):
                yield lint
            elif _could_convert(context, group):
                yield _needless(context, group)
        yield from _unused_constants(context)
    for op in context.ops:
        is_call = op.operation == "rescale" and op in context.derived
        if is_call and dict(context.units[op].scale.powers).get(PI) in (2, -1):
            claim = messages.NEEDLESS_ANGLE_CALL(call=op.site.text())
            advice = messages.REMOVE_CALL()
            yield context.warn(codes.NEEDLESS_CONVERSION, op, op.site, claim, advice)


def _unused_constants(context: LintContext) -> Iterator[Lint]:
    """Warn of `newtons * 9.81`, where the units agree only if gravity is a plain number."""
    read = {*context.readings.scales, *context.readings.constants}
    for op in (op for product in context.products for op in product if op not in read):
        factor, formula = factor_of(op), context.formulas.of[op]
        likely = (it.constant for it in matches(factor.size) if it.is_plain)
        constant = next((it for it in likely if not (it.often_converts or it.substance)), None)
        is_quantity = op in context.derived and any(context.units[op].dimension)
        # A factor near one, such as 1.204, is more often a coefficient than a density.
        is_other = formula.fitted or known.telling(factor.size) or 0.1 < factor.size < 5
        if constant and is_quantity and not is_other and _must_be_plain(op, context):
            claim = messages.NEEDLESS_CONSTANT(
                literal=factor.site.text(), name=constant.name, unit=context.units[op]
            )
            advice = if_meant(factor.site, 1, f"{factor.size:.12g}")
            yield context.warn(codes.NEEDLESS_CONVERSION, op, factor.site, claim, advice)


def _must_be_plain(op: Op, context: LintContext) -> bool:
    """Return whether the op's literal leads to a declared unit, with no twin that may cancel it."""
    size = factor_of(op).size
    if any(it is not op and it.factor and it.factor.size == size for it in context.ops):
        return False
    declared = (it for it in context.ops if it.is_annotated and it.operation == "identity")
    return any(it.operands[0] in context.derived and uses(it, op) for it in declared)


def _size_of(group: tuple[Op, ...]) -> float:
    """Return what these literals together multiply by."""
    return math.prod(1 / it.size if it.divides else it.size for it in map(factor_of, group))


def _converted_twice(context: LintContext, group: tuple[Op, ...]) -> Lint | None:
    """Return a conflict for `mps / 3.6`: the number converts to or from the value's own unit.

    A power of ten or a 60 is often pure, and as a unit the radian is any plain number.
    """
    size, unit = _size_of(group), context.units[group[-1]]
    scale = known.telling(size)
    if not scale or known.power_of_ten(size) or round(max(size, 1 / size), 6) in _OFTEN_PURE:
        return None
    if unit.text == "1" or not context.is_sure(group[-1]) or context.formulas.of[group[0]].is_fit:
        return None
    if _is_undone(context, group[0]) or not factor_of(group[0]).fixed:
        return None
    for before, after in known.ends_of(scale):
        for end, reason in ((after, "the value is already"), (before, "what follows needs it")):
            if (end.dimension, end.scale) == (unit.dimension, unit.scale):
                claim = messages.CONVERTS_AGAIN(
                    literals=_literals(group),
                    convert="convert" if group[1:] else "converts",
                    before=before,
                    after=after,
                    reason=reason,
                    unit=unit,
                )
                site, advice = factor_of(group[0]).site, messages.REMOVE_CONVERSION()
                return context.warn(codes.CONVERTED_TWICE, group[0], site, claim, advice)
    return None


def _is_undone(context: LintContext, op: Op) -> bool:
    """Return whether the value goes there and back, as in `(v * 3.6).clip(0, 72) / 3.6`."""
    factor = factor_of(op)
    return any(
        it.factor
        and (it.factor.size, it.factor.divides) == (factor.size, not factor.divides)
        and (uses(op, it) or uses(it, op))
        for it in context.ops
    )


def _could_convert(context: LintContext, group: tuple[Op, ...]) -> bool:
    """Return whether the literals would lead to or from a unit that such a value may be in."""
    formula = context.formulas.of[group[0]]
    if formula.fitted > 1 and group[-1] in context.terms:
        return False  # It is the coefficient of one term of a fit.
    siblings = (op for product in context.products for op in product if op not in group)
    if any(
        op.operands == group[0].operands and not known.familiar(factor_of(op).size)
        for op in siblings
    ):
        return False  # It is one of several coefficients, as in `100 * f if angled else 50 * f`.
    size = _size_of(group)
    scale = known.familiar(size)
    if scale is None or (not group[1:] and _is_own_ratio(group[0], context)):
        return True  # It is the ratio of two units that the function declares.
    unit = context.units[group[-1]]
    if scale == known.PERCENT and not any(op.unit for op in behind(group)):
        return False  # A parameter with no declared unit may be a percentage.
    if known.power_of_ten(size) in (3, -3):
        return True  # Any unit may have a prefix.
    factors = [context.units.get(part, unit) for op in formula.ops for part in op.operands]
    if any(_is_part(end, own) for end, _ in known.ends_of(scale) for own in factors):
        return True
    last = next(op for op in formula.ops if op.operation != "identity")
    whole = context.units.get(last, unit) if last.operation in ("multiply", "divide") else unit
    return any(_leads_to_usual_unit(context, it, scale) for it in (unit, whole))


def _leads_to_usual_unit(context: LintContext, unit: Unit, scale: Scale) -> bool:
    declared = (it.scale for it in context.declared if it.dimension == unit.dimension)
    scales = {UNSCALED, *declared, *usual_scales(unit.dimension)}
    return not scales.isdisjoint((unit.scale * scale, unit.scale / scale))


def _is_part(part: Unit, unit: Unit) -> bool:
    """Return whether a unit may be built from another, as W/m² is from ft or from h."""
    if not any(part.dimension):
        return names_angle(unit)
    return all(own or not power for power, own in zip(part.dimension, unit.dimension, strict=True))


def _literals(group: tuple[Op, ...]) -> str:
    return " and ".join(f"`{factor_of(op).site.text()}`" for op in group)


def _unused_conversions(context: LintContext) -> Iterator[tuple[Op, ...]]:
    """Yield each group of literals that looks like a conversion, and is read as pure."""
    scales, ratios = context.readings.scales, known.Ratios(set(context.declared))
    halves: list[Op] = []
    for product in context.products:
        pure = [op for op in product if not (op in scales or is_named_as_count(factor_of(op)))]
        groups = [
            group
            for group in conversion_groups(pure)
            if len(group) > 1 or known.is_rounding(factor_of(group[0]).size)
        ]
        grouped = {op for group in groups for op in group}
        groups += [
            (op,)
            for op in pure
            if op not in grouped and (ratios.include(factor_of(op)) or _is_own_ratio(op, context))
        ]
        yield from (
            group
            for group in groups
            if not (_is_coefficient(group, product) or _scales_plain(group, product, context))
            and not _converts_bare_degrees(group, product)
        )
        # Of `* 5 / 9` done twice, the first 5 and the second 9 may be the ones read.
        for pair in conversion_groups(product):
            if any(op in scales for op in pair):
                halves += [op for op in pair if op not in scales and op not in grouped]
    yield from conversion_groups(halves)


def _is_own_ratio(op: Op, context: LintContext) -> bool:
    """Return whether it is the ratio of the value's unit to another, as in `inches * 12`.

    The other is a usual one, or a declared one, or in a name like `HOURS_PER_DAY`.
    """
    factor, unit = factor_of(op), context.units[op]
    if is_named_as_conversion(factor, context.registry):
        return True
    spelling = _WHOLE_RATIOS.get(round(max(factor.size, 1 / factor.size), 9))
    if factor.fixed and spelling and re.fullmatch(spelling, unit.text):
        return not _is_undone(context, op)
    is_small = max(factor.size, 1 / factor.size) < 10  # `3 * feet` is as often three of them.
    if is_small or not (factor.fixed and any(unit.dimension)):
        return False
    others = (it for it in context.declared if it.dimension == unit.dimension)
    ratios = (it.scale / unit.scale for it in others)
    return any(known.is_exactly(factor, way) for it in ratios for way in (it, it**-1))


def _is_coefficient(group: tuple[Op, ...], product: list[Op]) -> bool:
    """Return whether the literal scales a logarithm, as in `3.6 * log(x)`, so converts nothing.

    Powers of ten and multiples of π are excepted, since a percentage or an angle may be plain.
    """
    factor, operand = factor_of(group[0]), product[0].operands[0]
    is_angular = known.has_pi(known.exact_value(factor))
    if len(group) > 1 or is_angular or known.power_of_ten(factor.size) is not None:
        return False
    while operand.operation == "multiply" and operand.operands[1].attribute == "-1":
        operand = operand.operands[0]
    return is_logarithm(operand) and not is_measured(product[-1])


def _converts_bare_degrees(group: tuple[Op, ...], product: list[Op]) -> bool:
    """Return whether the literals convert another literal, as in `23.45 * pi / 180 * sin(x)`.

    That one must be too large to be in radians already, or be the 360 of `360 * day / 365`.
    """
    if known.telling(_size_of(group)) != known.DEGREE:
        return False
    others = tuple(op for op in product if op not in group)
    if any(_size_of((op,)) == 360 for op in others):
        return not any(op.unit or op.operation == "rescale" for op in behind(product))
    return _size_of(others) > math.pi and all(
        op.operands[0] in product or is_trigonometric(op.operands[0]) for op in product
    )


def _scales_plain(group: tuple[Op, ...], product: list[Op], context: LintContext) -> bool:
    """Return whether the literal scales a plain number that it would make no sense to convert.

    No plain number converts by 3.6. A power of ten may be meant for a percentage, so it passes
    only as a small coefficient in a sum, as in `1 + 0.01 * x`.
    """
    factor, unit = factor_of(group[0]), context.units[product[-1]]
    if group[1:] or any(unit.dimension) or unit.scale.powers:
        return False
    if known.power_of_ten(factor.size) is None:
        is_pure = not (known.has_pi(known.exact_value(factor)) or is_measured(product[-1]))
    else:
        is_pure = factor.size < 1 and not factor.divides and product[-1] in context.terms
    return is_pure and not any(
        op in context.readings.scales or (names_angle(op.unit) if op.unit else not op.operation)
        for op in behind(product)
    )


def _needless(context: LintContext, group: tuple[Op, ...]) -> Lint:
    first, *others = list(map(factor_of, group))
    unit = context.units[group[-1]]
    claim = messages.NEEDLESS_CONVERSION(
        literals=_literals(group),
        look="look" if others else "looks",
        unit="a plain number" if unit.text == "1" else f"in {unit}",
    )
    value = f"{first.size:.12g}" + "".join(
        f" {'*' if other.divides == first.divides else '/'} {other.size:.12g}" for other in others
    )
    advice = messages.BOTH(first=messages.CONVERTED_TWICE(), second=if_meant(first.site, 1, value))
    return context.warn(codes.NEEDLESS_CONVERSION, group[0], first.site, claim, advice)
