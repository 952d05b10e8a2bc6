"""The pytest plugin's fixture."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ParamSpec, TypeVar

import pytest

from unitsentinel import api
from unitsentinel.base.budgets import Limits
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.files import replace_document
from unitsentinel.comparing.record import Comparison, Scope
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.modules.source import SourceError
from unitsentinel.proof.certificate import SCHEMA
from unitsentinel.proof.result import Result
from unitsentinel.repairing.record import Repair
from unitsentinel.report.content import named_units
from unitsentinel.report.terminal import as_text, render_finding
from unitsentinel.session.loading import Source, function_of, registry_of, result_of
from unitsentinel.session.recording import stale_models_of, staleness
from unitsentinel.units.settings import project_settings

P = ParamSpec("P")
T = TypeVar("T")
_UPDATE = "pytest --unitsentinel-update"


class UnitsWarning(UserWarning):
    """Verified, but it looks like a mistake."""


def _require(holds: object, message: str) -> None:
    __tracebackhide__ = True
    if not holds:
        pytest.fail(as_text(message.split("\n")), pytrace=False)


def warn_of(findings: Iterable[Finding], node: pytest.Item) -> None:
    for finding in findings:
        if not finding.is_silenced:
            node.warn(UnitsWarning(render_finding(finding)))


class UnitContracts:
    """Each method takes what `unitsentinel.verify` takes, and returns the result."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request

    def assert_verified(self, source: Source, *, strict: bool | None = None) -> Result:
        """It verifies, and no model that it loads is stale.

        With `strict`, which defaults to the project's setting, a warning fails too.
        """
        __tracebackhide__ = True
        registry = _called(registry_of, source, None)
        if function := _called(function_of, source):
            result = _called(result_of, function, registry, Limits())
            stale = _called(stale_models_of, function, registry, Limits())
            _require(not stale, "\n".join(map(render_finding, stale)))
        else:
            result = _called(api.verify, source)
        _require(result and not result.fails(strict=self._is_strict(strict)), repr(result))
        warn_of(result.findings, self._request.node)
        return result

    def assert_conflict(self, source: Source, *, match: str = "") -> Result:
        """`match` is text that the report of the conflict must hold."""
        __tracebackhide__ = True
        result = _called(api.verify, source)
        _require(result.status is Status.CONFLICT, f"expected a conflict, but found\n{result!r}")
        _require(match in repr(result), f"expected {match!r} in\n{result!r}")
        return result

    def assert_unit(self, source: Source, value: str, unit: object) -> Result:
        """`value` is a variable, `return`, or the id of a graph's value."""
        __tracebackhide__ = True
        result = _called(api.verify, source)
        _require(result, repr(result))
        _require(
            value in result.units, f"no value {value!r} among {', '.join(named_units(result))}"
        )
        actual, wanted = result.units[value], api.unit(unit, registry=result.graph.registry)
        _require(actual == wanted, f"`{value}` is {actual}, not {wanted}\n{result!r}")
        return result

    def assert_certificate(self, source: Source, path: str | os.PathLike[str]) -> Result:
        """The stored certificate must replay. Its path is relative to the test's file."""
        __tracebackhide__ = True
        result, file = _called(api.verify, source), self._request.path.parent.resolve() / path
        _require(result, repr(result))
        if (difference := _difference(file, source)) is None:
            return result
        _require(self._request.config.getoption("unitsentinel_update"), difference)
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_document(file, _called(api.certify, result).data, SCHEMA)
        return result

    def assert_compatible(
        self,
        training: Source,
        serving: Source,
        *,
        renames: Mapping[str, str] | None = None,
        accept: Sequence[str] = (),
        scope: Scope = "computation",
        strict: bool | None = None,
    ) -> Comparison:
        """The two give the same numbers, but for the differences that `accept` names.

        `renames` maps training's names to serving's. With `strict`, a warning fails too.
        """
        __tracebackhide__ = True
        comparison = _called(
            api.compare, training, serving, renames=renames, accept=accept, scope=scope
        )
        _require(comparison, repr(comparison))
        is_refused = comparison.warnings and self._is_strict(strict)
        _require(not is_refused, f"a warning fails a strict comparison\n{comparison!r}")
        for warning in comparison.warnings:
            self._request.node.warn(UnitsWarning(as_text([warning])))
        return comparison

    def assert_drift(
        self,
        training: Source,
        serving: Source,
        *codes: str,
        renames: Mapping[str, str] | None = None,
    ) -> Comparison:
        """There is drift, with at least these codes."""
        __tracebackhide__ = True
        comparison = _called(api.compare, training, serving, renames=renames)
        has_all = comparison.drifts and {it.code for it in comparison.drifts} >= set(codes)
        _require(has_all, f"expected {', '.join(codes) or 'drift'}, but found\n{comparison!r}")
        return comparison

    def assert_model_current(
        self, model: str | os.PathLike[str], training: Source | None = None
    ) -> None:
        """The model has the bytes that were recorded, and its training code has not changed since.

        `training` defaults to the function that the model's units file names.
        """
        __tracebackhide__ = True
        registry = _called(registry_of, training or model, None)
        cause = _called(staleness, Path(model), training, registry, Limits())
        _require(cause is None, cause or "")

    def assert_repair(self, source: Source, value: str, unit: object) -> Repair:
        """The one proposal is to declare `value` in this unit."""
        __tracebackhide__ = True
        repair = _called(api.repair, source)
        wanted = [(value, api.unit(unit, registry=repair.source.graph.registry))]
        proposed = [(it.value_id, it.after) for it in repair.candidates]
        _require(proposed == wanted, f"expected `{value}` as {unit}, but found\n{repair!r}")
        return repair

    def _is_strict(self, asked: bool | None) -> bool:
        return project_settings(self._request.path.parent).strict if asked is None else asked


def _called(function: Callable[P, T], *args: P.args, **keywords: P.kwargs) -> T:
    __tracebackhide__ = True
    try:
        return function(*args, **keywords)
    except UnitSentinelError as error:
        message = explained(error)
    pytest.fail(message, pytrace=False)


def explained(error: UnitSentinelError) -> str:
    return (
        render_finding(error.finding) if isinstance(error, SourceError) else as_text([f"{error}"])
    )


def _difference(file: Path, source: Source) -> str | None:
    if not file.exists():
        return f"{file} does not exist; {_UPDATE} writes it"
    try:
        outcome = api.replay(file, source)
    except UnitSentinelError as error:
        return f"{error}\n{_UPDATE} writes it anew."
    return (
        None if outcome else f"{file}: {outcome}\nIf the change is meant, {_UPDATE} writes it anew."
    )
