"""Where a word of a unit ends, and which reading of it the rest of the text supports."""

import re
from collections.abc import Iterator

import attrs

from unitsentinel.base.errors import quote
from unitsentinel.units.doubts import doubt
from unitsentinel.units.lexicon import Lexicon, RefusedWordError, choice, either
from unitsentinel.units.printing import product_text
from unitsentinel.units.product import ONE, Product
from unitsentinel.units.scanning import Scanner, UnknownWordError
from unitsentinel.units.unit import Kind

# Any letter but π, which is a number, and the signs that act as letters.
LETTER = r"(?:[^\W\d_π⁰¹²³⁴⁵⁶⁷⁸⁹]|[°%‰℃℉☉$€£¥])"
WORD = re.compile(rf"{LETTER}(?:{LETTER}|[0-9_])*")
POWER_WORD = re.compile(r"[ _-]+(squared|cubed)(?![a-z0-9])", re.IGNORECASE | re.ASCII)

_NEXT_WORD = re.compile(rf"(?:\. ?|-| +)(?={LETTER})")
_INNER_END = re.compile(r"(?<![0-9_])[0-9]|_(?i:per|squared|cubed)(?![^_])")
_JOINER = re.compile(r"[ .-]+")
_MOST_WORDS = 6
LONGEST_NAME = 64
_FUSED_TAILS = ("mm", "cm", "m", "s", "h", "hr", "d", "day", "K", "kg", "L", "l", "mol", "sr")


@attrs.frozen(repr=False)
class _Hinted:
    """A message that ends with the nearest words. They are slow to find, and seldom shown."""

    text: str
    word: str
    lexicon: Lexicon

    def __str__(self) -> str:
        nearest = self.lexicon.nearest(self.word)
        return f"{self.text}; did you mean {either(nearest)}?" if nearest else self.text

    def __repr__(self) -> str:
        return repr(str(self))

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class Words:
    """Reads the words of one text, either as typed or with their case ignored."""

    def __init__(self, scanner: Scanner, lexicon: Lexicon, *, any_case: bool) -> None:
        self._scanner = scanner
        self._lexicon = lexicon
        self._any_case = any_case
        self._all_capitals = scanner.text.isupper()
        self._seen: list[tuple[str, int]] = []

    def take(self) -> tuple[Product, Product]:
        """word = the longest symbol or name at the cursor | symbol symbol, before a power below 0

        The second product is the one that an exponent applies to: `Wm-2` gives `W` and `m`.
        """
        scanner, start = self._scanner, self._scanner.at
        for end in self._ends():
            word = scanner.text[start:end]
            try:
                product = self._read(word, end)
            except RefusedWordError as refusal:
                raise scanner.error(f"{quote(word)} {refusal}") from None
            if product:
                if not self._lexicon.is_users(word):
                    self._seen.append((word, start))
                scanner.at = end
                return product
        word = match[0] if (match := scanner.peek(WORD)) else ""
        error = scanner.error(f"{quote(word)} is not a known unit")
        raise UnknownWordError(
            _Hinted(str(error), word, self._lexicon) if self._any_case else str(error)
        )

    def check_company(self, product: Product) -> None:
        """Refuse a symbol that the finished product puts in doubt."""
        for word, start in self._seen:
            if readings := doubt(word, product):
                raise self._scanner.error(f"{quote(word)} could be {readings}", start)

    def _ends(self) -> Iterator[int]:
        """The places where the word at the cursor may end, the farthest first."""
        text, start = self._scanner.text, self._scanner.at
        ends, at = [], start
        for _ in range(_MOST_WORDS):
            if run := WORD.match(text, at):
                ends += [inner.start() for inner in _INNER_END.finditer(text, at, run.end())]
                ends.append(run.end())
            joiner = run and _NEXT_WORD.match(text, run.end())
            if not joiner:
                break
            at = joiner.end()
        return (end for end in reversed(ends) if end - start <= LONGEST_NAME)

    def _read(self, word: str, end: int) -> tuple[Product, Product] | None:
        if _JOINER.search(word):
            product = self._lexicon.as_typed(word)
            return (ONE, product) if product and not self._falls_apart(word, product, end) else None
        product = self._lexicon.as_typed(word)
        is_fused = word in self._lexicon.catalog.fused
        if (product is None or is_fused) and (pair := self._unfused(word, end, product)):
            return pair
        if self._any_case:
            product = self._in_any_case(word, end)
        elif product and self._all_capitals and not self._stands_as_typed(word, end):
            raise UnknownWordError(word)
        return (ONE, product) if product else None

    def _falls_apart(self, words: str, joined: Product, end: int) -> bool:
        """Whether a power belongs to the last word alone: `watt hour-1`, but not `deg C-1`."""
        sole = joined.sole_atom
        is_raised = self._scanner.exponent_at(end) or POWER_WORD.match(self._scanner.text, end)
        if not is_raised or (sole and sole.unit.kind is not Kind.LINEAR):
            return False
        try:
            return all(map(self._lexicon.as_typed, _JOINER.split(words)))
        except RefusedWordError:
            return False

    def _unfused(
        self, word: str, end: int, whole: Product | None
    ) -> tuple[Product, Product] | None:
        """Two symbols that were run together before a power, unless they also make one."""
        power = self._scanner.exponent_at(end)
        if not power or (power > 0 and (whole is None or whole.sole_atom)):
            return None
        catalog = self._lexicon.catalog
        for tail in _FUSED_TAILS:
            head = word.removesuffix(tail)
            if head != word and head in catalog.everyday:
                entries = filter(None, map(catalog.by_symbol, (head, tail)))
                first, last = map(self._lexicon.product, entries)
                if whole is None:
                    return first, last
                readings = product_text(first * last**power), product_text(whole**power)
                raise RefusedWordError(f"with this exponent could be {either(readings)}")
        return None

    def _is_whole_text(self, end: int) -> bool:
        return self._scanner.at == self._scanner.start and end == len(self._scanner.text)

    def _stands_as_typed(self, word: str, end: int) -> bool:
        """Whether a valid word in a text of capitals is to be believed: `S` is, `M/S` is not."""
        rivals = self._lexicon.everyday_rivals(word)
        if not rivals or not self._is_whole_text(end):
            return not rivals
        entry = self._lexicon.catalog.by_symbol(word)
        if entry and entry.prefix:
            raise RefusedWordError(choice([*rivals, entry]))
        return True

    def _in_any_case(self, word: str, end: int) -> Product | None:
        scanner = self._scanner
        catalog = self._lexicon.catalog
        if word.isupper() and scanner.at == scanner.start and scanner.text[end:].startswith("/"):
            # A time is rarely a numerator, so `US/CM` is as likely to be a conductivity.
            entries = dict.fromkeys(entry for _, entry in catalog.recased(word))
            rows = {entry.row for entry in entries}
            if {"second", "siemens"} <= rows or {"hour", "henry"} <= rows:
                raise RefusedWordError(choice(entries))
        trust_capitals = not self._all_capitals or self._is_whole_text(end)
        product = self._lexicon.in_any_case(word, trust_capitals=trust_capitals)
        for symbol, entry in catalog.recased(word):
            if symbol in catalog.fused and product == self._lexicon.product(entry):
                # `MS-1` and `KG/MS` are in as much doubt as `ms-1` and `kg/ms`.
                self._unfused(symbol, end, product)
                self._seen.append((symbol, scanner.at))
        return product
