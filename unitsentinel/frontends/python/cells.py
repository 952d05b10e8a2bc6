"""Checking a kernel's cells one at a time, against what the earlier ones have left.

One run of the interpreter goes on through all of the cells, as it does for a saved notebook.
Each cell's ops are judged and settled when it ends, so its cost does not depend on the history.
"""

import ast
import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import unit_name
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.declarations.specs import REST, entry_name, has_unit
from unitsentinel.frontends.python.domain.values import Columns, Instance, Value
from unitsentinel.frontends.python.interpreter.core import Interpreter
from unitsentinel.frontends.python.interpreter.entry import module_frame
from unitsentinel.frontends.python.interpreter.escapes import check_deferred
from unitsentinel.frontends.python.interpreter.frozen import Frozen, Importer
from unitsentinel.frontends.python.interpreter.module_states import follow_or_forget, with_declared
from unitsentinel.frontends.python.kernel.effects import bound_in
from unitsentinel.frontends.python.kernel.functions import is_in_a_kernel
from unitsentinel.frontends.python.kernel.history import Block
from unitsentinel.frontends.python.modules.project import Finder, Project, program_roots
from unitsentinel.frontends.python.modules.running import RunningScope
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition
from unitsentinel.frontends.python.modules.source import SourceError, parse
from unitsentinel.frontends.python.remarks import going_by_names
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.semantics.names import evaluated
from unitsentinel.frontends.python.settling import Settler, why_lost
from unitsentinel.frontends.python.summaries.ledger import Ledger
from unitsentinel.frontends.verdicts import undecided
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.proof.result import Result
from unitsentinel.report.content import doubtful_lines
from unitsentinel.units.registry import Registry

LIMITS = Limits(timeout_ms=2000)
"""For each part of the work on a cell, so that nobody waits long for it."""
_UNUSED = (codes.NEEDLESS_CONVERSION, codes.NEEDLESS_OFFSET)
_MOST_PASSES = 3
_DEEPEST_LISTED = 2


class Outcome(NamedTuple):
    results: list[Result]
    """Those with something to say, each with only the findings to show."""
    errors: list[Finding]
    notes: Sequence[str] = ()
    """A line for each unit that the cell seems to state, and that is not checked."""


class Variable(NamedTuple):
    name: str
    unit: str
    remark: str = ""


class _Interpreter(Interpreter):
    """It gives a function the globals as the cells have left them."""

    def __init__(self, registry: Registry, scope: RunningScope, *, by_names: bool) -> None:
        super().__init__(registry, LIMITS, expands=False, by_names=by_names)
        self._scope = scope
        self.cells = module_frame(self.start(scope.body()))

    def forget_helpers(self) -> None:
        """What a helper computes may change with each global that a cell binds."""
        self._helpers.clear()
        self._schemes.clear()

    def global_value(self, run: Run, variable: Assigned) -> Value:
        if variable.scope.module is not self._scope:
            return super().global_value(run, variable)
        if variable.scope is not self._scope:
            return evaluated(run, variable, variable.site)
        name, spec = variable.name, self.declarations.variable(variable)
        state = Frozen(self.cells.run, {name: self.cells.get(name)}, variable.site)
        state.relied_on = {}
        run.note(reads_state=True)
        value = Importer(run, state).named(name)
        return (
            with_declared(run, value, variable, spec, is_filled=True) if has_unit(spec) else value
        )


class _Checker(Checker):
    def has_units(self, function: Definition) -> bool:
        """Units may reach it from earlier cells, whose code is no longer looked at."""
        return self.states_units(function) or self._settled(function).has_units


class _Follower:
    """One run through the cells. If it goes `by_names`, each name declares its unit."""

    def __init__(self, registry: Registry, scope: RunningScope, *, by_names: bool) -> None:
        self._registry, self._scope = registry, scope
        self._interpreter = _Interpreter(registry, scope, by_names=by_names)
        self._frame = self._interpreter.cells
        self._settler = Settler(self._frame.run, LIMITS)
        self._checker = self._fresh_checker()

    def _fresh_checker(self) -> Checker:
        self._interpreter.forget_helpers()
        return _Checker(
            self._registry,
            LIMITS,
            is_thorough=False,
            ledger=Ledger(),
            interpreter=self._interpreter,
        )

    def follow(self, block: Block, *, is_quiet: bool) -> Outcome:
        """Go on with a block's statements, and return what is wrong with them."""
        frame, run = self._frame, self._frame.run
        frame.source, run.root = block.source, self._scope.body()
        self._checker = self._fresh_checker()
        for left in reversed(range(_MOST_PASSES)):
            mark, errors = run.heap.journal.mark(), self._follow(block)
            # A callee is first assumed to have no effects.
            assumed = dict(run.callees)
            self._checker.follow_quietly(set(assumed) - self._interpreter.summaries.keys())
            if not left or all(self._interpreter.summary(it) == assumed[it] for it in assumed):
                break
            run.heap.journal.undo(mark)
            run.draft.ops.clear()
        run.heap.journal.commit()
        ops = run.draft.ops
        results = self._settler.settle(run.root.site, is_shown=not is_quiet)
        notes = [
            f"{op.site.place()}: `{op.name}` is {why}"
            for op in ops
            if (why := self._settler.unchecked.get(op))
        ]
        return Outcome(results, errors, [*dict.fromkeys(notes)])

    def _follow(self, block: Block) -> list[Finding]:
        frame, run = self._frame, self._frame.run
        run.budget.restart()
        run.callees, run.unmodelled, run.large = {}, [], set()
        self._interpreter.is_thorough = False
        errors = [follow_or_forget(frame, it) for it in block.body]
        names = sorted(set[str]().union(*map(bound_in, block.body)))
        with contextlib.suppress(UndecidedError, RecursionError, SourceError):
            check_deferred(frame, list(map(frame.get, names)), run.root.site)
        return [it.finding for it in errors if isinstance(it, SourceError)]

    def functions(self) -> Outcome:
        """Check the functions that the latest block defines, as `check` would."""
        checker, results, errors = self._checker, [], []
        for function in self._scope.functions():
            self._frame.run.budget.restart()
            try:
                if "typing.overload" not in function.decorators and checker.is_listed(function):
                    result = checker.result(function)
                    result = attrs.evolve(result, needs_proof=checker.is_annotated(function))
                    shown = (
                        it for it in result.findings if result.is_held or it.level == "warning"
                    )
                    results.append(attrs.evolve(result, findings=tuple(shown)))
            except SourceError as error:
                errors.append(error.finding)
        return Outcome(results, errors)

    def doubtful_texts(self) -> list[str]:
        return doubtful_lines(self._checker.doubtful_texts(self._scope))

    def variables(self, names: Collection[str]) -> list[Variable]:
        """Return the units of these variables, with a row for each column, entry or field."""
        self._frame.run.budget.restart()
        return [row for it in names for row in self._rows(it, self._frame.get(it), 0)]

    def _rows(self, name: str, value: Value, depth: int) -> Iterator[Variable]:
        heap, site = self._frame.run.heap, self._frame.run.root.site
        match heap.content(value, site):
            case Op() as op if unit := self._settler.unit_of(op, site):
                is_exact = not op.held or op.held.is_certain
                remark = self._settler.unchecked.get(original(op)) or (
                    "" if is_exact else messages.ANY_SUCH_UNIT()
                )
                yield Variable(name, unit_name(unit), str(remark))
            case Op() as op:
                yield Variable(name, "unknown", str(why_lost(op) or why_lost(original(op)) or ""))
            case Number() if not depth:
                yield Variable(name, "none", str(messages.BARE_NUMBER()))
            case Unknown() as unknown:
                yield Variable(name, "unknown", str(unknown.message))
            case Columns(items=items) if depth < _DEEPEST_LISTED:
                for key, entry in items.items():
                    if key is not REST or len(items) == 1:
                        yield from self._rows(entry_name(name, key), entry, depth + 1)
            case Instance(location=location) if depth < _DEEPEST_LISTED:
                for key in heap.keys(location):
                    yield from self._rows(
                        f"{name}.{key}", heap.read(location, key, site), depth + 1
                    )


class Cells:
    def __init__(self, registry: Registry) -> None:
        self._project = Project(program_roots())
        self._scope = RunningScope(Finder(self._project, Path("cell")))
        self._scope.advance(parse("", ""), [])
        self._in_functions: set[tuple[Place, str]] = set()
        """The findings on functions, which are not shown again for a statement that calls one."""
        self._plain, self._named = (
            _Follower(registry, self._scope, by_names=it) for it in (False, True)
        )

    @collector_paused()
    def check(self, block: Block, *, is_quiet: bool) -> Outcome:
        """Go on with a block. If it `is_quiet`, only what it leaves matters."""
        self._scope.advance(*block)
        self._notice_edits()
        results, errors, notes = self._plain.follow(block, is_quiet=is_quiet)
        named = self._named.follow(block, is_quiet=is_quiet).results
        if is_quiet:
            return Outcome([], [])
        if not results:
            results = [attrs.evolve(it, findings=(*going_by_names(it.findings),)) for it in named]
        functions = self._plain.functions()
        own = _unseen(functions.results, set())
        self._in_functions.update(_key(it) for result in own for it in result.findings)
        others = _unseen(results, self._in_functions)
        errors = [*dict.fromkeys((*functions.errors, *errors))]
        return Outcome([*own, *others], errors, [*notes, *self._plain.doubtful_texts()])

    def variables(self, names: Collection[str]) -> list[Variable]:
        return self._plain.variables(names)

    def _notice_edits(self) -> None:
        """Read imported files again if they have changed, or if an import may now find others."""
        imports = any(self._scope.nodes(ast.Import, ast.ImportFrom))
        if self._project.is_outdated(program_roots() if imports else None):
            self._project = Project(program_roots(), parser=self._project.parser)
            self._scope.import_afresh(Finder(self._project, Path("cell")))


def with_conversions_standing(result: Result, function: Definition) -> Result:
    """Withhold a proof which needs another statement's conversion to be a plain number.

    In a kernel that conversion has run, so the value is in the new unit whatever is declared later.
    """
    if not (result and is_in_a_kernel(function)):
        return result
    last = getattr(function.node, "end_lineno", None) or function.first_line
    own = function.site.place()
    for finding in result.findings:
        place = finding.place
        is_inside = (place.path, place.cell) == (own.path, own.cell) and (
            function.first_line <= place.line <= last
        )
        if finding.code in _UNUSED and not is_inside:
            why = UndecidedError(
                codes.UNDECLARED_STATE, str(messages.CONVERSION_HAS_RUN(place=place))
            )
            draft = Draft(function.name, result.graph.registry)
            unknown = undecided(draft, function.site, why, result.limits)
            findings = (*unknown.findings, *result.findings)
            return attrs.evolve(unknown, findings=findings, needs_proof=result.needs_proof)
    return result


def _key(finding: Finding) -> tuple[Place, str]:
    """One mistake may be found at several steps of a line, and is shown once."""
    place = finding.place
    return Place(place.path, place.line, cell=place.cell), str(finding.code)


def _unseen(results: list[Result], old: Collection[tuple[Place, str]]) -> list[Result]:
    """Return those that are left with a finding, less any that is silenced, old or repeated."""
    seen, shown = set[tuple[Place, str]](), []
    for result in results:
        fresh = {_key(it): it for it in result.findings if not it.is_silenced}
        findings = tuple(it for key, it in fresh.items() if key not in old and key not in seen)
        seen.update(fresh)
        shown += [attrs.evolve(result, findings=findings)] if findings else []
    return shown
