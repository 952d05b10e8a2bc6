"""The state of following one function, and of each call within it."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.python.columns import Table
from unitsentinel.frontends.python.objects import Label, Slots
from unitsentinel.frontends.python.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.source import At, Source
from unitsentinel.frontends.python.specs import Bare, Spec, Specs
from unitsentinel.frontends.python.store import Changes, Mark, Store
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import REST, Columns, Number, Op, Unknown, Value

Handlers = Mapping[type, Callable[[Any, Any], Any]]


@attrs.frozen(eq=False)
class Arguments:
    """Those of a call, and the node of each by its position or keyword."""

    args: list[Value]
    keywords: dict[str, Value] = attrs.Factory(dict)
    nodes: Mapping[int | str, ast.AST] = attrs.Factory(dict)

    def after(self, first: Value, node: ast.AST | None = None) -> Arguments:
        nodes = {key + 1 if isinstance(key, int) else key: it for key, it in self.nodes.items()}
        return Arguments([first, *self.args], self.keywords, nodes | ({0: node} if node else {}))


class Run:
    def __init__(
        self,
        draft: Draft,
        specs: Specs,
        budget: Budget,
        handlers: Handlers,
        call: Callable[[Frame, Value, Arguments, At], Value],
    ) -> None:
        self.draft, self.specs, self.budget = draft, specs, budget
        self.handlers, self.call = handlers, call
        self.table = Table(draft, budget)
        self.store = Store(self.table, budget)
        self.stack: list[Definition] = []
        self.constants: dict[Assigned, Value] = {}
        self.parts: dict[tuple[Op, object], Op] = {}
        """The inputs that stand for entries of a parameter without a unit."""
        self.shapes: dict[Number, list[int | None]] = {}
        """Of arrays such as `zeros((n, 3))`, which may yet be filled column by column."""
        self.labels: dict[Op, Label | None] = {}
        """The index that a column was given. None is for one that is not known."""
        self.headings: dict[Op, object] = {}
        """The name of such a column."""
        self.entry_specs: dict[Columns, tuple[Spec, str]] = {}
        """For a container such as a `list[Metres]`: what its entries are declared, and its name."""
        self.defaults: dict[Columns, Value] = {}
        """What each `defaultdict` gives for a new key."""
        self.successors = Slots()
        """What has become of each value that was changed in place."""
        self.reads: set[tuple[int, str, int]] | None = None
        """In a loop: which value was read from which variable."""
        self.unruled: dict[Unknown, At] = {}
        """The results of calls that were given quantities and have no rule."""
        self.callees: dict[Definition, None] = {}
        """The functions that were taken at their signatures."""
        self.doubted: Collection[Definition] = ()
        """Those of them that do not verify."""
        self.expands = False
        """Whether to follow a call even if its signature says enough."""

    def current(self, value: Value) -> Value:
        """The value, after whatever has changed it through another name."""
        if isinstance(value, Columns):
            self.budget.spend(len(value.items) // 8)
            if any(isinstance(it, Op) and it in self.successors for it in value.items.values()):
                items = {key: self.current(it) for key, it in value.items.items()}
                self.store.update(value, items)
        while isinstance(value, Op | Number) and value in self.successors:
            self.budget.spend(1)
            value = self.successors[value]
        return value

    def alter(self, old: Value, new: Value) -> None:
        """Record that an array has changed in place."""
        if isinstance(old, Columns):
            self.store.set(old, None, new if isinstance(new, Columns) else old.like({REST: new}))
        elif old is not new and (
            old in self.shapes
            if isinstance(old, Number)
            else isinstance(old, Op) and not old.scalar
        ):
            self.store.set(self.successors, old, new)


@attrs.define(eq=False)
class Loop:
    mark: Mark
    breaks: list[Changes] = attrs.Factory(list)
    continues: list[Changes] = attrs.Factory(list)


@attrs.define(eq=False)
class Frame:
    run: Run
    scope: Scope
    source: Source
    closure: Frame | None = None
    prefix: str = ""
    """Goes before the names of its values. It is empty for the checked function."""
    before: float = math.inf
    """For a constant's expression: its position in the scope."""
    returns: Spec = Bare.UNSEEN
    entry: Mark | None = None
    """For a helper: the moment of the call."""
    names: Slots = attrs.Factory(lambda: Slots(are_variables=True))
    settled: set[str] = attrs.Factory(set)
    """Variables that hold a literal which is sure, so that a test on them can be decided."""
    declared: dict[str, Spec] = attrs.Factory(dict)
    """Variables that were annotated before they had a value."""
    noted: dict[str, tuple[Op, Spec]] = attrs.Factory(dict)
    """The values that variables were given with their annotations."""
    nonlocals: set[str] = attrs.Factory(set)
    exits: list[tuple[Value, Changes]] = attrs.Factory(list)
    yields: list[Value] = attrs.Factory(list)
    loops: list[Loop] = attrs.Factory(list)

    def at(self, node: ast.AST, *parts: ast.AST | None) -> At:
        return At(self.source, node, parts)

    def value(self, node: ast.expr | None) -> Value:
        if node is None:
            return None
        run = self.run
        run.budget.spend(1)
        if handler := run.handlers.get(type(node)):
            return handler(self, node)
        return self.unknown(node)

    def follow(self, body: Sequence[ast.stmt]) -> bool:
        """Whether control reaches the end of the block."""
        handlers = self.run.handlers
        self.run.budget.spend(len(body))
        for statement in body:
            handler = handlers.get(type(statement))
            if handler and handler(self, statement) is False:
                return False
        return True

    def call(self, callee: Value, args: list[Value], site: At) -> Value:
        return self.run.call(self, callee, Arguments(args), site)

    def spec(self, node: ast.expr | None) -> Spec:
        return self.run.specs.of(node, self.scope, At(self.source, node))

    def unknown(self, node: ast.AST) -> Unknown:
        return no_rule(self.at(node))

    def inner(self) -> Frame:
        """For a comprehension."""
        return Frame(self.run, self.scope, self.source, self, self.prefix, self.before)


def no_rule(site: At) -> Unknown:
    return Unknown(f"there is no unit rule for `{site.text()}`", site)
