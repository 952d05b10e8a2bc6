"""Converting a number from one unit to another, exactly where that is possible."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction

from unitsentinel.base.errors import UnitError, quote
from unitsentinel.units.naming import describe
from unitsentinel.units.unit import Kind, Unit

MAX_DECIMAL_DIGITS = 10_000

_KINDS = {Kind.ABSOLUTE: "an absolute temperature", Kind.DIFFERENCE: "a temperature difference"}


def convert_value(value: object, source: Unit, target: Unit) -> Fraction | float:
    """A number of `source` as a number of `target`.

    The result is a `Fraction`, unless π or a root is involved or the value is not finite.
    A float is read as its shortest decimal, so 0.1 is one tenth.
    """
    failure = f"cannot convert {source} to {target}"
    if source.dimension != target.dimension:
        ours, theirs = describe(source.dimension), describe(target.dimension)
        raise UnitError(f"{failure}: one is {ours} and the other is {theirs}")
    if source.kind is not target.kind:
        ours, theirs = _KINDS[source.kind], _KINDS[target.kind]
        raise UnitError(f"{failure}: one is {ours} and the other is {theirs}")
    number = _exact(value, failure)
    if isinstance(number, float):
        return number
    parts = [(number, source.scale / target.scale)]
    if source.offset != target.offset:
        parts.append((source.offset - target.offset, target.scale**-1))
    total = sum((amount * scale.approximation() for amount, scale in parts), Fraction(0))
    is_exact = all(scale.as_fraction() is not None for _, scale in parts)
    try:
        return total if is_exact else float(total)
    except OverflowError:
        raise UnitError(f"{failure}: the result is too large for a float") from None


def _exact(value: object, failure: str) -> Fraction | float:
    """The value as a fraction, or as a float if it is infinite or not a number."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        raise UnitError(f"{failure}: {quote(value)} is not a real number")
    if isinstance(value, numbers.Rational):
        try:
            return Fraction(int(value.numerator), int(value.denominator))
        except TypeError:
            raise UnitError(f"{failure}: {quote(value)} is not a plain number") from None
    try:
        decimal = Decimal(str(value))
    except ArithmeticError:
        decimal = Decimal(repr(float(value)))
    if not decimal.is_finite():
        return math.nan if decimal.is_nan() else float(decimal)
    if max(abs(decimal.adjusted()), len(decimal.as_tuple().digits)) > MAX_DECIMAL_DIGITS:
        raise UnitError(f"{failure}: a value may have at most {MAX_DECIMAL_DIGITS} digits")
    return Fraction(decimal)
