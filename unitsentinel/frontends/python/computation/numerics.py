"""The functions of numpy, `math` and their like that have a rule."""

import functools
from collections.abc import Callable, Sequence

import attrs

from unitsentinel.frontends.python.computation import (
    columns,
    logic,
    pointwise,
    tables,
)
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.opaque import (
    frozen,
    frozen_arguments,
)
from unitsentinel.frontends.python.computation.operators import as_array, by_column
from unitsentinel.frontends.python.computation.values import (
    COLUMNAR,
    Items,
    Library,
    Record,
    Ref,
    Shape,
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Form, Key, Sort

PACKAGES = ("numpy", "math", "torch", "jax.numpy", "scipy.special", "torch.nn.functional", "pandas")
_OTHER_MEANINGS = ("math.remainder", "torch.equal", "torch.sign", "pandas.round")
_ARRAYS = ("array", "asarray", "copy", "ascontiguousarray")
_OPERAND_COUNTS = {
    **pointwise.OPERAND_COUNTS,
    **dict.fromkeys((*columns.STATISTICS, "prod", "cumsum", "cumprod"), 1),
    **dict.fromkeys(("dot", "matmul"), 2),
}


def overwritten(frame: Frame, name: str, positional: Sequence[Value]) -> list[Value]:
    """Return the arguments that a call of numpy with no rule may overwrite, going by position.

    It may be given `out` in that way, or a flag such as `copy` or `overwrite_input`.
    """
    outputs = positional[_OPERAND_COUNTS.get(name, len(positional)) :]
    options = map(frame.view, positional[1:])
    has_flag = any(isinstance(it, Expr) and it.known and it.sort is Sort.FLAG for it in options)
    return [*outputs, *(positional[:1] if has_flag else ())]


def dtype_name(frame: Frame, value: Value) -> str:
    if isinstance(value, Library):
        return value.name.rpartition(".")[2]
    return str(frame.key(value) or "")


def function(frame: Frame, package: str, name: str, arguments: Arguments, site: At) -> Value | None:
    if not arguments.positional or f"{package}.{name}" in _OTHER_MEANINGS:
        return None
    if package == "numpy" and (result := _array(frame, name, arguments, site)) is not None:
        return result
    given = [as_array(frame, it, site) for it in arguments.positional]
    operands, keywords = frozen_arguments(frame, Arguments(given, arguments.keywords), site)
    if any(it.form is Form.SEQUENCE for it in operands):
        return None
    rule = functools.partial(_pointwise, frame, package, name, keywords, site)
    if package != "numpy":
        return per_entry(frame, given, rule, site)
    summary = _statistic(frame, name, operands[0], keywords, site) if len(operands) == 1 else None
    result = summary or per_entry(frame, given, rule, site)
    if not isinstance(result, Expr) or result.is_fixed:
        return result
    # What numpy gives is one of its own numbers or arrays.
    is_changed = result.form is Form.SCALAR or name.startswith(("float", "int"))
    form = Form.BROADCAST if result.is_single else Form.ARRAY
    return frame.make.same(result, site, form) if is_changed else result


def _statistic(
    frame: Frame, name: str, value: Expr, keywords: dict[str, Expr], site: At
) -> Expr | None:
    of = functools.partial(
        columns.statistic, frame.make, value=value, keywords=keywords, site=site, is_numpy=True
    )
    if name != "ptp" or value.form is not Form.ARRAY:
        return of(name)
    top, bottom = of("max"), of("min")
    return top and bottom and frame.make.each("subtract", (top, bottom), site)


def per_entry(
    frame: Frame, values: list[Value], rule: Callable[..., Expr | None], site: At
) -> Value | None:
    """Apply a rule to each column of a table, or to a whole value. None means that it has none."""

    def compute(*operands: Expr) -> Expr:
        if (result := rule(*operands)) is None:
            raise LookupError
        return result

    try:
        return by_column(frame, values, compute, site)
    except LookupError:
        return None


def _pointwise(
    frame: Frame, package: str, name: str, keywords: dict[str, Expr], site: At, *operands: Expr
) -> Expr | None:
    make, first = frame.make, operands[0]
    if name in ("clip", "clamp"):
        return pointwise.method(make, first, name, operands[1:], keywords, site)
    if name in ("round", "around") and keywords:
        return pointwise.method(make, first, "round", operands[1:], keywords, site)
    if name == "nan_to_num" and len(operands) == 1 and keywords.keys() <= {"nan"}:
        result = logic.filled(make, first, keywords.get("nan", frame.constant(0, site)), site)
        form = Form.ARRAY if result.form is Form.SERIES else None
        return (
            make.same(result, site, form, "no infinite value reaches `nan_to_num`")
            if result.form is not Form.UNKNOWN
            else None
        )
    if keywords:
        return None
    if (package, name, len(operands)) == ("math", "log", 2):
        return make.each("divide", [make.each("log", (it,), site) for it in operands], site)
    if (
        len(operands) == 1
        and name.startswith(("float", "int"))
        and (converted := pointwise.cast(make, first, name, site))
    ):
        return converted
    return pointwise.function(make, name, operands, site)


def _array(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    first, *rest = arguments.positional
    axis = frame.key(arguments.keywords["axis"]) if [*arguments.keywords] == ["axis"] else None
    if not rest and (
        (name == "column_stack" and not arguments.keywords) or (name == "stack" and axis in (1, -1))
    ):
        parts = frame.view(first)
        forms = {frozen(frame, it, site).form for it in getattr(parts, "values", ())}
        # `stack` is `column_stack` only for what has one axis.
        return (
            tables.stacked(frame, first, site)
            if name != "stack" or forms == {Form.SERIES}
            else None
        )
    if name == "select" and len(rest) in (1, 2) and arguments.keywords.keys() <= {"default"}:
        return _selected(frame, first, [*rest, *arguments.keywords.values()], site)
    if name not in _ARRAYS or arguments.keywords.keys() - {"dtype"} or len(arguments.values) > 2:
        return None
    result = unlabelled(frame, as_array(frame, first, site), site)
    if result is not None and name not in ("array", "copy"):
        frame.memory.share(result, first)
    if result is None or len(arguments.values) == 1:
        return result
    dtype = dtype_name(frame, arguments.values[1])
    converted = per_entry(
        frame, [result], lambda it: pointwise.cast(frame.make, it, dtype, site), site
    )
    if isinstance(converted, Expr | Ref):
        frame.memory.share(converted, result)
    return converted


def unlabelled(frame: Frame, value: Value, site: At) -> Expr | Ref | None:
    """Return a copy of a column or of a table as an array."""
    content = frame.view(value)
    if isinstance(content, Record) and content.shape in COLUMNAR and content.has_rows:
        if content.shape is not Shape.TABLE and (
            not content.others or content.others.form is Form.ARRAY
        ):
            return frame.memory.new(content)
        positions = dict[Key, Value](enumerate(content.entries.values()))
        return (
            None
            if content.others
            else frame.memory.new(attrs.evolve(content, shape=Shape.MATRIX, entries=positions))
        )
    if isinstance(content, Expr) and content.form in (Form.SERIES, Form.ARRAY):
        return frame.make.same(content, site, Form.ARRAY)
    if isinstance(content, Expr) and content.form in (Form.SCALAR, Form.BROADCAST):
        return frame.make.same(content, site, Form.BROADCAST)
    return None


def _selected(frame: Frame, tests: Value, rest: list[Value], site: At) -> Value | None:
    lists = [frame.view(it) for it in (tests, rest[0])]
    if not (isinstance(lists[0], Items) and isinstance(lists[1], Items)):
        return None
    result: Expr | None = frozen(frame, rest[1], site) if rest[1:] else frame.constant(0, site)
    for test, choice in reversed([*zip(lists[0].values, lists[1].values, strict=False)]):
        parts = frozen(frame, test, site), frozen(frame, choice, site)
        result = result and pointwise.where(frame.make, (*parts, result), site)
    return result
