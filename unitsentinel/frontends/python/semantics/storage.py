"""A unit belongs to the storage. A call must leave arguments, fields and globals in theirs."""

import attrs

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout, Quantity, Spec, has_unit
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    Columns,
    Instance,
    Ref,
    Text,
    Value,
    is_inferred,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes
from unitsentinel.frontends.python.semantics.contracts import check_against
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.unmodelled import holds_quantity, reachable
from unitsentinel.ir.values import Number, Op, Unknown

_DEEPEST = 8


def check_storage(frame: Frame, returned: Value, site: At) -> None:
    """Check the state in which the checked function returns this value, and note its effects."""
    run, heap = frame.run, frame.run.heap
    results = [it.location for it in reachable(run, [returned], site) if isinstance(it, Ref)]
    shared = {it for location in results for it in heap.ancestry(location) if not it.born}
    if shared:
        run.note(shares=True)
    for (location, key), write in list(heap.written.items()):
        value = heap.read(location, key, site)
        where = write.site if isinstance(write.site, At) else site
        if key == CONTENT or not isinstance(value, Op | Number | Unknown | Text):
            run.note(has_effects=True)
        if location in shared and has_unit(frame.returns) and location in run.arguments:
            run.note(converts=True)
        elif not location.parents and value is not write.initial:
            name = key if key != CONTENT else where.text()
            _Keeper(run, where, f"{location.name}.{key}" if location.name else name).keep(
                write.initial, value
            )
    for (location, key), (spec, name, where) in list(run.declared_fields.items()):
        _check_field(frame, heap.read(location, key, site), spec, name, where)


def _check_field(frame: Frame, value: Value, spec: Spec, name: str, site: At) -> None:
    """A field's array may have been changed in place since it was stored."""
    loaded, ops = frame.run.load(value, site), frame.run.draft.ops
    if isinstance(loaded, Op) and isinstance(spec, Quantity):
        if loaded.unit == spec.unit:
            return
        site = loaded.site if isinstance(loaded.site, At) else site
    start = len(ops)
    check_against(frame, loaded, spec, name, site)
    for op in ops[start:]:
        op.code = codes.CHANGED_IN_PLACE


@attrs.frozen
class _Keeper:
    """Ties what a cell holds now to what it held before the call."""

    run: Run
    site: At
    name: str

    def keep(self, initial: Value, value: Value, depth: int = 0) -> None:
        run, heap, site = self.run, self.run.heap, self.site
        run.budget.spend(1)
        if initial == value or depth > _DEEPEST:
            return
        old = heap.initial(initial.location, CONTENT, site) if isinstance(initial, Ref) else initial
        new = heap.content(value, site)
        if isinstance(old, Unknown) or is_inferred(old):
            return
        if isinstance(old, Op):
            self._same_unit(old, run.table.flat(run.load(value, site), site))
        elif isinstance(old, Columns) and isinstance(new, Columns):
            self._entries(old, new, depth)
        elif isinstance(old, Instance) and isinstance(new, Instance):
            for key in heap.keys(new.location):
                if not has_unit(classes.field_spec(run, new.kind, key)[0]):
                    self.keep(
                        heap.initial(old.location, key, site),
                        heap.read(new.location, key, site),
                        depth + 1,
                    )
        elif isinstance(old, Columns):
            self._entries(old, old.map(lambda _: value), depth)
        elif holds_quantity(run, value, site):
            run.count(Unknown(Reason.UNDECLARED_STORAGE, site, self.name))

    def _entries(self, old: Columns, new: Columns, depth: int) -> None:
        if old.key and new.key:
            self._same_unit(old.key, new.key)
        for key, entry in new.items.items():
            if key is REST or (key not in old.items and old.layout is not Layout.NAMED):
                before = list(old.items.values()) or [BOTTOM]
            else:
                before = [old.items.get(key) or old.items.get(REST, BOTTOM)]
            for initial in before if not old.is_open or key in old.items or key is REST else ():
                self.keep(initial, entry, depth + 1)

    def _same_unit(self, old: Op, new: Value) -> None:
        draft, site = self.run.draft, self.site
        if not isinstance(new, Op | Unknown) or new is old:
            return
        if old.unit is None:
            draft.op("equate", (old, draft.term(new, site)), site).code = codes.CHANGED_IN_PLACE
        elif isinstance(new, Unknown) or new.unit != old.unit:
            draft.declared(new, old.unit, old.name or self.name, site).code = codes.CHANGED_IN_PLACE
