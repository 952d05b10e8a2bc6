"""Finding the directives that are misspelt, or that have no effect."""

import contextlib
import os
from collections.abc import Iterator, Sequence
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
from unitsentinel.session.models import is_model


def report_with_directives(report: Report) -> Report:
    """Add a warning for each such directive in the files that were checked."""
    warnings: list[Finding] = []
    unreadable = {os.path.realpath(error.place.path) for error in report.errors}
    for path, name in report.sources:
        if os.path.realpath(path) not in unreadable and _may_have_directives(path):
            found = _faults(Project().module(path), report.results)
            warnings += (finding for owner, finding in found if name in (None, owner.name))
    return attrs.evolve(report, notices=(*report.notices, *dict.fromkeys(warnings)))


def result_with_directives(result: Result, function: Definition) -> Result:
    """Add a warning for each such directive in a function that is verified by itself."""
    found = [it for owner, it in _faults(function.scope.module, [result]) if owner is function]
    if not found:
        return result
    notes = (Note(it.code, function.name, it.claim, it.place) for it in found)
    return attrs.evolve(
        result, findings=(*result.findings, *found), warnings=(*result.warnings, *notes)
    )


def _may_have_directives(path: Path) -> bool:
    """Most source files have none, and need not be parsed again."""
    if path.suffix.lower() == ".ipynb":
        return True
    with contextlib.suppress(OSError):
        if not is_model(path):
            with path.open("rb") as file:
                return bool(MENTION.search(file.read(MAX_SOURCE_BYTES).decode("latin-1")))
    return False


def _faults(module: Scope, results: Sequence[Result]) -> Iterator[tuple[Definition, Finding]]:
    """Yield each warning, with the function or the module body that its directive is in."""
    for source in (source for source, _ in module.blocks if source.directives):
        path = os.path.realpath(source.path)
        functions = [it for it in module.functions() if it.source is source]
        ignored = [
            finding
            for result in results
            for finding in result.findings
            if finding.is_ignored and finding.place.cell == source.cell
            if os.path.realpath(finding.place.path) == path
        ]
        trusting = set[int]().union(*source.trusted.values())
        for directive in source.directives:
            around = [it for it in functions if _holds(it, directive)]
            owner = around[-1] if around else module.body()
            place = _place(source, directive)
            if directive.advice:
                claim = messages.NOT_UNDERSTOOD(text=directive.text)
                yield owner, Finding(codes.BAD_DIRECTIVE, claim, place, advice=directive.advice)
            is_placed = directive.line in owner.heading or directive.line in trusting
            if directive.is_trust and not is_placed:
                claim, advice = messages.TRUSTS_NOTHING(), messages.MOVE_TRUST()
                yield owner, Finding(codes.UNUSED_DIRECTIVE, claim, place, advice=advice)
            used = {it.code for it in ignored if directive.covers(it.place.line, it.place.end_line)}
            for code in directive.codes:
                if code not in used and not _may_be_hidden(code, _verdict(owner, results)):
                    claim, advice = messages.IGNORES_NOTHING(code=code), messages.MOVE_IGNORE()
                    yield owner, Finding(codes.UNUSED_DIRECTIVE, claim, place, advice=advice)


def _holds(function: Definition, directive: Directive) -> bool:
    return function.heading.start <= directive.line <= getattr(function.node, "end_lineno", 0)


def _place(source: Source, directive: Directive) -> Place:
    line, column = directive.line, directive.column
    end_column = column + len(directive.text)
    return Place(source.path, line, column, line, end_column, source.lines[line - 1], source.cell)


def _verdict(owner: Definition, results: Sequence[Result]) -> Status | None:
    path = os.path.realpath(owner.source.path)
    for result in results:
        if result.graph.graph_id == owner.name and (place := result.place):
            is_same = owner.name == MODULE_BODY or place.line == owner.line
            if is_same and os.path.realpath(place.path) == path:
                return result.status
    return None


def _may_be_hidden(code: str, verdict: Status | None) -> bool:
    """Only the worst kind of finding is listed: a function in conflict shows no warning."""
    level = codes.REGISTRY[code].level
    caused = Status.VERIFIED if level == "warning" else Status(level)
    return verdict is not None and verdict.is_worse_than(caused)
