"""Annotations that come from a module which was not found, and so may hide a unit."""

import ast
import functools
import importlib.machinery
import sys
import sysconfig
from collections.abc import Iterator

from unitsentinel.frontends.python.project import LIBRARIES
from unitsentinel.frontends.python.scopes import (
    Assigned,
    Def,
    Definition,
    External,
    parameters,
    statements,
)
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import Bare, Spec
from unitsentinel.ir.values import Unknown


def unseen_aliases(function: Definition, specs: dict[str, Spec]) -> Iterator[Unknown]:
    """Those on values that the function computes with. Any other is likely to be a class."""
    node = function.node
    notes = {it.arg: it.annotation for it in parameters(node.args)} | {
        "return": getattr(node, "returns", None)
    }
    for name, note in notes.items():
        if note and specs[name] is Bare.UNSEEN and (lost := _lost(function, note)):
            site = At(function.source, note)
            if name in _computed(node):
                reason = (
                    f"`{site.text()}` may hold a unit, but `{lost}` was not found; "
                    "if it is yours, add its folder to `import-roots`"
                )
                yield Unknown(reason, site, "unresolved-annotation")


def _lost(function: Definition, note: ast.expr) -> str | None:
    for part in ast.walk(note):
        found = function.scope.resolve(part) if isinstance(part, ast.Name | ast.Attribute) else None
        if isinstance(found, External) and not _is_installed(found.name.partition(".")[0]):
            return found.name
        if isinstance(found, Assigned) and isinstance(found.site.node, ast.ImportFrom):
            return f"{found.site.node.module or ''}.{found.name}"
    return None


@functools.cache
def _is_installed(package: str) -> bool:
    if package in LIBRARIES or package in sys.stdlib_module_names:
        return True
    folders = [sysconfig.get_path(it) for it in ("purelib", "platlib")]
    return bool(package and importlib.machinery.PathFinder.find_spec(package, folders))


def _computed(function: Def) -> set[str]:
    """The names in arithmetic, and `return` if its value is some."""
    exits = (it for it, _ in statements(function.body) if isinstance(it, ast.Return))
    found = {"return" for it in exits if _is_arithmetic(it.value)}
    for node in ast.walk(function):
        if _is_arithmetic(node):
            found.update(it.id for it in ast.iter_child_nodes(node) if isinstance(it, ast.Name))
    return found


def _is_arithmetic(node: ast.AST | None) -> bool:
    return isinstance(getattr(node, "op", None), ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow)
