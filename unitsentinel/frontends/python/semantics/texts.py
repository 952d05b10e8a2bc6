"""Strings whose content is known: paths, and those in a test such as `kind.lower() == "fast"`."""

import ast
from collections.abc import Sequence
from pathlib import PurePath

from unitsentinel.frontends.python.domain.values import MEMBER, Text, Value, sequence
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Op

RECASING = {"lower": str.lower, "upper": str.upper, "casefold": str.casefold}
_LONGEST_PATH = 4096


def spelling(value: Value) -> str | None:
    """Return the path that a string or a path object surely is."""
    if not isinstance(value, Text):
        return None
    return value.value if value.path is None else value.path


def joined_path(parts: Sequence[Value], *, by_slash: bool = False) -> Text:
    """Return what `+`, an f-string or `/` makes of some texts, of which one is a path."""
    texts = [it for it in map(spelling, parts) if it is not None and len(it) < _LONGEST_PATH]
    if len(texts) < len(parts) or all(getattr(it, "path", None) is None for it in parts):
        return Text()
    return Text(path=str(PurePath(*texts)) if by_slash else "".join(texts))


def showing(number: Value) -> Text:
    """Return the text that `str` or a lone field of an f-string makes of a value."""
    return Text(shows=number if isinstance(number, Op) and is_measured(number) else None)


def part_of_path(path: str, attribute: str) -> Value | None:
    if attribute == "parents":
        return sequence(Text(path=str(it)) for it in PurePath(path).parents)
    return Text(path=str(PurePath(path).parent)) if attribute == "parent" else None


def recased(text: Text, method: str) -> Text:
    value = text.value
    return Text() if value is None or value.startswith(MEMBER) else Text(RECASING[method](value))


def trimmed(text: str, affix: str, method: str) -> Text:
    """Return what `removeprefix` or `removesuffix` leaves."""
    if text.startswith(MEMBER) or affix.startswith(MEMBER):
        return Text()
    return Text(text.removeprefix(affix) if method == "removeprefix" else text.removesuffix(affix))


def recasing(node: ast.AST) -> tuple[ast.Name, str] | None:
    """Return the variable and the method of an expression such as `name.lower()`."""
    match node:
        case ast.Call(ast.Attribute(ast.Name() as name, method), [], []) if method in RECASING:
            return name, method
    return None
