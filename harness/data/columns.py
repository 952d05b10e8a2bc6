"""Named columns, their units, and how each is standardised."""

import functools
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

import attrs

from harness.data import units
from harness.fixed import binary32, exact, q16
from harness.fixed.exact import Line
from unitsentinel.units.unit import Unit

CLASSIFICATION, REGRESSION = TASKS = ("classification", "regression")

_PARTS = 10**6
"""A fitted centre and spread are whole numbers of this many parts of the column's range."""


def fold(name: str) -> str:
    """Return a name as it is matched and recorded: in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


@attrs.frozen(repr=False)
class Series:
    """The numbers of one column, exactly: each is `line` of a whole number."""

    counts: Sequence[int]
    line: Line
    missing: frozenset[int] = frozenset()
    """The rows that have no value. Their counts are copies of another row's."""

    def of(self, rows: Sequence[int]) -> "Series":
        missing = (at for at, it in enumerate(rows) if it in self.missing) if self.missing else ()
        return Series([self.counts[it] for it in rows], self.line, frozenset(missing))


@attrs.frozen
class Column:
    """The network sees (value − `centre`) / `spread`, with the value in `unit`."""

    name: str
    unit: Unit | None
    centre: Fraction = Fraction(0)
    spread: Fraction = Fraction(1)
    size: int = 1
    """How many places of a row it takes. A tensor's values all share one column."""
    has_key: bool = False
    """Whether the network also takes its key, which a tree can compare with no rounding."""
    fill: Fraction | None = None
    """What a missing value is standardised as. Without one, a missing value is an error."""
    categories: tuple[str, ...] | None = None
    """If it holds words, its value is a word's index here, or -1 for any other word."""
    is_closed: bool = False
    """Whether any other word is an error."""

    @property
    def heading(self) -> str:
        return f"{self.name} [{self.unit}]" if self.unit else self.name

    @property
    def has_unit(self) -> bool:
        return self.unit not in (None, units.PLAIN)

    @functools.cached_property
    def to_raw(self) -> Line:
        return Line(q16.ONE / self.spread, -self.centre * q16.ONE / self.spread)

    @property
    def from_raw(self) -> Line:
        return Line(self.spread / q16.ONE, self.centre)

    @property
    def exponent(self) -> int:
        """Values are given out as multiples of ten to this.

        That is at most a tenth of a step of Q16.16, unless some value would then pass 18 digits.
        """
        step, most = self.from_raw.gain, abs(self.centre) + self.spread * 2**15
        return max(exact.magnitude(step) - 1, exact.magnitude(most) - 17)

    @property
    def to_digits(self) -> Line:
        return self.from_raw.then(Line(Fraction(10) ** -self.exponent))

    def standardised(self, series: Series) -> list[int]:
        """Return the values in Q16.16, rounded once and not yet saturated."""
        values = series.line.then(self.to_raw).nearest(series.counts)
        for at in series.missing:
            values[at] = round(self.to_raw(self.fill or 0))
        return values

    def keys(self, series: Series) -> list[int]:
        """Return each value's `binary32.key`, or its category's index."""
        if not self.has_key:
            return [0] * len(series.counts)
        if self.categories is not None:
            return list(series.counts)
        known = {it: binary32.key(series.line(it)) for it in set(series.counts)}
        keys = [known[it] for it in series.counts]
        for at in series.missing:
            keys[at] = binary32.MISSING_KEY
        return keys

    def allowed(self, least: int, most: int) -> tuple[int, int]:
        """Extend a range in Q16.16 to whatever the model was made to take, though no row had it."""
        if self.categories is not None:
            return 0 if self.is_closed else -q16.ONE, (len(self.categories) - 1) * q16.ONE
        if self.fill is None:
            return least, most
        fill = round(self.to_raw(self.fill))
        return min(least, fill), max(most, fill)

    def shortest(self, raw: int) -> Fraction:
        """Return the value with the fewest digits that is standardised to `raw`."""
        value = self.from_raw(raw)
        exponent = exact.magnitude(abs(value) + self.spread)
        while round(self.to_raw(round(value, -exponent))) != raw:
            exponent -= 1
        return round(value, -exponent)

    def shown(self, raw: int) -> str:
        return self.with_unit(exact.to_text(self.shortest(raw)))

    def with_unit(self, number: str) -> str:
        return f"{number} {self.unit}" if self.has_unit else number

    def fitted(self, series: Series, rows: Sequence[int]) -> "Column":
        """Return the column with the mean and standard deviation of some rows.

        Both are rounded against the range and not the unit, so that they convert exactly.
        """
        counts = [series.counts[at] for at in rows]
        least, span, size = min(counts), max(counts) - min(counts), len(counts)
        if not span:
            return attrs.evolve(self, centre=series.line(least))
        total, squares = sum(counts), sum(it * it for it in counts)
        mean = q16.rounded((total - size * least) * _PARTS, size * span)
        deviation = exact.root((size * squares - total**2) * _PARTS**2 // (size * span) ** 2)
        part = Fraction(span, _PARTS)
        centre, spread = series.line(least + mean * part), series.line.gain * deviation * part
        return attrs.evolve(self, centre=centre, spread=spread)
