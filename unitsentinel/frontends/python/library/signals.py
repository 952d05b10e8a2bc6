"""Rules for scipy's filters and peaks."""

import math

from unitsentinel.frontends.python.domain.values import (
    Columns,
    Text,
    Value,
    integer,
    key_of,
    sequence,
)
from unitsentinel.frontends.python.library.call import Call, Rule
from unitsentinel.frontends.python.library.reductions import reduced
from unitsentinel.frontends.python.semantics import relations
from unitsentinel.frontends.python.semantics.counts import has_measure, require_count
from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Number, Op, Unknown

_KEEPING, _REMOVING = "a filter that keeps the mean", "a filter that removes the mean"
_BANDS = {
    **dict.fromkeys(("low", "lowpass", "lp", "bandstop", "stop", "bs"), _KEEPING),
    **dict.fromkeys(("high", "highpass", "hp", "band", "bandpass", "bp"), _REMOVING),
}


def design(call: Call) -> Value:
    """Follow a filter's design. Its cut-off is in the unit of `fs`, or without `fs` is plain."""
    require_count(call.run, call.take("N", "numtaps"), call.site)
    given, rate = call.take("Wn", "cutoff"), call.option("fs")
    if given is None:
        return call.unknown()
    cutoff = call.flat(given)
    band = _BANDS.get(str(key_of(call.take("btype") or Text("low"))))
    call.option("output")
    if key_of(call.option("pass_zero") or Text("lowpass")) not in (1, "lowpass", "bandstop"):
        band = None  # A window only damps the mean.
    if isinstance(analog := call.keywords.get("analog"), Number) and not analog.value:
        call.option("analog")
    if rate is not None:
        relations.compared(call.run, cutoff, rate, "<", call.at(given, rate))
    elif isinstance(cutoff, Op | Unknown) and "analog" not in call.keywords:
        call.apply("function", [call.draft.term(cutoff, call.site)], call.bare)
    if band is None:
        return Number(None)
    coefficients = call.draft.constant(band, call.draft.one, call.site)
    coefficients.scalar = False
    return coefficients


def filtering(*coefficients: str) -> Rule:
    """Return the rule for a filter. If its coefficients are plain, the signal keeps its unit."""

    def rule(call: Call) -> Value:
        given = [call.take(it) for it in coefficients]
        value, axis = call.first(), call.take("axis") or Number(-1.0)
        if any(has_measure(call.flat(it)) for it in given):
            return call.unknown()
        band = _band(*given)
        # A filter that runs one way starts from zero, wherever that is on the scale.
        if call.is_shifted(value) and not (band and call.bare.endswith("filtfilt")):
            return call.unknown()
        return reduced(call, "diff" if band == _REMOVING else "mean", value, axis)

    return rule


def _band(*coefficients: Value | None) -> str | None:
    """Return what a filter does to a constant signal, if its design or its numbers show that."""
    first = coefficients[0]
    if isinstance(first, Op):
        return next((it for it in (_KEEPING, _REMOVING) if original(first).attribute == it), None)
    totals = []
    for part in coefficients:
        entries = (part.positions or [part]) if isinstance(part, Columns) else [part]
        known = [it.value for it in entries if isinstance(it, Number) and it.value is not None]
        if len(known) < len(entries):
            return None
        totals.append(math.fsum(known) if all(map(math.isfinite, known)) else math.nan)
    if len(totals) == 2 and math.isclose(*totals):
        return _KEEPING
    return _REMOVING if totals[0] == 0 else None


def smoothing(*widths: str, axis: float | None) -> Rule:
    """Return the rule for a moving window along an axis, or along all if that is None.

    `widths` names the parameters that count samples.
    """

    def rule(call: Call) -> Value:
        value = call.first()
        for width in map(call.take, widths):
            require_count(call.run, width, call.at(width))
        along = call.option("axis", "axes") or (None if axis is None else Number(axis))
        mode = key_of(call.option("mode") or Text("reflect"))
        # Zeros beyond the ends, or the ripple of `decimate`, would not move with the scale's zero.
        if call.is_shifted(value) and (mode in (None, "constant") or call.bare == "decimate"):
            return call.unknown()
        order = integer(call.option("order", "deriv") or Number(0.0))
        if order is None:
            return call.unknown()
        result = reduced(call, "diff" if order else "mean", value, along)
        if step := call.option("delta"):
            result = call.binary("divide", result, call.binary("power", step, Number(order)))
        return result

    return rule


def peaks(call: Call) -> Value:
    value, height = call.flat(call.first()), call.take("height")
    change = call.apply("diff", [value])
    relations.require_agreement(call.run, value, call.site)
    pairs = [(value, height), *((change, call.option(it)) for it in ("threshold", "prominence"))]
    for measured, limit in pairs:
        bound = call.flat(limit)
        relations.compared(call.run, measured, bound, "<", call.at(measured, limit))
    for width in map(call.option, ("distance", "width", "wlen")):
        require_count(call.run, width, call.at(width))
    return sequence([call.plain(), call.unknown()])


def standardised(call: Call) -> Value:
    """Follow `zscore`, which divides a difference by a spread in the same unit."""
    change = reduced(call, "diff", call.first(), call.take("axis") or Number(0.0))
    return call.binary("divide", change, change)
