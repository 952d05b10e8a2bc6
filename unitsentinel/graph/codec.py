"""Reading graph documents."""

from pathlib import Path
from types import NoneType

from unitsentinel.base.canonical import (
    TEXT,
    Columns,
    columns,
    expect,
    fields,
    require_canonical,
    texts,
)
from unitsentinel.base.errors import GraphError, quote
from unitsentinel.base.files import read_file
from unitsentinel.base.memory import collector_paused
from unitsentinel.base.strict_json import DocumentError, loads
from unitsentinel.graph.model import MAX_BYTES, V1, V2, Graph, beyond_v1, check_size, encode_graph
from unitsentinel.graph.parts import Node, Value
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import chosen_registry

_ROOT = frozenset({"graph_id", "inputs", "nodes", "outputs", "schema", "values"})
_NODE: Columns = {
    "node_id": TEXT,
    "operation": TEXT,
    "inputs": [str],
    "output": TEXT,
    "attributes": (dict,),
}
_UNIT_KEY = {V1: "unit_id", V2: "unit"}


def decode_graph(data: bytes, *, registry: Registry | None = None) -> Graph:
    """Read a graph from its canonical bytes, and from no other spelling of them."""
    if not isinstance(data, bytes | bytearray):
        raise GraphError(f"a graph document is bytes, not {type(data).__name__}")
    return _decode(data, chosen_registry(registry), canonical=True)


def read_graph(path: Path, registry: Registry, *, canonical: bool) -> Graph:
    """Read a graph file. Unless `canonical`, its layout and the order of its values are free."""
    data = read_file(path, MAX_BYTES)
    try:
        return _decode(data, registry, canonical=canonical)
    except GraphError as error:
        raise GraphError(f"{path}: {error}") from None


@collector_paused()
def _decode(data: bytes, registry: Registry, *, canonical: bool) -> Graph:
    try:
        graph = _graph(loads(data, MAX_BYTES), registry)
        if canonical:
            require_canonical(data, encode_graph(graph))
    except DocumentError as error:
        raise GraphError(str(error)) from None
    return graph


def _graph(document: object, registry: Registry) -> Graph:
    if "schema" not in (root := expect(document, dict, "top level")):
        raise DocumentError(f"top level: missing field 'schema', which is {V1!r} or {V2!r}")
    schema = expect(root["schema"], str, "schema")
    if schema not in _UNIT_KEY:
        raise DocumentError(f"schema: expected {V1!r} or {V2!r}, found {quote(schema)}")
    fields(root, _ROOT, "top level")
    values, nodes = expect(root["values"], list, "values"), expect(root["nodes"], list, "nodes")
    check_size(len(nodes), len(values))
    unit_key = _UNIT_KEY[schema]
    graph = Graph(
        expect(root["graph_id"], str, "graph_id"),
        texts(root["inputs"], "inputs"),
        texts(root["outputs"], "outputs"),
        _values(values, unit_key),
        _nodes(nodes, unit_key),
        registry,
    )
    if schema == V1 and (fault := beyond_v1(graph)):
        raise DocumentError(f"{fault}; {V2} allows this")
    return graph


def _values(items: list[object], unit_key: str) -> list[Value]:
    types: Columns = {
        "value_id": TEXT,
        unit_key: (str, NoneType),
        "dtype": TEXT,
        "shape": [int, str],
    }
    ids, units, dtypes, shapes = columns(items, types, "values")
    return list(map(Value, ids, units, dtypes, map(tuple, shapes)))


def _nodes(items: list[object], unit_key: str) -> tuple[Node, ...]:
    ids, operations, inputs, outputs, attributes = columns(items, _NODE, "nodes")
    pairs = [
        _attributes(found, operation, unit_key, f"nodes[{index}].attributes")
        if found or operation == "convert"
        else ()
        for index, (found, operation) in enumerate(zip(attributes, operations, strict=True))
    ]
    return tuple(map(Node, ids, operations, map(tuple, inputs), outputs, pairs))


def _attributes(
    found: dict[str, object], operation: str, unit_key: str, place: str
) -> tuple[tuple[str, str | tuple[str, ...]], ...]:
    if operation == "convert":
        target = fields(found, {unit_key}, place)[unit_key]
        return (("unit", expect(target, str, f"{place}.{unit_key}")),)
    return tuple(
        (name, _attribute(name, content, f"{place}[{quote(name)}]"))
        for name, content in sorted(found.items())
    )


def _attribute(name: str, content: object, place: str) -> str | tuple[str, ...]:
    if name == "weights":
        return texts(content, place)
    if type(content) in (int, float):
        raise DocumentError(f'{place}: write a number as text, such as "2" or "1/2"')
    return expect(content, str, place)
