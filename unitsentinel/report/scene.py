"""Which of a result's values its picture shows, and what it says of each."""

import enum
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from unitsentinel.graph.model import Graph
from unitsentinel.graph.parts import Node
from unitsentinel.report.content import declared_units, is_unnamed
from unitsentinel.result import Result
from unitsentinel.solver.formulas import formula
from unitsentinel.solver.problem import Problem
from unitsentinel.units.unit import Unit

_MOST_WHOLE = 32
_MOST_IN_PART = 24
_MOST_STEPS = 7
_MOST_PER_STEP = 5


class Role(enum.StrEnum):
    PLAIN = "plain"
    CORE = "core"
    FAULT = "fault"
    SUGGESTED = "suggested"
    OPAQUE = "opaque"


_FOCUS = {
    Role.FAULT: "the fault",
    Role.SUGGESTED: "those that need a unit",
    Role.OPAQUE: "the operations without a rule",
}


class Box(NamedTuple):
    name: str
    """Empty for a value without one."""
    operation: str
    formula: str
    """Empty for an input, as is `operation`."""
    unit: str
    """Empty if it is not known."""
    declared: str
    role: Role
    more_above: bool
    more_below: bool


class Scene(NamedTuple):
    boxes: dict[str, Box]
    """By value id, each after those that feed it."""
    edges: list[tuple[str, str]]
    core_edges: set[tuple[str, str]]
    note: str | None
    """What was left out."""


def scene_of(result: Result) -> Scene:
    graph = result.graph
    producers = {node.output: node for node in graph.nodes}
    users: dict[str, list[str]] = {it: [] for it in (*graph.inputs, *producers)}
    for node in graph.nodes:
        for operand in node.inputs:
            users[operand].append(node.output)
    declared = declared_units(graph)
    units = {**declared, **result.partial_units, **result.units}
    roles, blamed = _roles(result)
    for node in graph.nodes:
        # A plain number is read in the formula that uses it.
        value = node.output
        if _is_number(node) and users[value] and value not in roles and _is_one(units.get(value)):
            del users[value]
    kept, note = set(users), None
    if len(kept) > _MOST_WHOLE:
        focus = next((role for role in _FOCUS if role in roles.values()), None)
        seeds = [it for it, role in roles.items() if role is focus] or graph.outputs
        kept = _near(seeds, producers, users, roles)
        around = _FOCUS[focus] if focus else "the outputs"
        note = f"Showing {len(kept):,} of {len(graph.values):,} values, near {around}."
    formulas = _formulas(graph, kept)
    boxes, edges = {}, []
    for value in filter(kept.__contains__, users):
        source = producers.get(value)
        operands = [it for it in dict.fromkeys(source.inputs if source else ()) if it in users]
        edges += [(operand, value) for operand in operands if operand in kept]
        boxes[value] = Box(
            name="" if source and is_unnamed(source) else value,
            operation=source.operation if source else "",
            formula=formulas.get(value, ""),
            unit=str(units.get(value, "")),
            declared=str(declared.get(value, "")),
            role=roles.get(value, Role.PLAIN),
            more_above=not kept.issuperset(operands),
            more_below=not kept.issuperset(users[value]),
        )
    return Scene(boxes, edges, {it for it in edges if it[0] in roles and it[1] in blamed}, note)


def _roles(result: Result) -> tuple[dict[str, Role], set[str]]:
    """The values to highlight, and those of them whose operation is in the core."""
    nodes = result.graph.nodes
    outputs = {node.node_id: node.output for node in nodes} if result.core else {}
    blamed = [outputs[it] for it in _subjects(result.explanation, "operation") if it in outputs]
    roles = dict.fromkeys((*_subjects(result.core, "declaration"), *blamed), Role.CORE)
    roles |= dict.fromkeys(blamed[-1:], Role.FAULT)
    roles |= dict.fromkeys(result.suggestions, Role.SUGGESTED)
    if result.reason:
        roles |= {node.output: Role.OPAQUE for node in nodes if node.operation == "opaque"}
    return roles, set(blamed)


def _subjects(constraints: Iterable[str], kind: str) -> list[str]:
    """The middle of each `<kind>/<subject>/<aspect>`. A subject may have slashes of its own."""
    parts = (constraint.partition("/") for constraint in constraints)
    return [rest.rpartition("/")[0] for head, _, rest in parts if head == kind]


def _near(
    seeds: Iterable[str],
    producers: Mapping[str, Node],
    users: Mapping[str, list[str]],
    roles: Mapping[str, Role],
) -> set[str]:
    """Breadth first: through highlighted values while there are any, and then through all."""
    kept = dict.fromkeys(islice(seeds, _MOST_PER_STEP), 0)
    for allowed in (roles, users):
        for step in range(_MOST_STEPS):
            frontier = [value for value, distance in kept.items() if distance == step]
            around = [it for at in frontier if at in producers for it in producers[at].inputs]
            around += (it for at in frontier for it in users[at])
            fresh = dict.fromkeys(it for it in around if it in allowed and it not in kept)
            room = min(_MOST_PER_STEP, _MOST_IN_PART - len(kept))
            kept |= dict.fromkeys(islice(fresh, room), step + 1)
    return set(kept)


def _formulas(graph: Graph, values: set[str]) -> dict[str, str]:
    """As messages write them."""
    problem = Problem.of(graph)
    steps = (step for step in problem.steps if step.node.output in values)
    return {step.node.output: formula(problem, step)[1:-1] for step in steps}


def _is_number(node: Node) -> bool:
    return node.operation == "constant" and is_unnamed(node)


def _is_one(unit: Unit | None) -> bool:
    return unit is not None and unit.text == "1"
