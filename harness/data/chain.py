"""A chain of dense layers that was trained elsewhere, with its weights in binary32."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Self

import attrs

from harness import jcs
from harness.data.columns import REGRESSION, Column, Series
from harness.data.interface import Interface
from harness.data.measurements import Measurements
from harness.data.models import Original
from harness.errors import HarnessError
from harness.fixed import binary32, q16
from harness.fixed.exact import Line
from harness.hashing import digest, sized, u32
from harness.ir import chains
from harness.ops.base import require

_LEAST_SHIFT = 3


@attrs.frozen(repr=False)
class DenseLayer:
    weights: Sequence[Sequence[int]]
    """The bits of binary32 numbers: a row for each input, and then the biases."""
    activation: str = "identity"


@attrs.frozen(repr=False, kw_only=True)
class Chain(Original):
    layers: Sequence[DenseLayer]
    cancels_offset: bool = False
    """Whether the original adds a large offset and takes it away, which no chain's bound covers."""

    @property
    def width(self) -> int:
        return len(self.layers[-1].weights[0])

    def for_task(self, task: str, *, has_label: bool) -> Self:
        """A classifier's scores are its last sums, and a single one is set against zero."""
        super().for_task(task, has_label=has_label)
        last, outputs = self.layers[-1], self.width
        if task == REGRESSION:
            return self
        if outputs == 1 and last.activation == "relu":
            raise HarnessError(f"{self.origin}: one output after a ReLU tells no classes apart")
        if outputs == 1 and self.output_line != Line():
            raise HarnessError(f"{self.origin}: its one output is scaled, so it is no classifier")
        weights = [(0, *row) for row in last.weights] if outputs == 1 else last.weights
        activation = "relu" if last.activation == "relu" else "identity"
        scores = attrs.evolve(last, weights=weights, activation=activation)
        return attrs.evolve(self, layers=[*self.layers[:-1], scores])

    def sha256(self) -> bytes:
        """Return a digest of the weights alone. The table's digest covers its scalers and units."""
        shape = [[len(it.weights), it.activation] for it in self.layers]
        signs = [it.line.gain < 0 for it in self.feeds]
        words = (u32(*row) for layer in self.layers for row in layer.weights)
        return digest("CH:MODEL:v1", sized(jcs.dumps([shape, signs])), *words)

    def balanced(self, table: Measurements, rows: Sequence[int]) -> Interface:
        """Return the table's interface, with spreads that suit the weights and these rows."""
        pairs = enumerate(zip(table.interface.inputs, table.series, strict=False))
        inputs = tuple(self._balanced(at, *pair, rows) for at, pair in pairs)
        return attrs.evolve(table.interface, inputs=inputs)

    def has_room(self, interface: Interface, parts: Iterable[Sequence[Series]]) -> bool:
        """Return whether Q16.16 holds its weights, and its sums on these sets of columns."""
        try:
            layers = self.weights_for(interface)
        except HarnessError:
            return False
        fixed = [
            [[_fixed(binary32.exact(it) or 0) for it in row] for row in layer] for layer in layers
        ]
        graph = chains.graph_of(fixed, [it.activation for it in self.layers])
        arithmetic = q16.Arithmetic()
        for series in parts:
            for row in zip(*interface.words(series), strict=True):
                graph.run(list(map(arithmetic.saturate, row)), arithmetic)
        return not arithmetic.faults

    def _balanced(self, at: int, column: Column, series: Series, rows: Sequence[int]) -> Column:
        """Scale a column by a power of two, to make it about as large as its weights.

        That changes no product, and lets both 101325 and its weight of 0.00001 fit Q16.16.
        """
        counts = [series.counts[row] for row in rows]
        size = max(abs(series.line(it) - column.centre) for it in (min(counts), max(counts)))
        size /= column.spread
        if not size:
            return column
        largest = max(abs(binary32.exact(it) or 0) for it in self.layers[0].weights[at])
        weight = Fraction(largest, 1 << binary32.FRACTION_BITS)
        # Whatever the weights are, the input ends up between about 1/32 and 4096.
        ratio = size / max(1 / (2**10 * size), min(weight, 2**24 / size))
        shift = (ratio.numerator.bit_length() - ratio.denominator.bit_length()) // 2
        if abs(shift) < _LEAST_SHIFT:
            return column
        return attrs.evolve(column, spread=column.spread * Fraction(2) ** shift)

    def weights_for(self, interface: Interface) -> list[Sequence[Sequence[int]]]:
        """Return each layer's weights. The first layer's undo the scaling of the columns."""
        first, rows = self.layers[0], []
        for feed, column, row in zip(self.feeds, interface.inputs, first.weights, strict=False):
            factor = column.spread * feed.line.gain
            scaled = [round((binary32.exact(it) or 0) * factor) for it in row]
            # A larger factor would magnify what tiny doubles lost in becoming binary32.
            fits = all(q16.MIN <= _fixed(it) <= q16.MAX for it in scaled) and abs(factor) <= 2**64
            require(fits, f"{self.origin}: its first layer cannot fit Q16.16")
            rows.append(list(map(binary32.from_exact, scaled)))
        return [[*rows, first.weights[-1]], *(it.weights for it in self.layers[1:])]


def _fixed(weight: int) -> int:
    """Round a number that has binary32's fraction bits to Q16.16."""
    return q16.rounded(weight, 1 << (binary32.FRACTION_BITS - 16))
