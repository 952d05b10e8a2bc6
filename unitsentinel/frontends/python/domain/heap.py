"""The heap: what each location holds now, and how a write reaches its aliases.

A write replaces the cell that it names. Every other location that may share that memory is updated
weakly: it then holds the join of its old value and the new one.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.facts import Facts
from unitsentinel.frontends.python.domain.joins import Joiner
from unitsentinel.frontends.python.domain.journal import Catcher, Changes, Journal
from unitsentinel.frontends.python.domain.liveness import live_cells
from unitsentinel.frontends.python.domain.merges import Merges
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    NONE,
    Cell,
    Columns,
    Instance,
    Location,
    Ref,
    Value,
    has_layout,
)
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Number, Op, Site, Unknown

_EXISTS = "<exists>"
"""Set in a view or an object when it is made. A path on which it is not set never had it."""
_UNLIKELY = "<unlikely>"


class Write(NamedTuple):
    initial: Value
    """What the cell held before the first write."""
    site: Site
    """Where the last one is."""


class Heap:
    def __init__(self, draft: Draft, budget: Budget) -> None:
        self._draft, self._budget = draft, budget
        self.journal, self.merges = Journal(budget), Merges()
        self.facts = Facts(self.journal)
        joiner = Joiner(draft, budget, self.merges, self._join_references, self._join_instances)
        self.join = joiner.join
        self._path = Location(0, holds_variables=True)
        """Holds why the present path seems never to run, so that this is undone and merged too."""
        self.written: dict[Cell, Write] = {}
        """The cells that existed before the checked call, and that it has written on any path."""
        self.writes = 0
        self.changed: set[Location] = set()
        """The locations of any age that it has written."""

    @property
    def unlikely(self) -> Unknown | None:
        """Why the present path seems never to run, if that is so."""
        doubt = self._path.cells.get(_UNLIKELY)
        return doubt if isinstance(doubt, Unknown) else None

    def as_unlikely(self, path: Changes, site: Site) -> Changes:
        """Return the path with a note that the code at the site seems to rule it out."""
        return path | {(self._path, _UNLIKELY): Unknown(Reason.UNLIKELY_PATH, site)}

    def doubt_of(self, path: Changes) -> Unknown | None:
        """Return why a path that has been undone seems never to run, if that is so."""
        doubt = path.get((self._path, _UNLIKELY))
        return doubt if isinstance(doubt, Unknown) else self.unlikely

    def location(self) -> Location:
        return Location(self.journal.tick())

    def variables(self) -> Location:
        return Location(self.journal.tick(), holds_variables=True)

    def new_object(self, class_attribute: Callable[[str], Value]) -> Location:
        """Return the location of a new instance, whose fields start as its class's attributes."""
        location = Location(self.journal.tick(), supply=class_attribute)
        self.journal.set(location, _EXISTS, NONE)
        return location

    def allocate(self, content: Value, *, is_array: bool = False) -> Ref:
        location = Location(self.journal.tick(), is_array=is_array)
        self.journal.set(location, CONTENT, content)
        return Ref(location)

    def view(self, parents: Sequence[Location]) -> Location:
        """Return a location that may be any of the parents, or a part of one."""
        is_any = any(it.is_any for it in parents)
        spliced = (
            it
            for parent in parents
            for it in (parent.parents if _is_transparent(parent) else (parent,))
        )
        location = Location(self.journal.tick(), tuple(dict.fromkeys(spliced)))
        self._budget.spend(len(location.parents) // 8)
        location.is_array = all(it.is_array for it in location.parents)
        location.is_any = is_any
        location.doubt = next(
            (it.doubt for it in parents if _is_transparent(it) and it.doubt), None
        )
        self.journal.set(location, _EXISTS, NONE)
        return location

    def one_of(self, value: Value) -> Value:
        """Return one of the many objects that the value stands for, as a list's entry does."""
        if isinstance(value, Ref):
            entry = self.view([value.location])
            entry.is_any = True
            return Ref(entry)
        if isinstance(value, Instance):
            return attrs.evolve(value, location=self.view([value.location]))
        if isinstance(value, Columns):
            self._budget.spend(len(value.items))
            return value.map(self.one_of)
        return value

    def content(self, value: Value, site: Site) -> Value:
        """Return what a reference points to. Any other value is its own content."""
        return self.read(value.location, CONTENT, site) if type(value) is Ref else value

    def read(self, location: Location, key: str, site: Site) -> Value:
        if (value := location.cells.get(key)) is not None:
            return value
        return self.read_on({}, location, key, site)

    def read_on(self, path: Changes, location: Location, key: str, site: Site) -> Value:
        """Return what the cell holds at the end of a path that has been undone."""
        value = path.get((location, key)) or location.cells.get(key)
        if value is not None:
            return value
        if not ((location.parents or location.supply) and _exists(path, location)):
            return BOTTOM
        if location.supply:
            if key not in location.supplied:
                location.supplied[key] = BOTTOM  # In case its value is defined by itself.
                location.supplied[key] = location.supply(key)
            return location.supplied[key]
        options = [self.read_on(path, it, key, site) for it in location.parents]
        value = self.join(options, site, location.doubt)
        if location.taken and location.taken[0] is not value:
            first, where = location.taken
            return self.join([first, value], where, Unknown(Reason.MAY_BE_VIEW, where))
        return self.one_of(value)

    def refine(self, location: Location, key: str, value: Value) -> None:
        """Replace a cell by a better description of what it holds. Aliases are left alone."""
        self.journal.set(location, key, value)
        self.register(location)

    def register(self, location: Location) -> None:
        """Let writes to the parents of a view find it."""
        pending = [location]
        while pending:
            view = pending.pop()
            for parent in view.parents:
                if view not in parent.views:
                    parent.views[view] = None
                    pending.append(parent)

    def write(
        self, location: Location, key: str, value: Value, site: Site, doubt: Unknown | None = None
    ) -> None:
        """Store a value. With a `doubt`, the aliases may not be reached at run time."""
        if location.parents or location.views:
            aliases = [(it, self.read(it, key, site)) for it in self._aliases(location, key)]
            is_whole = location.is_any or (location.taken and not location.is_part)
            is_array = is_whole and isinstance(value, Op)
            is_record = location.is_any and has_layout(value, Layout.NAMED)
            # This may convert all of a new array, as it does through `ravel()`, or each of a list.
            maybe = Unknown(Reason.MAY_BE_SHARED, site) if is_array or is_record else None
            for alias, old in aliases:
                if old is not BOTTOM or key != CONTENT:
                    joined = self.join([old, value], site, doubt or (maybe if alias.born else None))
                    self._replace(alias, key, joined, site)
        self._replace(location, key, value, site)

    def _replace(self, location: Location, key: str, value: Value, site: Site) -> None:
        self.changed.add(location)
        self.writes += 1
        self.facts.forget()
        if not location.born:
            self.written[location, key] = Write(self.initial(location, key, site), site)
        self.refine(location, key, value)

    def initial(self, location: Location, key: str, site: Site) -> Value:
        """Return what a cell from outside held before the checked call first wrote it."""
        write = self.written.get((location, key))
        return write.initial if write else self.read(location, key, site)

    def _aliases(self, location: Location, key: str) -> list[Location]:
        """Return those with a cell to update: the roots above it, and views with their own."""
        pending = self.ancestry(location)
        seen = dict.fromkeys(pending)
        while pending:
            fresh = [it for it in pending.pop().views if it not in seen]
            seen.update(dict.fromkeys(fresh))
            pending += fresh
        self._budget.spend(len(seen))
        return [it for it in seen if it is not location and (key in it.cells or not it.parents)]

    def ancestry(self, location: Location) -> list[Location]:
        """Return the location, and all that it is a view of."""
        ancestors, seen = [location], {location}
        for ancestor in ancestors:
            fresh = [it for it in ancestor.parents if it not in seen]
            seen.update(fresh)
            ancestors += fresh
        self._budget.spend(len(ancestors) // 8)
        return ancestors

    def keys(self, location: Location, path: Changes | None = None) -> list[str]:
        """Return the names of the cells that it, or anything that it is a view of, has set."""
        family = self.ancestry(location)
        names = [key for it in family for key in (*it.supplied, *it.cells)]
        names += [key for it, key in path or () if it in family]
        return [key for key in dict.fromkeys(names) if key != _EXISTS]

    def merge(self, paths: Sequence[Changes], site: Site, doubt: Unknown | None = None) -> None:
        """Make each cell hold what any of the paths may have left. They must all be undone."""
        if len(paths) == 1:
            for (location, key), value in paths[0].items():
                self.journal.set(location, key, value)
            return
        cells = dict.fromkeys(cell for path in paths for cell in path)
        self._budget.spend(len(cells) * len(paths) // 8)
        doubts = list(map(self.doubt_of, paths)) if (self._path, _UNLIKELY) in cells else []
        cells.pop((self._path, _UNLIKELY), None)
        merged = [(cell, self._merged(paths, *cell, site, doubt)) for cell in cells]
        if doubts and all(doubts):
            merged.append(((self._path, _UNLIKELY), doubts[0] or NONE))
        for (location, key), value in merged:
            self.journal.set(location, key, value)

    def _merged(
        self,
        paths: Sequence[Changes],
        location: Location,
        key: str,
        site: Site,
        doubt: Unknown | None,
    ) -> Value:
        if key == _EXISTS:
            return NONE
        # The paths that changed the cell come first, which is the order of the graph's operands.
        ordered = sorted(paths, key=lambda path: (location, key) not in path)
        values = [self.read_on(path, location, key, site) for path in ordered]
        value = self._join_paths(ordered, values, site, doubt)
        if isinstance(value, Ref) and value not in values:
            # An array may have one unit on the path that picks it, and another on the other paths.
            contents = [
                self.read_on(path, it.location, CONTENT, site) if isinstance(it, Ref) else it
                for path, it in zip(ordered, values, strict=True)
            ]
            self.refine(value.location, CONTENT, self._join_paths(ordered, contents, site, doubt))
        return value

    def _join_paths(
        self, paths: Sequence[Changes], values: Sequence[Value], site: Site, doubt: Unknown | None
    ) -> Value:
        """Join what each path leaves. What only an unlikely one leaves can be given up alone."""
        if not any((self._path, _UNLIKELY) in it for it in paths):
            return self.join(values, site, doubt)
        pairs = list(zip(values, map(self.doubt_of, paths), strict=True))
        likely = [it for it, why in pairs if not why and it is not BOTTOM and it is not NONE]
        values = [self._set_aside(it, likely, why) if why else it for it, why in pairs]
        if all(has_layout(it, Layout.NAMED) and getattr(it, "has_rows", False) for it in values):
            # The columns of a table are references, which cannot be set aside one by one.
            doubt = doubt or next((why for _, why in pairs if why and likely), None)
        joined = self.join(values, site, doubt)
        if len(likely) == 1 and isinstance(likely[0], Number | Columns) and joined is not likely[0]:
            self.merges.note_pick(joined)
        return joined

    def _set_aside(self, value: Value, likely: Sequence[Value], doubt: Unknown) -> Value:
        if not likely or value in likely:
            return value
        if isinstance(value, Columns):
            self._budget.spend(len(value.items))
            others = [it.items for it in likely if isinstance(it, Columns)]
            return value.like(
                {
                    key: self._set_aside(it, [row[key] for row in others if key in row], doubt)
                    for key, it in value.items.items()
                }
            )
        if isinstance(value, Op):
            value = self._draft.copy(value, doubt.site)
            value.doubt = doubt
        return value

    def enter_handler(
        self,
        catcher: Catcher,
        site: Site,
        doubt: Unknown | None = None,
        *,
        of_lookups: bool = False,
    ) -> None:
        """Go from the catcher's mark to any state in which its block can have raised.

        For a handler `of_lookups`, a state in which only arithmetic can fail is unlikely.
        """
        usual = catcher.of_lookups if of_lookups else None
        merged = []
        held = {cell: seen.values() for cell, seen in catcher.values.items()}
        held.pop((self._path, _UNLIKELY), None)
        for location, key in live_cells(held, catcher.mark.born, self._budget):
            seen = catcher.values[location, key]
            values = [it for it in seen.values() if it is not None]
            if len(values) < len(seen) and key != _EXISTS:
                values.insert(0, self._before(catcher, location, key, site))
            if usual and usual.can_raise and location.born < catcher.mark.born:
                options = usual.values.get((location, key), {id(None): None}).values()
                likely = [it or self.read(location, key, site) for it in options]
                unlikely = Unknown(Reason.UNLIKELY_PATH, site)
                values = [self._set_aside(it, likely, unlikely) for it in values]
            merged.append((location, key, self.join(values, site, doubt)))
        for location, key, value in merged:
            if value is not BOTTOM:
                self.journal.set(location, key, value)

    def _before(self, catcher: Catcher, location: Location, key: str, site: Site) -> Value:
        """Return what a cell held before the block first wrote it."""
        if location.born < catcher.mark.born:
            return self.read(location, key, site)
        held = [
            value
            for parent in self.ancestry(location)[1:]
            for value in (
                self.read(parent, key, site),
                *catcher.values.get((parent, key), {}).values(),
            )
        ]
        return self.join([it for it in held if it is not None], site)

    def _join_references(self, values: Sequence[Value], site: Site, doubt: Unknown | None) -> Value:
        boxed = (it if isinstance(it, Ref) else self.allocate(it) for it in values)
        view = self.view([it.location for it in boxed])
        view.doubt = doubt or view.doubt
        return Ref(view)

    def _join_instances(self, instances: Sequence[Instance]) -> Instance:
        locations = list(dict.fromkeys(it.location for it in instances))
        return attrs.evolve(
            instances[0],
            location=self.view(locations) if locations[1:] else locations[0],
            is_exact=all(it.is_exact for it in instances),
        )


def _exists(path: Changes, location: Location) -> bool:
    return _EXISTS in location.cells or (location, _EXISTS) in path or not location.born


def _is_transparent(location: Location) -> bool:
    """Return whether it is a view that reads nothing but its parents."""
    return bool(location.parents) and not location.taken and location.cells.keys() <= {_EXISTS}
