"""A breadth-first search that keeps what it learns for the next search of the same graph."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node")


def reaches_goal(
    first: _Node, known: dict[_Node, bool], next_from: Callable[[_Node], Iterable[_Node] | None]
) -> bool:
    """Return whether a node leads to a goal, which is a node for which `next_from` gives None."""
    came_from: dict[_Node, _Node | None] = {first: None}
    pending = [first]
    for node in pending:
        if known.get(node) is False:
            continue
        if known.get(node) or (following := next_from(node)) is None:
            step: _Node | None = node
            while step:
                known[step], step = True, came_from[step]
            return True
        fresh = [it for it in following if it not in came_from]
        came_from.update(dict.fromkeys(fresh, node))
        pending += fresh
    known.update(dict.fromkeys(pending, False))
    return False
