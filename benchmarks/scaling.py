"""Time and peak memory at 10,000 and 100,000 nodes, each in a process of its own."""

import functools
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import graphs
from benchmarks.timing import medians

CASES = {
    "mixed": graphs.mixed,
    "mixed, with a conflict": functools.partial(graphs.mixed, verdict="conflict"),
    "mixed, with gaps": functools.partial(graphs.mixed, verdict="underconstrained"),
    "temperatures": graphs.temperatures,
    "one long product": graphs.long_product,
}


def measure(path: str) -> None:
    """Once only: a second run of a small graph would reuse memory that a large one gives back."""
    graphs.run(graphs.mixed(64))
    data, start = Path(path).read_bytes(), time.perf_counter()
    status = graphs.run(data).status
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(status, seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def write(name: str, size: str, path: str) -> None:
    Path(path).write_bytes(CASES[name](int(size)))


def _child(*arguments: str) -> list[str]:
    """A child starts from its parent's peak memory, so the parent builds no graph itself."""
    command = [sys.executable, "-m", "benchmarks.scaling", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def _row(name: str, folder: str) -> str:
    last: list[str] = []

    def once(path: str) -> float:
        last[:] = _child("measure", path)
        return float(last[1])

    paths = {size: str(Path(folder, size)) for size in ("10000", "100000")}
    for size, path in paths.items():
        _child("write", name, size, path)
    small, large = medians(5, *(functools.partial(once, path) for path in paths.values()))
    figures = f"{small:.2f} | {large:.2f} | {large / small:.1f}× | {float(last[2]):.0f}"
    return f"| {name} | {last[0]} | {figures} |"


def main() -> None:
    print("| Graph | Verdict | 10,000 nodes, s | 100,000 nodes, s | Ratio | Peak, MB |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in CASES:
            print(_row(name, folder), flush=True)


if __name__ == "__main__":
    task, *arguments = sys.argv[1:] or ["main"]
    {"main": main, "write": write, "measure": measure}[task](*arguments)
