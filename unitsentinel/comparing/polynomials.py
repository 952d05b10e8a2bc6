"""Sums and products in one canonical form, with exact coefficients.

Nothing cancels: `v + 0 * w` is not `v`, since `w` may be NaN, and `x * y / y` is not `x`.
"""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import NamedTuple

_MOST_TERMS, _MOST_FACTORS, _MOST_BITS = 64, 16, 512
ONE, ZERO = Fraction(1), Fraction(0)


class Sum(NamedTuple):
    """A constant plus multiples of atoms. An atom is the number of something that is no sum."""

    terms: tuple[tuple[int, Fraction], ...]
    constant: Fraction = ZERO

    @classmethod
    def of(cls, atom: int) -> "Sum":
        return cls(((atom, ONE),))

    @property
    def lead(self) -> Fraction:
        """Its first coefficient that is not zero."""
        return next((it for _, it in self.terms if it), ONE)

    @property
    def atom(self) -> int | None:
        """The atom that it is, if it is no more than that."""
        is_atom = len(self.terms) == 1 and self.terms[0][1] == 1 and not self.constant
        return self.terms[0][0] if is_atom else None

    def times(self, factor: Fraction) -> "Sum":
        if factor == 1:
            return self
        if factor == -1:
            return Sum(tuple([(atom, -it) for atom, it in self.terms]), -self.constant)
        return Sum(tuple((atom, it * factor) for atom, it in self.terms), self.constant * factor)

    def shifted(self, constant: Fraction) -> "Sum":
        return Sum(self.terms, self.constant + constant)


class Polynomials:
    """Numbers each distinct atom once."""

    def __init__(self) -> None:
        self._atoms: dict[Hashable, int] = {}
        self._products: dict[int, tuple[tuple[int, ...], tuple[int, ...]]] = {}
        self.parts: dict[int, tuple[int, ...]] = {}
        """For an atom that is NaN if any of some others is: those others."""
        self.divisions: set[int] = set()
        """The atoms that may be NaN though none of their parts is."""

    def atom(self, *description: Hashable) -> int:
        return self._atoms.setdefault(description, len(self._atoms))

    def key(self, value: Sum) -> int:
        """Return the one number of all that equals it."""
        if (atom := value.atom) is None:
            self.parts[atom := self.atom("sum", value)] = tuple(it for it, _ in value.terms)
        return atom

    def add(self, left: Sum, right: Sum) -> Sum:
        if not (left.terms and right.terms):
            return Sum(left.terms or right.terms, left.constant + right.constant)
        terms: Mapping[int, Fraction] = dict(left.terms)
        terms = {**terms, **{atom: terms.get(atom, ZERO) + it for atom, it in right.terms}}
        result = Sum(tuple(sorted(terms.items())), left.constant + right.constant)
        return Sum.of(self.key(result)) if len(terms) > _MOST_TERMS else result

    def multiply(self, left: Sum, right: Sum, *, divides: bool = False) -> Sum:
        if divides and not (right.terms or right.constant):
            return self._unsplit(left, right, divides=True)
        if not right.terms:
            return self._bounded(left.times(1 / right.constant if divides else right.constant))
        if not (left.terms or divides):
            return self._bounded(right.times(left.constant))
        (first, above, below), (second, over, under) = self._factors(left), self._factors(right)
        if divides:
            second, over, under = 1 / second, under, over
        factors = tuple(sorted(above + over)), tuple(sorted(below + under))
        if sum(map(len, factors)) > _MOST_FACTORS:
            return self._unsplit(left, right, divides=divides)
        if len(factors[0]) == 1 and not factors[1]:
            return self._bounded(Sum(((factors[0][0], first * second),)))
        self._products[atom := self.atom("product", factors)] = factors
        self.parts[atom] = factors[0] + factors[1]
        self.divisions.update([atom] if factors[1] else [])
        return self._bounded(Sum(((atom, first * second),)))

    def _unsplit(self, left: Sum, right: Sum, *, divides: bool) -> Sum:
        keys = self.key(left), self.key(right)
        atom = self.atom("quotient", keys) if divides else self.atom("long", *sorted(keys))
        return Sum.of(atom)

    def _factors(self, value: Sum) -> tuple[Fraction, tuple[int, ...], tuple[int, ...]]:
        if not value.terms:
            return value.constant, (), ()
        atom = self.key(value.times(1 / value.lead))
        return value.lead, *self._products.get(atom, ((atom,), ()))

    def _bounded(self, value: Sum) -> Sum:
        """A coefficient that keeps growing would make each further step slower."""
        numbers = (value.constant, *(it for _, it in value.terms))
        if any((it.numerator * it.denominator).bit_length() > _MOST_BITS for it in numbers):
            atom = self.key(value) if value.terms else self.atom("number", value.constant)
            return Sum.of(atom)
        return value


def exact_root(number: Fraction) -> Fraction | None:
    """Return the square root of a positive fraction, if that is a fraction too."""
    root = Fraction(math.isqrt(number.numerator), math.isqrt(number.denominator))
    return root if root * root == number else None
