"""Names for units that were inferred, and for dimensions."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Set
from fractions import Fraction
from typing import TypeAlias

from unitsentinel.units.dimension import BASES, Dimension, Rational, plain
from unitsentinel.units.printing import quotient_text, si_text
from unitsentinel.units.product import Atom, Product
from unitsentinel.units.registry import Registry
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Kind, Unit, spelled

# Each dimension's name, and its customary units with the coherent one first.
QUANTITIES: dict[Dimension, tuple[str, str]] = {
    (0, 0, 0, 0, 0, 0, 0): ("a plain number", "1 % deg"),
    (1, 0, 0, 0, 0, 0, 0): ("length", "m km cm mm µm nm ft in mi nmi"),
    (0, 1, 0, 0, 0, 0, 0): ("mass", "kg g mg µg t lb"),
    (0, 0, 1, 0, 0, 0, 0): ("time", "s ms µs ns min h day"),
    (0, 0, 0, 1, 0, 0, 0): ("current", "A mA µA kA"),
    (0, 0, 0, 0, 1, 0, 0): ("temperature", "K °C °F °R mK ΔK Δ°F ΔmK"),
    (0, 0, 0, 0, 0, 1, 0): ("amount", "mol mmol µmol kmol"),
    (0, 0, 0, 0, 0, 0, 1): ("luminous intensity", "cd"),
    (2, 0, 0, 0, 0, 0, 0): ("area", "m² km² cm² mm²"),
    (3, 0, 0, 0, 0, 0, 0): ("volume", "m³ L mL"),
    (-1, 0, 0, 0, 0, 0, 0): ("inverse length", "1/m"),
    (0, 0, -1, 0, 0, 0, 0): ("frequency", "1/s 1/min 1/h rpm deg/s"),
    (1, 0, -1, 0, 0, 0, 0): ("speed", "m/s km/h km/s mm/s mph kn"),
    (1, 0, -2, 0, 0, 0, 0): ("acceleration", "m/s²"),
    (1, 0, -3, 0, 0, 0, 0): ("jerk", "m/s³"),
    (2, 0, -1, 0, 0, 0, 0): ("diffusivity", "m²/s"),
    (3, 0, -1, 0, 0, 0, 0): ("volume flow", "m³/s L/s L/min m³/h"),
    (0, 1, -1, 0, 0, 0, 0): ("mass flow", "kg/s"),
    (-3, 1, 0, 0, 0, 0, 0): ("density", "kg/m³ g/cm³"),
    (1, 1, -1, 0, 0, 0, 0): ("momentum", "kg·m/s"),
    (1, 1, -2, 0, 0, 0, 0): ("force", "N kN MN mN lbf"),
    (0, 1, -2, 0, 0, 0, 0): ("force per length", "N/m"),
    (-1, 1, -2, 0, 0, 0, 0): ("pressure", "Pa hPa kPa MPa GPa bar psi"),
    (-1, 1, -1, 0, 0, 0, 0): ("viscosity", "Pa·s mPa·s"),
    (2, 1, -2, 0, 0, 0, 0): ("energy", "J kJ MJ GJ mJ Wh kWh MWh"),
    (2, 1, -1, 0, 0, 0, 0): ("action", "J·s"),
    (2, 1, -3, 0, 0, 0, 0): ("power", "W kW MW GW mW µW"),
    (0, 1, -3, 0, 0, 0, 0): ("power per area", "W/m² kW/m²"),
    (2, 0, -2, 0, 0, 0, 0): ("energy per mass", "m²/s² kJ/kg"),
    (2, 1, -2, 0, -1, 0, 0): ("heat capacity", "J/K kJ/K"),
    (2, 0, -2, 0, -1, 0, 0): ("specific heat capacity", "J/(kg·K) kJ/(kg·K)"),
    (1, 1, -3, 0, -1, 0, 0): ("thermal conductivity", "W/(m·K)"),
    (0, 1, -3, 0, -1, 0, 0): ("heat transfer coefficient", "W/(m²·K)"),
    (2, 1, -3, 0, -1, 0, 0): ("thermal conductance", "W/K"),
    (-2, -1, 3, 0, 1, 0, 0): ("thermal resistance", "K/W"),
    (-3, 0, 0, 0, 0, 1, 0): ("concentration", "mol/m³ mol/L"),
    (0, 1, 0, 0, 0, -1, 0): ("molar mass", "kg/mol g/mol"),
    (2, 1, -2, 0, 0, -1, 0): ("molar energy", "J/mol kJ/mol"),
    (2, 1, -2, 0, -1, -1, 0): ("molar heat capacity", "J/(mol·K)"),
    (0, 0, 1, 1, 0, 0, 0): ("charge", "coulomb Ah mAh"),
    (2, 1, -3, -1, 0, 0, 0): ("voltage", "V mV µV kV"),
    (1, 1, -3, -1, 0, 0, 0): ("electric field", "V/m"),
    (2, 1, -3, -2, 0, 0, 0): ("resistance", "Ω mΩ kΩ MΩ"),
    (3, 1, -3, -2, 0, 0, 0): ("resistivity", "Ω·m"),
    (-2, -1, 3, 2, 0, 0, 0): ("conductance", "S mS µS"),
    (-3, -1, 3, 2, 0, 0, 0): ("conductivity", "S/m"),
    (-2, -1, 4, 2, 0, 0, 0): ("capacitance", "farad µF nF pF"),
    (2, 1, -2, -2, 0, 0, 0): ("inductance", "H mH µH"),
    (2, 1, -2, -1, 0, 0, 0): ("magnetic flux", "Wb"),
    (0, 1, -2, -1, 0, 0, 0): ("magnetic flux density", "T mT µT nT"),
    (-2, 0, 0, 0, 0, 0, 1): ("illuminance", "lx"),
}

_POWERS = (1, -1, 2, -2, 3, -3, Fraction(1, 2), Fraction(-1, 2), 4, -4)
_POWERS_IN_A_TRIPLE = (1, -1, 2, -2)
_MOST_PIECES = 48
_MOST_PIECES_IN_A_TRIPLE = 16
_MOST_CHOICES = 8
_MODULUS = 2**61 - 1

_Piece: TypeAlias = tuple[Product, Rational]


def describe(dimension: Dimension) -> str:
    """A dimension's name for a message: `speed`, or failing that `length²/time³`."""
    if dimension in QUANTITIES:
        return QUANTITIES[dimension][0]
    names = (base.replace(" ", "-") for base in BASES)
    return quotient_text(zip(names, dimension, strict=True), UNSCALED)


class Namer:
    """Spells units in the terms that the declared units of one graph use."""

    def __init__(self, registry: Registry, declared: Iterable[Unit] = ()) -> None:
        self._reader = registry.reader
        self._declared: dict[Unit, str] = {}
        for unit in declared:
            if unit.text:
                self._declared.setdefault(unit, unit.text)
        self._named: dict[Unit, Unit] = {}

    def name(self, unit: Unit) -> Unit:
        """The same unit with a text, which reads back."""
        if (named := self._named.get(unit)) is None:
            named = self._named[unit] = spelled(unit, self._text(unit) or si_text(unit))
        return named

    def _text(self, unit: Unit) -> str | None:
        for text in self._ready_texts(unit):
            if self._reader.means(text, unit):
                return text
        if unit.kind is Kind.LINEAR and (product := self._compose(_logarithm(unit))):
            return self._reader.spelling(product, unit)
        return None

    def _ready_texts(self, unit: Unit) -> Iterator[str]:
        if unit in self._declared:
            yield self._declared[unit]
        if unit.kind is Kind.DIFFERENCE:
            for degree, text in self._declared.items():
                if degree.kind is Kind.ABSOLUTE and degree.scale == unit.scale:
                    yield f"Δ{text}"
        if unit.dimension in QUANTITIES:
            yield from QUANTITIES[unit.dimension][1].split()

    def _compose(self, target: int) -> Product | None:
        """The simplest product of powers of one, two or three pieces that hits the target."""
        singles = self._singles
        if target in singles:
            return _multiply([singles[target]])
        # Each pair is met in both orders, of which the first is kept.
        firsts = _splits(target, singles, self._single_rests)
        choices: list[tuple[_Piece, ...]] = [
            (singles[key], singles[rest])
            for at, key in enumerate(firsts)
            if (rest := (target - key) % _MODULUS) not in firsts[:at]
        ] or [
            (self._small_singles[key], *self._pairs[(target - key) % _MODULUS])
            for key in _splits(target, self._small_singles, self._pair_rests)
        ]
        return min(map(_multiply, choices), key=_complexity, default=None)

    @functools.cached_property
    def _pieces(self) -> list[Product]:
        """The first declared units, and the atoms in them."""
        pieces: dict[Product, None] = {}
        for unit, text in itertools.islice(self._declared.items(), _MOST_PIECES):
            if self._reader.means(text, unit):
                # Inside a product, °C⁴ would suggest that the offset takes part.
                kelvin = unit.offset and unit.scale == UNSCALED
                product = self._reader.product("K" if kelvin else text)
                pieces.update((Product.of(atom), None) for atom, _ in product.terms)
                pieces[Product(product.terms, product.factor)] = None
        return list(pieces)[:_MOST_PIECES]

    @functools.cached_property
    def _singles(self) -> dict[int, _Piece]:
        return _powers_of(self._pieces, _POWERS)

    @functools.cached_property
    def _small_singles(self) -> dict[int, _Piece]:
        return _powers_of(self._pieces[:_MOST_PIECES_IN_A_TRIPLE], _POWERS_IN_A_TRIPLE)

    @functools.cached_property
    def _pairs(self) -> dict[int, tuple[_Piece, _Piece]]:
        pairs: dict[int, tuple[_Piece, _Piece]] = {}
        for (a, first), (b, second) in itertools.combinations(self._small_singles.items(), 2):
            pairs.setdefault((a + b) % _MODULUS, (first, second))
        return pairs

    @functools.cached_property
    def _single_rests(self) -> set[int]:
        return _unreduced(self._singles)

    @functools.cached_property
    def _pair_rests(self) -> set[int]:
        return _unreduced(self._pairs)


def _unreduced(keys: Collection[int]) -> set[int]:
    """Return each difference of two logarithms that equals one of these, before it is reduced."""
    return {*keys, *[key - _MODULUS for key in keys]}


def _splits(target: int, keys: Iterable[int], rests: Set[int]) -> list[int]:
    """Return the first few keys that leave one of `rests` when taken from the target."""
    return [key for key in keys if target - key in rests][:_MOST_CHOICES]


def _powers_of(pieces: list[Product], powers: Iterable[Rational]) -> dict[int, _Piece]:
    keys = [_logarithm(piece.unit()) for piece in pieces]
    table: dict[int, _Piece] = {}
    for power in powers:
        residue = _residue(power)
        for key, piece in zip(keys, pieces, strict=True):
            if key:
                table.setdefault(key * residue % _MODULUS, (piece, power))
    return table


def _logarithm(unit: Unit) -> int:
    """A hash that adds when units multiply, so that a search for products is over integers.

    A collision costs only a good name, since every name is read back before it is used.
    """
    total = 0
    for base, power in (*enumerate(unit.dimension, -len(BASES)), *unit.scale.powers):
        if power:
            total += _weight(base) * (power if type(power) is int else _residue(power))
    return total % _MODULUS


@functools.lru_cache(maxsize=1024)
def _weight(base: int) -> int:
    return pow(base + 1000, 65537, _MODULUS) ^ (_MODULUS // 3)


def _residue(number: Rational) -> int:
    if isinstance(number, int):
        return number
    return number.numerator * pow(number.denominator, -1, _MODULUS)


def _multiply(pieces: Iterable[_Piece]) -> Product:
    """The product of the pieces, with equal atoms cancelled."""
    powers: dict[Atom, Rational] = {}
    factor = UNSCALED
    for piece, power in pieces:
        if piece.factor.powers:
            factor *= piece.factor**power
        for atom, exponent in piece.terms:
            powers[atom] = powers.get(atom, 0) + exponent * power
    return Product(tuple((atom, plain(power)) for atom, power in powers.items() if power), factor)


def _complexity(product: Product) -> Rational:
    size: Rational = len(product.terms) + len(product.factor.powers)
    for _, power in product.terms:
        size += power if power > 0 else -power
    return size
