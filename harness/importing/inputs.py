"""What a graph under construction has asked of each input column."""

import functools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing import quantising
from harness.importing.nodes import KEYS, VALUES, Nodes
from harness.importing.values import (
    ColumnFeed,
    Columns,
    Levels,
    Tensor,
)
from harness.ops.among import Among
from harness.ops.base import require
from harness.ops.concat import Concat
from harness.ops.dense import Dense
from harness.ops.one_hot import OneHot


@attrs.define
class Source:
    """What the graph takes of one input column."""

    line: Line | None = None
    """The graph's first input holds this of the column, rounded to Q16.16."""
    scaler: Line = attrs.Factory(Line)
    """What the model last scaled it by. It stands for `line` if only the key is taken."""
    has_key: bool = False
    """Whether its second input holds the column's key: that of its binary32, or its category."""
    fills: set[Fraction | None] = attrs.Factory(set)
    """What each use takes a missing value for. None stands for a use that needs the value."""
    may_be_missing: bool = False
    categories: list[str] = attrs.Factory(list)
    is_closed: bool = False
    """Whether a word that is not among the categories is an error. Otherwise its key is -1."""


class Inputs:
    def __init__(self, nodes: Nodes, lines: Mapping[int, Line]) -> None:
        """The graph holds these `lines` of some columns, and what takes one makes up for that."""
        self.sources = defaultdict(Source, {at: Source(it) for at, it in lines.items()})
        self._nodes, self._keys, self._checks = (
            nodes,
            Tensor(KEYS, (nodes.columns,)),
            list[Tensor](),
        )

    def keys(self, sources: Sequence[int], *, may_be_missing: bool) -> Tensor:
        """Return the input that has a key for every column, and ask for those of these sources."""
        for at in sources:
            self.sources[at].has_key = True
            if may_be_missing:
                self.sources[at].may_be_missing = True
            else:
                self.sources[at].fills.add(None)
        return self._keys

    def admit(self, source: int, allowed: Levels) -> None:
        """Give no answer for a row where this function of a column is zero."""
        least, most, _ = zip(*allowed.ranges(), strict=True)
        keys = self.keys([source], may_be_missing=not math.isnan(allowed.values[0]))
        self._checks.append(self._nodes.emit(Among(source, least, most), [keys], [1]))

    def required(self) -> list[int]:
        """Return the tensors that the graph must have, though no output may need them."""
        has_keys = any(it.has_key for it in self.sources.values())
        return [it.number for it in self._checks] + [KEYS] * has_keys

    def fed(self, columns: Columns) -> tuple[Tensor, np.ndarray, float]:
        """Return a tensor for some columns, and the gain and offset that make each column of it.

        The last result is the largest offset that the model adds to them and takes away again.
        """
        require(columns.kind != "whole", "it computes on whole numbers; cast them to floats first")
        require(columns.kind != "text", "it computes on text")
        lines = np.array([self._line(it) for it in columns.feeds]).reshape(*columns.shape, 2)
        pairs = zip(columns.feeds, lines[..., 0].flat, strict=True)
        cancelled = max((_cancelled(*it) for it in pairs if it[0].cancelled), default=0)
        return self._gathered(columns), lines, cancelled

    def _line(self, feed: ColumnFeed) -> tuple[float, float]:
        """Return the gain and offset from the graph's input to a feed. The first sets the input."""
        require(not feed.is_truncated, "it computes on the result of a Cast to integers")
        if feed.levels:
            return doubles(feed.line)
        source = self.sources[feed.source]
        source.fills.add(feed.fill)
        source.may_be_missing |= feed.fill is not None
        source.line = source.line or rising(feed.line)
        return _between(source.line, feed.line)

    def _gathered(self, columns: Columns) -> Tensor:
        """Return each feed's source, or its function of the source's key."""
        places = np.array([it.source for it in columns.feeds])
        parts, hot, size = [Tensor(VALUES, (self._nodes.columns,))], {}, self._nodes.columns
        for at, feed in enumerate(columns.feeds):
            if feed.levels is None:
                continue
            self.keys([feed.source], may_be_missing=feed.may_be_missing)
            least, most, values = zip(*feed.levels.ranges() or [(0, 0, 0.0)], strict=True)
            if values == (1,):
                hot[at] = feed.source, *least, *most
                continue
            flags = OneHot((feed.source,) * len(values), least, most)
            total = Dense(16, quantising.words(np.array(values), self._nodes.label), (0,))
            parts.append(
                self._nodes.emit(total, [self._nodes.emit(flags, [self._keys], [len(values)])], [1])
            )
            places[at], size = size, size + 1
        if hot:
            ones = OneHot(*zip(*hot.values(), strict=True))
            parts.append(self._nodes.emit(ones, [self._keys], [len(hot)]))
            places[list(hot)] = size + np.arange(len(hot))
        joined = self._nodes.emit(Concat(1), parts, [size + len(hot)]) if parts[1:] else parts[0]
        return self._nodes.taken(joined, places.reshape(columns.shape))


def _cancelled(feed: ColumnFeed, gain: float) -> float:
    """Return what a feed cancels, in the graph's input, unless its own offset is about as large.

    The bound already allows for the roundings of that offset. `gain` is from the input to the feed.
    """
    own, offset = map(abs, doubles(feed.line))
    return feed.cancelled * own / abs(gain) if feed.cancelled * own > 1.5 * offset else 0


def doubles(line: Line) -> tuple[float, float]:
    """Return a line's gain and offset."""
    return float(line.gain), float(line.offset)


def rising(line: Line) -> Line:
    """A column's spread is positive, so the graph itself changes any sign."""
    return line if line.gain > 0 else Line(-line.gain, -line.offset)


@functools.lru_cache(maxsize=256)
def _between(stored: Line, wanted: Line) -> tuple[float, float]:
    return doubles(stored.inverse().then(wanted))
