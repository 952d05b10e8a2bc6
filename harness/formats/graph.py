"""`model.graph`: a graph's nodes, each as its operator's name, its inputs and its fields."""

import struct
from collections.abc import Callable, Sequence

import attrs

from harness.errors import HarnessError, StageError
from harness.formats.binary import Reader, header
from harness.hashing import u32
from harness.ir.graph import MAX_NODES, Graph, Node
from harness.ops.base import Words
from harness.ops.table import OPERATORS

NAME = "model.graph"

_MAGIC = b"CHMG"


def to_bytes(graph: Graph) -> bytes:
    parts = [header(_MAGIC), _field(graph.inputs), u32(len(graph.nodes))]
    for node in graph.nodes:
        fields = attrs.astuple(node.operator, recurse=False)
        parts += [_field(node.operator.name), _field(node.inputs), *map(_field, fields)]
    return b"".join((*parts, _field(graph.outputs)))


def from_bytes(data: bytes) -> Graph:
    reader = Reader(NAME, data, _MAGIC)
    inputs, count = _words(reader), reader.u32()
    reader.require(count <= MAX_NODES, f"over the limit of {MAX_NODES:,} nodes")
    nodes, outputs = tuple(_node(reader) for _ in range(count)), _words(reader)
    reader.finish()
    try:
        return Graph(inputs, nodes, outputs)
    except HarnessError as error:
        raise StageError(f"{NAME}: {error}") from None


def _field(value: int | str | Sequence[int]) -> bytes:
    if isinstance(value, int):
        return struct.pack("<i", value)
    if isinstance(value, str):
        return u32(len(value)) + value.encode("ascii")
    return struct.pack(f"<I{len(value)}i", len(value), *value)


def _node(reader: Reader) -> Node:
    name = _text(reader)
    reader.require(name in OPERATORS, f"the operator {name[:40]!r} is unknown to this release")
    kind, inputs = OPERATORS[name], _words(reader)
    return Node(kind(*(_READERS[it.type](reader) for it in attrs.fields(kind))), inputs)


def _number(reader: Reader) -> int:
    return reader.words(1, "i")[0]


def _truth(reader: Reader) -> bool:
    number = reader.u32()
    reader.require(number < 2, "a truth is neither 0 nor 1")
    return bool(number)


def _text(reader: Reader) -> str:
    data = reader.take(reader.u32())
    reader.require(data.isascii(), "a name is not ASCII")
    return data.decode()


def _words(reader: Reader) -> Words:
    return reader.words(reader.u32(), "i")


_READERS: dict[object, Callable[[Reader], object]] = {
    int: _number,
    bool: _truth,
    str: _text,
    Words: _words,
}
