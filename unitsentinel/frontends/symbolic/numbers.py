"""Numbers in formulas, read as their authors meant them."""

import math
import numbers
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from unitsentinel.graph.parts import MAX_DIGITS

_SIMPLE_DENOMINATOR = 1000


def is_number(thing: object) -> bool:
    return isinstance(thing, numbers.Real | Decimal)


def exact(number: object) -> Fraction | None:
    """Return the number as a fraction short enough for a graph, or None.

    A float is the simple fraction that rounds to it (`1/3`), or else its shortest decimal.
    """
    if isinstance(number, numbers.Rational):
        fraction = Fraction(int(number.numerator), int(number.denominator))
    elif isinstance(number, numbers.Real | Decimal) and math.isfinite(number):
        if number and not float(number):
            return None
        fraction = _as_meant(number)
    else:
        return None
    return fraction if max(abs(fraction.numerator), fraction.denominator) < 10**MAX_DIGITS else None


def _as_meant(number: numbers.Real | Decimal) -> Fraction:
    # numpy's floats round, and print their shortest decimal, at their own precision.
    kind: Callable[..., object] = type(number) if hasattr(number, "dtype") else float
    simple = Fraction(float(number)).limit_denominator(_SIMPLE_DENOMINATOR)
    if kind(float(simple)) == kind(number):
        # At low precision several simple fractions round alike, so a shorter decimal wins.
        return min(simple, Fraction(str(kind(number))), key=lambda it: it.denominator)
    return Fraction(str(kind(number)))


def written(number: object) -> str:
    """Return the text of a constant."""
    if isinstance(number, numbers.Rational):
        # Through `Decimal`, as `str` refuses integers of thousands of digits.
        top, bottom = Decimal(int(number.numerator)), Decimal(int(number.denominator))
        return f"{top}" if bottom == 1 else f"{top}/{bottom}"
    return str(number)


def fits_any_unit(number: object) -> bool:
    """Zero, the infinities and NaN are the same in every unit."""
    return number in (0, math.inf, -math.inf) or number != number
