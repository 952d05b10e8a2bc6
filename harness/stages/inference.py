"""Stage 4: the forward pass over the held-out samples, from the bundle's bytes alone."""

from collections.abc import Sequence

from harness.fixed.q16 import Arithmetic
from harness.formats import batches, bundle, predictions
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle
from harness.formats.predictions import Prediction
from harness.network.model import DEPLOYED_BITS, Network, predicted_class
from harness.network.plain import PlainLayer
from harness.stages.work import Work

_SPOT_CHECKS = 4


def run(work: Work, _job: object = None) -> None:
    model = Bundle.from_bytes(work.read(bundle.NAME)).model()
    data = Batches.from_bytes(work.read(batches.NAME))
    work.check(model.sizes[0] == data.width, "the bundle is for samples of another width")
    network = Network(model.layers, DEPLOYED_BITS, work.kernels)
    found = [_predict(network, row) for row in data.held_out_rows()]
    reference = Network(model.layers, DEPLOYED_BITS, PlainLayer)
    for prediction, row in zip(found[:_SPOT_CHECKS], data.held_out_rows(), strict=False):
        work.check(prediction == _predict(reference, row), "the plain kernels predict otherwise")
    work.artifacts[predictions.NAME] = predictions.to_bytes(found)
    work.commitment = predictions.commitment(found)
    labels = [label for batch in data.held_out for label in batch.labels]
    right = (predicted_class(it.outputs) == label for it, label in zip(found, labels, strict=True))
    work.summary |= {"held_out": len(found), "correct": sum(right)}


def _predict(network: Network, row: Sequence[int]) -> Prediction:
    arithmetic = Arithmetic()
    (outputs,) = network.predict([row], arithmetic)
    return Prediction(int(arithmetic.faults), tuple(outputs))
