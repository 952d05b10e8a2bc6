"""Which literals need a dimension: constants such as 9.81, and the coefficients of a fit.

Each literal that could have one gets an unknown, numbered below all others. Eliminating the values
then leaves equations among those literals alone, so that one pass finds all that are needed.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics import messages
from unitsentinel.graph.operations import OPERATIONS, Rule
from unitsentinel.ir.emission import Assumed, Readings
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Op
from unitsentinel.literals.constants import PERIODS, Match, matches
from unitsentinel.literals.fits import Formulas, is_exponential, is_fitted_power
from unitsentinel.literals.inference import addition, factor_of
from unitsentinel.solver.elimination import Row, System
from unitsentinel.solver.linear import as_dimension, constants_of
from unitsentinel.solver.problem import Aspect
from unitsentinel.units.dimension import Dimension, Rational, plain
from unitsentinel.units.registry import Registry

_MOST_TRIED = 256


class _Equation(NamedTuple):
    """The dimensions of these ops' literals, each to its power, multiply to `wanted`."""

    powers: dict[Op, Rational]
    wanted: Dimension


def read_dimensions(
    ops: Sequence[Op], formulas: Formulas, registry: Registry, budget: Budget
) -> Readings:
    """Return the constants to assume, and the ops to leave loose, for the dimensions to agree."""
    scalings = (op for op in ops if op.factor)
    options = {op: own for op in scalings if (own := (*_periods(op, formulas), *_options(op)))}
    ratios = {match for op in options for match in options[op] if _is_in_a_ratio(op, match)}
    options = {op: tuple(_firm(it) if it in ratios else it for it in options[op]) for op in options}
    coefficients = dict.fromkeys(filter(formulas.is_coefficient, ops))
    # Elimination removes the later ones first, which leaves equations among the constants alone.
    literals = [*(op for op in options if op not in coefficients), *coefficients]
    readings = Readings()
    is_open = any(not (op.operation or op.unit) for op in ops)
    if not (literals or is_open or any(map(formulas.may_take_any_unit, ops))):
        return readings
    equations = list(_equations(ops, literals, formulas, readings, budget))
    for group in _linked(equations):
        if not any(any(equation.wanted) for equation in group):
            continue
        if (chosen := _choose(group, options, budget)) is None:
            members = {op for equation in group for op in equation.powers}
            readings.loose.update(members.intersection(coefficients))
            firm = [each for each in group if coefficients.keys().isdisjoint(each.powers)]
            chosen = _likeliest(members.difference(coefficients), options)
            chosen |= _choose(firm, options, budget) or {}
        for op, match in chosen.items():
            if match:
                readings.constants[op] = _assumed(op, match, registry)
    return readings


def rivals(readings: Readings, registry: Registry) -> Iterator[tuple[Op, Assumed]]:
    """Yield the other constants of the same dimension that each assumed one could be."""
    for op, assumed in readings.constants.items():
        for match in _options(op):
            if match.dimension == assumed.unit.dimension and match.unit(registry) != assumed.unit:
                yield op, _assumed(op, match, registry)


def _options(op: Op) -> tuple[Match, ...]:
    return matches(factor_of(op).size) if factor_of(op).fixed else ()


def _periods(op: Op, formulas: Formulas) -> list[Match]:
    """Return the day or the year that a literal may be, as in `2 * pi * t / 24` or `24 / pi`.

    A named number, such as `omega = 2 * pi / 24`, is a single literal that holds the period.
    """
    factor = factor_of(op)
    periods = [it for it in PERIODS if it.value == factor.size and factor.fixed]
    beside = (
        it.factor for it in formulas.of[op].ops if it.factor and it.factor.divides != factor.divides
    )
    has_turn = periods and any(it.size in (360, math.pi, math.tau) for it in beside)
    rates = (
        it for it in PERIODS if factor.fixed and math.isclose(factor.size, math.tau / it.value)
    )
    whole = [Match(it, 1, 1, 0) for it in periods if has_turn]
    return whole + [Match(it, -1, 1 / math.tau, 0) for it in rates]


def _assumed(op: Op, match: Match, registry: Registry) -> Assumed:
    unit, constant = match.unit(registry), match.constant
    template = (
        messages.IS_CONSTANT if (match.power, match.fold) == (1, 1) else messages.HAS_CONSTANT
    )
    claim = template(literal=factor_of(op).site.text(), name=constant.name, unit=unit)
    return Assumed(unit, claim, constant.substance)


def _likeliest(ops: set[Op], options: Mapping[Op, Sequence[Match]]) -> dict[Op, Match | None]:
    """Read each literal that is plainly a constant as that, even if the formula then conflicts."""
    firsts = ((op, options[op][0]) for op in options if op in ops)
    return {
        op: match for op, match in firsts if match.is_plain and not match.constant.often_converts
    }


def _choose(
    equations: Sequence[_Equation], options: Mapping[Op, Sequence[Match]], budget: Budget
) -> dict[Op, Match | None] | None:
    """Read each literal as one of its constants or as pure, so that all the equations hold."""
    ops = list(dict.fromkeys(op for each in equations for op in each.powers if op in options))
    if any(any(each.wanted) and options.keys().isdisjoint(each.powers) for each in equations):
        return None
    # Equal numbers are first read alike, and then each by itself.
    alike = {options[op]: None for op in ops}
    together = (
        [dict(zip(alike, picks, strict=True))[options[op]] for op in ops]
        for picks in itertools.product(*([*found, None] for found in alike))
    )
    apart = (
        itertools.product(*([*options[op], None] for op in ops)) if len(alike) < len(ops) else ()
    )
    for picks in itertools.chain(
        *(itertools.islice(way, _MOST_TRIED) for way in (together, apart))
    ):
        budget.spend(len(ops))
        chosen = dict(zip(ops, picks, strict=True))
        if all(_holds(equation, chosen) for equation in equations):
            return chosen
    return None


def _holds(equation: _Equation, chosen: Mapping[Op, Match | None]) -> bool:
    used = {op: match for op in equation.powers if (match := chosen.get(op))}
    if used and all(match.constant.often_converts for match in used.values()):
        return False  # It needs another constant beside it, as the 1000 of `1000 * 9.81` has.
    left = equation.wanted
    for op, match in used.items():
        power = equation.powers[op]
        left = tuple(rest - power * own for rest, own in zip(left, match.dimension, strict=True))
    return not any(left)


def _firm(match: Match) -> Match:
    return match._replace(constant=match.constant._replace(often_converts=False))


def _is_in_a_ratio(op: Op, match: Match) -> bool:
    """Return whether a number that often converts is a constant here, as in `irradiance / 1000`."""
    if not match.constant.often_converts:
        return False
    side = -1 if factor_of(op).divides else 1
    wanted = tuple(-side * part for part in match.dimension)
    return wanted in _declared_factors(op.operands[0], 1)


def _declared_factors(op: Op, side: int) -> Iterator[Dimension]:
    """Yield the dimension that each declared value gives to a product that is written out."""
    if unit := (op := original(op)).unit:
        yield tuple(side * part for part in unit.dimension)
    elif op.operation == "power" and op.attribute == "-1":
        yield from _declared_factors(op.operands[0], -side)
    elif op.operation in ("multiply", "divide", "scale", "negate") and not op.name:
        for at, operand in enumerate(op.operands):
            yield from _declared_factors(
                operand, -side if at and op.operation == "divide" else side
            )


def _linked(equations: Sequence[_Equation]) -> Iterator[list[_Equation]]:
    """Yield the equations in groups that share no literal."""
    uses: dict[Op, list[_Equation]] = {}
    for equation in equations:
        for op in equation.powers:
            uses.setdefault(op, []).append(equation)
    while uses:
        pending, group = [next(iter(uses))], dict[int, _Equation]()
        for op in pending:
            for equation in uses.pop(op, ()):
                if id(equation) not in group:
                    group[id(equation)] = equation
                    pending += equation.powers
        yield list(group.values())


def _equations(
    ops: Sequence[Op],
    literals: Sequence[Op],
    formulas: Formulas,
    readings: Readings,
    budget: Budget,
) -> Iterator[_Equation]:
    """Yield the equations among the literals, and note what else is learnt in `readings`."""
    unknown_of = {op: at for at, op in enumerate(literals)}
    value_of = {op: at for at, op in enumerate(ops, len(literals))}
    system = System(budget)

    def latest() -> Iterator[_Equation]:
        pivot, rest = system.latest
        if pivot < len(literals):
            others = {literals[key]: -weight for key, weight in rest.items() if key >= 0}
            yield _Equation({literals[pivot]: 1, **others}, as_dimension(rest))

    for op in ops:
        if op.unit:
            system.add({value_of[op]: -1, **constants_of(op.unit, Aspect.DIMENSION)}, 0)
    for op in ops:
        operands = [value_of[operand] for operand in op.operands]
        for at, row in enumerate(_rows(op, value_of[op], operands, unknown_of.get(op))):
            if (leftover := system.add(row, 0)) is None:
                yield from latest()
            elif leftover and not at and formulas.may_take_any_unit(op) and not is_fitted_power(op):
                readings.loose.add(op)
                break
    for op in _likely_plain(ops):
        if system.add({value_of[op]: -1}, 0) is None:
            yield from latest()
            if op.number and system.latest[0] >= len(literals):
                readings.plain.add(op)


def _likely_plain(ops: Sequence[Op]) -> Iterator[Op]:
    """Yield the 1 of each `1 - x`, and in a fit each parameter such as `efficiency=1.0`."""
    has_fit = any(map(is_fitted_power, ops))
    for op in ops:
        if (term := addition(op)) and abs(term[1]) == 1:
            yield term[0]
        elif has_fit and op.default and not op.unit and 0 < (op.default.value or 0) <= 1:
            yield op


def _rows(op: Op, output: int, operands: list[int], literal: int | None) -> list[Row]:
    """Return what an op says about dimensions. `literal` is the unknown of its number."""
    if op.factor:
        own = {} if literal is None else {literal: -1 if op.factor.divides else 1}
        return [{output: -1, operands[0]: 1, **own}]
    if op.operation is None or (operation := OPERATIONS[op.operation]).rule is Rule.FREE:
        return []
    if operation.rule is Rule.PRODUCT:
        row: Row = {output: -1}
        weights = operation.weights or (plain(Fraction(str(op.attribute))),)
        for operand, weight in zip(operands, weights, strict=True):
            row[operand] = row.get(operand, 0) + weight
        return [{key: weight for key, weight in row.items() if weight}]
    if literal is not None and is_exponential(op):
        return [*map(_plain, operands), {output: -1, literal: 1}]
    plains, alike = {
        Rule.PLAIN: ([*operands, output], []),
        Rule.COMPARE: ([output], operands),
        Rule.SELECT: (operands[:1], [*operands[1:], output]),
    }.get(operation.rule, ([], [*operands, output]))
    ties: list[Row] = [{other: -1, alike[0]: 1} for other in alike[1:] if other != alike[0]]
    return [*map(_plain, plains), *ties]


def _plain(value: int) -> Row:
    return {value: -1}
