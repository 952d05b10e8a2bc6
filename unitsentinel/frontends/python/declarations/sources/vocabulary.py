"""What the words around a unit say about it: which quantity is meant, and which kind of it."""

import re

from unitsentinel.units.unit import Kind

_QUANTITIES = {
    "A": "current amperage i",
    "B": "byte size",
    "F": "capacitance",
    "G": "magnetic field",
    "H": "inductance",
    "J": "energy work heat enthalpy e",
    "K": "temperature temp t dt tc ts",
    "L": "volume capacity",
    "N": "force thrust weight drag lift load tension f",
    "S": "conductance",
    "T": "magnetic field induction",
    "V": "voltage potential volt v u",
    "W": "power heat load watt p",
    "bar": "pressure stress head p dp",
    "h": "time duration period interval age elapsed t dt",
    "min": "time duration period interval delay timeout t dt",
}
"""Symbols that are often something else, such as a size `N`, and the words that confirm each."""

_PLAIN_LETTERS = frozenset("msg%°Ω-")
_HEAT = re.compile(r"temp|therm|\bheat|\bdew|bulb|boiling|melting|freezing|\bt[a-z]?\b")
_CHANGE = (
    r"(?:difference|diff|change|rise|drop|increase|decrease|increment|delta|step|offset|error"
    r"|uncertainty|deviation|tolerance|anomaly|range|depression|swing|lift|approach|glide)s?"
)
_IS_CHANGE = re.compile(
    rf"\btemp\w* {_CHANGE}\b|^(?:the |an? )?(?:\w+ )?{_CHANGE} (?:in|of|between) "
)
_MAY_BE_CHANGE = re.compile(
    rf"\b{_CHANGE}\b|\bd ?t|Δ|δ|superheat|subcool|above|below|excess|correction|coeff|\bbias|noise"
    r"|\beffect\b|adjustment|amplitude|spread|band\b|margin|\bgap|\bspan|hysteresis|accuracy"
    r"|precision|resolution|residual|variation|gradient|shift|drift|warming|\bgain|\bloss"
    r"|\b(?:std|sd|sigma|rmse|mae|eps|tol)\b"
)
_TEMPERATURE = re.compile(
    r"\btemp|\bdew ?point|(?:boiling|melting|freezing) point|\bt\b|^(?:celsius|fahrenheit|kelvin) $"
)


def words_of(name: str) -> str:
    """Return `wind speed` for `wind_speed` or `windSpeed`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", name).lower().strip()


def is_confirmed(symbol: str, context: str) -> bool:
    """Return whether a bare symbol is meant as a unit. `(N)` is one only beside a force."""
    if symbol in _QUANTITIES:
        words = {it.removesuffix("s") for it in words_of(context).split()}
        return not words.isdisjoint(it.removesuffix("s") for it in _QUANTITIES[symbol].split())
    return len(symbol) > 1 or symbol in _PLAIN_LETTERS


def is_about_heat(context: str) -> bool:
    """Return whether a `C` or a degree in this context is one of temperature."""
    return bool(_HEAT.search(words_of(context)))


def is_misleading(text: str, unit: str, context: str) -> bool:
    """Return whether a degree of temperature, a `g` of acceleration or `K m` is read as another."""
    context = context.lower()
    if "Km" in text and "W" in text:
        return True
    if unit == "deg":
        return "temperature" in context and "angle" not in context
    return "accel" in context and "g" in re.findall(r"[^\W\d]+", unit)


def temperature_kind(name: str, sentence: str, *, has_offset: bool) -> Kind | None:
    """Return the kind of temperature that is described, or None if the words leave it open.

    To read °C as a difference hides a missing `+ 273.15`, so that takes a word that suggests one.
    """
    label, text = words_of(name), sentence.lower()
    if _IS_CHANGE.search(text):
        return Kind.DIFFERENCE
    if _MAY_BE_CHANGE.search(label) or _MAY_BE_CHANGE.search(text):
        return None
    return Kind.ABSOLUTE if has_offset or _TEMPERATURE.search(f"{label} {text}") else None
