"""What a search for repairs found."""

from typing import Literal

import attrs

from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.spans import Place
from unitsentinel.proof.result import Result
from unitsentinel.repairing.budget import RepairLimits
from unitsentinel.report.terminal import as_text
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.repair/v1"


@attrs.frozen(eq=False)
class Candidate:
    """One change, and the fresh verification of the source with that change made."""

    value_id: str
    before: Unit
    after: Unit
    message: str
    result: Result = attrs.field(repr=False)
    place: Place | None = None
    diff: str | None = None
    """For a conversion in Python: the change, as a unified diff."""

    def to_dict(self) -> JsonObject:
        return {
            "value_id": self.value_id,
            "before": self.before.text,
            "after": self.after.text,
            "message": self.message,
            "graph_sha256": self.result.graph.sha256,
            "warnings": [it.message for it in self.result.warnings],
            "place": self.place.to_dict() if self.place else None,
            "diff": self.diff,
        }


@attrs.frozen(kw_only=True, repr=False, eq=False)
class Repair:
    """It is true only if exactly one annotation can be changed so that the source verifies."""

    status: Literal["proposed", "abstained", "indeterminate"]
    reason: str | None
    message: str
    source: Result
    """The verdict on the source as it is."""
    limits: RepairLimits
    candidates: tuple[Candidate, ...] = ()
    """Changes of one annotation."""
    conversions: tuple[Candidate, ...] = ()
    """Changes of the computation, which leave every annotation as it is."""
    complete: bool = True
    """False if a limit ended the search, for either."""

    def __bool__(self) -> bool:
        return self.status == "proposed"

    def __repr__(self) -> str:
        reason = f" [{self.reason}]" if self.reason else ""
        lines = [f"{self.status}: {self.message}{reason}"]
        if self.conversions and not self:
            lines = [self._conversions_headline(), f"  annotations: {self.message}{reason}"]
        if self.source.core:
            lines.append(f"  conflict: {self.source.message}")
        for kind, changes in (("annotation", self.candidates), ("conversion", self.conversions)):
            for change in changes:
                where = f"{change.place}: " if change.place else ""
                lines.append(f"  verified {kind}: {where}{change.message}")
                lines += (f"    warning: {warning}" for warning in change.result.warnings)
                lines += (change.diff or "").splitlines()
        if self.status != "indeterminate" and not self.complete:
            lines.append("  note: a limit ended the search for conversions")
        return as_text([*lines, "application: not-performed"])

    def _conversions_headline(self) -> str:
        """Return the first line where no annotation is proposed, but the reader has a fix."""
        if (count := len(self.conversions)) == 1:
            return "found: one conversion makes it verify"
        return f"found: any one of {count} conversions makes it verify"

    def to_dict(self) -> JsonObject:
        """Return the record that `--json` prints."""
        graph = self.source.graph
        return {
            "schema": SCHEMA,
            "application": "not-performed",
            **{key: getattr(self, key) for key in ("status", "reason", "message", "complete")},
            "graph_id": graph.graph_id,
            "graph_sha256": graph.sha256,
            "registry_sha256": graph.registry.sha256,
            "limits": attrs.asdict(self.limits),
            "source_status": self.source.status.value,
            "core": list(self.source.core),
            "candidates": [it.to_dict() for it in self.candidates],
            "conversions": [it.to_dict() for it in self.conversions],
        }
