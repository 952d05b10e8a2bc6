"""The values of two graphs as shared terms, so that equal computations have equal numbers."""

import functools
import re
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import NamedTuple

from unitsentinel.graph.parts import Node
from unitsentinel.result import Result
from unitsentinel.units.unit import Unit

# A verified conversion changes the numbers, and not the quantity.
_TRANSPARENT = frozenset({"identity", "convert", "rescale", "shift"})
_COMMUTATIVE = frozenset(
    {"add", "multiply", "minimum", "maximum", "mean", "median", "hypot", "equate"}
)
_DEPENDS_ON_UNITS = frozenset({"round", "floor", "ceil", "assume", "call"})
_MIRRORED = {">": "<", ">=": "<="}
_SYMMETRIC = ("==", "!=", "and", "or", "xor")
_NUMBER = re.compile(r"-?\d+(/[1-9]\d*|\.\d*)?([eE][-+]?\d{1,3})?", re.ASCII)
_MOST_BITS = 256


class Term(NamedTuple):
    operation: str
    detail: Hashable
    operands: tuple[int, ...]


class Terms:
    """Numbers each distinct term, once. Names, and the order of commuting operands, are lost."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self._numbers: dict[tuple[str, Hashable, tuple[int, ...]], int] = {}

    def of(self, result: Result, roots: Mapping[str, int]) -> dict[str, int]:
        """The term of each value. `roots` tells apart the inputs, alike for both graphs."""
        found = {it: self._number("input", roots[it], ()) for it in result.graph.inputs}
        term_of, units = found.__getitem__, result.units
        for node in result.graph.nodes:
            if node.operation in _TRANSPARENT:
                found[node.output] = found[node.inputs[0]]
            else:
                found[node.output] = self._of_node(node, tuple(map(term_of, node.inputs)), units)
        return found

    def _of_node(self, node: Node, operands: tuple[int, ...], units: Mapping[str, Unit]) -> int:
        operation = node.operation
        detail: Hashable = node.attributes[0][1] if node.attributes else None
        if operation == "constant":
            detail = _quantity(node.attribute, units[node.output])
        elif operation in _DEPENDS_ON_UNITS:
            detail = (detail, *(units[it] for it in (*node.inputs, node.output)))
        elif operation == "weighted-sum":
            weights = map(Fraction, node.attributes[0][1])
            operands, detail = zip(*sorted(zip(operands, weights, strict=True)), strict=True)
        elif operation == "compare" and detail in _MIRRORED:
            operands, detail = operands[::-1], _MIRRORED[node.attribute]
        elif operation in _COMMUTATIVE or detail in _SYMMETRIC:
            operands = tuple(sorted(operands))
        if operation == "negate":
            return self._product((*operands, self._number("constant", Fraction(-1), ())))
        if operation == "multiply":
            return self._product(operands)
        return self._number(operation, detail, operands)

    def _product(self, operands: tuple[int, ...]) -> int:
        """Plain numbers that multiply one value are gathered, as their order is no matter."""
        for at, other in (operands, operands[::-1]):
            number, base = self.terms[at], self.terms[other]
            if number.operation == "constant" and isinstance(factor := number.detail, Fraction):
                if isinstance(base.detail, Fraction) and _is_short(factor * base.detail):
                    if base.operation == "constant":
                        return self._number("constant", factor * base.detail, ())
                    factor, other = factor * base.detail, base.operands[0]
                return other if factor == 1 else self._number("multiply", factor, (other,))
        return self._number("multiply", None, operands)

    def _number(self, operation: str, detail: Hashable, operands: tuple[int, ...]) -> int:
        number = self._numbers.setdefault((operation, detail, operands), len(self.terms))
        if number == len(self.terms):
            self.terms.append(Term(operation, detail, operands))
        return number


def _is_short(number: Fraction) -> bool:
    return max(number.numerator.bit_length(), number.denominator.bit_length()) <= _MOST_BITS


def is_number(text: str) -> bool:
    return (
        len(text) < 1000
        and _NUMBER.fullmatch(text) is not None
        and text.count("/") + text.lower().count("e") < 2
    )


@functools.lru_cache(maxsize=4096)
def _quantity(text: str, unit: Unit) -> Hashable:
    """In SI, so that 108 km/h is 30 m/s. A plain number is just its fraction."""
    if not is_number(text):
        return text, unit
    whole, rest = unit.scale.split()
    size = Fraction(text) * whole + unit.offset
    return (size, rest, unit.dimension, unit.kind) if rest or any(unit.dimension) else size
