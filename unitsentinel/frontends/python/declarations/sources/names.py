"""Units at the end of a name or a key, as in `speed_kph` and `df["temp_degC"]`."""

import ast
import functools
import re
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.sources import vocabulary
from unitsentinel.frontends.python.declarations.sources.interface import (
    Assignment,
    UnitSource,
    gives_a_number,
    may_be_quantity,
)
from unitsentinel.frontends.python.declarations.specs import Quantity, Spec
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import parameters
from unitsentinel.ir.quantity_objects import difference_of
from unitsentinel.ir.values import Provenance
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind

_SPELLINGS = {
    "km/h": "kph kmh kmph",
    "mph": "mph",
    "m/s": "mps",
    "knot": "knots kts",
    "ns": "nanoseconds nanos",
    "us": "microseconds micros usec",
    "ms": "milliseconds millis msec",
    "s": "seconds secs",
    "min": "minutes",
    "h": "hours hrs",
    "m": "meters metres",
    "km": "km kilometers kilometres",
    "cm": "cm",
    "mm": "mm",
    "ft": "feet",
    "inch": "inches",
    "mile": "miles",
    "kg": "kg kilograms",
    "g": "grams",
    "lb": "lbs",
    "degC": "degc celsius",
    "degF": "degf fahrenheit",
    "K": "kelvin",
    "rad": "radians",
    "deg": "degrees",
    "hPa": "hpa",
    "kPa": "kpa",
    "mbar": "mbar",
    "Hz": "hz",
    "kHz": "khz",
    "rpm": "rpm",
    "W": "watts",
    "kW": "kw",
    "kWh": "kwh",
    "V": "volts",
    "%": "percent",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_BY_CASE = "Wh kWh MWh GWh kW MW GW kJ MJ hPa kPa MPa kN kHz MHz mV mA".split()
"""These are read as they are written, since `mw` may be milliwatts or megawatts."""
_TIME = "time|timeout|delay|duration|interval|period|latency|elapsed|uptime|dt|sleep|wait|ttl"
_LENGTH = "length|height|width|depth|distance|dist|altitude|alt|elevation|radius|diameter"
_ANGLE = (
    "angle|lat|lon|latitude|longitude|azimuth|zenith|heading|bearing|yaw|pitch|roll|theta|tilt"
    "|altitude|elevation|declination|inclination|incidence|slope|phase|phi|alpha|beta|direction"
)
_GIVING = re.compile(
    rf"(?:^|_)(?:to|as|in|get|speed|temp|temperature|pressure|{_TIME}|{_LENGTH}|{_ANGLE})_[^_]+$"
)
"""The name of a function that ends in its result's unit. `read_rpm` may well take that unit."""
_WITH_A_WORD = {
    "ms": ("ms", _TIME),
    "us": ("us", _TIME),
    "ns": ("ns", _TIME),
    "s": ("s", _TIME),
    "sec": ("s", _TIME),
    "days": ("day", f"{_TIME}|age"),
    "m": ("m", _LENGTH),
    "ft": ("ft", _LENGTH),
    "deg": ("deg", _ANGLE),
    "rad": ("rad", _ANGLE),
    "c": ("degC", "temp|temperature"),
    "f": ("degF", "temp|temperature"),
    "k": ("K", "temp|temperature"),
    "pa": ("Pa", "pressure"),
    "psi": ("psi", "pressure"),
}
"""Endings that are a unit only after one of some words: `timeout_ms` is, and `wind_ms` is not."""
_ALTERING = frozenset(
    """
    per by from of a sq square squared cubic inv log ln var is has use show convert round parse
    format set add with g l w j n m mg ug mol
    """.split()
)
_SHORT_ALONE = ("mm", "cm", "kw", "km")
"""Alone, these are more often a month, a colour map, keywords or a model."""


@functools.lru_cache(maxsize=4096)
def unit_of(name: str) -> str | None:
    """Return the unit that a name ends in, unless the words before it may change its meaning."""
    stem, _, ending = name.rpartition("_")
    if ending in _BY_CASE and stem:
        return ending if unit_of(f"{stem}_kwh") else None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[\W_]+", " ", name).lower()
    *before, last = re.sub(r"deg ([cf])$", r"deg\1", spaced).split() or [""]
    is_compound = bool(before) and (before[-1] in _UNITS or before[-1][-1].isdigit())
    if is_compound or not _ALTERING.isdisjoint(before) or (not before and last in _SHORT_ALONE):
        return None
    if last in _WITH_A_WORD:
        unit, words = _WITH_A_WORD[last]
        return unit if before and re.fullmatch(words, before[-1]) else None
    may_be_heat = last == "degrees" and (not before or vocabulary.is_about_heat(name))
    return None if may_be_heat else _UNITS.get(last)


class Names(UnitSource):
    """It answers `everywhere`, or else only in a project that sets `names = true`."""

    def __init__(self, registry: Registry, *, everywhere: bool) -> None:
        self._registry, self._everywhere = registry, everywhere

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        source, scope = function.source, function.scope
        given = parameters(function.arguments)
        specs = {it.arg: self.entry(it.arg, At(source, it), scope) for it in given}
        if _GIVING.search(function.own_name) and gives_a_number(function):
            specs["return"] = self._spec(function.own_name, function.site, scope)
        return {name: it for name, it in specs.items() if it}

    def variable(self, statement: At, scope: Scope) -> Spec | None:
        node = statement.node
        if not isinstance(node, Assignment) or not may_be_quantity(node.value):
            return None
        target = node.targets[-1] if isinstance(node, ast.Assign) else node.target
        return self.entry(name_in(target), At(statement.source, target), scope)

    def entry(self, name: str, site: At, scope: Scope) -> Quantity | None:
        """Return the unit of a variable, an attribute or a key, unless that may be a factor."""
        is_quantity = unit_of(name) and not (_is_factor(name) or _is_flag(name))
        return self._spec(name, site, scope) if is_quantity else None

    def _spec(self, name: str, site: At, scope: Scope) -> Quantity | None:
        text = unit_of(name)
        if text is None or not (self._everywhere or scope.imports.reads_names()):
            return None
        unit = self._registry.unit(text)
        kind = vocabulary.temperature_kind(name, "", has_offset=bool(unit.offset))
        is_open = unit.kind is Kind.ABSOLUTE and kind is None
        other_kind = difference_of(unit, self._registry) if is_open else None
        provenance = Provenance("named", site, other_kind, is_a_name=True)
        return Quantity(unit, False, site, provenance=provenance)


def _is_factor(name: str) -> bool:
    """Return whether it is named like a conversion, as `TO_MPS`, `HOURS` and `feet_in_km` are."""
    words = vocabulary.words_of(name).split()
    is_alone = name.isupper() and not words[1:]
    return is_alone or "to" in words or (words[1:2] == ["in"] and words[0] in _UNITS)


def _is_flag(name: str) -> bool:
    """Return whether it is named like a choice of unit, as `in_feet` is."""
    return vocabulary.words_of(name).split()[:-1] == ["in"]


def name_in(node: ast.AST) -> str:
    """Return the name of a variable or an attribute, or a key that is written out."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
            return name
    return ""
