"""Following a model from its inputs to its outputs, and gathering every reason to refuse it."""

import contextlib
import math
from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import onnx
from onnx import TensorProto

from harness.data.models import Scales
from harness.errors import HarnessError
from harness.importing.builder import Builder
from harness.importing.calls import Call, Context, Outputs
from harness.importing.layers import Layer, layers_of
from harness.importing.readers.table import readers_of
from harness.importing.values import ColumnFeed, Columns, Constant, Kind, Shape, Tensor, Value
from harness.ir.graph import checked_size
from harness.ops.base import require
from harness.ops.literal import Literal
from unitsentinel.base.errors import quote
from unitsentinel.frontends.onnx import schemas
from unitsentinel.frontends.onnx.files import ModelFile

_MOST_NAMED = 20
_ONNX_ERRORS = (onnx.checker.ValidationError, onnx.shape_inference.InferenceError)
_KINDS: dict[int, Kind] = {
    TensorProto.FLOAT: "float",
    TensorProto.DOUBLE: "double",
    TensorProto.STRING: "text",
    **dict.fromkeys((TensorProto.INT8, TensorProto.UINT8, TensorProto.INT16), "whole"),
    **dict.fromkeys((TensorProto.UINT16, TensorProto.INT32, TensorProto.INT64), "whole"),
}


@attrs.frozen
class InputTensor:
    """An input of the model, in the shape that it is read for."""

    name: str
    shape: Shape
    kind: Kind

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def kind_of(port: onnx.ValueInfoProto) -> Kind:
    kind = port.type.tensor_type.elem_type
    require(
        kind in _KINDS, f"the input {quote(port.name)} is not of floats, doubles, integers or text"
    )
    return _KINDS[kind]


def walk(
    model: ModelFile,
    ports: Sequence[InputTensor],
    *,
    batch: int = 1,
    rows: int = 1,
    scales: Scales | None = None,
) -> tuple[Builder, dict[str, Value]]:
    """Return the graph that was built, and what each output of the model is.

    The input columns are numbered through the ports in order.
    """
    graph, first, scales = model.proto.graph, 0, scales or Scales()
    builder = Builder(checked_size(sum(it.size for it in ports)), scales)
    context = Context(model, builder, _dispatch, batch, rows)
    values: dict[str, Value | None] = {
        it.name: Constant(it.name, model.array(it)) for it in graph.initializer
    }
    for port in ports:
        feeds = [ColumnFeed(it, kind=port.kind) for it in range(first, first + port.size)]
        first += port.size
        values[port.name] = Columns(feeds, port.shape, port.kind)
    layers = layers_of(model.proto)
    used = {it.name for it in graph.output}.union(*(it.inputs for it in layers)) - {""}
    refusals: dict[str, dict[str, None]] = {}
    for at, layer in enumerate(layers):
        try:
            start = builder.count
            values |= _read(context, layer, values, [it in used for it in layer.outputs])
            result = values.get(name := next(iter(layer.outputs)))
            if isinstance(result, Tensor) and result.number >= start and not result.ranks:
                values[name] = rescaled = builder.rescaled(result, at)
                if result in context.origins:
                    context.origins[rescaled] = context.origins[result]
        except HarnessError as error:
            refusals.setdefault(str(error), {})[layer.label] = None
            values |= dict.fromkeys(layer.outputs) | _stand_ins(builder, layer, values)
    if refusals:
        raise HarnessError(_refusal(refusals))
    outputs = {it.name: value for it in graph.output if (value := values.get(it.name))}
    require(outputs.keys() == {it.name for it in graph.output}, "no node gives one of its outputs")
    return builder, outputs


def _read(
    context: Context, layer: Layer, values: Mapping[str, Value | None], wanted: Sequence[bool]
) -> Mapping[str, Value | None]:
    """Return a node's outputs. Those that follow from a refused node are None."""
    node = layer.node
    require(readers_of(node), "the operator is not supported")
    for name in filter(None, layer.inputs):
        require(name in values, f"it is malformed: nothing gives its input {quote(name)}")
    if any(it and values[it] is None for it in layer.inputs):
        return dict.fromkeys(layer.outputs)
    context.builder.label = layer.label
    inputs = [values[it] if it else None for it in layer.inputs]
    call = Call(context, node, layer.opsets.get(schemas.domain_of(node.domain), 0), inputs, wanted)
    try:
        with np.errstate(all="ignore"):
            result = _dispatch(call)
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        raise HarnessError("it is malformed") from None
    _require_defaults(call, layer)
    results = result if isinstance(result, Sequence) else [result]
    outputs = {name: it for name, it in zip(layer.outputs, results, strict=False) if name and it}
    for name, own, is_wanted in zip(layer.outputs, node.output, wanted, strict=False):
        fault = f"its output {quote(own)} is not supported; export the model without it"
        require(name in outputs or not is_wanted, fault)
    return outputs


def _stand_ins(
    builder: Builder, layer: Layer, values: Mapping[str, Value | None]
) -> dict[str, Value]:
    """Return zeros in the shapes of a refused node's outputs, so that later ones are read."""
    inputs = {
        name: values.get(it) for name, it in zip(layer.node.input, layer.inputs, strict=True) if it
    }
    schema = schemas.schema_of(layer.node, layer.opsets)
    if not (
        schema
        and all(inputs.values())
        and any(isinstance(it, Tensor | Columns) for it in inputs.values())
    ):
        return {}
    types, data, results = {}, {}, dict[str, Value]()
    with contextlib.suppress(HarnessError, ValueError, RuntimeError, *_ONNX_ERRORS):
        for name, value in inputs.items():
            if isinstance(value, Constant):
                data[name] = onnx.numpy_helper.from_array(value.array)
            kind = data[name].data_type if name in data else TensorProto.FLOAT
            types[name] = onnx.helper.make_tensor_type_proto(kind, value.shape if value else None)
        imports = [onnx.helper.make_opsetid(*it) for it in layer.opsets.items()]
        inferred = onnx.shape_inference.infer_node_outputs(
            schema, layer.node, types, data, None, imports
        )
        for name, own in zip(layer.outputs, layer.node.output, strict=True):
            tensor = inferred[own].tensor_type if own in inferred else None
            if tensor and tensor.elem_type == TensorProto.FLOAT and tensor.HasField("shape"):
                shape = [it.dim_value for it in tensor.shape.dim]
                zeros = Literal((0,) * checked_size(math.prod(shape)))
                results[name] = builder.emit(zeros, [], shape)
    return results


def _dispatch(call: Call) -> Outputs:
    for reader in readers_of(call.node):
        if (result := reader(call)) is not None:
            if isinstance(result, Tensor) and result not in call.inputs:
                call.context.origins.setdefault(result, call)
            return result
    raise HarnessError(f"{call.operator} is not supported on these inputs")


def _require_defaults(call: Call, layer: Layer) -> None:
    """An attribute that no reader looked at might change what the node computes."""
    for attribute in call.node.attribute:
        if attribute.name not in call.seen:
            schema, read = (
                schemas.schema_of(call.node, layer.opsets),
                onnx.helper.get_attribute_value,
            )
            known = schema.attributes.get(attribute.name) if schema else None
            is_default = known and attribute.type and read(known.default_value) == read(attribute)
            require(is_default, f"its attribute {quote(attribute.name)} is not supported")


def _refusal(refusals: Mapping[str, Mapping[str, None]]) -> str:
    lines = []
    for reason, labels in refusals.items():
        more = f" and {len(labels) - _MOST_NAMED:,} more" if len(labels) > _MOST_NAMED else ""
        lines.append(f"{', '.join(list(labels)[:_MOST_NAMED])}{more}: {reason}")
    more = f". And {len(lines) - _MOST_NAMED:,} more" if len(lines) > _MOST_NAMED else ""
    return ". ".join(lines[:_MOST_NAMED]) + more
