"""Sources in which one annotation can be changed, in memory."""

from typing import Protocol

import attrs

from unitsentinel.base.budgets import Budget, Limits
from unitsentinel.base.errors import GraphError
from unitsentinel.base.spans import Place
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.verdicts import judge, judge_with_emission
from unitsentinel.graph.model import Graph, units_of
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission
from unitsentinel.ir.values import Op, Site
from unitsentinel.proof.result import Result
from unitsentinel.proof.verifier import verify_graph
from unitsentinel.units.unit import Unit

_BY_RULE = ("scaler", "fitted", "column")
"""Their results get a unit from how a model is read, and not from its author."""


class Subject(Protocol):
    def verified(self, limits: Limits) -> Result: ...

    def sites(self, conflict: Result) -> dict[str, Unit]:
        """The annotations in the core, by the name of their value."""

    def changed(self, name: str, unit: Unit | None, limits: Limits) -> Result | None:
        """The verdict with another unit, or with none. None if the source may not say that."""

    def place(self, name: str) -> Place | None: ...


def core_declarations(conflict: Result) -> set[str]:
    """Return the ids of the values whose declarations are in the core."""
    return {member.value_id for member in conflict.constraints if member.is_declaration}


def declared_in_core(conflict: Result) -> dict[str, Unit]:
    graph, declarations = conflict.graph, core_declarations(conflict)
    ruled = {it.output for it in graph.nodes if it.operation in _BY_RULE}
    values = (it for it in graph.values if it.value_id in declarations)
    return {it.value_id: units_of(graph)[str(it.unit)] for it in values if it.value_id not in ruled}


def spelled(graph: Graph, unit: Unit | None) -> str | None:
    return (graph.registry.id_of(unit) or unit.text) if unit else None


@attrs.frozen
class GraphSubject:
    graph: Graph

    def verified(self, limits: Limits) -> Result:
        return verify_graph(self.graph, limits)

    def sites(self, conflict: Result) -> dict[str, Unit]:
        """The numbers in a formula are plain by rule, and not by an annotation."""
        units = declared_in_core(conflict)
        for node in self.graph.nodes:
            is_plain = node.output in units and units[node.output].text == "1"
            if node.operation == "constant" and is_plain and node.is_unnamed:
                del units[node.output]
        return units

    def changed(self, name: str, unit: Unit | None, limits: Limits) -> Result | None:
        text = spelled(self.graph, unit)
        values = [it._replace(unit=text) if it.value_id == name else it for it in self.graph.values]
        try:
            return verify_graph(attrs.evolve(self.graph, values=values), limits)
        except GraphError:
            return None

    def place(self, name: str) -> None:
        return None


class DraftSubject:
    """Its numbers are read afresh for each change."""

    def __init__(
        self,
        draft: Draft,
        site: Site,
        function: Definition | None = None,
        emission: Emission | None = None,
    ) -> None:
        self.draft, self._site, self.function = draft, site, function
        self.emission = emission
        """How the unchanged draft was written as a graph."""
        self._ops: dict[str, list[Op]] = {}

    def verified(self, limits: Limits) -> Result:
        result, self.emission = judge_with_emission(self.draft, self._site, limits, Budget(limits))
        return result

    def sites(self, conflict: Result) -> dict[str, Unit]:
        """Not those of a function that it calls, which that function's own body answers for."""
        assert self.emission is not None
        units = {}
        for value_id, unit in declared_in_core(conflict).items():
            op = self.emission.op_of[value_id]
            if op.unit != unit:
                continue  # It is the unit of a bare number, or of a shift, which no one wrote.
            if op.name and "(" not in op.name and op.operation not in ("assume", "call"):
                alike = (it for it in self.emission.id_of if (it.name, it.unit) == (op.name, unit))
                self._ops[op.name], units[op.name] = list(alike), unit
        return units

    def changed(self, name: str, unit: Unit | None, limits: Limits) -> Result:
        ops = self._ops[name]
        before = ops[0].unit
        try:
            for op in ops:
                op.unit = unit
            return judge(self.draft, self._site, limits, Budget(limits))
        finally:
            for op in ops:
                op.unit = before

    def place(self, name: str) -> Place:
        return self._ops[name][0].site.place()
