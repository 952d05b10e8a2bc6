"""The operands of the IR: operations, bare numbers, and values with no rule."""

from __future__ import annotations

import enum
import math
import struct
from typing import NamedTuple, Protocol, TypeAlias

import attrs

from unitsentinel.base.spans import Place
from unitsentinel.diagnostics.codes import Code
from unitsentinel.diagnostics.messages import Message
from unitsentinel.diagnostics.reasons import Reason
from unitsentinel.units.unit import Unit

DOUBLE = 2.0**-48
"""How far, relatively, a few operations on float64 may stray. `SINGLE` is that for float32."""
SINGLE = 2.0**-22
_SMALLEST = 1e-300
"""A smaller number converts nothing, and a product with it may round to zero."""

Attribute: TypeAlias = str | tuple[str, ...] | None
"""The content of an operation's one attribute, such as the exponent of `power`."""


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


class Nature(enum.Enum):
    """What the way in which a bare number was computed says of its unit."""

    COUNT = enum.auto()
    """It goes up by one for each round or entry. Its `factors` may then scale it."""
    STEPS = enum.auto()
    """It is any of some whole numbers in a row, as `range(100)` gives."""
    GRID = enum.auto()
    """It is any point of a grid or a search, such as `linspace(0, 10)`."""
    SIZE_ONE = enum.auto()
    """It is a sine or a standard random number, which people multiply by an amplitude."""
    RADIANS = enum.auto()
    """It is the result of `asin` or its like, or a point of a grid that ends at π or 2π."""


@attrs.frozen(eq=False)
class Number:
    """A value made only of bare numbers. Each use of it is read by itself."""

    value: float | None
    factors: tuple[Factor, ...] = ()
    tolerance: float = DOUBLE
    options: tuple[float, ...] = ()
    """With no `value`: the few that it may have, if they are known."""
    shape: tuple[int | None, ...] | None = None
    """The sizes of an array such as `zeros((n, 3))`, which may yet be filled column by column."""
    end: float | None = None
    """For any number of a range: where the range ends."""
    name: str | None = None
    """The global that it was read from, so that all uses of one threshold can be compared."""
    may_be_none: bool = False
    """Whether another branch gives None in its place, so that no test on it can be decided."""
    nature: Nature | None = None
    member_of: str = ""
    """The plain `Enum` whose member it stands for. As a key, that is not the same as its value."""
    step_of: tuple[Factor, ...] = ()
    """For the difference of two entries of a table: the table's numbers."""
    per_step_of: tuple[Factor, ...] = ()
    """The same for a number that is divided by such a difference, as a slope is."""

    @classmethod
    def of(cls, value: float, site: Site, tolerance: float = DOUBLE) -> Number:
        tolerance = SINGLE if _is_widened(value) else tolerance
        matters = _SMALLEST < abs(value) < math.inf and abs(value) != 1
        return cls(value, (Factor(abs(value), site, False, tolerance),) * matters, tolerance)

    @property
    def is_count(self) -> bool:
        return self.nature is Nature.COUNT and not self.factors

    @property
    def is_grid(self) -> bool:
        """Whether it varies in a way that times and positions do, so that it may be one."""
        return not (self.is_count or self.nature in (None, Nature.SIZE_ONE))

    def named(self, site: Site) -> Number:
        """Return it as a single factor written at `site`, however it was worked out."""
        if self.value is None or not all(it.fixed for it in self.factors):
            return self
        if len(self.factors) == 1:
            return attrs.evolve(self, factors=(attrs.evolve(self.factors[0], site=site),))
        return attrs.evolve(self, factors=Number.of(self.value, site, self.tolerance).factors)

    def __str__(self) -> str:
        if self.value is not None:
            return repr(self.value).removesuffix(".0")
        return " or ".join(str(Number(it)) for it in self.options) or "number"


def _is_widened(value: float) -> bool:
    """Whether it is a float32 written out as a float64, as 273.1499938964844 is."""
    if not 1e-30 < abs(value) < 1e30 or value % 1 == 0 or float(f"{value:.9g}") == value:
        return False
    return bool(struct.unpack("f", struct.pack("f", value))[0] == value)


@attrs.frozen(eq=False)
class Unknown:
    """A value with no rule. It spreads to what is computed from it, and counts once it matters."""

    reason: Reason
    site: Site
    subject: str = ""
    beside: Op | None = None
    """What its unit must be, if it was added to a quantity or stands in place of one."""
    is_changed: bool = False
    """Whether arithmetic may have left it in another unit than the data that it came from."""
    has_quantity: bool = False
    """Whether a value with a unit went into it."""
    library: str = ""
    """For the columns of a table that is read from a file: whose table it is, if not pandas'."""

    @property
    def message(self) -> Message:
        return self.reason.template(text=self.site.text(), subject=self.subject)


@attrs.frozen(eq=False)
class Provenance:
    """Where a unit was read, if that was not in an annotation."""

    verb: str
    """Completes "on line 12", as `documented` does. It is empty if the code shows the unit."""
    site: Site
    alternative: Unit | None = None
    """Another unit that the same words may mean, as `K` may mean a difference."""
    may_be_plain: bool = False
    """Whether its type also allows a number with no unit, as `float | Quantity[u.kg]` does."""
    is_a_name: bool = False


class Held(NamedTuple):
    """The unit that a quantity object of pint or astropy holds."""

    unit: Unit | None
    is_certain: bool
    """False where only the dimension is known, so that `unit` stands for any other of it."""


@attrs.frozen(eq=False)
class Condition:
    """One side of a branch. Code under it runs only if the test has this outcome."""

    test: Op | None
    """The comparison, or None if the test has no units, as a flag has none."""
    holds: bool
    site: Site
    outer: Condition | None


@attrs.define(eq=False, repr=False)
class Op:
    """A value that has a unit, and how it is computed."""

    serial: int
    operation: str | None
    """An operation of the graph; or None for an input; or `scale`, which applies `factor`."""
    operands: tuple[Op, ...]
    site: Site
    attribute: Attribute = None
    condition: Condition | None = None
    """The innermost branch in which it is computed."""
    first_condition: Condition | None = None
    """For a copy of another draft's op: the branch in which it was computed there."""
    unit: Unit | None = None
    name: str | None = None
    optional: bool = False
    """Whether it is left out of the graph unless another op uses it."""
    scalar: bool = False
    """Whether it seems to be one number, which tells an axis from a tensor among arguments."""
    library: str = ""
    """The library whose array it is, such as `torch`, if that is known."""
    is_annotated: bool = False
    """Whether its unit comes from the user's annotation, and not from a library's rule."""
    provenance: Provenance | None = None
    held: Held | None = None
    is_any_entry: bool = False
    """For a value with no declared unit: whether it stands for every entry of a container."""
    follows_offset: bool = False
    """Whether some operand is in °C or °F, or is computed from such a value."""
    is_guard: bool = False
    """Whether it is a comparison that only turns away impossible input."""
    period: int | None = None
    """For a field of a clock: how many of it make a round, as 24 hours do."""
    factor: Factor | None = None
    number: Number | None = None
    """For a constant, the bare number behind it."""
    grid: Number | None = None
    """For a product: the grid of bare numbers that it multiplies by."""
    default: Number | None = None
    """For a parameter with no declared unit, the bare number that is its default."""
    note: Message | None = None
    """For an assumption or an opaque op, what to tell the user."""
    doubt: Unknown | None = None
    """For a join of values that may never meet: what it becomes if they conflict."""
    code: Code | None = None
    """The code of a conflict at this op, if it is more specific than the unit's part."""
    weighted: tuple[tuple[Op, float], ...] | None = None
    """The op as a sum of others with literal weights, where it is one."""
    form: tuple[str, tuple[int | str, ...]] = ("float64", ())
    """Its dtype and shape, where the source gives them."""


Operand: TypeAlias = Op | Number | Unknown
