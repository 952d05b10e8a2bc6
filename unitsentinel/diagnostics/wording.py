"""The solver's explanation of a conflict, in sentences about the graph.

A front end overrides how values and actions are named, to speak of its own source instead.
"""

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.formulas import Formulas
from unitsentinel.diagnostics.messages import Message, unit_name
from unitsentinel.solver.explain import MOST_LISTED, Cause, Cure, Explanation, converts
from unitsentinel.solver.problem import Constraint, IndexedNode
from unitsentinel.units.dimension import DIMENSIONLESS, MAX_DENOMINATOR, MAX_NUMERATOR
from unitsentinel.units.naming import describe
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Kind, Unit

_KINDS = {Kind.ABSOLUTE: "an absolute temperature", Kind.DIFFERENCE: "a temperature difference"}
_REASONS = {
    Cause.WRONG_SHIFT: messages.CONVERTS_FROM,
    Cause.NOT_PLAIN: messages.NEEDS_PLAIN,
    Cause.UNKNOWN_ZEROS: messages.UNKNOWN_ZEROS,
    Cause.DIFFERENT_ZEROS: messages.DIFFERENT_ZEROS,
    Cause.FALSE_ZERO: messages.FALSE_ZERO,
    Cause.ABSOLUTE_SUM: messages.ABSOLUTE_SUM,
    Cause.ABSOLUTE_SUBTRACTED: messages.ABSOLUTE_SUBTRACTED,
    Cause.MIXED_KINDS: messages.MIXED_KINDS,
}
_CURES = {
    Cure.MATCH_ZERO: messages.MATCH_ZERO,
    Cure.TO_KELVINS: messages.TO_KELVINS,
    Cure.AS_DIFFERENCE: messages.AS_DIFFERENCE,
}


class GraphWording:
    def __init__(self, explanation: Explanation, formulas: Formulas | None = None) -> None:
        self.explanation, self.fault = explanation, explanation.fault
        self.problem = explanation.problem
        self._formulas = formulas or Formulas(explanation.problem)

    def label(self, value: int) -> str:
        """Return what a sentence calls the value."""
        return f"`{self._formulas.label(value)}`"

    def operand(self, step: IndexedNode, value: int) -> str:
        """Return what a sentence calls the value where this node uses it."""
        return self.label(value)

    def formula(self, step: IndexedNode) -> str:
        """Return what a sentence calls the node's computation."""
        return f"`{self._formulas.formula(step)}`"

    def definition(self, step: IndexedNode) -> str:
        """Return the node's computation, after its name if it has one."""
        name, formula = self.label(step.output), self.formula(step)
        return formula if name == formula else f"{name} = {formula}"

    def action(self, step: IndexedNode) -> str:
        """Return the pattern that completes "cannot …", as in `Operation.action`."""
        return step.operation.action

    def result_name(self) -> str:
        """Return what a sentence calls the output of the faulty node."""
        name = self.label(self.fault.step.output)
        return "the result" if name == self.formula(self.fault.step) else name

    def message(self) -> Message:
        fault = self.fault
        if fault.cause is Cause.WRONG_RESULT:
            return self._wrong_result()
        units = [self.unit_of(operand) for operand in fault.operands[:MOST_LISTED]]
        if fault.cause is Cause.WRONG_CONDITION:
            return messages.WRONG_CONDITION(unit=units[0])
        listed = " and ".join(filter(None, (", ".join(units[:-1]), units[-1])))
        action = self.action(fault.step).format(*units, all=listed, it=fault.step.attribute)
        if fault.declared:
            claim = messages.CANNOT_GET(action=action, unit=unit_name(fault.declared))
        else:
            claim = messages.CANNOT(action=action)
        return self.with_reason(claim)

    def with_reason(self, claim: Message) -> Message:
        """Add why the operation is refused, unless its operands simply differ."""
        leftover = self.fault.leftover
        if leftover is not None:
            ratio = _decimal(leftover) if isinstance(leftover, Scale) else describe(leftover)
            reason = messages.LEFTOVER(ratio=ratio or "a constant")
        elif self.fault.cause in _REASONS:
            reason = _REASONS[self.fault.cause](unit=self.fault.unit)
        else:
            return claim
        return messages.BECAUSE(claim=claim, reason=reason)

    def hint(self) -> Message | None:
        remedy, declared = self.fault.remedy, self.fault.declared
        if remedy is None:
            return None
        unit, target = self.explanation.known[remedy.value].unit, remedy.target
        if remedy.cure is Cure.REDECLARE:
            if target and declared and converts(target, declared):
                return messages.REDECLARE_OR_CONVERT(
                    subject=self.result_name(),
                    unit=target,
                    conversion=_conversion("it", target, declared),
                )
            return messages.REDECLARE(subject=self.result_name(), unit=target)
        subject = self.operand(self.fault.step, remedy.value)
        if remedy.cure in _CURES:
            return _CURES[remedy.cure](subject=subject, unit=target)
        assert unit is not None
        assert target is not None
        conversion = _conversion(subject, unit, target)
        if remedy.literal is None:
            return conversion
        literal = self.label(remedy.literal)
        return messages.DECLARE_OR_CONVERT(literal=literal, unit=unit, conversion=conversion)

    def sentences(self) -> dict[str, str]:
        """Return what each constraint of the core says, by its id, in graph order."""
        return {member.id: str(self._sentence(member)) for member in self.explanation.core}

    def unit_of(self, value: int) -> str:
        """Return the value's unit in words, or as much of it as is known."""
        unit, dimension = self.explanation.known[value]
        if unit:
            return unit_name(unit)
        if dimension == DIMENSIONLESS:
            return "a number of unknown scale"
        return "an unknown unit" if dimension is None else describe(dimension)

    def _sentence(self, constraint: Constraint) -> Message:
        value = constraint.value
        step = self.problem.producer(value)
        if step is None or constraint.is_declaration:
            is_constant = step is not None and step.node.operation == "constant"
            template = messages.IS if is_constant else messages.IS_DECLARED
            return template(subject=self.label(value), unit=unit_name(self.problem.declared[value]))
        if self.explanation.known[value].unit:
            return messages.IS(subject=self.definition(step), unit=self.unit_of(value))
        operands = dict.fromkeys(
            messages.IS(subject=self.operand(step, operand), unit=self.unit_of(operand))
            for operand in step.operands[:MOST_LISTED]
        )
        listed = " and ".join(map(str, operands))
        return messages.WHERE(subject=self.definition(step), operands=listed)

    def _wrong_result(self) -> Message:
        step, declared = self.fault.step, self.fault.declared
        computed = self.explanation.known[step.output].unit
        assert declared is not None
        assert computed is not None
        names = [unit_name(declared), unit_name(computed)]
        if declared.dimension == computed.dimension and declared.kind != computed.kind:
            names = [f"{unit} ({_KINDS[unit.kind]})" for unit in (declared, computed)]
        return messages.WRONG_RESULT(
            subject=self.result_name(),
            declared=names[0],
            formula=self.formula(step),
            computed=names[1],
        )


def out_of_range(reason: str, label: str) -> Message:
    """Say that the value with this label has a unit past the limits."""
    if reason == codes.SCALE_RANGE:
        return messages.SCALE_RANGE(value=label)
    return messages.EXPONENT_RANGE(
        value=label, numerator=MAX_NUMERATOR, denominator=MAX_DENOMINATOR
    )


def _conversion(subject: str, source: Unit, target: Unit) -> Message:
    factor = None if source.offset or target.offset else _decimal(source.scale / target.scale)
    template = messages.CONVERT_BY if factor else messages.CONVERT
    return template(subject=subject, unit=unit_name(target), factor=factor)


def _decimal(scale: Scale) -> str | None:
    """Write the exact factor, as a decimal if that is short."""
    if not scale.is_bounded:
        return None
    exact = scale.as_fraction()
    if exact is not None and exact < 10**6 and 10**6 % exact.denominator == 0:
        return f"{float(exact):.6f}".rstrip("0").rstrip(".")
    return str(scale)
