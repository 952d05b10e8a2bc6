"""Reading graph documents, and saying what is wrong with one that cannot be read."""

from collections.abc import Iterable
from pathlib import Path
from types import NoneType
from typing import cast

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
from unitsentinel.base.memory import collector_paused, refused_without_memory
from unitsentinel.base.strict_json import DocumentError, check_length, has_few_items, loads
from unitsentinel.graph.model import (
    MAX_BYTES,
    UNIT_KEYS,
    V1,
    V2,
    Graph,
    beyond_v1,
    check_size,
    encode_graph,
    keep_encoding,
)
from unitsentinel.graph.parts import Attributes, Node, Value, from_rows
from unitsentinel.graph.scanning import Parts, scan
from unitsentinel.units.registry import Registry
from unitsentinel.units.settings import chosen_registry

_FEW_BYTES = 2**24
_ROOT = frozenset({"graph_id", "inputs", "nodes", "outputs", "schema", "values"})
_NODE: Columns = {
    "node_id": TEXT,
    "operation": TEXT,
    "inputs": [str],
    "output": TEXT,
    "attributes": (dict,),
}


def decode_graph(data: bytes, *, registry: Registry | None = None) -> Graph:
    """Read a graph from its canonical bytes, and from no other spelling of them."""
    if not isinstance(data, bytes | bytearray):
        raise GraphError(f"a graph document is bytes, not {type(data).__name__}")
    return _decode(bytes(data), chosen_registry(registry), canonical=True)


def read_graph(path: Path, registry: Registry, *, canonical: bool) -> Graph:
    """Read a graph file. Unless `canonical`, its layout and the order of its values are free."""
    data = read_file(path, MAX_BYTES)
    try:
        return _decode(data, registry, canonical=canonical)
    except GraphError as error:
        raise GraphError(f"{path}: {error}") from None


@collector_paused()
@refused_without_memory(GraphError)
def _decode(data: bytes, registry: Registry, *, canonical: bool) -> Graph:
    try:
        check_length(data, MAX_BYTES)
        # These keys are counted first, as so many objects might not fit in memory.
        if len(data) > _FEW_BYTES:
            check_size(data.count(b'"node_id":'), data.count(b'"value_id":'))
        scanned = scan(data) if has_few_items(data) else None
        parts = scanned or _parts(loads(data))
        graph = Graph(
            parts.graph_id, parts.inputs, parts.outputs, parts.values, parts.nodes, registry
        )
        if parts.schema == V1 and (fault := beyond_v1(graph)):
            raise DocumentError(f"{fault}; {V2} allows this")
        if scanned and (graph.schema, graph.values) == (parts.schema, parts.values):
            keep_encoding(graph, data)
        elif canonical:
            require_canonical(data, encode_graph(graph))
    except DocumentError as error:
        raise GraphError(str(error)) from None
    return graph


def _parts(document: object) -> Parts:
    if "schema" not in (root := expect(document, dict, "top level")):
        raise DocumentError(f"top level: missing field 'schema', which is {V1!r} or {V2!r}")
    schema = expect(root["schema"], str, "schema")
    if schema not in UNIT_KEYS:
        raise DocumentError(f"schema: expected {V1!r} or {V2!r}, found {quote(schema)}")
    fields(root, _ROOT, "top level")
    values, nodes = expect(root["values"], list, "values"), expect(root["nodes"], list, "nodes")
    check_size(len(nodes), len(values))
    unit_key = UNIT_KEYS[schema]
    return Parts(
        schema,
        expect(root["graph_id"], str, "graph_id"),
        texts(root["inputs"], "inputs"),
        texts(root["outputs"], "outputs"),
        _values(values, unit_key),
        _nodes(nodes, unit_key),
    )


def _values(items: list[object], unit_key: str) -> tuple[Value, ...]:
    types: Columns = {
        "value_id": TEXT,
        unit_key: (str, NoneType),
        "dtype": TEXT,
        "shape": [int, str],
    }
    ids, units, dtypes, shapes = columns(items, types, "values")
    return from_rows(Value, zip(ids, units, dtypes, _tuples(shapes), strict=True))


def _nodes(items: list[object], unit_key: str) -> tuple[Node, ...]:
    ids, operations, inputs, outputs, attributes = columns(items, _NODE, "nodes")
    usages = cast(
        "Iterable[tuple[dict[str, object], str]]", zip(attributes, operations, strict=True)
    )
    pairs = [
        _attributes(record, operation, unit_key, f"nodes[{index}].attributes")
        if record or operation == "convert"
        else ()
        for index, (record, operation) in enumerate(usages)
    ]
    return from_rows(Node, zip(ids, operations, _tuples(inputs), outputs, pairs, strict=True))


def _tuples(lists: list[object]) -> Iterable[tuple[object, ...]]:
    return map(tuple, cast("list[list[object]]", lists))


def _attributes(record: dict[str, object], operation: str, unit_key: str, place: str) -> Attributes:
    if operation == "convert":
        target = fields(record, {unit_key}, place)[unit_key]
        return (("unit", expect(target, str, f"{place}.{unit_key}")),)
    return tuple(
        (name, _attribute(name, content, f"{place}[{quote(name)}]"))
        for name, content in sorted(record.items())
    )


def _attribute(name: str, content: object, place: str) -> str | tuple[str, ...]:
    if name == "weights":
        return texts(content, place)
    if type(content) in (int, float):
        raise DocumentError(f'{place}: write a number as text, such as "2" or "1/2"')
    return expect(content, str, place)
