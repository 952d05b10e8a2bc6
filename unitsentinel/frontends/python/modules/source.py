"""Source text, its syntax tree, and places in it."""

from __future__ import annotations

import ast
import bisect
import functools
import importlib.util
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from unitsentinel.base.errors import GraphError
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.spans import Place
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.diagnostics.codes import REGISTRY
from unitsentinel.diagnostics.directives import Directive, codes_by_line, directives_in
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import VERBATIM
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.modules.disk import MAX_SOURCE_BYTES, Disk
from unitsentinel.frontends.python.modules.magics import plain_cell, unread
from unitsentinel.frontends.python.modules.size import MAX_TOKENS, has_too_many_tokens
from unitsentinel.frontends.python.modules.standins import Unseen
from unitsentinel.frontends.python.modules.syntax import Index, statements
from unitsentinel.frontends.python.modules.trust import trusted_expressions
from unitsentinel.frontends.python.modules.versions import newer_syntax

_LONGEST_QUOTE = 60
_MOST_TREES = 256


if sys.version_info >= (3, 12):
    _TypeParameter: TypeAlias = ast.type_param
else:
    _TypeParameter: TypeAlias = ast.arg
_Located: TypeAlias = (
    ast.stmt
    | ast.expr
    | ast.arg
    | ast.keyword
    | ast.alias
    | ast.excepthandler
    | ast.pattern
    | _TypeParameter
)
"""The parser gives a position to nodes of these kinds. A node that is made later may lack one."""


class SourceError(GraphError):
    """Bad input at a place in source code."""

    def __init__(self, code: str, message: str, place: Place) -> None:
        super().__init__(f"{place}: {message}")
        self.finding = Finding(REGISTRY[code], VERBATIM(text=message), place, level="error")


@attrs.frozen(eq=False, slots=False)
class Source:
    """A file, or one cell of a notebook."""

    path: str
    lines: list[str]
    tree: ast.Module
    cell: int | None = None

    def index(self, body: Sequence[ast.stmt]) -> Index:
        key = (body[0] if body else None), len(body)
        if key not in self._indexes:
            self._indexes[key] = Index(body)
        return self._indexes[key]

    @functools.cached_property
    def _indexes(self) -> dict[tuple[ast.stmt | None, int], Index]:
        return {}

    @functools.cached_property
    def may_bind_outer_names(self) -> bool:
        return any("global" in it or "nonlocal" in it for it in self.lines)

    @functools.cached_property
    def may_convert_in_place(self) -> bool:
        """Whether pint's `ito` may be called here, or in a later cell."""
        return not self.path.endswith(".py") or any(".ito" in it for it in self.lines)

    @functools.cached_property
    def directives(self) -> list[Directive]:
        return directives_in(self.lines)

    @functools.cached_property
    def statement_lines(self) -> list[int]:
        """The lines on which statements start, in order."""
        return sorted({getattr(it, "lineno", 0) for it, _ in statements(self.tree.body, deep=True)})

    @functools.cached_property
    def _ignored(self) -> dict[int, set[str]]:
        return codes_by_line(self.directives)

    def ignored(self, line: int, end_line: int) -> tuple[str, ...]:
        """Return the codes that comments silence for code that spans these lines."""
        if not (ignored := self._ignored):
            return ()
        lines = range(line, end_line + 1)
        return tuple(sorted({code for it in lines for code in ignored.get(it, ())}))

    @functools.cached_property
    def trusted(self) -> dict[ast.AST, set[int]]:
        """The expression of each statement that is marked as trusted, and the marks' lines."""
        marked = {it.line for it in self.directives if it.is_trust}
        return dict(trusted_expressions(self.tree, self.lines, marked)) if marked else {}


@attrs.define(eq=False)
class At:
    """The site of a node. `parts` are the nodes of its operands."""

    source: Source
    node: ast.AST
    parts: tuple[ast.AST | None, ...] = ()

    def place(self) -> Place:
        node, source = self.node, self.source
        if not isinstance(node, _Located) or not hasattr(node, "lineno"):
            return Place(source.path, cell=source.cell)
        text = source.lines[node.lineno - 1]
        column = _column(text, node.col_offset)
        end_line = node.end_lineno or node.lineno
        end = end_line, _column(source.lines[end_line - 1], node.end_col_offset or 0)
        if hasattr(node, "body") and isinstance(node, ast.stmt):
            end = node.lineno, len(text.rstrip()) + 1
        ignored = source.ignored(node.lineno, end[0])
        return Place(source.path, node.lineno, column, *end, text, source.cell, ignored=ignored)

    def statement(self) -> tuple[Source, int]:
        """Return a key that the sites of one statement share, however its lines are broken."""
        line = getattr(self.node, "lineno", 0)
        return self.source, bisect.bisect(self.source.statement_lines, line)

    def text(self) -> str:
        place = self.place()
        is_whole = place.end_line == place.line
        text = place.text[place.column - 1 : place.end_column - 1 if is_whole else None]
        if is_whole and len(text) <= _LONGEST_QUOTE:
            return text
        start = text[:_LONGEST_QUOTE]
        return start + ("…)" if isinstance(self.node, ast.Call) and start.endswith("(") else "…")

    def part(self, index: int) -> At | None:
        node = self.parts[index] if index < len(self.parts) else None
        return At(self.source, node) if node else None


def _column(line: str, offset: int) -> int:
    """Return the column, counted from 1, of an offset that the tree gives in UTF-8 bytes."""
    return 1 + (offset if line.isascii() else len(line.encode()[:offset].decode(errors="ignore")))


@collector_paused()
def parse(text: str, path: str, cell: int | None = None, version: str = "") -> Source:
    lines = text.split("\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            return Source(path, lines, ast.parse(text), cell)
    except SyntaxError as error:
        line, column = min(error.lineno or 1, len(lines)), max(error.offset or 1, 1)
        place = Place(path, line, column, line, column + 1, lines[line - 1], cell)
        newer = newer_syntax(lines[line - 1], version)
        message = f"invalid Python: {error.msg}" + (f"; {newer}" if newer else "")
        raise SourceError("syntax", message, place) from None
    except ValueError as error:
        raise SourceError("syntax", f"invalid Python: {error}", Place(path, cell=cell)) from None
    except (RecursionError, MemoryError):  # The parser's own stack overflows with the latter.
        message = "it is nested too deeply, or too large, for Python to parse"
        raise SourceError("nesting", message, Place(path, cell=cell)) from None


def parse_cell(text: str, path: str, cell: int | None, version: str = "") -> Source:
    """Parse a notebook's cell, which may use IPython's syntax. `version` is that of its Python."""
    plain = plain_cell(text)
    source = parse(plain.text, path, cell, version)
    if unseen := {line: it for line, it in plain.unseen.items() if it.names or it.touched}:
        _StandIns(unseen).visit(source.tree)
    return source


class _StandIns(ast.NodeTransformer):
    def __init__(self, unseen: dict[int, Unseen]) -> None:
        self._unseen = unseen

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Pass):
            return self._unseen.get(node.lineno, node)
        return node if isinstance(node, ast.expr) else self.generic_visit(node)


def unread_cell(text: str, path: str, cell: int | None) -> Source:
    """Return what stands for a cell that cannot be parsed."""
    return Source(path, [""], ast.Module([unread(text, Reason.SET_BY_UNREAD_CELL)], []), cell)


class Parser:
    """Reads files. It keeps the latest trees, which projects may share as nothing changes them."""

    def __init__(self) -> None:
        self._parsed = functools.lru_cache(_MOST_TREES)(_parsed)

    def read(self, path: Path, disk: Disk) -> tuple[list[Source], list[SourceError]]:
        """Return the sources in a file, and an error for each part that could not be read."""
        try:
            content = disk.content(path)
        except (OSError, ValueError) as error:
            return [], [_unreadable(path, error)]
        return self._parsed(path, content)


def _parsed(path: Path, content: bytes) -> tuple[list[Source], list[SourceError]]:
    sources, errors = [], []
    try:
        if path.suffix.lower() != ".ipynb":
            text = importlib.util.decode_source(content)
            _check_size([text])
            return [parse(text, str(path))], []
        cells, version = _cells(content)
        for number, text in cells:
            try:
                sources.append(parse_cell(text, str(path), number, version))
            except SourceError as error:
                sources.append(unread_cell(text, str(path), number))
                errors.append(error)
    except SourceError as error:
        errors.append(error)
    except (ValueError, SyntaxError, LookupError, DocumentError) as error:
        errors.append(_unreadable(path, error))
    return sources, errors


def _unreadable(path: Path, error: Exception) -> SourceError:
    cause, line = str(error), 1
    if isinstance(error, OSError):
        cause = error.strerror or cause
    elif isinstance(error, DocumentError):
        cause = f"not JSON: {error}" if error.line else f"{error}; clear the notebook's outputs"
        line = error.line or 1
    elif isinstance(undecoded := error.__context__ or error, UnicodeDecodeError):
        cause = f"not {undecoded.encoding.upper()} text; save the file as UTF-8"
        line = undecoded.object.count(b"\n", 0, undecoded.start) + 1
    elif isinstance(error, SyntaxError):
        cause, line = error.msg or cause, error.lineno or 1
    return SourceError("unreadable", f"cannot read: {cause}", Place(str(path), line))


def _cells(content: bytes) -> tuple[list[tuple[int, str]], str]:
    """Return a Python notebook's code cells, each with its position, and its Python's version."""
    document = loads(content, strict=False)
    try:
        if not isinstance(document, dict):
            raise TypeError
        kernel, info = (
            document.get("metadata", {}).get(it) or {} for it in ("kernelspec", "language_info")
        )
        if "python" not in (kernel.get("language") or info.get("name") or "python").lower():
            return [], ""
        cells = enumerate(document["cells"], 1)
        texts = [(at, "".join(it["source"])) for at, it in cells if it["cell_type"] == "code"]
    except (AttributeError, KeyError, TypeError):
        raise ValueError("not a notebook of format 4, with a list of `cells`") from None
    texts = [(at, text.replace("\r\n", "\n").replace("\r", "\n")) for at, text in texts]
    _check_size([text for _, text in texts])
    return texts, str(info.get("version", ""))


def _check_size(texts: Sequence[str]) -> None:
    if sum(map(len, texts)) > MAX_SOURCE_BYTES:
        raise ValueError(f"its code is over the limit of {MAX_SOURCE_BYTES:,} characters")
    if has_too_many_tokens(texts):
        raise ValueError(
            f"its code is over the limit of {MAX_TOKENS:,} tokens (names, numbers and signs); "
            "move its data to a data file, or add it to the setting `exclude`"
        )
