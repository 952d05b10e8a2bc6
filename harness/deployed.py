"""A bundle, loaded and ready to predict."""

import functools
from collections.abc import Sequence

from harness.fixed.q16 import MAX, MIN, Arithmetic
from harness.formats.bundle import Bundle
from harness.formats.predictions import Prediction
from harness.formats.profile import Profile
from harness.train.network import DEPLOYED_BITS, Network
from harness.train.plain import Layer


class Deployed:
    def __init__(self, data: bytes, kernels: type[Layer]) -> None:
        self._source = data, kernels
        self.bundle = Bundle.from_bytes(data)
        self.model = self.bundle.model()
        self.interface = self.bundle.interface()
        self.activations = self.bundle.activations(len(self.model.layers))
        self._network = Network(self.model.layers, DEPLOYED_BITS, kernels, self.activations)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle it as its bytes, so that a loaded model can go to another process."""
        return Deployed, self._source

    @functools.cached_property
    def profile(self) -> Profile:
        document = self.bundle.document("manifest").get("profile")
        columns = len(self.interface.inputs) if self.interface else None
        return Profile.from_document(document, columns, self.model.sizes[-1])

    def predict(self, row: Sequence[int]) -> Prediction:
        """An input that Q16.16 cannot hold saturates, and that is a fault too."""
        arithmetic = Arithmetic()
        if min(row) < MIN or max(row) > MAX:
            row = list(map(arithmetic.saturate, row))
        (outputs,) = self._network.predict([row], arithmetic)
        return Prediction(int(arithmetic.faults), tuple(outputs))
