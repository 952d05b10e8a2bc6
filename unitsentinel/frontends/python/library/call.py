"""One call of a library function, as a rule sees it."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from unitsentinel.frontends.python import operators
from unitsentinel.frontends.python.frames import Arguments, Frame, no_rule
from unitsentinel.frontends.python.source import At
from unitsentinel.ir.values import Unknown, Value

_FIRST = ("a", "x", "input", "data", "arr", "array", "m", "x1", "ary", "object", "tensor")


class Call:
    """A rule takes the arguments that it understands. Any left over make the result unknown."""

    def __init__(self, frame: Frame, name: str, arguments: Arguments, site: At) -> None:
        self.frame, self.name, self.site = frame, name, site
        self.run, self.draft, self.table = frame.run, frame.run.draft, frame.run.table
        self.args, self.keywords = list(arguments.args), dict(arguments.keywords)
        given: dict[int | str, Value] = {**dict(enumerate(self.args)), **self.keywords}  # type: ignore[dict-item]
        self._nodes = {id(given[key]): node for key, node in arguments.nodes.items()}

    @property
    def is_method(self) -> bool:
        return self.name.startswith(".")

    @property
    def bare(self) -> str:
        return self.name.rpartition(".")[2]

    def take(self, *keywords: str, default: Value = None) -> Value:
        """The next positional argument, or else the one of these keywords that is given."""
        return self.args.pop(0) if self.args else self.option(*keywords, default=default)

    def first(self, *keywords: str) -> Value:
        return self.take(*keywords, *_FIRST, default=self.unknown())

    def option(self, *keywords: str, default: Value = None) -> Value:
        return next((self.keywords.pop(it) for it in keywords if it in self.keywords), default)

    def rest(self) -> list[Value]:
        found, self.args = self.args, []
        return found

    def node_of(self, value: Value) -> ast.AST | None:
        return self._nodes.get(id(value))

    def at(self, *operands: Value) -> At:
        return At(self.site.source, self.site.node, tuple(map(self.node_of, operands)))

    def unknown(self) -> Unknown:
        return no_rule(self.site)

    def apply(self, operation: str, values: Sequence[Value], attribute: Any = None) -> Value:
        """An operation of the graph, column by column."""
        site = self.at(*values)
        return self.table.each(
            lambda *row: self.draft.apply(operation, row, site, attribute), values, site
        )

    def binary(self, operation: str, left: Value, right: Value) -> Value:
        site = self.at(left, right)
        return self.table.each(
            lambda a, b: operators.binary(self.run, operation, a, b, site), (left, right), site
        )

    def plain(self) -> Value:
        return operators.condition(self.run, self.site)


Rule: TypeAlias = Callable[[Call], Value]
