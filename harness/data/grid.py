"""The one reader of tables: it finds the separator and the header, and yields rows of cells."""

import contextlib
import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources.abc import Traversable
from typing import NamedTuple, TypeAlias

import attrs

from harness.data import headings
from harness.data.cells import SHEET_ERROR, is_missing, is_number
from harness.data.columns import fold
from harness.data.frames import Frame
from harness.data.text import MAX_LINE, MAX_LINES, limit, read_lines
from harness.data.units import is_first_edition
from harness.errors import HarnessError
from unitsentinel.base.errors import quote

MAX_COLUMNS = 65_536

Source: TypeAlias = Traversable | Frame

_SAMPLED_ROWS, _SAMPLED_LINES = 100, 2000
_SEPARATORS = ",;\t|"
_SPACED_CELL = re.compile(r'"[^"]*"|\S+(?:\s+[\[(][^\])]*[\])])?')

_Line: TypeAlias = tuple[int, str]


class NoNumbersError(HarnessError):
    """A table with no header has no row of numbers either."""


class Row(NamedTuple):
    number: int
    """A line of a file, counted from 1, or a position in a frame, counted from 0."""
    cells: Sequence[str]


@attrs.frozen
class Grid:
    separator: str
    header: Row | None
    width: int
    rows: Iterator[Row]
    """Each has `width` cells. A row of empty cells is among them, unless it ends a file."""


@contextlib.contextmanager
def opened(
    source: Source, wanted: Sequence[str], most_cells: int, *, needs_header: bool = True
) -> Iterator[Grid]:
    """Open a table whose header should have some `wanted` names, which tell it from a title.

    An error that is raised while the table is open gets the file's name.
    """
    try:
        if isinstance(source, Frame):
            limit(MAX_LINES, source.height, MAX_LINES, "rows")
            limit(most_cells // source.width, source.height * source.width, most_cells, "cells")
            rows = itertools.starmap(Row, enumerate(source.rows()))
            yield Grid(",", Row(0, source.header), source.width, rows)
        else:
            with contextlib.closing(read_lines(source)) as lines:
                grid = _parsed(enumerate(lines, 1), wanted, needs_header)
                yield attrs.evolve(grid, rows=_at_most(grid.rows, most_cells, grid.width))
    except HarnessError as error:
        raise type(error)(f"{source}: {error}") from None


def _at_most(rows: Iterator[Row], most_cells: int, width: int) -> Iterator[Row]:
    yield from itertools.islice(rows, most_cells // max(width, 1))
    if extra := next(rows, None):
        raise HarnessError(f"row {extra.number}: over the limit of {most_cells:,} cells")


def _parsed(lines: Iterator[_Line], wanted: Sequence[str], needs_header: bool) -> Grid:
    sample = _sample(lines)
    names = set(map(fold, wanted))
    guesses = list(_guesses(sample, names))
    guess = max(guesses, key=lambda it: it.rank, default=None)
    if guess and guess.matches and (needs_header or guess.is_as_wide_as_a_row(sample)):
        at, separator, is_header = guess.at, guess.separator, True
    elif guess and any(guess.cells) and not wanted:
        at, separator, is_header = _first_as_wide(guess, guesses)
    elif needs_header:
        raise _no_header(guess, next(iter(wanted), ""))
    else:
        at, separator, is_header = _above_numbers(sample)
    remaining = itertools.chain(sample[at:], lines)
    first = _row(next(remaining), remaining, separator, is_header=True)
    width = len(_trimmed(first.cells))
    limit(first.number, width, MAX_COLUMNS, "columns")
    below = list(_sampled_rows(sample[at + 1 :], separator))
    if is_header and _have_row_names(below, width, sample[-1][1]):
        first, width = Row(first.number, ["", *first.cells]), width + 1
    first = Row(first.number, first.cells[:width])
    repeats = {text for _, text in sample[:at] if text.strip()}
    body = _Body(separator, first, is_header, repeats, below)
    rows = body.rows(remaining if is_header else itertools.chain([sample[at]], remaining))
    return Grid(separator, first if is_header else None, width, rows)


def _sample(lines: Iterator[_Line]) -> list[_Line]:
    """Take the first lines. Comments do not count, since a logger may write hundreds."""
    sample, left, size = [], _SAMPLED_ROWS, 0
    for line in itertools.islice(lines, _SAMPLED_LINES):
        sample.append(line)
        left -= _has_content(line[1])
        size += len(line[1])
        if not left or size > 2 * MAX_LINE:
            break
    return sample


def _is_comment(text: str) -> bool:
    start = text.lstrip()
    return start.startswith(("#", "```")) and not SHEET_ERROR.match(start)


def _has_content(text: str) -> bool:
    return bool(text.strip(' \t,;|"')) and not _is_comment(text)


def _row(line: _Line, rest: Iterator[_Line], separator: str, *, is_header: bool = False) -> Row:
    """Split a line into cells. A quoted cell may go on into the `rest`."""
    number, text = line
    if is_header and text.startswith("# "):  # numpy starts a header so.
        text = text[2:]
    if separator == " ":
        return Row(number, [it.strip('"') for it in _SPACED_CELL.findall(text)])
    if '"' not in text:
        cells, has_blanks = text.split(separator), text.split(maxsplit=1) != [text]
        return Row(number, list(map(str.strip, cells)) if has_blanks else cells)
    texts = (f"{it}\n" for it in itertools.chain([text], (it for _, it in rest)))
    try:
        cells = next(csv.reader(texts, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise HarnessError(f"row {number}: {error}") from None
    if any(separator in it and it.count("\n") > 1 for it in cells):
        raise HarnessError(f"row {number}: a quote is left open over several rows")
    return Row(number, [it.strip() for it in cells])


def _trimmed(cells: Sequence[str]) -> Sequence[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _sampled_rows(lines: Iterable[_Line], separator: str) -> Iterator[Sequence[str]]:
    """Yield the cells of each line with content. A fault is reported when it is read in full."""
    for line in lines:
        if _has_content(line[1]):
            with contextlib.suppress(HarnessError):
                yield _trimmed(_row(line, iter(()), separator).cells)


@attrs.frozen
class _Guess:
    """One line of the sample, read as the header with one separator."""

    at: int
    separator: str
    cells: Sequence[str]
    matches: int
    is_comment: bool

    @property
    def rank(self) -> tuple[int, bool, int]:
        return self.matches, not self.is_comment, sum(map(bool, self.cells))

    def is_as_wide_as_a_row(self, sample: Sequence[_Line]) -> bool:
        below = next(_sampled_rows(sample[self.at + 1 :], self.separator), ())
        return len(self.cells) > 1 and 2 * len(self.cells) > len(below)


def _guesses(sample: Sequence[_Line], names: set[str]) -> Iterator[_Guess]:
    last = next((text for _, text in reversed(sample) if _has_content(text)), "")
    is_spaced = not any(it in last for it in _SEPARATORS)
    spellings = functools.lru_cache(MAX_COLUMNS)(headings.spellings)
    for at, line in enumerate(sample):
        for separator in f"{_SEPARATORS} " if is_spaced else _SEPARATORS:
            if separator in line[1] or (separator == "," and line[1].strip()):
                with contextlib.suppress(HarnessError):
                    cells = _row(line, iter(sample[at + 1 :]), separator, is_header=True).cells
                    matches = {
                        name
                        for cell in (set(cells) if names else ())
                        for name in ((cell.lower(),) if is_number(cell) else spellings(cell))
                        if name in names
                    }
                    yield _Guess(at, separator, cells, len(matches), _is_comment(line[1]))


def _first_as_wide(widest: _Guess, guesses: Sequence[_Guess]) -> tuple[int, str, bool]:
    """With no name to look for, a table starts at its first full line, which may be a header."""
    shape = widest.separator, len(_trimmed(widest.cells)), widest.is_comment
    first = next(
        it for it in guesses if (it.separator, len(_trimmed(it.cells)), it.is_comment) == shape
    )
    names = list(filter(None, first.cells))
    is_numbered = len(names) > 1 and names == list(map(str, range(len(names))))
    return first.at, first.separator, is_numbered or not any(map(is_number, names))


def _no_header(guess: _Guess | None, name: str) -> HarnessError:
    if guess is None or not any(guess.cells):
        return HarnessError("found no header, and no rows")
    if any(map(is_number, guess.cells)):
        return HarnessError(f"found no header with a column called {quote(name)}")
    present = [min(headings.spellings(it), key=len) for it in guess.cells if it]
    return HarnessError(headings.lacking(name, present))


def _above_numbers(sample: Sequence[_Line]) -> tuple[int, str, bool]:
    """Find the first row of numbers, and return where the table starts, and if with a header.

    A damaged row above it must not pass for a title, so the table then starts there.
    """
    for at, line in enumerate(sample):
        separators = [it for it in _SEPARATORS if it in line[1]] or [" "]
        readings = [(it, cells) for it in separators for cells in _sampled_rows([line], it)]
        separator, cells = max(readings, key=lambda it: _numbers(it[1]), default=(" ", ()))
        if _numbers(cells) > max(1, len(cells) // 2):
            start = at, separator, False
            for above in reversed(range(at)):
                for other in _sampled_rows([sample[above]], separator):
                    count = _numbers(other)
                    if len(other) == len(cells) and not start[2]:
                        start = above, separator, not count
                    elif len(other) == count:
                        raise _ragged(sample[above][0], count, f"row {line[0]}", len(cells))
            return start
    raise NoNumbersError("found no rows of numbers")


def _numbers(cells: Sequence[str]) -> int:
    return sum(map(is_number, cells))


def _have_row_names(rows: Sequence[Sequence[str]], width: int, text: str) -> bool:
    """R's `write.table` starts each row with its name or number, and the header with nothing."""
    if not rows or any(len(it) != width + 1 for it in rows):
        return False
    names = [it[0] for it in rows]
    is_counted = names == [str(at + 1) for at in range(len(rows))]
    return is_counted or (text.startswith('"') and len(set(names)) == len(names) > 1)


@attrs.frozen
class _Body:
    """Reads the rows below a header, which files that were joined may repeat with its titles."""

    separator: str
    first: Row
    is_headed: bool
    titles: set[str]
    sample: Sequence[Sequence[str]]

    def rows(self, lines: Iterator[_Line]) -> Iterator[Row]:
        width, empty = len(self.first.cells), list[int]()
        header = self.first.cells if self.is_headed else None
        for line in lines:
            if not line[1].strip():
                # A blank line is how a table of one column has an empty cell.
                if width == 1 or (self.separator == "\t" and "\t" in line[1]):
                    empty.append(line[0])
                continue
            if _is_comment(line[1]) and not is_first_edition() and self._is_remark(line):
                continue
            number, cells = _row(line, lines, self.separator)
            if not any(cells):
                empty.append(number)
                continue
            if header and (line[1] in self.titles or _repeats(cells, header)):
                continue
            if len(cells) < width or any(cells[width:]):
                first = f"{'the header in ' if self.is_headed else ''}row {self.first.number}"
                raise _ragged(number, len(cells), first, width)
            yield from (Row(it, [""] * width) for it in empty)
            empty.clear()
            yield Row(number, cells if len(cells) == width else cells[:width])

    def _is_remark(self, line: _Line) -> bool:
        """Tell a comment from a row whose first cell starts with `#`, as `#N/A` and `#12` do."""
        cells = next(_sampled_rows([(0, line[1].replace("#", "_", 1))], self.separator), ())
        if is_missing(cells[0].replace("_", "#") if cells else "#"):
            return False
        if len(cells) != len(self.first.cells) or not _numbers(cells[1:]):
            return True
        starts = [it[0] for it in self.sample]
        if starts and 2 * _numbers(starts) <= len(starts):
            raise HarnessError(
                f"row {line[0]}: it starts with `#`, so it may be a comment or a row of data; "
                "remove it, or put its first cell in quotes"
            )
        return bool(starts)


def _ragged(number: int, count: int, other: str, width: int) -> HarnessError:
    return HarnessError(
        f"row {number}, column {min(count, width) + 1}: this row has {count} cells, "
        f"but {other} has {width}"
    )


def _repeats(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Names may differ in letter case. Units may not, since `mW` is not `MW`."""
    if cells[0].lower() not in map(str.lower, header[:2]):
        return False
    if [it.lower() for it in cells if it] != [it.lower() for it in header if it]:
        return False
    ours, theirs = (
        [it.spelling for it in headings.read_headings(row) if it.written] for row in (cells, header)
    )
    return ours == theirs
