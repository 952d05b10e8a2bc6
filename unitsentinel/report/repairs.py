"""What a search for repairs found, as text."""

from unitsentinel.repairing.record import Candidate, Repair
from unitsentinel.report.terminal import as_text


def render_repair(repair: Repair) -> str:
    reason = f" [{repair.reason}]" if repair.reason else ""
    lines = [f"{repair.status}: {repair.message}{reason}"]
    if repair.source.core:
        lines.append(f"  conflict: {repair.source.message}")
    for kind, found in (("annotation", repair.candidates), ("conversion", repair.conversions)):
        lines += (line for it in found for line in _lines(kind, it))
    if repair.status != "indeterminate" and not repair.complete:
        lines.append("  note: a limit ended the search for conversions")
    return as_text([*lines, "application: not-performed"])


def _lines(kind: str, found: Candidate) -> list[str]:
    where = f"{found.place}: " if found.place else ""
    return [
        f"  verified {kind}: {where}{found.message}",
        *(f"    warning: {it}" for it in found.result.warnings),
        *(found.diff or "").splitlines(),
    ]
