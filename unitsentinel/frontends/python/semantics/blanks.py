"""Values that a test has shown to be None, NaN, zero or empty, and that so fit any unit."""

import math

from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.values import CONTENT, NONE, Columns, Ref, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run
from unitsentinel.ir.origins import behind
from unitsentinel.ir.quantity_objects import is_object
from unitsentinel.ir.values import Number, Op


def as_none(run: Run, site: At, value: Value) -> Value:
    return NONE if isinstance(value, Op | Ref) else value


def as_missing(run: Run, site: At, value: Value) -> Value:
    return _in_place_of(run, value, math.nan) if _single(run, value, site) else value


def as_missing_entry(run: Run, site: At, value: Value) -> Value:
    """An array that a test shows to be NaN has one entry, which a later store may replace."""
    content = run.heap.content(value, site)
    is_plain = isinstance(content, Op) and not is_object(content)
    return _in_place_of(run, value, math.nan) if is_plain else value


def as_zero(run: Run, site: At, value: Value) -> Value:
    number = _single(run, value, site)
    return _in_place_of(run, value, 0.0) if number and has_true_zero(run, number) else value


def as_empty(run: Run, site: At, value: Value) -> Value:
    """Return a view whose entries have no unit. What is put into it still reaches the original."""
    content = run.heap.content(value, site)
    if not (isinstance(value, Ref) and _is_private(run, value)):
        return value
    if isinstance(content, Columns):
        is_uniform = content.items.keys() == {REST} or content.layout is Layout.SEQUENCE
        if content.is_container and not is_uniform:
            return value
    elif not (isinstance(content, Op) and value.location.is_array):
        return value
    view = run.heap.view([value.location])
    run.heap.refine(view, CONTENT, _without_units(run, content, site))
    return Ref(view)


def as_no_entries(run: Run, site: At, value: Value) -> Value:
    """A list or a dict that is false is empty. An array that is false may hold one zero."""
    content = run.heap.content(value, site)
    is_container = isinstance(content, Columns) and content.is_container
    return as_empty(run, site, value) if is_container else value


def _without_units(run: Run, value: Value, site: At) -> Value:
    content = run.heap.content(value, site)
    if isinstance(content, Columns):
        blank: Value = content.map(lambda it: _without_units(run, it, site))
    elif isinstance(content, Op) and not is_object(content):
        blank = Number(math.nan)
    else:
        return value
    return run.heap.allocate(blank) if isinstance(value, Ref) else blank


def _is_private(run: Run, value: Ref) -> bool:
    """Return whether it is no field or global, which a call could fill without being given it."""
    return all(it.born or it in run.arguments for it in run.heap.ancestry(value.location))


def _single(run: Run, value: Value, site: At) -> Op | None:
    """Return the value's op, if it is one plain number."""
    content = run.heap.content(value, site)
    if not isinstance(content, Op) or is_object(content):
        return None
    return content if content is value or content.scalar else None


def has_true_zero(run: Run, number: Op) -> bool:
    """Return whether it is surely a quantity, and no temperature: 0 °C is not 0 K."""
    if number.operation in ("compare", "function") or number.unit == run.draft.one:
        return False
    sources = [number] if number.unit else behind([number])
    run.budget.spend(len(sources) // 8)
    units = [it.unit for it in sources if it.unit or not (it.operands or it.number)]
    kelvin = run.draft.registry.unit("K").dimension
    return any(it != run.draft.one for it in units) and all(
        it and not any(mine and theirs for mine, theirs in zip(it.dimension, kelvin, strict=True))
        for it in units
    )


def _in_place_of(run: Run, value: Value, number: float) -> Number:
    blank = Number(number, may_be_none=True)
    run.heap.merges.note_case(blank, value)
    return blank
