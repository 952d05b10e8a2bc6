"""Which functions rely on undeclared state, and which others upset it.

A field or a global with no declared unit is read as its own class or module leaves it. Any other
code may store something else there, and then no proof that rests on it stands.
"""

import enum
from collections.abc import Callable, Iterator, Mapping

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.domain.values import Held, SharedCell
from unitsentinel.frontends.python.modules.mentions import ANYTHING, changes_by, mentions_in
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Meaning, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import bound_by, statements
from unitsentinel.ir.values import Site, Unknown
from unitsentinel.literals.known import telling


class Blind(enum.Enum):
    """What is done to an attribute of an object whose class is not known, and so may be any."""

    SET_TO_NUMBER = enum.auto()
    SET_TO_UNKNOWN = enum.auto()
    SCALED_IN_PLACE = enum.auto()
    UNFOLLOWED = enum.auto()

    def cell(self, attribute: str) -> SharedCell:
        """Return the cell that this change upsets, and that readers who mind it rely on."""
        return None, f"{attribute} {self.name}"


_OVERRIDDEN = "OVERRIDDEN"
_REASONS = {
    _OVERRIDDEN: Reason.OVERRIDDEN_ELSEWHERE,
    Blind.SCALED_IN_PLACE.name: Reason.SCALED_BLINDLY,
    Blind.UNFOLLOWED.name: Reason.UPSET_UNFOLLOWED,
}


def unfollowed_changes(definition: Definition) -> dict[SharedCell, At]:
    """Return what code upsets if it was not followed to its end: all that it may change."""
    names = sorted(changes_by(definition) - {ANYTHING})
    return dict.fromkeys(map(Blind.UNFOLLOWED.cell, names), definition.site)


def _inherited_stores(method: Definition) -> set[str]:
    """Return the fields that a method sets, if a base in another module may read them."""
    bases = outline(method.owner).ancestry if method.owner else ()
    if all(it.scope.module is method.scope.module for it in bases):
        return set()
    return {it for it in mentions_in([method]).stores if it.startswith(".")}


def override_cell(kind: Definition, name: str) -> SharedCell:
    """Return the cell that stands for a member being what this class's own module makes it."""
    return kind, f"{name} {_OVERRIDDEN}"


def foreign_overrides(module: Scope) -> dict[SharedCell, At]:
    """Return what a module's classes upset by overriding members of another module's classes."""
    upset: dict[SharedCell, At] = {}
    for kind in (it for it in module.definitions() if it.is_class):
        shape = outline(kind)
        for base in (it for it in shape.ancestry if it.scope.module is not module):
            for name in _members(kind):
                own, theirs = shape.lookup(name), outline(base).lookup(name)
                if theirs and isinstance(own, Assigned | Definition) and _may_differ(own, theirs):
                    upset[override_cell(base, name)] = own.site
    return upset


def _members(kind: Definition) -> list[str]:
    """Return the names that a class binds, with those that it gets from its bases."""
    bodies = (it for known in outline(kind).ancestry for it, _ in statements(known.body))
    return list(dict.fromkeys(name for it in bodies for name, _ in bound_by(it)))


def _may_differ(own: Assigned | Definition, theirs: Meaning) -> bool:
    """One bare number may replace another, unless either is a conversion or switches a branch."""
    if own is theirs:
        return False
    values = [getattr(getattr(it, "value", None), "value", None) for it in (own, theirs)]
    return not all(isinstance(it, int | float) and it and not telling(abs(it)) for it in values)


def minded(relied_on: Mapping[SharedCell, str]) -> Iterator[tuple[SharedCell, str]]:
    """Yield these cells, and those that code upsets where only the names are known."""
    yield from relied_on.items()
    relied_on = {cell: it for cell, it in relied_on.items() if not cell[1].endswith(_OVERRIDDEN)}
    yield from (((None, key), name) for (_, key), name in relied_on.items())
    yield from ((Blind.UNFOLLOWED.cell(it), name) for it, name in _names(relied_on))


def _names(relied_on: Mapping[SharedCell, str]) -> Iterator[tuple[str, str]]:
    """Yield each name under which code may change these cells, and what their reader calls it."""
    for (origin, key), name in relied_on.items():
        attribute, _, change = key.partition(" ")
        if change == _OVERRIDDEN:
            continue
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
        names = changes_by(definition) | _inherited_stores(definition)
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
