"""The names and texts that pint and astropy give units, read without importing either."""

import re

from unitsentinel.base.errors import UnitError
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

_BOTH = {"C": "coulomb", "F": "farad", "l": "L", "ml": "mL", "dl": "dL", "cl": "cL"}
_MEANINGS = {
    "astropy": _BOTH
    | {"AA": "Å", "AU": "au", "ct": "count", "dimensionless_unscaled": "1", "gal": "Gal"}
    | dict.fromkeys("D Debye debye Eh Pct hR kGal kph mb mbyte mlyr mph pbyte ua μa".split(), "?"),
    "pint": _BOTH
    | {"kt": "knot", "cycle": "rev", "fps": "ft/s"}
    | dict.fromkeys("AU Nm bps mb ua ut G Mx Oe gauss maxwell oersted".split(), "?"),
}
"""Where a library's word means something else than ours. `?` is for one that we do not have."""

_DIMENSIONS = {
    "1": "dimensionless angle",
    "m": "length",
    "kg": "mass",
    "s": "time",
    "A": "current electrical_current",
    "K": "temperature",
    "mol": "substance amount_of_substance",
    "m^2": "area",
    "m^3": "volume",
    "m/s": "speed velocity",
    "m/s^2": "acceleration",
    "Hz": "frequency",
    "N": "force",
    "Pa": "pressure stress",
    "J": "energy torque",
    "W": "power",
    "kg/m^3": "density mass_density",
    "1/m^3": "number_density",
    "coulomb": "charge electrical_charge",
    "V": "electric_potential electrical_potential",
    "ohm": "resistance electrical_resistance",
    "tesla": "magnetic_field magnetic_flux_density",
    "Pa*s": "viscosity dynamic_viscosity",
}
_SI_UNITS = {name: unit for unit, names in _DIMENSIONS.items() for name in names.split()}
_AMOUNT = re.compile(r"^\s*[-+]?[\d.]+(?:e[-+]?\d+)?\s*\*?\s*(?=[^\W\d]{2}|[^\W\de])")
"""pint reads the 3 of `3 mile` as a magnitude, where astropy makes it part of the unit."""
_WORD = re.compile(r"\[\w*\]|(?<![\d.])[^\W\d]+(?:\d[^\W\d]\w*)?")


def library_unit(library: str, text: str, registry: Registry) -> Unit | None:
    """Return what a unit's name or text means to a library, or None if that is not certain.

    A dimension, such as `[pressure]` or astropy's `speed`, gives its SI unit.
    """
    text = _AMOUNT.sub("", text) if library == "pint" else text
    dimension = _SI_UNITS.get(text.replace(" ", "_")) if library == "astropy" else None
    try:
        spelled = _WORD.sub(lambda it: _spelling(library, it[0], registry), text)
    except UnitError:
        spelled = "?"
    try:
        return registry.unit(dimension or spelled or "1")
    except UnitError:
        return None


def _spelling(library: str, word: str, registry: Registry) -> str:
    """The libraries mind case, so a word that we read only by ignoring its case is refused."""
    if word.startswith("["):
        return f"({_SI_UNITS.get(word[1:-1] or 'dimensionless', '?')})"
    if word in _MEANINGS[library]:
        return _MEANINGS[library][word]
    symbol = registry.unit(word).text
    return "?" if symbol != word and symbol.lower() == word.lower() else word
