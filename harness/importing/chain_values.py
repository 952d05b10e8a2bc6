"""What a tensor of the model is known to be, and one node as its rule sees it."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import attrs
import numpy as np
import onnx

from harness.data.dense import DenseLayer, Feed
from harness.errors import HarnessError
from harness.fixed.exact import Line
from unitsentinel.base.errors import quote


@attrs.frozen(eq=False)
class Constant:
    name: str
    array: np.ndarray

    def numbers(self) -> np.ndarray:
        """As doubles, which hold any narrower number exactly."""
        require(self.array.dtype.kind in "fiu", f"{quote(self.name)} does not hold numbers")
        found = self.array.astype(np.float64)
        require(np.isfinite(found).all(), f"{quote(self.name)} has an infinity or a NaN")
        return found

    def across(self, width: int) -> list[Fraction]:
        """One number for each of a row's columns."""
        size, shape = self.array.size, self.array.shape
        require(
            len(shape) <= 2 and (size == 1 or size == width == shape[-1]),
            f"{quote(self.name)} is not one number, or one for each of {width} columns",
        )
        return list(map(Fraction, np.broadcast_to(self.numbers().ravel(), width).tolist()))


@attrs.frozen(eq=False)
class Rows:
    """The values that each row of the model's input has led to so far."""

    feeds: tuple[Feed, ...]
    rank: int
    batch: int | None
    """How many rows the model takes at once, if it says."""
    is_whole: bool = False
    layers: tuple[DenseLayer, ...] = ()
    has_bias: bool = False
    line: Line = attrs.Factory(Line)
    """What is done to the last layer's outputs."""

    @property
    def width(self) -> int:
        return len(self.layers[-1].weights[0]) if self.layers else len(self.feeds)

    def is_along_columns(self, axis: int) -> bool:
        return axis in (-1, self.rank - 1) and (self.rank == 2 or self.rank == 1 < self.width)


@attrs.frozen(eq=False)
class Choice:
    """A step from a network's scores to its class."""

    scores: Rows
    form: str
    """`complement` of one probability, `ranked` as the scores are, `index` or `label`."""
    classes: Sequence[object] | None = None


Value: TypeAlias = Constant | Rows | Choice


def require(holds: object, fault: str) -> None:
    if not holds:
        raise HarnessError(fault)


@attrs.frozen
class Call:
    node: onnx.NodeProto
    inputs: Sequence[Value | None]

    def input(self, at: int) -> Value | None:
        return self.inputs[at] if at < len(self.inputs) else None

    def rows(self, at: int = 0) -> Rows:
        found = self.input(at)
        if not isinstance(found, Rows):
            raise HarnessError(f"its input {at + 1} is not the data, or the layer before")
        return found

    def constant(self, at: int) -> Constant:
        found = self.input(at)
        if not isinstance(found, Constant):
            raise HarnessError(f"its input {at + 1} is not a constant, as in a chain of layers")
        return found

    def setting(self, name: str, default: Any = None) -> Any:
        found = [it for it in self.node.attribute if it.name == name]
        return onnx.helper.get_attribute_value(found[0]) if found else default

    def listed(self, name: str, default: Any = ()) -> Constant:
        """An attribute's numbers."""
        return Constant(name, np.array(self.setting(name, default), np.float32))
