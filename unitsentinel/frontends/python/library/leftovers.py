"""What becomes of the arguments that a rule leaves over, or takes and then drops.

Only what is known to be harmless passes. A keyword must be listed here or by the rule, an option
that may move axes loses track of the columns, and a quantity must count for something.
"""

from collections.abc import Iterator, Sequence

import attrs

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Callback,
    Class,
    Columns,
    Function,
    Value,
    held_by,
    key_of,
)
from unitsentinel.frontends.python.library.arrays import NO_QUANTITY, type_name
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.semantics.counts import has_measure
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.unmodelled import reachable
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Op, Unknown

_CODE = (Function, Callback, Class)
CONTAINER_OPTIONS = "persistent reverse strict"
"""The keywords that a rule for containers and objects need not take."""
_ARRAY_OPTIONS = """
    device copy ddof correction unbiased skipna numeric_only requires_grad non_blocking size num
    steps endpoint method interpolation mode side edge_order equal_nan strict reverse descending
    kind stable index name errors ignore_index reduction min_count indexing shift repeats reps
    pad_width k rounding_mode persistent inclusive generator limit maxlen largest sorted periods
    min_periods verify_integrity overwrite_input na_value raw
"""
"""The same for a rule that computes."""
_AXIS_OPTIONS: dict[str, tuple[int | str, ...]] = {
    **dict.fromkeys(("axis", "dim", "axes", "shape", "newshape", "start_dim", "end_dim"), ()),
    **dict.fromkeys(("keepdims", "keepdim"), (0,)),
    "ndmin": (0, 1),
    "order": ("C",),
}
"""The keywords that may move entries to other axes, each with the values that do not."""


def skip_array_options(call: Call, data: Value, result: Value) -> None:
    """Take the keywords that a rule for arrays has left, if they have no bearing on units."""
    for name, given in call.keywords.items():
        if name in _AXIS_OPTIONS and given is not NONE:
            is_by_rows = name == "axis" and is_table(data) and key_of(given) in (0, "index")
            call.may_move_columns |= not (is_by_rows or key_of(given) in _AXIS_OPTIONS[name])
    if call.keywords:
        call.skip_keywords(f"{_ARRAY_OPTIONS} {' '.join(_AXIS_OPTIONS)}")
    kind = type_name(call.keywords.get("dtype"))
    if not (kind.startswith(("bool", *NO_QUANTITY)) and any(map(has_measure, _parts(result)))):
        call.skip_keywords("dtype")


def without_order(data: Value, result: Value) -> Value:
    """Return the result of a call that leaves out the columns that hold no numbers."""
    if not (is_table(data) and isinstance(result, Columns)):
        return result
    has_others = not all(isinstance(it, Op) for it in data.items.values())
    return attrs.evolve(result, is_rough=True) if has_others else result


def without_columns(call: Call, result: Value) -> Value:
    """Return a result whose entries may have moved. It has a unit only if they all have that."""
    if not isinstance(result, Columns):
        return result
    if result.is_container:
        return result.map(lambda it: without_columns(call, it))
    parts = [it for it in _parts(result) if isinstance(it, Op)]
    if len({original(it).unit or original(it) for it in parts}) > 1:
        return Unknown(Reason.MIXED_COLUMNS, call.at(), has_quantity=True)
    return result


def check_dropped(call: Call, given: Sequence[Value], result: Value, start: int) -> None:
    """Require an argument to be plain if the rule has drawn nothing from it.

    `start` is the number of ops that there were before the rule was applied.
    """
    given = [it for it in given if isinstance(it, Op | Columns | Unknown)]
    if not given or isinstance(result, Unknown):
        return
    new_ops = call.draft.ops[start:]
    used = {*reachable(call.run, [result], call.site), *(it for it in new_ops if not it.optional)}
    for op in reversed(new_ops):
        if op in used:
            label = call.run.labels.get(op)
            used.update(op.operands, _parts(label.values) if label else ())
    if any(isinstance(it, Unknown) and it.has_quantity for it in used):
        return  # The arguments may have gone into that.
    for argument in given:
        if used.isdisjoint(parts := list(_parts(argument))):
            call.require_plain(argument, parts)


def drops_code(call: Call, given: Sequence[Value], result: Value) -> bool:
    """Return whether a rule took a function or a class of the project's, and never used it."""
    unused = [it for it in given if isinstance(it, _CODE) and it not in call.settled]
    return bool(unused) and not {*unused} <= {*reachable(call.run, [result], call.site)}


def _parts(value: Value) -> Iterator[Value]:
    """Yield a loaded value and all that it holds."""
    yield value
    for part in held_by(value):
        yield from _parts(part)
