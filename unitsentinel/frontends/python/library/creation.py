"""Rules for functions that make new arrays: constant, evenly spaced or random."""

from unitsentinel.frontends.python.declarations.specs import Layout
from unitsentinel.frontends.python.domain.values import (
    NONE,
    Columns,
    Value,
    integer,
    key_of,
    sequence,
    some,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import kept
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics.arrays import as_array, as_each_row, is_vector
from unitsentinel.frontends.python.semantics.counts import has_measure, is_product, require_count
from unitsentinel.frontends.python.semantics.iteration import MOST_UNROLLED
from unitsentinel.ir.values import Nature, Number, Op
from unitsentinel.literals.geometry import is_in_radians

_LONGEST_STATE = 9
"""A state vector has up to this many entries, which may each have their own unit."""


def blank(call: Call, value: Value, shape: Value | None) -> Value:
    """Return an array filled with a value. A bare number keeps the shape, for later stores."""
    if not isinstance(value, Number):
        has_rows = isinstance(shape, Columns) and len(shape.items) > 1
        array = as_array(value, call.site)
        return _many(call, call.array(as_each_row(array)) if has_rows else array)
    sizes = shape.items.values() if isinstance(shape, Columns) else [shape]
    return Number(value.value, value.factors, shape=tuple(map(integer, sizes)))


def _many(call: Call, value: Value) -> Value:
    """Return an array that is filled with a value, which may be a single number."""
    result = kept(call, value)
    if isinstance(result, Op):
        result.scalar = False
    return result


def _is_of_integers(call: Call) -> bool:
    kind = call.keywords.get("dtype")
    name = kind.name if isinstance(kind, External) else key_of(kind)
    return "int" in str(name).rpartition(".")[2]


def filled(number: float | None) -> Rule:
    """Return the rule for an array filled with this number, or if None, with an argument."""

    def rule(call: Call) -> Value:
        if call.is_method:
            call.take()
        shape = call.take("shape", "size", "a", "input")
        if call.name.endswith("_like"):
            call.disregard(shape)
        value = (call.take("fill_value") or call.unknown()) if number is None else Number(number)
        rest = call.rest()
        if isinstance(value, Number) and integer(value) is None and _is_of_integers(call):
            return call.unknown()  # The number is cut to a whole one, so it converts nothing.
        if call.name.endswith("_like"):
            if isinstance(value, Columns):
                return blank(call, value, None)
            if (
                isinstance(shape, Columns)
                and shape.layout is not Layout.SEQUENCE
                and "shape" not in call.keywords
            ):
                return shape.like({key: kept(call, value) for key in shape.items})
            shape = None
        elif rest and all(isinstance(it, Number | Op) for it in rest):
            shape = sequence([shape or NONE, *rest])
        return blank(call, value, shape)

    return rule


def any_number(call: Call) -> Value:
    if call.name.endswith("_like"):
        call.first()
    size, number = (
        integer(call.args[0]) if len(call.args) == 1 else None,
        Number(None, nature=Nature.SIZE_ONE),
    )
    call.skip()
    if call.bare in ("eye", "identity") and size and size <= _LONGEST_STATE and not call.keywords:
        number = Number(None, shape=(size, size))
        call.run.identities.add(number)
    elif call.bare in ("random", "rand"):
        call.run.chances.add(number)
    return number


def spaced(*ends: str) -> Rule:
    """Return the rule for values between a start and a stop. `ends` names the parameters."""

    def rule(call: Call) -> Value:
        start, stop = call.take(ends[0]), call.take(ends[1], "end")
        step = call.take("step") if ends[2:] else None
        if call.bare == "linspace" and call.args[2:]:
            return call.unknown()
        call.skip()
        bounds = integer(start or Number(0.0)), integer(stop or Number(1.0))
        if call.bare == "uniform" and bounds == (0, 1):
            call.run.chances.add(chance := Number(None, nature=Nature.SIZE_ONE))
            return chance
        if call.bare == "geomspace":
            call.require_true_zero(start)
        if ends[2:] and stop is None and is_product(start):
            require_count(call.run, start, call.at(start))
        result = call.apply("equate", [start or Number(0.0), stop or Number(0.0)])
        if step is not None:
            result = call.binary("add", result, step)
        elif call.bare == "arange" and stop is not None and has_measure(result):
            result = call.binary("add", result, Number(None, nature=Nature.STEPS))
        if call.bare in ("linspace", "geomspace") and is_vector(result):
            return call.unknown() if "axis" in call.keywords else call.array(as_each_row(result))
        if not isinstance(result, Number):
            return _many(call, result)
        last = stop or start
        if not isinstance(last, Number):
            return Number(None)
        is_by_one = bool(ends[2:]) and (step is None or integer(step) in (1, -1))
        nature = Nature.STEPS if is_by_one else Nature.GRID
        return Number(
            None, end=last.value, nature=Nature.RADIANS if is_in_radians(last) else nature
        )

    return rule


def counted(call: Call) -> Value:
    """Follow `range`. A short one gives its very numbers, since they may pick columns."""
    ends = [it for it in map(integer, call.args) if it is not None and abs(it) <= MOST_UNROLLED]
    if (
        0 < len(ends) == len(call.args) < 4
        and ends[2:] != [0]
        and 0 < len(range(*ends)) <= _LONGEST_STATE
    ):
        call.skip()
        return sequence(Number(float(it)) for it in range(*ends))
    for end in filter(is_product, call.args if len(call.args) == 2 else ()):
        require_count(call.run, end, call.at(end))
    return some(spaced("start", "stop", "step")(call))


def normal(call: Call) -> Value:
    centre, spread = call.take("loc", "mean", "mu"), call.take("scale", "std", "sigma")
    call.skip()
    result = call.binary("add", centre or Number(0.0), spread or Number(0.0))
    if not isinstance(result, Number):
        return result
    is_standard = result.value in (0, 1) and integer(centre or Number(0.0)) == 0
    return Number(None, nature=Nature.SIZE_ONE if is_standard else None)
