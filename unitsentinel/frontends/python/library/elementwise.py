"""Rules for functions that work entry by entry."""

import attrs

from unitsentinel.diagnostics import codes, messages
from unitsentinel.frontends.python.declarations.specs import REST, Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    BOTTOM,
    NONE,
    Columns,
    Indexer,
    Text,
    Value,
    has_layout,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.semantics import operators
from unitsentinel.frontends.python.semantics.labels import is_table
from unitsentinel.frontends.python.semantics.logarithms import behind_logarithm
from unitsentinel.frontends.python.semantics.replacing import mixed, with_item
from unitsentinel.frontends.saved.contract import INVERSES
from unitsentinel.ir.identities import logged, retire
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Nature, Number, Op, Unknown
from unitsentinel.lints.suspicious_literals import is_like_degrees
from unitsentinel.literals.known import TRIGONOMETRY

SECOND_OPERAND = ("other", "y", "b", "x2", "exponent", "target")
"""The keywords by which the libraries take the second of two operands."""
_ENDS_IN_DEGREES = (90, 180, 360)
_NATURES = {
    **dict.fromkeys(("asin", "acos", "atan", "atan2"), Nature.RADIANS),
    **dict.fromkeys(("sin", "cos"), Nature.SIZE_ONE),
}


def same(operation: str, count: int = 1) -> Rule:
    """Return the rule for an operation whose `count` operands and result all have one unit."""
    return lambda call: call.apply(
        operation, [call.first(), *(call.take(*SECOND_OPERAND) for _ in range(count - 1))]
    )


def rounded(call: Call) -> Value:
    value = call.first()
    call.take_plain("decimals", "ndigits")
    return on_each_column(call, "round", value)


def on_each_column(call: Call, operation: str, value: Value) -> Value:
    """Apply an operation that keeps units, also to a table of which only some columns are known."""
    if not (
        is_table(value) and isinstance(value.items.get(REST), Unknown) and len(value.items) > 1
    ):
        return call.apply(operation, [value])

    def single(column: Value) -> Value:
        # `resample("D").sum()["rain"]` also sums the temperatures, and then drops them.
        if operation == "sum" and call.is_shifted(column):
            return attrs.evolve(call.opaque(), is_changed=True, has_quantity=True)
        return call.apply(operation, [column])

    return value.like({key: it if key is REST else single(it) for key, it in value.items.items()})


def hypot(call: Call) -> Value:
    return call.apply("hypot", call.rest()) if call.args else call.unknown()


def needs_one(call: Call) -> Value:
    """Follow a function such as `exp`, which takes plain numbers and gives a plain number."""
    name = call.bare
    values = [call.first()]
    if name in ("softmax", "log_softmax", "logsumexp", "cumprod"):
        call.skip()
    elif call.name == "math.log" or name in ("comb", "perm", "logaddexp", "xlogy", "logspace"):
        values += call.rest()

    def single(*row: Value) -> Value:
        if isinstance(first := row[0], Number) and all(isinstance(it, Number) for it in row):
            if first.end in _ENDS_IN_DEGREES:
                first = Number(first.end)
            if not (name in TRIGONOMETRY and is_like_degrees(first.value or 0)):
                return Number(None, nature=_NATURES.get(name.replace("arc", "a")))
            angle = call.draft.term(first, call.at(*values).part(0) or call.site)
            return call.draft.op("function", (angle,), call.site, name)
        if (
            name in INVERSES.values()
            and isinstance(first, Op)
            and (logs := behind_logarithm(first))
        ):
            return _undone(call, logs)
        if name == "exp" and isinstance(first, Op) and (mean := _geometric_mean(call, first)):
            return mean
        if name in ("exp", "log", "sigmoid", "softmax") and len(row) == 1:
            return call.table.apply(name, row, call.at(*values))
        return call.table.apply("function", row, call.at(*values), name.replace("arc", "a"))

    return call.table.each(single, values, call.site)


def _geometric_mean(call: Call, exponent: Op) -> Op | None:
    """`exp(mean(log(x)))` has the unit of `x`, which needs a true zero."""
    mean = original(exponent)
    is_of_logs = mean.operation in ("mean", "median") and len(mean.operands) == 1
    if not (is_of_logs and original(mean.operands[0]).operation == "log"):
        return None
    if (quantity := logged(mean.operands[0])) is None:
        return None
    retire(exponent, [quantity])
    call.require_true_zero(quantity)
    return call.draft.op("mean", (quantity,), call.site)


def _undone(call: Call, logarithms: list[tuple[Op, str]]) -> Value:
    """Return the quantity whose logarithm a model was trained on."""
    for log in {name for _, name in logarithms if INVERSES[name] != call.bare}:
        claim = messages.WRONG_INVERSE(text=call.site.text(), log=log, inverse=INVERSES[log])
        call.draft.opaque(codes.MODEL_COLUMNS, claim, call.site)
    return kept(call, call.run.join([op for op, _ in logarithms], call.site))


def step(call: Call) -> Value:
    """Follow `heaviside`, which gives zero, one, or its second argument."""
    sign = to_plain("sign", 1)(call)
    return mixed(call.run, sign, call.first("x2", "values"), call.site)


def to_plain(operation: str, count: int) -> Rule:
    """Return the rule for an operation whose operands have one unit and whose result is plain."""

    def rule(call: Call) -> Value:
        result = same(operation, count)(call)
        return (
            Number(None, nature=_NATURES.get(operation)) if isinstance(result, Number) else result
        )

    return rule


def power(exponent: float) -> Rule:
    return lambda call: call.binary("power", call.first(), Number(exponent))


def arithmetic(operation: str, *, is_reflected: bool = False) -> Rule:
    def rule(call: Call) -> Value:
        left, right = call.first(), call.take(*SECOND_OPERAND)
        if isinstance(left, Indexer) and left.index is not None:
            # JAX's `array.at[index].add(value)`.
            new = call.binary(operation, call.item(left.holder, left.index), right)
            return with_item(call.run, left.holder, left.index, new, call.site)
        if call.is_method and has_layout(left, Layout.SEQUENCE):
            return call.unknown()
        if has_layout(left, Layout.NAMED) and "axis" in call.keywords and not call.across_columns():
            right = right if has_layout(right, Layout.NAMED) else call.flat(right)
        if (weight := call.option("alpha")) is not None:
            right = call.binary("multiply", right, weight)
        if isinstance(call.keywords.get("fill_value"), Number):
            call.option("fill_value")
        return call.binary(operation, *((right, left) if is_reflected else (left, right)))

    return rule


def divmod_(call: Call) -> Value:
    left, right = call.first(), call.take()
    return sequence(call.binary(it, left, right) for it in ("floor-divide", "remainder"))


def negative(call: Call) -> Value:
    return operators.negated(call.run, call.first(), call.site)


def clip(call: Call) -> Value:
    value = call.first()
    low, high = call.take("min", "a_min", "lower"), call.take("max", "a_max", "upper")
    for operation, bound in (("maximum", low), ("minimum", high)):
        value = value if bound is None else call.apply(operation, [value, bound])
    return value


def rectify(call: Call) -> Value:
    value = call.first()
    call.take_plain("negative_slope")
    return call.apply("maximum", [value, Number(0.0)])


def copysign(call: Call) -> Value:
    value = call.first()
    call.require_true_zero(sign := call.take())
    call.disregard(sign)
    return call.apply("abs", [value])


def lerp(call: Call) -> Value:
    start, end, weight = call.first(), call.take("end"), call.take("weight")
    return call.binary(
        "add", start, call.binary("multiply", call.binary("subtract", end, start), weight)
    )


def limits(call: Call) -> Value:
    """Follow `finfo` and `iinfo`, whose fields are bare numbers."""
    call.take("dtype")
    names = ("eps", "tiny", "smallest_normal", "resolution", "min", "max")
    return Columns(Layout.SEQUENCE, {at: Number(None) for at in range(len(names))}, names=names)


def nothing(call: Call) -> Value:
    call.disregard(*call.rest(), *call.all_keywords().values())
    return NONE


def kept(call: Call, value: Value) -> Value:
    """Return a copy of the value, which stays as it is if the original is changed in place."""
    call.run.budget.spend(1)
    if isinstance(value, Columns):
        return value.like({key: kept(call, it) for key, it in value.items.items()})
    if isinstance(value, Number):
        return attrs.evolve(value)
    return call.draft.copy(value, call.site) if isinstance(value, Op) else value


def number(call: Call) -> Value:
    """Follow a conversion to a single number, such as `float` or `int`."""
    value = call.first() if call.args else Number(0.0)
    if isinstance(value, Text) and not call.args:
        try:
            return Number.of(float(str(value.value)), call.site)
        except ValueError:
            return call.unknown()
    if (
        isinstance(value, Number)
        and call.name.endswith("int")
        and not (value.value or 0.0).is_integer()
    ):
        return Number(None, nature=value.nature)
    result = kept(call, call.flat(value))
    if isinstance(result, Op):
        result.scalar = True
    if isinstance(result, Number):
        return attrs.evolve(result, shape=None)
    if raises([result]):
        return BOTTOM
    return result if isinstance(result, Op | Unknown) else call.unknown()
