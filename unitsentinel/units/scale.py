"""Scales: positive factors to coherent SI, held as exponents over primes and π.

In this form scales combine as dimensions do, and `sqrt(km)` or `deg` stay exact.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction

import attrs

from unitsentinel.units.dimension import Rational, plain

PI = 1
"""The base that stands for π. It is free for that, as 1 is not a prime."""

MAX_BASES = 32
MAX_BITS = 4096
MAX_ROOT = 144


@attrs.frozen(cache_hash=True, repr=False)
class Scale:
    """An exact positive number: the product of `base ** exponent` over `powers`."""

    powers: tuple[tuple[int, Rational], ...] = ()
    """Sorted by base, with no zero exponent."""

    @classmethod
    def of(cls, powers: Mapping[int, Rational]) -> Scale:
        """Build a scale from exponents by base, in any order and zeros allowed."""
        return cls(tuple([(base, plain(power)) for base, power in sorted(powers.items()) if power]))

    def __mul__(self, other: Scale) -> Scale:
        powers = dict(self.powers)
        for base, power in other.powers:
            powers[base] = powers.get(base, 0) + power
        return Scale.of(powers)

    def __truediv__(self, other: Scale) -> Scale:
        return self * other**-1

    def __pow__(self, exponent: Rational) -> Scale:
        if not self.powers:
            return self
        return Scale.of({base: power * exponent for base, power in self.powers})

    @property
    def is_bounded(self) -> bool:
        """Whether the scale is small enough to write out. Check this before expanding one."""
        bits: Rational = 0
        for base, power in self.powers:
            if power.denominator > MAX_ROOT:
                return False
            bits += (power if power > 0 else -power) * max(base, 2).bit_length()
        return len(self.powers) <= MAX_BASES and bits <= MAX_BITS

    def as_fraction(self) -> Fraction | None:
        """The exact value, or None if it holds π or a root."""
        whole, rest = self.split()
        return None if rest else whole

    def split(self) -> tuple[Fraction, tuple[tuple[int, Rational], ...]]:
        """The rational part, and the rest: a power of π and roots of primes between 0 and 1."""
        above = below = 1
        rest = []
        for base, power in self.powers:
            floor = 0 if base == PI else math.floor(power)
            if floor < 0:
                below *= base**-floor
            else:
                above *= base**floor
            if power != floor:
                rest.append((base, power - floor))
        return Fraction(above, below), tuple(rest)

    def __float__(self) -> float:
        return float(self.approximation())

    def approximation(self) -> Fraction:
        """Return the value to a float's precision, even beyond a float's range."""
        whole, rest = self.split()
        for base, power in rest:
            size = math.pi if base == PI else base
            whole *= Fraction(size) ** math.floor(power) * Fraction(math.pow(size, power % 1))
        return whole

    def __str__(self) -> str:
        """The one canonical spelling: `5/18`, `1/180*pi`, `10*2^(1/2)*5^(1/2)`."""
        whole, rest = self.split()
        factors = [] if rest and whole == 1 else [str(whole)]
        for base, power in rest:
            name = "pi" if base == PI else str(base)
            factors.append(name if power == 1 else f"{name}^({power})")
        return "*".join(factors)

    def __repr__(self) -> str:
        return f"Scale({self})"


UNSCALED = Scale()
