"""The numbers that people convert with."""

import bisect
import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from unitsentinel.ir.values import Factor
from unitsentinel.units.dimension import PER_TIME, TEMPERATURE, Dimension
from unitsentinel.units.factoring import read_scale, scale_of
from unitsentinel.units.registry import Registry
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.unit import Kind, Unit

ROUNDED = 1e-3
"""How far, relatively, a number rounded by hand may be from the conversion that it stands for."""
CYCLES = "cycles"
"""The attribute of the plain constant that `fftfreq` divides by its step."""
TRIGONOMETRY = ("sin", "cos", "tan")
FOLDS = (2, 0.5)
"""The pure numbers that people fold into a conversion."""
QUARTER = 4
"""They fold this one into a divisor only for the area of a circle."""

# The size of each of these quotients is rarely anything but a conversion.
_TELLING = """
    min/s h/s day/s day/min min/ms h/ms day/ms (km/h)/(m/s) deg/rad rpm/(rad/s) arcsec/rad
    arcsec/deg    ft/m ft/cm ft/km in/m in/cm in/mm mi/km mi/m mi/ft nmi/m nmi/km ft^2/m^2 ft^3/m^3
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
"""The sizes, in kelvins, of their degrees."""
LARGEST_CHANGE = 100
"""An offset past this, unlike 32, is no change of temperature that happens to equal one."""
TURNS = {360.0: 2 * math.pi, 180.0: math.pi}
"""The radians in these degrees. Times a share of a period, each holds that pure number."""
PERCENT, DEGREE = read_scale("1/100"), read_scale("1/180*pi")


def is_hertz(unit: Unit | None) -> bool:
    return unit is not None and unit.dimension == PER_TIME and unit.text.endswith("Hz")


def has_pi(scale: Scale) -> bool:
    return any(base == PI for base, _ in scale.powers)


def logarithm(scale: Scale) -> float:
    """Return the natural logarithm of a scale, which may itself be too large for a float."""
    return sum(power * math.log(math.pi if base == PI else base) for base, power in scale.powers)


class _Table:
    """Some scales and their reciprocals, to look up by size."""

    def __init__(self, scales: Sequence[Scale]) -> None:
        self._rows = sorted(
            ((logarithm(way), way) for scale in scales for way in (scale, scale**-1)),
            key=lambda row: row[0],
        )
        self._logs = [log for log, _ in self._rows]

    def near(self, size: float) -> Scale | None:
        log = math.log(size)
        at = bisect.bisect(self._logs, log)
        gap, scale = min(
            ((abs(other - log), scale) for other, scale in self._rows[max(at - 1, 0) : at + 1]),
            key=lambda row: row[0],
        )
        return scale if gap <= ROUNDED else None


class Ratios:
    """The conversions that some units call for: between two of them, or to SI."""

    def __init__(self, units: Iterable[Unit]) -> None:
        alike: dict[Dimension, set[Scale]] = {}
        for unit in sorted(units, key=lambda unit: unit.text)[:_MOST_UNITS]:
            alike.setdefault(unit.dimension, {UNSCALED}).add(unit.scale)
        pairs = (pair for scales in alike.values() for pair in itertools.combinations(scales, 2))
        self._table = _Table([UNSCALED, *(one / other for one, other in pairs)])

    def include(self, factor: Factor) -> bool:
        """Return whether the factor is one of them, with too many digits to be so by chance."""
        scale = self._table.near(factor.size)
        if scale is None or not is_exactly(factor, scale):
            return False
        return all(len(digits(size)) > 2 for size in (factor.size, 1 / factor.size))


@functools.cache
def _tables() -> tuple[_Table, _Table]:
    registry = Registry()
    telling = [registry.unit(text).scale for text in _TELLING.split()]
    return _Table(telling), _Table(list(map(read_scale, _PARTS.split())))


@functools.cache
def ends_of(scale: Scale) -> list[tuple[Unit, Unit]]:
    """Return the pairs of units such that multiplying by the scale converts one to the other."""
    return [pair for pair in _pairs() if pair[0].scale / pair[1].scale == scale]


@functools.cache
def _pairs() -> list[tuple[Unit, Unit]]:
    registry = Registry()
    halves = (re.findall(r"\(.*?\)|[^/]+", text) for text in _TELLING.split())
    units = ([registry.unit(half.strip("()")) for half in pair] for pair in halves)
    return [pair for one, other in units for pair in ((one, other), (other, one))]


def power_of_ten(size: float, tolerance: float = 1e-6) -> int | None:
    power = round(math.log10(size))
    return power if abs(math.log10(size) - power) < tolerance else None


@functools.lru_cache(maxsize=4096)
def telling(size: float) -> Scale | None:
    """Return the conversion that a number is or is rounded from, if it is hardly ever pure.

    3.6 and 0.3048 are such numbers. 2 and 12 are not, since they are as often pure.
    """
    if (power := power_of_ten(size)) is not None:
        return scale_of(Fraction(10)) ** power if abs(power) > 1 else None
    scale = _tables()[0].near(size) if max(size, 1 / size) > 1.1 else None
    # Two digits fall within the rounding by chance, as 6.9 does for psi in kPa.
    is_short = any(len(digits(way)) < 3 for way in (size, 1 / size))
    is_chance = scale and is_short and abs(math.log(size) - logarithm(scale)) > 1e-6
    return None if is_chance else scale


@functools.lru_cache(maxsize=4096)
def familiar(size: float) -> Scale | None:
    """Return the exact value of a conversion, or of a common part of one, such as 12 or π."""
    return telling(size) or _tables()[1].near(size)


def is_exactly(factor: Factor, scale: Scale) -> bool:
    log = logarithm(scale)
    return abs(math.log(factor.size) - log) <= factor.tolerance * (4 + abs(log))


def fold_of(factor: Factor, scale: Scale) -> float | None:
    """Return the pure number, such as 2, that the factor holds beside the conversion."""
    if scale == DEGREE**-1 and factor.size in TURNS:
        return TURNS[factor.size]
    ratio = math.log(factor.size) - logarithm(scale)
    return next((it for it in (*FOLDS, QUARTER) if abs(ratio - math.log(it)) <= ROUNDED), None)


@functools.lru_cache(maxsize=1024)
def offset(number: float) -> tuple[Fraction, Unit] | None:
    """Return the exact offset that a number stands for, and the unit that adding it leads to."""
    if not 17 < abs(number) < 500:
        return None
    for degree, (before, after) in itertools.product(DEGREES, itertools.permutations(ZEROS, 2)):
        added = (before - after) / degree
        if abs(number / added - 1) <= ROUNDED:
            return added, Unit(TEMPERATURE, scale_of(degree), after, Kind.ABSOLUTE)
    return None


def is_rounding(size: float) -> bool:
    """Return whether a number or its reciprocal has the first digits of a conversion."""
    if not (scale := telling(size)):
        return False
    exact = math.exp(logarithm(scale))
    return any(
        has_digits_of(written, wanted) or math.isclose(written, wanted, rel_tol=1e-5)
        for written, wanted in ((size, exact), (1 / size, 1 / exact))
    )


def has_digits_of(written: float, exact: float) -> bool:
    """Return whether a number is the exact one, rounded or cut off at its own last digit."""
    return -0.51 < (exact - written) / _last_place(written) < 1


def digits(size: float) -> str:
    """Return the significant digits of a number, such as "36" for 3600."""
    return f"{size:.14e}".partition("e")[0].replace(".", "").rstrip("0")


def _last_place(size: float) -> float:
    return 10.0 ** (math.floor(math.log10(size)) + 1 - len(digits(size)))


def as_written(size: float) -> Scale:
    simple = Fraction(size).limit_denominator(10**4)
    return scale_of(
        simple if math.isclose(simple, size, rel_tol=1e-15) else Fraction(f"{size:.15g}")
    )


def conversion_groups(factors: Sequence[Factor]) -> Iterator[tuple[int, ...]]:
    """Yield the positions of factors that look like a conversion, alone or as in `pi / 180`."""
    at = 0
    while at < len(factors):
        pair = factors[at : at + 2]
        if telling(pair[0].size):
            yield (at,)
        elif len(pair) == 2 and all(map(_is_part, pair)):
            size = math.prod(1 / factor.size if factor.divides else factor.size for factor in pair)
            if telling(size):
                yield at, at + 1
                at += 1
        at += 1


def _is_part(factor: Factor) -> bool:
    return factor.fixed and bool(familiar(factor.size)) and not telling(factor.size)


def as_code(scale: Scale) -> str:
    """Write a factor as one would in code, with nothing rounded off."""
    whole, rest = scale.split()
    if rest in (((PI, 1),), ((PI, -1),)) and max(whole.numerator, whole.denominator) < 10**6:
        top, bottom = [str(whole.numerator)], [str(whole.denominator)]
        (top if rest[0][1] == 1 else bottom).append("pi")
        above, below = ("*".join(part for part in side if part != "1") for side in (top, bottom))
        if not below:
            return above
        return (above or "1") + (f"/({below})" if "*" in below else f"/{below}")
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


def exact_value(factor: Factor) -> Scale:
    """Return the exact number that the factor seems to stand for."""
    return familiar(factor.size) or as_written(factor.size)
