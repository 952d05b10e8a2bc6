"""What an annotation can say about units."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from fractions import Fraction
from types import EllipsisType
from typing import Final, NamedTuple, TypeAlias

import attrs

from unitsentinel.frontends.python.modules.scopes import Definition
from unitsentinel.frontends.python.modules.source import At
from unitsentinel.ir.quantity_objects import difference_of
from unitsentinel.ir.values import Provenance, Unknown
from unitsentinel.units.registry import Registry
from unitsentinel.units.unit import Kind, Unit

Key: TypeAlias = str | int | EllipsisType
REST: Final = ...
"""The key of the entries that have no known position or name."""


class Layout(enum.Enum):
    LAST = enum.auto()
    """An array with a unit for each position of its last axis."""
    FIRST = enum.auto()
    """An array with a unit for each position of the first of several axes."""
    LOOSE = enum.auto()
    """An array with a unit for each position of its first axis, which may be the only one."""
    NAMED = enum.auto()
    """A table or a mapping."""
    SEQUENCE = enum.auto()
    """A tuple or a list."""


class Role(enum.IntEnum):
    """What an entry of an xarray dataset is. A later role binds the operands of a sum more."""

    DATA = enum.auto()
    PASSIVE = enum.auto()
    """A coordinate by which nothing is matched, such as the one value that `sel` leaves."""
    UNSURE = enum.auto()
    """It may have any of the other roles."""
    INDEX = enum.auto()
    """A coordinate by which the operands of arithmetic are matched."""


class Bare(enum.Enum):
    """A type that has no unit."""

    INTEGER = enum.auto()
    FLAG = enum.auto()
    TEXT = enum.auto()
    NONE = enum.auto()
    RANDOM = enum.auto()
    """A generator of random numbers."""


class Power(NamedTuple):
    """One unit variable in a product."""

    name: str
    exponent: Fraction
    operation: str | None = None
    """`diff` for a difference of two such values, or `abs` for one that needs a true zero."""


@attrs.frozen
class Pattern:
    """A product of unit variables and one fixed unit, as `$x / s` is."""

    powers: tuple[Power, ...]
    unit: Unit


@attrs.frozen
class Inferred:
    """A type that may be numeric and states no unit, so that its unit is inferred."""

    is_numeric: bool = False
    scalar: bool = False
    library: str = ""
    """The library whose array it is, such as `torch`."""
    pattern: Pattern | None = None
    """In a stub: how its unit follows from those of the other parameters."""
    instance: str | None = None
    """For an object of a class that a shipped stub describes: its name."""
    model: tuple[str, At] | None = None
    """For a trained model: the path of its units file, which may be empty, and where it stands."""


@attrs.frozen
class Quantity:
    unit: Unit
    scalar: bool
    site: At
    library: str = ""
    provenance: Provenance | None = None
    """None for a unit in `Annotated`."""
    converts: bool = False
    """Whether a quantity object in any unit of this dimension will do."""
    coordinates: tuple[tuple[Key, Quantity], ...] = ()
    """For an array of xarray's."""


@attrs.frozen(eq=False)
class Shaped:
    """A container, a table or an array with columns."""

    layout: Layout
    items: Mapping[Key, Spec]
    is_table: bool = False
    key: Quantity | None = None
    """For a mapping whose keys have a unit."""
    sent: Spec | None = None
    """For a `Generator`: the type of what `send` gives it."""
    returned: Spec | None = None
    """For a `Generator`: the type of what it returns at its end."""
    may_be_array: bool = False
    """Whether it names only an interface such as `Sequence`, so that a slice may be a view."""
    is_partial: bool = False
    """For a `TypedDict`: whether some of its keys may be absent."""
    roles: Mapping[Key, Role] | None = None
    """For a dataset of xarray's. `REST` stands for the entries that are not listed."""


@attrs.frozen(eq=False)
class Signature:
    """A `Callable` with a unit or one of the project's classes in it."""

    parameters: tuple[Spec, ...] | None
    result: Spec

    @property
    def parts(self) -> tuple[Spec, ...]:
        return (*(self.parameters or ()), self.result)


@attrs.frozen
class Classes:
    """An instance of one of these classes of the project's."""

    kinds: tuple[Definition, ...]
    are_types: bool = False
    """Whether it is the class itself, as in `type[Sensor]`."""


@attrs.frozen(eq=False)
class Unreadable:
    """An annotation that may hold a unit which cannot be read."""

    cause: Unknown
    is_suspect: bool = True
    """False for a type from a module that is not read, which is most often just a class."""


Spec: TypeAlias = Quantity | Shaped | Signature | Classes | Unreadable | Inferred | Bare

UNANNOTATED: Final = Inferred()


def object_spec(unit: Unit, library: str, site: At, registry: Registry) -> Quantity:
    """Return the spec of a quantity object with this unit's dimension, as in `Quantity[u.m]`."""
    other_kind = difference_of(unit, registry) if unit.kind is Kind.ABSOLUTE else None
    return Quantity(unit, False, site, library, Provenance("declared", site, other_kind), True)


def has_unit(spec: Spec) -> bool:
    """Return whether it gives a unit to the value or to one of its entries."""
    if isinstance(spec, Shaped):
        return spec.key is not None or any(map(has_unit, spec.items.values()))
    return isinstance(spec, Quantity)


def has_table(spec: Spec) -> bool:
    """Return whether it is, or holds, a table or a dict whose entries are declared by name."""
    if not isinstance(spec, Shaped):
        return False
    is_named = spec.layout is Layout.NAMED and REST not in spec.items
    return is_named or any(map(has_table, spec.items.values()))


def has_pattern(spec: Spec) -> bool:
    if isinstance(spec, Shaped):
        return any(map(has_pattern, spec.items.values()))
    return isinstance(spec, Inferred) and spec.pattern is not None


def mentions_unit(spec: Spec) -> bool:
    """Return whether a unit is, or may be, written anywhere in it."""
    if isinstance(spec, Shaped):
        parts = (*spec.items.values(), spec.key, spec.sent, spec.returned)
        return any(mentions_unit(it) for it in parts if it)
    if isinstance(spec, Unreadable):
        return spec.is_suspect
    if isinstance(spec, Signature):
        return any(map(mentions_unit, spec.parts))
    return isinstance(spec, Quantity)


def is_annotated(spec: Spec) -> bool:
    """Return whether it has a unit that is, or may be, written in `Annotated`."""
    if isinstance(spec, Shaped):
        parts = (*spec.items.values(), spec.key, spec.sent, spec.returned)
        return any(is_annotated(it) for it in parts if it)
    return mentions_unit(spec) and not getattr(spec, "provenance", None)


def is_complete(spec: Spec) -> bool:
    """Return whether it leaves no unit to infer."""
    if isinstance(spec, Shaped):
        return all(map(is_complete, spec.items.values()))
    return not isinstance(spec, Inferred | Signature | Unreadable)


def unreadable_parts(spec: Spec) -> list[Unreadable]:
    parts: tuple[Spec, ...] = ()
    if isinstance(spec, Shaped):
        parts = tuple(spec.items.values())
    elif isinstance(spec, Signature):
        parts = spec.parts
    return (
        [spec]
        if isinstance(spec, Unreadable)
        else [it for p in parts for it in unreadable_parts(p)]
    )


def entry_name(name: str, key: Key) -> str:
    return name if key is REST else f"{name}[{key!r}]"


def classes_in(spec: Spec) -> list[Definition]:
    if isinstance(spec, Shaped):
        return [kind for it in spec.items.values() for kind in classes_in(it)]
    return list(spec.kinds) if isinstance(spec, Classes) else []


def classes_near(spec: Spec) -> list[Definition]:
    """Return the classes in it, and those that a function in it takes or returns."""
    if isinstance(spec, Shaped | Signature):
        parts = spec.parts if isinstance(spec, Signature) else spec.items.values()
        return [kind for it in parts for kind in classes_near(it)]
    return classes_in(spec)
