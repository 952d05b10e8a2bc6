"""`predictions.bin`: the network's outputs for the held-out samples."""

import struct
from collections.abc import Sequence

import attrs

from harness.formats.binary import Reader, header
from harness.hashing import digest, u32

NAME = "predictions.bin"
TAG = "CI:INFERENCE:v1"

_MAGIC = b"CHPR"


@attrs.frozen
class Prediction:
    faults: int
    outputs: tuple[int, ...]

    def to_bytes(self) -> bytes:
        return struct.pack(f"<I{len(self.outputs)}i", self.faults, *self.outputs)


def commitment(predictions: Sequence[Prediction]) -> bytes:
    return digest(TAG, _body(predictions))


def to_bytes(predictions: Sequence[Prediction]) -> bytes:
    return header(_MAGIC) + _body(predictions) + commitment(predictions)


def from_bytes(data: bytes) -> list[Prediction]:
    reader = Reader(NAME, data, _MAGIC)
    count, width = reader.words(2)
    reader.require(count and width, "it is empty")
    predictions = [Prediction(reader.u32(), reader.words(width, "i")) for _ in range(count)]
    reader.seal(commitment(predictions))
    return predictions


def _body(predictions: Sequence[Prediction]) -> bytes:
    body = bytearray(u32(len(predictions), len(predictions[0].outputs)))
    for prediction in predictions:
        body += prediction.to_bytes()
    return bytes(body)
