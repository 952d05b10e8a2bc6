"""Warnings about a literal that is added or subtracted."""

from collections.abc import Iterator

from unitsentinel.diagnostics import codes, messages
from unitsentinel.ir.origins import uses
from unitsentinel.ir.values import Op
from unitsentinel.lints.computed_numbers import counts_with_a_unit
from unitsentinel.lints.context import Addition, Lint, LintContext, if_meant
from unitsentinel.literals.inference import addition, is_offset
from unitsentinel.literals.known import LARGEST_CHANGE
from unitsentinel.units.dimension import TEMPERATURE
from unitsentinel.units.unit import Kind

_KELVIN = TEMPERATURE.index(1)


def needless_offset(context: LintContext) -> Iterator[Lint]:
    """Warn of `fahrenheit - 32`, which stays in °F. `kelvins + 273.15` is a conflict."""
    for op, constant, number in (*context.plain_additions(), *_picked_offsets(context)):
        is_rate = context.units[op].dimension[_KELVIN] == 1 and abs(number) > LARGEST_CHANGE
        if is_offset(number) and (context.units[op].kind is not Kind.LINEAR or is_rate):
            size, code = f"{abs(number):.12g}", codes.NEEDLESS_OFFSET
            claim = messages.NEEDLESS_OFFSET(size=size, unit=context.units[op])
            advice = if_meant(constant.site, context.units[constant], size)
            is_reading = context.units[op].kind is Kind.ABSOLUTE and context.is_sure(op)
            is_reading &= addition(op) is not None
            if is_reading and abs(number) > LARGEST_CHANGE and not _may_be_fit(context, op, number):
                code, advice = codes.CONVERTED_TWICE, messages.REMOVE_CONVERSION()
            yield context.warn(code, op, constant.site, claim, advice)


def _picked_offsets(context: LintContext) -> Iterator[Addition]:
    """Yield the sums with an entry of a table of offsets, as if each offset stood there."""
    for op in (it for it in context.ops if it.operation in ("add", "subtract")):
        for constant in (it for it in op.operands if it.number and not it.unit):
            options = constant.number.options if constant.number else ()
            yield from (Addition(op, constant, it) for it in options if abs(it) > LARGEST_CHANGE)


def _may_be_fit(context: LintContext, op: Op, number: float) -> bool:
    """A fit may go to °C and back, or count from 0 °C as `(t - 273.15) / (t - 32.19)` does."""
    opposite = (it.op for it in context.additions if round(it.number) == -round(number))
    if any(uses(op, other) or uses(other, op) for other in opposite):
        return True
    quotients = (it for it in context.ops if it.operation == "divide" and it.operands[0] is op)
    to_celsius = number < 0 and not context.units[op].offset
    return to_celsius and any(addition(it.operands[1]) for it in quotients)


def one_with_a_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of `1 - humidity` in percent, where the 1 is read as 1%, and of a count with a unit."""
    for op, constant, number in context.plain_additions():
        unit = context.units[op]
        if abs(number) == 1 and (any(unit.dimension) or unit.scale.powers):
            claim = messages.ONE_WITH_A_UNIT(unit=unit)
            advice = if_meant(constant.site, context.units[constant], "1")
            yield context.warn(codes.ONE_WITH_A_UNIT, op, constant.site, claim, advice)
    yield from counts_with_a_unit(context)
