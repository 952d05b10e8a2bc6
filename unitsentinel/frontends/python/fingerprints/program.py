"""A module with all the project's modules that importing it runs, and what they change."""

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from unitsentinel.frontends.python.fingerprints.changes import changes_of, is_changing_method
from unitsentinel.frontends.python.fingerprints.text import dotted, walk
from unitsentinel.frontends.python.modules.scopes import Definition, External, Scope
from unitsentinel.frontends.python.modules.syntax import DEFS, SCOPES, statements

Statement: TypeAlias = tuple[Scope, ast.stmt]
_CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__", "model_post_init")
_SETTING_ANY_NAME = ("globals", "exec")


class Program:
    def __init__(self, start: Scope) -> None:
        self._start = start
        self._writers: dict[tuple[Scope, str], list[Statement]] = {}

    @functools.cached_property
    def modules(self) -> list[Scope]:
        modules, seen = [self._start], {self._start}
        for module in modules:
            fresh = [it for it in dict.fromkeys(_imported_by(module)) if it not in seen]
            modules += fresh
            seen.update(fresh)
        return modules

    def writers(self, module: Scope, name: str) -> list[Statement]:
        """Return the statements that may change a global, and those that call them."""
        if (module, name) not in self._writers:
            seen = dict.fromkeys(self._direct_writers(module, name))
            pending = [*seen]
            for _, statement in pending:
                callers = self._mentions.get(getattr(statement, "name", ""), ())
                pending += [it for it in callers if it not in seen]
                seen |= dict.fromkeys(callers)
            self._writers[module, name] = pending
        return self._writers[module, name]

    def _direct_writers(self, owner: Scope, name: str) -> Iterator[Statement]:
        meaning = owner.own(name)
        is_function = isinstance(meaning, Definition) and not meaning.is_class
        for module in dict.fromkeys((owner, *self.modules)):
            changes = changes_of(module)
            yield from ((module, it) for it in changes.setters.get(name, ()))
            for own in [name] if module is owner else changes.names_for(meaning):
                yield from ((module, it) for it in changes.writers(own))
                for user in changes.users.get(own, ()):
                    # Only a registry or an option is ever an attribute of a function.
                    attributes = {it[1] for it in changes.uses(user) if it[0] == own and it[1:]}
                    if attributes if is_function else attributes & self._changing_methods:
                        yield module, user
        users = (it for word in _SETTING_ANY_NAME for it in changes_of(owner).users.get(word, ()))
        yield from ((owner, it) for it in users)

    @functools.cached_property
    def _mentions(self) -> dict[str, list[Statement]]:
        """By a name: the statements that use it, under any alias or as an attribute."""
        by_word = defaultdict[str, list[Statement]](list)
        for module in self.modules:
            changes = changes_of(module)
            imports = (it for it in changes.statements if isinstance(it, ast.ImportFrom))
            aliases = {it.asname: it.name for statement in imports for it in statement.names}
            for statement in changes.statements:
                words = {word for names in changes.uses(statement) for word in names}
                for word in words | {aliases[it] for it in words if it in aliases}:
                    by_word[word].append((module, statement))
        return by_word

    @functools.cached_property
    def _changing_methods(self) -> set[str]:
        """The names of the project's methods that change their object or their class."""
        names = set[str]()
        for changes in map(changes_of, self.modules):
            classes = (it for it in changes.statements if isinstance(it, ast.ClassDef))
            methods = (it for kind in classes for it in kind.body if isinstance(it, DEFS))
            names |= {it.name for it in methods if changes.changed_attributes(it)}
        return names.difference(_CONSTRUCTORS)

    @functools.cached_property
    def library_settings(self) -> list[Statement]:
        """The statements that set a library's state on import, as `np.random.seed(0)` does."""
        return [
            (module, statement)
            for module in self.modules
            for statement in changes_of(module).statements
            if not isinstance(statement, SCOPES) and _sets_library_state(module, statement)
        ]


def _imported_by(module: Scope) -> Iterator[Scope]:
    """Yield the modules that one imports anywhere, and the packages around them and around it."""
    imported = [module.imports.module("", 1)]
    for node, _ in statements(changes_of(module).statements, deep=True):
        names, level = (
            [it.name for it in getattr(node, "names", ()) if isinstance(it, ast.alias)],
            0,
        )
        if isinstance(node, ast.ImportFrom):
            names, level = [f"{node.module or ''}.{it}".lstrip(".") for it in names], node.level
        for parts in (it.split(".") for it in names):
            imported += [
                module.imports.module(".".join(parts[: at + 1]), level) for at in range(len(parts))
            ]
    return (it for it in imported if isinstance(it, Scope))


def _sets_library_state(module: Scope, statement: ast.stmt) -> bool:
    for node in walk([statement]):
        target: ast.expr | None = None
        if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            target = node.value
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            name = "".join(dotted(node.value.func)[-1:])
            is_setting = is_changing_method(name) or name.endswith(("seed", "env"))
            target = node.value.func if is_setting else None
        if target and dotted(target) and isinstance(module.resolve(target), External):
            return True
    return False
