"""How a table's columns feed a model that was trained elsewhere, and what its outputs mean."""

import re
from collections.abc import Sequence
from typing import TypeVar

import attrs

from harness.data import balancing, cells, measurements, scalers, thresholds
from harness.data.arrays import Computed
from harness.data.columns import CLASSIFICATION, REGRESSION, Column
from harness.data.headings import Heading, UnitClashError, check_text, listed
from harness.data.interface import Interface
from harness.data.measurements import Measurements
from harness.data.models import GraphModel, Original
from harness.data.sheet import Sheet
from harness.doubts import Doubt
from harness.errors import HarnessError
from unitsentinel.base.errors import quote

_M = TypeVar("_M", bound=Original)


@attrs.frozen(repr=False)
class Imported:
    """A model, and a table that is read as the model takes it."""

    model: Original
    table: Measurements
    doubts: Sequence[Doubt]


def for_model(
    model: Original,
    sheet: Sheet,
    label: Heading | None,
    inputs: Sequence[Heading],
    task: str | None,
    given_classes: Sequence[str],
) -> Imported:
    """The model's own units and scalers decide the interface. The header's fill any gaps."""
    if label is None:
        (model, outputs), doubts = unlabelled(model, task, given_classes), list[Doubt]()
    else:
        model, outputs, doubts = _labelled(model, sheet, label, task, given_classes)
    sources, columns = _sources(model, sheet, inputs), []
    _refuse_clashes(model, sheet, sources)
    for feed in model.feeds:
        heading, own, line = sources[feed.source], model.sources[feed.source].column, feed.line
        unit = own.unit or sheet.unit(heading) if own.categories is None else None
        centre, spread = line.inverse().offset, 1 / abs(line.gain)
        columns.append(
            attrs.evolve(own, name=heading.name, unit=unit, centre=centre, spread=spread)
        )
    headings = [*(sources[it.source] for it in model.feeds), *filter(None, [label])]
    table = measurements.measure(sheet, attrs.evolve(outputs, inputs=tuple(columns)), headings)
    _require_whole(model, table)
    doubts += scalers.doubts(table, model)
    if isinstance(model, GraphModel):
        columns = balancing.for_table(model, table.interface, table.series)
        interface = attrs.evolve(outputs, inputs=tuple(columns))
        rows = Computed(lambda at: _row(interface, table, at), len(sheet.rows))
        model, interface = balancing.compiled(model, interface, rows, has_label=bool(label))
        table = attrs.evolve(table, interface=interface)
        doubts += thresholds.doubts(table, model)
    return Imported(model, table, doubts)


def _refuse_clashes(model: Original, sheet: Sheet, sources: Sequence[Heading]) -> None:
    """A units file that contradicts the header was probably meant to describe the model."""
    for heading, source in zip(sources, model.sources, strict=True):
        if (declared := sheet.declared.get(heading.name)) and source.column.categories is None:
            with sheet.about(heading):
                try:
                    heading.unit(declared.unit)
                except UnitClashError as error:
                    raise HarnessError(
                        f"{error}; a file that names columns describes the table. "
                        f"To convert the table, {model.units_advice}"
                    ) from None


def _row(interface: Interface, table: Measurements, at: int) -> list[int]:
    series = [it.of([at]) for it in table.series[: len(interface.inputs)]]
    return [it for (it,) in interface.words(series)]


def unlabelled(model: _M, task: str | None, given_classes: Sequence[str]) -> tuple[_M, Interface]:
    """Return the model for its task, and an interface that has only its outputs."""
    task = CLASSIFICATION if given_classes else task or model.task or REGRESSION
    model = model.for_task(task, has_label=False)
    if task == REGRESSION:
        return model, Interface((), Column("output", model.output_unit), ())
    classes = model.classes or tuple(map(str, range(model.width)))
    if given_classes:
        classes = _given_classes(model, model.width, given_classes)
    return model, Interface((), Column("class", None), classes)


def _labelled(
    model: Original, sheet: Sheet, label: Heading, task: str | None, given_classes: Sequence[str]
) -> tuple[Original, Interface, list[Doubt]]:
    task = CLASSIFICATION if given_classes else task or model.task or _task(model, sheet, label)
    model = model.for_task(task, has_label=True)
    if task == CLASSIFICATION:
        column = measurements.class_column(sheet, label)
        classes, doubts = _classes(model, sheet, label, given_classes)
        return model, Interface((), column, classes), doubts
    unit, line = model.output_unit or sheet.unit(label), model.output_line
    return model, Interface((), Column(label.name, unit, line.offset, line.gain), ()), []


def _require_whole(model: Original, table: Measurements) -> None:
    """The original would be given 1 for 1.5, or nothing at all, where it takes integers."""
    for feed, heading, series in zip(model.feeds, table.headings, table.series, strict=False):
        if model.sources[feed.source].is_whole:
            for at, count in enumerate(series.counts):
                if series.line(count).denominator != 1:
                    raise table.sheet.fault(heading, at, f"{model.origin} takes whole numbers here")


def _task(model: Original, sheet: Sheet, label: Heading) -> str:
    """Several outputs can only be scores, and one cannot tell three classes apart."""
    if model.width > 1:
        return CLASSIFICATION
    if sheet.is_numeric(label) and len(set(sheet.texts(label))) > 2:
        return REGRESSION
    return measurements.task_of(sheet, label)


def _sources(model: Original, sheet: Sheet, inputs: Sequence[Heading]) -> Sequence[Heading]:
    """Return the column for each input: by name if the inputs have names, or else in order."""
    names = [it.column.name for it in model.sources]
    present = listed(quote(it.name) for it in inputs)
    if model.is_positional:
        if len(inputs) != len(names):
            raise HarnessError(
                f"{model.origin} takes {len(names)} columns, and {sheet.origin} has {len(inputs)}: "
                f"{present}; ignore any that are not its inputs"
            )
        return inputs
    sources = []
    for name in names:
        same = [it for it in inputs if _words(name) in (_words(it.written), _words(it.name))]
        if len(same) != 1 or same[0] in sources:
            raise HarnessError(
                f"{model.origin} has several inputs, so each must be one column of its name, "
                f"and {quote(name)} is not: {sheet.origin} has {present}"
            )
        sources += same
    return sources


def _words(name: str) -> list[str]:
    """Exporters write `_` for each character that an identifier cannot have."""
    return re.findall(r"[^\W_]+", name.lower())


def _classes(
    model: Original, sheet: Sheet, label: Heading, given: Sequence[str]
) -> tuple[tuple[str, ...], list[Doubt]]:
    """Return the class of each output, and the doubts about any guess that this took."""
    count, present = model.width, set(sheet.texts(label))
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
        remedy = f"leave out the label, or if it is a classifier, {naming}0,1,2`"
        return indexes, [Doubt(finding, remedy)] if is_sparse and model.task is None else []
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


def _given_classes(model: Original, count: int, given: Sequence[str]) -> tuple[str, ...]:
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
