"""Warnings about a value that looks like a plain number, but holds a scale."""

from collections.abc import Iterator, Mapping, Sequence

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.messages import unit_name
from unitsentinel.ir.arithmetic import VOUCHED_PRODUCT
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op
from unitsentinel.lints.context import Lint, LintContext
from unitsentinel.literals import known
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Unit


def hidden_conversion(context: LintContext) -> Iterator[Lint]:
    """Warn of `efficiency * volts * milliamps` as W, where `efficiency` absorbs the 1000."""
    for op in absorbing_inputs(context.ops, context.units):
        unit = context.units[op]
        if str(op.name).endswith("]") and known.has_pi(unit.scale):
            continue  # It is an entry of a table, such as a polynomial's in degrees.
        factor = known.as_code(unit.scale)
        claim = messages.HIDDEN_CONVERSION(name=op.name, unit=unit, factor=factor)
        advice = messages.DECLARE_PLAIN(name=op.name, unit=unit)
        yield context.warn(codes.HIDDEN_CONVERSION, op, op.site, claim, advice)
    yield from _hidden_by_unknown_factors(context)


def _hidden_by_unknown_factors(context: LintContext) -> Iterator[Lint]:
    """Warn of `power: W = load("gain") * volts * milliamps`, where the call absorbs the 1000."""
    for mark in (op for op in context.all_ops if op.attribute == VOUCHED_PRODUCT):
        part, whole = map(context.units.get, mark.operands)
        if not (part and whole) or part.dimension != whole.dimension:
            continue
        literals = (op for op in behind(mark.operands[:1]) if op.factor)
        may_convert = any(op not in context.readings.scales for op in literals)
        if part.scale != whole.scale and not may_convert:
            claim = messages.HIDDEN_BY_A_FACTOR(part=unit_name(part), whole=unit_name(whole))
            advice = messages.CONVERT_OR_NAME_FACTOR()
            yield context.warn(codes.HIDDEN_CONVERSION, mark.operands[1], mark.site, claim, advice)


def count_with_a_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of `seconds // milliseconds`, which is cut to a whole number while it holds a scale."""
    usual = _usual_scales(context.ops)
    for op in context.ops:
        if op.operation in ("floor", "ceil"):
            unit = context.units[op]
            if not any(unit.dimension) and unit.scale not in usual:
                claim, advice = messages.COUNT_WITH_A_UNIT(unit=unit), messages.CONVERT_RATIO()
                yield context.warn(codes.COUNT_WITH_A_UNIT, op, op.site, claim, advice)


def absorbing_inputs(ops: Sequence[Op], units: Mapping[Op, Unit]) -> list[Op]:
    """Return the undeclared inputs that fit only as a dimensionless unit with an odd scale."""
    inferred = [op for op in ops if not (op.operation or op.unit or any(units[op].dimension))]
    usual = _usual_scales(ops) if inferred else set()
    return [op for op in inferred if units[op].scale not in usual]


def _usual_scales(ops: Sequence[Op]) -> set[Scale]:
    """Return the scales that a dimensionless value may have without surprising its author."""
    declared = {op.unit.scale for op in ops if op.unit and not any(op.unit.dimension)}
    return {UNSCALED, known.PERCENT, known.DEGREE, *declared}
