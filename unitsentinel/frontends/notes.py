"""The assumptions and warnings of a verified result, in the words of its source."""

from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Note
from unitsentinel.lints.context import Lint
from unitsentinel.literals.inference import LiteralInference, addition
from unitsentinel.proof.result import Result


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
    claim = messages.CONVERTS(subject=f"`{site.text()}`", before=before, after=units[note.subject])
    if op.factor and (fold := inference.readings.folds.get(op)):
        verb = "halves" if (fold > 1) == op.factor.divides else "doubles"
        claim = messages.CONVERTS_FOLDED(claim=claim, verb=verb)
    return attrs.evolve(note, claim=claim, place=site.place())
