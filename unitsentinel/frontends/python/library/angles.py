"""Rules for functions that convert, measure or unwrap angles."""

import itertools

from unitsentinel.diagnostics import messages
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import (
    Columns,
    Value,
    integer,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.elementwise import needs_one
from unitsentinel.ir.origins import behind
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.lints.rates import names_angle
from unitsentinel.literals import known
from unitsentinel.literals.geometry import is_in_radians
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import PI

TO_RADIANS, TO_DEGREES = "1/180*pi", "180*pi^(-1)"
_ARITHMETIC = ("identity", "negate", "scale", "multiply", "divide", "power", "add", "subtract")
_MOST_PARTS = 64


def angle(factor: str, unit: str) -> Rule:
    """Return the rule that converts an angle by `factor`. A bare number gets the unit `unit`."""

    def rule(call: Call) -> Value:
        def single(value: Value) -> Value:
            if unit == "rad" and isinstance(value, Number) and is_in_radians(value):
                # It is read as degrees here, which a lint then warns of.
                degrees = call.draft.registry.unit("deg")
                value = call.draft.declared(value, degrees, f"{call.bare}(x)", call.site)
            if isinstance(value, Number) and value.value == 1:
                return Number.of(
                    float(read_scale(factor)), call.site
                )  # It is the conversion itself.
            if isinstance(value, Number):
                return call.draft.constant(
                    f"{unit} of {value}", call.draft.registry.unit(unit), call.site
                )
            if unit == "rad" and isinstance(value, Op) and _is_written_in_degrees(value):
                note = messages.TAKEN_AS_DEGREES(call=call.site.text())
                plain = call.draft.op("function", (value,), call.site, call.bare)
                return call.draft.assumed(call.draft.registry.unit(unit), note, call.site, plain)
            call.require_true_zero(value)
            return call.table.apply("rescale", (value,), call.site, factor)

        return call.table.each(single, [call.first()], call.site)

    return rule


def _is_written_in_degrees(op: Op) -> bool:
    """Return whether only the literals in a product can make it an angle.

    That is so in `23.45 * sin(x)` and `360 / 365 * day`, where the literals are in degrees.
    """
    pending, sizes = [op], list[float]()
    for part in itertools.islice(pending, _MOST_PARTS):
        if part.unit and part.unit.text != "1":
            return False
        if part.number:
            sizes += [it.size for it in part.number.factors]
        elif part.factor:
            sizes.append(part.factor.size)
        if part.operation in _ARITHMETIC and not part.unit:
            pending += part.operands
        elif not (part.number or part.attribute in known.TRIGONOMETRY or part.unit):
            return False
    familiar_scales = filter(None, map(known.familiar, sizes))
    has_pi = any(PI in dict(it.powers) for it in familiar_scales)
    return len(pending) <= _MOST_PARTS and not has_pi and not set(sizes) <= {2, 0.5}


def phase(call: Call) -> Value:
    value, in_degrees = call.first("z"), call.take("deg") or Number(0.0)
    if (flag := integer(in_degrees)) is None:
        return call.unknown()
    result = call.apply("atan2", [value, value])
    result = result if isinstance(result, Op | Columns) else call.plain()
    return call.apply("rescale", [result], TO_DEGREES) if flag else result


def sinc(call: Call) -> Value:
    """Follow `sinc`, which is sin(πx)/(πx), so that an angle must be divided by π first."""
    ops = behind(it for it in call.args[:1] if isinstance(it, Op))
    scales = filter(None, (known.familiar(it.factor.size) for it in ops if it.factor))
    has_angle = any(it.unit and names_angle(it.unit) for it in ops)
    if has_angle and not any(PI in dict(it.powers) for it in scales):
        call.run.count(Unknown(Reason.HALF_TURNS, call.site))
    return needs_one(call)


def unwrap(call: Call) -> Value:
    if (period := call.option("period")) is None:
        return needs_one(call)
    call.require_true_zero(period)
    return call.apply("equate", [call.first("p"), period])
