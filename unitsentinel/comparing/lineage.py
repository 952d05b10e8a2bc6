"""How two graphs differ in what is behind each pair of outputs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from unitsentinel.base.budgets import Budget, UndecidedError
from unitsentinel.comparing.interface import drift
from unitsentinel.comparing.plan import Binding
from unitsentinel.comparing.record import Drift
from unitsentinel.comparing.sites import Lineage, Normalization, reached
from unitsentinel.comparing.terms import Terms
from unitsentinel.comparing.wording import Contrast
from unitsentinel.graph.parts import Node
from unitsentinel.proof.result import Result


class Lineages:
    """Of training and serving, which have both verified."""

    def __init__(
        self, results: Sequence[Result], bindings: Sequence[Binding], budget: Budget
    ) -> None:
        self._pairs = [it for it in bindings if all(port and port.role == "output" for port in it)]
        self._terms, self._budget, self._sides = Terms(budget), budget, list[Lineage]()
        for at, result in enumerate(results):
            ends = [port.value_id for it in self._pairs if (port := it[at])]
            self._sides.append(
                Lineage(result, [it[at] for it in bindings], ends, self._terms, budget)
            )
        self._words = Contrast(self._sides, budget)
        self._ends = list(zip(*(it.ends for it in self._sides), strict=True))
        self.drifts: list[Drift] = []
        self.others: list[tuple[Binding, str]] = []
        """Outputs that are computed differently, though their normalizations agree."""
        self._explain(self._causes())

    def assumptions(self) -> Iterator[str]:
        for name in sorted(self._sides[0].unseen | self._sides[1].unseen):
            what = "a number that the code works out" if name == "number" else f"`{name}`"
            yield f"{what} is not seen, and is taken to be the same on both sides"

    @property
    def has_weights(self) -> bool:
        return any(it.has_weights for it in self._sides)

    def require_bodies(self) -> None:
        for side in self._sides:
            for name in side.unseen_calls:
                raise UndecidedError(
                    "unseen-call",
                    f"`{side.result.graph.graph_id}` calls `{name}`, whose body is not in "
                    "the graph; compare the functions, not their exports",
                )

    def is_normalized(self, output: str) -> bool:
        """Return whether any normalization reaches one of training's outputs."""
        sites = reached([it for row in self._sides[0].sites.values() for it in row])
        return any(
            sites >> at & 1
            for at, it in enumerate(self._pairs)
            if it.training and it.training.value_id == output
        )

    def _causes(self) -> dict[int, list[Node | None]]:
        """Return, for each pair of outputs, the first site that each side has more of."""
        ours, theirs = (it.sites for it in self._sides)
        unequal = sum(1 << at for at, ends in enumerate(self._ends) if ends[0] != ends[1])
        causes = defaultdict[int, list[Node | None]](lambda: [None, None])
        left = [(1 << len(self._pairs)) - 1] * 2
        for term in sorted(ours.keys() | theirs.keys()):
            if not any(left):
                break
            sites = ours.get(term, []), theirs.get(term, [])
            for at, outputs in enumerate(_surplus(sites, self._budget)):
                if outputs := outputs & left[at]:
                    # Where the outputs are equal, a site on one side only is another grouping.
                    outputs &= unequal | reached(sites[1 - at])
                    left[at] &= ~outputs
                    for pair in _bits(outputs):
                        causes[pair][at] = sites[at][-1].node
        return causes

    def _explain(self, causes: dict[int, list[Node | None]]) -> None:
        unequal = [at for at, ends in enumerate(self._ends) if ends[0] != ends[1]]
        moved = {self._ends[at][1]: self._pairs[at].serving for at in unequal}
        for at in sorted({*unequal, *causes}):
            pair, ends = self._pairs[at], self._ends[at]
            if at in causes:
                words = self._words.of_sites(causes[at], at)
                self.drifts.append(drift("normalization-lineage-drift", pair, words))
            elif port := moved.get(ends[0]):
                said = self._words.texts(*ends)[0], port.value_id
                words = "training gives {} here, and serving gives that as `{}`"
                self.drifts.append(drift("position-drift", pair, words.format(*said)))
            else:
                self.others.append((pair, self._words.of_terms(*ends)))


def _surplus(sites: Sequence[list[Normalization]], budget: Budget) -> tuple[int, ...]:
    """Return, for each side, the outputs that more of its sites reach than of the other's."""
    if not all(sites) or len(sites[0]) == len(sites[1]) == 1:
        ours, theirs = map(reached, sites)
        return (0, 0) if ours == theirs else (ours & ~theirs, theirs & ~ours)
    masks = [sorted(it.outputs for it in side) for side in sites]
    if masks[0] == masks[1]:
        return 0, 0
    budget.spend(sum(it.bit_count() for side in masks for it in side))
    counts = [Counter(bit for it in side for bit in _bits(it)) for side in masks]
    return tuple(sum(1 << bit for bit in counts[at] - counts[1 - at]) for at in (0, 1))


def _bits(mask: int) -> Iterator[int]:
    digits, at = f"{mask:b}"[::-1], -1
    while (at := digits.find("1", at + 1)) >= 0:
        yield at
