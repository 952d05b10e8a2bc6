"""What a verification found."""

import enum
from collections.abc import Mapping
from typing import Any

import attrs

from unitsentinel.graph.model import Graph
from unitsentinel.limits import Limits
from unitsentinel.units.unit import Unit

SCHEMA = "unitsentinel.result/v1"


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

    def __str__(self) -> str:
        return self.message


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

    def __bool__(self) -> bool:
        return self.status is Status.VERIFIED

    def __repr__(self) -> str:
        from unitsentinel.report.terminal import render_result

        return render_result(self)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` prints."""
        return {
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
            "assumptions": list(map(attrs.asdict, self.assumptions)),
            "warnings": list(map(attrs.asdict, self.warnings)),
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
