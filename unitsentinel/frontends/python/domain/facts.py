"""What the tests on the present path have shown of expressions such as `self.depth`.

Any store or call may change what such an expression gives, so each of those forgets all the facts.
"""

import ast
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from unitsentinel.frontends.python.domain.journal import Journal
from unitsentinel.frontends.python.domain.values import Env, Location, Text, Value

Narrowing: TypeAlias = Callable[[Value], Value]
"""Gives what is left of a value once a test of it has had one outcome."""

_LABEL = "<facts>"
_NO_FACTS = Text()


class _Fact(NamedTuple):
    narrow: Narrowing
    names: frozenset[str]
    """The variables that the expression reads."""


class Facts:
    """A cell holds the label of the present facts. Where two labels are joined, none is left."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._path = Location(0, cells={_LABEL: _NO_FACTS}, holds_variables=True)
        self._labelled: dict[Value, Mapping[tuple[Env, str], _Fact]] = {}
        self.upsets = 0
        """How many stores and calls there have been."""

    @property
    def _present(self) -> Mapping[tuple[Env, str], _Fact]:
        return self._labelled.get(self._path.cells[_LABEL], {}) if self._labelled else {}

    def learn(self, env: Env, subject: ast.expr, narrow: Narrowing) -> None:
        names = frozenset(it.id for it in ast.walk(subject) if isinstance(it, ast.Name))
        key, label = (env, ast.unparse(subject)), Text(str(len(self._labelled)))
        earlier = self._present.get(key)
        both = (lambda it: narrow(earlier.narrow(it))) if earlier else narrow
        self._labelled[label] = {**self._present, key: _Fact(both, names)}
        self._journal.set(self._path, _LABEL, label)

    def applied(self, env: Env, node: ast.expr, value: Value) -> Value:
        """Return the value that an expression has just given, narrowed by what is known of it."""
        present = self._present
        fact = present.get((env, ast.unparse(node))) if present and is_place(node) else None
        return fact.narrow(value) if fact else value

    def forget(self) -> None:
        self.upsets += 1
        if self._present:
            self._journal.set(self._path, _LABEL, _NO_FACTS)

    def rebind(self, name: str) -> None:
        if any(name in it.names for it in self._present.values()):
            self.forget()


def is_place(node: ast.expr) -> bool:
    """Return whether it is a variable, or a field or an entry that is reached from one."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Name | ast.Constant):
            return False
        node = node.value
    return isinstance(node, ast.Name)
