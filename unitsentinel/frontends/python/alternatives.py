"""Judging a draft in which some declared units have a second reading.

A `[K]` in a docstring may be a temperature or a difference of two. A conflict is reported only if
the second readings do not settle it.
"""

import itertools
from collections.abc import Mapping

from unitsentinel.base.budgets import Budget, Limits, UndecidedError
from unitsentinel.diagnostics.verdict import Status
from unitsentinel.frontends.python.doubtful import judge_with_doubts
from unitsentinel.ir.arithmetic import Draft
from unitsentinel.ir.emission import needed
from unitsentinel.ir.values import Op, Site
from unitsentinel.literals.dimensioned import read_dimensions
from unitsentinel.literals.fits import Formulas
from unitsentinel.literals.inference import LiteralInference
from unitsentinel.literals.known import TRIGONOMETRY
from unitsentinel.proof.result import Result
from unitsentinel.units.unit import Unit

_MOST_TRIALS = 24


def judge_with_alternatives(draft: Draft, site: Site, limits: Limits) -> Result:
    _read_phases(draft)
    if not any(map(_alternative, draft.ops)):
        return judge_with_doubts(draft, site, limits)
    first = {op: op.unit for op in needed(draft) if _alternative(op)}
    _choose(draft, first, limits)
    doubts = _opaque(draft)
    result = judge_with_doubts(draft, site, limits)
    if result.status is not Status.CONFLICT or _opaque(draft) == doubts:
        return result
    # A conflict that was given up may have hidden one that a second reading settles.
    _choose(draft, {op: unit for op, unit in first.items() if op.unit}, limits)
    return judge_with_doubts(draft, site, limits)


def _read_phases(draft: Draft) -> None:
    """In `sin(2 * pi * hour / 24)` the hour only numbers a part of the day, and is plain."""
    if not any(op.period for op in draft.ops):
        return
    for wave in (op for op in draft.ops if op.attribute in TRIGONOMETRY and op.operands):
        op, divisors = wave.operands[0], set[float]()
        while op.operation in ("scale", "identity") and op.unit is None:
            divisors |= {op.factor.size} if op.factor and op.factor.divides else set()
            op = op.operands[0]
        if op.period and divisors & {op.period, op.period / 2}:
            op.unit = draft.one


def _opaque(draft: Draft) -> int:
    return sum(op.operation == "opaque" for op in draft.ops)


def _alternative(op: Op) -> Unit | None:
    return op.provenance.alternative if op.provenance else None


def _choose(draft: Draft, first: Mapping[Op, Unit | None], limits: Limits) -> None:
    """Give the ops readings that leave no conflict among them, with the fewest changes."""
    ops, budget = needed(draft), Budget(limits)
    pending, chosen = [frozenset[Op]()], frozenset[Op]()
    given = None
    for changed in itertools.islice(pending, _MOST_TRIALS if first else 0):
        for op, unit in first.items():
            op.unit = _alternative(op) if op in changed else unit
        try:
            given = given or read_dimensions(ops, Formulas(ops), draft.registry, budget)
            inference = LiteralInference(draft, ops, (), limits, budget, given)
        except UndecidedError:
            break
        is_conflict = inference.result.status is Status.CONFLICT
        involved = [op for op in inference.core_ops() if op in first] if is_conflict else []
        if not involved:
            chosen = changed
            break
        trials = (changed | {op} for op in involved if op not in changed)
        pending += [it for it in trials if it not in pending]
    for op, unit in first.items():
        op.unit = _alternative(op) if op in chosen else unit
