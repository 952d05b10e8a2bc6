"""Arithmetic on single cells, some of which come from fitted numbers.

Fitted weights absorb the units that reach them. Their result is plain in a product, and takes the
unit that fits in a sum or at an output. All that follows the first layer is kept as one value.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from unitsentinel.frontends.onnx.tensors import distinct
from unitsentinel.ir.arithmetic import COUNT, Draft, any_of
from unitsentinel.ir.values import Number, Op, Site, Unknown
from unitsentinel.ir.values import Operand as Value
from unitsentinel.units.unit import Kind, Unit


@attrs.frozen(cache_hash=True)
class Learned:
    """Computed from fitted layers' results and constants alone. With no entries, it is weights."""

    entries: frozenset[Op] = frozenset()
    """The first layers behind it."""
    tail: Op | None = None
    """Its latest scaler, if no layer has followed."""


WEIGHTS = Learned()
_LINEAR = ("add", "subtract", "weighted-sum", "sum", "mean", "equate", "maximum", "minimum")


class Line(NamedTuple):
    base: Op
    gain: float = 1.0
    offset: float = 0.0

    def then(self, operation: str, number: float, *, is_first: bool) -> "Line":
        """`is_first` says that the number is the left operand, which is so of no division."""
        if operation in ("multiply", "divide"):
            factor = number if operation == "multiply" else 1 / number if number else math.inf
            return Line(self.base, self.gain * factor, self.offset * factor)
        if operation == "subtract" and is_first:
            return Line(self.base, -self.gain, number - self.offset)
        shift = number if operation == "add" else -number
        return Line(self.base, self.gain, self.offset + shift)


class Cells:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.lines: dict[Op, Line] = {}
        """Each scaler; and each op that would become one, given its other half."""
        self.controls: dict[Op, None] = {}
        """Conditions and indices that choose between values, where no op records that."""
        self._control: Op | None = None
        self.provisional: dict[Op, str] = {}
        """Steps whose rule only suffices. In a conflict they are unknown, for this reason."""
        self._counts: dict[Op, int] = {}
        self._linear: set[Op] = set()
        """Scalers, and sums of their results: a linear model, written weight by weight."""
        self._entries: dict[Op, frozenset[Op]] = {}
        self._ops: dict[frozenset[Op], Op] = {}

    def layer(self, cells: Sequence[Value], site: Site) -> Value:
        """The result of fitted weights that are fed these."""
        fed = [it for it in distinct(cells) if not isinstance(it, Number) and it != WEIGHTS]
        if unknown := next((it for it in fed if isinstance(it, Unknown)), None):
            return unknown
        if (entries := self._behind(fed)) is not None:
            return Learned(entries)
        op = self.draft.op("fitted", tuple(self.plain(it, site) for it in fed), site, "weights")
        op.unit = self.draft.one
        return Learned(frozenset([op]))

    def scaled(self, cell: Value, operation: str, number: float, site: Site, first: bool) -> Value:
        """One half of a fitted scaler, joined to any before it."""
        if not isinstance(cell, Op | Learned) or cell == WEIGHTS:
            return WEIGHTS if isinstance(cell, Number) else cell
        if isinstance(cell, Learned) and not cell.tail and operation in ("add", "subtract"):
            return cell
        op = self.plain(cell, site)
        line = self.lines.get(op, Line(op)).then(operation, number, is_first=first)
        if not (math.isfinite(line.gain) and math.isfinite(line.offset)):
            return self.layer([cell], site)
        written = f"{line.gain + 0:.9g} {line.offset + 0:.9g}"
        made = self.draft.op("scaler", (line.base,), site, written)
        made.unit, self.lines[made] = self.draft.one, line
        self._linear.add(made)
        return Learned(cell.entries, made) if isinstance(cell, Learned) else made

    def plain(self, cell: Value, site: Site) -> Value:
        """A learned value as a plain op."""
        if not isinstance(cell, Learned):
            return cell
        if not cell.entries:
            return Number(None)
        if cell.entries not in self._ops:
            first, *rest = ops = sorted(cell.entries, key=operator.attrgetter("serial"))
            made = self.draft.op("function", tuple(ops), site, "layers") if rest else first
            self._ops[cell.entries] = made
        op = cell.tail or self._ops[cell.entries]
        self._entries[op] = cell.entries
        return op

    def fitting(self, cell: Value, site: Site, unit: Unit | None = None) -> Value:
        """A learned value in the unit that fits, or in this one."""
        op = self.plain(cell, site)
        is_scaler = unit and cell in self._linear
        if unit == self.draft.one or not (is_scaler or (op is not cell and cell != WEIGHTS)):
            return op
        made = self.draft.op("assume", (op,), site)
        made.unit = unit
        return made

    def agreeing(self, operation: str, cells: Sequence[Value], site: Site, it: Any = None) -> Value:
        """An operation whose operands have one unit, which its result keeps."""
        if (learned := self._learned(cells)) is not None:
            return learned
        terms = [self.fitting(cell, site) for cell in cells]
        return self._noted(self.draft.apply(operation, terms, site, it), cells)

    def function(self, operation: str, cells: Sequence[Value], site: Site, it: Any = None) -> Value:
        """An operation with a plain result, whatever weights came before."""
        if all(isinstance(cell, Number) or cell == WEIGHTS for cell in cells):
            return WEIGHTS if WEIGHTS in cells else Number(None)
        is_mixed = operation == "compare" and self._behind(cells) is None
        terms = [(self.fitting if is_mixed else self.plain)(cell, site) for cell in cells]
        return self._noted(self.draft.apply(operation, terms, site, it), cells)

    def summed(self, cell: Value, count: int | None, site: Site) -> Value:
        """Temperatures over their count are a mean. Of other sums, that number may convert."""
        made = self.agreeing("sum", [cell], site)
        while isinstance(cell, Op) and cell.operation in ("equate", "column"):
            cell = cell.operands[0]
        if count and isinstance(cell, Op) and cell.unit and cell.unit.kind is Kind.ABSOLUTE:
            self._counts[made] = count
        return made

    def binary(self, operation: str, left: Value, right: Value, site: Site) -> Value:
        count = self._counts.get(left) if operation == "divide" else None
        if count and isinstance(right, Number) and right.value == count:
            right = self.draft.constant(COUNT, self.draft.one, site)
        pair = (left, right)
        if WEIGHTS in pair:
            return self.layer(pair, site)
        if (learned := self._learned(pair)) is not None:
            return learned
        is_product = operation in ("multiply", "divide", "matmul")
        left, right = ((self.plain if is_product else self.fitting)(it, site) for it in pair)
        return self._noted(self.draft.binary(operation, left, right, site), pair)

    def power(self, base: Value, exponent: Value, site: Site) -> Value:
        if (learned := self._learned((base, exponent))) is not None:
            return learned
        made = self.draft.power(self.plain(base, site), self.plain(exponent, site), site)
        return self._noted(made, (base, exponent))

    def select(self, condition: Value, cells: Sequence[Value], site: Site) -> Value:
        """One or two values, of which a condition or an index picks."""
        is_open = all(isinstance(it, Number | Learned) for it in cells)
        if is_open or not isinstance(op := self.plain(condition, site), Op):
            self.control(condition, site)
            return self.either(cells, site)
        terms = [op, *(self.fitting(it, site) for it in cells)]
        return self._noted(self.draft.apply("select", terms, site), [condition, *cells])

    def control(self, cell: Value, site: Site) -> None:
        if not isinstance(cell := self.plain(cell, site), Number):
            self.controls[self.draft.term(cell, site)] = None

    def controlled(self, cell: Value, site: Site) -> Value:
        """An output, which depends on every control. One op stands for them all."""
        if self.controls and not self._control:
            terms = tuple(self.controls)
            self._control = self.draft.op("function", terms, site, "an index or condition")
        if not self._control:
            return cell
        return self.draft.op("select", (self._control, self.draft.term(cell, site)), site)

    def either(self, cells: Sequence[Value], site: Site, doubt: str | None = None) -> Value:
        """Any one of the cells. With a `doubt`, it may be right for them to differ."""
        first, *rest = cells = distinct(cells) or [Number(0.0)]
        if not rest:
            return first
        if all(isinstance(it, Number) for it in cells):
            return any_of(cells)
        return self.doubted(self.agreeing("equate", cells, site), doubt)

    def doubted(self, made: Value, doubt: str | None) -> Value:
        if doubt and isinstance(made, Op):
            self.provisional[made] = doubt
        return made

    def _learned(self, cells: Sequence[Value]) -> Learned | None:
        """Their one learned value, if that is all they are."""
        learned = distinct(it for it in cells if isinstance(it, Learned))
        if not learned or (entries := self._behind(cells)) is None:
            return None
        if not entries or learned != [WEIGHTS]:
            return learned[0] if entries == learned[0].entries else Learned(entries)
        return None

    def _behind(self, cells: Sequence[Value]) -> frozenset[Op] | None:
        """The first layers that the cells come from, unless one has any other source."""
        found: list[frozenset[Op]] = []
        for cell in cells:
            if isinstance(cell, Learned):
                found.append(cell.entries)
            elif cell in self._entries:
                found.append(self._entries[cell])
            elif not isinstance(cell, Number):
                return None
        return frozenset[Op]().union(*distinct(found))

    def _noted(self, made: Value, cells: Sequence[Value]) -> Value:
        if isinstance(made, Op) and (entries := self._behind(cells)):
            self._entries[made] = entries
        if isinstance(made, Op) and made.operation in _LINEAR:
            terms = [it for it in cells if not isinstance(it, Number)]
            self._linear.update([made] * self._linear.issuperset(terms))
        return made
