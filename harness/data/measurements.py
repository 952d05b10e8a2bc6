"""A user's table as a run uses it: its label, its inputs, and their values."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from fractions import Fraction

import attrs

from harness import jcs
from harness.data import headings as header
from harness.data import totals
from harness.data.cells import SHEET_ERROR
from harness.data.columns import CLASSIFICATION, REGRESSION, TASKS, Column, Series
from harness.data.headings import Heading
from harness.data.interface import Interface
from harness.data.sheet import Sheet
from harness.doubts import Doubt
from harness.errors import HarnessError
from harness.fixed import exact
from harness.fixed.exact import Line
from harness.hashing import digest, sized
from unitsentinel.base.errors import quote

MAX_CLASSES = 1000

_GARBLED = re.compile("[ÂÃÎ][\xa1-\xbf]")
"""How UTF-8 looks when it is read as Windows-1252, as `Â°C` and `Ã©` do."""


@attrs.frozen(repr=False)
class Measurements:
    sheet: Sheet
    interface: Interface
    """Its centres and spreads are yet to be chosen, unless they are an imported model's."""
    headings: Sequence[Heading]
    """Those of the inputs, and then that of the label if there is one."""
    series: Sequence[Series]
    """The values under each heading. A class is its index."""

    @property
    def quantities(self) -> list[tuple[Heading, Column]]:
        """The columns that hold numbers, which classes and categories do not."""
        label = () if self.interface.classes else (self.interface.label,)
        pairs = zip(self.headings, (*self.interface.inputs, *label), strict=False)
        return [(heading, column) for heading, column in pairs if column.categories is None]

    def doubts(self) -> Iterator[Doubt]:
        """Yield doubts about its units and its text, and about rows that are no measurements."""
        for heading, column in self.quantities:
            place, hidden = f"{self.sheet.origin}: {heading}", heading.hidden_unit()
            if ambiguity := self.sheet.ambiguity(heading):
                yield Doubt(f"{place}: {ambiguity[0]}", f"{ambiguity[1]}, here or in --units")
            elif hidden and column.has_unit and heading.name not in self.sheet.declared:
                yield Doubt(f"{place}: {hidden}", "write one of those, here or in --units")
        for text in (*(it.written for it in self.headings), *self.interface.classes):
            place = f"{self.sheet.origin}: {quote(text)}"
            if _GARBLED.search(text):
                yield Doubt(f"{place} is garbled", "export the table again, all in one encoding")
            elif SHEET_ERROR.fullmatch(text):
                yield Doubt(f"{place} is a spreadsheet's error", "correct those cells")
        series = dict(zip(self.headings, self.series, strict=True))
        whole = [(it, series[it]) for it, _ in self.quantities if not series[it].missing]
        yield from totals.doubts(self.sheet, whole)

    def unit_warnings(self) -> list[str]:
        causes = ((it, it.hidden_unit()) for it, column in self.quantities if not column.unit)
        return [f"{it} is taken to have no unit: {cause}" for it, cause in causes if cause]

    def alike(self, sheet: Sheet) -> "Measurements":
        """Read the same columns from another table, in the same units."""
        columns = (*self.interface.inputs, self.interface.label)
        headings = list(map(sheet.find_input, columns))
        other = measure(sheet.with_plain_numbers(headings), self.interface, headings)
        known = set(self.sheet.bare(self.quantities))
        if bare := [it.heading for it in sheet.bare(other.quantities) if it not in known]:
            raise HarnessError(
                f"{sheet.origin}: it gives no unit for {header.listed(bare)}; "
                "put the units in its header, or in --units"
            )
        return other

    def sha256(self) -> bytes:
        """Each column is whole numbers from its first value, so no spelling of them shows."""
        parts = []
        for series in self.series:
            first, step = series.counts[0], 0
            for count in set(series.counts):
                step = exact.common_divisor(step, abs(count - first))
            line = [exact.to_text(it) for it in (series.line(first), series.line.gain * step)]
            counts = [str((it - first) // (step or 1)) for it in series.counts]
            for at in series.missing:
                counts[at] = ""
            parts.append(sized(",".join([*line, *counts]).encode()))
        return digest("CH:TABLE:v2", sized(jcs.dumps(self.interface.to_document())), *parts)


def input_headings(
    sheet: Sheet, label: Heading | None, ignored: Sequence[str], splitter: Heading | None
) -> list[Heading]:
    """Return all other columns, but for pandas' unnamed index and empty ones."""
    dropped = {label, splitter}
    for names in ignored:
        for name in [names] if header.matching(sheet.headings, names) else names.split(","):
            dropped.update(header.matching(sheet.headings, name) or [sheet.find(name)])
    first = next(it.at for it in sheet.headings if it.name)
    kept: list[Heading] = []
    for heading in sheet.headings[first:]:
        if heading in dropped or not (heading.name or any(sheet.cells[heading.at])):
            continue
        with sheet.about(heading):
            if not heading.name:
                raise HarnessError("it has no name; give it one, or remove it")
            if twin := next((it for it in (label, *kept) if it and it.name == heading.name), None):
                raise HarnessError(f"{twin} has the same name; rename or ignore one")
        kept.append(heading)
    if not kept:
        raise HarnessError(f"{sheet.origin}: no column is left to be an input")
    return kept


def task_of(sheet: Sheet, label: Heading) -> str:
    """Words are classes, and fractions or a unit mean a quantity. Whole numbers may be either."""
    if (word := sheet.first_word(label)) is not None:
        if sheet.unit(label) is None and not sheet.has_numbers(label, truths=False):
            return CLASSIFICATION
        raise sheet.fault(
            label,
            word,
            f"{quote(word)} is not a plain number; write numbers alone, with any unit in the "
            f"header, or if these are classes give the task, {CLASSIFICATION}",
        )
    if sheet.unit(label) or any("." in it for it in set(sheet.texts(label))):
        return REGRESSION
    raise HarnessError(
        f"{sheet.origin}: {label}: it may hold classes or quantities; give the task, "
        f"{' or '.join(TASKS)}"
    )


def classes_of(sheet: Sheet, label: Heading) -> tuple[str, ...]:
    """Return the label's classes, sorted by value if numbers and by code point if words."""
    names = sorted(set(sheet.texts(label)))
    with sheet.about(label):
        if not 1 < len(names) <= MAX_CLASSES:
            raise HarnessError(
                f"a classification has 2 to {MAX_CLASSES:,} classes, not {len(names):,}"
            )
        spelled: dict[str, str] = {}
        for name in names:
            plain = unicodedata.normalize("NFKC", name).lower().rstrip(".")
            if len(name) > 1 and (twin := spelled.setdefault(plain, name)) != name:
                raise HarnessError(
                    f"the classes {quote(twin)} and {quote(name)} differ only in letter case, "
                    "width or a full stop; spell them alike, or further apart"
                )
    return tuple(sorted(names, key=Fraction) if sheet.is_numeric(label) else names)


def for_training(
    sheet: Sheet, label: Heading, inputs: Sequence[Heading], task: str | None
) -> Measurements:
    """The inputs are sorted by name, so that the file's order of columns changes nothing."""
    inputs = sorted(inputs, key=lambda it: (re.sub("[0-9]+", _padded, it.name), it.name))
    columns = tuple(Column(it.name, sheet.unit(it)) for it in inputs)
    if (task or task_of(sheet, label)) == CLASSIFICATION:
        interface = Interface(columns, class_column(sheet, label), classes_of(sheet, label))
    else:
        interface = Interface(columns, Column(label.name, sheet.unit(label)), ())
    return measure(sheet, interface, [*inputs, label])


def _padded(digits: re.Match[str]) -> str:
    """Pad a number with zeros, so that x2 sorts before x10."""
    return digits[0].zfill(header.MAX_NAME)


def class_column(sheet: Sheet, label: Heading) -> Column:
    with sheet.about(label):
        header.check_text(label.written, "a name")
    return Column(label.name, None)


def measure(sheet: Sheet, interface: Interface, headings: Sequence[Heading]) -> Measurements:
    """Read the inputs and then any label, in the interface's units."""
    pairs = list(zip(headings, (*interface.inputs, interface.label), strict=False))
    for heading, column in pairs[: len(interface.inputs)]:
        if (
            column.categories is None
            and column.fill is None
            and sheet.cells[heading.at][0]
            and not sheet.has_numbers(heading)
        ):
            cause = (
                f"{quote(sheet.cells[heading.at][0])} is not a plain number, nor is any below it"
            )
            raise sheet.fault(heading, 0, f"{cause}; ignore the column, or write it as numbers")
    if not interface.classes or len(pairs) == len(interface.inputs):
        return Measurements(sheet, interface, headings, sheet.series(pairs))
    series, names = sheet.series(pairs[:-1]), sheet.texts(headings[-1])
    indexes = {name: at for at, name in enumerate(interface.classes)}
    if (row := next((at for at, it in enumerate(names) if it not in indexes), None)) is not None:
        known = header.listed(map(quote, interface.classes))
        cause = f"the model has no class {quote(names[row])}; it has {known}"
        raise sheet.fault(headings[-1], row, cause)
    labels = Series([indexes[it] for it in names], Line())
    return Measurements(sheet, interface, headings, [*series, labels])
