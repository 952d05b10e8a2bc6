"""Annotations that cannot be read, and that keep a function from being verified."""

import ast
import functools
import importlib.machinery
import sysconfig
from collections.abc import Iterator, Mapping

from unitsentinel.frontends.python.declarations.specs import Spec, unreadable_parts
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.syntax import statements
from unitsentinel.ir.values import Unknown


def unresolved(function: Definition, specs: Mapping[str, Spec]) -> Iterator[Unknown]:
    """Yield those that may well hold a unit.

    A type from a module that was not found is most likely a class, unless the function does
    arithmetic with the value.
    """
    for name, spec in specs.items():
        for part in unreadable_parts(spec):
            is_missing = not _is_installed(part.cause.subject.partition(".")[0])
            if part.is_suspect or (is_missing and name in _computed(function)):
                yield part.cause


@functools.cache
def _is_installed(package: str) -> bool:
    folders = [sysconfig.get_path(it) for it in ("purelib", "platlib")]
    return bool(package and importlib.machinery.PathFinder.find_spec(package, folders))


def _computed(function: Definition) -> set[str]:
    """Return the names that take part in arithmetic, and `return` if a result does."""
    exits = (it for it, _ in statements(function.body) if isinstance(it, ast.Return))
    names = {"return" for it in exits if _is_arithmetic(it.value)}
    for node in ast.walk(function.node):
        if _is_arithmetic(node):
            names.update(it.id for it in ast.iter_child_nodes(node) if isinstance(it, ast.Name))
    return names


def _is_arithmetic(node: ast.AST | None) -> bool:
    return isinstance(getattr(node, "op", None), ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow)
