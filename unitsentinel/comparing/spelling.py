"""One graph's values as short formulas of its inputs and constants."""

import functools
import re

from unitsentinel.comparing.scalers import Scaler
from unitsentinel.comparing.sites import Lineage
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.graph.parts import Node
from unitsentinel.units.unit import Unit

_COLUMN = re.compile(r"(.*)\[(\d+)\]")
_DEEPEST = 3
_MOST_OPERANDS = 4
_TIGHT = ("multiply", "matmul", "divide", "power")
_INFIX = ("add", "subtract", "compare", *_TIGHT)


class Spelling:
    def __init__(self, side: Lineage) -> None:
        self.side, self._result, self.term_of = side, side.result, side.term_of

    @functools.cached_property
    def _producers(self) -> dict[str, Node]:
        return {it.output: it for it in self._result.graph.nodes}

    @functools.cached_property
    def _first(self) -> dict[int, str]:
        return {term: value_id for value_id, term in reversed(self.term_of.items())}

    def node(self, term: int) -> Node | None:
        return self._producers.get(self._first.get(term, ""))

    def operands(self, node: Node) -> list[int]:
        return [self.term_of[it] for it in node.inputs]

    def fed(self, node: Node) -> list[Unit]:
        return [self._result.units[it] for it in node.inputs]

    def text(self, term: int, depth: int = _DEEPEST) -> str:
        if term not in self._first:
            return "…"
        if (node := self.node(term)) is None:
            return self._first[term]
        unit = self._result.units[node.output]
        if node.operation == "constant":
            return node.attribute if unit.text == "1" else f"{node.attribute} {unit}"
        if not node.inputs:
            return node.attribute or node.output
        if node.operation == "column":
            return f"{self.text(self.operands(node)[0], depth - 1)}[{node.attribute}]"
        if depth < 1:
            return "…"
        parts = [self._operand(node, it, depth - 1) for it in self.operands(node)[:_MOST_OPERANDS]]
        listed = ", ".join(parts + ["…"] * (len(node.inputs) > _MOST_OPERANDS))
        if node.operation in ("round", "floor", "ceil") and unit.text != "1":
            listed += f" in {unit}"
        if node.operation == "equate":
            return f"either({listed})"
        it = "fitted" if node.operation == "fitted" else node.attribute
        it = f"({it})" if node.operation == "power" and "/" in it else it
        return OPERATIONS[node.operation].formula.format(
            *parts, op=node.operation, all=listed, it=it
        )

    def _operand(self, node: Node, term: int, depth: int) -> str:
        text, inner = self.text(term, depth), self.node(term)
        kind = inner.operation if inner and depth else None
        if node.operation in _TIGHT:
            is_compound = kind in _INFIX or (" " in text and not text.endswith((")", "]")))
        else:
            is_compound = node.operation in ("subtract", "negate") and kind in ("add", "subtract")
        return f"({text})" if is_compound else text

    def subject(self, term: int) -> str:
        """Return what a scaler or a fitted layer is fed, named by its column if it has one."""
        node = self.node(term)
        if node and node.operation == "scaler":
            inner = self.node(source := self.operands(node)[0])
            if not (inner and inner.operation == "scaler"):
                return f"scaled {self.subject(source)}"
        match = _COLUMN.fullmatch(text := self.text(term))
        is_column = node is None or node.operation == "column"
        return f"column {match[1]}[:, {match[2]}]" if match and is_column else text

    def action(self, node: Node) -> str:
        operands = self.operands(node)
        parts = list(map(self.text, operands[:_MOST_OPERANDS]))
        if node.operation == "fitted":
            listed = ", ".join(parts + ["…"] * (len(operands) > _MOST_OPERANDS))
            return f"feeds {listed or 'nothing'} to a fitted layer"
        if node.operation == "scaler":
            constants = " and ".join(Scaler.read(node.attribute).constants())
            return f"scales {self.subject(operands[0])} by {constants}"
        if node.operation in ("power", "negate"):
            return f"computes {self.text(self.term_of[node.output])}"
        verb = "divides" if node.operation == "divide" else "multiplies"
        return f"{verb} {parts[0]} by {parts[1]}"
