"""Which literals behind a conflict were meant to convert, and have the wrong size."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from unitsentinel.ir.values import Factor, Op, Site
from unitsentinel.literals import known
from unitsentinel.literals.conversions import Equation
from unitsentinel.literals.inference import LiteralInference, addition, factor_of
from unitsentinel.units.scale import Scale
from unitsentinel.units.unit import Kind, Unit

_LARGEST_LOG = 700
"""Past this, the exponential overflows a float."""


class WrongFactor(NamedTuple):
    factors: list[Factor]
    written: float
    """Their product, as the first of them applies it: as a multiplier or as a divisor."""
    needed: Scale

    @property
    def is_right(self) -> bool:
        return math.isclose(math.log(self.written), known.logarithm(self.needed))

    @property
    def is_right_size(self) -> bool:
        """Whether it is the conversion or its inverse."""
        return math.isclose(abs(math.log(self.written)), abs(known.logarithm(self.needed)))


class WrongOffset(NamedTuple):
    site: Site
    written: float
    needed: float


def wrong_factor(inference: LiteralInference) -> WrongFactor | None:
    """Find the mistaken factor behind a conflict of scales, such as the 36 in `kph / 36`."""
    unmet = inference.unmet
    if unmet is None or not unmet.powers or not unmet.wanted.is_bounded:
        return None
    factors = {at: factor_of(inference.literals[at]) for at in sorted(unmet.powers)}
    meant = _meant_to_convert(factors, unmet)
    if not meant or _are_coefficients({at: factors[at] for at in meant}, unmet):
        return None
    power = unmet.powers[meant[0]]
    log = sum(unmet.powers[at] / power * math.log(factors[at].size) for at in meant)
    if abs(log) > _LARGEST_LOG:
        return None
    needed = unmet.wanted ** (Fraction(1) / power)
    return WrongFactor([factors[at] for at in meant], math.exp(log), needed)


def wrong_offset(core: Sequence[Op]) -> WrongOffset | None:
    """Find the mistaken offset behind a conflict of temperatures, as in `celsius + 237.15`."""
    sums = [(op, *term) for op in core if (term := addition(op))]
    if not sums or not (ends := temperature_ends(core)):
        return None
    op, constant, number = sums[-1]
    if op.operation == "subtract" and op.operands[0] is constant:
        return None
    for needed in (float(ends[0].offset - ends[1].offset) / float(end.scale) for end in ends):
        ratio = abs(number / needed) if needed and number != needed else math.inf
        if abs(ratio - 1) < 0.25 or (ratio < math.inf and known.power_of_ten(ratio, 0.01)):
            return WrongOffset(constant.site, number, needed)
    return None


def temperature_ends(core: Sequence[Op]) -> tuple[Unit, Unit] | None:
    """Return the two temperature scales, if the conflict is about getting from one to the other."""
    declared = (op.unit for op in core if op.unit and op.unit.kind is Kind.ABSOLUTE)
    units = list(dict.fromkeys(declared))
    return (units[0], units[1]) if len(units) == 2 else None


def is_near_miss(size: float, wanted_log: float) -> bool:
    """Return whether a number is off by a power of ten, upside down, or off by a few percent."""
    gap = (math.log(size) - wanted_log) / math.log(10)
    return (
        abs(gap - round(gap)) < 1e-3 or abs(gap) < 0.03 or abs(math.log(size) + wanted_log) < 1e-3
    )


def _meant_to_convert(factors: Mapping[int, Factor], unmet: Equation) -> list[int]:
    goal, order = known.logarithm(unmet.wanted), list(factors)
    groups = [
        [order[at] for at in group] for group in known.conversion_groups(list(factors.values()))
    ]
    near = [at for at in order if is_near_miss(factors[at].size, goal / unmet.powers[at])]
    if len(near) == 1 and all(group == near for group in groups):
        return near
    likely = {at for group in groups for at in group}
    if known.has_pi(unmet.wanted):
        likely.update(at for at in order if known.has_pi(known.exact_value(factors[at])))
    if likely:
        return [at for at in order if at in likely or not 0.1 < factors[at].size < 10]
    if near or len(order) != 1 or (size := factors[order[0]].size) in (2, 0.5):
        return near
    # An efficiency of 0.95 is no attempt at dividing by 1000.
    is_coefficient = 0.1 < size < 10 and abs(math.log(size) - goal / unmet.powers[order[0]]) > 1
    return [] if is_coefficient else order


def _are_coefficients(factors: Mapping[int, Factor], unmet: Equation) -> bool:
    """Return whether the literals more likely belong to a fit, as in `0.01 * b + 3e-5 * b**2`."""
    goal = known.logarithm(unmet.wanted)
    missed = [
        factor.size
        for at, factor in factors.items()
        if not is_near_miss(factor.size, goal / unmet.powers[at])
    ]
    if len(missed) < len(factors):
        return False
    if known.has_pi(unmet.wanted):
        # No one converts an angle by a power of ten, or by a number unlike any conversion.
        return all(known.power_of_ten(size) or not known.familiar(size) for size in missed)
    # A tiny number that is no conversion is the coefficient of a higher power.
    return len(missed) > 1 and any(size < 0.1 and not known.familiar(size) for size in missed)
