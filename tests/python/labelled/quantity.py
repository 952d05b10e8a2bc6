"""Numbers that carry their true units through plain Python, and through numpy's object arrays.

A bare factor may be pure or a conversion, and a bare term may be an offset. So a quantity keeps
every reading of its unit that is still possible, and it is a fault when none is left. For example,
`kph / 3.6` is in km/h or in m/s, and `kph * 3.6` can be read in no way as m/s.
"""

import functools
import math
import numbers
import operator
import types
from typing import NamedTuple

import pint

PINT = pint.UnitRegistry()
BASES = ("[length]", "[time]", "[mass]", "[temperature]")
NO_DIMENSION = (0,) * len(BASES)
# Factors and offsets may be written in single precision.
close = functools.partial(math.isclose, rel_tol=1e-6)


class UnitFault(BaseException):
    """Units were mixed. A library's `except Exception` does not catch this."""


class Reading(NamedTuple):
    """A number `x` stands for `(x - offset) * scale` in SI."""

    scale: float
    offset: float = 0.0

    def matches(self, other):
        return close(self.scale, other.scale) and close(self.offset, other.offset, abs_tol=1e-4)


@functools.cache
def parse(unit):
    """Return the dimension and the reading of a unit, as pint defines it."""
    zero, one = (PINT.Quantity(it, unit).to_base_units() for it in (0.0, 1.0))
    scale = one.magnitude - zero.magnitude
    return tuple(one.dimensionality[it] for it in BASES), Reading(scale, -zero.magnitude / scale)


def binary(method):
    """Leave arrays and series to apply an operator to each of their items."""

    def checked(self, other):
        return method(self, other) if isinstance(other, Quantity | numbers.Real) else NotImplemented

    return checked


def comparison(compare):
    @binary
    def method(self, other):
        if not isinstance(other, Quantity):
            return compare(self.number, other)
        self.narrowed(other.dimension, other.readings)
        return compare(self.number, other.number)

    return method


class Quantity:
    def __init__(self, number, dimension, readings):
        self.number, self.dimension, self.readings = number, tuple(dimension), set(readings)
        if not self.readings:
            raise UnitFault("no reading of the bare numbers makes the scales and offsets agree")

    @classmethod
    def of(cls, number, unit):
        dimension, reading = parse(unit)
        return cls(number, dimension, [reading])

    def __repr__(self):
        return f"Quantity({self.number}, {self.dimension}, {self.readings})"

    def with_number(self, number):
        return Quantity(number, self.dimension, self.readings)

    def require_dimension(self, dimension):
        if not all(close(*it, abs_tol=1e-6) for it in zip(self.dimension, dimension, strict=True)):
            raise UnitFault(f"the exponents {self.dimension} of {BASES} meet {dimension}")

    def narrowed(self, dimension, readings):
        self.require_dimension(dimension)
        shared = [it for it in self.readings if any(map(it.matches, readings))]
        return Quantity(self.number, dimension, shared)

    def in_unit(self, unit):
        dimension, reading = parse(unit)
        return self.narrowed(dimension, [reading])

    @binary
    def __add__(self, other):
        if isinstance(other, Quantity):
            self.require_dimension(other.dimension)
            pairs = [(a, b) for a in self.readings for b in other.readings]
            sums = [(a.scale, a.offset + b.offset) for a, b in pairs if close(a.scale, b.scale)]
            return Quantity(self.number + other.number, self.dimension, map(Reading._make, sums))
        shifts = (0, other) if self.dimension == parse("K")[0] else (0,)
        readings = [Reading(it.scale, it.offset + by) for it in self.readings for by in shifts]
        return Quantity(self.number + other, self.dimension, readings)

    @binary
    def __mul__(self, other):
        if isinstance(other, Quantity):
            readings = [
                Reading(a.scale * b.scale, a.offset * other.number + b.offset * self.number)
                for a in self.readings
                for b in other.readings
                if not (a.offset and b.offset)
            ]
            dimension = map(operator.add, self.dimension, other.dimension)
            return Quantity(self.number * other.number, dimension, readings)
        if other == 0 or not math.isfinite(other):
            return self.number * other
        readings = [
            Reading(it.scale / size, it.offset * other if it.offset else 0.0)
            for it in self.readings
            for size in (1, abs(other))
        ]
        return Quantity(self.number * other, self.dimension, readings)

    @binary
    def __pow__(self, power):
        if isinstance(power, Quantity):
            return Quantity.of(pure(self) ** pure(power), "1")
        readings = [Reading(it.scale**power) for it in self.readings if abs(it.offset) < 1e-4]
        return Quantity(
            math.pow(self.number, power), [it * power for it in self.dimension], readings
        )

    __radd__ = __add__
    __rmul__ = __mul__
    __sub__ = binary(lambda self, other: self + -other)
    __rsub__ = binary(lambda self, other: -self + other)
    __truediv__ = binary(lambda self, other: self * (1 / other))
    __rtruediv__ = binary(lambda self, other: self**-1 * other)
    __rpow__ = binary(lambda self, other: Quantity.of(other ** pure(self), "1"))
    __floordiv__ = binary(lambda self, other: math.floor(self / like(other, self)))
    __lt__, __le__, __eq__ = map(comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(comparison, (operator.gt, operator.ge, operator.ne))

    @binary
    def __mod__(self, other):
        other = like(other, self)
        shared = self.narrowed(other.dimension, other.readings)
        return shared.with_number(self.number % other.number)

    def __divmod__(self, other):
        return self // other, self % other

    def __neg__(self):
        return self * -1

    def __abs__(self):
        return self.with_number(abs(self.number))

    def __round__(self, digits=None):
        return self.with_number(round(self.number, digits and int(digits)))

    def __floor__(self):
        return self.with_number(math.floor(self.number))

    def __ceil__(self):
        return self.with_number(math.ceil(self.number))

    def __trunc__(self):
        return self.with_number(math.trunc(self.number))

    def __bool__(self):
        return bool(self.number)

    def __hash__(self):
        return hash(self.number)

    def __format__(self, spec):
        return format(self.number, spec)

    def __float__(self):
        raise TypeError("A plain number would lose the unit.")

    __int__ = __float__

    def __index__(self):
        if not isinstance(self.number, int):
            raise TypeError("An index must be whole.")
        return pure(self)

    def __getattr__(self, name):
        """Give numpy the methods that its functions call on objects, such as `sqrt`."""
        function = FUNCTIONS.get(NUMPY_NAMES.get(name, name.replace("arc", "a")))
        if function is None:
            raise AttributeError(name)
        return functools.partial(function, self)


def like(value, model):
    return value if isinstance(value, Quantity) else model.with_number(value)


def pure(value, unit="1"):
    return value.in_unit(unit).number if isinstance(value, Quantity) else value


def between(source, function, target):
    """Return a function that takes numbers in one unit, and gives a quantity in another."""
    return lambda *values: Quantity.of(function(*(pure(it, source) for it in values)), target)


def hypot(*sides):
    return sum(it * it for it in sides) ** 0.5


NUMPY_NAMES = {"deg2rad": "radians", "rad2deg": "degrees", "rint": "round"}
TRANSCENDENTAL = ["sin", "cos", "tan", "asin", "acos", "atan", "tanh", "exp", "log", "log10", "erf"]
FUNCTIONS = {name: between("1", getattr(math, name), "1") for name in TRANSCENDENTAL} | {
    "radians": between("deg", math.radians, "rad"),
    "degrees": between("rad", math.degrees, "deg"),
    "atan2": lambda y, x: Quantity.of(math.atan(pure(y / x)), "rad"),
    "sqrt": lambda it: it**0.5,
    "cbrt": lambda it: it ** (1 / 3),
    "conjugate": lambda it: it,
    "dist": lambda a, b: hypot(*map(operator.sub, a, b)),
    "copysign": lambda size, sign: abs(size) if sign >= 0 else -abs(size),
    "hypot": hypot,
    "pow": pow,
    "fabs": abs,
    "round": round,
    "fmod": operator.mod,
}


def dispatched(name):
    """Return the function of `math` with that name, extended to take quantities."""

    def function(*values):
        is_plain = all(isinstance(it, numbers.Real) for it in values)
        return (getattr(math, name) if is_plain else FUNCTIONS[name])(*values)

    return function


MATH = types.SimpleNamespace(
    **vars(math) | {name: dispatched(name) for name in FUNCTIONS if hasattr(math, name)}
)
