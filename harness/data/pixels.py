"""The preset for pixels: a table with a label from 0 to 9, and whole numbers from 0 to 255."""

import itertools
import re
from collections.abc import Iterator, Sequence
from importlib import resources

import attrs

from harness.data import cells
from harness.data.grid import Grid, NoNumbersError, Row, Source, opened
from harness.data.interface import Interface
from harness.data.units import is_first_edition
from harness.errors import HarnessError
from harness.hashing import digest, u32
from unitsentinel.base.errors import quote

CLASSES = 10
MAX_CELLS = 64_000_000

_LABEL_NAMES = ("label", "labels", "class", "digit", "target")
_INDEX_NAME = re.compile(r"unnamed: 0(\.\d+)?|level_\d+|index|id")
_NUMBERED = re.compile(r"(\D*)([0-9]{1,9})")
# A longer row of 0, 1, 2, ... is the header that pandas gives unnamed columns.
_LONGEST_CHANCE_COUNT = 10


@attrs.frozen(repr=False)
class Pixels:
    labels: bytes
    rows: Sequence[bytes]
    """The pixels of each sample."""
    numbers: Sequence[int] = attrs.field(eq=False)
    """Where each sample stands in the file."""
    empty: Sequence[int] = attrs.field(eq=False)
    """Where each row of empty cells stands."""

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def interface(self) -> Interface:
        return Interface.of_pixels(self.width)

    def sha256(self) -> bytes:
        return digest("CH:TABLE:v1", u32(len(self.rows), self.width), self.labels, *self.rows)


def read_labelled(source: Source | None) -> Pixels:
    """Read samples to learn from. With no source, they are the digits in the package."""
    digits = resources.files("harness") / "digits" / "mnist-1000.csv.gz"
    try:
        with opened(source or digits, _LABEL_NAMES, MAX_CELLS, needs_header=False) as grid:
            layout, pixels = _read(grid, None)
            if layout.label is None:
                last_column = {row[-1] for row in pixels.rows}
                _refuse_doubtful_labels(set(pixels.labels), last_column, layout.kept[0] + 1)
            return pixels
    except NoNumbersError as error:
        raise HarnessError(
            f"{error}; if this is a table of measurements, name what to predict with --label"
        ) from None


def read_for_model(source: Source, width: int) -> Pixels:
    """Read rows for a model that takes `width` pixels. They need no label."""
    with opened(source, _LABEL_NAMES, MAX_CELLS, needs_header=False) as grid:
        pixels = _read(grid, width)[1]
        if pixels.width != width:
            raise HarnessError(f"a row has {pixels.width} pixels, and the model takes {width}")
        return pixels


@attrs.frozen
class _Layout:
    kept: Sequence[int]
    """The columns that are not row numbers."""
    label: int | None = None
    """The column that the header calls the label."""


def _counts_up(row: Row) -> bool:
    """Return whether it reads 0, 1, 2 and so on, after any unnamed columns."""
    names = list(itertools.dropwhile(lambda name: not name, row.cells))
    return len(names) > 1 and names == list(map(str, range(len(names))))


def _header_and_rows(grid: Grid) -> tuple[Row | None, Iterator[Row]]:
    if grid.header:
        return grid.header, grid.rows
    first = next(grid.rows)
    if not _counts_up(first):
        return None, itertools.chain([first], grid.rows)
    if first.cells[0] and grid.width <= _LONGEST_CHANCE_COUNT:
        raise HarnessError(
            f"row {first.number}: {quote(','.join(first.cells))} may be column numbers or a "
            "sample; remove it, or add a header above it that starts with `label`"
        )
    return first, grid.rows


def _layout(header: Row | None, width: int) -> _Layout:
    names = [it.strip("# ").lower() for it in header.cells] if header else []
    labels = [at for at, name in enumerate(names) if name in _LABEL_NAMES]
    if not (header and (labels or _counts_up(header))):
        return _Layout(range(width))
    if len(labels) > 1:
        first, second = labels[:2]
        raise HarnessError(
            f"row {header.number}, column {second + 1}: both {quote(names[first])} and "
            f"{quote(names[second])} name a label; remove or rename one"
        )
    start = next(at for at, name in enumerate(names) if name)
    kept = [at for at in range(start, width) if not _INDEX_NAME.fullmatch(names[at])]
    if not is_first_edition():
        _require_in_order(header, [at for at in kept if at not in labels])
    return _Layout(kept, labels[0] if labels else None)


def _require_in_order(header: Row, columns: Sequence[int]) -> None:
    """A bundle keeps no names for pixels, so it would take `pixel2,pixel1` as they stand."""
    numbered = [(at, it) for at in columns if (it := _NUMBERED.fullmatch(header.cells[at]))]
    for (_, left), (at, right) in itertools.pairwise(numbered):
        if left[1] == right[1] and int(left[2]) > int(right[2]):
            raise HarnessError(
                f"row {header.number}, column {at + 1}: {quote(right[0])} follows "
                f"{quote(left[0])}; sort the pixels by number, or rename them to keep this order"
            )


class _Bytes(dict[str, int]):
    """Each spelling of a whole number from 0 to 255, learnt when first met."""

    def __missing__(self, cell: str) -> int:
        if not cells.is_number(cell) or ("," in cell and cells.may_group_thousands(cell)):
            raise KeyError(cell)
        try:
            digits, power = cells.number(cell)
        except HarnessError:
            raise KeyError(cell) from None
        if power < 0 or not 0 <= (number := digits * 10**power) <= 255:
            raise KeyError(cell)
        if len(self) < 4096:
            self[cell] = number
        return int(number)


def _read(grid: Grid, width: int | None) -> tuple[_Layout, Pixels]:
    """A row of just `width` cells has no label."""
    header, remaining = _header_and_rows(grid)
    layout = _layout(header, grid.width)
    if len(layout.kept) < 2:
        raise HarnessError("there are no columns of pixels")
    label_at = 0 if layout.label is None else layout.kept.index(layout.label)
    if layout.label is None and len(layout.kept) == width:
        label_at = width
    is_kept = list(map(set(layout.kept).__contains__, range(grid.width)))
    is_whole = all(is_kept)
    read, labels = _Bytes().__getitem__, bytearray()
    rows, numbers, empty = list[bytes](), list[int](), list[int]()
    for row in remaining:
        if not any(row.cells):
            empty.append(row.number)
            continue
        try:
            kept = row.cells if is_whole else itertools.compress(row.cells, is_kept)
            values = bytes(map(read, kept))
        except KeyError:
            values = b""
        label = values[label_at : label_at + 1]
        if not values or sum(label) >= CLASSES:
            raise (HarnessError if rows else NoNumbersError)(_fault(row, layout, label_at))
        labels += label
        rows.append(values[:label_at] + values[label_at + 1 :])
        numbers.append(row.number)
    if not rows:
        raise NoNumbersError("found no rows of numbers")
    return layout, Pixels(bytes(labels), rows, numbers, empty)


def _refuse_doubtful_labels(labels: set[int], last_column: set[int], column: int) -> None:
    """With no header to say so, the first column may be a pixel and not the label."""
    alike = len(labels) == 1
    sign = f"every label is {min(labels)}" if alike else f"there are {len(labels)} classes only"
    more_varied = max(last_column) < CLASSES and len(last_column) > len(labels)
    if more_varied and (alike or len(last_column) == CLASSES):
        raise HarnessError(
            f"column {column}: {sign}, and the last column looks like the labels; "
            "move it first, or add a header that calls the right one `label`"
        )
    if alike:
        raise HarnessError(
            f"column {column}: {sign}, so it may be a pixel; "
            "put the labels first, or add a header that calls the right column `label`"
        )


def _fault(row: Row, layout: _Layout, label_at: int) -> str:
    known = _Bytes()
    for place, at in enumerate(layout.kept):
        what, most = ("label", CLASSES - 1) if place == label_at else ("pixel", 255)
        try:
            if known[row.cells[at]] > most:
                break
        except KeyError:
            break
    shown = quote(row.cells[at]) if row.cells[at] else "an empty cell"
    return (
        f"row {row.number}, column {at + 1}: a {what} is a whole number from 0 to {most}, "
        f"not {shown}"
    )
