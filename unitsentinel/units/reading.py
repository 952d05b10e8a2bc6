"""Text to units and back, in one vocabulary."""

import functools
from collections.abc import Iterator

from unitsentinel.base.errors import UnitError
from unitsentinel.units.catalog import built_in_catalog
from unitsentinel.units.lexicon import Lexicon
from unitsentinel.units.parsing import parse
from unitsentinel.units.printing import product_text, si_text
from unitsentinel.units.product import Product
from unitsentinel.units.unit import Unit, spelled

_CACHED_TEXTS = 4096
_MOST_ATOMS_TRIED = 8


class Reader:
    """Reads texts, and writes only what it has itself read back."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._parsed = functools.lru_cache(_CACHED_TEXTS)(self._parse)
        self._meaning = functools.lru_cache(_CACHED_TEXTS)(lambda text: self.product(text).unit())
        self.unit = functools.lru_cache(_CACHED_TEXTS)(self._unit)

    def means(self, text: str, unit: Unit) -> bool:
        """Whether a text reads as this unit."""
        try:
            return self._meaning(text) == unit
        except UnitError:
            return False

    def written(self, product: Product) -> Unit:
        """The unit of a product, with the shortest of its spellings that reads back."""
        unit = product.unit()
        return spelled(unit, self.spelling(product, unit) or si_text(unit))

    def spelling(self, product: Product, unit: Unit) -> str | None:
        """Return the shortest spelling of a product that reads back as `unit`, if one does."""
        for text in _spellings(product):
            if self.means(text, unit):
                return text
        return None

    def product(self, text: str) -> Product:
        if isinstance(parsed := self._parsed(text), UnitError):
            raise type(parsed)(*parsed.args)
        return parsed

    def _parse(self, text: str) -> Product | UnitError:
        """A failure is kept too, as most of the words that a docstring offers are no unit."""
        try:
            return parse(text, self.lexicon)
        except UnitError as error:
            return type(error)(*error.args)

    def _unit(self, text: str) -> Unit:
        return self.written(self.product(text))


def _spellings(product: Product) -> Iterator[str]:
    """All symbols; then one name among symbols, as in `coulomb/min`; then all names."""
    if product.factor.is_bounded:
        yield product_text(product)
        atoms = [atom for atom, _ in product.terms]
        yield from (product_text(product, [atom]) for atom in atoms[:_MOST_ATOMS_TRIED])
        yield product_text(product, atoms)


def new_lexicon(version: str) -> Lexicon:
    """The built-in words of a version, to which a user's can be added."""
    return Lexicon(built_in_catalog(version), lambda text: built_in_reader(version).product(text))


@functools.cache
def built_in_reader(version: str) -> Reader:
    """The reader that knows no user's units."""
    return Reader(new_lexicon(version))
