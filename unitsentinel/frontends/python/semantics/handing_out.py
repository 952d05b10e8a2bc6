"""Marking the values that leave the checked code with no declared unit to meet.

The marks constrain nothing. Once the units are solved, a lint looks for mixed scales behind them.
"""

from collections.abc import Iterable, Sequence

from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.values import Choice, Columns, Instance, Ref, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.arrays import is_vector
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.arithmetic import HANDED_OUT
from unitsentinel.ir.quantity_objects import is_object
from unitsentinel.ir.values import Op, Site, Unknown


def hand_out(run: Run, values: Iterable[Value], site: At) -> None:
    """Mark every number in these values, which are returned, stored, shown or saved."""
    if run.is_scratch or run.expands:
        return
    pending = list(values)
    seen = set(pending)
    for value in pending:
        content = run.heap.content(value, site)
        parts: Sequence[Value] = ()
        if isinstance(content, Columns):
            parts = [it for key, it in content.items.items() if not _is_any_field(content, key)]
            if _is_series(run, value, content, site):
                hand_out_together(run, parts, site)
        elif isinstance(content, Choice):
            parts = content.options
        elif isinstance(content, Instance):
            parts = list(content.location.cells.values())
        else:
            hand_out_together(run, [content], site)
        run.budget.spend(len(parts) // 8)
        pending += [it for it in parts if it not in seen]
        seen.update(parts)


def hand_out_together(run: Run, values: Iterable[Value], site: Site) -> None:
    """Mark values that their reader will take to be in one unit."""
    contents = (run.heap.content(it, site) for it in values)
    known = (it.beside if isinstance(it, Unknown) else it for it in contents)
    ops = tuple(it for it in known if isinstance(it, Op) and not is_object(it))
    if ops[1:]:
        ops = (run.draft.plain_op("equate", ops, site, None),)
        ops[0].optional = True
    if ops and ops[0].operands and not ops[0].unit:
        run.draft.plain_op("identity", ops, site, HANDED_OUT).optional = True


def _is_any_field(content: Columns, key: object) -> bool:
    """Return whether it stands for the entries of a dict under unknown keys, which may differ."""
    return key is REST and content.layout is Layout.NAMED


def _is_series(run: Run, value: Value, content: Columns, site: At) -> bool:
    """Return whether its entries are alike, as in a flat array or in a growing list."""
    if content.layout is Layout.SEQUENCE:
        return isinstance(value, Ref) and value.location in run.heap.changed
    is_flat = content.layout is not Layout.NAMED and not content.has_rows
    return is_flat and (
        content.is_rough or is_vector(content.map(lambda it: run.heap.content(it, site)))
    )
