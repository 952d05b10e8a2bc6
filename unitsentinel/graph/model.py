"""The immutable graph, and its canonical document."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

import attrs

from unitsentinel.base import canonical
from unitsentinel.base.canonical import json_text, quoted
from unitsentinel.base.errors import GraphError, UnitError, quote
from unitsentinel.graph.operations import V1_OPERANDS
from unitsentinel.graph.parts import FLOATS, Node, Outline, Value, check_name, check_parts
from unitsentinel.graph.topology import check_wiring, dead_ends
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind, Unit

V1 = "unitsentinel.graph/v1"
V2 = "unitsentinel.graph/v2"
UNIT_KEYS = {V1: "unit_id", V2: "unit"}
"""The field that holds a unit, in each format."""

MAX_BYTES = 128 * 2**20
MAX_NODES = 250_000
MAX_VALUES = 3 * MAX_NODES
MAX_SPELLINGS = 10_000

_DECLARED = ("call", "shift", "scaler", "fitted")
_V1_ID = re.compile(r"[a-z0-9]++(?:-[a-z0-9]++)*+")


def _by_id(values: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(sorted(values, key=operator.attrgetter("value_id")))


def check_size(nodes: int, values: int) -> None:
    for what, count, limit in (("nodes", nodes, MAX_NODES), ("values", values, MAX_VALUES)):
        if count > limit:
            raise GraphError(f"{what}: {count:,} of them, over the limit of {limit:,}")


class Origin(Protocol):
    """A model, as far as a graph that was made from it needs to know."""

    def digests(self) -> Mapping[str, object]:
        """Return the digests of the model's bytes, as a certificate writes them."""


@attrs.frozen(repr=False)
class Graph:
    """A well-formed computation, from `Builder`, `from_sympy`, `from_onnx` or `decode_graph`."""

    graph_id: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    values: tuple[Value, ...] = attrs.field(converter=_by_id)
    nodes: tuple[Node, ...]
    registry: Registry = attrs.field(eq=False)
    """Gives the unit texts their meaning. It is not part of the document."""
    origin: Origin | None = attrs.field(init=False, eq=False, default=None)
    """The model that it was made from, which a certificate also binds. A changed copy has none."""

    def __attrs_post_init__(self) -> None:
        check_size(len(self.nodes), len(self.values))
        check_name(self.graph_id, "graph")
        check_parts(self._outline)
        check_wiring(self._outline, self.inputs, self.nodes, self.outputs)
        _ = self._units
        _check_declared(self)

    def __repr__(self) -> str:
        return f"<Graph {self.graph_id!r}: {len(self.inputs)} inputs, {len(self.nodes)} nodes>"

    @property
    def schema(self) -> str:
        """The oldest format that can hold this graph, which is the one that it is written in."""
        return V2 if self._beyond_v1 else V1

    @functools.cached_property
    def sha256(self) -> str:
        """The digest of the canonical document."""
        return canonical.sha256(self._encoded)

    @functools.cached_property
    def _outline(self) -> Outline:
        return Outline.of(self.values, self.nodes)

    @functools.cached_property
    def _units(self) -> Mapping[str, Unit]:
        spellings = list(_spellings(self))
        if len({text for _, _, text in spellings}) > MAX_SPELLINGS:
            raise GraphError(f"more than {MAX_SPELLINGS:,} different units")
        units: dict[str, Unit] = {}
        for what, owner, text in spellings:
            if text not in units:
                try:
                    units[text] = self.registry.by_id(text) or self.registry.unit(text)
                except UnitError as error:
                    raise GraphError(f"{what} {quote(owner)}: {error}") from None
        return units

    @functools.cached_property
    def _beyond_v1(self) -> str | None:
        return next(_v1_faults(self), None)

    @functools.cached_property
    def _encoded(self) -> bytes:
        unit_key = UNIT_KEYS[self.schema]
        data = canonical.join(
            {
                "graph_id": canonical.dumps(self.graph_id),
                "inputs": canonical.dumps(self.inputs),
                "nodes": canonical.listed(_written_nodes(self.nodes, unit_key)),
                "outputs": canonical.dumps(self.outputs),
                "schema": canonical.dumps(self.schema),
                "values": canonical.listed(_written_values(self.values, unit_key)),
            }
        )
        if len(data) > MAX_BYTES:
            raise GraphError(f"{len(data):,} bytes when written, over the limit of {MAX_BYTES:,}")
        return data


def encode_graph(graph: Graph) -> bytes:
    """Return the canonical bytes of a graph: v1 if it fits, else v2."""
    if not isinstance(graph, Graph):
        raise GraphError(f"expected a graph, as from Builder.build(), not {type(graph).__name__}")
    return graph._encoded


def keep_encoding(graph: Graph, data: bytes) -> None:
    """Spare writing a graph whose canonical bytes its reader already has."""
    object.__setattr__(graph, "_encoded", data)


def units_of(graph: Graph) -> Mapping[str, Unit]:
    """Return the meaning of each unit text in the graph's declarations and conversions."""
    return graph._units


def beyond_v1(graph: Graph) -> str | None:
    """Return the first thing in the graph that v1 cannot say, with its place."""
    return graph._beyond_v1


def _written_values(values: Iterable[Value], unit_key: str) -> Iterator[str]:
    """Yield each value's canonical text. Its id sorts last, so alike values share the rest."""
    starts: dict[object, str] = {}
    for value in values:
        if (kind := (value.dtype, value.shape, value.unit)) not in starts:
            shared = {"dtype": value.dtype, "shape": value.shape, unit_key: value.unit}
            starts[kind] = json_text(shared).removesuffix("}")
        yield f'{starts[kind]},"value_id":{quoted(value.value_id)}}}'


def _written_nodes(nodes: Iterable[Node], unit_key: str) -> Iterator[str]:
    """Yield each node's canonical text. This is quicker than giving `json` a dict for each."""
    written: dict[object, str] = {(): "{}"}
    for node in nodes:
        pairs = ((unit_key, node.attribute),) if node.operation == "convert" else node.attributes
        if pairs not in written:
            written[pairs] = json_text(dict(pairs))
        yield (
            f'{{"attributes":{written[pairs]},"inputs":[{",".join(map(quoted, node.inputs))}],'
            f'"node_id":{quoted(node.node_id)},"operation":"{node.operation}",'
            f'"output":{quoted(node.output)}}}'
        )


def _check_declared(graph: Graph) -> None:
    if not any(node.operation in _DECLARED for node in graph._outline.nodes):
        return
    declared = {value.value_id: value.unit for value in graph.values}
    for node in (node for node in graph.nodes if node.operation in _DECLARED):
        if (unit := graph._units.get(declared[node.output] or "")) is None:
            raise GraphError(
                f"node {quote(node.node_id)}: the output of a {node.operation} needs a unit"
            )
        is_fit = unit.kind is Kind.ABSOLUTE and unit.scale.as_fraction() is not None
        if node.operation == "shift" and not is_fit:
            raise GraphError(
                f"node {quote(node.node_id)}: the output of a shift is declared "
                "as an absolute temperature, with a rational scale"
            )


def _spellings(graph: Graph) -> Iterator[tuple[str, str, str]]:
    """Yield each unit text, with the kind and the id of the first parts that have it."""
    for value in graph._outline.values:
        if value.unit is not None:
            yield "value", value.value_id, value.unit
    for node in graph._outline.nodes:
        if node.operation == "convert":
            yield "node", node.node_id, node.attribute


def _not_v1_ids(names: list[str]) -> Iterable[str]:
    # No name is empty, so together they make one id only if each of them is an id.
    if _V1_ID.fullmatch("-".join(names)):
        return ()
    return (name for name in names if not _V1_ID.fullmatch(name))


def _v1_faults(graph: Graph) -> Iterator[str]:
    outline = graph._outline
    for node in outline.nodes:
        if V1_OPERANDS.get(node.operation) != len(node.inputs):
            usage = f"{node.operation} of {len(node.inputs)} input(s)"
            yield f"node {quote(node.node_id)}: v1 has no {usage}"
    for value in outline.values:
        if value.dtype not in FLOATS:
            yield f"value {quote(value.value_id)}: v1 has no dtype {quote(value.dtype)}"
    axes = {axis for value in outline.values for axis in value.shape if isinstance(axis, str)}
    for what, names in (
        ("graph", [graph.graph_id]),
        ("value", outline.value_ids),
        ("node", outline.node_ids),
        ("axis", sorted(axes)),
    ):
        for name in _not_v1_ids(names):
            yield f"{what} {quote(name)}: a v1 id is lower-case words and digits joined by '-'"
    no_ids = {text for text in graph._units if graph.registry.by_id(text) is None}
    for what, owner, text in _spellings(graph) if no_ids else ():
        if text in no_ids:
            known = graph.registry.id_of(graph._units[text])
            hint = f" (write {known!r})" if known else ""
            yield f"{what} {quote(owner)}: {quote(text)} is not a registry id{hint}"
    for value_id in dead_ends(outline.value_ids, graph.nodes, graph.outputs):
        yield f"value {quote(value_id)}: leads to no output"
