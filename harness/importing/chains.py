"""Recognising a chain of dense layers, which has stored formats of its own."""

from collections.abc import Collection

import numpy as np

from harness.data.chain import DenseLayer
from harness.data.models import Feed
from harness.fixed import q16
from harness.fixed.exact import Line
from harness.importing.builder import Affine, Builder
from harness.importing.values import Choice, Columns, Tensor, Value
from harness.ir.chains import ACTIVATIONS


def chain_of(
    builder: Builder, outputs: Collection[Value]
) -> tuple[list[Feed], list[DenseLayer], Line] | None:
    """Return the inputs, the layers and the output's line, if all outputs come from one chain."""
    scores = [it.scores for it in outputs if isinstance(it, Tensor | Choice)]
    ends = {(builder.detours.get(it.number, it.number), it.line) for it in scores}
    if len(ends) != 1 or len(scores) < len(outputs) or scores[0].line.gain < 0:
        return None
    given: Columns | Tensor = Tensor(scores[0].number, scores[0].shape)
    layers: list[DenseLayer] = []
    while isinstance(given, Tensor):
        number, activation = builder.detours.get(given.number, given.number), "identity"
        if (node := builder.node(number)) and node.operator.name in ACTIVATIONS:
            number = builder.detours.get(node.inputs[0], node.inputs[0])
            activation = node.operator.name
        affine = builder.affines.get(number)
        if given.line != Line() or not affine or not (bits := _bits(affine)):
            return None
        layers.append(DenseLayer(bits, activation))
        given = affine.given
    feeds = [Feed(it.source, it.line) for it in given.feeds if not it.levels and it.fill is None]
    is_plain = len({it.source for it in feeds}) == len(given.feeds)
    return (feeds, layers[::-1], scores[0].line) if is_plain else None


def _bits(layer: Affine) -> list[list[int]] | None:
    """Return the weights and then the biases as binary32, if Q16.16 holds all of them."""
    weights = layer.weights.numbers()
    biases = layer.biases.numbers().ravel() if layer.biases else 0
    numbers = np.vstack([weights, np.broadcast_to(biases, weights.shape[1:])])
    rounded, limit = numbers.clip(-(2**16), 2**16).astype("<f4"), -q16.MIN / q16.ONE
    if (
        np.prod(layer.given.shape) != len(weights)
        or not -limit <= rounded.min() <= rounded.max() < limit
    ):
        return None
    return list((rounded + np.float32(0)).view("<u4").tolist())
