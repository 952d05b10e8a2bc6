"""A run as one self-contained page, for the person who signs its model off."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from fractions import Fraction

import attrs

from harness import jcs
from harness.data.columns import Column
from harness.deployed import Deployed
from harness.fixed import exact
from harness.formats.report import Report
from harness.formats.summary import Summary
from harness.monitor.watcher import Limits
from harness.presenting import charts, sentences
from unitsentinel.report.markup import framed, listed, prose, table
from unitsentinel.report.style import PAGE_STYLE
from unitsentinel.report.text import as_html

_STYLE = """
.us-report .us-run { max-width: 60em; }
.us-report .us-run :is(h1, h2) { font: inherit; font-weight: bold; color: inherit; }
.us-report .us-run h1 { font-size: 20px; margin: 0 0 8px; }
.us-report .us-run h2 { font-size: 16px; margin: 24px 0 8px; border-bottom: 1px solid #8884; }
.us-report .us-run .us-rows { max-height: none; }
.us-report .us-run :is(th, td) { overflow-wrap: normal; }
.us-report .us-run td code { overflow-wrap: anywhere; }
.us-report table.us-matrix :is(th, td) { padding: 4px 10px; text-align: right; }
"""
_ALWAYS = (
    "The bits are proved the same only on machines where a run matches the golden file.",
    "Nothing is signed. Keep the `deploy` commitment, which identifies the bundle, somewhere safe.",
)
_MOST_COLUMNS = 24


@attrs.frozen
class Page:
    report: Report
    is_success: bool
    source: str
    """What the data is called."""
    limits: Limits | None
    """Those of the bundle, if the run got so far as to make one."""
    scored: Sequence[tuple[int, int]]

    def fragment(self) -> str:
        """Return an element to put in a page, whose colours it takes."""
        summary, parts = self.report["summary"], [*self._verdict()]
        if self.limits and "scored" in summary:
            parts += _section("Score", *_score(summary), self._chart(self.limits.deployed))
        if self.limits and "held_out" in summary:
            parts += _section("Data", *self._data(summary, self.limits))
            parts += _section("Error from fixed point", *_errors(summary))
        if "violations" in summary:
            parts += _section("Monitor", *_monitor(summary))
        assumed = [*summary.get("assumptions", ()), *_ALWAYS]
        parts += _section("Assumptions", "<ul>", *(f"<li>{prose(it)}</li>" for it in assumed))
        parts += ["</ul>", *_section("Commitments", *self._commitments())]
        return framed(f'<style>{_STYLE}</style><div class="us-run">{"".join(parts)}</div>')

    def document(self) -> str:
        """Return a whole page, to be saved as UTF-8."""
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{as_html(self._title)}</title><style>{PAGE_STYLE}</style></head>\n"
            f"<body>{self.fragment()}</body></html>\n"
        )

    @property
    def _title(self) -> str:
        return f"Model of {self.report['summary'].get('label', 'digits from pixels')}"

    def _verdict(self) -> Iterator[str]:
        report, summary = self.report, self.report["summary"]
        failures = [
            f"The {it['name']} stage failed: {it['message']}"
            for it in report["stages"]
            if it["result"] == "CH_ERR_STAGE"
        ]
        failures += summary["shortfalls"]
        golden = "No golden file was given, so no other run was compared with this one."
        if comparison := report["golden_comparison"]:
            golden = f"Bit-identical with the golden file from {comparison['golden_platform']}."
            if comparison["mismatches"]:
                first, golden = comparison["mismatches"][0]["name"], ""
                failures.append(f"The run differs from the golden file, from the {first} stage on")
        hue, badge = ("verified", "✓ passed") if self.is_success else ("error", "✗ failed")
        stages = f"{report['stages_completed']} of {len(report['stages'])} stages passed."
        yield f"<h1>{as_html(self._title)}</h1>"
        yield f'<p class="us-{hue}"><b class="us-level">{badge}</b> {stages} {as_html(golden)}</p>'
        for hue, texts in (("error", failures), ("warning", sentences.warnings(summary))):
            for text in texts:
                yield f'<p class="us-finding us-{hue}"><b>{hue}:</b> {prose(text)}</p>'

    def _chart(self, deployed: Deployed) -> str:
        interface = deployed.interface
        if not interface.classes:
            return charts.residuals(self.scored, interface.label)
        return charts.confusion(self.scored, interface.classes)

    def _data(self, summary: Summary, limits: Limits) -> Iterator[str]:
        deployed = limits.deployed
        interface, trained = deployed.interface, ""
        if "steps" in summary:
            layers = jcs.as_list(deployed.bundle.document("manifest")["layers"])
            trained = f" of layers {'-'.join(map(str, layers))}"
        yield _paragraph(f"From {self.source}: {sentences.data(summary)}{trained}.")
        if interface.is_pixels:
            yield _paragraph(f"Each row has {len(interface.columns):,} pixels, with no unit.")
            return
        spans, ranges = deployed.profile.inputs, limits.ranges["input_range"]
        rows = [
            _column(column, "input", (span.min, span.max), (limit.least, limit.most))
            for column, span, limit in zip(interface.inputs, spans, ranges, strict=False)
        ]
        if not interface.classes:
            limit = limits.ranges["output_range"][0]
            answers, allowed = deployed.profile.output, (limit.least, limit.most)
            rows.insert(0, _column(interface.label, "answer", (answers.min, answers.max), allowed))
        headings = ("Column", "Role", "Unit", "Range in training", "Range that the monitor allows")
        yield table(headings, rows[:_MOST_COLUMNS])
        if rest := rows[_MOST_COLUMNS:]:
            yield f"<details><summary>{len(rest):,} more columns</summary>"
            yield f"{table(headings, rest)}</details>"

    def _commitments(self) -> Iterator[str]:
        report = self.report
        moment = datetime.fromtimestamp(report["timestamp"], UTC)
        yield _paragraph(
            "A commitment is the SHA-256 of what a stage made. "
            f"These were made on {report['platform']}, on {moment:%Y-%m-%d at %H:%M} UTC."
        )
        rows = [
            (it["name"], _code(it["hash"]) if it["result"] == "OK" else prose(it["message"] or ""))
            for it in report["stages"]
        ]
        yield table(("Stage", "Commitment"), rows)
        hashes = (
            ("data, policy and settings", report["config_hash"]),
            ("harness's source", report["harness_hash"]),
        )
        yield table(("Of the", "Hash"), [(name, _code(digest)) for name, digest in hashes])


def _section(title: str, *parts: str) -> list[str]:
    return [f"<h2>{title}</h2>", *parts]


def _paragraph(text: str) -> str:
    return f"<p>{as_html(text)}</p>"


def _code(text: str) -> str:
    return f"<code>{as_html(text)}</code>"


def _score(summary: Summary) -> Iterator[str]:
    yield _paragraph(f"Split: {sentences.split(summary)}.")
    if "rmse" in summary:
        unit = as_html(sentences.unit(summary))
        explained = "none" if summary["score"] is None else f"{summary['score']:.4f}"
        rows = [
            ("this model", f"<b>{summary['rmse']:.4g}{unit}</b>", f"<b>{explained}</b>"),
            ("baseline: always the mean", f"{summary['baseline_rmse']:.4g}{unit}", "0"),
        ]
        yield table(("", "Typical error (RMSE)", "R²"), rows)
    else:
        ours = "<b>{accuracy:.1%}</b> ({correct:,} of {scored:,})".format_map(summary)
        trivial = f"{summary['baseline_accuracy']:.1%}"
        pairs = [("this model", ours), ("baseline: always the commonest class", trivial)]
        yield table(("", "Accuracy"), pairs)


def _errors(summary: Summary) -> Iterator[str]:
    bound, error = sentences.output_errors(summary)
    output = "An answer" if "label_error" in summary else "A class's score"
    inputs = "any pixels"
    if "inputs" in summary:
        inputs = "inputs within the range of the data, with half its span more each way"
    yield _paragraph(
        f"The model runs in Q16.16 integers. {output} differs from that of its floating-point "
        f"weights by no more than the bound, for {inputs}."
    )
    rows = [("proved bound", as_html(bound) if bound else "<b>none could be proved</b>")]
    rows += [("largest that was measured", as_html(error))] if error else []
    yield table(("", "Error"), rows)


def _monitor(summary: Summary) -> Iterator[str]:
    counts = sentences.monitor_line(summary).removeprefix("Monitor: ")
    yield _paragraph(f"On {summary['held_out']:,} rows: {counts}.")
    if not summary["drift_windows"]:
        yield _paragraph("Drift was not measured, since the rows do not fill one window.")
    yield listed("The first of each kind", list(map(as_html, summary["first_violations"].values())))


def _column(
    column: Column, role: str, seen: tuple[int, int], allowed: tuple[int, int]
) -> tuple[str, ...]:
    spans = [_span(column, *it) for it in (seen, allowed)]
    return as_html(column.name), role, as_html(str(column.unit or "none")), *spans


def _span(column: Column, least: int, most: int) -> str:
    """Round both ends to about a thousandth of the distance between them."""
    low, high = column.from_raw(least), column.from_raw(most)
    places = 3 - exact.magnitude(high - low if high > low else abs(low) or Fraction(1))
    return " to ".join(exact.to_text(round(it, places)).replace("-", "−") for it in (low, high))
