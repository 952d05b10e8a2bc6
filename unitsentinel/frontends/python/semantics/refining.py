"""Giving a value's own storage the units that it was checked against, so that aliases see them."""

from unitsentinel.frontends.python.declarations.specs import (
    REST,
    Quantity,
    Shaped,
    Spec,
    entry_name,
    has_unit,
)
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.snapshots import boxed
from unitsentinel.frontends.python.domain.values import (
    CONTENT,
    Choice,
    Columns,
    Instance,
    Lazy,
    Ref,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.frontends.python.semantics.unmodelled import (
    reachable,
)
from unitsentinel.ir.values import Number, Op


def refined(run: Run, value: Value, checked: Value, spec: Spec, name: str, site: At) -> Value:
    """Give the checked units to the value's own storage, so that it keeps its aliases."""
    run.budget.spend(1)
    content = run.heap.content(value, site)
    if isinstance(content, Columns):
        if isinstance(checked, Columns) and isinstance(spec, Shaped):
            content = _refined_entries(run, content, checked, spec, name, site)
        elif isinstance(spec, Quantity):
            content = _with_unit(run, content, checked, spec, name, site)
    elif isinstance(value, Instance | Lazy | Choice) or raises([content, checked]):
        return value
    elif isinstance(checked, Columns):
        content = run.heap.content(boxed(run.heap, checked), site)
    elif not (
        isinstance(value, Ref) and not value.location.born and _is_same_unit(content, checked)
    ):
        content = checked
    if not isinstance(value, Ref):
        is_single = isinstance(content, Op) and (content.scalar or isinstance(value, Op | Number))
        if is_single or isinstance(value, Columns):
            return content
        value = run.heap.allocate(content)
    elif content is not run.heap.content(value, site):
        run.heap.refine(value.location, CONTENT, content)
    value.location.is_array |= bool(getattr(spec, "library", ""))
    if not value.location.declared and (
        isinstance(spec, Shaped) or getattr(content, "is_container", False)
    ):
        value.location.declared = spec, name
    return value


def _is_same_unit(one: Value, other: Value) -> bool:
    return isinstance(one, Op) and isinstance(other, Op) and one.unit == other.unit


def _with_unit(
    run: Run, content: Columns, checked: Value, spec: Quantity, name: str, site: At
) -> Value:
    """Give one declared unit to the bare numbers in an array or a list."""
    levels = [it for it in reachable(run, [content], site) if isinstance(it, Columns)]
    held = (run.heap.content(it, site) for level in levels for it in level.items.values())
    entries = [it for it in held if not isinstance(it, Columns)]
    if not content.is_container and not any(isinstance(it, Op) for it in entries):
        return checked
    if all(isinstance(it, Op) for it in entries):
        return content
    parts = checked.items if isinstance(checked, Columns) else {}
    return content.like(
        {
            key: refined(run, it, parts.get(key, checked), spec, name, site)
            for key, it in content.items.items()
        }
    )


def _refined_entries(
    run: Run, content: Columns, checked: Columns, spec: Shaped, name: str, site: At
) -> Columns:
    if content.items.keys() != checked.items.keys():
        return content
    items = dict(content.items)
    for key, entry in content.items.items():
        wanted = spec.items.get(key) or spec.items.get(REST)
        if wanted and has_unit(wanted):
            items[key] = refined(
                run, entry, checked.items[key], wanted, entry_name(name, key), site
            )
    return content.like(items)
