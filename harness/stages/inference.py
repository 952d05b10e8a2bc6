"""Stage 4: the forward pass over the held-out samples, from the bundle's bytes alone."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from harness.deployed import Deployed
from harness.fixed import exact
from harness.fixed.q16 import rounded
from harness.formats import batches, bundle, imported, predictions
from harness.formats.batches import Batches
from harness.formats.summary import Summary
from harness.stages.network import StoredNetwork
from harness.stages.work import Work
from harness.train.network import predicted_class


def run(work: Work, _job: object = None) -> None:
    deployed = Deployed(work.read(bundle.NAME))
    data, network = (
        Batches.from_bytes(work.read(batches.NAME)),
        StoredNetwork(work, deployed.bundle.weights, deployed.graph),
    )
    interface = data.interface
    work.check(
        deployed.interface == interface,
        "the bundle is for samples of another width, or other columns",
    )
    predicted = [it for batch in data.held_out for it in network.predict(batch)]
    work.check(
        network.agrees_with_plain(data.held_out[0], predicted),
        "the plain kernels predict otherwise",
    )
    work.artifacts[predictions.NAME] = predictions.to_bytes(predicted)
    work.commitment = predictions.commitment(predicted)
    work.summary["held_out"] = len(predicted)
    if interface.layout:
        work.summary["largest_output"] = max(max(map(abs, it.outputs)) for it in predicted) << 16
    if not interface.has_label:
        return
    known = [label for batch in data.known for label in batch.labels]
    labels = [label for batch in data.held_out for label in batch.labels]
    # An imported model learnt nothing here, so all rows score it, unless the user chose which.
    if imported.NAME in work.inputs and "split" not in deployed.bundle.document("config"):
        predicted += (it for batch in data.training for it in network.predict(batch))
        known = labels = [*labels, *(label for batch in data.training for label in batch.labels)]
    count = len(interface.classes)
    answers = (predicted_class(it.outputs[:count]) if count else it.outputs[0] for it in predicted)
    work.scored = list(zip(labels, answers, strict=True))
    work.summary["scored"] = len(labels)
    if count:
        work.summary |= _accuracies(work.scored, known)
    else:
        work.summary |= _errors(work.scored, known, interface.label.from_raw.gain)


def _accuracies(scored: Sequence[tuple[int, int]], known: Sequence[int]) -> Summary:
    """The baseline always gives the commonest of the `known` classes."""
    ((commonest, _),) = Counter(known).most_common(1)
    correct = sum(label == answer for label, answer in scored)
    return {
        "correct": correct,
        "accuracy": correct / len(scored),
        "baseline_accuracy": sum(label == commonest for label, _ in scored) / len(scored),
        "score": correct / len(scored),
    }


def _errors(scored: Sequence[tuple[int, int]], known: Sequence[int], step: Fraction) -> Summary:
    """The baseline always gives the mean of the `known` labels. `step` is the size of a count."""
    mean = rounded(sum(known), len(known))
    ours = sum((answer - label) ** 2 for label, answer in scored)
    trivial = sum((mean - label) ** 2 for label, _ in scored)

    def rms(squares: int) -> float:
        return float(step * Fraction(exact.root((squares << 64) // len(scored)), 1 << 32))

    score = (trivial - ours) / trivial if trivial else None
    return {"rmse": rms(ours), "baseline_rmse": rms(trivial), "score": score}
