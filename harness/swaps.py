"""Trying an imported model with two columns or two classes exchanged, in case that is right."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from harness.data.columns import Series
from harness.data.measurements import Measurements
from harness.dataset import Dataset
from harness.deployed import Deployed
from harness.doubts import Doubt
from harness.prng import Draws
from harness.train.network import predicted_class
from unitsentinel.base.errors import quote

_FEWEST_ROWS, _MOST_ROWS = 20, 200
_MOST_PREDICTIONS, _MOST_PRODUCTS = 8000, 20_000_000
"""Limits on the whole search, which keep it to about a second."""


def of_classes(dataset: Dataset, scored: Sequence[tuple[int, int]]) -> Iterator[Doubt]:
    """Yield a doubt if two classes are each taken for the other clearly more often than not."""
    table, counts = dataset.table, Counter(scored)
    if not (isinstance(table, Measurements) and dataset.model and table.interface.classes):
        return
    for a, b in sorted(counts):
        wrong, right = counts[a, b] + counts[b, a], counts[a, a] + counts[b, b]
        is_mutual = counts[a, b] > counts[a, a] and counts[b, a] > counts[b, b]
        if is_mutual and (wrong - right) ** 2 > 9 * (wrong + right):
            first, second = (quote(table.interface.classes[it]) for it in (a, b))
            yield Doubt(
                f"{table.sheet.origin}: {dataset.model.origin} takes {first} and {second} for each "
                f"other in {wrong:,} rows, and gets them right in {right:,}",
                "check the order of --classes, the labels, and the order of the columns",
                "order",
            )
            return


def of_columns(dataset: Dataset, deployed: Deployed) -> Iterator[Doubt]:
    """Yield a doubt if an exchange does clearly better. Named inputs need no such trial."""
    table, model, interface = dataset.table, dataset.model, deployed.interface
    if not (
        isinstance(table, Measurements) and model and model.is_positional and interface.has_label
    ):
        return
    pairs = dataset.width * (dataset.width - 1) // 2
    count = min(_MOST_PREDICTIONS, _MOST_PRODUCTS // max(deployed.graph.work, 1)) // max(pairs, 1)
    # A graph holds out all its rows, in the file's order, which may be sorted by class.
    size, count = len(table.sheet.rows), min(count, _MOST_ROWS)
    rows = dataset.split.training[:count] or Draws(0, "swaps").choose(min(count, size), size)
    if len(rows) < _FEWEST_ROWS:
        return
    *inputs, labels = (it.of(rows) for it in table.series)
    truths = labels.counts if interface.classes else interface.label.standardised(labels)

    def losses(columns: Sequence[Series]) -> list[int]:
        outputs = (
            deployed.predict(row).outputs for row in zip(*interface.words(columns), strict=True)
        )
        if interface.classes:
            return [
                predicted_class(it[: len(interface.classes)]) != y
                for it, y in zip(outputs, truths, strict=True)
            ]
        return [abs(it[0] - y) for it, y in zip(outputs, truths, strict=True)]

    own, better = losses(inputs), []
    for a, b in itertools.combinations(range(dataset.width), 2):
        columns = list(inputs)
        columns[a], columns[b] = inputs[b], inputs[a]
        if _is_clearly_less(exchanged := losses(columns), own):
            better.append((sum(exchanged), a, b))
    if better:
        loss, a, b = min(better)
        yield Doubt(
            f"{table.sheet.origin}: with {table.headings[a]} and {table.headings[b]} exchanged, "
            f"the error of {model.origin} is {1 - loss / sum(own):.0%} less",
            "put the columns in the order that the model was trained on",
            "order",
        )


def _is_clearly_less(losses: Sequence[int], others: Sequence[int]) -> bool:
    """Return whether they are less by a tenth, and by three standard errors of the difference."""
    gains = [b - a for a, b in zip(losses, others, strict=True)]
    total, count = sum(gains), len(gains)
    spread = count * sum(it * it for it in gains) - total**2
    return 10 * total > sum(others) and total**2 * (count - 1) > 9 * spread
