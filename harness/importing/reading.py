"""Following a model from its inputs to its outputs, with the units that are declared for both."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from harness.columns import TASKS
from harness.errors import HarnessError
from harness.importing.operators import REALS, RULES, WHOLES
from harness.importing.values import Call, Choice, Constant, Rows, Value, require
from harness.inputs.dense import Dense, Feed
from harness.inputs.headings import check_text
from harness.inputs.sheet import MAX_COLUMNS, class_names
from unitsentinel.base.errors import UnitSentinelError, quote
from unitsentinel.frontends.onnx.declarations import Declarations, Declared, declarations, shape_of
from unitsentinel.frontends.onnx.files import ModelFile, read_model, tensors_of
from unitsentinel.units.settings import project_registry
from unitsentinel.units.unit import Unit

MAX_NODES = 10_000


def read_dense(path: Path, units: Path | None, document: object, most: int) -> tuple[Dense, bool]:
    """The network, and whether the units file, read as `document`, is for the table instead."""
    try:
        model = read_model(path)
        is_for_columns = not _names_tensors(document, model.proto.graph)
        declared = declarations(model, None if is_for_columns else units, project_registry())
        try:
            return _Reader(model, declared, most).dense(), is_for_columns
        except HarnessError as error:
            raise HarnessError(f"{path}: {error}") from None
    except UnitSentinelError as error:
        raise HarnessError(str(error)) from None


def _names_tensors(document: object, graph: onnx.GraphProto) -> bool:
    if not isinstance(document, dict):
        return False
    sections = [it for it in document.values() if isinstance(it, dict)]
    entries = [entry for section in sections for entry in section.items()]
    tensors = {it.name for it in (*graph.input, *graph.output, *graph.initializer)}
    return any(isinstance(unit, list) for _, unit in entries) or (
        bool(entries) and all(name in tensors for name, _ in entries)
    )


class _Reader:
    def __init__(self, model: ModelFile, declared: Declarations, most: int) -> None:
        self._model, self._declared, self._graph = model, declared, model.proto.graph
        size = sum(abs(math.prod(it.dims)) for it in tensors_of(model.proto))
        require(size <= most, f"{size:,} weights: over the limit of {most:,}")
        require(len(self._graph.node) <= MAX_NODES, f"over the limit of {MAX_NODES:,} nodes")
        self._sources: list[tuple[str, Unit | None]] = []
        self._values: dict[str, Value] = {
            it.name: Constant(it.name, model.array(it)) for it in self._graph.initializer
        }

    def dense(self) -> Dense:
        for port in self._graph.input:
            if port.name not in self._values:
                self._values[port.name] = self._input(port)
        for node in self._graph.node:
            self._values |= dict.fromkeys(node.output, self._apply(node))
        outputs = [self._values.get(it.name) for it in self._graph.output]
        choices = [it for it in outputs if isinstance(it, Choice)]
        rows, *others = (it.scores if isinstance(it, Choice) else it for it in outputs)
        if not (isinstance(rows, Rows) and rows.layers):
            raise HarnessError("its output does not come from a dense layer")
        require(
            all(
                isinstance(it, Rows) and (it.layers, it.line) == (rows.layers, rows.line)
                for it in others
            )
            and all(it.form != "complement" for it in choices),
            "its outputs are not all the result of one chain of layers",
        )
        used = [it.source for it in rows.feeds]
        require(len(set(used)) == len(used), "it feeds a column to its first layer twice")
        units = (self._declared.outputs.get(it.name) for it in self._graph.output)
        return Dense(
            origin=str(self._model),
            sources=self._sources,
            feeds=rows.feeds,
            layers=rows.layers,
            output_line=rows.line,
            output_unit=next(filter(None, (_unit_at(it, 0) for it in units)), None),
            task=TASKS[0] if choices else None,
            classes=_classes(choices, max(rows.width, 2)),
        )

    def _input(self, port: onnx.ValueInfoProto) -> Rows:
        shape, kind = shape_of(port) or [], port.type.tensor_type.elem_type
        name, rank, declared = quote(port.name), len(shape), self._declared.inputs.get(port.name)
        require(kind in REALS + WHOLES, f"the input {name} is not of floats, doubles or integers")
        if rank == 1:
            shape = [1, *shape] if shape[0] else [None, 1]
        width = math.prod(it or 0 for it in shape[1:]) if shape else 0
        first = len(self._sources)
        require(
            0 < width <= MAX_COLUMNS - first,
            f"the input {name} does not have a fixed number of columns, up to {MAX_COLUMNS:,}",
        )
        self._sources += [(port.name, _unit_at(declared, at)) for at in range(width)]
        feeds = tuple(map(Feed, range(first, first + width)))
        return Rows(feeds, rank, shape[0], is_whole=kind in WHOLES)

    def _apply(self, node: onnx.NodeProto) -> Value:
        operator = (
            node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
        )
        place = f"node {quote(node.name or next(iter(node.output), ''))}"
        if operator != "Constant" and operator not in RULES:
            raise HarnessError(
                f"{place}: the operator {quote(operator)} is not supported; a model is a scaler, "
                "then dense layers with ReLU, sigmoid or tanh"
            )
        try:
            call = Call(node, [self._values[it] if it else None for it in node.input])
            return self._constant(call) if operator == "Constant" else RULES[operator](call)
        except HarnessError as error:
            raise HarnessError(f"{place} ({node.op_type}): {error}") from None
        except (LookupError, TypeError, ValueError):
            raise HarnessError(f"{place} ({node.op_type}) is malformed") from None

    def _constant(self, call: Call) -> Constant:
        name, content = call.node.output[0], call.setting(call.node.attribute[0].name)
        is_tensor = isinstance(content, onnx.TensorProto)
        return Constant(name, self._model.array(content) if is_tensor else np.array(content))


def _unit_at(declared: Declared | None, at: int) -> Unit | None:
    return declared[at % len(declared)] if isinstance(declared, tuple) else declared


def _classes(choices: Sequence[Choice], count: int) -> tuple[str, ...] | None:
    named = next((it.classes for it in choices if it.classes), None)
    if named is None:
        return None
    names = class_names(
        [it.decode(errors="replace") if isinstance(it, bytes) else str(it) for it in named]
    )
    require(len(set(names)) == len(names) == count, f"it does not name {count} different classes")
    for name in names:
        check_text(name, "a class")
    return tuple(names)
