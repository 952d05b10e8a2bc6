"""What a tensor of the ONNX model is known to be, while the model is read for one row.

Shapes are the model's own, with the axis of rows set to one. So a reader knows of no batch.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.fixed.q16 import MAX
from harness.ops.base import require
from unitsentinel.base.errors import quote

Shape: TypeAlias = tuple[int, ...]
Kind: TypeAlias = Literal["float", "double", "whole", "text"]
FloatStep: TypeAlias = tuple[str, np.generic]
"""An operator and its constant. `From` subtracts from the constant, `Fill` puts it in place of a
NaN, `Cast` converts to its type, and `Truncate` drops the fraction."""


@attrs.frozen(eq=False)
class Constant:
    name: str
    array: np.ndarray

    @property
    def shape(self) -> Shape:
        return tuple(self.array.shape)

    def numbers(self) -> np.ndarray:
        """Return it as finite doubles, which hold any narrower number exactly."""
        require(self.array.dtype.kind not in "OSUc", f"{quote(self.name)} does not hold numbers")
        numbers = self.array.astype(np.float64)
        require(np.isfinite(numbers).all(), f"{quote(self.name)} has an infinity or a NaN")
        return numbers

    def wholes(self) -> list[int]:
        """Return it as a flat list of integers."""
        require(self.array.dtype.kind in "iu", f"{quote(self.name)} does not hold integers")
        return list(self.array.ravel().tolist())


class Levels(NamedTuple):
    """A step function of a column's key, such as a one-hot column."""

    starts: Sequence[int]
    """The least key of each piece, in order. The first piece holds only the missing key."""
    values: Sequence[float]
    """The first is NaN if the column may not be missing."""

    def ranges(self) -> list[tuple[int, int, float]]:
        """Return the least key, the greatest key and the value of each piece that is not zero."""
        ends = [*(it - 1 for it in self.starts[1:]), MAX]
        return [it for it in zip(self.starts, ends, self.values, strict=True) if abs(it[2]) > 0]


@attrs.frozen(eq=False)
class ColumnFeed:
    """One number that follows from a single input column of the model, the `source`."""

    source: int
    line: Line = attrs.Factory(Line)
    steps: tuple[FloatStep, ...] = ()
    """How the original computes `line`."""
    fill: Fraction | None = None
    """What the source is taken to be where it is missing."""
    levels: Levels | None = None
    """If given, `line` and `steps` apply to this function of the source, and not to the source."""
    kind: Kind = "float"
    """The type of the source."""
    words: Mapping[str, str] = MappingProxyType({})
    """For text, what an imputer puts in place of some words, such as the empty one."""
    cancelled: float = 0
    """The largest offset that a later step made smaller, in the source's unit."""

    @property
    def may_be_missing(self) -> bool:
        return (
            self.fill is not None if self.levels is None else not math.isnan(self.levels.values[0])
        )

    @property
    def is_truncated(self) -> bool:
        """Whether it was cast to an integer, which `line` cannot say. It can only be compared."""
        return any(step == "Truncate" for step, _ in self.steps)

    def original(self, values: np.ndarray) -> np.ndarray:
        """Return what the original computes from these values of the source, roundings and all."""
        with np.errstate(all="ignore"):
            for operator, constant in self.steps:
                values = _FLOAT_STEPS[operator](values, constant)
        return values


_FLOAT_STEPS: dict[str, Callable[[np.ndarray, np.generic], np.ndarray]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "From": lambda values, constant: np.subtract(constant, values),
    "Fill": lambda values, constant: np.where(np.isnan(values), constant, values),
    "Truncate": lambda values, constant: np.trunc(values),
    "Cast": lambda values, constant: values.astype(constant.dtype),
}


@attrs.frozen(eq=False)
class Columns:
    """Inputs that have only been picked, joined, scaled, filled in or made one-hot.

    They are not in the graph yet, so all of that can still be done before any rounding.
    """

    feeds: Sequence[ColumnFeed]
    shape: Shape
    kind: Kind


@attrs.frozen(eq=False)
class Tensor:
    """A tensor of the graph."""

    number: int
    shape: Shape
    line: Line = attrs.Factory(Line)
    """The model's value is this of the graph's. An output keeps it, so it can pass ±32768."""
    ranks: "Tensor | None" = None
    """The scores that put the classes in the same order, as the input of a softmax does."""
    classes: Sequence[object] | None = None
    is_scaled: bool = False
    """Whether arithmetic has gone into `line`, even × 1. What is added after that is no bias."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def scores(self) -> "Tensor":
        return self.ranks or self

    def flat(self) -> "Tensor":
        return attrs.evolve(self, shape=(self.size,))

    def under(self, line: Line) -> "Tensor":
        return attrs.evolve(self, line=line)


@attrs.frozen(eq=False)
class Choice:
    """The class with the first of the largest scores. A single score is set against zero."""

    scores: Tensor
    classes: Sequence[object] | None = None
    """Its name for each class. Without them it is an index."""
    shape: Shape = (1,)


@attrs.frozen(eq=False)
class Comparison:
    """Whether each number is so large that it is its own softplus. It is never computed."""

    value: Columns | Tensor

    @property
    def shape(self) -> Shape:
        return self.value.shape


Value: TypeAlias = Constant | Columns | Tensor | Choice | Comparison
