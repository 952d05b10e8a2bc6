"""Rewrites formulas such as `log(p) - log(q)`, which are sound though their parts are not."""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from typing import TypeAlias

from unitsentinel.ir.origins import is_measured, is_reading, is_shifted, original
from unitsentinel.ir.values import Attribute, Op, Site
from unitsentinel.units.dimension import is_bounded

Maker: TypeAlias = Callable[[str, tuple[Op, ...], Site, Attribute], Op]

_PRODUCTS = ("multiply", "matmul")
_MOST_PARTS = 16


def rewritten(formula: Op, make: Maker) -> Op:
    """Return a sound formula that equals this sum, product or quotient, or else the op."""
    if formula.operation in ("multiply", "divide") and (joint := _joint_power(formula, make)):
        return joint
    left, right = original(formula.operands[0]), original(formula.operands[1])
    if formula.operation == "add" and left.operation == "negate" and is_shifted(left):
        retire(formula, pair := (formula.operands[1], *left.operands))
        return make("subtract", pair, formula.site, None)  # `-a + b` negates no temperature.
    if formula.operation == "divide" and right.operation in ("add", "sum"):
        return _weighted_mean(formula, left, right, make) or formula
    if formula.operation == "subtract" and is_logarithm(left):
        return log_ratio(formula, left, right, make) or formula
    if formula.operation == "subtract" and left.factor and right.factor:
        return _decibels(formula, left, right, make) or formula
    return formula


def _joint_power(formula: Op, make: Maker) -> Op | None:
    """`a**0.137 * b**0.863` is `(a / b)**0.137 * b`, and `a**0.33 / b**0.33` is `(a / b)**0.33`.

    No unit has such an exponent, so only the second form can be checked.
    """
    second, site = original(formula.operands[1]), formula.site
    if (exponent := _decimal_exponent(second)) is None:
        return None
    exponent *= -1 if formula.operation == "divide" else 1
    path = [original(formula.operands[0])]
    while len(path) < _MOST_PARTS and path[-1].operation in ("multiply", "divide", "scale"):
        is_last = _decimal_exponent(last := original(path[-1].operands[-1])) is not None
        is_last &= path[-1].operation == "multiply"
        path.append(last if is_last else original(path[-1].operands[0]))
    if (shared := _decimal_exponent(first := path.pop())) is None:
        return None
    for way, rest in (("multiply", exponent - shared), ("divide", exponent + shared)):
        if is_bounded(rest):
            base = make(way, (first.operands[0], second.operands[0]), site, None)
            result = make("power", (base,), site, str(shared))
            if rest:
                whole = make("power", second.operands, site, str(rest))
                result = make("multiply", (whole, result), site, None)
            for old, part in zip(reversed(path), [first, *reversed(path)], strict=False):
                at = list(map(original, old.operands)).index(part)
                operands = (*old.operands[:at], result, *old.operands[at + 1 :])
                result = make(str(old.operation), operands, old.site, None)
                result.factor = old.factor
            for old in (formula, first, second, *path):
                old.optional = True
            return result
    return None


def _decimal_exponent(op: Op) -> Fraction | None:
    """Return the exponent of a power of a quantity, if it is one that no unit can have."""
    if op.operation != "power" or op.unit or is_bounded(exponent := Fraction(str(op.attribute))):
        return None
    return exponent if exponent.denominator > 1 and is_measured(op) else None


def _decibels(formula: Op, left: Op, right: Op, make: Maker) -> Op | None:
    """`10 * log(p) - 10 * log(q)`."""
    logs = original(left.operands[0]), original(right.operands[0])
    factors = {(it.factor.size, it.factor.divides) for it in (left, right) if it.factor}
    if (
        len(factors) > 1
        or not is_logarithm(logs[0])
        or not (found := log_ratio(formula, *logs, make))
    ):
        return None
    scaled = make("scale", (found,), formula.site, None)
    scaled.factor = left.factor
    return scaled


def summed(total: Op, ops: Sequence[Op]) -> Op | None:
    """If `total` adds up temperatures, by `sum` or in a loop, retire it and return its term."""
    total = original(total)
    if total.operation == "sum" and is_reading(total.operands[0]):
        total.optional = True
        return total.operands[0]
    if total.operation != "equate":
        return None
    for start, end in itertools.permutations(total.operands[:2]):
        is_zero = start.number and start.number.value == 0 and len(total.operands) == 2
        is_sum = is_zero and end.operation == "add" and end.operands[0] is start
        if is_sum and is_reading(end.operands[1]):
            ties = (it for it in ops if it.operation == "equate" and it.operands == (start, end))
            for op in (end, *ties):
                op.optional = True
            return end.operands[1]
    return None


def is_logarithm(op: Op) -> bool:
    is_other = op.operation == "function" and op.attribute in ("log2", "log10")
    return op.operation == "log" or is_other


def log_ratio(formula: Op, left: Op, right: Op, make: Maker) -> Op | None:
    """`log(p) - log(q)` is `log(p / q)`."""
    if (left.operation, left.attribute) != (right.operation, right.attribute):
        return None
    pair = (*left.operands, *right.operands)
    if not any(map(is_measured, pair)):
        return None
    retire(formula, pair)
    ratio = make("divide", pair, formula.site, None)
    return make(str(left.operation), (ratio,), formula.site, left.attribute)


def logged(op: Op) -> Op | None:
    """If it is the logarithm of a quantity, leave it out unless it is used, and return that."""
    log = original(op)
    if not (is_logarithm(log) and is_measured(log.operands[0])):
        return None
    retire(op, log.operands)
    return log.operands[0]


def retire(formula: Op, kept: Collection[Op]) -> None:
    """Leave out the ops from those that are kept up to this one, unless they have other uses."""
    pending = [formula]
    while pending:
        if (part := pending.pop()) not in kept:
            part.optional = True
            pending += part.operands


def _weighted_mean(formula: Op, top: Op, bottom: Op, make: Maker) -> Op | None:
    """`(u * a + w * b) / (u + w)` and `sum(w * a) / sum(w)` are means of `a` and `b`."""
    values, kept, weights = list[Op](), [bottom], list[tuple[bool, Sequence[Op]]]()
    for term in _parts(top, ("add",)):
        is_summed, factors = _factors(term)
        shifted = [it for it in factors if is_shifted(it) or (is_summed and is_reading(it))]
        if len(shifted) != 1:
            return None
        values += shifted
        kept += factors
        weights.append((is_summed, [it for it in factors if it not in shifted]))
    if _tally(weights) != _tally(list(map(_factors, _parts(bottom, ("add",))))):
        return None
    retire(formula, kept)
    return make("mean", tuple(values), formula.site, None)


def _factors(term: Op) -> tuple[bool, Sequence[Op]]:
    """Whether it is summed over an array, and its factors."""
    inner = term.operands[0] if term.operation == "sum" and not term.unit else term
    return term.operation in ("sum", "matmul"), _parts(inner, _PRODUCTS)


def _tally(terms: Sequence[tuple[bool, Sequence[Op]]]) -> Counter[tuple[int, ...]]:
    return Counter(
        (is_summed, *sorted(it.serial for it in factors)) for is_summed, factors in terms
    )


def _parts(op: Op, operations: Collection[str]) -> list[Op]:
    found, pending = list[Op](), [op]
    while pending:
        op = original(pending.pop())
        if op.operation in operations and len(found) + len(pending) < _MOST_PARTS:
            pending += reversed(op.operands)
        else:
            found.append(op)
    return found
