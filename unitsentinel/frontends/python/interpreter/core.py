"""The interpreter: which handler follows each kind of node, and what its runs share."""

import ast
import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.specs import mentions_unit
from unitsentinel.frontends.python.domain.columns import Table
from unitsentinel.frontends.python.domain.heap import Heap
from unitsentinel.frontends.python.domain.values import Instance, Value
from unitsentinel.frontends.python.interpreter import (
    calls,
    definitions,
    exceptions,
    exits,
    expressions,
    loops,
    standins,
    statements,
)
from unitsentinel.frontends.python.interpreter.assigning import update
from unitsentinel.frontends.python.interpreter.class_states import (
    instance_from_outside,
    usual_field,
)
from unitsentinel.frontends.python.interpreter.comprehensions import comprehension
from unitsentinel.frontends.python.interpreter.entry import lower
from unitsentinel.frontends.python.interpreter.helpers import generalised, pattern_of
from unitsentinel.frontends.python.interpreter.module_states import global_value
from unitsentinel.frontends.python.interpreter.patterns import follow_match
from unitsentinel.frontends.python.interpreter.states import States
from unitsentinel.frontends.python.interpreter.trusting import trusted_value
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.standins import Observed, Unseen
from unitsentinel.frontends.python.modules.syntax import DEFS
from unitsentinel.frontends.python.semantics.contracts import declare
from unitsentinel.frontends.python.semantics.frames import Arguments, Frame, Helper, Run
from unitsentinel.frontends.python.semantics.names import read_name
from unitsentinel.frontends.python.semantics.quantities import as_object
from unitsentinel.frontends.python.summaries.effects import PURE, Summary
from unitsentinel.frontends.python.summaries.sizes import Sizes
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Op
from unitsentinel.units.registry import Registry

MOST_STEPS = 1_000_000
"""In expressions and statements followed, for one function or module."""
MOST_SCRATCH_STEPS = 30_000
"""The same limit for working out a module's or a class's state, or a helper's scheme."""
QUICK_SCRATCH_STEPS = 8_000
"""That limit for code that needs no proof, except on a module's own statements."""
MOST_SCHEMES = 4
"""For one helper. Each has a budget of its own, and other numbers as arguments need another."""
MOST_BARE_STEPS = 6_000
"""A function that takes more steps and meets no unit is not followed again for each caller."""
LARGEST_HELPER = 1_000
"""In expressions. Code that needs no proof does not follow a call that leads to more."""

_EXPRESSIONS: dict[type[ast.AST], Callable[..., Value]] = {
    ast.Constant: expressions.constant,
    ast.Name: read_name,
    ast.BinOp: expressions.binary,
    ast.UnaryOp: expressions.unary,
    ast.BoolOp: expressions.boolean,
    ast.Compare: expressions.comparison,
    ast.IfExp: expressions.conditional,
    ast.Dict: expressions.dictionary,
    ast.JoinedStr: expressions.formatted,
    ast.NamedExpr: expressions.named,
    ast.Await: expressions.awaited,
    ast.Attribute: expressions.attribute,
    ast.Subscript: expressions.subscript,
    ast.Slice: expressions.span,
    ast.Lambda: definitions.function_value,
    ast.Call: calls.follow_call,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), expressions.display),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), exits.follow_yield),
}
_STATEMENTS: dict[type[ast.AST], Callable[..., bool | None]] = {
    ast.Assign: statements.assignment,
    ast.AnnAssign: statements.annotated,
    ast.AugAssign: update,
    ast.Expr: statements.expression,
    ast.Return: exits.follow_return,
    ast.Raise: statements.follow_raise,
    ast.Assert: statements.assertion,
    ast.Delete: statements.delete,
    ast.If: statements.follow_if,
    Unseen: standins.follow_unseen,
    Observed: standins.follow_observed,
    ast.Match: follow_match,
    ast.While: loops.follow_while,
    ast.ClassDef: definitions.define_class,
    **dict.fromkeys((ast.For, ast.AsyncFor), loops.follow_for),
    **dict.fromkeys((ast.Break, ast.Continue), loops.jump),
    **dict.fromkeys((ast.Try, ast.TryStar), exceptions.follow_try),
    **dict.fromkeys((ast.With, ast.AsyncWith), exceptions.follow_with),
    **dict.fromkeys(DEFS, definitions.define_function),
    **dict.fromkeys((ast.Import, ast.ImportFrom), definitions.follow_import),
    **dict.fromkeys((ast.Pass, ast.Global, ast.Nonlocal), statements.nothing),
}


class Interpreter:
    """Follows code under one registry. It keeps the summaries and states that its runs share."""

    def __init__(
        self, registry: Registry, limits: Limits, *, expands: bool, by_names: bool = False
    ) -> None:
        self._registry, self._limits, self._expands = registry, limits, expands
        self.declarations = Declarations(registry, by_names=by_names)
        self._costly: dict[Definition, bool] = {}
        self.summaries: dict[Definition, Summary] = {}
        self._helpers: dict[object, Helper | None] = {}
        self._schemes = Counter[Definition]()
        self._sizes = Sizes(self.declarations)
        self._all_states = {it: States(self._scratch) for it in (False, True)}
        self.is_thorough = True
        """Whether the function at hand needs a proof, so that even large helpers are followed."""

    @property
    def _states(self) -> States:
        return self._all_states[self.is_thorough]

    def is_too_large(self, function: Definition) -> bool:
        limit = self._limits.part(LARGEST_HELPER).max_work
        return not self.is_thorough and self._sizes.is_over(function, limit)

    def start(self, root: Definition, most_steps: int = MOST_STEPS) -> Run:
        budget = Budget(self._limits.part(most_steps))
        draft = Draft(root.name, self._registry)
        heap = Heap(draft, budget)
        return Run(self, root, draft, budget, heap, Table(draft, heap, budget), self._expands)

    def _scratch(self, root: Definition) -> Run:
        is_quick = not (self.is_thorough or root.is_module)
        run = self.start(root, QUICK_SCRATCH_STEPS if is_quick else MOST_SCRATCH_STEPS)
        run.is_scratch, run.uses_schemes = True, False
        return run

    def eval(self, frame: Frame, node: ast.expr) -> Value:
        run = frame.run
        run.budget.spend(1)
        follow = _EXPRESSIONS.get(type(node), expressions.unmodelled)
        is_trusted = node in frame.source.trusted
        value = trusted_value(frame, node, follow) if is_trusted else follow(frame, node)
        if stated := self.declarations.expressions(frame.scope).get(node):
            name, site = frame.prefix + stated.name, frame.at(node)
            value = declare(frame, value, stated.spec, name, site, trusting=True)
        if type(value) is Op and value.library == "pint" and frame.source.may_convert_in_place:
            value = as_object(run, value, node)
        return value

    def exec_block(self, frame: Frame, body: Sequence[ast.stmt]) -> bool:
        frame.run.budget.spend(len(body))
        for statement in body:
            handler = _STATEMENTS.get(type(statement), statements.unmodelled_statement)
            if frame.run.on_path(functools.partial(handler, frame, statement)) is False:
                return False
        return True

    def call(self, frame: Frame, callee: Value, arguments: Arguments, site: At) -> Value:
        return calls.call(frame, callee, arguments, site)

    def iterate(
        self, frame: Frame, step: Callable[[Value], Value], start: Value, site: At
    ) -> Value:
        return loops.iterate(frame, step, start, site)

    def global_value(self, run: Run, variable: Assigned) -> Value:
        return global_value(self._states, run, variable)

    def instance_from_outside(self, run: Run, kind: Definition, name: str) -> Instance:
        return instance_from_outside(self._states, run, kind, name)

    def usual_field(self, run: Run, kind: Definition, field: str) -> Value:
        return usual_field(self._states, run, kind, field)

    def is_costly_and_bare(self, function: Definition) -> bool:
        if not self._sizes.is_over(function, LARGEST_HELPER // 4):
            return False
        if function not in self._costly:
            self._costly[function] = False
            if any(map(mentions_unit, self.declarations.signature(function).values())):
                return False
            run = self.start(function, MOST_BARE_STEPS)
            run.is_scratch = True
            try:
                lower(run)
            except UndecidedError:
                self._costly[function] = not any(it.is_annotated for it in run.draft.ops)
        return self._costly[function]

    def summary(self, function: Definition) -> Summary:
        return self.summaries.get(function, PURE)

    def scheme(self, function: Definition, arguments: Mapping[str, Value]) -> Helper | None:
        if (pattern := pattern_of(function, arguments)) is None:
            return None
        key = pattern, self.is_thorough
        if key not in self._helpers:
            if self._schemes[function] == MOST_SCHEMES:
                return None
            self._schemes[function] += 1
            self._helpers[key] = None
            run = self._scratch(function)
            run.uses_schemes = True
            self._helpers[key] = generalised(run, arguments)
        return self._helpers[key]
