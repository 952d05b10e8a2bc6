"""Operations on single values: ops, bare numbers, and values with no rule."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

import attrs

from unitsentinel.base.budgets import UndecidedError
from unitsentinel.diagnostics.messages import Message
from unitsentinel.graph.model import MAX_NODES
from unitsentinel.ir.identities import retire, rewritten, summed
from unitsentinel.ir.numbers import any_of, folded, inverse, raised
from unitsentinel.ir.origins import is_measured, is_shifted, original
from unitsentinel.ir.quantity_objects import SELF_CONVERTING, object_op
from unitsentinel.ir.values import (
    Attribute,
    Condition,
    Nature,
    Number,
    Op,
    Operand,
    Site,
    Unknown,
)
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

COUNT = "count"
"""The attribute of a constant that is the length of something."""
HANDED_OUT = "handed out"
"""The attribute of an unused copy that marks a value as returned, stored, shown or saved."""
TALLY, POSITION = "a count", "an index"
"""The attributes of a function that only says that its operand is used as one."""
VOUCHED_PRODUCT = "vouched product"
"""The attribute of an unused op that pairs the known part of a product with its declared whole."""
NUMBERS_ENTRIES, NUMBERS_ROUNDS = "numbers entries", "numbers rounds"
"""The attributes of an unused copy that marks hours or days as an index, or as a loop's count."""

_PRODUCTS = ("multiply", "divide", "matmul")
_KEEPING = set("identity select equate minimum maximum mean median sum abs round".split())
_MOST_AVERAGED = 16
_MOST_OPS = MAX_NODES // 2


class Draft:
    """Collects the ops of one computation."""

    def __init__(self, name: str, registry: Registry) -> None:
        self.name, self.registry = name, registry
        self.ops: list[Op] = []
        self.outputs: list[Op] = []
        self.condition: Condition | None = None
        """The branch that the next ops are in."""
        self.one = registry.unit("1")
        self._serials = itertools.count()

    def op(
        self,
        operation: str | None,
        operands: tuple[Op, ...],
        site: Site,
        attribute: Attribute = None,
    ) -> Op:
        for operand in operands:
            if operand.library in SELF_CONVERTING and operation:
                return object_op(self, operation, operands, site, attribute)
        return self.plain_op(operation, operands, site, attribute)

    def plain_op(
        self, operation: str | None, operands: tuple[Op, ...], site: Site, attribute: Attribute
    ) -> Op:
        """An op as it is given, with no conversion of quantity objects."""
        op = Op(next(self._serials), operation, operands, site, attribute, self.condition)
        if len(self.ops) > _MOST_OPS:
            raise UndecidedError("too-large", f"it takes more than {_MOST_OPS:,} operations")
        if operands:
            first, last = operands[0], operands[-1]
            op.follows_offset = any(map(is_shifted, operands))
            op.scalar, op.library = first.scalar and last.scalar, first.library or last.library
            if last.library == "xarray" and not last.scalar and operation != "equate":
                op.library = last.library  # Its arrays take over arithmetic with numpy's.
        self.ops.append(op)
        return op

    def clone(self, op: Op, operands: tuple[Op, ...]) -> Op:
        """Copy an op of another draft into this one, where it counts only if it is used."""
        blank = self.plain_op(op.operation, operands, op.site, None)
        self.ops[-1] = copy = attrs.evolve(
            op, serial=blank.serial, operands=operands, condition=self.condition
        )
        copy.optional, copy.weighted, copy.follows_offset = True, None, blank.follows_offset
        copy.first_condition = op.first_condition or op.condition
        return copy

    def input(self, name: str, unit: Unit | None, site: Site) -> Op:
        result = self.op(None, (), site)
        result.name, result.unit, result.optional = name, unit, unit is None
        return result

    def constant(self, text: str, unit: Unit | None, site: Site) -> Op:
        result = self.op("constant", (), site, text)
        result.unit, result.optional, result.scalar = unit, True, True
        return result

    def copy(self, op: Op, site: Site) -> Op:
        result = self.op("identity", (op,), site)
        result.optional, result.weighted = True, op.weighted
        return result

    def assumed(self, unit: Unit, note: Message, site: Site, *computed: Op) -> Op:
        result = self.op("assume", computed, site)
        result.unit, result.note = unit, note
        return result

    def term(self, value: Operand, site: Site) -> Op:
        """The value as an op. A bare number takes whichever unit fits, and an unknown counts."""
        if isinstance(value, Op):
            return value
        if isinstance(value, Number):
            result = self.constant(str(value), None, site)
            result.number = value
            return result
        return self.opaque(value.reason.code, value.message, value.site)

    def opaque(self, code: str, note: Message, site: Site) -> Op:
        """An op with no rule, which keeps the draft from being verified."""
        op = self.op("opaque", (), site, code)
        op.note = note
        return op

    def declared(self, value: Operand, unit: Unit, name: str, site: Site) -> Op:
        """The value, which must have this unit."""
        term = self.term(value, site)
        result = term if isinstance(value, Number) else self.op("identity", (term,), site)
        result.unit, result.name = unit, name
        return result

    def apply(
        self, operation: str, values: Sequence[Operand], site: Site, attribute: Attribute = None
    ) -> Operand:
        """An operation in which bare numbers take the unit that fits, as in a sum or a clamp."""
        ops = [value for value in values if isinstance(value, Op)]
        if len(ops) == len(values):
            return self.op(operation, tuple(ops), site, attribute)
        if any(isinstance(value, Unknown) for value in values):
            return self.unknown_from(operation, values, site, attribute)
        if not ops:
            return any_of([value for value in values if isinstance(value, Number)])
        terms = tuple(self.term(value, site.part(at) or site) for at, value in enumerate(values))
        return self.op(operation, terms, site, attribute)

    def unknown_from(
        self, operation: str, values: Sequence[Operand], site: Site, attribute: Attribute = None
    ) -> Unknown:
        """The result of an operation on an unknown, which keeps what is known of its unit."""
        unknown, start = next(it for it in values if isinstance(it, Unknown)), len(self.ops)
        known = [it.beside if isinstance(it, Unknown) else it for it in values]
        parts = [it or Number(None) for it in known]
        beside: Operand | None = None
        if operation not in _PRODUCTS:
            if any(isinstance(it, Op) and is_measured(it) for it in parts):
                beside = self.apply(operation, parts, site, attribute)
        elif None not in known:
            beside = self.binary(operation, parts[0], parts[1], site)
        for op in self.ops[start:]:
            op.optional = True
        beside = beside if isinstance(beside, Op) else None
        is_changed = unknown.is_changed or operation not in _KEEPING
        has_quantity = any(it.has_quantity for it in values if isinstance(it, Unknown)) or any(
            is_measured(it) for it in values if isinstance(it, Op)
        )
        old = unknown.beside, unknown.is_changed, unknown.has_quantity
        if (beside, is_changed, has_quantity) == old:
            return unknown
        return attrs.evolve(
            unknown, beside=beside, is_changed=is_changed, has_quantity=has_quantity
        )

    def compare(self, left: Operand, right: Operand, relation: str, site: Site) -> Operand:
        """Its result is plain whatever is compared, but a unit against an unknown matters."""
        pair = (left, right)
        if any(isinstance(it, Op) and it.unit != self.one for it in pair):
            pair = (self._counted(left, site), self._counted(right, site))
        found = self.apply("compare", pair, site, relation)
        return found if isinstance(found, Op) else self.constant("condition", self.one, site)

    def _counted(self, value: Operand, site: Site) -> Operand:
        return self.term(value, site) if isinstance(value, Unknown) else value

    def binary(self, operation: str, left: Operand, right: Operand, site: Site) -> Operand:
        if isinstance(left, Number) and isinstance(right, Number):
            result: Operand = folded(operation.replace("matmul", "multiply"), left, right, site)
            is_share = operation == "divide" and left.nature is right.nature is Nature.COUNT
            if is_share and isinstance(result, Number):
                return self._scaled(self.constant("share", self.one, site), result, site)
            return result
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return self.unknown_from(operation, (left, right), site)
        if operation in _PRODUCTS:
            # Zero, and a missing value, fit any unit.
            for it in (left, right) if operation == "multiply" else (left,):
                if isinstance(it, Number) and it.value is not None and not abs(it.value) > 0:
                    return Number(it.value)
            if operation == "multiply" and (signed := _signed(left, right)):
                return signed
            if _interpolates(operation, left, right):
                return Number(None)
            return self._product(operation, left, right, site)
        left, right = _as_added(left), _as_added(right)
        result = self.apply(operation, (left, right), site)
        if operation != "remainder" and isinstance(left, Op) and isinstance(right, Op):
            assert isinstance(result, Op)
            if (other := rewritten(result, self.op)) is not result:
                return other
            weights = weights_of(left, 1) + weights_of(right, 1 if operation == "add" else -1)
            return self._as_average(result, weights)
        return result

    def power(self, base: Operand, exponent: Operand, site: Site) -> Operand:
        if isinstance(exponent, Unknown):
            return base if isinstance(base, Unknown) else exponent
        known = exponent.value if isinstance(exponent, Number) else None
        if isinstance(base, Number) and known is not None:
            return raised(base, known, site)
        if isinstance(exponent, Op) or known is None or not abs(known) < 2**31:
            return self.apply("function", (base, exponent), site, "pow")
        ratio = Fraction(known).limit_denominator(1000)
        if not math.isclose(ratio, known, rel_tol=max(exponent.tolerance, 1e-4)):
            ratio = Fraction(known).limit_denominator(10**12)
        return self.apply("power", (base,), site, str(ratio))

    def _product(self, operation: str, left: Op | Number, right: Op | Number, site: Site) -> Op:
        is_mean = operation == "divide" and _may_be_count(right)
        if is_mean and isinstance(left, Op) and (term := summed(left, self.ops)):
            if isinstance(right, Number) and _removes_prefix(right, term):
                total = self.op("sum", (self._scaled(term, inverse(right), site),), site)
                total.optional = True
                return total
            return self.op("mean", (term,), site)
        if isinstance(right, Number):
            assert isinstance(left, Op)
            return self._scaled(left, right if operation == "multiply" else inverse(right), site)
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
        return rewritten(self.op(operation, (left, right), site), self.op)

    def _scaled(self, term: Op, number: Number, site: Site) -> Op:
        result = term
        if number.factors and (number.value or 0) < 0:
            result = self.op("multiply", (term, self.constant("-1", self.one, site)), site)
        if number.is_grid:
            result = self.op("multiply", (result, self.constant(str(number), self.one, site)), site)
            result.grid = number
        for factor in number.factors:
            result = self.op("scale", (result,), site)
            result.factor = factor
        if number.value == 1 and result is term:
            return self.op("identity", (term,), site)
        if result is term:
            result = self.op("multiply", (term, self.constant(str(number), self.one, site)), site)
        return self._as_average(result, weights_of(term, number.value)) if number.value else result

    def _as_average(self, result: Op, weights: tuple[tuple[Op, float], ...]) -> Op:
        """Turn `(a + b) / 2` and its like into one weighted sum, which °C and °F may enter."""
        if len(weights) > _MOST_AVERAGED:
            return result
        total = sum([weight for _, weight in weights])
        if abs(total - 1) > 1e-12 or len(weights) == 1:
            # A difference stays one term: its parts may be in another unit than the rest.
            result.weighted = weights if abs(total) > 1e-12 else None
            return result
        if all(abs(weight) == 1 for _, weight in weights):
            return result
        exact = [Fraction(weight).limit_denominator(10**6) for _, weight in weights]
        # In `c + a / 3.6 - b / 3.6` the weights also total one, but they convert.
        is_average = min(exact) > 0 or all(it.denominator <= 2 and abs(it) <= 2 for it in exact)
        if not is_average or sum(exact) != 1:
            return result
        retire(result, terms := tuple(term for term, _ in weights))
        return self.op("weighted-sum", terms, result.site, tuple(map(str, exact)))


def _signed(left: Op | Number, right: Op | Number) -> Number | None:
    """`sign(x) * 90` is a bare number, which takes the unit that it meets."""
    for op, number in ((left, right), (right, left)):
        if isinstance(op, Op) and op.operation == "sign" and isinstance(number, Number):
            return Number(None, number.factors, options=any_of([number, Number(0.0)]).options)
    return None


def _as_added(term: Op | Number) -> Op | Number:
    """`360 * (x < 0)` in a sum is a bare number that is added or not."""
    if not (isinstance(term, Op) and term.factor and term.operands[0].operation == "compare"):
        return term
    return any_of([Number(term.factor.size, (term.factor,)), Number(0.0)])


def _may_be_count(value: Op | Number) -> bool:
    if isinstance(value, Number):
        return value.value is None or (value.value > 1 and value.value % 1 == 0)
    unit = original(value).unit
    return unit is not None and unit.text == "1"


def _removes_prefix(divisor: Number, term: Op) -> bool:
    """Return whether it is the 1000 of `sum(millikelvins) / 1000`, which is then no count."""
    unit = original(term).unit
    return bool(unit and divisor.value and math.isclose(float(unit.scale) * divisor.value, 1))


def _interpolates(operation: str, left: Op | Number, right: Op | Number) -> bool:
    """Return whether it divides `x - xs[i]` by a step of `xs`, which has the unit of `x` too."""
    if operation == "multiply" and isinstance(left, Number):
        left, right = right, left
    if not (isinstance(left, Op) and isinstance(right, Number)):
        return False
    if not (table := right.step_of if operation == "divide" else right.per_step_of):
        return False
    offset = original(left)
    while offset.operation == "multiply" and (numbers := [*filter(_is_literal, offset.operands)]):
        offset = original(offset.operands[offset.operands[0] in numbers])
    is_sum = offset.operation == "subtract"
    return is_sum and any(it.number and it.number.factors == table for it in offset.operands)


def _is_literal(op: Op) -> bool:
    return op.operation == "constant" and op.attribute == str(Number(None))


def weights_of(term: Op, factor: float) -> tuple[tuple[Op, float], ...]:
    """Return `factor * term` as a sum of ops with literal weights."""
    if term.weighted is None:
        return ((term, factor),)
    return tuple([(it, weight * factor) for it, weight in term.weighted])
