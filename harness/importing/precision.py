"""Where rounding to Q16.16 could spoil a quotient or a logarithm, and what is done about it.

Both magnify the rounding of a number near zero. So the graph flags a row where such a number has
too few bits, and inputs that are divided by their own spread get as many bits as they can.
"""

import math

from harness.fixed.q16 import MAX, ONE
from harness.importing.builder import Builder
from harness.importing.values import Tensor
from harness.ir.graph import Graph, Node
from harness.ops.elementwise import Elementwise
from harness.ops.guard import Guard
from harness.ops.norm import Norm
from harness.ops.reduce import Reduce
from harness.ops.scale import Scale

_MARGIN = 64
"""A divisor must be so many times its rounding error."""
_ROUNDING = 0.5
"""What one rounding may lose, in steps of Q16.16."""
_MOST_TRACED = 16
"""How many nodes before a divisor count towards its error."""

_SELECTING = {"take", "concat", "pad", "clip", "relu", "leaky_relu", "max_pool", "max", "min"}
_KEEPING_SCALE = {
    *_SELECTING,
    "add",
    "sub",
    "sum",
    "mean",
    "average_pool",
    "scale",
    "norm",
    "guard",
}


def guarded(builder: Builder, dividend: Tensor, divisor: Tensor, repeat: int = 1) -> Tensor:
    """Return the dividend, after a check that flags a row where the divisor has too few bits."""
    least = min(_MARGIN * _Errors(builder).of(divisor.number, _MOST_TRACED), MAX)
    return builder.emit(Guard(repeat, math.ceil(least)), [dividend, divisor], dividend.shape)


def is_spread(builder: Builder, tensor: Tensor) -> bool:
    """Return whether a tensor is a norm or a root, which may since have been scaled or moved."""
    node = builder.node(tensor.number)
    while node and _kind(node) in ("scale", "clip", "take"):
        node = builder.node(node.inputs[0])
    return node is not None and _kind(node) in ("norm", "sqrt")


def needs_fine_inputs(graph: Graph) -> bool:
    """Return whether a graph divides by a spread or a range of its inputs, or takes its logarithm.

    The answer is no if it also multiplies its inputs together, as the products need the room.
    """
    at_scale, spreads, is_divided = {0}, set[int](), False
    for number, node in enumerate(graph.nodes, len(graph.inputs)):
        kind = _kind(node)
        if kind in ("mul", "matmul") and at_scale.issuperset(node.inputs):
            return False
        if kind in _KEEPING_SCALE and not at_scale.isdisjoint(node.inputs):
            at_scale.add(number)
            if isinstance(node.operator, Norm | Reduce) or not spreads.isdisjoint(node.inputs):
                spreads.add(number)
        is_divided |= kind == "guard" and node.inputs[1] in spreads
        is_divided |= kind == "standardize" and node.inputs[0] in at_scale
    return is_divided


class _Errors:
    """Estimates how many steps each tensor is off by. Separate roundings add in quadrature."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._known = builder, dict[int, float]()

    def of(self, tensor: int, depth: int) -> float:
        if tensor not in self._known:
            node = self._builder.node(tensor)
            self._known[tensor] = self._after(node, depth - 1) if node and depth else _ROUNDING
        return self._known[tensor]

    def _after(self, node: Node, depth: int) -> float:
        operator, kind = node.operator, _kind(node)
        if kind != "sqrt" and kind not in _KEEPING_SCALE:
            return _ROUNDING
        errors = [self.of(it, depth) for it in node.inputs]
        if kind in ("add", "sub"):
            return _together(*errors)
        error = max(errors)
        if kind in _SELECTING:
            return error
        if kind == "sqrt":  # A root halves a relative error, so its input needs half the margin.
            return math.sqrt(error * ONE / (2 * _MARGIN))
        if isinstance(operator, Reduce) and kind == "sum":
            return error * operator.length
        if isinstance(operator, Norm):
            error *= math.sqrt(operator.length / operator.divisor)
        if isinstance(operator, Scale):
            error *= max(map(abs, operator.gains)) / 2**operator.shift
            if (before := self._builder.node(node.inputs[0])) and _kind(before) == "sqrt":
                # An offset must not hide a root near zero, which is off by many more steps.
                offset = max(map(abs, operator.offsets))
                error = min(error + offset / _MARGIN, error * math.sqrt(2 * _MARGIN))
        return _together(error, _ROUNDING)


def _together(first: float, second: float) -> float:
    """IEEE 754 fixes every bit of this, and not those of `math.hypot`."""
    return math.sqrt(first * first + second * second)


def _kind(node: Node) -> str:
    operator = node.operator
    return operator.kind if isinstance(operator, Elementwise | Reduce) else operator.name
