"""Which conversion a draft needs at a step. Its other numbers are read afresh to find out."""

from collections.abc import Collection, Sequence

import attrs

from unitsentinel.draft.arithmetic import Draft
from unitsentinel.draft.judging import judge_with_emission
from unitsentinel.draft.values import Step
from unitsentinel.limits import Meter
from unitsentinel.repairing.budget import Budget, decided
from unitsentinel.repairing.conversions import converts
from unitsentinel.units.unit import Unit


def missing(
    draft: Draft, step: Step, users: Collection[Step], budget: Budget
) -> tuple[Unit, Unit] | None:
    """The unit that the step has, and the one in which these users need it."""
    return _across(*with_gap(draft, step, users), budget)


def with_gap(draft: Draft, step: Step, users: Collection[Step]) -> tuple[Draft, Step]:
    """A copy, in which these users take the step through one that ties no units."""
    copy, twins = _copied(draft)
    gap = Step(twins[step].serial + 1, "assume", (twins[step],), step.site)
    copy.steps.append(gap)
    for user in users:
        twins[user].operands = tuple(gap if it is step else twins[it] for it in user.operands)
    return copy, gap


def instead(
    draft: Draft, source: Step, chain: Sequence[Step], budget: Budget
) -> tuple[Unit, Unit] | None:
    """The unit of `source`, and the one that the chain of steps after it should end in."""
    copy, twins = _copied(draft)
    for step in chain:
        twins[step].optional = True
    gap = twins[chain[-1]]
    gap.operation, gap.operands, gap.factor, gap.optional = "assume", (twins[source],), None, False
    return _across(copy, gap, budget)


def _copied(draft: Draft) -> tuple[Draft, dict[Step, Step]]:
    """With room for one more step after each."""
    copy, twins = Draft(draft.name, draft.registry), dict[Step, Step]()
    pending = [*draft.outputs, *draft.steps]
    while pending:
        if (step := pending.pop()) not in twins:
            twins[step] = attrs.evolve(step, serial=2 * step.serial)
            pending += step.operands
    for twin in twins.values():
        twin.operands = tuple(twins[it] for it in twin.operands)
    copy.steps = [twins[it] for it in draft.steps]
    copy.outputs = [twins[it] for it in draft.outputs]
    return copy, twins


def _across(draft: Draft, gap: Step, budget: Budget) -> tuple[Unit, Unit] | None:
    budget.spend("work_items")
    limits = budget.call()
    result, emission = judge_with_emission(draft, gap.site, limits, Meter(limits))
    if not (decided(result) and emission and gap in emission.id_of):
        return None
    before, after = (result.units[emission.id_of[it]] for it in (gap.operands[0], gap))
    return (before, after) if converts(before, after) else None
