"""Operations on loaded values that have a unit for each column."""

from collections.abc import Callable, Sequence

import attrs

from unitsentinel.base.budgets import Budget
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout, Role
from unitsentinel.frontends.python.domain.heap import Heap
from unitsentinel.frontends.python.domain.joins import aligned, leading
from unitsentinel.frontends.python.domain.values import BOTTOM, NONE, Columns, Value
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.origins import is_shifted
from unitsentinel.ir.values import Attribute, Number, Op, Operand, Site, Unknown

_KEEPING_UNITS = frozenset(
    "identity equate select mean median minimum maximum abs negate floor ceil round".split()
)
_KEEPING_SCALES = frozenset("add subtract sum std range diff".split())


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
        self._draft, self._join, self._merges, self._budget = draft, heap.join, heap.merges, budget

    def each(self, operation: Callable[..., Value], values: Sequence[Value], site: Site) -> Value:
        """Broadcast: a value with no columns meets every column of the others."""
        wide = [it for it in values if isinstance(it, Columns)]
        if not wide:
            return operation(*values)
        keys = dict.fromkeys(it.key for it in wide if it.key and it.key.operation != "opaque")
        if len(keys) > 1:  # Columns are matched by their labels.
            self._draft.op("equate", tuple(keys), site)
        if any(REST in it.items or not it.items for it in wide):
            result = self.each(operation, [self._unsized(it, site) for it in values], site)
            is_pivoted = all(it.key and it.has_rows and [*it.items] == [REST] for it in wide)
            return wide[0].like({REST: result}) if is_pivoted else result
        lead = leading(wide)
        self._budget.spend(len(lead.items))
        if lead.roles is not None:
            return self._of_datasets(operation, values, lead, site)
        if (rows := aligned(values, lead)) is None:
            return Unknown(Reason.MISALIGNED_COLUMNS, site)
        results = [self.each(operation, row, site) for row in rows]
        return attrs.evolve(
            lead,
            layout=Layout.LOOSE if lead.layout is Layout.SEQUENCE else lead.layout,
            items=dict(zip(lead.items, results, strict=True)),
            is_rough=lead.is_rough or _are_in_other_orders(wide),
        )

    def _of_datasets(
        self, operation: Callable[..., Value], values: Sequence[Value], lead: Columns, site: Site
    ) -> Value:
        """xarray computes on the variables that all datasets have, and leaves the coordinates."""
        wide = [it for it in values if isinstance(it, Columns)]
        if any(it.layout is not Layout.NAMED for it in wide):
            return Unknown(Reason.MISALIGNED_COLUMNS, site)
        items: dict[Key, Value] = {}
        for key, old in lead.items.items():
            if lead.role(key) in (Role.PASSIVE, Role.INDEX):
                items[key] = old
                continue
            missing = Unknown(Reason.MISSING_COLUMN, site, repr(key))
            row = [it.items.get(key, missing) if isinstance(it, Columns) else it for it in values]
            start = len(self._draft.ops)
            items[key] = new = self.each(operation, row, site)
            if any(it.role(key) is Role.DATA for it in wide):
                continue
            doubt = Unknown(Reason.MAY_BE_COORDINATE, site, str(key))
            is_same = _keeps_unit(old, new)
            if len(wide) < len(values) or (len(wide) == 1 and not is_same):
                for op in self._draft.ops[start:]:
                    op.doubt = op.doubt or doubt
            if not is_same:
                items[key] = self._join([old, new], site, doubt)
        return lead.like(items)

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
        return self.merged(list(value.items.values()), site) if value.items else Number(0.0)

    def merged(self, entries: Sequence[Value], site: Site) -> Value:
        """Return one entry that stands for all of these, whose positions are then lost."""
        start = len(self._draft.ops)
        entry = self._join(entries, site)
        self._merges.note_joins(self._draft.ops[start:])
        return entry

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
        is_listed = value.layout in (Layout.SEQUENCE, Layout.LOOSE)
        # A column of ones beside a quantity is plain, as in the matrix of a linear fit.
        has_ones = any(isinstance(it, Number) and it.value == 1 for it in entries)
        if not is_listed and len(units if has_ones else units - {Number}) > 1:
            return Unknown(Reason.MIXED_COLUMNS, site)
        start, entry = len(self._draft.ops), self.flat(value, site)
        if any(isinstance(it, Columns) for it in entries):
            # The rows and the columns of a matrix that is written out may each have a unit.
            for op in (it for it in self._draft.ops[start:] if it.operation == "equate"):
                op.doubt = op.doubt or Unknown(Reason.MIXED_COLUMNS, site)
        return entry


def _are_in_other_orders(wide: Sequence[Columns]) -> bool:
    """pandas sorts the columns of a result by name unless its operands have them in one order."""
    return len({tuple(it.items) for it in wide if it.layout is Layout.NAMED}) > 1


def _keeps_unit(old: Value, new: Value) -> bool:
    """Return whether one step surely leaves a value in its unit."""
    if not (isinstance(old, Op) and isinstance(new, Op)):
        return old is new
    if new.operation not in _KEEPING_SCALES:
        return new is old or new.operation in _KEEPING_UNITS
    return not any(it.number or is_shifted(it) for it in new.operands)
