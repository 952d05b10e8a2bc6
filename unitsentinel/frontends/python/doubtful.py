"""Judging a draft in which some joins are of values that may never meet.

`v = x[0]; v *= 1000` changes `x` if it has rows, and not otherwise. A conflict that rests on such
a join is no proof of a bug, so it makes the verdict `unknown`.
"""

from collections.abc import Iterable, Sequence

from unitsentinel.base.budgets import Budget, Limits
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.uncertain import guesses
from unitsentinel.frontends.verdicts import judge, judge_with_emission
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import needed
from unitsentinel.ir.values import Op, Site
from unitsentinel.proof.result import Result
from unitsentinel.solver.problem import Aspect

_MOST_ROUNDS = 8


def judge_with_doubts(draft: Draft, site: Site, limits: Limits) -> Result:
    for _ in range(_MOST_ROUNDS):
        result, emission = judge_with_emission(draft, site, limits, Budget(limits))
        if result.status is not Status.CONFLICT or emission is None:
            return result
        core = [emission.op_of[it.value_id] for it in result.constraints]
        is_of_scale = any(it.aspect is Aspect.SCALE for it in result.constraints)
        if not _give_up(core) and not _give_up_guesses(draft, core, is_of_scale=is_of_scale):
            break
    else:
        _give_up(needed(draft))
        return judge(draft, site, limits, Budget(limits))
    # The first conflict is real. The others are listed only if they are real too.
    is_changed = result.findings[1:] and _give_up(needed(draft))
    return judge(draft, site, limits, Budget(limits)) if is_changed else result


def _give_up_guesses(draft: Draft, core: Sequence[Op], *, is_of_scale: bool) -> bool:
    guessed = guesses(core, draft.ops, is_of_scale=is_of_scale)
    for op, doubt in guessed.items():
        op.doubt = doubt
    return _give_up(guessed)


def _give_up(ops: Iterable[Op]) -> bool:
    """Turn each doubtful op among these into one with no rule, and return whether there was any."""
    doubtful = [(op, op.doubt) for op in dict.fromkeys(ops) if op.doubt]
    for op, doubt in doubtful:
        op.operation, op.operands, op.site, op.doubt = "opaque", (), doubt.site, None
        op.attribute, op.note = doubt.reason.code, doubt.message
    return bool(doubtful)
