"""The digest of some code, together with every statement of the project that it depends on."""

import ast
import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unitsentinel.base.canonical import sha256
from unitsentinel.frontends.python.fingerprints.changes import changes_of
from unitsentinel.frontends.python.fingerprints.program import Program
from unitsentinel.frontends.python.fingerprints.text import (
    dotted,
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
from unitsentinel.frontends.python.modules.syntax import DEFS, SCOPES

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
    program = Program(definition.scope.module)
    closure = _closure_of(program, definition)
    for module, statement in program.library_settings:
        closure.add(module, [statement])
    return closure.digest(definition.name)


def fingerprint_in(program: Program, definition: Definition) -> Fingerprint:
    """Return the digest of a function, a class or a module, as a program has set it up."""
    return _closure_of(program, definition).digest(definition.name)


def fingerprint_of_code(
    program: Program, code: Sequence[ast.AST], module: Scope, names: Mapping[str, str]
) -> Fingerprint:
    """Return the digest of a piece of a module. `names` stand in for its local variables.

    A function's own name is left out, so that a copy under another name has the same digest.
    """
    closure = _Closure(program)
    closure.add_uses(code, module, names)
    for function in (it for it in code if isinstance(it, SCOPES)):
        closure.add_writers(module, function.name)
    unnamed = [_unnamed(it) if isinstance(it, DEFS) else it for it in code]
    return closure.digest(text_of(unnamed, names))


def fingerprint_of_global(program: Program, module: Scope, name: str) -> Fingerprint:
    """Return the digest of all that gives a global its value."""
    closure = _Closure(program)
    closure.add_global(module, name)
    return closure.digest(name)


def _closure_of(program: Program, definition: Definition) -> "_Closure":
    closure, outermost = _Closure(program), definition
    while outermost.scope.definition:
        outermost = outermost.scope.definition
    if definition.is_module:
        closure.add_meaning(definition.scope)
    elif isinstance(outermost.node, ast.Lambda):
        closure.add_uses([outermost.node], outermost.scope, {})
        closure.notes.append(text_of([outermost.node], {}))
    else:
        closure.add_global(outermost.scope, outermost.own_name)
    return closure


def _unnamed(function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
    unnamed = copy.copy(function)
    unnamed.name = ""
    return unnamed


class _Closure:
    def __init__(self, program: Program) -> None:
        self._program, self.notes = program, list[str]()
        self._statements: dict[Scope, set[ast.stmt]] = {}
        self._imports: dict[Scope, set[str]] = {}
        """What the imported names mean, as the order and grouping of imports is layout."""
        self._globals: dict[tuple[Scope, str], None] = {}
        self._pending: list[tuple[Scope, ast.stmt]] = []
        self._called, self._size = set[str](), 0

    def digest(self, start: str) -> Fingerprint:
        for module, statement in self._pending:
            self.add_uses([statement], module, {})
        texts = [start, *self.notes]
        for module, chosen in self._statements.items():
            ordered = [it for it in changes_of(module).statements if it in chosen]
            texts += [text_of(ordered, {}), *sorted(self._imports.get(module, ()))]
        digest = sha256("\n".join(texts).encode("ascii", "backslashreplace"))
        return Fingerprint(digest, frozenset(self._called), self._size)

    def add_uses(self, code: Sequence[ast.AST], module: Scope, local: Mapping[str, str]) -> None:
        uses = (it for node in code for it in changes_of(module).uses(node))
        for first, *rest in dict.fromkeys(uses):
            if first in ("eval", "exec", "globals") or "__subclasses__" in rest:
                self.add(module, changes_of(module).statements)
            if first not in local:
                self._add_use(module, first, rest)
        for node in walk(code):
            self._size += 1
            if isinstance(node, ast.Call):
                self._called.update(dotted(node.func) or [getattr(node.func, "attr", "")])
                name = getattr(node.args[0], "value", None) if node.args else None
                if "import_module" in dotted(node.func) and isinstance(name, str):
                    self.add_meaning(module.imports.module(name))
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
            self.add(module, binders)
            if binders or not isinstance(module.lookup(name), External):
                self.add_writers(module, name)
            for statement in changes.binders.get("*", ()):
                source = getattr(statement, "module", None) or "", getattr(statement, "level", 0)
                if isinstance(starred := module.imports.module(*source), Scope):
                    self.add_meaning(starred.exported(name))

    def add_writers(self, module: Scope, name: str) -> None:
        for home, statement in self._program.writers(module, name):
            self.add(home, [statement])

    def add(self, module: Scope, statements: Sequence[ast.stmt]) -> None:
        chosen = self._statements.setdefault(module, set())
        self._pending += [(module, it) for it in dict.fromkeys(statements) if it not in chosen]
        chosen.update(statements)
