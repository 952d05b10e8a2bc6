"""A network's weights, in one of three number formats."""

import enum
import itertools
import struct
from collections.abc import Sequence

import attrs

from harness.formats.binary import Reader, header
from harness.hashing import digest, sized, u32
from harness.ir.graph import MAX_SIZE
from harness.train.plain import Matrix

_MAGIC = b"CHWT"


class Format(enum.IntEnum):
    Q24 = 0
    F32 = 1
    Q16 = 2

    @property
    def file(self) -> str:
        return f"weights.{self.name.lower()}"

    @property
    def code(self) -> str:
        return "I" if self is Format.F32 else "i"


@attrs.frozen(repr=False)
class Weights:
    format: Format
    layers: Sequence[Matrix]
    """In each, a row for every input and then the biases."""

    @property
    def sizes(self) -> list[int]:
        return [len(self.layers[0]) - 1, *(len(layer[0]) for layer in self.layers)]

    def to_bytes(self) -> bytes:
        code = self.format.code
        rows = (struct.pack(f"<{len(row)}{code}", *row) for layer in self.layers for row in layer)
        return preamble(self.format, self.sizes) + b"".join(rows)

    @classmethod
    def from_bytes(cls, data: bytes, wanted: Format) -> "Weights":
        reader = Reader(wanted.file, data, _MAGIC)
        reader.require(reader.u32() == wanted, "it holds another number format")
        sizes = reader.words(reader.u32())
        reader.require(len(sizes) > 1 and all(sizes), "it has no layer, or an empty one")
        reader.require(max(sizes) <= MAX_SIZE, f"a layer is over the limit of {MAX_SIZE:,} values")
        layers = [
            [reader.words(outputs, wanted.code) for _ in range(inputs + 1)]
            for inputs, outputs in itertools.pairwise(sizes)
        ]
        reader.finish()
        return cls(wanted, layers)


def preamble(number_format: Format, sizes: Sequence[int]) -> bytes:
    """What comes before the weights."""
    return header(_MAGIC) + u32(number_format, len(sizes), *sizes)


def sha256(data: bytes) -> bytes:
    return digest("CQ:WEIGHTS:v1", sized(data))
