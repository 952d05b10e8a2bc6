"""Findings for continuous integration: GitHub's annotations, and SARIF."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from unitsentinel.base.canonical import printed, sha256
from unitsentinel.base.files import repository_root
from unitsentinel.base.json_types import JsonObject
from unitsentinel.base.spans import Place
from unitsentinel.base.version import __version__
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.report.content import ReportView
from unitsentinel.report.text import visible

SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

_REGION = ("startLine", "startColumn", "endLine", "endColumn")
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github(report: ReportView) -> list[str]:
    """Return one workflow command for each finding, to print on a line of its own."""
    return list(map(_annotation, report.findings()))


def sarif(report: ReportView) -> JsonObject:
    """Return a SARIF 2.1.0 log, in which ignored and accepted findings are suppressed."""
    findings = report.findings(silenced=True)
    examples = {finding.code: finding for finding in reversed(findings)}
    indices = {code: index for index, code in enumerate(sorted(examples))}
    rules = [_rule(examples[code]) for code in indices]
    run: JsonObject = {
        "tool": {"driver": {"name": "unitsentinel", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, indices[finding.code], fingerprint)
            for finding, fingerprint in zip(findings, _fingerprints(report, findings), strict=True)
        ],
    }
    return {"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def is_sarif(data: bytes) -> bool:
    """Return whether a file is a SARIF log, and not just one that speaks of such a log."""
    return data.lstrip().startswith(b"{") and b'"runs"' in data and b"sarif" in data.lower()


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


def _rule(finding: Finding) -> JsonObject:
    return {
        "id": str(finding.code),
        "shortDescription": {"text": finding.code.summary},
        "fullDescription": {"text": finding.code.explanation},
        "help": {"text": finding.code.explanation},
        "defaultConfiguration": {"level": _severity(finding)},
    }


def _fingerprints(report: ReportView, findings: list[Finding]) -> Iterator[str]:
    """Identify each by its file, function, code and source text, and by no line number."""
    owners = {
        it.place: result.graph.graph_id for result in report.results for it in result.findings
    }
    counts = Counter[str]()
    for finding in findings:
        place = finding.place
        source = "".join(_marked(place).split()) if place.node is None else place.node
        owner = owners.get(place) if place.node is None else None
        digest = sha256(printed([_path(place).as_posix(), owner, finding.code, source]))[:16]
        counts[digest] += 1
        yield f"{digest}:{counts[digest]}"


def _result(finding: Finding, rule: int, fingerprint: str) -> JsonObject:
    related: list[JsonObject] = [
        {"id": index, **_location(place), "message": _sarif_text(_in_cell(place) + visible(label))}
        for index, (place, label) in enumerate(finding.marks, 1)
        if label
    ]
    suppression = {"kind": "inSource" if finding.is_ignored else "external"}
    result: JsonObject = {
        "ruleId": str(finding.code),
        "ruleIndex": rule,
        "level": _severity(finding),
        "message": _sarif_text(_message(finding)),
        "locations": [_location(finding.place)],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        "suppressions": [suppression] if finding.is_silenced else [],
    }
    return result | {"relatedLocations": related} if related else result


def _sarif_text(text: str) -> dict[str, str]:
    """Escape what SARIF would take for a placeholder, as `{0}`, or for a link."""
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(place: Place) -> JsonObject:
    """GitHub requires a region, so a place in a notebook or a model is given the first line."""
    path = _path(place)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    span = place if place.is_in_text else Place(place.path)
    start = max(span.line, 1), max(span.column, 1)
    end = max((span.end_line, span.end_column), (start[0], start[1] + 1))
    region = dict(zip(_REGION, (*start, *end), strict=True))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _path(place: Place) -> Path:
    """Return it from the repository's root, or without one from the working directory."""
    path, here = Path(os.path.realpath(place.path)), Path.cwd()
    roots = (repository_root(here), repository_root(path), here)
    return next((path.relative_to(it) for it in roots if it and path.is_relative_to(it)), path)


def _severity(finding: Finding) -> str:
    return "warning" if finding.level == "warning" else "error"


def _message(finding: Finding) -> str:
    lines = [_in_cell(finding.place) + finding.message]
    lines += (f"{_subject(place)}: {label}" for place, label in finding.marks if label)
    if finding.hint:
        lines.append(f"help: {finding.hint}")
    return "\n".join(map(visible, lines))


def _marked(place: Place) -> str:
    """Return the part of the span that is on its first line."""
    end = place.end_column - 1 if place.end_line == place.line else None
    return place.text[place.column - 1 : end]


def _subject(place: Place) -> str:
    """Return the marked source if it is short and on one line, or else where it is."""
    text = _marked(place)
    return f"`{text}`" if place.end_line == place.line and 0 < len(text) <= 60 else str(place)


def _in_cell(place: Place) -> str:
    return "" if place.cell is None else f"cell {place.cell}, line {place.line}: "
