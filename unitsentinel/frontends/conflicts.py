"""A conflict as a finding: its code, its message, and the spans to mark."""

from collections.abc import Iterator
from fractions import Fraction

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import Message, unit_name
from unitsentinel.frontends.quoting import wording_of
from unitsentinel.ir.values import Op
from unitsentinel.literals import known
from unitsentinel.literals.inference import LiteralInference
from unitsentinel.literals.mistaken import wrong_factor, wrong_offset
from unitsentinel.solver.problem import Aspect
from unitsentinel.units.unit import Unit

MOST_MARKS = 4
_CODES = {
    Aspect.DIMENSION: codes.DIMENSION,
    Aspect.SCALE: codes.SCALE,
    Aspect.OFFSET: codes.OFFSET,
    Aspect.KIND: codes.KIND,
}
"""A core that has several aspects gets the code of the first."""


class Diagnosis:
    """What is known about the conflict that an inference ended in."""

    def __init__(self, inference: LiteralInference) -> None:
        explanation = inference.result.conflict
        assert explanation is not None
        self.inference, self.fault = inference, explanation.fault
        self.core, self.op = inference.core_ops(), inference.faulty_op()
        self.wording = wording_of(explanation, inference.emission, self.op.site)
        self.operand_units = list(map(inference.partial_unit, self.op.operands))
        aspects = {member.aspect for member in explanation.core}
        self.aspect = next(aspect for aspect in _CODES if aspect in aspects)
        self.fitted_power = self._fitted_power()
        is_about_zero = self.aspect in (Aspect.OFFSET, Aspect.KIND)
        self.wrong_factor = wrong_factor(inference) if self.aspect is Aspect.SCALE else None
        self.wrong_offset = wrong_offset(self.core) if is_about_zero else None

    def finding(self) -> Finding:
        """Return the finding without a hint, which is chosen once all conflicts are known."""
        marks = (*tuple(self._marks())[:MOST_MARKS], *tuple(self._provenances())[:MOST_MARKS])
        units = {unit.text: unit for unit in (*self.operand_units, self.fault.declared) if unit}
        sources = (it.provenance for it in (self.op, *self.core) if it.provenance)
        return Finding(
            self.op.code or _CODES[self.aspect],
            self._claim(),
            self.op.site.place(),
            marks,
            units=tuple(units.values()),
            rests_on_a_name=any(it.is_a_name for it in sources),
        )

    def _claim(self) -> Message:
        if self.op.code == codes.MODEL_UNIT:
            trained, given = self.op.unit or self.operand_units[0], self.operand_units[-1]
            if trained and given:
                units = {"trained": unit_name(trained), "given": unit_name(given)}
                way = "as" if trained.text == "1" else "in"
                return messages.TRAINED_IN(column=self.op.note, way=way, **units)
        elif self.op.code and self.op.unit and (computed := self.operand_units[-1]):
            template = (
                messages.OVERRIDES if self.op.code == codes.OVERRIDE else messages.LEFT_CHANGED
            )
            return template(
                subject=f"`{self.op.name}`",
                declared=unit_name(self.op.unit),
                change=self.op.site.text(),
                computed=unit_name(computed),
            )
        if self.fitted_power:
            unit, exponent = self.fitted_power
            return messages.FITTED_POWER(unit=unit, exponent=float(exponent))
        factor = self.wrong_factor
        if factor and not all(it.fixed for it in factor.factors) and factor.is_right_size:
            reason = messages.VARYING_FACTOR(text=factor.factors[0].site.text())
        elif factor:
            reason = messages.WRONG_FACTOR(
                verb="divides" if factor.factors[0].divides else "multiplies",
                written=factor.written,
                needed=known.as_code(factor.needed),
            )
        elif offset := self.wrong_offset:
            reason = messages.WRONG_OFFSET(written=offset.written, needed=offset.needed)
        else:
            return self.wording.message()
        return messages.BECAUSE(claim=self.wording.message(), reason=reason)

    def _fitted_power(self) -> tuple[Unit, Fraction] | None:
        """Find a power such as 0.19 of a value with a unit, which marks an empirical formula."""
        for op in self.core:
            if (
                op.operation == "power"
                and (exponent := Fraction(str(op.attribute))).denominator > 4
            ):
                unit = self.inference.partial_unit(op.operands[0])
                if unit and unit.text != "1" and any(other.unit == unit for other in self.core):
                    return unit, exponent
        return None

    def _provenances(self) -> Iterator[tuple[Place, str]]:
        """Yield where the core's units were read, if that was in a docstring or a comment."""
        stated = {it.provenance: it.unit for it in (self.op, *self.core) if it.provenance}
        for provenance, unit in stated.items():
            place, verb = provenance.site.place(), provenance.verb
            if unit and verb:
                label = messages.DECLARED_ON_LINE(unit=unit_name(unit), verb=verb, line=place.line)
                yield place, str(label)

    def _marks(self) -> Iterator[tuple[Place, str]]:
        op = self.op
        for at, (operand, unit) in enumerate(zip(op.operands, self.operand_units, strict=True)):
            if unit and op.factor is None and (operand.number is None or operand.unit):
                site = op.site.part(at) or (op.site if len(op.operands) == 1 else operand.site)
                yield site.place(), _label(operand, unit, site.place())


def _label(operand: Op, unit: Unit, use: Place) -> str:
    """Name the operand's unit, and the line that declares it if that is in the same file."""
    origin = operand.site.place()
    is_nearby = origin.node is None and (origin.path, origin.cell) == (use.path, use.cell)
    if operand.unit and operand.name and is_nearby and not operand.provenance:
        return str(
            messages.DECLARED_ON_LINE(unit=unit_name(unit), verb="declared", line=origin.line)
        )
    return unit_name(unit)
