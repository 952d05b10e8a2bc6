"""Where among a kernel's statements the units that its objects carry count as declared.

An object is seen only after its cell has run. So its units are placed after the last statement
that binds or labels it. xarray keeps a `units` attribute through arithmetic, so that counts only
for data that was loaded or selected, or where the code has just set it.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import attrs

from unitsentinel.frontends.python.kernel import effects
from unitsentinel.frontends.python.kernel.objects import carried_by
from unitsentinel.frontends.python.kernel.variables import Variables
from unitsentinel.frontends.python.modules.standins import Carried, Observed, Unseen


@attrs.define
class Labels:
    stale: dict[str, frozenset[str | None]] = attrs.Factory(dict)
    """The columns, or with None the arrays, whose `units` may be left over from their sources."""
    seen: dict[str, Carried] = attrs.Factory(dict)
    """What each variable carried when it was last looked at."""

    def copy(self) -> "Labels":
        return Labels(dict(self.stale), dict(self.seen))

    def placed(self, body: Sequence[ast.stmt], variables: Variables) -> dict[int, list[Observed]]:
        """Return the observations to put after each position in the statements that have run."""
        bound = [effects.bound_in(it) for it in body]
        names = sorted(set[str]().union(*bound, *map(effects.mentioned_in, body)))
        carried = {
            it: one for it in names if it in variables and (one := carried_by(variables[it]))
        }
        labelled = {name for name, it in carried.items() if it.library == "xarray"}
        last = {name: at for at, group in enumerate(bound) for name in group}
        is_right = self._follow(body, bound, labelled, variables)
        placed = defaultdict[int, list[Observed]](list)
        for name in sorted(carried, key=lambda it: last.get(it, -1)):
            # Two names for one object must not be taken for two objects.
            others = variables.names_of(variables[name]) if name in last else ()
            is_first = all(last.get(it, -1) >= last.get(name, -1) for it in others)
            is_new = name in last and is_first and (name not in labelled or is_right[last[name]])
            found = list(_observed(name, carried[name], body, last.get(name, -1), is_new=is_new))
            if not (found or name in last) and _differ(self.seen.get(name), carried[name]):
                is_binding = carried[name].unit is not None
                if name not in labelled or (is_binding and not self.stale.get(name)):
                    found = [(len(body) - 1, carried[name], is_binding)]
            for at, units, is_binding in found:
                placed[at].append(Observed(body[at].lineno, name, units, is_binding=is_binding))
        self.seen |= carried
        return placed

    def _follow(
        self,
        body: Sequence[ast.stmt],
        bound: Sequence[set[str]],
        labelled: Collection[str],
        variables: Variables,
    ) -> list[bool]:
        """Return whether the attributes of what each statement binds are right."""
        answers = []
        for statement, names in zip(body, bound, strict=True):
            is_right = (
                not labelled
                or isinstance(statement, Unseen)
                or effects.keeps_labels(statement, labelled, self.stale, variables)
                or (isinstance(statement, ast.Assign) and effects.names_units(statement))
            )
            answers.append(is_right)
            for name in names.intersection(labelled):
                self.stale[name] = frozenset(() if is_right else [None])
            for name, key in effects.stores_in(statement):
                if name in labelled and not is_right and key != "attrs":
                    column = None if key in ("values", "data", "loc") else key
                    self.stale[name] = self.stale.get(name, frozenset()) | {column}
            for name, column in effects.labels_in(statement):
                self.stale[name] = self.stale.get(name, frozenset()) - {column}
        return answers


def _differ(old: Carried | None, new: Carried) -> bool:
    """Units are compared as text, since pint refuses to compare those of two registries."""
    return old is None or (str(old.unit), old.columns) != (str(new.unit), new.columns)


def _observed(
    name: str, carried: Carried, body: Sequence[ast.stmt], bound_at: int, *, is_new: bool
) -> Iterator[tuple[int, Carried, bool]]:
    """Yield a position, the units that hold after it, and whether the code set them there."""
    later = list(enumerate(body))[bound_at + 1 :]
    set_at = {key: at for at, it in later for own, key in effects.labels_in(it) if own == name}
    stored = {key for _, it in later for own, key in effects.stores_in(it) if own == name}
    if carried.unit is not None:
        if None in set_at:
            yield set_at[None], carried, True
        elif is_new and (carried.library == "xarray" or None not in stored):
            yield (
                bound_at,
                carried,
                carried.library == "xarray" and effects.names_units(body[bound_at]),
            )
        return
    if is_new:
        kept = {key: it for key, it in carried.columns.items() if key not in (*stored, *set_at)}
        kept = {} if "columns" in stored else kept
        yield bound_at, attrs.evolve(carried, columns=kept), False
    renamed = [at for at, it in later if (name, "columns") in effects.stores_in(it)]
    if renamed and carried.library == "pandas":
        yield renamed[-1], carried, True
    for key, at in set_at.items():
        if key and key in carried.columns:
            yield at, attrs.evolve(carried, columns={key: carried.columns[key]}), True
