"""Wall-clock timing, with the garbage collector left on as it is for users."""

import time
from collections.abc import Callable


def best_of(runs: int, function: Callable[..., object], *args: object, **kwargs: object) -> float:
    """The shortest of several runs, in seconds."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        function(*args, **kwargs)
        times.append(time.perf_counter() - start)
    return min(times)
