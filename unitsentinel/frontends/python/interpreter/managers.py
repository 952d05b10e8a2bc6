"""Cutting a `contextmanager` at its `yield`, so that the `with` block runs between its halves."""

import ast
import copy
from collections.abc import Sequence
from typing import NamedTuple

from unitsentinel.frontends.python.modules.scopes import Definition


class Halves(NamedTuple):
    entering: list[ast.stmt]
    """The statements up to the `yield`, which is the last of them."""
    leaving: list[ast.stmt]
    """What runs when the block ends."""
    failing: list[ast.stmt]
    """What runs when the block raises."""


def is_manager(generator: Definition) -> bool:
    return any(it.endswith("contextmanager") for it in generator.decorators)


def halves_of(generator: Definition) -> Halves | None:
    """Return None unless it is a manager with one `yield`, which is inside nothing but `try`."""
    if not is_manager(generator):
        return None
    yields = [it for it in ast.walk(generator.node) if isinstance(it, ast.Yield | ast.YieldFrom)]
    return _cut(generator.body) if len(yields) == 1 else None


def _cut(body: Sequence[ast.stmt]) -> Halves | None:
    for at, statement in enumerate(body):
        before, after = body[:at], body[at + 1 :]
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Yield):
            return Halves([*before, statement], list(after), [_raise(statement)])
        if isinstance(statement, ast.Try) and (inner := _cut(statement.body)):
            leaving, failing = copy.copy(statement), copy.copy(statement)
            leaving.body, failing.body = inner.leaving, inner.failing
            if not inner.leaving:  # Nothing is left that could reach a handler.
                leaving.body, leaving.handlers = statement.orelse, []
            *setup, pause = inner.entering
            entering = [*before, *_guarded(setup, statement), pause]
            return Halves(entering, [leaving, *after], [failing, *after])
    return None


def _guarded(setup: list[ast.stmt], around: ast.Try) -> list[ast.stmt]:
    """If what a `try` does before its `yield` raises, it cleans up and the block never runs."""
    if not setup:
        return []
    cleanup = copy.copy(around)
    cleanup.body = [_raise(around)]
    handler = ast.copy_location(ast.ExceptHandler(None, None, [cleanup, _raise(around)]), around)
    return [ast.copy_location(ast.Try(setup, [handler], [], []), around)]


def _raise(place: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.Raise(None, None), place)
