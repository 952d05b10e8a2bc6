"""The functions and methods of libraries that work on each entry, each under one name."""

import math
from collections.abc import Callable, Mapping, Sequence

from unitsentinel.frontends.python.computation import logic
from unitsentinel.frontends.python.computation.operators import arithmetic
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.expressions import Expr, Expressions, Form, Sort


def _synonyms(text: str) -> dict[str, str]:
    """Read groups such as `asin=arcsin`, each of which is called by its first name."""
    return {name: group.split("=")[0] for group in text.split() for name in group.split("=")}


_UNARY = _synonyms(
    """
    sin cos tan sinh cosh tanh asin=arcsin acos=arccos atan=arctan asinh=arcsinh acosh=arccosh
    atanh=arctanh exp log log2 log10 floor ceil trunc=fix rint sign cbrt erf erfc expit=sigmoid
    abs=fabs=absolute negate=negative=neg
    """
)
BINARY = _synonyms(
    """
    add subtract=sub multiply=mul divide=div=truediv=true_divide power=pow=float_power
    floor_divide=floordiv remainder=mod less=lt less_equal=le greater=gt greater_equal=ge equal=eq
    not_equal=ne
    """
)
_OTHER_BINARY = _synonyms("atan2=arctan2 copysign fmod fmax fmin")
_SPELLINGS = _synonyms(
    "radians=deg2rad degrees=rad2deg isna=isnull=isnan notna=notnull rint=round=around"
)
_PARAMETERS = {
    "fillna": "value",
    "clip": "lower=min=a_min upper=max=a_max",
    "clamp": "lower=min upper=max",
    "where": "cond other",
    "mask": "cond other",
    "between": "left right",
    "round": "decimals",
}
OPERAND_COUNTS = {
    **dict.fromkeys((*_UNARY, *_SPELLINGS, "sqrt", "square", "log1p", "expm1", "reciprocal"), 1),
    **dict.fromkeys((*BINARY, *_OTHER_BINARY, "minimum", "maximum", "hypot"), 2),
    "clip": 3,
}
"""How many operands each of these takes. numpy writes its result to an array that follows them."""
_FLOATS = frozenset("float float64 double f8 Float64".split())
_NARROW_FLOATS = frozenset("float32 single f4 Float32".split())
_INTEGERS = frozenset("int int32 int64 int_ i8".split())
_ROUNDED = "float32 and float64 are taken to hold the same numbers"


def function(make: Expressions, name: str, operands: Sequence[Expr], site: At) -> Expr | None:
    """Return a call of numpy, `math` or their like that has only positional arguments."""
    if len(operands) == 1:
        return _unary(make, name, operands[0], site)
    if len(operands) == 2:
        return _binary(make, name, operands[0], operands[1], site)
    if name == "where" and len(operands) == 3:
        return where(make, operands, site)
    return None


def _unary(make: Expressions, name: str, x: Expr, site: At) -> Expr | None:
    def number(value: float) -> Expr:
        return make.constant(value, site)

    def each(operation: str, *operands: Expr) -> Expr:
        return make.each(operation, operands, site)

    rules: dict[str, Callable[[], Expr]] = {
        "sqrt": lambda: each("power", x, number(0.5)),
        "square": lambda: each("power", x, number(2)),
        "log1p": lambda: each("log", each("add", x, number(1))),
        "expm1": lambda: each("subtract", each("exp", x), number(1)),
        "radians": lambda: each("divide", each("multiply", x, number(math.pi)), number(180)),
        "degrees": lambda: each("divide", each("multiply", x, number(180)), number(math.pi)),
        "relu": lambda: logic.extreme(make, "maximum", x, number(0), site),
        "isna": lambda: logic.missing(make, x, site),
        "notna": lambda: logic.negated(make, logic.missing(make, x, site), site),
        "isfinite": lambda: make.each("isfinite", (x,), site, Sort.FLAG),
        "isinf": lambda: make.each("isinf", (x,), site, Sort.FLAG),
    }
    plain = _SPELLINGS.get(name, name)
    if name == "logical_not" and x.sort is Sort.FLAG:
        return logic.negated(make, x, site)
    return each(_UNARY[plain], x) if plain in _UNARY else rules[plain]() if plain in rules else None


def _binary(make: Expressions, name: str, x: Expr, y: Expr, site: At) -> Expr | None:
    if name in BINARY:
        return arithmetic(make, BINARY[name], x, y, site)
    if name in _OTHER_BINARY:
        return make.each(_OTHER_BINARY[name], (x, y), site)
    if name in ("minimum", "maximum"):
        return logic.extreme(make, name, x, y, site)
    if name in ("logical_and", "logical_or") and x.sort is y.sort is Sort.FLAG:
        return logic.joined(make, name.removeprefix("logical_"), (x, y), site)
    if name == "hypot":
        squares = [make.each("multiply", (it, it), site) for it in (x, y)]
        return _unary(make, "sqrt", make.each("add", squares, site), site)
    return rounded(make, x, y, site) if name in ("round", "around") else None


def rounded(
    make: Expressions, value: Expr, digits: Expr, site: At, *, is_exact: bool = False
) -> Expr:
    """Python rounds 0.15 to 0.1, as it is stored a little low. numpy rounds it to 0.2."""
    if digits.number == 0 or digits.is_none:
        return make.each("rint", (value,), site)
    return make.each("round" if is_exact else "numpy's round", (value, digits), site)


def where(make: Expressions, operands: Sequence[Expr], site: At) -> Expr | None:
    """Return `numpy.where`, which pairs entries by position and drops a column's labels."""
    test, first, second = operands
    if test.sort is not Sort.FLAG:
        return None
    result = logic.choose(make, test, first, second, site)
    if result.form is Form.UNKNOWN and not result.is_fixed:
        return None
    return make.same(result, site, Form.ARRAY if result.form is Form.SERIES else None)


def clipped(make: Expressions, value: Expr, low: Expr, high: Expr, site: At) -> Expr:
    for operation, bound in (("maximum", low), ("minimum", high)):
        if not (bound.is_none or bound.number in (math.inf, -math.inf)):
            value = logic.extreme(make, operation, value, bound, site)
    return make.same(value, site)


def cast(make: Expressions, value: Expr, dtype: str, site: At) -> Expr | None:
    """Return a value as another type of number."""
    if dtype in _INTEGERS and value.sort is not Sort.FLAG:
        return make.each("trunc", (value,), site)
    if dtype == "bool" and value.sort is not Sort.OTHER:
        return logic.truth(make, value, site)
    is_exact = dtype in _FLOATS or (value.sort is Sort.FLAG and dtype.startswith(("int", "float")))
    if not (is_exact or dtype in _NARROW_FLOATS):
        return None
    if value.sort is Sort.OTHER:  # It may be text.
        value = make.each("number", (value,), site)
    result = make.same(value, site, assumption="" if is_exact else _ROUNDED)
    result.is_float = not dtype.startswith("int")
    result.sort, result.known = Sort.NUMBER, value.known if value.number is not None else None
    return result


def bound(
    names: str, positional: Sequence[Expr], keywords: Mapping[str, Expr]
) -> dict[str, Expr] | None:
    """Return the arguments by the first spelling of each parameter, or None if there are others."""
    groups = [it.split("=") for it in names.split()]
    first = {name: group[0] for group in groups for name in group}
    if len(positional) > len(groups) or not keywords.keys() <= first.keys():
        return None
    given = {group[0]: it for group, it in zip(groups, positional, strict=False)}
    return given | {first[name]: it for name, it in keywords.items()}


def method(
    make: Expressions,
    value: Expr,
    name: str,
    positional: Sequence[Expr],
    keywords: Mapping[str, Expr],
    site: At,
) -> Expr | None:
    """Return a method of a column, an array or a tensor."""
    if name in _PARAMETERS:
        given = bound(_PARAMETERS[name], positional, keywords)
        return None if given is None else _with_options(make, value, name, given, site)
    if keywords or (value.form is Form.UNKNOWN and value.sort is Sort.OTHER):
        return None
    if name.startswith("r") and name[1:] in BINARY and len(positional) == 1:
        return function(make, name[1:], (positional[0], value), site)
    return function(make, name, (value, *positional), site)


def _with_options(
    make: Expressions, value: Expr, name: str, given: Mapping[str, Expr], site: At
) -> Expr | None:
    none = make.constant(None, site)
    if any(it.form in (Form.SEQUENCE, Form.UNKNOWN) and not it.is_fixed for it in given.values()):
        return None
    if name == "fillna" and "value" in given and given["value"].original.detail[:1] != ("dict",):
        return logic.filled(make, value, given["value"], site)
    if name == "round":
        return rounded(make, value, given.get("decimals", none), site)
    if name in ("clip", "clamp"):
        low, high = given.get("lower", none), given.get("upper", none)
        # pandas skips a missing bound, and swaps two bounds that are the wrong way round.
        numbers = low.number, high.number
        is_swapped = numbers[0] is not None and numbers[1] is not None and numbers[0] > numbers[1]
        is_swapped |= not (low.is_fixed or high.is_fixed) and value.form is Form.SERIES
        is_plain = not is_swapped and all(
            it.is_fixed or it.form is Form.SCALAR for it in (low, high)
        )
        return (
            clipped(make, value, low, high, site) if is_plain or value.form is Form.ARRAY else None
        )
    if name in ("where", "mask") and "cond" in given and given["cond"].sort is Sort.FLAG:
        pair = value, given.get("other", make.constant(math.nan, site))
        first, second = pair if name == "where" else pair[::-1]
        result = logic.choose(make, given["cond"], first, second, site)
        return result if result.form is value.form is not Form.UNKNOWN or value.is_single else None
    if name == "between" and len(given) == 2:
        ends = (given["left"], value), (value, given["right"])
        return logic.joined(
            make, "and", [make.each("less_equal", it, site, Sort.FLAG) for it in ends], site
        )
    return None
