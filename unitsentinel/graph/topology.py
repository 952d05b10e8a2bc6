"""How the parts of a graph must be wired together."""

from collections import Counter
from collections.abc import Sequence, Set

from unitsentinel.base.errors import GraphError, quote
from unitsentinel.graph.parts import Node, Outline


def check_wiring(
    outline: Outline, inputs: Sequence[str], nodes: Sequence[Node], outputs: Sequence[str]
) -> None:
    """Ids are distinct, and each value is an input or comes from one node, before it is used."""
    listed = _distinct(outline.value_ids, "values")
    if shared := listed & _distinct(outline.node_ids, "nodes"):
        raise GraphError(f"node {quote(min(shared))}: a value has the same id")
    if not outputs:
        raise GraphError("outputs: a graph needs at least one")
    for place, ids in (("inputs", inputs), ("outputs", outputs)):
        if unlisted := _distinct(ids, place) - listed:
            raise GraphError(f"{place}: {quote(min(unlisted))} is not among the values")
    ready = set(inputs)
    for node in nodes:
        if not ready.issuperset(node.inputs) or node.output in ready or node.output not in listed:
            raise GraphError(f"node {quote(node.node_id)}: {_fault(node, nodes, listed, ready)}")
        ready.add(node.output)
    if len(ready) < len(listed):
        raise GraphError(f"value {quote(min(listed - ready))}: no input, and no node produces it")


def dead_ends(value_ids: Sequence[str], nodes: Sequence[Node], outputs: Sequence[str]) -> list[str]:
    """Return the values of a well-wired graph on which no output depends."""
    # With no cycle, there is a dead end only if some value is not used at all.
    if len(set(outputs).union(*[node.inputs for node in nodes])) == len(value_ids):
        return []
    needed = set(outputs)
    for node in reversed(nodes):
        if node.output in needed:
            needed.update(node.inputs)
    return [value_id for value_id in value_ids if value_id not in needed]


def _distinct(ids: Sequence[str], place: str) -> set[str]:
    distinct = set(ids)
    if len(distinct) < len(ids):
        raise GraphError(f"{place}: {quote(Counter(ids).most_common(1)[0][0])} is listed twice")
    return distinct


def _fault(node: Node, nodes: Sequence[Node], listed: Set[str], ready: Set[str]) -> str:
    for value_id in (*node.inputs, node.output):
        if value_id not in listed:
            return f"{quote(value_id)} is not among the values"
    if node.output in ready:
        return f"its output {quote(node.output)} is already an input or another node's output"
    early = next(value_id for value_id in node.inputs if value_id not in ready)
    producers = {other.output: other for other in nodes}
    if early not in producers:
        return f"{quote(early)} is no input, and no node produces it"
    pending, seen = [early], {early}
    while pending:
        producer = producers.get(pending.pop())
        if producer is node:
            return f"part of a cycle: its input {quote(early)} depends on its own output"
        fresh = set(producer.inputs if producer else ()) - seen
        seen |= fresh
        pending += fresh
    return f"out of order: it must come after {quote(producers[early].node_id)}, which feeds it"
