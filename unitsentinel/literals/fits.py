"""Which literals look fitted, judged from their digits and from the formula that they are in."""

import enum
import functools
import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

import attrs

from unitsentinel.ir.identities import is_logarithm
from unitsentinel.ir.origins import is_measured, original
from unitsentinel.ir.values import Factor, Op
from unitsentinel.literals import known
from unitsentinel.literals.constants import matches

MANY_FITTED = 3
_JOINS = ("equate", "select", "call", "assume")
_LARGEST_COUNT = 256
_ENTRY = re.compile(r"([\w.]+)\[-?\d+\]")


class Look(enum.IntEnum):
    """How many fitted numbers must stand in its formula before a literal counts as one of them."""

    FITTED = 0
    """Such as 6.112 or 0.023."""
    ROUND = 1
    """Such as 3, 0.25 or 0.001."""
    KNOWN = 2
    """A constant or a conversion, such as 9.81 or 3.6, which a coefficient may equal by chance."""
    EXACT = 1_000_000
    """2, ½ and the simple multiples of π."""


@functools.lru_cache(maxsize=4096)
def look_of(size: float) -> Look:
    if size in (2, 0.5) or _is_whole(size / math.pi * 12) or _is_whole(size * math.pi):
        return Look.EXACT
    if known.power_of_ten(size) is not None:
        return Look.ROUND
    is_constant = any(match.is_plain and not match.constant.substance for match in matches(size))
    if is_constant or known.is_rounding(size) or known.offset(size):
        return Look.KNOWN
    is_count = size <= _LARGEST_COUNT and size % 1 == 0 and 6**8 % size == 0
    is_part = size in (20, 180, 360) or any(known.is_rounding(size * way) for way in (10, 0.1))
    return Look.ROUND if is_count or is_part or is_mathematical(size) else Look.FITTED


def is_mathematical(size: float) -> bool:
    """Return whether a number comes from mathematics, as 1/2, √2, 4π and √(2π) do."""
    return _is_simple(size) or (size < 10 and _is_simple(size**2))


def _is_simple(size: float) -> bool:
    return _is_whole(size / math.pi) or (size <= 10 and _is_whole(size * 12))


def _is_whole(number: float) -> bool:
    return 0.5 < number < 1e4 and math.isclose(number, round(number), rel_tol=1e-7)


def is_fitted_power(op: Op) -> bool:
    """Return whether it raises to a power such as 0.8, which no law of physics has."""
    return op.operation == "power" and Fraction(str(op.attribute)).denominator > 4


def is_open_power(op: Op) -> bool:
    """Return whether it raises a computed value to a power that is not a known number."""
    return op.operation == "function" and op.attribute == "pow" and not _is_bare(op.operands[0])


def is_exponential(op: Op) -> bool:
    is_power = op.operation == "function" and op.attribute == "pow" and _is_bare(op.operands[0])
    return is_power or op.operation == "exp"


def _is_bare(op: Op) -> bool:
    return op.number is not None and op.unit is None


@attrs.define(eq=False)
class Formula:
    """The ops of one expression, up to the names and the declared values that it reads."""

    ops: list[Op] = attrs.Factory(list)
    literals: int = 0
    """How many bare numbers it multiplies by, adds or raises to, other than 0, 1, 2, ½ and π."""
    fitted: int = 0
    """How many of those look fitted."""
    users: set["Formula"] = attrs.Factory(set)
    sources: set["Formula"] = attrs.Factory(set)

    @property
    def is_fit(self) -> bool:
        """Whether it has too many numbers for a law with one efficiency in it."""
        return self.fitted >= 1 and self.literals >= 2


class Formulas:
    """The formula that each op of a computation is written in."""

    def __init__(self, ops: Sequence[Op]) -> None:
        self.of: dict[Op, Formula] = {}
        for op in reversed(ops):
            if (formula := self.of.get(op)) is None:
                formula = self.of[op] = Formula()
            formula.ops.append(op)
            for look in _looks(op):
                formula.literals += look is not Look.EXACT
                formula.fitted += look is Look.FITTED
            if op.operation not in _JOINS:
                parts = (part for part in op.operands if not (part.name or part.unit))
                self.of.update({part: formula for part in parts if part not in self.of})
        for op in ops:
            for operand in op.operands:
                if self.of[operand] is not self.of[op]:
                    self.of[operand].users.add(self.of[op])
                    self.of[op].sources.add(self.of[operand])
        self._ops = ops
        self.is_model = sum(formula.fitted for formula in set(self.of.values())) >= MANY_FITTED
        """Whether so many numbers look fitted that the whole computation is an empirical model."""
        self._logarithms = sum(is_logarithm(op) and is_measured(op.operands[0]) for op in ops)

    @functools.cached_property
    def _rooted(self) -> set[Op]:
        """The products such as `10 * v` of a number and one quantity, whose root is taken."""
        roots = (op for op in self._ops if op.operation == "power" and op.attribute == "1/2")
        bases = (op.operands[0] for op in roots)
        return {op for op in bases if op.factor and original(op.operands[0]).unit}

    @functools.cached_property
    def table_readers(self) -> set[Op]:
        """The ops that compute with entries such as `c[0]` and `c[1]` of a table with no unit."""
        readers: dict[str, dict[str, list[Op]]] = {}
        for op in self._ops:
            for at, operand in enumerate(op.operands if op.operation not in _JOINS else ()):
                entry = (site := op.site.part(at)) and _ENTRY.fullmatch(site.text())
                if entry and not is_measured(operand):
                    readers.setdefault(entry[1], {}).setdefault(entry[0], []).append(op)
        tables = (entries for entries in readers.values() if len(entries) > 1)
        return {op for entries in tables for ops in entries.values() for op in ops}

    def is_coefficient(self, op: Op) -> bool:
        """Return whether the op multiplies by a number that may have been fitted.

        In `exp(20.4 - 5132 / t)`, that number is the exponential of the 20.4.
        """
        if op.factor:
            look = look_of(op.factor.size)
            if op.factor.size in known.FOLDS and op.factor.site.text().isidentifier():
                look = Look.ROUND if self.is_model else look  # Mathematics gives ½ no name.
            elif look is Look.ROUND and _may_be_amount(op.factor):
                is_amount = op in self._rooted or _is_named(op.factor, op)
                look = Look.FITTED if is_amount else look
            return look <= max(self.of[op].fitted, self.is_model)
        return is_exponential(op) and self._has_fitted_term(op.operands[-1])

    def is_in_fit(self, op: Op) -> bool:
        """Return whether its formula is a fit, or is used by one, as `t2 = t * t` may be."""
        formula = self.of[op]
        return formula.is_fit or any(user.is_fit for user in formula.users)

    def may_take_any_unit(self, op: Op) -> bool:
        """Return whether it is a power or a logarithm, which a fit takes of a bare magnitude."""
        if is_logarithm(op):
            formula = self.of[op]
            near = (formula, *formula.users, *formula.sources)
            return self._logarithms > 1 or any(other.fitted for other in near)
        return is_open_power(op) or is_fitted_power(op)

    def _has_fitted_term(self, total: Op) -> bool:
        while total.operation in ("identity", "negate", "equate") and not total.unit:
            total = total.operands[0]
        has_open_term = any(not (term.operation or term.unit) for term in total.operands)
        return total.operation in ("add", "subtract") and (self.of[total].is_fit or has_open_term)


def _may_be_amount(factor: Factor) -> bool:
    """Return whether a round number neither converts nor comes from mathematics."""
    is_pure = is_mathematical(factor.size) and factor.size != 10
    return factor.fixed and not (is_pure or known.telling(factor.size))


def _is_named(factor: Factor, op: Op) -> bool:
    """Return whether the number gets to the op through a variable, as in `area = 20`."""
    written = factor.site.text()
    return written.isidentifier() or written not in op.site.text()


def _looks(op: Op) -> Iterator[Look]:
    if op.factor:
        yield look_of(op.factor.size)
    elif is_fitted_power(op):
        yield Look.FITTED
    elif op.operation in ("add", "subtract"):
        for term in op.operands:
            if term.number and not term.unit and term.number.factors:
                yield min(look_of(factor.size) for factor in term.number.factors)
