"""The verdict on a draft, with each finding at its place in the source."""

from collections.abc import Collection, Iterator, Sequence

import attrs

from unitsentinel.draft.arithmetic import Draft
from unitsentinel.draft.conflicts import Conflict, in_source_terms
from unitsentinel.draft.doubts import doubts, hiding_inputs
from unitsentinel.draft.emitting import Emission, Readings, needed
from unitsentinel.draft.reading import Attempt, addition
from unitsentinel.draft.values import Site, Step, Unknown
from unitsentinel.limits import Limits, Meter, UndecidedError
from unitsentinel.places import Finding
from unitsentinel.result import Note, Result, Status

MOST_CONFLICTS = 20


def judge(draft: Draft, site: Site, limits: Limits, meter: Meter) -> Result:
    """`site` is where the computation is defined."""
    return judge_with_emission(draft, site, limits, meter)[0]


def judge_with_emission(
    draft: Draft, site: Site, limits: Limits, meter: Meter
) -> tuple[Result, Emission | None]:
    steps = needed(draft) or [draft.constant("nothing", draft.one, site)]
    try:
        attempt = _attempt(draft, steps, (), limits, meter)
        result = attrs.evolve(attempt.result, place=site.place())
        if result.status is Status.VERIFIED:
            return _with_notes(result, attempt, steps), attempt.emission
        if result.status is Status.CONFLICT:
            findings = tuple(_conflicts(attempt, draft, steps, limits, meter))
        else:
            findings = tuple(_gaps(attempt, steps, site))
    except UndecidedError as error:
        return undecided(draft, site, error, limits), None
    first = findings[0]
    reason = first.code if result.reason else None
    return attrs.evolve(
        result, message=first.message, hint=first.hint, reason=reason, findings=findings
    ), attempt.emission


def undecided(draft: Draft, site: Site, error: UndecidedError, limits: Limits) -> Result:
    """The graph holds only the fact that there is none, so that nothing can verify it."""
    empty = Draft(draft.name, draft.registry)
    steps = [empty.term(Unknown(str(error), site, error.reason), site)]
    return Result(
        status=Status.UNKNOWN,
        message=str(error),
        reason=error.reason,
        graph=Emission(empty, steps, Readings(), ()).graph,
        limits=limits,
        place=site.place(),
        findings=(Finding("unknown", error.reason, str(error), site.place()),),
    )


def _attempt(
    draft: Draft, steps: Sequence[Step], cut: Collection[Step], limits: Limits, meter: Meter
) -> Attempt:
    attempt = Attempt(draft, steps, cut, limits, meter)
    if attempt.result and (hiding := hiding_inputs(steps, attempt.units())):
        try:
            for step in hiding:
                step.unit = draft.one
            as_plain = Attempt(draft, steps, cut, limits, meter)
        finally:
            for step in hiding:
                step.unit = None
        return as_plain if as_plain.result else attempt
    is_conflict = attempt.result.status is Status.CONFLICT
    return (is_conflict and attempt.with_missing_conversion()) or attempt


def _conflicts(
    attempt: Attempt, draft: Draft, steps: Sequence[Step], limits: Limits, meter: Meter
) -> Iterator[Finding]:
    """After each conflict its step is tied to nothing, so the next one does not follow from it."""
    cut: set[Step] = set()
    while attempt.result.status is Status.CONFLICT and len(cut) < MOST_CONFLICTS:
        yield Conflict(attempt, meter).finding()
        cut.add(attempt.faulty_step())
        try:
            attempt = _attempt(draft, steps, cut, limits, meter)
        except UndecidedError:
            return


def _gaps(attempt: Attempt, steps: Sequence[Step], site: Site) -> Iterator[Finding]:
    result = attempt.result
    for value_id in result.suggestions:
        step = attempt.emission.step_of[value_id]
        message = f"declare a unit for `{step.name or step.site.text()}`"
        yield Finding("underconstrained", "open-unit", message, step.site.place())
    if result.reason == "unsupported-operation":
        hint = 'assign it to a name with a unit, as in `y: Annotated[float, "m"] = ...`'
        for step in {
            (it.site.place(), it.note): it for it in steps if it.operation == "opaque"
        }.values():
            code, place = step.attribute, step.site.place()
            helps = code == "unsupported-operation"
            yield Finding("unknown", code, str(step.note), place, hint=hint if helps else None)
    elif result.reason:
        yield Finding("unknown", result.reason, in_source_terms(result.message), site.place())


def _with_notes(result: Result, attempt: Attempt, steps: Sequence[Step]) -> Result:
    ids = attempt.emission.id_of
    found = {(it.place, it.message): (step, it) for step, it in doubts(attempt, steps)}.values()
    return attrs.evolve(
        result,
        assumptions=tuple(_assumption(note, attempt) for note in result.assumptions),
        warnings=tuple(Note(it.code, ids[step], it.message, it.place) for step, it in found),
        findings=tuple(it for _, it in found),
    )


def _assumption(note: Note, attempt: Attempt) -> Note:
    step = attempt.emission.step_of[note.subject]
    if step.note:
        return attrs.evolve(note, message=step.note, place=step.site.place())
    if note.code != "conversion":
        return attrs.evolve(note, place=step.site.place())
    shift = attempt.readings.shifts.get(step)
    before = attempt.result.units[
        attempt.emission.id_of[shift.operand if shift else step.operands[0]]
    ]
    site = step.factor.site if step.factor else (addition(step) or (step,))[0].site
    message = f"`{site.text()}` converts {before} to {attempt.result.units[note.subject]}"
    return attrs.evolve(note, message=message, place=site.place())
