"""Telling the syntax of a newer Python from a mistake."""

import re
import sys

_FEATURES = (
    ((3, 14), "a template string", r"""(?<![\w"'])(?:[tT][rR]?|[rR][tT])["']"""),
    ((3, 14), "`except` with no brackets", r"^\s*except\*?\s+[\w.]+(?:\s*,\s*[\w.]+)+\s*:"),
    ((3, 13), "a type parameter's default", r"\b(?:def|class|type)\s+\w+\[[^\]]*="),
    ((3, 12), "a `type` statement", r"^\s*type\s+\w+\s*(?:\[.*\])?\s*="),
    ((3, 12), "a type parameter", r"\b(?:def|class)\s+\w+\["),
    (
        (3, 12),
        "an f-string with its own quote or a backslash in a field",
        r"""\b[rR]?[fF][rR]?(["'])(?:(?!\1).)*\{(?:(?!\1)[^{}])*(?:\1.*\1|\\)[^{}]*\}.*\1""",
    ),
)
_LONGEST_LINE = 500


def newer_syntax(line: str, written_for: str = "") -> str | None:
    """Return advice if a line that does not parse may be right in a later Python.

    `written_for` is the version that a notebook says that it was run with.
    """
    running = sys.version_info[:2]
    ours = f"and this is Python {_dotted(running)}"
    for version, feature, pattern in _FEATURES:
        if version > running and re.search(pattern, line[:_LONGEST_LINE]):
            needed = _dotted(version)
            return f"{feature} needs Python {needed}, {ours}; run the check with {needed} or later"
    stated = tuple(map(int, re.findall(r"\d{1,4}", written_for)[:2]))
    if stated > running:
        return f"the notebook is for Python {_dotted(stated)}, {ours}, so its syntax may be newer"
    return None


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
