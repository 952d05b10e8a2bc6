"""What an expression can stand for."""

from __future__ import annotations

import enum
import itertools
import math
import struct
from typing import Any, Protocol, TypeAlias

import attrs

from unitsentinel.base.spans import Place
from unitsentinel.units.unit import Unit

DOUBLE = 2.0**-48
"""How far, relatively, a few operations on float64 may stray. `SINGLE` is that for float32."""
SINGLE = 2.0**-22

births = itertools.count(1)
"""Orders changeable values by when they were made."""


class Site(Protocol):
    """Where something was written."""

    def place(self) -> Place: ...

    def text(self) -> str: ...

    def part(self, index: int) -> Site | None:
        """Where one of its operands was written."""


def declaration(site: Site, name: str, unit: object, value: str) -> str:
    """How to give a unit to the number at a site. A source that is not Python has its own way."""
    own = getattr(site, "declaration", None)
    return str(own(unit)) if own else f'{name}: Annotated[float, "{unit}"] = {value}'


@attrs.frozen
class Factor:
    """One bare number in a product. `size` is its magnitude."""

    size: float
    site: Site
    divides: bool = False
    tolerance: float = DOUBLE
    fixed: bool = True
    """False for one of several that a variable may hold, which cannot be a conversion."""


@attrs.frozen(eq=False)
class Number:
    """A value made only of bare numbers. Each use of it is read by itself."""

    value: float | None
    factors: tuple[Factor, ...] = ()
    tolerance: float = DOUBLE
    options: tuple[Any, ...] = ()
    """With no `value`: the few that it may have, if they are known."""

    @classmethod
    def of(cls, value: float, site: Site, tolerance: float = DOUBLE) -> Number:
        tolerance = SINGLE if _is_widened(value) else tolerance
        matters = math.isfinite(value) and abs(value) not in (0, 1)
        return cls(value, (Factor(abs(value), site, False, tolerance),) * matters, tolerance)

    def named(self, site: Site) -> Number:
        """Under a name it is one number, however it was worked out."""
        if self.value is None or not all(it.fixed for it in self.factors):
            return self
        if len(self.factors) == 1:
            return attrs.evolve(self, factors=(attrs.evolve(self.factors[0], site=site),))
        return Number.of(self.value, site, self.tolerance)

    def __str__(self) -> str:
        if self.value is not None:
            return repr(self.value).removesuffix(".0")
        return " or ".join(str(Number(it)) for it in self.options) or "number"


def _is_widened(value: float) -> bool:
    """Whether it is a float32 written out as a float64, as 273.1499938964844 is."""
    if not 1e-30 < abs(value) < 1e30 or value % 1 == 0 or float(f"{value:.9g}") == value:
        return False
    return bool(struct.unpack("f", struct.pack("f", value))[0] == value)


@attrs.define(eq=False, repr=False)
class Op:
    """A value that has a unit, and how it is computed."""

    serial: int
    operation: str | None
    """That of a graph; or None for an input; or `scale`, which applies `factor`."""
    operands: tuple[Op, ...]
    site: Site
    attribute: Any = None
    unit: Unit | None = None
    name: str | None = None
    optional: bool = False
    """Whether it is left out of the graph unless another op uses it."""
    scalar: bool = False
    """Whether it is known to be one number, which no other name can change in place."""
    is_guard: bool = False
    """Whether it is a comparison that only turns away impossible input."""
    factor: Factor | None = None
    number: Number | None = None
    """For a constant, the bare number behind it."""
    note: str | None = None
    """For an assumption, what to tell the user."""
    weighted: tuple[tuple[Op, float], ...] | None = None
    """The op as a sum of others with literal weights, where it is one."""
    form: tuple[str, tuple[int | str, ...]] = ("float64", ())
    """Its dtype and shape, where the source gives them."""


@attrs.frozen(eq=False)
class Unknown:
    """A value with no rule. It spreads to what is computed from it, and counts once it matters."""

    reason: str
    site: Site
    code: str = "unsupported-operation"


class Layout(enum.Enum):
    LAST = enum.auto()
    """An array with a unit for each position of its last axis."""
    FIRST = enum.auto()
    """Likewise for the first of several axes."""
    LOOSE = enum.auto()
    """Likewise for the first axis, which may be the only one."""
    NAMED = enum.auto()
    """A table or a mapping."""
    SEQUENCE = enum.auto()
    """A tuple or a list."""


REST = ...
"""The key of the entries that have no known position or name."""


@attrs.define(eq=False)
class Columns:
    """Values side by side, by position or by name."""

    layout: Layout
    items: dict[Any, Any]
    has_rows: bool = False
    """Whether it is known to have another axis besides that of the columns."""
    is_open: bool = False
    """Whether a table may have more columns than these, in any order."""
    is_rough: bool = False
    """Whether an entry may stand for several columns, so that positions are not known."""
    names: tuple[str, ...] = ()
    """Attributes that give the entries of a sequence, as in a named tuple."""
    born: int = attrs.Factory(births.__next__)

    @classmethod
    def of(cls, layout: Layout, items: Any, has_rows: bool = False) -> Columns:
        return cls(layout, dict(enumerate(items)), has_rows)

    def like(self, items: dict[Any, Any]) -> Columns:
        return Columns(self.layout, items, self.has_rows, self.is_open, self.is_rough, self.names)

    @property
    def positions(self) -> list[Any] | None:
        """The entries in order, if that is known."""
        known = REST not in self.items and not self.is_open
        return list(self.items.values()) if known else None


Value: TypeAlias = Any
"""A `Op`, `Number`, `Unknown` or `Columns`; None for no value; or an object of the source's."""
