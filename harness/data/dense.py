"""A dense network that was trained elsewhere, and how a table's columns feed it."""

import re
from collections.abc import Sequence
from fractions import Fraction

import attrs

from harness import jcs
from harness.data import cells, measurements, scalers
from harness.data.columns import TASKS, Column, Series
from harness.data.headings import Heading, check_text, listed
from harness.data.interface import Interface
from harness.data.measurements import Measurements
from harness.data.sheet import Sheet
from harness.doubts import Doubt
from harness.errors import HarnessError
from harness.fixed import binary32, q16
from harness.fixed.exact import Line
from harness.hashing import digest, sized, u32
from unitsentinel.base.errors import quote
from unitsentinel.units.unit import Unit

_LEAST_SHIFT = 3


@attrs.frozen(repr=False)
class DenseLayer:
    weights: Sequence[Sequence[int]]
    """The bits of binary32 numbers: a row for each input, and then the biases."""
    weights_name: str
    output_name: str
    activation: str = "identity"


@attrs.frozen
class Feed:
    """One input of the first layer: a line through one of the model's own inputs."""

    source: int
    line: Line = attrs.Factory(Line)


@attrs.frozen
class ModelInput:
    """One column that the model takes."""

    tensor: str
    unit: Unit | None
    is_whole: bool


@attrs.frozen(repr=False)
class Dense:
    origin: str
    sources: Sequence[ModelInput]
    feeds: Sequence[Feed]
    layers: Sequence[DenseLayer]
    output_line: Line
    output_unit: Unit | None
    task: str | None
    """None if the model could serve either."""
    classes: tuple[str, ...] | None

    @property
    def is_positional(self) -> bool:
        """Whether one tensor takes all the columns, so that only their order tells them apart."""
        return len({it.tensor for it in self.sources}) == 1

    def for_task(self, task: str) -> "Dense":
        """A classifier's scores are its last sums, and a single one is set against zero."""
        last, outputs = self.layers[-1], len(self.layers[-1].weights[0])
        if self.task not in (None, task):
            raise HarnessError(f"{self.origin}: it is made for {self.task}, not {task}")
        if task == TASKS[1]:
            if outputs > 1:
                raise HarnessError(f"{self.origin}: it has {outputs} outputs; a regression has one")
            return self
        if outputs == 1 and last.activation == "relu":
            raise HarnessError(f"{self.origin}: one output after a ReLU tells no classes apart")
        if outputs == 1 and self.output_line != Line():
            raise HarnessError(f"{self.origin}: its one output is scaled, so it is no classifier")
        weights = [(0, *row) for row in last.weights] if outputs == 1 else last.weights
        activation = "relu" if last.activation == "relu" else "identity"
        scores = attrs.evolve(last, weights=weights, activation=activation)
        return attrs.evolve(self, layers=[*self.layers[:-1], scores])

    def sha256(self) -> bytes:
        """Of its values alone. The table's digest covers its scalers and units."""
        shape = [[len(it.weights), it.activation] for it in self.layers]
        signs = [it.line.gain < 0 for it in self.feeds]
        words = (u32(*row) for layer in self.layers for row in layer.weights)
        return digest("CH:MODEL:v1", sized(jcs.dumps([shape, signs])), *words)

    def balanced(self, at: int, column: Column, series: Series, rows: Sequence[int]) -> Column:
        """With a spread that makes the input about as large as its weights, by a power of two.

        That changes no product, and lets both 101325 and its weight of 0.00001 fit Q16.16.
        """
        counts = [series.counts[row] for row in rows]
        size = max(abs(series.line(it) - column.centre) for it in (min(counts), max(counts)))
        size /= column.spread
        if not size:
            return column
        largest = max(abs(binary32.exact(it) or 0) for it in self.layers[0].weights[at])
        weight = Fraction(largest, 1 << binary32.FRACTION_BITS)
        # Whatever the weights are, the input ends up between about 1/32 and 4096.
        ratio = size / max(1 / (2**10 * size), min(weight, 2**24 / size))
        shift = (ratio.numerator.bit_length() - ratio.denominator.bit_length()) // 2
        if abs(shift) < _LEAST_SHIFT:
            return column
        return attrs.evolve(column, spread=column.spread * Fraction(2) ** shift)

    def weights_for(self, interface: Interface) -> list[Sequence[Sequence[int]]]:
        """Each layer's, with the first making up for how the columns were balanced."""
        first, rows = self.layers[0], []
        for feed, column, row in zip(self.feeds, interface.inputs, first.weights, strict=False):
            factor = column.spread * feed.line.gain
            scaled = [round((binary32.exact(it) or 0) * factor) for it in row]
            # A larger factor would magnify what tiny doubles lost in becoming binary32.
            if not all(map(fits, scaled)) or abs(factor) > 2**64:
                raise HarnessError(
                    f"{self.origin}: the weights {quote(first.weights_name)} times the input "
                    f"{quote(column.name)} cannot fit Q16.16; is the column in the model's unit?"
                )
            rows.append(list(map(binary32.from_exact, scaled)))
        return [[*rows, first.weights[-1]], *(it.weights for it in self.layers[1:])]


def fits(weight: int) -> bool:
    """Whether Q16.16 holds a number that has binary32's fraction bits."""
    return q16.MIN <= q16.rounded(weight, 1 << (binary32.FRACTION_BITS - 16)) <= q16.MAX


@attrs.frozen(repr=False)
class Imported:
    """A model, and a table that is read as the model takes it."""

    model: Dense
    table: Measurements
    doubts: Sequence[Doubt]


def for_model(
    model: Dense,
    sheet: Sheet,
    label: Heading,
    inputs: Sequence[Heading],
    task: str | None,
    given_classes: Sequence[str],
) -> Imported:
    """The model's own units and scalers decide the interface. The header's fill any gaps."""
    task = TASKS[0] if given_classes else task or model.task or _task(model, sheet, label)
    model, sources = model.for_task(task), _sources(model, sheet, inputs)
    columns, doubts = [], list[Doubt]()
    for feed in model.feeds:
        heading, unit, line = sources[feed.source], model.sources[feed.source].unit, feed.line
        centre, spread = -line.offset / line.gain, 1 / abs(line.gain)
        columns.append(Column(heading.name, unit or sheet.unit(heading), centre, spread))
    if task == TASKS[0]:
        column = measurements.class_column(sheet, label)
        classes, doubts = _classes(model, sheet, label, given_classes)
    else:
        unit, line, classes = model.output_unit or sheet.unit(label), model.output_line, ()
        column = Column(label.name, unit, line.offset, line.gain)
    headings = [*(sources[it.source] for it in model.feeds), label]
    table = measurements.measure(sheet, Interface(tuple(columns), column, classes), headings)
    _require_whole(model, table)
    return Imported(model, table, [*doubts, *scalers.doubts(table, model.origin)])


def _require_whole(model: Dense, table: Measurements) -> None:
    """The original would be given 1 for 1.5, or nothing at all, where it takes integers."""
    for feed, heading, series in zip(model.feeds, table.headings, table.series, strict=False):
        if model.sources[feed.source].is_whole:
            for at, count in enumerate(series.counts):
                if series.line(count).denominator != 1:
                    raise table.sheet.fault(heading, at, f"{model.origin} takes whole numbers here")


def _task(model: Dense, sheet: Sheet, label: Heading) -> str:
    """Several outputs can only be scores, and one cannot tell three classes apart."""
    if len(model.layers[-1].weights[0]) > 1:
        return TASKS[0]
    if sheet.is_numeric(label) and len(set(sheet.texts(label))) > 2:
        return TASKS[1]
    return measurements.task_of(sheet, label)


def _sources(model: Dense, sheet: Sheet, inputs: Sequence[Heading]) -> Sequence[Heading]:
    """In the file's order, unless the model has several inputs, which are named for columns."""
    names = [it.tensor for it in model.sources]
    present = listed(quote(it.name) for it in inputs)
    if model.is_positional:
        if len(inputs) != len(names):
            raise HarnessError(
                f"{model.origin} takes {len(names)} columns, and {sheet.origin} has {len(inputs)}: "
                f"{present}; ignore any that are not its inputs"
            )
        return inputs
    found = []
    for name in names:
        same = [it for it in inputs if _words(name) in (_words(it.written), _words(it.name))]
        if len(same) != 1 or same[0] in found:
            raise HarnessError(
                f"{model.origin} has several inputs, so each must be one column of its name, "
                f"and {quote(name)} is not: {sheet.origin} has {present}"
            )
        found += same
    return found


def _words(name: str) -> list[str]:
    """Exporters write `_` for each character that an identifier cannot have."""
    return re.findall(r"[^\W_]+", name.lower())


def _classes(
    model: Dense, sheet: Sheet, label: Heading, given: Sequence[str]
) -> tuple[tuple[str, ...], list[Doubt]]:
    """Return the class of each output, and the doubts about any guess that this took."""
    count, present = len(model.layers[-1].weights[0]), set(sheet.texts(label))
    indexes = tuple(map(str, range(count)))
    if given:
        return _given_classes(model, count, given), []
    if model.classes and (model.classes != indexes or present <= set(indexes)):
        return model.classes, []
    place = f"{label} of {sheet.origin}"
    naming = "name the class of each output, in order, as in `--classes "
    if present <= set(indexes):
        # An autoencoder has as many outputs as inputs, and nothing in it says that they are scores.
        is_sparse = 2 * len(present) <= count or len(present) < count == len(model.feeds)
        finding = f"{model.origin} has {count} outputs, and {place} only {len(present)} classes"
        remedy = f"if it is a classifier, {naming}0,1,2`"
        return indexes, [Doubt(finding, remedy)] * (is_sparse and model.task is None)
    classes = measurements.classes_of(sheet, label)
    if len(classes) != count:
        raise HarnessError(
            f"{model.origin} has {count} outputs, and {place} has {len(classes):,} classes; "
            f"if it is a classifier, {naming}a,b,c`"
        )
    if sheet.is_numeric(label) or all(map(cells.is_truth, classes)):
        return classes, []
    finding = f"{model.origin} does not say which output is which of {listed(map(quote, classes))}"
    return classes, [Doubt(finding, f"{naming}{','.join(classes[:6])}` if they are so sorted")]


def _given_classes(model: Dense, count: int, given: Sequence[str]) -> tuple[str, ...]:
    names = tuple(cells.class_names(given))
    if len(names) != count or len(set(names)) != count:
        raise HarnessError(
            f"{model.origin} has {count} outputs, so --classes takes {count} different names, "
            f"not {listed(map(quote, names))}"
        )
    own = model.classes or names
    if own != names and (set(own) & set(names) or not all(map(cells.is_number, own))):
        raise HarnessError(
            f"{model.origin} calls its classes {listed(map(quote, own))}; leave out --classes"
        )
    for name in names:
        check_text(name, "a class")
    return names
