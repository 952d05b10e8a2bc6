"""A cursor over the text of a unit, with its numbers, exponents and limits."""

import re
import unicodedata
from fractions import Fraction

from unitsentinel.base.errors import UnitError, quote
from unitsentinel.units.dimension import Rational, plain
from unitsentinel.units.scale import MAX_BITS, MAX_ROOT

MAX_LENGTH = 2000
MAX_DIGITS = 400
MAX_DECIMAL_EXPONENT = 999
MAX_POWER = MAX_BITS

# One character for one, so that columns stay true. The ohm, kelvin and ångström signs go by NFC.
_LOOKALIKES = str.maketrans(
    "−–‐‑⋅∙•×∗⁄∕÷μ∆º˚ℏ₀₂⊙\t\n\r\xa0\u2002\u2003\u2009\u200a\u202f",
    "----·····///µΔ°°ħ02☉" + " " * 9,
)
_FROM_SUPERSCRIPTS = str.maketrans("⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+-0123456789")
_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([+-]?[0-9]+))?")
_SIMPLE = r"[+-]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_MARKED_EXPONENT = re.compile(
    rf" *(?:\^|\*\*) *(?:[({{] *({_SIMPLE})(?: */ *([0-9]+))? *[)}}]|({_SIMPLE}))"
    r"|([⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+|-[⁰¹²³⁴⁵⁶⁷⁸⁹]+)"
)
_BARE_EXPONENT = re.compile(r"(?: ?-|\+)[0-9]+(?:\.[0-9]+)?|(?:[0-2]\.5|[1-9])(?!\.?[0-9])")
_LOOSE_DENOMINATOR = re.compile(r"/[0-9](?![0-9A-Za-z]|\.[0-9])")


class UnknownWordError(UnitError):
    """A word has no meaning as typed. It may have one in another case."""


class Scanner:
    """Takes pieces off the front of a text, and words the errors about it."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.at = 0
        if len(typed) > MAX_LENGTH:
            raise self.error(f"a unit may have at most {MAX_LENGTH} characters", MAX_LENGTH)
        self.text = unicodedata.normalize("NFC", typed).translate(_LOOKALIKES).rstrip(" ")
        self.start = self.at = len(self.text) - len(self.text.lstrip(" "))

    @property
    def rest(self) -> str:
        """What has not been taken yet."""
        return self.text[self.at :]

    def error(self, cause: str, at: int | None = None) -> UnitError:
        """An error that names the text, the column and the cause."""
        column = (self.at if at is None else at) + 1
        return UnitError(f"cannot read the unit {quote(self.typed)} at column {column}: {cause}")

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match at the cursor."""
        return pattern.match(self.text, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match at the cursor, and move past the match."""
        match = pattern.match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def number(self) -> Fraction | None:
        """number = digits ["." digits] [("e" | "E") [sign] digits]"""
        match = self.peek(_NUMBER)
        if not match:
            return None
        digits, exponent = self._decimal(match[1]), self._decimal(match[2] or "0")
        if max(exponent, -exponent) > MAX_DECIMAL_EXPONENT:
            raise self.error(f"a power of ten may be at most {MAX_DECIMAL_EXPONENT}")
        self.at = match.end()
        return digits * Fraction(10) ** int(exponent)

    def exponent(self, *, bare: bool) -> Rational | None:
        """exponent = ("^" | "**") (decimal | "(" decimal ["/" digits] ")") | superscript | bare

        bare = sign decimal | digit, which may follow a unit but not a number
        """
        if match := self.peek(_MARKED_EXPONENT):
            top = (match[1] or match[3] or match[4]).translate(_FROM_SUPERSCRIPTS)
            bottom = match[2] or "1"
        elif bare and (match := self.peek(_BARE_EXPONENT)):
            top, bottom = match[0], "1"
        else:
            return None
        divisor = self._decimal(bottom)
        if not divisor:
            raise self.error("an exponent divides by zero")
        power = self._decimal(top)
        if divisor != 1:
            power = Fraction(power, divisor)
        if max(power, -power) > MAX_POWER or power.denominator > MAX_ROOT:
            raise self.error(
                f"an exponent may be at most {MAX_POWER}, with a denominator of at most {MAX_ROOT}"
            )
        self.at = match.end()
        if match[0][-1] in "0123456789" and (loose := self.peek(_LOOSE_DENOMINATOR)):
            raise self.error(f"this could divide, or be the exponent `^({power}{loose[0]})`")
        return plain(power)

    def exponent_at(self, place: int) -> Rational | None:
        """The exponent that would follow a unit that ends at `place`."""
        before, self.at = self.at, place
        power = self.exponent(bare=True)
        self.at = before
        return power

    def _decimal(self, digits: str) -> Rational:
        if len(digits) > MAX_DIGITS:
            raise self.error(f"a number may have at most {MAX_DIGITS} digits")
        return Fraction(digits) if "." in digits else int(digits)
