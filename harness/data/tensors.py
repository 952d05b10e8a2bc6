"""Rows that are each one tensor, such as an image, whose values all share a column."""

import struct
from collections.abc import Sequence
from fractions import Fraction

import attrs

from harness.data import balancing
from harness.data.arrays import Array, Computed, exactly
from harness.data.columns import Column, fold
from harness.data.interface import Interface
from harness.data.models import GraphModel
from harness.data.sheet import MAX_COLUMNS
from harness.errors import HarnessError
from harness.hashing import digest, sized, u32
from harness.ops.base import product, require

_MOST_FEATURES = 64
"""A flat row of up to so many numbers is taken for separate measurements."""
_MOST_SCALED = 2**8
"""How large a scaler may make a value, if it is to work on the rounded tensor."""


@attrs.frozen(repr=False)
class Tensors:
    interface: Interface
    rows: Sequence[bytes]
    """Standardised, as a batch holds them."""

    def sha256(self) -> bytes:
        head = sized(self.interface.to_bytes()), u32(len(self.rows))
        return digest("CH:TABLE:v3", *head, *self.rows)


def require_shape(array: Array, shape: Sequence[int]) -> None:
    """Rows may be flat. Otherwise their axes must be the model's, as an image may be turned."""
    ours, theirs = ([it for it in each if it != 1] for each in (array.shape[1:], shape))
    is_flat = len(ours) < 2 or len(theirs) < 2
    if array.width != product(shape) or not (is_flat or ours == theirs):
        raise HarnessError(
            f"its shape is {list(array.shape)}, and the model takes "
            f"[rows, {', '.join(map(str, shape))}]"
        )


def is_one_tensor(model: GraphModel, array: Array) -> bool:
    """Return whether one scale and one range suit all the values of a row."""
    first = model.sources[0]
    if first.column.has_key or first.column.fill is not None or len({*model.sources}) > 1:
        return False
    if array.width > MAX_COLUMNS:
        return True
    if array.width <= _MOST_FEATURES and not first.is_in_grid:
        return False
    sizes = [max(map(abs, array.column(at))) for at in range(array.width)]
    lines = {it.line for it in model.feeds}
    is_scalable = len(lines) == 1 or max(sizes) * max(abs(it.gain) for it in lines) <= _MOST_SCALED
    return is_scalable and balancing.are_alike(sizes)


def for_model(model: GraphModel, array: Array, outputs: Interface) -> tuple[GraphModel, Tensors]:
    """Read the array as the model takes it. The interface gives only the label and the classes."""
    source, (line, *others) = model.sources[0], {it.line for it in model.feeds}
    is_whole = not source.is_whole or all(it == int(it) for it in array.values)
    require(is_whole, f"{model.origin} takes whole numbers")
    column = Column(fold(source.column.name), source.column.unit, size=array.width)
    if not others:
        column = attrs.evolve(column, centre=line.inverse().offset, spread=1 / abs(line.gain))
    ends = [Fraction(min(array.values)), Fraction(max(array.values))]
    column = balancing.balanced(model, column, balancing.size_of(column, ends))
    layout = struct.Struct(f"<{array.width}i")
    rows = [layout.pack(*column.standardised(exactly(array.row(at)))) for at in range(len(array))]
    unpacked = Computed(lambda at: layout.unpack(rows[at]), len(rows))
    interface = attrs.evolve(outputs, inputs=(column,))
    model, interface = balancing.compiled(model, interface, unpacked, has_label=False)
    return model, Tensors(interface, rows)
