"""Comments such as `# m/s` on a variable, a parameter or a result."""

import ast
import itertools
import re
from collections.abc import Mapping

from unitsentinel.frontends.python.declarations.sources.comment_lines import (
    comment_after,
    comment_at_opening,
    comments_above,
    ends_its_paragraph,
    starts_its_line,
)
from unitsentinel.frontends.python.declarations.sources.comment_reader import (
    CommentReader,
    is_written_out,
)
from unitsentinel.frontends.python.declarations.sources.comment_texts import stated_in
from unitsentinel.frontends.python.declarations.sources.interface import (
    Assignment,
    UnitSource,
    gives_a_number,
    makes_object,
    may_be_quantity,
)
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.specs import Quantity, Spec
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.modules.syntax import DEFS, defaults, parameters

_END_OF_HEADER = re.compile(r"[^#'\"]*:\s*#\s*([^#]*)")


class Comments(UnitSource):
    def __init__(self, texts: Texts) -> None:
        self._texts, self._reader = texts, CommentReader(texts)

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        """A parameter's comment is on a line of its own. That of the `def` is about the result."""
        if not isinstance(function.node, DEFS):
            return {}
        source, specs = function.source, dict[str, Spec | None]()
        given, optional = parameters(function.arguments), defaults(function.arguments)
        lines = [function.line, *(it.lineno for it in given)]
        for it in given:
            if lines.count(it.lineno) == 1:
                specs[it.arg] = self._reader.after(optional.get(it.arg, it), source, it.arg)
        header = range(max(lines), max(function.body[0].lineno, max(lines) + 1))
        for line in header if lines[1:].count(function.line) == len(given) else header[1:]:
            if match := _END_OF_HEADER.match(_without_texts(source.lines[line - 1])):
                specs["return"] = self._reader.read(match[1], function.own_name, source, line)
                break
        specs["return"] = specs.get("return") or self._returned(function) or self._above(function)
        return {name: it for name, it in specs.items() if it}

    def variable(self, statement: At, scope: Scope) -> Spec | None:
        node = statement.node
        if not isinstance(node, Assignment):
            return None
        target = node.targets[-1] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Tuple | ast.List) or not may_be_quantity(node.value):
            return None
        if self._is_about_last_keyword(node, statement.source):
            return None
        name = name_in(target)
        spec = self._reader.after(node, statement.source, name)
        if not spec and node.value and node.value.end_lineno != node.end_lineno:
            spec = self._reader.after(
                node.value, statement.source, name
            )  # A formatter has wrapped it.
        if not spec and (comment := comment_at_opening(node, statement.source)):
            spec = self._reader.read(comment, name, statement.source, node.lineno)
        if not (
            spec or stated_in(self._texts, name, comment_after(node, statement.source).strip())
        ):
            spec = self._heading(node, name, statement.source)
            spec = None if spec and makes_object(node.value, scope) else spec
        return self._reader.unless_converted(spec, node.value)

    def _heading(self, statement: Assignment, name: str, source: Source) -> Quantity | None:
        """Read the comment above an assignment. Only Sphinx's `#:` is surely about just that."""
        comments, line = comments_above(statement.lineno, source), statement.lineno - 1
        if not (comments and starts_its_line(statement, source)):
            return None
        own = [*itertools.takewhile(lambda it: it.startswith(":"), reversed(comments))]
        if own:
            text = " ".join(it[1:] for it in reversed(own))
            stated = self._texts.description(name, text) or self._texts.alone(name, text.strip())
            line -= next((at for at, it in enumerate(own) if stated and stated.text in it), 0)
            return self._texts.spec(stated, source, line, scalar=False) if stated else None
        spec = self._reader.read(comments[-1], name, source, line)
        is_marked = spec and f"[{spec.site.text()}]" in comments[-1]
        is_clear = is_marked or not statement.value or is_written_out(statement.value)
        if spec and (
            comments[1:] or not (is_clear and ends_its_paragraph(statement, name, source))
        ):
            self._texts.doubt(spec.site, "it may be about other lines too; put it after the value")
            return None
        return spec

    def _is_about_last_keyword(self, statement: Assignment, source: Source) -> bool:
        """Return whether a call's keywords have comments, and the last one ends the statement."""
        call = statement.value
        if not (isinstance(call, ast.Call) and call.keywords and call.lineno != call.end_lineno):
            return False
        *earlier, last = call.keywords
        commented = (self._reader.after(it.value, source, it.arg or "") for it in earlier)
        return last.end_lineno == statement.end_lineno and any(commented)

    def _returned(self, function: Definition) -> Spec | None:
        """A comment on the only `return` describes the result."""
        exits = [it for _, it, _ in function.inner.statements() if isinstance(it, ast.Return)]
        value = exits[0].value if len(exits) == 1 else None
        if value is None or isinstance(value, ast.Tuple | ast.List):
            return None
        is_number = may_be_quantity(value) and gives_a_number(function)
        spec = (
            self._reader.after(exits[0], function.source, function.own_name) if is_number else None
        )
        return self._reader.unless_converted(spec, value)

    def _above(self, function: Definition) -> Spec | None:
        """A comment above a function that takes nothing can only describe its result."""
        line, comments = (
            function.first_line - 1,
            comments_above(function.first_line, function.source),
        )
        if len(comments) != 1 or parameters(function.arguments)[bool(function.owner) :]:
            return None
        if not gives_a_number(function):
            return None
        stated = self._texts.description(function.own_name, comments[0])
        return self._texts.spec(stated, function.source, line, scalar=False) if stated else None


def _without_texts(line: str) -> str:
    return re.sub(r"'[^'#]*'|\"[^\"#]*\"", "", line)
