"""What a model takes and gives: named columns, their units, and how each is standardised."""

import functools
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import attrs

from harness import jcs
from harness.data import units
from harness.errors import HarnessError, StageError
from harness.fixed import exact, q16
from harness.fixed.exact import Line
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.units.unit import Unit

SCHEMA = "harness.interface/v1"
TASKS = ("classification", "regression")

_PARTS = 10**6
"""A fitted centre and spread are whole numbers of this many parts of the column's range."""


def fold(name: str) -> str:
    """A column's name as it is matched and recorded: in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


@attrs.frozen(repr=False)
class Series:
    """The numbers of one column, exactly: each is `line` of a whole number."""

    counts: Sequence[int]
    line: Line

    def of(self, rows: Sequence[int]) -> "Series":
        return Series([self.counts[it] for it in rows], self.line)


@attrs.frozen
class Column:
    """The network sees (value − `centre`) / `spread`, with the value in `unit`."""

    name: str
    unit: Unit | None
    centre: Fraction = Fraction(0)
    spread: Fraction = Fraction(1)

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
        """In Q16.16, rounded once and not yet saturated."""
        return series.line.then(self.to_raw).nearest(series.counts)

    def shortest(self, raw: int) -> Fraction:
        """`from_raw`, rounded to the fewest digits that are standardised to `raw` again."""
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
        """With the mean and standard deviation of some rows.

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


@attrs.frozen
class Interface:
    inputs: tuple[Column, ...]
    label: Column
    classes: tuple[str, ...]
    """One for each output. A regression has none, and one output."""

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    @property
    def task(self) -> str:
        return TASKS[not self.classes]

    def sizes(self) -> list[int]:
        return [len(self.inputs), self.outputs]

    def to_document(self) -> dict[str, Any]:
        label = self.label
        output = {"name": label.name, "classes": list(self.classes)}
        return {
            "schema": SCHEMA,
            "task": self.task,
            "inputs": list(map(_document, self.inputs)),
            "output": output if self.classes else _document(label),
        }

    def to_bytes(self) -> bytes:
        return jcs.dumps(self.to_document())

    @classmethod
    def from_document(cls, document: Any, name: str) -> "Interface":
        """Only what `to_document` writes is read. `name` is that of the file."""
        try:
            output, inputs = document["output"], tuple(map(_column, document["inputs"]))
            classes = tuple(map(str, output.get("classes", ())))
            label = Column(str(output["name"]), None) if classes else _column(output)
            found = cls(inputs, label, classes)
            if inputs and found.to_bytes() == jcs.dumps(document):
                return found
        except (
            LookupError,
            TypeError,
            ValueError,
            AttributeError,
            HarnessError,
            UnitSentinelError,
        ):
            pass
        raise StageError(f"{name}: its columns are not described as {SCHEMA}")


def _document(column: Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "unit": units.to_document(column.unit),
        "centre": exact.to_text(column.centre),
        "spread": exact.to_text(column.spread),
    }


def _column(document: Any) -> Column:
    centre, spread = exact.from_text(document["centre"]), exact.from_text(document["spread"])
    if centre is None or spread is None or spread <= 0:
        raise ValueError(document)
    return Column(str(document["name"]), units.from_document(document["unit"]), centre, spread)
