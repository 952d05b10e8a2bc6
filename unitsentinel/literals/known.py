"""The numbers that people convert with."""

import bisect
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from unitsentinel.ir.values import Factor
from unitsentinel.units.dimension import Dimension
from unitsentinel.units.factoring import read_scale, scale_of
from unitsentinel.units.registry import Registry
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.unit import Unit

ROUNDED = 1e-3
"""How far, relatively, a number rounded by hand may be from the conversion that it stands for."""

# The size of each of these quotients is rarely anything but a conversion.
_TELLING = """
    min/s h/s day/s day/min min/ms h/ms day/ms (km/h)/(m/s) deg/rad rpm/(rad/s) arcsec/rad
    ft/m ft/cm ft/km in/m in/cm in/mm mi/km mi/m mi/ft nmi/m nmi/km ft^2/m^2 ft^3/m^3
    knot/(m/s) mph/(m/s) knot/mph lb/kg lb/g oz/g lbf/N gallon/L delta_degF/delta_K
    psi/Pa psi/kPa psi/bar atm/Pa atm/kPa atm/hPa mmHg/Pa inHg/hPa
    cal/J kcal/J Btu/J hp/W hp/kW eV/J
"""
# These are often one part of a conversion, and as often pure.
_PARTS = "2 5 9 10 12 24 180 360 pi 2*pi 1/2*pi 196133/20000"
_MOST_UNITS = 64
_ABSOLUTE_ZERO_F = Fraction("459.67")

ZEROS = (Fraction(0), Fraction("273.15"), _ABSOLUTE_ZERO_F * Fraction(5, 9))
"""The offsets, in kelvins, of the named temperature scales."""
DEGREES = (Fraction(1), Fraction(5, 9))


def logarithm(scale: Scale) -> float:
    return sum(power * math.log(math.pi if base == PI else base) for base, power in scale.powers)


class _Table:
    def __init__(self, scales: Sequence[Scale]) -> None:
        self._rows = sorted(
            ((logarithm(it), it) for scale in scales for it in (scale, scale**-1)),
            key=lambda row: row[0],
        )
        self._logs = [log for log, _ in self._rows]

    def near(self, size: float) -> Scale | None:
        log = math.log(size)
        at = bisect.bisect(self._logs, log)
        gap, scale = min(
            ((abs(it - log), scale) for it, scale in self._rows[max(at - 1, 0) : at + 1]),
            key=lambda row: row[0],
        )
        return scale if gap <= ROUNDED else None


class Ratios:
    """The conversions that some units call for: between two of them, or to SI."""

    def __init__(self, units: Iterable[Unit]) -> None:
        alike: dict[Dimension, set[Scale]] = {}
        for unit in sorted(units, key=lambda it: it.text)[:_MOST_UNITS]:
            alike.setdefault(unit.dimension, {UNSCALED}).add(unit.scale)
        pairs = (it for scales in alike.values() for it in itertools.combinations(scales, 2))
        self._table = _Table([UNSCALED, *(one / other for one, other in pairs)])

    def include(self, factor: Factor) -> bool:
        """Whether it is one of them, and has too many digits to be so by chance."""
        scale = self._table.near(factor.size)
        if scale is None or not is_exactly(factor, scale):
            return False
        return all(len(digits(it)) > 2 for it in (factor.size, 1 / factor.size))


@functools.cache
def _tables() -> tuple[_Table, _Table]:
    registry = Registry()
    telling = [registry.unit(text).scale for text in _TELLING.split()]
    return _Table(telling), _Table(list(map(read_scale, _PARTS.split())))


def power_of_ten(size: float, tolerance: float = 1e-6) -> int | None:
    power = round(math.log10(size))
    return power if abs(math.log10(size) - power) < tolerance else None


@functools.lru_cache(maxsize=4096)
def telling(size: float) -> Scale | None:
    """The conversion that this number is, or is rounded from, if it is hardly ever pure."""
    if (power := power_of_ten(size)) is not None:
        return scale_of(Fraction(10)) ** power if abs(power) > 1 else None
    scale = _tables()[0].near(size) if max(size, 1 / size) > 1.1 else None
    # Two digits fall within the rounding by chance, as 6.9 does for psi in kPa.
    is_short = any(len(digits(it)) < 3 for it in (size, 1 / size))
    is_chance = scale and is_short and abs(math.log(size) - logarithm(scale)) > 1e-6
    return None if is_chance else scale


@functools.lru_cache(maxsize=4096)
def familiar(size: float) -> Scale | None:
    """Likewise, for any number that conversions are commonly made of."""
    return telling(size) or _tables()[1].near(size)


def is_exactly(factor: Factor, scale: Scale) -> bool:
    log = logarithm(scale)
    return abs(math.log(factor.size) - log) <= factor.tolerance * (4 + abs(log))


def is_rounding(size: float) -> bool:
    """Whether it, or its reciprocal, has the first digits of a conversion, rounded or cut."""
    if not (scale := telling(size)):
        return False
    exact = math.exp(logarithm(scale))
    return any(
        -0.51 < (wanted - found) / _last_place(found) < 1
        or math.isclose(found, wanted, rel_tol=1e-5)
        for found, wanted in ((size, exact), (1 / size, 1 / exact))
    )


def digits(size: float) -> str:
    return f"{size:.14e}".partition("e")[0].replace(".", "").rstrip("0")


def _last_place(size: float) -> float:
    return 10.0 ** (math.floor(math.log10(size)) + 1 - len(digits(size)))


def as_written(size: float) -> Scale:
    simple = Fraction(size).limit_denominator(10**4)
    return scale_of(
        simple if math.isclose(simple, size, rel_tol=1e-15) else Fraction(f"{size:.15g}")
    )


def tellers(factors: Sequence[Factor]) -> Iterator[tuple[int, ...]]:
    """Which factors of one product are a conversion: alone, or beside the next as in `pi / 180`."""
    at = 0
    while at < len(factors):
        pair = factors[at : at + 2]
        if telling(pair[0].size):
            yield (at,)
        elif len(pair) == 2 and all(map(_is_part, pair)):
            size = math.prod(1 / it.size if it.divides else it.size for it in pair)
            if telling(size):
                yield at, at + 1
                at += 1
        at += 1


def _is_part(factor: Factor) -> bool:
    return factor.fixed and bool(familiar(factor.size)) and not telling(factor.size)


def shown(scale: Scale) -> str:
    """A factor as one would write it in code, with nothing rounded off."""
    whole, rest = scale.split()
    if rest in (((PI, 1),), ((PI, -1),)) and max(whole.numerator, whole.denominator) < 10**6:
        top, bottom = [whole.numerator], [whole.denominator]
        (top if rest[0][1] == 1 else bottom).append("pi")  # type: ignore[arg-type]
        above, below = ("*".join(str(it) for it in side if it != 1) for side in (top, bottom))
        return (above or "1") + (f"/({below})" if "*" in below else f"/{below}" * bool(below))
    log = logarithm(scale)
    if abs(log) > 700:
        return str(scale)
    if not rest:
        for prefix, size in (("", whole), ("1/", 1 / whole)):
            if Fraction(text := f"{float(size):.15g}") == size:
                return prefix + text
        if len(str(whole)) < 16:
            return str(whole)
    return repr(float(scale))


def look(factor: Factor) -> Scale:
    """The exact number that the factor seems to stand for."""
    return familiar(factor.size) or as_written(factor.size)
