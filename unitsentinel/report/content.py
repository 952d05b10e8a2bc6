"""What is worth saying of a result or a report, whatever the medium."""

from collections import Counter

from unitsentinel.base.spans import Finding
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.graph.parts import Node
from unitsentinel.report.text import counted
from unitsentinel.result import Note, Report, Result, Status
from unitsentinel.units.unit import Unit

NOT_MINIMAL = "the budget ran out before this core was shown to be minimal"
HOW_TO_START = (
    'a function is checked when its signature has a unit, such as `Annotated[float, "km/h"]`'
)


def is_unnamed(node: Node) -> bool:
    """Whether the id of the node's output is only like `multiply-3`."""
    stem, _, number = node.output.rpartition("-")
    return stem == node.operation and number.isdigit()


def declared_units(graph: Graph) -> dict[str, Unit]:
    meanings = units_of(graph)
    return {it.value_id: meanings[it.unit] for it in graph.values if it.unit is not None}


def named_units(result: Result) -> dict[str, Unit]:
    """The known units of the outputs and of the values with names, in the order of the graph."""
    graph = result.graph
    units = result.units or {**result.partial_units, **declared_units(graph)}
    outputs = set(graph.outputs)
    computed = (it.output for it in graph.nodes if it.output in outputs or not is_unnamed(it))
    return {it: units[it] for it in (*graph.inputs, *computed) if it in units}


def is_explained(result: Result) -> bool:
    """Whether the findings give the reason for the verdict, so that the message adds nothing."""
    return any(finding.level != "warning" for finding in result.findings)


def other_warnings(result: Result) -> list[Note]:
    """Those that are not also findings."""
    shown = {finding.message for finding in result.findings}
    return [note for note in result.warnings if note.message not in shown]


def summary(report: Report, findings: list[Finding]) -> str:
    """One line of counts."""
    files = counted(report.files, "file")
    if not report.results and not report.errors:
        return f"found nothing to check in {files}"
    verdicts = Counter(result.status for result in report.results)
    levels = Counter(finding.level for finding in findings)
    trusted = {
        (note.place or result, note.message)
        for result in report.results
        for note in result.assumptions
        if note.code == "assumed-unit"
    }
    by_verdict = [
        f"{verdicts[it]:,} {'in conflict' if it is Status.CONFLICT else it}"
        for it in Status
        if verdicts[it]
    ]
    others = [counted(levels[it], it) for it in ("warning", "error") if levels[it]]
    if trusted:
        others.append(f"{counted(len(trusted), 'assumption')} taken on trust")
    counts = "; ".join(", ".join(group) for group in (by_verdict, others) if group)
    kinds = Counter(
        "model" if it.place and it.place.node is not None else "function" for it in report.results
    )
    checked = " and ".join(counted(kinds[it], it) for it in sorted(kinds) or ["function"])
    return f"checked {checked} in {files}: {counts}"
