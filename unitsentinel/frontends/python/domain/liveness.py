"""Which of the locations that a path has allocated can still be reached at its end.

Most are temporaries, or the variables of calls that have returned. Dropping them keeps each join
as small as the state that the program can see.
"""

from collections.abc import Collection, Iterable, Mapping

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.python.domain.values import (
    Axes,
    Cell,
    Choice,
    Class,
    Columns,
    Env,
    Function,
    Indexer,
    Instance,
    Lazy,
    Location,
    Method,
    Partial,
    Ref,
    Span,
    Super,
    Value,
)
from unitsentinel.ir.values import Number, Op, Unknown


def live_cells(
    held: Mapping[Cell, Collection[Value | None]], born: int, budget: Budget
) -> Collection[Cell]:
    """Return the cells that are older than `born`, and those that these can lead to.

    `held` gives the values of each changed cell.
    """
    fresh: dict[Location, list[Cell]] = {}
    live: dict[Cell, None] = {}
    for cell in held:
        if cell[0].born < born:
            live[cell] = None
        else:
            fresh.setdefault(cell[0], []).append(cell)
    pending: list[Value | Location | None] = (
        [it for cell in live for it in held[cell]] if fresh else []
    )
    seen: set[int] = set()
    while pending and fresh:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, Lazy):
            return held.keys()  # What its code will read cannot be seen from here.
        if not isinstance(value, Location):
            pending += _parts(value)
        elif value.born > born:
            cells = fresh.pop(value, ())
            live.update(dict.fromkeys(cells))
            pending += [*value.parents, *(it for cell in cells for it in held[cell])]
    budget.spend(len(seen) // 4)
    return [it for it in held if it in live]


def _parts(value: Value | None) -> Iterable[Value | Location | None]:
    match value:
        case None | Op() | Number() | Unknown():
            return ()
        case Ref(location):
            return (location,)
        case Columns():
            return () if value.is_plain else (*value.items.values(), value.factory)
        case Instance():
            return (value.location, *_variables(value.closure))
        case Function():
            return (value.receiver, *(value.defaults or ()), *_variables(value.closure))
        case Class():
            return _variables(value.closure)
        case Choice(parts) | Axes(parts):
            return parts
        case Partial():
            return (value.callee, *value.args, *value.keywords.values())
        case Method(receiver=receiver) | Super(receiver=receiver):
            return (receiver,)
        case Indexer():
            return (value.holder, value.index)
        case Span():
            return (value.start, value.stop, value.step)
        case _:
            return ()


def _variables(env: Env | None) -> list[Location]:
    locations = []
    while env:
        locations.append(env.location)
        env = env.parent
    return locations
