"""Warnings about what a function says of its units: two sources disagree, or a name misleads."""

import ast
import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.messages import unit_name
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.declarations.declarations import Declarations
from unitsentinel.frontends.python.declarations.sources.names import name_in, unit_of
from unitsentinel.frontends.python.declarations.specs import Quantity, has_unit
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition, External, Scope
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.frontends.python.modules.syntax import parameters
from unitsentinel.proof.result import Result


class Remarks:
    def __init__(
        self, declarations: Declarations, by_names: Callable[[Definition], Result]
    ) -> None:
        """`by_names` gives a function's result when each name declares its unit."""
        self._declarations, self._by_names = declarations, by_names
        self._found: dict[Definition, tuple[Finding, ...]] = {}

    def on(self, definition: Definition) -> tuple[Finding, ...]:
        if definition not in self._found:
            pairs = self._declarations.disagreements(definition)
            found = (*(_disagreement(*it) for it in pairs), *self._misleading_names(definition))
            self._found[definition] = found
        return self._found[definition]

    def _misleading_names(self, definition: Definition) -> Iterator[Finding]:
        names = _undeclared_names(self._declarations, definition)
        if definition.scope.imports.reads_names() or not any(map(unit_of, names)):
            return
        try:
            findings = self._by_names(definition).findings
        except SourceError:
            return
        yield from going_by_names(findings)


def with_warnings(result: Result, found: Sequence[Finding]) -> Result:
    """Return the result with these too. A function in conflict has enough to be mended first."""
    if result.status is Status.CONFLICT or not found:
        return result
    subject = result.graph.outputs[0]
    notes = (Note(it.code, subject, it.claim, it.place) for it in found)
    warnings = (*result.warnings, *notes) if result else result.warnings
    return attrs.evolve(result, findings=(*result.findings, *found), warnings=warnings)


def going_by_names(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield a warning for each conflict that arises only if names declare their units."""
    for it in findings:
        if it.rests_on_a_name:
            claim = messages.GOING_BY_NAMES(claim=it.claim)
            yield Finding(codes.MISLEADING_NAME, claim, it.place, it.marks, it.advice, it.units)


def _undeclared_names(declarations: Declarations, definition: Definition) -> Iterator[str]:
    """Yield the names and keys in it, and the parameters of the functions that it calls.

    A parameter that has a declared unit, and is never bound again, says nothing by its name.
    """
    scope, specs = definition.inner, declarations.signature(definition)
    settled = _settled(declarations, definition)
    variables = (
        it.id for _, it in scope.nodes(ast.Name) if unit_of(it.id) and not _is_alias(it, scope)
    )
    yield definition.own_name
    yield from (it for it in (*specs, *variables) if it not in settled)
    yield from (name_in(it) for _, it in scope.nodes(ast.Attribute, ast.Subscript))
    yield from (it.arg or "" for _, it in scope.nodes(ast.keyword))
    for callee in dict.fromkeys(scope.resolve(it.func) for _, it in scope.nodes(ast.Call)):
        if not isinstance(callee, Definition):
            continue
        if named := {it.arg for it in parameters(callee.arguments) if unit_of(it.arg)}:
            with contextlib.suppress(SourceError):  # The check of its own file reports that.
                yield from named - _settled(declarations, callee)


def _is_alias(name: ast.Name, scope: Scope) -> bool:
    """Return whether it names a type, as `Kph = Annotated[float, "km/h"]` does."""
    meaning = scope.resolve(name)
    if not (isinstance(meaning, Assigned) and isinstance(meaning.value, ast.Subscript)):
        return False
    return meaning.scope.resolve(meaning.value.value) == External("typing.Annotated")


def _settled(declarations: Declarations, function: Definition) -> set[str]:
    specs, scope = declarations.signature(function), function.inner
    return {name for name, it in specs.items() if has_unit(it) and not scope.is_bound_twice(name)}


def _disagreement(used: Quantity, other: Quantity) -> Finding:
    def told(spec: Quantity) -> messages.Message:
        verb = spec.provenance.verb if spec.provenance else "declared"
        line = spec.site.place().line
        return messages.DECLARED_ON_LINE(unit=unit_name(spec.unit), verb=verb, line=line)

    marks = tuple((it.site.place(), str(told(it))) for it in (used, other))
    claim = messages.SOURCES_DISAGREE(used=told(used), other=told(other))
    return Finding(
        codes.UNITS_DISAGREE, claim, other.site.place(), marks, units=(used.unit, other.unit)
    )
