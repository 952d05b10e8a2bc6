"""Judging a draft in which some joins are of values that may never meet.

`v = x[0]; v *= 1000` changes `x` if it has rows, and not otherwise. A conflict that rests on such
a join is no proof of a bug, so it makes the verdict `unknown`.
"""

from collections.abc import Iterable, Sequence

from unitsentinel.base.budgets import Budget, Limits
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.uncertain import Guess, excused, guesses
from unitsentinel.frontends.verdicts import judge, judge_with_emission
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import needed
from unitsentinel.ir.values import Op, Site
from unitsentinel.proof.result import Result

_MOST_ROUNDS = 8


def judge_with_doubts(draft: Draft, site: Site, limits: Limits) -> Result:
    for _ in range(_MOST_ROUNDS):
        result, emission = judge_with_emission(draft, site, limits, Budget(limits))
        if result.status is not Status.CONFLICT or emission is None:
            return result
        core = [emission.op_of[it.value_id] for it in result.constraints]
        aspects = {it.aspect for it in result.constraints}
        is_excused = give_up(excused(core, aspects, needed(draft)))
        if not is_excused and not _give_up_guesses(guesses(core, aspects, draft.ops)):
            break
    else:
        give_up(needed(draft))
        return judge(draft, site, limits, Budget(limits))
    # The first conflict is real. The others are listed only if they are real too.
    is_changed = result.findings[1:] and give_up(set(needed(draft)).difference(core))
    return judge(draft, site, limits, Budget(limits)) if is_changed else result


def _give_up_guesses(guessed: Sequence[Guess]) -> bool:
    for op, doubt, is_of_unit in guessed:
        op.doubt, op.unit = doubt, None if is_of_unit else op.unit
    return give_up(it.op for it in guessed)


def give_up(ops: Iterable[Op]) -> bool:
    """Turn each doubtful op among these into one with no rule, and return whether there was any."""
    doubtful = [(op, op.doubt) for op in dict.fromkeys(ops) if op.doubt]
    for op, doubt in doubtful:
        op.operation, op.operands, op.site, op.doubt = "opaque", (), doubt.site, None
        op.attribute, op.note = doubt.reason.code, doubt.message
        op.factor, op.number = None, None
    return bool(doubtful)
