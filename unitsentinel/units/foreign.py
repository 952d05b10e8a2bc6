"""Unit objects of pint, astropy and SymPy.

Each named part is looked up in our registry, and accepted only if the library itself gives it
the same dimension and size. No library is imported unless one of its objects is at hand.
"""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeAlias

from unitsentinel.base.errors import UnitError, quote
from unitsentinel.units.dimension import Rational, plain
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.parsing import broken_limit, parse
from unitsentinel.units.printing import si_text
from unitsentinel.units.product import ONE, Product
from unitsentinel.units.reading import Reader
from unitsentinel.units.scale import MAX_ROOT, PI, Scale
from unitsentinel.units.scanning import MAX_POWER

if TYPE_CHECKING:
    from sympy.physics.units import Quantity

_Foreign: TypeAlias = Any
"""An object of pint or astropy. Neither is a dependency, so their types cannot be named here."""

TOLERANCE = 1e-7
"""Wider than the gap between editions of measured constants, narrower than mmHg against torr."""

# The units that each library reduces the others to, in our words.
_BASE_NAMES = ("meter", "gram", "second", "ampere", "kelvin", "mole", "candela", "radian")
_PINT_ROOTS = {name: name for name in (*_BASE_NAMES, "count", "bit")}
_BASE_SYMBOLS = ("m", "kg", "s", "A", "K", "mol", "cd", "rad")
_ASTROPY_ROOTS = {name: name for name in (*_BASE_SYMBOLS, "bit", "deg_C", "deg_F")} | {
    "ct": "count"
}
_SYMPY_ROOTS = {
    "length": "m",
    "mass": "g",
    "time": "s",
    "current": "A",
    "temperature": "K",
    "amount_of_substance": "mol",
    "luminous_intensity": "cd",
    "information": "bit",
    "angle": "rad",
}


def foreign_product(thing: object, reader: Reader) -> Product:
    """The product that another library's unit stands for."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    for library, translate in (("pint", _pint), ("astropy", _astropy), ("sympy", _sympy)):
        if library in libraries:
            try:
                return _checked(translate(thing, reader))
            except UnitError as error:
                raise UnitError(f"cannot use {library}'s {quote(thing)}: {error}") from None
    raise UnitError(
        f"a unit is text, or a unit of pint, astropy or SymPy, not a {quote(type(thing).__name__)}"
    )


def _checked(product: Product) -> Product:
    if cause := broken_limit(product.unit()):
        raise UnitError(cause)
    sole = product.sole_atom
    if sole and sole.unit.offset and product.factor.powers:
        raise UnitError(f"a multiple of {sole.symbol} could be a temperature or a difference")
    return product


def _pint(unit: _Foreign, reader: Reader) -> Product:
    if hasattr(unit, "magnitude") or not hasattr(unit, "_units"):
        raise UnitError("it is not a unit; of a quantity, pass `.units`")
    product = ONE
    for name, power in unit._units.items():
        try:
            zero, one = (unit._REGISTRY.Quantity(n, name).to_root_units() for n in (0, 1))
            size, offset = float(one.magnitude - zero.magnitude), float(zero.magnitude)
        except (ArithmeticError, AttributeError, TypeError, ValueError):
            raise UnitError(f"pint gives {quote(name)} no size") from None
        roots = _roots(name, one._units.items(), _PINT_ROOTS, reader)
        product *= _agreed([name], size, roots, offset, reader) ** _exponent(power)
    return product


def _astropy(unit: _Foreign, reader: Reader) -> Product:
    if not hasattr(type(unit), "bases"):
        raise UnitError("it is not a linear unit; of a quantity, pass `.unit`")
    product = _float_factor(unit.scale)
    for base, power in zip(unit.bases, unit.powers, strict=True):
        try:
            reduced = base.decompose()
        except (TypeError, ValueError):
            raise UnitError(f"astropy gives {quote(base.name)} no size") from None
        parts = zip((root.name for root in reduced.bases), reduced.powers, strict=True)
        roots = _roots(base.name, parts, _ASTROPY_ROOTS, reader)
        names = [*base.long_names, *base.names]
        offset = float(roots.unit().offset)
        product *= _agreed(names, reduced.scale, roots, offset, reader) ** _exponent(power)
    return product


def _sympy(expression: object, reader: Reader) -> Product:
    import sympy
    from sympy.physics.units import Quantity
    from sympy.physics.units.prefixes import Prefix

    if isinstance(expression, Quantity):
        return _sympy_quantity(expression, reader)
    if isinstance(expression, Prefix):
        return _sympy(expression.scale_factor, reader)
    if isinstance(expression, sympy.Mul):
        return math.prod((_sympy(part, reader) for part in expression.args), start=ONE)
    if isinstance(expression, sympy.Pow) and expression.exp.is_Number:
        return _sympy(expression.base, reader) ** _exponent(expression.exp)
    if isinstance(expression, sympy.Rational):
        return Product(factor=scale_of(Fraction(expression.p, expression.q)))
    if isinstance(expression, sympy.Float):
        return _float_factor(float(expression))
    if expression is sympy.pi:
        return Product(factor=Scale(((PI, 1),)))
    raise UnitError(f"{quote(expression)} is not a product of units and numbers")


def _sympy_quantity(quantity: "Quantity", reader: Reader) -> Product:
    from sympy.physics.units.systems.si import SI

    name = str(quantity.name)
    try:
        size = float(SI.get_quantity_scale_factor(quantity))
        dimension = SI.get_quantity_dimension(quantity)
        powers = SI.get_dimension_system().get_dimensional_dependencies(dimension)
    except (TypeError, ValueError):
        raise UnitError(f"SymPy gives {quote(name)} no size") from None
    parts = ((str(base.name), power) for base, power in powers.items())
    return _agreed([name], size, _roots(name, parts, _SYMPY_ROOTS, reader), 0, reader)


def _roots(
    name: str, parts: Iterable[tuple[str, SupportsFloat]], known: Mapping[str, str], reader: Reader
) -> Product:
    product = ONE
    for root, power in parts:
        if root not in known:
            raise UnitError(f"{quote(name)} does not reduce to SI units")
        product *= reader.product(known[root]) ** _exponent(power)
    return product


def _agreed(
    names: list[str], size: float, roots: Product, offset: float, reader: Reader
) -> Product:
    """Our reading of the first of the names that means `size` times `roots`, plus `offset`."""
    theirs = roots.unit()
    size *= float(theirs.scale)
    causes = []
    for name in names:
        try:
            product = parse(name, reader.lexicon, as_typed_only=True)
        except UnitError as error:
            causes.append(str(error))
            continue
        ours = product.unit()
        if (
            ours.dimension == theirs.dimension
            and math.isclose(float(ours.scale), size, rel_tol=TOLERANCE)
            and math.isclose(ours.offset, offset, rel_tol=TOLERANCE)
        ):
            return product
        causes.append(
            f"{quote(name)} is {si_text(ours)} here, and has another meaning there;"
            " write the unit that you mean as text"
        )
    raise UnitError(causes[0])


def _exponent(power: SupportsFloat) -> Rational:
    size = float(power)
    if abs(size) <= MAX_POWER:
        exact = Fraction(size).limit_denominator(MAX_ROOT)
        if math.isclose(exact, size, rel_tol=1e-12):
            return plain(exact)
    raise UnitError(f"the exponent {size} is not a small fraction")


def _float_factor(number: complex) -> Product:
    """The short decimal or small fraction that a float was rounded from."""
    if not number.imag and 0 < number.real < math.inf:
        size = float(number.real)
        for exact in (Fraction(f"{size:.11e}"), Fraction(size).limit_denominator(10_000)):
            if abs(exact - Fraction(size)) <= Fraction(size) / 10**15:
                return Product(factor=scale_of(exact))
    raise UnitError(f"the factor {number} is not exact; write the unit as text")
