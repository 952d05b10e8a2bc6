"""Rules for functions that join several arrays into one, or split one into several."""

import functools
from collections.abc import Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.joins import are_tags
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Text,
    Value,
    has_layout,
    integer,
    is_inferred,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.reductions import crosses
from unitsentinel.frontends.python.semantics import labels
from unitsentinel.frontends.python.semantics.arrays import as_array, is_one_column
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number, Op, Unknown


def stack(call: Call) -> Value:
    parts = _parts(call)
    axis = integer(call.take("axis", "dim") or Number(0.0))
    if call.is_method:
        return call.unknown()
    if not (isinstance(parts, Columns) and _are_vectors(parts)):
        if axis in (0, -2):
            return _rows(call, parts)
        each = parts.map(call.uniform) if isinstance(parts, Columns) else parts
        return call.uniform(as_array(each, call.site))
    if axis == 0:
        return Columns(Layout.LOOSE, parts.items)
    if axis not in (1, -1, 2):
        return call.flat(parts)
    is_rank_known = axis != 2 and all(map(is_one_column, parts.items.values()))
    return Columns(Layout.LAST, parts.items, axis != -1, stacked_at=None if is_rank_known else axis)


def of_open_rank(result: Value, given: Sequence[Columns]) -> Value:
    """What is made from a stack whose number of axes is not known has no known number either."""
    if not isinstance(result, Columns) or result.layout is not Layout.LAST or result.stacked_at:
        return result
    parts = (*given, *(entry for it in given for entry in it.items.values()))
    stack = next((it for it in parts if isinstance(it, Columns) and it.stacked_at), None)
    if stack is None:
        return result
    return attrs.evolve(result, stacked_at=stack.stacked_at if result.has_rows else -1)


def vstack(call: Call) -> Value:
    parts = _parts(call)
    if isinstance(parts, Columns) and _are_vectors(parts):
        return Columns(Layout.FIRST, parts.items, True, is_rough=True)
    return _rows(call, parts)


def join(default_axis: float | None) -> Rule:
    """Return the rule that joins arrays along an axis. A default of None is for `column_stack`."""

    def rule(call: Call) -> Value:
        parts = (
            sequence([call.first(), call.take("values") or call.unknown()])
            if call.name.endswith("append")
            else _parts(call)
        )
        default = Number(1.0 if default_axis is None else default_axis)
        # An axis that is given as None flattens the arrays, unlike one that is left out.
        is_flattened = (call.args[0] if call.args else call.keywords.get("axis")) is NONE
        is_flattened |= call.bare == "append"
        axis = call.take("axis", "dim") or (NONE if is_flattened else default)
        if axis in (Text("index"), Text("columns")):
            axis = Number(float(axis == Text("columns")))
        if not (isinstance(parts, Columns) and (pieces := parts.positions)):
            return _rows(call, parts)
        wide = [it for it in pieces if isinstance(it, Columns)]
        if any(it.layout is Layout.NAMED for it in wide):
            return _tables(call, pieces, axis)
        is_vector = bool(wide) and all(
            piece.layout is not Layout.FIRST and not piece.has_rows and REST not in piece.items
            for piece in wide
        )
        if (
            axis is NONE
            and call.bare == "append"
            and not any(it.layout is Layout.LAST for it in wide)
        ):
            axis = default
        if integer(axis) == 0 and not (
            is_vector and len({len(it.items) for it in wide}) + (len(wide) < len(pieces)) > 1
        ):
            if is_vector and any(it.layout is not Layout.LAST for it in wide):
                return _beside(pieces, Layout.LOOSE)
            rows = _rows(call, parts)
            may_be_row = all(it.may_be_row or not it.has_rows for it in wide)
            return attrs.evolve(rows, may_be_row=may_be_row) if isinstance(rows, Columns) else rows
        if integer(axis) not in (0, 1, -1) or any(
            it.layout is Layout.FIRST or REST in it.items for it in wide
        ):
            return call.flat(parts)
        return _beside(pieces, Layout.LAST if integer(axis) else Layout.LOOSE, default_axis is None)

    return rule


def split(call: Call) -> Value:
    value, name = call.first(), call.bare
    if (
        isinstance(value, Op)
        and is_inferred(value)
        and any(isinstance(it, Text) for it in call.args)
    ):
        call.rest()
        return some(Text())
    sizes = (
        Number(1.0)
        if name == "unbind"
        else call.take("indices_or_sections", "split_size_or_sections", "chunks")
    )
    axis = call.take("axis", "dim") or Number(1.0 if name == "hsplit" else 0.0)
    if not (isinstance(value, Columns) and crosses(value, axis)):
        return some(value)
    columns, is_torch = value.positions or [], not call.name.startswith(("numpy", "jax"))
    one_each = 1 if is_torch and name in ("split", "unbind") else len(columns)
    return (
        sequence(columns) if columns and integer(sizes) == one_each else some(call.uniform(value))
    )


def _parts(call: Call) -> Value:
    """Take the argument that lists the arrays to join."""
    parts = call.take("arrays", "tensors", "tup", "objs", "seq") or call.unknown()
    if isinstance(parts, Columns) and parts.positions:
        return sequence(parts.positions)
    return parts


def _are_vectors(parts: Columns) -> bool:
    """Return whether the arrays to join are known one by one, and none of them has columns."""
    pieces = parts.positions or []
    return bool(pieces) and not any(isinstance(it, Columns) for it in pieces)


def _rows(call: Call, parts: Value) -> Value:
    """Return the array that results from putting the parts one under another."""
    if not isinstance(parts, Columns):
        return parts
    rows = [
        as_array(row, call.site) if has_layout(row, Layout.SEQUENCE) else row
        for row in parts.items.values()
    ]
    result = (
        functools.reduce(lambda a, b: mixed(call.run, a, b, call.site), rows)
        if rows
        else Number(0.0)
    )
    if isinstance(result, Columns) and result.layout is not Layout.NAMED:
        return (
            Columns(Layout.LAST, result.items, True)
            if result.layout is not Layout.FIRST
            else call.flat(result)
        )
    return result


def _beside(pieces: list[Value], layout: Layout, has_rows: bool = False) -> Columns:
    """Put the pieces side by side. One without columns counts as one, though it may be wider."""
    columns = [
        column
        for piece in pieces
        for column in (piece.items.values() if isinstance(piece, Columns) else [piece])
    ]
    is_exact = all(
        not it.is_rough if isinstance(it, Columns) else has_rows and is_one_column(it)
        for it in pieces
    )
    return attrs.evolve(Columns.of(layout, columns, has_rows), is_rough=not is_exact)


def _tables(call: Call, pieces: list[Value], axis: Value) -> Value:
    """Join tables along an axis. Columns that have the same name must have the same unit."""
    if integer(axis) is None or not all(has_layout(it, Layout.NAMED) for it in pieces):
        return call.unknown()
    tables = [it for it in pieces if isinstance(it, Columns)]
    items: dict[Key, Value] = {}
    for other in tables[1:] if integer(axis) else ():
        labels.align(call.run, tables[0], other, call.site)
    start = len(call.draft.ops)
    for piece in tables:
        for key, column in piece.items.items():
            items[key] = mixed(call.run, items[key], column, call.site) if key in items else column
    if _are_tagged(tables):
        call.run.heap.merges.note_tags(items.values())
        for op in call.draft.ops[start:]:
            op.doubt = op.doubt or Unknown(Reason.TAGGED_ROWS, call.site)
    if integer(axis) == 0:
        unsure = [key for key in items if any(it.is_open and key not in it.items for it in tables)]
        items = {key: it for key, it in items.items() if key not in unsure}
    # Side by side, two columns of one name both stay.
    has_twins = bool(integer(axis)) and len(items) < sum(len(it.items) for it in tables)
    is_rough = has_twins or any(it.is_rough for it in tables)
    return Columns(Layout.NAMED, items, True, any(it.is_open for it in tables), is_rough)


def _are_tagged(tables: Sequence[Columns]) -> bool:
    """Return whether a column of texts tells which table each row is from, as in a long table."""
    return any(are_tags([it.items.get(key) for it in tables]) for key in tables[0].items)
