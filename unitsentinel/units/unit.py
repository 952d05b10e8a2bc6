"""The unit value: four exact parts, and the text that it is shown as."""

import enum
from fractions import Fraction

import attrs

from unitsentinel.base.json_types import JsonObject
from unitsentinel.units.dimension import Dimension
from unitsentinel.units.scale import Scale


class Kind(enum.StrEnum):
    """What a quantity is. It is `linear` exactly when its dimension is not temperature."""

    LINEAR = "linear"
    ABSOLUTE = "absolute-temperature"
    DIFFERENCE = "temperature-difference"


@attrs.frozen(unsafe_hash=True, cache_hash=True, repr=False)
class Unit:
    """A physical unit: value in SI = `scale` × number + `offset`.

    Get one from `unit()`. Units are equal when their four parts are, however they are spelled.
    """

    dimension: Dimension
    scale: Scale
    offset: Fraction
    kind: Kind
    text: str = attrs.field(default="", eq=False)
    """A spelling that `unit()` reads back as an equal unit."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Unit):
            return NotImplemented
        # Tuples compare shared parts by identity, and a Fraction's own comparison is slow.
        ours = (self.dimension, self.scale.powers, self.offset, self.kind)
        return ours == (other.dimension, other.scale.powers, other.offset, other.kind)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"unit({self.text!r})"


def spelled(unit: Unit, text: str) -> Unit:
    """Return the same unit, shown as `text`."""
    return Unit(unit.dimension, unit.scale, unit.offset, unit.kind, text)


def unit_parts(unit: Unit) -> JsonObject:
    """Return the four parts as results, certificates and the registry's fingerprint write them."""
    return {
        "dimension": [str(exponent) for exponent in unit.dimension],
        "scale": str(unit.scale),
        "offset": str(unit.offset),
        "kind": unit.kind.value,
    }
