"""The warning about degrees that are used as radians, which needs no declared unit."""

import math
import re
from collections.abc import Iterator, Sequence

from unitsentinel.diagnostics import codes, messages
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.ir.values import Op
from unitsentinel.lints.context import Lint
from unitsentinel.lints.suspicious_literals import is_like_degrees, is_trigonometric
from unitsentinel.literals import known
from unitsentinel.units.factoring import read_scale

_TO_DEGREES = 180 / math.pi
_KEEPING = {"identity", "negate", "abs", "add", "subtract", "remainder", "round", "mean"}
_TAKES_ANGLE = re.compile(r"\b(sin|cos|tan)\(")
_HAS_DEGREES = re.compile(
    r"(sin|cos|tan)\(-?\d+\.?0?\)|\*\s*\(?180|180\.?0?\s*[*/]|degrees\(|rad2deg"
)


def may_use_degrees(source: str) -> bool:
    """Return whether code with no declared unit is worth following for this warning."""
    return bool(_TAKES_ANGLE.search(source) and _HAS_DEGREES.search(source))


def degrees_as_radians(ops: Sequence[Op]) -> Iterator[Lint]:
    """Warn of `cos(45)` and `sin(x * 180 / pi)`, whatever the units of the other values are."""
    scaled_by: dict[Op, float] = {}
    for op in ops:
        sizes = [scaled_by[operand] for operand in op.operands if operand in scaled_by]
        if is_trigonometric(op):
            number = None if op.operands[0].unit else op.operands[0].number
            if number and is_like_degrees(number.value or 0):
                claim = messages.LIKE_DEGREES(number=number.value)
            elif sizes and math.isclose(sizes[0], _TO_DEGREES, rel_tol=known.ROUNDED):
                claim = messages.DEGREES_AS_RADIANS(call=op.site.text())
            else:
                continue
            place, advice = op.site.place(), messages.TO_RADIANS()
            yield Lint(op, Finding(codes.NUMBER_IN_ANOTHER_UNIT, claim, place, advice=advice))
        elif op.factor:
            size = 1 / op.factor.size if op.factor.divides else op.factor.size
            scaled_by[op] = math.prod(sizes) * size
        elif op.operation == "rescale":
            scaled_by[op] = math.prod(sizes) * float(read_scale(str(op.attribute)))
        elif sizes and op.operation in _KEEPING and not op.unit:
            scaled_by[op] = min(sizes)
