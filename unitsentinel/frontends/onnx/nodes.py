"""A node as one call of a local function sees it, and the module that it was exported from."""

from collections.abc import Mapping

import onnx


def bound_node(
    node: onnx.NodeProto, given: Mapping[str, onnx.AttributeProto], omitted: set[str]
) -> onnx.NodeProto:
    """Return a function's node with the attributes and the omitted inputs of one call."""
    bound = onnx.NodeProto()
    bound.CopyFrom(node)
    bound.input[:] = ["" if it in omitted else it for it in node.input]
    del bound.attribute[:]
    for attribute in node.attribute:
        if value := given.get(attribute.ref_attr_name) if attribute.ref_attr_name else attribute:
            bound.attribute.add().CopyFrom(value)
            bound.attribute[-1].name = attribute.name
        if attribute.HasField("g"):
            del bound.attribute[-1].g.node[:]
            bound.attribute[-1].g.node.extend(
                bound_node(it, given, omitted) for it in attribute.g.node
            )
    return bound


def module_of(node: onnx.NodeProto) -> str:
    """Return the torch module that a node was exported from, or else an empty string.

    The legacy exporter puts its path in the node's name, and dynamo puts it in the metadata.
    """
    for entry in node.metadata_props:
        if entry.key == "namespace":
            return "".join(it.partition(":")[0] for it in str(entry.value).split("/")[-2:-1])
    path: list[str] = []
    for part in str(node.name).split("/")[1:-1] if str(node.name).startswith("/") else ():
        # Each entry of a Sequential repeats its parent's name, as in `/mlp/mlp.2/Gemm`.
        path[len(path) - bool(path and part.startswith(f"{path[-1]}.")) :] = [part]
    return ".".join(path)
