"""Which readers are tried for an operator, and in what order."""

import onnx

from harness.importing.calls import Reader
from harness.importing.readers import (
    activations,
    affine,
    arithmetic,
    classes,
    constants,
    dense,
    einsum,
    encoders,
    ensembles,
    moves,
    normalizing,
    recurrent,
    reductions,
    resizing,
    shares,
    spreads,
    windows,
)

_TABLES = (
    # These take only some forms of an operator, and leave the rest to those below.
    constants.READERS,
    classes.READERS,
    affine.READERS,
    encoders.READERS,
    dense.READERS,
    spreads.READERS,
    # The rest have no order.
    activations.READERS,
    arithmetic.READERS,
    einsum.READERS,
    ensembles.READERS,
    moves.READERS,
    normalizing.READERS,
    recurrent.READERS,
    reductions.READERS,
    resizing.READERS,
    shares.READERS,
    windows.READERS,
)


def readers_of(node: onnx.NodeProto) -> list[Reader]:
    """No name is in both of the standard domains, so a table has names alone."""
    if node.domain not in ("", "ai.onnx", "ai.onnx.ml"):
        return []
    return [table[node.op_type] for table in _TABLES if node.op_type in table]
