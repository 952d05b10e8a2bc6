"""Finding the regular patterns in arrays, so that an operator's fields can be short."""

import math

import numpy as np

from harness.importing.values import (
    Shape,
)
from harness.ops.base import Words


def places_of(shape: Shape) -> np.ndarray:
    """Return each number's flat place, which shows where a rearrangement takes it."""
    return np.arange(math.prod(shape)).reshape(shape)


def blocks_of(places: np.ndarray) -> tuple[Words, Words, Words]:
    """Return flat places as the starts of equal blocks, and the counts and strides of a block."""
    starts, counts, strides = places.ravel(), list[int](), list[int]()
    while len(starts) > 1:
        steps = np.diff(starts)
        count = math.gcd(len(starts), *(np.flatnonzero(steps != steps[0]) + 1).tolist())
        if count == 1:
            break
        starts, counts, strides = starts[::count], [count, *counts], [int(steps[0]), *strides]
    return tuple(starts.tolist()), tuple(counts), tuple(strides)


def periodic(shape: Shape, *arrays: np.ndarray) -> tuple[int, np.ndarray]:
    """Broadcast arrays to a shape. Return how often each entry repeats, and the entries' cycle.

    The cycle has a column for each array.
    """
    rows = np.stack([np.broadcast_to(it, shape).ravel() for it in arrays], 1)
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1
    repeat = math.gcd(len(rows), *changes.tolist())
    return repeat, _period(rows[::repeat])


def _period(rows: np.ndarray) -> np.ndarray:
    """Return the shortest run of rows that repeats to make them all."""
    for length in np.flatnonzero(len(rows) % np.arange(1, len(rows)) == 0) + 1:
        if np.array_equal(rows[length:], rows[:-length]):
            return rows[:length]
    return rows
