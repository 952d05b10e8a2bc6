"""Which functions rely on undeclared state, and which others upset it.

A field or a global with no declared unit is read as its own class or module leaves it. Any other
code may store something else there, and then no proof that rests on it stands.
"""

import enum
from collections.abc import Callable, Iterator, Mapping

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import Held, SharedCell
from unitsentinel.frontends.python.modules.mentions import ANYTHING, changes_by
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.values import Site, Unknown


class Blind(enum.Enum):
    """What is done to an attribute of an object whose class is not known, and so may be any."""

    SET_TO_NUMBER = enum.auto()
    SET_TO_UNKNOWN = enum.auto()
    SCALED_IN_PLACE = enum.auto()
    UNFOLLOWED = enum.auto()

    def cell(self, attribute: str) -> SharedCell:
        """Return the cell that this change upsets, and that readers who mind it rely on."""
        return None, f"{attribute} {self.name}"


_REASONS = {
    Blind.SCALED_IN_PLACE.name: Reason.SCALED_BLINDLY,
    Blind.UNFOLLOWED.name: Reason.UPSET_UNFOLLOWED,
}


def unfollowed_changes(definition: Definition) -> dict[SharedCell, At]:
    """Return what code upsets if it was not followed to its end: all that it may change."""
    names = sorted(changes_by(definition) - {ANYTHING})
    return dict.fromkeys(map(Blind.UNFOLLOWED.cell, names), definition.site)


def minded(relied_on: Mapping[SharedCell, str]) -> Iterator[tuple[SharedCell, str]]:
    """Yield these cells, and those that code upsets where only the names are known."""
    yield from relied_on.items()
    yield from (((None, key), name) for (_, key), name in relied_on.items())
    yield from ((Blind.UNFOLLOWED.cell(it), name) for it, name in _names(relied_on))


def _names(relied_on: Mapping[SharedCell, str]) -> Iterator[tuple[str, str]]:
    """Yield each name under which code may change these cells, and what their reader calls it."""
    for (origin, key), name in relied_on.items():
        attribute = key.partition(" ")[0]
        yield f".{attribute}", name
        if Blind.SCALED_IN_PLACE.cell(attribute) in relied_on:
            yield attribute, name
        if isinstance(origin, Held):
            yield name.rpartition(".")[2], name


class Ledger:
    def __init__(self, elsewhere: Callable[[SharedCell], Site | None] = lambda _: None) -> None:
        """`elsewhere` says where code that is not followed here upsets a cell."""
        self._elsewhere = elsewhere
        self.sites: dict[SharedCell, Site] = {}
        """The first place at which each cell is upset."""
        self._readers: dict[SharedCell, list[Definition]] = {}
        self.watched: set[str] = set()
        self.waiting: dict[str, list[Definition]] = {}
        """Code that has no unit, under each name that it may change. It is followed on demand."""

    def matters(self, definition: Definition) -> bool:
        """Return whether code with no unit may change what is relied on. If not, it waits."""
        names = changes_by(definition)
        if names & self.watched:
            return True
        for name in names:
            self.waiting.setdefault(name, []).append(definition)
        return False

    def watch(self, relied_on: Mapping[SharedCell, str]) -> list[Definition]:
        """Return the waiting code that may change these cells, and must now be followed."""
        names = [it for it, _ in _names(relied_on)] + ([ANYTHING] if relied_on else [])
        self.watched.update(names)
        return [it for name in names for it in self.waiting.pop(name, ())]

    def rely(self, reader: Definition, relied_on: Mapping[SharedCell, str]) -> list[Unknown]:
        """Return a cause for each place at which these cells are known to be upset."""
        causes: dict[Site, Unknown] = {}
        for cell, name in dict(minded(relied_on)).items():
            self._readers.setdefault(cell, []).append(reader)
            if site := self.sites.get(cell) or self._elsewhere(cell):
                reason = _REASONS.get(cell[1].rpartition(" ")[2], Reason.UPSET_STATE)
                causes[site] = Unknown(reason, site, name)
        return list(causes.values())

    def upset(self, cells: Mapping[SharedCell, Site]) -> list[Definition]:
        """Note some stores, and return the functions that were judged without knowing of them."""
        fresh = {cell: site for cell, site in cells.items() if cell not in self.sites}
        self.sites |= fresh
        return [it for cell in fresh for it in self._readers.pop(cell, ())]
