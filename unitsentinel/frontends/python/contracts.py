"""Values that annotations promise, and values held to them."""

from collections.abc import Callable
from typing import Any

from unitsentinel.frontends.python.frames import Run
from unitsentinel.frontends.python.labels import label_of
from unitsentinel.frontends.python.objects import INDEX, Callback, Instance, Label, Text
from unitsentinel.frontends.python.scopes import Definition, External
from unitsentinel.frontends.python.source import At
from unitsentinel.frontends.python.specs import (
    INFERRED,
    Bare,
    Quantity,
    Shaped,
    Signature,
    Spec,
    has_unit,
)
from unitsentinel.ir.values import REST, Columns, Layout, Number, Op, Unknown, Value
from unitsentinel.units.unit import Unit

Maker = Callable[[str, Unit | None], Value]
"""Makes the value of one name."""


def entry_name(name: str, key: Any) -> str:
    return name if key is REST else f"{name}[{key!r}]"


def promised(run: Run, spec: Spec, name: str, make: Maker) -> Value:
    """A value of which only the annotation is known."""
    run.budget.spend(1)
    if isinstance(spec, Shaped):
        items = {
            key: promised(run, it, entry_name(name, key), make) for key, it in spec.items.items()
        }
        if spec.is_table and INDEX in items:
            run.labels |= dict.fromkeys(items.values(), Label(items[INDEX], INDEX))
        is_open = spec.layout is Layout.NAMED and REST not in items
        return _holding(
            run, Columns(spec.layout, items, spec.is_table, is_open, born=0), spec, name
        )
    if isinstance(spec, Signature):
        return Callback(spec, name)
    if isinstance(spec, Definition):
        instance = Instance(spec, name)
        instance.fields.born = 0
        return instance
    if isinstance(spec, Quantity) or spec in (*INFERRED, Bare.INTEGER, Bare.FLAG):
        is_plain = spec in (Bare.INTEGER, Bare.FLAG)
        made = make(
            name, spec.unit if isinstance(spec, Quantity) else run.draft.one if is_plain else None
        )
        if isinstance(made, Op):
            made.scalar = (
                spec.scalar if isinstance(spec, Quantity) else is_plain or spec is Bare.SCALAR
            )
            made.optional |= is_plain
        return made
    return {Bare.TEXT: Text(), Bare.RANDOM: External("numpy.random")}.get(spec)


def _holding(run: Run, made: Columns, spec: Shaped, name: str) -> Columns:
    if REST in spec.items and has_unit(spec):
        run.entry_specs[made] = spec.items[REST], name
    return made


def received(run: Run, spec: Spec, name: str, site: At) -> Value:
    """An input."""
    return promised(run, spec, name, lambda name, unit: run.draft.input(name, unit, site))


def asserted(run: Run, value: Value, spec: Spec, name: str, site: At, why: str) -> Value:
    """The value with the annotation's units, whichever it had. Each is an assumption."""
    computed = (value,) if isinstance(value, Op) else ()
    run.unruled.pop(value, None) if isinstance(value, Unknown) else None

    def make(entry: str, unit: Unit | None) -> Value:
        if unit is None:
            return Unknown(f"`{entry}` has no declared unit, and {why}", site)
        made = run.draft.assumed(unit, f"`{entry}` is taken to be {unit}: {why}", site, *computed)
        made.name = entry
        return made

    return promised(run, spec, name, make)


def conformed(
    run: Run, value: Value, spec: Spec, name: str, site: At, *, trusting: bool = False
) -> Value:
    """The value, held to the annotation. If `trusting`, that stands for a value with no rule."""
    run.budget.spend(1)
    if value is None or not has_unit(spec):
        return received(run, spec, name, site) if trusting and _is_vouched(value, spec) else value
    if trusting and not isinstance(value, Op | Number | Columns):
        why = value.reason if isinstance(value, Unknown) else f"`{site.text()}` has no known unit"
        return asserted(run, value, spec, name, site, why)
    if isinstance(spec, Shaped):
        return _shaped(run, value, spec, name, site, trusting)
    assert isinstance(spec, Quantity)
    if isinstance(value, Columns) and value.layout is Layout.NAMED and not value.is_open:
        items = value.items.items()
        return value.like(
            {key: conformed(run, it, spec, name, site, trusting=trusting) for key, it in items}
        )
    if isinstance(value, Columns):
        return conformed(run, run.table.flat(value, site), spec, name, site, trusting=trusting)
    made = run.draft.declared(value, spec.unit, name, site)
    made.scalar = spec.scalar
    return made


def _is_vouched(value: Value, spec: Spec) -> bool:
    return isinstance(value, Unknown) and (
        isinstance(spec, Definition) or spec in (Bare.FLAG, Bare.TEXT)
    )


def _shaped(run: Run, value: Value, spec: Shaped, name: str, site: At, trusting: bool) -> Value:
    def part(key: Any, entry: Value, wanted: Spec) -> Value:
        inner = site.node.elts[key] if _is_written_out(site, value) else None
        where = At(site.source, inner) if inner else site
        return conformed(
            run,
            entry,
            wanted,
            entry_name(name, key if REST not in spec.items else REST),
            where,
            trusting=trusting,
        )

    if REST in spec.items:
        entries = value.items if isinstance(value, Columns) else {REST: value}
        if isinstance(value, Columns) and (value.is_open or value.layout is Layout.LAST):
            entries = {
                REST: value.like(value.items) if value.has_rows else run.table.element(value, site)
            }
        made = Columns(
            spec.layout, {key: part(key, it, spec.items[REST]) for key, it in entries.items()}
        )
        if isinstance(value, Columns) and value in run.defaults:
            run.defaults[made] = run.defaults[value]
        return _holding(run, made, spec, name)
    items = {
        key: part(key, _entry(run, value, spec, key, site), it) for key, it in spec.items.items()
    }
    if isinstance(value, Columns) and value.layout is spec.layout:
        return value.like(value.items | items if spec.layout is Layout.NAMED else items)
    return Columns(spec.layout, items, spec.is_table, is_open=spec.layout is Layout.NAMED)


def _is_written_out(site: At, value: Value) -> bool:
    positions = isinstance(value, Columns) and value.layout is Layout.SEQUENCE and value.positions
    return bool(positions) and len(getattr(site.node, "elts", ())) == len(value.items)


def _entry(run: Run, value: Value, spec: Shaped, key: Any, site: At) -> Value:
    """What of the value stands where the annotation has this key."""
    if isinstance(value, Op) and value.operation is None and value.unit is None:
        return part_of(run, value, key, site)
    if isinstance(value, Instance):
        value = Columns.of(Layout.SEQUENCE, value.fields.values())
    if not isinstance(value, Columns):
        return value
    if REST in value.items or (value.layout, spec.layout) == (Layout.FIRST, Layout.LAST):
        return (
            value.items[key]
            if key in value.items and REST in value.items
            else run.table.element(value, site)
        )
    if spec.layout is Layout.NAMED:
        missing = Unknown(f"`{site.text()}` is not known to have a column {key!r}", site)
        label = label_of(run, value) if key == INDEX else None
        return label.values if label else value.items.get(key, missing)
    if (value.layout, spec.layout) == (Layout.LAST, Layout.SEQUENCE) and value.has_rows:
        return value
    rows = (spec.layout is Layout.LAST is not value.layout and value.positions) or ()
    if rows and all(isinstance(it, Columns) for it in rows):
        return run.table.either([_entry(run, it, spec, key, site) for it in rows], site)
    if (positions := value.positions) is None or len(positions) != len(spec.items):
        if value.is_rough:
            return run.table.uniform(value, site)
        count = "an unknown number of" if positions is None else len(positions)
        return Unknown(
            f"`{site.text()}` has {count} entries, and {len(spec.items)} are declared", site
        )
    return positions[key]


def part_of(run: Run, whole: Op, key: Any, site: At) -> Op:
    """An entry of a parameter without a unit is inferred by itself."""
    if (whole, key) not in run.parts:
        run.parts[whole, key] = run.draft.input(entry_name(str(whole.name), key), None, site)
    return run.parts[whole, key]
