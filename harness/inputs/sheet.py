"""A CSV file of named columns, however it was saved, and the exact numbers in it."""

import contextlib
import csv
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import attrs

from harness.columns import Column, Series, fold
from harness.errors import HarnessError
from harness.fixed.exact import Line, decimal_text
from harness.inputs import headings as header
from harness.inputs.headings import Heading
from harness.inputs.text import limit, lines_of
from harness.units import conversion
from unitsentinel.base.errors import quote
from unitsentinel.units.unit import Unit

MAX_COLUMNS = 4096
MAX_CELLS = 10_000_000
EXPONENTS = range(-400, 100)

_MOST_TITLES = 100
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(
    r"([+-]?)(?=[.,]?\d)(\d{0,80})(?:[.,](\d{0,80}))?(?:[eE]([+-]?\d{1,3}))?", re.A
)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTHS = {"false": (0, 0), "true": (1, 0)}
_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})


@attrs.define(repr=False)
class Sheet:
    path: Path
    separator: str
    headings: Sequence[Heading]
    rows: Sequence[int]
    """Where each row of data stands in the file."""
    cells: Sequence[Sequence[str]]
    """Column by column."""
    declared: Mapping[str, Unit] = attrs.Factory(dict)
    """What a units file says."""

    @contextlib.contextmanager
    def about(self, heading: Heading | None = None) -> Iterator[None]:
        """Give an error its place."""
        try:
            yield
        except HarnessError as error:
            raise HarnessError(f"{self.path}: {f'{heading}: ' if heading else ''}{error}") from None

    def find(self, name: str) -> Heading:
        with self.about():
            return header.find(self.headings, name)

    def declare(self, document: object, origin: Path, spare: str = "") -> None:
        """Take units from a file. It may name the `spare` column even if that is not here."""
        headings = list(self.headings)
        if spare and not header.matching(headings, spare):
            headings.append(Heading(len(headings), spare, spare))
        try:
            self.declared = header.declared_units(document, headings)
        except HarnessError as error:
            raise HarnessError(f"{origin}: for {self.path}: {error}") from None

    def unit(self, heading: Heading) -> Unit | None:
        with self.about(heading):
            return heading.unit(self.declared)

    def is_numeric(self, heading: Heading) -> bool:
        return self.first_word(heading) is None

    def first_word(self, heading: Heading) -> str | None:
        """The first cell that is neither a number nor missing."""
        cells = (it for it in dict.fromkeys(self.cells[heading.at]) if it.lower() not in _MISSING)
        return next((it for it in cells if not _NUMBER.fullmatch(_plain(it))), None)

    def has_numbers(self, heading: Heading, *, truths: bool = True) -> bool:
        """Whether any cell is one. In an input, `true` and `false` are."""
        cells = (it.lower() for it in self.cells[heading.at])
        return any(_NUMBER.fullmatch(_plain(it)) or (truths and it in _TRUTHS) for it in cells)

    def series(self, pairs: Sequence[tuple[Heading, Column]]) -> list[Series]:
        """The numbers under each heading, in the unit of its column."""
        lines = []
        for heading, column in pairs:
            unit = self.unit(heading)
            with self.about(heading):
                lines.append(conversion(unit, column.unit))
        found = [self._numbers(heading) for heading, _ in pairs]
        self._check_marks([heading for heading, _ in pairs])
        return [Series(it.counts, it.line.then(to)) for it, to in zip(found, lines, strict=True)]

    def texts(self, heading: Heading) -> list[str]:
        """The cells as the names of classes."""
        cells = list(dict.fromkeys(self.cells[heading.at]))
        for cell in cells:
            try:
                _require_present(cell)
                header.check_text(class_names([cell])[0], "a class")
            except HarnessError as error:
                raise self.fault(heading, cell, str(error)) from None
        names = dict(zip(cells, class_names(cells), strict=True))
        return [names[it] for it in self.cells[heading.at]]

    def fault(self, heading: Heading, cell: int | str, cause: str) -> HarnessError:
        """About a cell, given by its index or as the first with that text."""
        at = cell if isinstance(cell, int) else self.cells[heading.at].index(cell)
        return HarnessError(f"{self.path}: row {self.rows[at]}, {heading}: {cause}")

    def _numbers(self, heading: Heading) -> Series:
        parsed = {}
        for cell in dict.fromkeys(self.cells[heading.at]):
            try:
                parsed[cell] = _number(cell)
            except HarnessError as error:
                raise self.fault(heading, cell, str(error)) from None
        least = min(exponent for _, exponent in parsed.values())
        counts = {cell: digits * 10 ** (power - least) for cell, (digits, power) in parsed.items()}
        return Series([counts[it] for it in self.cells[heading.at]], Line(Fraction(10) ** least))

    def _check_marks(self, headings: Sequence[Heading]) -> None:
        """A comma is a decimal mark if one cell can mean nothing else, and none has a point."""

        def having(mark: str) -> Iterator[tuple[Heading, str]]:
            return ((it, cell) for it in headings for cell in self.cells[it.at] if mark in cell)

        def may_group(mark: str) -> bool:
            return all(_THOUSANDS.fullmatch(_plain(cell)) for _, cell in having(mark))

        comma, point = next(having(","), None), next(having("."), None)
        if comma and point:
            cause = f"{quote(comma[1])} has a comma, and {quote(point[1])} in {point[0]} a point"
            raise self.fault(*comma, f"{cause}; use one decimal mark, and none for thousands")
        # Those who put semicolons between cells may put points between thousands.
        doubt = comma if comma and may_group(",") else None
        if point and self.separator == ";" and may_group("."):
            doubt = point
        if doubt:
            raise self.fault(
                *doubt,
                f"the mark in {quote(doubt[1])} may be for decimals or thousands; "
                "remove it if for thousands, and else add a final 0",
            )


def class_names(cells: Sequence[str]) -> list[str]:
    """If all are numbers or truths, each gets one spelling, so that `1.0` is `1`."""
    if all(_NUMBER.fullmatch(_plain(it)) for it in cells):
        return [decimal_text(*_number(it)) for it in cells]
    if all(it.lower() in _TRUTHS for it in cells):
        return [it.lower() for it in cells]
    return [" ".join(unicodedata.normalize("NFC", it).split()) for it in cells]


def _plain(cell: str) -> str:
    return cell.replace("−", "-")


def _require_present(cell: str) -> None:
    if cell.lower() in _MISSING:
        found = f"{quote(cell)} marks a missing value" if cell else "the cell is empty"
        raise HarnessError(f"{found}; fill it in, or remove the row")


def _number(cell: str) -> tuple[int, int]:
    """Its digits, and the power of ten that they count."""
    if not (found := _NUMBER.fullmatch(_plain(cell))):
        _require_present(cell)
        if cell.lower() in _TRUTHS:
            return _TRUTHS[cell.lower()]
        raise HarnessError(f"{quote(cell)} is not a plain number")
    sign, whole, part, power = found.groups("")
    if int(power or 0) not in EXPONENTS:
        raise HarnessError(f"{quote(cell)}: an exponent is from {EXPONENTS[0]} to {EXPONENTS[-1]}")
    digits = (whole + part).rstrip("0")
    return (int(sign + digits), int(power or 0) + len(whole) - len(digits)) if digits else (0, 0)


def read_sheet(path: Path, wanted: Sequence[str]) -> Sheet:
    """Read a file whose header should have the `wanted` names. They tell it from a title."""
    with lines_of(path) as lines:
        start = list(itertools.islice(lines, _MOST_TITLES))
        at, separator = _find_header(start, wanted)
        records = _records(itertools.chain(start[at:], lines), separator, at)
        first, names = next(records)
        while not names[-1]:
            names.pop()
        limit(first, len(names), MAX_COLUMNS, "columns")
        numbers, rows = [], []
        for number, cells in records:
            # Among one column, a pair of quotes is how a missing value is written.
            if not any(cells) and not (len(names) == 1 and cells == [""]):
                continue
            if len(cells) < len(names) or any(cells[len(names) :]):
                raise HarnessError(
                    f"row {number}, column {min(len(cells), len(names)) + 1}: this row has "
                    f"{len(cells)} cells, but the header in row {first} has {len(names)}"
                )
            numbers.append(number)
            rows.append(cells[: len(names)])
            limit(number, len(rows) * len(names), MAX_CELLS, "cells")
        if not rows:
            raise HarnessError(f"there are no rows below the header in row {first}")
    return Sheet(
        path, separator, header.read_headings(names), numbers, list(zip(*rows, strict=True))
    )


def _records(lines: Iterator[str], separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        for number, line in enumerate(lines, above + 1):
            cells = re.findall(r'"[^"]*"|\S+(?:\s+[\[(][^\])]*[\])])?', line.removeprefix("#"))
            yield number, [it.strip('"') for it in cells]
        return
    number = above + 1
    reader = csv.reader(
        (it if it.strip() else "" for it in lines), delimiter=separator, skipinitialspace=True
    )
    try:
        for cells in reader:
            if any(separator in it and it.count("\n") > 1 for it in cells):
                raise HarnessError(f"row {number}: a quote is left open over several rows")
            yield number, [it.strip() for it in cells]
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise HarnessError(f"row {number}: {error}") from None


def _find_header(lines: Sequence[str], wanted: Sequence[str]) -> tuple[int, str]:
    """The line and separator that give the most of the wanted names, and then the most cells."""
    names, spaced = set(map(fold, wanted)), not any(it in "".join(lines[1:]) for it in _SEPARATORS)
    tried = []
    for at, line in enumerate(lines):
        for separator in _SEPARATORS + " " * spaced:
            if separator in line or separator == ",":
                with contextlib.suppress(HarnessError):
                    _, cells = next(_records(iter(lines[at:]), separator, at))
                    found = names & {it for cell in cells for it in header.spellings(cell)}
                    tried.append((len(found), sum(map(bool, cells)), -at, separator, cells))
    if not any(it[1] for it in tried):
        raise HarnessError("found no header, and no rows")
    count, _, at, separator, cells = max(tried, key=lambda it: it[:3])
    if not count:
        if any(_NUMBER.fullmatch(it) for it in cells):
            raise HarnessError(f"found no header with a column called {quote(wanted[0])}")
        raise HarnessError(
            header.lacking(wanted[0], [min(header.spellings(it), key=len) for it in cells if it])
        )
    return -at, separator
