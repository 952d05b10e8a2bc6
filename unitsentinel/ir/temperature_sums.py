"""Rewrites formulas that are sound in °C and °F, though their terms are not.

`r * a + (1 - 2 * r) * b + r * c` multiplies readings, which have no true zero. But its weights
total one, so it equals `a` plus the same formula of the differences from `a`. If the weights total
zero, as in `k * a - k * b`, it equals the formula of the differences alone.
"""

import hashlib
import math

from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.identities import retire
from unitsentinel.ir.origins import is_shifted, original
from unitsentinel.ir.values import Number, Op, Operand, Site
from unitsentinel.units.unit import Kind

_SUMS = {"add": 1, "subtract": -1}
_LINEAR = {*_SUMS, "multiply", "divide", "scale", "negate", "identity"}
_AVERAGING = {"equate", "minimum", "maximum", "mean", "median", "weighted-sum", "round"}
_MOST_STEPS, _MOST_PRESUMED = 256, 4
_ICE_POINTS = (273.15, 273)


class _NotLinearError(Exception):
    pass


class _Form:
    """A formula as a sum of readings with weights, at one arbitrary value of each other part."""

    def __init__(self, presumed: Op | None = None) -> None:
        self.presumed = presumed
        self.open: dict[Op, None] = {}
        """The parts with no unit yet, any of which may be a reading, as a loop's last result is."""
        self.weights: dict[Op, float] = {}
        """The total weight of the readings in each part that holds any."""
        self.readings: list[Op] = []
        self._steps = 0

    def weigh(self, op: Op) -> float | None:
        """Return the total weight of its readings, or None if it is sound as it is with none."""
        self._step()
        if self._is_reading(op):
            self.readings.append(op)
            self.weights[op] = 1
            return 1
        if op.unit or op.operation not in _LINEAR or self._is_difference(op):
            return None
        parts = list(map(self.weigh, op.operands))
        if all(it is None for it in parts):
            return None
        first, last = parts[0], parts[-1]
        if op.operation in _SUMS:
            if any(it.number and it.number.value and not it.unit for it in op.operands):
                raise _NotLinearError  # It may be the offset of a conversion, as 32 is.
            weight = (first or 0) + _SUMS[op.operation] * (last or 0)
        elif first is not None and (len(parts) == 1 or last is None):
            weight = self._applied(op, first)
        elif first is None and last is not None and op.operation == "multiply":
            weight = self._operand(op, 0) * last
        else:
            raise _NotLinearError
        self.weights[op] = weight
        return weight

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _NotLinearError

    def _is_reading(self, op: Op) -> bool:
        self._step()
        op = original(op)
        if op.unit:
            return op.unit.kind is Kind.ABSOLUTE
        if not (op.operands or (op.number and op.number.value)):
            self.open[op] = None
            return op is self.presumed
        if op.operation in _SUMS:
            left, right = map(self._is_reading, op.operands)
            is_moved = left != right and (left or op.operation == "add")
            return is_moved and not self._holds_reading(op.operands[left])
        return op.operation in _AVERAGING and any(map(self._is_reading, op.operands))

    def _holds_reading(self, op: Op) -> bool:
        if self._is_reading(op):
            return True
        is_open = not (op.unit or self._is_difference(op)) and op.operation in _LINEAR
        return is_open and any(map(self._holds_reading, op.operands))

    def _is_difference(self, op: Op) -> bool:
        return op.operation == "subtract" and all(map(self._is_reading, op.operands))

    def _applied(self, op: Op, first: float) -> float:
        """Return what an op that is not a sum makes of the value of its first operand."""
        if op.factor:
            size = op.factor.size if op.factor.fixed else _arbitrary(op)
            return first / size if op.factor.divides else first * size
        if op.operation in ("identity", "negate"):
            return -first if op.operation == "negate" else first
        other = self._operand(op, 1)
        return first * other if op.operation == "multiply" else first / other

    def _operand(self, user: Op, at: int) -> float:
        """One op stands for all the entries of an array, so `w[0]` and `w[1]` differ by text."""
        self._step()
        op = user.operands[at]
        if op.operation == "constant" and (op.number or op.attribute == "-1"):
            number = op.number.value if op.number else -1
            if number is not None:
                return number
        is_single = op.scalar or op.name is None
        if is_single and op.operation in _SUMS and not self._is_difference(op):
            return self._operand(op, 0) + _SUMS[op.operation] * self._operand(op, 1)
        if (op.operation, op.attribute) == ("power", "-1"):
            return 1 / self._operand(op, 0)
        if is_single and op.operation in _LINEAR and not self._is_difference(op):
            return self._applied(op, self._operand(op, 0))
        if is_single and op.operation in ("exp", "sigmoid") and not op.unit:
            return 2 + math.sin(self._operand(op, 0) + len(op.operation))  # Any function will do.
        is_lone = len(user.operands) == 1  # The other part of its site is then a bare number.
        parts = filter(None, map(user.site.part, (0, 1) if is_lone else (at,)))
        names = (it.text() for it in parts)
        return _arbitrary(op, "".join(it for it in names if not _is_number(it)))


def _is_number(text: str) -> bool:
    return text[:1].isdigit()


def _arbitrary(op: Op, text: str = "") -> float:
    """Return a number at which no identity holds by chance."""
    return 1 + int.from_bytes(hashlib.sha256(f"{op.serial} {text}".encode()).digest()[:6]) / 2**48


def rebased(draft: Draft, formula: Op) -> Op | None:
    """Return the formula in terms of differences, if its weights total one or zero."""
    if formula.operation not in _LINEAR or not is_shifted(formula):
        return None
    result = _in_differences(draft, formula, first := _Form())
    for presumed in list(first.open)[:_MOST_PRESUMED]:
        result = result or _in_differences(draft, formula, _Form(presumed))
    return result


def _in_differences(draft: Draft, formula: Op, form: _Form) -> Op | None:
    try:
        weight = form.weigh(formula)
    except (_NotLinearError, ArithmeticError):
        return None
    base = next(filter(is_shifted, form.readings), None)
    if weight is None or base is None or len(form.readings) < 2:
        return None
    largest = max(map(abs, form.weights.values()))
    is_mean = math.isclose(weight, 1, rel_tol=1e-12)
    is_scaled = any(
        op.operation not in (*_SUMS, "identity") for op in form.weights.keys() - form.readings
    )
    if form.presumed and not is_scaled:
        return None  # In `t - x`, an open `x` may as well be a difference.
    if not (is_mean or abs(weight) < largest * 1e-12):
        return None
    copies: dict[Op, Op] = {}
    for op in form.weights:
        if op in form.readings:
            copies[op] = draft.op("subtract", (op, base), formula.site)
        else:
            operands = tuple(copies.get(it, it) for it in op.operands)
            copies[op] = draft.op(op.operation, operands, op.site)
            copies[op].factor, op.optional = op.factor, True
    return draft.op("add", (base, copies[formula]), formula.site) if is_mean else copies[formula]


def from_ice_point(draft: Draft, left: Operand, right: Operand, site: Site) -> Operand | None:
    """Return `1 + t / 273.15` as `(t + 273.15) / 273.15`, in which the offset shows."""
    for one, share in ((left, right), (right, left)):
        factor = share.factor if isinstance(share, Op) else None
        is_one = isinstance(one, Number) and one.value == 1
        is_by_zero = factor and factor.divides and factor.fixed and factor.size in _ICE_POINTS
        if is_one and isinstance(share, Op) and factor and is_by_zero:
            share.optional, zero = True, Number.of(factor.size, factor.site)
            kelvins = draft.binary("add", share.operands[0], zero, site)
            return draft.binary("divide", kelvins, zero, site)
    return None


def blended(draft: Draft, left: Operand, right: Operand, site: Site) -> Operand | None:
    """Return `(w / w.sum()) @ t` as `(w @ t) / w.sum()`, a weighted mean, which °C may enter."""
    for shares, values in ((left, right), (right, left)):
        if isinstance(values, Op) and (parts := _as_shares(shares)) and is_shifted(values):
            factors = (parts[0], values) if shares is left else (values, parts[0])
            total = draft.binary("matmul", *factors, site)
            return draft.binary("divide", total, parts[1], site)
    return None


def summed_shares(draft: Draft, terms: Op) -> Operand | None:
    """Return the sum of `w / w.sum() * t` as the same weighted mean."""
    product = original(terms)
    if product.operation != "multiply" or product.unit:
        return None
    mean = blended(draft, product.operands[0], product.operands[1], product.site)
    if mean is not None:
        retire(terms, product.operands)
    return mean


def _as_shares(value: Operand) -> tuple[Op, ...] | None:
    """Return the weights and their total, if the value is `w / w.sum()`."""
    if not isinstance(value, Op) or (quotient := original(value)).operation != "divide":
        return None
    weights, total = map(original, quotient.operands)
    is_own = total.operation == "sum" and original(total.operands[0]) is weights
    return quotient.operands if is_own else None
