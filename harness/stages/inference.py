"""Stage 4: the forward pass over the held-out samples, from the bundle's bytes alone."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from harness.deployed import Deployed
from harness.fixed import exact
from harness.fixed.q16 import rounded
from harness.formats import batches, bundle, imported, predictions
from harness.formats.batches import Batches
from harness.stages.work import Work
from harness.train.network import predicted_class
from harness.train.plain import PlainLayer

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
    known = [label for batch in data.training for label in batch.labels]
    labels = [label for batch in data.held_out for label in batch.labels]
    work.summary["held_out"] = len(labels)
    # An imported model learnt nothing here, so all rows score it, unless the user chose which.
    if imported.NAME in work.inputs and "split" not in deployed.bundle.document("config"):
        rest = (deployed.predict(row) for batch in data.training for row in batch.rows())
        found, labels = [*found, *rest], [*labels, *known]
        known = labels
    is_class = data.interface is None or bool(data.interface.classes)
    answers = (predicted_class(it.outputs) if is_class else it.outputs[0] for it in found)
    work.scored = list(zip(labels, answers, strict=True))
    work.summary["scored"] = len(labels)
    if data.interface and not is_class:
        work.summary |= _errors(work.scored, known, data.interface.label.from_raw.gain)
    else:
        work.summary |= _accuracies(work.scored, known)


def _accuracies(scored: Sequence[tuple[int, int]], known: Sequence[int]) -> dict[str, float]:
    """The baseline always gives the commonest of the `known` classes."""
    ((commonest, _),) = Counter(known).most_common(1)
    correct = sum(label == answer for label, answer in scored)
    return {
        "correct": correct,
        "accuracy": correct / len(scored),
        "baseline_accuracy": sum(label == commonest for label, _ in scored) / len(scored),
        "score": correct / len(scored),
    }


def _errors(
    scored: Sequence[tuple[int, int]], known: Sequence[int], step: Fraction
) -> dict[str, float | None]:
    """The baseline always gives the mean of the `known` labels. `step` is the size of a count."""
    mean = rounded(sum(known), len(known))
    ours = sum((answer - label) ** 2 for label, answer in scored)
    trivial = sum((mean - label) ** 2 for label, _ in scored)

    def rms(squares: int) -> float:
        return float(step * Fraction(exact.root((squares << 64) // len(scored)), 1 << 32))

    score = (trivial - ours) / trivial if trivial else None
    return {"rmse": rms(ours), "baseline_rmse": rms(trivial), "score": score}
