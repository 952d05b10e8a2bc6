"""The harness beside its plain kernels and beside numpy, and with ten times the samples."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from benchmarks.timing import medians, timed
from harness import pipeline
from harness.data.pixels import read_labelled
from harness.formats.batches import Batches
from harness.job import Job
from harness.stages.training import train
from harness.stages.work import Work


def row(what: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {what} | {ours:.2f} | {peer} | {theirs:.2f} | {theirs / ours:.2f}× |", flush=True)


def beside_peers() -> None:
    from benchmarks import numpy_peer

    print("\n| What | Ours, s | Peer, with the same commitments | Peer, s | Peer / ours |")
    print("|---|--:|---|--:|--:|")
    packed, start = harness.run(), time.perf_counter()
    plain = pipeline.run(harness.Config(), lambda *_: None, is_plain=True)
    seconds = time.perf_counter() - start
    assert plain.commitments == packed.commitments
    row("the default run", medians(3, timed(harness.run))[0], "the plain kernels", seconds)
    data = Batches.from_bytes(packed.artifacts["batches.bin"])
    plan = Job(harness.Config()).plan(data.width, data.outputs, len(data.training))
    assert numpy_peer.train(data, plan).chain().hex() == packed.commitments["training"]
    ours, theirs = medians(
        9, timed(train, Work({}), data, plan), timed(numpy_peer.train, data, plan)
    )
    row("its training", ours, "numpy int64", theirs)


def measure(path: str) -> None:
    seconds = timed(harness.run, harness.Config(data=path, samples=0))()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def scaling() -> None:
    """The shipped digits once and ten times over, each run in a process of its own."""
    digits, peaks = read_labelled(None), {}
    rows = zip(digits.labels, digits.rows, strict=True)
    text = "".join(",".join(map(str, (label, *pixels))) + "\n" for label, pixels in rows)

    def once(copies: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "digits.csv")
            path.write_text(text * copies)
            command = [sys.executable, "-m", "benchmarks.pipeline", str(path)]
            seconds, peaks[copies] = map(float, subprocess.check_output(command).split())
        return seconds

    times = medians(5, lambda: once(1), lambda: once(10))
    print("| Samples | Time, relative | Peak, MB |\n|--:|--:|--:|")
    for (copies, peak), seconds in zip(peaks.items(), times, strict=True):
        print(f"| {1000 * copies:,} | {seconds / times[0]:.1f}× | {peak:.0f} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1])
    else:
        scaling()
        beside_peers()
