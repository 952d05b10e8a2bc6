"""Trying an imported model on a table that is changed as a likely mistake would need.

The changes are classes out of order, two columns exchanged, and one column in another unit.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from harness.data import other_units
from harness.data.columns import Series
from harness.data.headings import listed
from harness.data.measurements import Measurements
from harness.data.models import Original
from harness.dataset import Dataset
from harness.deployed import Deployed
from harness.doubts import Doubt
from harness.fixed.exact import Line
from harness.ir.graph import Graph
from harness.ops.forest import Forest
from harness.prng import Draws
from harness.train.network import predicted_class
from unitsentinel.base.errors import quote

_FEWEST_ROWS, _MOST_ROWS = 20, 200
_MOST_PREDICTIONS, _MOST_PRODUCTS = 13_000, 60_000_000
"""Limits on the whole search, which keep it to a second or two."""
_PRODUCTS_PER_SPLIT = 8
"""About how many products take as long as one step down a tree."""
_NEGLIGIBLE = 100
"""An error of one part in so many of the label's spread needs no explaining."""
_CHECK_ORDER = (
    "check that the columns are in the order that the model was trained on. A column in "
    "another unit can look like this too, so check their units before you move any"
)
_CHECK_BOTH = "check both the units and the order that the model was trained on"


def of_classes(dataset: Dataset, scored: Sequence[tuple[int, int]]) -> Iterator[Doubt]:
    """Yield a doubt if some classes are taken for one another clearly more often than not."""
    table, counts = dataset.table, Counter(scored)
    if not (isinstance(table, Measurements) and dataset.model and table.interface.classes):
        return
    for ring in itertools.chain(sorted(counts), _rings(counts)):
        pairs = list(zip(ring, [*ring[1:], ring[0]], strict=True))
        wrong, right = sum(counts[it] for it in pairs), sum(counts[it, it] for it in ring)
        is_mutual = all(counts[a, b] > counts[a, a] for a, b in pairs)
        if is_mutual and (wrong - right) ** 2 > 9 * (wrong + right):
            *others, last = (quote(table.interface.classes[it]) for it in ring)
            whom = "one another" if others[1:] else "each other"
            yield Doubt(
                f"{table.sheet.origin}: {dataset.model.origin} takes {listed(others)} and {last} "
                f"for {whom} in {wrong:,} rows, and gets them right in {right:,}",
                "check the order of --classes, the labels, and the order of the columns",
                "order",
            )
            return


def _rings(counts: Counter[tuple[int, int]]) -> Iterator[Sequence[int]]:
    """Yield each ring of three or more classes, in which each is most often taken for the next."""
    usual = dict(sorted(counts, key=lambda it: (counts[it], it)))
    while usual:
        path = [next(iter(usual))]
        while path[-1] in usual:
            path.append(usual.pop(path[-1]))
        if len(ring := path[path.index(path[-1]) : -1]) > 2:
            yield ring


class _Change(NamedTuple):
    check: str
    words: str
    columns: Mapping[int, Series]
    """The series that it puts in each of some places."""


class _Outcome(NamedTuple):
    change: _Change
    errors: Sequence[int]
    """For each row, the output less the label, or 1 for a wrong class."""


class _Trial:
    """A model, and the first `count` rows of some labelled columns."""

    def __init__(
        self, deployed: Deployed, inputs: Sequence[Series], truths: Sequence[int], count: int
    ) -> None:
        self._deployed, self._inputs, self._truths = deployed, inputs, truths
        self.own = self._errors({}, range(count))

    def improvements(self, changes: Iterable[_Change]) -> Iterator[_Outcome]:
        """Yield those that do clearly better. A few rows are enough to rule out most."""
        for change in changes:
            first = self._errors(change.columns, range(_FEWEST_ROWS))
            if not _is_clearly_less(self.own[:_FEWEST_ROWS], first):
                errors = first + self._errors(change.columns, range(_FEWEST_ROWS, len(self.own)))
                if _is_clearly_less(errors, self.own):
                    yield _Outcome(change, errors)

    def _errors(self, changed: Mapping[int, Series], rows: range) -> list[int]:
        interface = self._deployed.interface
        words = interface.words(
            [changed.get(at, it).of(rows) for at, it in enumerate(self._inputs)]
        )
        outputs = (self._deployed.predict(it).outputs for it in zip(*words, strict=True))
        pairs = zip(outputs, self._truths[rows.start : rows.stop], strict=True)
        if interface.classes:
            return [predicted_class(it[: len(interface.classes)]) != y for it, y in pairs]
        return [it[0] - y for it, y in pairs]


def of_columns(dataset: Dataset, deployed: Deployed) -> Iterator[Doubt]:
    """Yield a doubt if a change to the columns does clearly better, and name the best one."""
    table, model, interface = dataset.table, dataset.model, deployed.interface
    if not (isinstance(table, Measurements) and model and interface.has_label):
        return
    budget = min(_MOST_PREDICTIONS, _MOST_PRODUCTS // _cost(deployed.graph))
    drawn = [*dataset.split.training, *dataset.split.held_out]
    sample = [
        drawn[it] for it in Draws(0, "trials").choose(min(_MOST_ROWS, len(drawn)), len(drawn))
    ]
    *inputs, labels = (it.of(sample) for it in table.series)
    most = budget // _FEWEST_ROWS
    changes = list(itertools.islice(_changes(table, model, inputs), most + 1))
    count = min(len(sample), budget // max(len(changes), 1))
    if count < _FEWEST_ROWS:
        return
    truths = labels.counts if interface.classes else interface.label.standardised(labels)

    trial = _Trial(deployed, inputs, truths, count)
    own = trial.own
    spread = 0 if interface.classes else _total(_centred(truths[:count]))
    if _NEGLIGIBLE * _total(own) <= spread:
        return
    better = list(trial.improvements(changes))
    best = min(better, key=lambda it: _total(it.errors), default=None)
    if best and best.change.check == "order":
        # An exchange may only have brought a column in some unusual unit nearer to its scale.
        for at in best.change.columns:
            better += trial.improvements(
                _converted(table, at, inputs[at], other_units.ROUGH_FACTORS)
            )
    if doubt := _weighed(better, own, model, is_regression=not interface.classes):
        yield attrs.evolve(doubt, finding=f"{table.sheet.origin}: {doubt.finding}")


def _cost(graph: Graph) -> int:
    """Return about how many products a row takes. It meets only a few of a tree's splits."""
    cost = graph.work
    for node in graph.nodes:
        if isinstance(trees := node.operator, Forest):
            steps = sum(it.bit_length() for it in trees.splits)
            cost += _PRODUCTS_PER_SPLIT * steps - len(trees.tests)
    return max(cost, 1)


def _changes(table: Measurements, model: Original, inputs: Sequence[Series]) -> Iterator[_Change]:
    """Named inputs cannot be out of order, and a unit that both sides state is converted."""
    headings, columns = table.headings, table.interface.inputs
    numeric = [at for at, it in enumerate(columns) if it.categories is None]
    for a, b in itertools.combinations(numeric if model.is_positional else (), 2):
        words = f"{headings[a]} and {headings[b]} exchanged"
        yield _Change("order", words, {a: inputs[b], b: inputs[a]})
    for at in numeric:
        unit = table.sheet.unit(headings[at])
        if not (unit and model.sources[model.feeds[at].source].column.unit):
            yield from _converted(table, at, inputs[at], other_units.conversions(unit))


def _converted(
    table: Measurements, at: int, series: Series, lines: Mapping[str, Line]
) -> Iterator[_Change]:
    for words, line in lines.items():
        converted = attrs.evolve(series, line=series.line.then(line))
        yield _Change("units", f"{table.headings[at]} {words}", {at: converted})


def _weighed(
    better: Sequence[_Outcome], own: Sequence[int], model: Original, *, is_regression: bool
) -> Doubt | None:
    """Say what the changes that do clearly better than the table as it is are evidence of."""

    def gain(outcome: _Outcome) -> str:
        return f"{1 - _total(outcome.errors) / _total(own):.0%} less"

    ranked = sorted(better, key=lambda it: _total(it.errors))
    # So many units are tried that one may help a little by chance, as by muting a poor column.
    if not any(it.change.check == "order" or 2 * _total(it.errors) < _total(own) for it in ranked):
        return None
    best, *others = ranked
    check = best.change.check
    remedy = _CHECK_ORDER if check == "order" else model.units_advice
    finding = f"with {best.change.words}, the error of {model.origin} is {gain(best)}"
    # A change can help merely by moving every answer, which says nothing about its columns.
    if is_regression and _is_clearly_less(_centred(own), best.errors):
        side = "high" if sum(own) > 0 else "low"
        finding = (
            f"the answers of {model.origin} are too {side} on the whole: taking away a constant "
            f"makes its error {1 - _total(_centred(own)) / _total(own):.0%} less, and no change "
            "that was tried on the columns does as well"
        )
        check = "units"
        remedy = "check the units of the columns and of the label, and then the columns' order"
    elif rival := next((it for it in others if not _is_clearly_less(best.errors, it.errors)), None):
        finding += f", and with {rival.change.words} it is {gain(rival)}"
        remedy = remedy if rival.change.check == check else _CHECK_BOTH
    return Doubt(finding, remedy, check)


def _total(errors: Sequence[int]) -> int:
    return sum(map(abs, errors))


def _centred(errors: Sequence[int]) -> list[int]:
    median = sorted(errors)[len(errors) // 2]
    return [it - median for it in errors]


def _is_clearly_less(errors: Sequence[int], others: Sequence[int]) -> bool:
    """Return whether they are less by a tenth, and by three standard errors of the difference."""
    gains = [abs(b) - abs(a) for a, b in zip(errors, others, strict=True)]
    total, count = sum(gains), len(gains)
    spread = count * sum(it * it for it in gains) - total**2
    return 10 * total > _total(others) and total**2 * (count - 1) > 9 * spread
