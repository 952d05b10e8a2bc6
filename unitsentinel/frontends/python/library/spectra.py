"""The rule for scipy's estimates of a spectrum, such as `welch`."""

from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.frontends.python.domain.values import Text, Value, integer, key_of, sequence
from unitsentinel.frontends.python.library.call import Call
from unitsentinel.frontends.python.semantics.counts import require_count
from unitsentinel.ir.origins import may_have_unit
from unitsentinel.ir.values import Number, Op, Unknown
from unitsentinel.literals.known import CYCLES

_SEGMENTS = "fs window nperseg noverlap nfft detrend"
_PARAMETERS = {
    "periodogram": "x fs window nfft detrend return_onesided scaling axis",
    "welch": f"x {_SEGMENTS} return_onesided scaling axis average",
    "csd": f"x y {_SEGMENTS} return_onesided scaling axis average",
    "coherence": f"x y {_SEGMENTS} axis",
    "spectrogram": f"x {_SEGMENTS} return_onesided scaling axis mode",
}
NAMES = " ".join(f"scipy.signal.{it}" for it in _PARAMETERS)
_POWERS = {"psd": 1.0, "magnitude": 0.5, "complex": 0.5, "angle": 0.0, "phase": 0.0}
"""What each `mode` gives, as a power of the spectrum."""


def estimate(call: Call) -> Value:
    """A spectrum is in the signal's unit squared, and a density is that over the unit of `fs`."""
    given = {name: it for name in _PARAMETERS[call.bare].split() if (it := call.take(name))}
    for length in (given.pop(it, None) for it in ("nperseg", "noverlap", "nfft")):
        require_count(call.run, length, call.at(length))
    signals = [call.uniform(given.pop(it)) for it in "xy" if it in given]
    rate = _rate(call, given.pop("fs", None))
    scaling = key_of(given.pop("scaling", Text("density")))
    exponent = _POWERS.get(str(key_of(given.pop("mode", Text("psd")))))
    is_known = signals and scaling in ("density", "spectrum") and exponent is not None
    if not (is_known and all(map(call.is_option, given.values()))):
        return call.unknown()
    if key_of(given.get("detrend", Text("constant"))) not in ("constant", "linear"):
        for signal in signals:
            call.require_true_zero(signal)
    swings = [call.apply("diff", [it]) for it in signals]
    power = call.binary("multiply", swings[0], swings[-1])
    if call.bare == "coherence" or not exponent:
        power = call.binary("divide", power, power)
    else:
        power = call.binary("divide", power, rate) if scaling == "density" else power
        power = power if exponent == 1 else call.binary("power", power, Number(exponent))
    cycles = call.draft.constant(CYCLES, call.draft.one, call.site)
    axes = [call.binary("multiply", cycles, rate)]
    if call.bare == "spectrogram":
        axes.append(call.binary("divide", call.plain(), rate))
    return sequence(map(call.array, (*axes, power)))


def _rate(call: Call, given: Value | None) -> Value:
    """Without `fs`, time is counted in samples. A bare number or a count may be in any unit."""
    if given is None or integer(given) == 1:
        return call.plain()
    if isinstance(given, Number) or (isinstance(given, Op) and not may_have_unit(given)):
        return Unknown(Reason.UNDECLARED, call.at(given).part(0) or call.site)
    call.require_true_zero(given)
    return given
