"""Writing a draft as a graph, once it is chosen which of its literals are conversions."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

import attrs

from unitsentinel.diagnostics.messages import Message
from unitsentinel.graph.model import Graph
from unitsentinel.graph.operations import OPERATIONS
from unitsentinel.graph.parts import MAX_NAME, Node, Value
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op
from unitsentinel.units.factoring import factor_text
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Unit

_AGAIN = "#"
"""This comes before the count in the id of a name that is bound again, as in `v#2`."""


@attrs.frozen
class Shift:
    """A sum whose literal converts between temperature scales, and the unit that it leads to."""

    added: Fraction
    operand: Op
    unit: Unit


@attrs.frozen
class Assumed:
    """A unit that a number is taken to have, and the sentence that says so."""

    unit: Unit
    claim: Message
    substance: str = ""
    """A pattern for the names of the one substance that it holds for."""


@attrs.frozen
class Readings:
    """The ops whose literal is read as more than a pure number."""

    scales: dict[Op, Scale] = attrs.Factory(dict)
    """The exact size of each conversion."""
    shifts: dict[Op, Shift] = attrs.Factory(dict)
    folds: dict[Op, float] = attrs.Factory(dict)
    """The pure number that a literal holds beside its conversion, as 200 holds 2 beside 100."""
    constants: dict[Op, Assumed] = attrs.Factory(dict)
    bridges: dict[Op, Assumed] = attrs.Factory(dict)
    """The declared ops whose operand is first multiplied by a 1 with a unit."""
    plain: set[Op] = attrs.Factory(set)
    """The constants that are plain numbers, as the 1 of `1 - x` is where nothing else fixes `x`."""
    loose: set[Op] = attrs.Factory(set)
    """The ops of a fit, which are tied to nothing. No graph with one of these is a proof."""


@attrs.frozen(kw_only=True)
class Fix:
    """A change that is made only in the graph, to find out whether a hint would hold."""

    declared: Mapping[Op, Unit] = attrs.Factory(dict)
    """Units to declare in place of the ops' own."""
    literal_units: Mapping[Op, Unit] = attrs.Factory(dict)
    """Units for the literals that these ops multiply or divide by."""
    user: Op | None = None
    conversions: Mapping[Op, tuple[Unit, Unit]] = attrs.Factory(dict)
    """The operands to convert on their way into `user`, from one unit to another."""


NO_FIX = Fix()


def needed(draft: Draft) -> list[Op]:
    """Return the ops to check, in order: those linked to a declared unit or to an output."""
    ops = behind({op for op in draft.ops if not op.optional}.union(draft.outputs))
    if all(op.unit or op.operation for op in ops):
        return ops
    linked = _linked(ops, draft)
    return [op for op in ops if op in linked]


def _linked(ops: Sequence[Op], draft: Draft) -> set[Op]:
    """Return the ops that are connected to a unit. Arithmetic on a flag, for one, needs none."""
    users: dict[Op, list[Op]] = {op: [] for op in ops}
    for op in ops:
        for operand in op.operands:
            users[operand].append(op)
    pending = [op for op in ops if op.unit or op.operation == "opaque"] + draft.outputs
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
        self,
        draft: Draft,
        ops: Sequence[Op],
        readings: Readings,
        cut: Collection[Op],
        fix: Fix = NO_FIX,
    ) -> None:
        self._fix, self._readings, self._one = fix, readings, draft.one
        self._registry, self._counts = draft.registry, Counter[str]()
        self._spellings: dict[str, str] = {}
        self._values: list[Value] = []
        self._nodes: list[Node] = []
        self.id_of: dict[Op, str] = {}
        self.op_of: dict[str, Op] = {}
        self.constant_of: dict[Op, str] = {}
        """For each op that scales by a pure literal, the id of the value that holds the literal."""
        self.assumed: dict[str, Assumed] = {}
        """What each value stands for, if it is a number that is taken to have a unit."""
        self._reserved = {op.name: op for op in draft.outputs}
        shifts = readings.shifts.items()
        terms = (term for op, shift in shifts for term in op.operands if term is not shift.operand)
        unused = {term for term in terms if not (term.unit or term.operands)}
        for op in ops:
            if op in cut or op in readings.loose:
                self.id_of[op] = self._add(op, "constant", (), "?", op.unit)
            elif op not in unused:
                self.id_of[op] = self._emit(op)
        inputs = tuple(self.id_of[op] for op in ops if op.operation is None)
        outputs = tuple(dict.fromkeys(self.id_of[op] for op in draft.outputs or ops[-1:]))
        name = _printable(draft.name)[:MAX_NAME]
        self.graph = Graph(name, inputs, outputs, self._values, tuple(self._nodes), draft.registry)

    def _emit(self, op: Op) -> str:
        readings = self._readings
        if shift := readings.shifts.get(op):
            return self._add(
                op, "shift", self._operands(op, (shift.operand,)), str(shift.added), shift.unit
            )
        operands = self._operands(op, op.operands)
        if bridge := readings.bridges.get(op):
            one = self._assume(op, bridge)
            operands = (self._add(op, "multiply", (*operands, one), named=False),)
        if (factor := op.factor) is None:
            own = self._one if op in readings.plain else op.unit
            return self._add(
                op, op.operation, operands, op.attribute, self._fix.declared.get(op, own)
            )
        operation = "divide" if factor.divides else "multiply"
        if scale := readings.scales.get(op):
            if fold := readings.folds.get(op):
                number = self._add(op, "constant", (), f"{fold:g}", self._one, named=False)
                operands = (self._add(op, operation, (*operands, number), named=False),)
            return self._add(
                op, "rescale", operands, factor_text(scale**-1 if factor.divides else scale)
            )
        text, unit = repr(factor.size).removesuffix(".0"), self._fix.literal_units.get(op)
        number = self._add(op, "constant", (), text, unit or self._one, named=False)
        if unit is None and op in readings.constants:
            number = self._assume(op, readings.constants[op], number)
        else:
            self.constant_of[op] = number
        return self._add(op, operation, (*operands, number))

    def _assume(self, op: Op, assumed: Assumed, *number: str) -> str:
        value_id = self._add(op, "assume", number, None, assumed.unit, named=False)
        self.assumed[value_id] = assumed
        return value_id

    def _operands(self, op: Op, operands: tuple[Op, ...]) -> tuple[str, ...]:
        if op is not self._fix.user:
            return tuple(map(self.id_of.__getitem__, operands))
        return tuple(self._converted(op, operand) for operand in operands)

    def _converted(self, user: Op, operand: Op) -> str:
        """Return the id of the operand, after the fix's conversion if it has one."""
        value_id = self.id_of[operand]
        if operand not in self._fix.conversions:
            return value_id
        source, target = self._fix.conversions[operand]
        if source.offset or target.offset:
            return self._add(user, "convert", (value_id,), target.text, named=False)
        factor = factor_text(source.scale / target.scale)
        return self._add(user, "rescale", (value_id,), factor, named=False)

    def _add(
        self,
        op: Op,
        operation: str | None,
        operands: tuple[str, ...],
        attribute: str | tuple[str, ...] | None = None,
        unit: Unit | None = None,
        *,
        named: bool = True,
    ) -> str:
        is_taken = self._reserved.get(op.name, op) is not op
        value_id = self._fresh(op.name if named else None, operation, 2 if is_taken else 1)
        if named and self._reserved.get(op.name) is op and op.name not in self.op_of:
            value_id = _printable(str(op.name))[:MAX_NAME]
        self.op_of[value_id] = op
        self._values.append(Value(value_id, self._spelling(unit) if unit else None, *op.form))
        if operation is not None:
            key = OPERATIONS[operation].attribute
            content = _printable(attribute) if isinstance(attribute, str) else attribute
            attributes = ((key, content),) if key and content is not None else ()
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
                f"{stem}{count}" if not name else stem if count == 1 else f"{stem}{_AGAIN}{count}"
            )
            if value_id not in self.op_of:
                return value_id

    def _spelling(self, unit: Unit) -> str:
        if unit.text not in self._spellings:
            # The id of an equal unit would have messages call rad/s `Hz`.
            unit_id = self._registry.id_of(unit)
            is_same = unit_id and self._registry.unit(unit_id).text == unit.text
            self._spellings[unit.text] = unit_id if unit_id and is_same else unit.text
        return self._spellings[unit.text]


def _printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)[1:-1]
