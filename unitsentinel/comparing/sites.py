"""One graph's normalizations, and the outputs that each reaches."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from unitsentinel.base.budgets import Budget
from unitsentinel.comparing.plan import Port
from unitsentinel.comparing.terms import PRODUCTS, TRANSPARENT, Terms, is_number
from unitsentinel.graph.parts import Node
from unitsentinel.proof.result import Result

LEARNED = ("scaler", "fitted")

_NOTED = frozenset({"constant", "assume", "call", "fitted"})
_NO_VALUE = ("count", "condition", "inf", "-inf", "nan")


class Normalization(NamedTuple):
    node: Node
    outputs: int
    """A bit for each pair of outputs that it reaches."""


class Lineage:
    """`ports` are the side's share of a plan, and `ends` its outputs that have a partner."""

    def __init__(
        self,
        result: Result,
        ports: Sequence[Port | None],
        ends: Sequence[str],
        terms: Terms,
        budget: Budget,
    ) -> None:
        roots = {it.value_id: at for at, it in enumerate(ports) if it and it.role == "input"}
        self.result, self.terms, self.term_of = result, terms, terms.of(result, roots)
        self.ends = [self.term_of[it] for it in ends]
        self.sites: defaultdict[int, list[Normalization]] = defaultdict(list)
        """By their term."""
        self.unseen: set[str] = set()
        """What feeds an output, and has a value that the graph does not hold."""
        self.unseen_calls: list[str] = []
        """The functions that feed an output, and whose bodies the graph does not hold."""
        self.has_weights = False
        nodes = result.graph.nodes
        self._reciprocals = {
            it.output for it in nodes if it.operation == "power" and it.attribute.startswith("-")
        }
        budget.spend(len(nodes) * (1 + len(ends) // 64))
        self._walk(ends)

    def _walk(self, ends: Sequence[str]) -> None:
        reach = {value_id: 1 << at for at, value_id in enumerate(ends)}
        whole, assumed, scalings = set(ends), set[str](), list[Normalization]()
        for node in reversed(self.result.graph.nodes):
            operation, output = node.operation, node.output
            if not (outputs := reach.pop(output, 0)):
                continue
            for operand in node.inputs:
                reach[operand] = reach[operand] | outputs if operand in reach else outputs
            term, is_product = self.term_of[output], operation in PRODUCTS
            if operation in LEARNED or (is_product and self._is_ratio(node)):
                self.sites[term].append(Normalization(node, outputs))
            elif is_product and output in whole and self.terms.is_scaled(term):
                scalings.append(Normalization(node, outputs))
            if not is_product and (operation not in TRANSPARENT or output in whole):
                whole.update(node.inputs)
            if operation in _NOTED:
                self._note(node, is_assumed=output in assumed)
                assumed.update(node.inputs if operation == "assume" else ())
        self._add_scalings(scalings)

    def _is_ratio(self, node: Node) -> bool:
        """Return whether a node divides to a plain number, or multiplies by a reciprocal."""
        units = self.result.units
        if any(units[node.output].dimension):
            return False
        if node.operation == "multiply":
            has_dimension = any(units[node.inputs[0]].dimension)
            return has_dimension or not self._reciprocals.isdisjoint(node.inputs)
        return node.operation == "divide" or node.output in self._reciprocals

    def _add_scalings(self, scalings: Sequence[Normalization]) -> None:
        """Whole products with a plain number, as in `(x - 12.1) / 3.4`. Each counts once."""
        counted: dict[int, int] = {}
        for node, outputs in scalings:
            if (term := self.term_of[node.output]) not in counted:
                counted[term] = reached(self.sites[term])
            if fresh := outputs & ~counted[term]:
                self.sites[term].append(Normalization(node, fresh))
                counted[term] |= fresh

    def _note(self, node: Node, *, is_assumed: bool) -> None:
        name = node.attribute
        if node.operation == "fitted":
            self.has_weights = True
        elif node.operation == "assume":
            self.unseen.update(() if node.inputs else [node.output])
        elif node.operation == "call" and not is_assumed:
            self.unseen_calls.append(name)
        elif name not in _NO_VALUE and not all(map(is_number, name.split(" or "))):
            self.unseen.add(name)


def reached(sites: Sequence[Normalization]) -> int:
    outputs = 0
    for it in sites:
        outputs |= it.outputs
    return outputs
