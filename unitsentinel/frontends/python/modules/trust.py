"""Which statements carry the comment `# unitsentinel: trust`."""

import ast
import re
from collections.abc import Iterator, Sequence

from unitsentinel.frontends.python.modules.syntax import SCOPES, statements

TRUST = re.compile(r"#\s*unitsentinel\s*:\s*trust\b", re.IGNORECASE)


def trusted_expressions(tree: ast.Module, lines: Sequence[str]) -> frozenset[ast.AST]:
    """Return the value or the test of each statement with the comment on it, or just above it."""
    marked = {at for at, it in enumerate(lines, 1) if "#" in it and TRUST.search(it)}
    return frozenset(_trusted(tree, lines, marked) if marked else ())


def _trusted(tree: ast.Module, lines: Sequence[str], marked: set[int]) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            last = node.end_lineno or node.lineno
            after = lines[last - 1].encode()[node.end_col_offset :].decode(errors="ignore")
            marked -= set(range(node.lineno, last + (not TRUST.search(after))))
    for statement, _ in statements(tree.body, deep=True):
        value = getattr(statement, "test", None) or getattr(statement, "value", None)
        if isinstance(statement, ast.stmt) and value and not isinstance(statement, SCOPES):
            first = statement.lineno
            last = (value if hasattr(statement, "body") else statement).end_lineno or first
            has_comment_above = first > 1 and lines[first - 2].lstrip().startswith("#")
            if not marked.isdisjoint(range(first - has_comment_above, last + 1)):
                yield value
