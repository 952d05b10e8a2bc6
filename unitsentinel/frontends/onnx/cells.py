"""What can stand at one position of a tensor. `Cell` is a closed union of these kinds."""

from typing import Final, TypeAlias

import attrs

from unitsentinel.ir.values import Op, Operand


@attrs.frozen(cache_hash=True)
class Learned:
    """A value that is computed only from constants and the results of fitted layers."""

    entries: frozenset[Op] = frozenset()
    """The first layers that it comes from. With none, it is the weights themselves."""
    tail: Op | None = None
    """Its latest scaler, if no layer has followed."""


WEIGHTS: Final = Learned()

Cell: TypeAlias = Operand | Learned
