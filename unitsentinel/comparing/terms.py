"""The values of two graphs as shared terms, so that equal computations have equal numbers."""

import functools
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import NamedTuple

from unitsentinel.base.budgets import Budget
from unitsentinel.comparing.scalers import Scaler
from unitsentinel.graph.parts import Node
from unitsentinel.proof.result import Result
from unitsentinel.units.dimension import Rational, plain
from unitsentinel.units.unit import Unit

TRANSPARENT = frozenset({"identity", "convert", "rescale", "shift"})
"""A verified conversion changes the numbers, and not the quantity."""
PRODUCTS = frozenset({"multiply", "divide", "negate", "power"})

_COMMUTATIVE = frozenset({"add", "minimum", "maximum", "mean", "median", "hypot", "equate"})
_DEPENDS_ON_UNITS = frozenset({"round", "floor", "ceil", "assume", "call", "fitted"})
_MIRRORED = {">": "<", ">=": "<="}
_SYMMETRIC = ("==", "!=", "and", "or", "xor")
_NUMBER = re.compile(r"-?\d+(/[1-9]\d*|\.\d*)?([eE][-+]?\d{1,3})?", re.ASCII)
_MOST_BITS = 256
_MOST_FACTORS = 8
_WHOLE_POWERS = {str(it): it for it in range(-4, 5) if it}


class Expression(NamedTuple):
    operation: str
    detail: Hashable
    operands: tuple[int, ...]


Product = tuple[Rational, tuple[int, ...], tuple[int, ...]]
"""A plain number, the terms that it is multiplied by, and those that it is divided by."""


class Terms:
    """Numbers each distinct term, once. Names, and the order of commuting operands, are lost."""

    def __init__(self, budget: Budget) -> None:
        self.terms: list[tuple[str, Hashable, tuple[int, ...]]] = []
        self._budget = budget
        self._numbers: dict[tuple[str, Hashable, tuple[int, ...]], int] = {}
        self._products: dict[int, Product] = {}
        self._lines = defaultdict[Hashable, list[Scaler]](list)

    def __getitem__(self, term: int) -> Expression:
        return Expression(*self.terms[term])

    def is_scaled(self, term: int) -> bool:
        """Return whether it is something times a plain number other than 1 or -1."""
        factor, above, below = self._products.get(term, (1, (), ()))
        return abs(factor) != 1 and bool(above or below)

    def of(self, result: Result, roots: Mapping[str, int]) -> dict[str, int]:
        """Return the term of each value. `roots` tells apart the inputs, alike for both graphs."""
        terms = {it: self._number("input", roots[it], ()) for it in result.graph.inputs}
        term_of, units = terms.__getitem__, result.units
        for node in result.graph.nodes:
            operation, inputs = node.operation, node.inputs
            if operation in TRANSPARENT:
                terms[node.output] = terms[inputs[0]]
            elif operation in ("multiply", "divide"):
                terms[node.output] = self._times(terms[inputs[0]], terms[inputs[1]], operation)
            else:
                terms[node.output] = self._of_node(node, tuple(map(term_of, inputs)), units)
        return terms

    def _of_node(self, node: Node, operands: tuple[int, ...], units: Mapping[str, Unit]) -> int:
        operation = node.operation
        detail: Hashable = node.attributes[0][1] if node.attributes else None
        if operation in _COMMUTATIVE or (
            operation in ("compare", "function") and detail in _SYMMETRIC
        ):
            operands = tuple(sorted(operands))
        elif operation == "constant":
            if isinstance(detail := _quantity(node.attribute, units[node.output]), Fraction):
                return self._product(plain(detail), (), ())
        elif operation == "negate":
            return self._times(operands[0], self._product(-1, (), ()), "multiply")
        elif operation == "power" and detail in _WHOLE_POWERS:
            return self._raised(operands[0], _WHOLE_POWERS[node.attribute])
        elif operation == "scaler":
            ends = units[node.inputs[0]], units[node.output]
            detail = (self._line(Scaler.read(node.attribute), (operands, ends)), *ends)
        elif operation in _DEPENDS_ON_UNITS:
            name = None if operation == "fitted" else detail
            detail = (name, *(units[it] for it in (*node.inputs, node.output)))
        elif operation == "weighted-sum":
            weights = map(Fraction, node.attributes[0][1])
            operands, detail = zip(*sorted(zip(operands, weights, strict=True)), strict=True)
        elif operation == "compare" and detail in _MIRRORED:
            operands, detail = operands[::-1], _MIRRORED[node.attribute]
        return self._number(operation, detail, operands)

    def _line(self, line: Scaler, fed: Hashable) -> Scaler:
        """Return the first line applied to the same thing that differs only by rounding."""
        self._budget.spend(len(known := self._lines[fed]))
        if near := next(filter(line.is_near, known), None):
            return near
        known.append(line)
        return line

    def _raised(self, base: int, exponent: int) -> int:
        product = self._product(1, (), ())
        for _ in range(abs(exponent)):
            product = self._times(product, base, "multiply" if exponent > 0 else "divide")
        return product

    def _times(self, left: int, right: int, operation: str) -> int:
        """A short product is one term however it is grouped. Nothing in it cancels."""
        factor, above, below = self._products.get(left) or (1, (left,), ())
        other, over, under = self._products.get(right) or (1, (right,), ())
        is_division = operation == "divide"
        if other != 1 and (other or not is_division):
            factor = plain(Fraction(factor) / other if is_division else factor * other)
        above, below = (
            (above + under, below + over) if is_division else (above + over, below + under)
        )
        is_long = len(above) + len(below) > _MOST_FACTORS or (factor != 1 and _is_long(factor))
        if is_long or (is_division and not other):
            return self._number(
                operation, None, (left, right) if is_division else _sorted(left, right)
            )
        return self._product(factor, tuple(sorted(above)), tuple(sorted(below)))

    def _product(self, factor: Rational, above: tuple[int, ...], below: tuple[int, ...]) -> int:
        if factor == 1 and len(above) == 1 and not below:
            return above[0]
        operands = above + below
        number = self._number("product" if operands else "constant", (factor, len(above)), operands)
        self._products[number] = factor, above, below
        return number

    def _number(self, operation: str, detail: Hashable, operands: tuple[int, ...]) -> int:
        term = operation, detail, operands
        if (number := self._numbers.setdefault(term, len(self.terms))) == len(self.terms):
            self.terms.append(term)
        return number


def _sorted(left: int, right: int) -> tuple[int, int]:
    return (left, right) if left < right else (right, left)


def _is_long(number: Rational) -> bool:
    return max(number.numerator.bit_length(), number.denominator.bit_length()) > _MOST_BITS


def is_number(text: str) -> bool:
    return (
        len(text) < 1000
        and _NUMBER.fullmatch(text) is not None
        and text.count("/") + text.lower().count("e") < 2
    )


@functools.lru_cache(maxsize=4096)
def _quantity(text: str, unit: Unit) -> Hashable:
    """Return a constant in SI, so that 108 km/h is 30 m/s. A plain number is its fraction."""
    if not is_number(text):
        return text, unit
    whole, rest = unit.scale.split()
    size = Fraction(text) * whole + unit.offset
    return (size, rest, unit.dimension, unit.kind) if rest or any(unit.dimension) else size
