"""The parts of a graph, and the checks that each can pass alone."""

import itertools
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias, TypeVar

from unitsentinel.base.errors import GraphError, UnitError, quote
from unitsentinel.graph.operations import MANY, OPERATIONS, RELATIONS
from unitsentinel.units.factoring import read_scale

FLOATS = ("float16", "bfloat16", "float32", "float64")
_INTEGERS = (f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
DTYPES = (*FLOATS, *_INTEGERS, "bool", "string", "other")
MAX_AXES = 8
MAX_NAME = 256
MAX_DIGITS = 40

_RATIONAL = re.compile(rf"-?\d{{1,{MAX_DIGITS}}}(/[1-9]\d{{0,{MAX_DIGITS - 1}}})?", re.ASCII)
_NUMBER = r"-?\d{1,200}(/[1-9]\d{0,199}|(\.\d{1,200})?(e[-+]?\d{1,3})?)"
_PATTERNS = {
    "index": (re.compile(r"0|[1-9]\d{0,17}", re.ASCII), "a position, counting from 0"),
    "line": (re.compile(f"{_NUMBER} {_NUMBER}", re.ASCII), "a gain and an offset, as '1/4 -2.5'"),
}
# Controls, line breaks, surrogates and direction overrides could forge a report's lines.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


Attributes: TypeAlias = tuple[tuple[str, str | tuple[str, ...]], ...]
"""Pairs of name and content, sorted by name."""


class Value(NamedTuple):
    """A tensor, with the unit declared for it, if any."""

    value_id: str
    unit: str | None
    dtype: str
    shape: tuple[int | str, ...]


class Node(NamedTuple):
    """One operation, from the values `inputs` to the value `output`."""

    node_id: str
    operation: str
    inputs: tuple[str, ...]
    output: str
    attributes: Attributes = ()

    @property
    def attribute(self) -> str:
        """The text of the operation's attribute; empty if it has none, or a list."""
        content = self.attributes[0][1] if self.attributes else ""
        return content if isinstance(content, str) else ""

    @property
    def is_unnamed(self) -> bool:
        """Whether the output's id is only the operation and a count, like `divide-3`.

        A graph's document has no other way to say that its author gave the value no name.
        """
        count = self.output[len(self.operation) + 1 :]
        return count.isdigit() and self.output == f"{self.operation}-{count}"


_Part = TypeVar("_Part", Node, Value)


def from_rows(kind: type[_Part], rows: Iterable[tuple[object, ...]]) -> tuple[_Part, ...]:
    """Return a part for each row of fields, whose types the caller has checked.

    This does what `kind._make` does, without a call in Python for each row.
    """
    return tuple(map(tuple.__new__, itertools.repeat(kind), rows))


class Outline(NamedTuple):
    """What one pass over a graph's parts finds, so that its checks need not each make their own."""

    value_ids: list[str]
    node_ids: list[str]
    values: list[Value]
    """The first value with each unit, dtype and shape."""
    nodes: list[Node]
    """The first node with each operation, number of inputs and attributes."""

    @classmethod
    def of(cls, values: Sequence[Value], nodes: Sequence[Node]) -> "Outline":
        first_values: dict[object, Value] = {}
        for value in values:
            first_values.setdefault(value[1:], value)
        first_nodes: dict[object, Node] = {}
        for node in nodes:
            first_nodes.setdefault((node.operation, len(node.inputs), node.attributes), node)
        return cls(
            [value.value_id for value in values],
            [node.node_id for node in nodes],
            list(first_values.values()),
            list(first_nodes.values()),
        )


def check_name(name: object, what: str) -> None:
    if not isinstance(name, str) or not 0 < len(name) <= MAX_NAME or _NOT_TEXT.search(name):
        raise GraphError(
            f"{what} {quote(name)}: a name is 1 to {MAX_NAME} characters with no control codes"
        )


def check_parts(outline: Outline) -> None:
    """Check every id, and one of each group of parts that differ in nothing else."""
    for what, names in (("value", outline.value_ids), ("node", outline.node_ids)):
        if not (all(names) and "".join(names).isprintable()) or (
            max(map(len, names), default=0) > MAX_NAME
        ):
            for name in names:
                check_name(name, what)
    for value in outline.values:
        _check_value(value)
    for node in outline.nodes:
        check_node(node)


def _check_value(value: Value) -> None:
    if value.dtype not in DTYPES:
        raise GraphError(
            f"value {quote(value.value_id)}: dtype {quote(value.dtype)} "
            f"is not one of {', '.join(DTYPES)}"
        )
    if len(value.shape) > MAX_AXES:
        raise GraphError(f"value {quote(value.value_id)}: more than {MAX_AXES} axes")
    for axis in value.shape:
        if isinstance(axis, str):
            check_name(axis, "axis")
        elif not 0 < axis < 10**18:
            raise GraphError(
                f"value {quote(value.value_id)}: each axis of a shape is a positive integer "
                "of up to 18 digits, or a name"
            )


def check_node(node: Node) -> None:
    if fault := _node_fault(node):
        raise GraphError(f"node {quote(node.node_id)}: {fault}")


def _node_fault(node: Node) -> str | None:
    operation = OPERATIONS.get(node.operation)
    if operation is None:
        return f"unknown operation {quote(node.operation)}; there are {', '.join(OPERATIONS)}"
    fewest, most = operation.fewest, operation.most
    if not fewest <= len(node.inputs) <= most:
        limit = "" if fewest == most else f" to {most:,}" if most == MANY else f" or {most}"
        return f"{node.operation} takes {fewest}{limit} input(s), not {len(node.inputs):,}"
    if operation.attribute is None:
        return f"{node.operation} takes no attributes" if node.attributes else None
    if len(node.attributes) != 1 or node.attributes[0][0] != operation.attribute:
        return f"{node.operation} takes one attribute, {operation.attribute!r}"
    return _attribute_fault(*node.attributes[0], len(node.inputs))


def _attribute_fault(name: str, content: str | tuple[str, ...], operands: int) -> str | None:
    if name == "weights":
        if not isinstance(content, tuple) or len(content) != operands:
            return "'weights' is a list with one number for each input"
        return next(filter(None, map(_rational_fault, content)), None)
    if not isinstance(content, str) or not content or _NOT_TEXT.search(content):
        return f"{name!r} is text with no control codes"
    if name == "relation" and content not in RELATIONS:
        return f"the relation {quote(content)} is not one of {' '.join(RELATIONS)}"
    if name in _PATTERNS and not _PATTERNS[name][0].fullmatch(content):
        return f"the {name} {quote(content)} is not {_PATTERNS[name][1]}"
    if name == "factor":
        return _factor_fault(content)
    return _rational_fault(content) if name in ("exponent", "offset") else None


def _factor_fault(text: str) -> str | None:
    try:
        read_scale(text)
    except UnitError as error:
        return f"the factor {quote(text)}: {error}"
    return None


def _rational_fault(text: str) -> str | None:
    if not isinstance(text, str) or not _RATIONAL.fullmatch(text):
        return (
            f"{quote(text)} is not a fraction such as '2' or '-1/2', of up to {MAX_DIGITS} digits"
        )
    reduced = str(Fraction(text))
    return None if reduced == text else f"write {text!r} in lowest terms, as {reduced!r}"
