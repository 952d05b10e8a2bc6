"""New rows, read as a bundle takes them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from harness import gains
from harness.config import Name, PathLike, as_document, as_names, as_table, with_names
from harness.data import readings
from harness.data.arrays import Array, Computed, exactly
from harness.data.columns import Column, Series
from harness.data.declared import GivenUnits
from harness.data.frames import Data, Frame
from harness.data.headings import Heading, listed
from harness.data.interface import Interface
from harness.data.measurements import input_headings
from harness.data.pixels import read_for_model
from harness.data.sensors import Raw, Sensor, read_sensors
from harness.data.sheet import Sheet, read_sheet
from harness.data.tensors import require_shape
from harness.data.units import conversion
from harness.deployed import Deployed
from harness.errors import HarnessError, about
from harness.fixed.exact import Line
from harness.stages.data import NORMALISED
from unitsentinel.base.errors import quote


@attrs.frozen(repr=False)
class Rows:
    standardised: Sequence[Sequence[int]]
    """Each row in Q16.16. Its values are not yet saturated."""
    numbers: Sequence[int]
    """Where each stands in the data."""
    empty: Sequence[int]
    """Where each row with no inputs stands."""
    series: Sequence[Series]
    """The columns, in the bundle's order and units."""
    warnings: tuple[str, ...] = ()
    sensors: Sequence[Sensor] = ()
    """If the rows are raw readings, each column's sensor. The series then count in readings."""


def read_rows(
    deployed: Deployed,
    data: PathLike | Data,
    units: PathLike | Mapping[str, object] | None,
    columns: Iterable[Name],
    assume_units: bool,
    raw: Raw | None = None,
) -> Rows:
    document, takes_tensors = as_document(units), bool(deployed.interface.layout)
    source = with_names(as_table(data), as_names(columns), takes_tensors=takes_tensors)
    given = None if document is None else GivenUnits.read(document)
    if not deployed.interface.is_pixels:
        return _measured(deployed, source, given, assume_units, raw)
    if raw is not None:
        raise HarnessError("--raw: the bundle is for pixels, which have no units")
    if given:
        raise HarnessError(f"{given.origin}: the bundle is for pixels, which have no units")
    pixels = read_for_model(source, deployed.graph.input_size)
    rows = [list(map(NORMALISED.__getitem__, it)) for it in pixels.rows]
    series = [Series(it, Line()) for it in zip(*pixels.rows, strict=True)]
    return Rows(rows, pixels.numbers, pixels.empty, series)


def _measured(
    deployed: Deployed,
    source: Path | Frame,
    units: GivenUnits | None,
    assume_units: bool,
    raw: Raw | None,
) -> Rows:
    interface = deployed.interface
    shape = interface.layout.shape if interface.layout else ()
    sensors = [] if raw is None else read_sensors(raw, interface.columns, shape)
    if isinstance(source, Frame) and source.array and interface.layout:
        with about(source):
            require_shape(source.array, interface.layout.shape)
        if interface.is_tensor:
            return _tensors(deployed, source, source.array, units, assume_units, sensors)
    whole, pairs = _sheet(interface, source, units)
    headings = [heading for heading, _ in pairs]
    sheet = whole.without_empty_rows(headings).with_plain_numbers(headings)
    warnings: tuple[str, ...] = ()
    if sensors:
        series, measured = readings.from_sheet(sheet, pairs, sensors, assume_units)
        warnings = readings.rounding_warning(sheet.origin, (it for _, it in measured))
    else:
        series, measured = sheet.series(pairs), pairs
    warnings += (*_assumed(sheet, measured, assume_units), *_unknown_words(sheet, pairs, series))
    empty = sorted(set(whole.rows) - set(sheet.rows))
    rows = list(zip(*interface.words(series), strict=True))
    if sensors:
        counted = {column.name for _, column in pairs} - {column.name for _, column in measured}
        warnings += (*gains.warnings(deployed, rows, sensors, counted),)
    return Rows(rows, sheet.rows, empty, series, warnings, sensors)


def _sheet(
    interface: Interface, source: Path | Frame, units: GivenUnits | None
) -> tuple[Sheet, list[tuple[Heading, Column]]]:
    """Read a table, and find the heading of each place in a row."""
    names = [it.name for it in interface.inputs]
    is_numbered = bool(interface.layout) and names == list(map(str, range(len(names))))
    if interface.is_tensor or is_numbered:
        return _in_order(interface, read_sheet(source, []), units)
    if isinstance(source, Frame) and not source.is_named:
        # A graph keeps its inputs in the model's own order.
        source = source.named(names) if interface.layout else _named(source, names)
    sheet = read_sheet(source, names).with_units(units, [interface.label.name])
    return sheet, [(sheet.find_input(it), it) for it in interface.inputs]


def _in_order(
    interface: Interface, sheet: Sheet, units: GivenUnits | None
) -> tuple[Sheet, list[tuple[Heading, Column]]]:
    """Take all of a table's columns, for a model that was given an array and knows no names."""
    headings, columns = input_headings(sheet, None, (), None), interface.columns
    if {it.name for it in headings} == {it.name for it in columns}:
        headings = [sheet.find(it.name) for it in columns]
    if len(headings) != len(columns):
        raise HarnessError(
            f"{sheet.origin}: it has {len(headings):,} columns, and the model takes "
            f"{len(columns):,} in their order; remove any that are not its inputs"
        )
    pairs = [(attrs.evolve(a, name=b.name), b) for a, b in zip(headings, columns, strict=True)]
    declared = _declared(sheet.origin, interface.inputs, units).declared
    return attrs.evolve(sheet, declared=declared), pairs


def _declared(origin: str, columns: Sequence[Column], units: GivenUnits | None) -> Sheet:
    """Return a table with these columns and no rows, to hold their declared units."""
    headings = [Heading(at, it.name, it.name) for at, it in enumerate(columns)]
    return Sheet(origin, ",", headings, (), ()).with_units(units)


def _tensors(
    deployed: Deployed,
    source: Frame,
    array: Array,
    units: GivenUnits | None,
    assume_units: bool,
    sensors: Sequence[Sensor],
) -> Rows:
    """Each row is standardised only when it is needed."""
    (column,) = deployed.interface.inputs
    sheet = _declared(str(source), [column], units)
    (heading,) = sheet.headings
    is_counted = bool(sensors) and readings.is_counted(sheet, heading, column, assume_units)
    measured = [] if is_counted else [(heading, column)]
    warnings, unit = _assumed(sheet, measured, assume_units), sheet.unit(heading)
    with about(source):
        array.require_finite()
        line = conversion(unit, column.unit)
        if sensors:
            to_unit = None if is_counted else line
            words, counts = readings.from_array(array, column, sensors, to_unit)
            warnings += readings.rounding_warning(sheet.origin, (it for _, it in measured))
            if is_counted:
                warnings += (*gains.warnings(deployed, words, sensors, [column.name]),)
            return Rows(words, range(len(array)), (), counts, warnings, sensors)

    def converted(values: Sequence[float]) -> Series:
        series = exactly(values)
        return Series(series.counts, series.line.then(line))

    rows = Computed(lambda at: column.standardised(converted(array.row(at))), len(array))
    series = Computed(lambda at: converted(array.column(at)), array.width)
    return Rows(rows, range(len(array)), (), series, warnings)


def _assumed(
    sheet: Sheet, pairs: Sequence[tuple[Heading, Column]], assume_units: bool
) -> tuple[str, ...]:
    """Return a warning if a column lacks the unit that the model has, and that may be assumed."""
    bare = listed(dict.fromkeys(it.heading for it in sheet.bare(pairs)))
    if bare and not assume_units:
        raise HarnessError(
            f"{sheet.origin}: a column has no unit, where the model takes {bare}; if the numbers "
            "are a sensor's counts, say what one is worth with --raw. Otherwise put each unit in "
            "the header or in --units, or give --assume-units if the numbers are in those units"
        )
    return (f"{sheet.origin} gives no unit, so the bundle's is assumed: {bare}",) if bare else ()


def _unknown_words(
    sheet: Sheet, pairs: Sequence[tuple[Heading, Column]], series: Sequence[Series]
) -> Iterator[str]:
    """Warn of words that the model takes for none of its categories, as they may be misspelt."""
    for (heading, column), indexes in zip(pairs, series, strict=True):
        if column.categories is not None and -1 in indexes.counts:
            cells = zip(sheet.cells[heading.at], indexes.counts, strict=True)
            words = listed(map(quote, dict.fromkeys(it for it, index in cells if index == -1)))
            known = listed(map(quote, column.categories))
            yield f"{sheet.origin}: {heading}: the model knows {known}, and not {words}"


def _named(frame: Frame, names: Sequence[str]) -> Frame:
    """Name an array's columns, if their order cannot be in doubt.

    A trained bundle sorts its inputs by name, which need not be the order that the user knows.
    """
    distinct, width = set(names), frame.width
    # Places are those of an array with or without its label, and not wavelengths or years.
    places = [str(at) for at in range(width + 1) if str(at) in distinct]
    if width == len(distinct) and len(distinct) in (1, len(places)):
        return frame.named(places or names[:1])
    if not distinct <= set(frame.header):
        raise HarnessError(
            f"{frame}: its columns have no names; give them in their order as `columns`. "
            f"The model takes {listed(names)}"
        )
    return frame
