"""What the words around a unit say about it: which quantity is meant, and which kind of it."""

import re

from unitsentinel.units.unit import Kind

_DURATION = (
    r"\w*time|duration|period|interval|age|elapsed|delay|timeout|wait|waiting|idle|day|night|shift"
    r"|hour|minute|t|dt"
)
_QUANTITIES = {
    "A": r"current|amperage|amp|i|i(?:in|out|sc|mp|max|load)",
    "B": "byte|size",
    "F": "capacitance",
    "G": "magnetic|field",
    "H": "inductance",
    "J": "energy|work|heat|enthalpy|joule|e",
    "K": "temperature|temp|kelvin|t|dt|tc|ts",
    "L": "volume|vol|capacity|litre|liter|fuel|tank|diesel|petrol|water|oil",
    "N": "force|thrust|weight|drag|lift|load|tension|newton|f",
    "S": "conductance",
    "T": "magnetic|field|induction",
    "V": r"voltage|potential|volt|v|u|v(?:in|out|oc|mp|max|ref|cc|dd|bat)",
    "W": "power|heat|load|watt|p",
    "bar": "pressure|stress|head|p|dp",
    "h": _DURATION,
    "min": _DURATION,
}
"""Symbols that are often something else, such as a size `N`, and the words that confirm each."""

_SIZES = frozenset("BFGHNST")
"""In a comment these most often name an array's axis, as in `x = x.mean(1)  # B`."""
_COUNTING = re.compile(r"\b(?:n|k|num|number|count|size|shape|dim|len|top|index|idx)\b|[^s]s$")
_LOWEST = re.compile(r"\b(?:min|minimum|lo|low|lower|lowest|least|floor|start|a)\b|min$")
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
        return bool(re.search(rf"\b(?:{_QUANTITIES[symbol]})s?\b", words_of(context)))
    return len(symbol) > 1 or symbol in _PLAIN_LETTERS


def needs_confirming(symbol: str) -> bool:
    """Return whether a bare symbol is a unit only beside some words."""
    return symbol in _QUANTITIES


def may_be_label(symbol: str, name: str) -> bool:
    """Return whether a comment's symbol may just stand for the name, as in `width = 3  # W`."""
    words = words_of(name)
    is_initial = any(it.startswith(symbol.lower()) for it in words.split())
    is_bound = symbol == "min" and _LOWEST.search(words)
    return bool(symbol in _SIZES or is_initial or is_bound or _COUNTING.search(words))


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
