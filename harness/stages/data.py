"""Stage 0: select, shuffle, normalise and batch the samples."""

import itertools

from harness.config import Job, batch_sizes
from harness.draws import Draws
from harness.fixed.q16 import ONE, rounded
from harness.formats import batches
from harness.formats.batches import Batch, Batches
from harness.hashing import u32
from harness.stages.work import Work

_NORMALISED = u32(*(rounded(pixel * ONE, 255) for pixel in range(256)))


def run(work: Work, job: Job) -> None:
    table = job.table
    order = Draws(job.config.seed, "samples").choose(job.samples, len(table.rows))
    work.check(len(set(order)) == job.samples, "a sample was drawn twice")
    made, remaining = [], iter(order)
    for held_out, sizes in enumerate(batch_sizes(job.samples, job.config.batch_size)):
        for size in sizes:
            chosen = list(itertools.islice(remaining, size))
            pixels = b"".join(table.rows[at] for at in chosen)
            work.check(len(pixels) == size * table.width, "a batch is short of pixels")
            labels = tuple(table.labels[at] for at in chosen)
            made.append(Batch(bool(held_out), table.width, labels, _normalise(pixels)))
    found = Batches.of(made)
    work.artifacts[batches.NAME], work.commitment = found.to_bytes(), found.root
    work.summary |= {"rows": len(table.rows), "samples": job.samples}


def _normalise(pixels: bytes) -> bytes:
    """Each pixel over 255 as a Q16.16 word, looked up one byte of the word at a time."""
    words = bytearray(4 * len(pixels))
    for byte in range(4):
        words[byte::4] = pixels.translate(_NORMALISED[byte::4])
    return bytes(words)
