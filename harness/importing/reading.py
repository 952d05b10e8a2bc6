"""Following a model from its inputs to its outputs, with the units that are declared for both."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TypedDict

import onnx
from google.protobuf.message import DecodeError

from harness.data.chain import Chain
from harness.data.columns import TASKS, Column
from harness.data.declared import GivenUnits
from harness.data.models import Compiled, Feed, GraphModel, ModelInput, Original, Scales
from harness.data.sheet import MAX_COLUMNS
from harness.data.units import registry
from harness.errors import HarnessError
from harness.fixed.exact import Line
from harness.importing.chains import chain_of
from harness.importing.endings import Ending
from harness.importing.precision import needs_fine_inputs
from harness.importing.rows import RowModel, for_one_row
from harness.ops.base import require
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.frontends.onnx.declarations import Channels, Declarations, Declared, declarations
from unitsentinel.frontends.onnx.files import ModelFile, read_model, tensors_of
from unitsentinel.frontends.saved import units_path
from unitsentinel.units.unit import Unit


class _Shared(TypedDict):
    origin: str
    sources: Sequence[ModelInput]
    output_unit: Unit | None
    task: str | None
    classes: tuple[str, ...] | None


def read_original(
    source: Path | bytes,
    units: GivenUnits | None,
    most: int,
    row_shape: Sequence[int] | None,
    *,
    may_be_chain: bool,
) -> tuple[Original, bool]:
    """Read a model of up to `most` weights. Also return whether the `units` are the table's."""
    try:
        model = read_model(source if isinstance(source, Path) else _parsed(source))
        is_for_columns = not (units and _names_tensors(units.document, model.proto.graph))
        given = units and units.given
        if units and is_for_columns:  # It must not be reported as a misnamed file of the model's.
            given = None if model.path and units_path(model.path).exists() else {}
        declared = declarations(model, given, registry())
        with _about(model):
            size = sum(abs(math.prod(it.dims)) for it in tensors_of(model.proto))
            require(size <= most, f"{size:,} weights: over the limit of {most:,}")
            return _original(*for_one_row(model, row_shape), declared, may_be_chain), is_for_columns
    except UnitSentinelError as error:
        raise HarnessError(str(error)) from None


@contextlib.contextmanager
def _about(model: ModelFile) -> Iterator[None]:
    try:
        yield
    except HarnessError as error:
        raise HarnessError(f"{model}: {error}") from None


def _parsed(data: bytes) -> onnx.ModelProto:
    try:
        return onnx.load_model_from_string(data)
    except DecodeError:
        raise HarnessError("the model: not an ONNX model, or a damaged one") from None


def _names_tensors(document: object, graph: onnx.GraphProto) -> bool:
    if not isinstance(document, dict):
        return False
    sections = [it for it in document.values() if isinstance(it, dict)]
    entries = [entry for section in sections for entry in section.items()]
    tensors = {it.name for it in (*graph.input, *graph.output, *graph.initializer)}
    return any(isinstance(unit, list) for _, unit in entries) or (
        bool(entries) and all(name in tensors for name, _ in entries)
    )


def _original(
    reader: RowModel, ending: Ending, declared: Declarations, may_be_chain: bool
) -> Original:
    ending.settle()
    sources, uses = list(_sources(reader, ending, declared)), ending.builder.inputs.sources
    # A chain's table is read as numbers alone, and column by column.
    is_small = may_be_chain and len(sources) <= MAX_COLUMNS
    chain = chain_of(ending.builder, ending.outputs.values()) if is_small else None
    outputs = [declared.outputs.get(it) for it in ending.outputs]
    units = {it for each in outputs for it in (each if isinstance(each, tuple) else [each])}
    if chain:
        units = {next(filter(None, (_unit_at(it, 0) for it in outputs)), None)}
    common = _Shared(
        origin=str(reader.model),
        sources=sources,
        output_unit=units.pop() if len(units) == 1 else None,
        task=TASKS[0] if ending.is_classifier else None,
        classes=ending.classes(),
    )
    if chain:
        (feeds, layers, line), cancels = chain, ending.builder.cancels_offset
        return Chain(**common, feeds=feeds, layers=layers, output_line=line, cancels_offset=cancels)

    def compile_for(has_classes: bool, scales: Scales) -> Compiled:
        with _about(reader.model):
            return (ending if scales == Scales() else reader.read(scales)).compiled(
                has_classes=has_classes
            )

    feeds = [Feed(at, uses[at].line or uses[at].scaler) for at in range(len(sources))]
    shape = reader.inputs[0].row_shape if len(reader.inputs) == 1 else (len(sources),)
    return GraphModel(
        **common,
        feeds=feeds,
        output_line=Line(),
        shape=shape,
        scores=ending.width,
        compile=compile_for,
        needs_fine_inputs=needs_fine_inputs(ending.numbers()),
    )


def _sources(reader: RowModel, ending: Ending, declared: Declarations) -> Iterator[ModelInput]:
    """Yield one for each column. Equal ones in a row are the same object, as an image has many."""
    uses, last = map(ending.builder.inputs.sources.__getitem__, itertools.count()), None
    for port in reader.inputs:
        is_in_grid, units = len(port.row_shape) > 1, declared.inputs.get(port.name)
        for at, use in zip(range(math.prod(port.shape)), uses, strict=False):
            may_be_missing = use.may_be_missing and None not in use.fills and len(use.fills) < 2
            column = Column(
                port.name,
                _unit_at(
                    units, at // math.prod(port.shape[2:]) if isinstance(units, Channels) else at
                ),
                has_key=use.has_key,
                fill=next(iter(use.fills), Fraction(0)) if may_be_missing else None,
                categories=tuple(use.categories) if port.kind == "text" else None,
                is_closed=use.is_closed and port.kind == "text",
            )
            source = ModelInput(column, port.kind == "whole", bool(use.fills), is_in_grid)
            yield (last := last if last is not None and source == last else source)


def _unit_at(declared: Declared | None, at: int) -> Unit | None:
    return declared[at % len(declared)] if isinstance(declared, tuple) else declared
