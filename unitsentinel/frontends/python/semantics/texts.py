"""Strings that choose a branch whatever their case, as in `method.lower() == "fast"`."""

import ast

from unitsentinel.frontends.python.domain.values import MEMBER, Text

RECASING = {"lower": str.lower, "upper": str.upper, "casefold": str.casefold}


def recased(text: Text, method: str) -> Text:
    value = text.value
    return Text() if value is None or value.startswith(MEMBER) else Text(RECASING[method](value))


def recasing(node: ast.AST) -> tuple[ast.Name, str] | None:
    """Return the variable and the method of an expression such as `name.lower()`."""
    match node:
        case ast.Call(ast.Attribute(ast.Name() as name, method), [], []) if method in RECASING:
            return name, method
    return None
