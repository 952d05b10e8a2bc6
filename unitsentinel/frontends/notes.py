"""The assumptions and warnings of a verified result, in the words of its source."""

from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Note
from unitsentinel.diagnostics.messages import unit_name
from unitsentinel.ir.values import Op
from unitsentinel.lints.context import Lint
from unitsentinel.literals import known
from unitsentinel.literals.inference import LiteralInference, addition
from unitsentinel.proof.result import Result
from unitsentinel.units.naming import Namer
from unitsentinel.units.scale import UNSCALED, Scale
from unitsentinel.units.unit import Unit

_PRODUCTS = ("multiply", "divide", "identity", "negate")
_MOST_FACTORS = 16


def with_notes(result: Result, inference: LiteralInference, lints: Sequence[Lint]) -> Result:
    ids = inference.emission.id_of
    return attrs.evolve(
        result,
        assumptions=tuple(_assumption(note, inference) for note in result.assumptions),
        warnings=tuple(
            Note(finding.code, ids.get(op, ""), finding.claim, finding.place)
            for op, finding in lints
        ),
        findings=tuple(lint.finding for lint in lints),
    )


def _assumption(note: Note, inference: LiteralInference) -> Note:
    """Reword an assumption about the graph as one about the source."""
    op, units = inference.emission.op_of[note.subject], inference.result.units
    if assumed := inference.emission.assumed.get(note.subject):
        place = (op.factor or op).site.place()
        return attrs.evolve(note, claim=assumed.claim, place=place)
    if op.note:
        return attrs.evolve(note, claim=op.note, place=op.site.place())
    if note.code != codes.CONVERSION:
        return attrs.evolve(note, place=op.site.place())
    shift = inference.readings.shifts.get(op)
    before = units[inference.emission.id_of[shift.operand if shift else op.operands[0]]]
    site = op.factor.site if op.factor else (addition(op) or (op,))[0].site
    after = units[note.subject]
    if op.factor and (part := _converted_part(op, before.scale / after.scale, inference)):
        before = part
        after = Namer(inference.draft.registry).name(attrs.evolve(part, scale=UNSCALED, text=""))
    claim = messages.CONVERTS(
        subject=f"`{site.text()}`", before=unit_name(before), after=unit_name(after)
    )
    if (fold := inference.readings.folds.get(op)) in known.TURNS.values():
        claim = messages.GIVES_DEGREES(subject=f"`{site.text()}`")
    elif op.factor and fold:
        verb = "halves" if (fold > 1) == op.factor.divides else "doubles"
        verb = "quarters" if fold == known.QUARTER else verb
        claim = messages.CONVERTS_FOLDED(claim=claim, verb=verb)
    return attrs.evolve(note, claim=claim, place=site.place())


def _converted_part(op: Op, ratio: Scale, inference: LiteralInference) -> Unit | None:
    """Return the unit of the one factor of a product that a literal converts, if there is one.

    In `metres * percent / 100` that is %. The whole product is in cm, which the code never names.
    """
    factors: list[tuple[Unit, bool]] = []
    pending = [(op.operands[0], False)]
    while pending and len(factors) + len(pending) <= _MOST_FACTORS:
        part, divides = pending.pop()
        is_plain_factor = part.factor is not None and part not in inference.readings.scales
        if part.unit is None and (is_plain_factor or part.operation in _PRODUCTS):
            pending += [
                (operand, divides != (part.operation == "divide" and at == 1))
                for at, operand in enumerate(part.operands)
            ]
        else:
            factors.append((inference.result.units[inference.emission.id_of[part]], divides))
    fitting = [(unit, divides) for unit, divides in factors if unit.scale == ratio]
    if pending or len(factors) < 2 or len(fitting) != 1:
        return None
    unit, divides = fitting[0]
    return None if divides or unit.offset else unit
