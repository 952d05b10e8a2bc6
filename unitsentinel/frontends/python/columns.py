"""Operations on values that have a unit for each column."""

from collections.abc import Callable, Sequence

from unitsentinel.base.budgets import Budget
from unitsentinel.ir.arithmetic import Draft, any_of
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Site, Unknown, Value

_PRECEDENCE = (Layout.NAMED, Layout.LAST, Layout.FIRST, Layout.LOOSE, Layout.SEQUENCE)


class Table:
    """Applies a draft's operations column by column, and joins values that must agree."""

    def __init__(self, draft: Draft, budget: Budget) -> None:
        self._draft, self._budget = draft, budget

    def each(self, operation: Callable[..., Value], values: Sequence[Value], site: Site) -> Value:
        """Broadcast: a value with no columns meets every column of the others."""
        wide = [it for it in values if isinstance(it, Columns)]
        if not wide:
            return operation(*values)
        if any(REST in it.items or not it.items for it in wide):
            return self.each(operation, [self._unsized(it, site) for it in values], site)
        lead = min(wide, key=lambda it: (len(it.items) == 1, _PRECEDENCE.index(it.layout)))
        self._budget.spend(len(lead.items))
        aligned = [_aligned(it, lead) for it in values]
        if None in aligned:
            return Unknown(f"the columns in `{site.text()}` do not line up", site)
        found = [self.each(operation, row, site) for row in zip(*aligned, strict=True)]
        made = lead.like(dict(zip(lead.items, found, strict=True)))
        made.layout = Layout.LOOSE if lead.layout is Layout.SEQUENCE else lead.layout
        return made

    def _unsized(self, value: Value, site: Site) -> Value:
        unsized = isinstance(value, Columns) and (REST in value.items or not value.items)
        return self.element(value, site) if unsized else value

    def element(self, value: Value, site: Site) -> Value:
        """Any one of the entries. If it is used, they must all have one unit."""
        if not isinstance(value, Columns):
            return value
        if value.is_open:
            return Unknown(f"`{site.text()}` may have columns with no declared unit", site)
        return self.either(list(value.items.values()), site) if value.items else Number(0.0)

    def flat(self, value: Value, site: Site) -> Value:
        """Any one of the numbers, through every level of columns."""
        while isinstance(value, Columns):
            value = self.element(value, site)
        return value

    def either(self, values: Sequence[Value], site: Site) -> Value:
        """One of several values, as where branches meet. They must agree if it is used."""
        self._budget.spend(len(values))
        found = list({id(it): it for it in values if it is not None}.values())
        if len(found) < 2:
            return found[0] if found else None
        if unknown := next((it for it in found if isinstance(it, Unknown)), None):
            return unknown
        if all(isinstance(it, Number) for it in found):
            return (
                found[0]
                if len({it.value for it in found} - {None}) == 1 and _are_known(found)
                else any_of(found)
            )
        if all(isinstance(it, Op | Number) for it in found):
            made = self._draft.op("equate", tuple(self._draft.term(it, site) for it in found), site)
            made.optional = True
            return made
        if any(isinstance(it, Columns) for it in found):
            return self._either_columns(found, site)
        if all(it == found[0] for it in found):
            return found[0]
        joined = getattr(found[0], "either", None)
        return (joined and joined(found, self, site)) or _differs(site)

    def _either_columns(self, found: list[Value], site: Site) -> Value:
        wide = [it for it in found if isinstance(it, Columns)]
        lead = min(wide, key=lambda it: _PRECEDENCE.index(it.layout))
        if len(wide) == len(found) and all(it.layout is Layout.NAMED for it in wide):
            keys = {key: None for it in wide for key in it.items}
            made = lead.like(
                {key: self.either([it.items.get(key) for it in wide], site) for key in keys}
            )
            made.is_open = any(it.is_open or list(it.items) != list(keys) for it in wide)
            return made
        if any(REST in it.items for it in wide) or len({len(it.items) for it in wide}) > 1:
            entries = [
                self.element(it, site) for it in found if not isinstance(it, Columns) or it.items
            ]
            return Columns(Layout.SEQUENCE, {REST: self.either(entries, site)})
        aligned = [_aligned(it, lead) for it in found]
        if None in aligned:
            return _differs(site)
        rows = zip(*aligned, strict=True)
        return lead.like(
            {key: self.either(row, site) for key, row in zip(lead.items, rows, strict=True)}
        )

    def uniform(self, value: Value, site: Site) -> Value:
        """For an operation that loses track of columns: their one unit, if it is plain to see."""
        if not isinstance(value, Columns):
            return value
        entries = value.items.values()
        units = {it.unit or it if isinstance(it, Op) else type(it) for it in entries}
        if value.layout in (Layout.SEQUENCE, Layout.LOOSE) or len(units - {Number}) < 2:
            return self.flat(value, site)
        return Unknown(f"`{site.text()}` mixes columns in a way that is not followed", site)


def _are_known(numbers: list[Number]) -> bool:
    return all(it.value is not None for it in numbers)


def _differs(site: Site) -> Unknown:
    return Unknown("the branches here give different kinds of value", site)


def _aligned(value: Value, lead: Columns) -> list[Value] | None:
    """What of `value` meets each of the leading columns."""
    if not isinstance(value, Columns):
        return [value] * len(lead.items)
    if value.layout is Layout.NAMED:
        return (
            list(map(value.items.get, lead.items))
            if value.items.keys() == lead.items.keys()
            else None
        )
    entries = list(value.items.values())
    if len(entries) == 1:
        return entries * len(lead.items)
    # A list or a plain array lines up with the last axis.
    crossed = (value.layout is Layout.FIRST) != (lead.layout is Layout.FIRST)
    return None if crossed or lead.is_open or len(entries) != len(lead.items) else entries
