"""Rules for functions that make, copy, join and rearrange arrays."""

import functools

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.declarations.specs import REST, Key, Layout
from unitsentinel.frontends.python.domain.values import (
    ELLIPSIS,
    Columns,
    Indexer,
    Text,
    Value,
    integer,
    is_inferred,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import converted, kept
from unitsentinel.frontends.python.library.reductions import crosses, with_indices
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import labels
from unitsentinel.frontends.python.semantics.arrays import as_array, count, transposed
from unitsentinel.frontends.python.semantics.counts import is_product, require_count
from unitsentinel.frontends.python.semantics.iteration import MOST_UNROLLED
from unitsentinel.frontends.python.semantics.operators import SELF_CONVERTING
from unitsentinel.frontends.python.semantics.storing import mixed, with_item
from unitsentinel.ir.values import Number, Op, Unknown

_DEVICES = ("cpu", "cuda", "mps", "xpu", "meta")
_AXIS_POSITIONS = {
    **dict.fromkeys(("squeeze", "unsqueeze", "expand_dims", "flip", "sort", "index_select"), 0),
    **dict.fromkeys(("repeat", "repeat_interleave", "roll", "take", "delete"), 1),
}
_NO_QUANTITY = ("time", "str", "<m8", "m8", "category")


def copy(call: Call) -> Value:
    """With any `copy` but True, it may be the same array."""
    flag = call.keywords.get("copy")
    return kept(call, view(call)) if flag is None or integer(flag) == 1 else view(call)


def view(call: Call) -> Value:
    """The same array, or one that may share its memory. Its type may change."""
    if call.name == ".to" and call.library in SELF_CONVERTING:
        return converted(call)
    value = call.first()
    for option in (*call.rest(), call.option("dtype")):
        if call.name == ".to" and call.library != "torch" and isinstance(value, Op | Columns):
            if option and not _is_placement(option):
                return Unknown(Reason.WHICH_LIBRARY, call.site)
        if isinstance(option, Columns) and call.name == ".astype":
            kinds = map(_type_name, option.items.values())
            if any(it.startswith(("bool", *_NO_QUANTITY)) for it in kinds):
                return call.unknown()
        kind = _type_name(option)
        if kind.startswith("bool"):
            return call.plain()
        is_other = call.name == ".to" and isinstance(option, Text) and kind
        if kind.startswith(_NO_QUANTITY) or (is_other and not kind.startswith(_DEVICES)):
            return call.unknown()
    return value


def _is_placement(option: Value) -> bool:
    """Return whether an argument of `to` is surely a device or a type of torch's, and no unit."""
    if isinstance(option, External):
        return option.name.startswith("torch.")
    return isinstance(option, Text) and (option.value or "").startswith(_DEVICES)


def _type_name(value: Value | None) -> str:
    if isinstance(value, External):
        return value.name.rpartition(".")[2].lower().removeprefix("date")
    return (value.value or "").lower().removeprefix("date") if isinstance(value, Text) else ""


def array(rule: Rule) -> Rule:
    def made(call: Call) -> Value:
        result = as_array(rule(call), call.site)
        if isinstance(result, Number) and result.shape is None and "tensor" in call.name:
            return _blank(call, result, sequence([]))
        return result if isinstance(result, Op | Number | Columns | Unknown) else call.unknown()

    return made


new_array, as_view = array(copy), array(view)


def _many(call: Call, value: Value) -> Value:
    """An array that is made from single numbers."""
    result = kept(call, value)
    if isinstance(result, Op):
        result.scalar = False
    return result


def plain(call: Call) -> Value:
    call.rest()
    call.keywords.clear()
    return call.plain()


def length(call: Call) -> Value:
    call.first()
    call.rest()
    return count(call.run, call.site)


def counted(call: Call) -> Value:
    """Follow `range`. A short one is its numbers, since they may pick columns."""
    ends = [it for it in map(integer, call.args) if it is not None and abs(it) <= MOST_UNROLLED]
    if 0 < len(ends) == len(call.args) < 4 and ends[2:] != [0] and 0 < len(range(*ends)) <= 4:
        call.rest()
        return sequence(Number(float(it)) for it in range(*ends))
    for end in filter(is_product, call.args if len(call.args) == 2 else ()):
        require_count(call.run, end, call.at(end))
    return some(spaced("start", "stop", "step")(call))


def sort(call: Call) -> Value:
    """The method sorts an array in place in numpy, and gives values and indices in torch."""
    if "dim" in call.keywords:
        return rearrange(call)
    value, axis = call.first(), call.take("axis")
    if isinstance(value, Columns):
        return value if integer(axis) == 0 and value.layout is Layout.LAST else call.unknown()
    return with_indices(call, value)


def _blank(call: Call, value: Value, shape: Value | None) -> Value:
    if not isinstance(value, Number):
        return _many(call, as_array(value, call.site))
    sizes = shape.items.values() if isinstance(shape, Columns) else [shape]
    return Number(value.value, value.factors, shape=tuple(map(integer, sizes)))


def filled(number: float | None) -> Rule:
    """An array of one number, or with None, of the number that is given."""

    def rule(call: Call) -> Value:
        if call.is_method:
            call.take()
        shape = call.take("shape", "size", "a", "input")
        value = call.first("fill_value") if number is None else Number(number)
        rest = call.rest()
        if call.name.endswith("_like"):
            if isinstance(value, Columns):
                return _blank(call, value, None)
            if (
                isinstance(shape, Columns)
                and shape.layout is not Layout.SEQUENCE
                and "shape" not in call.keywords
            ):
                return shape.like({key: kept(call, value) for key in shape.items})
            shape = None
        elif rest and all(isinstance(it, Number | Op) for it in rest):
            shape = sequence([shape, *rest])
        return _blank(call, value, shape)

    return rule


def any_number(call: Call) -> Value:
    call.rest()
    return Number(None)


def spaced(*ends: str) -> Rule:
    """Values from a start to a stop."""

    def rule(call: Call) -> Value:
        start, stop = call.take(ends[0]), call.take(ends[1], "end")
        step = call.take("step") if ends[2:] else None
        if call.bare == "linspace" and call.args[2:]:
            return call.unknown()
        call.rest()
        if ends[2:] and stop is None and is_product(start):
            require_count(call.run, start, call.at(start))
        result = call.apply("equate", [start or Number(0.0), stop or Number(0.0)])
        if step is not None:
            result = call.binary("add", result, step)
        return Number(None) if isinstance(result, Number) else _many(call, result)

    return rule


def normal(call: Call) -> Value:
    centre, spread = call.take("loc", "mean", "mu"), call.take("scale", "std", "sigma")
    call.rest()
    result = call.binary("add", centre or Number(0.0), spread or Number(0.0))
    return Number(None) if isinstance(result, Number) else result


def rearrange(call: Call) -> Value:
    """The entries keep their units and may change columns."""
    if call.bare == "compress" and not call.is_method:
        call.take("condition")
    value = call.first()
    given = call.rest()
    name, has_indices = call.bare, call.name.startswith("torch") or "dim" in call.keywords
    axis = call.option("axis", "dim", "dims")
    if (name == "unique" and given) or any(isinstance(it, External) for it in given):
        # It gives counts too, or reads the bits as another type.
        return call.unknown()
    if isinstance(value, Columns) and value.layout is Layout.NAMED and call.is_method:
        return call.unknown() if integer(axis) else value.like(value.items)
    if axis is None:
        axis = _implied_axis(call, given)
    if isinstance(value, Columns) and _keeps_columns(value, name, given, axis):
        value = Columns(Layout.LAST, value.items, name != "squeeze")
        return with_indices(call, value) if name == "sort" and has_indices else value
    result = call.uniform(value)
    if name == "pad" and (
        end := call.option("constant_values", "value") or (given[2:] and given[2])
    ):
        result = mixed(call.run, result, call.flat(end), call.site)
    if name == "topk" or (name == "sort" and has_indices):
        return with_indices(call, result)
    return result


def _implied_axis(call: Call, given: list[Value]) -> Value:
    if call.bare == "flipud":
        return Number(0.0)
    # Torch's `repeat` takes sizes instead.
    at = None if call.name == ".repeat" else _AXIS_POSITIONS.get(call.bare)
    return given[at] if at is not None and given[at:] else None


def _keeps_columns(value: Columns, name: str, given: list[Value], axis: Value) -> bool:
    is_row = value.layout is Layout.LOOSE and all(
        getattr(it, "scalar", True) for it in value.items.values()
    )
    if value.layout is not Layout.LAST and not is_row:
        return False
    if name in ("reshape", "view"):
        shape = (given[0].positions or []) if given and isinstance(given[0], Columns) else given
        sizes = list(map(integer, shape))
        return bool(sizes[1:]) and (
            sizes[-1] == len(value.items) or (sizes == [1, -1] and not value.has_rows)
        )
    if name == "tile":
        counts = getattr(given[0], "positions", None) if given else None
        return bool(counts and counts[1:] and integer(counts[-1]) == 1)
    return (
        name == "atleast_2d"
        or (name == "squeeze" and axis is None)
        or (axis is not None and not is_row and not crosses(value, axis) and name != "topk")
        or (is_row and integer(axis) == 0 and name in ("unsqueeze", "expand_dims"))
    )


def transpose(call: Call) -> Value:
    value, given = call.first(), call.rest()
    axes = [
        integer(it)
        for part in given
        for it in (part.items.values() if isinstance(part, Columns) else [part])
    ]
    is_swap = set(axes) in (set(), {0, 1}, {-1, -2}) and "axes" not in call.keywords
    if call.bare == "permute" or (
        call.bare == "transpose" and call.name.startswith(("numpy", "jax"))
    ):
        is_swap &= axes in ([], [1, 0])
    return transposed(as_array(value, call.site), call.site) if is_swap else call.uniform(value)


def _parts(call: Call) -> Value:
    result = call.take("arrays", "tensors", "tup", "objs", "seq") or call.unknown()
    return (
        sequence(result.items.values())
        if isinstance(result, Columns) and result.positions
        else result
    )


def stack(call: Call) -> Value:
    parts = _parts(call)
    axis = integer((call.take("axis", "dim") or Number(0.0)))
    if call.is_method:
        return call.unknown()
    if not (isinstance(parts, Columns) and parts.positions) or any(
        isinstance(it, Columns) for it in parts.positions
    ):
        return _rows(call, parts) if axis in (0, -2) else call.uniform(as_array(parts, call.site))
    if axis == 0:
        return Columns(Layout.LOOSE, parts.items)
    return Columns(Layout.LAST, parts.items, axis != -1) if axis in (1, -1, 2) else call.flat(parts)


def _rows(call: Call, parts: Value) -> Value:
    """One array under another."""
    if not isinstance(parts, Columns):
        return parts
    rows = [
        as_array(it, call.site) if getattr(it, "layout", None) is Layout.SEQUENCE else it
        for it in parts.items.values()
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


def vstack(call: Call) -> Value:
    parts = _parts(call)
    is_flat = (
        isinstance(parts, Columns)
        and parts.positions
        and not any(isinstance(it, Columns) for it in parts.positions)
    )
    return (
        Columns(Layout.FIRST, parts.items, True, is_rough=True) if is_flat else _rows(call, parts)
    )


def join(default_axis: float | None) -> Rule:
    """Side by side, or one after another. With None, it is `column_stack`."""

    def rule(call: Call) -> Value:
        parts = (
            sequence([call.first(), call.take("values")])
            if call.name.endswith("append")
            else _parts(call)
        )
        axis = call.take("axis", "dim") or Number(1.0 if default_axis is None else default_axis)
        if axis in (Text("index"), Text("columns")):
            axis = Number(float(axis == Text("columns")))
        if not (isinstance(parts, Columns) and (pieces := parts.positions)):
            return _rows(call, parts)
        wide = [it for it in pieces if isinstance(it, Columns)]
        if any(it.layout is Layout.NAMED for it in wide):
            return _tables(call, pieces, axis)
        is_vector = bool(wide) and all(
            it.layout is not Layout.FIRST and not it.has_rows and REST not in it.items
            for it in wide
        )
        if integer(axis) == 0 and not (
            is_vector and len({len(it.items) for it in wide}) + (len(wide) < len(pieces)) > 1
        ):
            return (
                _rows(call, parts)
                if not is_vector or all(it.layout is Layout.LAST for it in wide)
                else _beside(pieces, Layout.LOOSE)
            )
        if integer(axis) not in (0, 1, -1) or any(
            it.layout is Layout.FIRST or REST in it.items for it in wide
        ):
            return call.flat(parts)
        return _beside(pieces, Layout.LAST if integer(axis) else Layout.LOOSE, default_axis is None)

    return rule


def _beside(pieces: list[Value], layout: Layout, has_rows: bool = False) -> Columns:
    """A piece without columns counts as one, though it may be wider."""
    result = [
        entry for it in pieces for entry in (it.items.values() if isinstance(it, Columns) else [it])
    ]
    is_exact = has_rows or all(isinstance(it, Columns) and not it.is_rough for it in pieces)
    return attrs.evolve(Columns.of(layout, result, has_rows), is_rough=not is_exact)


def _tables(call: Call, pieces: list[Value], axis: Value) -> Value:
    if not all(isinstance(it, Columns) and it.layout is Layout.NAMED for it in pieces):
        return call.unknown()
    tables = [it for it in pieces if isinstance(it, Columns)]
    items: dict[Key, Value] = {}
    for other in tables[1:] if integer(axis) else ():
        labels.align(call.run, tables[0], other, call.site)
    for piece in tables:
        for key, it in piece.items.items():
            items[key] = mixed(call.run, items[key], it, call.site) if key in items else it
    if integer(axis) == 0:
        unsure = [key for key in items if any(it.is_open and key not in it.items for it in tables)]
        items = {key: it for key, it in items.items() if key not in unsure}
    return Columns(Layout.NAMED, items, True, any(it.is_open for it in tables))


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


def each_its_own(call: Call) -> Value:
    """Such as `meshgrid`: one result for each argument."""
    return sequence(call.uniform(it) for it in call.rest())


def updated(call: Call) -> Value:
    """`array.at[index].set(value)`, in JAX."""
    target, value = call.first(), call.first("values")
    if not isinstance(target, Indexer):
        return call.unknown()
    return with_item(call.run, target.holder, target.index or ELLIPSIS, value, call.site)
