"""A kernel's variables, and which of them have changed.

Each cell adds to the namespace, so whatever looks at all of it is left to Python's built-in loops.
"""

import itertools
import operator
import weakref
from collections.abc import Iterator, Mapping
from typing import TypeAlias

import attrs

Namespace: TypeAlias = Mapping[str, object]


class Variables(Namespace):
    """The user's part of a namespace, without the `hidden` entries such as IPython's `_3`."""

    def __init__(self, namespace: dict[str, object], hidden: Namespace) -> None:
        self._all, self._hidden = namespace.copy(), hidden

    def __getitem__(self, name: str) -> object:
        held = self._all[name]
        is_name = type(name) is str and name.isidentifier() and name.strip("_") and name[:2] != "__"
        if not is_name or (name in self._hidden and self._hidden[name] is held):
            raise KeyError(name)
        return held

    def __iter__(self) -> Iterator[str]:
        return (it for it in self._all if it in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def identities(self) -> dict[str, int]:
        return dict(zip(self._all, map(id, self._all.values()), strict=True))

    def names_of(self, held: object) -> list[str]:
        is_same = map(operator.is_, self._all.values(), itertools.repeat(held))
        return [it for it in itertools.compress(self._all, is_same) if it in self]


@attrs.define
class Changes:
    """Notices which names are bound again, and keeps nothing alive but numbers."""

    _identities: dict[str, int] = attrs.Factory(dict)
    _guards: dict[str, object] = attrs.Factory(dict)
    """For each variable, what shows that a new object has not just taken the old one's address."""
    _freed: set[str] = attrs.Factory(set)

    def copy(self) -> "Changes":
        return Changes(self._identities, dict(self._guards), set(self._freed))

    def since_last(self, variables: Variables) -> tuple[set[str], set[str]]:
        """Return the names that are new, and those that were bound again or deleted."""
        old, self._identities = self._identities, variables.identities()
        differing = {name for name, _ in old.items() ^ self._identities.items()} | self._freed
        self._freed.clear()
        changed = {it for it in differing if it in self._guards}
        new = {it for it in differing - changed if it in variables}
        for name in changed | new:
            self._guards.pop(name, None)
            if name in variables:
                self._guards[name] = self._guard(name, variables[name])
        return new, changed

    def _guard(self, name: str, held: object) -> object:
        freed = self._freed
        try:
            return weakref.ref(held, lambda _: freed.add(name))
        except TypeError:
            return held if issubclass(type(held), int | float) else None
