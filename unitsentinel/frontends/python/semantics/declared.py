"""Values of which only the annotation is known."""

from collections.abc import Callable, Sequence

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.messages import Message
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.outlines import method_mentions, outline, subclasses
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
    is_complete,
    mentions_unit,
)
from unitsentinel.frontends.python.domain.values import (
    INDEX,
    NONE,
    Callback,
    Choice,
    Class,
    Columns,
    Instance,
    Ref,
    Text,
    Value,
)
from unitsentinel.frontends.python.modules.scopes import Definition, External, Meaning
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Coordinate, Label, Run
from unitsentinel.frontends.python.semantics.saved_models import annotated_model
from unitsentinel.ir.arithmetic import VOUCHED_PRODUCT
from unitsentinel.ir.values import Held, Op, Operand, Unknown
from unitsentinel.units.unit import Unit

Maker = Callable[[str, Unit | None], Operand]
"""Makes the value of one name, given its unit if that is declared."""


_UNINDEXED = ("polars", "xarray")
"""In these libraries, a column that is called `index` is like any other."""
_NOT_NUMBERS: dict[Bare, Value] = {
    Bare.TEXT: Text(),
    Bare.RANDOM: External("numpy.random"),
    Bare.NONE: NONE,
}


def value_from_spec(run: Run, spec: Spec, name: str, make: Maker) -> Value:
    """Return a value of which only the annotation is known."""
    run.budget.spend(1)
    match spec:
        case Shaped():
            return _shaped_from_spec(run, spec, name, make)
        case Signature():
            return Callback(spec, name)
        case Classes(kinds, are_types=True):
            return any_class(run, kinds)
        case Classes(kinds):
            return any_instance(run, kinds, name)
        case Unreadable(cause):
            return cause
        case Inferred(model=(path, site)):
            return run.heap.allocate(annotated_model(run, path, site))
        case Inferred(instance=str(instance)):
            return External(instance)
        case Quantity() | Inferred():
            return _number_from_spec(run, spec, name, make)
        case Bare.INTEGER | Bare.FLAG:
            if isinstance(value := make(name, run.draft.one), Op):
                value.scalar = value.optional = True
            return value
        case Bare.TEXT | Bare.RANDOM | Bare.NONE:
            return _NOT_NUMBERS[spec]


def _number_from_spec(run: Run, spec: Quantity | Inferred, name: str, make: Maker) -> Value:
    value = make(name, spec.unit if isinstance(spec, Quantity) else None)
    if isinstance(value, Op):
        value.scalar, value.library = spec.scalar, spec.library
        if isinstance(spec, Quantity):
            value.is_annotated, value.provenance = True, spec.provenance
            value.held = Held(spec.unit, not spec.converts)
            _give_coordinates(run, value, spec, name, make)
    return value if spec.scalar else run.heap.allocate(value, is_array=bool(spec.library))


def _give_coordinates(run: Run, array: Op, spec: Quantity, name: str, make: Maker) -> None:
    known = {}
    for key, wanted in spec.coordinates:
        values = value_from_spec(run, wanted, entry_name(name, key), make)
        known[key] = Coordinate(run.load(values, spec.site), Role.INDEX)
    if known:
        run.coordinates[array] = known


def any_instance(run: Run, kinds: Sequence[Definition], name: str) -> Value:
    instances = [run.interpreter.instance_from_outside(run, it, name) for it in kinds]
    return Choice(tuple(instances)) if instances[1:] else instances[0]


def declared_instance(run: Run, kinds: Sequence[Meaning | None], name: str) -> Value | None:
    """Return an object of one of these classes, if they leave no unit open."""
    own = [it for it in kinds if isinstance(it, Definition) and it.is_class]
    is_declared = own and len(own) == len(kinds) and all(_is_declared(run, it) for it in own)
    return any_instance(run, own, name) if is_declared else None


def _is_declared(run: Run, kind: Definition) -> bool:
    """Return whether it declares all of its constructor's parameters, or all of its fields."""
    declarations, constructor = run.interpreter.declarations, outline(kind).constructor
    if constructor is None:
        return False
    stored = [it[1:] for it in method_mentions(kind).stores if it[0] == "."]
    fields = [member_specs(declarations, kind, it).get("return", UNANNOTATED) for it in stored]
    given = list(declarations.signature(constructor).values())[1:-1]
    return all(map(is_complete, given)) or (bool(fields) and all(map(is_complete, fields)))


def any_class(run: Run, kinds: Sequence[Definition]) -> Value:
    """Return one of these classes or of their subclasses. Only their constructors may differ."""
    family = (it for kind in kinds for it in (kind, *subclasses(kind, run.root.scope)))
    options = tuple(map(Class, dict.fromkeys(family)))
    return Choice(options) if options[1:] else options[0]


def _shaped_from_spec(run: Run, spec: Shaped, name: str, make: Maker) -> Ref:
    items = {
        key: value_from_spec(run, it, entry_name(name, key), make) for key, it in spec.items.items()
    }
    if REST in items:
        _as_any_entry(run, items[REST])
    if (
        spec.is_table
        and INDEX in items
        and getattr(spec.items[INDEX], "library", "") not in _UNINDEXED
    ):
        columns = {key: run.heap.content(it, run.root.site) for key, it in items.items()}
        label = Label(columns[INDEX], INDEX)
        run.labels |= {it: label for it in columns.values() if isinstance(it, Op)}
    key = spec.key and make(f"{name}.key", spec.key.unit)
    content = Columns(
        spec.layout,
        items,
        has_rows=spec.is_table,
        is_open=spec.layout is Layout.NAMED and REST not in items,
        is_rough=spec.is_partial,
        key=key if isinstance(key, Op) else None,
        roles=spec.roles,
    )
    reference = run.heap.allocate(content, is_array=not content.is_container)
    reference.location.declared = (spec, name) if mentions_unit(spec) or classes_in(spec) else None
    return reference


def _as_any_entry(run: Run, value: Value) -> Value:
    """Mark a value that stands for every entry of a container, and the fields of such an object."""
    if isinstance(entry := run.heap.content(value, run.root.site), Op):
        entry.is_any_entry = entry.unit is None
    elif isinstance(value, Instance) and (supply := value.location.supply):
        value.location.supply = lambda field: _as_any_entry(run, supply(field))
    return value


def received(run: Run, spec: Spec, name: str, site: At) -> Value:
    """Return an input: a value that was there before the checked call."""
    with run.from_outside():
        return value_from_spec(
            run, spec, name, lambda name, unit: run.draft.input(name, unit, site)
        )


def constant_from_spec(run: Run, spec: Spec, name: str, site: At) -> Value:
    """Return a variable of which only the annotation is known."""

    def make(entry: str, unit: Unit | None) -> Op:
        op = run.draft.constant(entry, unit, site)
        op.name = entry
        return op

    return value_from_spec(run, spec, name, make)


def assume(run: Run, value: Value, spec: Spec, name: str, site: At, why: Message) -> Value:
    """Return the value with the annotation's units, whichever it had. Each is an assumption."""
    loaded = run.load(value, site)
    computed = (loaded,) if isinstance(loaded, Op) else ()

    def make(entry: str, unit: Unit | None) -> Operand:
        if unit is None:
            return Unknown(Reason.UNDECLARED_PART, site, entry)
        claim = messages.TAKEN_TO_BE(subject=f"`{entry}`", unit=unit)
        op = run.draft.assumed(unit, messages.BECAUSE(claim=claim, reason=why), site, *computed)
        op.name = entry
        if isinstance(loaded, Unknown) and (known := run.weighted.get(loaded)):
            pair = run.draft.op("identity", (known,), site), op
            run.draft.plain_op("identity", pair, site, VOUCHED_PRODUCT).optional = True
        return op

    return value_from_spec(run, spec, name, make)


def part_of(run: Run, whole: Op, key: Key, site: At) -> Value:
    """Return an entry of a parameter without a unit. Each entry is inferred by itself."""
    if (whole, key) not in run.parts:
        run.parts[whole, key] = received(run, UNANNOTATED, entry_name(str(whole.name), key), site)
    return run.parts[whole, key]
