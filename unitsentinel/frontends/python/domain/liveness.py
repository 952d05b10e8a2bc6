"""Which of the locations that a path has allocated can still be reached at its end.

Most are temporaries, or the variables of calls that have returned. Dropping them keeps each join
as small as the state that the program can see.
"""

from collections.abc import Collection, Mapping

from unitsentinel.base.budgets import Budget
from unitsentinel.frontends.python.domain.values import (
    Cell,
    Class,
    Function,
    Instance,
    Lazy,
    Location,
    Ref,
    Value,
    held_by,
)
from unitsentinel.ir.values import Op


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
        if value is None or isinstance(value, Op) or getattr(value, "is_plain", False):
            continue
        if not isinstance(value, Location):
            pending += [*held_by(value), *_locations(value)]
        elif value.born > born:
            cells = fresh.pop(value, ())
            live.update(dict.fromkeys(cells))
            pending += [*value.parents, *(it for cell in cells for it in held[cell])]
    budget.spend(len(seen) // 4)
    return [it for it in held if it in live]


def _locations(value: Value) -> list[Location]:
    """Return its own location, and those of the variables that it closes over."""
    locations = [value.location] if isinstance(value, Ref | Instance) else []
    env = value.closure if isinstance(value, Instance | Function | Class) else None
    while env:
        locations.append(env.location)
        env = env.parent
    return locations
