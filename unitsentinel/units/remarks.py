"""Words that would be read as factors of a product, and are more likely to be remarks.

A space multiplies, and most short words are some unit's symbol, so `kg N/ha` would hold a newton
and `in meters` an inch. Each is refused unless `*` or `·` shows that a product is meant.
"""

import re
from typing import NamedTuple

from unitsentinel.base.errors import quote
from unitsentinel.units.catalog import RemarkWords
from unitsentinel.units.dimension import BASES
from unitsentinel.units.lexicon import Lexicon
from unitsentinel.units.product import Atom, Product
from unitsentinel.units.scanning import Scanner
from unitsentinel.units.words import LETTER, WORD

_LETTERS = re.compile(rf"{LETTER}(?:{LETTER}|_)*")
_LOOSE_JOINER = re.compile(r" *|-|\. +")
_BRACKETED = re.compile(r"\[ *(\w+) *\]")
_QUALIFIED = re.compile(rf"({LETTER}+(?:[ _]{LETTER}+)?) *[(\[] *([A-Za-z][A-Za-z. ]*?) *[)\]]")
_INITIALS = re.compile(r"[a-z](?:\.[a-z])+(?![A-Za-z])\.?|[A-Z](?:\.[A-Z])+(?![A-Za-z])\.?")
_FORMULA = re.compile(r"(?:[A-Z][a-z]?[0-9]*+)++(?![^\W⁰¹²³⁴⁵⁶⁷⁸⁹])")
_ELEMENT = re.compile(r"[A-Z][a-z]?")
_ANOTHER_WORD = re.compile(rf" +(?!(?i:per|squared|cubed)\b)(?:{LETTER}|[0-9(\[])")
_FUSED_AMOUNT = re.compile(r"[pnµumkMGTP]?(?:g|t|mol)(?=[A-Z])")
_AMOUNTS = {
    tuple(power * (base == name) for base in BASES)
    for name, power in (("mass", 1), ("amount", 1), ("length", 3))
}
_SHARES = ("percent", "permille", "part_per_")
_OR_MULTIPLY = "or write `*` before it if it multiplies"


class _Factor(NamedTuple):
    product: Product
    end: int


class Remarks:
    """Checks each factor of one text. A registry with no table `remarks` refuses nothing."""

    def __init__(self, scanner: Scanner, lexicon: Lexicon) -> None:
        self._scanner, self._lexicon = scanner, lexicon
        self._words = lexicon.catalog.remarks
        self._factors: list[_Factor] = []
        self._divisors: list[tuple[str, int]] = []

    def qualified_name(self) -> Product | None:
        """Take a name whose first word follows in brackets: `gallon (US)` is the `US_gallon`."""
        if not self._words or not (match := self._scanner.peek(_QUALIFIED)):
            return None
        entry = self._lexicon.catalog.by_name(f"{match[2].replace('.', '')}_{match[1]}")
        if not entry or entry.prefix:
            return None
        self._scanner.at = match.end()
        return self._lexicon.product(entry)

    def before_factor(self) -> None:
        """Refuse what stands at the cursor, if it may be a remark on the factor before it."""
        if not (words := self._words):
            return
        scanner, previous = self._scanner, self._neighbour()
        if (atom := scanner.peek(_BRACKETED)) and atom[1] in words.bracketed:
            raise scanner.error(f"{quote(atom[0])} could be {words.bracketed[atom[1]]}")
        self._check_initials(follows_unit=previous is not None)
        self._check_fused_species(words)
        if previous is None:
            return
        if scanner.rest.startswith(("(", "[")):
            self._check_bracket()
        elif (word := scanner.peek(_LETTERS)) and not self._lexicon.is_users(word[0]):
            self._check_label(words, word, previous)
            self._check_species(words, previous)

    def after_word(self, start: int) -> None:
        """Refuse the word just taken, if it may only introduce the next."""
        scanner, words = self._scanner, self._words
        word, gap = scanner.text[start : scanner.at], scanner.peek(_ANOTHER_WORD)
        if not words or not gap or self._lexicon.is_users(word):
            return
        if word.lower() in words.english:
            cause = "an English word: leave it out"
        elif word in words.leading and start == scanner.start and not self._divides(gap.end() - 1):
            cause = "a prefix, a multiplier or a remark: write as in `km`, `1e6 m` or `m`"
        else:
            return
        raise scanner.error(f"{quote(word)} could be {cause}, or put `*` after a unit", start)

    def after_factor(self, factor: Product, start: int) -> None:
        """Note a factor, and refuse it if it restates or subdivides the last, as in `ft in`."""
        scanner, previous = self._scanner, self._neighbour(start)
        first, second = previous and previous.sole_atom, factor.sole_atom
        if self._words and first and second and first.unit.dimension == second.unit.dimension:
            raise scanner.error(
                f"`{first.symbol}` and `{second.symbol}` measure the same thing: "
                "keep the one that the values are in, or write `*` between them",
                start,
            )
        self._factors.append(_Factor(factor, scanner.at))

    def check_product(self, product: Product) -> None:
        """Refuse an element that is a unit only when it divides, if it does not."""
        for symbol, at in self._divisors:
            if any(atom.symbol == symbol and power > 0 for atom, power in product.terms):
                raise self._scanner.error(_substance(symbol), at)

    def _neighbour(self, start: int | None = None) -> Product | None:
        """The unit just before a factor, if no operator stands between them."""
        if not self._factors:
            return None
        scanner, last = self._scanner, self._factors[-1]
        at = scanner.at if start is None else start
        if last.end > at or not last.product.terms:
            return None
        return last.product if _LOOSE_JOINER.fullmatch(scanner.text, last.end, at) else None

    def _divides(self, at: int) -> bool:
        """Whether the word at a place has a negative exponent."""
        word = _LETTERS.match(self._scanner.text, at)
        return word is not None and (self._scanner.exponent_at(word.end()) or 0) < 0

    def _formula(self, words: RemarkWords, at: int) -> re.Match[str] | None:
        formula = _FORMULA.match(self._scanner.text, at)
        is_chemical = formula and words.elements.issuperset(_ELEMENT.findall(formula[0]))
        return formula if is_chemical else None

    def _check_fused_species(self, words: RemarkWords) -> None:
        """With its case ignored, `gCd` would be a gigacandela."""
        scanner, lexicon = self._scanner, self._lexicon
        amount, word = scanner.peek(_FUSED_AMOUNT), scanner.peek(WORD)
        if not (amount and word) or lexicon.is_users(word[0]) or lexicon.catalog.by_symbol(word[0]):
            return
        formula = self._formula(words, amount.end())
        if formula and not (formula[0] in words.divisors and self._divides(scanner.at)):
            raise scanner.error(_substance(formula[0]), amount.end())

    def _check_initials(self, *, follows_unit: bool) -> None:
        """`m.s-1` and `N.m` are products. `w.e.` and `m.s.l` are abbreviations."""
        scanner = self._scanner
        if not (initials := scanner.peek(_INITIALS)) or scanner.exponent_at(initials.end()):
            return
        if follows_unit or initials[0].count(".") > 1:
            raise scanner.error(
                f"{quote(initials[0])} looks like an abbreviation: leave out a remark, "
                "write a unit with no dots, or write `*` between factors"
            )

    def _check_bracket(self) -> None:
        """`J (kg K)-1` and `(kg)(m)` are products. `bar (g)` is not."""
        scanner, depth = self._scanner, 0
        if scanner.text[scanner.at - 1] == ")":
            return
        for end, mark in enumerate(scanner.rest, scanner.at + 1):
            depth += (mark in "([") - (mark in ")]")
            if not depth:
                if scanner.exponent_at(end) is None:
                    raise scanner.error(
                        f"{quote(scanner.text[scanner.at : end])} looks like a remark: leave it "
                        f"out unless it changes the unit's size, {_OR_MULTIPLY}"
                    )
                return

    def _check_species(self, words: RemarkWords, previous: Product) -> None:
        """A substance follows its amount, as in `mg P/L`, or the whole, as in `kg ha-1 N`."""
        scanner = self._scanner
        if not (formula := self._formula(words, scanner.at)):
            return
        ends_rate = previous.terms[-1][1] < 0 and not scanner.exponent_at(formula.end())
        candidates = [factor.product for factor in self._factors] if ends_rate else [previous]
        if any(map(_is_amount, candidates)):
            if (symbol := formula[0].rstrip("0123456789")) not in words.divisors:
                raise scanner.error(_substance(formula[0]))
            self._divisors.append((symbol, scanner.at))

    def _check_label(self, words: RemarkWords, word: re.Match[str], previous: Product) -> None:
        if self._scanner.exponent_at(word.end()):
            return
        for row, labels in words.labels.items():
            if word[0] in labels and (row == "any" or self._measures(row, previous)):
                raise self._scanner.error(
                    f"{quote(word[0])} could be a label or a direction: leave it out unless it "
                    f"changes the unit's size or sign, {_OR_MULTIPLY}"
                )

    def _measures(self, row: str, product: Product) -> bool:
        sample = self._lexicon.as_typed(row)
        return sample is not None and sample.unit().dimension == product.unit().dimension


def _substance(formula: str) -> str:
    return f"{quote(formula)} could name the substance: leave it out, {_OR_MULTIPLY}"


def _is_amount(factor: Product) -> bool:
    """Whether it is a mass, a number of moles, a volume, or a share such as `ppm`."""
    return any(
        _is_share(atom) or tuple(it * power for it in atom.unit.dimension) in _AMOUNTS
        for atom, power in factor.terms
        if power > 0
    )


def _is_share(atom: Atom) -> bool:
    return atom.name.startswith(_SHARES)
