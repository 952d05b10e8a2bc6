"""What the `onnx` package knows of an operator: its schema, and the types that it gives."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsInt, TypeAlias

import onnx
from onnx.defs import OpSchema

from unitsentinel.frontends.onnx.tensors import ANY, Shape, Tensor

MOST_AXES = 24
_MOST_GIVEN = 2 * MOST_AXES
"""Entries of a constant input from which a shape may follow."""


TensorType: TypeAlias = tuple[int, Shape | None]
"""An element type and a shape, which are 0 and None where they are not known."""


def domain_of(written: str) -> str:
    return "" if written == "ai.onnx" else written


def opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    """Return the version of each domain. One that is listed twice has the later version."""
    return dict(sorted((str(domain_of(it.domain)), it.version) for it in imports))


def schema_of(node: onnx.NodeProto, versions: Mapping[str, int]) -> OpSchema | None:
    domain = str(domain_of(node.domain))
    return _schema(str(node.op_type), versions.get(domain, 0), domain)


@functools.lru_cache(maxsize=1024)
def _schema(operator: str, version: int, domain: str) -> OpSchema | None:
    """Look up a schema. An opset newer than the `onnx` package may have changed any operator."""
    newest = onnx.defs.onnx_ml_opset_version() if domain else onnx.defs.onnx_opset_version()
    is_known = 0 < version <= newest and onnx.defs.has(operator, version, domain)
    return onnx.defs.get_schema(operator, version, domain) if is_known else None


def inferred(
    node: onnx.NodeProto,
    schema: OpSchema,
    inputs: Sequence[Tensor | None],
    versions: Mapping[str, int],
) -> list[TensorType]:
    """Return the type of each output. A node that breaks its schema raises `ValidationError`."""
    given = {name: it for name, it in zip(node.input, inputs, strict=True) if it}
    outputs: Mapping[str, onnx.TypeProto] | None = None
    if all(it.element_type and not it.parts for it in given.values()) and schema.name != "If":
        types = {name: _type(it.element_type, it.shape) for name, it in given.items()}
        data = {name: proto for name, it in given.items() if (proto := _data(schema, it))}
        imports = [onnx.helper.make_opsetid(*it) for it in versions.items()]
        try:
            outputs = onnx.shape_inference.infer_node_outputs(
                schema, node, types, data, None, imports
            )
        except (
            onnx.checker.ValidationError,
            onnx.shape_inference.InferenceError,
            ValueError,
            RuntimeError,
            TypeError,
        ):
            outputs = None
    if outputs is None:
        _check(node, schema)
    return [_read((outputs or {}).get(it)) for it in node.output]


def _check(node: onnx.NodeProto, schema: OpSchema) -> None:
    """Stand-in sizes may make inference fail for a sound node, so its form alone is judged."""
    names = {it.name for it in node.attribute}
    faults = [
        f"it lacks the attribute {name!r}"
        for name, it in schema.attributes.items()
        if it.required and name not in names
    ]
    faults += [
        f"its attribute {it.name!r} does not fit the operator"
        for it in node.attribute
        if it.name not in schema.attributes or not _has_type(it, schema.attributes[it.name].type)
    ]
    if (
        not schema.min_input <= len(node.input) <= schema.max_input
        or "" in node.input[: schema.min_input][:1]
    ):
        faults.append(f"{schema.name} does not take these {len(node.input)} inputs")
    if not schema.min_output <= len(node.output) <= schema.max_output:
        faults.append(f"{schema.name} does not give {len(node.output)} outputs")
    if faults:
        raise onnx.checker.ValidationError(faults[0])


def _has_type(attribute: onnx.AttributeProto, kind: object) -> bool:
    """Return whether an attribute has a schema's `AttrType`, which the stubs do not make an int."""
    return isinstance(kind, SupportsInt) and int(kind) == attribute.type


@functools.lru_cache(maxsize=1024)
def _type(element_type: int, shape: Shape | None) -> onnx.TypeProto:
    return onnx.helper.make_tensor_type_proto(element_type, shape)


def _data(schema: OpSchema, tensor: Tensor) -> onnx.TensorProto | None:
    is_index = tensor.element_type in (onnx.TensorProto.INT64, onnx.TensorProto.INT32)
    if not (tensor.is_constant and (is_index or schema.name in ("Resize", "Upsample"))):
        return None
    if tensor.shape is None or len(tensor.shape) > 1 or sum(tensor.shape) > _MOST_GIVEN:
        return None
    return onnx.numpy_helper.from_array(tensor.spread())


def _read(proto: onnx.TypeProto | None) -> TensorType:
    if proto is None:
        return 0, None
    tensor = proto.tensor_type
    sizes = tuple(it.dim_value if it.HasField("dim_value") else ANY for it in tensor.shape.dim)
    is_known = tensor.HasField("shape") and len(sizes) <= MOST_AXES and min(sizes, default=0) >= 0
    return tensor.elem_type, sizes if is_known else None
