"""Reading a CSV file of labels and pixels, however it was saved."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator, Sequence
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import TypeAlias

import attrs

from harness.errors import HarnessError
from harness.hashing import digest, u32
from unitsentinel.errors import quote

CLASSES = 10
FEWEST_ROWS = 5
MAX_LINES = 2_000_000
MAX_COLUMNS = 65_536
MAX_CELLS = 64_000_000
MAX_LINE = 4 * 2**20
MAX_TEXT = 2 * 2**30

_MOST_HEADINGS = 100
_NUMBER = re.compile(r"\s*[+-]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})([eE][+-]?\d{1,3})?\s*", re.A)
_LABEL_NAMES = frozenset({"label", "labels", "class", "digit", "target"})
_INDEX_NAMES = frozenset({"", "unnamed: 0", "index", "id"})

_Line: TypeAlias = tuple[int, str]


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
    source = path or resources.files("harness") / "digits" / "mnist-1000.csv.gz"
    try:
        with source.open("rb") as file:
            assert isinstance(file, io.BufferedReader)
            unzipped = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            with io.TextIOWrapper(unzipped, encoding="utf-8-sig", errors="replace") as text:
                return _parse(_lines(text))
    except HarnessError as error:
        raise HarnessError(f"{source}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise HarnessError(f"{source}: cannot read: {cause.lower()}") from None


def _lines(text: io.TextIOBase) -> Iterator[_Line]:
    """The lines that hold more than separators, each with its number."""
    size = 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        size += len(line)
        _limit(number, len(line), MAX_LINE, "characters in a row")
        _limit(number, size, MAX_TEXT, "characters")
        _limit(number, number, MAX_LINES, "rows")
        if "\0" in line:
            raise HarnessError(f"row {number}: not UTF-8 text; save the file as CSV UTF-8")
        if line.strip(' \t\n,;|"'):
            yield number, line


def _limit(row: int, found: int, limit: int, what: str) -> None:
    if found > limit:
        raise HarnessError(f"row {row}: over the limit of {limit:,} {what}")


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
    _limit(number, len(cells), MAX_COLUMNS, "columns")
    return cells


def _names(cells: list[str]) -> list[str]:
    return [cell.strip("# \t").lower() for cell in cells]


def _is_header(cells: list[str]) -> bool:
    """It names the label, or it numbers more columns than a pixel has values."""
    numbered = len(cells) > 256 and cells == list(map(str, range(len(cells))))
    return len(cells) > 1 and (numbered or not _LABEL_NAMES.isdisjoint(_names(cells)))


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
    has_index: bool = False


def _find_layout(lines: Iterator[_Line]) -> tuple[_Layout, _Line]:
    """Read past titles and the header, to the first row of data."""
    headings: list[tuple[int, list[str]]] = []
    for line in itertools.islice(lines, _MOST_HEADINGS):
        cells = _cells(line, _separator(line[1]))
        if _count_numbers(cells) > max(1, len(cells) // 2) and not _is_header(cells):
            return _layout(headings, _Layout(_separator(line[1]), len(cells), line[0])), line
        headings.append((line[0], cells))
    raise HarnessError("found no rows of numbers: expected a label from 0 to 9, then the pixels")


def _layout(headings: list[tuple[int, list[str]]], first_row: _Layout) -> _Layout:
    """What the header says, if there is one. A damaged row must not pass for a title."""
    found = first_row
    for number, cells in headings:
        if _is_header(cells) and 2 * len(cells) > first_row.columns:
            names = _names(cells)
            label = next((at for at, name in enumerate(names) if name in _LABEL_NAMES), None)
            has_index = bool(label) and names[0] in _INDEX_NAMES
            found = _Layout(found.separator, len(cells), number, label, has_index)
        elif found is not first_row or (
            _count_numbers(cells) and len(cells) in (_count_numbers(cells), found.columns)
        ):
            raise _row_error(number, cells, found)
    return found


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


def _parse(lines: Iterator[_Line]) -> Table:
    layout, first = _find_layout(lines)
    label_at = (layout.label or 0) - layout.has_index
    if layout.columns - layout.has_index < 2:
        raise HarnessError(f"row {layout.set_by}: there are no columns of pixels")
    read, labels, rows = _Bytes().__getitem__, bytearray(), []
    for line in itertools.chain([first], lines):
        cells = _cells(line, layout.separator)
        try:
            row = bytes(map(read, cells[layout.has_index :]))
        except KeyError:
            row = b""
        if not row or len(cells) != layout.columns or row[label_at] >= CLASSES:
            raise _row_error(line[0], cells, layout)
        labels.append(row[label_at])
        rows.append(row[:label_at] + row[label_at + 1 :])
        _limit(line[0], len(rows) * layout.columns, MAX_CELLS, "cells")
    if len(rows) < FEWEST_ROWS:
        raise HarnessError(f"{len(rows)} rows of data; holding out a fifth takes {FEWEST_ROWS}")
    if layout.label is None:
        _refuse_label_last(labels, {row[-1] for row in rows})
    return Table(bytes(labels), rows)


def _refuse_label_last(labels: bytearray, last_column: set[int]) -> None:
    if len(set(labels)) == 1 < len(last_column) and max(last_column) < CLASSES:
        raise HarnessError(
            f"column 1: every label is {labels[0]}, and the last column looks like the labels; "
            "move it first, or add a header that calls it `label`"
        )


def _row_error(number: int, cells: list[str], layout: _Layout) -> HarnessError:
    if len(cells) != layout.columns:
        return HarnessError(
            f"row {number}, column {min(len(cells), layout.columns) + 1}: this row has "
            f"{len(cells)} cells, but row {layout.set_by} has {layout.columns}"
        )
    known = _Bytes()
    for at in range(layout.has_index, len(cells)):
        what, most = ("label", CLASSES - 1) if at == (layout.label or 0) else ("pixel", 255)
        try:
            if known[cells[at]] > most:
                break
        except KeyError:
            break
    found = quote(cells[at].strip()) if cells[at].strip() else "an empty cell"
    return HarnessError(
        f"row {number}, column {at + 1}: a {what} is a whole number from 0 to {most}, not {found}"
    )
