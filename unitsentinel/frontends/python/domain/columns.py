"""Operations on loaded values that have a unit for each column."""

from collections.abc import Callable, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.heap import Heap
from unitsentinel.frontends.python.domain.joins import aligned, leading
from unitsentinel.frontends.python.domain.values import BOTTOM, NONE, Columns, Value
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Attribute, Number, Op, Operand, Site, Unknown


def operand(value: Value, site: Site) -> Operand:
    """Return the value as something that arithmetic takes."""
    if isinstance(value, Op | Number | Unknown):
        return value
    return Unknown(Reason.NOT_A_NUMBER, site)


def raises(values: Sequence[Value]) -> bool:
    """Return whether arithmetic on these gives no result, as that on None does."""
    return any(it is NONE or it is BOTTOM for it in values)


class Table:
    """Applies a draft's operations column by column."""

    def __init__(self, draft: Draft, heap: Heap, budget: Budget) -> None:
        self._draft, self._join, self._budget = draft, heap.join, budget

    def each(self, operation: Callable[..., Value], values: Sequence[Value], site: Site) -> Value:
        """Broadcast: a value with no columns meets every column of the others."""
        wide = [it for it in values if isinstance(it, Columns)]
        if not wide:
            return operation(*values)
        if any(REST in it.items or not it.items for it in wide):
            return self.each(operation, [self._unsized(it, site) for it in values], site)
        lead = leading(wide)
        self._budget.spend(len(lead.items))
        if (rows := aligned(values, lead)) is None:
            return Unknown(Reason.MISALIGNED_COLUMNS, site)
        results = [self.each(operation, row, site) for row in rows]
        return attrs.evolve(
            lead,
            layout=Layout.LOOSE if lead.layout is Layout.SEQUENCE else lead.layout,
            items=dict(zip(lead.items, results, strict=True)),
        )

    def apply(
        self, operation: str, values: Sequence[Value], site: Site, attribute: Attribute = None
    ) -> Value:
        """Apply an operation of the graph to each column."""

        def single(*row: Value) -> Value:
            if raises(row):
                return BOTTOM
            return self._draft.apply(operation, [operand(it, site) for it in row], site, attribute)

        return self.each(single, values, site)

    def _unsized(self, value: Value, site: Site) -> Value:
        is_unsized = isinstance(value, Columns) and (REST in value.items or not value.items)
        return self.element(value, site) if is_unsized else value

    def element(self, value: Value, site: Site) -> Value:
        """Return any one of the entries. If it is used, they must all have one unit."""
        if not isinstance(value, Columns):
            return value
        if value.is_open:
            return Unknown(Reason.OPEN_COLUMNS, site)
        return self._join(list(value.items.values()), site) if value.items else Number(0.0)

    def flat(self, value: Value, site: Site) -> Value:
        """Return any one of the numbers, through every level of columns."""
        while isinstance(value, Columns):
            value = self.element(value, site)
        return value

    def uniform(self, value: Value, site: Site) -> Value:
        """For an operation that loses track of columns: their one unit, if it is plain to see."""
        if not isinstance(value, Columns):
            return value
        entries = value.items.values()
        units = {it.unit or it if isinstance(it, Op) else type(it) for it in entries}
        if value.layout in (Layout.SEQUENCE, Layout.LOOSE) or len(units - {Number}) < 2:
            return self.flat(value, site)
        return Unknown(Reason.MIXED_COLUMNS, site)
