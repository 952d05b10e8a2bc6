"""The model's nodes in one list, with local functions written out, and what a person calls each."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs
import onnx

from harness.ir.graph import MAX_NODES
from harness.ops.base import require
from unitsentinel.base.errors import quote
from unitsentinel.frontends.onnx import schemas
from unitsentinel.frontends.onnx.files import node_count
from unitsentinel.frontends.onnx.nodes import bound_node, module_of

MOST_DEPTH = 32


@attrs.frozen(eq=False)
class Layer:
    node: onnx.NodeProto
    opsets: Mapping[str, int]
    inputs: Sequence[str]
    outputs: Sequence[str]
    caller: onnx.NodeProto | None = None
    """The node of the main graph that calls the function which this is part of."""

    @property
    def label(self) -> str:
        """Its module in PyTorch or its layer in Keras, or else its node, and then its operator."""
        node = self.caller or self.node
        kinds = dict.fromkeys(filter(None, (_class_of(node), node.op_type, self.node.op_type)))
        if module := module_of(node) or _keras_layer(str(node.name)):
            return f"layer {quote(module)} ({', '.join(map(_plain, kinds))})"
        name = node.name or next(iter(node.output), "")
        return f"node {quote(name)} ({', '.join(map(_plain, kinds))})"


def layers_of(model: onnx.ModelProto) -> list[Layer]:
    """Return the nodes that the outputs depend on, in order."""
    require(node_count(model, MOST_DEPTH) <= MAX_NODES, f"over the limit of {MAX_NODES:,} nodes")
    functions = {(it.domain, it.name, it.overload): it for it in model.functions}
    serial = itertools.count()

    def inlined(layers: Iterable[Layer], depth: int) -> Iterator[Layer]:
        require(depth <= MOST_DEPTH, f"its functions call each other more than {MOST_DEPTH} deep")
        for layer in layers:
            node = layer.node
            if function := functions.get((node.domain, node.op_type, node.overload)):
                yield from inlined(_body(layer, function, f"\0{next(serial)} "), depth + 1)
            else:
                yield layer

    opsets = schemas.opsets(model.opset_import)
    top = (Layer(it, opsets, it.input, it.output) for it in model.graph.node)
    needed, kept = {it.name for it in model.graph.output}, []
    for layer in reversed(list(inlined(top, 0))):
        if not needed.isdisjoint(layer.outputs):
            needed.update(filter(None, layer.inputs))
            kept.append(layer)
    return kept[::-1]


def _body(call: Layer, function: onnx.FunctionProto, prefix: str) -> Iterator[Layer]:
    """Yield the function's nodes. The `prefix` keeps its own tensors apart from all others."""
    names = {name: it for name, it in zip(function.input, call.inputs, strict=False) if it}
    given = {it.name: it for it in (*function.attribute_proto, *call.node.attribute)}
    omitted, caller = set(function.input) - names.keys(), call.caller or call.node
    opsets = {**call.opsets, **schemas.opsets(function.opset_import)}

    def renamed(tensors: Iterable[str]) -> list[str]:
        return [it and names.get(it, prefix + it) for it in tensors]

    for node in (bound_node(it, given, omitted) for it in function.node):
        yield Layer(node, opsets, renamed(node.input), renamed(node.output), caller)
    for inner, outer in zip(renamed(function.output), call.outputs, strict=False):
        yield Layer(onnx.NodeProto(op_type="Identity"), opsets, [inner], [outer], caller)


def _class_of(node: onnx.NodeProto) -> str:
    """Return the class of the torch module, which the dynamo exporter records."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.class_hierarchy":
            return "".join(re.findall(r"torch\.nn\.[\w.]*\.(\w+)'", str(entry.value))[-1:])
    return ""


def _keras_layer(name: str) -> str:
    """Keras names a node as in `model/conv2d/BiasAdd`, and joins the names of fused ones."""
    parts = name.rpartition(";")[2].split("/")
    return parts[-2] if len(parts) > 2 and parts[0] else ""


def _plain(name: str) -> str:
    return name if str(name).isidentifier() and len(name) < 60 else quote(name)
