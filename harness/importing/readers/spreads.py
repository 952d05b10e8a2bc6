"""Variances and norms that a model spells out in squares, sums and roots.

Q16.16 loses the square of a small number. So a root or a logarithm looks back at how its input
was made, and if that is a sum of squares, takes the norm of the numbers that were squared.
"""

import math
from collections.abc import Iterable
from fractions import Fraction

import attrs
import numpy as np

from harness.fixed.exact import Line
from harness.importing.calls import Call, Reader
from harness.importing.readers.reductions import axes_of, gathered
from harness.importing.values import Constant, Tensor, Value
from harness.ops.norm import Norm

_MOST_STEPS = 64
"""How many nodes of the model one sum of squares may take."""
_MOVES = ("Expand", "Flatten", "Gather", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze")


class _Roots:
    """Finds a tensor whose square is a value, and gives None if the value is no sum of squares."""

    def __init__(self, call: Call) -> None:
        self._call, self._builder, self._steps = call, call.builder, 0

    def positive(self, value: Value) -> Tensor | None:
        if (root := self._signed(value)) is None:
            return None
        node = self._builder.node(root.number)
        return root if node and isinstance(node.operator, Norm) else self._norm(root, [])

    def _signed(self, value: Value) -> Tensor | None:
        self._steps += 1
        if not (origin := self._call.origin(value)) or self._steps > _MOST_STEPS:
            return None
        if base := _squared(self._call, value):
            return self._held(base)
        operator, terms = origin.operator, [it for it in origin.inputs if it]
        if operator == "Add":
            return self._sum(terms, value)
        if operator == "Sub":
            return self._variance(*terms)
        if operator in ("Mul", "Div"):
            return self._multiple(origin)
        if operator in ("Clip", "Max", "Relu"):
            return self._floored(origin)
        if operator in _MOVES and (root := self._signed(terms[0])):
            return self._held(origin.again(root))
        is_mean = operator in ("ReduceMean", "GlobalAveragePool")
        if (is_mean or operator == "ReduceSum") and (root := self._signed(terms[0])):
            axes = range(2, len(root.shape)) if "Pool" in operator else axes_of(origin)
            return attrs.evolve(self._norm(root, axes, is_sum=not is_mean), shape=value.shape)
        return None

    def _held(self, value: Value) -> Tensor:
        """Return a value as a tensor whose line is only a positive gain."""
        factor = self._builder.factor_of(value)
        return self._builder.divided(value, factor).under(Line(factor))

    def _norm(self, root: Tensor, axes: Iterable[int], *, is_sum: bool = False) -> Tensor:
        """A sum is held as a mean, which cannot overflow."""
        runs = gathered(self._call, root, axes)
        given = self._held(runs.value)
        norm = self._call.emit(Norm(runs.length, runs.stride, is_mean=True), [given], runs.shape)
        return _times(norm.under(given.line), runs.length if is_sum else 1)

    def _sum(self, terms: list[Value], total: Value) -> Tensor | None:
        roots = [_root(it) if isinstance(it, Constant) else self._signed(it) for it in terms]
        if not all(roots):
            return None
        known = [it for it in roots if it]
        factor = max(it.line.gain for it in known if isinstance(it, Tensor))
        for constant in (it for it in known if isinstance(it, Constant)):
            factor = max(factor, Fraction(constant.array.max()) / 2**13)
        parts = [
            self._builder.broadcast(self._builder.divided(it, factor), total.shape) for it in known
        ]
        joined = self._call.apply("Concat", *(it.flat() for it in parts), axis=0)
        operator = Norm(len(parts), parts[0].size, is_mean=False)
        norm = self._call.emit(operator, [self._builder.tensor(joined)], total.shape)
        return norm.under(Line(factor))

    def _multiple(self, origin: Call) -> Tensor | None:
        value, constant = origin.value(0), origin.value(1)
        if origin.operator == "Mul" and isinstance(value, Constant):
            value, constant = constant, value
        factor = _root(constant) if isinstance(constant, Constant) else None
        if not (factor and (root := self._signed(value))):
            return None
        return self._held(self._call.apply(origin.operator, root, factor))

    def _floored(self, origin: Call) -> Tensor | None:
        """A sum of squares that is held above a constant has its root held above that one's."""
        if origin.operator == "Clip" and (origin.input(2) or not origin.input(1)):
            return None
        limits = [it for it in origin.inputs if isinstance(it, Constant) and not it.shape]
        value, *others = (it for it in origin.inputs if it and it not in limits)
        least = max([0, *(it.array.item() for it in limits)])
        root = None if others else self.positive(value)
        return root and self._held(self._call.apply("Clip", root, np.array(math.sqrt(least))))

    def _variance(self, first: Value, second: Value) -> Tensor | None:
        """Read the mean of the squares less the square of the mean."""
        call = self._call
        of_squares, of_values = call.origin(first), call.origin(_squared(call, second))
        if not (of_squares and of_values and first.shape == second.shape):
            return None
        if not of_squares.operator == of_values.operator == "ReduceMean":
            return None
        value, axes = of_values.value(), axes_of(of_values)
        if _squared(call, of_squares.value()) is not value or axes != axes_of(of_squares):
            return None
        mean = call.apply("ReduceMean", value, np.array(axes, np.int64), noop_with_empty_axes=1)
        deviations = self._held(call.apply("Sub", value, mean))
        return attrs.evolve(self._norm(deviations, axes), shape=first.shape)


def _squared(call: Call, value: Value) -> Value | None:
    """Return what was multiplied by itself to make a value, if anything."""
    origin = call.origin(value)
    is_square = origin and origin.operator == "Mul" and origin.value(0) is origin.value(1)
    return origin.value() if origin and is_square else None


def _root(constant: Constant) -> Constant | None:
    numbers = constant.numbers()
    return Constant(constant.name, np.asarray(np.sqrt(numbers))) if numbers.min() >= 0 else None


def _times(root: Tensor, count: int) -> Tensor:
    """Return the root of `count` times as much."""
    return root.under(Line(root.line.gain * Fraction(math.sqrt(count))))


def _sqrt(call: Call) -> Value | None:
    return _Roots(call).positive(call.value())


def _log(call: Call) -> Value | None:
    root = _Roots(call).positive(call.value())
    return root and call.apply("Mul", call.apply("Log", root), np.array(2, np.float32))


def _times_reciprocal(call: Call) -> Value | None:
    """Divide instead, since the reciprocal of a large spread keeps few bits."""
    for value, factor in (call.inputs, call.inputs[::-1]):
        origin = call.origin(factor)
        if value and origin and origin.operator == "Div" and isinstance(origin.value(), Constant):
            return call.apply("Mul", call.apply("Div", value, origin.value(1)), origin.value())
    return None


READERS: dict[str, Reader] = {"Log": _log, "Mul": _times_reciprocal, "Sqrt": _sqrt}
