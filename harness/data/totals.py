"""Finding a row that sums up the others, as spreadsheets put at the foot of a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

import attrs

from harness.data import cells
from harness.data.columns import Series
from harness.data.headings import Heading
from harness.data.sheet import Sheet
from harness.doubts import Doubt
from harness.fixed import exact
from unitsentinel.base.errors import quote

_LAST_ROWS, _FEWEST_SUMMED, _MOST_COLUMNS = 8, 4, 32
_FEWEST_ABOVE = 10
_CERTAIN = Fraction(1)
_CHANCE = Fraction(1, 100_000)
"""A row counts as a summary if a measurement would agree so well less often than this."""
_SUBTOTAL = re.compile(r"(sub.?total|grand total|zwischensumme|sous.total)\b.*", re.I)
_GROUP_TOTAL = re.compile(r".+ totals?:?", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(totals?|totale|totaal|sums?|summe|gesamt|somme|suma|means?|averages?|avg|median|"
    r"mittel(wert)?|durchschnitt|moyenne|promedio|std|st\.? ?dev|Σ|Ø|合計|合计|平均)[.:]?",
    re.IGNORECASE,
)


@attrs.frozen
class _Column:
    counts: Sequence[int]
    texts: Sequence[str]
    least_power: int
    """The power of ten that one count stands for."""
    whole: int

    @classmethod
    def of(cls, series: Series, texts: Sequence[str]) -> "_Column":
        count, text = next(it for it in zip(series.counts, texts, strict=True) if it[0])
        digits, power = cells.number(text)
        least_power = power - exact.magnitude(Fraction(count, digits))
        return cls(series.counts, texts, least_power, sum(series.counts))

    def total(self, start: int, end: int) -> int:
        if 2 * (end - start) < len(self.counts):
            return sum(self.counts[start:end])
        return self.whole - sum(self.counts[:start]) - sum(self.counts[end:])

    def precision(self, row: int) -> int:
        """Return the last digit that a cell shows, in counts, or a float's if that is coarser."""
        text = self.texts[row]
        shown = cells.number(text)[1] if "e" in text.lower() else 0
        if decimals := re.fullmatch(r"[^.,]*[.,](\d*)", text):
            shown = -len(decimals[1])
        return max(int(10 ** max(shown - self.least_power, 0)), abs(self.counts[row]) // 10**6)


def doubts(sheet: Sheet, measured: Sequence[tuple[Heading, Series]]) -> Iterator[Doubt]:
    """Yield a doubt about the first row that says it is a summary, or has a summary's numbers."""
    varied = [(heading, it) for heading, it in measured if len(set(it.counts)) > 2]
    columns = [_Column.of(it, sheet.cells[heading.at]) for heading, it in varied[-_MOST_COLUMNS:]]
    numeric = {heading.at for heading, _ in measured}
    others = [it for it in sheet.headings if it.at not in numeric]
    suspects = [*_labelled(sheet, others), *_computed(columns, len(sheet.rows))]
    if suspects:
        row, sign = min(suspects)
        yield Doubt(
            f"{sheet.origin}: row {sheet.rows[row]} is not a measurement: {sign}",
            "remove that row, and any others like it",
            "totals",
        )


def _edges(count: int) -> list[int]:
    return sorted({0, *range(max(count - _LAST_ROWS, 0), count)})


def _labelled(sheet: Sheet, headings: Sequence[Heading]) -> Iterator[tuple[int, str]]:
    """A word such as `average` may be a grade, so it counts only if it stands once, at an end."""
    edges = _edges(len(sheet.rows))
    for heading in headings:
        column = sheet.cells[heading.at]
        counts = Counter(it for it in column if not it[-1:].isdigit())
        words = [word for word, count in counts.items() if 3 * count <= len(column)]
        # One `Wheat Total` is a name. With `North Total` and `South Total`, each ends a group.
        ends = list(filter(_GROUP_TOTAL.fullmatch, words))
        for word in words:
            is_once = counts[word] == 1
            is_summary = is_once and _SUMMARY.fullmatch(word) and column.index(word) in edges
            if is_summary or _SUBTOTAL.fullmatch(word) or (ends[1:] and word == ends[0]):
                yield column.index(word), f"it says {quote(word)} in {heading}"


def _computed(columns: Sequence[_Column], count: int) -> Iterator[tuple[int, str]]:
    if len(columns) < 2:
        return
    # A total in the middle of the table, or a subtotal, is the largest value of a column.
    largest = {it.counts.index(max(it.counts, key=abs)) for it in columns}
    for row in sorted({*_edges(count), *largest}):
        for start, end in dict.fromkeys(_spans(columns, row, count)):
            if end - start > _FEWEST_SUMMED and (what := _summary(columns, row, start, end)):
                others = "other rows" if end - 1 > row else "rows above it"
                yield row, f"it holds the {what} of the {others}"
                return


def _spans(columns: Sequence[_Column], row: int, count: int) -> Iterator[tuple[int, int]]:
    """Yield the stretches of rows that this one may summarise, which may include it."""
    yield from ((0, row + 1), (0, count))
    # Other summaries, such as a count or a maximum, may stand between the data and this row.
    yield from ((0, end) for end in range(max(count - _LAST_ROWS, _FEWEST_ABOVE), row))
    positive = next((it for it in columns if min(it.counts) >= 0), None)
    if positive and row:
        start, left = row, positive.counts[row]
        while start and 2 * left > positive.counts[start - 1]:
            start, left = start - 1, left - positive.counts[start - 1]
        yield start, row + 1


def _summary(columns: Sequence[_Column], row: int, start: int, end: int) -> str | None:
    """Return "totals" or "means" if most columns hold those, beyond what chance explains."""
    chance, kinds, misses = Fraction(1), Counter[str](), 0
    for column in columns:
        value, slack, is_among = column.counts[row], column.precision(row), row < end
        size, total = end - start - is_among, column.total(start, end) - value * is_among
        # A sheet sums more digits than it shows, so each row adds a little to the error.
        sum_slack = slack + exact.root(size) * column.precision(row - 1 if row else 1)
        is_mean, error = abs(size * value - total) <= size * slack, abs(value - total)
        if not is_mean and error > sum_slack:
            if 2 * (misses := misses + 1) > len(columns):
                return None
            chance *= len(columns)
            continue
        others = [*column.counts[start : min(row, end)], *column.counts[row + 1 : end]]
        reach = max(value, *others) - min(value, *others) or 1
        if is_mean:
            kinds["means"] += 1
            alike = Fraction(sum(abs(it - value) <= slack for it in others), size)
            chance *= min(max(alike, Fraction(4 * slack, reach)), _CERTAIN)
        else:
            kinds["totals"] += 1
            as_large = Fraction(1 + sum(2 * abs(it) >= abs(value) for it in others), size)
            chance *= min(Fraction(2 * (error + slack), reach), _CERTAIN) * min(as_large, _CERTAIN)
    return kinds.most_common(1)[0][0] if kinds.total() > 1 and chance < _CHANCE else None
