"""What a verification found."""

import enum
from collections.abc import Mapping
from typing import Any

import attrs

from unitsentinel.base.budgets import Limits
from unitsentinel.base.spans import Finding, Place
from unitsentinel.graph.model import Graph
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.result/v1"
REPORT_SCHEMA = "unitsentinel.check/v1"


class Status(enum.StrEnum):
    VERIFIED = "verified"
    CONFLICT = "conflict"
    UNDERCONSTRAINED = "underconstrained"
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return repr(self.value)


@attrs.frozen
class Note:
    """Something taken on trust, or worth a second look."""

    code: str
    subject: str
    """The id of the value that it is about."""
    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, Any]:
        words = {"code": self.code, "subject": self.subject, "message": self.message}
        return words | (self.place.to_dict() if self.place else {})


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Result:
    """A verdict and its evidence. It is true only when verified."""

    status: Status
    message: str
    graph: Graph
    limits: Limits
    units: Mapping[str, Unit] = attrs.Factory(dict)
    """When verified: the unit of every value, by id."""
    core: tuple[str, ...] = ()
    """For a conflict: the sorted ids of constraints that cannot all hold."""
    core_minimal: bool | None = None
    """Whether it was shown, within the budget, that none of the core can be spared."""
    explanation: Mapping[str, str] = attrs.Factory(dict)
    """What each constraint of the core says, in graph order."""
    hint: str | None = None
    suggestions: tuple[str, ...] = ()
    """When underconstrained: the ids of the values to annotate."""
    reason: str | None = None
    """When unknown: a code for why."""
    assumptions: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    place: Place | None = None
    """For a function: where it is defined. Its name is the graph's id."""
    findings: tuple[Finding, ...] = ()
    """For a function: every independent conflict, or what is missing, and then each warning."""
    partial_units: Mapping[str, Unit] = attrs.Factory(dict)
    """For a conflict: the units that values have on the way to it, as far as they are known."""

    def __bool__(self) -> bool:
        return self.status is Status.VERIFIED

    def __repr__(self) -> str:
        from unitsentinel.report.terminal import render_result

        return render_result(self)

    def _repr_html_(self) -> str:
        from unitsentinel.report.html import fragment

        return fragment(self)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` prints."""
        origin = self.place and {
            "path": self.place.path,
            "name": self.graph.graph_id,
            "line": self.place.line,
            "cell": self.place.cell,
            "findings": list(map(Finding.to_dict, self.findings)),
        }
        return (origin or {}) | {
            "schema": SCHEMA,
            "status": self.status.value,
            "message": self.message,
            "graph_id": self.graph.graph_id,
            "graph_sha256": self.graph.sha256,
            "registry_sha256": self.graph.registry.sha256,
            "contracts": contracts(self.units),
            "core": list(self.core),
            "core_minimal": self.core_minimal,
            "explanation": dict(self.explanation),
            "hint": self.hint,
            "suggestions": list(self.suggestions),
            "reason": self.reason,
            "assumptions": list(map(Note.to_dict, self.assumptions)),
            "warnings": list(map(Note.to_dict, self.warnings)),
        }


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Report:
    """What a check of files found. It is true only if all could be read, and all is verified."""

    results: tuple[Result, ...]
    errors: tuple[Finding, ...]
    files: int
    strict: bool = False
    """Whether a warning makes it false too."""

    def __bool__(self) -> bool:
        return not self.errors and all(
            it and not (self.strict and it.warnings) for it in self.results
        )

    def __repr__(self) -> str:
        from unitsentinel.report.terminal import render_report

        return render_report(self)

    def _repr_html_(self) -> str:
        from unitsentinel.report.html import fragment

        return fragment(self)

    def findings(self) -> list[Finding]:
        """In the order of the source. One in a helper is listed once, however many call it."""
        found = [*self.errors, *(it for result in self.results for it in result.findings)]
        distinct = {(it.place, it.message): it for it in found}.values()
        return sorted(distinct, key=lambda it: (it.place.path, it.place.cell or 0, it.place.line))

    def to_dict(self) -> dict[str, Any]:
        """The record that `check --json` prints."""
        return {
            "schema": REPORT_SCHEMA,
            "files": self.files,
            "results": [result.to_dict() for result in self.results],
            "errors": list(map(Finding.to_dict, self.errors)),
        }


def contracts(units: Mapping[str, Unit]) -> list[dict[str, Any]]:
    """Each value's unit as a JSON object."""
    distinct = {unit.text: unit for unit in units.values()}
    parts = {text: unit_parts(unit) for text, unit in distinct.items()}
    return [
        {
            "value_id": value_id,
            "unit": unit.text,
            **parts[unit.text],
            "dimension": [*parts[unit.text]["dimension"]],
        }
        for value_id, unit in units.items()
    ]


def unit_parts(unit: Unit) -> dict[str, Any]:
    return {
        "dimension": [str(exponent) for exponent in unit.dimension],
        "scale": str(unit.scale),
        "offset": str(unit.offset),
        "kind": unit.kind.value,
    }
