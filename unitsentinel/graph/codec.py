"""Reading graph documents."""

from pathlib import Path

from unitsentinel.canonical import DocumentError, expect, fields, loads, require_canonical, texts
from unitsentinel.errors import GraphError, quote
from unitsentinel.files import read_file
from unitsentinel.graph.model import MAX_BYTES, V1, V2, Graph, beyond_v1, check_size, encode_graph
from unitsentinel.graph.parts import Node, Value
from unitsentinel.settings import project_registry
from unitsentinel.units.registry import Registry

_ROOT = frozenset({"graph_id", "inputs", "nodes", "outputs", "schema", "values"})
_NODE = frozenset({"attributes", "inputs", "node_id", "operation", "output"})
_UNIT_KEY = {V1: "unit_id", V2: "unit"}
_VALUE = {key: frozenset({"dtype", "shape", key, "value_id"}) for key in _UNIT_KEY.values()}


def decode_graph(data: bytes, *, registry: Registry | None = None) -> Graph:
    """Read a graph from its canonical bytes, and from no other spelling of them."""
    if not isinstance(data, bytes | bytearray):
        raise GraphError(f"a graph document is bytes, not {type(data).__name__}")
    return _decode(data, registry or project_registry(), canonical=True)


def read_graph(path: Path, registry: Registry, *, canonical: bool) -> Graph:
    """Read a graph file. Unless `canonical`, its layout and the order of its values are free."""
    data = read_file(path, MAX_BYTES)
    try:
        return _decode(data, registry, canonical=canonical)
    except GraphError as error:
        raise GraphError(f"{path}: {error}") from None


def _decode(data: bytes, registry: Registry, *, canonical: bool) -> Graph:
    try:
        graph = _graph(loads(data, MAX_BYTES), registry)
        if canonical:
            require_canonical(data, encode_graph(graph))
    except DocumentError as error:
        raise GraphError(str(error)) from None
    return graph


def _graph(document: object, registry: Registry) -> Graph:
    schema = expect(expect(document, dict, "top level").get("schema"), str, "schema")
    if schema not in _UNIT_KEY:
        raise DocumentError(f"schema: expected {V1!r} or {V2!r}, found {quote(schema)}")
    root = fields(document, _ROOT, "top level")
    values, nodes = expect(root["values"], list, "values"), expect(root["nodes"], list, "nodes")
    check_size(len(nodes), len(values))
    unit_key = _UNIT_KEY[schema]
    # Replacing each object as it is read keeps only one copy of a large graph in memory.
    for place, items, read in (("values", values, _value), ("nodes", nodes, _node)):
        for index, item in enumerate(items):
            try:
                items[index] = read(item, unit_key)
            except DocumentError as error:
                raise DocumentError(f"{place}[{index}]{error}") from None
    graph = Graph(
        expect(root["graph_id"], str, "graph_id"),
        texts(root["inputs"], "inputs"),
        texts(root["outputs"], "outputs"),
        values,
        tuple(nodes),
        registry,
    )
    if schema == V1 and (fault := beyond_v1(graph)):
        raise DocumentError(f"{fault}; {V2} allows this")
    return graph


def _value(item: object, unit_key: str) -> Value:
    found = fields(item, _VALUE[unit_key], "")
    unit = found[unit_key]
    return Value(
        expect(found["value_id"], str, ".value_id"),
        None if unit is None else expect(unit, str, f".{unit_key}"),
        expect(found["dtype"], str, ".dtype"),
        tuple(expect(found["shape"], list, ".shape")),
    )


def _node(item: object, unit_key: str) -> Node:
    found = fields(item, _NODE, "")
    operation = expect(found["operation"], str, ".operation")
    attributes = expect(found["attributes"], dict, ".attributes")
    if operation == "convert":
        target = fields(attributes, {unit_key}, ".attributes")[unit_key]
        attributes = {"unit": expect(target, str, f".attributes.{unit_key}")}
    return Node(
        expect(found["node_id"], str, ".node_id"),
        operation,
        texts(found["inputs"], ".inputs"),
        expect(found["output"], str, ".output"),
        tuple(map(_attribute, sorted(attributes.items()))) if attributes else (),
    )


def _attribute(pair: tuple[str, object]) -> tuple[str, str | tuple[str, ...]]:
    name, content = pair
    place = f".attributes[{quote(name)}]"
    return name, texts(content, place) if name == "weights" else expect(content, str, place)
