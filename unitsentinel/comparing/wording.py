"""How two normalizations differ, in words."""

import functools
from collections.abc import Mapping, Sequence

from unitsentinel.comparing.terms import Terms
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.graph.parts import Node
from unitsentinel.limits import Meter
from unitsentinel.result import Result

_DEEPEST = 3
_MOST_OPERANDS = 4
_INFIX = ("add", "subtract", "multiply", "matmul", "divide", "power", "compare")


class Spelling:
    """Writes one side's values as formulas of its inputs and constants."""

    def __init__(self, result: Result, term_of: Mapping[str, int], terms: Terms) -> None:
        self._result, self.term_of, self.terms = result, term_of, terms.terms

    @functools.cached_property
    def _producers(self) -> dict[str, Node]:
        return {it.output: it for it in self._result.graph.nodes}

    @functools.cached_property
    def _first(self) -> dict[int, str]:
        return {term: value_id for value_id, term in reversed(list(self.term_of.items()))}

    def node(self, term: int) -> Node | None:
        return self._producers.get(self._first.get(term, ""))

    def text(self, term: int, depth: int = _DEEPEST) -> str:
        if term not in self._first:
            return "…"
        if (node := self.node(term)) is None:
            return self._first[term]
        if node.operation == "constant":
            unit = self._result.units[node.output].text
            return node.attribute if unit == "1" else f"{node.attribute} {unit}"
        if not node.inputs:
            return node.attribute or node.output
        if not depth:
            return "…"
        parts = [self._operand(node, it, depth - 1) for it in node.inputs[:_MOST_OPERANDS]]
        listed = ", ".join(parts + ["…"] * (len(node.inputs) > _MOST_OPERANDS))
        if node.operation in ("round", "floor", "ceil"):
            listed += f" in {self._result.units[node.output]}"
        formula = OPERATIONS[node.operation].formula
        return formula.format(*parts, op=node.operation, all=listed, it=node.attribute)

    def _operand(self, node: Node, value_id: str, depth: int) -> str:
        text = self.text(self.term_of[value_id], depth)
        inner = self.node(self.term_of[value_id])
        is_compound = " " in text or (inner and inner.operation in _INFIX and depth)
        return f"({text})" if node.operation in _INFIX[2:6] and is_compound else text

    def action(self, node: Node) -> str:
        parts = [self.text(self.term_of[it]) for it in node.inputs]
        if node.operation == "power":
            return f"raises {parts[0]} to {node.attribute}"
        return (
            f"{'divides' if node.operation == 'divide' else 'multiplies'} {parts[0]} by {parts[1]}"
        )


def difference(sides: Sequence[Spelling], nodes: Sequence[Node | None], meter: Meter) -> str:
    """Each node is a site that its side has in excess."""
    (training, serving), (ours, theirs) = sides, nodes
    if not (ours and theirs):
        at = 0 if ours else 1
        node, names = nodes[at], ("training", "serving")
        assert node is not None
        has_it = sides[1 - at].node(sides[at].term_of[node.output])
        rest = f" more often than {names[1 - at]}" if has_it else f", and {names[1 - at]} does not"
        return f"{names[at]} {sides[at].action(node)}{rest}"
    left, right = (
        [training.term_of[it] for it in ours.inputs],
        [serving.term_of[it] for it in theirs.inputs],
    )
    if ours.operation == theirs.operation == "divide" and left[0] == right[0]:
        said = training.text(left[1]), serving.text(right[1])
        words = "training divides by {}, serving by {}".format(*said)
    else:
        said = training.action(ours), serving.action(theirs)
        words = "training {}, serving {}".format(*said)
    if said[0] != said[1] and "…" not in words:
        return words
    terms = _parting(training, training.term_of[ours.output], serving.term_of[theirs.output], meter)
    said = training.text(terms[0]), serving.text(terms[1])
    if said[0] == said[1]:
        return f"{words}; `{said[0]}` is another input, or has other units, in serving"
    return f"{words}; within that, training has {said[0]} where serving has {said[1]}"


def _parting(side: Spelling, ours: int, theirs: int, meter: Meter) -> tuple[int, int]:
    """Go down both terms for as long as they are alike."""
    while True:
        meter.spend(1)
        left, right = side.terms[ours], side.terms[theirs]
        only = [
            [it for it in a.operands if it not in b.operands]
            for a, b in ((left, right), (right, left))
        ]
        if left[:2] != right[:2] or not all(only):
            return ours, theirs
        ours, theirs = only[0][0], only[1][0]
