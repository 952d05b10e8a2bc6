"""Wall-clock timing on a machine whose speed wanders."""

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
