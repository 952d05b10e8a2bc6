"""A draft as a graph, under one choice of readings."""

import operator
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

import attrs

from unitsentinel.draft.arithmetic import Draft
from unitsentinel.draft.values import Step
from unitsentinel.graph.model import Graph
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.graph.parts import MAX_NAME, Node, Value
from unitsentinel.units.factoring import factor_text
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit

AGAIN = "#"
"""Comes before the count in the id of a name that is bound again, as in `v#2`."""


@attrs.frozen
class Shift:
    added: Fraction
    operand: Step
    unit: Unit


@attrs.frozen
class Readings:
    """The steps whose number is a conversion, with the exact size of that number."""

    scales: dict[Step, Scale] = attrs.Factory(dict)
    shifts: dict[Step, Shift] = attrs.Factory(dict)


def needed(draft: Draft) -> list[Step]:
    """The steps to check, in order: those that are linked to a declared unit or to an output."""
    found = {step for step in draft.steps if not step.optional}.union(draft.outputs)
    pending = list(found)
    while pending:
        for operand in pending.pop().operands:
            if operand not in found:
                found.add(operand)
                pending.append(operand)
    steps = sorted(found, key=operator.attrgetter("serial"))
    if all(step.unit or step.operation for step in steps):
        return steps
    linked = _linked(steps, draft)
    return [step for step in steps if step in linked]


def _linked(steps: Sequence[Step], draft: Draft) -> set[Step]:
    """Arithmetic on parameters that never meet a unit, such as a flag's, needs none itself."""
    users: dict[Step, list[Step]] = {step: [] for step in steps}
    for step in steps:
        for operand in step.operands:
            users[operand].append(step)
    pending = [it for it in steps if it.unit or it.operation == "opaque"] + draft.outputs
    linked = set(pending)
    while pending:
        step = pending.pop()
        fresh = {*step.operands, *users[step]} - linked
        linked |= fresh
        pending += fresh
    return linked


class Emission:
    """The graph, and which step each of its values is. A `cut` step is tied to nothing."""

    def __init__(
        self, draft: Draft, steps: Sequence[Step], readings: Readings, cut: Collection[Step]
    ) -> None:
        self._registry, self._counts = draft.registry, Counter[str]()
        self._spellings: dict[str, str] = {}
        self._values: list[Value] = []
        self._nodes: list[Node] = []
        self.id_of: dict[Step, str] = {}
        self.step_of: dict[str, Step] = {}
        self.constant_of: dict[Step, str] = {}
        """For a step that scales by a pure number, the value that holds the number."""
        self._reserved = {it.name: it for it in draft.outputs}
        shifts = readings.shifts.items()
        unused = {it for step, shift in shifts for it in step.operands if it is not shift.operand}
        for step in steps:
            if step in cut:
                self.id_of[step] = self._add(step, "constant", (), "?", step.unit)
            elif step not in unused:
                self.id_of[step] = self._emit(step, readings.scales, readings.shifts, draft.one)
        inputs = tuple(self.id_of[step] for step in steps if step.operation is None)
        outputs = tuple(dict.fromkeys(self.id_of[it] for it in draft.outputs or steps[-1:]))
        name = _printable(draft.name)[:MAX_NAME]
        self.graph = Graph(name, inputs, outputs, self._values, tuple(self._nodes), draft.registry)

    def _emit(
        self, step: Step, scales: Mapping[Step, Scale], shifts: Mapping[Step, Shift], one: Unit
    ) -> str:
        if shift := shifts.get(step):
            return self._add(
                step, "shift", (self.id_of[shift.operand],), str(shift.added), shift.unit
            )
        operands = tuple(map(self.id_of.__getitem__, step.operands))
        if (factor := step.factor) is None:
            return self._add(step, step.operation, operands, step.attribute, step.unit)
        if scale := scales.get(step):
            return self._add(
                step, "rescale", operands, factor_text(scale**-1 if factor.divides else scale)
            )
        text = repr(factor.size).removesuffix(".0")
        self.constant_of[step] = number = self._add(step, "constant", (), text, one, named=False)
        return self._add(step, "divide" if factor.divides else "multiply", (*operands, number))

    def _add(
        self,
        step: Step,
        operation: str | None,
        operands: tuple[str, ...],
        attribute: Any = None,
        unit: Unit | None = None,
        *,
        named: bool = True,
    ) -> str:
        is_taken = self._reserved.get(step.name, step) is not step
        value_id = self._fresh(step.name if named else None, operation, 1 + is_taken)
        if named and self._reserved.get(step.name) is step and step.name not in self.step_of:
            value_id = _printable(str(step.name))[:MAX_NAME]
        self.step_of[value_id] = step
        self._values.append(Value(value_id, self._spelling(unit) if unit else None, *step.form))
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
            if value_id not in self.step_of:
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
