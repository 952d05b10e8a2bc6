"""`batches.bin`: the normalised samples, in the order that they are used."""

import struct
from collections.abc import Iterator, Sequence

import attrs

from harness.formats.binary import Reader, header
from harness.hashing import merkle_root, u32
from harness.inputs.table import CLASSES, MAX_COLUMNS

NAME = "batches.bin"

_MAGIC = b"CHBA"


@attrs.frozen(repr=False)
class Batch:
    held_out: bool
    width: int
    labels: tuple[int, ...]
    values: bytes
    """The Q16.16 inputs, sample by sample."""

    def rows(self) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(f"<{self.width}i", self.values))

    def to_bytes(self) -> bytes:
        return u32(self.held_out, len(self.labels), self.width, *self.labels) + self.values


@attrs.frozen(repr=False)
class Batches:
    all: Sequence[Batch]
    root: bytes

    @classmethod
    def of(cls, batches: Sequence[Batch]) -> "Batches":
        return cls(batches, merkle_root(batch.to_bytes() for batch in batches))

    @property
    def width(self) -> int:
        return self.all[0].width

    @property
    def training(self) -> list[Batch]:
        return [batch for batch in self.all if not batch.held_out]

    @property
    def held_out(self) -> list[Batch]:
        return [batch for batch in self.all if batch.held_out]

    def held_out_rows(self) -> Iterator[tuple[int, ...]]:
        return (row for batch in self.held_out for row in batch.rows())

    def to_bytes(self) -> bytes:
        parts = (batch.to_bytes() for batch in self.all)
        return b"".join((header(_MAGIC), u32(len(self.all)), *parts, self.root))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Batches":
        reader = Reader(NAME, data, _MAGIC)
        batches = cls.of([_batch(reader) for _ in range(reader.u32())])
        reader.seal(batches.root)
        reader.require(batches.training and batches.held_out, "no training or no held-out rows")
        reader.require(len({it.width for it in batches.all}) == 1, "batches differ in width")
        return batches


def _batch(reader: Reader) -> Batch:
    role, count, width = reader.words(3)
    reader.require(role < 2 and count and 0 < width < MAX_COLUMNS, "not the start of a batch")
    labels = reader.words(count)
    reader.require(max(labels) < CLASSES, f"a label is over {CLASSES - 1}")
    return Batch(bool(role), width, labels, reader.take(4 * count * width))
