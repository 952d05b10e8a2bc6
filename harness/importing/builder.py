"""Turning the model's values into tensors of the graph, at a scale that suits Q16.16."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import attrs
import numpy as np

from harness.data.models import Scales
from harness.errors import HarnessError
from harness.fixed.exact import Line
from harness.importing import quantising
from harness.importing.inputs import Inputs, doubles
from harness.importing.nodes import Nodes
from harness.importing.values import (
    Choice,
    Columns,
    Comparison,
    Constant,
    Shape,
    Tensor,
    Value,
)
from harness.ir.graph import Graph
from harness.ops.literal import Literal

_MOST_OFFSET, _MOST_DETOUR = 2**8, 2**14


@attrs.frozen(eq=False)
class Affine:
    """A dense layer as the model wrote it."""

    given: Columns | Tensor
    weights: Constant
    """A row for each input."""
    biases: Constant | None


@attrs.frozen(eq=False)
class Refit:
    """How to make a layer again, with a gain and an offset for each channel folded into it."""

    shape: Shape
    terms: int
    """How many products each of its outputs sums."""
    biases: np.ndarray
    make: Callable[[np.ndarray, np.ndarray], Tensor]
    line: Line = attrs.Factory(Line)
    """That of the layer's own result."""


class Builder(Nodes):
    def __init__(self, columns: int, scales: Scales) -> None:
        super().__init__(columns)
        self.inputs, self._scales = Inputs(self, scales.lines), scales
        self.affines: dict[int, Affine] = {}
        self.refits: dict[int, Refit] = {}
        self.shrinks: dict[int, Callable[[int], Tensor]] = {}
        """For a product, a quotient or a sum, how to make it again at about 2**-power of its size.

        The new tensor's line gives the old one's numbers."""
        self.gains: dict[int, Fraction] = {}
        """For each layer that can shrink, the gain of its result before it does."""
        self.detours: dict[int, int] = {}
        """For each result of `detoured`, the tensor that has the same numbers."""
        self.cancels_offset = False
        self.refusals: list[str] = []
        """Why the outputs cannot be computed, though the class that they give is known."""
        self._settled: dict[Value, Tensor] = {}

    def refuse_graph(self, reason: str) -> None:
        """Let the model be only a dense chain, which keeps a classifier's scores and no more."""
        self.refusals.append(f"{self.label}: {reason}")

    def tensor(self, value: Value) -> Tensor:
        """Return a tensor of the graph that holds the very numbers of a value."""
        if value not in self._settled:
            raw, gains, offsets = self._parts(value)
            self._settled[value] = self.scaled(raw, gains, offsets)
        return self._settled[value]

    def factored(self, value: Value) -> tuple[Tensor, np.ndarray]:
        """Return a tensor, and an array of its shape by which to multiply it to get the value.

        Weights that take over these factors keep both very large and tiny inputs within Q16.16.
        """
        raw, gains, offsets = self._parts(value)
        if offsets.any():
            raw, gains = self.scaled(raw, gains, offsets), np.ones(())
        return raw, np.broadcast_to(gains, raw.shape)

    def factor_of(self, value: Value) -> Fraction:
        """Return a positive number over which a value is about as large as the graph holds it.

        If its columns have different gains, that is the nearest to one among them.
        """
        if isinstance(value, Constant):
            return Fraction(1)
        _, gains, offsets = self._parts(value)
        gain = np.clip(1.0, np.abs(gains).min(), np.abs(gains).max())
        return Fraction(max(gain, np.abs(offsets).max() / _MOST_OFFSET) or 1)

    def divided(self, value: Value, factor: Fraction) -> Tensor:
        """Return a tensor of the graph that holds a value over a factor."""
        if isinstance(value, Constant):
            value = Constant(value.name, value.numbers() / float(factor))
        elif factor != 1:
            raw, gains, offsets = self._parts(value)
            return self.scaled(raw, gains / float(factor), offsets / float(factor))
        return self.tensor(value)

    def detoured(self, tensor: Tensor, offset: float) -> Tensor:
        """Return the same numbers, with a bound that covers an offset which the original cancels.

        Binary32 loses digits in x + 101325 - 101400, and a line, which is exact, does not show it.
        So the graph adds a number and takes it away too. The bounds of those two nodes allow for
        dozens of roundings, so a quarter of the offset is enough.
        """
        step = math.ceil(offset / 4)
        self.cancels_offset |= step > 0
        if step > _MOST_DETOUR:
            self.refuse_graph("it adds and takes away so much that few digits are left")
        if not 0 < step <= _MOST_DETOUR:
            return tensor
        raised = self.scaled(tensor, np.ones(()), np.array(float(step)))
        number = self.scaled(raised, np.ones(()), np.array(float(-step))).number
        self.detours[number] = self.detours.get(tensor.number, tensor.number)
        return attrs.evolve(tensor, number=number)

    def rescaled(self, tensor: Tensor, layer: int) -> Tensor:
        """Have a layer divide its result by two to its power, if it can. The line undoes that."""
        refit, shrink = self.refits.get(tensor.number), self.shrinks.get(tensor.number)
        if not (shrink or (refit and tensor.line == refit.line)):
            return tensor
        power = self._scales.powers.get(layer, 0)
        if shrink:
            # The power was chosen before any layer was rescaled, and a product inherits that.
            self.gains[layer] = tensor.line.gain
            ratio = self._scales.gains.get(layer, tensor.line.gain) / tensor.line.gain
            inherited = ratio.denominator.bit_length() - ratio.numerator.bit_length()
            power = max(power - inherited, min(power, 0))  # Scaling a large input up may overflow.
        if power and shrink:
            remade = shrink(power)
            return Tensor(remade.number, tensor.shape, remade.line.then(tensor.line))
        if power and refit:
            ones = np.ones(len(refit.biases))
            factor = tensor.line.gain * Fraction(2) ** power
            remade = refit.make(ones / float(factor), 0 * ones)
            return Tensor(remade.number, tensor.shape, remade.line.then(Line(factor)))
        self.mark(tensor.number, layer)
        return tensor

    def graph(self, outputs: Sequence[Tensor]) -> Graph:
        """Return the graph of these outputs, without the nodes that they do not need."""
        return self.pruned([it.number for it in outputs], self.inputs.required())

    def _parts(self, value: Value) -> tuple[Tensor, np.ndarray, np.ndarray]:
        """Return a tensor, and the gains and offsets that turn it into the value."""
        if isinstance(value, Choice):
            raise HarnessError("it computes with a class, and not with numbers")
        if isinstance(value, Comparison):
            raise HarnessError("it uses a comparison (Greater), which rounding could change")
        if isinstance(value, Constant):
            literal = Literal(quantising.words(value.numbers(), value.name))
            return self.emit(literal, [], value.shape), np.ones(()), np.zeros(())
        if isinstance(value, Tensor):
            gain, offset = np.array(doubles(value.line))
            return Tensor(value.number, value.shape), np.array(gain), np.array(offset)
        tensor, lines, cancelled = self.inputs.fed(value)
        return self.detoured(tensor, cancelled), lines[..., 0], lines[..., 1]
