"""Units as a bundle records them, and conversions that never touch a float."""

from fractions import Fraction
from typing import Any

from harness.errors import HarnessError
from harness.fixed.exact import Line, root
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.proof.result import unit_parts
from unitsentinel.units.conversion import convert_value
from unitsentinel.units.dimension import DIMENSIONLESS
from unitsentinel.units.printing import si_text
from unitsentinel.units.registry import Registry
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.settings import project_registry
from unitsentinel.units.unit import Kind, Unit

PLAIN = Unit(DIMENSIONLESS, UNSCALED, Fraction(0), Kind.LINEAR, "1")
PLACES = 50
"""The decimal places of π, and of any root, in a conversion."""

_PI = Fraction("3.14159265358979323846264338327950288419716939937510")


def read_unit(text: str) -> Unit:
    """A unit that a user typed, which may be one of their project's own."""
    try:
        return PLAIN if text.strip() in ("-", "–") else project_registry().unit(text.strip())
    except UnitSentinelError as error:
        raise HarnessError(str(error)) from None


def conversion(source: Unit | None, target: Unit | None) -> Line:
    """From one unit to another. Numbers that come with no unit are in the target's."""
    if source is None or source == (target or PLAIN):
        return Line()
    if target is None:
        raise HarnessError(f"cannot convert {source}: the model was made with no unit for it")
    try:
        convert_value(0, source, target)
    except UnitSentinelError as error:
        raise HarnessError(str(error)) from None
    shift = (source.offset - target.offset) * _number(target.scale**-1)
    return Line(_number(source.scale / target.scale), shift)


def _number(scale: Scale) -> Fraction:
    number, rest = scale.split()
    for base, power in rest:
        size, degree = (_PI if base == PI else Fraction(base)), power.denominator
        if degree > 1:
            size = Fraction(root(int(size * 10 ** (PLACES * degree)), degree), 10**PLACES)
        number *= size**power.numerator
    return number


def to_document(unit: Unit | None) -> dict[str, Any] | None:
    """`si` means the same to every registry, where `text` may name a project's own unit."""
    return {"text": unit.text, "si": si_text(unit), **unit_parts(unit)} if unit else None


def from_document(document: Any) -> Unit | None:
    if document is None:
        return None
    unit = Registry().unit(str(document["si"]))
    return Unit(unit.dimension, unit.scale, unit.offset, unit.kind, str(document["text"]))
