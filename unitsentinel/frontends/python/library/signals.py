"""Rules for scipy's filters, peaks and interpolators."""

from unitsentinel.frontends.python.domain.values import Partial, Value, sequence
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.modules.scopes import External
from unitsentinel.frontends.python.semantics import operators
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.ir.values import Number, Op, Unknown


def design(call: Call) -> Value:
    """Follow a filter's design. Its cut-off is in the unit of `fs`, or without `fs` is plain."""
    require_count(call.run, call.take("N", "numtaps"), call.site)
    given, rate = call.take("Wn", "cutoff"), call.option("fs")
    if given is None:
        return call.unknown()
    cutoff = call.flat(given)
    call.take("btype")
    call.option("output")
    call.option("pass_zero")
    if isinstance(analog := call.keywords.get("analog"), Number) and not analog.value:
        call.option("analog")
    if rate is not None:
        operators.compared(call.run, cutoff, rate, "<", call.at(given, rate))
    elif isinstance(cutoff, Op | Unknown) and "analog" not in call.keywords:
        call.apply("function", [call.draft.term(cutoff, call.site)], call.bare)
    return Number(None)


def filtering(*coefficients: str) -> Rule:
    """Return the rule for a filter. If its coefficients are plain, the signal keeps its unit."""

    def rule(call: Call) -> Value:
        given = [call.flat(call.take(it)) for it in coefficients]
        value = call.first()
        return call.unknown() if any(map(has_measure, given)) else call.apply("mean", [value])

    return rule


def smoothing(*widths: str) -> Rule:
    """Return the rule for a moving window. `widths` names the parameters that count samples."""

    def rule(call: Call) -> Value:
        value = call.first()
        for width in map(call.take, widths):
            require_count(call.run, width, call.at(width))
        return call.apply("mean", [value])

    return rule


def peaks(call: Call) -> Value:
    value, height = call.first(), call.take("height")
    change = call.apply("diff", [value])
    pairs = [(value, height), *((change, call.option(it)) for it in ("threshold", "prominence"))]
    for measured, limit in pairs:
        bound = call.flat(limit)
        operators.compared(call.run, measured, bound, "<", call.at(measured, limit))
    for width in map(call.option, ("distance", "width", "wlen")):
        require_count(call.run, width, call.at(width))
    return sequence([call.plain(), call.unknown()])


def interpolator(call: Call) -> Value:
    """Follow a class such as `interp1d`, whose instances act as `numpy.interp` does."""
    points = {"xp": call.first("x"), "fp": call.first("y")}
    for harmless in ("bounds_error", "assume_sorted", "extrapolate"):
        call.option(harmless)
    if isinstance(fill := call.option("fill_value"), Op):
        points["left"] = fill
    return Partial(External("numpy.interp"), (), points)


def standardised(call: Call) -> Value:
    """Follow `zscore`, which divides a difference by a spread in the same unit."""
    change = call.apply("diff", [call.first()])
    return call.binary("divide", change, change)
