"""Comments on values that have no variable of their own: entries, arguments, terms and results."""

import ast
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from unitsentinel.frontends.python.declarations.sources.comment_lines import (
    comment_after,
)
from unitsentinel.frontends.python.declarations.sources.comment_reader import (
    CommentReader,
)
from unitsentinel.frontends.python.declarations.sources.interface import (
    Described,
    UnitSource,
    may_be_quantity,
)
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.modules.scopes import Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.units.unit import Kind

_UNPLACED = "it is not clear which value has it; put it after an assignment"


class CommentedValues(UnitSource):
    def __init__(self, texts: Texts, may_use_units: Callable[[ast.Call, Scope], bool]) -> None:
        self._texts, self._may_use_units = texts, may_use_units
        self._reader = CommentReader(texts)

    def expressions(self, scope: Scope) -> Iterator[Described]:
        """Yield the entries, arguments, terms and results that have a comment of their own."""
        for source, mapping in scope.nodes(ast.Dict):
            if mapping.lineno != mapping.end_lineno:
                names = [None if it is None else _name_of_key(it) for it in mapping.keys]
                yield from self._entries(mapping.values, names, source)
        rows: Iterator[tuple[Source, ast.List | ast.Tuple]] = scope.nodes(ast.List, ast.Tuple)
        for source, row in rows:
            if row.lineno != row.end_lineno and isinstance(row.ctx, ast.Load):
                yield from self._by_position(row.elts, row, source)
        for source, call in scope.nodes(ast.Call):
            arguments = call.lineno != call.end_lineno and list(self._arguments(call, source))
            if arguments and self._may_use_units(call, scope):
                yield from arguments
        for source, statement, _ in scope.statements():
            yield from self._in_statement(statement, source)
        yield from self._results(scope)

    def _in_statement(self, statement: ast.AST, source: Source) -> Iterator[Described]:
        """Yield what a comment describes in a statement that binds no one variable afresh."""
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from self._unpacked(statement, targets, values, source)
            case ast.AugAssign(target, ast.Add() | ast.Sub(), value) | ast.Expr(
                ast.Call(ast.Attribute(target, "append"), [value], [])
            ) if may_be_quantity(value) and not isinstance(value, ast.Tuple | ast.List):
                read = self._reader.after(statement, source, name_in(target))
                is_sum = isinstance(statement, ast.AugAssign)
                if read and is_sum and read.unit.kind is Kind.ABSOLUTE:
                    self._texts.doubt(read.site, _UNPLACED)  # The term may be an offset.
                elif spec := self._reader.unless_converted(read, value):
                    yield Described(value, At(source, target).text(), spec)
            case ast.AugAssign() | ast.Expr(ast.Call()) | ast.Assign([ast.Tuple() | ast.List()]):
                self._doubt_after(statement, source)
            case ast.For(iter=entries):
                self._doubt_after(entries, source)

    def _doubt_after(self, node: ast.stmt | ast.expr, source: Source) -> None:
        comment = comment_after(node, source)
        line = node.end_lineno or 0
        for text in (comment, comment.partition(",")[0]) if comment else ():
            if spec := self._reader.read(text, "", source, line):
                self._texts.doubt(spec.site, _UNPLACED)
                return

    def _results(self, scope: Scope) -> Iterator[Described]:
        """Yield the parts of a returned tuple, and the values of several `return` statements.

        If these give different units, an argument picks one, and none is that of the function.
        """
        exits = list(scope.nodes(ast.Return))
        name = scope.definition.own_name if scope.definition else ""
        found: list[list[Described]] = []
        for source, statement in exits:
            value = statement.value
            if isinstance(value, ast.Tuple):
                if "," in comment_after(statement, source):
                    found.append(list(self._unpacked(statement, value.elts, value.elts, source)))
                else:
                    self._doubt_after(statement, source)
            elif value and exits[1:] and may_be_quantity(value):
                spec = self._reader.unless_converted(
                    self._reader.after(statement, source, name), value
                )
                found.append([Described(value, "return", spec)] if spec else [])
        is_agreed = len({tuple(it.spec.unit for it in row) for row in found if row}) == 1
        for described in itertools.chain(*found):
            if is_agreed:
                yield described
            else:
                self._texts.doubt(described.spec.site, "another `return` states another unit")

    def _entries(
        self, values: Sequence[ast.expr], names: Sequence[str | None], source: Source
    ) -> Iterator[Described]:
        """Yield each named value that ends a line of its own, and has a unit there."""
        lines = Counter(it.end_lineno for it in values)
        for value, name in zip(values, names, strict=True):
            if name is not None and lines[value.end_lineno] == 1 and may_be_quantity(value):
                read = self._reader.after(value, source, name)
                if spec := self._reader.unless_converted(read, value):
                    yield Described(value, name or At(source, value).text(), spec)

    def _arguments(self, call: ast.Call, source: Source) -> Iterator[Described]:
        """A comment on a call's first line may be about its result, so it is not read."""
        values = [*call.args, *(it.value for it in call.keywords)]
        names = [it.arg if it.lineno > call.lineno else None for it in call.keywords]
        yield from self._by_position(call.args, call, source)
        yield from self._entries(values, [*(None for _ in call.args), *names], source)

    def _by_position(
        self, values: Sequence[ast.expr], whole: ast.expr, source: Source
    ) -> Iterator[Described]:
        """A lone word may name a position, as `# second` does, unless each entry has a unit."""
        found = list(self._entries(values, [_name_within(it, whole) for it in values], source))
        for described in found:
            if len(found) < len(values) and comment_after(described.node, source).strip().isalpha():
                self._texts.doubt(described.spec.site, "it may be a label; put it in `[ ]`")
            else:
                yield described

    def _unpacked(
        self,
        statement: ast.stmt,
        targets: Sequence[ast.expr],
        values: Sequence[ast.expr],
        source: Source,
    ) -> Iterator[Described]:
        """The comment has one unit for all of the values, or one for each, as in `# m, s`."""
        parts = (*targets, *values)
        is_paired = len(targets) == len(values) and ast.Starred not in map(type, parts)
        if not (is_paired and (comment := comment_after(statement, source))):
            return
        texts = comment.split(",")
        if len(texts) not in (1, len(values)):
            return
        line = statement.end_lineno or statement.lineno
        for target, value, text in zip(targets, values, itertools.cycle(texts), strict=False):
            if may_be_quantity(value):
                is_number = isinstance(value, ast.Constant)
                read = self._reader.read(text, name_in(target), source, line, scalar=is_number)
                if spec := self._reader.unless_converted(read, value):
                    yield Described(value, At(source, target).text(), spec)


def _name_of_key(key: ast.expr) -> str:
    return str(key.value) if isinstance(key, ast.Constant) else name_in(key)


def _name_within(entry: ast.expr, whole: ast.expr) -> str | None:
    """Return an entry's name, or None if a comment after it may be about more than that value."""
    is_inside = whole.lineno < entry.lineno and entry.end_lineno != whole.end_lineno
    is_single = not isinstance(entry, ast.Starred | ast.Tuple | ast.List)
    return name_in(entry) if is_inside and is_single else None
