"""Shrinking a conflict until no constraint in it can be spared."""

from collections.abc import Callable, Collection
from typing import TypeAlias

from unitsentinel.base.budgets import Budget
from unitsentinel.solver.problem import ASPECTS, Aspect

Retry: TypeAlias = Callable[[Collection[int]], tuple[set[int], set[int]] | None]
"""Solves some constraints alone. Gives a conflict among them and its doubtful members, or None."""

_MAX_RETRIED = 250_000
_MIN_RETRIES = 4


def shrink(conflict: set[int], retry: Retry, budget: Budget) -> tuple[set[int], bool]:
    """Return a conflict within `conflict`, and whether it was shown minimal within the allowance.

    The allowance counts constraints solved again, so that shrinking stays linear in a large graph.
    """
    allowance = _MAX_RETRIED + _MIN_RETRIES * len(conflict)
    core, doubtful = retry(conflict) or (conflict, set(conflict))
    needed: set[int] = set()
    # Along a chain of temperatures, every kind or every offset is often beside the point.
    batches = [
        {key for key in doubtful if key % ASPECTS == it} for it in (Aspect.OFFSET, Aspect.KIND)
    ]
    batches = [batch for batch in batches if len(batch) > 1]
    while doubtful := doubtful - needed:
        if not batches and len(doubtful) * len(core) > 4 * allowance:
            return core, False
        budget.check()
        allowance -= len(core)
        dropped = batches.pop(0) if batches else {min(doubtful)}
        if smaller := retry(core - dropped):
            core, doubtful = smaller
        elif len(dropped) == 1:
            needed |= dropped
    return core, True
