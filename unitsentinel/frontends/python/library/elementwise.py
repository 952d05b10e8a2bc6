"""Rules for functions that work entry by entry."""

import functools
import itertools

import attrs

from unitsentinel.base.errors import UnitError
from unitsentinel.diagnostics import messages
from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.columns import raises
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Function,
    Indexer,
    Text,
    Value,
    integer,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import operators
from unitsentinel.frontends.python.semantics.storing import mixed, with_item
from unitsentinel.ir.arithmetic import any_of
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.lints.suspicious_literals import TRIGONOMETRY, is_like_degrees
from unitsentinel.literals import known
from unitsentinel.units.scale import PI

TO_RADIANS, TO_DEGREES = "1/180*pi", "180*pi^(-1)"

_ARITHMETIC = ("identity", "negate", "scale", "multiply", "divide", "add", "subtract")
_MOST_PARTS = 64
_SECOND = ("other", "y", "b", "x2", "exponent", "target")


def same(operation: str, count: int = 1) -> Rule:
    """The operands and the result have one unit."""
    return lambda call: call.apply(
        operation, [call.first(), *(call.take(*_SECOND) for _ in range(count - 1))]
    )


def rounded(call: Call) -> Value:
    value = call.first()
    call.take("decimals", "ndigits")
    return call.apply("round", [value])


def hypot(call: Call) -> Value:
    return call.apply("hypot", call.rest()) if call.args else call.unknown()


def needs_one(call: Call) -> Value:
    """Plain numbers in, and a plain number out."""
    name = call.bare
    values = [call.first()]
    if name in ("softmax", "log_softmax", "logsumexp", "cumprod"):
        call.rest()
    elif call.name == "math.log" or name in ("comb", "perm", "logaddexp", "xlogy", "logspace"):
        values += call.rest()

    def single(*row: Value) -> Value:
        if isinstance(first := row[0], Number) and all(isinstance(it, Number) for it in row):
            if not (name in TRIGONOMETRY and is_like_degrees(first.value or 0)):
                return Number(None)
            angle = call.draft.term(first, call.at(*values).part(0) or call.site)
            return call.draft.op("function", (angle,), call.site, name)
        if name in ("exp", "log", "sigmoid", "softmax") and len(row) == 1:
            return call.table.apply(name, row, call.at(*values))
        return call.table.apply("function", row, call.at(*values), name.replace("arc", "a"))

    return call.table.each(single, values, call.site)


def unwrap(call: Call) -> Value:
    if (period := call.option("period")) is None:
        return needs_one(call)
    return call.apply("equate", [call.first("p"), period])


def step(call: Call) -> Value:
    """`heaviside`: zero, one, or the second argument."""
    sign = to_plain("sign", 1)(call)
    return mixed(call.run, sign, call.first("x2", "values"), call.site)


def to_plain(operation: str, count: int) -> Rule:
    """Operands in one unit, and a plain result."""

    def rule(call: Call) -> Value:
        result = same(operation, count)(call)
        return Number(None) if isinstance(result, Number) else result

    return rule


def phase(call: Call) -> Value:
    value, in_degrees = (
        call.first("z"),
        (call.take("deg") or Number(0.0)),
    )
    if (flag := integer(in_degrees)) is None:
        return call.unknown()
    result = call.apply("atan2", [value, value])
    result = result if isinstance(result, Op | Columns) else call.plain()
    return call.apply("rescale", [result], TO_DEGREES) if flag else result


def power(exponent: float) -> Rule:
    return lambda call: call.binary("power", call.first(), Number(exponent))


def arithmetic(operation: str, *, is_reflected: bool = False) -> Rule:
    def rule(call: Call) -> Value:
        left, right = call.first(), call.take(*_SECOND)
        if isinstance(left, Indexer) and left.index is not None:
            # JAX's `array.at[index].add(value)`.
            new = call.binary(operation, call.item(left.holder, left.index), right)
            return with_item(call.run, left.holder, left.index, new, call.site)
        if call.is_method and getattr(left, "layout", None) is Layout.SEQUENCE:
            return call.unknown()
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


def angle(factor: str, unit: str) -> Rule:
    """A conversion by an exact factor. Of a bare number, it gives a value in `unit`."""

    def rule(call: Call) -> Value:
        def single(value: Value) -> Value:
            if isinstance(value, Number):
                return call.draft.constant(
                    f"{unit} of {value}", call.draft.registry.unit(unit), call.site
                )
            if unit == "rad" and isinstance(value, Op) and _is_written_in_degrees(value):
                note = messages.TAKEN_AS_DEGREES(call=call.site.text())
                plain = call.draft.op("function", (value,), call.site, call.bare)
                return call.draft.assumed(call.draft.registry.unit(unit), note, call.site, plain)
            return call.table.apply("rescale", (value,), call.site, factor)

        return call.table.each(single, [call.first()], call.site)

    return rule


def _is_written_in_degrees(step: Op) -> bool:
    """As `23.45 * sin(x)` and `360 / 365 * day` are, where nothing but a number can be an angle."""
    pending, sizes = [step], list[float]()
    for part in itertools.islice(pending, _MOST_PARTS):
        if part.unit and part.unit.text != "1":
            return False
        if part.factor or part.number:
            sizes += [
                it.size for it in (part.number.factors if part.number else [part.factor]) if it
            ]
        if part.operation in _ARITHMETIC and not part.unit:
            pending += part.operands
        elif not (
            part.number or part.attribute in TRIGONOMETRY or getattr(part.unit, "text", "") == "1"
        ):
            return False
    looks = filter(None, map(known.familiar, sizes))
    has_pi = any(PI in dict(it.powers) for it in looks)
    return len(pending) <= _MOST_PARTS and not has_pi and not set(sizes) <= {2, 0.5}


def compare(relation: str) -> Rule:
    def rule(call: Call) -> Value:
        left, right = call.first(), call.take(*_SECOND)
        return operators.compared(call.run, left, right, relation, call.at(left, right))

    return rule


def close(call: Call) -> Value:
    left, right = call.first("actual"), call.take(*_SECOND, "desired")
    call.take("rtol", "rel_tol")
    if isinstance(margin := call.take("atol", "abs_tol"), Op):
        left, right = call.binary("subtract", left, right), margin
    return operators.compared(call.run, left, right, "==", call.at(left, right))


def between(call: Call) -> Value:
    value = call.uniform(call.first()) if "bisect" in call.name else call.first()
    call.option("invert", "sorter")
    for bound in (
        call.take("left", "v", "bins", "boundaries", "values", "test_elements"),
        call.take("right"),
    ):
        operators.compared(call.run, value, call.flat(bound), "<", call.at(value, bound))
    return call.plain()


def logical(call: Call) -> Value:
    steps = [
        it for it in call.rest() if isinstance(it, Op) and it.operation in ("compare", "function")
    ]
    name = call.name.rpartition("_")[2]
    return operators.logical(call.run, name, call.site, *steps) if steps else call.plain()


def clip(call: Call) -> Value:
    value = call.first()
    low, high = call.take("min", "a_min", "lower"), call.take("max", "a_max", "upper")
    for operation, bound in (("maximum", low), ("minimum", high)):
        value = value if bound is None else call.apply(operation, [value, bound])
    return value


def rectify(call: Call) -> Value:
    value = call.first()
    call.take("negative_slope")
    return call.apply("maximum", [value, Number(0.0)])


def copysign(call: Call) -> Value:
    value = call.first()
    call.take()
    return call.apply("abs", [value])


def lerp(call: Call) -> Value:
    start, end, weight = call.first(), call.take("end"), call.take("weight")
    return call.binary(
        "add", start, call.binary("multiply", call.binary("subtract", end, start), weight)
    )


def where(call: Call) -> Value:
    if call.is_method:
        chosen, test = call.first(), call.take("cond", "condition", "mask")
        other = call.take("other", "value") or Number(float("nan"))
        test, other = (
            call.invoke(it, [chosen]) if isinstance(it, Function) else it for it in (test, other)
        )
    else:
        test, chosen, other = (
            call.take("condition"),
            call.take("x", "input"),
            call.take("y", "other"),
        )
        if chosen is None and other is None:
            return call.plain()
    return _chosen(call, test, chosen or NONE, other or NONE)


def select(call: Call) -> Value:
    call.take("condlist")
    choices, other = (
        call.take("choicelist"),
        (call.take("default") or Number(0.0)),
    )
    if not isinstance(choices, Columns):
        return call.unknown()
    return functools.reduce(
        lambda result, it: _chosen(call, None, it, result), choices.items.values(), other
    )


def piecewise(call: Call) -> Value:
    """Zero is for the entries that no condition covers."""
    value, _, pieces = call.first(), call.take("condlist"), call.take("funclist")
    if not isinstance(pieces, Columns):
        return call.unknown()
    result: Value = Number(0.0)
    for piece in pieces.items.values():
        is_function = isinstance(piece, Function | External)
        result = _chosen(call, None, call.invoke(piece, [value]) if is_function else piece, result)
    return result


def _chosen(call: Call, test: Value | None, *sides: Value) -> Value:
    site = call.at(None, *sides)
    is_mask = isinstance(test, Op) and test.operation in ("compare", "function")
    condition = test if test and is_mask else call.plain()

    def single(*row: Value) -> Value:
        if len(numbers := [it for it in row if isinstance(it, Number)]) == len(row):
            return any_of(numbers)
        if all(isinstance(it, Op | Number) for it in row):
            return call.table.apply("select", (condition, *row), site)
        return call.run.join(row, site)

    return call.table.each(single, sides, site)


def fill(call: Call) -> Value:
    """Missing entries are replaced by values that must have the unit of the rest."""
    value = call.first()
    fills = [
        call.take("value", "nan", "other", "fill_value"),
        call.option("posinf"),
        call.option("neginf"),
    ]
    for new in fills:
        if isinstance(value, Columns) and isinstance(new, Columns) and new.layout is Layout.NAMED:
            value = value.like(
                {
                    key: mixed(call.run, it, new.items[key], call.site) if key in new.items else it
                    for key, it in value.items.items()
                }
            )
        elif isinstance(new, Op | Columns | Unknown):
            value = mixed(call.run, value, new, call.at(value, new))
    return kept(call, value)


def substitute(call: Call) -> Value:
    """pandas' `replace`, of a number by another value."""
    value, old, new = call.first(), call.take("to_replace"), call.take("value")
    if new is None or Layout.NAMED in (getattr(it, "layout", None) for it in (old, new)):
        return call.unknown()
    for other in (call.flat(it) for it in (old, new)):
        value = value if isinstance(other, Number) else mixed(call.run, value, other, call.site)
    return kept(call, value)


def masked(call: Call) -> Value:
    call.take("condition")
    return kept(call, call.first())


def limits(call: Call) -> Value:
    """`finfo`."""
    call.take("dtype")
    names = ("eps", "tiny", "smallest_normal", "resolution", "min", "max")
    return Columns(Layout.SEQUENCE, {at: Number(None) for at in range(len(names))}, names=names)


def nothing(call: Call) -> Value:
    call.rest()
    call.all_keywords()
    return NONE


def converted(call: Call) -> Value:
    """Follow pint's and astropy's conversions to a unit that is written as text."""
    value, target = call.first(), call.take("unit", "units", "other")
    text = target.value if isinstance(target, Text) else None
    if isinstance(target, External) and target.name.startswith("astropy.units."):
        text = target.name.rpartition(".")[2]
    try:
        unit = call.draft.registry.unit(text or "?")
    except UnitError:
        return call.unknown()
    if not isinstance(value, Op):
        return call.unknown()
    result = call.draft.op("convert", (value,), call.site, unit.text)
    if call.bare not in ("to", "ito"):
        result.library = ""
    return result


def kept(call: Call, value: Value) -> Value:
    """A copy, which changing the original in place leaves alone."""
    call.run.budget.spend(1)
    if isinstance(value, Columns):
        return value.like({key: kept(call, it) for key, it in value.items.items()})
    if isinstance(value, Number):
        return attrs.evolve(value)
    return call.draft.copy(value, call.site) if isinstance(value, Op) else value


def number(call: Call) -> Value:
    """`float` and `int`."""
    value = call.take() or Number(0.0)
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
        return Number(None)
    result = kept(call, call.flat(value))
    if isinstance(result, Op):
        result.scalar = True
    if isinstance(result, Number):
        return attrs.evolve(result, shape=None)
    return result if isinstance(result, Op | Unknown) or raises([result]) else call.unknown()
