"""A graph in the solver's terms: numbered values, and numbered constraints on them.

Inputs come first, then each node's output in graph order, so a value's number also names its node.
"""

from __future__ import annotations

import enum
import functools
import itertools
from fractions import Fraction
from typing import NamedTuple

import attrs

from unitsentinel.graph.model import Graph, units_of
from unitsentinel.graph.operations import OPERATIONS, Operation
from unitsentinel.graph.parts import Node
from unitsentinel.units.dimension import Rational, plain
from unitsentinel.units.unit import Unit


class Aspect(enum.IntEnum):
    """A constraint's key is `ASPECTS * value + aspect`, so keys sort in graph order."""

    UNIT = 0
    DIMENSION = 1
    SCALE = 2
    KIND = 3
    OFFSET = 4


ASPECTS = len(Aspect)


class Constraint(NamedTuple):
    """One member of a core: a value's declaration, or one aspect of the node that computes it."""

    aspect: Aspect
    value: int
    value_id: str
    node_id: str | None
    """None for a declaration."""

    @property
    def is_declaration(self) -> bool:
        return self.node_id is None

    @property
    def id(self) -> str:
        """The name that results and JSON give it."""
        if self.is_declaration:
            return f"declaration/{self.value_id}/unit"
        return f"operation/{self.node_id}/{self.aspect.name.lower()}"


@attrs.define
class IndexedNode:
    """A node of the graph, with its values as numbers."""

    node: Node
    operation: Operation
    operands: tuple[int, ...]
    output: int
    weights: tuple[Rational, ...]
    target: Unit | None
    """What a conversion converts to, or a shift shifts from."""

    @property
    def attribute(self) -> str:
        """As a message shows it."""
        return (self.target and self.target.text) or self.node.attribute


@attrs.frozen
class Problem:
    value_ids: list[str]
    declared: dict[int, Unit]
    steps: list[IndexedNode]

    @classmethod
    def of(cls, graph: Graph) -> Problem:
        value_ids = [*graph.inputs, *[node.output for node in graph.nodes]]
        number_of = dict(zip(value_ids, itertools.count())).__getitem__
        units = units_of(graph)
        declared = {number_of(it.value_id): units[it.unit] for it in graph.values if it.unit}
        steps = []
        for output, node in enumerate(graph.nodes, len(graph.inputs)):
            operation = OPERATIONS[node.operation]
            weights: tuple[Rational, ...] = operation.weights
            target = None
            if operation.attribute in ("exponent", "weights"):
                weights = _numbers(node.attributes[0][1])
            elif operation.attribute == "unit":
                target = units[node.attribute]
            elif operation.attribute == "offset":
                target = _before_shift(declared[output], Fraction(node.attribute))
            operands = tuple(map(number_of, node.inputs))
            steps.append(IndexedNode(node, operation, operands, output, weights, target))
        return cls(value_ids, declared, steps)

    def producer(self, value: int) -> IndexedNode | None:
        index = value - len(self.value_ids) + len(self.steps)
        return self.steps[index] if index >= 0 else None

    def before(self, end: int, undeclared: int) -> Problem:
        """The part of the problem on the values below `end`, less one declaration."""
        declared = {v: unit for v, unit in self.declared.items() if v < end and v != undeclared}
        steps = [step for step in self.steps if step.output < end]
        return Problem(self.value_ids[:end], declared, steps)

    def constraint(self, key: int) -> Constraint:
        value, aspect = divmod(key, ASPECTS)
        step = None if aspect == Aspect.UNIT else self.producer(value)
        node_id = step.node.node_id if step else None
        return Constraint(Aspect(aspect), value, self.value_ids[value], node_id)


def _before_shift(after: Unit, added: Fraction) -> Unit:
    offset = after.offset + added * after.scale.split()[0]
    return attrs.evolve(after, offset=offset, text="")


@functools.lru_cache(maxsize=256)
def _numbers(content: str | tuple[str, ...]) -> tuple[Rational, ...]:
    texts = (content,) if isinstance(content, str) else content
    return tuple(plain(Fraction(text)) for text in texts)
