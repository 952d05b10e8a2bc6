"""Self-contained HTML, for a notebook or a file."""

from collections.abc import Sequence

from unitsentinel.base.memory import collector_paused
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.verdict import Verdict
from unitsentinel.report import content
from unitsentinel.report.content import ReportView
from unitsentinel.report.excerpt import Row, excerpt
from unitsentinel.report.markup import abridged, framed, level, listed, prose, table
from unitsentinel.report.picture import picture
from unitsentinel.report.scene import Role, scene_of
from unitsentinel.report.style import PAGE_STYLE
from unitsentinel.report.text import as_html

_MOST_PICTURES = 50
_LEGEND = {
    Role.FAULT: "Heavy outlines cannot all hold, and ✗ is where they clash.",
    Role.SUGGESTED: "Dashed outlines need a unit.",
    Role.OPAQUE: "Dotted outlines have no rule.",
}


@collector_paused()
def fragment(subject: Verdict | ReportView) -> str:
    """Return an element to put in a page, whose colours it takes."""
    body = _result(subject) if isinstance(subject, Verdict) else _report(subject)
    return framed(body)


def page(subject: Verdict | ReportView) -> str:
    """Return a whole document, to be saved as UTF-8."""
    title = (
        f"{subject.graph.graph_id}: {subject.status}" if isinstance(subject, Verdict) else "check"
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>unitsentinel: {as_html(title)}</title><style>{PAGE_STYLE}</style></head>\n"
        f"<body>{fragment(subject)}</body></html>\n"
    )


@collector_paused()
def cell_fragment(
    results: Sequence[Verdict], errors: Sequence[Finding], notes: Sequence[str]
) -> str:
    """Return the findings on one cell of a kernel. Each result's picture is folded away."""
    parts = list(map(_finding, errors))
    for result in results:
        parts += map(_finding, result.findings)
        parts.append(
            f'<details class="us-{result.status}"><summary class="us-quiet">Show the picture'
            f"</summary>{_figure(result)}</details>"
        )
    parts += (f'<p class="us-quiet">{prose(it)}</p>' for it in notes)
    return framed("".join(parts))


def variables_fragment(rows: Sequence[tuple[str, str, str]]) -> str:
    """Return a table of a kernel's variables: each one's name, its unit, and a remark."""
    cells = [
        (
            f"<code>{as_html(name)}</code>",
            as_html(unit),
            f'<span class="us-quiet">{prose(why)}</span>',
        )
        for name, unit, why in rows
    ]
    return framed(table(("Variable", "Unit", ""), cells) or f"<p>{content.NO_VARIABLES}</p>")


def is_page(data: bytes) -> bool:
    """Return whether a file is one that `page` gave."""
    return b"<title>unitsentinel: " in data[:1024]


def _report(report: ReportView) -> str:
    findings = report.findings()
    heading, *details = content.summary(report, findings, verbose=True)
    parts = [f'<p class="us-heading">{as_html(heading)}</p>']
    parts += (f"<p>{as_html(line)}</p>" for line in details)
    if not report.results and not report.errors:
        parts.append(_help(content.HOW_TO_START))
    if lines := [f"<p>{as_html(it)}</p>" for it in content.doubtful_lines(report.doubtful)]:
        parts.append(f"<details><summary>doubtful texts</summary>{''.join(lines)}</details>")
    parts += map(_finding, findings)
    shown = {(it.place, it.message) for it in findings}
    for index, result in enumerate(sorted(report.results, key=bool)):
        # Why a result is not proved is listed above only if that fails the check.
        causes = (
            it for it in content.shown_findings(result) if (it.place, it.message) not in shown
        )
        parts.append(
            f'<details class="us-{result.status}"><summary>{_verdict(result)}</summary>'
            f"{''.join(map(_finding, causes))}"
            f"{_evidence(result, pictured=index < _MOST_PICTURES)}</details>"
        )
    return "".join(parts)


def _result(result: Verdict) -> str:
    findings = abridged(list(map(_finding, content.shown_findings(result))), "<p>{}</p>")
    return (
        f'<div class="us-{result.status}"><p>{_verdict(result)}</p>'
        f"{findings}{_evidence(result, pictured=True)}</div>"
    )


def _verdict(result: Verdict) -> str:
    name = f"<code>{as_html(result.graph.graph_id)}</code>" if result.place else ""
    message = result.message + (f" [{result.reason}]" if result.reason else "")
    words = filter(None, (name, "" if content.is_explained(result) else prose(message)))
    return f"{level(result.status)} {': '.join(words)}{_where(result.place)}"


def _finding(finding: Finding) -> str:
    source = "\n".join(map(_source_row, excerpt(finding)))
    return (
        f'<div class="us-finding us-{finding.level}">'
        f"<p>{level(finding.level)} {prose(finding.message)}"
        f'<span class="us-quiet">{as_html(content.tag(finding))}</span>{_where(finding.place)}</p>'
        f"{source and f'<pre>{source}</pre>'}{_help(finding.hint)}</div>"
    )


def _source_row(row: Row) -> str:
    text = (
        as_html(row.text) if row.is_source else f'<span class="us-marks">{as_html(row.text)}</span>'
    )
    return f'<span class="us-quiet">{as_html(row.gutter)}</span>{text}'


def _evidence(result: Verdict, *, pictured: bool) -> str:
    """Return everything but the verdict and the findings."""
    omitted = f'<p class="us-quiet">Only the first {_MOST_PICTURES} functions are drawn.</p>'
    figure = _figure(result) if pictured else omitted
    parts = [f'<div class="us-body">{_units(result)}{figure}</div>']
    if not content.is_explained(result):
        parts.insert(0, _help(result.hint))
        parts.append(listed("These cannot all hold", list(map(prose, result.explanation.values()))))
    if result.core_minimal is False:
        parts.append(f"<p><b>note:</b> {content.NOT_MINIMAL}</p>")
    parts.append(_notes("Warnings", content.other_warnings(result)))
    parts.append(_notes("Ignored warnings", content.ignored_warnings(result)))
    parts.append(_notes("Assumptions", result.assumptions))
    return "".join(parts)


def _units(result: Verdict) -> str:
    rows = [
        (f"<code>{as_html(name)}</code>", as_html(unit.text))
        for name, unit in content.listed_units(result).items()
    ]
    return table(("Value", "Unit"), rows)


def _figure(result: Verdict) -> str:
    scene = scene_of(result)
    roles = {box.role for box in scene.boxes.values()}
    caption = [sentence for role, sentence in _LEGEND.items() if role in roles]
    if scene.note:
        caption.append(f"{scene.note} A dotted tail leads to more.")
    drawing = picture(scene, f"The values of {result.graph.graph_id}, with their units")
    return (
        f'<figure><figcaption class="us-quiet">{" ".join(caption)}</figcaption>'
        f'<div class="us-canvas">{drawing}</div></figure>'
    )


def _notes(heading: str, notes: Sequence[Note]) -> str:
    return listed(heading, [prose(note.message) + _where(note.place) for note in notes])


def _where(place: Place | None) -> str:
    return f' <span class="us-quiet">at {as_html(str(place))}</span>' if place else ""


def _help(hint: str | None) -> str:
    return f"<p><b>help:</b> {prose(hint)}</p>" if hint else ""
