"""Warnings about a bare number that takes a unit which does not suit how it was computed."""

from collections.abc import Iterator, Sequence

from unitsentinel.diagnostics import codes, messages
from unitsentinel.ir.arithmetic import NUMBERS_ENTRIES, NUMBERS_ROUNDS
from unitsentinel.ir.origins import uses
from unitsentinel.ir.values import Nature, Number, Op
from unitsentinel.lints.context import Lint, LintContext
from unitsentinel.literals import known
from unitsentinel.literals.geometry import is_in_radians
from unitsentinel.literals.grids import step_parameters, unused_parameters
from unitsentinel.units.unit import Unit


def _numbers(context: LintContext) -> Iterator[tuple[Op, Number, Unit]]:
    """Yield each bare number that takes a unit, other than that of a plain number."""
    for op in context.ops:
        unit = context.units.get(op)
        if op.number and unit and (any(unit.dimension) or unit.scale.powers):
            yield op, op.number, unit


def counts_with_a_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of a count of rounds or entries that is used as a time."""
    for op, number, unit in _numbers(context):
        if number.is_count and not _is_declared(op):
            claim, advice = messages.TALLY_WITH_A_UNIT(unit=unit), messages.MULTIPLY_BY_STEP()
            yield context.warn(codes.ONE_WITH_A_UNIT, op, op.site, claim, advice)


def ratios_in_another_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of `asin(0.5)` where degrees are needed, and of `linspace(0, 1)` as percentages."""
    for op, number, unit in _numbers(context):
        ratio = None if any(unit.dimension) else unit.scale
        if ratio == known.DEGREE and (op.unit or not number.value) and is_in_radians(number):
            claim, advice = messages.RADIANS_AS_DEGREES(), messages.CHECK_ANGLE()
        elif ratio == known.PERCENT and number.end == 1 and not _is_declared(op):
            claim, advice = messages.FRACTIONS_AS_PERCENT(), messages.CHECK_SHARE()
        else:
            continue
        yield context.warn(codes.NUMBER_IN_ANOTHER_UNIT, op, op.site, claim, advice)


def missing_step(context: LintContext) -> Iterator[Lint]:
    """Warn of `range(100)` as seconds, or of `level[hours]`, beside a step that they leave out."""
    marks = [op for op in context.all_ops if op.attribute in (NUMBERS_ENTRIES, NUMBERS_ROUNDS)]
    numbers = [
        it for it in _numbers(context) if _may_lack_a_step(it[1]) and not _is_declared(it[0])
    ]
    if not (marks or numbers):
        return
    unused, steps = unused_parameters(context.all_ops), step_parameters(context.ops)
    for op, number, unit in numbers:
        candidates = [*unused, *steps] if number.nature is Nature.STEPS else unused
        if step := _step_for(op, unit, candidates):
            claim = messages.SIZE_ONE_WITH_A_UNIT(unit=unit, step=step.name)
            advice = messages.SCALE_BY_STEP(step=step.name)
            yield context.warn(codes.MISSING_STEP, op, op.site, claim, advice)
    for op in marks:
        # An hourly table is often read in a simulation that has a step of its own.
        candidates = [*unused, *steps] if op.attribute == NUMBERS_ROUNDS else unused
        counted = context.units.get(op.operands[0])
        if counted and (step := _step_for(op, counted, candidates)):
            claim = messages.COUNTS_WHOLE_UNITS(unit=counted, step=step.name)
            advice = messages.SCALE_BY_STEP(step=step.name)
            yield context.warn(codes.MISSING_STEP, op.operands[0], op.site, claim, advice)


def _is_declared(op: Op) -> bool:
    """Return whether the number is assigned to a variable with a unit, which says what is meant."""
    return op.is_annotated and op.name != "return" and str(op.name).isidentifier()


def _may_lack_a_step(number: Number) -> bool:
    return number.is_grid or number.nature is Nature.SIZE_ONE


def _step_for(op: Op, unit: Unit, candidates: Sequence[Op]) -> Op | None:
    """Return a parameter that has the unit's dimension, or is a rate of it, and is left out."""
    fitting = (unit.dimension, tuple(-power for power in unit.dimension))
    steps = (it for it in candidates if it.unit and it.unit.dimension in fitting)
    return next((it for it in steps if not uses(op, it)), None)
