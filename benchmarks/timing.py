"""Wall-clock and CPU timing on a machine whose speed wanders."""

import gc
import os
import statistics
import time
from collections.abc import Callable


def seconds(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Take each measurement in turn, several times over, so that a slow spell hits all alike."""
    found = [[measure() for measure in measures] for _ in range(rounds)]
    return list(map(statistics.median, zip(*found, strict=True)))


def timed(task: Callable[..., object], *args: object, **kwargs: object) -> Callable[[], float]:
    return lambda: seconds(lambda: task(*args, **kwargs))


def cpu_timed(task: Callable[..., object], *args: object) -> Callable[[], float]:
    """Like `timed`, but in CPU time, including that of child processes."""

    def measure() -> float:
        gc.collect()  # An earlier task's garbage is not this one's cost.
        start = _cpu_seconds()
        task(*args)
        return _cpu_seconds() - start

    return measure


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
