"""What is known of a tensor: its shape, and which value stands at each position."""

import copy
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from unitsentinel.frontends.onnx.cells import Cell
from unitsentinel.ir.values import DOUBLE, SINGLE

MOST_COLUMNS = 10_000
"""Positions along one axis that may have values of their own."""
MOST_CELLS = 2**22
MOST_FOLDED = 2**18
"""Entries of a constant that is worked out, each of which is kept to the end."""
ANY = 20_011
"""Stands in for the size of each open axis, so that shapes are plain arithmetic. It is a prime, so
no reshape fits it by chance, and even half of it is too wide to have columns."""

Shape: TypeAlias = tuple[int, ...]

_Item = TypeVar("_Item", bound=Hashable)
_TOLERANCES = {"float32": SINGLE, "float16": 2.0**-11, "bfloat16": 2.0**-8}


class LostError(Exception):
    """Positions cannot be followed through this node."""


class Tensor:
    """A tensor as a grid that has its axes, but is one cell wide where nothing varies.

    A constant's grid holds its numbers, and is read on first use. Any other holds cells.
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
    def of(cls, cell: Cell, shape: Sequence[int] | None = None) -> "Tensor":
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
        """The number of entries in its grid, which is found without reading a constant."""
        grid = self._grid
        return grid.size if isinstance(grid, np.ndarray) else math.prod(self.shape or ())

    @property
    def sizes(self) -> Shape:
        if self.shape is None:
            raise LostError
        return self.shape

    def axis(self, axis: int) -> int:
        return range(len(self.sizes))[axis]

    def like(
        self, grid: np.ndarray | np.generic | Cell, shape: Sequence[int] | None = None
    ) -> "Tensor":
        grid = grid if isinstance(grid, np.ndarray) else np.asarray(grid, self.grid.dtype)
        return Tensor(grid, shape, name=self.name, is_size=self.is_size)

    def retyped(self, element_type: int) -> "Tensor":
        """Return the same numbers in another type, without reading them."""
        tensor = copy.copy(self)
        tensor.element_type = element_type
        return tensor

    def spread(self, axes: Iterable[int] | None = None) -> np.ndarray:
        """Return the grid at full width along these axes, or along all."""
        shape = list(self.sizes if axes is None else self.grid.shape)
        for axis in axes or ():
            shape[axis] = self.sizes[axis]
        return widened(self.grid, shape)


def widened(grid: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    if math.prod(shape) > MOST_CELLS:
        raise LostError
    return np.broadcast_to(grid, shape)


def grid_of(cells: Sequence[Cell | str], shape: Sequence[int]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells)).reshape(shape)


def aligned(grid: np.ndarray, rank: int) -> np.ndarray:
    return grid.reshape((1,) * (rank - grid.ndim) + grid.shape)


def narrowed(grid: np.ndarray) -> np.ndarray:
    """Return the grid, one cell wide along each axis where nothing varies."""
    for axis, size in enumerate(grid.shape):
        if size > 1 and (grid == (first := grid.take([0], axis))).all():
            grid = first
    return grid


def distinct(items: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(items))


def as_written(number: np.generic) -> tuple[float, float]:
    """Return the shortest decimal that gives this number in its type, and its tolerance."""
    name = number.dtype.name
    if name == "float64" and 1e-30 < abs(float(number)) < 1e30:
        single = np.float32(number)
        if float(single) == number and len(str(single)) < len(str(number)) - 4:
            number, name = single, "float32"
    value = float(str(number)) if name in ("float32", "float16") else float(number)
    return value, _TOLERANCES.get(name, DOUBLE)
