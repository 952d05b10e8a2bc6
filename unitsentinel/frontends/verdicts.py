"""The verdict on a draft, with each finding at its place in the source."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import SPENT, Budget, Limits, UndecidedError
from unitsentinel.base.errors import GraphError
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding, Note
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.diagnostics.wording import out_of_range
from unitsentinel.frontends.conflicts import Diagnosis
from unitsentinel.frontends.hints import Hint, possible_hints
from unitsentinel.frontends.quoting import is_python, quotes, wording_of
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission, Fix, Readings, needed
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op, Site
from unitsentinel.lints.catalog import run_lints
from unitsentinel.lints.context import Lint
from unitsentinel.lints.hidden_scales import absorbing_inputs
from unitsentinel.literals.declared import wrong_conversions
from unitsentinel.literals.inference import LiteralInference, addition
from unitsentinel.proof.result import Result

MOST_CONFLICTS = 20
_MOST_OPS_SOLVED = 4000
"""Each further conflict needs the whole graph solved again, so a large graph lists fewer."""

_ADVICE: dict[str, messages.Template] = {
    codes.UNSUPPORTED_OPERATION: messages.ASSIGN_WITH_UNIT,
    codes.UNMODELLED_CALL: messages.VOUCH_FOR_CALL,
}
_HARMLESS_TO_A_FIX = (codes.ROUNDED_CONVERSION, codes.DEFAULT_WITH_A_UNIT)


class _Pending(NamedTuple):
    """A conflict whose hints are still to be verified."""

    finding: Finding
    core: set[Op]
    hints: list[Hint]


def judge(draft: Draft, site: Site, limits: Limits, budget: Budget) -> Result:
    """Return the verdict on a draft. `site` is where the computation is defined."""
    return judge_with_emission(draft, site, limits, budget)[0]


def judge_with_emission(
    draft: Draft, site: Site, limits: Limits, budget: Budget
) -> tuple[Result, Emission | None]:
    """Return the verdict, and how the draft became its graph. That is None if a limit ran out."""
    ops = needed(draft) or [draft.constant("nothing", draft.one, site)]

    def infer(cut: Collection[Op]) -> LiteralInference:
        return _inference(draft, ops, cut, limits, budget)

    try:
        inference = infer(())
        emission = inference.emission
        written = quotes(emission) if is_python(site) else {}
        result = attrs.evolve(inference.result, place=site.place(), quotes=written)
        lints = run_lints(inference) if result.status is Status.VERIFIED else []
        findings = tuple(dict.fromkeys((*wrong_conversions(draft), *_in_place(ops, lints))))
        if result.conflict:
            sentences = wording_of(result.conflict, emission, site).sentences()
            result = attrs.evolve(result, explanation=sentences)
            findings = (*dict.fromkeys(_conflicts(inference, infer, budget)), *findings)
        elif findings:
            result = _without_core(result)
        elif result.status is Status.VERIFIED:
            return _with_notes(result, inference, lints), emission
        else:
            findings = (*_open_units(inference), *_unknowns(inference, site))
    except UndecidedError as error:
        return undecided(draft, site, error, limits), None
    first = findings[0]
    reason = str(first.code) if result.reason else None
    return attrs.evolve(
        result, message=first.message, hint=first.hint, reason=reason, findings=findings
    ), emission


def undecided(draft: Draft, site: Site, error: UndecidedError, limits: Limits) -> Result:
    """Return the verdict `unknown`, with a graph of one opaque node that nothing can verify."""
    empty, claim = Draft(draft.name, draft.registry), messages.VERBATIM(text=str(error))
    ops = [empty.opaque(error.reason, claim, site)]
    emission = Emission(empty, ops, Readings(), ())
    return Result(
        status=Status.UNKNOWN,
        message=str(error),
        reason=error.reason,
        graph=emission.graph,
        limits=limits,
        place=site.place(),
        findings=(Finding(codes.REGISTRY[error.reason], claim, site.place()),),
        quotes=quotes(emission) if is_python(site) else {},
    )


def _without_core(result: Result) -> Result:
    """Return a conflict that lies in a number's value, so that the graph has no core for it."""
    return Result(
        status=Status.CONFLICT,
        message=result.message,
        graph=result.graph,
        limits=result.limits,
        place=result.place,
        quotes=result.quotes,
        partial_units=result.units,
    )


def _inference(
    draft: Draft, ops: Sequence[Op], cut: Collection[Op], limits: Limits, budget: Budget
) -> LiteralInference:
    """Infer the literals. An input that absorbs a conversion is read as plain if that verifies."""
    inference = LiteralInference(draft, ops, cut, limits, budget)
    if inference.result and (absorbing := absorbing_inputs(ops, inference.units())):
        try:
            for op in absorbing:
                op.unit = draft.one
            as_plain = LiteralInference(draft, ops, cut, limits, budget)
        finally:
            for op in absorbing:
                op.unit = None
        return as_plain if as_plain.result else inference
    if inference.result.status is Status.CONFLICT:
        return inference.with_missing_conversion() or inference
    return inference


def _conflicts(
    first: LiteralInference, infer: Callable[[Collection[Op]], LiteralInference], budget: Budget
) -> Iterator[Finding]:
    """Yield each independent conflict, with the first of its hints that holds.

    After each conflict its op is tied to nothing, so that the next does not follow from it.
    """
    inference, faults = first, dict[Op, _Pending]()
    for left in reversed(range(min(MOST_CONFLICTS, 1 + _MOST_OPS_SOLVED // len(first.ops)))):
        conflict = Diagnosis(inference)
        hints = list(possible_hints(conflict, budget))
        faults[conflict.op] = _Pending(conflict.finding(), set(conflict.core), hints)
        if not (left and budget.can_spare):
            break
        try:
            inference = infer(set(faults))
        except UndecidedError:
            break
        if inference.result.status is not Status.CONFLICT:
            break
    for op, (finding, core, hints) in faults.items():
        others = faults.keys() - {op}
        verified = (
            advice for advice, fix in hints if fix is None or _settles(first, fix, core, others)
        )
        yield attrs.evolve(finding, advice=next(verified, None))


def _settles(inference: LiteralInference, fix: Fix, core: set[Op], others: set[Op]) -> bool:
    """Return whether the fix leaves the core's ops with no conflict and no suspicious literal.

    `others` are the faults of the other conflicts, which the fix need not settle.
    """
    try:
        trial = inference.with_fix(fix, others)
    except (UndecidedError, GraphError):
        return False
    if trial.result.status is Status.CONFLICT:
        return core.isdisjoint(op for op in trial.core_ops() if op.operation)
    if not trial.result or fix.declared:  # The lints would still see the old declarations.
        return trial.result.reason not in SPENT
    nearby = core.union(*(op.operands for op in core))
    warnings = (finding.code for op, finding in run_lints(trial) if op in nearby)
    return all(code in _HARMLESS_TO_A_FIX for code in warnings)


def _label(inference: LiteralInference, value_id: str) -> str:
    op = inference.emission.op_of[value_id]
    return f"`{op.name or op.site.text()}`"


def _open_units(inference: LiteralInference) -> Iterator[Finding]:
    for value_id in inference.result.suggestions:
        claim = messages.DECLARE_UNIT(names=_label(inference, value_id))
        yield Finding(codes.OPEN_UNIT, claim, inference.emission.op_of[value_id].site.place())


def _unknowns(inference: LiteralInference, site: Site) -> Iterator[Finding]:
    result = inference.result
    if result.reason == codes.UNSUPPORTED_OPERATION:
        opaque = (op for op in inference.ops if op.operation == "opaque")
        causes = {(op.site.place(), op.note): str(op.attribute) for op in opaque if op.note}
        for (place, claim), code in causes.items():
            advice = _ADVICE.get(code)
            yield Finding(codes.REGISTRY[code], claim, place, advice=advice() if advice else None)
    elif result.reason:
        claim = messages.VERBATIM(text=result.message)
        if result.out_of_range:
            claim = out_of_range(result.reason, _label(inference, result.out_of_range))
        yield Finding(codes.REGISTRY[result.reason], claim, site.place())


def _in_place(ops: Sequence[Op], lints: Sequence[Lint]) -> Iterator[Finding]:
    """Yield a conflict for `speeds /= 3.6`, even if no later code needs it to be a conversion."""
    converted = {it.op for it in lints if it.finding.code == codes.NEEDLESS_CONVERSION}
    kept = [op for op in ops if converted and op.code == codes.CHANGED_IN_PLACE and op.unit]
    for op in (it for it in kept if not it.doubt):
        pending, seen = list(op.operands), set(op.operands)
        for stored in pending:
            if stored.operation in ("identity", "equate"):
                pending += [it for it in stored.operands if it not in seen]
                seen.update(stored.operands)
            elif stored in converted and _converts(stored, op.name):
                subject, change = f"`{op.name}`", stored.site.text()
                claim = messages.CONVERTED_IN_PLACE(
                    subject=subject, declared=op.unit, change=change
                )
                advice = messages.BIND_A_NEW_VALUE(subject=subject)
                yield Finding(codes.CHANGED_IN_PLACE, claim, stored.site.place(), advice=advice)


def _converts(scaling: Op, name: str | None) -> bool:
    """Return whether an op scales the value of this name, and does not just scale it back."""
    earlier, factor = behind(scaling.operands), scaling.factor
    is_undone = factor and any(
        it.factor and it.factor.size == factor.size and it.factor.divides != factor.divides
        for it in earlier
    )
    return not is_undone and any(it.name == name for it in earlier)


def _with_notes(result: Result, inference: LiteralInference, lints: Sequence[Lint]) -> Result:
    ids = inference.emission.id_of
    return attrs.evolve(
        result,
        assumptions=tuple(_assumption(note, inference) for note in result.assumptions),
        warnings=tuple(
            Note(finding.code, ids[op], finding.claim, finding.place) for op, finding in lints
        ),
        findings=tuple(lint.finding for lint in lints),
    )


def _assumption(note: Note, inference: LiteralInference) -> Note:
    """Reword an assumption about the graph as one about the source."""
    op, units = inference.emission.op_of[note.subject], inference.result.units
    if op.note:
        return attrs.evolve(note, claim=op.note, place=op.site.place())
    if note.code != codes.CONVERSION:
        return attrs.evolve(note, place=op.site.place())
    shift = inference.readings.shifts.get(op)
    before = units[inference.emission.id_of[shift.operand if shift else op.operands[0]]]
    site = op.factor.site if op.factor else (addition(op) or (op,))[0].site
    claim = messages.CONVERTS(subject=f"`{site.text()}`", before=before, after=units[note.subject])
    return attrs.evolve(note, claim=claim, place=site.place())
