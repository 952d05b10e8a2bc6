"""The verdict on a draft, with each finding at its place in the source."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import SPENT, Budget, Limits, UndecidedError
from unitsentinel.base.errors import GraphError
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.diagnostics.wording import out_of_range
from unitsentinel.frontends.conflicts import Diagnosis
from unitsentinel.frontends.fitted import fit_findings, unproved
from unitsentinel.frontends.hints import Hint, possible_hints
from unitsentinel.frontends.notes import with_notes
from unitsentinel.frontends.quoting import is_python, quotes, wording_of
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission, Fix, Readings, needed
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Op, Site
from unitsentinel.lints.catalog import run_lints
from unitsentinel.lints.context import Lint
from unitsentinel.lints.degrees import degrees_as_radians
from unitsentinel.lints.hidden_scales import absorbing_inputs
from unitsentinel.literals import known
from unitsentinel.literals.declared import wrong_conversions
from unitsentinel.literals.empirical import explained, infer_with_fits
from unitsentinel.literals.fits import Formulas
from unitsentinel.literals.inference import LiteralInference, addition
from unitsentinel.proof.result import Result

MOST_CONFLICTS = 20
_MOST_OPS_SOLVED = 4000
"""Each further conflict needs the whole graph solved again, so a large graph lists fewer."""

_ADVICE: dict[str, messages.Template] = {
    codes.UNSUPPORTED_OPERATION: messages.ASSIGN_WITH_UNIT,
    codes.UNMODELLED_CALL: messages.VOUCH_FOR_CALL,
}
_UNUSED = (codes.NEEDLESS_CONVERSION, codes.CONVERTED_TWICE)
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

    def infer(given: Readings, cut: Collection[Op] = ()) -> LiteralInference:
        return _inference(draft, ops, cut, limits, budget, given)

    try:
        in_source = is_python(site)
        inference = infer_with_fits(draft, ops, infer, budget) if in_source else infer(Readings())
        emission, result = inference.emission, inference.result
        lints, empirical = _lints(inference, limits, budget), fit_findings(inference)
        if empirical:
            emission = Emission(draft, ops, attrs.evolve(inference.readings, loose=set()), ())
            result = unproved(result, emission, inference.readings.loose)
        written = quotes(emission) if in_source else {}
        result = attrs.evolve(result, place=site.place(), quotes=written)
        firm = [lint.finding for lint in lints if lint.finding.level == "conflict"]
        firm = [*_in_place(ops, lints)] or firm
        findings = tuple(dict.fromkeys((*wrong_conversions(draft), *_misfits(ops), *firm)))
        if result.conflict:
            sentences = wording_of(result.conflict, emission, site).sentences()
            result = attrs.evolve(result, explanation=sentences)
            findings = (*dict.fromkeys(_conflicts(inference, infer, budget)), *findings)
        elif findings:
            result = _without_core(result)
        elif result:
            return with_notes(result, inference, lints), emission
        else:
            findings = empirical or (*_open_units(inference), *_unknowns(inference, site))
            findings += tuple(lint.finding for lint in lints)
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


def _lints(inference: LiteralInference, limits: Limits, budget: Budget) -> list[Lint]:
    """Return what looks like a mistake, in as much of the computation as has known units."""
    result, draft = inference.result, inference.draft
    angles = list(degrees_as_radians(draft.ops))
    if inference.readings.loose or (angles and not any(op.is_annotated for op in draft.ops)):
        return angles
    if result:
        return run_lints(inference) or angles
    causes = {op.attribute for op in inference.ops if op.operation == "opaque"}
    if result.conflict or causes != {codes.UNMODELLED_CALL}:
        return angles
    # A literal that leads to no declared unit may convert for the call that has no rule.
    unknown = set[Op]()
    for op in inference.ops:
        if op.operation == "opaque" or not unknown.isdisjoint(op.operands):
            unknown.add(op)
    declared = (op for op in inference.ops if op.unit and op.operation == "identity")
    ops = behind(op for op in declared if op not in unknown)
    if not any(op.factor and known.telling(op.factor.size) for op in ops):
        return angles
    part = _inference(Draft(draft.name, draft.registry), ops, (), limits, budget, inference.given)
    lints = run_lints(part) if part.result else []
    return [lint for lint in lints if lint.finding.code in _UNUSED] or angles


def _misfits(ops: Sequence[Op]) -> Iterator[Finding]:
    """Yield the conflicts that lie in which columns a model is given, and not in their units."""
    for op in ops:
        if op.attribute == codes.MODEL_COLUMNS and op.operation == "opaque" and op.note:
            yield Finding(codes.MODEL_COLUMNS, op.note, op.site.place())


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
    draft: Draft,
    ops: Sequence[Op],
    cut: Collection[Op],
    limits: Limits,
    budget: Budget,
    given: Readings,
) -> LiteralInference:
    """Infer the literals. An input that absorbs a conversion is read as plain if that verifies."""
    inference = LiteralInference(draft, ops, cut, limits, budget, given)
    if inference.result and not given.loose and (absorbing := _absorbing(inference)):
        try:
            for op in absorbing:
                op.unit = draft.one
            as_plain = LiteralInference(draft, ops, cut, limits, budget, given)
        finally:
            for op in absorbing:
                op.unit = None
        return as_plain if as_plain.result else inference
    if inference.result.status is Status.CONFLICT:
        return inference.with_missing_conversion() or inference
    return inference


def _absorbing(inference: LiteralInference) -> list[Op]:
    """Return the undeclared inputs, and the 1 of each `1 - x`, that fit only with a scale."""
    ops, units = inference.ops, inference.units()
    ones = (term[0] for term in map(addition, ops) if term and abs(term[1]) == 1)
    scaled = [op for op in ones if units[op].scale.powers and not any(units[op].dimension)]
    return [*absorbing_inputs(ops, units), *scaled]


def _conflicts(
    first: LiteralInference,
    infer: Callable[[Readings, Collection[Op]], LiteralInference],
    budget: Budget,
) -> Iterator[Finding]:
    """Yield each independent conflict, with the first of its hints that holds.

    After each conflict its op is tied to nothing, so that the next does not follow from it.
    """
    inference, faults = first, dict[Op, _Pending]()
    solved = 0
    for left in reversed(range(MOST_CONFLICTS)):
        solved += len(first.ops) * inference.rounds
        conflict = Diagnosis(inference)
        hints = list(possible_hints(conflict, budget))
        faults[conflict.op] = _Pending(conflict.finding(), set(conflict.core), hints)
        if not (left and budget.can_spare) or solved > _MOST_OPS_SOLVED:
            break
        try:
            inference = infer(first.given, set(faults))
        except UndecidedError:
            break
        if inference.result.status is not Status.CONFLICT or (
            is_python(conflict.op.site) and explained(inference, Formulas(first.ops))
        ):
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
            is_column = claim.template is Reason.UNDECLARED_COLUMN.template
            advice = None if is_column else _ADVICE.get(code)
            yield Finding(codes.REGISTRY[code], claim, place, advice=advice() if advice else None)
    elif result.reason:
        claim = messages.VERBATIM(text=result.message)
        if result.out_of_range:
            claim = out_of_range(result.reason, _label(inference, result.out_of_range))
        yield Finding(codes.REGISTRY[result.reason], claim, site.place())


def _in_place(ops: Sequence[Op], lints: Sequence[Lint]) -> Iterator[Finding]:
    """Yield a conflict for `speeds /= 3.6`, even if no later code needs it to be a conversion."""
    converted = {it.op for it in lints if it.finding.code in _UNUSED}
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
