"""A table of named columns, their units, and the exact numbers in them."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

import attrs

from harness.data import cells, numerals
from harness.data import headings as header
from harness.data.columns import Column, Series
from harness.data.declared import Declared, GivenUnits
from harness.data.grid import Row, Source, opened
from harness.data.headings import Heading
from harness.data.packed import BLOCK, Packed, batched, joined
from harness.data.text import limit
from harness.data.units import conversion, is_first_edition
from harness.errors import HarnessError, about
from harness.fixed.exact import Line
from unitsentinel.base.errors import quote
from unitsentinel.units.unit import Unit

MAX_COLUMNS = 4096
MAX_CELLS = 10_000_000
MAX_CHARACTERS = 2**28

_PARSED_AT_ONCE = 2**16
_STARTS_AS_NUMBER = re.compile(r"(?!1/\D)[+\-−]?[.,]?\d")


@attrs.frozen(repr=False)
class Sheet:
    origin: str
    separator: str
    headings: Sequence[Heading]
    rows: Sequence[int]
    """Where each row of data stands in the file."""
    cells: Sequence[Sequence[str]]
    """Column by column."""
    declared: Mapping[str, Declared] = attrs.Factory(dict)
    """What a units file says."""

    def about(self, heading: Heading | None = None) -> contextlib.AbstractContextManager[None]:
        """Give an error its place."""
        return about(f"{self.origin}: {heading}" if heading else self.origin)

    def find(self, name: str) -> Heading:
        with self.about():
            return header.find(self.headings, name)

    def find_input(self, column: Column) -> Heading:
        with self.about():
            return header.find_input(self.headings, column.name, column.unit)

    def with_units(self, units: GivenUnits | None, spare: Sequence[str] = ()) -> "Sheet":
        """Add declared units. They may name the `spare` columns even if those are not here."""
        if units is None:
            return self
        with about(f"{units.origin}: for {self.origin}"):
            return attrs.evolve(self, declared=units.by_column(self.headings, spare))

    def without_empty_rows(self, headings: Sequence[Heading] = ()) -> "Sheet":
        """Leave out each row that has no value in these columns, or else in any."""
        empty: Sequence[int] = range(len(self.rows))
        for heading in headings or self.headings:
            empty = [at for at in empty if cells.is_missing(self.cells[heading.at][at])]
        if not empty:
            return self
        is_kept = [True] * len(self.rows)
        for at in empty:
            is_kept[at] = False
        columns = [Packed(itertools.compress(it, is_kept)) for it in self.cells]
        if not columns[0]:
            raise HarnessError(f"{self.origin}: every row is empty")
        return attrs.evolve(self, rows=list(itertools.compress(self.rows, is_kept)), cells=columns)

    def with_plain_numbers(self, headings: Sequence[Heading]) -> "Sheet":
        """Take any marks between thousands out of these columns."""
        columns = list(self.cells)
        plain = numerals.plain_speller([columns[it.at] for it in headings])
        if plain is None or is_first_edition():
            return self
        for at in {it.at for it in headings}:
            columns[at] = Packed(map(plain, columns[at]))
        return attrs.evolve(self, cells=columns)

    def unit(self, heading: Heading, target: Unit | None = None) -> Unit | None:
        declared = self.declared.get(heading.name)
        with self.about(heading):
            return heading.unit(declared.unit if declared else None, target)

    def ambiguity(self, heading: Heading) -> tuple[str, str] | None:
        """Return why a column's unit is in doubt, and what to write. A declared one comes first."""
        if declared := self.declared.get(heading.name):
            heading = Heading(heading.at, "", heading.name, declared.spelling)
        return heading.ambiguity()

    def bare(self, pairs: Sequence[tuple[Heading, Column]]) -> list[Column]:
        """Return the columns that have a unit in the model, and none here."""
        return [
            column
            for it, column in pairs
            if column.has_unit and not (it.spelling or it.name in self.declared)
        ]

    def is_numeric(self, heading: Heading) -> bool:
        return self.first_word(heading) is None

    def first_word(self, heading: Heading) -> str | None:
        """Return the first cell that is neither a number nor missing."""
        present = itertools.filterfalse(cells.is_missing, dict.fromkeys(self.cells[heading.at]))
        return next(itertools.filterfalse(cells.is_number, present), None)

    def has_numbers(self, heading: Heading, *, truths: bool = True) -> bool:
        """Return whether any cell is one. In an input, `true` and `false` are."""
        column = self.cells[heading.at]
        return any(cells.is_number(it) or (truths and cells.is_truth(it)) for it in column)

    def series(
        self, pairs: Sequence[tuple[Heading, Column]], *, takes_indexes: bool = False
    ) -> list[Series]:
        """Return the numbers under each heading, in the unit of its column.

        With `takes_indexes`, a category may be given by its index, as it is to exported C.
        """
        lines = []
        for heading, column in pairs:
            unit = self.unit(heading, column.unit) if column.categories is None else None
            with self.about(heading):
                lines.append(conversion(unit, column.unit))
        written = [
            self._numbers(heading, column)
            if column.categories is None
            else self._indexes(heading, column, takes_indexes)
            for heading, column in pairs
        ]
        self._check_marks([heading for heading, column in pairs if column.categories is None])
        return [
            attrs.evolve(it, line=it.line.then(to)) for it, to in zip(written, lines, strict=True)
        ]

    def texts(self, heading: Heading) -> list[str]:
        """Return the cells as the names of classes."""
        distinct = list(dict.fromkeys(self.cells[heading.at]))
        for cell in distinct:
            try:
                cells.require_present(cell)
                header.check_text(cells.class_names([cell])[0], "a class")
            except HarnessError as error:
                raise self.fault(heading, cell, str(error)) from None
        names = dict(zip(distinct, cells.class_names(distinct), strict=True))
        return [names[it] for it in self.cells[heading.at]]

    def fault(self, heading: Heading, cell: int | str, cause: str) -> HarnessError:
        """Describe a bad cell, given by its index or as the first with that text."""
        at = cell if isinstance(cell, int) else self.cells[heading.at].index(cell)
        return HarnessError(f"{self.origin}: row {self.rows[at]}, {heading}: {cause}")

    def _numbers(self, heading: Heading, column: Column) -> Series:
        texts, missing = self.cells[heading.at], frozenset[int]()
        present: Iterable[str] = texts
        if column.fill is not None:
            missing = frozenset(at for at, it in enumerate(texts) if cells.is_missing(it))
            stand_in = next(itertools.filterfalse(cells.is_missing, texts), "0")
            present = (stand_in if at in missing else it for at, it in enumerate(texts))
        parts = [self._counts(heading, it) for it in batched(present, _PARSED_AT_ONCE)]
        least, counts = min(exponent for _, exponent in parts), list[int]()
        for part, exponent in parts:
            factor = 10 ** (exponent - least)
            counts += part if factor == 1 else (it * factor for it in part)
        return Series(counts, Line(Fraction(10) ** least), missing)

    def _counts(self, heading: Heading, texts: Sequence[str]) -> tuple[list[int], int]:
        """Return some cells as multiples of one power of ten, and its exponent."""
        parsed = {}
        for cell in dict.fromkeys(texts):
            try:
                parsed[cell] = cells.number(cell)
            except HarnessError as error:
                raise self.fault(heading, cell, str(error)) from None
        least = min(exponent for _, exponent in parsed.values())
        counts = {cell: digits * 10 ** (power - least) for cell, (digits, power) in parsed.items()}
        return [counts[it] for it in texts], least

    def _indexes(self, heading: Heading, column: Column, takes_indexes: bool) -> Series:
        """A word must be spelt as the model spells it, but for spaces around it."""
        known = {name.strip(): at for at, name in enumerate(column.categories or ())}
        meant, count = dict(known), len(column.categories or ())
        # If a category's own name is a number, every number is a name.
        if takes_indexes and not any(map(cells.is_number, known)):
            meant |= {f"{at}{end}": at for at in range(-1, count) for end in ("", ".0")}
            for cell in filter(cells.is_number, dict.fromkeys(self.cells[heading.at])):
                if cell not in meant:
                    cause = f"{quote(cell)} is no category's index; they are 0 to {count - 1}"
                    raise self.fault(heading, cell, cause)
        indexes = [meant.get(it, -1) for it in self.cells[heading.at]]
        if column.is_closed and -1 in indexes:
            at, names = indexes.index(-1), header.listed(map(quote, known))
            cause = f"the model has no category {quote(self.cells[heading.at][at])}; it has {names}"
            raise self.fault(heading, at, cause)
        return Series(indexes, Line())

    def _check_marks(self, headings: Sequence[Heading]) -> None:
        """A comma is a decimal mark if one cell can mean nothing else, and none has a point."""

        def having(mark: str) -> Iterator[tuple[Heading, str]]:
            marked = (
                it for it in headings if any(mark in text for text in joined(self.cells[it.at]))
            )
            return ((it, cell) for it in marked for cell in self.cells[it.at] if mark in cell)

        def may_group(mark: str) -> bool:
            return all(cells.may_group_thousands(cell) for _, cell in having(mark))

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


def read_sheet(source: Source, wanted: Sequence[str]) -> Sheet:
    """Read a table whose header should have the `wanted` names.

    If none are wanted it need have no header, and its columns are then numbered from 0.
    """
    with opened(source, wanted, MAX_CELLS) as grid:
        top = grid.header or Row(0, list(map(str, range(grid.width))))
        limit(top.number, grid.width, MAX_COLUMNS, "columns")
        units, rows = _below_units(grid.rows)
        headings = [_with_unit(it, units.get(it.at)) for it in header.read_headings(top.cells)]
        numbers, columns = list[int](), [Packed() for _ in headings]
        for block in batched(_within(rows), BLOCK):
            numbers += (it.number for it in block)
            for column, texts in zip(
                columns, zip(*(it.cells for it in block), strict=True), strict=True
            ):
                column.add_block(texts)
        if not numbers:
            raise HarnessError(f"there are no rows below the header in row {top.number}")
    return Sheet(str(source), grid.separator, headings, numbers, columns)


def _within(rows: Iterator[Row]) -> Iterator[Row]:
    """Pass the rows on, until their text is more than a table may hold."""
    size = 0
    for row in rows:
        size += sum(map(len, row.cells))
        limit(row.number, size, MAX_CHARACTERS, "characters in a table")
        yield row


def _below_units(rows: Iterator[Row]) -> tuple[dict[int, str], Iterator[Row]]:
    """Return the units in any row of them under the header, and the rows of data."""
    start: list[Row] = []
    filled: list[Row] = []
    while len(filled) < 2 and (row := next(rows, None)):
        start.append(row)
        if any(row.cells):
            filled.append(row)
    rows = itertools.chain(start, rows)
    if len(filled) < 2 or is_first_edition() or not (units := _row_of_units(*filled)):
        return {}, rows
    return units, (
        it for it in rows if it.number > filled[0].number and it.cells != filled[0].cells
    )


def _row_of_units(first: Row, second: Row) -> dict[int, str]:
    """If the first row has words above the second's numbers, return them by column."""
    units = {
        at: cell[1:-1].strip() if cell[0] + cell[-1] in ("[]", "()") else cell
        for at, (cell, below) in enumerate(zip(first.cells, second.cells, strict=True))
        if numerals.is_numeral(below) and not cells.is_missing(cell)
    }
    words = [it for it in units.values() if it not in ("1", "-", "–")]
    # A damaged first row, such as `12 Pa`, must not pass for one of units.
    if any(_STARTS_AS_NUMBER.match(it) or cells.is_truth(it) for it in words):
        return {}
    return units if any(map(header.is_unit, words)) or len(words) > 1 else {}


def _with_unit(heading: Heading, spelling: str | None) -> Heading:
    if not spelling or not heading.name:
        return heading
    lower = attrs.evolve(heading, spelling=spelling)
    is_alike = spelling == heading.spelling or not heading.spelling
    if not (is_alike or (header.is_unit(spelling) and heading.unit(None) == lower.unit(None))):
        raise HarnessError(f"{heading}: the row of units below it says {quote(spelling)}")
    return lower
