"""Following a model from its inputs to its outputs, with the units that are declared for both."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from harness.data.cells import class_names
from harness.data.columns import TASKS
from harness.data.declared import GivenUnits
from harness.data.dense import Dense, Feed, ModelInput
from harness.data.headings import check_text
from harness.data.sheet import MAX_COLUMNS
from harness.data.units import registry
from harness.errors import HarnessError
from harness.importing.chain_values import Call, Choice, Constant, Rows, Value, require
from harness.importing.operators import REALS, RULES, WHOLES
from unitsentinel.base.errors import UnitSentinelError, quote
from unitsentinel.frontends.onnx import units_path
from unitsentinel.frontends.onnx.declarations import Declarations, Declared, declarations, shape_of
from unitsentinel.frontends.onnx.files import ModelFile, read_model, tensors_of
from unitsentinel.units.unit import Unit

MAX_NODES = 10_000


def read_dense(source: Path | bytes, units: GivenUnits | None, most: int) -> tuple[Dense, bool]:
    """Read a model. Also return whether the `units` are the table's instead."""
    try:
        model = read_model(source if isinstance(source, Path) else _parsed(source))
        is_for_columns = not (units and _names_tensors(units.document, model.proto.graph))
        given = units and units.given
        if units and is_for_columns:  # It must not be reported as a misnamed file of the model's.
            given = None if model.path and units_path(model.path).exists() else {}
        declared = declarations(model, given, registry())
        try:
            return _Reader(model, declared, most).dense(), is_for_columns
        except HarnessError as error:
            raise HarnessError(f"{model}: {error}") from None
    except UnitSentinelError as error:
        raise HarnessError(str(error)) from None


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


class _Reader:
    def __init__(self, model: ModelFile, declared: Declarations, most: int) -> None:
        self._model, self._declared, self._graph = model, declared, model.proto.graph
        size = sum(abs(math.prod(it.dims)) for it in tensors_of(model.proto))
        require(size <= most, f"{size:,} weights: over the limit of {most:,}")
        require(len(self._graph.node) <= MAX_NODES, f"over the limit of {MAX_NODES:,} nodes")
        self._sources: list[ModelInput] = []
        self._values: dict[str, Value] = {
            it.name: Constant(it.name, model.array(it)) for it in self._graph.initializer
        }

    def dense(self) -> Dense:
        for port in self._graph.input:
            if port.name not in self._values:
                self._values[port.name] = self._input(port)
        used = {it.name for it in self._graph.output}.union(*(it.input for it in self._graph.node))
        for node in self._graph.node:
            self._values |= self._outputs(node, used)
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
        fed = [it.source for it in rows.feeds]
        require(len(set(fed)) == len(fed), "it feeds a column to its first layer twice")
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
        self._sources += [
            ModelInput(port.name, _unit_at(declared, at), kind in WHOLES) for at in range(width)
        ]
        feeds = tuple(map(Feed, range(first, first + width)))
        return Rows(feeds, rank, shape[0], is_whole=kind in WHOLES)

    def _outputs(self, node: onnx.NodeProto, used: set[str]) -> dict[str, Value]:
        """A rule gives a node's first output. No other may be used, unless the rule gives it."""
        found = self._apply(node)
        values = found if isinstance(found, tuple) else (found,)
        if extra := next((it for it in node.output[len(values) :] if it and it in used), None):
            raise HarnessError(
                f"node {quote(node.name or extra)} ({node.op_type}): its output {quote(extra)} "
                "is not supported; export the model without it"
            )
        return dict(zip(node.output, values, strict=False))

    def _apply(self, node: onnx.NodeProto) -> Value | tuple[Value, ...]:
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
    named = [_class_names(it.classes) for it in choices if it.classes]
    if not named:
        return None
    names = named[0]
    require(all(it == names for it in named), "its outputs do not name the same classes")
    require(len(set(names)) == len(names) == count, f"it does not name {count} different classes")
    for name in names:
        check_text(name, "a class")
    return tuple(names)


def _class_names(classes: Sequence[object]) -> list[str]:
    texts = [it.decode(errors="replace") if isinstance(it, bytes) else str(it) for it in classes]
    return class_names(texts)
