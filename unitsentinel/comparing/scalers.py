"""The constants of a fitted scaler, which exporters write in several ways and round."""

from decimal import Context
from fractions import Fraction
from typing import NamedTuple

_ROUNDING = Fraction(1, 2**20)
"""How far, relatively, a few operations on float32 may stray."""
_FEWEST_DIGITS, _MOST_DIGITS = 4, 12


class Scaler(NamedTuple):
    """The map `x * gain + offset`."""

    gain: Fraction
    offset: Fraction

    @classmethod
    def read(cls, text: str) -> "Scaler":
        return cls(*map(Fraction, text.split()))

    def is_near(self, other: "Scaler") -> bool:
        """An offset near zero may be what is left of a subtraction, so it has a floor."""
        gain = max(abs(self.gain), abs(other.gain))
        offset = max(abs(self.offset), abs(other.offset), min(gain, Fraction(1)))
        return (
            abs(self.gain - other.gain) <= gain * _ROUNDING
            and abs(self.offset - other.offset) <= offset * _ROUNDING
        )

    def constants(self, digits: int = _FEWEST_DIGITS) -> tuple[str, str]:
        if not self.gain:
            return "gain 0", f"offset {_shown(self.offset, digits)}"
        mean, spread = -self.offset / self.gain, 1 / self.gain
        return f"mean {_shown(mean, digits)}", f"spread {_shown(spread, digits)}"


def contrast(ours: Scaler, theirs: Scaler) -> tuple[str, str]:
    """Describe both scalers, with enough digits to tell them apart."""
    digits = _FEWEST_DIGITS
    while digits < _MOST_DIGITS and ours.constants(digits) == theirs.constants(digits):
        digits += 1
    second = theirs.constants(digits)
    if ours.gain and theirs.gain:
        second = second[0].partition(" ")[2], second[1].partition(" ")[2]
    return " and ".join(ours.constants(digits)), " and ".join(second)


def _shown(number: Fraction, digits: int) -> str:
    rounded = Context(prec=digits).divide(number.numerator, number.denominator).normalize()
    return f"{rounded:f}" if -7 < rounded.adjusted() < 12 else f"{rounded:e}"
