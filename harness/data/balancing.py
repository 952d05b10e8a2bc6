"""Scaling a graph's inputs by powers of two, so that 101325 Pa and 0.00001 m both suit Q16.16."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import attrs

from harness.data.columns import Column, Series
from harness.data.interface import Interface, Layout
from harness.data.models import GraphModel
from harness.fixed.exact import Line

_SMALLEST, _LARGEST, _AIM = Fraction(1, 4), 2**10, 16


def balanced(column: Column, size: Fraction) -> Column:
    """Bring standardised values that reach `size` to about 16, unless they are of a fit size."""
    if not size or _SMALLEST <= size < _LARGEST:
        return column
    power = size.numerator.bit_length() - (_AIM * size.denominator).bit_length()
    return attrs.evolve(column, spread=column.spread * Fraction(2) ** power)


def size_of(column: Column, ends: Sequence[Fraction]) -> Fraction:
    return max(abs(it - column.centre) for it in ends) / column.spread


def for_table(model: GraphModel, interface: Interface, series: Sequence[Series]) -> list[Column]:
    """The columns of a grid are all scaled alike, since a convolution shares its weights."""
    columns, groups = list(interface.inputs), defaultdict(list)
    for at, source in enumerate(model.sources):
        if source.column.fill is not None and not source.has_own_fill:
            counts = sorted(series[at].counts)
            columns[at] = attrs.evolve(columns[at], fill=series[at].line(counts[len(counts) // 2]))
        if source.column.categories is None:
            groups[source.column.name if source.is_in_grid else at].append(at)
    for places in groups.values():
        size = max(size_of(columns[at], _ends(columns[at], series[at])) for at in places)
        for at in places:
            columns[at] = balanced(columns[at], size)
    return columns


def _ends(column: Column, series: Series) -> list[Fraction]:
    fills = [] if column.fill is None else [column.fill]
    return [series.line(min(series.counts)), series.line(max(series.counts)), *fills]


def compiled(
    model: GraphModel, interface: Interface, inputs: Sequence[Column], *, has_label: bool
) -> tuple[GraphModel, Interface]:
    """Make the graph for these columns, and the interface that goes with it."""
    lines = [line for it in inputs for line in [Line(it.spread, it.centre).inverse()] * it.size]
    pairs = zip(lines, model.feeds, strict=True)
    changed = {feed.source: line for line, feed in pairs if line != feed.line}
    result, label = model.compile(bool(interface.classes), changed), interface.label
    if not interface.classes:
        label = Column(label.name, label.unit, result.output_line.offset, result.output_line.gain)
    layout = Layout(model.shape, result.graph.output_size, result.ports, has_label)
    interface = Interface(tuple(inputs), label, interface.classes, layout)
    return attrs.evolve(model, graph=result.graph), interface
