"""Symbols whose SI reading is, in some company, unlikely to be what the writer meant.

Each test is given the symbol's own power, and the other atoms of the unit with theirs.
"""

from collections.abc import Callable

from unitsentinel.units.dimension import BASES, Rational
from unitsentinel.units.product import Atom, Product, Terms

_CURRENT = BASES.index("current")
_MECHANICAL = {"m", "cm", "N", "J"}
_SPECIFIC = {"kg", "g", "mol", "s"}
_BULK = {"ha", "acre", "h", "day", "kg"}


def _is_electrical(atom: Atom) -> bool:
    return atom.unit.dimension[_CURRENT] != 0


def _may_be_a_degree(power: Rational, others: Terms) -> bool:
    """`C/kg`, `F/m` and `N/C` are electrical. `C/min`, `mV/C` and `J/(kg·C)` may not be."""
    if power < 0:
        symbols = {atom.symbol for atom, _ in others}
        return not (symbols <= _MECHANICAL and symbols & {"N", "J"})
    return not others or not all(
        _is_electrical(atom) or atom.symbol in _MECHANICAL or (atom.symbol in _SPECIFIC and p < 0)
        for atom, p in others
    )


def _may_be_a_time(power: Rational, others: Terms) -> bool:
    """`S/m` is a conductivity, but `km/H` is hardly a length per henry."""
    if any(atom.symbol == "deg" for atom, _ in others):
        return True
    return power < 0 and not any(_is_electrical(atom) for atom, _ in others)


def _may_be_a_length(power: Rational, others: Terms) -> bool:
    """`1/(M²·s)` is a rate constant, but `kg/M3` is hardly a mass per cubic molar."""
    return power > 1 or (power < -1 and any(p > 0 for _, p in others))


def _may_be_a_mass(power: Rational, others: Terms) -> bool:
    return any(atom.unit.dimension[0] * p == -3 for atom, p in others)


def _may_be_a_tonne(power: Rational, others: Terms) -> bool:
    return _may_be_a_mass(power, others) or any(atom.symbol in _BULK for atom, _ in others)


def _may_be_a_gallon(power: Rational, others: Terms) -> bool:
    return power < 0 or any(atom.symbol not in _MECHANICAL for atom, _ in others)


def _lacks_an_energy(power: Rational, others: Terms) -> bool:
    return not any(atom.symbol.endswith(("eV", "ħ")) for atom, _ in others)


def _may_be_an_exponent(power: Rational, others: Terms) -> bool:
    return power not in (-1, 1, 2)


def _beside_watts(power: Rational, others: Terms) -> bool:
    return any(atom.symbol.endswith("W") and p * power < 0 for atom, p in others)


def _under_kilograms(power: Rational, others: Terms) -> bool:
    return power < 0 and any(atom.symbol == "kg" and p > 0 for atom, p in others)


_DOUBTS: dict[str, tuple[Callable[[Rational, Terms], bool], str]] = {
    "C": (_may_be_a_degree, "`degC` or `coulomb`"),
    "F": (_may_be_a_degree, "`degF` or `farad`"),
    "S": (_may_be_a_time, "`second`, `siemens` or south"),
    "H": (_may_be_a_time, "`hour` or `henry`"),
    "D": (_may_be_a_time, "`day` or `debye`"),
    "T": (_may_be_a_tonne, "`tonne` or `tesla`"),
    "Gal": (_may_be_a_gallon, "`gallon` or `galileo`"),
    "M": (_may_be_a_length, "`meter` or `molar`"),
    "G": (_may_be_a_mass, "`gram` or `gauss`"),
    "c": (_lacks_an_energy, "`degC`, `coulomb` or `speed_of_light`"),
    "e": (_may_be_an_exponent, "`elementary_charge` or part of a number"),
    "mK": (_beside_watts, "`(m·K)` or `millikelvin`"),
    "MK": (_beside_watts, "`(m·K)` or `megakelvin`"),
    "ms": (_under_kilograms, "`(m·s)` or `millisecond`"),
}


def doubt(word: str, product: Product) -> str | None:
    """The readings of a word, if it is in doubt within this product."""
    if word not in _DOUBTS:
        return None
    is_doubtful, readings = _DOUBTS[word]
    others = tuple((atom, power) for atom, power in product.terms if atom.symbol != word)
    powers = (power for atom, power in product.terms if atom.symbol == word)
    return readings if any(is_doubtful(power, others) for power in powers) else None
