"""Which of a result's values its picture shows, and what it says of each."""

import enum
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from unitsentinel.diagnostics.formulas import Formulas
from unitsentinel.diagnostics.verdict import Verdict
from unitsentinel.graph.parts import Node
from unitsentinel.report.content import declared_units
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
    """Empty for an input, and where the formula is quoted from source code."""
    formula: str
    """Empty for an input."""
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


def scene_of(result: Verdict) -> Scene:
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
    titles = _titles(result, kept)
    boxes, edges = {}, []
    for value in filter(kept.__contains__, users):
        source = producers.get(value)
        operands = [it for it in dict.fromkeys(source.inputs if source else ()) if it in users]
        edges += [(operand, value) for operand in operands if operand in kept]
        boxes[value] = Box(
            name=titles[value][0],
            operation=source.operation if source and not result.quotes else "",
            formula=titles[value][1],
            unit=str(units.get(value, "")),
            declared=str(declared.get(value, "")),
            role=roles.get(value, Role.PLAIN),
            more_above=not kept.issuperset(operands),
            more_below=not kept.issuperset(users[value]),
        )
    return Scene(boxes, edges, {it for it in edges if it[0] in roles and it[1] in blamed}, note)


def _roles(result: Verdict) -> tuple[dict[str, Role], set[str]]:
    """Return the values to highlight, and those of them whose operation is in the core."""
    nodes = result.graph.nodes
    blamed = [member.value_id for member in result.constraints if not member.is_declaration]
    roles = {member.value_id: Role.CORE for member in result.constraints}
    roles |= dict.fromkeys(blamed[-1:], Role.FAULT)
    roles |= dict.fromkeys(result.suggestions, Role.SUGGESTED)
    if result.reason:
        roles |= {node.output: Role.OPAQUE for node in nodes if node.operation == "opaque"}
    return roles, set(blamed)


def _near(
    seeds: Iterable[str],
    producers: Mapping[str, Node],
    users: Mapping[str, list[str]],
    roles: Mapping[str, Role],
) -> set[str]:
    """Return the values near the seeds. Highlighted ones are taken before the others."""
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


def _titles(result: Verdict, values: set[str]) -> dict[str, tuple[str, str]]:
    """Return the name and the formula of each value, as messages write them."""
    if quotes := result.quotes:
        return {value: (quotes[value].name, quotes[value].text) for value in values}
    problem = Problem.of(result.graph)
    formulas, titles = Formulas(problem), {value: (value, "") for value in values}
    for step in problem.steps:
        if step.node.output in values:
            titles[step.node.output] = formulas.name(step.output) or "", formulas.formula(step)
    return titles


def _is_number(node: Node) -> bool:
    return node.operation == "constant" and node.is_unnamed


def _is_one(unit: Unit | None) -> bool:
    return unit is not None and unit.text == "1"
