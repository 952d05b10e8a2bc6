"""The smallest parts in which two computations differ, in words and with a name for each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unitsentinel.base.budgets import Budget
from unitsentinel.base.canonical import sha256
from unitsentinel.comparing.normal_forms import ARITHMETIC, COMMUTING, NormalForms, opposite
from unitsentinel.comparing.polynomials import Sum
from unitsentinel.ir.expressions import Expr, behind

_CALLS = ("call", "linear")
_PRODUCTS = frozenset({"multiply", "divide"})
_UNSEEN = ("unfollowed", "varying")


class Parting(NamedTuple):
    """Where two computations part. Whatever is above it is the same on both sides."""

    ours: Expr
    theirs: Expr
    cause: str = ""
    context: Expr | None = None
    """The part of training that it is an operand of."""
    is_scaled: bool = False
    """Whether it is a product or a quotient, or feeds one."""


def quoted(expr: Expr) -> str:
    if expr.operation == "input":
        first, *rest = expr.detail
        is_read = "[" in (text := expr.site.text()) and str(first) in text and ":" not in text
        return f"`{text if is_read else '.'.join(map(str, (first, *rest)))}`"
    return f"`{expr.site.text()}`"


class Partings:
    def __init__(self, sides: Sequence[NormalForms], budget: Budget) -> None:
        self._sides, self._budget = sides, budget
        self._ours, self._theirs = sides
        self._steps: dict[tuple[Expr, Expr, bool], list[tuple[Expr, Expr]] | str] = {}
        self._digests: dict[Expr, str] = {}

    def between(self, ours: Expr, theirs: Expr) -> Iterator[Parting]:
        """Go down both expressions for as long as they are alike.

        Each step of two unequal expressions leads on to an unequal pair, or else is a parting.
        """
        contexts: dict[Expr, Expr] = {}
        pending, seen = [(ours, theirs, False, True)], set[tuple[Expr, Expr]]()
        while pending:
            self._budget.spend(1)
            first, second, is_scaled, is_top = pending.pop()
            first, second = first.original, second.original
            if self._agree(first, second) or (first, second) in seen:
                continue
            seen.add((first, second))
            if (first, second, is_top) not in self._steps:
                step = self._through_arithmetic(first, second) if is_top else None
                self._steps[first, second, is_top] = step or self._step(first, second)
            if isinstance(inner := self._steps[first, second, is_top], str):
                is_product = not _PRODUCTS.isdisjoint((first.operation, second.operation))
                yield Parting(first, second, inner, contexts.get(first), is_scaled or is_product)
            else:
                contexts |= {it.original: first for it, _ in inner}
                is_sum = first.operation in ARITHMETIC
                above = behind([first], ARITHMETIC) if is_top and is_sum else [first]
                is_scaled |= any(it.operation in _PRODUCTS for it in above)
                pending += [
                    (*it, is_scaled, not is_sum or it[0].original.operation not in ARITHMETIC)
                    for it in inner[::-1]
                ]

    def _step(self, ours: Expr, theirs: Expr) -> list[tuple[Expr, Expr]] | str:
        """Return the operands that differ, or else the cause if the difference is right here."""
        if (ours.operation, ours.detail, len(ours.operands)) != (
            theirs.operation,
            theirs.detail,
            len(theirs.operands),
        ):
            return ""
        pairs = [it for it in self._lined_up(ours, theirs) if not self._agree(*it)]
        keys = [sorted(side.key(it[at]) for it in pairs) for at, side in enumerate(self._sides)]
        if keys[0] == keys[1]:
            return "the operands are in another order" if pairs else ""
        for first, second in pairs:
            if cause := _other_holder(first, second):
                return cause
        if ours.operation in _CALLS and any(
            it.is_fixed and it.known for pair in pairs for it in pair
        ):
            return _other_options(ours, pairs)
        return pairs

    def _agree(self, ours: Expr, theirs: Expr) -> bool:
        return self._ours.key(ours) == self._theirs.key(theirs)

    def _lined_up(self, ours: Expr, theirs: Expr) -> list[tuple[Expr, Expr]]:
        """Return the operands in pairs, each with the one that it is most like."""
        own, other = ours.operands, theirs.operands
        if ours.operation in COMMUTING and len(other) == 2:
            other = max((other, other[::-1]), key=lambda it: sum(map(self._likeness, own, it)))
        elif ours.operation == "choose":
            is_flipped = opposite(self._ours.sum(own[0])) == self._theirs.sum(other[0])
            if is_flipped and any(map(self._agree, own[1:], other[:0:-1])):
                own, other = own[1:], other[:0:-1]
        return [*zip(own, other, strict=True)]

    def _likeness(self, ours: Expr, theirs: Expr) -> int:
        is_alike = ours.original.operation == theirs.original.operation
        return 3 if self._agree(ours, theirs) else is_alike

    def _through_arithmetic(self, ours: Expr, theirs: Expr) -> list[tuple[Expr, Expr]] | None:
        """Return what differs beneath two formulas that are the same, though grouped otherwise."""
        if not {ours.operation, theirs.operation} & set(ARITHMETIC):
            return None
        regions = behind([ours], ARITHMETIC), behind([theirs], ARITHMETIC)
        self._budget.spend(sum(map(len, regions)))
        if [it.operation for it in regions[0]] == [it.operation for it in regions[1]]:
            return None  # They are grouped alike, so that a walk in step finds it.
        leaves = [
            {side.key(it): it for it in region if it.operation not in ARITHMETIC}
            for side, region in zip(self._sides, regions, strict=True)
        ]
        only = [
            [it for key, it in leaves[at].items() if key not in leaves[1 - at]] for at in (0, 1)
        ]
        if not only[0] or len(only[0]) != len(only[1]):
            return None
        replaced = {
            self._ours.key(it): self._theirs.sum(other) for it, other in zip(*only, strict=True)
        }
        sums: dict[Expr, Sum] = {}
        for it in regions[0]:
            if it.operation in ARITHMETIC:
                sums[it] = self._ours.combined(it, [sums[operand] for operand in it.operands])
            else:
                sums[it] = replaced.get(self._ours.key(it), self._ours.sum(it))
        return [*zip(*only, strict=True)] if sums[ours] == self._theirs.sum(theirs) else None

    def unseen(self, parting: Parting) -> Expr | None:
        """Return a part of one side that is not followed, and that the other side lacks."""
        parts = [
            {side.key(it): it for it in behind([end]) if it.operation in _UNSEEN}
            for side, end in zip(self._sides, parting[:2], strict=True)
        ]
        self._budget.spend(1)
        own = (it for at in (0, 1) for key, it in parts[at].items() if key not in parts[1 - at])
        return next(own, None)

    def digest(self, *ends: Expr) -> str:
        """Return a digest of some expressions that no name of a variable or layout changes."""
        known = self._digests
        for it in behind(end for end in ends if end not in known):
            self._budget.spend(1)
            parts = [known[operand] for operand in it.operands]
            parts = sorted(parts) if it.operation in COMMUTING else parts
            text = ascii((it.operation, it.detail, parts))
            known[it] = parts[0] if it.operation == "same" else sha256(text.encode())
        return sha256(" ".join(known[it] for it in ends).encode())


def _is_of_one_request(held: Expr) -> bool:
    return any(it.operation == "one-row" for it in behind(held.operands[1:]))


def _other_holder(ours: Expr, theirs: Expr) -> str:
    if ours.operation != "held" or theirs.operation != "held":
        return ""
    if ours.detail != theirs.detail:
        return f"it is given {ours.detail[0]} in training, and {theirs.detail[0]} in serving"
    said = ["a single request" if _is_of_one_request(it) else "all rows" for it in (ours, theirs)]
    if said[0] != said[1]:
        return "it is taken over {} in training, and over {} in serving".format(*said)
    return "it is taken over other rows" if len(ours.operands) != len(theirs.operands) else ""


def _other_options(call: Expr, pairs: Sequence[tuple[Expr, Expr]]) -> str:
    names = dict(zip(call.operands[::-1], call.detail[:0:-1], strict=False))
    for ours, theirs in pairs:
        if ours.known and theirs.known:
            name = f"`{names[ours]}`" if ours in names else "an argument"
            return (
                f"{name} is {ours.known.value!r} in training, and {theirs.known.value!r} in serving"
            )
    return ""
