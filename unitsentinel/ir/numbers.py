"""Arithmetic on values that are made only of bare numbers."""

import contextlib
import math
import operator
from collections.abc import Callable, Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.ir.values import Factor, Nature, Number, Site, Unknown

_OPERATORS: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "remainder": operator.mod,
}
_MOST_FACTORS = 8


def any_of(numbers: Sequence[Number]) -> Number:
    """Return a bare number that is not known, and may be any of these."""
    nature = _shared_nature(numbers)
    if len({it.value for it in numbers}) == 1 and numbers[0].value in (0, 1, None):
        widest = max(numbers, key=lambda it: len(it.factors))
        return widest if widest.nature is nature else attrs.evolve(widest, nature=nature)
    factors: dict[Factor, None] = {}
    for it in (it for one in numbers for it in one.factors):
        factors[attrs.evolve(it, fixed=False) if it.fixed else it] = None
        if len(factors) == _MOST_FACTORS:
            break
    options = {it for one in numbers for it in one.options or [one.value]}
    listed = sorted(it for it in options if it is not None)
    is_listed = len(listed) == len(options) <= _MOST_FACTORS
    return Number(None, tuple(factors), options=tuple(listed) if is_listed else (), nature=nature)


def _shared_nature(numbers: Sequence[Number]) -> Nature | None:
    natures = {it.nature for it in numbers if it.value != 0}
    if len(natures) == 1:
        return natures.pop()
    return Nature.GRID if any(it.is_grid for it in numbers) else None


def is_flag(number: Number) -> bool:
    """Return whether it is sometimes 1, and otherwise 0."""
    return number.options == (0, 1)


def total_of(number: Number) -> Number:
    """Return the sum of any number of values like this one. A sum of ones is a count."""
    if number.value == 0:
        return number
    if number.value == 1 or is_flag(number) or number.is_count:
        return Number(None, nature=Nature.COUNT)
    return Number(None, nature=Nature.GRID if number.is_grid else None)


def inverse(number: Number) -> Number:
    factors = tuple(
        Factor(it.size, it.site, not it.divides, it.tolerance, it.fixed) for it in number.factors
    )
    nature = Nature.GRID if number.is_grid else None
    value = 1 / number.value if number.value else None
    return Number(value, factors, number.tolerance, nature=nature)


def folded(operation: str, left: Number, right: Number, site: Site) -> Number:
    """Return the result of an operator on two bare numbers."""
    tolerance = max(left.tolerance, right.tolerance)
    value = None
    if left.value is not None and right.value is not None:
        with contextlib.suppress(ArithmeticError):
            value = _OPERATORS[operation](left.value, right.value)
    if operation in ("multiply", "divide"):
        factors = left.factors + (right if operation == "multiply" else inverse(right)).factors
        if value is None or len(factors) <= _MOST_FACTORS:
            return Number(
                value,
                factors[:_MOST_FACTORS],
                tolerance,
                nature=_of_product(operation, left, right),
                per_step_of=right.step_of if operation == "divide" else (),
            )
    if operation == "subtract" and _is_entry(left) and left.factors == right.factors:
        return Number(None, step_of=left.factors)
    if value is not None:
        return Number.of(value, site, tolerance)
    nature = _of_sum(left, right)
    return left if left.is_count and nature is Nature.COUNT else Number(None, nature=nature)


def _of_product(operation: str, left: Number, right: Number) -> Nature | None:
    pairs = [(left, right), (right, left)] if operation == "multiply" else [(left, right)]
    for number, factor in pairs:
        is_angle = number.nature is Nature.RADIANS and 0.1 < abs(factor.value or 0) < 10
        if is_angle or (number.nature is Nature.COUNT and factor.value):
            return number.nature
    return Nature.GRID if left.is_grid or right.is_grid else None


def _of_sum(left: Number, right: Number) -> Nature | None:
    pair = (left, right)
    if all(it.is_count or it.value in (0, 1) or is_flag(it) for it in pair):
        return Nature.COUNT
    for number, other in (pair, pair[::-1]):
        if number.nature is Nature.STEPS and other.value is not None and other.value % 1 == 0:
            return Nature.STEPS
    if left.nature is right.nature is Nature.RADIANS:
        return Nature.RADIANS
    return Nature.GRID if left.is_grid or right.is_grid else None


def _is_entry(number: Number) -> bool:
    """Return whether it is one of several numbers that are written out."""
    return number.value is None and any(not it.fixed for it in number.factors)


def raised(base: Number, exponent: float, site: Site) -> Number | Unknown:
    try:
        value = None if base.value is None else math.pow(base.value, exponent)
    except OverflowError:
        return Unknown(Reason.LARGE_NUMBER, site)
    except ValueError:
        value = None
    if value is None:
        return Number(None, nature=Nature.GRID if base.is_grid else None)
    return Number.of(value, site, base.tolerance)
