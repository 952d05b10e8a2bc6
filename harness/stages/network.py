"""The network that a run's artifacts hold, and its predictions for their rows."""

import functools
from collections.abc import Sequence

import attrs

from harness.deployed import predict
from harness.formats import graph as graphs
from harness.formats import imported, weights
from harness.formats.batches import Batch
from harness.formats.predictions import Prediction
from harness.formats.weights import Format, Weights
from harness.hashing import digest
from harness.ir import chains
from harness.ir.graph import Graph
from harness.stages.work import Work
from harness.train.network import relus

_COSTLY = 2**16
"""A network with so many operations is run only once on each row, by a run or by an audit."""
_SPOT_CHECKS, _SPOT_WORK = 4, 2**22


@attrs.frozen(repr=False, slots=False)
class StoredNetwork:
    work: Work
    data: bytes
    """As the bundle holds it."""
    graph: Graph
    layers: Sequence[int] = ()
    activations: Sequence[str] = ()
    """These two are what a manifest says of a dense chain, whose bytes are only its weights."""

    @classmethod
    def read(cls, work: Work) -> "StoredNetwork":
        if graphs.NAME in work.inputs:
            data = work.read(graphs.NAME)
            return cls(work, data, graphs.from_bytes(data))
        data = work.read(Format.Q16.file)
        model = Weights.from_bytes(data, Format.Q16)
        names = activations(work, len(model.layers))
        return cls(work, data, chains.graph_of(model.layers, names), model.sizes, names)

    @functools.cached_property
    def sha256(self) -> bytes:
        return weights.sha256(self.data)

    def predict(self, batch: Batch) -> Sequence[Prediction]:
        def run() -> list[Prediction]:
            return [predict(self.graph, it, plain=self.work.is_plain) for it in batch.rows()]

        if self.graph.work < _COSTLY:
            return run()
        return self.work.once(("predict", self.sha256, digest("", batch.values)), run)

    def agrees_with_plain(self, batch: Batch, predictions: Sequence[Prediction]) -> bool:
        """Return whether the plain kernels give these predictions, on the first few rows."""
        count = max(1, min(_SPOT_CHECKS, _SPOT_WORK // max(self.graph.work, 1)))
        pairs = zip(predictions[:count], batch.rows(), strict=False)
        return self.work.once(
            ("plain", self.sha256, digest("", batch.values)),
            lambda: all(it == predict(self.graph, row, plain=True) for it, row in pairs),
        )


def activations(work: Work, layers: int) -> list[str]:
    """Return the activation of each layer of a dense chain."""
    if imported.NAME in work.inputs:
        return imported.activations(work.read(imported.NAME), layers)
    return relus(layers)
