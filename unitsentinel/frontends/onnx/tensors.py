"""What is known of a tensor: its shape, and which value stands at each position."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from unitsentinel.ir.values import DOUBLE, SINGLE
from unitsentinel.ir.values import Operand as Value

MOST_COLUMNS = 10_000
"""Positions along one axis that may have values of their own."""
MOST_CELLS = 2**22
MOST_FOLDED = 2**18
"""Entries of a constant that is worked out, each of which is kept to the end."""
ANY = 20_011
"""Stands in for the size of each open axis, so that shapes are plain arithmetic. It is a prime, so
no reshape fits it by chance, and even half of it is too wide to have columns."""

Shape: TypeAlias = tuple[int, ...]

_TOLERANCES = {"float32": SINGLE, "float16": 2.0**-11, "bfloat16": 2.0**-8}


class LostError(Exception):
    """Positions cannot be followed through this node."""


class Tensor:
    """Its grid has its axes, but is one cell wide along any where nothing varies.

    A constant's grid holds its numbers, and is read on first use. Any other holds a draft's values.
    Where the shape is not known, the grid lines up with the last axes.
    """

    def __init__(
        self,
        grid: np.ndarray | Callable[[], np.ndarray],
        shape: Sequence[int] | None,
        *,
        name: str = "",
        is_size: bool = False,
    ) -> None:
        self._grid, self.shape = grid, None if shape is None else tuple(shape)
        self.name = name
        """The constant that it comes from."""
        self.is_size = is_size
        """Whether its numbers come from a shape, and so may be stand-ins."""
        self.element_type = 0
        self.parts: list[Tensor] | None = None
        """The tensors of a sequence."""
        self.quantized: list[Tensor | None] | None = None
        """The inputs of the `QuantizeLinear` that gave it."""

    @classmethod
    def of(cls, cell: Value, shape: Sequence[int] | None = None) -> "Tensor":
        return cls(grid_of([cell], ()), shape)

    @property
    def grid(self) -> np.ndarray:
        if not isinstance(self._grid, np.ndarray):
            self._grid = np.asarray(self._grid())
        if self.shape is not None and self._grid.ndim != len(self.shape):
            if self._grid.size == 1:
                self._grid = self._grid.reshape((1,) * len(self.shape))
            else:
                self._grid = aligned(self._grid, len(self.shape))
        return self._grid

    @property
    def is_constant(self) -> bool:
        return not isinstance(self._grid, np.ndarray) or self._grid.dtype != object

    @property
    def size(self) -> int:
        """That of its grid, found without reading a constant."""
        grid = self._grid
        return grid.size if isinstance(grid, np.ndarray) else math.prod(self.shape or ())

    @property
    def sizes(self) -> Shape:
        if self.shape is None:
            raise LostError
        return self.shape

    def axis(self, axis: int) -> int:
        return range(len(self.sizes))[axis]

    def like(self, grid: Any, shape: Sequence[int] | None = None) -> "Tensor":
        grid = grid if isinstance(grid, np.ndarray) else np.asarray(grid, self.grid.dtype)
        return Tensor(grid, shape, name=self.name, is_size=self.is_size)

    def retyped(self, element_type: int) -> "Tensor":
        """The same numbers, which stay unread if they are."""
        made = copy.copy(self)
        made.element_type = element_type
        return made

    def spread(self, axes: Iterable[int] | None = None) -> np.ndarray:
        """The grid at full width along these axes, or along all."""
        shape = list(self.sizes if axes is None else self.grid.shape)
        for axis in axes or ():
            shape[axis] = self.sizes[axis]
        return widened(self.grid, shape)


def widened(grid: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    if math.prod(shape) > MOST_CELLS:
        raise LostError
    return np.broadcast_to(grid, shape)


def grid_of(cells: Sequence[Value], shape: Sequence[int]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells)).reshape(shape)


def aligned(grid: np.ndarray, rank: int) -> np.ndarray:
    return grid.reshape((1,) * (rank - grid.ndim) + grid.shape)


def narrowed(grid: np.ndarray) -> np.ndarray:
    """One cell wide along each axis where nothing varies."""
    for axis, size in enumerate(grid.shape):
        if size > 1 and (grid == (first := grid.take([0], axis))).all():
            grid = first
    return grid


def distinct(cells: Iterable[Value]) -> list[Value]:
    return list(dict.fromkeys(cells))


def as_written(number: np.generic) -> tuple[float, float]:
    """The shortest decimal that gives this number in its type, and how far it may be off."""
    name = number.dtype.name
    if name == "float64" and 1e-30 < abs(float(number)) < 1e30:
        single = np.float32(number)
        if float(single) == number and len(str(single)) < len(str(number)) - 4:
            number, name = single, "float32"
    value = float(str(number)) if name in ("float32", "float16") else float(number)
    return value, _TOLERANCES.get(name, DOUBLE)
