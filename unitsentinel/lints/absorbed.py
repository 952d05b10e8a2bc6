"""Warnings about a bare number that takes whichever unit fits, and so may hide a mistake."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from unitsentinel.diagnostics import codes, messages
from unitsentinel.ir.origins import behind, original
from unitsentinel.ir.values import Number, Op, declaration
from unitsentinel.lints.context import Lint, LintContext, if_meant
from unitsentinel.literals.constants import constant_of
from unitsentinel.literals.fits import Look, look_of
from unitsentinel.units.dimension import Dimension
from unitsentinel.units.naming import QUANTITIES
from unitsentinel.units.unit import Kind, Unit

MEETING = {"add", "subtract", "compare", "remainder", "minimum", "maximum", "hypot"}
_KEEPING = {"identity", "negate", "abs", "equate", "select", "scale", "weighted-sum"}
_KEEPING |= {"floor", "ceil", "round", *MEETING}
_TINY, _TINY_IF_NAMED, _HUGE = 1e-5, 1e-3, 1e15
_GUARD_NAME = re.compile(r"(?<![a-z])(eps|epsilon|tiny|small)(?![a-z])", re.IGNORECASE)
_MISSING_VALUE = re.compile(r"-9{3,}(\.9+)?")
_POWERS_OF_A_BASE = (1, -1, 2, -2, -3)


def number_in_two_units(context: LintContext) -> Iterator[Lint]:
    """Warn of `seconds > TIMEOUT or milliseconds > TIMEOUT`."""
    uses = {constant: number for _, constant, number in _met_numbers(context, may_vary=True)}
    for op in context.ops:
        if op.unit and op.number and op in context.units and not fits_any_unit(op.number):
            uses[op] = op.number
    first_uses: dict[tuple[Hashable, Dimension], Op] = {}
    for constant in filter(uses.__contains__, context.ops):
        number, unit = uses[constant], context.units[constant]
        name = _name_of(number)
        # A helper that is followed twice makes its literal twice, in one place.
        written = tuple(it.site.place() for it in number.factors) or number
        identity = (name or written, abs(number.value or 0))
        first = first_uses.setdefault((identity, unit.dimension), constant)
        other = context.units[first]
        if differ(unit, other):
            text = constant.site.text()
            subject = name or (text if text.isidentifier() else str(number))
            claim = messages.NUMBER_IN_TWO_UNITS(
                name=subject, unit=messages.unit_name(unit), other=messages.unit_name(other)
            )
            advice = messages.DECLARE_ONE_UNIT(name=subject)
            yield context.warn(codes.NUMBER_IN_TWO_UNITS, constant, constant.site, claim, advice)


def default_with_a_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of `v / (2 * g)` as metres, where the parameter `g=9.81` must then be in 1/s."""
    for op in context.ops:
        value = op.default.value if op.default and not op.unit else None
        if not (value and math.isfinite(value)):
            continue
        unit = context.units[op]
        is_fitted = abs(value) > 1 and look_of(abs(value)) is Look.FITTED
        is_expected = is_fitted or not any(unit.dimension) or constant_of(value, unit)
        if not (is_expected or _meets_quantity(op, context.ops)):
            name = str(op.name).rpartition(".")[2]
            claim = messages.DEFAULT_WITH_A_UNIT(name=name, value=op.default, unit=unit)
            meant = declaration(op.site, name, unit, str(op.default))
            advice = messages.CHECK_OR_DECLARE(declaration=meant)
            yield context.warn(codes.DEFAULT_WITH_A_UNIT, op, op.site, claim, advice)


def number_with_an_odd_unit(context: LintContext) -> Iterator[Lint]:
    """Warn of `40 + v * d * nu`, where the 40 must be in m⁴/s². Each dimension warns once."""
    settled = {*QUANTITIES, *(unit.dimension for unit in context.declared)}
    for op, constant, number in _met_numbers(context):
        unit = context.units[constant]
        has_own_warning = op.operation in ("add", "subtract") and number.value in (1, -1)
        if unit.dimension in settled or has_own_warning:
            continue
        settled.add(unit.dimension)
        is_ratio_test = op.operation == "compare" and number.value == 1 and _is_quotient(op)
        if is_ratio_test or unit.dimension not in _simple_dimensions(op, context):
            claim = messages.NUMBER_WITH_AN_ODD_UNIT(value=number, unit=unit)
            advice = messages.BOTH(
                first=messages.CHECK_FORMULA(), second=if_meant(constant.site, unit, str(number))
            )
            yield context.warn(
                codes.NUMBER_WITH_AN_ODD_UNIT, constant, constant.site, claim, advice
            )


def _is_quotient(test: Op) -> bool:
    return any(original(it).operation == "divide" for it in test.operands)


def _met_numbers(
    context: LintContext, *, may_vary: bool = False
) -> Iterator[tuple[Op, Op, Number]]:
    """Yield each sum, bound or clamp with a bare number, that number's constant, and the number.

    A test of equality is left out, since it more often looks for a marker than for a quantity.
    If it `may_vary`, a counter or a grid of bare numbers counts as one too.
    """
    for op in context.ops:
        if op.operation in MEETING and op.attribute not in ("==", "!="):
            for constant in op.operands:
                number = None if constant.unit else constant.number
                if not (number and constant in context.units):
                    continue
                if (may_vary and number.value is None) or not fits_any_unit(number):
                    yield op, constant, number


def fits_any_unit(number: Number) -> bool:
    """Return whether its exact size does not matter, as with 0, 1e-9, infinity and -999."""
    if number.value is None or _MISSING_VALUE.fullmatch(str(number)):
        return True
    size = abs(number.value)
    if _TINY < size <= _TINY_IF_NAMED:
        return bool(_GUARD_NAME.search(_name_of(number) or ""))
    return not _TINY < size < _HUGE


def _name_of(number: Number) -> str | None:
    """Return the global or the attribute that it was read from. A local keeps its identity."""
    if number.name or len(number.factors) != 1:
        return number.name
    text = number.factors[0].site.text()
    return text if all(map(str.isidentifier, text.split("."))) else None


def differ(one: Unit, other: Unit) -> bool:
    """Return whether one number is two different amounts in these units of one dimension."""
    are_readings = one.kind is other.kind is Kind.ABSOLUTE
    return one.scale != other.scale or (are_readings and one.offset != other.offset)


def _meets_quantity(parameter: Op, ops: Sequence[Op]) -> bool:
    """Return whether sums, bounds and clamps tie a parameter to a unit that it did not shape."""
    ties: defaultdict[Op, list[Op]] = defaultdict(list)
    shaped = {parameter}
    for op in ops:
        if not shaped.isdisjoint(op.operands):
            shaped.add(op)
        for one, other in itertools.pairwise(_alike(op)):
            ties[one].append(other)
            ties[other].append(one)
    seen, pending = {parameter}, [parameter]
    while pending:
        op = pending.pop()
        if op.unit or not (op in shaped or op.number or op.default or _alike(op)):
            return True
        pending += set(ties[op]) - seen
        seen.update(ties[op])
    return False


def _alike(op: Op) -> tuple[Op, ...]:
    """Return the values that an op ties to one unit, or to a unit and its square."""
    if op.operation in ("compare", "atan2"):
        return op.operands
    if op.operation == "select":
        return op, *op.operands[1:]
    if op.operation == "multiply" and op.operands[1].attribute == "-1" and op.operands[1].unit:
        return op, op.operands[0]
    is_square = _is_power(op) and op.attribute in ("2", None)
    return (op, *op.operands) if op.operation in _KEEPING or is_square else ()


def _is_power(op: Op) -> bool:
    is_square = op.operation == "multiply" and len(set(map(original, op.operands))) == 1
    return is_square or op.operation == "power"


def _simple_dimensions(end: Op, context: LintContext) -> set[Dimension]:
    """Return the dimensions that an author would expect of a value, given how it is computed.

    These are any power of a sole source, the inverse of any, a product or a rate of two, such as
    K/s or kg/m², and a power of any of those that is written as a power.
    """
    ops = [op for op in behind([end]) if op in context.units]
    dimension_of = {op: context.units[op].dimension for op in ops}
    sources = {dimension_of[op] for op in ops if op.unit or op.operation is None}
    sources = set(filter(any, sources))
    if len(sources) == 1:
        return set(dimension_of.values())
    simple = {*QUANTITIES, *sources, *(tuple(-power for power in it) for it in sources)}
    for one, other in itertools.permutations(sources, 2):
        is_base = [power for power in other if power] == [1]
        for power in _POWERS_OF_A_BASE if is_base else (1, -1):
            simple.add(tuple(a + b * power for a, b in zip(one, other, strict=True)))
    for op in ops:
        if _is_power(op) and dimension_of[op.operands[0]] in simple:
            simple.add(dimension_of[op])
    return simple
