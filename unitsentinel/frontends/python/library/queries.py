"""The expressions that pandas' `query` and `eval` take as text."""

import ast
import re
import warnings

from unitsentinel.frontends.python.domain.values import Text, Value
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.size import has_too_many_tokens
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame, no_rule
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.replacing import with_item
from unitsentinel.ir.values import Unknown

_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]*)`|@(?P<variable>\w+)|(?P<joint>[&|])|\.\w+|\d\w*"""
    r"""|(?P<name>\w+)(?P<call>(?=\())?|.""",
    re.DOTALL,
)
_WORDS = ("and", "or", "not", "in", "is", "True", "False", "None")


def query(call: Call) -> Value:
    table = call.first()
    _, result = _evaluated(call, table)
    call.option("engine")
    is_unread = isinstance(result, Unknown) and result.site is call.site
    return result if is_unread else kept(call, table)


def evaluate(call: Call) -> Value:
    """Follow a table's `eval`, or that of a torch module, which takes no arguments."""
    table = call.first()
    if not (call.args or call.keywords):
        return table
    column, result = _evaluated(call, table)
    call.option("engine")
    if column is None:
        return result
    return with_item(call.run, kept(call, table), Text(column), result, call.site)


def _evaluated(call: Call, table: Value) -> tuple[str | None, Value]:
    """Return the column that the text assigns to, if any, and the value of its expression."""
    given, frame = call.take("expr"), call.frame.inner()
    node = call.node_of(given) or call.site.node
    if (text := _text(frame, given, node)) is None or has_too_many_tokens([text]):
        return None, call.unknown()
    code, origins, columns = _translated(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            (statement,) = ast.parse(code).body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None, call.unknown()
    if not isinstance(statement, ast.Expr | ast.Assign):
        return None, call.unknown()
    _locate(statement, frame.at(node), text, origins)
    for part in ast.walk(statement):
        if isinstance(part, ast.Name) and isinstance(column := columns.get(part.id), str):
            frame.set(part.id, get_item(frame, table, Text(column), frame.at(part)))
        elif isinstance(part, ast.Name) and isinstance(column, External):
            frame.set(part.id, column)
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    names = (columns.get(it.id) for it in targets if isinstance(it, ast.Name))
    assigned = next((it for it in names if isinstance(it, str)), None)
    return assigned, call.run.load(frame.eval(statement.value), call.site)


def _text(frame: Frame, given: Value | None, node: ast.AST) -> str | None:
    """Return the expression's text, if known. An f-string's fields become the frame's variables."""
    if not isinstance(node, ast.JoinedStr):
        return given.value if isinstance(given, Text) else None
    parts = []
    for at, part in enumerate(node.values):
        value = frame.eval(part.value if isinstance(part, ast.FormattedValue) else part)
        if isinstance(value, Text) and value.value is not None:
            parts.append(value.value)
        else:
            frame.set(f"field_{at}_", no_rule(frame.at(node)) if isinstance(value, Text) else value)
            parts.append(f"@field_{at}_")
    return "".join(parts)


def _translated(text: str) -> tuple[str, list[int], dict[str, str | External]]:
    """Translate pandas' syntax into Python.

    Return the code, the offset in the text of each of its bytes, and the column or function that
    each new name stands for.
    """
    pieces, origins, columns = list[str](), list[int](), dict[str, str | External]()
    for token in _TOKEN.finditer(text):
        piece, name = token[0], token["quoted"] or token["name"]
        if name and name not in _WORDS:
            piece = f"column_{len(columns)}_"
            columns[piece] = name if token["call"] is None else External(f"numpy.{name}")
        elif token["joint"]:
            piece = " and " if piece == "&" else " or "
        elif piece.isspace():
            piece = " " if pieces else ""
        piece = token["variable"] or piece
        if piece:
            pieces.append(piece)
        origins += [token.start()] * len(piece.encode(errors="replace"))
    return "".join(pieces), [*origins, len(text)], columns


def _locate(tree: ast.AST, site: At, text: str, origins: list[int]) -> None:
    """Give each node its place in the string, or the whole string's if it is not written out."""
    is_verbatim = text.isascii() and site.text()[1:-1] == text
    for part in ast.walk(tree):
        if isinstance(part, ast.expr):
            span = part.col_offset, part.end_col_offset or 0
            ast.copy_location(part, site.node)
            if is_verbatim and isinstance(site.node, ast.expr):
                start = site.node.col_offset + 1
                part.col_offset, part.end_col_offset = (start + origins[it] for it in span)
