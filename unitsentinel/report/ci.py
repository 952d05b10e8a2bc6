"""Findings for continuous integration: GitHub's annotations, and SARIF."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from unitsentinel.base.spans import Place
from unitsentinel.base.version import __version__
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.report.content import ReportView
from unitsentinel.report.text import visible

SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github(report: ReportView) -> list[str]:
    """One workflow command for each finding, to print on a line of its own."""
    return list(map(_annotation, report.findings()))


def sarif(report: ReportView) -> dict[str, Any]:
    """A SARIF 2.1.0 log of one run."""
    findings = report.findings()
    examples = {finding.code: finding for finding in reversed(findings)}
    indices = {code: index for index, code in enumerate(sorted(examples))}
    rules = [_rule(examples[code]) for code in indices]
    run = {
        "tool": {"driver": {"name": "unitsentinel", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, indices[finding.code]) for finding in findings],
    }
    return {"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def is_sarif(data: bytes) -> bool:
    return b'"runs"' in data and b"sarif" in data.lower()


def _annotation(finding: Finding) -> str:
    place = finding.place
    properties: dict[str, object] = {"file": _path(place).as_posix()}
    if place.is_in_text:
        properties |= {"line": place.line, "endLine": max(place.line, place.end_line)}
        # GitHub takes columns only within one line, and counts the last one in.
        if place.end_line == place.line and place.end_column > place.column:
            properties |= {"col": place.column, "endColumn": place.end_column - 1}
    properties["title"] = f"unitsentinel ({finding.code})"
    listed = ",".join(
        f"{key}={visible(str(it).translate(_IN_PROPERTY))}" for key, it in properties.items()
    )
    return f"::{_severity(finding)} {listed}::{_message(finding).translate(_IN_MESSAGE)}"


def _rule(finding: Finding) -> dict[str, Any]:
    return {
        "id": str(finding.code),
        "shortDescription": {"text": finding.code.summary},
        "fullDescription": {"text": finding.code.explanation},
        "help": {"text": finding.code.explanation},
        "defaultConfiguration": {"level": _severity(finding)},
    }


def _result(finding: Finding, rule: int) -> dict[str, Any]:
    related = [
        {"id": index, **_location(place), "message": _sarif_text(_in_cell(place) + visible(label))}
        for index, (place, label) in enumerate(finding.marks, 1)
        if label
    ]
    return {
        "ruleId": str(finding.code),
        "ruleIndex": rule,
        "level": _severity(finding),
        "message": _sarif_text(_message(finding)),
        "locations": [_location(finding.place)],
    } | ({"relatedLocations": related} if related else {})


def _sarif_text(text: str) -> dict[str, str]:
    """In SARIF, `{0}` would be a placeholder and `[a](b)` a link."""
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(place: Place) -> dict[str, Any]:
    """A place in a notebook or a model has no region."""
    path = _path(place)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    location: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if place.is_in_text:
        location["region"] = {"startLine": max(place.line, 1), "startColumn": max(place.column, 1)}
        if (place.end_line, place.end_column) > (place.line, place.column):
            location["region"] |= {"endLine": place.end_line, "endColumn": place.end_column}
    return {"physicalLocation": location}


def _path(place: Place) -> Path:
    """Relative to the working directory, unless it lies outside."""
    path, here = Path(place.path), Path.cwd()
    return path.relative_to(here) if path.is_relative_to(here) else path


def _severity(finding: Finding) -> str:
    return "warning" if finding.level == "warning" else "error"


def _message(finding: Finding) -> str:
    lines = [_in_cell(finding.place) + finding.message]
    lines += (f"{_subject(place)}: {label}" for place, label in finding.marks if label)
    if finding.hint:
        lines.append(f"help: {finding.hint}")
    return "\n".join(map(visible, lines))


def _subject(place: Place) -> str:
    """The marked source if it is short and on one line, or else where it is."""
    text = place.text[place.column - 1 : place.end_column - 1]
    return f"`{text}`" if place.end_line == place.line and 0 < len(text) <= 60 else str(place)


def _in_cell(place: Place) -> str:
    return "" if place.cell is None else f"cell {place.cell}, line {place.line}: "
