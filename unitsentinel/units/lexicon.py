"""What one word means: as it was typed, or with its case ignored."""

from collections.abc import Callable, Iterable
from fractions import Fraction

from unitsentinel.units.catalog import Catalog, Entry, name_key
from unitsentinel.units.dimension import BASES, TEMPERATURE
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.product import ZERO, Atom, Product
from unitsentinel.units.scale import UNSCALED
from unitsentinel.units.unit import Kind, Unit


class RefusedWordError(Exception):
    """A word is known and may not be used. The message continues a sentence about it."""


class PendingUnitError(Exception):
    """A user's unit, the one argument, is needed before it has been resolved."""


def either(readings: Iterable[str]) -> str:
    """The phrase that offers a choice of readings."""
    *rest, last = (f"`{reading}`" for reading in readings)
    return f"{', '.join(rest)} or {last}" if rest else last


def choice(entries: Iterable[Entry]) -> str:
    """Why a word with these readings is refused."""
    return f"could be {either(sorted(entry.name for entry in entries))}"


class Lexicon:
    """The built-in words, evaluated on first use, and those of one user."""

    def __init__(self, catalog: Catalog, evaluate: Callable[[str], Product]) -> None:
        """`evaluate` reads the definition of a row, in built-in words alone."""
        self.catalog = catalog
        self._evaluate = evaluate
        self._products: dict[Entry, Product] = {}
        self._user_units: dict[str, Product | None] = {}
        self._user_names: dict[str, list[str]] = {}

    def declare(self, name: str, *, loosely: bool) -> None:
        """Announce a user's unit. `loosely` matches it as a name, and not only as a symbol."""
        self._user_units[name] = None
        if loosely:
            self._user_names.setdefault(name_key(name), []).append(name)

    def define(self, name: str, unit: Unit) -> None:
        """Give an announced unit its meaning."""
        self._user_units[name] = Product.of(Atom(name, name, unit))

    def as_typed(self, word: str) -> Product | None:
        """A symbol exactly, a name in lower case, or a name of several words in any case."""
        if word in self._user_units:
            return self._user_unit(word)
        if word in self.catalog.refused:
            raise RefusedWordError(self.catalog.refused[word])
        if reason := self.catalog.refused_names.get(name_key(word)):
            if name_key(word) not in self._user_names:
                raise RefusedWordError(reason)
        elif entry := self.catalog.by_symbol(word):
            return self.product(entry)
        if word.islower() or word in self.catalog.names or "_" in name_key(word):
            return self._named(word)
        return None

    def in_any_case(self, word: str, *, trust_capitals: bool) -> Product | None:
        """The everyday reading of a word, or else its only one.

        With `trust_capitals`, what is valid as typed is not given up lightly.
        """
        typed = self.as_typed(word)
        entry = None if self.is_users(word) else self.catalog.by_symbol(word)
        if entry is None:
            if product := typed or self._named(word):
                return product
            if reason := self.catalog.refusal_in_any_case(word):
                raise RefusedWordError(reason)
        elif trust_capitals and (word in self.catalog.everyday or word[0].islower()):
            return typed
        readings = self._recased(word, trust_capitals)
        if entry and word[1:].islower():
            readings[self.product(entry).unit()] = entry
        if readings and not entry and (spelled := self.catalog.other_prefix(word)):
            readings[self.product(spelled).unit()] = spelled
        if readings and word[0].isupper() and word[1:] == "ib":
            raise RefusedWordError(f"could be bits or bytes: write `{word[0]}iB` for bytes")
        if len(readings) > 1:
            raise RefusedWordError(choice(readings.values()))
        return self.product(*readings.values()) if readings else typed

    def everyday_rivals(self, word: str) -> list[Entry]:
        """The everyday units that a rare symbol might be in another case."""
        entry = self.catalog.by_symbol(word)
        if not entry or word in self.catalog.everyday or word in self._user_units:
            return []
        rivals = (e for symbol, e in self.catalog.recased(word) if symbol in self.catalog.everyday)
        return [rival for rival in dict.fromkeys(rivals) if rival != entry]

    def is_users(self, word: str) -> bool:
        """Whether the user gave this word its meaning."""
        return word in self._user_units

    def nearest(self, word: str) -> list[str]:
        """Up to three known words that resemble an unknown one."""
        import difflib

        catalog = self.catalog
        known = [*catalog.names, *catalog.symbols, *sorted(catalog.everyday), *self._user_units]
        known += (entry.name for entry in map(catalog.by_symbol, catalog.everyday) if entry)
        lowered = {name.lower(): name for name in reversed(known)}
        return [lowered[near] for near in difflib.get_close_matches(word.lower()[:64], lowered)]

    def product(self, entry: Entry) -> Product:
        """What an entry of the catalog stands for."""
        if entry not in self._products:
            self._products[entry] = self._build(entry)
        return self._products[entry]

    def _build(self, entry: Entry) -> Product:
        row = self.catalog.rows[entry.row]
        if "base" in row:
            dimension = tuple(int(base == row["base"]) for base in BASES)
            kind = Kind.ABSOLUTE if dimension == TEMPERATURE else Kind.LINEAR
            unit = Unit(dimension, UNSCALED, ZERO, kind)
        elif "expand" in row:
            return self._evaluate(self._prefixed(row["is"], entry.prefix))
        else:
            unit = self._evaluate(row["is"]).unit()
        if entry.prefix:
            factor = scale_of(Fraction(self.catalog.prefixes[entry.prefix]["is"]))
            unit = Unit(unit.dimension, unit.scale * factor, unit.offset, unit.kind)
        return Product.of(Atom(*self.catalog.spellings(entry), unit))

    def _prefixed(self, definition: str, prefix: str) -> str:
        """A product of symbols with a prefix on the first: kilo and `N*m` give `kilonewton*m`."""
        if not prefix:
            return definition
        head, star, rest = definition.partition("*")
        return prefix + self.catalog.symbols[head] + star + rest

    def _named(self, word: str) -> Product | None:
        if entry := self.catalog.by_name(word):
            return self.product(entry)
        names = self._user_names.get(name_key(word), ())
        if len(names) > 1:
            raise RefusedWordError(f"could be {either(names)}")
        return self._user_unit(*names) if names else None

    def _user_unit(self, name: str) -> Product:
        product = self._user_units[name]
        if product is None:
            raise PendingUnitError(name)
        return product

    def _recased(self, word: str, trust_capitals: bool) -> dict[Unit, Entry]:
        entries = dict(self.catalog.recased(word))
        chosen = [symbol for symbol in entries if symbol in self.catalog.everyday]
        if trust_capitals and word.startswith("M"):
            chosen = [symbol for symbol in chosen if symbol.startswith("M")] or chosen
        if not chosen:
            # Nearly any two letters are some prefix on some rare unit, so short ones don't count.
            chosen = [s for s, entry in entries.items() if len(s) > 1 + bool(entry.prefix)]
        return {self.product(entries[symbol]).unit(): entries[symbol] for symbol in chosen}
