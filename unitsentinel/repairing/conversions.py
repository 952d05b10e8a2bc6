"""Where in a graph one conversion would end its conflict."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from unitsentinel.base.errors import GraphError
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.graph.parts import MAX_NAME, Node
from unitsentinel.proof.result import Result
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.repairing.annotations import core_declarations, spelled
from unitsentinel.repairing.budget import SearchBudget, decided
from unitsentinel.repairing.plausibility import is_familiar
from unitsentinel.repairing.record import Candidate
from unitsentinel.solver.explain import converts
from unitsentinel.units.unit import Unit


class Spot(NamedTuple):
    """A value on its way into some nodes; or with no `users`, on its way out of its own."""

    value_id: str
    users: tuple[Node, ...]
    is_everywhere: bool = True


def spots(conflict: Result) -> Iterator[Spot]:
    """Yield the places in the core where a conversion could go, from the fault backwards."""
    graph, declarations = conflict.graph, core_declarations(conflict)
    core_nodes = {member.node_id for member in conflict.constraints}
    users, seen = _users(graph), set()
    for node in reversed(graph.nodes):
        if node.node_id not in core_nodes:
            continue
        if node.output in declarations or node.operation == "convert":
            yield Spot(node.output, ())
        for operand in dict.fromkeys(node.inputs):
            if users[operand][1:]:
                yield Spot(operand, (node,), is_everywhere=False)
            if operand not in seen:
                seen.add(operand)
                yield Spot(operand, tuple(users[operand]))


def other_uses(conflict: Result) -> Iterator[Spot]:
    """Yield the uses of the core's inputs outside it, as the core may blame the wrong use."""
    graph, declarations = conflict.graph, core_declarations(conflict)
    core_nodes = {member.node_id for member in conflict.constraints}
    users = _users(graph)
    for value_id in (it for it in graph.inputs if it in declarations):
        for node in users[value_id]:
            if node.node_id not in core_nodes:
                yield Spot(value_id, (node,), is_everywhere=False)


def _users(graph: Graph) -> defaultdict[str, list[Node]]:
    users = defaultdict[str, list[Node]](list)
    for node in graph.nodes:
        for operand in dict.fromkeys(node.inputs):
            users[operand].append(node)
    return users


def needed(graph: Graph, spot: Spot, budget: SearchBudget) -> tuple[Unit, Unit] | None:
    """Return the unit at the spot and the one that it should have, if a conversion leads there."""
    budget.spend("work_items")
    try:
        cut, before, after = _with_node(graph, spot, None)
    except GraphError:
        return None
    if not (result := decided(verify_graph(cut, budget.call()))):
        return None
    units = result.units[before], result.units[after]
    return units if converts(*units) and is_familiar(units[1], graph) else None


def graph_conversions(conflict: Result, budget: SearchBudget) -> Iterator[Candidate]:
    graph = conflict.graph
    producers = {it.output: it for it in graph.nodes}
    for spot in spots(conflict):
        producer = producers.get(spot.value_id)
        is_conversion = producer is not None and producer.operation == "convert"
        if (is_conversion and spot.users and spot.is_everywhere) or not (
            units := needed(graph, spot, budget)
        ):
            continue
        if result := decided(verify_graph(_with_node(graph, spot, units[1])[0], budget.call())):
            where = "" if spot.is_everywhere else f" where `{spot.users[0].node_id}` uses it"
            message = f"convert `{spot.value_id}` from {units[0]} to {units[1]}{where}"
            if producer and is_conversion and not spot.users:
                old = units_of(graph)[producer.attribute]
                message = f"make `{producer.node_id}` convert to {units[1]}, and not to {old}"
            yield Candidate(spot.value_id, *units, message, result)


def _with_node(graph: Graph, spot: Spot, target: Unit | None) -> tuple[Graph, str, str]:
    """Return the graph with a conversion or a gap at the spot, and the values around that."""
    taken = {*(it.value_id for it in graph.values), *(it.node_id for it in graph.nodes)}
    old, new = (
        spot.value_id,
        f"{spot.value_id[: MAX_NAME - 64]}-{'converted' if spot.users else 'raw'}",
    )
    while {new, f"convert-{new}"} & taken:
        new += "-2"
    value = next(it for it in graph.values if it.value_id == old)
    values = [*graph.values, value._replace(value_id=new, unit=None)]
    unit = spelled(graph, target)
    operation, attributes = ("convert", (("unit", unit),)) if unit else ("assume", ())
    before, after = (old, new) if spot.users else (new, old)
    nodes, users = list[Node](), {it.node_id for it in spot.users}
    for node in graph.nodes:
        if node.node_id in users:
            if node is spot.users[0]:
                nodes.append(Node(f"convert-{new}", operation, (old,), new, attributes))
            nodes.append(
                node._replace(inputs=tuple(new if it == old else it for it in node.inputs))
            )
        elif node.output != old or users:
            nodes.append(node)
        elif node.operation == "convert":
            before, values = node.inputs[0], [*graph.values]
            nodes.append(node._replace(operation=operation, attributes=attributes))
        else:
            nodes += [
                node._replace(output=new),
                Node(f"convert-{new}", operation, (new,), old, attributes),
            ]
    return attrs.evolve(graph, values=values, nodes=tuple(nodes)), before, after
