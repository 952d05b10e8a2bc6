"""Finding the comments after a node and above it."""

import ast
import itertools
import re

from unitsentinel.frontends.python.modules.source import Source

_FOR_TOOLS = r"(?:#\s*(?:noqa|type:|pylint:|pyright:|pragma:|fmt:)[^#]*)*"
_AFTER = re.compile(rf"\s*[,:]?\s*{_FOR_TOOLS}#:?\s*([^#]*)")
_AFTER_OPENING = re.compile(r"[^#'\"]*[(\[]\s*#:?\s*([^#]*)")


def comment_after(node: ast.stmt | ast.expr | ast.arg, source: Source) -> str:
    """Return the text of a comment that follows the node, past at most a comma or a colon."""
    line = getattr(node, "end_lineno", None) or 0
    if not 0 < line <= len(source.lines) or "#" not in source.lines[line - 1]:
        return ""
    rest = source.lines[line - 1].encode()[node.end_col_offset :].decode(errors="ignore")
    match = _AFTER.match(rest)
    return match[1] if match else ""


def comment_at_opening(statement: ast.stmt, source: Source) -> str:
    """Return the comment on a statement's first line, if that line ends by opening a bracket."""
    if statement.lineno == statement.end_lineno or statement.lineno > len(source.lines):
        return ""
    line = source.lines[statement.lineno - 1]
    match = _AFTER_OPENING.match(line) if "#" in line else None
    return match[1] if match else ""


def comments_above(line: int, source: Source) -> list[str]:
    """Return the comments that fill the lines just above one, each without its `#`."""
    above = (source.lines[at].strip() for at in range(min(line, len(source.lines)) - 2, -1, -1))
    return [it[1:] for it in itertools.takewhile(lambda it: it.startswith("#"), above)][::-1]


def starts_its_line(statement: ast.stmt, source: Source) -> bool:
    lines = source.lines[statement.lineno - 1 : statement.lineno]
    return any(not it[: statement.col_offset].strip() for it in lines)


def ends_its_paragraph(statement: ast.stmt, name: str, source: Source) -> bool:
    """Return whether a comment above the statement can be about no code that follows it."""
    end = statement.end_lineno or statement.lineno
    below = "".join(source.lines[end : end + 1])
    code = below.strip()
    is_outside = len(below) - len(below.lstrip()) < statement.col_offset
    return code in ("", f"return {name}") or code.startswith("#") or is_outside
