"""A unit belongs to the storage. A call must leave arguments, fields and globals in theirs."""

from collections.abc import Mapping, Sequence

import attrs

from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import outline
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Inferred,
    Layout,
    Quantity,
    Shaped,
    Spec,
    has_unit,
)
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    INDEX,
    NONE,
    Choice,
    Columns,
    Duration,
    Held,
    Instance,
    Location,
    Model,
    Origin,
    Ref,
    SharedCell,
    Singleton,
    Text,
    Value,
    has_layout,
    integer,
    is_inferred,
)
from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import classes, labels
from unitsentinel.frontends.python.semantics.contracts import check_against
from unitsentinel.frontends.python.semantics.frames import Frame, Run, no_rule
from unitsentinel.frontends.python.semantics.handing_out import hand_out
from unitsentinel.frontends.python.semantics.unmodelled import (
    holds_quantity,
    is_conversion,
    is_quantity,
    reachable,
)
from unitsentinel.ir.origins import behind, uses
from unitsentinel.ir.values import Number, Op, Unknown

_DEEPEST = 8
_SMALL = range(-4, 9)


def check_storage(frame: Frame, returned: Value, site: At) -> None:
    """Check the state in which the checked function hands out this value, and note its effects."""
    run, heap = frame.run, frame.run.heap
    results = [it.location for it in reachable(run, [returned], site) if isinstance(it, Ref)]
    parts = returned.items.values() if isinstance(returned, Columns) else ()
    held = [part.location for part in parts if isinstance(part, Ref)]
    chains = [heap.ancestry(it) for it in (*held, *set(results).difference(held))]
    roots = [it for chain in chains for it in chain]
    if any(not it.born for it in roots) or len(set(roots)) < len(roots):
        run.note(shares=True)
    hand_out(run, [returned], site)
    whole = {it for chain in chains if _is_one_whole(chain) for it in chain}
    for (location, key), write in list(heap.written.items()):
        value = heap.read(location, key, site)
        where = write.site if isinstance(write.site, At) else site
        hand_out(run, [Ref(location) if key == CONTENT else value], where)
        if key == CONTENT or not isinstance(value, Op | Number | Unknown | Text):
            run.note(has_effects=True)
        if location in whole and has_unit(frame.returns) and location in run.arguments:
            run.note(converts=True)
            _keep_other_columns(frame, write.initial, value, where)
        elif not location.parents and value is not write.initial:
            name = key if key != CONTENT else where.text()
            name = f"{location.name}.{key}" if location.name else name
            start = len(run.draft.ops)
            _Keeper(run, where, name, _shared(location.origin, key)).keep(write.initial, value)
            for op in run.draft.ops[start:] if location.may_be_private else ():
                op.doubt = Unknown(Reason.MAY_BE_SHARED, where)
    for (location, key), (spec, name, where) in list(run.declared_fields.items()):
        _check_field(frame, heap.read(location, key, site), spec, name, where)
    check_lent(run, run.lent, site)
    check_objects(frame, returned, site)


def check_lent(run: Run, lent: Mapping[Ref, Value], site: At) -> None:
    """Arrays that other code may have kept must still have the units that they had then."""
    for array, old in lent.items():
        _check_lent(run, old, run.load(array, site), site)


def _check_lent(run: Run, old: Value, new: Value, site: At) -> None:
    if isinstance(old, Columns) and isinstance(new, Columns):
        for key in (it for it in old.items if it in new.items):
            _check_lent(run, old.items[key], new.items[key], site)
    elif isinstance(old, Op) and isinstance(new, Op) and new is not old:
        where = new.site if isinstance(new.site, At) else site
        run.draft.op("equate", (old, new), where).doubt = Unknown(Reason.MAY_BE_SHARED, where)


def _keep_other_columns(frame: Frame, old: Value, new: Value, site: At) -> None:
    """A table that is returned may change only the columns that the result declares anew."""
    declared = frame.returns.items if isinstance(frame.returns, Shaped) else {REST: None}
    if has_layout(old, Layout.NAMED) and isinstance(old, Columns) and REST not in declared:
        others = {key: it for key, it in getattr(new, "items", {}).items() if key not in declared}
        _Keeper(frame.run, site, site.text(), ()).keep(old, old.like(others))


def _is_one_whole(ancestry: Sequence[Location]) -> bool:
    """Return whether a location is all of one array, and neither a part nor one of several."""
    return sum(not it.parents for it in ancestry) == 1 and not any(it.is_part for it in ancestry)


def check_shared_state(frame: Frame, site: At) -> None:
    """Check the fields and globals that other code can read now. A module's own are its to set."""
    run = frame.run
    for (location, key), write in list(run.heap.written.items()):
        if location.origin and getattr(location.origin, "module", None) is not run.root.scope:
            where = write.site if isinstance(write.site, At) else site
            keeper = _Keeper(
                run, where, where.text(), _shared(location.origin, key), is_from_outside=False
            )
            keeper.keep(write.initial, run.heap.read(location, key, site))


def _shared(origin: Origin | None, key: str) -> list[SharedCell]:
    if isinstance(origin, Definition):
        return [(it, key) for it in outline(origin).ancestry]
    return [(origin, key)] if origin else []


def check_objects(frame: Frame, returned: Value, site: At) -> None:
    """An object that outlives the call must hold what its class's methods take it to hold."""
    run, heap = frame.run, frame.run.heap
    kept = [returned, *run.given, *(heap.read(*cell, site) for cell in heap.written)]
    kept += [it for variables in run.globals.values() for it in variables.supplied.values()]
    for instance in [it for it in reachable(run, kept, site) if isinstance(it, Instance)]:
        ancestry = outline(instance.kind).ancestry
        kinds = [it for it in ancestry if it.scope is not instance.kind.scope][:1]
        if not (isinstance(instance.location.origin, Definition) or instance in run.given):
            kinds.append(instance.kind)
        for key in heap.keys(instance.location) if kinds else ():
            value = heap.read(instance.location, key, site)
            where = run.foreign_stores.get((instance.location, key))
            is_changed = isinstance(value, Ref) and value.location in heap.changed
            is_changed |= _takes_any_unit(run, instance, key) and holds_quantity(run, value, site)
            if (where or is_changed) and not has_unit(
                classes.field_spec(run, instance.kind, key)[0]
            ):
                for kind in kinds:
                    name, cells = f"{kind.own_name}.{key}", _shared(kind, key)
                    keeper = _Keeper(run, where or site, name, cells, is_from_outside=False)
                    keeper.keep(run.interpreter.usual_field(run, kind, key), value)


def _takes_any_unit(run: Run, instance: Instance, field: str) -> bool:
    """Return whether it was made in this call, by a constructor that leaves some unit open."""
    shape = outline(instance.kind)
    if shape.constructor:
        specs = list(run.interpreter.declarations.signature(shape.constructor).values())[1:-1]
    else:
        specs = [classes.field_spec(run, instance.kind, field)[0]] if field in shape.fields else []
    return bool(instance.location.born) and any(isinstance(it, Inferred) for it in specs)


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


def _is_reconverted(old: Value, new: Value) -> bool:
    sizes = {it.value if isinstance(it, Number) else None for it in (old, new)}
    return len(sizes) > 1 and (is_conversion(old) or is_conversion(new))


def _is_harmless(old: Value, new: Value, *, is_entry: bool) -> bool:
    """Return whether a proof that read the old value holds for the new one too.

    It may have left out a branch for a literal, or for a None that `is_entry` of other state.
    """
    match old, new:
        case Number(), Number():
            # A small whole number may be a key, an index or an exponent.
            is_rekeyed = integer(old) in _SMALL and integer(new) not in (None, integer(old))
            is_switched = None not in (old.value, new.value) and bool(old.value) != bool(new.value)
            return not (is_rekeyed or is_switched or _is_reconverted(old, new))
        case Text(), Text():
            return old.value in (None, new.value) and old.path in (None, new.path)
        case Model() | Choice(), Model() | Choice():
            return _forms(new) <= _forms(old) - {None}
        case Duration(), Duration():
            is_as_long = old.unit in (None, new.unit) and old.equals in (None, new.equals)
            return is_as_long and old.resolution in (None, new.resolution)
        case Singleton(), Singleton():
            return True
        case Singleton(), Number() | Text() | Duration():
            return not (is_conversion(new) or (is_entry and old is NONE))
        case _, Singleton():
            is_literal = isinstance(old, Number | Text) and old.value is not None
            return not (is_entry or is_literal)
        case _:
            return False


def _forms(state: Model | Choice) -> set[object]:
    """Return the states that a model may be in. None stands for anything but a model."""
    options = state.options if isinstance(state, Choice) else (state,)
    return {it.form if isinstance(it, Model) else None for it in options}


def _has_same_keys(old: Columns, new: Columns) -> bool:
    """Return whether each entry is still found where the readers of a container look for it."""
    if old.layout is not new.layout or new.is_rough > old.is_rough:
        return False
    if old.layout is not Layout.NAMED:
        # An entry that is added is compared with each of the old ones.
        return REST in old.items or REST in new.items or len(new.items) >= len(old.items)
    if REST in old.items or old.is_open:
        return old.items.keys() <= new.items.keys()
    return list(old.items) == list(new.items)


@attrs.frozen
class _Keeper:
    """Ties what a cell holds now to what it held before the call."""

    run: Run
    site: At
    name: str
    cells: Sequence[SharedCell]
    """What other functions know the cell as."""
    is_from_outside: bool = True
    """False for a field of an object that only this function has had so far."""

    def keep(self, initial: Value, value: Value, depth: int = 0) -> None:
        run, heap, site = self.run, self.run.heap, self.site
        run.budget.spend(1)
        if initial == value:
            return
        if depth > _DEEPEST:
            self._upset()
            return
        old = heap.initial(initial.location, CONTENT, site) if isinstance(initial, Ref) else initial
        new = heap.content(value, site)
        if is_inferred(old) and self.cells and holds_quantity(run, value, site):
            self._upset()  # Its readers infer a unit of their own.
        if isinstance(old, Op) and is_inferred(old):
            self._as_it_was_read(old, new, depth)
        if isinstance(old, Unknown) or is_inferred(old):
            return
        if isinstance(old, Op):
            self._same_unit(old, run.table.flat(run.load(value, site), site))
        elif isinstance(old, Columns) and isinstance(new, Columns):
            self._entries(old, new, depth)
        elif isinstance(old, Instance) and isinstance(new, Instance):
            self._fields(old, new, depth)
        elif isinstance(old, Columns):
            self._entries(old, old.map(lambda _: value), depth)
        else:
            self._unexpected(old, value, depth)

    def _fields(self, old: Instance, new: Instance, depth: int) -> None:
        run, heap, site = self.run, self.run.heap, self.site
        is_subclass = not old.is_exact and old.kind in outline(new.kind).ancestry
        if old.kind is not new.kind and not is_subclass:
            self._upset()
        for key in heap.keys(new.location):
            if not has_unit(classes.field_spec(run, new.kind, key)[0]):
                initial = heap.initial(old.location, key, site)
                self.keep(initial, heap.read(new.location, key, site), depth + 1)

    def _as_it_was_read(self, old: Op, new: Value, depth: int) -> None:
        """An undeclared entry that is both read and stored may be read again by the next call."""
        run, site = self.run, self.site
        if isinstance(new, Columns) and not depth:
            for key, entry in new.items.items():
                self.keep(run.parts.get((old, key), entry), entry, 1)
        elif depth and isinstance(new, Op) and is_quantity(new):
            read = behind(it for it in run.draft.ops if not it.optional)
            run.budget.spend(len(read) // 8)
            if old in read:
                run.draft.op("equate", (old, new), site).doubt = Unknown(Reason.REUSED_ENTRY, site)

    def _unexpected(self, old: Value, value: Value, depth: int) -> None:
        """Account for a new value where other functions see a bare number, or none at all."""
        run, site = self.run, self.site
        new = run.heap.content(value, site)
        has_quantity = holds_quantity(run, value, site)
        is_lost = has_quantity or (_is_reconverted(old, new) and not self.cells)
        if self.is_from_outside and is_lost:
            run.count(Unknown(Reason.UNDECLARED_STORAGE, site))
        is_entry = depth > 0 or any(isinstance(origin, Held) for origin, _ in self.cells)
        if has_quantity or not _is_harmless(old, new, is_entry=is_entry):
            self._upset()

    def _upset(self) -> None:
        self.run.upset |= dict.fromkeys(self.cells, self.site)

    def _entries(self, old: Columns, new: Columns, depth: int) -> None:
        if not _has_same_keys(old, new):
            self._upset()
        if old.has_rows and INDEX in old.items.keys() - new.items.keys():
            self._same_index(old, new)
        if old.key and new.key:
            self._same_unit(old.key, new.key)
        for key, entry in new.items.items():
            if key is REST or (key not in old.items and old.layout is not Layout.NAMED):
                before = list(old.items.values()) or [BOTTOM]
            else:
                before = [old.items.get(key) or old.items.get(REST, BOTTOM)]
            for initial in before if not old.is_open or key in old.items or key is REST else ():
                self.keep(initial, entry, depth + 1)

    def _same_index(self, old: Columns, new: Columns) -> None:
        run, site = self.run, self.site
        label = labels.label_of(run, run.load(new, site))
        if isinstance(before := run.heap.content(old.items[INDEX], site), Op):
            self._same_unit(before, label.values if label else no_rule(site))

    def _same_unit(self, old: Op, new: Value) -> None:
        draft, site = self.run.draft, self.site
        if not isinstance(new, Op | Unknown) or new is old:
            return
        if old.unit is None:
            draft.op("equate", (old, draft.term(new, site)), site).code = codes.CHANGED_IN_PLACE
        elif isinstance(new, Unknown) or new.unit != old.unit or uses(new, old):
            draft.declared(new, old.unit, old.name or self.name, site).code = codes.CHANGED_IN_PLACE
