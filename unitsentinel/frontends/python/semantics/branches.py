"""Following each side of a branch, and joining them."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import BOTTOM, Choice, Instance, Location, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.values import Op, Unknown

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
    made = [it.location for it in value.options if isinstance(it, Instance) and it.location.born]
    fields = {it: dict(it.cells) for it in made}
    result = chosen(run, [functools.partial(action, it) for it in value.options], site)
    for location, before in fields.items():
        _doubt_old_fields(run, location, before, site)
    return result


def _doubt_old_fields(run: Run, location: Location, before: Mapping[str, Value], site: At) -> None:
    """An object keeps its old field only if another was picked, and may then never be read."""
    for name, field in location.cells.items():
        if field is not (old := before.get(name)):
            run.heap.merges.note_pick(field)
            if isinstance(field, Op) and field.operation == "equate" and old in field.operands:
                field.doubt = field.doubt or Unknown(Reason.EITHER_OBJECT, site)


def maybe(run: Run, action: Callable[[], Value], site: At, doubt: Unknown | None = None) -> Value:
    """Follow an action that may not happen at all."""
    return chosen(run, [action, lambda: BOTTOM], site, doubt)
