"""What a verification found."""

from collections.abc import Mapping
from typing import Any

import attrs

from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.verdict import Verdict
from unitsentinel.report.html import fragment
from unitsentinel.report.terminal import render_report, render_result
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.result/v1"
REPORT_SCHEMA = "unitsentinel.check/v1"


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Result(Verdict):
    """A verdict and its evidence. It is true only when verified."""

    def __repr__(self) -> str:
        return render_result(self)

    def _repr_html_(self) -> str:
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
        return render_report(self)

    def _repr_html_(self) -> str:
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
