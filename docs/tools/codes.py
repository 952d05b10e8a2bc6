"""The manual's page of codes, from the registry."""

import textwrap

from unitsentinel.diagnostics.codes import REGISTRY, Level

_HEAD = """\
# Codes

Each finding, and each assumption, has one of these codes. It is the `code` in `--json` and the rule
in SARIF. `python -m docs.tools` writes this page from [the
registry](../unitsentinel/diagnostics/codes.py). The codes of drift are listed with
[comparisons](compare.md).

In JSON, a finding has `level`, `code`, `message`, `hint`, `units` and its place. `units` lists the
units involved: for a conflict, those of the operands as far as they are known, and then the
declared one.

A hint that gives a factor or a declaration for a conflict in code or a model has been tried on the
graph, and ends that conflict. It is left out if another cause is as likely: the 1.7 in `fuel * 1.7`
may be in g/kg.
"""
_HEADINGS: dict[Level, str] = {
    "conflict": "Conflicts",
    "underconstrained": "Underconstrained",
    "unknown": "Unknown",
    "warning": "Warnings",
    "error": "Bad input",
    "assumption": "Assumptions",
}


def page() -> str:
    blocks = []
    for level, heading in _HEADINGS.items():
        blocks.append(f"## {heading}")
        for code in REGISTRY.values():
            if code.level == level:
                text = f"{code.summary}. {code.explanation}"
                blocks += f"### `{code}`", textwrap.fill(text, 110, break_on_hyphens=False)
    return "\n".join([_HEAD, "\n\n".join(blocks), ""])
