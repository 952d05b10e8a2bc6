"""Where a comparison in the model changes its answer, as a key of the input column.

The original scales a column in floating point before it compares it. Every such step keeps or
reverses the order of the numbers, so bisection through those very steps finds the exact key.
"""

import numpy as np

from harness.fixed.binary32 import INFINITE_KEY, MISSING_KEY
from harness.importing.values import ColumnFeed, Levels
from harness.ops.base import require

_EXACT_WHOLES_KEY = 151 << 23
"""The key of 2**24. A binary32 holds every integer below that."""


def pieces(feed: ColumnFeed, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut a source's keys so that no comparison of the feed with a mark changes within a piece.

    Return each piece's least key and the feed's value there, with a row for each mark. The first
    piece is that of a missing value. Other pieces may be empty.
    """
    if feed.levels:
        values = feed.original(np.array(feed.levels.values, np.float32))
        shape = (len(marks), len(values))
        return np.broadcast_to(feed.levels.starts, shape), np.broadcast_to(values, shape)
    require(feed.kind != "text", "it compares text with numbers")
    starts = np.empty((len(marks), 4), np.int64)
    starts[:, :2] = MISSING_KEY, MISSING_KEY + 1
    starts[:, 2:] = _crossings(feed, marks)
    _require_binary32(feed, starts[:, 2:])
    return starts, _values_at(feed, starts)


def levels(feed: ColumnFeed, marks: np.ndarray) -> Levels:
    """Return the feed's value on pieces within which no comparison with any mark changes."""
    starts, values = pieces(feed, marks[:1] if feed.levels else marks)
    keys, firsts = np.unique(starts, return_index=True)
    return Levels(keys.tolist(), values.ravel()[firsts].tolist())


def _crossings(feed: ColumnFeed, marks: np.ndarray) -> np.ndarray:
    """Return for each mark the first key at which the feed reaches it, and the first past it."""
    sign, is_past = (1 if feed.line.gain > 0 else -1), np.array([False, True])
    marks = sign * marks.astype(np.float64)[:, None]
    before = np.full((len(marks), 2), -INFINITE_KEY - 1)
    after = np.full_like(before, INFINITE_KEY + 1)
    while (is_open := after - before > 1).any():
        middle = (before + after) // 2
        values = sign * _values_at(feed, middle)
        is_there = np.where(is_past, values > marks, values >= marks)
        after = np.where(is_open & is_there, middle, after)
        before = np.where(is_there, before, middle)
    return after


def _values_at(feed: ColumnFeed, keys: np.ndarray) -> np.ndarray:
    sizes = np.minimum(np.abs(keys), INFINITE_KEY).astype(np.uint32).view(np.float32)
    numbers = np.where(keys == MISSING_KEY, np.float32("nan"), np.where(keys < 0, -sizes, sizes))
    return feed.original(numbers if feed.kind == "float" else numbers.astype(np.float64))


def _require_binary32(feed: ColumnFeed, crossings: np.ndarray) -> None:
    """A key is that of a binary32, so it cannot settle what the original decides on finer ones."""
    first = next((it for it in feed.steps if it[0] != "Fill"), None)
    if feed.kind == "float" or (first and first[0] == "Cast" and first[1].dtype == np.float32):
        return
    require(
        feed.kind != "double",
        "it compares doubles, and only floats can be compared exactly; export the model with "
        "float32 inputs",
    )
    require(
        (np.abs(crossings) < _EXACT_WHOLES_KEY).all(),
        f"it compares integers of {2**24:,} or more, which a float does not hold exactly",
    )
