"""The search for repairs. It changes nothing but copies in memory."""

import functools
from collections.abc import Iterator

from unitsentinel.base.budgets import Limits, UndecidedError
from unitsentinel.base.memory import collector_paused
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.checker import Checker
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.proof.result import Result
from unitsentinel.repairing.annotations import DraftSubject, GraphSubject, Subject
from unitsentinel.repairing.budget import RepairLimits, SearchBudget, decided
from unitsentinel.repairing.conversions import graph_conversions
from unitsentinel.repairing.models import model_conversions
from unitsentinel.repairing.patches import Patcher
from unitsentinel.repairing.plausibility import in_place_of, is_mended, is_usual
from unitsentinel.repairing.record import Candidate, Repair
from unitsentinel.session.loading import Source, function_of, opened
from unitsentinel.session.models import model_of
from unitsentinel.solver.problem import Aspect
from unitsentinel.units.registry import Registry

_NO_CONFLICT = {
    Status.VERIFIED: "it verifies as it is",
    Status.UNDERCONSTRAINED: "it has no conflict, and lacks annotations: {}",
    Status.UNKNOWN: "it has no verdict: {}",
}


@collector_paused()
def repair_source(source: Source, registry: Registry, limits: RepairLimits) -> Repair:
    budget = SearchBudget(limits)
    first = Limits(timeout_ms=limits.total_timeout_ms)
    budget.spend("verifier_calls")
    subject: Subject
    if model := model_of(source, registry):
        result, draft, emission = model.judged(first)
        subject = DraftSubject(draft, model.site, emission=emission)
    elif not isinstance(loaded := opened(source, registry, first), Result):
        subject = GraphSubject(loaded)
        result = subject.verified(first)
    elif (result := loaded).status is Status.CONFLICT and (function := function_of(source)):
        subject = DraftSubject(
            Checker(registry, first).draft(function), At(function.source, function.node), function
        )
        result = subject.verified(first)
    outcome = functools.partial(Repair, source=result, limits=limits)
    if result.status is not Status.CONFLICT:
        message = _NO_CONFLICT[result.status].format(result.message)
        is_unknown = result.status is Status.UNKNOWN
        return outcome(
            status="indeterminate" if is_unknown else "abstained",
            reason=f"source-{result.status}",
            message=message,
            complete=not is_unknown,
        )
    try:
        candidates = tuple(_candidates(subject, result, budget))
    except UndecidedError as error:
        return outcome(
            status="indeterminate", reason=error.reason, message=str(error), complete=False
        )
    conversions, complete = list[Candidate](), True
    try:
        conversions.extend(_conversions(source, subject, result, budget))
    except UndecidedError:
        complete = False
    reason, message = _verdict(candidates)
    return outcome(
        status="abstained" if reason else "proposed",
        reason=reason,
        message=message,
        candidates=candidates,
        conversions=tuple(conversions),
        complete=complete,
    )


def _conversions(
    source: Source, subject: Subject, conflict: Result, budget: SearchBudget
) -> Iterator[Candidate]:
    if not any(member.aspect in (Aspect.SCALE, Aspect.OFFSET) for member in conflict.constraints):
        return iter(())
    if not (isinstance(subject, DraftSubject) and subject.emission):
        return graph_conversions(conflict, budget)
    if not (function := subject.function):
        return model_conversions(subject.draft, subject.emission, conflict, budget)

    def verified(text: str) -> Result:
        changed = function_of(source, {(function.source.path, function.source.cell): text})
        assert changed is not None
        return Checker(conflict.graph.registry, budget.call()).result(changed)

    return Patcher(function, subject.draft, subject.emission, conflict, budget).candidates(verified)


def _candidates(subject: Subject, conflict: Result, budget: SearchBudget) -> Iterator[Candidate]:
    budget.spend("work_items", len(conflict.core))
    for name, before in subject.sites(conflict).items():
        budget.spend("sites")
        relaxed = subject.changed(name, None, budget.call())
        if relaxed is None or not decided(relaxed) or name not in relaxed.units:
            continue
        after = in_place_of(before, relaxed.units[name], conflict.graph)
        if not is_usual(after, conflict.graph):
            continue
        budget.spend("candidates")
        result = subject.changed(name, after, budget.call())
        if result is not None and is_mended(decided(result)):
            message = f"declare `{name}` as {after}, and not as {before}"
            yield Candidate(name, before, after, message, result, subject.place(name))


def _verdict(candidates: tuple[Candidate, ...]) -> tuple[str | None, str]:
    if len(candidates) == 1:
        return None, candidates[0].message
    if candidates:
        return (
            "several-candidates",
            f"any one of {len(candidates)} annotations could be the wrong one",
        )
    return "no-candidate", "no plausible change to one annotation makes it verify"
