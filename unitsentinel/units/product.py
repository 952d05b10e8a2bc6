"""A unit as it was written: a number times powers of named units."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeAlias

import attrs

from unitsentinel.units.dimension import DIMENSIONLESS, TEMPERATURE, Rational, plain
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Kind, Unit

ZERO = Fraction(0)


@attrs.frozen(cache_hash=True)
class Atom:
    """One named unit, with any prefix."""

    symbol: str
    name: str
    """What to print where the symbol would be misread."""
    unit: Unit

    def difference(self) -> Atom:
        """The difference between two temperatures in this unit."""
        unit = Unit(TEMPERATURE, self.unit.scale, ZERO, Kind.DIFFERENCE)
        return Atom(f"Δ{self.symbol}", f"delta_{self.name}", unit)


Terms: TypeAlias = tuple[tuple[Atom, Rational], ...]


@attrs.frozen
class Product:
    """`factor` times each atom to its power. Nothing cancels, so `kg/kg` stays as written."""

    terms: Terms = ()
    factor: Scale = UNSCALED
    factor_below: bool = False
    """Whether the number belongs to the denominator, as in `L/(100 km)`."""
    offset: Fraction | None = None
    """What follows `@`, in kelvins."""

    @classmethod
    def of(cls, atom: Atom) -> Product:
        """The product that is one atom."""
        return cls(((atom, 1),))

    def __mul__(self, other: Product) -> Product:
        merged: dict[tuple[Atom, bool], Rational] = {}
        for atom, power in self.terms + other.terms:
            merged[atom, power > 0] = merged.get((atom, power > 0), 0) + power
        terms = tuple([(atom, plain(power)) for (atom, _), power in merged.items()])
        factor = self.factor * other.factor if other.factor.powers else self.factor
        return Product(terms, factor, self.factor_below or other.factor_below)

    def __pow__(self, exponent: Rational) -> Product:
        terms = tuple([(atom, plain(power * exponent)) for atom, power in self.terms if exponent])
        below = bool(exponent < 0 and terms and self.factor.powers)
        return Product(terms, self.factor**exponent, below)

    @property
    def sole_atom(self) -> Atom | None:
        """The atom, if there is just one and it is not raised to a power."""
        return self.terms[0][0] if len(self.terms) == 1 and self.terms[0][1] == 1 else None

    def unit(self) -> Unit:
        """The four parts. A temperature is absolute only if it stands alone or has an `@`."""
        dimension = list(DIMENSIONLESS)
        powers = dict(self.factor.powers)
        for atom, power in self.terms:
            for axis, exponent in enumerate(atom.unit.dimension):
                if exponent:
                    dimension[axis] = plain(dimension[axis] + exponent * power)
            for base, exponent in atom.unit.scale.powers:
                powers[base] = powers.get(base, 0) + exponent * power
        scale = Scale.of(powers)
        if tuple(dimension) != TEMPERATURE:
            return Unit(tuple(dimension), scale, ZERO, Kind.LINEAR)
        if self.offset is not None:
            return Unit(TEMPERATURE, scale, self.offset, Kind.ABSOLUTE)
        if sole := self.sole_atom:
            return Unit(TEMPERATURE, scale, sole.unit.offset, sole.unit.kind)
        return Unit(TEMPERATURE, scale, ZERO, Kind.DIFFERENCE)


ONE = Product()
