"""Scaling a graph's inputs and layers by powers of two, so that 101325 and 0.00001 suit Q16.16."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import attrs

from harness.data.columns import Column, Series
from harness.data.interface import Interface, Layout
from harness.data.models import GraphModel, Scales
from harness.errors import HarnessError
from harness.fixed import fine
from harness.fixed.exact import Line
from harness.ir.graph import Graph
from harness.ops.base import Vector
from unitsentinel.base.errors import quote

_SMALLEST, _LARGEST, _AIM, _FINE_AIM = Fraction(1, 4), 2**10, 16, 2**9
_MOST_RATIO = 2**8
_FEWEST_BITS, _SMALL_AIM, _LARGE_AIM, _MOST_BITS = -3, 2, 11, 13
"""Whole bits of a layer's largest output: the least and most that are left alone, and the aims."""
_FEWEST_ROWS, _MOST_VALUES = 4, 2**20
"""How many rows show the layers' sizes: a few, or as many as give so many values in all tensors."""


def balanced(model: GraphModel, column: Column, size: Fraction) -> Column:
    """Bring standardised values that reach `size` to about 16, unless they are of a fit size.

    For a model that needs fine inputs, they are always brought to about 512.
    """
    if not size or (_SMALLEST <= size < _LARGEST and not model.needs_fine_inputs):
        return column
    aim = _FINE_AIM if model.needs_fine_inputs else _AIM
    power = size.numerator.bit_length() - (aim * size.denominator).bit_length()
    return attrs.evolve(column, spread=column.spread * Fraction(2) ** power)


def size_of(column: Column, ends: Sequence[Fraction]) -> Fraction:
    return max(abs(it - column.centre) for it in ends) / column.spread


def are_alike(sizes: Sequence[Fraction] | Sequence[float]) -> bool:
    """Return whether one scale suits columns of these sizes. A few may be tiny by chance."""
    ordered = sorted(Fraction(it) for it in sizes if it)
    return not ordered or ordered[-1] <= _MOST_RATIO * ordered[len(ordered) // 20]


def for_table(model: GraphModel, interface: Interface, series: Sequence[Series]) -> list[Column]:
    """A tensor's columns are scaled alike if they can be, as a convolution shares its weights."""
    columns, groups = list(interface.inputs), defaultdict(list)
    for at, source in enumerate(model.sources):
        if source.column.fill is not None and not source.has_own_fill:
            counts = sorted(series[at].counts)
            columns[at] = attrs.evolve(columns[at], fill=series[at].line(counts[len(counts) // 2]))
        if source.column.categories is None:
            groups[source.column.name].append(at)
    for places in groups.values():
        sizes = [size_of(columns[at], _ends(columns[at], series[at])) for at in places]
        if are_alike(sizes):
            sizes = [max(sizes)] * len(sizes)
        for at, size in zip(places, sizes, strict=True):
            columns[at] = balanced(model, columns[at], size)
    return columns


def _ends(column: Column, series: Series) -> list[Fraction]:
    fills = [] if column.fill is None else [column.fill]
    return [series.line(min(series.counts)), series.line(max(series.counts)), *fills]


def compiled(
    model: GraphModel, interface: Interface, rows: Sequence[Vector], *, has_label: bool
) -> tuple[GraphModel, Interface]:
    """Make the graph for an interface's columns and these standardised rows, and complete both."""
    lines = [
        line for it in interface.inputs for line in [Line(it.spread, it.centre).inverse()] * it.size
    ]
    pairs = zip(lines, model.feeds, strict=True)
    scales = Scales({feed.source: line for line, feed in pairs if line != feed.line})
    has_classes, label = bool(interface.classes), interface.label
    try:
        result = model.compile(has_classes, scales)
    except HarnessError as error:
        if not scales.lines:
            raise
        ratios = {at: it.gain / abs(model.feeds[at].line.gain) for at, it in scales.lines.items()}
        at = max(ratios, key=lambda it: max(ratios[it], 1 / ratios[it]))
        raise HarnessError(
            f"{error}. Or look for a wild value or a wrong unit in the data: "
            f"{quote(interface.columns[at].name)} is very {'large' if ratios[at] < 1 else 'small'}"
        ) from None
    if powers := _powers(result.graph, rows, has_classes):
        # A tiny output may be the difference of large terms, which then cannot be scaled up.
        with contextlib.suppress(HarnessError):
            result = model.compile(
                has_classes, attrs.evolve(scales, powers=powers, gains=result.gains)
            )
    if not has_classes:
        label = Column(label.name, label.unit, result.output_line.offset, result.output_line.gain)
    layout = Layout(model.shape, result.graph.output_size, result.ports, has_label)
    return attrs.evolve(model, graph=result.graph), attrs.evolve(
        interface, label=label, layout=layout
    )


def _powers(graph: Graph, rows: Sequence[Vector], has_classes: bool) -> dict[int, int]:
    """Choose a power for each layer whose outputs near the limit of Q16.16, or are all tiny.

    The scores of classes are left as they are, since they are given out with no scale.
    """
    scores = graph.outputs[0] - len(graph.inputs) if has_classes else None
    layers = {
        at: it.layer for at, it in enumerate(graph.nodes) if it.layer is not None and at != scores
    }
    step = -(-len(rows) // max(_FEWEST_ROWS, _MOST_VALUES // sum(graph.sizes)))

    def powers(*, precisely: bool) -> dict[int, int]:
        peaks = [0] * len(graph.nodes)
        for at in range(0, len(rows), step):
            peaks = list(map(max, peaks, graph.peaks(rows[at], precisely=precisely)))
        bits = {
            layer: peaks[at].bit_length() - fine.BITS
            for at, layer in layers.items()
            if peaks[at] or not precisely
        }
        return {
            layer: it - (_LARGE_AIM if it > _MOST_BITS else _SMALL_AIM)
            for layer, it in bits.items()
            if not _FEWEST_BITS <= it <= _MOST_BITS
        }

    # Q16.16 shows that a layer is out of its range, but not by how much.
    return powers(precisely=True) if layers and powers(precisely=False) else {}
