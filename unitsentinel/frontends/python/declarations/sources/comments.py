"""Which value a comment such as `# m/s` is about: a variable, a parameter, a result or an entry."""

import ast
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from unitsentinel.frontends.python.declarations.sources.comment_texts import stated_in
from unitsentinel.frontends.python.declarations.sources.interface import (
    Assignment,
    Described,
    UnitSource,
    gives_a_number,
    may_be_quantity,
)
from unitsentinel.frontends.python.declarations.sources.names import name_in
from unitsentinel.frontends.python.declarations.sources.texts import Texts
from unitsentinel.frontends.python.declarations.specs import Quantity, Spec
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.modules.syntax import DEFS, defaults, parameters
from unitsentinel.literals.unconstrained_literals import usual_scales
from unitsentinel.units.factoring import scale_of

_COMMENT = re.compile(r"\s*,?\s*#:?\s*([^#]*)")
_END_OF_HEADER = re.compile(r"[^#'\"]*:\s*#\s*([^#]*)")
_MOST_FACTORS = 8
_CONVERSIONS = (24, 60, 1000, 1024, 3600, 86400, 1e-2, 1e-3, 1e-6, 1e-9, 1e6, 1e9)


class Comments(UnitSource):
    def __init__(self, texts: Texts, may_use_units: Callable[[ast.Call, Scope], bool]) -> None:
        self._texts, self._may_use_units = texts, may_use_units

    def signature(self, function: Definition) -> Mapping[str, Spec]:
        """A parameter's comment is on a line of its own. That of the `def` is about the result."""
        if not isinstance(function.node, DEFS):
            return {}
        source, specs = function.source, dict[str, Spec | None]()
        given, optional = parameters(function.arguments), defaults(function.arguments)
        lines = [function.line, *(it.lineno for it in given)]
        for it in given:
            if lines.count(it.lineno) == 1:
                specs[it.arg] = self._after(optional.get(it.arg, it), source, it.arg)
        header = range(max(lines), max(function.body[0].lineno, max(lines) + 1))
        for line in header if lines[1:].count(function.line) == len(given) else header[1:]:
            if match := _END_OF_HEADER.match(_without_texts(source.lines[line - 1])):
                specs["return"] = self._read(match[1], function.own_name, source, line)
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
        spec = self._after(node, statement.source, name)
        if not spec and node.value and node.value.end_lineno != node.end_lineno:
            spec = self._after(node.value, statement.source, name)  # A formatter has wrapped it.
        return self._unless_converted(spec, node.value)

    def expressions(self, scope: Scope) -> Iterator[Described]:
        """Yield the dict entries, keyword arguments and parts of `x, y = …` that have a comment."""
        for source, mapping in scope.nodes(ast.Dict):
            if mapping.lineno != mapping.end_lineno:
                names = [None if it is None else _name_of_key(it) for it in mapping.keys]
                yield from self._entries(mapping.values, names, source)
        for source, call in scope.nodes(ast.Call):
            keywords = call.lineno != call.end_lineno and list(self._keywords(call, source))
            if keywords and self._may_use_units(call, scope):
                yield from keywords
        for source, statement in scope.nodes(ast.Assign):
            match statement:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                    yield from self._unpacked(statement, targets, values, source)

    def _entries(
        self, values: Sequence[ast.expr], names: Sequence[str | None], source: Source
    ) -> Iterator[Described]:
        """Yield each named value that ends a line of its own, and has a unit there."""
        lines = Counter(it.end_lineno for it in values)
        for value, name in zip(values, names, strict=True):
            if name is not None and lines[value.end_lineno] == 1 and may_be_quantity(value):
                read = self._after(value, source, name)
                if spec := self._unless_converted(read, value):
                    yield Described(value, name or At(source, value).text(), spec)

    def _keywords(self, call: ast.Call, source: Source) -> Iterator[Described]:
        """A comment on a call's first line may be about its result, so it is not read."""
        values = [*call.args, *(it.value for it in call.keywords)]
        names = [it.arg if it.lineno > call.lineno else None for it in call.keywords]
        return self._entries(values, [*(None for _ in call.args), *names], source)

    def _is_about_last_keyword(self, statement: Assignment, source: Source) -> bool:
        """Return whether a call's keywords have comments, and the last one ends the statement."""
        call = statement.value
        if not (isinstance(call, ast.Call) and call.keywords and call.lineno != call.end_lineno):
            return False
        *earlier, last = call.keywords
        commented = (self._after(it.value, source, it.arg or "") for it in earlier)
        return last.end_lineno == statement.end_lineno and any(commented)

    def _unpacked(
        self,
        statement: ast.Assign,
        targets: Sequence[ast.expr],
        values: Sequence[ast.expr],
        source: Source,
    ) -> Iterator[Described]:
        """The comment has one unit for all of the values, or one for each, as in `# m, s`."""
        parts = (*targets, *values)
        is_paired = len(targets) == len(values) and ast.Starred not in map(type, parts)
        if not (is_paired and (comment := _comment_after(statement, source))):
            return
        texts = comment.split(",")
        if len(texts) not in (1, len(values)):
            return
        line = statement.end_lineno or statement.lineno
        for target, value, text in zip(targets, values, itertools.cycle(texts), strict=False):
            if may_be_quantity(value):
                is_number = isinstance(value, ast.Constant)
                read = self._read(text, name_in(target), source, line, scalar=is_number)
                if spec := self._unless_converted(read, value):
                    yield Described(value, At(source, target).text(), spec)

    def _returned(self, function: Definition) -> Spec | None:
        """A comment on the only `return` describes the result."""
        exits = [it for _, it, _ in function.inner.statements() if isinstance(it, ast.Return)]
        value = exits[0].value if len(exits) == 1 else None
        if value is None or isinstance(value, ast.Tuple | ast.List):
            return None
        is_number = may_be_quantity(value) and gives_a_number(function)
        spec = self._after(exits[0], function.source, function.own_name) if is_number else None
        return self._unless_converted(spec, value)

    def _unless_converted(self, spec: Quantity | None, value: ast.expr | None) -> Quantity | None:
        """`5 * 60  # minutes` may well be in seconds. `10 / 60  # hours` can only be in hours."""
        if spec is None or not (
            factors := list(itertools.islice(_conversions_in(value), _MOST_FACTORS))
        ):
            return spec
        unit = spec.unit
        scales = (
            unit.scale / scale_of(it) for it in (*factors, math.prod(factors, start=Fraction(1)))
        )
        if usual_scales(unit.dimension).isdisjoint(scales):
            return spec
        self._texts.doubt(spec.site, "the code may convert from that unit; use `Annotated` here")
        return None

    def _above(self, function: Definition) -> Spec | None:
        """A comment above a function that takes nothing can only describe its result."""
        line, lines = function.first_line - 1, function.source.lines
        if line < 1 or parameters(function.arguments)[bool(function.owner) :]:
            return None
        before, _, comment = lines[line - 1].partition("#")
        is_alone = not before.strip() and not (
            line > 1 and lines[line - 2].lstrip().startswith("#")
        )
        if not (comment and is_alone and gives_a_number(function)):
            return None
        stated = self._texts.description(function.own_name, comment)
        return self._texts.spec(stated, function.source, line, scalar=False) if stated else None

    def _after(
        self, node: ast.stmt | ast.expr | ast.arg, source: Source, name: str
    ) -> Quantity | None:
        if not (comment := _comment_after(node, source)):
            return None
        is_number = isinstance(getattr(node, "value", None), int | float | ast.Constant)
        return self._read(comment, name, source, node.end_lineno or 0, scalar=is_number)

    def _read(
        self, comment: str, name: str, source: Source, line: int, *, scalar: bool = False
    ) -> Quantity | None:
        stated = stated_in(self._texts, name, comment.strip())
        return self._texts.spec(stated, source, line, scalar=scalar) if stated else None


def _name_of_key(key: ast.expr) -> str:
    return str(key.value) if isinstance(key, ast.Constant) else name_in(key)


def _comment_after(node: ast.stmt | ast.expr | ast.arg, source: Source) -> str:
    """Return the text of a comment that follows the node, with at most a comma between them."""
    line = getattr(node, "end_lineno", None) or 0
    if not 0 < line <= len(source.lines) or "#" not in source.lines[line - 1]:
        return ""
    rest = source.lines[line - 1].encode()[node.end_col_offset :].decode(errors="ignore")
    match = _COMMENT.match(rest)
    return match[1] if match else ""


def _without_texts(line: str) -> str:
    return re.sub(r"'[^'#]*'|\"[^\"#]*\"", "", line)


def _conversions_in(value: ast.expr | None) -> Iterator[Fraction]:
    """Yield what a product of literals multiplies by, for each that looks like a conversion."""
    parts = [it for it in ast.walk(value) if isinstance(it, ast.expr)] if value else []
    if not all(isinstance(it, ast.Constant | ast.BinOp | ast.UnaryOp) for it in parts):
        return
    for part in (it for it in parts if isinstance(it, ast.BinOp)):
        for side in (part.left, part.right):
            if isinstance(side, ast.Constant) and side.value in _CONVERSIONS:
                size = Fraction(str(side.value))
                yield 1 / size if side is part.right and isinstance(part.op, ast.Div) else size
