"""Verdicts on functions."""

from collections.abc import Collection

import attrs

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.frontends.python import calls
from unitsentinel.frontends.python.frames import Run
from unitsentinel.frontends.python.lowering import HANDLERS, lower
from unitsentinel.frontends.python.scopes import Definition
from unitsentinel.frontends.python.source import At, SourceError
from unitsentinel.frontends.python.specs import Specs, has_unit
from unitsentinel.frontends.python.unresolved_annotations import unseen_aliases
from unitsentinel.frontends.verdicts import judge, undecided
from unitsentinel.graph.model import units_of
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.result import Result
from unitsentinel.units.registry import Registry

MOST_EFFORT = 1_000_000
"""In expressions and statements followed, for one function."""

_HOW = 'annotate a parameter, as in `speed: Annotated[float, "km/h"]`'


def _has_units(result: Result) -> bool:
    """Such as those of the fields that a method reads."""
    return any(it.text != "1" for it in units_of(result.graph).values())


class Checker:
    """Checks functions under one registry, and each of them once."""

    def __init__(self, registry: Registry, limits: Limits, *, expands: bool = False) -> None:
        self._registry, self._limits, self._expands = registry, limits, expands
        self._specs = Specs(registry)
        self._alone: dict[Definition, tuple[Result, list[Definition]]] = {}
        self._clean: set[Definition] = set()

    def is_annotated(self, function: Definition) -> bool:
        try:
            if "typing.overload" in function.decorators:
                return False
            specs = self._specs.signature(function)
            return any(map(has_unit, specs.values())) or any(unseen_aliases(function, specs))
        except RecursionError:
            place = At(function.source, function.node).place()
            raise SourceError("nesting", "its annotations are nested too deeply", place) from None

    def named(self, function: Definition) -> Result:
        """For a function that was asked for by name, which may have no units at all."""
        if not self.is_annotated(function) and not _has_units(self.result(function)):
            site = At(function.source, function.node)
            raise SourceError(
                "annotation", f"`{function.name}` declares no unit; {_HOW}", site.place()
            )
        return self.result(function)

    def result(self, function: Definition) -> Result:
        """With the warnings of the annotated functions that it calls, and those that fail."""
        result, callees = self._by_itself(function)
        reached = {it: self._reached(it) for it in callees if it is not function}
        if doubted := [it for it, found in reached.items() if not all(found)]:
            result, _ = self._judged(function, doubted)
        others = dict.fromkeys(it for found in reached.values() for it in found if it)
        warnings = dict.fromkeys(note for it in (result, *others) for note in it.warnings)
        if not result or len(warnings) == len(result.warnings):
            return result
        findings = dict.fromkeys(finding for it in (result, *others) for finding in it.findings)
        return attrs.evolve(result, warnings=tuple(warnings), findings=tuple(findings))

    def _reached(self, function: Definition) -> list[Result | None]:
        """Of it and all that it calls, the results that fail or warn. None is for bad input."""
        found: list[Result | None] = []
        seen, pending = {function}, [function]
        while pending:
            if (callee := pending.pop()) in self._clean:
                continue
            try:
                result, callees = self._by_itself(callee)
            except SourceError:
                found.append(None)
                continue
            found += [result] * (not result or bool(result.warnings))
            pending += [it for it in callees if it not in seen]
            seen.update(callees)
        if not found:
            self._clean |= seen
        return found

    def _by_itself(self, function: Definition) -> tuple[Result, list[Definition]]:
        if function not in self._alone:
            self._alone[function] = self._judged(function, ())
        return self._alone[function]

    def draft(self, function: Definition) -> Draft:
        """Of a function that has been found to get a verdict within the limits."""
        lower(run := self._run(function, ()), function)
        return run.draft

    def _run(self, function: Definition, doubted: Collection[Definition]) -> Run:
        effort = attrs.evolve(self._limits, max_work=min(self._limits.max_work, MOST_EFFORT))
        draft = Draft(function.name, self._registry)
        run = Run(draft, self._specs, Budget(effort), HANDLERS, calls.call)
        run.doubted, run.expands = doubted, self._expands
        return run

    @collector_paused()
    def _judged(
        self, function: Definition, doubted: Collection[Definition]
    ) -> tuple[Result, list[Definition]]:
        limits, site = self._limits, At(function.source, function.node)
        run, budget = self._run(function, doubted), Budget(limits)
        draft = run.draft
        try:
            lower(run, function)
        except UndecidedError as error:
            return undecided(draft, site, error, limits), []
        except RecursionError:
            return undecided(
                draft, site, UndecidedError("nesting", "it is nested too deeply to follow"), limits
            ), []
        return judge(draft, site, limits, budget), list(run.callees)
