"""Exact numbers as scales: prime factors, found quickly or not at all."""

import functools
import itertools
import math
import re
from fractions import Fraction

from unitsentinel.base.errors import UnitError
from unitsentinel.units.dimension import Rational
from unitsentinel.units.scale import MAX_BASES, MAX_BITS, PI, Scale

MAX_SIGNIFICANT_DIGITS = 18

# As Miller–Rabin witnesses, these decide every number below 2**64.
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
_STEPS_PER_GCD = 64
# Enough digits for the whole part and the exponents of every bounded scale.
_FRACTION = r"\d{1,1234}(?:/[1-9]\d{0,1233})?"
_FACTOR = re.compile(rf"(pi|{_FRACTION})(?:\^\((-?\d{{1,6}}(?:/[1-9]\d{{0,2}})?)\))?", re.ASCII)


@functools.lru_cache(maxsize=1024)
def scale_of(number: Fraction) -> Scale:
    """The scale that equals a positive number.

    Without their factors of 2 and 5, its numerator and denominator may have 18 digits each.
    """
    if number <= 0:
        raise UnitError("a factor must be positive")
    powers: dict[int, Rational] = dict(_factors(number.numerator))
    powers.update((prime, -power) for prime, power in _factors(number.denominator).items())
    return Scale.of(powers)


@functools.lru_cache(maxsize=1024)
def factor_text(scale: Scale) -> str:
    """The scale's own spelling or, if that has too many digits to factor, its powers of primes."""
    whole = scale.split()[0]
    rests = (_divide_out(it, (2, 5), {}) for it in (whole.numerator, whole.denominator))
    if max(rests) < 10**MAX_SIGNIFICANT_DIGITS and max(whole, 1 / whole) < 10**300:
        return str(scale)
    return "*".join(f"{'pi' if base == PI else base}^({power})" for base, power in scale.powers)


@functools.lru_cache(maxsize=1024)
def read_scale(text: str) -> Scale:
    """The scale whose `factor_text` this is."""
    scale = Scale()
    for part in text.split("*", MAX_BASES):
        if not (match := _FACTOR.fullmatch(part)):
            raise UnitError("expected the form of '5/18' or '1/180*pi'")
        base = Scale(((PI, 1),)) if match[1] == "pi" else scale_of(Fraction(match[1]))
        scale *= base ** Fraction(match[2] or 1)
    if not scale.is_bounded:
        raise UnitError("it is too long to write out")
    if factor_text(scale) != text:
        raise UnitError(f"write it as {factor_text(scale)!r}")
    return scale


def _factors(whole: int) -> dict[int, int]:
    if whole.bit_length() > MAX_BITS:
        raise UnitError(f"a factor may have at most {MAX_BITS} bits")
    powers: dict[int, int] = {}
    whole = _divide_out(whole, (2, 5), powers)
    if whole >= 10**MAX_SIGNIFICANT_DIGITS:
        raise UnitError(f"a factor may have at most {MAX_SIGNIFICANT_DIGITS} significant digits")
    whole = _divide_out(whole, _SMALL_PRIMES, powers)
    pending = [whole] if whole > 1 else []
    while pending:
        part = pending.pop()
        if _is_prime(part):
            powers[part] = powers.get(part, 0) + 1
        else:
            divisor = _divisor(part)
            pending += divisor, part // divisor
    return powers


def _divide_out(whole: int, primes: tuple[int, ...], powers: dict[int, int]) -> int:
    for prime in primes:
        while whole % prime == 0:
            whole //= prime
            powers[prime] = powers.get(prime, 0) + 1
    return whole


def _is_prime(whole: int) -> bool:
    """Miller–Rabin, for a number above 1 that has no small factor."""
    twos = ((whole - 1) & (1 - whole)).bit_length() - 1
    odd = (whole - 1) >> twos
    for witness in _SMALL_PRIMES:
        power = pow(witness, odd, whole)
        if power != 1 and all(pow(power, 1 << i, whole) != whole - 1 for i in range(twos)):
            return False
    return True


def _divisor(composite: int) -> int:
    """A proper divisor. A batch of steps may hold every factor at once: then go singly."""
    divisor = _rho(composite, 1, _STEPS_PER_GCD)
    shifts = itertools.count(1)
    while divisor == composite:
        divisor = _rho(composite, next(shifts), 1)
    return divisor


def _rho(composite: int, shift: int, batch: int) -> int:
    """Pollard's rho with Brent's cycle search: a divisor above 1, perhaps the number itself."""
    runner, stretch = 2, 1
    while True:
        anchor = runner
        for _ in range(stretch):
            product = 1
            for _ in range(batch):
                runner = (runner * runner + shift) % composite
                product = product * (runner - anchor) % composite
            if (divisor := math.gcd(product, composite)) > 1:
                return divisor
        stretch *= 2
