"""A table in memory, such as a DataFrame, an array or a list of rows, as the text of its CSV.

No library is imported: each kind of table is known by what it offers.
"""

import builtins
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

import attrs

from harness.data import arrays, cells
from harness.data.arrays import Array
from harness.errors import HarnessError, about
from unitsentinel.base.errors import quote

MAX_CELLS = 64_000_000

_Columns: TypeAlias = tuple[Iterable[object] | None, Sequence[Iterable[object]]]
"""The names of the columns, if they have any, and the values of each."""

_NOT_A_VALUE = frozenset({"None", "nan", "NaN", "<NA>", "NaT", "--"})
"""How Python, numpy, pandas and a masked array print a missing value."""


@runtime_checkable
class Tabular(Protocol):
    """A DataFrame of pandas or polars."""

    @property
    def columns(self) -> Iterable[object]: ...

    def __getitem__(self, name: str, /) -> object: ...


class _Kind(Protocol):
    @property
    def str(self) -> builtins.str: ...


@runtime_checkable
class _Numbers(Protocol):
    """An array of numpy."""

    @property
    def dtype(self) -> _Kind: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

    def tobytes(self) -> bytes: ...


@attrs.frozen(repr=False)
class Frame:
    """A copy of the table, which later changes to the original do not reach."""

    names: tuple[str, ...] | None
    content: tuple[tuple[str, ...], ...] | Array
    """The cells, column by column. An array becomes text only if that is asked for."""
    origin: str = "the data"

    def __str__(self) -> str:
        return self.origin

    def __repr__(self) -> str:
        return f"<{self.height:,} rows of {self.width:,} columns>"

    @property
    def array(self) -> Array | None:
        """Its numbers, if it is an array whose columns have no names."""
        return self.content if isinstance(self.content, Array) and not self.names else None

    @property
    def width(self) -> int:
        return self.content.width if isinstance(self.content, Array) else len(self.content)

    @property
    def height(self) -> int:
        return len(self.content if isinstance(self.content, Array) else self.content[0])

    def rows(self) -> Iterator[tuple[str, ...]]:
        content = self.content
        return content.texts() if isinstance(content, Array) else zip(*content, strict=True)

    @property
    def header(self) -> list[str]:
        """Columns with no names are numbered from 0, as pandas numbers them."""
        return list(self.names or map(str, range(self.width)))

    @property
    def is_named(self) -> bool:
        """Whether its columns are more than numbered from 0."""
        return self.header != list(map(str, range(self.width)))

    def named(self, names: Sequence[str]) -> "Frame":
        new = {name for name, old in zip(names, self.header, strict=False) if name != old}
        if self.is_named and new.intersection(self.header):
            raise HarnessError(
                f"{self}: `columns` would give one of its columns the name of another; "
                "leave it out, since columns are found by name"
            )
        if len(names) != self.width:
            raise HarnessError(
                f"{self}: it has {self.width:,} columns, and {len(names):,} names are given"
            )
        return attrs.evolve(self, names=tuple(names))


Data: TypeAlias = Frame | Tabular | Iterable[object]


def loaded(source: Path | Frame) -> Path | Frame:
    """Read a `.npy` file. Any other is left to be read as text."""
    if isinstance(source, Path) and arrays.is_npy(source):
        return Frame(None, arrays.read_npy(source), str(source))
    return source


def _is_plain(data: _Numbers) -> bool:
    """A masked array hides values, and truths and halves print in ways of their own."""
    kind = getattr(data.dtype, "str", None)
    is_printed = hasattr(data, "mask") or (len(data.shape) == 2 and str(kind)[1:] in ("b1", "f2"))
    return len(data.shape) > 1 and arrays.is_plain(kind) and not is_printed


def _bytes_of(data: _Numbers) -> Iterator[bytes]:
    """Copy the array only once its shape has been accepted."""
    yield data.tobytes()


def frame_of(data: Data) -> Frame:
    if isinstance(data, Frame):
        return data
    if hasattr(type(data), "tobytes") and isinstance(data, _Numbers) and _is_plain(data):
        with about("the data"):
            return Frame(None, Array.of(data.dtype.str, data.shape, _bytes_of(data)))
    names, columns = _columns(data)
    size = len(columns[0]) if columns and isinstance(columns[0], Sized) else 0
    if size * len(columns) > MAX_CELLS:
        raise HarnessError(f"the data: over the limit of {MAX_CELLS:,} cells")
    texts = tuple(tuple(map(_text, _scalars(it))) for it in columns)
    if not (texts and texts[0]):
        raise HarnessError("the data: it has no rows")
    if len(lengths := sorted(set(map(len, texts)))) > 1:
        raise HarnessError(f"the data: its columns have from {lengths[0]} to {lengths[-1]} rows")
    if names is not None:
        return Frame(tuple(map(_name, names)), texts)
    first = tuple(it[0] for it in texts)
    if any(first) and not any(cells.is_number(it) or cells.is_truth(it) for it in first):
        return Frame(first, tuple(it[1:] for it in texts))
    return Frame(None, texts)


def _columns(data: object) -> _Columns:
    if hasattr(type(data), "collect"):
        raise HarnessError("the data: it is a lazy frame; call `.collect()` on it first")
    if hasattr(data, "to_pydict"):  # Arrow
        data = data.to_pydict()
    if hasattr(data, "items"):  # A mapping, or a DataFrame or a row of pandas.
        return _of_items(list(data.items()))
    if isinstance(data, Tabular):
        return _of_items([(it, data[str(it)]) for it in data.columns])
    if hasattr(data, "dtype") and hasattr(data, "ndim") and hasattr(data, "__getitem__"):
        if names := getattr(data.dtype, "names", None):
            return _of_items([(it, data[it]) for it in names])
        require_two_axes("the data", data.ndim)
        if hasattr(data, "shape"):
            return None, [data[:, at] for at in range(data.shape[1])]
    if _is_many(data):
        assert isinstance(data, Iterable)
        return _of_rows(list(data))
    raise HarnessError(f"expected a path, a DataFrame, an array or rows, not {quote(data)}")


def require_two_axes(origin: str, axes: object) -> None:
    if axes != 2:
        more = "" if axes in (0, 1) else ". Only an imported model with no label takes more"
        raise HarnessError(
            f"{origin}: an array has two axes, for rows and columns, and this one has {axes}; "
            f"reshape it, or write one row as `[row]`{more}"
        )


def _of_items(items: Sequence[tuple[object, object]]) -> _Columns:
    """Each value is a column, or one cell if the table is a single row."""
    if items and len(keyed := [it for _, it in items if isinstance(it, Mapping)]) == len(items):
        # `DataFrame.to_dict()` gives each column as a dict from the index to a cell.
        index = dict.fromkeys(key for it in keyed for key in it)
        return [name for name, _ in items], [list(map(it.get, index)) for it in keyed]
    if odd := [name for name, it in items if isinstance(it, Mapping | Set)]:
        raise HarnessError(f"the data: column {quote(odd[0])} has no order; give it as a list")
    columns = [it if isinstance(it, Iterable) and _is_many(it) else [it] for _, it in items]
    return [name for name, _ in items], columns


def _of_rows(rows: Sequence[object]) -> _Columns:
    records = [it._asdict() if hasattr(it, "_asdict") else it for it in rows]
    if mappings := [dict(it.items()) for it in records if hasattr(it, "items")]:
        if len(mappings) < len(records):
            raise HarnessError("the data: some rows name their columns, and others do not")
        names = list({name: None for row in mappings for name in row})
        return names, [[row.get(name) for row in mappings] for name in names]
    lists: list[list[object]] = []
    for at, row in enumerate(rows):
        if not (isinstance(row, Iterable) and _is_many(row)):
            raise HarnessError(f"the data: row {at}: expected a row of cells, not {quote(row)}")
        lists.append(list(row))
        if len(lists[-1]) != len(lists[0]):
            raise HarnessError(
                f"the data: row {at} has {len(lists[-1])} cells, but row 0 has {len(lists[0])}"
            )
    return None, list(zip(*lists, strict=True))


def _is_many(thing: object) -> bool:
    is_scalar = isinstance(thing, str | bytes) or getattr(thing, "ndim", 1) == 0
    return isinstance(thing, Iterable) and not is_scalar


def _scalars(column: Iterable[object]) -> Iterable[object]:
    """Keep a float32 as one. Iterating over a Series would widen 0.1 to 0.10000000149011612."""
    if hasattr(column, "array") and isinstance(column.array, Iterable):  # pandas
        return column.array
    if hasattr(column, "to_numpy") and str(getattr(column, "dtype", "")) == "Float32":  # polars
        column = column.to_numpy()
    return column


def _text(value: object) -> str:
    """Python and numpy print a float as its shortest decimal."""
    if isinstance(value, str):
        return sys.intern(str(value).strip())
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if text in _NOT_A_VALUE else sys.intern(text)


def _name(name: object) -> str:
    """Two levels of names, as pandas makes of a row of units, are a name and its unit."""
    if isinstance(name, tuple) and len(name) == 2:
        unit = str(name[1]).strip("[] ")
        return str(name[0]) if unit.startswith("Unnamed: ") else f"{name[0]} [{unit}]"
    return str(name)
