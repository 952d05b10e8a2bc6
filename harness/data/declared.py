"""The units that a user declares for a table's columns, apart from its header."""

from collections.abc import Iterator, Sequence

import attrs

from harness import jcs
from harness.data import documents, headings
from harness.data.columns import fold
from harness.data.documents import Document
from harness.data.headings import Heading
from harness.data.units import read_unit
from harness.errors import HarnessError, about
from unitsentinel.base.errors import quote
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.units/v1"
MAX_BYTES = 16 * 2**20


@attrs.frozen
class Declared:
    unit: Unit
    spelling: str | None
    """None if it was given as an object."""


@attrs.frozen
class GivenUnits:
    given: Document
    origin: str
    document: object

    @classmethod
    def read(cls, given: Document) -> "GivenUnits":
        return cls(given, *documents.read(given, "units", MAX_BYTES))

    def by_column(self, present: Sequence[Heading], spare: Sequence[str]) -> dict[str, Declared]:
        """Return the unit of each name. It may name a `spare` column that is not present."""
        absent = [it for it in spare if not headings.matching(present, it)]
        known = [*present, *(Heading(len(present), it, fold(it)) for it in dict.fromkeys(absent))]
        units: dict[str, Declared] = {}
        for name, spelling in self._entries():
            with about(quote(name)):
                heading = headings.find(known, name)
                if spelling is None or (isinstance(spelling, str) and not spelling):
                    continue
                if heading.name in units:
                    raise HarnessError("it is listed twice")
                units[heading.name] = Declared(
                    _unit(spelling), spelling if type(spelling) is str else None
                )
        return units

    def _entries(self) -> Iterator[tuple[str, object]]:
        """Units stand at the top level, or in sections."""
        if not isinstance(self.document, dict):
            shown = jcs.show(self.document)
            raise HarnessError(f"expected an object of columns and units, found {shown}")
        for key, content in self.document.items():
            if fold(key) in ("inputs", "constants", "outputs") and isinstance(content, dict):
                yield from content.items()
            elif fold(key) != "schema":
                yield key, content
            elif content != SCHEMA:
                raise HarnessError(f"schema: expected {SCHEMA!r}, found {jcs.show(content)}")


def _unit(spelling: object) -> Unit:
    if type(spelling) is int and spelling == 1:
        return read_unit("1")
    if type(spelling).__module__ in ("builtins", "decimal") and not isinstance(spelling, str):
        raise HarnessError(f"expected a unit as text, found {jcs.show(spelling)}")
    return read_unit(spelling)
