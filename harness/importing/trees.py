"""Turning a model's trees, which compare scaled floats, into a `Forest`, which compares keys."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from harness.fixed.binary32 import MISSING_KEY
from harness.importing import thresholds
from harness.importing.values import ColumnFeed
from harness.ops.base import require
from harness.ops.forest import Forest

MOST_SPLITS = 2**21
_MOST_COMPARISONS = 2**25
"""Of splits with the categories of their columns."""

MODES: dict[str, Callable[[float, float], bool]] = {
    "BRANCH_LEQ": operator.le,
    "BRANCH_LT": operator.lt,
    "BRANCH_GTE": operator.ge,
    "BRANCH_GT": operator.gt,
    "BRANCH_EQ": operator.eq,
    "BRANCH_NEQ": operator.ne,
    "BRANCH_MEMBER": operator.eq,
}
"""In the order in which TreeEnsemble numbers them."""


class Split(NamedTuple):
    feature: int
    mode: str
    marks: Sequence[float]
    """It holds if the comparison holds with any of these."""
    holds_if_missing: bool
    if_true: int
    """The place of a split, or the complement (`~`) of the place of a leaf."""
    if_false: int


Leaf: TypeAlias = Mapping[int, float]
"""What it adds to each output."""


class Trees(NamedTuple):
    roots: Sequence[int]
    splits: Sequence[Split]
    leaves: Sequence[Leaf]
    outputs: int


class _Cuts(NamedTuple):
    """A split's answer as a function of its column's key."""

    if_missing: bool
    first: bool
    """The answer for the least keys."""
    flips: Sequence[int]
    """Each key at which the answer changes."""


def forest(trees: Trees, feeds: Sequence[ColumnFeed]) -> tuple[Forest, int]:
    """Return the operator for one row's features, and how many fraction bits its sums have."""
    cuts, orders = _cuts(trees.splits, feeds), _orders(trees)
    bits = _fraction_bits(trees, orders)
    shared: dict[tuple[tuple[int, int], ...], int] = {}
    places = []
    for leaf in trees.leaves:
        pairs = ((target, round(math.ldexp(it, bits))) for target, it in sorted(leaf.items()))
        kept = tuple(it for it in pairs if it[1]) or ((min(leaf, default=0), 0),)
        places.append(-shared.setdefault(kept, len(shared)))
    counts, rows = [], list[tuple[int, int, int, int]]()
    for root, order in zip(trees.roots, orders, strict=True):
        own = list(_rows(trees.splits, order, cuts, feeds, places))
        rows += own or [(0, 0, places[~root], places[~root])]
        counts.append(max(len(own), 1))
        require(len(rows) <= MOST_SPLITS, f"over the limit of {MOST_SPLITS:,} splits")
    tests, keys, lows, highs = zip(*rows, strict=True)
    edges = tuple(itertools.accumulate(map(len, shared), initial=0))
    targets, weights = zip(*itertools.chain.from_iterable(shared), strict=True)
    fields = tuple(counts), tests, keys, lows, highs, edges, targets, weights
    return Forest(trees.outputs, *fields), bits


def _orders(trees: Trees) -> list[list[int]]:
    """Return each tree's splits, with every one before those that it leads to."""
    orders, total = [], 0
    for root in trees.roots:
        is_done: dict[int, bool] = {}
        order, stack = [], [root] if root >= 0 else []
        while stack:
            if (at := stack[-1]) in is_done:
                if not is_done[stack.pop()]:
                    is_done[at] = True
                    order.append(at)
                continue
            is_done[at] = False
            for branch in trees.splits[at][-2:]:
                require(is_done.get(branch, True), "one of its trees has a cycle")
                if branch >= 0:
                    stack.append(branch)
        orders.append(order[::-1])
        total += len(order)
        require(total <= MOST_SPLITS, f"over the limit of {MOST_SPLITS:,} splits")
    return orders


def _fraction_bits(trees: Trees, orders: Sequence[Sequence[int]]) -> int:
    """Return the most at which the trees' largest leaves sum to less than 2**30."""
    peaks = [max(map(abs, it.values()), default=0.0) for it in trees.leaves]
    reach = math.fsum(
        max(
            peaks[~it]
            for it in (root, *(b for at in order for b in trees.splits[at][-2:]))
            if it < 0
        )
        for root, order in zip(trees.roots, orders, strict=True)
    )
    return 30 - math.frexp(reach)[1]


def _cuts(splits: Sequence[Split], feeds: Sequence[ColumnFeed]) -> list[_Cuts]:
    marks: dict[int, set[float]] = defaultdict(set)
    comparisons = 0
    for split in splits:
        require(0 <= split.feature < len(feeds), "a split reads a column that it is not given")
        require(not any(map(math.isnan, split.marks)), "a split compares with NaN")
        marks[split.feature].update(split.marks)
        levels = feeds[split.feature].levels
        comparisons += len(split.marks) * (len(levels.starts) if levels else 4 * len(split.marks))
    require(
        comparisons <= _MOST_COMPARISONS, f"over the limit of {_MOST_COMPARISONS:,} comparisons"
    )
    pieces = {}
    for feature, own in marks.items():
        starts, values = thresholds.pieces(feeds[feature], np.array(list(own)))
        pieces[feature] = dict(
            zip(own, zip(starts.tolist(), values.tolist(), strict=True), strict=True)
        )
    return [_cut(it, pieces[it.feature]) for it in splits]


def _cut(split: Split, pieces: Mapping[float, tuple[list[int], list[float]]]) -> _Cuts:
    values: dict[int, float] = {}
    for mark in split.marks:
        values.update(zip(*pieces[mark], strict=True))
    compare, missing = MODES[split.mode], values.pop(MISSING_KEY)
    starts = sorted(values)
    answers = [False] * len(starts)
    if_missing = split.holds_if_missing and math.isnan(missing)
    for mark in split.marks:
        answers = [
            old or compare(values[it], mark) for old, it in zip(answers, starts, strict=True)
        ]
        if_missing |= compare(missing, mark)
    flips = [starts[at] for at in range(1, len(starts)) if answers[at] != answers[at - 1]]
    return _Cuts(if_missing, answers[0], flips)


def _rows(
    splits: Sequence[Split],
    order: Sequence[int],
    cuts: Sequence[_Cuts],
    feeds: Sequence[ColumnFeed],
    leaves: Sequence[int],
) -> Iterator[tuple[int, int, int, int]]:
    """Yield a tree's tests, thresholds and branches. A split takes one for each of its flips."""
    counts = (max(len(cuts[it].flips), 1) for it in order)
    firsts = dict(zip(order, itertools.accumulate(counts, initial=0), strict=False))

    def branch(here: int, to: int) -> int:
        return firsts[to] - here if to >= 0 else leaves[~to]

    for at in order:
        split, (if_missing, answer, flips) = splits[at], cuts[at]
        sides, last = (split.if_false, split.if_true), firsts[at] + max(len(flips), 1) - 1
        # With no flip, every key is above the threshold, and only a missing value may be below.
        answer ^= not flips
        for here, flip in enumerate(flips or [MISSING_KEY + 1], firsts[at]):
            high = branch(here, sides[not answer]) if here == last else 1
            test = 2 * feeds[split.feature].source + (if_missing != answer)
            yield test, flip - 1, branch(here, sides[answer]), high
            answer = not answer
