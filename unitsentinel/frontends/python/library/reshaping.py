"""Rules for functions that move the entries of an array and leave their units alone."""

import attrs

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Value,
    integer,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.reductions import crosses, with_indices
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import arrays
from unitsentinel.frontends.python.semantics.arrays import as_array, transposed
from unitsentinel.frontends.python.semantics.relations import require_agreement
from unitsentinel.frontends.python.semantics.replacing import mixed
from unitsentinel.ir.values import Number, Op
from unitsentinel.literals.known import telling

_LONGEST_DIAGONAL = 9
_ADDING_AN_AXIS = ("reshape", "view", "tile", "atleast_2d", "unsqueeze", "expand_dims")
_AXIS_POSITIONS = {
    **dict.fromkeys(("squeeze", "unsqueeze", "expand_dims", "flip", "sort", "index_select"), 0),
    **dict.fromkeys(("repeat", "repeat_interleave", "roll", "take", "delete"), 1),
}


def rearrange(call: Call) -> Value:
    """Follow a function such as `reshape`, whose entries keep their units but may move."""
    if call.bare == "compress" and not call.is_method:
        call.take("condition")
    value = call.first()
    given = call.rest()
    name, has_indices = call.bare, call.library == "torch" or "dim" in call.keywords
    axis = call.option("axis", "dim", "dims")
    if name == "expand_as":
        call.disregard(*given)
    has_more = (name == "unique" and given) or (name in ("take", "compress") and given[2:])
    if has_more or any(isinstance(it, External) for it in given):
        # It gives counts too, has an `out`, or reads the bits as another type.
        return call.unknown()
    if isinstance(value, Columns) and value.layout is Layout.NAMED and call.is_method:
        is_by_rows = key_of(axis or _argument(given, 1) or Number(0.0)) in (0, "index")
        is_rough = value.is_rough or value.may_be_row  # The entries of a row are its columns.
        return attrs.evolve(value, is_rough=is_rough) if is_by_rows else call.unknown()
    if name in ("diag", "diagonal") and not given and (entries := _diagonal(value)):
        return Columns.of(Layout.LOOSE, entries)
    if name in ("diag", "diagflat") and not given and (matrix := _with_diagonal(call, value)):
        return matrix
    axis = _implied_axis(call, given) if axis is None else axis
    if isinstance(value, Columns) and _keeps_columns(value, name, given, axis):
        has_rows = not _drops_axis(name, given)
        # Along the first axis of a single row, the columns themselves would move.
        may_be_row = value.may_be_row or not value.has_rows
        may_be_row &= has_rows and name not in _ADDING_AN_AXIS
        value = Columns(
            Layout.LAST, value.items, has_rows, may_be_row=may_be_row, headings=value.headings
        )
        return with_indices(call, value) if name == "sort" and has_indices else value
    is_stack = isinstance(value, Columns) and value.layout in (Layout.LOOSE, Layout.FIRST)
    if is_stack and name in ("unsqueeze", "expand_dims") and integer(axis) == 0:
        assert isinstance(value, Columns)
        return arrays.with_batch_axis(value)
    result = call.uniform(value)
    if name in ("sort", "unique", "partition", "topk"):
        require_agreement(call.run, result, call.site)
    if name == "pad" and (end := call.option("constant_values", "value") or _argument(given, 2)):
        result = mixed(call.run, result, call.flat(end), call.site)
    if name == "topk" or (name == "sort" and has_indices):
        return with_indices(call, result)
    return result


def _with_diagonal(call: Call, vector: Value) -> Columns | None:
    """Return the matrix that `diag` makes of a few quantities or conversions, which stay apart."""
    entries = (vector.positions if isinstance(vector, Columns) else None) or []
    ops = [it for it in entries if isinstance(it, Op)]
    are_single = all(it.scalar if isinstance(it, Op) else isinstance(it, Number) for it in entries)
    converts = any(
        telling(it.size) for one in entries if isinstance(one, Number) for it in one.factors
    )
    if (
        not (are_single and (ops[1:] or converts))
        or len(entries) > _LONGEST_DIAGONAL
        or "k" in call.keywords
    ):
        return None
    places = range(len(entries))
    rows = ([entries[row] if at == row else Number(0.0) for at in places] for row in places)
    return Columns.of(Layout.LOOSE, (Columns.of(Layout.LOOSE, it) for it in rows))


def _drops_axis(name: str, given: list[Value]) -> bool:
    return name == "squeeze" or (name == "take" and integer(_argument(given, 0)) is not None)


def unique(call: Call) -> Value:
    """Follow `unique`, which gives an array of indices or counts for each flag that is set."""
    flags = [call.option(f"return_{it}") for it in ("index", "inverse", "counts")]
    chosen = [integer(it) for it in flags if it]
    values = rearrange(call)
    if None in chosen or call.has_given_up(values):
        return call.unknown()
    return sequence([values, *(call.plain() for it in chosen if it)]) if any(chosen) else values


def one_by_one(rule: Rule) -> Rule:
    """Return a rule that gives a result for each argument if there are several."""

    def each(call: Call) -> Value:
        results = []
        for array in call.rest():
            call.args = [array]
            results.append(rule(call))
        return sequence(results) if results[1:] else results[0] if results else call.unknown()

    return each


def _implied_axis(call: Call, given: list[Value]) -> Value | None:
    """Return the axis that is given by position, or that the function's name implies."""
    if call.bare == "flipud":
        return Number(0.0)
    if call.name == ".flip":
        return sequence(given)
    # Torch's `repeat` takes sizes instead.
    position = None if call.name == ".repeat" else _AXIS_POSITIONS.get(call.bare)
    return None if position is None else _argument(given, position)


def _argument(given: list[Value], position: int) -> Value | None:
    """Return a positional argument, unless it is left out or given as None."""
    return given[position] if given[position:] and given[position] is not NONE else None


def _keeps_columns(value: Columns, name: str, given: list[Value], axis: Value | None) -> bool:
    """Return whether the named function leaves each column where it is on the last axis."""
    is_row = value.layout is Layout.LOOSE and arrays.is_row(value)
    if value.layout is not Layout.LAST and not is_row:
        return False
    if name in ("reshape", "view"):
        shape = (given[0].positions or []) if given and isinstance(given[0], Columns) else given
        sizes = list(map(integer, shape))
        return bool(sizes[1:]) and (
            sizes[-1] == len(value.items) or (sizes == [1, -1] and not value.has_rows)
        )
    if name == "tile":
        counts = given[0].positions if given and isinstance(given[0], Columns) else None
        return bool(counts and counts[1:] and integer(counts[-1]) == 1)
    return (
        name == "atleast_2d"
        or (name == "squeeze" and axis is None)
        or (axis is not None and not is_row and not crosses(value, axis) and name != "topk")
        or (is_row and integer(axis) == 0 and name in ("unsqueeze", "expand_dims"))
    )


def sort(call: Call) -> Value:
    """Follow the method `sort`, which works in place in numpy and gives indices too in torch."""
    if "dim" in call.keywords or call.library in ("torch", "jax"):
        return rearrange(call)
    value, axis = call.first(), call.take("axis")
    if isinstance(value, Columns):
        return value if integer(axis) == 0 and value.layout is Layout.LAST else call.unknown()
    return with_indices(call, value)


def transpose(call: Call) -> Value:
    value, given = call.first(), call.rest()
    axes = [
        integer(axis)
        for part in given
        for axis in (part.items.values() if isinstance(part, Columns) else [part])
    ]
    if (
        isinstance(value, Columns)
        and value.layout is Layout.LAST
        and value.stacked_at in (None, -1)
        and axes == [0, 2, 1]
    ):
        return attrs.evolve(value, has_rows=True, stacked_at=1)  # The columns become channels.
    is_swap = set(axes) in (set(), {0, 1}, {-1, -2}) and "axes" not in call.keywords
    # Only torch's `transpose` takes two axes to swap. The others take the new order of all.
    if call.bare == "permute" or (call.bare == "transpose" and call.library != "torch"):
        is_swap &= axes in ([], [1, 0])
    return transposed(as_array(value, call.site), call.site) if is_swap else call.uniform(value)


def each_its_own(call: Call) -> Value:
    """Follow a function such as `meshgrid`, which gives one result for each argument."""
    return sequence(call.uniform(it) for it in call.rest())


def _diagonal(matrix: Value) -> list[Value]:
    """Return that of a square matrix whose entries are all known, as a fit's covariances are."""
    rows = matrix.positions or [] if isinstance(matrix, Columns) and not matrix.has_rows else []
    cells = [it.positions or [] if isinstance(it, Columns) else [] for it in rows]
    is_square = all(len(row) == len(rows) for row in cells)
    entries = [row[at] for at, row in enumerate(cells)] if is_square else []
    return entries if all(isinstance(it, Op) and it.scalar for it in entries) else []
