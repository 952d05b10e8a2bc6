"""`batches.bin`: the normalised samples, in the order that they are used."""

import itertools
import struct
from collections.abc import Iterator, Sequence

import attrs

from harness import jcs
from harness.data.interface import GRAPH, PIXELS, Interface
from harness.formats.binary import Reader, header
from harness.hashing import merkle_root, sized, u32
from harness.ir.graph import MAX_SIZE

NAME = "batches.bin"

_MAGIC = b"CHBA"


@attrs.frozen(repr=False)
class Batch:
    held_out: bool
    width: int
    labels: tuple[int, ...]
    """Classes, or a regression's standardised Q16.16 values. They are zero if there is no label."""
    values: bytes
    """The Q16.16 inputs, sample by sample."""

    def rows(self) -> Iterator[tuple[int, ...]]:
        return struct.iter_unpack(f"<{self.width}i", self.values)

    def column(self, at: int) -> list[int]:
        layout = f"<{4 * at}xi{4 * (self.width - at - 1)}x"
        return [it for (it,) in struct.iter_unpack(layout, self.values)]

    def to_bytes(self) -> bytes:
        labels = struct.pack(f"<{len(self.labels)}i", *self.labels)
        return u32(self.held_out, len(self.labels), self.width) + labels + self.values


@attrs.frozen(repr=False)
class Batches:
    all: Sequence[Batch]
    root: bytes
    interface: Interface

    @classmethod
    def of(cls, batches: Sequence[Batch], interface: Interface) -> "Batches":
        first = [] if interface.is_pixels else [interface.to_bytes()]
        leaves = itertools.chain(first, (batch.to_bytes() for batch in batches))
        return cls(batches, merkle_root(leaves), interface)

    @property
    def outputs(self) -> int:
        return self.interface.outputs

    @property
    def width(self) -> int:
        return self.all[0].width

    @property
    def training(self) -> list[Batch]:
        return [batch for batch in self.all if not batch.held_out]

    @property
    def held_out(self) -> list[Batch]:
        return [batch for batch in self.all if batch.held_out]

    @property
    def known(self) -> list[Batch]:
        """The batches that stand for the training data. An imported graph may hold all out."""
        return self.training or self.held_out

    def column(self, at: int, batches: Sequence[Batch]) -> Iterator[Sequence[int]]:
        """Yield the values of one of the interface's inputs, some at a time."""
        if self.interface.is_tensor:
            return (row for batch in batches for row in batch.rows())
        return (batch.column(at) for batch in batches)

    def held_out_rows(self) -> Iterator[tuple[int, ...]]:
        return (row for batch in self.held_out for row in batch.rows())

    def to_bytes(self) -> bytes:
        start = header(_MAGIC, self.interface.version)
        if not self.interface.is_pixels:
            start += sized(self.interface.to_bytes())
        parts = (batch.to_bytes() for batch in self.all)
        return b"".join((start, u32(len(self.all)), *parts, self.root))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Batches":
        reader = Reader(NAME, data, _MAGIC, latest=GRAPH)
        stored = None if reader.version == PIXELS else _interface(reader)
        classes = len((stored or Interface.of_pixels(1)).classes)
        parts = [_batch(reader, classes) for _ in range(reader.u32())]
        batches = cls.of(parts, stored or Interface.of_pixels(parts[0].width if parts else 0))
        reader.seal(batches.root)
        reader.require(
            batches.held_out and (batches.training or reader.version == GRAPH),
            "no training or no held-out rows",
        )
        widths = {batches.interface.sizes()[0], *(it.width for it in parts)}
        reader.require(len(widths) == 1, "batches differ in width")
        return batches


def _interface(reader: Reader) -> Interface:
    written = reader.sized()
    document = jcs.load_stored(written, f"{NAME}: its columns")
    interface = Interface.from_document(document, NAME, reader.version)
    reader.require(interface.to_bytes() == written, "its columns are not canonical JSON")
    return interface


def _batch(reader: Reader, classes: int) -> Batch:
    role, count, width = reader.words(3)
    reader.require(role < 2 and count and 0 < width <= 2 * MAX_SIZE, "not the start of a batch")
    labels = reader.words(count, "i")
    is_class = min(labels) >= 0 and max(labels) < classes
    reader.require(is_class or not classes, f"a label is over {classes - 1}")
    return Batch(bool(role), width, labels, reader.take(4 * count * width))
