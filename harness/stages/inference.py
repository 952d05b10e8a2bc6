"""Stage 4: the forward pass over the held-out samples, from the bundle's bytes alone."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from harness.fixed import exact
from harness.fixed.q16 import rounded
from harness.formats import batches, bundle, predictions
from harness.formats.batches import Batches
from harness.formats.predictions import Prediction
from harness.network.model import predicted_class
from harness.network.plain import PlainLayer
from harness.stages.deployed import Deployed
from harness.stages.work import Work

_SPOT_CHECKS = 4


def run(work: Work, _job: object = None) -> None:
    deployed = Deployed(work.read(bundle.NAME), work.kernels)
    data = Batches.from_bytes(work.read(batches.NAME))
    work.check(
        (deployed.model.sizes[0], deployed.interface) == (data.width, data.interface),
        "the bundle is for samples of another width, or other columns",
    )
    found = list(map(deployed.predict, data.held_out_rows()))
    reference = Deployed(work.read(bundle.NAME), PlainLayer)
    for prediction, row in zip(found[:_SPOT_CHECKS], data.held_out_rows(), strict=False):
        work.check(prediction == reference.predict(row), "the plain kernels predict otherwise")
    work.artifacts[predictions.NAME] = predictions.to_bytes(found)
    work.commitment = predictions.commitment(found)
    work.summary |= {"held_out": len(found), **_scores(data, found)}


def _scores(data: Batches, found: Sequence[Prediction]) -> dict[str, Any]:
    """Beside those of always giving the training rows' commonest class, or their mean."""
    known, labels = (
        [y for it in part for y in it.labels] for part in (data.training, data.held_out)
    )
    pairs = list(zip((it.outputs for it in found), labels, strict=True))
    if data.interface is None or data.interface.classes:
        ((commonest, _),) = Counter(known).most_common(1)
        correct = sum(predicted_class(outputs) == label for outputs, label in pairs)
        return {
            "correct": correct,
            "accuracy": correct / len(labels),
            "baseline_accuracy": labels.count(commonest) / len(labels),
        }
    mean, step = rounded(sum(known), len(known)), data.interface.label.from_raw.gain

    def rms(misses: Sequence[int]) -> float:
        square = (sum(it * it for it in misses) << 64) // len(misses)
        return float(step * Fraction(exact.root(square), 1 << 32))

    return {
        "rmse": rms([output - label for (output,), label in pairs]),
        "baseline_rmse": rms([mean - label for label in labels]),
    }
