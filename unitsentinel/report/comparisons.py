"""Plans and comparisons, as text and as HTML."""

from unitsentinel.comparing.plan import Plan
from unitsentinel.comparing.record import Comparison
from unitsentinel.report import markup
from unitsentinel.report.terminal import as_text
from unitsentinel.report.text import as_html

_MOST_LINES = 200


def _abridged(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + [f"  … and {more:,} more, which the JSON form lists"] * (more > 0)


def render_plan(plan: Plan) -> str:
    lines = []
    for training, serving in plan.bindings:
        if training and serving:
            lines.append(f"  {training}" + f" → {serving}" * (training != serving))
        else:
            lines.append(
                f"  {training or serving}: only in {'training' if training else 'serving'}"
            )
    lines = _abridged(lines)
    if not all(it.training for it in plan.bindings) and not all(it.serving for it in plan.bindings):
        lines.append("  help: pair values that were renamed with a map, as in --map old=new")
    return as_text([f"plan: sha256 {plan.sha256}", *lines])


def render_comparison(comparison: Comparison) -> str:
    reason = f" [{comparison.reason}]" if comparison.reason else ""
    lines = [f"  {it.code}: {it.subject}: {it.message}" for it in comparison.drifts]
    lines += (f"  warning: {it}" for it in comparison.warnings)
    lines += (f"  assumed: {it}" for it in comparison.assumptions)
    return as_text([f"{comparison.status}: {comparison.message}{reason}", *_abridged(lines)])


def comparison_html(comparison: Comparison) -> str:
    rows = [
        (as_html(it.code), markup.prose(it.subject), markup.prose(it.message))
        for it in comparison.drifts
    ]
    return markup.framed(
        f'<div class="us-{comparison.status}">'
        f"<p>{markup.level(comparison.status)} {markup.prose(comparison.message)}</p>"
        f"{markup.table(('Drift', 'Value', 'What differs'), rows)}"
        f"{markup.listed('Warnings', list(map(markup.prose, comparison.warnings)))}"
        f"{markup.listed('Assumptions', list(map(markup.prose, comparison.assumptions)))}</div>"
    )
