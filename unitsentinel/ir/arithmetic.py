"""Operations on single values: ops, bare numbers, and values with no rule."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import attrs

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.graph.model import MAX_NODES
from unitsentinel.ir.identities import retire, rewritten, summed
from unitsentinel.ir.origins import original as original
from unitsentinel.ir.values import Factor, Number, Op, Site, Unknown, Value
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

COUNT = "count"
"""The attribute of a constant that is the length of something."""
TALLY, POSITION = "a count", "an index"
"""The attributes of a function that only says that its operand is used as one."""

_FOLDS: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "remainder": operator.mod,
}
_MOST_FACTORS = 8
_MOST_AVERAGED = 16
_MOST_OPS = MAX_NODES // 2


class Draft:
    """Collects the ops of one computation."""

    def __init__(self, name: str, registry: Registry) -> None:
        self.name, self.registry = name, registry
        self.ops: list[Op] = []
        self.outputs: list[Op] = []
        self.one = registry.unit("1")
        self._serials = itertools.count()

    def op(
        self, operation: str | None, operands: tuple[Op, ...], site: Site, attribute: Any = None
    ) -> Op:
        made = Op(next(self._serials), operation, operands, site, attribute)
        if len(self.ops) > _MOST_OPS:
            raise UndecidedError("too-large", f"it takes more than {_MOST_OPS:,} operations")
        made.scalar = bool(operands) and operands[0].scalar and operands[-1].scalar
        self.ops.append(made)
        return made

    def input(self, name: str, unit: Unit | None, site: Site) -> Op:
        made = self.op(None, (), site)
        made.name, made.unit, made.optional = name, unit, unit is None
        return made

    def constant(self, text: str, unit: Unit | None, site: Site) -> Op:
        made = self.op("constant", (), site, text)
        made.unit, made.optional, made.scalar = unit, True, True
        return made

    def copy(self, op: Op, site: Site) -> Op:
        made = self.op("identity", (op,), site)
        made.optional, made.weighted = True, op.weighted
        return made

    def assumed(self, unit: Unit, note: str, site: Site, *computed: Op) -> Op:
        made = self.op("assume", computed, site)
        made.unit, made.note = unit, note
        return made

    def term(self, value: Value, site: Site) -> Op:
        """The value as an op. A bare number takes whichever unit fits, and an unknown counts."""
        if isinstance(value, Op):
            return value
        if isinstance(value, Number):
            made = self.constant(str(value), None, site)
            made.number = value
            return made
        unknown = value if isinstance(value, Unknown) else not_a_number(site)
        made = self.op("opaque", (), unknown.site, unknown.code)
        made.note = unknown.reason
        return made

    def declared(self, value: Value, unit: Unit, name: str, site: Site) -> Op:
        """The value, which must have this unit."""
        term = self.term(value, site)
        made = term if isinstance(value, Number) else self.op("identity", (term,), site)
        made.unit, made.name = unit, name
        return made

    def apply(self, operation: str, values: Sequence[Value], site: Site, it: Any = None) -> Value:
        """An operation in which bare numbers take the unit that fits, as in a sum or a clamp."""
        if all(type(value) is Op for value in values):
            return self.op(operation, tuple(values), site, it)
        if not all(isinstance(value, Op | Number) for value in values):
            return _no_result(values, site)
        if all(isinstance(value, Number) for value in values):
            return any_of(values)
        terms = tuple(self.term(value, site.part(at) or site) for at, value in enumerate(values))
        return self.op(operation, terms, site, it)

    def compare(self, left: Value, right: Value, relation: str, site: Site) -> Value:
        """Its result is plain whatever is compared, but a unit against an unknown matters."""
        pair = (left, right)
        if any(isinstance(it, Op) and it.unit != self.one for it in pair):
            pair = (self._counted(left, site), self._counted(right, site))
        found = self.apply("compare", pair, site, relation)
        return found if isinstance(found, Op) else self.constant("condition", self.one, site)

    def _counted(self, value: Value, site: Site) -> Value:
        return self.term(value, site) if isinstance(value, Unknown) else value

    def binary(self, operation: str, left: Value, right: Value, site: Site) -> Value:
        if isinstance(left, Number) and isinstance(right, Number):
            return _folded(operation, left, right, site)
        if not (isinstance(left, Op | Number) and isinstance(right, Op | Number)):
            return _no_result((left, right), site)
        if operation in ("multiply", "divide", "matmul"):
            # Zero, and a missing value, fit any unit.
            for it in (left, right) if operation == "multiply" else (left,):
                if isinstance(it, Number) and it.value is not None and not abs(it.value) > 0:
                    return Number(it.value)
            return self._product(operation, left, right, site)
        made = self.apply(operation, (left, right), site)
        if operation != "remainder" and isinstance(left, Op) and isinstance(right, Op):
            if (other := rewritten(made, self.op)) is not made:
                return other
            weights = _weights(left, 1) + _weights(right, 1 if operation == "add" else -1)
            return self._as_average(made, weights)
        return made

    def power(self, base: Value, exponent: Value, site: Site) -> Value:
        if not (isinstance(base, Op | Number) and isinstance(exponent, Op | Number)):
            return _no_result((base, exponent), site)
        known = exponent.value if isinstance(exponent, Number) else None
        if isinstance(base, Number) and known is not None:
            return _raised(base, known, site)
        if known is None or not abs(known) < 2**31:
            return self.apply("function", (base, exponent), site, "pow")
        ratio = Fraction(known).limit_denominator(1000)
        if not math.isclose(ratio, known, rel_tol=max(exponent.tolerance, 1e-4)):  # type: ignore[union-attr]
            ratio = Fraction(known).limit_denominator(10**12)
        return self.apply("power", (base,), site, str(ratio))

    def _product(self, operation: str, left: Op | Number, right: Op | Number, site: Site) -> Op:
        is_mean = operation == "divide" and _may_be_count(right)
        if is_mean and isinstance(left, Op) and (term := summed(left, self.ops)):
            return self.op("mean", (term,), site)
        if isinstance(right, Number):
            assert isinstance(left, Op)
            return self._scaled(left, right if operation == "multiply" else _inverse(right), site)
        if isinstance(left, Number):
            term = right if operation == "multiply" else self.op("power", (right,), site, "-1")
            return self._scaled(term, left, site)
        total = original(left)
        if (
            operation == "divide"
            and total.operation == "sum"
            and original(right).attribute == COUNT
        ):
            total.optional = True
            return self.op("mean", total.operands, site)
        made = self.op(operation, (left, right), site)
        return rewritten(made, self.op) if operation == "divide" else made

    def _scaled(self, term: Op, number: Number, site: Site) -> Op:
        made = term
        if number.factors and (number.value or 0) < 0:
            made = self.op("multiply", (term, self.constant("-1", self.one, site)), site)
        for factor in number.factors:
            made = self.op("scale", (made,), site)
            made.factor = factor
        if number.value == 1 and made is term:
            return self.op("identity", (term,), site)
        if made is term:
            made = self.op("multiply", (term, self.constant(str(number), self.one, site)), site)
        return self._as_average(made, _weights(term, number.value)) if number.value else made

    def _as_average(self, made: Op, weights: tuple[tuple[Op, float], ...]) -> Op:
        """Turn `(a + b) / 2` and its like into one weighted sum, which °C and °F may enter."""
        if len(weights) > _MOST_AVERAGED:
            return made
        total = sum([weight for _, weight in weights])
        if abs(total - 1) > 1e-12 or len(weights) == 1:
            # A difference stays one term: its parts may be in another unit than the rest.
            made.weighted = weights if abs(total) > 1e-12 else None
            return made
        if all(abs(weight) == 1 for _, weight in weights):
            return made
        exact = [Fraction(weight).limit_denominator(10**6) for _, weight in weights]
        # In `c + a / 3.6 - b / 3.6` the weights also total one, but they convert.
        is_average = min(exact) > 0 or all(it.denominator <= 2 and abs(it) <= 2 for it in exact)
        if not is_average or sum(exact) != 1:
            return made
        retire(made, terms := tuple(term for term, _ in weights))
        return self.op("weighted-sum", terms, made.site, tuple(map(str, exact)))


def _may_be_count(value: Op | Number) -> bool:
    if isinstance(value, Number):
        return value.value is None or (value.value > 1 and value.value % 1 == 0)
    unit = original(value).unit
    return unit is not None and unit.text == "1"


def not_a_number(site: Site) -> Unknown:
    return Unknown(f"`{site.text()}` is not known to be a number or an array", site)


def any_of(numbers: Sequence[Number]) -> Number:
    """A bare number that is not known, and may be any of these."""
    if len({it.value for it in numbers}) == 1 and numbers[0].value in (0, 1, None):
        return max(numbers, key=lambda it: len(it.factors))
    factors = dict.fromkeys(attrs.evolve(it, fixed=False) for one in numbers for it in one.factors)
    options = {it for one in numbers for it in ([one.value] if not one.options else one.options)}
    known = () if None in options or len(options) > _MOST_FACTORS else sorted(options)  # type: ignore[type-var]
    return Number(None, tuple(factors)[:_MOST_FACTORS], options=tuple(known))


def _no_result(values: Sequence[Value], site: Site) -> Unknown | None:
    """None raises in arithmetic, so code that gets there gives no value."""
    odd = [it for it in values if not isinstance(it, Op | Number)]
    if any(it is None for it in odd):
        return None
    return next((it for it in odd if isinstance(it, Unknown)), None) or not_a_number(site)


def _weights(term: Op, factor: float) -> tuple[tuple[Op, float], ...]:
    if term.weighted is None:
        return ((term, factor),)
    return tuple([(it, weight * factor) for it, weight in term.weighted])


def _inverse(number: Number) -> Number:
    factors = tuple(
        Factor(it.size, it.site, not it.divides, it.tolerance, it.fixed) for it in number.factors
    )
    return Number(1 / number.value if number.value else None, factors, number.tolerance)


def _folded(operation: str, left: Number, right: Number, site: Site) -> Number:
    tolerance = max(left.tolerance, right.tolerance)
    try:
        value = _FOLDS[operation](left.value, right.value)  # type: ignore[arg-type]
    except (ArithmeticError, TypeError):
        value = None
    if operation in ("multiply", "divide"):
        factors = left.factors + (right if operation == "multiply" else _inverse(right)).factors
        if value is None or len(factors) <= _MOST_FACTORS:
            return Number(value, factors[:_MOST_FACTORS], tolerance)
    return Number(None) if value is None else Number.of(value, site, tolerance)


def _raised(base: Number, exponent: float, site: Site) -> Number | Unknown:
    try:
        value = None if base.value is None else math.pow(base.value, exponent)
    except OverflowError:
        return Unknown(f"`{site.text()}` is too large to work out", site, "number-range")
    except ValueError:
        value = None
    return Number(None) if value is None else Number.of(value, site, base.tolerance)
