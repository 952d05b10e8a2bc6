"""Changes of form that keep every entry's unit."""

import math

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.values import BOTTOM, NONE, Columns, Indexer, Value
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.frontends.python.semantics.frames import Run, no_rule
from unitsentinel.ir.arithmetic import COUNT
from unitsentinel.ir.origins import is_measured
from unitsentinel.ir.values import Number, Op, Unknown


def count(run: Run, site: At) -> Op:
    """Return the length of something."""
    return run.draft.constant(COUNT, run.draft.one, site)


def as_array(value: Value, site: At) -> Value:
    """Return a loaded list or table as the array that a library would make of it."""
    if not isinstance(value, Columns) or value.layout not in (Layout.NAMED, Layout.SEQUENCE):
        return value
    if value.is_open or (value.layout is Layout.NAMED and value.is_rough):
        return Unknown(Reason.UNORDERED_COLUMNS, site)
    if REST in value.items:
        inner = as_array(value.items[REST], site)
        return Columns(Layout.LAST, inner.items, True) if isinstance(inner, Columns) else inner
    if value.layout is Layout.NAMED:
        array = Columns.of(Layout.LAST, value.items.values(), value.has_rows)
        return attrs.evolve(array, headings=tuple(map(str, value.items)))
    return Columns(Layout.LOOSE, value.map(lambda it: _as_entry(it, site)).items)


def _as_entry(value: Value, site: At) -> Value:
    """An array of numbers holds None as a missing value."""
    return Number(math.nan) if value is NONE else as_array(value, site)


def is_row(array: Columns) -> bool:
    """Return whether the first axis holds single numbers. If one entry is such, all must be."""
    ops = [it for it in array.items.values() if isinstance(it, Op)]
    is_single = all(it.scalar for it in ops) or any(it.scalar and is_measured(it) for it in ops)
    return array.layout in (Layout.LOOSE, Layout.SEQUENCE) and is_single


def with_batch_axis(array: Columns) -> Columns:
    """Return `array[None]` for one with a unit for each position of its first axis."""
    return Columns(Layout.LAST, array.items, True, stacked_at=None if is_row(array) else 1)


def transposed(value: Value, site: At) -> Value:
    if not isinstance(value, Columns):
        return value
    if value.layout is Layout.NAMED:
        return no_rule(site)
    if value.stacked_at not in (None, -1):
        return Unknown(Reason.UNKNOWN_RANK, site)
    entries = value.positions or [BOTTOM]
    if value.layout is Layout.LOOSE and all(isinstance(it, Op) and it.scalar for it in entries):
        return value
    rows = [it.positions for it in entries if isinstance(it, Columns) and it.positions]
    if len(rows) < len(entries):
        if value.layout is Layout.LOOSE and not all(map(is_one_column, entries)):
            return Columns(Layout.LAST, value.items, True, stacked_at=-1)
        return Columns(
            Layout.FIRST if value.layout is Layout.LAST else Layout.LAST, value.items, True
        )
    if len(set(map(len, rows))) > 1:
        return no_rule(site)
    return Columns.of(
        Layout.LOOSE, (Columns.of(Layout.LOOSE, it) for it in zip(*rows, strict=True))
    )


def is_vector(value: Value | None) -> bool:
    """Return whether it is an array of single numbers, each with a unit of its own."""
    if not isinstance(value, Columns) or value.layout is not Layout.LOOSE:
        return False
    ops = [it for it in value.items.values() if not isinstance(it, Number)]
    return bool(ops) and all(isinstance(it, Op) and it.scalar for it in ops)


def as_each_row(value: Value) -> Value:
    """Return the array that has a vector's units in every row. Any other value is kept."""
    if not (isinstance(value, Columns) and is_vector(value)):
        return value
    return Columns(Layout.LAST, value.items, True)


def is_one_column(piece: Value) -> bool:
    """An array with one unit may have several columns, unlike a series or a single number."""
    return not isinstance(piece, Op) or piece.scalar or piece.library == "pandas"


def unstacked(run: Run, stack: Value, site: At) -> Value:
    """Return a part of a stack that may come from any of its arrays, if they have one unit."""
    uniform = run.table.uniform(stack, site)
    return Unknown(Reason.UNKNOWN_RANK, site) if isinstance(uniform, Unknown) else uniform


def library_of(value: Value | None) -> str:
    """Return the library whose array or table a loaded value is, if that is known."""
    if isinstance(value, Indexer):
        return library_of(value.holder)
    if isinstance(value, Columns):
        if value.roles is not None:
            return "xarray"
        if isinstance(rest := value.items.get(REST), Unknown) and rest.library and value.has_rows:
            return rest.library
        return next(filter(None, map(library_of, value.items.values())), "")
    return value.library if isinstance(value, Op) else ""


def library_at(run: Run, value: Value, site: At) -> str:
    """Return the same for an array or a table that is not loaded. A container has none."""
    content = run.heap.content(value, site)
    if not isinstance(content, Columns):
        return content.library if isinstance(content, Op) else ""
    if content.roles is not None:
        return "xarray"
    rest = run.heap.content(content.items[REST], site) if REST in content.items else None
    if isinstance(rest, Unknown) and rest.library and not content.is_container:
        return rest.library
    columns = () if content.is_container else content.items.values()
    return next(filter(None, (library_at(run, it, site) for it in columns)), "")
