"""How two computations differ, in words."""

import functools
from collections.abc import Sequence

from unitsentinel.base.budgets import Budget
from unitsentinel.comparing.plan import SIDES
from unitsentinel.comparing.scalers import Scaler, contrast
from unitsentinel.comparing.sites import LEARNED, Lineage, reached
from unitsentinel.comparing.spelling import Spelling
from unitsentinel.graph.parts import Node


class Contrast:
    def __init__(self, sides: Sequence[Lineage], budget: Budget) -> None:
        self._sides = self._training, self._serving = Spelling(sides[0]), Spelling(sides[1])
        self._terms, self._budget = sides[0].terms, budget
        self._said: dict[tuple[str, str], str] = {}
        self._partings: dict[tuple[int, int], tuple[int, int]] = {}

    def texts(self, ours: int, theirs: int) -> tuple[str, str]:
        return self._training.text(ours), self._serving.text(theirs)

    def of_terms(self, ours: int, theirs: int) -> str:
        """Describe the place where two unequal terms part."""
        said = self.texts(*self._parting(ours, theirs))
        if said[0] == said[1]:
            return f"`{said[0]}` is another input, or has other units, in serving"
        return "training has {} where serving has {}".format(*said)

    def of_sites(self, nodes: Sequence[Node | None], output: int) -> str:
        """Each node is a site that its side has in excess, behind that pair of outputs."""
        ours, theirs = nodes
        if ours and theirs:
            if (key := (ours.output, theirs.output)) not in self._said:
                self._said[key] = self._of_both(ours, theirs)
            return self._said[key]
        at, node = next((at, it) for at, it in enumerate(nodes) if it)
        others = self._sides[1 - at].side.sites.get(self._sides[at].term_of[node.output], [])
        return self._of_one(at, node, is_shared=bool(reached(others) >> output & 1))

    def _of_one(self, at: int, node: Node, *, is_shared: bool = False) -> str:
        other = SIDES[1 - at]
        rest = f" more often than {other}" if is_shared else f", and {other} does not"
        return f"{SIDES[at]} {self._sides[at].action(node)}{rest}"

    def _of_both(self, ours: Node, theirs: Node) -> str:
        training, serving = self._sides
        left = training.operands(ours)
        if ours.operation == "scaler":
            theirs = self._other_scalers.get(left[0], theirs)
        right = serving.operands(theirs)
        if ours.operation == theirs.operation == "fitted":
            return self._of_layers(ours, theirs)
        if ours.operation == theirs.operation == "scaler" and left == right:
            return self._of_scalers(ours, theirs)
        if ours.operation in LEARNED and theirs.operation in LEARNED:
            for at, node in enumerate((ours, theirs)):
                if node.operation == "scaler" and ours.operation != theirs.operation:
                    return self._of_one(at, node)
        if ours.operation == theirs.operation == "divide" and left[0] == right[0]:
            said = self.texts(left[1], right[1])
            words = "training divides by {}, serving by {}".format(*said)
        else:
            said = training.action(ours), serving.action(theirs)
            words = "training {}, serving {}".format(*said)
        if said[0] != said[1] and "…" not in words:
            return words
        within = self.of_terms(training.term_of[ours.output], serving.term_of[theirs.output])
        return f"{words}; within that, {within}"

    @functools.cached_property
    def _other_scalers(self) -> dict[int, Node]:
        """Those that only serving has, by what they scale."""
        serving, shared = self._serving, self._training.side.sites
        nodes = (it[0].node for term, it in serving.side.sites.items() if term not in shared)
        return {serving.operands(it)[0]: it for it in nodes if it.operation == "scaler"}

    def _of_scalers(self, ours: Node, theirs: Node) -> str:
        subject = self._training.subject(self._training.operands(ours)[0])
        lines = Scaler.read(ours.attribute), Scaler.read(theirs.attribute)
        units = self._training.fed(ours)[0], self._serving.fed(theirs)[0]
        words = []
        if units[0] != units[1]:
            words.append(
                "the scaler of {} is fed {} in training, {} in serving".format(subject, *units)
            )
        if not lines[0].is_near(lines[1]):
            said = contrast(*lines)
            words.append("{} is scaled by {} in training, {} in serving".format(subject, *said))
        return "; ".join(words) or f"{subject} is scaled to another unit in serving"

    def _of_layers(self, ours: Node, theirs: Node) -> str:
        training, serving = self._sides
        terms = training.operands(ours), serving.operands(theirs)
        if len(terms[0]) != len(terms[1]):
            counts = map(len, terms)
            return "a fitted layer is fed {} values in training, {} in serving".format(*counts)
        rows = zip(*terms, training.fed(ours), serving.fed(theirs), strict=True)
        for at, (left, right, *units) in enumerate(rows, 1):
            said = training.subject(left), serving.subject(right)
            if left != right:
                words = "input {} of a fitted layer is {} in training, {} in serving".format(
                    at, *said
                )
                is_clear = said[0] != said[1] and "…" not in words
                return words if is_clear else f"{words}; within that, {self.of_terms(left, right)}"
            if units[0] != units[1]:
                words = "from {}, a fitted layer is fed {} in training, {} in serving"
                return words.format(said[0], *units)
        return "a fitted layer gives another unit in serving"

    def _parting(self, ours: int, theirs: int) -> tuple[int, int]:
        """Go down both terms for as long as they are alike. No pair is walked twice."""
        path = []
        while (pair := (ours, theirs)) not in self._partings:
            self._budget.spend(1)
            path.append(pair)
            left, right = self._terms[ours], self._terms[theirs]
            only = _without(left.operands, right.operands), _without(right.operands, left.operands)
            if left[:2] != right[:2] or not all(only):
                self._partings[pair] = pair
            else:
                ours, theirs = only[0][0], only[1][0]
        self._partings.update(dict.fromkeys(path, self._partings[pair]))
        return self._partings[pair]


def _without(terms: Sequence[int], others: Sequence[int]) -> list[int]:
    spared = set(others)
    return [it for it in terms if it not in spared]
