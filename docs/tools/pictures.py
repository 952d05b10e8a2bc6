"""The manual's pictures: a real result's graph, and plots of the benchmarks' tables."""

import math
import re
from html import escape

import unitsentinel as us
from docs.tools.tables import rows
from docs.tools.transcripts import FIXTURES

_THEME = (
    "<style>svg{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){svg{color:#e6edf3;background:#0d1117}}"
    ".us-core>rect,.us-fault>rect,.us-core-edge{color:#f0343c}</style>"
)
_COLOURS = ("#1f77b4", "#e8710a", "#8b63f0")
_MARKS = ("m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-4-4h8v8h-8z", "m0-5l5 9h-10z")
_LEFT, _WIDTH, _ROW = 190, 440, 22

PLOTS = {
    "versus_z3": (("Graph", "Nodes"), ("Ours, ms", "Z3 with cores, ms", "Z3 without, ms")),
    "scaling": (("Graph",), ("10,000 nodes, s", "100,000 nodes, s")),
    "source": (("Locals",), ("Ours, s", "impunity, s")),
    "models": (("Model",), ("Load, ms", "Ours with loading, ms", "Checker, ms")),
}
"""For each benchmark: the columns that name a row, and those that are plotted."""


def pictures(benchmarks: str) -> dict[str, str]:
    plots = {name: _plot(rows(benchmarks, name), *columns) for name, columns in PLOTS.items()}
    return {"conflict": _conflict(), **plots}


def _conflict() -> str:
    result = us.verify(f"{FIXTURES / 'python' / 'braking.py'}:stopping_distance")
    head, body = re.findall(r"(<svg .*?>)(.*</svg>)", result._repr_html_())[0]
    return f"{head}{_THEME}{body}\n"


def _plot(table: list[dict[str, str]], labels: tuple[str, ...], series: tuple[str, ...]) -> str:
    """A row of dots for each row of the table, on a logarithmic axis."""
    logs = [
        [math.log10(max(float(row[it].replace(",", "")), 0.01)) for it in series] for row in table
    ]
    low, high = math.floor(min(map(min, logs))), math.floor(max(map(max, logs))) + 1
    bottom, parts = 40 + _ROW * len(table), []

    def across(log: float) -> str:
        return f"{_LEFT + _WIDTH * (log - low) / (high - low):.1f}"

    def dot(at: int, x: object, y: int) -> str:
        return f'<path d="M{x} {y}{_MARKS[at]}" fill="{_COLOURS[at]}"/>'

    for power in range(low, high + 1):
        x, tick = across(power), f"{10.0**power:,g}"
        parts.append(f'<path d="M{x} 34V{bottom}" stroke="currentColor" opacity=".2"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{tick}</text>')
    for at, name in enumerate(series):
        x = _LEFT + 155 * at
        parts += dot(at, x, 16), f'<text x="{x + 10}" y="20">{escape(name)}</text>'
    for y, row, found in zip(range(50, bottom, _ROW), table, logs, strict=True):
        label = escape(" ".join(row[it] for it in labels))
        parts.append(f'<text x="{_LEFT - 12}" y="{y + 4}" text-anchor="end">{label}</text>')
        parts += (dot(at, across(it), y) for at, it in enumerate(found))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 40}" '
        f'height="{bottom + 28}" font-family="sans-serif" font-size="12" fill="currentColor">'
        f"{_THEME}{''.join(parts)}</svg>\n"
    )
