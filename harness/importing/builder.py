"""The graph under construction, and what it has asked of each input column."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

import attrs
import numpy as np

from harness.errors import HarnessError
from harness.fixed.exact import Line
from harness.importing import quantising
from harness.importing.values import (
    Choice,
    Columns,
    Comparison,
    Constant,
    Feed,
    Levels,
    Shape,
    Tensor,
    Value,
)
from harness.ir.graph import MAX_TOTAL_SIZE, Graph, Node, checked_size
from harness.ops.among import Among
from harness.ops.base import Operator, require
from harness.ops.concat import Concat
from harness.ops.dense import Dense
from harness.ops.literal import Literal
from harness.ops.one_hot import OneHot
from harness.ops.scale import Scale
from harness.ops.take import Take

_VALUES, _KEYS = 0, 1
_MOST_OFFSET, _MOST_DETOUR = 2**8, 2**14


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


@attrs.frozen(eq=False)
class Affine:
    """A dense layer as the model wrote it."""

    given: Columns | Tensor
    weights: Constant
    """A row for each input."""
    biases: Constant | None


@attrs.frozen(eq=False)
class Refit:
    """How to make a layer again, with a gain and an offset for each channel folded into it."""

    shape: Shape
    terms: int
    """How many products each of its outputs sums."""
    biases: np.ndarray
    make: Callable[[np.ndarray, np.ndarray], Tensor]
    line: Line = attrs.Factory(Line)
    """That of the layer's own result."""


class Builder:
    def __init__(self, columns: int, lines: Mapping[int, Line]) -> None:
        """The graph holds these `lines` of some columns, and what takes one makes up for that."""
        self.sources = defaultdict(Source, {at: Source(it) for at, it in lines.items()})
        self.affines: dict[int, Affine] = {}
        self.refits: dict[int, Refit] = {}
        self.shrinks: dict[int, Callable[[int], Tensor]] = {}
        """For a product, a quotient or a sum, how to make it again at about 2**-power of its size.

        The new tensor's line gives the old one's numbers."""
        self.label = ""
        """What to call the nodes that are added next."""
        self.detours: dict[int, int] = {}
        """For each result of `detoured`, the tensor that has the same numbers."""
        self.cancels_offset = False
        self.refusals: list[str] = []
        """Why the outputs cannot be computed, though the class that they give is known."""
        self._columns = columns
        self._nodes: dict[int, Node] = {}
        self._sizes, self._total = [columns, columns], 0
        self._settled: dict[Value, Tensor] = {}
        self._keys, self._checks = Tensor(_KEYS, (columns,)), list[Tensor]()

    @property
    def count(self) -> int:
        """How many tensors there are so far."""
        return len(self._sizes)

    def node(self, tensor: int) -> Node | None:
        return self._nodes.get(tensor)

    def refuse_graph(self, reason: str) -> None:
        """Let the model be only a dense chain, which keeps a classifier's scores and no more."""
        self.refusals.append(f"{self.label}: {reason}")

    def emit(self, operator: Operator, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
        """Add a node. Its inputs are as `tensor` or `keys` gave them."""
        size = checked_size(operator.output_size([self._sizes[it.number] for it in inputs]))
        require(size == math.prod(shape), "the shapes of its tensors do not fit together")
        self._total += size
        require(self._total <= MAX_TOTAL_SIZE, f"over the limit of {MAX_TOTAL_SIZE:,} values")
        number = len(self._sizes)
        self._nodes[number] = Node(operator, tuple(it.number for it in inputs), self.label)
        self._sizes.append(size)
        return Tensor(number, tuple(map(int, shape)))

    def tensor(self, value: Value) -> Tensor:
        """Return a tensor of the graph that holds the very numbers of a value."""
        if value not in self._settled:
            raw, gains, offsets = self._parts(value)
            self._settled[value] = self.scaled(raw, gains, offsets)
        return self._settled[value]

    def factored(self, value: Value) -> tuple[Tensor, np.ndarray]:
        """Return a tensor, and an array of its shape by which to multiply it to get the value.

        Weights that take over these factors keep both very large and tiny inputs within Q16.16.
        """
        raw, gains, offsets = self._parts(value)
        if offsets.any():
            raw, gains = self.scaled(raw, gains, offsets), np.ones(())
        return raw, np.broadcast_to(gains, raw.shape)

    def factor_of(self, value: Value) -> Fraction:
        """Return a positive number over which a value is about as large as the graph holds it.

        If its columns have different gains, that is the nearest to one among them.
        """
        if isinstance(value, Constant):
            return Fraction(1)
        _, gains, offsets = self._parts(value)
        gain = np.clip(1.0, np.abs(gains).min(), np.abs(gains).max())
        return Fraction(max(gain, np.abs(offsets).max() / _MOST_OFFSET) or 1)

    def divided(self, value: Value, factor: Fraction) -> Tensor:
        """Return a tensor of the graph that holds a value over a factor."""
        if isinstance(value, Constant):
            value = Constant(value.name, value.numbers() / float(factor))
        elif factor != 1:
            raw, gains, offsets = self._parts(value)
            return self.scaled(raw, gains / float(factor), offsets / float(factor))
        return self.tensor(value)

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
        self._checks.append(self.emit(Among(source, least, most), [keys], [1]))

    def scaled(self, tensor: Tensor, gains: np.ndarray, offsets: np.ndarray) -> Tensor:
        """Multiply a tensor by doubles and add others, which broadcast to its shape."""
        if (gains == 1).all() and not offsets.any():
            return tensor
        repeat, lines = periodic(tensor.shape, gains, offsets)
        shift, factors = quantising.weights(lines[:, 0], self.label)
        operator = Scale(shift, repeat, factors, quantising.words(lines[:, 1], self.label))
        return self.emit(operator, [tensor], tensor.shape)

    def detoured(self, tensor: Tensor, offset: float) -> Tensor:
        """Return the same numbers, with a bound that covers an offset which the original cancels.

        Binary32 loses digits in x + 101325 - 101400, and a line, which is exact, does not show it.
        So the graph adds a number and takes it away too. The bounds of those two nodes allow for
        dozens of roundings, so a quarter of the offset is enough.
        """
        step = math.ceil(offset / 4)
        self.cancels_offset |= step > 0
        if step > _MOST_DETOUR:
            self.refuse_graph("it adds and takes away so much that few digits are left")
        if not 0 < step <= _MOST_DETOUR:
            return tensor
        made = tensor
        for it in (step, -step):
            made = self.scaled(made, np.ones(()), np.array(float(it)))
        self.detours[made.number] = self.detours.get(tensor.number, tensor.number)
        return attrs.evolve(tensor, number=made.number)

    def rescaled(self, tensor: Tensor, layer: int, power: int) -> Tensor:
        """Have what made a tensor divide it by two to a power, if it can. Its line undoes that."""
        refit, shrink = self.refits.get(tensor.number), self.shrinks.get(tensor.number)
        if not (shrink or (refit and tensor.line == refit.line)):
            return tensor
        if power and shrink:
            made = shrink(power)
            return Tensor(made.number, tensor.shape, made.line.then(tensor.line))
        if power and refit:
            ones = np.ones(len(refit.biases))
            factor = tensor.line.gain * Fraction(2) ** power
            made = refit.make(ones / float(factor), 0 * ones)
            return Tensor(made.number, tensor.shape, made.line.then(Line(factor)))
        self._nodes[tensor.number] = attrs.evolve(self._nodes[tensor.number], layer=layer)
        return tensor

    def taken(self, tensor: Tensor, places: np.ndarray) -> Tensor:
        """Return the numbers at these flat places, in the shape of `places`."""
        checked_size(places.size)
        starts, counts, strides = places.ravel(), list[int](), list[int]()
        if np.array_equal(starts, np.arange(self._sizes[tensor.number])):
            return attrs.evolve(tensor, shape=places.shape)
        while len(starts) > 1:
            steps = np.diff(starts)
            count = math.gcd(len(starts), *(np.flatnonzero(steps != steps[0]) + 1).tolist())
            if count == 1:
                break
            starts, counts, strides = starts[::count], [count, *counts], [int(steps[0]), *strides]
        operator = Take(tuple(starts.tolist()), tuple(counts), tuple(strides))
        return attrs.evolve(self.emit(operator, [tensor], places.shape), line=tensor.line)

    def broadcast(self, tensor: Tensor, shape: Shape) -> Tensor:
        return self.taken(tensor, np.broadcast_to(places_of(tensor.shape), shape))

    def graph(self, outputs: Sequence[Tensor]) -> Graph:
        """Return the graph of these outputs, without the nodes that they do not need."""
        needed = {_VALUES, *(it.number for it in (*outputs, *self._checks))}
        for number in reversed(self._nodes):
            if number in needed:
                needed.update(self._nodes[number].inputs)
        if any(it.has_key for it in self.sources.values()):
            needed.add(_KEYS)
        numbers = {old: new for new, old in enumerate(sorted(needed))}
        nodes = tuple(
            attrs.evolve(node, inputs=tuple(numbers[it] for it in node.inputs))
            for number, node in self._nodes.items()
            if number in needed
        )
        inputs = (self._columns,) * (len(needed) - len(nodes))
        return Graph(inputs, nodes, tuple(numbers[it.number] for it in outputs))

    def _parts(self, value: Value) -> tuple[Tensor, np.ndarray, np.ndarray]:
        """Return a tensor, and the gains and offsets that turn it into the value."""
        if isinstance(value, Choice):
            raise HarnessError("it computes with a class, and not with numbers")
        if isinstance(value, Comparison):
            raise HarnessError("it uses a comparison (Greater), which rounding could change")
        if isinstance(value, Constant):
            literal = Literal(quantising.words(value.numbers(), value.name))
            return self.emit(literal, [], value.shape), np.ones(()), np.zeros(())
        if isinstance(value, Tensor):
            gain, offset = np.array(_doubles(value.line))
            return Tensor(value.number, value.shape), np.array(gain), np.array(offset)
        require(value.kind != "whole", "it computes on whole numbers; cast them to floats first")
        require(value.kind != "text", "it computes on text")
        lines = np.array([self._fed(it) for it in value.feeds]).reshape(*value.shape, 2)
        pairs = zip(value.feeds, lines[..., 0].flat, strict=True)
        cancelled = max((_cancelled(*it) for it in pairs if it[0].cancelled), default=0)
        return self.detoured(self._gathered(value), cancelled), lines[..., 0], lines[..., 1]

    def _fed(self, feed: Feed) -> tuple[float, float]:
        """Return the gain and offset from the graph's input to a feed. The first sets the input."""
        require(not feed.is_truncated, "it computes on the result of a Cast to integers")
        if feed.levels:
            return _doubles(feed.line)
        source = self.sources[feed.source]
        source.fills.add(feed.fill)
        source.may_be_missing |= feed.fill is not None
        source.line = source.line or rising(feed.line)
        return _between(source.line, feed.line)

    def _gathered(self, columns: Columns) -> Tensor:
        """Return each feed's source, or its function of the source's key."""
        places = np.array([it.source for it in columns.feeds])
        parts, hot, size = [Tensor(_VALUES, (self._columns,))], {}, self._columns
        for at, feed in enumerate(columns.feeds):
            if feed.levels is None:
                continue
            self.keys([feed.source], may_be_missing=feed.may_be_missing)
            least, most, values = zip(*feed.levels.ranges() or [(0, 0, 0.0)], strict=True)
            if values == (1,):
                hot[at] = feed.source, *least, *most
                continue
            flags = OneHot((feed.source,) * len(values), least, most)
            total = Dense(16, quantising.words(np.array(values), self.label), (0,))
            parts.append(self.emit(total, [self.emit(flags, [self._keys], [len(values)])], [1]))
            places[at], size = size, size + 1
        if hot:
            ones = OneHot(*zip(*hot.values(), strict=True))
            parts.append(self.emit(ones, [self._keys], [len(hot)]))
            places[list(hot)] = size + np.arange(len(hot))
        joined = self.emit(Concat(1), parts, [size + len(hot)]) if parts[1:] else parts[0]
        return self.taken(joined, places.reshape(columns.shape))


def places_of(shape: Shape) -> np.ndarray:
    """Return each number's flat place, which shows where a rearrangement takes it."""
    return np.arange(math.prod(shape)).reshape(shape)


def periodic(shape: Shape, *arrays: np.ndarray) -> tuple[int, np.ndarray]:
    """Broadcast arrays to a shape. Return how often each entry repeats, and the entries' cycle.

    The cycle has a column for each array.
    """
    rows = np.stack([np.broadcast_to(it, shape).ravel() for it in arrays], 1)
    changes = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1
    repeat = math.gcd(len(rows), *changes.tolist())
    return repeat, _period(rows[::repeat])


def _cancelled(feed: Feed, gain: float) -> float:
    """Return what a feed cancels, in the graph's input, unless its own offset is about as large.

    The bound already allows for the roundings of that offset. `gain` is from the input to the feed.
    """
    own, offset = map(abs, _doubles(feed.line))
    return feed.cancelled * own / abs(gain) if feed.cancelled * own > 1.5 * offset else 0


def _doubles(line: Line) -> tuple[float, float]:
    return float(line.gain), float(line.offset)


def rising(line: Line) -> Line:
    """A column's spread is positive, so the graph itself changes any sign."""
    return line if line.gain > 0 else Line(-line.gain, -line.offset)


@functools.lru_cache(maxsize=256)
def _between(stored: Line, wanted: Line) -> tuple[float, float]:
    return _doubles(stored.inverse().then(wanted))


def _period(rows: np.ndarray) -> np.ndarray:
    """Return the shortest run of rows that repeats to make them all."""
    for length in np.flatnonzero(len(rows) % np.arange(1, len(rows)) == 0) + 1:
        if np.array_equal(rows[length:], rows[:-length]):
            return rows[:length]
    return rows
