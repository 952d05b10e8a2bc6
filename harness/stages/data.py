"""Stage 0: select, shuffle, normalise and batch the samples."""

import itertools
import struct
from collections.abc import Iterator, Sequence

from harness.data.chain import Chain
from harness.data.columns import Column
from harness.data.interface import Interface
from harness.data.measurements import Measurements
from harness.data.models import Original
from harness.data.pixels import Pixels
from harness.data.tensors import Tensors
from harness.dataset import Table
from harness.fixed.q16 import MAX, MIN, ONE, rounded
from harness.formats import batches
from harness.formats.batches import Batch, Batches
from harness.hashing import u32
from harness.job import Job, batch_sizes
from harness.stages.work import Work

NORMALISED = [rounded(pixel * ONE, 255) for pixel in range(256)]

_WORDS = u32(*NORMALISED)


def run(work: Work, job: Job) -> None:
    dataset = job.dataset
    job.settle(dataset.doubts())
    table, split, interface = dataset.table, dataset.split, dataset.table.interface
    drawn = [*split.training, *(() if dataset.test else split.held_out)]
    work.check(len(set(drawn)) == len(drawn), "a sample was drawn twice")
    if isinstance(table, Measurements) and not interface.layout:
        interface = _fitted(table, dataset.model, drawn, split.training)
    if not interface.is_pixels:
        work.summary |= {
            "task": interface.task,
            "inputs": [it.heading for it in interface.inputs],
            "label": interface.label.name,
            "unit": interface.label.unit.text if interface.label.unit else None,
        }
    if isinstance(table, Measurements) and (warnings := table.unit_warnings()):
        work.summary["unit_warnings"] = warnings
    cut, width = [], interface.sizes()[0]
    for held_out, (source, order) in enumerate(
        ((table, split.training), (dataset.test or table, split.held_out))
    ):
        samples = _samples(source, interface, order)
        for size in batch_sizes(len(order), job.config.batch_size):
            labels, rows = zip(*itertools.islice(samples, size), strict=True)
            cut.append(Batch(bool(held_out), width, labels, b"".join(rows)))
            work.check(len(cut[-1].values) == 4 * size * width, "a batch is short of inputs")
    data = Batches.of(cut, interface)
    work.artifacts[batches.NAME], work.commitment = data.to_bytes(), data.root
    work.summary |= {
        "rows": dataset.rows,
        "samples": len(drawn),
        "split": split.kind,
        "split_description": split.description,
        "cautions": list(dataset.cautions()),
        "assumptions": list(dataset.assumptions()),
    }


def _samples(
    table: Table, interface: Interface, order: Sequence[int]
) -> Iterator[tuple[int, bytes]]:
    """Yield each row's label and inputs."""
    if isinstance(table, Pixels):
        return ((table.labels[at], _normalised(table.rows[at])) for at in order)
    if isinstance(table, Tensors):
        return ((0, table.rows[at]) for at in order)
    return _standardised(table, interface, order)


def _normalised(pixels: bytes) -> bytes:
    """Return each pixel over 255 as a Q16.16 word, looked up one byte of the word at a time."""
    words = bytearray(4 * len(pixels))
    for byte in range(4):
        words[byte::4] = pixels.translate(_WORDS[byte::4])
    return bytes(words)


def _fitted(
    table: Measurements, model: Original | None, order: Sequence[int], rows: Sequence[int]
) -> Interface:
    """Constants to train with come from the training rows alone."""
    interface = table.interface
    if isinstance(model, Chain):
        return model.balanced(table, order)
    label = interface.label if interface.classes else interface.label.fitted(table.series[-1], rows)
    pairs = zip(interface.inputs, table.series, strict=False)
    inputs = tuple(column.fitted(series, rows) for column, series in pairs)
    return Interface(inputs, label, interface.classes)


def _standardised(
    table: Measurements, interface: Interface, order: Sequence[int]
) -> Iterator[tuple[int, bytes]]:
    inputs = [_column(table, at, it, order) for at, it in enumerate(interface.inputs)]
    if interface.has_keys:
        inputs += (it.keys(table.series[at].of(order)) for at, it in enumerate(interface.inputs))
    if not interface.has_label:
        labels = [0] * len(order)
    elif interface.classes:
        labels = [table.series[-1].counts[at] for at in order]
    else:
        labels = _column(table, -1, interface.label, order)
    rows = itertools.starmap(struct.Struct(f"<{len(inputs)}i").pack, zip(*inputs, strict=True))
    yield from zip(labels, rows, strict=True)


def _column(table: Measurements, at: int, column: Column, order: Sequence[int]) -> list[int]:
    values = column.standardised(table.series[at].of(order))
    if min(values) < MIN or max(values) > MAX:
        row, value = min(it for it in zip(order, values, strict=True) if not MIN <= it[1] <= MAX)
        raise table.sheet.fault(
            table.headings[at],
            row,
            f"{column.shown(value)} cannot fit Q16.16, which holds this column from "
            f"{column.shown(MIN)} to {column.shown(MAX)}",
        )
    return values
