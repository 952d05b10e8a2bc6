"""Verdicts on functions and on the bodies of modules."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TypeVar

import attrs

from unitsentinel.base.budgets import Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.findings import Doubt
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.alternatives import judge_with_alternatives
from unitsentinel.frontends.python.declarations.specs import is_annotated, mentions_unit
from unitsentinel.frontends.python.declarations.unresolved_annotations import unresolved
from unitsentinel.frontends.python.domain.values import Held, Origin, SharedCell
from unitsentinel.frontends.python.interpreter.core import MOST_STEPS, Interpreter
from unitsentinel.frontends.python.interpreter.entry import lower
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.frontends.python.remarks import Remarks, with_warnings
from unitsentinel.frontends.python.repeats import leave_out, repeated
from unitsentinel.frontends.python.semantics.unmodelled import is_quantity
from unitsentinel.frontends.python.settling import drop_the_unknown
from unitsentinel.frontends.python.shared_numbers import Shared, SharedNumbers, shared_in
from unitsentinel.frontends.python.summaries.effects import PURE, Summary
from unitsentinel.frontends.python.summaries.ledger import (
    Ledger,
    foreign_overrides,
    minded,
    unfollowed_changes,
)
from unitsentinel.frontends.python.summaries.other_files import OtherFiles
from unitsentinel.frontends.python.summaries.reaching import ReachInFile
from unitsentinel.frontends.verdicts import undecided
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op, Site
from unitsentinel.lints.degrees import degrees_as_radians, may_use_degrees
from unitsentinel.proof.result import Result
from unitsentinel.units.dimension import TEMPERATURE
from unitsentinel.units.registry import Registry

STEPS_IF_ANNOTATED, STEPS_IF_STATED, STEPS_OTHERWISE = 200_000, 20_000, 6_000
"""The limit on following a function, by the units in its signature. A module has the second."""
STEPS_FOR_A_LINE = 50
LEAST_WORK, WORK_FOR_AN_OP = 400_000, 200
"""The limit on the solver's steps for one function, over all the readings that are tried."""

_T = TypeVar("_T")
_TEMPERATURE = TEMPERATURE.index(1)
_HOW = 'annotate a parameter, as in `speed: Annotated[float, "km/h"]`'


@attrs.define
class _Lowered:
    """One function, followed by itself."""

    draft: Draft | None
    """It is dropped once it has been judged, or if no unit reaches it."""
    callees: dict[Definition, Summary]
    has_units: bool
    computes: bool
    """Whether it does more with a unit than declare it."""
    error: UndecidedError | SourceError | None = None
    relied_on: Mapping[SharedCell, str] = attrs.Factory(dict)
    followed: Collection[Definition] = ()
    shared: Collection[Shared] = ()
    result: Result | None = None


class Checker:
    """Checks functions under one registry, and each of them once."""

    def __init__(
        self,
        registry: Registry,
        limits: Limits,
        *,
        expands: bool = False,
        by_names: bool = False,
        is_thorough: bool = True,
        ledger: Ledger | None = None,
        other_files: OtherFiles | None = None,
        interpreter: Interpreter | None = None,
    ) -> None:
        """A caller that gives a `ledger` must survey the modules of `relied_modules` by itself.

        One that gives `other_files` must mind the state that those callees rely on and upset.
        Unless it `is_thorough`, only functions with an `Annotated` unit follow large helpers.
        """
        self._limits, self._is_thorough = limits, is_thorough
        self._interpreter = interpreter or Interpreter(
            registry, limits, expands=expands, by_names=by_names
        )
        self._other_files = other_files or OtherFiles()
        self._told: set[Definition] = set()
        """The callees that `other_files` has answered for, and that are therefore not followed."""
        # Only the conflicts of this second checker are used, so it surveys no module.
        named = functools.cache(
            lambda: Checker(
                registry,
                limits,
                by_names=True,
                is_thorough=False,
                ledger=Ledger(),
                other_files=self._other_files.by_names(),
            )
        )
        self._remarks = Remarks(self._interpreter.declarations, lambda it: named()._by_itself(it))
        self._shared = SharedNumbers(self._shared_by)
        self._reach = ReachInFile(self._interpreter.declarations, self._other_files)
        self._lowered: dict[Definition, _Lowered] = {}
        self._clean: set[Definition] = set()
        self._ledger, self._surveys = ledger or Ledger(), ledger is None
        self.relied_modules: dict[Scope, None] = {}
        """Those whose code may change the undeclared state that some result rests on."""
        self._retracted = 0
        """How many results have been given and have since turned out to rest on upset state."""

    def once_stable(self, ask: Callable[[], _T]) -> _T:
        """Judging may follow more code, whose stores withdraw a result that was given before."""
        while True:
            retracted, answer = self._retracted, ask()
            if self._retracted == retracted:
                return answer

    def is_annotated(self, function: Definition) -> bool:
        """Return whether its own signature has a unit, so that nothing but a proof will do."""
        try:
            declarations = self._interpreter.declarations
            specs = declarations.annotations.signature(function).values()
            return any(map(is_annotated, specs)) or any(unresolved(declarations, function))
        except RecursionError:
            raise SourceError(
                "nesting", "its annotations are nested too deeply", function.site.place()
            ) from None

    def states_units(self, function: Definition) -> bool:
        """Return whether its signature has a unit from any source, such as its docstring."""
        signature = self._interpreter.declarations.signature
        return self.is_annotated(function) or any(map(mentions_unit, signature(function).values()))

    def has_units(self, function: Definition) -> bool:
        """Return whether any unit reaches it, if only through a field, a global or a call."""
        if function.is_module:
            self._note_upset(foreign_overrides(function.inner))
        if self.states_units(function):
            return True
        if self._reach.may_have_units(function) or may_use_degrees(_text_of(function)):
            return self._settled(function).has_units
        if self._ledger.matters(function):
            self.follow_quietly([function])
        return False

    def is_listed(self, definition: Definition) -> bool:
        """Return whether a check of its file gives it a result, or only counts it.

        A module that only declares constants has none, unless something is wrong with one.
        """
        is_listed = self.has_units(definition) and (
            not definition.is_module
            or self._lowered[definition].computes
            or bool(self._by_itself(definition).findings)
        )
        return is_listed or bool(self._remarks.on(definition))

    def doubtful_texts(self, module: Scope) -> dict[Place, Doubt]:
        """Return the texts in a checked module that seem to state a unit, and declare nothing."""
        paths = {source.path for source, _ in module.blocks}
        texts = self._interpreter.declarations.texts.doubtful
        places = [it for it in texts if it.path in paths]
        return {it: texts[it] for it in sorted(places, key=lambda it: (it.cell or 0, it.line))}

    def named(self, function: Definition) -> Result:
        """Return the result of a function that was asked for by name, and must have some unit."""
        if not self.has_units(function):
            message = f"`{function.name}` declares no unit; {_HOW}"
            raise SourceError("annotation", message, function.site.place())
        return self.result(function)

    def result(self, function: Definition) -> Result:
        result = self._with_callees(function)
        is_notebook = function.is_module and function.source.cell is not None
        if is_notebook and result.status is Status.UNKNOWN and not self._lowered[function].error:
            result = self._with_known_part(function, result)
        shared = self._shared.findings(function) if self._lowered[function].shared else ()
        return with_warnings(result, (*self._remarks.on(function), *shared))

    def _shared_by(self, function: Definition) -> tuple[Result | None, Collection[Shared]]:
        result = self._own_result(function)
        return result, () if result is None else self._lowered[function].shared

    def _with_known_part(self, notebook: Definition, result: Result) -> Result:
        """Nearly every notebook has some unknown value, which must not hide a wrong conversion."""
        draft = self.draft(notebook)
        drop_the_unknown(draft)
        share = self._limits.part(LEAST_WORK + WORK_FOR_AN_OP * len(draft.ops))
        part = judge_with_alternatives(draft, notebook.site, share)
        if part.status is Status.CONFLICT:
            return attrs.evolve(part, limits=self._limits)
        warnings = (it for it in part.findings if it.level == "warning")
        return attrs.evolve(result, findings=tuple(dict.fromkeys((*result.findings, *warnings))))

    def _with_callees(self, function: Definition) -> Result:
        """Return its result, with the warnings of the callees that it takes at their signature."""
        result = self._without_repeats(function)
        callees = self._lowered[function].callees
        reached = {it: self.troubled(it) for it in callees if it is not function}
        if result and (doubted := [it for it, results in reached.items() if not all(results)]):
            result = self._judged(function, self._lower(function, doubted))
        others = dict.fromkeys(it for results in reached.values() for it in results if it)
        warnings = dict.fromkeys(note for it in (result, *others) for note in it.warnings)
        if not result or len(warnings) == len(result.warnings):
            return result
        findings = dict.fromkeys(finding for it in (result, *others) for finding in it.findings)
        return attrs.evolve(result, warnings=tuple(warnings), findings=tuple(findings))

    def _without_repeats(self, function: Definition) -> Result:
        """Return its result, less the conflicts that the helpers that it follows report too."""
        result = self._by_itself(function)
        followed = self._lowered[function].followed
        owners = repeated(function, result, followed, self._own_result)
        if not owners or self.is_annotated(function):
            return result
        lowered = self._lower(function, ())
        assert lowered.draft is not None
        leave_out(lowered.draft, owners)
        return self._judged(function, lowered)

    def _own_result(self, function: Definition) -> Result | None:
        """`has_units` is not asked, as it is only for the functions of the file being checked."""
        with contextlib.suppress(SourceError):
            if self.states_units(function) or (
                self._reach.may_have_units(function) and self._settled(function).has_units
            ):
                return self._by_itself(function)
        return None

    def draft(self, function: Definition) -> Draft:
        """Return a fresh draft of a function that is known to get a verdict within the limits."""
        self._settled(function)
        draft = self._lower(function, ()).draft
        assert draft is not None
        return draft

    def summary(self, function: Definition) -> Summary:
        """Return the summary of a function that has been followed."""
        return self._interpreter.summary(function)

    def relied_on(self, function: Definition) -> set[SharedCell]:
        """Return the undeclared state that its or a followed callee's result rests on."""
        lowered = filter(None, map(self._lowered.get, self._reached(function)))
        return {cell for it in lowered for cell, _ in minded(it.relied_on)}

    def told_of(self, function: Definition) -> list[Definition]:
        """Return the callees that its result rests on, and that `other_files` has answered for."""
        return [it for it in self._reached(function) if it in self._told]

    def _reached(self, function: Definition) -> Iterator[Definition]:
        seen, pending = {function}, [function]
        while pending:
            yield (callee := pending.pop())
            if lowered := self._lowered.get(callee):
                pending += [it for it in lowered.callees if it not in seen]
                seen.update(lowered.callees)

    def troubled(self, function: Definition) -> list[Result | None]:
        """Return those of its and its callees' results that fail or warn. None is bad input."""
        results: list[Result | None] = []
        seen, pending = {function}, [function]
        while pending:
            if (callee := pending.pop()) in self._clean:
                continue
            if callee in self._told:
                results += self._other_files.troubled(callee)
                continue
            try:
                result = self._by_itself(callee)
            except SourceError:
                results.append(None)
                continue
            if not result or result.warnings:
                results.append(result)
            callees = self._lowered[callee].callees
            pending += [it for it in callees if it not in seen]
            seen.update(callees)
        if not results:
            self._clean |= seen
        return results

    def _by_itself(self, function: Definition) -> Result:
        lowered = self._settled(function)
        if lowered.result is None:
            for origin, _ in lowered.relied_on:
                self._survey(_module_of(origin) or function.scope.module)
                self._survey(function.scope.module)
            self.follow_quietly(self._ledger.watch(lowered.relied_on))
            lowered.result, lowered.draft = self._judged(function, lowered), None
        return lowered.result

    def _survey(self, module: Scope) -> None:
        """Learn what a module's code leaves in undeclared state."""
        if module in self.relied_modules or not (module.is_runnable and module.blocks):
            return
        self.relied_modules[module] = None
        for definition in (module.body(), *module.functions()) if self._surveys else ():
            with contextlib.suppress(SourceError):
                self.has_units(definition)

    def follow_quietly(self, definitions: Iterable[Definition]) -> None:
        """Follow code for what it stores. Bad input is reported when its own file is checked."""
        for definition in definitions:
            with contextlib.suppress(SourceError):
                self._settled(definition)

    def _settled(self, function: Definition) -> _Lowered:
        """Follow it and its callees until each has assumed the right summary of the others.

        A callee is first assumed to have no effects. Summaries only grow, so this ends.
        """
        summaries, fresh, pending = self._interpreter.summaries, [], [function]
        while pending:
            while pending:
                if (next_one := pending.pop()) not in self._lowered:
                    self._lowered[next_one] = self._lower(next_one, ())
                    fresh.append(next_one)
                    pending += filter(self._must_follow, self._lowered[next_one].callees)
            for caller in dict.fromkeys(fresh):
                assumed = self._lowered[caller].callees
                if any(summaries.get(it, PURE) != summary for it, summary in assumed.items()):
                    del self._lowered[caller]
                    pending.append(caller)
        lowered = self._lowered[function]
        if isinstance(lowered.error, SourceError):
            raise lowered.error
        if not lowered.has_units:
            lowered.draft = None
        return lowered

    def _must_follow(self, callee: Definition) -> bool:
        if callee not in self._told and (summary := self._other_files.summary(callee)):
            self._told.add(callee)
            self._interpreter.summaries[callee] = self.summary(callee) | summary
        return callee not in self._told

    def _most_steps(self, function: Definition) -> int:
        """A short script that drives a large package must not cost as much as a long proof."""
        least = STEPS_IF_STATED
        with contextlib.suppress(SourceError):
            if self.is_annotated(function):
                least = STEPS_IF_ANNOTATED
            elif not (function.is_module or self.states_units(function)):
                least = STEPS_OTHERWISE
        ends = (it.end_lineno or 0 for _, body in function.inner.blocks for it in body[-1:])
        lines = max(sum(ends) - function.line, 0)
        return min(MOST_STEPS, least + STEPS_FOR_A_LINE * lines)

    @collector_paused()
    def _lower(
        self,
        function: Definition,
        doubted: Collection[Definition],
        *,
        uses_schemes: bool = True,
        follows_tables: bool = False,
    ) -> _Lowered:
        self._interpreter.is_thorough = self._is_thorough
        with contextlib.suppress(SourceError):
            self._interpreter.is_thorough = self._is_thorough or self.is_annotated(function)
        run = self._interpreter.start(function, self._most_steps(function))
        run.doubted, run.uses_schemes, run.follows_tables = doubted, uses_schemes, follows_tables
        error: UndecidedError | SourceError | None = None
        try:
            lower(run, joins_results=self.is_annotated(function))
        except (UndecidedError, SourceError) as raised:
            error = raised
        except RecursionError:
            error = UndecidedError("nesting", "it is nested too deeply to follow")
        if isinstance(error, UndecidedError):
            run.upset |= unfollowed_changes(function)
        ops = behind(run.draft.ops)
        if run.has_used_scheme and any(it.unit and it.unit.dimension[_TEMPERATURE] for it in ops):
            return self._lower(function, doubted, uses_schemes=False, follows_tables=follows_tables)
        if run.uses_model and run.callees and not follows_tables:
            return self._lower(function, doubted, uses_schemes=uses_schemes, follows_tables=True)
        self._note_upset(run.upset)
        summaries = self._interpreter.summaries
        summaries[function] = summaries.get(function, PURE) | run.summary
        # Where it could not be followed to its end, it is not known that no unit reaches it.
        is_cut_short = isinstance(error, UndecidedError) and self._reach.may_have_units(function)
        has_units = is_cut_short or any(
            it.is_annotated or it.attribute == codes.UNRESOLVED_ANNOTATION for it in ops
        )
        # An object that a library is given may have units in fields that nothing has read.
        has_units |= any(it.reason is Reason.UNMODELLED_CALL for it in run.unmodelled)
        has_units = has_units or any(degrees_as_radians(ops))
        computes = is_cut_short or (has_units and any(map(_computes, ops)))
        callees = {} if error else run.callees
        shared = shared_in(function, ops, run.relied_on) if has_units else ()
        return _Lowered(
            run.draft, callees, has_units, computes, error, run.relied_on, run.followed, shared
        )

    def _note_upset(self, cells: Mapping[SharedCell, Site]) -> None:
        """Withdraw the results that rest on these cells."""
        for reader in filter(None, map(self._lowered.get, self._ledger.upset(cells))):
            reader.result = None
            self._retracted += 1
            self._clean.clear()
            self._shared.forget()

    @collector_paused()
    def _judged(self, function: Definition, lowered: _Lowered) -> Result:
        limits, site = self._limits, function.site
        draft = lowered.draft or self.draft(function)
        if isinstance(lowered.error, SourceError):
            raise lowered.error
        counted = {it.site.place() for it in draft.ops if it.operation == "opaque"}
        for cause in self._ledger.rely(function, lowered.relied_on):
            if cause.site.place() not in counted:
                draft.term(cause, cause.site)
        if lowered.error:
            return undecided(draft, site, lowered.error, limits)
        share = limits.part(LEAST_WORK + WORK_FOR_AN_OP * len(draft.ops))
        return attrs.evolve(judge_with_alternatives(draft, site, share), limits=limits)


def _text_of(function: Definition) -> str:
    last = getattr(function.node, "end_lineno", None)
    return "\n".join(function.source.lines[function.line - 1 : last])


def _module_of(origin: Origin | None) -> Scope | None:
    if isinstance(origin, Held):
        return origin.holder.scope.module
    if isinstance(origin, Definition):
        return origin.scope.module
    return origin.module if isinstance(origin, Scope) else None


def _computes(op: Op) -> bool:
    is_declaration = op.operation in ("identity", "constant", "assume") or op.optional
    return not is_declaration and any(map(is_quantity, op.operands))
