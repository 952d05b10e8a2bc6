"""Tests and choices, on single values and on each entry alike."""

from collections.abc import Iterator, Sequence

from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Expressions, Form, Known, Sort

NO_NAN = "a single request has None for a missing value, and never NaN"


def truth(make: Expressions, value: Expr, site: At) -> Expr:
    if value.known:
        return make.constant(bool(value.known.value), site)
    if value.sort is Sort.FLAG:
        return value
    if value.sort is Sort.NUMBER:
        is_not_zero = negated(make, equal(make, value, make.constant(0, site), site), site)
        if not may_be_none(value):
            return is_not_zero
        return joined(
            make, "and", (negated(make, is_none(make, value, site), site), is_not_zero), site
        )
    if value.form is Form.SCALAR:
        return make.each("truth", (value,), site, Sort.FLAG)
    return make.call("bool", (value,), site, form=Form.SCALAR, sort=Sort.FLAG)


def may_be_none(value: Expr) -> bool:
    """Return whether it is a single number of a request, which is None where a column has NaN."""
    is_passed_on = value.original.operation in ("input", "lookup", "choose")
    is_single = value.form is Form.SCALAR and not any(it.is_cell for it in _copies(value))
    return is_passed_on and is_single and not value.original.is_required


def negated(make: Expressions, flag: Expr, site: At) -> Expr:
    result = make.each("not", (flag,), site, Sort.FLAG)
    result.known = flag.known and Known(not flag.known.value)
    return result


def equal(make: Expressions, left: Expr, right: Expr, site: At) -> Expr:
    if (
        left.operation == right.operation == "member"
        and left.operands[1].serial == right.operands[1].serial
    ):
        left, right = left.operands[0], right.operands[0]
    if left.known and right.known:
        return make.constant(left.known.value == right.known.value, site)
    return make.each("equal", (left, right), site, Sort.FLAG)


def joined(make: Expressions, operation: str, flags: Sequence[Expr], site: At) -> Expr:
    """Return the `and` or the `or` of flags."""
    decisive = operation == "or"
    if any(it.known and bool(it.known.value) == decisive for it in flags):
        if all(it.is_single for it in flags):
            return make.constant(decisive, site)
        return make.each(operation, flags, site, Sort.FLAG)
    result, *others = [it for it in flags if not it.known] or [make.constant(not decisive, site)]
    for other in others:
        result = make.each(operation, (result, other), site, Sort.FLAG)
    return result


def missing(make: Expressions, value: Expr, site: At) -> Expr:
    if value.known:
        return make.constant(value.is_none or value.number != value.number, site)
    return make.each("missing", (value,), site, Sort.FLAG)


def is_none(make: Expressions, value: Expr, site: At) -> Expr:
    """Return `value is None`. For a field of a request, that is what `isna` is for a column."""
    original = value.original
    if value.known:
        return make.constant(value.is_none, site)
    if value.form is Form.SCALAR and not any(it.is_cell for it in _copies(value)):
        if original.operation in ("input", "lookup"):
            return make.same(missing(make, value, site), site, assumption=NO_NAN)
        if original.operation == "choose":
            test, *branches = original.operands
            first, second = (is_none(make, it, site) for it in branches)
            if first.known and second.known:
                flipped = test if first.known.value else negated(make, test, site)
                return first if first.known == second.known else flipped
            return choose(make, test, first, second, site)
        if original.operation in ("add", "subtract", "multiply", "divide", "minimum", "maximum"):
            return make.constant(False, site)
    form = "an entry of a column" if value.form is Form.SCALAR else ""
    return make.new("call", (make.held(value, form),), site, ("is None",), Form.SCALAR, Sort.FLAG)


def _copies(value: Expr) -> Iterator[Expr]:
    yield value
    while value.operation == "same":
        yield (value := value.operands[0])


def choose(make: Expressions, test: Expr, first: Expr, second: Expr, site: At) -> Expr:
    """Return `first` where the test holds, and `second` elsewhere."""
    sorts = {it.sort for it in (first, second) if not it.is_none}
    sort = Sort.OTHER if Sort.OTHER in sorts else Sort.FLAG if sorts == {Sort.FLAG} else Sort.NUMBER
    return make.each("choose", (test, first, second), site, sort)


def not_none(make: Expressions, value: Expr) -> Expr:
    """Return a value that Python computes with, and so raises on if it is None.

    A default for a field that is left out is then a default for all that is missing.
    """
    chosen = value.original
    if value.form is not Form.SCALAR or chosen.operation != "choose":
        return value
    test, default, given = chosen.operands
    if test.operation == "not":
        test, default, given = test.operands[0], given, default
    if test.operation != "absent" or test.operands[0].serial != given.serial:
        return value
    is_missing = make.same(
        make.each("missing", (given,), test.site, Sort.FLAG), test.site, assumption=NO_NAN
    )
    return make.each("choose", (is_missing, default, given), chosen.site, value.sort)


def filled(make: Expressions, value: Expr, default: Expr, site: At) -> Expr:
    return choose(make, missing(make, value, site), default, value, site)


def extreme(make: Expressions, operation: str, left: Expr, right: Expr, site: At) -> Expr:
    """Return a `minimum` or a `maximum`. A clamp gets one order, with its lower bound first."""
    for inner, bound in ((left.original, right), (right.original, left)):
        if operation == "maximum" and inner.operation == "minimum" and bound.number is not None:
            for value, top in (inner.operands, inner.operands[::-1]):
                is_whole = not (left.rows or right.rows) and {left.form, right.form} <= {
                    inner.form,
                    Form.SCALAR,
                }
                if is_whole and top.number is not None and top.number >= bound.number:
                    raised = make.each("maximum", (value, bound), site)
                    return make.each("minimum", (raised, top), site)
    return make.each(operation, (left, right), site)
