"""The units of `scipy.constants.physical_constants`, which follow from the form of its keys."""

import re

from unitsentinel.frontends.python.domain.values import Text, Value, key_of, sequence
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run, no_rule

TABLE = "scipy.constants.physical_constants"

_UNITS = {
    "1": r".* (ratio|g factor|relative atomic mass)(?<!gyromag\. ratio)|.*fine-structure constant",
    "MeV": r".* in MeV|tau energy equivalent",
    "eV": r".* in eV|.*-electron volt relationship",
    "eV*s": r".* in eV s|Planck constant in eV/Hz",
    "eV/K": r".* in eV/K",
    "eV/T": r".* in eV/T",
    "Hz": r".* in Hz|.*-hertz relationship",
    "Hz/K": r".* in Hz/K",
    "Hz/T": r".* in Hz/T",
    "MHz/T": r".* in MHz/T",
    "K/T": r".* in K/T",
    "1/(s*T)": r".* gyromag\. ratio",
    "Da": r".* mass in u|.*-atomic mass unit relationship",
    "kg/mol": r".*molar mass.*",
    "kg": r".* mass|.*atomic mass (constant|unit)|.*-kilogram relationship",
    "J": r".* (energy equivalent|in J|energy)|electron volt|.*-joule relationship",
    "K": r"Planck temperature|.*-kelvin relationship",
    "1/m": r"Rydberg constant|.*-inverse meter relationship",
    "m": r".* (wavelength|radius|length)",
    "s": r".* time",
    "J/T": r".* mag\. mom\.|(Bohr|nuclear) magneton",
    "m/s": r"speed of light in vacuum|.* velocity",
    "m/s^2": r"standard acceleration of gravity",
    "m^2": r"Thomson cross section",
    "Pa": r"standard atmosphere|standard-state pressure",
    "coulomb": r"elementary charge",
    "coulomb/mol": r"Faraday constant",
    "coulomb/kg": r".* charge to mass quotient",
    "J*s": r"(reduced )?Planck constant",
    "J/K": r"Boltzmann constant",
    "J/(mol*K)": r"molar gas constant",
    "1/mol": r"Avogadro constant",
    "1/m^3": r"Loschmidt constant .*",
    "m^3/mol": r"molar volume of .*",
    "W/(m^2*K^4)": r"Stefan-Boltzmann constant",
    "m^3/(kg*s^2)": r"Newtonian constant of gravitation",
    "farad/m": r"vacuum electric permittivity|electric constant",
    "N/A^2": r"vacuum mag\. permeability|mag\. constant",
    "ohm": r"characteristic impedance of vacuum|.*von Klitzing constant",
    "Wb": r"mag\. flux quantum",
    "W*m^2": r"first radiation constant",
    "m*K": r"second radiation constant|Wien wavelength displacement law constant",
}


def unit_of(key: str) -> str | None:
    key = key.replace("magn.", "mag.")
    return next((unit for unit, keys in _UNITS.items() if re.fullmatch(keys, key)), None)


def constant(run: Run, key: Value, site: At) -> Value:
    name = key_of(key)
    unit = unit_of(name) if isinstance(name, str) and len(name) < 100 else None
    return (
        run.draft.constant(str(name), run.draft.registry.unit(unit), site)
        if unit
        else no_rule(site)
    )


def entry(run: Run, key: Value, site: At) -> Value:
    """Return a constant's value, the text of its unit, and its uncertainty, which is unknown."""
    return sequence([constant(run, key, site), Text(), no_rule(site)])
