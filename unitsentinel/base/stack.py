"""Running deeply recursive work on a stack that is the same for every caller."""

import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

DEPTH = 1000
_SLOTS = 2**16


def on_fresh_stack(work: Callable[[], T]) -> T:
    """Call it with room for `DEPTH` frames, so that what is too deep is so in any process."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + DEPTH - _room())
    try:
        return _in_large_frame(work)
    finally:
        sys.setrecursionlimit(limit)


def _room() -> int:
    try:
        return _room() + 1
    except RecursionError:
        return 0


def _in_large_frame(work: Callable[[], T]) -> T:
    return work()


# CPython maps and unmaps memory each time that calls cross the end of a small block of frames.
# A frame of this size makes it map one block with as much again to spare.
_in_large_frame.__code__ = _in_large_frame.__code__.replace(co_stacksize=_SLOTS)
