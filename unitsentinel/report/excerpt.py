"""The source behind a finding: numbered lines, with carets and labels under its marks."""

from collections.abc import Iterator
from typing import NamedTuple

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.report.text import visible, width

_GUTTER = 5
_TAB = "    "
_WIDEST = 100
_CONTEXTS = (_WIDEST, 64, 48, 32, 24, 16, 8)
"""How many characters to keep on each side of a mark's ends. The first that fits is used."""


class Row(NamedTuple):
    gutter: str
    text: str
    is_source: bool = False


class _Span(NamedTuple):
    """Counts from 0: characters of the source, or cells once the line is set."""

    start: int
    end: int
    label: str


def excerpt(finding: Finding) -> list[Row]:
    """Return the rows to show. Lines of another file or cell come last, under their place."""
    home = finding.place
    lines: dict[tuple[str, int, int], list[tuple[Place, str]]] = {}
    for place, label in dict.fromkeys(finding.marks):
        if place.text:
            lines.setdefault(_line_of(place), []).append((place, label))
    if home.text:
        lines.setdefault(_line_of(home), [(home, "")])
    digits = max([_GUTTER, *(len(str(number)) + 1 for *_, number in lines)])
    blank = " " * digits
    rows = []
    source = own = _line_of(home)[:2]
    for key in sorted(lines, key=lambda it: (it[:2] != own, it)):
        place = lines[key][0][0]
        if key[:2] != source:
            source = key[:2]
            rows.append(Row(f"{blank[1:]}--> ", visible(str(place))))
        text, spans = _set(place.text.rstrip(), [_span(*mark) for mark in lines[key]])
        rows.append(Row(f"{place.line:>{digits}} | ", text, is_source=True))
        rows += (Row(f"{blank} | ", it) for tier in _tiers(spans) for it in _underlined(tier))
    return rows


def _line_of(place: Place) -> tuple[str, int, int]:
    return place.path, place.cell or 0, place.line


def _span(place: Place, label: str) -> _Span:
    """A span of several lines is underlined to the end of its first."""
    length = len(place.text.rstrip())
    start = min(max(place.column - 1, 0), length)
    end = length if place.end_line > place.line else min(place.end_column - 1, length)
    return _Span(start, max(start, end), visible(label))


def _set(source: str, spans: list[_Span]) -> tuple[str, list[_Span]]:
    """Return the line as it is shown, and the cells of each span in it."""
    ends = sorted({end for span in spans for end in span[:2]})
    for context in _CONTEXTS:
        text, cells = _around(source, ends, context)
        if width(text) <= _WIDEST:
            break
    return text, [
        _Span(cells[start], max(cells[end], cells[start] + 1), label) for start, end, label in spans
    ]


def _around(source: str, ends: list[int], context: int) -> tuple[str, dict[int, int]]:
    """Return the source near `ends`, with an ellipsis for each gap, and each end's cell."""

    def shown(start: int, stop: int, head: int, tail: int) -> str:
        text = source[start:stop]
        if len(text) > head + tail + 1:
            text = f"{text[:head]}…{text[len(text) - tail :]}"
        return visible(text.replace("\t", _TAB))

    text = ""
    cells: dict[int, int] = {}
    for start, stop in zip([0, *ends], ends, strict=False):
        text += shown(start, stop, context if cells else 0, context)
        cells[stop] = width(text)
    return text + shown(ends[-1], len(source), context, 0), cells


def _tiers(spans: list[_Span]) -> list[list[_Span]]:
    """Spans that overlap or touch get separate rows of carets, the shorter nearer the source."""
    tiers: list[list[_Span]] = []
    for span in sorted(spans, key=lambda it: it.end - it.start):
        for tier in tiers:
            if all(span.end < other.start or other.end < span.start for other in tier):
                tier.append(span)
                break
        else:
            tiers.append([span])
    return [sorted(tier) for tier in tiers]


def _underlined(spans: list[_Span]) -> Iterator[str]:
    """The last label follows its carets. The others hang below theirs, from right to left."""
    carets = ""
    for span in spans:
        carets = carets.ljust(span.start) + "^" * (span.end - span.start)
    yield f"{carets} {spans[-1].label}".rstrip()
    hanging = [span for span in spans[:-1] if span.label]
    while hanging:
        span, threads = hanging.pop(), ""
        for other in hanging:
            threads = threads.ljust(other.start) + "|"
        yield threads.ljust(span.start) + span.label
