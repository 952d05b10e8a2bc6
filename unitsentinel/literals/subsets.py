"""Which of the literals behind one mismatch multiply to exactly the ratio that is left over."""

import bisect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import attrs

from unitsentinel.base.budgets import Budget, UndecidedError
from unitsentinel.ir.values import Factor
from unitsentinel.literals import known
from unitsentinel.units.dimension import Rational
from unitsentinel.units.factoring import scale_of
from unitsentinel.units.scale import UNSCALED, Scale

Choice: TypeAlias = dict[int, Scale]
"""The exact conversion that each of some numbers stands for."""
_Subset: TypeAlias = tuple[int, ...]

_MOST_SUMS = 4096
_MOST_TRIED = 25_000
_MOST_ALIKE = 3
_MOST_BESIDE_A_FOLD = 6
_HALF_TURN = scale_of(Fraction(180))


def choices(
    factors: Sequence[Factor], powers: Mapping[int, Rational], wanted: Scale, budget: Budget
) -> Iterator[Choice]:
    """Yield ways for some of the factors, each to its power, to multiply to `wanted`.

    Exact ways come before rounded ones, and small sets before large ones.
    Any number of familiar factors may act together with at least two others.
    """
    logs = {at: float(power) * math.log(factors[at].size) for at, power in powers.items()}
    weights = {at: abs(float(power)) for at, power in powers.items()}
    goal = known.logarithm(wanted)

    def is_exact(subset: _Subset) -> bool:
        slack = sum(
            factors[at].tolerance * (4 + abs(logs[at])) * max(1, weights[at]) for at in subset
        )
        return abs(sum(logs[at] for at in subset) - goal) <= slack

    def is_rounded(subset: _Subset) -> bool:
        """Allow one unfamiliar literal, among three at most, since 0.1% is easily hit by chance."""
        sizes = [factors[at].size for at in subset]
        strangers = sum(not known.familiar(size) for size in sizes)
        roundable = [weights[at] for at in subset if len(known.digits(factors[at].size)) > 1]
        gap = abs(sum(logs[at] for at in subset) - goal)
        return gap <= known.ROUNDED * max(roundable, default=0) and strangers <= (len(subset) <= 3)

    singles = [(at,) for at in sorted(logs) if is_exact((at,))]
    yield from filter(None, (_exact_parts(factors, powers, subset, wanted) for subset in singles))
    order = sorted(logs, key=lambda at: not known.familiar(factors[at].size))
    window = known.ROUNDED * max(weights.values(), default=0)
    near, left_out = _near(order, logs, goal, window, budget)
    near.sort(key=len)
    exact = (subset for subset in near if len(subset) > 1 and is_exact(subset))
    for subset in itertools.chain(
        exact, (subset for subset in near if not is_exact(subset) and is_rounded(subset))
    ):
        if choice := _exact_parts(factors, powers, subset, wanted):
            yield choice
    if len(left_out) > 200 or sum(bool(known.telling(factors[at].size)) for at in left_out) > 2:
        raise UndecidedError(
            "conversion-search", "too many numbers could be the conversion; declare some units"
        )


def folded_choices(
    factors: Sequence[Factor],
    special: Mapping[int, Scale],
    powers: Mapping[int, Rational],
    wanted: Scale,
    budget: Budget,
) -> Iterator[Choice]:
    """Yield the ways in which one factor holds a pure number beside its conversion."""
    if len(powers) > _MOST_BESIDE_A_FOLD:
        return
    folded = [(at, scale) for at in powers for scale in _unfolded(factors[at])]
    for at, scale in (*folded, *((at, special[at]) for at in powers if at in special)):
        others = {other: power for other, power in powers.items() if other != at}
        if not (left := wanted / scale ** powers[at]).powers:
            yield {at: scale}
        elif others:
            yield from ({at: scale, **rest} for rest in choices(factors, others, left, budget))


def _unfolded(factor: Factor) -> Iterator[Scale]:
    """Yield the conversions that a factor is twice or half of, as 200 is of 100."""
    for fold in () if known.telling(factor.size) else known.FOLDS:
        rest = attrs.evolve(factor, size=factor.size / fold)
        scale = known.telling(rest.size) or (_HALF_TURN if rest.size == 180 else None)
        if scale and known.is_exactly(rest, scale):
            yield scale


def _near(
    order: list[int], logs: Mapping[int, float], goal: float, window: float, budget: Budget
) -> tuple[list[_Subset], list[int]]:
    """Return the subsets whose logarithms sum to near the goal, and the literals not fully tried.

    The search meets in the middle, between all sums of the first literals and a few of the rest.
    """
    sums: dict[float, list[_Subset]] = {0.0: [()]}
    taken = 0
    while taken < len(order) and len(sums) < _MOST_SUMS and taken < 64:
        at, taken = order[taken], taken + 1
        budget.spend(len(sums))
        for total, subsets in [(total, [*subsets]) for total, subsets in sums.items()]:
            alike = sums.setdefault(round(total + logs[at], 9), [])
            alike[:] = sorted([*alike, *((*subset, at) for subset in subsets)], key=len)[
                :_MOST_ALIKE
            ]
    totals, rest, matches = sorted(sums), order[taken:], []
    extras = (
        extra for size in range(len(rest) + 1) for extra in itertools.combinations(rest, size)
    )
    for extra in itertools.islice(extras, _MOST_TRIED):
        need = goal - sum([logs[at] for at in extra])
        # Past two extras, only an exact match could be believed.
        reach = window if len(extra) < 2 else 1e-6
        hits = totals[bisect.bisect(totals, need - reach) : bisect.bisect(totals, need + reach)]
        budget.spend(1 + len(hits))
        matches += [
            (*subset, *extra) for total in hits for subset in sums[total] if subset or extra
        ]
        if len(matches) > _MOST_TRIED:
            break
    return matches, [] if next(extras, None) is None else rest


def _exact_parts(
    factors: Sequence[Factor], powers: Mapping[int, Rational], subset: _Subset, wanted: Scale
) -> Choice | None:
    """Give each factor the exact value that it looks like. The least familiar takes the rest."""
    apparent = {at: known.familiar(factors[at].size) for at in subset}

    def unfamiliarity(at: int) -> tuple[bool, bool, int]:
        exact = apparent[at]
        return (
            not (exact and known.is_exactly(factors[at], exact)),
            not exact,
            len(known.digits(factors[at].size)),
        )

    *sure, last = sorted(subset, key=unfamiliarity)
    choice, product = {}, UNSCALED
    for at in sure:
        choice[at] = known.exact_value(factors[at])
        product *= choice[at] ** powers[at]
    choice[last] = (wanted / product) ** (1 / Fraction(powers[last]))
    return choice if choice[last].is_bounded else None
