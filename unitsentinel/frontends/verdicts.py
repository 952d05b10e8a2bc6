"""The verdict on a draft, with each finding at its place in the source."""

from collections.abc import Collection, Iterator, Sequence

import attrs

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.base.spans import Finding
from unitsentinel.frontends.conflicts import Conflict, in_source_terms
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission, Readings, needed
from unitsentinel.ir.values import Op, Site, Unknown
from unitsentinel.lints.conversions import doubts, hiding_inputs
from unitsentinel.literals.inference import LiteralInference, addition
from unitsentinel.result import Note, Result, Status

MOST_CONFLICTS = 20


def judge(draft: Draft, site: Site, limits: Limits, budget: Budget) -> Result:
    """`site` is where the computation is defined."""
    return judge_with_emission(draft, site, limits, budget)[0]


def judge_with_emission(
    draft: Draft, site: Site, limits: Limits, budget: Budget
) -> tuple[Result, Emission | None]:
    ops = needed(draft) or [draft.constant("nothing", draft.one, site)]
    try:
        inference = _inference(draft, ops, (), limits, budget)
        result = attrs.evolve(inference.result, place=site.place())
        if result.status is Status.VERIFIED:
            return _with_notes(result, inference, ops), inference.emission
        if result.status is Status.CONFLICT:
            findings = tuple(_conflicts(inference, draft, ops, limits, budget))
        else:
            findings = tuple(_gaps(inference, ops, site))
    except UndecidedError as error:
        return undecided(draft, site, error, limits), None
    first = findings[0]
    reason = first.code if result.reason else None
    return attrs.evolve(
        result, message=first.message, hint=first.hint, reason=reason, findings=findings
    ), inference.emission


def undecided(draft: Draft, site: Site, error: UndecidedError, limits: Limits) -> Result:
    """The graph holds only the fact that there is none, so that nothing can verify it."""
    empty = Draft(draft.name, draft.registry)
    ops = [empty.term(Unknown(str(error), site, error.reason), site)]
    return Result(
        status=Status.UNKNOWN,
        message=str(error),
        reason=error.reason,
        graph=Emission(empty, ops, Readings(), ()).graph,
        limits=limits,
        place=site.place(),
        findings=(Finding("unknown", error.reason, str(error), site.place()),),
    )


def _inference(
    draft: Draft, ops: Sequence[Op], cut: Collection[Op], limits: Limits, budget: Budget
) -> LiteralInference:
    inference = LiteralInference(draft, ops, cut, limits, budget)
    if inference.result and (hiding := hiding_inputs(ops, inference.units())):
        try:
            for op in hiding:
                op.unit = draft.one
            as_plain = LiteralInference(draft, ops, cut, limits, budget)
        finally:
            for op in hiding:
                op.unit = None
        return as_plain if as_plain.result else inference
    is_conflict = inference.result.status is Status.CONFLICT
    return (is_conflict and inference.with_missing_conversion()) or inference


def _conflicts(
    inference: LiteralInference, draft: Draft, ops: Sequence[Op], limits: Limits, budget: Budget
) -> Iterator[Finding]:
    """After each conflict its op is tied to nothing, so the next one does not follow from it."""
    cut: set[Op] = set()
    while inference.result.status is Status.CONFLICT and len(cut) < MOST_CONFLICTS:
        yield Conflict(inference, budget).finding()
        cut.add(inference.faulty_op())
        try:
            inference = _inference(draft, ops, cut, limits, budget)
        except UndecidedError:
            return


def _gaps(inference: LiteralInference, ops: Sequence[Op], site: Site) -> Iterator[Finding]:
    result = inference.result
    for value_id in result.suggestions:
        op = inference.emission.op_of[value_id]
        message = f"declare a unit for `{op.name or op.site.text()}`"
        yield Finding("underconstrained", "open-unit", message, op.site.place())
    if result.reason == "unsupported-operation":
        hint = 'assign it to a name with a unit, as in `y: Annotated[float, "m"] = ...`'
        for op in {
            (it.site.place(), it.note): it for it in ops if it.operation == "opaque"
        }.values():
            code, place = op.attribute, op.site.place()
            helps = code == "unsupported-operation"
            yield Finding("unknown", code, str(op.note), place, hint=hint if helps else None)
    elif result.reason:
        yield Finding("unknown", result.reason, in_source_terms(result.message), site.place())


def _with_notes(result: Result, inference: LiteralInference, ops: Sequence[Op]) -> Result:
    ids = inference.emission.id_of
    found = {(it.place, it.message): (op, it) for op, it in doubts(inference, ops)}.values()
    return attrs.evolve(
        result,
        assumptions=tuple(_assumption(note, inference) for note in result.assumptions),
        warnings=tuple(Note(it.code, ids[op], it.message, it.place) for op, it in found),
        findings=tuple(it for _, it in found),
    )


def _assumption(note: Note, inference: LiteralInference) -> Note:
    op = inference.emission.op_of[note.subject]
    if op.note:
        return attrs.evolve(note, message=op.note, place=op.site.place())
    if note.code != "conversion":
        return attrs.evolve(note, place=op.site.place())
    shift = inference.readings.shifts.get(op)
    before = inference.result.units[
        inference.emission.id_of[shift.operand if shift else op.operands[0]]
    ]
    site = op.factor.site if op.factor else (addition(op) or (op,))[0].site
    message = f"`{site.text()}` converts {before} to {inference.result.units[note.subject]}"
    return attrs.evolve(note, message=message, place=site.place())
