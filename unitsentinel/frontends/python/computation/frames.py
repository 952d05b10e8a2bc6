"""The state of one reading, and of the call in it that is being followed."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Collection, Sequence
from typing import Protocol

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.python.computation.memory import Memory
from unitsentinel.frontends.python.computation.values import (
    Content,
    Items,
    Record,
    Ref,
    Shape,
    Value,
    Variables,
)
from unitsentinel.frontends.python.fingerprints.digest import Fingerprint, fingerprint_in
from unitsentinel.frontends.python.fingerprints.program import Program
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.ir.expressions import Constant, Expr, Expressions, Key, Path


@attrs.define
class Arguments:
    positional: list[Value] = attrs.Factory(list)
    keywords: dict[str, Value] = attrs.Factory(dict)

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]


class Follower(Protocol):
    """The steps that call each other."""

    def evaluate(self, frame: Frame, node: ast.expr) -> Value: ...

    def execute(self, frame: Frame, body: Sequence[ast.stmt]) -> Value | None:
        """Return the value that the statements return, or None if they run to their end."""

    def call(self, frame: Frame, callee: Value, arguments: Arguments, site: At) -> Value: ...

    def method(
        self, frame: Frame, receiver: Value, name: str, arguments: Arguments, site: At
    ) -> Value: ...

    def attribute(self, frame: Frame, holder: Value, name: str, site: At) -> Value: ...


@attrs.define(eq=False, slots=False)
class Reading:
    root: Definition
    measured: Collection[Path]
    """The inputs that have a unit, and so are numbers."""
    budget: Budget
    follower: Follower
    make: Expressions
    memory: Memory = attrs.Factory(Memory)
    inputs: list[Expr] = attrs.Factory(list)
    labelled: list[Path] = attrs.Factory(list)
    """The inputs that are tables or columns of pandas."""
    globals: dict[Assigned | Definition, Value] = attrs.Factory(dict)
    progress: dict[Scope, float] = attrs.Factory(dict)
    """For a module whose global is being worked out: the position of that statement."""
    active: list[Definition] = attrs.Factory(list)
    is_in_table: bool = False
    """Whether the code at hand is applied to each entry of a table, which may be NaN."""
    on_feed: Callable[[Value], None] | None = None
    """It is called with what a model is given to fit, to predict from or to transform."""
    doubts: int = 0
    _fingerprints: dict[Definition, Fingerprint] = attrs.Factory(dict)

    @functools.cached_property
    def program(self) -> Program:
        return Program(self.root.scope.module)

    def fingerprint(self, definition: Definition) -> Fingerprint:
        if definition not in self._fingerprints:
            self._fingerprints[definition] = fingerprint_in(self.program, definition)
        return self._fingerprints[definition]


@attrs.define(eq=False)
class Frame:
    reading: Reading
    scope: Scope
    source: Source
    variables: Variables

    @property
    def make(self) -> Expressions:
        return self.reading.make

    @property
    def memory(self) -> Memory:
        return self.reading.memory

    def at(self, node: ast.AST) -> At:
        return At(self.source, node)

    def evaluate(self, node: ast.expr) -> Value:
        return self.reading.follower.evaluate(self, node)

    def call(self, callee: Value, positional: Sequence[Value], site: At) -> Value:
        return self.reading.follower.call(self, callee, Arguments([*positional]), site)

    def view(self, value: Value | Content) -> Content:
        return self.memory.view(value)

    def set(self, name: str, value: Value) -> None:
        self.memory.cells[self.variables, name] = value

    def local(self, name: str) -> Value | None:
        """Return a variable of this call, or of one that it is nested in."""
        variables: Variables | None = self.variables
        while variables:
            if (value := self.memory.variable(variables, name)) is not None:
                return value
            variables = variables.outer
        return None

    def constant(self, value: Constant, site: At) -> Expr:
        return self.make.constant(value, site)

    def new_list(self, values: Sequence[Value], shape: Shape = Shape.LIST) -> Ref:
        self.reading.budget.spend(len(values))
        return self.memory.new(Items(shape, tuple(values)))

    def record(self, value: Value, *shapes: Shape) -> Record | None:
        content = self.view(value)
        return content if isinstance(content, Record) and content.shape in shapes else None

    def key(self, value: Value) -> Key | None:
        """Return a value that is a known text or whole number."""
        content = self.view(value)
        known = content.known.value if isinstance(content, Expr) and content.known else None
        return known if isinstance(known, str) or type(known) is int else None

    def keys(self, value: Value) -> list[Key] | None:
        """Return a list of known texts or whole numbers."""
        content = self.view(value)
        if not (isinstance(content, Items) and content.shape in (Shape.LIST, Shape.TUPLE)):
            return None
        keys = [it for it in map(self.key, content.values) if it is not None]
        return keys if len(keys) == len(content.values) else None
