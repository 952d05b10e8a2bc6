"""Everything that a user can see of a report."""

from unitsentinel.report import ci, html
from unitsentinel.report.terminal import render_report


def outputs(report):
    return {
        "text": render_report(report, verbose=True),
        "json": report.to_dict(),
        "sarif": ci.sarif(report),
        "page": html.page(report),
        "results": [(repr(it), it._repr_html_(), it.graph, it.units) for it in report.results],
    }
