"""The scope of a kernel, whose code changes with each cell, and a cache that allows for that."""

import ast
import functools
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from unitsentinel.frontends.python.modules.scopes import Imports, Scope
from unitsentinel.frontends.python.modules.source import Source

_Fact = TypeVar("_Fact")


class RunningScope(Scope):
    """A module that is given a cell at a time. It keeps all bindings, and one cell's code."""

    is_runnable = True

    def __init__(self, imports: Imports) -> None:
        super().__init__([], imports)
        self._bindings, self._count = {}, 0

    def advance(self, source: Source, body: Sequence[ast.stmt]) -> None:
        self.blocks, self.facts = [(source, body)], {}
        for name, bindings in self._bindings_from(self._count).items():
            self._bindings.setdefault(name, []).extend(bindings)
        self._count += len(source.index(body).statements)
        for cached in ("_nested", "_starred", "_exports"):
            vars(self).pop(cached, None)

    def import_afresh(self, imports: Imports) -> None:
        self.imports, self._meanings = imports, {}


def per_scope(work_out: Callable[[Scope], _Fact]) -> Callable[[Scope], _Fact]:
    """Cache a function of a scope, for as long as the scope has the same blocks."""

    @functools.wraps(work_out)
    def cached(scope: Scope) -> _Fact:
        if work_out not in scope.facts:
            scope.facts[work_out] = work_out(scope)
        return cast("_Fact", scope.facts[work_out])

    return cached
