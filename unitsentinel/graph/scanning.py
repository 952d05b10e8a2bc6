"""The quick way to read a graph, for bytes that are just as `encode_graph` writes them.

A few patterns cut the text straight into columns, with no dict for each value and node. What they
match is canonical JSON, so nothing has to be written again to show that. They match no escape and
explain no fault: all other documents are left to the general reader in `codec.py`.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unitsentinel.graph.model import UNIT_KEYS
from unitsentinel.graph.parts import Attributes, Node, Value, from_rows

_ESCAPED = bytes(range(32)) + b"\\"
_TEXT = '[^"]*+'
_TEXTS = f'{_TEXT}(?:","{_TEXT})*+'
"""A list of texts, less its brackets and its first and last quote."""
_AXIS = rf'(?:[1-9][0-9]{{0,17}}|"{_TEXT}")'
_ATTRIBUTE = rf'"weights":\["{_TEXTS}"\]|"(?!weights"){_TEXT}":"{_TEXT}"'

_HEAD = re.compile(rf'\{{"graph_id":"({_TEXT})","inputs":\[(?:"({_TEXTS})")?\]')
_NODE = re.compile(
    rf'\{{"attributes":(\{{(?:{_ATTRIBUTE})?\}}),"inputs":\[(?:"({_TEXTS})")?\],'
    rf'"node_id":"({_TEXT})","operation":"({_TEXT})","output":"({_TEXT})"\}}'
)
_MIDDLE = re.compile(rf'"({_TEXTS})"\],"schema":"({_TEXT})"')
_VALUE = {
    key: re.compile(
        rf'\{{"dtype":"({_TEXT})","shape":(\[(?:{_AXIS}(?:,{_AXIS})*+)?\]),'
        rf'"{key}":(?:null|"({_TEXT})"),"value_id":"({_TEXT})"\}}'
    )
    for key in UNIT_KEYS.values()
}


class Parts(NamedTuple):
    """What a graph's document says. Only the types of these have been checked."""

    schema: str
    graph_id: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    values: tuple[Value, ...]
    nodes: tuple[Node, ...]


class _NoMatchError(Exception):
    """The document is not one that these patterns read."""


def scan(data: bytes) -> Parts | None:
    """Return the parts of a document, or None unless it is canonical JSON with no escapes."""
    if not data.startswith(b'{"graph_id":"') or len(data.translate(None, _ESCAPED)) < len(data):
        return None
    try:
        head, nodes, middle, values = _sections(data)
        start, rest = _HEAD.fullmatch(head), _MIDDLE.fullmatch(middle)
        if not (start and rest and rest[2] in UNIT_KEYS):
            return None
        unit_key = UNIT_KEYS[rest[2]]
        inputs, outputs = _texts([start[2], rest[1]])
        return Parts(
            rest[2], start[1], inputs, outputs, _values(values, unit_key), _nodes(nodes, unit_key)
        )
    except (_NoMatchError, UnicodeDecodeError):
        return None


def _sections(data: bytes) -> Iterator[str]:
    """Yield the text before the nodes, the nodes, the text before the values, and the values."""
    start = 0
    for mark in (b',"nodes":[', b'],"outputs":[', b',"values":['):
        if (end := data.find(mark, start)) < 0:
            raise _NoMatchError
        yield data[start:end].decode()
        start = end + len(mark)
    if not data.endswith(b"]}"):
        raise _NoMatchError
    yield data[start:-2].decode()


def _columns(pattern: re.Pattern[str], text: str) -> list[list[str]]:
    """Return a list for each group of the pattern, if the text is its matches between commas."""
    pieces, width = pattern.split(text), pattern.groups + 1
    between = pieces[width:-1:width]
    if pieces[0] or pieces[-1] or between.count(",") < len(between):
        raise _NoMatchError
    return [pieces[group::width] for group in range(1, width)]


def _texts(lists: Iterable[str | None]) -> list[tuple[str, ...]]:
    return [() if texts is None else tuple(texts.split('","')) for texts in lists]


def _values(text: str, unit_key: str) -> tuple[Value, ...]:
    dtypes, shapes, units, ids = _columns(_VALUE[unit_key], text)
    axes = {shape: tuple(json.loads(shape)) for shape in set(shapes)}
    return from_rows(Value, zip(ids, units, dtypes, map(axes.get, shapes), strict=True))


def _nodes(text: str, unit_key: str) -> tuple[Node, ...]:
    objects, inputs, ids, operations, outputs = _columns(_NODE, text)
    usages = list(zip(operations, objects, strict=True))
    pairs = {usage: _attributes(*usage, unit_key) for usage in set(usages)}
    rows = zip(ids, operations, _texts(inputs), outputs, map(pairs.get, usages), strict=True)
    return from_rows(Node, rows)


def _attributes(operation: str, text: str, unit_key: str) -> Attributes:
    # The text is `{}`, `{"name":"content"}` or `{"weights":["1","2"]}`.
    pieces = text.split('"')
    name, contents = "".join(pieces[1:2]), pieces[3::2]
    if operation == "convert":
        if name != unit_key:
            raise _NoMatchError
        name = "unit"
    return ((name, tuple(contents) if name == "weights" else contents[0]),) if contents else ()
