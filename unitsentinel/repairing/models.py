"""Where in a model one conversion would end its conflict."""

from collections.abc import Iterator

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.verdicts import judge
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import Emission
from unitsentinel.proof.result import Result
from unitsentinel.repairing.budget import SearchBudget, decided
from unitsentinel.repairing.conversions import spots
from unitsentinel.repairing.gaps import missing, with_gap
from unitsentinel.repairing.plausibility import is_mended, is_usual
from unitsentinel.repairing.record import Candidate


def model_conversions(
    draft: Draft, emission: Emission, conflict: Result, budget: SearchBudget
) -> Iterator[Candidate]:
    for spot in spots(conflict):
        op = emission.op_of[spot.value_id]
        users = [emission.op_of[it.output] for it in spot.users]
        if not users or op.operation == "constant" or any(op not in it.operands for it in users):
            continue
        if not (units := missing(draft, op, users, budget)):
            continue
        if not is_usual(units[1], conflict.graph):
            continue
        changed, gap = with_gap(draft, op, users)
        gap.operation, gap.attribute, limits = "convert", units[1].text, budget.call()
        if is_mended(result := decided(judge(changed, gap.site, limits, Budget(limits)))):
            name, node = op.name or op.site.text(), users[0].site.place().node
            where = "" if spot.is_everywhere else f" where node `{node}` uses it"
            message = f"convert `{name}` from {units[0]} to {units[1]}{where}"
            yield Candidate(spot.value_id, *units, message, result, op.site.place())
