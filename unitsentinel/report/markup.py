"""The pieces that HTML reports are made of. Only `prose` takes text; the rest take markup."""

import re
from collections.abc import Sequence

from unitsentinel.report.style import STYLE
from unitsentinel.report.text import as_html

_MOST_ROWS = 200
_QUOTED = re.compile("`([^`]+)`")
_SIGNS = {
    **dict.fromkeys(("verified", "compatible"), "✓"),
    **dict.fromkeys(("conflict", "error", "drift"), "✗"),
    **dict.fromkeys(("underconstrained", "unknown", "indeterminate"), "?"),
    "warning": "!",
}


def prose(text: str) -> str:
    return _QUOTED.sub(r"<code>\1</code>", as_html(text))


def framed(body: str) -> str:
    # A notebook would otherwise set whatever lies between two dollar signs as mathematics.
    classes = "us-report tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{STYLE}</style>{body}</div>'


def level(name: str) -> str:
    return f'<b class="us-level">{_SIGNS[name]} {name}</b>'


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{it}</th>" for it in headings)
    lines = [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows]
    body = abridged(lines, f'<tr><td colspan="{len(headings)}">{{}}</td></tr>')
    return (
        f'<div class="us-rows"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def listed(heading: str, items: list[str]) -> str:
    if not items:
        return ""
    body = abridged([f"<li>{item}</li>" for item in items], "<li>{}</li>")
    return f'<p class="us-heading">{heading}</p><ul class="us-rows">{body}</ul>'


def abridged(items: list[str], gap: str) -> str:
    """Join the items. Of many, keep the first and the last, as a core ends at its fault."""
    if len(items) > _MOST_ROWS:
        half = _MOST_ROWS // 2
        more = gap.format(f"… and {len(items) - _MOST_ROWS:,} more")
        items = [*items[:half], more, *items[-half:]]
    return "".join(items)
