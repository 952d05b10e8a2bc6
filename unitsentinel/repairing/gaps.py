"""Which conversion a draft needs at an op. Its other numbers are read afresh to find out."""

from collections.abc import Collection, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.verdicts import judge_with_emission
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Op
from unitsentinel.repairing.budget import SearchBudget, decided
from unitsentinel.solver.explain import converts
from unitsentinel.units.unit import Unit


def missing(
    draft: Draft, op: Op, users: Collection[Op], budget: SearchBudget
) -> tuple[Unit, Unit] | None:
    """Return the unit that the op has, and the one in which these users need it."""
    return _across(*with_gap(draft, op, users), budget)


def with_gap(draft: Draft, op: Op, users: Collection[Op]) -> tuple[Draft, Op]:
    """Return a copy, in which these users take the op through one that ties no units."""
    copy, twins = _copied(draft)
    gap = Op(twins[op].serial + 1, "assume", (twins[op],), op.site)
    copy.ops.append(gap)
    for user in users:
        twins[user].operands = tuple(gap if it is op else twins[it] for it in user.operands)
    return copy, gap


def instead(
    draft: Draft, source: Op, chain: Sequence[Op], budget: SearchBudget
) -> tuple[Unit, Unit] | None:
    """Return the unit of `source`, and the one that the chain of ops after it should end in."""
    copy, twins = _copied(draft)
    for op in chain:
        twins[op].optional = True
    gap = twins[chain[-1]]
    gap.operation, gap.operands, gap.factor, gap.optional = "assume", (twins[source],), None, False
    return _across(copy, gap, budget)


def _copied(draft: Draft) -> tuple[Draft, dict[Op, Op]]:
    """Return a copy with room for one more op after each, and the twin of each op."""
    copy, twins = Draft(draft.name, draft.registry), dict[Op, Op]()
    pending = [*draft.outputs, *draft.ops]
    while pending:
        if (op := pending.pop()) not in twins:
            twins[op] = attrs.evolve(op, serial=2 * op.serial)
            pending += op.operands
    for twin in twins.values():
        twin.operands = tuple(twins[it] for it in twin.operands)
    copy.ops = [twins[it] for it in draft.ops]
    copy.outputs = [twins[it] for it in draft.outputs]
    return copy, twins


def _across(draft: Draft, gap: Op, budget: SearchBudget) -> tuple[Unit, Unit] | None:
    budget.spend("work_items")
    limits = budget.call()
    result, emission = judge_with_emission(draft, gap.site, limits, Budget(limits))
    if not (decided(result) and emission and gap in emission.id_of):
        return None
    before, after = (result.units[emission.id_of[it]] for it in (gap.operands[0], gap))
    return (before, after) if converts(before, after) else None
