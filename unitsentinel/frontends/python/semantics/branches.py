"""Following each side of a branch, and joining them."""

import functools
from collections.abc import Callable, Iterable, Sequence

from unitsentinel.frontends.python.domain.values import BOTTOM, Choice, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.values import Unknown

_CHOSEN = "<chosen>"


def branches(
    run: Run, sides: Iterable[Callable[[], bool]], site: At, doubt: Unknown | None = None
) -> bool:
    """Follow each side from the present state. Each says whether control reaches its end."""
    journal, paths = run.heap.journal, []
    mark = journal.mark()
    for side in sides:
        if side():
            paths.append(journal.changes(mark))
        journal.undo(mark)
    run.heap.merge(paths, site, doubt)
    return bool(paths)


def chosen(
    run: Run, sides: Sequence[Callable[[], Value]], site: At, doubt: Unknown | None = None
) -> Value:
    """Evaluate each side as a branch, and return a value that may be that of any."""
    if len(sides) == 1:
        return sides[0]()
    holder = run.heap.variables()

    def follow(side: Callable[[], Value]) -> bool:
        run.heap.journal.set(holder, _CHOSEN, side())
        return True

    branches(run, (functools.partial(follow, it) for it in sides), site, doubt)
    return run.heap.read(holder, _CHOSEN, site)


def for_each(run: Run, value: Value, action: Callable[[Value], Value], site: At) -> Value:
    """Apply the action to the value, or to each option of a `Choice` as a branch."""
    if not isinstance(value, Choice):
        return action(value)
    return chosen(run, [functools.partial(action, it) for it in value.options], site)


def maybe(run: Run, action: Callable[[], Value], site: At, doubt: Unknown | None = None) -> Value:
    """Follow an action that may not happen at all."""
    return chosen(run, [action, lambda: BOTTOM], site, doubt)
