"""Work on large inputs: keeping Python's cycle collector out of it, and running out of memory."""

import contextlib
import gc
import traceback
from collections.abc import Iterator

TOO_LARGE = "too large to read in the memory that this process may use"


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the collector, which would walk a graph's millions of acyclic objects many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def collector_slowed() -> Iterator[None]:
    """Collect seldom, as a run keeps syntax trees and results that each full pass would walk."""
    thresholds = gc.get_threshold()
    gc.set_threshold(500_000, 20, 20)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextlib.contextmanager
def refused_without_memory(error: type[Exception]) -> Iterator[None]:
    """Raise `error` in place of a MemoryError, for input that is within its limits."""
    try:
        yield
    except MemoryError as cause:
        # The frames hold what was read, and the caller needs that memory to report the error.
        traceback.clear_frames(cause.__traceback__)
        raise error(TOO_LARGE) from None
