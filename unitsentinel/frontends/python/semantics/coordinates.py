"""The coordinates of xarray's arrays and datasets.

A dataset holds them among its entries. An array has those that it was given, or else those of the
arrays that it is computed from.
"""

from collections.abc import Mapping
from typing import TypeGuard

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import Key, Layout, Role
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.snapshots import Snapshot
from unitsentinel.frontends.python.domain.values import Columns, Span, Text, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Coordinate, Run
from unitsentinel.ir.origins import is_measured, original
from unitsentinel.ir.values import Number, Op, Unknown

XARRAY = "xarray"
Coordinates = Mapping[Key, Coordinate]


def is_dataset(value: Value | None) -> TypeGuard[Columns]:
    return isinstance(value, Columns) and value.roles is not None


def is_array(value: Value | None) -> TypeGuard[Op]:
    return isinstance(value, Op) and value.library == XARRAY and not value.scalar


def of(run: Run, value: Value | None, site: At) -> Coordinates:
    """Return the coordinates whose values are known, or what may be such coordinates."""
    if is_dataset(value):
        roles = ((key, value.role(key)) for key in value.items)
        return {key: Coordinate(value.items[key], it) for key, it in roles if it is not Role.DATA}
    if not (run.coordinates and is_array(value)):
        return {}
    pending = [value]
    while pending:
        op = pending.pop()
        if op in run.coordinates:
            continue
        sources = [] if op.operation in ("call", "assume") else [*filter(is_array, op.operands)]
        if missing := [it for it in sources if it not in run.coordinates]:
            pending += [op, *missing]
            continue
        given = [run.coordinates[it] for it in sources]
        run.coordinates[op] = merged(run, given, site, are_alternatives=op.operation == "equate")
    return run.coordinates[value]


def merged(
    run: Run, given: list[Coordinates], site: At, *, are_alternatives: bool = False
) -> Coordinates:
    """Return the coordinates of a result, from those of its operands or of its alternatives."""
    if len(given) == 1:
        return given[0]
    result = {}
    for key in dict.fromkeys(key for it in given for key in it):
        held = [it[key] for it in given if key in it]
        role = max(it.role for it in held)
        if are_alternatives and len(held) < len(given):
            continue
        values = [it.values for it in held if are_alternatives or it.role is role]
        result[key] = Coordinate(run.join(values, site), role)
    return result


def attached(run: Run, snapshot: Snapshot, value: Value, new: Coordinates, site: At) -> Value:
    """Return a view of an array or a dataset that has these coordinates and no others."""
    if is_dataset(value):
        data = {
            key: it
            for key, it in value.items.items()
            if value.role(key) is Role.DATA and key not in new
        }
        roles = {key: it for key, it in (value.roles or {}).items() if key not in value.items}
        roles |= dict.fromkeys(data, Role.DATA) | {key: it.role for key, it in new.items()}
        items = data | {key: it.values for key, it in new.items()}
        return attrs.evolve(value, items=items, roles=roles)
    if not isinstance(value, Op):
        return value
    view = run.draft.copy(value, site)
    view.library, view.scalar, run.coordinates[view] = XARRAY, False, new
    return snapshot.alias(view, value)


def with_role(given: Coordinates, role: Role, *names: Key) -> Coordinates:
    return {key: Coordinate(it.values, role) if key in names else it for key, it in given.items()}


def unsure(given: Coordinates) -> Coordinates:
    """Return the coordinates after a step that may have removed any dimension."""
    return {
        key: Coordinate(it.values, Role.UNSURE) if it.role is Role.INDEX else it
        for key, it in given.items()
    }


def named(run: Run, holder: Value, name: Key | None, site: At) -> Value:
    """Return the values of a coordinate, or of a dataset's variable."""
    if is_dataset(holder) and name is not None and name in holder.items:
        return holder.items[name]
    if name is None:
        return Unknown(Reason.UNNAMED_DIMENSION, site)
    known = of(run, holder, site).get(name)
    return known.values if known else Unknown(Reason.UNDECLARED_COORDINATE, site, str(name))


def part(run: Run, snapshot: Snapshot, holder: Value, name: Key, site: At) -> Value:
    """Return `holder[name]`, a view on the heap that has the coordinates of its holder."""
    given = of(run, holder, site)
    if name in given and given[name].role is Role.UNSURE:
        given = with_role(given, Role.PASSIVE, name)
    view = attached(run, snapshot, named(run, holder, name, site), given, site)
    stored = snapshot.shared(view, is_array=True)
    if not is_dataset(holder):
        run.lend([stored], site)  # An array's coordinates are not on the heap.
    return view if isinstance(view, Unknown) else stored


def data_of(run: Run, value: Value, site: At) -> Value:
    """Return the numbers of a variable that may be written as `(dims, data)`, or as a list."""
    parts = value.positions if isinstance(value, Columns) else None
    if parts and len(parts) in (2, 3) and isinstance(run.table.flat(parts[0], site), Text):
        value = parts[1]
        if parts[2:] and isinstance(run.table.flat(value, site), Number):
            return Unknown(Reason.UNDECLARED, site)  # Its attributes may state a unit.
    if isinstance(value, Columns) and value.layout is Layout.SEQUENCE:
        return run.table.flat(value, site)
    return run.table.uniform(value, site)


def _role(name: Key, given: Value) -> Role:
    """A new variable that has the name of its own dimension becomes a coordinate."""
    parts = given.positions if isinstance(given, Columns) else None
    first = parts[0] if parts else None
    dimensions = list(first.items.values()) if isinstance(first, Columns) else [first]
    if all(isinstance(it, Text) and it.value for it in dimensions):
        return Role.INDEX if Text(str(name)) in dimensions else Role.DATA
    return Role.UNSURE


def with_entries(
    run: Run,
    snapshot: Snapshot,
    holder: Value,
    entries: Mapping[Key, Value],
    site: At,
    are_coordinates: bool,
) -> Value:
    """Return an array or a dataset with further entries. One that it has keeps its role."""
    known, data = dict(of(run, holder, site)), dict[Key, Value]()
    for name, given in entries.items():
        value = data_of(run, given, site)
        if isinstance(value, Op) and value.library != XARRAY:
            view = run.draft.copy(value, site)
            view.library, view.scalar, run.coordinates[view] = XARRAY, False, {}
            value = snapshot.alias(view, value)
        if are_coordinates or not is_dataset(holder):
            is_single = isinstance(given, Number) or (isinstance(given, Op) and given.scalar)
            run.lend(filter(None, [snapshot.origin(given)]), site)
            known[name] = Coordinate(value, Role.PASSIVE if is_single else Role.INDEX)
        elif name in known:
            if known[name].role is Role.UNSURE:
                others = {key: it for key, it in known.items() if key != name}
                _match(run, others, of(run, given, site), site)
            known[name] = Coordinate(value, known[name].role)
        else:
            _match(run, known, of(run, given, site), site)
            brought = of(run, given, site).items()
            known = {key: it for key, it in brought if it.role is Role.INDEX} | known
            if (role := Role.DATA if name in holder.items else _role(name, given)) is Role.DATA:
                data[name] = value
            else:
                known[name] = Coordinate(value, role)
    if is_dataset(holder):
        holder = holder.like({**holder.items, **data})
        known = {key: it for key, it in known.items() if key not in data}
    return attached(run, snapshot, holder, known, site)


def look_up(run: Run, holder: Value, name: Key | None, labels: Value, site: At) -> None:
    """Labels, as in `sel(depth=slice(top, bottom))`, must have the unit of their coordinate."""
    if isinstance(labels, Span | Columns):
        parts = (labels.start, labels.stop) if isinstance(labels, Span) else labels.items.values()
        for label in filter(None, parts):
            look_up(run, holder, name, label, site)
        return
    known = operand(named(run, holder, name, site), site)
    if isinstance(labels, Op | Unknown) and (
        isinstance(known, Op) or (isinstance(labels, Op) and is_measured(labels))
    ):
        run.draft.compare(known, labels, "==", site)


def look_up_all(run: Run, holder: Value, index: Value, site: At) -> None:
    """Check the index of `loc`. Unless it is a dict, its dimensions are not known."""
    if isinstance(index, Columns) and index.layout is Layout.NAMED:
        for name, labels in index.items.items():
            look_up(run, holder, name, labels, site)
    elif not isinstance(index, Text):
        for labels in getattr(index, "parts", [index]):
            look_up(run, holder, None, labels, site)


def align(run: Run, left: Value | None, right: Value | None, site: At) -> None:
    """xarray matches two operands by the coordinates that they share, which must have one unit."""
    if one := of(run, left, site):
        _match(run, one, of(run, right, site), site)


def _match(run: Run, one: Coordinates, other: Coordinates, site: At) -> None:
    where = At(site.source, site.node)
    for name, theirs in other.items():
        own = one.get(name)
        if not own or (role := min(own.role, theirs.role)) is Role.PASSIVE:
            continue
        pair = [original(it.values) for it in (own, theirs) if isinstance(it.values, Op)]
        if len(pair) == 2 and pair[0] is not pair[1]:
            test = run.draft.op("compare", tuple(pair), where, "==")
            if role is Role.UNSURE:
                test.doubt = Unknown(Reason.MAY_BE_COORDINATE, where, str(name))


def bare(run: Run, snapshot: Snapshot, value: Value, site: At) -> Value:
    """Return the numpy array inside an array, which has no labels."""
    if not isinstance(value, Op):
        return value
    view = run.draft.copy(value, site)
    view.library = "numpy"
    return snapshot.alias(view, value)
