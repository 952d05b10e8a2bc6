"""What the name of a constant says, and constants in a unit like `m/ft` with a wrong value.

The units of `feet * M_PER_FT` fit whatever the value is, so the solver cannot see these.
"""

import contextlib
import math
import re
from collections.abc import Iterator

from unitsentinel.base.errors import UnitError
from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.values import Factor
from unitsentinel.literals import known
from unitsentinel.units.dimension import TIME
from unitsentinel.units.product import Atom, Product
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Unit

_ROUGH = 0.02
"""How far, relatively, a conversion with few digits may be off, as 0.3 is for 0.3048."""
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_CONVERTING = {"conversion", "convert", "conv"}
_FILLERS = {"factor", "a", "an", "one", *_CONVERTING}
_BOUNDS = {"min", "max", "minimum", "maximum", "limit", "threshold", "floor", "tol", "tolerance"}
_BOUNDS |= {"eps", "epsilon"}
_SUBDIVIDING = {"per", "in", "seconds", "secs", "minutes", "mins", "hours", "days", "ms", "millis"}
_HOUR = 3600


def wrong_conversions(draft: Draft) -> Iterator[Finding]:
    """Yield a conflict for each constant that is an inverted or a mistaken conversion."""
    for op in draft.ops:
        unit, value = op.unit, op.number.value if op.number else None
        if not (unit and value and 0 < value < math.inf and _is_quotient(unit)):
            continue
        name = op.name or op.site.text()
        if _is_rounding(value, -known.logarithm(unit.scale)):
            continue
        if _is_inverse(value, unit, name):
            template = messages.INVERTED_CONSTANT
        elif _says_it_converts(name, value, unit, draft.registry):
            template = messages.WRONG_CONSTANT
        else:
            continue
        claim = template(name=name, unit=unit, value=value)
        advice = messages.WRITE(exact=known.as_code(unit.scale**-1))
        yield Finding(codes.WRONG_CONSTANT, claim, op.site.place(), advice=advice, units=(unit,))


def _is_quotient(unit: Unit) -> bool:
    """Return whether it is one unit over another of the same dimension, which `%` is not."""
    return not any(unit.dimension) and bool(unit.scale.powers) and "/" in unit.text


def _is_rounding(value: float, log_of_exact: float) -> bool:
    """Return whether the value or its reciprocal is the exact one, cut to fewer digits."""
    gap = abs(math.log(value) - log_of_exact)
    if not known.ROUNDED < gap <= _ROUGH:
        return gap <= known.ROUNDED
    exact = math.exp(min(log_of_exact, 700))
    return known.has_digits_of(value, exact) or known.has_digits_of(1 / value, 1 / exact)


def _is_inverse(value: float, unit: Unit, name: str) -> bool:
    """A power of ten may be a real ratio too, so it counts only in a variable that is no bound."""
    log = known.logarithm(unit.scale)
    decades = log / math.log(10)
    if not math.isclose(decades, round(decades)):
        return _is_rounding(value, log)
    is_variable = name.isidentifier() or name.rpartition(".")[2].isupper()
    is_variable &= name != "return"
    return is_variable and math.isclose(math.log(value), log) and _BOUNDS.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name.rpartition(".")[2])]


def _says_it_converts(name: str, value: float, unit: Unit, registry: Registry) -> bool:
    """Return whether the name is like `FT_TO_M` or `M_PER_FT`, and unlike `SLOPE_M_PER_KM`.

    A variable such as `mg_per_kg` often holds a real ratio, so "per" counts only in capitals.
    """
    own, declared = name.rpartition(".")[2], _product(unit.text, registry)
    if not own.isidentifier() or declared is None:
        return False
    match [word for word in _words(own) if word not in _FILLERS]:
        case []:
            return not _CONVERTING.isdisjoint(_words(own))
        case [top, "per" | "in", *bottom] if bottom and own.isupper():
            return _are_units([top, *bottom], declared, registry) and not (
                _is_working_time(declared) and math.log(value) < -known.logarithm(unit.scale)
            )
        case words:
            units = [word for word in words if word not in ("to", "2")]
            is_directed = not {"to", "2"}.isdisjoint(words[1:-1])
            return is_directed and _are_units(units, declared, registry)


def is_named_as_conversion(factor: Factor, registry: Registry) -> bool:
    """Return whether a bare number is called like `DAYS_PER_WEEK`, and has about that size."""
    name = factor.site.text().rpartition(".")[2]
    match _words(name) if name.isidentifier() else []:
        case [one, "per" | "to" | "in", other] | [one, "in", "a" | "an", other]:
            with contextlib.suppress(UnitError):
                ratio = registry.unit(f"{one}/{other}")
                gap = abs(known.logarithm(ratio.scale)) - abs(math.log(factor.size))
                return not any(ratio.dimension) and abs(gap) <= _ROUGH
    return False


def is_named_as_count(factor: Factor) -> bool:
    """Return whether a bare number is called like `N_SAMPLES`, and so converts nothing."""
    name = factor.site.text().rpartition(".")[2]
    words = _words(name) if name.isidentifier() else []
    is_count = words[1:] and (words[0] in ("n", "num", "number") or words[-1] == "count")
    return bool(is_count) and factor.size % 1 == 0 and _SUBDIVIDING.isdisjoint(words)


def _are_units(words: list[str], declared: Product, registry: Registry) -> bool:
    """Return whether every word is a unit, and some word is a part of the declared one."""
    products = [product for word in words if (product := _product(word, registry))]
    is_related = any(_atoms(product) <= _atoms(declared) for product in products)
    return len(products) == len(words) and is_related


def _is_working_time(declared: Product) -> bool:
    """Return whether it is like `h/day`, of which a job may take only 8."""
    units = [atom.unit for atom in _atoms(declared)]
    return all(unit.dimension == TIME and float(unit.scale) >= _HOUR for unit in units)


def _atoms(product: Product) -> set[Atom]:
    return {atom for atom, _ in product.terms}


def _product(text: str, registry: Registry) -> Product | None:
    try:
        return registry.reader.product(text)
    except UnitError:
        return None
