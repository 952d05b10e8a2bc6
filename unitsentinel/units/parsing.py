"""The grammar of a unit. Each method's docstring is its rule."""

import re
from fractions import Fraction

import attrs

from unitsentinel.base.errors import UnitError, quote
from unitsentinel.units.catalog import name_key
from unitsentinel.units.dimension import (
    MAX_DENOMINATOR,
    MAX_NUMERATOR,
    TEMPERATURE,
    Rational,
    are_bounded,
)
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.lexicon import Lexicon, either
from unitsentinel.units.printing import product_text
from unitsentinel.units.product import ONE, Product
from unitsentinel.units.remarks import Remarks
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.scanning import MAX_DIGITS, Scanner, UnknownWordError
from unitsentinel.units.unit import Kind, Unit
from unitsentinel.units.words import POWER_WORD, WORD, Words

MAX_NESTING = 16

_HALF = Fraction(1, 2)
_POWER_BEFORE: dict[str, Rational] = {
    "square": 2,
    "sq": 2,
    "cubic": 3,
    "cu": 3,
    "reciprocal": -1,
    "inverse": -1,
    "sqrt": _HALF,
    "root": _HALF,
    "√": _HALF,
}
_POWER_AFTER = {"squared": 2, "cubed": 3}
KEYWORDS = frozenset({"per", "delta", *_POWER_BEFORE, *_POWER_AFTER})

_CASELESS = re.IGNORECASE | re.ASCII
_BEFORE = re.compile(rf"({'|'.join(_POWER_BEFORE)})(?:\. ?|[ _-]+|(?<=√)|(?=\())", _CASELESS)
_DELTA = re.compile(r"Δ[ _]?|delta[ _-]+", _CASELESS)
_DIVIDE = re.compile(r"\.? */ *|[ _-]*(?<![a-z])(per)(?:[ _-]+|(?=\())", _CASELESS)
_PER_NAME = re.compile(r"per[ _-](?:cent|mil|mille)(?![a-z])", _CASELESS)
_JOINED_PER = re.compile(r"[_-]per[_-]", _CASELESS)
_IDENTIFIER = re.compile(rf"(?<![_-]){WORD.pattern}(?:-{WORD.pattern})*")
_TIMES = re.compile(r" *[*·] *| *\.(?![0-9]|$) *")
_HYPHEN = re.compile(r"-(?=[^\W\d]|[°%(])")
_BESIDE = re.compile(r" *(?=[^\W_]|[°%‰℃℉$€£¥√(\[])")
_SPELLED_OUT = re.compile(r" +(?=[a-z]{4})")
_DIGIT = re.compile(r"[0-9]")
_OPEN = re.compile(r"([(\[]) *")
_CLOSE = {"(": re.compile(r"\.? *\)"), "[": re.compile(r"\.? *\]")}
_PI = re.compile("π")
_AT = re.compile(r" *@ *([+-]?)")
_SLASH = re.compile("/")
_KELVINS = re.compile(r" *K")
_STARRED_TEN = re.compile(r"10\*([0-9]+)(?=/|$)")


def parse(text: str, lexicon: Lexicon, *, as_typed_only: bool = False) -> Product:
    """Read a text by the customary tables, or as typed, or else with its case ignored."""
    scanner = Scanner(text)
    whole, catalog = scanner.rest, lexicon.catalog
    if not lexicon.is_users(whole):
        if whole in catalog.refused_alone:
            raise scanner.error(f"{quote(whole)} {catalog.refused_alone[whole]}")
        if customary := catalog.marks.get(whole) or catalog.phrases.get(name_key(whole)):
            scanner = Scanner(customary)
    try:
        return _Parser(scanner, lexicon, any_case=False).unit()
    except UnknownWordError:
        if as_typed_only:
            raise
    try:
        return _Parser(Scanner(text), lexicon, any_case=True).unit()
    except UnknownWordError as error:
        raise UnitError(*error.args) from None


def broken_limit(unit: Unit) -> str | None:
    """Why a unit is too large to work with, if it is."""
    if not are_bounded(unit.dimension):
        return (
            f"a dimension's exponent may have a numerator of at most {MAX_NUMERATOR}"
            f" and a denominator of at most {MAX_DENOMINATOR}"
        )
    if not unit.scale.is_bounded:
        return "its scale is too large, too small or too intricate to write out"
    if max(-unit.offset.numerator, *unit.offset.as_integer_ratio()) >= 10**MAX_DIGITS:
        return f"an offset may have at most {MAX_DIGITS} digits"
    return None


class _Parser:
    def __init__(self, scanner: Scanner, lexicon: Lexicon, *, any_case: bool) -> None:
        self._scanner = scanner
        self._words = Words(scanner, lexicon, any_case=any_case)
        self._remarks = Remarks(scanner, lexicon)
        self._rows = lexicon.catalog.rows
        self._depth = 0
        self._seeks_identifiers = bool(_JOINED_PER.search(scanner.text))

    def unit(self) -> Product:
        """unit = quotient ["@" offset] ["."]"""
        scanner = self._scanner
        if not scanner.rest:
            raise scanner.error("it is empty; write `1` for a plain number")
        product = self._quotient()
        self._check_limits(product)
        if sign := scanner.take(_AT):
            product = attrs.evolve(product, offset=self._offset(product.unit(), sign[1]))
            self._check_limits(product)
        if scanner.rest not in ("", "."):
            scanner.at += len(scanner.rest) - len(scanner.rest.lstrip(" "))
            raise scanner.error(f"{quote(scanner.rest[0])} is not expected here")
        self._remarks.check_product(product)
        self._words.check_company(product)
        sole = product.sole_atom
        if sole and sole.unit.offset and product.factor != UNSCALED:
            unit = product.unit()
            step = product_text(Product(((sole.difference(), 1),), product.factor))
            shifted = f"{step} @ {unit.offset} K"
            raise scanner.error(f"a multiple of {sole.symbol} is {either([step, shifted])}", 0)
        return product

    def _check_limits(self, product: Product) -> None:
        if cause := broken_limit(product.unit()):
            raise self._scanner.error(cause, self._scanner.start)

    def _offset(self, step: Unit, sign: str) -> Fraction:
        """offset = [sign] number ["/" number] ["K"], in the unit before it unless "K" follows"""
        scanner = self._scanner
        if step.dimension != TEMPERATURE or step.offset:
            raise scanner.error("`@` must follow a temperature that has no offset yet")
        top = scanner.number()
        bottom = scanner.number() if scanner.take(_SLASH) else 1
        if top is None or not bottom:
            raise scanner.error("expected an offset, such as `273.15` or `45967/180 K`")
        size = 1 if scanner.take(_KELVINS) else step.scale.as_fraction()
        if size is None:
            raise scanner.error("an offset must be rational: give it in `K`")
        return (-top if sign == "-" else top) / bottom * size

    def _quotient(self) -> Product:
        """quotient = [product] {("/" | "per") denominator}

        Nothing may multiply after a division, unless only numbers were divided: `5/18*m/s`.
        """
        scanner = self._scanner
        leads = scanner.peek(_DIVIDE) and not scanner.peek(_PER_NAME)
        result = ONE if leads else self._product()
        while divide := scanner.take(_DIVIDE):
            above, below = result, self._denominator(result, in_words=bool(divide[1]))
            result = above * below**-1
            at = scanner.at
            if not scanner.peek(_DIVIDE) and self._multiplies():
                more = self._product()
                if above.terms or below.terms:
                    raise self._two_readings(above, below, more, at)
                result *= more
        return result

    def _denominator(self, above: Product, *, in_words: bool) -> Product:
        """denominator = [number] power {"-" power}

        After "per", further names that are spelled out join it: `joule per kilogram kelvin`.
        """
        scanner = self._scanner
        below = self._power()
        at = scanner.at
        if not below.terms and not scanner.peek(_DIVIDE) and self._beside():
            more = self._power()
            if not above.terms and not in_words and scanner.text[scanner.start] != "/":
                raise self._two_readings(above, below, more, at)
            below *= more
        while not scanner.peek(_DIVIDE) and (
            scanner.take(_HYPHEN) or (in_words and scanner.take(_SPELLED_OUT))
        ):
            below *= self._power()
        return below

    def _two_readings(self, above: Product, below: Product, more: Product, at: int) -> UnitError:
        readings = [above * (below * more) ** -1, above * below**-1 * more]
        for reading in readings:
            self._check_limits(Product(factor=reading.factor))
        choice = either(map(product_text, readings))
        return self._scanner.error(f"it could be {choice}; add parentheses", at)

    def _product(self) -> Product:
        """product = power {["*" | "·" | "." | "-" | " "] power}"""
        result = self._power()
        while not self._scanner.peek(_DIVIDE) and self._multiplies():
            result *= self._power()
        return result

    def _multiplies(self) -> bool:
        scanner = self._scanner
        if scanner.rest.startswith((".)", ".]")):
            return False
        return bool(scanner.take(_TIMES) or scanner.take(_HYPHEN) or self._beside())

    def _beside(self) -> bool:
        """Step to a factor that follows without an operator. A number may not: `m 2`."""
        if not self._scanner.take(_BESIDE):
            return False
        if self._scanner.peek(_DIGIT):
            raise self._scanner.error("write `^` before an exponent, or `*` before a factor")
        return True

    def _power(self) -> Product:
        """power = identifier | ("square" | "sqrt" | …) power | primary [exponent | "squared"]"""
        scanner, start = self._scanner, self._scanner.at
        self._remarks.before_factor()
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise scanner.error(f"a unit may be nested at most {MAX_NESTING} deep")
        if self._seeks_identifiers and (identifier := self._identifier()):
            result = identifier
        elif before := scanner.take(_BEFORE):
            result = self._power() ** _POWER_BEFORE[before[1].lower()]
        else:
            head, result = self._primary()
            power = scanner.exponent(bare=bool(result.terms))
            if power is None and (after := scanner.take(POWER_WORD)):
                power = _POWER_AFTER[after[1].lower()]
            result = result if power is None else result**power
            result = head * result if head.terms else result
        self._depth -= 1
        self._remarks.after_factor(result, start)
        return result

    def _identifier(self) -> Product | None:
        """identifier = quotient with "per" and only "_" or "-" between its words [exponent]

        It binds as one unit, so `kg/mile_per_hour` is what pint means by it.
        """
        scanner, text = self._scanner, self._scanner.text
        match = scanner.peek(_IDENTIFIER)
        if not match or not _JOINED_PER.search(match[0]):
            return None
        scanner.text, self._seeks_identifiers = text[: match.end()], False
        result = self._quotient()
        scanner.text, self._seeks_identifiers = text, True
        power = scanner.exponent(bare=True)
        if power is None:
            return result
        if not result.sole_atom and match[0] not in self._rows:
            raise scanner.error("the exponent could be on the last word or on all", match.end())
        return result**power

    def _primary(self) -> tuple[Product, Product]:
        """primary = "(" quotient ")" | number | "π" | ("Δ" | "delta") word | word

        An exponent applies to the second of the two products.
        """
        scanner = self._scanner
        if opened := scanner.take(_OPEN):
            inner = self._quotient()
            if not scanner.take(_CLOSE[opened[1]]):
                raise scanner.error(f"the {quote(opened[1])} is not closed", opened.start())
            return ONE, inner
        if scanner.take(_PI):
            return ONE, Product(factor=Scale(((PI, 1),)))
        if delta := scanner.take(_DELTA):
            head, degree = self._word()
            sole = degree.sole_atom
            if head.terms or not sole or sole.unit.kind is not Kind.ABSOLUTE:
                raise scanner.error("only a temperature has a `delta`", delta.start())
            return head, Product.of(sole.difference())
        number = self._number()
        return (ONE, number) if number else self._word()

    def _number(self) -> Product | None:
        """number, as the scanner has it; positive, and short enough to factor"""
        scanner, at = self._scanner, self._scanner.at
        if starred := scanner.peek(_STARRED_TEN):
            raise scanner.error(f"it could be a product or `10^{starred[1]}`")
        number = scanner.number()
        try:
            return None if number is None else Product(factor=scale_of(number))
        except UnitError as error:
            raise scanner.error(str(error), at) from None

    def _word(self) -> tuple[Product, Product]:
        """qualified name | word, with no bracket attached: `hour(s)` is no product"""
        scanner, start = self._scanner, self._scanner.at
        if qualified := self._remarks.qualified_name():
            return ONE, qualified
        if not scanner.peek(WORD):
            found = quote(scanner.rest[0]) if scanner.rest else "the end"
            raise scanner.error(f"expected a unit or a number, found {found}")
        pair = self._words.take()
        self._remarks.after_word(start)
        if scanner.peek(_OPEN):
            raise scanner.error("write `*` before the bracket if it multiplies")
        return pair
