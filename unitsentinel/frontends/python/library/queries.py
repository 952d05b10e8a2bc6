"""The expressions that pandas' `query` and `eval` take as text."""

import ast
import re
import warnings

from unitsentinel.frontends.python.domain.values import Text, Value
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Frame, no_rule
from unitsentinel.frontends.python.semantics.indexing import get_item
from unitsentinel.frontends.python.semantics.storing import with_item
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
    """A table's `eval`, or a module's, which takes no arguments."""
    table = call.first()
    if not (call.args or call.keywords):
        return table
    column, result = _evaluated(call, table)
    call.option("engine")
    if column is None:
        return result
    return with_item(call.run, kept(call, table), Text(column), result, call.site)


def _evaluated(call: Call, table: Value) -> tuple[str | None, Value]:
    """The column that it assigns, if any, and its value."""
    given, frame = call.take("expr"), call.frame.inner()
    node = call.node_of(given) or call.site.node
    if (text := _text(frame, given, node)) is None:
        return None, call.unknown()
    code, origins, columns = _translated(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            (statement,) = ast.parse(code).body
    except (SyntaxError, ValueError, MemoryError):
        return None, call.unknown()
    if not isinstance(statement, ast.Expr | ast.Assign):
        return None, call.unknown()
    _locate(statement, frame.at(node), text, origins)
    for part in ast.walk(statement):
        if isinstance(part, ast.Name) and isinstance(column := columns.get(part.id), str):
            frame.set(part.id, get_item(frame, table, Text(column), frame.at(part)))
        elif isinstance(part, ast.Name) and column:
            frame.set(part.id, column)
    targets = (columns.get(getattr(it, "id", "")) for it in getattr(statement, "targets", ()))
    return next((it for it in targets if isinstance(it, str)), None), call.run.load(
        frame.eval(statement.value), call.site
    )


def _text(frame: Frame, given: Value, node: ast.AST) -> str | None:
    """The fields of an f-string become variables of the frame."""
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
    """As Python; where in the text each character is from; and what each new name stands for."""
    pieces, origins, columns = list[str](), list[int](), dict[str, str | External]()
    for token in _TOKEN.finditer(text):
        piece, name = token[0], token["quoted"] or token["name"]
        if name and name not in _WORDS:
            piece = f"column_{len(columns)}_"
            columns[piece] = name if token["call"] is None else External(f"numpy.{name}")
        elif token["joint"]:
            piece = " and " if piece == "&" else " or "
        elif piece.isspace():
            piece = " " * bool(pieces)
        piece = token["variable"] or piece
        pieces += [piece] * bool(piece)
        origins += [token.start()] * len(piece.encode(errors="replace"))
    return "".join(pieces), [*origins, len(text)], columns


def _locate(tree: ast.AST, site: At, text: str, origins: list[int]) -> None:
    """Each node gets its place within the string, or that of all of it if it is not written out."""
    is_verbatim = text.isascii() and site.text()[1:-1] == text
    for part in ast.walk(tree):
        if isinstance(part, ast.expr):
            span = part.col_offset, part.end_col_offset or 0
            ast.copy_location(part, site.node)
            if is_verbatim:
                start = site.node.col_offset + 1
                part.col_offset, part.end_col_offset = (start + origins[it] for it in span)
