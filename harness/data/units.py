"""Units as a bundle records them, and conversions that never touch a float."""

import contextlib
import re
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction

from harness import jcs
from harness.errors import HarnessError
from harness.fixed.exact import Line, root
from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.base.json_types import JsonObject
from unitsentinel.units.catalog import VERSIONS
from unitsentinel.units.conversion import convert_value
from unitsentinel.units.dimension import DIMENSIONLESS
from unitsentinel.units.printing import si_text
from unitsentinel.units.registry import Registry
from unitsentinel.units.scale import PI, UNSCALED, Scale
from unitsentinel.units.settings import project_registry
from unitsentinel.units.unit import Kind, Unit, unit_parts

PLAIN = Unit(DIMENSIONLESS, UNSCALED, Fraction(0), Kind.LINEAR, "1")
PLACES = 50
"""The decimal places of π, and of any root, in a conversion."""

_PI = Fraction("3.14159265358979323846264338327950288419716939937510")

_FIRST_EDITION = ContextVar("first_edition", default=False)


@contextlib.contextmanager
def first_edition() -> Iterator[None]:
    """Read tables as they were first read, since stored goldens commit to what was read.

    That edition has version 1 of the registry, and leaves `/ hPa` and `(% RH)` in a name. Its
    files are UTF-8, with no row of units, no comments among the rows and no marks for thousands.
    """
    token = _FIRST_EDITION.set(True)
    try:
        yield
    finally:
        _FIRST_EDITION.reset(token)


def is_first_edition() -> bool:
    return _FIRST_EDITION.get()


def registry() -> Registry:
    return project_registry().at_version(VERSIONS[0]) if is_first_edition() else project_registry()


def read_unit(given: object) -> Unit:
    """Read a user's unit: text, which may name one of their project's own, or a library's unit."""
    given = given.strip() if isinstance(given, str) else given
    try:
        is_dash = isinstance(given, str) and given in ("-", "–")
        return PLAIN if is_dash else registry().unit(given)
    except UnitSentinelError as error:
        raise HarnessError(str(error)) from None


def is_convertible(source: Unit, target: Unit) -> bool:
    return (source.dimension, source.kind) == (target.dimension, target.kind)


def unit_like(text: str, target: Unit) -> Unit:
    """Read a unit that should be of the target's kind, which settles capitals such as `PA`."""
    with contextlib.suppress(HarnessError):
        if is_convertible(as_typed := read_unit(text), target):
            return as_typed
    # A stored bundle may hold a misreading, such as bar·g for `bar (g)`. Its header still fits.
    with contextlib.suppress(HarnessError), first_edition():
        if "·" in target.text and read_unit(text).text == target.text:
            return target
    if text.isupper():
        if text == target.text.upper():
            return target
        with contextlib.suppress(HarnessError):
            if is_convertible(lower := read_unit(text.lower()), target) and not _may_be_mega(text):
                return lower
    return read_unit(text)


def _may_be_mega(text: str) -> bool:
    """`MA` may be milli- or megaamperes. `MS` as a time is no doubt, since `S` is no time."""
    for word in re.findall(r"\bM[A-Z]+", text):
        with contextlib.suppress(HarnessError):
            if read_unit(word[1:]).dimension == read_unit(word.lower()).dimension:
                return True
    return False


def conversion(source: Unit | None, target: Unit | None) -> Line:
    """Return the map from one unit to another. Numbers with no unit are in the target's."""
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


def to_document(unit: Unit | None) -> JsonObject | None:
    """`si` means the same to every registry, where `text` may name a project's own unit."""
    return {"text": unit.text, "si": si_text(unit), **unit_parts(unit)} if unit else None


def from_document(document: object) -> Unit | None:
    if document is None:
        return None
    record = jcs.as_object(document)
    unit = Registry().unit(str(record["si"]))
    return Unit(unit.dimension, unit.scale, unit.offset, unit.kind, str(record["text"]))
