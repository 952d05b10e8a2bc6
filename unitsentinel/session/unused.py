"""Finding the directives that are misspelt, or that have no effect."""

import contextlib
import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import attrs

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.directives import MENTION, Directive
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.verdict import MODULE_BODY, Status
from unitsentinel.frontends.python.modules.disk import MAX_SOURCE_BYTES
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import Source
from unitsentinel.proof.result import Report, Result
from unitsentinel.report.text import clipped
from unitsentinel.session.models import is_model

_LONGEST_QUOTED = 200
MOST_WARNINGS = 100
"""How many of these warnings one file gets. Once they are mended, the next ones show."""


def report_with_directives(report: Report) -> Report:
    """Add a warning for each such directive in the files that were checked."""
    warnings, results = list[Finding](), _Results(report.results)
    unreadable = {os.path.realpath(error.place.path) for error in report.errors}
    for path, name in report.sources:
        if os.path.realpath(path) not in unreadable and _may_have_directives(path):
            faults = _faults(Project().module(path), results, functools.partial(_has_name, name))
            warnings += itertools.islice(faults, MOST_WARNINGS)
    return attrs.evolve(report, notices=(*report.notices, *dict.fromkeys(warnings)))


def result_with_directives(result: Result, function: Definition) -> Result:
    """Add a warning for each such directive in a function that is verified by itself."""
    every = _faults(function.scope.module, _Results([result]), lambda it: it is function)
    if not (faults := list(itertools.islice(every, MOST_WARNINGS))):
        return result
    notes = (Note(it.code, function.name, it.claim, it.place) for it in faults)
    return attrs.evolve(
        result, findings=(*result.findings, *faults), warnings=(*result.warnings, *notes)
    )


def _has_name(name: str | None, definition: Definition) -> bool:
    return name in (None, definition.name)


def _may_have_directives(path: Path) -> bool:
    """Most source files have none, and need not be parsed again."""
    if path.suffix.lower() == ".ipynb":
        return True
    with contextlib.suppress(OSError):
        if not is_model(path):
            with path.open("rb") as file:
                return bool(MENTION.search(file.read(MAX_SOURCE_BYTES).decode("latin-1")))
    return False


class _Results:
    """What the results say of each place, so that no directive has to search them all."""

    def __init__(self, results: Sequence[Result]) -> None:
        self._real = functools.cache(os.path.realpath)
        self._verdicts: dict[tuple[str, str, int | None], Status] = {}
        self._ignored = set[tuple[str, int | None, int, str]]()
        for result in results:
            if place := result.place:
                key = self._key(place.path, result.graph.graph_id, place.line)
                self._verdicts.setdefault(key, result.status)
            for finding in (it for it in result.findings if it.is_ignored):
                place, path = finding.place, self._real(finding.place.path)
                lines = range(place.line, place.end_line + 1)
                self._ignored.update((path, place.cell, it, finding.code) for it in lines)

    def verdict(self, owner: Definition) -> Status | None:
        return self._verdicts.get(self._key(owner.source.path, owner.name, owner.line))

    def has_ignored(self, source: Source, directive: Directive, code: str) -> bool:
        path, lines = self._real(source.path), range(directive.first_line, directive.line + 1)
        return any((path, source.cell, it, code) in self._ignored for it in lines)

    def _key(self, path: str, name: str, line: int) -> tuple[str, str, int | None]:
        return self._real(path), name, None if name == MODULE_BODY else line


def _faults(
    module: Scope, results: _Results, is_wanted: Callable[[Definition], bool]
) -> Iterator[Finding]:
    """Yield the warnings for the directives in the functions, or the body, that are wanted."""
    functions = defaultdict[int | None, list[Definition]](list)
    for function in module.functions():
        functions[function.source.cell].append(function)
    for source in (source for source, _ in module.blocks if source.directives):
        owners = {line: it for it in functions[source.cell] for line in _lines_of(it)}
        trusting = set[int]().union(*source.trusted.values())
        for directive in source.directives:
            if not is_wanted(owner := owners.get(directive.line) or module.body()):
                continue
            place = _place(source, directive)
            if directive.advice:
                claim = messages.NOT_UNDERSTOOD(text=clipped(directive.text, _LONGEST_QUOTED))
                yield Finding(codes.BAD_DIRECTIVE, claim, place, advice=directive.advice)
            is_placed = directive.line in owner.heading or directive.line in trusting
            if directive.is_trust and not is_placed:
                claim, advice = messages.TRUSTS_NOTHING(), messages.MOVE_TRUST()
                yield Finding(codes.UNUSED_DIRECTIVE, claim, place, advice=advice)
            for code in directive.codes:
                is_used = results.has_ignored(source, directive, code)
                if not (is_used or _may_be_hidden(code, results.verdict(owner))):
                    claim, advice = messages.IGNORES_NOTHING(code=code), messages.MOVE_IGNORE()
                    yield Finding(codes.UNUSED_DIRECTIVE, claim, place, advice=advice)


def _lines_of(function: Definition) -> range:
    return range(function.heading.start, getattr(function.node, "end_lineno", 0) + 1)


def _place(source: Source, directive: Directive) -> Place:
    line, column = directive.line, directive.column
    end_column = column + len(directive.text)
    return Place(source.path, line, column, line, end_column, source.lines[line - 1], source.cell)


def _may_be_hidden(code: str, verdict: Status | None) -> bool:
    """Only the worst kind of finding is listed: a function in conflict shows no warning."""
    level = codes.REGISTRY[code].level
    caused = Status.VERIFIED if level == "warning" else Status(level)
    return verdict is not None and verdict.is_worse_than(caused)
