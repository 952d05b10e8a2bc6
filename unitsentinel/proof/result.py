"""What a verification found."""

import copy
from collections.abc import Mapping
from pathlib import Path

import attrs

from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Doubt, Finding, Note
from unitsentinel.diagnostics.verdict import Verdict
from unitsentinel.report.html import fragment
from unitsentinel.report.terminal import render_report, render_result
from unitsentinel.units.unit import Unit, unit_parts

SCHEMA = "unitsentinel.result/v1"
REPORT_SCHEMA = "unitsentinel.check/v1"


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Result(Verdict):
    """A verdict and its evidence. It is true only when verified."""

    def __repr__(self) -> str:
        return render_result(self)

    def _repr_html_(self) -> str:
        return fragment(self)

    def to_dict(self, *, strict: bool = False) -> JsonObject:
        """Return the record that `--json` prints. With `strict`, a warning counts as `failed`."""
        origin: JsonObject = {}
        if self.place:
            origin = {
                "path": self.place.path,
                "name": self.graph.graph_id,
                "line": self.place.line,
                "cell": self.place.cell,
                "findings": list(map(Finding.to_dict, self.findings)),
            }
        return {
            **origin,
            "schema": SCHEMA,
            "status": self.status.value,
            "failed": self.fails(strict=strict),
            "message": self.message,
            "graph_id": self.graph.graph_id,
            "graph_sha256": self.graph.sha256,
            "registry_sha256": self.graph.registry.sha256,
            "contracts": _contracts(self.units),
            "core": list(self.core),
            "core_minimal": self.core_minimal,
            "explanation": dict(self.explanation),
            "hint": self.hint,
            "suggestions": list(self.suggestions),
            "reason": self.reason,
            "assumptions": list(map(Note.to_dict, self.assumptions)),
            "warnings": [note.to_dict() | {"ignored": note.is_ignored} for note in self.warnings],
        }


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Report:
    """What a check of files found. It is true if all could be read, and no result fails."""

    results: tuple[Result, ...]
    errors: tuple[Finding, ...]
    files: int
    sources: tuple[tuple[Path, str | None], ...]
    """Each file that was checked, with the function's name if only one was asked for."""
    strict: bool = False
    """Whether a warning makes it false too."""
    without_units: int = 0
    """How many functions were read, and have no result because no unit reaches them."""
    allow_empty: bool = False
    """Whether it is true even if it has no result, and so has proved nothing."""
    notices: tuple[Finding, ...] = ()
    """Findings that belong to no result: on directives, and on functions that lost their units."""
    outdated: int = 0
    """How many functions are better than the baseline says, or have moved or gone."""
    doubtful: Mapping[Place, Doubt] = attrs.Factory(dict)
    """The texts in docstrings and comments that seem to state a unit, and declare nothing."""

    def __bool__(self) -> bool:
        is_empty = not (self.results or self.allow_empty)
        return not (self.errors or is_empty or self.failures() or self.failing_notices())

    def failures(self) -> list[Result]:
        return [it for it in self.results if it.fails(strict=self.strict)]

    def failing_notices(self) -> list[Finding]:
        return [it for it in self.notices if self.strict or it.level != "warning"]

    def __repr__(self) -> str:
        return render_report(self)

    def _repr_html_(self) -> str:
        return fragment(self)

    def findings(self, *, verbose: bool = False, silenced: bool = False) -> list[Finding]:
        """Return the findings in the order of the source, and one in a helper only once.

        With `silenced`, they include those that are ignored or accepted. With `verbose`, they also
        include why a function is not proved where it need not be.
        """
        shown = (
            finding
            for result in self.results
            for finding in result.findings
            if verbose or result.is_held or finding.level == "warning"
        )
        findings = [*self.errors, *self.notices, *shown]
        # A helper's finding may be accepted in one caller and new in another. The last one stays.
        findings.sort(key=lambda it: not it.is_silenced)
        distinct = {(it.place, it.message): it for it in findings}.values()
        listed = (it for it in distinct if verbose or silenced or not it.is_silenced)
        return sorted(listed, key=lambda it: (it.place.path, it.place.cell or 0, it.place.line))

    def to_dict(self) -> JsonObject:
        """Return the record that `check --json` prints."""
        return {
            "schema": REPORT_SCHEMA,
            "files": self.files,
            "without_units": self.without_units,
            "results": [result.to_dict(strict=self.strict) for result in self.results],
            "errors": list(map(Finding.to_dict, self.errors)),
            "notices": list(map(Finding.to_dict, self.notices)),
            "outdated": self.outdated,
            "doubtful": [{**at.to_dict(), **attrs.asdict(it)} for at, it in self.doubtful.items()],
        }


def _contracts(units: Mapping[str, Unit]) -> list[JsonObject]:
    """Return each value's unit as a JSON object. No two of them share a list."""
    distinct = {unit.text: unit for unit in units.values()}
    parts = {text: unit_parts(unit) for text, unit in distinct.items()}
    return [
        {
            "value_id": value_id,
            "unit": unit.text,
            **parts[unit.text],
            "dimension": copy.copy(parts[unit.text]["dimension"]),
        }
        for value_id, unit in units.items()
    ]
