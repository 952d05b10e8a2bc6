"""The state of one run of the interpreter, and of each call within it."""

from __future__ import annotations

import ast
import contextlib
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.specs import UNANNOTATED, Key, Role, Spec
from unitsentinel.frontends.python.domain.columns import Table
from unitsentinel.frontends.python.domain.heap import Heap
from unitsentinel.frontends.python.domain.journal import Changes, Mark
from unitsentinel.frontends.python.domain.snapshots import Snapshot
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    Cell,
    Columns,
    Env,
    Instance,
    Location,
    Model,
    Ref,
    SharedCell,
    Value,
)
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, Scope
from unitsentinel.frontends.python.modules.source import At, Source
from unitsentinel.frontends.python.summaries.effects import PURE, Summary
from unitsentinel.frontends.python.summaries.schemes import Scheme
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Op, Operand, Site, Unknown

_Result = TypeVar("_Result")

RESULT = "<result>"
"""The variable that holds what a call returns or yields."""


@attrs.frozen(eq=False)
class Arguments:
    """The arguments of a call, and the node of each by its position or keyword."""

    args: Sequence[Value]
    keywords: Mapping[str, Value] = attrs.Factory(dict)
    nodes: Mapping[int | str, ast.AST] = attrs.Factory(dict)

    def after(self, first: Value, node: ast.AST | None = None) -> Arguments:
        nodes = {key + 1 if isinstance(key, int) else key: it for key, it in self.nodes.items()}
        return Arguments([first, *self.args], self.keywords, nodes | ({0: node} if node else {}))

    @property
    def values(self) -> tuple[Value, ...]:
        return (*self.args, *self.keywords.values())


class Services(Protocol):
    """The parts of the interpreter that the rules below it call back."""

    declarations: Declarations
    is_thorough: bool

    def eval(self, frame: Frame, node: ast.expr) -> Value: ...

    def exec_block(self, frame: Frame, body: Sequence[ast.stmt]) -> bool:
        """Follow statements, and return whether control reaches their end."""

    def call(self, frame: Frame, callee: Value, arguments: Arguments, site: At) -> Value: ...

    def iterate(
        self, frame: Frame, step: Callable[[Value], Value], start: Value, site: At
    ) -> Value:
        """Apply a step any number of times, each to the last result, and return any result."""

    def is_costly_and_bare(self, function: Definition) -> bool:
        """Return whether following it by itself takes long, and meets no unit on the way."""

    def is_too_large(self, function: Definition) -> bool:
        """Return whether a call of it is not worth following for the function at hand."""

    def summary(self, function: Definition) -> Summary: ...

    def scheme(self, function: Definition, arguments: Mapping[str, Value]) -> Helper | None:
        """Return the scheme of a helper for arguments like these, if it has one."""

    def global_value(self, run: Run, variable: Assigned) -> Value:
        """Return what a module's variable may hold whenever a function is called."""

    def instance_from_outside(self, run: Run, kind: Definition, name: str) -> Instance:
        """Return an object whose fields are as they may be whenever a function is called."""

    def usual_field(self, run: Run, kind: Definition, field: str) -> Value:
        """Return what the methods of exactly this class take one of its fields to hold."""


class Copier(Protocol):
    def named(self, name: str) -> Value:
        """Return this run's copy of one value of a frozen state."""


@attrs.frozen
class Helper:
    scheme: Scheme
    is_tuple: bool
    """Whether it returns a tuple of the scheme's results, and not the only one."""
    summary: Summary


@attrs.define(eq=False)
class Run:
    interpreter: Services
    root: Definition
    """The function or module that is being checked."""
    draft: Draft
    budget: Budget
    heap: Heap
    table: Table
    expands: bool = False
    """Whether to follow every call and record every option, as a comparison needs."""
    uses_schemes: bool = True
    is_scratch: bool = False
    """Whether it only works out state for other runs, so that its own findings are dropped."""
    doubted: Collection[Definition] = ()
    """The functions that are taken at their signatures, and do not verify."""
    stack: list[Definition] = attrs.Factory(list)
    callees: dict[Definition, Summary] = attrs.Factory(dict)
    """The functions that were taken at their signatures, with what was assumed of each."""
    followed: set[Definition] = attrs.Factory(set)
    """The functions whose bodies were followed."""
    large: set[Definition] = attrs.Factory(set)
    """The helpers whose first call took so many ops that later ones use a scheme."""
    has_used_scheme: bool = False
    has_stopped: bool = False
    """Whether the latest call can only raise."""
    summary: Summary = PURE
    declared_fields: dict[Cell, tuple[Spec, str, At]] = attrs.Factory(dict)
    """The fields that were given an array or a container: their annotation, name and place."""
    foreign_stores: dict[Cell, At] = attrs.Factory(dict)
    """The undeclared fields that were set by code which their class's methods know nothing of."""
    relied_on: dict[SharedCell, str] = attrs.Factory(dict)
    """The undeclared state that it has read, with the name of each part."""
    upset: dict[SharedCell, At] = attrs.Factory(dict)
    """The undeclared state in which it leaves something that other functions do not expect."""
    lent: dict[Ref, Value] = attrs.Factory(dict)
    """The arrays and tables that other code may have kept, with what each held then."""
    thrown: dict[Ref, Value] = attrs.Factory(dict)
    """The same for those that an exception carries, which a cleanup may change on its way out."""
    exported: set[Location] = attrs.Factory(set)
    """The memory that an array may share with a table, as the result of `to_numpy` does."""
    caches: Location = attrs.Factory(lambda: Location(0))
    """Holds the objects that each cached function has returned."""
    awaits: int = 0
    """How many `await` expressions are being evaluated."""
    unawaited: dict[ast.AST, tuple[At, dict[Ref, Value]]] = attrs.Factory(dict)
    """The calls of coroutines that have not run yet, and what their arguments held then."""
    deferred: dict[At, Callable[[], Value]] = attrs.Factory(dict)
    """What follows each call that a thread, a pool or a timer was given."""
    unmodelled: list[Unknown] = attrs.Factory(list)
    """The calls and stores that were given a quantity, have no rule, and are not vouched for."""
    constants: dict[Assigned | ast.expr, Value] = attrs.Factory(dict)
    """The values of defaults, decorated functions and variables that are worked out only once."""
    globals: dict[Scope, Location] = attrs.Factory(dict)
    parts: dict[tuple[Op, Key], Value] = attrs.Factory(dict)
    """The inputs that stand for the entries of a parameter without a unit."""
    first_keys: dict[Op, Key] = attrs.Factory(dict)
    """For an input that stands for all entries of a dict: the first key that was looked up."""
    labels: dict[Op, Label | None] = attrs.Factory(dict)
    """The pandas index that a column was given. None is for one that is not known."""
    headings: dict[Op, Key | None] = attrs.Factory(dict)
    """The name of such a column."""
    coordinates: dict[Op, Mapping[Key, Coordinate]] = attrs.Factory(dict)
    """Those of xarray's arrays, as far as they have been given or asked for."""
    comparing: list[tuple[Definition, Definition]] = attrs.Factory(list)
    """The classes of the records whose fields are being compared."""
    weighted: dict[Unknown, Op] = attrs.Factory(dict)
    """The known part of each product with an unknown, as `d / t` is that of `weight * d / t`."""
    filled: dict[Op, Value] = attrs.Factory(dict)
    """For an array that was blank until one store: the rows that this filled."""
    part_converted: dict[Op, tuple[Value, frozenset[float]]] = attrs.Factory(dict)
    """For an array of which the last store converted a part: those rows, and the factors."""
    drained: set[Location] = attrs.Factory(set)
    """The lists that a loop has taken entries from, so that none of the old ones may be left."""
    truths: dict[Op, bool] = attrs.Factory(dict)
    """The outcome that each comparison of known texts or numbers seems to have."""
    chances: set[Value] = attrs.Factory(set)
    """The random numbers between 0 and 1. What is compared with one is a probability."""
    identities: set[Value] = attrs.Factory(set)
    """The small identity matrices, which get a unit for each entry once one is stored to."""
    guesses: dict[Op, tuple[Value, Columns]] = attrs.Factory(dict)
    """The columns such as `x[0]` that may be rows: the array, and what they then hold."""
    windows: set[Op] = attrs.Factory(set)
    """The columns of what `rolling` and its like give, whose reductions still have rows."""
    uses_model: bool = False
    """Whether a model has been fitted, or held to its contract."""
    follows_tables: bool = False
    """Whether to follow each function that returns a table, as its signature omits the order."""
    fitted: list[Model] = attrs.Factory(list)
    returned: list[Model] = attrs.Factory(list)
    saved: dict[str, list[Model]] = attrs.Factory(dict)
    """The models that it fits, those that it returns, and those that it saves under each name."""
    given: Sequence[Value] = ()
    """The arguments of the checked function."""
    arguments: set[Location] = attrs.Factory(set)
    """The arrays and containers that the checked function was given."""
    importers: dict[Hashable, Copier] = attrs.Factory(dict)
    """What copies each frozen state into this run."""
    settling: tuple[Scope, tuple[Definition, ...]] | None = None
    """For a scratch run: the module and the functions whose changes to it are being followed."""
    reads: set[tuple[Location, str, int]] | None = None
    """In a loop: the identity of each value that was read from a variable."""

    def load(self, value: Value, site: At) -> Value:
        """Return the value as it is now, with no references in it."""
        return value if type(value) is Op else Snapshot(self.heap, self.budget, site).load(value)

    def snapshot(self, site: At) -> Snapshot:
        return Snapshot(self.heap, self.budget, site)

    def join(self, values: Sequence[Value], site: At) -> Value:
        return self.heap.join(values, site)

    def count(self, unknown: Unknown) -> Unknown:
        """Make the verdict `unknown`, whether or not the value is ever used."""
        self.draft.term(unknown, unknown.site)
        return unknown

    def note(self, **facts: bool) -> None:
        """Add to the summary of the function that is being checked."""
        self.summary = attrs.evolve(self.summary, **facts)

    def lend(self, values: Iterable[Value], site: At) -> None:
        """Note that code which is not followed may keep these, and take them for their unit."""
        for value in values:
            content = self.heap.content(value, site)
            if isinstance(value, Ref) and not getattr(content, "is_container", False):
                self.lent.setdefault(value, self.load(value, site))

    def lasting(self, value: Value, site: At, *, is_sure: bool = True) -> Value:
        """Return a value whose arrays and containers are also kept for later, as a cache's are."""
        if isinstance(value, Columns):
            return value.map(lambda it: self.lasting(it, site, is_sure=is_sure))
        if not isinstance(value, Ref):
            return value
        content = self.heap.content(value, site)
        if isinstance(content, Columns) and not content.is_container:
            content = self.lasting(content, site, is_sure=is_sure)
        with self.from_outside():
            kept = self.heap.allocate(content)
        kept.location.is_array, kept.location.may_be_private = value.location.is_array, not is_sure
        return (
            Ref(self.heap.view([value.location, kept.location]))
            if not value.location.born or value.location.parents
            else kept
        )

    @contextlib.contextmanager
    def doubting(self, doubt: Unknown | None) -> Iterator[None]:
        """A conflict in the ops that are made meanwhile only makes the verdict `unknown`."""
        start = len(self.draft.ops)
        yield
        for op in self.draft.ops[start:] if doubt else ():
            op.doubt = op.doubt or doubt

    def on_path(self, follow: Callable[[], _Result]) -> _Result:
        """Follow code. If the present path seems never to run, a conflict there proves no bug."""
        if not (doubt := self.heap.unlikely):
            return follow()
        start, result = len(self.draft.ops), follow()
        for op in (it for it in self.draft.ops[start:] if it.operands):
            op.doubt = op.doubt or doubt
        return result

    @contextlib.contextmanager
    def trial(self) -> Iterator[None]:
        """Follow code that may never run, and undo it. What has no rule in it does not count."""
        mark, start, calls = self.heap.journal.mark(), len(self.draft.ops), len(self.unmodelled)
        written = dict(self.heap.written)
        yield
        self.heap.journal.undo(mark)
        self.heap.written = written
        del self.unmodelled[calls:]
        opaque: set[Op] = set()
        for op in self.draft.ops[start:]:
            if op.operation == "opaque" or not opaque.isdisjoint(op.operands):
                op.optional = True
                opaque.add(op)

    @contextlib.contextmanager
    def from_outside(self) -> Iterator[None]:
        """Whatever is allocated meanwhile existed before the checked call, on every path."""
        mark, reads, condition = self.heap.journal.mark(), self.reads, self.draft.condition
        self.reads = self.draft.condition = None
        yield
        self.heap.journal.backdate(mark)
        self.reads, self.draft.condition = reads, condition


@attrs.frozen(eq=False)
class Label:
    """The index of a table or a series."""

    values: Value
    name: Key | None
    is_grouping: bool = False
    """Whether it is the key of a `groupby`, and becomes the index once the groups are reduced."""
    is_column: bool = False
    """Whether it becomes a column instead."""


@attrs.frozen(eq=False)
class Coordinate:
    """The labels along one dimension of an array of xarray's."""

    values: Value
    role: Role


@attrs.define(eq=False)
class Loop:
    mark: Mark
    breaks: list[Changes] = attrs.Factory(list)
    continues: list[Changes] = attrs.Factory(list)


@attrs.frozen(eq=False)
class Cleanup:
    """A `finally` block or the end of a `with`. It says whether control goes on after it."""

    run: Callable[[], bool]
    on_error: Callable[[], bool] | None = None
    """What runs in its place if the block raises."""


class Tested(NamedTuple):
    """The expressions that a test on the present path may have shown to be blank."""

    places: frozenset[str]
    site: At
    serial: int
    """That of the last op before the branch."""
    upsets: int
    variables: Mapping[str, Value]
    """How many stores and calls there had been by then, and what the variables in the test held."""


@attrs.define(eq=False)
class Frame:
    run: Run
    env: Env
    source: Source
    prefix: str = ""
    """Goes before the names of its values. It is empty for the checked function."""
    before: float = math.inf
    """For a constant's expression: its position in the scope."""
    returns: Spec = UNANNOTATED
    is_fully_declared: bool = False
    """Whether the function has a unit on every parameter, so that its own check covers it."""
    entry: tuple[Mark, Location] | None = None
    """The moment of the call, and where its result goes. The checked function has neither."""
    exits: list[Changes] = attrs.Factory(list)
    """For a call: the state at each `return` and `yield`."""
    is_halved: bool = False
    """Whether it is a `contextmanager` that stops at its `yield`, and is resumed from there."""
    exit_doubt: Unknown | None = None
    """Why some of those may never be reached, if that is so."""
    results: list[dict[str, Operand]] = attrs.Factory(list)
    """For the checked function: the numbers that each `return` and `yield` gives, by name."""
    blocks: list[Loop | Cleanup] = attrs.Factory(list)
    """What a `break` or a `return` would have to leave, the innermost last."""
    swept: dict[ast.AST, str] = attrs.Factory(dict)
    """In a loop that replaces each entry in turn: the variable that stands for a subscript."""
    flagged: dict[tuple[Op, str, bool], Value] = attrs.Factory(dict)
    """What each join of the two sides of a flag's test is, for one outcome of that flag."""
    tested: tuple[Tested, ...] = ()

    @classmethod
    def within(cls, run: Run, scope: Scope, source: Source, closure: Env | None = None) -> Frame:
        """Return a frame with no variables yet."""
        return cls(run, Env(run.heap.variables(), scope, closure), source)

    @property
    def scope(self) -> Scope:
        return self.env.scope

    def at(self, node: ast.AST, *parts: ast.AST | None) -> At:
        return At(self.source, node, parts)

    def eval(self, node: ast.expr) -> Value:
        return self.run.interpreter.eval(self, node)

    def exec_block(self, body: Sequence[ast.stmt]) -> bool:
        return self.run.interpreter.exec_block(self, body)

    def call(self, callee: Value, args: Sequence[Value], site: At) -> Value:
        return self.run.interpreter.call(self, callee, Arguments(args), site)

    def set(self, name: str, value: Value) -> None:
        """Bind a variable of this frame, with no check."""
        self.run.heap.journal.set(self.env.location, name, value)

    def get(self, name: str) -> Value:
        return self.env.location.cells.get(name, BOTTOM)

    def spec(self, node: ast.expr | None) -> Spec:
        return self.run.interpreter.declarations.of(
            node, self.scope, At(self.source, node or self.source.tree)
        )

    def inner(self) -> Frame:
        """Return the frame of a comprehension."""
        env = Env(self.run.heap.variables(), self.scope, self.env, is_comprehension=True)
        return Frame(self.run, env, self.source, self.prefix, self.before, swept=self.swept)


def no_rule(site: Site) -> Unknown:
    return Unknown(Reason.NO_RULE, site)
