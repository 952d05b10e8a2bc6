"""Annotations that cannot be read, and that keep a function from being verified."""

import ast
import functools
import importlib.machinery
import re
import sysconfig
from collections.abc import Iterator

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.signatures import signature
from unitsentinel.frontends.python.declarations.specs import mentions_unit, unreadable_parts
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.syntax import statements
from unitsentinel.ir.values import Unknown

_TYPE_COMMENT = re.compile(r"#\s*type:(?!\s*ignore)(.*)")


def unresolved(declarations: Declarations, function: Definition) -> Iterator[Unknown]:
    """Yield why each annotation of a function that may well hold a unit cannot be read.

    A type from a module that was not found is most likely a class, unless the function does
    arithmetic with the value.
    """
    if any(_has_unit(declarations, function, it) for it in _type_comments(function)):
        yield Unknown(Reason.TYPE_COMMENT, function.site, function.name)
    for name, spec in signature(declarations, function).items():
        for part in unreadable_parts(spec):
            is_missing = not _is_installed(part.cause.subject.partition(".")[0])
            if part.is_suspect or (is_missing and name in _computed(function)):
                yield part.cause


def _type_comments(function: Definition) -> Iterator[str]:
    lines = function.source.lines[function.line - 1 : getattr(function.node, "end_lineno", 0)]
    return (found[1] for it in lines if "type:" in it and (found := _TYPE_COMMENT.search(it)))


def _has_unit(declarations: Declarations, function: Definition, comment: str) -> bool:
    """Return whether a `# type:` comment names `Annotated`, or an alias with a unit."""
    names = re.findall(r"[A-Za-z_][\w.]*", comment)
    texts = (ast.copy_location(ast.Constant(it), function.node) for it in names)
    return any(it.endswith("Annotated") for it in names) or any(
        mentions_unit(declarations.of(it, function.scope, function.site)) for it in texts
    )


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
