"""The built-in functions that take a number, such as `round` and `float`."""

from unitsentinel.frontends.python.computation import (
    columns,
    logic,
    pointwise,
)
from unitsentinel.frontends.python.computation.frames import Arguments, Frame
from unitsentinel.frontends.python.computation.opaque import frozen_arguments
from unitsentinel.frontends.python.computation.operators import by_column
from unitsentinel.frontends.python.computation.values import (
    Value,
)
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Expressions, Form, Sort


def builtin(frame: Frame, name: str, arguments: Arguments, site: At) -> Value | None:
    make, given = frame.make, arguments.positional
    if name == "abs" and len(arguments.values) == 1:
        return by_column(frame, given, lambda it: make.each("abs", (it,), site), site)
    if not given or not isinstance(value := frame.view(given[0]), Expr):
        return None
    operands, keywords = frozen_arguments(frame, arguments, site)
    options = pointwise.bound("ndigits", operands[1:], keywords)
    if name == "round" and options is not None:
        digits = options.get("ndigits", frame.constant(None, site))
        return pointwise.rounded(make, value, digits, site, is_exact=value.form is Form.SCALAR)
    if name == "pow" and len(operands) == 2 and not keywords:
        return make.each("power", operands, site)
    if len(arguments.values) > 1:
        return None
    if name == "len":
        return _length(make, value, site)
    return _converted(make, name, value, site) if name in ("float", "int", "bool") else None


def _converted(make: Expressions, kind: str, value: Expr, site: At) -> Expr | None:
    if kind == "float" and value.text in ("nan", "inf", "-inf"):
        return make.constant(float(value.text), site)
    given = value if kind == "bool" else logic.not_none(make, value)
    if (result := pointwise.cast(make, given, kind, site)) is None:
        return None
    if value.has_one_row:
        return make.over(result, None, Form.SCALAR)
    return make.same(result, site, Form.SCALAR if value.is_single else None)


def _length(make: Expressions, value: Expr, site: At) -> Expr | None:
    if value.form is Form.SCALAR:
        return make.each("len", (value,), site)
    if value.form not in (Form.SERIES, Form.ARRAY):
        return None
    rows = make.held(value, columns.ALL_ROWS)
    return make.new("call", (rows,), site, ("len",), Form.SCALAR, Sort.NUMBER)
