"""Well-known constants and customary factors, which a bare number may stand for."""

import bisect
import functools
import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import attrs

from unitsentinel.literals import known
from unitsentinel.units.dimension import Dimension, Rational, plain
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.naming import Namer
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind, Unit

_TOLERANCE = 5e-3
"""How far, relatively, a constant that is written to three digits may be from its value."""
_GLUCOSE = "gluc|sugar|glyc"
_HALF = Fraction(1, 2)


class Constant(NamedTuple):
    name: str
    value: float
    unit: str
    substance: str = ""
    """A pattern for the names of the one substance that the factor holds for."""
    step: int = 1
    """Its digits may be shifted by a multiple of this many places."""
    often_converts: bool = False
    """Whether the same number is more often a conversion, as that of 1000 kg/m³ is."""


CONSTANTS = (
    Constant("standard gravity", 9.80665, "m/s^2"),
    Constant("standard gravity", 9.8, "m/s^2"),
    Constant("standard gravity", 32.174, "ft/s^2"),
    Constant("the gravitational constant", 6.6743e-11, "m^3/(kg*s^2)"),
    Constant("the speed of light", 299792458.0, "m/s"),
    Constant("the speed of light", 3e8, "m/s"),
    Constant("the Planck constant", 6.62607015e-34, "J*s"),
    Constant("the Planck constant", 4.135667696e-15, "eV*s"),
    Constant("the reduced Planck constant", 1.054571817e-34, "J*s"),
    Constant("the Planck constant times the speed of light", 1239.841984, "eV*nm"),
    Constant("the Boltzmann constant", 1.380649e-23, "J/K"),
    Constant("the Boltzmann constant", 8.617333262e-5, "eV/K"),
    Constant("the Boltzmann constant over the elementary charge", 8.617333262e-5, "V/K"),
    Constant("the Stefan-Boltzmann constant", 5.670374419e-8, "W/(m^2*K^4)"),
    Constant("the Stefan-Boltzmann constant", 4.903e-9, "MJ/(m^2*day*K^4)"),
    Constant("the Stefan-Boltzmann constant", 2.043e-10, "MJ/(m^2*h*K^4)"),
    Constant("the elementary charge", 1.602176634e-19, "A*s"),
    Constant("the elementary charge", 1.6e-19, "A*s"),
    Constant("the mass of the electron", 9.1093837e-31, "kg"),
    Constant("the mass of the proton", 1.67262192e-27, "kg"),
    Constant("the atomic mass constant", 1.66053907e-27, "kg"),
    Constant("the permittivity of free space", 8.85418782e-12, "A*s/(V*m)"),
    Constant("the permeability of free space", 1.25663706e-6, "N/A^2"),
    Constant("the Avogadro constant", 6.02214076e23, "1/mol"),
    Constant("the Faraday constant", 96485.33212, "A*s/mol"),
    Constant("the molar gas constant", 8.314462618, "J/(mol*K)"),
    Constant("the molar gas constant", 1.987204259, "cal/(mol*K)"),
    Constant("the molar gas constant", 0.082057366, "L*atm/(mol*K)"),
    Constant("the gas constant of dry air", 287.05, "J/(kg*K)"),
    Constant("the gas constant of water vapour", 461.5, "J/(kg*K)"),
    Constant("the molar mass of dry air", 28.9647, "g/mol"),
    Constant("the specific heat of dry air", 1005.0, "J/(kg*K)"),
    Constant("the specific heat of water", 4184.0, "J/(kg*K)"),
    Constant("the latent heat of vaporisation of water at 0 °C", 2.501e6, "J/kg"),
    Constant("the density of air at 15 °C", 1.225, "kg/m^3"),
    Constant("the density of air at 20 °C", 1.204, "kg/m^3"),
    Constant("the density of water", 1000.0, "kg/m^3", often_converts=True),
    Constant("the density of water at 15 °C", 999.1, "kg/m^3"),
    Constant("the density of water at 20 °C", 998.2, "kg/m^3"),
    Constant("the density of sea water", 1025.0, "kg/m^3"),
    Constant("the weight of a volume of water", 9806.65, "N/m^3"),
    Constant("the speed of sound in air at 15 °C", 340.3, "m/s"),
    Constant("the speed of sound in air at 20 °C", 343.2, "m/s"),
    Constant("the standard atmosphere", 101325.0, "Pa"),
    Constant("the freezing point of water", 273.15, "K"),
    Constant("the standard temperature of 15 °C", 288.15, "K"),
    Constant("the standard temperature of 20 °C", 293.15, "K"),
    Constant("the standard temperature of 25 °C", 298.15, "K"),
    Constant("the mean radius of the Earth", 6.371e6, "m"),
    Constant("the equatorial radius of the Earth", 6378137.0, "m"),
    Constant("the gravitational parameter of the Earth", 3.986004418e14, "m^3/s^2"),
    Constant("the rate of rotation of the Earth", 7.292115e-5, "rad/s"),
    Constant("the solar constant", 1361.0, "W/m^2"),
    Constant("the solar constant", 1366.5, "W/m^2"),
    Constant("the standard irradiance", 1000.0, "W/m^2", often_converts=True),
    Constant("one inch", 0.0254, "m", often_converts=True),
    Constant("one foot", 0.3048, "m", often_converts=True),
    Constant("one psi", 6894.757, "Pa", often_converts=True),
    # These turn an energy of one particle into that of a mole.
    Constant("the customary factor from eV to kcal/mol", 23.060548, "kcal/(mol*eV)"),
    Constant("the customary factor from eV to kJ/mol", 96.485332, "kJ/(mol*eV)"),
    # These turn a mass of one substance into an amount.
    Constant("the molar mass of glucose", 180.156, "g/mol", _GLUCOSE),
    Constant("the customary factor for glucose", 18.0, "mg*L/(dL*mmol)", _GLUCOSE),
    Constant("the molar mass of cholesterol", 386.65, "g/mol", "chol|[hl]dl"),
    Constant("the molar mass of creatinine", 113.12, "g/mol", "creat"),
    Constant("the molar mass of water", 18.01528, "g/mol", "water|h2o|vapou?r|steam|humid", step=3),
    Constant("the molar mass of carbon dioxide", 44.0095, "g/mol", "co2|carbon"),
)

PERIODS = (
    Constant("one day", 24.0, "h"),
    Constant("one day", 1440.0, "min"),
    Constant("one day", 86400.0, "s"),
    Constant("one week", 7.0, "day"),
    Constant("one week", 168.0, "h"),
    Constant("one year", 365.0, "day"),
    Constant("one year", 365.25, "day"),
    Constant("one year", 8760.0, "h"),
)
"""These count only in a quotient with a turn, as in `sin(2 * pi * t / 24)`."""


class Match(NamedTuple):
    """A number that is `10**decades * (fold * constant.value)**power`."""

    constant: Constant
    power: Rational
    fold: float
    decades: int

    @property
    def is_plain(self) -> bool:
        """Whether it is the constant as it is usually written."""
        return (self.power, self.fold, self.decades) == (1, 1, 0)

    @property
    def dimension(self) -> Dimension:
        return tuple(plain(self.power * part) for part in _unit(self.constant).dimension)

    def unit(self, registry: Registry) -> Unit:
        own = registry.unit(self.constant.unit)
        if (self.power, self.decades) == (1, 0):
            return own
        scale = own.scale**self.power / scale_of(Fraction(10)) ** self.decades
        kind = own.kind if self.power == 1 else Kind.LINEAR
        unit = attrs.evolve(own, dimension=self.dimension, scale=scale, kind=kind, text="")
        return Namer(registry, [own]).name(unit)


@functools.lru_cache(maxsize=4096)
def matches(size: float) -> tuple[Match, ...]:
    """Return the constants that a number may stand for, the plainest first.

    It needs three of a constant's digits, which may be shifted, as in 981 cm/s². It may also be the
    inverse, twice or half of one, and with five digits its square or its root.
    """
    found = [Match(constant, 1, 1, 0) for constant in CONSTANTS if constant.value == size]
    found += [Match(constant, -1, 1, 0) for constant in CONSTANTS if 1 / constant.value == size]
    digits, log = len(known.digits(size)), math.log10(size)
    if digits >= 3:
        mantissas, forms = _by_mantissa()
        reach = known.ROUNDED / math.log(10)
        ends = (bisect.bisect(mantissas, log % 1 + way) for way in (-reach, reach))
        for own, constant, power, fold in forms[slice(*ends)]:
            match = Match(constant, power, fold, round(log - own))
            if match.decades % constant.step or (constant.often_converts and not match.is_plain):
                continue
            is_simple = abs(power) == 1 and fold == 1
            if is_simple or (not match.decades and (power == 1 or digits >= 5)):
                found.append(match)
    return tuple(sorted(dict.fromkeys(found), key=_oddness))


def _oddness(match: Match) -> tuple[bool, bool, int]:
    return not match.is_plain, match.power != 1, abs(match.decades)


@functools.cache
def _by_mantissa() -> tuple[list[float], list[tuple[float, Constant, Rational, float]]]:
    precise = (constant for constant in CONSTANTS if len(known.digits(constant.value)) >= 3)
    powers: tuple[Rational, ...] = (1, -1, 2, _HALF)
    forms = [
        (power * math.log10(fold * constant.value), constant, power, fold)
        for constant, power, fold in itertools.product(precise, powers, (1, 2, 0.5))
    ]
    forms.sort(key=lambda form: form[0] % 1)
    return [form[0] % 1 for form in forms], forms


def constant_of(number: float, unit: Unit) -> Constant | None:
    """Return the constant that this quantity equals, as 9.81 m/s² and 32.2 ft/s² equal gravity."""
    if not 0 < abs(number) < math.inf:
        return None
    size = _log_in_si(abs(number), unit)
    for constant in CONSTANTS:
        own = _unit(constant)
        gap = abs(size - _log_in_si(constant.value, own))
        if own.dimension == unit.dimension and gap <= _TOLERANCE:
            return constant
    return None


def _log_in_si(size: float, unit: Unit) -> float:
    return math.log(size) + known.logarithm(unit.scale)


@functools.cache
def _unit(constant: Constant) -> Unit:
    return _registry().unit(constant.unit)


_registry = functools.cache(Registry)
