"""A record of every write to the heap, so that a branch can be followed and then undone."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.python.domain.liveness import live_cells
from unitsentinel.frontends.python.domain.values import BOTTOM, Cell, Location, Value

Changes: TypeAlias = dict[Cell, Value]
"""The state at the end of one path, as the cells in which it differs from a `Mark`."""


class Mark(NamedTuple):
    """A moment to go back to. A location that is born after it did not exist then."""

    length: int
    born: int


@attrs.define(eq=False)
class Catcher:
    """Collects every state in which the body of a `try` or a `with` can raise."""

    mark: Mark
    cursor: int
    """How many of the journal's touched cells it has looked at."""
    can_raise: bool = False
    values: dict[Cell, dict[int, Value | None]] = attrs.Factory(dict)
    """What each changed cell held at some such point. None is for what it held at the mark."""
    of_lookups: "Catcher | None" = None
    """Collects the same, but for the points at which only arithmetic can fail."""

    def note(self, touched: Sequence[Cell]) -> None:
        for cell in touched[self.cursor :]:
            if cell not in self.values:
                self.values[cell] = {id(None): None} if self.can_raise else {}
            value = cell[0].cells.get(cell[1])
            self.values[cell][id(value)] = value
        self.cursor, self.can_raise = len(touched), True


class Journal:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._entries: list[tuple[Location, str, Value | None]] = []
        self._births = itertools.count(1)
        self._catchers: list[Catcher] = []
        self._touched: list[Cell] = []

    def tick(self) -> int:
        return next(self._births)

    def set(self, location: Location, key: str, value: Value) -> None:
        cells = location.cells
        self._entries.append((location, key, cells.get(key)))
        cells[key] = value
        if self._catchers:
            self._touched.append((location, key))

    def mark(self) -> Mark:
        return Mark(len(self._entries), next(self._births))

    def changes(self, mark: Mark) -> Changes:
        """Return what has changed since the mark, as far as anything older can still see it."""
        entries = self._entries[mark.length :]
        self._budget.spend(len(entries) // 8)
        held = {(location, key): (location.cells[key],) for location, key, _ in entries}
        return {cell: held[cell][0] for cell in live_cells(held, mark.born, self._budget)}

    def before(self, mark: Mark, location: Location, key: str) -> Value:
        """Return what a cell that has changed since the mark held then."""
        olds = (
            old for at, name, old in self._entries[mark.length :] if (at, name) == (location, key)
        )
        return next(olds, None) or location.supplied.get(key, BOTTOM)

    def undo(self, mark: Mark) -> None:
        entries = self._entries
        while len(entries) > mark.length:
            location, key, old = entries.pop()
            if old is None:
                del location.cells[key]
            else:
                location.cells[key] = old
            if self._catchers:
                self._touched.append((location, key))

    def commit(self) -> None:
        """Drop the record of all writes so far, which can then no longer be undone."""
        self._entries, self._catchers, self._touched = [], [], []

    def backdate(self, mark: Mark) -> None:
        """Treat what was allocated since the mark as storage that was there from the start."""
        entries = self._entries[mark.length :]
        self._entries[mark.length :] = [it for it in entries if it[0].born < mark.born]
        for location, _, _ in entries:
            if location.born > mark.born:
                location.born = 0

    def start_catching(self) -> Catcher:
        mark, cursor = self.mark(), len(self._touched)
        self._catchers.append(Catcher(mark, cursor, of_lookups=Catcher(mark, cursor)))
        return self._catchers[-1]

    def stop_catching(self, catcher: Catcher) -> None:
        """Stop it, and any later one that an error has left running."""
        del self._catchers[self._catchers.index(catcher) :]
        if not self._catchers:
            self._touched.clear()

    def may_raise(self, *, is_numeric: bool = False) -> None:
        """Tell the innermost catcher that an exception can leave from the present state."""
        if not self._catchers:
            return
        catcher = self._catchers[-1]
        catcher.note(self._touched)
        if catcher.of_lookups and not is_numeric:
            catcher.of_lookups.note(self._touched)
