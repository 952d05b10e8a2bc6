"""Which functions rely on undeclared state, and which others upset it.

A field or a global with no declared unit is read as its own class or module leaves it. Any other
code may store something else there, and then no proof that rests on it stands.
"""

import enum
from collections.abc import Mapping

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import Location, SharedCell
from unitsentinel.frontends.python.modules.mentions import ANYTHING, changes_by
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.values import Unknown


class Blind(enum.Enum):
    """What is done to an attribute of an object whose class is not known, and so may be any."""

    SET_TO_NUMBER = enum.auto()
    SET_TO_UNKNOWN = enum.auto()
    SCALED_IN_PLACE = enum.auto()

    def cell(self, attribute: str) -> SharedCell:
        """Return the cell that this change upsets, and that readers who mind it rely on."""
        return None, f"{attribute} {self.name}"


class Ledger:
    def __init__(self) -> None:
        self._upset: dict[SharedCell, At] = {}
        self._readers: dict[SharedCell, list[Definition]] = {}
        self._watched: set[str] = set()
        self._waiting: dict[str, list[Definition]] = {}
        """Code that has no unit, under each name that it may change. It is followed on demand."""

    def matters(self, definition: Definition) -> bool:
        """Return whether code with no unit may change what is relied on. If not, it waits."""
        names = changes_by(definition)
        if names & self._watched:
            return True
        for name in names:
            self._waiting.setdefault(name, []).append(definition)
        return False

    def watch(self, relied_on: Mapping[SharedCell, str]) -> list[Definition]:
        """Return the waiting code that may change these cells, and must now be followed."""
        keys = [key.partition(" ")[0] for _, key in relied_on]
        names = [name for key in keys for name in (f".{key}", ANYTHING)]
        names += [key for key in keys if Blind.SCALED_IN_PLACE.cell(key) in relied_on]
        names += [
            it.rpartition(".")[2] for (at, _), it in relied_on.items() if isinstance(at, Location)
        ]
        self._watched.update(names)
        return [it for name in names for it in self._waiting.pop(name, ())]

    def rely(self, reader: Definition, relied_on: Mapping[SharedCell, str]) -> list[Unknown]:
        """Return a cause for each place at which these cells are known to be upset."""
        cells = dict(relied_on)
        cells.update(((None, key), it) for (_, key), it in relied_on.items())
        causes: dict[At, Unknown] = {}
        for cell, name in cells.items():
            self._readers.setdefault(cell, []).append(reader)
            if site := self._upset.get(cell):
                is_scaled = cell[1].endswith(Blind.SCALED_IN_PLACE.name)
                reason = Reason.SCALED_BLINDLY if is_scaled else Reason.UPSET_STATE
                causes[site] = Unknown(reason, site, name)
        return list(causes.values())

    def upset(self, cells: Mapping[SharedCell, At]) -> list[Definition]:
        """Note some stores, and return the functions that were judged without knowing of them."""
        fresh = {cell: site for cell, site in cells.items() if cell not in self._upset}
        self._upset |= fresh
        return [it for cell in fresh for it in self._readers.pop(cell, ())]
