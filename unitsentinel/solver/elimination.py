"""Sparse Gaussian elimination over exact rationals, one row at a time.

A row is a dict of nonzero coefficients whose terms sum to zero. Keys from 0 up are unknowns.
Negative keys are independent constants, so one elimination serves many right-hand sides.

Invariant: each stored row gives its highest unknown, the pivot, in terms of lower keys. Rows are
brought up to date when they are next used, so a chain of substitutions is walked once. A row with
many terms is not substituted until it must be, which keeps a long product of unknowns linear.
"""

from __future__ import annotations

import heapq
from fractions import Fraction
from typing import TypeAlias

from unitsentinel.base.budgets import Budget, UndecidedError

Number: TypeAlias = int | Fraction
Row: TypeAlias = dict[int, Number]
_Step: TypeAlias = tuple[int | None, Number, *tuple[Number, ...]]
"""(label, divisor, weight, earlier step, weight, earlier step, …): the labelled row plus those
multiples of earlier steps, all over the divisor. A pivot's step yields `its row - pivot`."""

_WIDE = 48
_PRIME = 2**61 - 1
_MAX_BITS = 512
_HUGE = 1 << _MAX_BITS


class System:
    """A growing set of labelled linear equations."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._solved: dict[int, Row] = {}
        self._wide: dict[int, Row] = {}
        self._steps: list[_Step] = []
        self._step_of: dict[int, int] = {}
        self.latest: tuple[int, Row] = (-1, {})
        """The pivot of the last new equation, and the terms that it equals."""

    def add(self, row: Row, label: int) -> Row | None:
        """Add an equation. Return None if it is new, else what the earlier ones reduce it to.

        That is empty if they imply it. If not, it contradicts them and is left out.
        """
        used: list[Number] = []
        row = self._substitute(row, used)
        pivot = max(row) if row else -1
        if pivot >= 0 and not self._solved.keys().isdisjoint(row):
            self._refresh(row)
            row = self._substitute(row, used)
            pivot = max(row) if row else -1
        if pivot in self._wide:
            pivot = self._open_wide(row, used)
        if pivot < 0:
            self._steps.append((label, 1, *used))
            return row
        divisor = -row.pop(pivot)
        if divisor != 1:
            row = {key: _divide(number, divisor) for key, number in row.items()}
        self._store(pivot, row, (label, divisor, *used))
        self.latest = pivot, row
        return None

    def is_free(self, unknown: int) -> bool:
        """Whether this unknown is no pivot. Those that are not index a basis of the nullspace."""
        return unknown not in self._step_of

    def value(self, unknown: int) -> Row | None:
        """The unknown in terms of constants, or None if it rests on a free unknown.

        Call `settle` first.
        """
        row = self._solved.get(unknown)
        return row if row is not None and (not row or max(row) < 0) else None

    def settle(self) -> None:
        """Substitute back, from the lowest pivot up."""
        for pivot in sorted(self._step_of):
            wide = self._wide.pop(pivot, None)
            row = self._solved[pivot] if wide is None else wide
            if wide is not None or not self._solved.keys().isdisjoint(row):
                self._rewrite(pivot, row)
        if self._wide:
            self._cancel_wide()

    def culprits(self) -> set[int]:
        """The labels behind the reduced row that `add` has just returned.

        Stored rows are independent, so these are of the one combination that yields it.
        """
        weights: dict[int, Number] = {len(self._steps) - 1: 1}
        latest_first = [1 - len(self._steps)]
        labels = set()
        while latest_first:
            index = -heapq.heappop(latest_first)
            if not (weight := weights.pop(index)):
                continue
            label, divisor, *used = self._steps[index]
            size = weight.numerator.bit_length() + weight.denominator.bit_length()
            self._budget.spend(len(used) + size // 64)
            if label is not None:
                labels.add(label)
            weight = _divide(weight, divisor)
            for factor, step in zip(used[::2], map(int, used[1::2]), strict=True):
                if step not in weights:
                    heapq.heappush(latest_first, -step)
                weights[step] = weights.get(step, 0) + weight * factor
        return labels

    def _substitute(self, row: Row, used: list[Number]) -> Row:
        """Replace each pivot of a narrow row once, noting the steps in `used`."""
        result: Row = {}
        work = 1
        for key, factor in row.items():
            terms = self._solved.get(key)
            if terms is None:
                result[key] = result.get(key, 0) + factor
                continue
            used += factor, self._step_of[key]
            work += len(terms)
            for other, number in terms.items():
                result[other] = result.get(other, 0) + factor * number
        self._budget.spend(work + len(row))
        if all(result.values()):
            return result
        return {key: number for key, number in result.items() if number}

    def _refresh(self, row: Row) -> None:
        """Bring up to date the narrow rows of the pivots in `row`, deepest first."""
        solved = self._solved
        pivots = solved.keys()
        pending = [key for key in row if key in solved and not pivots.isdisjoint(solved[key])]
        while pending:
            terms = solved.get(pending[-1])
            if terms is None or pivots.isdisjoint(terms):
                pending.pop()
            elif stale := [k for k in terms if k in solved and not pivots.isdisjoint(solved[k])]:
                pending += stale
            else:
                self._rewrite(pending.pop(), terms)

    def _rewrite(self, pivot: int, row: Row) -> None:
        used: list[Number] = [1, self._step_of[pivot]]
        row = self._substitute(row, used)
        self._store(pivot, row, (None, 1, *used))

    def _open_wide(self, row: Row, used: list[Number]) -> int:
        """Substitute in place from the top, down to a free unknown. Return that, or -1."""
        heap = [-key for key in row]
        heapq.heapify(heap)
        while heap:
            key = -heapq.heappop(heap)
            if key not in row:
                continue
            if key not in self._step_of:
                return key
            self._refresh({key: 1})
            terms = self._wide[key] if key in self._wide else self._solved[key]
            factor = row.pop(key)
            _check_size({key: factor})
            used += factor, self._step_of[key]
            self._budget.spend(1 + len(terms))
            for other, number in terms.items():
                if other not in row:
                    heapq.heappush(heap, -other)
                if total := row.pop(other, 0) + factor * number:
                    row[other] = total
        return -1

    def _cancel_wide(self) -> None:
        """Solve the pivots in which the free unknowns of wide rows cancel, as in p/p.

        To open every row would take quadratic time. But such a pivot is zero all over the
        nullspace, so one scattered point of that, modulo a prime, tells which rows to open.
        """
        point: dict[int, int] = {}
        for pivot in sorted(self._step_of):
            row = self._wide.get(pivot) or self._solved[pivot]
            self._budget.spend(len(row))
            point.update((key, pow(key + 2, 65537, _PRIME)) for key in row if key not in point)
            terms = [_residue(number) * point[key] for key, number in row.items() if key >= 0]
            point[pivot] = sum(terms) % _PRIME
            if terms and not point[pivot]:
                used: list[Number] = [1, self._step_of[pivot]]
                self._wide.pop(pivot, None)
                self._open_wide(row, used)
                self._store(pivot, row, (None, 1, *used))

    def _store(self, pivot: int, row: Row, step: _Step) -> None:
        _check_size(row)
        if len(row) > _WIDE and max(row) >= 0:
            self._solved.pop(pivot, None)
            self._wide[pivot] = row
        else:
            self._solved[pivot] = row
        self._step_of[pivot] = len(self._steps)
        self._steps.append(step)


def _check_size(row: Row) -> None:
    """Stop runaway growth, and turn whole fractions back into the much faster `int`."""
    for key, number in row.items():
        if type(number) is not int or not -_HUGE < number < _HUGE:
            if max(abs(number.numerator), number.denominator) >= _HUGE:
                raise UndecidedError("exponent-range", f"an exponent grew past {_MAX_BITS} bits")
            if number.denominator == 1:
                row[key] = number.numerator


def _residue(number: Number) -> int:
    if type(number) is int:
        return number
    return number.numerator * pow(number.denominator, _PRIME - 2, _PRIME)


def _divide(number: Number, divisor: Number) -> Number:
    quotient, remainder = divmod(number, divisor)
    return Fraction(number, divisor) if remainder else quotient
