"""Literals with π: angles in radians, and conversions that hold a part of a circle's formula."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import attrs

from unitsentinel.ir.origins import original
from unitsentinel.ir.values import Nature, Number, Op
from unitsentinel.literals import known
from unitsentinel.units.factoring import read_scale
from unitsentinel.units.scale import Scale

_TURN = read_scale("2*pi")
_MULTIPLYING = ("scale", "multiply", "divide")
_LENGTH = (1, 0, 0, 0, 0, 0, 0)
_RADIUS = re.compile(r"(?<![a-z])(r|radius|radii|arm)(?![a-z])", re.IGNORECASE)
_MOST_FACTORS = 32


def is_in_radians(number: Number) -> bool:
    """Return whether a bare number comes from `asin` or its like, or is a multiple of π."""
    turns = [
        it for it in number.factors if it.size in known.TURNS or known.has_pi(known.exact_value(it))
    ]
    is_multiple = len(turns) == 1 and not turns[0].divides and 1 < turns[0].size <= math.tau
    return is_multiple or number.nature is Nature.RADIANS


def circle_conversions(ops: Sequence[Op]) -> Iterator[tuple[Op, Scale]]:
    """Yield the literals of each product with π that may convert, and what each converts by.

    In `pi * diameter * rpm / 60`, π is half of the 2π that converts revolutions to radians.
    In `pi * millimetres**2 / 4e6`, the 4e6 is the 4 of a circle's area times 1e6.
    """
    pis = [op for op in ops if op.factor and op.factor.size == math.pi and not op.factor.divides]
    products = (op for op in ops if op.operation in _MULTIPLYING) if pis else ()
    users = {it: op for op in products for it in op.operands if it.name is None}
    for pi in pis:
        parts = _written_with(pi, users)
        lengths = (op for op in parts if op.unit and op.unit.dimension == _LENGTH)
        if any(not _RADIUS.search(op.name or "") for op in lengths):
            yield pi, _TURN
        if any((op.operation, op.attribute) == ("power", "2") for op in parts):
            yield from ((op, scale) for op in parts if (scale := _beside_a_quarter(op)))


def _beside_a_quarter(op: Op) -> Scale | None:
    if not (op.factor and op.factor.divides):
        return None
    rest = attrs.evolve(op.factor, size=op.factor.size / known.QUARTER)
    scale = known.telling(rest.size)
    return scale if scale and known.is_exactly(rest, scale) else None


def _written_with(literal: Op, users: Mapping[Op, Op]) -> list[Op]:
    """Return the ops of the product in which a literal is written, and its factors."""
    end = literal
    for _ in range(_MOST_FACTORS):
        end = users.get(end, end)
    parts = [end]
    for op in parts:
        is_inner = (op is end or op.name is None) and op.operation in _MULTIPLYING
        parts += op.operands if is_inner and len(parts) < _MOST_FACTORS else ()
    return list(map(original, parts))
