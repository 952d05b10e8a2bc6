"""Which statements carry the comment `# unitsentinel: trust`."""

import ast
from collections.abc import Iterator, Sequence

from unitsentinel.frontends.python.modules.syntax import SCOPES, statements


def trusted_expressions(
    tree: ast.Module, lines: Sequence[str], marked: set[int]
) -> Iterator[tuple[ast.AST, set[int]]]:
    """Yield the value or the test of each statement with marked lines on it or just above it."""
    for statement, _ in statements(tree.body, deep=True):
        value = getattr(statement, "test", None) or getattr(statement, "value", None)
        if isinstance(statement, ast.stmt) and value and not isinstance(statement, SCOPES):
            first = statement.lineno
            last = (value if hasattr(statement, "body") else statement).end_lineno or first
            has_comment_above = first > 1 and lines[first - 2].lstrip().startswith("#")
            if own := marked.intersection(range(first - has_comment_above, last + 1)):
                yield value, own
