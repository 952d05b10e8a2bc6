"""Arrays of numbers, from a `.npy` file or from numpy, held as compactly as they came."""

import array
import ast
import itertools
import struct
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Generic, TypeVar, overload

import attrs

from harness.data.columns import Series
from harness.data.packed import batched
from harness.data.text import MAX_LINES
from harness.errors import HarnessError, about
from harness.fixed.exact import Line
from harness.ir.graph import MAX_SIZE
from harness.ops.base import product, require
from unitsentinel.base.errors import quote
from unitsentinel.base.files import attempt

MAX_VALUES = 64_000_000

_MAGIC = b"\x93NUMPY"
_MOST_HEADER, _MOST_AXES = 10_000, 32
_CHUNK, _PRINTED_AT_ONCE = 2**20, 2**16
_CODES = {
    **{"f2": "e", "f4": "f", "f8": "d", "b1": "B"},
    **{"i1": "b", "i2": "h", "i4": "i", "i8": "q", "u1": "B", "u2": "H", "u4": "I", "u8": "Q"},
}

_T = TypeVar("_T")


@attrs.frozen(repr=False, unsafe_hash=False)
class Array:
    shape: tuple[int, ...]
    """The first axis is that of the rows."""
    values: "array.array[float]" = attrs.field(hash=False)

    @classmethod
    def of(cls, kind: str, shape: Sequence[int], chunks: Iterable[bytes]) -> "Array":
        """Read row-major bytes. `kind` is numpy's name for their type, such as `<f4`."""
        require(is_plain(kind), f"it holds {quote(kind)}, and not plain numbers; save it as floats")
        code, count, item_size = _CODES[kind[1:]], product(shape), int(kind[2:])
        require(count <= MAX_VALUES, f"over the limit of {MAX_VALUES:,} values")
        require(count > 0, "it has no rows, or empty ones")
        require(shape[0] <= MAX_LINES, f"over the limit of {MAX_LINES:,} rows")
        require(count // shape[0] <= MAX_SIZE, f"over the limit of {MAX_SIZE:,} values in a row")
        wanted, size = count * item_size, 0
        values: array.array[float] = array.array("f" if code == "e" else code)
        for chunk in chunks:
            size += len(chunk)
            require(size <= wanted, f"it has more bytes of values than its shape's {wanted:,}")
            if size % item_size:
                break
            if code == "e":
                values.extend(
                    struct.unpack(f"{kind[0].replace('|', '=')}{len(chunk) // 2}e", chunk)
                )
            else:
                values.frombytes(chunk)
        require(size == wanted, f"it has {size:,} bytes of values, and not {wanted:,}")
        if code != "e" and kind[0] == (">" if sys.byteorder == "little" else "<"):
            values.byteswap()
        return cls(tuple(shape), values)

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def width(self) -> int:
        return len(self.values) // len(self)

    def row(self, at: int) -> Sequence[float]:
        return self.values[at * self.width : (at + 1) * self.width]

    def column(self, at: int) -> Sequence[float]:
        return self.values[at :: self.width]

    def require_finite(self) -> None:
        for at in range(len(self)):
            # The sum of finite numbers may overflow, so it only shows where to look.
            if (total := sum(self.row(at))) - total != 0:
                for place, value in enumerate(self.row(at)):
                    require(value - value == 0, f"row {at}, value {place}: {value} is not a number")

    def texts(self) -> Iterator[tuple[str, ...]]:
        """Yield each row as numpy prints it, with the shortest decimals. A NaN is empty."""
        text = _shortest if self.values.typecode == "f" else str
        step = max(_PRINTED_AT_ONCE // self.width, 1) * self.width
        for start in range(0, len(self.values), step):
            values = self.values[start : start + step]
            known = {it: text(it) for it in set(values) if it == it}
            yield from batched(map(known.get, values, itertools.repeat("")), self.width)


def is_plain(kind: object) -> bool:
    return isinstance(kind, str) and kind[:1] in ("<", ">", "|") and kind[1:] in _CODES


def exactly(values: Sequence[float]) -> Series:
    """Return finite numbers as a series. Each denominator is a power of two."""
    ratios = [it.as_integer_ratio() for it in values]
    common = max(divisor for _, divisor in ratios)
    return Series([it * (common // divisor) for it, divisor in ratios], Line(Fraction(1, common)))


def _shortest(value: float) -> str:
    for digits in range(6, 9):
        if array.array("f", [short := float(f"{value:.{digits}g}")])[0] == value:
            return str(short)
    return str(float(f"{value:.9g}"))


def is_npy(path: Path) -> bool:
    """A pipe cannot be read twice, so only its name can tell."""
    try:
        if path.suffix.lower() == ".npy" or not path.is_file():
            return path.suffix.lower() == ".npy"
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def read_npy(path: Path) -> Array:
    """Only plain numbers are read, so nothing in the file is ever unpickled."""
    with attempt("read", path, HarnessError), path.open("rb") as file, about(path):
        magic, version = file.read(len(_MAGIC)), file.read(2)[:1]
        require(magic == _MAGIC and version in (b"\1", b"\2", b"\3"), "not a .npy file")
        length = int.from_bytes(file.read(2 if version == b"\1" else 4), "little")
        require(length <= _MOST_HEADER, "its header is damaged")
        kind, shape, is_by_column = _header(file.read(length))
        require(shape, "it holds one number, and not rows")
        stored = Array.of(kind, shape, iter(lambda: file.read(_CHUNK), b""))
    return _transposed(stored) if is_by_column else stored


def _header(text: bytes) -> tuple[str, tuple[int, ...], bool]:
    try:
        header = ast.literal_eval(text.decode().replace("\\", ""))
        kind, shape, is_by_column = (header[it] for it in ("descr", "shape", "fortran_order"))
        if len(shape) <= _MOST_AXES and all(type(it) is int and it >= 0 for it in shape):
            return str(kind), tuple(shape), is_by_column is True
    except (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError):
        pass
    raise HarnessError("its header is damaged")


def _transposed(stored: Array) -> Array:
    """Turn values whose first axis runs fastest into rows."""
    places, stride = [0], 1
    for length in stored.shape[1:]:
        places = [it + step * stride for it in places for step in range(length)]
        stride *= length
    values = stored.values[:0]
    for at in range(len(stored)):
        values.extend(map(stored.values[at :: len(stored)].__getitem__, places))
    return Array(stored.shape, values)


@attrs.frozen(repr=False, eq=False)
class Computed(Sequence[_T], Generic[_T]):
    """A sequence whose items are made each time they are asked for, and so take no memory."""

    _make: Callable[[int], _T]
    _count: int

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[_T]:
        return map(self._make, range(self._count))

    @overload
    def __getitem__(self, at: int) -> _T: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[_T]: ...
    def __getitem__(self, at: int | slice) -> _T | Sequence[_T]:
        places = range(self._count)[at]
        return self._make(places) if isinstance(places, int) else list(map(self._make, places))
