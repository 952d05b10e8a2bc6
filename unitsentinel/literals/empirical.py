"""Reading the literals of source code, which may be constants or the coefficients of a fit.

A coefficient's op is left loose: it is tied to nothing, so it takes whichever unit is needed. A
conflict that is still there is one that no coefficient explains.
"""

import itertools
from collections.abc import Callable, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Readings
from unitsentinel.ir.identities import is_logarithm
from unitsentinel.ir.origins import is_measured, is_shifted, uses
from unitsentinel.ir.values import Op
from unitsentinel.literals import known
from unitsentinel.literals.constants import matches
from unitsentinel.literals.customary import bridges, evaporation
from unitsentinel.literals.dimensioned import read_dimensions, rivals
from unitsentinel.literals.fits import (
    MANY_FITTED,
    Formula,
    Formulas,
    is_exponential,
    is_fitted_power,
    is_open_power,
)
from unitsentinel.literals.grids import products_with_grids
from unitsentinel.literals.inference import LiteralInference
from unitsentinel.literals.mistaken import is_near_miss, wrong_factor
from unitsentinel.solver.explain import Cause
from unitsentinel.solver.problem import Aspect
from unitsentinel.units.dimension import TEMPERATURE

_MOST_ROUNDS = 12
_KELVIN = TEMPERATURE.index(1)


def infer_with_fits(
    draft: Draft, ops: Sequence[Op], infer: Callable[[Readings], LiteralInference], budget: Budget
) -> LiteralInference:
    """Infer the literals, with no more constants, customs and coefficients than are needed."""
    formulas = Formulas(ops)
    given = read_dimensions(ops, formulas, draft.registry, budget)
    inference = infer(given)
    for op, rival in itertools.islice(rivals(given, draft.registry), _MOST_ROUNDS):
        if op in inference.core_ops():
            other = infer(attrs.evolve(given, constants=given.constants | {op: rival}))
            if op not in other.core_ops():
                inference, given = other, other.given
    if inference.result.conflict and (customary := dict(bridges(ops, draft.registry))):
        inference = infer(given := attrs.evolve(given, bridges=customary))
    for _ in range(_MOST_ROUNDS):
        if not (settled := _with_wider_reading(inference, infer)):
            break
        inference, given = settled, settled.given
    for _ in range(_MOST_ROUNDS):
        if not (more := explained(inference, formulas)):
            break
        inference = infer(given := attrs.evolve(given, loose=given.loose | more))
    return inference


def _with_wider_reading(
    inference: LiteralInference, infer: Callable[[Readings], LiteralInference]
) -> LiteralInference | None:
    """Return the inference with a declared 273.15 K as an offset, or with evaporated water."""
    if not inference.result.conflict:
        return None
    given, shifts, customs = inference.given, inference.declared_offsets(), evaporation(inference)
    if shifts.keys() <= given.shifts.keys() and customs.keys() <= given.bridges.keys():
        return None
    other = infer(
        attrs.evolve(given, shifts=given.shifts | shifts, bridges=given.bridges | customs)
    )
    is_kept = shifts.keys() <= other.readings.shifts.keys() - set(other.core_ops())
    return other if is_kept else None


def explained(inference: LiteralInference, formulas: Formulas) -> set[Op]:
    """Return the ops to leave loose, if a fit explains why the inference did not verify."""
    result, loose = inference.result, inference.readings.loose
    if result.out_of_range and not loose:
        return {op for op in inference.ops if is_fitted_power(op) and is_measured(op)}
    if result.conflict is None:
        return set()
    core, fault = inference.core_ops(), inference.faulty_op()
    aspects = {member.aspect for member in result.constraints}
    found = {op for op in core if _is_of_a_magnitude(op, inference, formulas)}
    if Aspect.DIMENSION in aspects:
        if not formulas.table_readers.isdisjoint(core):
            found |= formulas.table_readers
        # An earlier contradiction may have hidden that these need a dimension.
        found |= set(filter(formulas.is_coefficient, core)) - inference.readings.constants.keys()
        found |= products_with_grids(core, inference.ops)
    elif Aspect.SCALE in aspects:
        if _is_fitted_scale(inference, core, formulas):
            found |= _fitted_ops(inference, formulas)
    elif result.conflict.fault.cause in (Cause.FALSE_ZERO, Cause.ABSOLUTE_SUM):
        # A model in kelvins may add them, as in `(a**2 + b**2) * (a + b)`.
        units = map(inference.partial_unit, fault.operands)
        is_in_kelvins = not any(unit and unit.offset for unit in units)
        if _is_fitted_temperature(fault, formulas, inference.readings) or (loose and is_in_kelvins):
            found |= {fault} | _fitted_ops(inference, formulas)
    else:
        # The result of a fit may be in °C, though it is computed as a product.
        products = (op for op in core if op.factor or op.operation in ("multiply", "divide"))
        found |= {
            op
            for op in products
            if loose and _is_fitted_temperature(op, formulas, inference.readings)
        }
    if not found and _mixes_magnitudes(fault, inference, formulas):
        found = {op for op in formulas.of[fault].ops if op.operands}
    return found - loose


def _mixes_magnitudes(fault: Op, inference: LiteralInference, formulas: Formulas) -> bool:
    """Return whether it is in a regression that takes no notice of units, as in `atan(t + rh)`."""
    if fault.unit or formulas.of[fault].fitted <= MANY_FITTED:
        return False
    if fault.attribute in known.TRIGONOMETRY:
        return False
    units = list(map(inference.partial_unit, fault.operands))
    return len(units) == 1 or len({unit and unit.dimension for unit in units}) > 1


def _is_of_a_magnitude(op: Op, inference: LiteralInference, formulas: Formulas) -> bool:
    """Return whether it is the log or a fitted power of a quantity, such as `percent ** 0.8`.

    A ratio such as km/m is no quantity: it lacks a conversion.
    """
    if is_exponential(op) or op.attribute == "logspace":
        return any(uses(op, log) for log in inference.readings.loose if is_logarithm(log))
    if not formulas.may_take_any_unit(op):
        return False
    earlier = filter(is_open_power, inference.readings.loose)
    if is_open_power(op) and any(uses(op, power) for power in earlier):
        return True  # It may undo that one, as in `(a**n + b**n) ** (1 / n)`.
    if (unit := inference.partial_unit(op.operands[0])) is None:
        return is_fitted_power(op) and is_measured(op)
    return any(unit.dimension) or unit.scale in (known.PERCENT, known.DEGREE)


def _is_fitted_scale(inference: LiteralInference, core: Sequence[Op], formulas: Formulas) -> bool:
    """Return whether a conflict of scales comes from a fit, and not from a wrong conversion."""
    if formulas.is_model and (factor := wrong_factor(inference)) and factor.is_right:
        return True  # It would convert here, but a fit elsewhere takes its result as plain.
    fault = inference.faulty_op()
    sizes = [
        op.factor.size
        for op in core
        if op.factor
        and op not in inference.readings.scales
        and formulas.is_coefficient(op)
        and formulas.is_in_fit(op)
    ]
    units = list(map(inference.partial_unit, fault.operands))
    takes_degrees = fault.attribute in known.TRIGONOMETRY and any(
        unit and unit.scale == known.DEGREE for unit in units
    )
    if takes_degrees or not sizes:
        return False
    ratios = [op for op in core if op.unit and op.unit.scale.powers and not any(op.unit.dimension)]
    if ratios or any(op.operation == "rescale" for op in core):
        return True  # A fit in degrees or in percent has coefficients per degree or per percent.
    wanted = known.logarithm(inference.unmet.wanted) if inference.unmet else 0
    is_missed = any(is_near_miss(size, abs(wanted)) for size in sizes)
    return not is_missed and not all(0.1 <= size <= 10 for size in sizes)


def _is_fitted_temperature(op: Op, formulas: Formulas, readings: Readings) -> bool:
    """Return whether it is in a fit such as `0.3 * t + 0.002 * t**2`, and in no law such as σT⁴."""
    own = formulas.of[op]
    near = [
        formula
        for formula in (own, *own.users)
        if formula.is_fit or not readings.loose.isdisjoint(formula.ops)
    ]
    is_fitted = near or (formulas.is_model and readings.loose)
    return bool(is_fitted) and not any(_has_law(formula, readings) for formula in (own, *near))


def _has_law(formula: Formula, readings: Readings) -> bool:
    """Return whether it multiplies by something per kelvin, such as the gas constant."""
    units = [operand.unit for op in formula.ops for operand in op.operands if operand.unit]
    units += [readings.constants[op].unit for op in formula.ops if op in readings.constants]
    return any(map(_applies_radiation_law, formula.ops)) or any(
        unit.dimension[_KELVIN] < 0 and any(unit.dimension[:_KELVIN]) for unit in units
    )


def _applies_radiation_law(op: Op) -> bool:
    """Return whether its literal is the σ of σT⁴, which stays a law among fitted numbers."""
    constants = matches(op.factor.size) if op.factor else ()
    return any(it.is_plain and it.dimension[_KELVIN] == -4 for it in constants)


def _fitted_ops(inference: LiteralInference, formulas: Formulas) -> set[Op]:
    """Return the coefficients of all fits, and the products of °C and °F in them."""
    return {
        op
        for op in inference.ops
        if (formulas.is_coefficient(op) and formulas.is_in_fit(op))
        or (_multiplies_shifted(op) and _is_fitted_temperature(op, formulas, inference.readings))
    }


def _multiplies_shifted(op: Op) -> bool:
    is_product = op.operation in OPERATIONS and OPERATIONS[op.operation].needs_true_zero
    return is_product and any(map(is_shifted, op.operands))
