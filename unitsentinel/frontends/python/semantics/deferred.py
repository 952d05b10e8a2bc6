"""Calls that run at a time that is not known: in a thread, in a pool, or from a timer.

Such a call is followed where it is set up, as one that may or may not have happened yet. It is
followed again later, since what it reads may have changed by the time that it runs.
"""

from collections.abc import Callable

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.branches import maybe
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.values import Unknown


def defer(run: Run, action: Callable[[], Value], site: At) -> Value:
    """Follow the action, and return its result."""
    result = maybe(run, action, site, Unknown(Reason.RUNS_ANY_TIME, site))
    run.deferred[site] = action
    return result


def follow_deferred(run: Run) -> None:
    """Follow each such call in the present state. It may be over, so no conflict is certain."""
    pending, run.deferred = run.deferred, {}
    for site, action in pending.items():
        with run.doubting(doubt := Unknown(Reason.RUNS_ANY_TIME, site)):
            maybe(run, action, site, doubt)
    run.deferred = pending
