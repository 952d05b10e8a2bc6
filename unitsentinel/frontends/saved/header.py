"""The names of an ONNX model's inputs and outputs, and the units in its metadata.

Code that only runs a model has no need of the `onnx` package, so these few fields are read from
the protocol buffer directly. The weights are skipped.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from unitsentinel.frontends.saved import MAX_UNITS_BYTES, METADATA_KEY

# The numbers of the fields in onnx.proto.
_GRAPH, _METADATA = 7, 14
_INITIALIZER, _INPUT, _OUTPUT = 5, 11, 12
_TENSOR_NAME, _NAME, _KEY, _VALUE = 8, 1, 1, 2

_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Header(NamedTuple):
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    units: tuple[str, ...]
    """The text of each entry of the metadata that holds units."""


def read_header(file: BinaryIO) -> Header:
    """Raise ValueError if the file is no ONNX model."""
    size = file.seek(0, io.SEEK_END)
    names: dict[int, list[str]] = {_INITIALIZER: [], _INPUT: [], _OUTPUT: []}
    units = []
    for number, span in _fields(file, range(size)):
        if number == _METADATA and _text(file, span, _KEY) == METADATA_KEY:
            units.append(_text(file, span, _VALUE))
        for part, inner in _fields(file, span) if number == _GRAPH else ():
            if part in names:
                field = _TENSOR_NAME if part == _INITIALIZER else _NAME
                names[part].append(_text(file, inner, field))
    if not names[_OUTPUT]:
        raise ValueError("it has no outputs")
    constants = set(names[_INITIALIZER])
    inputs = tuple(it for it in names[_INPUT] if it not in constants)
    return Header(inputs, tuple(names[_OUTPUT]), tuple(dict.fromkeys(units)))


def _fields(file: BinaryIO, message: range) -> Iterator[tuple[int, range]]:
    """Yield the number and the bytes of each field that is a text or another message."""
    at = message.start
    while at < message.stop:
        file.seek(at)
        number, kind = divmod(_varint(file), 8)
        if kind == _BYTES:
            size = _varint(file)
        elif kind == _VARINT:
            _varint(file)
            size = 0
        elif kind in _FIXED_SIZES:
            size = _FIXED_SIZES[kind]
        else:
            raise ValueError("a field has no known type")
        start = file.tell()
        if (at := start + size) > message.stop or not number:
            raise ValueError("a field is damaged")
        if kind == _BYTES:
            yield number, range(start, at)


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("a number is damaged")


def _text(file: BinaryIO, message: range, field: int) -> str:
    spans = [span for number, span in _fields(file, message) if number == field] or [range(0)]
    if len(spans[-1]) > MAX_UNITS_BYTES:
        raise ValueError("a text is too long")
    file.seek(spans[-1].start)
    return file.read(len(spans[-1])).decode()
