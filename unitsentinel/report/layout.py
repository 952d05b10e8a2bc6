"""A layered drawing of a small acyclic graph, flowing down. It knows nothing of units.

Boxes go in layers, an edge gets a waypoint in each layer that it passes, each layer is ordered to
cross few edges, and then everything slides towards its neighbours.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple, TypeAlias

_GAP = 18
_SWEEPS = 8
_SLIDES = 40

Edge: TypeAlias = tuple[str, str]


class _Slot(NamedTuple):
    """A box, or in a later layer the waypoint that all its edges share."""

    name: str
    layer: int


_Links: TypeAlias = dict[_Slot, list[_Slot]]


class Placement(NamedTuple):
    layers: dict[str, int]
    centres: dict[str, float]
    waypoints: dict[Edge, list[float]]
    """Where each edge passes through the layers between its ends."""
    width: float


def lay_out(widths: Mapping[str, float], edges: Sequence[Edge]) -> Placement:
    """`widths` lists each box after those that feed it."""
    layers = _layers(widths, edges)
    boxes = {_Slot(name, layers[name]): width for name, width in widths.items()}
    between = {
        (source, target): [_Slot(source, it) for it in range(layers[source] + 1, layers[target])]
        for source, target in edges
    }
    slots = dict.fromkeys((it for route in between.values() for it in route), 0.0) | boxes
    above: _Links = {slot: [] for slot in slots}
    below: _Links = {slot: [] for slot in slots}
    for (source, target), route in between.items():
        ends = _Slot(source, layers[source]), _Slot(target, layers[target])
        for upper, lower in pairwise((ends[0], *route, ends[1])):
            if upper not in above[lower]:
                above[lower].append(upper)
                below[upper].append(lower)
    centres = _centres(_ordered(_first_rows(above, below), above, below), slots, above, below)
    left = min(centres[slot] - width / 2 for slot, width in slots.items())
    return Placement(
        layers,
        {slot.name: centres[slot] - left for slot in boxes},
        {edge: [centres[slot] - left for slot in route] for edge, route in between.items()},
        max(centres[slot] + width / 2 for slot, width in slots.items()) - left,
    )


def _layers(names: Iterable[str], edges: Sequence[Edge]) -> dict[str, int]:
    """Put each box as early as its operands allow, and then just above its first use."""
    layers = dict.fromkeys(names, 0)
    targets = {name: [target for source, target in edges if source == name] for name in layers}
    for name in layers:
        for target in targets[name]:
            layers[target] = max(layers[target], layers[name] + 1)
    for name in reversed(layers):
        layers[name] = min((layers[it] - 1 for it in targets[name]), default=layers[name])
    return layers


def _first_rows(above: _Links, below: _Links) -> list[list[_Slot]]:
    """Order each layer depth first from the ends, so that a tree has no crossings."""
    rows: list[list[_Slot]] = [[] for _ in range(max(slot.layer for slot in above) + 1)]
    pending, seen = [slot for slot in reversed(below) if not below[slot]], set()
    while pending:
        if (slot := pending.pop()) not in seen:
            seen.add(slot)
            rows[slot.layer].append(slot)
            pending += reversed(above[slot])
    return rows


def _ordered(rows: list[list[_Slot]], above: _Links, below: _Links) -> list[list[_Slot]]:
    """Return the best of several sweeps, which sort by the neighbours' mean rank and swap."""
    rank = {slot: index for row in rows for index, slot in enumerate(row)}

    def crossed(left: _Slot, right: _Slot, *sides: _Links) -> int:
        return sum(rank[a] > rank[b] for side in sides for a in side[left] for b in side[right])

    def total() -> int:
        return sum(
            crossed(a, b, below) for row in rows for at, a in enumerate(row) for b in row[at + 1 :]
        )

    best, fewest = [*map(list, rows)], total()
    for sweep in range(_SWEEPS if fewest else 0):
        side, order = (below, rows[::-1]) if sweep % 2 else (above, rows)
        for row in order:
            row.sort(key=lambda slot: fmean([rank[it] for it in side[slot]] or [rank[slot]]))
            rank.update((slot, index) for index, slot in enumerate(row))
        for row in order * 2:
            for index in range(len(row) - 1):
                left, right = row[index : index + 2]
                if crossed(right, left, above, below) < crossed(left, right, above, below):
                    row[index : index + 2] = right, left
                    rank[right], rank[left] = index, index + 1
        if (count := total()) < fewest:
            best, fewest = [*map(list, rows)], count
    return best


def _centres(
    rows: list[list[_Slot]], widths: Mapping[_Slot, float], above: _Links, below: _Links
) -> dict[_Slot, float]:
    centres = dict.fromkeys(widths, 0.0)
    for sweep in range(_SLIDES):
        for row in rows[::-1] if sweep % 2 else rows:
            wanted = [fmean([centres[it] for it in above[at] + below[at]] or [0]) for at in row]
            centres.update(zip(row, _spread(wanted, [widths[it] for it in row]), strict=True))
    return centres


def _spread(wanted: list[float], widths: list[float]) -> list[float]:
    """Return the centres nearest those wanted that keep their order and their gaps.

    This is the algorithm that pools adjacent violators.
    """
    offsets = [0.0]
    for left, right in pairwise(widths):
        offsets.append(offsets[-1] + (left + right) / 2 + _GAP)
    pools: list[list[float]] = []
    for centre, offset in zip(wanted, offsets, strict=True):
        pools.append([centre - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    shifts = [shift for pool in pools for shift in [fmean(pool)] * len(pool)]
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]
