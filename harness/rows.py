"""New rows, read as a bundle takes them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import attrs

from harness.config import Name, PathLike, as_document, as_names, as_table, with_names
from harness.data.columns import Series
from harness.data.declared import GivenUnits
from harness.data.frames import Data, Frame
from harness.data.headings import listed
from harness.data.interface import Interface
from harness.data.pixels import read_for_model
from harness.data.sensors import Raw, Sensor, read_readings, read_sensors
from harness.data.sheet import read_sheet
from harness.deployed import Deployed
from harness.errors import HarnessError
from harness.fixed.exact import Line
from harness.stages.data import NORMALISED


@attrs.frozen(repr=False)
class Rows:
    standardised: Sequence[Sequence[int]]
    """Not yet saturated."""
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
    source, document = with_names(as_table(data), as_names(columns)), as_document(units)
    given = None if document is None else GivenUnits.read(document)
    if not deployed.interface.is_pixels:
        return _measured(deployed.interface, source, given, assume_units, raw)
    if raw is not None:
        raise HarnessError("--raw: the bundle is for pixels, which have no units")
    if given:
        raise HarnessError(f"{given.origin}: the bundle is for pixels, which have no units")
    pixels = read_for_model(source, deployed.graph.input_size)
    rows = [list(map(NORMALISED.__getitem__, it)) for it in pixels.rows]
    series = [Series(it, Line()) for it in zip(*pixels.rows, strict=True)]
    return Rows(rows, pixels.numbers, pixels.empty, series)


def _measured(
    interface: Interface,
    source: Path | Frame,
    units: GivenUnits | None,
    assume_units: bool,
    raw: Raw | None,
) -> Rows:
    sensors = [] if raw is None else read_sensors(raw, interface.inputs)
    names = [it.name for it in interface.inputs]
    if isinstance(source, Frame) and not source.is_named:
        source = _named(source, names)
    whole = read_sheet(source, names).with_units(units, [interface.label.name])
    pairs = [(whole.find_input(it), it) for it in interface.inputs]
    headings = [heading for heading, _ in pairs]
    sheet = whole.without_empty_rows(headings).with_plain_numbers(headings)
    warnings: tuple[str, ...] = ()
    if sensors:
        series, pairs, warnings = read_readings(sheet, pairs, sensors, assume_units)
    else:
        series = sheet.series(pairs)
    bare = listed(it.heading for it in sheet.bare(pairs))
    if bare and not assume_units:
        raise HarnessError(
            f"{source}: a column has no unit, where the model takes {bare}; put each unit in the "
            "header or in --units, or give --assume-units if the numbers are in those units"
        )
    warnings += (f"{source} gives no unit, so the bundle's is assumed: {bare}",) * bool(bare)
    empty = sorted(set(whole.rows) - set(sheet.rows))
    return Rows(
        list(zip(*interface.words(series), strict=True)),
        sheet.rows,
        empty,
        series,
        warnings,
        sensors,
    )


def _named(frame: Frame, names: Sequence[str]) -> Frame:
    """Name an array's columns, if their order cannot be in doubt.

    A trained bundle sorts its inputs by name, which need not be the order that the user knows.
    """
    distinct, width = set(names), len(frame.columns)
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
