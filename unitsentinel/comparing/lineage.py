"""The normalizations behind each output: divisions that give a dimensionless result."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unitsentinel.comparing.interface import drift
from unitsentinel.comparing.plan import Binding, Port
from unitsentinel.comparing.record import Drift
from unitsentinel.comparing.terms import Terms, is_number
from unitsentinel.comparing.wording import Spelling, difference
from unitsentinel.graph.parts import Node
from unitsentinel.limits import Meter, UndecidedError
from unitsentinel.result import Result


class Site(NamedTuple):
    node: Node
    outputs: int
    """A bit for each pair of outputs that it reaches."""


class Lineage:
    """One side's sites, by their term."""

    def __init__(
        self,
        result: Result,
        ports: Sequence[Port | None],
        ends: Sequence[str],
        terms: Terms,
        meter: Meter,
    ) -> None:
        roots = {it.value_id: at for at, it in enumerate(ports) if it and it.role == "input"}
        self._result, self.term_of = result, terms.of(result, roots)
        self.sites: defaultdict[int, list[Site]] = defaultdict(list)
        self.unseen: list[str] = []
        """What feeds a site, and has a value that the graph does not hold."""
        reach = {value_id: 1 << at for at, value_id in enumerate(ends)}
        feeding, assumed = set[str](), set[str]()
        meter.spend(len(result.graph.nodes) * (1 + len(ends) // 64))
        for node in reversed(result.graph.nodes):
            if not (outputs := reach.pop(node.output, 0)):
                continue
            for operand in node.inputs:
                reach[operand] = reach.get(operand, 0) | outputs
            if is_site := self._is_site(node):
                self.sites[self.term_of[node.output]].append(Site(node, outputs))
            if is_site or node.output in feeding:
                feeding.update(node.inputs)
                self._note(node)
            if node.operation == "assume":
                assumed.update(node.inputs)
            elif node.operation == "call":
                self._note_call(node, node.output in assumed)

    def _is_site(self, node: Node) -> bool:
        """Multiplying by a reciprocal is a division too."""
        units = self._result.units
        if node.operation == "multiply":
            is_division = any(units[node.inputs[0]].dimension)
        else:
            is_power = node.operation == "power" and node.attribute.startswith("-")
            is_division = node.operation == "divide" or is_power
        return is_division and not any(units[node.output].dimension)

    def _note(self, node: Node) -> None:
        is_constant = node.operation == "constant" and not all(
            map(is_number, node.attribute.split(" or "))
        )
        if is_constant and node.attribute not in ("count", "condition", "inf", "-inf", "nan"):
            self.unseen.append(node.attribute)
        elif node.operation == "assume" and not node.inputs:
            self.unseen.append(node.output)

    def _note_call(self, node: Node, is_trusted: bool) -> None:
        if not is_trusted:
            raise UndecidedError(
                "unseen-call",
                f"`{self._result.graph.graph_id}` calls `{node.attribute}`, whose body is not in "
                "the graph; compare the functions, not their exports, and trust any that recurs",
            )
        self.unseen.append(node.attribute)


def lineage_drifts(
    results: Sequence[Result], bindings: Sequence[Binding], meter: Meter
) -> tuple[list[Drift], list[str]]:
    """One for each pair of outputs whose sites differ; and the names of what was not seen."""
    pairs = [it for it in bindings if all(port and port.role == "output" for port in it)]
    terms, sides = Terms(), list[Lineage]()
    for at, result in enumerate(results):
        ends = [port.value_id for it in pairs if (port := it[at])]
        sides.append(Lineage(result, [it[at] for it in bindings], ends, terms, meter))
    # Of the sites that one side has more of, the first is the cause of those after it.
    first: list[dict[int, Node]] = [{}, {}]
    explained = [0, 0]
    for term in sorted(sides[0].sites.keys() | sides[1].sites.keys()):
        sites = [it.sites.get(term, []) for it in sides]
        for at, outputs in enumerate(_surplus(sites, meter)):
            for pair in _bits(outputs & ~explained[at]):
                first[at][pair] = sites[at][-1].node
            explained[at] |= outputs
    spellings = [Spelling(it, side.term_of, terms) for it, side in zip(results, sides, strict=True)]
    found, said = [], dict[tuple[Node | None, Node | None], str]()
    for pair in _bits(explained[0] | explained[1]):
        nodes = first[0].get(pair), first[1].get(pair)
        if nodes not in said:
            said[nodes] = difference(spellings, nodes, meter)
        found.append(drift("normalization-lineage-drift", pairs[pair], said[nodes]))
    return found, sorted({name for it in sides for name in it.unseen})


def _surplus(sites: list[list[Site]], meter: Meter) -> list[int]:
    """For each side, the outputs that more of its sites reach than of the other's."""
    masks = [sorted(it.outputs for it in side) for side in sites]
    if masks[0] == masks[1]:
        return [0, 0]
    if max(map(len, masks)) == 1:
        ours, theirs = map(sum, masks)
        return [ours & ~theirs, theirs & ~ours]
    meter.spend(sum(it.bit_count() for side in masks for it in side))
    counts = [Counter(bit for it in side for bit in _bits(it)) for side in masks]
    return [sum(1 << bit for bit in counts[at] - counts[1 - at]) for at in (0, 1)]


def _bits(mask: int) -> Iterator[int]:
    return (at for at, digit in enumerate(reversed(f"{mask:b}")) if digit == "1")
