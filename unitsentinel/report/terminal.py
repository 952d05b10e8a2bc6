"""Plain text for a terminal or a notebook."""

from collections.abc import Iterable, Mapping, Sequence

from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.verdict import Verdict
from unitsentinel.report import content
from unitsentinel.report.content import ReportView
from unitsentinel.report.excerpt import excerpt
from unitsentinel.report.text import visible, width
from unitsentinel.units.unit import Unit

_MOST_ROWS = 40
_MOST_LINES = 200
_WIDEST_COLUMN = 48


def render_finding(finding: Finding) -> str:
    lines = [f"{finding.place}: {finding.level}: {finding.message}{content.tag(finding)}"]
    lines += (row.gutter + row.text for row in excerpt(finding))
    if finding.hint:
        lines.append(f"  help: {finding.hint}")
    return as_text(lines)


def render_result(result: Verdict) -> str:
    """Return a function's findings, under its units if it is verified; or a graph's evidence."""
    if result.place is None:
        return as_text(_evidence(result, result.units))
    blocks = list(map(render_finding, content.shown_findings(result)))
    if not content.is_explained(result):
        units = content.listed_units(result) if result else {}
        blocks.insert(0, as_text(_evidence(result, units)))
    elif notes := _notes(result.assumptions, content.other_warnings(result)):
        blocks.append(as_text(notes))
    return "\n\n".join(blocks)


def render_report(report: ReportView, *, verbose: bool = False) -> str:
    """Each finding, then a summary. With `verbose`, each function and what it assumes, too."""
    findings = report.findings(verbose=verbose)
    blocks = list(map(render_finding, findings))
    if verbose and report.results:
        blocks.append(as_text(line for result in report.results for line in _listed(result)))
    if verbose and report.doubtful:
        blocks.append(as_text(content.doubtful_lines(report.doubtful)))
    blocks.append(as_text(content.summary(report, findings, verbose=verbose)))
    if not report.results and not report.errors:
        blocks[-1] += f"\n  help: {content.HOW_TO_START}"
    return "\n\n".join(blocks)


def render_variables(rows: Sequence[tuple[str, str, str]]) -> str:
    """Return a kernel's variables: each one's name, its unit, and a remark."""
    lines = _aligned([(name, f"{unit}: {why}" if why else unit) for name, unit, why in rows])
    return as_text(lines) or content.NO_VARIABLES


def as_text(lines: Iterable[str]) -> str:
    """Join lines, escaping whatever in them a terminal would obey instead of show."""
    return "\n".join(map(visible, lines))


def first_lines(lines: list[str]) -> list[str]:
    """Cut a long list short, and say how much is left out."""
    if (more := len(lines) - _MOST_LINES) <= 0:
        return lines
    return [*lines[:_MOST_LINES], f"  … and {more:,} more, which the JSON form lists"]


def _listed(result: Verdict) -> list[str]:
    return [_verdict(result), *_notes(result.assumptions, ())]


def _verdict(result: Verdict) -> str:
    where = f"{result.place}: " if result.place else ""
    return f"{where}{result.status}: `{result.graph.graph_id}`"


def _evidence(result: Verdict, units: Mapping[str, Unit]) -> list[str]:
    lines = [f"{_verdict(result) if result.place else result.status}: {result.message}"]
    if result.reason:
        lines[0] += f" [{result.reason}]"
    total = len(units)
    if total > _MOST_ROWS:
        ports = (*result.graph.outputs, *result.graph.inputs)
        units = {port: units[port] for port in ports if port in units}
    lines += _table(units, total)
    lines += _table(result.explanation, len(result.explanation))
    if result.core_minimal is False:
        lines.append(f"  note: {content.NOT_MINIMAL}")
    if result.hint:
        lines.append(f"  help: {result.hint}")
    warnings = content.other_warnings(result) if result.place else result.warnings
    lines += _notes(result.assumptions, warnings)
    return lines + [f"  ignored: {note}" for note in content.ignored_warnings(result)]


def _notes(assumptions: Iterable[Note], warnings: Iterable[Note]) -> list[str]:
    groups = (("assumed", assumptions), ("warning", warnings))
    return [f"  {heading}: {note}" for heading, notes in groups for note in notes]


def _aligned(rows: Sequence[tuple[str, object]]) -> list[str]:
    """Return a line for each name and value, with the values in one column."""
    column = min(max((width(name) for name, _ in rows), default=0), _WIDEST_COLUMN)
    return [f"{name}{' ' * (column - width(name))}  {value}" for name, value in rows]


def _table(rows: Mapping[str, object], total: int) -> list[str]:
    """Return two columns. Of many rows, keep the first and the last, where a fault is."""
    names = list(rows)
    half = _MOST_ROWS // 2
    if len(names) > _MOST_ROWS:
        names = names[:half] + names[-half:]
    lines = [f"  {it}" for it in _aligned([(name, rows[name]) for name in names])]
    if total > len(names):
        gap = half if len(rows) > _MOST_ROWS else len(lines)
        lines.insert(gap, f"  … and {total - len(names):,} more, which the JSON form lists")
    return lines
