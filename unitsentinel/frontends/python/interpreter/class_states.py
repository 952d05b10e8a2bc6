"""What the fields of an object may hold whenever it is given to a function."""

import ast
import functools
from collections.abc import Iterator

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.features import unfollowed_feature
from unitsentinel.frontends.python.declarations.outlines import (
    CONSTRUCTORS,
    is_class_variable,
    outline,
    takes_instance,
)
from unitsentinel.frontends.python.declarations.specs import (
    Quantity,
    Spec,
    has_unit,
    is_complete,
    mentions_unit,
)
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Class,
    Columns,
    Function,
    Instance,
    Location,
    Ref,
    Value,
)
from unitsentinel.frontends.python.interpreter.binding import default_of
from unitsentinel.frontends.python.interpreter.entry import receive_fields
from unitsentinel.frontends.python.interpreter.frozen import Frozen, Importer
from unitsentinel.frontends.python.interpreter.states import (
    States,
    arguments_for,
    follow_writers,
    is_mutable,
    source_of,
)
from unitsentinel.frontends.python.modules.mentions import Mentions, mentions_in, mentions_of
from unitsentinel.frontends.python.modules.scopes import Assigned, Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.modules.syntax import defaults
from unitsentinel.frontends.python.semantics import classes, construction
from unitsentinel.frontends.python.semantics.declared import received
from unitsentinel.frontends.python.semantics.frames import Frame, Run
from unitsentinel.frontends.python.semantics.unmodelled import is_conversion, is_quantity
from unitsentinel.frontends.python.summaries.ledger import Blind
from unitsentinel.ir.values import Number, Op, Unknown


class _Fields:
    """Supplies the fields of one object from outside, as they are first read."""

    def __init__(self, states: States, run: Run, kind: Definition, name: str) -> None:
        self._states, self._run, self._name = states, run, name
        self._importers: dict[Frozen, Importer] = {}
        location = Location(0, supply=self._supply, name=name, origin=kind)
        self.instance = Instance(kind, location, is_exact=False)

    def _supply(self, field: str) -> Value:
        run, kind = self._run, self.instance.kind
        kinds = classes.possible_kinds(run, self.instance)
        specs = {classes.field_spec(run, it, field)[0] for it in kinds}
        if len(specs) == 1 and _is_declared(run, kind, field):
            kinds = [kind]
        with run.from_outside():
            value = run.join([self.value(it, field) for it in kinds], kind.site)
        if not all(map(has_unit, specs)):
            cells = ((it, field) for known in kinds for it in outline(known).ancestry)
            run.relied_on |= dict.fromkeys(cells, f"{self._name}.{field}")
        for change in _minded(run, value, is_declared=all(map(has_unit, specs))):
            run.relied_on[change.cell(field)] = f"{self._name}.{field}"
        if value is not BOTTOM and (is_mutable(value) or not all(map(has_unit, specs))):
            run.note(reads_state=True)
        return self._unset(field) if value is NONE else value

    def _unset(self, field: str) -> Unknown:
        return Unknown(Reason.UNSET_FIELD, self.instance.kind.site, f"{self._name}.{field}")

    def value(self, kind: Definition, field: str) -> Value:
        """Return what the field may hold if the object has exactly this class."""
        if _is_declared(self._run, kind, field):
            return self._declared(kind, field)
        shown = classes.class_attribute(self._run, kind, field)
        if not (_is_stored(kind, field) or field in outline(kind).fields):
            return shown
        if feature := unfollowed_feature(kind):
            name = f"{self._name}.{field}"
            return Unknown(Reason.UNFOLLOWED_FIELD, feature, name)
        source = self._source(kind, field, shown)
        if source is None:
            return self._unset(field)
        return self._imported(source, field) if field in source.values else shown

    def _declared(self, kind: Definition, field: str) -> Value:
        run = self._run
        spec, site = classes.field_spec(run, kind, field)
        # A comparison needs the number that the constructor gives to a field that then keeps it.
        if run.expands and not (_is_bound_later(kind, field) or field in outline(kind).fields):
            first = self._first(kind)
            if (
                first
                and isinstance(first.content(field), Op | Columns)
                and isinstance(spec, Quantity)
            ):
                return self._imported(first, field)
        value = received(run, spec, f"{self._name}.{field}", site or kind.site)
        written = getattr(site and site.node, "value", None)
        if isinstance(value, Op) and not value.unit and isinstance(written, ast.Constant):
            given = construction.field_default(
                Frame.within(run, kind.scope, kind.source), kind, field
            )
            value.default = given if isinstance(given, Number) else None
        return value

    def _first(self, kind: Definition) -> Frozen | None:
        return self._states.once(kind, lambda: _frozen(*_constructed(self._states, kind)))

    def _source(self, kind: Definition, field: str, shown: Value) -> Frozen | None:
        first = self._first(kind)
        is_bound = _is_bound_later(kind, field)
        if not first or not (
            is_bound or (is_mutable(first.values.get(field, shown)) and _writers(kind))
        ):
            return first
        if settled := self._states.once((kind, "used"), lambda: _used(self._states, kind)):
            return source_of(field, first, settled)
        return None if is_bound or f".{field}" in _later_mentions(kind).escapes else first

    def _imported(self, frozen: Frozen, field: str) -> Value:
        if frozen not in self._importers:
            self._importers[frozen] = Importer(self._run, frozen, self._name)
        return self._importers[frozen].named(field)


def _minded(run: Run, value: Value, *, is_declared: bool) -> Iterator[Blind]:
    """Yield the changes to a field that would undo a proof which has read this value."""
    content = run.heap.content(value, run.root.site)
    has_unit_now = isinstance(content, Op) and is_quantity(content)
    if isinstance(value, Ref) and (is_declared or has_unit_now):
        yield Blind.SCALED_IN_PLACE
    if not is_declared and is_conversion(content):
        yield Blind.SET_TO_NUMBER
    if not is_declared and (has_unit_now or isinstance(content, Number | Columns | Function)):
        yield Blind.SET_TO_UNKNOWN


def instance_from_outside(states: States, run: Run, kind: Definition, name: str) -> Instance:
    return _Fields(states, run, kind, name).instance


def usual_field(states: States, run: Run, kind: Definition, field: str) -> Value:
    relied_on, run.relied_on = run.relied_on, {}
    with run.from_outside():
        value = _Fields(states, run, kind, kind.own_name).value(kind, field)
    run.relied_on = relied_on
    return value


def _constructed(states: States, kind: Definition) -> tuple[Run, Instance]:
    """Follow the class's constructor on inputs, in a scratch run."""
    run = states.start(kind)
    frame = Frame.within(run, kind.scope, kind.source)
    instance = construction.new_instance(run, Class(kind))
    instance.location.name = "self"
    if constructor := outline(kind).constructor:
        given = arguments_for(run, constructor, functools.partial(_argument, run, constructor))
        run.interpreter.call(frame, Function(constructor, receiver=instance), given, kind.site)
    else:
        receive_fields(frame, instance, "self")
        construction.finish(frame, instance, kind.site)
    return run, instance


def _argument(run: Run, constructor: Definition, spec: Spec, name: str, site: At) -> Value:
    value = received(run, spec, f"self.{name}", site)
    op = run.heap.content(value, site)
    if isinstance(op, Op) and not op.unit and name in defaults(constructor.arguments):
        default = default_of(run, Function(constructor), name)
        op.default = default if isinstance(default, Number) else None
    return value


def _used(states: States, kind: Definition) -> Frozen:
    run, instance = _constructed(states, kind)
    follow_writers(run, _writers(kind), instance)
    return _frozen(run, instance)


def _frozen(run: Run, instance: Instance) -> Frozen:
    heap, location, site = run.heap, instance.location, instance.kind.site
    return Frozen(run, {it: heap.read(location, it, site) for it in heap.keys(location)}, site)


def _is_stored(kind: Definition, field: str) -> bool:
    """Return whether any function in the modules of the class binds an attribute of this name."""
    modules = dict.fromkeys(it.scope.module for it in outline(kind).ancestry)
    return any(f".{it}" in mentions_of(module).stores for module in modules for it in (field, "*"))


@functools.lru_cache(maxsize=1024)
def _later_mentions(kind: Definition) -> Mentions:
    return mentions_in(it for it in outline(kind).methods if it.own_name not in CONSTRUCTORS)


def _is_bound_later(kind: Definition, field: str) -> bool:
    stores = _later_mentions(kind).stores
    return f".{field}" in stores or ".*" in stores


@functools.lru_cache(maxsize=1024)
def _writers(kind: Definition) -> list[Definition]:
    """Return the methods, other than constructors, that may change a field."""
    later, shape = _later_mentions(kind), outline(kind)
    fields = [
        it
        for it in (*later.stores, *later.escapes)
        if it.startswith(".")
        and (
            _is_stored(kind, it[1:])
            or it[1:] in shape.annotated
            or isinstance(shape.lookup(it[1:]), Assigned)
        )
    ]
    writers = {it for name in fields for it in later.writers(name, is_mutable=True)}
    return [it for it in shape.methods if it in writers and takes_instance(it)]


def _is_declared(run: Run, kind: Definition, field: str) -> bool:
    """Return whether an annotation says all about a field, and is not that of a class constant."""
    spec, site = classes.field_spec(run, kind, field)
    if site is None:
        return False
    shape, is_stored = outline(kind), _is_stored(kind, field)
    is_changed = is_stored or f".{field}" in _later_mentions(kind).escapes
    if is_changed and not (is_complete(spec) or mentions_unit(spec)):
        return False
    variable = shape.lookup(field)
    has_value = isinstance(variable, Assigned) and bool(variable.options)
    is_constant = has_value and (
        not shape.is_record or is_class_variable(shape.annotated[field][0])
    )
    return is_stored or not is_constant
