"""Reading a CSV file of labels and pixels, however it was saved."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import TypeAlias

import attrs

from harness.errors import HarnessError
from harness.hashing import digest, u32
from harness.inputs.text import limit, lines_of
from unitsentinel.base.errors import quote

CLASSES = 10
FEWEST_ROWS = 5
MAX_COLUMNS = 65_536
MAX_CELLS = 64_000_000

_MOST_HEADINGS = 100
_NUMBER = re.compile(r"\s*[+-]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})([eE][+-]?\d{1,3})?\s*", re.A)
_LABEL_NAMES = frozenset({"label", "labels", "class", "digit", "target"})
_INDEX_NAME = re.compile(r"unnamed: 0(\.\d+)?|level_\d+|index|id")
# A longer row of 0, 1, 2, ... is the header that pandas gives unnamed columns.
_LONGEST_CHANCE_COUNT = 10

_Line: TypeAlias = tuple[int, str]


class _NotPixelsError(HarnessError):
    """Not even one row is a sample, so the file may be another kind of table."""


@attrs.frozen(repr=False)
class Table:
    labels: bytes
    rows: Sequence[bytes]
    """The pixels of each sample."""

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def sha256(self) -> bytes:
        return digest("CH:TABLE:v1", u32(len(self.rows), self.width), self.labels, *self.rows)


def read_table(path: Path | None) -> Table:
    """Read a plain or gzipped file, or with no path the digits that come with the package."""
    with lines_of(path or resources.files("harness") / "digits" / "mnist-1000.csv.gz") as lines:
        try:
            layout, table = _parse(_filled(lines), None)
        except _NotPixelsError as error:
            raise HarnessError(
                f"{error}; if this is a table of measurements, name what to predict with --label"
            ) from None
        if (rows := len(table.rows)) < FEWEST_ROWS:
            raise HarnessError(f"{rows} rows of data; holding out a fifth takes {FEWEST_ROWS}")
        if layout.label is None:
            last_column = {row[-1] for row in table.rows}
            _refuse_doubtful_labels(set(table.labels), last_column, layout.label_column + 1)
        return table


def read_pixels(path: Path, width: int) -> Sequence[bytes]:
    """Rows to predict for, which need no label."""
    with lines_of(path) as lines:
        table = _parse(_filled(lines), width)[1]
        if table.width != width:
            raise HarnessError(f"a row has {table.width} pixels, and the model takes {width}")
        return table.rows


def _filled(lines: Iterator[str]) -> Iterator[_Line]:
    """The lines that hold more than separators, each with its number."""
    return (it for it in enumerate(lines, 1) if it[1].strip(' \t\n,;|"'))


def _separator(line: str) -> str | None:
    """A comma comes last, as it may be a decimal mark. None stands for runs of spaces."""
    marks = line.strip().replace(",\t", ",")
    return next((mark for mark in ";|\t," if mark in marks), None)


def _cells(line: _Line, separator: str | None) -> list[str]:
    number, text = line
    if '"' not in text:
        cells = text.rstrip().split(separator)
    else:
        try:
            cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
        except csv.Error as error:
            raise HarnessError(f"row {number}: {error}") from None
    while cells and not cells[-1].strip():
        cells.pop()
    limit(number, len(cells), MAX_COLUMNS, "columns")
    return cells


def _names(cells: list[str]) -> list[str]:
    return [cell.strip("# \t").lower() for cell in cells]


def _names_label(cells: list[str]) -> bool:
    return len(cells) > 1 and not _LABEL_NAMES.isdisjoint(_names(cells))


def _counts_up(cells: list[str]) -> bool:
    """Whether it reads 0, 1, 2 and so on, after any unnamed columns."""
    names = list(itertools.dropwhile(lambda name: not name, _names(cells)))
    return len(names) > 1 and names == list(map(str, range(len(names))))


def _is_header(cells: list[str]) -> bool:
    return _names_label(cells) or (
        _counts_up(cells) and (len(cells) > _LONGEST_CHANCE_COUNT or not cells[0].strip())
    )


def _count_numbers(cells: list[str]) -> int:
    return sum(1 for cell in cells if _NUMBER.fullmatch(cell))


@attrs.frozen
class _Layout:
    separator: str | None
    columns: int
    set_by: int
    """The row that gave the number of columns."""
    label: int | None = None
    """The column that the header calls the label."""
    indexes: tuple[int, ...] = ()
    """The columns that the header calls row numbers."""

    @property
    def kept(self) -> list[int]:
        return [at for at in range(self.columns) if at not in self.indexes]

    @property
    def label_column(self) -> int:
        return self.kept[0] if self.label is None else self.label


def _find_layout(lines: Iterator[_Line]) -> tuple[_Layout, _Line]:
    """Read past titles and the header, to the first row of data."""
    headings: list[tuple[int, list[str]]] = []
    for line in itertools.islice(lines, _MOST_HEADINGS):
        (number, text), separator = line, _separator(line[1])
        cells = _cells(line, separator)
        headed = any(len(above) == len(cells) for _, above in headings)
        is_header = _names_label(cells) if headed else _is_header(cells)
        if _count_numbers(cells) > max(1, len(cells) // 2) and not is_header:
            if _counts_up(cells) and not headed:
                raise HarnessError(
                    f"row {number}: {quote(text.strip())} may be column numbers or a sample; "
                    "remove it, or add a header above it that starts with `label`"
                )
            return _layout(headings, _Layout(separator, len(cells), number)), line
        # numpy starts a header with "# ", which is no column.
        headings.append((number, cells[1:] if separator is None and cells[:1] == ["#"] else cells))
    raise _NotPixelsError("found no rows of numbers: expected a label from 0 to 9, then the pixels")


def _layout(headings: list[tuple[int, list[str]]], first_row: _Layout) -> _Layout:
    """What the header says, if there is one. A damaged row must not pass for a title."""
    found = first_row
    for number, cells in headings:
        if _is_header(cells) and 2 * len(cells) > first_row.columns:
            found = _from_header(number, _names(cells), found.separator)
        elif found is not first_row or (
            _count_numbers(cells) and len(cells) in (_count_numbers(cells), found.columns)
        ):
            raise _NotPixelsError(_row_error(number, cells, found))
    return found


def _from_header(number: int, names: list[str], separator: str | None) -> _Layout:
    labels = [at for at, name in enumerate(names) if name in _LABEL_NAMES]
    if len(labels) > 1:
        first, second = labels[:2]
        raise HarnessError(
            f"row {number}, column {second + 1}: both {quote(names[first])} and "
            f"{quote(names[second])} name a label; remove or rename one"
        )
    unnamed = next(at for at, name in enumerate(names) if name)
    indexes = tuple(at for at, it in enumerate(names) if at < unnamed or _INDEX_NAME.fullmatch(it))
    return _Layout(separator, len(names), number, labels[0] if labels else None, indexes)


class _Bytes(dict[str, int]):
    """Each spelling of a whole number from 0 to 255, learnt when first met."""

    def __missing__(self, cell: str) -> int:
        if not _NUMBER.fullmatch(cell) or re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", cell):
            raise KeyError(cell)
        number = Decimal(cell.replace(",", "."))
        if not 0 <= number <= 255 or number != int(number):
            raise KeyError(cell)
        if len(self) < 4096:
            self[cell] = int(number)
        return int(number)


def _parse(lines: Iterator[_Line], width: int | None) -> tuple[_Layout, Table]:
    """A row of just `width` cells has no label."""
    layout, first = _find_layout(lines)
    if len(layout.kept) < 2:
        raise HarnessError(f"row {layout.set_by}: there are no columns of pixels")
    if layout.label is None and len(layout.kept) == width:
        layout = attrs.evolve(layout, label=layout.columns)
    label_at = [*layout.kept, layout.columns].index(layout.label_column)
    read, labels = _Bytes().__getitem__, bytearray()
    rows: list[bytes] = []
    is_kept = [at not in layout.indexes for at in range(layout.columns)]
    for line in itertools.chain([first], lines):
        cells = _cells(line, layout.separator)
        try:
            row = bytes(map(read, itertools.compress(cells, is_kept)))
        except KeyError:
            row = b""
        label = row[label_at : label_at + 1]
        if not row or len(cells) != layout.columns or sum(label) >= CLASSES:
            error = _row_error(line[0], cells, layout)
            raise error if rows else _NotPixelsError(error)
        labels += label
        rows.append(row[:label_at] + row[label_at + 1 :])
        limit(line[0], len(rows) * layout.columns, MAX_CELLS, "cells")
    return layout, Table(bytes(labels), rows)


def _refuse_doubtful_labels(labels: set[int], last_column: set[int], column: int) -> None:
    """With no header to say so, the first column may be a pixel and not the label."""
    alike = len(labels) == 1
    found = f"every label is {min(labels)}" if alike else f"there are {len(labels)} classes only"
    more_varied = max(last_column) < CLASSES and len(last_column) > len(labels)
    if more_varied and (alike or len(last_column) == CLASSES):
        raise HarnessError(
            f"column {column}: {found}, and the last column looks like the labels; "
            "move it first, or add a header that calls the right one `label`"
        )
    if alike:
        raise HarnessError(
            f"column {column}: {found}, so it may be a pixel; "
            "put the labels first, or add a header that calls the right column `label`"
        )


def _row_error(number: int, cells: list[str], layout: _Layout) -> HarnessError:
    if len(cells) != layout.columns:
        return HarnessError(
            f"row {number}, column {min(len(cells), layout.columns) + 1}: this row has "
            f"{len(cells)} cells, but row {layout.set_by} has {layout.columns}"
        )
    known, label = _Bytes(), layout.label_column
    for at in layout.kept:
        what, most = ("label", CLASSES - 1) if at == label else ("pixel", 255)
        try:
            if known[cells[at]] > most:
                break
        except KeyError:
            break
    found = quote(cells[at].strip()) if cells[at].strip() else "an empty cell"
    return HarnessError(
        f"row {number}, column {at + 1}: a {what} is a whole number from 0 to {most}, not {found}"
    )
