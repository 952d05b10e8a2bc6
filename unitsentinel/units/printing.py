"""Products as text, in the way that people print units."""

from collections.abc import Container, Iterable
from fractions import Fraction

from unitsentinel.units.dimension import Rational
from unitsentinel.units.factoring import MAX_SIGNIFICANT_DIGITS
from unitsentinel.units.product import Atom, Product
from unitsentinel.units.scale import PI, Scale
from unitsentinel.units.unit import Kind, Unit

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TOO_LONG = 10**MAX_SIGNIFICANT_DIGITS
_BASE_SYMBOLS = (("kg", 1), ("m", 0), ("s", 2), ("A", 3), ("K", 4), ("mol", 5), ("cd", 6))


def product_text(product: Product, spelled_out: Container[Atom] = ()) -> str:
    """A product in symbols, but for the atoms that are to be spelled out."""
    words = [
        (atom.name if atom in spelled_out else atom.symbol, power) for atom, power in product.terms
    ]
    text = quotient_text(words, product.factor, product.factor_below)
    return text if product.offset is None else _shifted(text, product.offset)


def si_text(unit: Unit) -> str:
    """Any unit as a factor times SI base units. No registry reads this in another way."""
    if unit.kind is Kind.DIFFERENCE:
        return quotient_text([("ΔK", 1)], unit.scale)
    words = [(symbol, unit.dimension[axis]) for symbol, axis in _BASE_SYMBOLS]
    text = quotient_text(words, unit.scale)
    return _shifted(text, unit.offset) if unit.offset else text


def quotient_text(
    words: Iterable[tuple[str, Rational]], factor: Scale, factor_below: bool = False
) -> str:
    """Powers of words around one slash, as in `kg/(m²·s)`, with a factor."""
    raised: list[str] = []
    lowered: list[str] = []
    for word, power in words:
        if power > 0:
            raised.append(_raised(word, power))
        elif power:
            lowered.append(_raised(word, -power))
    above, below = "·".join(raised), "·".join(lowered)
    if factor.powers and factor_below and below:
        below = f"{_scale_text(factor**-1)} {below}"
    elif factor.powers:
        above = f"{_scale_text(factor)} {above}".rstrip()
    if "·" in below or " " in below:
        below = f"({below})"
    return (above or "1") + (f"/{below}" if below else "")


def _shifted(text: str, offset: Fraction) -> str:
    size = _decimal(abs(offset)) if offset else "0"
    return f"{text} @ {'-' * (offset < 0)}{size or abs(offset)} K"


def _raised(word: str, power: Rational) -> str:
    if power.denominator != 1:
        return f"{word}^({power})"
    return word if power == 1 else word + str(power).translate(_SUPERSCRIPTS)


def _scale_text(scale: Scale) -> str:
    """A scale in numbers that are each short enough to be factored again."""
    whole, rest = scale.split()
    number = _decimal(whole)
    if number is None and max(whole.numerator, whole.denominator) < _TOO_LONG:
        number = f"({whole})"
    if number is None:
        return _powers_text(scale.powers)
    if not rest:
        return number
    return _powers_text(rest) if whole == 1 else f"{number}·{_powers_text(rest)}"


def _powers_text(powers: Iterable[tuple[int, Rational]]) -> str:
    """Powers of primes and π. Roots of 2 and 5 are written as one root of 10."""
    by_base = dict(powers)
    if 2 in by_base and by_base[2] == by_base.get(5):
        by_base[10] = by_base.pop(2)
        del by_base[5]
    return "·".join(
        _raised("π" if base == PI else str(base), power) for base, power in by_base.items()
    )


def _decimal(number: Fraction) -> str | None:
    """A positive number as a short, exact decimal, if it has one."""
    places = number.denominator.bit_length()
    digits, remainder = divmod(number.numerator * 10**places, number.denominator)
    if remainder:
        return None
    exponent = -places
    while digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    if digits >= _TOO_LONG:
        return None
    text = str(digits)
    point = len(text) + exponent
    if exponent >= 0 and (point <= 6 or exponent <= 2):
        return text + "0" * exponent
    if exponent < 0 and point > -4:
        return f"{text[:point]}.{text[point:]}" if point > 0 else f"0.{'0' * -point}{text}"
    return f"{text[0]}.{text[1:]}".rstrip(".") + f"e{point - 1}"
