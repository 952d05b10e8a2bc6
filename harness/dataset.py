"""A configuration's data: read, split into training and held-out rows, and examined."""

import functools
from collections.abc import Iterator
from os.path import realpath
from pathlib import Path
from typing import TypeAlias

import attrs

from harness.config import Config, with_names
from harness.data import feeding, measurements, scalers, splits, tensors, times
from harness.data.arrays import Array
from harness.data.chain import Chain
from harness.data.declared import GivenUnits
from harness.data.frames import Frame
from harness.data.headings import Heading, listed
from harness.data.leaks import Leaks, repeated
from harness.data.measurements import Measurements
from harness.data.models import GraphModel, Original
from harness.data.pixels import Pixels, read_labelled
from harness.data.sheet import Sheet, read_sheet
from harness.data.splits import FEWEST_ROWS, RANDOM, Split
from harness.data.tensors import Tensors
from harness.doubts import Doubt
from harness.errors import HarnessError, about
from harness.prng import Draws
from unitsentinel.base.memory import collector_paused

MAX_WEIGHTS = 4_000_000
MAX_IMPORTED_WEIGHTS = 16_000_000

Table: TypeAlias = Pixels | Measurements | Tensors

_PIXEL_SAMPLES = 1000
_MOST_OVERLAPPING, _MOST_REPEATED, _MOST_FOLLOWING = 0.25, 0.25, 0.5
_SPLITS = "hold out whole recordings with --group, the latest rows with --time or --in-order, "
_SPLITS += "or other data with --test-data"


@attrs.frozen(repr=False, slots=False)
class Dataset:
    table: Table
    test: Table | None
    split: Split
    model: Original | None = None
    model_doubts: tuple[Doubt, ...] = ()

    @property
    def rows(self) -> int:
        return _rows(self.table)

    @property
    def samples(self) -> int:
        return len(self.split.training) + len(self.split.held_out)

    @property
    def width(self) -> int:
        return len(self.table.interface.columns)

    def doubts(self) -> Iterator[Doubt]:
        for table in (self.table, self.test):
            if isinstance(table, Measurements):
                yield from table.doubts()
        yield from self.model_doubts
        if self._leaks and (share := self._leaks.overlapping()) > _MOST_OVERLAPPING:
            assert isinstance(self.table, Measurements)
            yield Doubt(
                f"{self.table.sheet.origin}: the rows are windows that overlap: {share:.0%} of "
                "those held out share readings with a training row, which inflates the score",
                _SPLITS,
                "overlap",
            )

    def cautions(self) -> Iterator[str]:
        """Yield reasons to think that the score is too high, which may also be innocent."""
        table, test, split = self.table, self.test or self.table, self.split
        if self.model or not (isinstance(table, Measurements) and isinstance(test, Measurements)):
            return
        if (share := repeated(table.series[:-1], test.series[:-1], split)) > _MOST_REPEATED:
            yield f"{share:.0%} of the held-out rows repeat the inputs of a training row"
        elif self._leaks and split.kind == RANDOM and self._leaks.following() > _MOST_FOLLOWING:
            yield (
                "each row is much like the next, so new data may score lower; "
                f"if they are recordings, {_SPLITS}"
            )

    def assumptions(self) -> Iterator[str]:
        """Yield what the run took on trust."""
        table = self.table
        if isinstance(table, Pixels):
            yield "Pixels are from 0 to 255."
            return
        if isinstance(table, Tensors):
            yield "The array has the units and the order of axes that the model was trained on."
            return
        yield "Each column is in the unit that its header or the units file gives."
        if self.model:
            if self.model.is_positional and self.width > 1:
                yield "The columns are in the order that the model was trained on."
            if bare := table.sheet.bare(table.quantities):
                yield f"These have the model's units: {listed(it.heading for it in bare)}."
            if not any(it.column.unit for it in self.model.sources):
                yield "The model declares no units, and was trained in those of the table."
            if table.interface.has_label:
                yield "The model may have been trained on the rows that score it."

    @functools.cached_property
    def _leaks(self) -> Leaks | None:
        """Nothing is known of the rows that an imported model was trained on."""
        if self.model or self.test or not isinstance(self.table, Measurements):
            return None
        inputs = zip(self.table.headings[:-1], self.table.series, strict=False)
        return Leaks([it for _, it in sorted(inputs, key=lambda pair: pair[0].at)], self.split)


@collector_paused()
def read_dataset(config: Config, *, keeps_chain: bool = False) -> Dataset:
    """With `keeps_chain`, a dense chain stays one even if a graph would suit it better."""
    takes_tensors = config.model is not None and config.label is None
    data, test = (
        it and with_names(it, config.columns, takes_tensors=takes_tensors)
        for it in (config.data, config.test_data)
    )
    if test and (test == data or _is_same_file(config.test_data, config.data)):
        raise HarnessError(f"{test}: the test data is the training data")
    if (config.label is not None or config.model is not None) and data is not None:
        dataset = _measured(config, data, test, may_be_chain=config.label is not None)
        if keeps_chain or _suits_a_chain(dataset):
            return dataset
        return _measured(config, data, test, may_be_chain=False)
    pixels, other = read_labelled(data), read_labelled(test) if test else None
    if other and other.width != pixels.width:
        raise HarnessError(f"{test}: a row has {other.width} pixels, and not {pixels.width}")
    drawn = _drawn(config, pixels, str(data), _PIXEL_SAMPLES)
    return Dataset(pixels, other, _split(config, drawn, pixels, other))


def _is_same_file(a: Path | Frame | None, b: Path | Frame | None) -> bool:
    return isinstance(a, Path) and isinstance(b, Path) and realpath(a) == realpath(b)


def _rows(table: Table) -> int:
    return len(table.sheet.rows if isinstance(table, Measurements) else table.rows)


def _drawn(config: Config, table: Table, origin: str, default: int) -> list[int]:
    is_split = not table.interface.layout or config.group or config.time or config.in_order
    if (rows := _rows(table)) < FEWEST_ROWS and is_split:
        raise HarnessError(f"{origin}: {rows} rows of data; a run takes at least {FEWEST_ROWS}")
    wanted = default if config.samples is None else config.samples
    return Draws(config.seed, "samples").choose(min(wanted or rows, rows), rows)


def _split(
    config: Config,
    drawn: list[int],
    table: Table,
    test: Table | None,
    column: Heading | None = None,
) -> Split:
    if test:
        origin = config.test_data if isinstance(config.test_data, Path) else "the test data"
        return splits.by_test_data(drawn, _rows(test), str(origin))
    if config.in_order:
        return splits.by_time(drawn, range(_rows(table)), None)
    if column is None or not isinstance(table, Measurements):
        return splits.none(drawn) if table.interface.layout else splits.at_random(drawn)
    sheet = table.sheet
    if config.time:
        ranks = times.ranks(sheet, column)
        with sheet.about(column):
            return splits.by_time(drawn, ranks, column.name)
    groups = sheet.texts(column)
    labels = table.series[-1].counts if table.interface.classes else [0] * len(groups)
    with sheet.about(column):
        return splits.by_group(drawn, groups, column.name, labels, config.seed)


def _suits_a_chain(dataset: Dataset) -> bool:
    """Only a graph can scale numbers that pass Q16.16, or bound an offset that is cancelled."""
    model, table, split = dataset.model, dataset.table, dataset.split
    if not (isinstance(model, Chain) and isinstance(table, Measurements)):
        return True
    if model.cancels_offset:
        return False
    test = dataset.test if isinstance(dataset.test, Measurements) else table
    interface = model.balanced(table, [*split.training, *(split.held_out if test is table else ())])
    parts = (table, split.training), (test, split.held_out)
    return model.has_room(
        interface, ([it.of(rows) for it in each.series[:-1]] for each, rows in parts)
    )


def _measured(
    config: Config, data: Path | Frame, test: Path | Frame | None, *, may_be_chain: bool
) -> Dataset:
    units, model = None if config.units is None else GivenUnits.read(config.units), None
    wanted = [] if config.label is None else [config.label]
    if config.model is not None:
        array = data.array if isinstance(data, Frame) else None
        model, is_for_columns = _read_model(
            config.model, units, None if wanted else array, may_be_chain
        )
        units = units if is_for_columns else None
        is_bare = isinstance(model, GraphModel) and not (wanted or config.ignore)
        if is_bare and array and (whole := _tensors(config, model, array, str(data), units)):
            return whole
        if not model.is_positional:
            names = [it.column.name for it in model.sources]
            if isinstance(data, Frame) and not data.is_named and data.width == len(names):
                data = data.named(names)
            wanted = wanted or [*names, *(it.replace("_", " ") for it in names)]

    def sheet_of(source: Path | Frame, spare: list[str]) -> Sheet:
        return read_sheet(source, wanted).without_empty_rows().with_units(units, spare)

    sheet, name = sheet_of(data, []), config.group or config.time
    label, splitter = (sheet.find(it) if it else None for it in (config.label, name))
    if splitter and splitter == label:
        raise HarnessError(f"{data}: {label} is the label, so it cannot split the rows too")
    inputs = measurements.input_headings(sheet, label, config.ignore, splitter)
    sheet = sheet.with_plain_numbers([*inputs, *filter(None, [label])])
    doubts: tuple[Doubt, ...] = ()
    if model:
        imported = feeding.for_model(model, sheet, label, inputs, config.task, config.classes)
        model, table, doubts = imported.model, imported.table, tuple(imported.doubts)
    else:
        assert label is not None
        table = measurements.for_training(sheet, label, inputs, config.task)
    other = table.alike(sheet_of(test, list(sheet.declared))) if test else None
    split = _split(config, _drawn(config, table, sheet.origin, 0), table, other, splitter)
    return Dataset(table, other, split, model, doubts)


def _tensors(
    config: Config, model: Original, array: Array, origin: str, units: GivenUnits | None
) -> Dataset | None:
    """Read an array whose rows are each one tensor. Return None if it is better read as a table."""
    assert isinstance(model, GraphModel)
    model, outputs = feeding.unlabelled(model, config.task, config.classes)
    with about(origin):
        tensors.require_shape(array, model.shape)
        if units or not tensors.is_one_tensor(model, array):
            return None
        array.require_finite()
    doubts = tuple(scalers.tensor_doubts(model, array, origin))
    model, table = tensors.for_model(model, array, outputs)
    return Dataset(table, None, splits.none(_drawn(config, table, origin, 0)), model, doubts)


def _read_model(
    model: Path | bytes, units: GivenUnits | None, array: Array | None, may_be_chain: bool
) -> tuple[Original, bool]:
    try:
        from harness.importing.reading import read_original
    except ImportError as error:
        raise HarnessError(
            f"reading a model needs {error.name or 'onnx'}: install this project's `onnx` extra"
        ) from None
    row_shape = array.shape[1:] if array else None
    return read_original(model, units, MAX_IMPORTED_WEIGHTS, row_shape, may_be_chain=may_be_chain)
