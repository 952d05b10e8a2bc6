"""`batches.bin`: the normalised samples, in the order that they are used."""

import itertools
import struct
from collections.abc import Iterator, Sequence

import attrs

from harness import jcs
from harness.data.columns import Interface
from harness.data.grid import MAX_COLUMNS
from harness.data.pixels import CLASSES
from harness.errors import HarnessError, StageError
from harness.formats.binary import Reader, header
from harness.hashing import merkle_root, sized, u32

NAME = "batches.bin"

_MAGIC = b"CHBA"


@attrs.frozen(repr=False)
class Batch:
    held_out: bool
    width: int
    labels: tuple[int, ...]
    """Classes, or a regression's standardised Q16.16 values."""
    values: bytes
    """The Q16.16 inputs, sample by sample."""

    def rows(self) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(f"<{self.width}i", self.values))

    def to_bytes(self) -> bytes:
        labels = struct.pack(f"<{len(self.labels)}i", *self.labels)
        return u32(self.held_out, len(self.labels), self.width) + labels + self.values


@attrs.frozen(repr=False)
class Batches:
    all: Sequence[Batch]
    root: bytes
    interface: Interface | None
    """None for pixels."""

    @classmethod
    def of(cls, batches: Sequence[Batch], interface: Interface | None = None) -> "Batches":
        first = [interface.to_bytes()] if interface else []
        leaves = itertools.chain(first, (batch.to_bytes() for batch in batches))
        return cls(batches, merkle_root(leaves), interface)

    @property
    def outputs(self) -> int:
        return self.interface.outputs if self.interface else CLASSES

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
        start = header(_MAGIC)
        if self.interface:
            start = header(_MAGIC, 2) + sized(self.interface.to_bytes())
        parts = (batch.to_bytes() for batch in self.all)
        return b"".join((start, u32(len(self.all)), *parts, self.root))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Batches":
        reader = Reader(NAME, data, _MAGIC, latest=2)
        interface = _interface(reader) if reader.version == 2 else None
        classes = len(interface.classes) if interface else CLASSES
        batches = cls.of([_batch(reader, classes) for _ in range(reader.u32())], interface)
        reader.seal(batches.root)
        reader.require(batches.training and batches.held_out, "no training or no held-out rows")
        width = len(interface.inputs) if interface else batches.width
        reader.require({it.width for it in batches.all} == {width}, "batches differ in width")
        return batches


def _interface(reader: Reader) -> Interface:
    written = reader.sized()
    try:
        document = jcs.loads(written)
    except HarnessError as error:
        raise StageError(f"{NAME}: its columns: {error}") from None
    found = Interface.from_document(document, NAME)
    reader.require(found.to_bytes() == written, "its columns are not canonical JSON")
    return found


def _batch(reader: Reader, classes: int) -> Batch:
    role, count, width = reader.words(3)
    reader.require(role < 2 and count and 0 < width < MAX_COLUMNS, "not the start of a batch")
    labels = reader.words(count, "i")
    is_class = min(labels) >= 0 and max(labels) < classes
    reader.require(is_class or not classes, f"a label is over {classes - 1}")
    return Batch(bool(role), width, labels, reader.take(4 * count * width))
