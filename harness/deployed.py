"""A bundle, loaded and ready to predict."""

import functools
from collections.abc import Sequence

from harness.fixed.q16 import MAX, MIN, Arithmetic
from harness.formats.bundle import Bundle
from harness.formats.predictions import Prediction
from harness.formats.profile import Profile
from harness.ir.graph import Graph


class Deployed:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.bundle = Bundle.from_bytes(data)
        self.graph, self.interface = self.bundle.contents()

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle it as its bytes, so that a loaded model can go to another process."""
        return Deployed, (self._data,)

    @functools.cached_property
    def profile(self) -> Profile:
        return Profile.from_document(
            self.bundle.document("manifest").get("profile"), self.interface
        )

    @functools.cached_property
    def has_outputs(self) -> bool:
        """Whether it gives the numbers that the original model does.

        An imported classifier that is stored as a dense chain does not. It is stored alike
        whether its scores end in a softmax, a sigmoid or nothing.
        """
        is_chain_of_scores = self.interface.classes and not self.interface.layout
        return not (is_chain_of_scores and "model" in self.bundle.document("config"))

    def predict(self, row: Sequence[int]) -> Prediction:
        return predict(self.graph, row)


def predict(graph: Graph, row: Sequence[int], *, plain: bool = False) -> Prediction:
    """An input that Q16.16 cannot hold saturates, and that is a fault too."""
    arithmetic = Arithmetic()
    if min(row) < MIN or max(row) > MAX:
        row = list(map(arithmetic.saturate, row))
    outputs = graph.run(row, arithmetic, plain=plain)
    return Prediction(int(arithmetic.faults), tuple(outputs))
