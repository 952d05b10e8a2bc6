"""What the statements of a cell do to a kernel's names, as far as their syntax shows."""

import ast
from collections.abc import Collection, Iterator, Mapping
from typing import TypeAlias

from unitsentinel.frontends.python.kernel.loaders import KEEPING_UNITS, only_loads
from unitsentinel.frontends.python.kernel.variables import Namespace
from unitsentinel.frontends.python.modules.standins import Unseen
from unitsentinel.frontends.python.modules.syntax import Index, bound_by, statements, targets

Stale: TypeAlias = Mapping[str, Collection[str | None]]
"""The columns of each variable whose `units` are in doubt. None stands for all of it."""


def bound_in(statement: ast.stmt) -> set[str]:
    """Return the globals that a statement binds or deletes, at any depth."""
    names = {name for it, _ in statements([statement]) for name, _ in bound_by(it)}
    index = Index([statement])
    names.update(it.target.id for it in index.nodes(ast.NamedExpr))
    kinds = (ast.ExceptHandler, ast.MatchAs, ast.MatchStar)
    captured = (getattr(it, "name", None) for kind in kinds for it in index.nodes(kind))
    return names.union(filter(None, captured))


def assigned_in(statement: ast.stmt) -> set[str]:
    """Return those that it binds other than by an import."""
    imports = (
        it for it, _ in statements([statement]) if isinstance(it, ast.Import | ast.ImportFrom)
    )
    return bound_in(statement) - {name for it in imports for name, _ in bound_by(it)}


def mentioned_in(node: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}


def stores_in(statement: ast.stmt) -> Iterator[tuple[str, str | None]]:
    """Yield each variable that it stores into, with the key or attribute if that is written out."""
    for inner, _ in statements([statement]):
        if isinstance(inner, Unseen):
            yield from ((it, None) for it in inner.touched)
        for target in targets(inner):
            if isinstance(inner, ast.AugAssign) or not isinstance(target, ast.Name):
                yield from _root_of(target)


def labels_in(statement: ast.stmt) -> Iterator[tuple[str, str | None]]:
    """Yield each variable that it gives another unit, as `t.attrs["units"] = "K"` does.

    The second of each pair is the column, if it is one column of the variable.
    """
    for call in Index([statement]).nodes(ast.Call):
        method = getattr(call.func, "attr", "")
        if method.startswith("ito") or (method == "update" and names_units(call)):
            yield from ((name, _column(key)) for name, key in _root_of(call.func))
    for inner, _ in statements([statement]):
        for target in targets(inner) if names_units(inner) else ():
            if not isinstance(target, ast.Name):
                yield from ((name, _column(key)) for name, key in _root_of(target))


def _column(key: str | None) -> str | None:
    return None if key == "attrs" or (key or "").startswith("ito") else key


def names_units(node: ast.AST) -> bool:
    """Return whether it writes out a `units` attribute, as a key or as a keyword."""
    parts = Index([node])
    keys = [it.slice for it in parts.nodes(ast.Subscript) if isinstance(it.ctx, ast.Store)]
    written = (*keys, *(key for it in parts.nodes(ast.Dict) for key in it.keys))
    return any(getattr(it, "value", None) == "units" for it in written) or any(
        it.arg == "units" for it in parts.nodes(ast.keyword)
    )


def _root_of(node: ast.expr) -> Iterator[tuple[str, str | None]]:
    key: object = None
    while isinstance(node, ast.Attribute | ast.Subscript):
        key = node.attr if isinstance(node, ast.Attribute) else getattr(node.slice, "value", None)
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id, key if isinstance(key, str) else None


def _uses_stale(value: ast.expr, stale: Stale) -> bool:
    """Return whether it uses a variable that is in doubt, other than for a sound column."""
    nodes = list(ast.walk(value))
    methods = {it.func for it in nodes if isinstance(it, ast.Call)}
    sound = {
        it.value
        for it in nodes
        if isinstance(it, ast.Attribute | ast.Subscript) and it not in methods
        for name, key in _root_of(it)
        if key and not {key, None} & {*stale.get(name, ())}
    }
    return any(isinstance(it, ast.Name) and stale.get(it.id) and it not in sound for it in nodes)


def keeps_labels(
    statement: ast.stmt, labelled: Collection[str], stale: Stale, variables: Namespace
) -> bool:
    """Return whether it only loads or selects data, so that the `units` of its result are right.

    `labelled` are the variables that hold xarray objects.
    """
    if isinstance(statement, ast.With):
        parts = [ast.Expr(it.context_expr) for it in statement.items]
        return all(keeps_labels(it, labelled, stale, variables) for it in (*parts, *statement.body))
    if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr) or not statement.value:
        return False
    node, calls = statement.value, list[ast.Call]()
    if _uses_stale(node, stale):
        return False
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        calls += [node] if isinstance(node, ast.Call) else []
        node = node.func if isinstance(node, ast.Call) else node.value
    if not isinstance(node, ast.Name):
        return False
    if calls and node.id not in labelled:
        first = calls.pop()
        in_doubt = {name for name, it in stale.items() if it} - mentioned_in(first)
        if not only_loads(first, variables, in_doubt):
            return False
    return all(getattr(it.func, "attr", "") in KEEPING_UNITS for it in calls)
