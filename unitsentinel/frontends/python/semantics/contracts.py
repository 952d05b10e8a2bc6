"""Holding values to annotations."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import CONSTRUCTORS, outline
from unitsentinel.frontends.python.declarations.signatures import member_specs
from unitsentinel.frontends.python.declarations.specs import (
    REST,
    UNANNOTATED,
    Bare,
    Classes,
    Inferred,
    Key,
    Layout,
    Quantity,
    Role,
    Shaped,
    Signature,
    Spec,
    Unreadable,
    classes_in,
    entry_name,
    has_unit,
    mentions_unit,
)
from unitsentinel.frontends.python.domain.columns import operand
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    CONTENT,
    INDEX,
    NONE,
    Callback,
    Choice,
    Class,
    Columns,
    Function,
    Instance,
    Lazy,
    Method,
    Module,
    Partial,
    Ref,
    Value,
    has_layout,
    is_inferred,
    sequence,
)
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics import coordinates, ranks
from unitsentinel.frontends.python.semantics.branches import maybe
from unitsentinel.frontends.python.semantics.declared import (
    assume,
    constant_from_spec,
    part_of,
    received,
    value_from_spec,
)
from unitsentinel.frontends.python.semantics.frames import Coordinate, Frame, Run
from unitsentinel.frontends.python.semantics.labels import is_table, label_of
from unitsentinel.frontends.python.semantics.refining import refined
from unitsentinel.frontends.python.semantics.saved_models import as_annotated
from unitsentinel.frontends.python.semantics.unmodelled import (
    involves_units,
    may_be_vouched_for,
    unmodelled_call,
)
from unitsentinel.ir.quantity_objects import converted, held, is_object
from unitsentinel.ir.values import Held, Number, Op, Operand, Unknown
from unitsentinel.units.unit import Unit


def declare(
    frame: Frame, value: Value, spec: Spec, name: str, site: At, *, trusting: bool = False
) -> Value:
    """Hold a value to an annotation, and return the same object with the declared units.

    If `trusting`, the annotation vouches for whatever part of the value has no rule.
    """
    run = frame.run
    if isinstance(spec, Unreadable) and spec.is_suspect:
        return run.count(spec.cause)
    if isinstance(spec, Signature):
        return _declare_callable(frame, value, spec, name, site)
    if isinstance(spec, Inferred) and spec.model and spec.model[0]:
        return as_annotated(run, value, *spec.model)
    if trusting and isinstance(value, Instance) and outline(value.kind).lookup("__get__"):
        return value  # A descriptor is held to the annotation where its field is read.
    if classes_in(spec):
        _check_stand_ins(frame, value, spec, site)
    if isinstance(spec, Shaped):
        _declare_functions(frame, value, spec, name, site)
    if isinstance(value, Ref) and isinstance(spec, Shaped):
        _declare_container(frame, value, spec, name, site)
    if not has_unit(spec):
        is_vouched = isinstance(spec, Classes) or spec in (Bare.FLAG, Bare.TEXT)
        is_unknown = isinstance(value, Unknown | Method) and may_be_vouched_for(value)
        return received(run, spec, name, site) if trusting and is_vouched and is_unknown else value
    is_array = isinstance(spec, Quantity) and spec.library == "numpy" and not spec.scalar
    if is_array and run.guesses and run.heap.content(value, site) in run.guesses:
        value = ranks.as_array_of_one_column(run, value, site)
    checked = check_against(frame, run.load(value, site), spec, name, site, trusting=trusting)
    return refined(run, value, checked, spec, name, site)


def as_named(frame: Frame, value: Value, name: str, site: At) -> Value:
    """Hold an attribute, an entry or a keyword argument to the unit in its name, if that counts."""
    spec = frame.run.interpreter.declarations.names.entry(name, site, frame.scope)
    if spec is None or not isinstance(value, Op | Number | Ref | Unknown | Method):
        return value
    return declare(frame, value, spec, site.text(), site, trusting=True)


def require_same(frame: Frame, own: Spec, expected: Spec, name: str, site: At) -> None:
    """Require an override's annotation to have the units of the one that it overrides."""
    if isinstance(own, Signature) and isinstance(expected, Signature):
        sides = ((it.result, *(it.parameters or ())) for it in (own, expected))
        for mine, theirs in zip(*sides, strict=False):
            require_same(frame, mine, theirs, name, site)
    elif isinstance(own, Shaped) and isinstance(expected, Shaped) and not has_unit(expected):
        for key in (it for it in own.items if it in expected.items):
            require_same(frame, own.items[key], expected.items[key], name, site)
    elif has_unit(own) and has_unit(expected):
        run, start = frame.run, len(frame.run.draft.ops)
        value = run.load(constant_from_spec(run, own, site.text(), site), site)
        if not (
            isinstance(own, Quantity)
            and isinstance(expected, Quantity)
            and own.unit == expected.unit
            and not expected.coordinates
        ):
            check_against(frame, value, expected, name, site)
        for op in run.draft.ops[start:]:
            op.code = codes.OVERRIDE


def _declare_container(frame: Frame, value: Ref, spec: Shaped, name: str, site: At) -> None:
    """Hold a container to what its annotation says of the entries that it does not have yet."""
    location, content = value.location, frame.run.heap.content(value, site)
    rest = content.items.get(REST) if is_table(content) and spec.layout is Layout.NAMED else None
    if is_table(content) and isinstance(rest, Unknown) and rest.reason is Reason.UNDECLARED_COLUMN:
        columns: dict[Key, Value] = dict.fromkeys(spec.items, rest)
        frame.run.heap.refine(location, CONTENT, content.like({**columns, **content.items}))
    entry = spec.items.get(REST, UNANNOTATED)
    if location.declared and isinstance(content, Columns) and not content.items:
        require_same(frame, spec, *location.declared, site)  # As in `self.xs = self.ts = []`.
    elif isinstance(entry, Classes | Signature):
        location.declared = location.declared or (spec, name)


def _declare_functions(frame: Frame, value: Value, spec: Shaped, name: str, site: At) -> None:
    """Hold the functions in a tuple, a list or a dict to their `Callable` types."""
    content, entry = frame.run.heap.content(value, site), spec.items.get(REST)
    for key, function in content.items.items() if isinstance(content, Columns) else ():
        if isinstance(wanted := spec.items.get(key, entry), Signature):
            _declare_callable(frame, function, wanted, entry_name(name, key), site)


def _check_stand_ins(frame: Frame, value: Value, spec: Spec, site: At) -> None:
    """Whatever is given for a class that it does not derive from must have that class's units."""
    declarations, run = frame.run.interpreter.declarations, frame.run
    kinds, are_types = classes_in(spec), getattr(spec, "are_types", False)
    for given, kind in itertools.product(_stand_ins(run, value, kinds, site), kinds):
        wanted = outline(kind)
        names = dict.fromkeys((*declarations.fields(kind), *(it.own_name for it in wanted.methods)))
        for name in (it for it in names if are_types or it not in CONSTRUCTORS):
            own, theirs = (member_specs(declarations, it, name) for it in (given, kind))
            # Among several classes, a missing member only shows that it stands for another.
            for place in theirs if own or not kinds[1:] else ():
                if mentions_unit(mine := own.get(place, UNANNOTATED)):
                    require_same(frame, mine, theirs[place], f"{kind.own_name}.{name}", site)
                elif has_unit(theirs[place]):
                    run.count(Unknown(Reason.UNDECLARED_PART, site, f"{site.text()}.{name}"))


def _stand_ins(
    run: Run, value: Value, kinds: Sequence[Definition], site: At
) -> Iterable[Definition | Scope]:
    """Return the other classes, the functions and the modules that a value is or has as entries."""
    stand_ins: dict[Definition | Scope, None] = {}
    pending, seen = [value], {value}
    while pending:
        match content := run.heap.content(pending.pop(), site):
            case Lazy():
                pending.append(run.load(content, site))
            case Partial():
                run.count(Unknown(Reason.UNDECLARED, site))
            case Instance(kind) | Class(kind) if not {*kinds} & {*outline(kind).ancestry}:
                stand_ins[kind] = None
            case Function(definition):
                stand_ins[definition] = None
            case Module(scope):
                stand_ins[scope] = None
            case Columns() | Choice():
                parts = content.options if isinstance(content, Choice) else content.items.values()
                pending += [it for it in parts if it not in seen]
                seen.update(parts)
    return stand_ins


def _declare_callable(frame: Frame, value: Value, spec: Signature, name: str, site: At) -> Value:
    """A function that stands for a `Callable` must give its result for its arguments."""
    run = frame.run
    if isinstance(value, Unknown):
        return run.count(value) if involves_units(run, spec) else Callback(spec, name)
    if value is NONE or value is BOTTOM:
        return value
    if spec.parameters is None:
        unmodelled_call(frame, [value], site)
        return value

    def make(entry: str, unit: Unit | None) -> Operand:
        op = run.draft.constant(entry, unit, site)
        op.name = entry
        return op

    def called() -> Value:
        given = [
            value_from_spec(run, it, f"{name}(argument {at})", make)
            for at, it in enumerate(spec.parameters or (), 1)
        ]
        return declare(frame, frame.call(value, given, site), spec.result, f"{name}()", site)

    maybe(run, called, site)
    if isinstance(value, Function) and value.definition.inner.outer_names:
        maybe(run, called, site)  # Its second call finds what its first has left.
    return value


def check_against(
    frame: Frame, value: Value, spec: Spec, name: str, site: At, *, trusting: bool = False
) -> Value:
    """Hold a loaded value to an annotation, and return it with the declared units."""
    run = frame.run
    run.budget.spend(1)
    if isinstance(spec, Signature | Unreadable):
        return declare(frame, value, spec, name, site)
    if value is NONE or value is BOTTOM or not has_unit(spec):
        return value
    if isinstance(value, Instance) and outline(value.kind).is_tuple:
        fields = outline(value.kind).fields
        value = run.load(sequence(run.heap.read(value.location, it, site) for it in fields), site)
    if trusting and may_be_vouched_for(value) and not _is_unchecked_formula(value, spec):
        if isinstance(value, Unknown) and value.beside:
            with run.doubting(Unknown(Reason.VOUCHED_OTHERWISE, site, name)):
                check_against(frame, value.beside, spec, name, site)
        why = messages.NO_KNOWN_UNIT(text=site.text())
        if isinstance(value, Unknown):
            is_as_read = value.reason is Reason.UNDECLARED_COLUMN and not value.is_changed
            why = messages.CODE_SAYS_SO() if is_as_read else value.message
        return run.load(assume(run, value, spec, name, site, why), site)
    if isinstance(spec, Shaped):
        return _check_shaped(frame, value, spec, name, site, trusting)
    assert isinstance(spec, Quantity)
    if isinstance(value, Columns):
        if value.layout is Layout.NAMED and not value.is_open:
            return value.map(
                lambda it: check_against(frame, it, spec, name, site, trusting=trusting)
            )
        return check_against(
            frame, run.table.flat(value, site), spec, name, site, trusting=trusting
        )
    return _check_quantity(frame, operand(value, site), spec, name, site)


def _is_unchecked_formula(value: Value, spec: Spec) -> bool:
    """Return whether a comment or a heading gives the unit of a quantity times an unknown.

    Its author expects the formula to be checked, so only `Annotated` vouches for it.
    """
    if not (isinstance(value, Unknown) and isinstance(spec, Quantity) and spec.provenance):
        return False
    return value.is_changed and value.has_quantity and not value.beside


def _check_quantity(frame: Frame, given: Operand, spec: Quantity, name: str, site: At) -> Op:
    run = frame.run
    if isinstance(given, Op) and is_object(given):
        if spec.converts:
            given = converted(run.draft, given, spec.unit, site)
        elif held(given).unit and not held(given).is_certain:
            run.count(Unknown(Reason.UNKNOWN_HELD_UNIT, site))
    op = run.draft.declared(given, spec.unit, name, site)
    is_unwrapped = spec.converts and not spec.library
    op.library = "" if is_unwrapped else op.library or spec.library
    op.scalar, op.is_annotated, op.provenance = spec.scalar, True, spec.provenance
    op.held = Held(spec.unit, is_unwrapped or not spec.converts)
    if spec.coordinates:
        run.coordinates[op] = _check_coordinates(frame, given, spec, name, site)
    return op


def _check_coordinates(
    frame: Frame, array: Value, spec: Quantity, name: str, site: At
) -> coordinates.Coordinates:
    known = dict(coordinates.of(frame.run, array, site))
    for key, wanted in spec.coordinates:
        labels = coordinates.named(frame.run, array, key, site)
        checked = check_against(frame, labels, wanted, entry_name(name, key), site)
        known[key] = Coordinate(checked, Role.INDEX)
    return known


def _check_shaped(
    frame: Frame, value: Value, spec: Shaped, name: str, site: At, trusting: bool
) -> Value:
    run = frame.run
    written = getattr(site.node, "elts", ())
    positions = value.positions if isinstance(value, Columns) else None
    is_written_out = has_layout(value, Layout.SEQUENCE) and len(written) == len(positions or ())

    def part(key: Key, entry: Value, wanted: Spec) -> Value:
        where = At(site.source, written[key]) if is_written_out and written else site
        label = entry_name(name, REST if REST in spec.items else key)
        return check_against(frame, entry, wanted, label, where, trusting=trusting)

    if spec.key and isinstance(value, Columns) and value.key:
        run.draft.declared(value.key, spec.key.unit, f"{name}.key", site)
    if REST in spec.items:
        entries: Mapping[Key, Value] = value.items if isinstance(value, Columns) else {REST: value}
        if isinstance(value, Columns) and (value.is_open or value.layout is Layout.LAST):
            entries = {REST: value if value.has_rows else run.table.element(value, site)}
        return Columns(
            spec.layout, {key: part(key, it, spec.items[REST]) for key, it in entries.items()}
        )
    items = {
        key: part(key, _entry(run, value, spec, key, site), it) for key, it in spec.items.items()
    }
    if isinstance(value, Columns) and value.layout is spec.layout:
        return value.like({**value.items, **items} if spec.layout is Layout.NAMED else items)
    is_open = spec.layout is Layout.NAMED
    return Columns(spec.layout, items, spec.is_table, is_open, roles=spec.roles)


def _entry(run: Run, value: Value, spec: Shaped, key: Key, site: At) -> Value:
    """Return the part of the value that stands where the annotation has this key."""
    if isinstance(value, Op) and is_inferred(value):
        return run.load(part_of(run, value, key, site), site)
    if not isinstance(value, Columns):
        return value
    if REST in value.items or (value.layout, spec.layout) == (Layout.FIRST, Layout.LAST):
        is_named = key in value.items and REST in value.items
        return value.items[key] if is_named else run.table.element(value, site)
    if spec.layout is Layout.NAMED:
        label = label_of(run, value) if key == INDEX else None
        missing = Unknown(Reason.MISSING_COLUMN, site, repr(key))
        return label.values if label else value.items.get(key, missing)
    if (value.layout, spec.layout) == (Layout.LAST, Layout.SEQUENCE) and value.has_rows:
        return value
    rows = (spec.layout is Layout.LAST is not value.layout and value.positions) or ()
    if rows and all(isinstance(it, Columns) for it in rows):
        return run.join([_entry(run, it, spec, key, site) for it in rows], site)
    positions = value.positions
    if positions is not None and len(positions) == len(spec.items) and isinstance(key, int):
        return positions[key]
    if value.is_rough:
        return run.table.uniform(value, site)
    return Unknown(Reason.WRONG_LENGTH, site, str(len(spec.items)))


def may_fill(frame: Frame, value: Value, spec: Spec, name: str, site: At) -> None:
    """Code that is not followed may put any value of the declared unit into an argument."""
    run = frame.run
    if (
        isinstance(value, Ref)
        and value.location.taken
        and isinstance(value.location.taken[0], Number)
    ):
        # The blank array that it is a view of gets the unit too.
        run.heap.write(value.location, CONTENT, run.heap.content(value, site), site)
    if (
        isinstance(value, Ref)
        and isinstance(spec, Shaped)
        and REST in spec.items
        and has_unit(spec)
    ):
        more = run.heap.content(constant_from_spec(run, spec, name, site), site)
        run.heap.write(
            value.location, CONTENT, run.join([run.heap.content(value, site), more], site), site
        )


def admitted(frame: Frame, holder: Value, value: Value, site: At) -> Value:
    """Hold what goes into a container to its annotation: a `list[Metres]` takes only metres."""
    if isinstance(holder, Ref):
        for location in frame.run.heap.ancestry(holder.location):
            spec, name = location.declared or (UNANNOTATED, "")
            entry = spec.items.get(REST) if isinstance(spec, Shaped) else spec
            if entry and (has_unit(entry) or isinstance(entry, Classes | Signature)):
                return declare(frame, value, entry, f"{name}[…]", site)
    return value
