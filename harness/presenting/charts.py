"""How a model's answers compare with the labels: a confusion matrix, or a plot of residuals."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from harness.data.columns import Column
from harness.fixed import exact
from unitsentinel.report.text import as_html, clipped

_MOST_CLASSES, _MOST_POINTS, _LONGEST_NAME = 16, 1000, 24
_LEFT, _RIGHT, _TOP, _BOTTOM = 76, 540, 12, 252

_Scored = Sequence[tuple[int, int]]


def confusion(scored: _Scored, classes: Sequence[str]) -> str:
    """Return a table of how often each class was taken for each other."""
    counts, totals = Counter(scored), Counter(label for label, _ in scored)
    shown: Sequence[int] = range(len(classes))
    caption = "Each row is a true class, and each column what the model answered."
    if len(classes) > _MOST_CLASSES:
        mistakes = Counter(it for pair in scored if pair[0] != pair[1] for it in pair)
        shown = sorted(sorted(shown, key=lambda it: -mistakes[it])[:_MOST_CLASSES])
        caption += f" Of {len(classes):,} classes, these {_MOST_CLASSES} are in most mistakes."
    names = {it: as_html(clipped(classes[it], _LONGEST_NAME)) for it in shown}
    rows = []
    for label in shown:
        total = totals[label]
        cells = "".join(_cell(counts[label, it], total, is_right=it == label) for it in shown)
        share = f"{counts[label, label] / total:.0%} of {total:,}" if total else "no rows"
        rows.append(f'<tr><th scope="row">{names[label]}</th>{cells}<td>{share}</td></tr>')
    head = "".join(f'<th scope="col">{it}</th>' for it in names.values())
    return (
        f'<figure><figcaption class="us-quiet">{caption}</figcaption><div class="us-canvas">'
        f'<table class="us-matrix"><thead><tr><td></td>{head}<th scope="col">right</th></tr>'
        f"</thead><tbody>{''.join(rows)}</tbody></table></div></figure>"
    )


def _cell(count: int, total: int, *, is_right: bool) -> str:
    if not count:
        return '<td class="us-quiet">·</td>'
    colour = "18,161,80" if is_right else "240,52,60"
    return f'<td style="background:rgba({colour},{0.12 + 0.4 * count / total:.2f})">{count:,}</td>'


def residuals(scored: _Scored, label: Column) -> str:
    """Return a plot of each row's error against its true value, in the label's unit."""
    caption = "Each dot is a row. A good model's dots lie evenly about the line."
    if len(scored) > _MOST_POINTS:
        caption += f" Of {len(scored):,} rows, the worst 100 and a sample of the rest are drawn."
        ranked = sorted(scored, key=lambda it: -abs(it[1] - it[0]))
        scored = [*ranked[:100], *ranked[100 :: -(-len(ranked) // (_MOST_POINTS - 100))]]
    line = label.from_raw
    points = [(line(true), line.gain * (answer - true)) for true, answer in scored]
    worst = max(abs(error) for _, error in points)
    across = _Axis(min(points)[0], max(points)[0], _LEFT, _RIGHT, line.gain)
    up = _Axis(-worst, worst, _BOTTOM, _TOP, line.gain)
    parts = []
    for value, text in up.ticks():
        y, opacity = up.place(value), ".15" if value else ".7"
        parts.append(f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="currentColor" opacity="{opacity}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y}" dy=".35em" text-anchor="end">{text}</text>')
    for value, text in across.ticks():
        x = across.place(value)
        parts.append(f'<path d="M{x} {_TOP}V{_BOTTOM}" stroke="currentColor" opacity=".15"/>')
        parts.append(f'<text x="{x}" y="{_BOTTOM + 16}" text-anchor="middle">{text}</text>')
    dots = (f'<circle cx="{across.place(x)}" cy="{up.place(y)}" r="3"/>' for x, y in points)
    unit = as_html(f" [{label.unit}]") if label.has_unit else ""
    name = as_html(clipped(label.name, 40))
    return (
        f'<figure><figcaption class="us-quiet">{caption}</figcaption>'
        f'<svg width="570" viewBox="0 0 570 296" role="img" aria-label="Residuals of {name}" '
        f'font-size="11" fill="currentColor">{"".join(parts)}'
        f'<g fill="#3b82d6" fill-opacity=".65">{"".join(dots)}</g>'
        f'<text x="{(_LEFT + _RIGHT) // 2}" y="288" text-anchor="middle">true {name}{unit}</text>'
        f'<text transform="translate(11 {(_TOP + _BOTTOM) // 2}) rotate(-90)" '
        f'text-anchor="middle">answer − truth{unit}</text></svg></figure>'
    )


class _Axis:
    """Maps values to pixels, between two round numbers that enclose them."""

    def __init__(self, least: Fraction, most: Fraction, start: int, end: int, grain: Fraction):
        rough = max(most - least, 4 * grain) / 6
        power = Fraction(10) ** exact.magnitude(rough)
        self._step = next(power * it for it in (1, 2, 5, 10) if power * it >= rough)
        self._first, self._last = least // self._step, -(-most // self._step)
        if self._first == self._last:
            self._first, self._last = self._first - 1, self._last + 1
        self._start, self._end = start, end

    def place(self, value: Fraction) -> str:
        share = (value / self._step - self._first) / (self._last - self._first)
        return f"{float(self._start + share * (self._end - self._start)):.1f}"

    def ticks(self) -> list[tuple[Fraction, str]]:
        values = [it * self._step for it in range(self._first, self._last + 1)]
        return [(it, f"{float(it):.8g}".replace("-", "−")) for it in values]
