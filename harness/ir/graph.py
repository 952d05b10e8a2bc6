"""The graph, and the walks over it: running it, running it precisely, and bounding it."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import attrs

from harness.errors import HarnessError
from harness.fixed import fine
from harness.fixed.q16 import Arithmetic
from harness.ops.base import Operator, Vector, require
from harness.ops.bounds import Bound

MAX_NODES = 100_000
MAX_SIZE = 2**22
"""Numbers in one tensor."""
MAX_TOTAL_SIZE = 2**25
MAX_WORK = 2**30
"""Multiplications for one row."""

_T = TypeVar("_T")


@attrs.frozen(repr=False)
class Node:
    operator: Operator
    inputs: tuple[int, ...]
    label: str = attrs.field(default="", eq=False)
    """What the original model calls this step, for messages. It is not stored."""
    layer: int | None = attrs.field(default=None, eq=False)
    """The importer's number for it, if its weights can take over a scale. Nor is that stored."""


@attrs.frozen(repr=False, slots=False)
class Graph:
    """A model of one row. Its tensors are numbered: first the inputs, and then one for each node.

    Making one checks it, so any graph can be run.
    """

    inputs: tuple[int, ...]
    """The size of each input. A row is all of them, end to end."""
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]
    """The tensors that make up the result, end to end."""
    sizes: Sequence[int] = attrs.field(init=False, eq=False)
    """Of every tensor."""
    work: int = attrs.field(init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        require(len(self.nodes) <= MAX_NODES, f"over the limit of {MAX_NODES:,} nodes")
        sizes, work = list(map(checked_size, self.inputs)), 0
        for at, node in enumerate(self.nodes):
            try:
                require(all(0 <= it < len(sizes) for it in node.inputs), "it has no such input")
                given = [sizes[it] for it in node.inputs]
                sizes.append(checked_size(node.operator.output_size(given)))
                work += node.operator.work(given)
            except HarnessError as error:
                raise HarnessError(f"node {at} ({node.operator.name}): {error}") from None
        is_known = all(0 <= it < len(sizes) for it in self.outputs)
        require(self.inputs and self.outputs and is_known, "it lacks an input or an output")
        total = sum(sizes) + sum(sizes[it] for it in self.outputs)
        require(total <= MAX_TOTAL_SIZE, f"over the limit of {MAX_TOTAL_SIZE:,} values for a row")
        require(work <= MAX_WORK, f"{work:,} operations for a row: over the limit of {MAX_WORK:,}")
        object.__setattr__(self, "sizes", sizes)
        object.__setattr__(self, "work", work)

    @property
    def input_size(self) -> int:
        return sum(self.inputs)

    @property
    def output_size(self) -> int:
        return sum(self.sizes[it] for it in self.outputs)

    @functools.cached_property
    def last_uses(self) -> list[list[int]]:
        """For each node, the tensors that nothing needs once it has run."""
        last = {it: at for at, node in enumerate(self.nodes) for it in node.inputs}
        freed: list[list[int]] = [[] for _ in self.nodes]
        for tensor in sorted(last.keys() - self.outputs):
            freed[last[tensor]].append(tensor)
        return freed

    def run(self, row: Vector, arithmetic: Arithmetic, *, plain: bool = False) -> list[int]:
        """Return the outputs for a row of 32-bit numbers. Any faults go to `arithmetic`."""

        def step(node: Node, inputs: list[Vector]) -> Vector:
            return (node.operator.plain if plain else node.operator.fast)(inputs, arithmetic)

        return _joined(self._walk(self._split(row), step))

    def first_fault(self, row: Vector) -> Node | None:
        """Return the first node that raises a fault on this row."""
        faulty = []

        def step(node: Node, inputs: list[Vector]) -> Vector:
            output = node.operator.fast(inputs, arithmetic := Arithmetic())
            if arithmetic.faults:
                faulty.append(node)
            return output

        self._walk(self._split(row), step)
        return faulty[0] if faulty else None

    def precise(self, row: Vector) -> list[int]:
        """Return what the outputs would be if no step rounded, with `fine.BITS` fraction bits."""
        inputs = self._split(list(map(fine.from_q16, row)))
        return _joined(self._walk(inputs, lambda node, given: node.operator.precise(given)))

    def peaks(self, row: Vector, *, precisely: bool) -> list[int]:
        """Return the largest magnitude in each node's output, with `fine.BITS` fraction bits."""
        peaks = list[int]()

        def step(node: Node, inputs: list[Vector]) -> Vector:
            operator = node.operator
            output = operator.precise(inputs) if precisely else operator.fast(inputs, Arithmetic())
            peaks.append(max(max(output), -min(output)))
            return output

        self._walk(self._split(list(map(fine.from_q16, row)) if precisely else row), step)
        return peaks if precisely else list(map(fine.from_q16, peaks))

    def bound(self, row: Bound) -> Bound | None:
        """Return the outputs' bound. There is none if a node has none, or may saturate."""

        def step(node: Node, inputs: list[Bound | None]) -> Bound | None:
            known = [it for it in inputs if it is not None]
            bound = node.operator.bound(known) if len(known) == len(inputs) else None
            return None if bound is None or bound.may_saturate() else bound

        inputs: Iterator[Bound | None] = map(Bound, self._split(row.sizes), self._split(row.gaps))
        outputs = [it for it in self._walk(list(inputs), step) if it is not None]
        if len(outputs) < len(self.outputs):
            return None
        return Bound(*map(_joined, zip(*outputs, strict=True)))

    def _split(self, row: Vector) -> list[Vector]:
        edges = itertools.accumulate(self.inputs, initial=0)
        return [row[start:end] for start, end in itertools.pairwise(edges)]

    def _walk(self, inputs: Sequence[_T], step: Callable[[Node, list[_T]], _T]) -> list[_T]:
        live = dict(enumerate(inputs))
        for at, (node, freed) in enumerate(zip(self.nodes, self.last_uses, strict=True)):
            live[len(inputs) + at] = step(node, [live[it] for it in node.inputs])
            for tensor in freed:
                del live[tensor]
        return [live[it] for it in self.outputs]


def checked_size(size: int) -> int:
    require(0 < size <= MAX_SIZE, f"a tensor has from 1 to {MAX_SIZE:,} values, not {size:,}")
    return size


def _joined(parts: Sequence[Vector]) -> list[int]:
    return list(itertools.chain.from_iterable(parts))
