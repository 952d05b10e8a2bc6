"""Changes to variables and containers, kept so that a branch can be followed and then undone."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.python.columns import Table
from unitsentinel.frontends.python.objects import Slots
from unitsentinel.ir.values import REST, Columns, Site, Value, births

_MISSING = object()


class Change(NamedTuple):
    holder: Slots | Columns
    key: Any
    value: Value


Changes: TypeAlias = dict[tuple[int, Any], Change]


class Mark(NamedTuple):
    """A moment. What is born after it has no earlier state to go back to."""

    length: int
    born: int


class Store:
    def __init__(self, table: Table, budget: Budget) -> None:
        self._table, self._budget = table, budget
        self._journal: list[tuple[Slots | Columns, Any, Value]] = []

    def set(self, holder: Slots | Columns, key: Any, value: Value) -> None:
        """Bind a slot; or with the key None, give columns the content of others."""
        old = holder.get(key, _MISSING) if isinstance(holder, Slots) else held(holder, key)
        self._journal.append((holder, key, old))
        _put(holder, key, value)

    def update(self, columns: Columns, items: dict[Any, Value]) -> None:
        self._budget.spend(len(items) // 64)
        self.set(columns, None, columns.like(items))

    def mark(self) -> Mark:
        return Mark(len(self._journal), next(births))

    def changes(self, mark: Mark) -> Changes:
        self._budget.spend((len(self._journal) - mark.length) // 8)
        return {
            (id(holder), key): Change(holder, key, held(holder, key))
            for holder, key, _ in self._journal[mark.length :]
            if holder.born < mark.born
        }

    def undo(self, mark: Mark) -> None:
        while len(self._journal) > mark.length:
            holder, key, old = self._journal.pop()
            if holder.born < mark.born:
                _put(holder, key, old)

    def join(self, outcomes: Sequence[Changes], site: Site) -> None:
        """Make each slot hold what any of the branches may have left in it."""
        found: dict[tuple[int, Any], list[Change]] = {}
        for changes in outcomes:
            for cell, change in changes.items():
                found.setdefault(cell, []).append(change)
        for made in found.values():
            holder, key, _ = made[0]
            values = [it.value for it in made]
            if len(made) < len(outcomes):
                values.append(held(holder, key))
            self.set(holder, key, self._table.either(values, site))


def held(holder: Slots | Columns, key: Any) -> Value:
    return holder.get(key) if isinstance(holder, Slots) else holder.like(holder.items)


def _put(holder: Slots | Columns, key: Any, value: Value) -> None:
    if isinstance(holder, Slots):
        holder[key] = value
        if value is _MISSING:
            del holder[key]
    elif isinstance(value, Columns):
        holder.layout, holder.items, holder.is_open = value.layout, value.items, value.is_open
        holder.has_rows, holder.is_rough, holder.names = value.has_rows, value.is_rough, value.names
    else:
        holder.items = {REST: value}
