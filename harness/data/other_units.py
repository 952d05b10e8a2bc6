"""The units that a model may have been trained in, where a table has a column in another."""

from fractions import Fraction

from harness.data.units import conversion, is_convertible, read_unit
from harness.fixed.exact import Line
from unitsentinel.units.unit import Unit

_USUAL = (
    ("degC", "degF", "K"),
    ("Pa", "hPa", "kPa", "MPa", "bar", "psi", "mmHg"),
    ("mm", "cm", "m", "km", "inch", "ft", "mile"),
    ("m/s", "km/h", "mph", "knot"),
    ("m/s^2", "g_n"),
    ("gram", "kg", "lb"),
    ("ms", "s", "minute", "hour", "day"),
)
_TEMPERATURES = (("degF", "degC"), ("degC", "degF"), ("K", "degC"), ("degC", "K"))


def _factors(*sizes: int) -> dict[str, Line]:
    ups = {f"multiplied by {it:,}": Line(Fraction(it)) for it in sizes}
    return ups | {f"divided by {it:,}": Line(Fraction(1, it)) for it in sizes}


ROUGH_FACTORS = _factors(2, 3, 4, 6, 10, 30)
"""One of these is near the factor of most units that `conversions` does not know."""


def conversions(unit: Unit | None) -> dict[str, Line]:
    """Return the likely conversions of a column in this unit, or in none, by their words."""
    prefixes = _factors(100, 1000)
    if unit is None:
        pairs = (map(read_unit, it) for it in _TEMPERATURES)
        return prefixes | {f"converted from {a} to {b}": conversion(a, b) for a, b in pairs}
    usual = (read_unit(it) for family in _USUAL for it in family)
    lines = {f"converted to {it}": conversion(unit, it) for it in usual if is_convertible(unit, it)}
    if not any(it.offset for it in lines.values()):
        lines |= {words: it for words, it in prefixes.items() if it not in lines.values()}
    return {words: it for words, it in lines.items() if it != Line()}
