"""Well-known physical constants, which a bare number may stand for."""

import functools
import math
from typing import NamedTuple

from unitsentinel.literals import known
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

_TOLERANCE = 5e-3
"""How far, relatively, a constant that is written to three digits may be from its value."""


class Constant(NamedTuple):
    name: str
    value: float
    unit: str


CONSTANTS = (
    Constant("standard gravity", 9.80665, "m/s^2"),
    Constant("the gravitational constant", 6.6743e-11, "m^3/(kg*s^2)"),
    Constant("the speed of light", 299792458.0, "m/s"),
    Constant("the Planck constant", 6.62607015e-34, "J*s"),
    Constant("the reduced Planck constant", 1.054571817e-34, "J*s"),
    Constant("the Boltzmann constant", 1.380649e-23, "J/K"),
    Constant("the Stefan-Boltzmann constant", 5.670374419e-8, "W/(m^2*K^4)"),
    Constant("the elementary charge", 1.602176634e-19, "A*s"),
    Constant("the Avogadro constant", 6.02214076e23, "1/mol"),
    Constant("the Faraday constant", 96485.33212, "A*s/mol"),
    Constant("the molar gas constant", 8.314462618, "J/(mol*K)"),
    Constant("the gas constant of dry air", 287.05, "J/(kg*K)"),
    Constant("the gas constant of water vapour", 461.5, "J/(kg*K)"),
    Constant("the specific heat of dry air", 1005.0, "J/(kg*K)"),
    Constant("the specific heat of water", 4184.0, "J/(kg*K)"),
    Constant("the density of air at 15 °C", 1.225, "kg/m^3"),
    Constant("the density of air at 20 °C", 1.204, "kg/m^3"),
    Constant("the density of water", 1000.0, "kg/m^3"),
    Constant("the density of sea water", 1025.0, "kg/m^3"),
    Constant("the speed of sound in air at 15 °C", 340.3, "m/s"),
    Constant("the speed of sound in air at 20 °C", 343.2, "m/s"),
    Constant("the standard atmosphere", 101325.0, "Pa"),
    Constant("the mean radius of the Earth", 6.371e6, "m"),
)


def constant_of(number: float, unit: Unit) -> Constant | None:
    """Return the constant that this quantity equals, as 9.81 m/s² and 32.2 ft/s² equal gravity."""
    if not 0 < abs(number) < math.inf:
        return None
    size = _log_in_si(abs(number), unit)
    for constant, own in _with_units():
        gap = abs(size - _log_in_si(constant.value, own))
        if own.dimension == unit.dimension and gap <= _TOLERANCE:
            return constant
    return None


def _log_in_si(size: float, unit: Unit) -> float:
    return math.log(size) + known.logarithm(unit.scale)


@functools.cache
def _with_units() -> list[tuple[Constant, Unit]]:
    registry = Registry()
    return [(constant, registry.unit(constant.unit)) for constant in CONSTANTS]
