"""What is worth saying of a result or a report, whatever the medium."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.baseline import Entry
from unitsentinel.diagnostics.findings import Doubt, Finding, Note
from unitsentinel.diagnostics.verdict import MODULE_BODY, Status, Verdict
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.report.text import counted
from unitsentinel.units.unit import Unit

NOT_MINIMAL = "the budget ran out before this core was shown to be minimal"
NO_VARIABLES = "no variable holds numbers that the check knows of"
HOW_TO_START = (
    'state a unit in a docstring, as in `Speed [km/h]`, or as `speed: Annotated[float, "km/h"]`'
)


class ReportView(Protocol):
    """What the renderers read of a check of files."""

    @property
    def results(self) -> Sequence[Verdict]: ...

    @property
    def errors(self) -> Sequence[Finding]: ...

    @property
    def files(self) -> int: ...

    @property
    def without_units(self) -> int: ...

    @property
    def notices(self) -> Sequence[Finding]: ...

    @property
    def outdated(self) -> int: ...

    @property
    def doubtful(self) -> Mapping[Place, Doubt]: ...

    def findings(self, *, verbose: bool = False, silenced: bool = False) -> list[Finding]: ...


def declared_units(graph: Graph) -> dict[str, Unit]:
    meanings = units_of(graph)
    return {it.value_id: meanings[it.unit] for it in graph.values if it.unit is not None}


def named_units(result: Verdict) -> dict[str, Unit]:
    """Return the known units of the outputs and of the named values, in the graph's order."""
    graph = result.graph
    units = result.units or {**result.partial_units, **declared_units(graph)}
    outputs = set(graph.outputs)
    computed = (it.output for it in graph.nodes if it.output in outputs or not it.is_unnamed)
    return {it: units[it] for it in (*graph.inputs, *computed) if it in units}


def listed_units(result: Verdict) -> dict[str, Unit]:
    """Return `named_units` under the author's own names. One that is bound again gets its line."""
    rows: dict[str, Unit] = {}
    for value_id, unit in named_units(result).items():
        label = value_id
        if quote := result.quotes.get(value_id):
            label = quote.name or quote.text
            if label != value_id and (label in rows or label in result.quotes):
                label = f"{label} (line {quote.line})"
            if rows.get(label, unit) != unit:
                label = f"{label}, in {unit}"
        rows[label] = unit
    return rows


def is_explained(result: Verdict) -> bool:
    """Return whether the findings explain the verdict, so that the message adds nothing."""
    return any(finding.level != "warning" for finding in result.findings)


def shown_findings(result: Verdict) -> list[Finding]:
    """An ignored warning is only noted. Other findings stay, as they explain the verdict."""
    return [it for it in result.findings if not (it.is_ignored and it.level == "warning")]


def ignored_warnings(result: Verdict) -> list[Note]:
    return [note for note in result.warnings if note.is_ignored]


def tag(finding: Finding) -> str:
    """Return the end of a finding's first line: the code to ignore it by, and if it is silenced."""
    why = " (ignored)" if finding.is_ignored else " (accepted)" if finding.is_accepted else ""
    return "" if finding.level == "error" else f" [{finding.code}]{why}"


def other_warnings(result: Verdict) -> list[Note]:
    """Return the warnings that are not also findings."""
    shown = {finding.message for finding in result.findings}
    return [note for note in result.warnings if note.message not in shown]


def summary(report: ReportView, findings: list[Finding], *, verbose: bool = False) -> list[str]:
    """Return lines that count what was proved, what was not and why, and what has no units."""
    if not report.results and not report.errors:
        files, bare = counted(report.files, "file"), counted(report.without_units, "function")
        read = f": no unit reaches {'its' if report.files == 1 else 'their'} {bare}"
        nothing = f"found nothing to check in {files}{read if report.without_units else ''}"
        return [nothing, *_doubtful(report, verbose=verbose)]
    lines = [_counts(report, findings)]
    unproved = [it for it in report.results if not it and it.status is not Status.CONFLICT]
    if unproved:
        causes = Counter(it.findings[0].code if it.findings else it.reason for it in unproved)
        listed = ", ".join(f"{count:,} {cause}" for cause, count in causes.most_common())
        tolerated = sum(not it.needs_proof for it in unproved)
        lines.append(f"not proved: {listed}")
        if tolerated and not verbose:
            verb = "needs" if tolerated == 1 else "need"
            lines[-1] += f"; {tolerated:,} of these {verb} no proof, and --verbose shows why"
    if report.without_units:
        lines.append(f"no unit reaches {counted(report.without_units, 'other function')}")
    return [*lines, *_doubtful(report, verbose=verbose), *_silenced(report)]


def _doubtful(report: ReportView, *, verbose: bool) -> Iterator[str]:
    if report.doubtful:
        texts = counted(len(report.doubtful), "doubtful text")
        yield f"no unit is taken from {texts}" + ("" if verbose else ", which --verbose lists")


def doubtful_lines(doubtful: Mapping[Place, Doubt]) -> list[str]:
    return [
        f"{at}: no unit is taken from `{it.text}`" + (f": {it.cause}" if it.cause else "")
        for at, it in doubtful.items()
    ]


def _silenced(report: ReportView) -> Iterator[str]:
    findings = report.findings(silenced=True)
    if ignored := sum(finding.is_ignored for finding in findings):
        yield f"comments ignore {counted(ignored, 'finding')}"
    if accepted := sum(finding.is_accepted for finding in findings):
        yield f"the baseline accepts {counted(accepted, 'finding')}, which --no-baseline shows"
    if worse := sum(it.code == codes.REGRESSION for it in findings):
        yield f"{counted(worse, 'function')} got worse than the baseline"
    if report.outdated:
        functions = counted(report.outdated, "function")
        yield f"the baseline is out of date for {functions}: run `unitsentinel baseline`"


def baseline_line(path: Path, entries: Sequence[Entry]) -> str:
    """Return a line that counts what a baseline holds."""
    verdicts = ", ".join(_by_verdict([entry.verdict for entry in entries]))
    return f"wrote {path}: {verdicts or 'no verdicts'}"


def _by_verdict(verdicts: list[Status]) -> list[str]:
    counts = Counter(verdicts)
    return [
        f"{counts[it]:,} {'in conflict' if it is Status.CONFLICT else it}"
        for it in Status
        if counts[it]
    ]


def _kind(result: Verdict) -> str:
    if result.place and result.place.node is not None:
        return "model"
    return "module" if result.graph.graph_id == MODULE_BODY else "function"


def _counts(report: ReportView, findings: list[Finding]) -> str:
    levels = Counter(finding.level for finding in findings if not finding.is_silenced)
    trusted = {
        (note.place or result, note.message)
        for result in report.results
        for note in result.assumptions
        if note.code == codes.ASSUMED_UNIT
    }
    by_verdict = _by_verdict([result.status for result in report.results])
    others = [counted(levels[it], it) for it in ("warning", "error") if levels[it]]
    if trusted:
        others.append(f"{counted(len(trusted), 'assumption')} taken on trust")
    counts = "; ".join(", ".join(group) for group in (by_verdict, others) if group)
    kinds = Counter(map(_kind, report.results))
    checked = " and ".join(counted(kinds[it], it) for it in sorted(kinds) or ["function"])
    return f"checked {checked} in {counted(report.files, 'file')}: {counts}"
