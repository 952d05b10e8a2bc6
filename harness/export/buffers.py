"""Placing the network's buffers in one array, so that each is reused once it is no longer read."""

from collections.abc import Sequence

import attrs

_MOST_LIVE = 128
"""A buffer that starts while so many others are in use shares its place with none."""


@attrs.define(eq=False)
class Buffer:
    size: int
    first: int
    """The step that writes it."""
    last: int
    """The last step that reads it."""
    offset: int = 0


def place(buffers: Sequence[Buffer]) -> int:
    """Give each buffer its offset, and return the size of the array that holds them all.

    The largest goes first, and each takes the lowest gap among those in use at the same time.
    """
    rivals: dict[Buffer, list[Buffer]] = {}
    live: list[Buffer] = []
    apart = []
    for buffer in sorted(buffers, key=lambda it: it.first):
        live = [it for it in live if it.last >= buffer.first]
        if len(live) >= _MOST_LIVE:
            apart.append(buffer)
            continue
        rivals[buffer] = list(live)
        for other in live:
            rivals[other].append(buffer)
        live.append(buffer)
    placed, total = set(), 0
    for buffer in sorted(rivals, key=lambda it: -it.size):
        buffer.offset = 0
        for other in sorted(
            (it for it in rivals[buffer] if it in placed), key=lambda it: it.offset
        ):
            if buffer.offset + buffer.size <= other.offset:
                break
            buffer.offset = max(buffer.offset, other.offset + other.size)
        placed.add(buffer)
        total = max(total, buffer.offset + buffer.size)
    for buffer in apart:
        buffer.offset, total = total, total + buffer.size
    return total
