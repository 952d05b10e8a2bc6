"""The digest of some code, together with every statement of the project that it depends on."""

import ast
import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unitsentinel.base.canonical import sha256
from unitsentinel.frontends.python.fingerprints.changes import changes_of
from unitsentinel.frontends.python.fingerprints.text import (
    dotted,
    free_uses,
    text_of,
    walk,
)
from unitsentinel.frontends.python.modules.scopes import (
    Assigned,
    Definition,
    External,
    Meaning,
    Scope,
    member,
)
from unitsentinel.frontends.python.modules.syntax import DEFS

_IMPORTS = (ast.Import, ast.ImportFrom)


class Fingerprint(NamedTuple):
    digest: str
    called: frozenset[str]
    """The words in the names of all that the code calls, such as `np`, `random` and `normal`."""
    size: int
    """How many nodes of syntax it covers."""


def fingerprint(definition: Definition) -> Fingerprint:
    """Return a digest that every edit which can change the function's results changes.

    It covers the function, and the functions, classes, constants and imports that it reaches in
    the project. It leaves out comments, docstrings, layout and the names of local variables, and
    it is the same on every version of Python. Libraries and data files are not covered.
    """
    closure, outermost = _Closure(), definition
    while outermost.scope.definition:
        outermost = outermost.scope.definition
    if definition.is_module:
        closure.add_meaning(definition.scope)
    else:
        closure.add_global(outermost.scope, outermost.own_name)
    if isinstance(outermost.node, ast.Lambda):
        closure.add_uses([outermost.node], outermost.scope, {})
        return closure.digest(text_of([outermost.node], {}))
    return closure.digest(definition.name)


def fingerprint_of_code(
    code: Sequence[ast.AST], module: Scope, names: Mapping[str, str]
) -> Fingerprint:
    """Return the digest of a piece of a module. `names` stand in for its local variables.

    A function's own name is left out, so that a copy under another name has the same digest.
    """
    closure = _Closure()
    closure.add_uses(code, module, names)
    unnamed = [_unnamed(it) if isinstance(it, DEFS) else it for it in code]
    return closure.digest(text_of(unnamed, names))


def fingerprint_of_global(module: Scope, name: str, readers: Sequence[Scope]) -> Fingerprint:
    """Return the digest of all that gives a global its value, there or in the `readers`."""
    closure = _Closure()
    closure.add_global(module, name)
    for reader in readers:
        changes = changes_of(reader)
        writers = (it for own in changes.names_for(module.own(name)) for it in changes.writers(own))
        if statements := [*writers, *changes.setters.get(name, ())]:
            closure.add(reader, statements)
    return closure.digest(name)


def _unnamed(function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
    unnamed = copy.copy(function)
    unnamed.name = ""
    return unnamed


class _Closure:
    def __init__(self) -> None:
        self._statements: dict[Scope, set[ast.stmt]] = {}
        self._imports: dict[Scope, set[str]] = {}
        """What the imported names mean, as the order and grouping of imports is layout."""
        self._globals: dict[tuple[Scope, str], None] = {}
        self._pending: list[tuple[Scope, ast.stmt]] = []
        self._called, self._size = set[str](), 0

    def digest(self, start: str) -> Fingerprint:
        while True:
            for module, statement in self._pending:
                self.add_uses([statement], module, {})
            self._pending = []
            for module in list(self._statements):
                setters = changes_of(module).setters
                self.add(module, [it for _, name in self._globals for it in setters.get(name, ())])
            if not self._pending:
                break
        texts = [start]
        for module, chosen in self._statements.items():
            ordered = [it for it in changes_of(module).statements if it in chosen]
            texts += [text_of(ordered, {}), *sorted(self._imports.get(module, ()))]
        digest = sha256("\n".join(texts).encode("ascii", "backslashreplace"))
        return Fingerprint(digest, frozenset(self._called), self._size)

    def add_uses(self, code: Sequence[ast.AST], module: Scope, local: Mapping[str, str]) -> None:
        for first, *rest in dict.fromkeys(free_uses(code)):
            if first in ("eval", "exec", "globals"):
                self.add(module, changes_of(module).statements)
            if first not in local:
                self._add_use(module, first, rest)
        for node in walk(code):
            self._size += 1
            if isinstance(node, ast.Call):
                self._called.update(dotted(node.func) or [getattr(node.func, "attr", "")])
            for alias in node.names if isinstance(node, _IMPORTS) else ():
                self.add_meaning(module.imported(node, alias))

    def _add_use(self, module: Scope, first: str, rest: Sequence[str]) -> None:
        self.add_global(module, first)
        meaning, path = module.lookup(first), first
        for name in rest:
            if not isinstance(meaning, Scope):
                break
            self.add_global(meaning, name)
            meaning, path = member(meaning, name), f"{path}.{name}"
        self.add_meaning(meaning)
        if isinstance(meaning, External):
            self._imports.setdefault(module, set()).add(f"{path} is {meaning.name}")
        elif isinstance(meaning, Assigned | Definition) and meaning.scope is not module:
            at = list(self._statements).index(meaning.scope.module)
            self._imports.setdefault(module, set()).add(f"{path} is {meaning.name} of module {at}")

    def add_meaning(self, meaning: Meaning | None) -> None:
        if isinstance(meaning, Scope):
            for name in changes_of(meaning).binders:
                if (meaning, name) not in self._globals:
                    self._add_use(meaning, name, ())
        elif isinstance(meaning, Assigned | Definition):
            self.add_global(meaning.scope.module, meaning.name)

    def add_global(self, module: Scope, name: str) -> None:
        if (module, name) not in self._globals:
            self._globals[module, name] = None
            changes = changes_of(module)
            binders = changes.binders.get(name, [])
            if len(binders) == 1 and isinstance(binders[0], _IMPORTS):
                binders = []
            is_library = not binders and isinstance(module.lookup(name), External)
            self.add(module, [*binders, *(() if is_library else changes.writers(name))])

    def add(self, module: Scope, statements: Sequence[ast.stmt]) -> None:
        chosen = self._statements.setdefault(module, set())
        self._pending += [(module, it) for it in dict.fromkeys(statements) if it not in chosen]
        chosen.update(statements)
