"""How much code a call leads to, judged from its text without following it."""

import ast
import weakref
from collections.abc import Iterator

import attrs

from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import has_unit
from unitsentinel.frontends.python.modules.scopes import Definition

_ROUNDS = 3
"""About how often the body of a loop is followed before its state settles."""
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


@attrs.frozen
class _Text:
    size: int
    calls: tuple[tuple[ast.expr, int], ...]
    """What it calls or reads on `self`, and how often that is followed."""


_TEXTS = weakref.WeakKeyDictionary[ast.AST, _Text]()


class Sizes:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._callees: dict[Definition, list[tuple[Definition, int]]] = {}
        self._over: dict[tuple[Definition, int], bool] = {}

    def is_over(self, function: Definition, limit: int) -> bool:
        """Return whether it and its helpers, each counted once, have more expressions than this."""
        if (function, limit) not in self._over:
            total, rounds, pending = 0, {function: 1}, [function]
            for known in pending:
                total += _text(known).size * rounds[known]
                if total > limit:
                    break
                for callee, count in self._callees_of(known):
                    if callee not in rounds:
                        rounds[callee] = rounds[known] * count
                        pending.append(callee)
            self._over[function, limit] = total > limit
        return self._over[function, limit]

    def _callees_of(self, function: Definition) -> list[tuple[Definition, int]]:
        """One whose result has a unit is left out, as its signature can stand for it."""
        if function not in self._callees:
            signature = self._declarations.signature
            callees = ((_callee(function, node), count) for node, count in _text(function).calls)
            self._callees[function] = [
                (it, count) for it, count in callees if it and not has_unit(signature(it)["return"])
            ]
        return self._callees[function]


def _callee(function: Definition, node: ast.expr) -> Definition | None:
    if isinstance(node, ast.Attribute) and _is_own(node):
        return outline(function.owner).method(node.attr) if function.owner else None
    meaning = function.inner.resolve(node)
    if not isinstance(meaning, Definition) or meaning.scope is function.inner:
        return None
    return outline(meaning).constructor if meaning.is_class else meaning


def _is_own(node: ast.Attribute) -> bool:
    holder = node.value.func if isinstance(node.value, ast.Call) else node.value
    return getattr(holder, "id", "") in ("self", "super")


def _text(function: Definition) -> _Text:
    if function.node not in _TEXTS:
        size, calls = 0, list[tuple[ast.expr, int]]()
        for node, count in _weighted(function.node):
            size += count * isinstance(node, ast.expr)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
                calls.append((node.func, count))
            elif isinstance(node, ast.Attribute) and _is_own(node):
                calls.append((node, count))
        _TEXTS[function.node] = _Text(size, tuple(calls))
    return _TEXTS[function.node]


def _weighted(root: ast.AST) -> Iterator[tuple[ast.AST, int]]:
    pending = [(root, 1)]
    while pending:
        node, count = pending.pop()
        yield node, count
        inner = count * _ROUNDS if isinstance(node, _LOOPS) else count
        pending += [(it, inner) for it in ast.iter_child_nodes(node)]
