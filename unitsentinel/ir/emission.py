"""A draft as a graph, under one choice of readings."""

import operator
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

import attrs

from unitsentinel.graph.model import Graph
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.graph.parts import MAX_NAME, Node, Value
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Op
from unitsentinel.units.factoring import factor_text
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit

AGAIN = "#"
"""Comes before the count in the id of a name that is bound again, as in `v#2`."""


@attrs.frozen
class Shift:
    added: Fraction
    operand: Op
    unit: Unit


@attrs.frozen
class Readings:
    """The ops whose number is a conversion, with the exact size of that number."""

    scales: dict[Op, Scale] = attrs.Factory(dict)
    shifts: dict[Op, Shift] = attrs.Factory(dict)


def needed(draft: Draft) -> list[Op]:
    """The ops to check, in order: those that are linked to a declared unit or to an output."""
    found = {op for op in draft.ops if not op.optional}.union(draft.outputs)
    pending = list(found)
    while pending:
        for operand in pending.pop().operands:
            if operand not in found:
                found.add(operand)
                pending.append(operand)
    ops = sorted(found, key=operator.attrgetter("serial"))
    if all(op.unit or op.operation for op in ops):
        return ops
    linked = _linked(ops, draft)
    return [op for op in ops if op in linked]


def _linked(ops: Sequence[Op], draft: Draft) -> set[Op]:
    """Arithmetic on parameters that never meet a unit, such as a flag's, needs none itself."""
    users: dict[Op, list[Op]] = {op: [] for op in ops}
    for op in ops:
        for operand in op.operands:
            users[operand].append(op)
    pending = [it for it in ops if it.unit or it.operation == "opaque"] + draft.outputs
    linked = set(pending)
    while pending:
        op = pending.pop()
        fresh = {*op.operands, *users[op]} - linked
        linked |= fresh
        pending += fresh
    return linked


class Emission:
    """The graph, and which op each of its values is. A `cut` op is tied to nothing."""

    def __init__(
        self, draft: Draft, ops: Sequence[Op], readings: Readings, cut: Collection[Op]
    ) -> None:
        self._registry, self._counts = draft.registry, Counter[str]()
        self._spellings: dict[str, str] = {}
        self._values: list[Value] = []
        self._nodes: list[Node] = []
        self.id_of: dict[Op, str] = {}
        self.op_of: dict[str, Op] = {}
        self.constant_of: dict[Op, str] = {}
        """For an op that scales by a pure number, the value that holds the number."""
        self._reserved = {it.name: it for it in draft.outputs}
        shifts = readings.shifts.items()
        unused = {it for op, shift in shifts for it in op.operands if it is not shift.operand}
        for op in ops:
            if op in cut:
                self.id_of[op] = self._add(op, "constant", (), "?", op.unit)
            elif op not in unused:
                self.id_of[op] = self._emit(op, readings.scales, readings.shifts, draft.one)
        inputs = tuple(self.id_of[op] for op in ops if op.operation is None)
        outputs = tuple(dict.fromkeys(self.id_of[it] for it in draft.outputs or ops[-1:]))
        name = _printable(draft.name)[:MAX_NAME]
        self.graph = Graph(name, inputs, outputs, self._values, tuple(self._nodes), draft.registry)

    def _emit(
        self, op: Op, scales: Mapping[Op, Scale], shifts: Mapping[Op, Shift], one: Unit
    ) -> str:
        if shift := shifts.get(op):
            return self._add(
                op, "shift", (self.id_of[shift.operand],), str(shift.added), shift.unit
            )
        operands = tuple(map(self.id_of.__getitem__, op.operands))
        if (factor := op.factor) is None:
            return self._add(op, op.operation, operands, op.attribute, op.unit)
        if scale := scales.get(op):
            return self._add(
                op, "rescale", operands, factor_text(scale**-1 if factor.divides else scale)
            )
        text = repr(factor.size).removesuffix(".0")
        self.constant_of[op] = number = self._add(op, "constant", (), text, one, named=False)
        return self._add(op, "divide" if factor.divides else "multiply", (*operands, number))

    def _add(
        self,
        op: Op,
        operation: str | None,
        operands: tuple[str, ...],
        attribute: Any = None,
        unit: Unit | None = None,
        *,
        named: bool = True,
    ) -> str:
        is_taken = self._reserved.get(op.name, op) is not op
        value_id = self._fresh(op.name if named else None, operation, 1 + is_taken)
        if named and self._reserved.get(op.name) is op and op.name not in self.op_of:
            value_id = _printable(str(op.name))[:MAX_NAME]
        self.op_of[value_id] = op
        self._values.append(Value(value_id, self._spelling(unit) if unit else None, *op.form))
        if operation is not None:
            key = OPERATIONS[operation].attribute
            content = _printable(attribute) if isinstance(attribute, str) else attribute
            attributes = ((key, content),) if key else ()
            self._nodes.append(
                Node(f"compute-{value_id}", operation, operands, value_id, attributes)
            )
        return value_id

    def _fresh(self, name: str | None, operation: str | None, least: int) -> str:
        stem = _printable(name)[: MAX_NAME - 24] if name else f"{operation}-"
        stem = stem.replace("compute-", "compute_")  # That begins the id of each node.
        while True:
            self._counts[stem] = count = max(self._counts[stem] + 1, least)
            value_id = (
                f"{stem}{count}" if not name else stem if count == 1 else f"{stem}{AGAIN}{count}"
            )
            if value_id not in self.op_of:
                return value_id

    def _spelling(self, unit: Unit) -> str:
        if unit.text not in self._spellings:
            # The id of an equal unit would have messages call rad/s `Hz`.
            found = self._registry.id_of(unit)
            is_same = found and self._registry.unit(found).text == unit.text
            self._spellings[unit.text] = found if found and is_same else unit.text
        return self._spellings[unit.text]


def _printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)[1:-1]
