"""Arithmetic on single cells, some of which come from fitted numbers.

Fitted weights absorb the units that reach them. Their result is plain in a product, and takes the
unit that fits in a sum or at an output. All that follows the first layer is kept as one value.
"""

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from unitsentinel.frontends.onnx.cells import WEIGHTS, Cell, Learned
from unitsentinel.frontends.onnx.tensors import distinct
from unitsentinel.ir.arithmetic import COUNT, Draft
from unitsentinel.ir.numbers import any_of
from unitsentinel.ir.values import Attribute, Number, Op, Operand, Site, Unknown
from unitsentinel.units.unit import Kind, Unit

_LINEAR = ("add", "subtract", "weighted-sum", "sum", "mean", "equate", "maximum", "minimum")


class Affine(NamedTuple):
    """The value `base * gain + offset`, which a scaler computes from one op."""

    base: Op
    gain: float = 1.0
    offset: float = 0.0

    def then(self, operation: str, number: float, *, is_first: bool) -> "Affine":
        """Return it after one more operation with a number.

        `is_first` says that the number is the left operand, which it never is in a division.
        """
        if operation in ("multiply", "divide"):
            factor = number if operation == "multiply" else 1 / number if number else math.inf
            return Affine(self.base, self.gain * factor, self.offset * factor)
        if operation == "subtract" and is_first:
            return Affine(self.base, -self.gain, number - self.offset)
        shift = number if operation == "add" else -number
        return Affine(self.base, self.gain, self.offset + shift)


class Cells:
    """Applies operations to cells, and records them in the draft."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.affine: dict[Op, Affine] = {}
        """Holds each scaler, and each op that would become one given its other half."""
        self.controls: dict[Op, None] = {}
        """Conditions and indices that choose between values, where no op records that."""
        self._control: Op | None = None
        self.provisional: dict[Op, str] = {}
        """Maps ops whose rule may ask too much to the reason to give if they conflict."""
        self._counts: dict[Op, int] = {}
        self._linear: set[Op] = set()
        """Scalers, and sums of their results: a linear model, written weight by weight."""
        self._entries: dict[Op, frozenset[Op]] = {}
        self._ops: dict[frozenset[Op], Op] = {}

    def layer(self, cells: Sequence[Cell], site: Site) -> Cell:
        """Return the result of fitted weights that are fed these cells."""
        fed = [it for it in distinct(cells) if not isinstance(it, Number) and it != WEIGHTS]
        if unknown := next((it for it in fed if isinstance(it, Unknown)), None):
            return unknown
        if (entries := self._behind(fed)) is not None:
            return Learned(entries)
        op = self.draft.op("fitted", tuple(self._op(it, site) for it in fed), site, "weights")
        op.unit = self.draft.one
        return Learned(frozenset([op]))

    def scaled(self, cell: Cell, operation: str, number: float, site: Site, first: bool) -> Cell:
        """Apply one half of a fitted scaler, and join it to any half that came before."""
        if not isinstance(cell, Op | Learned) or cell == WEIGHTS:
            return WEIGHTS if isinstance(cell, Number) else cell
        if isinstance(cell, Learned) and not cell.tail and operation in ("add", "subtract"):
            return cell
        op = self._op(cell, site)
        affine = self.affine.get(op, Affine(op)).then(operation, number, is_first=first)
        if not (math.isfinite(affine.gain) and math.isfinite(affine.offset)):
            return self.layer([cell], site)
        written = f"{affine.gain + 0:.9g} {affine.offset + 0:.9g}"
        scaler = self.draft.op("scaler", (affine.base,), site, written)
        scaler.unit, self.affine[scaler] = self.draft.one, affine
        self._linear.add(scaler)
        return Learned(cell.entries, scaler) if isinstance(cell, Learned) else scaler

    def plain(self, cell: Cell, site: Site) -> Operand:
        """Return the cell as an operand of the IR, in which a learned value is plain."""
        if not isinstance(cell, Learned):
            return cell
        if not cell.entries:
            return Number(None)
        if cell.entries not in self._ops:
            first, *rest = ops = sorted(cell.entries, key=operator.attrgetter("serial"))
            joined = self.draft.op("function", tuple(ops), site, "layers") if rest else first
            self._ops[cell.entries] = joined
        op = cell.tail or self._ops[cell.entries]
        self._entries[op] = cell.entries
        return op

    def fitting(self, cell: Cell, site: Site, unit: Unit | None = None) -> Operand:
        """Return the cell as an operand, in which a learned value has `unit` or any that fits."""
        op = self.plain(cell, site)
        is_scaler = unit and cell in self._linear
        if unit == self.draft.one or not (is_scaler or (op is not cell and cell != WEIGHTS)):
            return op
        assumed = self.draft.op("assume", (self.draft.term(op, site),), site)
        assumed.unit = unit
        return assumed

    def agreeing(
        self, operation: str, cells: Sequence[Cell], site: Site, attribute: Attribute = None
    ) -> Cell:
        """Apply an operation whose operands have one unit, which its result keeps."""
        if (learned := self._learned(cells)) is not None:
            return learned
        terms = [self.fitting(cell, site) for cell in cells]
        return self._noted(self.draft.apply(operation, terms, site, attribute), cells)

    def function(
        self, operation: str, cells: Sequence[Cell], site: Site, attribute: Attribute = None
    ) -> Cell:
        """Apply an operation whose result is plain, whatever weights came before."""
        if all(isinstance(cell, Number) or cell == WEIGHTS for cell in cells):
            return WEIGHTS if WEIGHTS in cells else Number(None)
        is_mixed = operation == "compare" and self._behind(cells) is None
        terms = [(self.fitting if is_mixed else self.plain)(cell, site) for cell in cells]
        return self._noted(self.draft.apply(operation, terms, site, attribute), cells)

    def summed(self, cell: Cell, count: int | None, site: Site) -> Cell:
        """Return the sum of `count` values like the cell.

        A sum of temperatures that is divided by its count is a mean. After any other sum, that
        number may be a conversion.
        """
        total = self.agreeing("sum", [cell], site)
        while isinstance(cell, Op) and cell.operation in ("equate", "column"):
            cell = cell.operands[0]
        is_absolute = isinstance(cell, Op) and cell.unit and cell.unit.kind is Kind.ABSOLUTE
        if count and is_absolute and isinstance(total, Op):
            self._counts[total] = count
        return total

    def binary(self, operation: str, left: Cell, right: Cell, site: Site) -> Cell:
        count = self._counts.get(left) if operation == "divide" and isinstance(left, Op) else None
        if count and isinstance(right, Number) and right.value == count:
            right = self.draft.constant(COUNT, self.draft.one, site)
        pair = (left, right)
        if WEIGHTS in pair:
            return self.layer(pair, site)
        if (learned := self._learned(pair)) is not None:
            return learned
        is_product = operation in ("multiply", "divide", "matmul")
        one, other = ((self.plain if is_product else self.fitting)(it, site) for it in pair)
        return self._noted(self.draft.binary(operation, one, other, site), pair)

    def power(self, base: Cell, exponent: Cell, site: Site) -> Cell:
        if (learned := self._learned((base, exponent))) is not None:
            return learned
        result = self.draft.power(self.plain(base, site), self.plain(exponent, site), site)
        return self._noted(result, (base, exponent))

    def select(self, condition: Cell, cells: Sequence[Cell], site: Site) -> Cell:
        """Return the value that a condition or an index picks from one or two cells."""
        is_open = all(isinstance(it, Number | Learned) for it in cells)
        if is_open or not isinstance(op := self.plain(condition, site), Op):
            self.control(condition, site)
            return self.either(cells, site)
        terms = [op, *(self.fitting(it, site) for it in cells)]
        return self._noted(self.draft.apply("select", terms, site), [condition, *cells])

    def control(self, cell: Cell, site: Site) -> None:
        if not isinstance(cell := self.plain(cell, site), Number):
            self.controls[self.draft.term(cell, site)] = None

    def controlled(self, cell: Cell, site: Site) -> Cell:
        """Return an output that depends on every control. One op stands for them all."""
        if self.controls and not self._control:
            terms = tuple(self.controls)
            self._control = self.draft.op("function", terms, site, "an index or condition")
        if not self._control:
            return cell
        return self.draft.op("select", (self._control, self._op(cell, site)), site)

    def either(self, cells: Sequence[Cell], site: Site, doubt: str | None = None) -> Cell:
        """Return any one of the cells. With a `doubt`, their units may rightly differ."""
        first, *rest = cells = distinct(cells) or [Number(0.0)]
        if not rest:
            return first
        if len(numbers := [it for it in cells if isinstance(it, Number)]) == len(cells):
            return any_of(numbers)
        return self.doubted(self.agreeing("equate", cells, site), doubt)

    def doubted(self, result: Cell, doubt: str | None) -> Cell:
        if doubt and isinstance(result, Op):
            self.provisional[result] = doubt
        return result

    def _op(self, cell: Cell, site: Site) -> Op:
        """Return the op that stands for a cell in the graph."""
        return self.draft.term(self.plain(cell, site), site)

    def _learned(self, cells: Sequence[Cell]) -> Learned | None:
        """Return the one learned value that the cells amount to, if they hold nothing else."""
        learned = distinct(it for it in cells if isinstance(it, Learned))
        if not learned or (entries := self._behind(cells)) is None:
            return None
        if not entries or learned != [WEIGHTS]:
            return learned[0] if entries == learned[0].entries else Learned(entries)
        return None

    def _behind(self, cells: Sequence[Cell]) -> frozenset[Op] | None:
        """Return the first layers that the cells come from, or None if one has another source."""
        sources: list[frozenset[Op]] = []
        for cell in cells:
            if isinstance(cell, Learned):
                sources.append(cell.entries)
            elif isinstance(cell, Op) and cell in self._entries:
                sources.append(self._entries[cell])
            elif not isinstance(cell, Number):
                return None
        return frozenset[Op]().union(*distinct(sources))

    def _noted(self, result: Cell, cells: Sequence[Cell]) -> Cell:
        if isinstance(result, Op) and (entries := self._behind(cells)):
            self._entries[result] = entries
        if isinstance(result, Op) and result.operation in _LINEAR:
            terms = [it for it in cells if not isinstance(it, Number)]
            if self._linear.issuperset(terms):
                self._linear.add(result)
        return result
