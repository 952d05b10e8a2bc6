"""How far a dense chain is from the binary32 weights that it stands for: proven and measured."""

from collections.abc import Sequence
from operator import mul

from harness.fixed import binary32, fine, q16
from harness.ir.chains import ACTIVATIONS
from harness.ops.bounds import ERROR_BITS, HALF_STEP, UNIT, float_error, up
from harness.ops.squashing import Squashing
from harness.train.plain import Matrix

_EXACT = binary32.FRACTION_BITS
_STEP = 1 << (_EXACT - 16)


def output_bound(
    layers: Sequence[tuple[Matrix, Matrix, str]],
    sizes: Sequence[int],
    gaps: Sequence[int],
    *,
    floats: bool = False,
) -> tuple[int | None, int]:
    """How far an output can be from exact arithmetic, for inputs within `sizes` and off by `gaps`.

    A layer is its Q16.16 weights, their errors, and its activation. With x the exact input and x'
    ours, w' x' - w x = w' (x' - x) + (w' - w) x. Rounding adds half a step, and the ReLU widens no
    gap. With `floats` the other side may also round to binary32 after each operation, in any order.
    There is no bound if saturation cannot be ruled out. The second result is the outputs' size.
    """
    for layer, error, activation in layers:
        inputs, input_gaps, sizes, gaps = [*sizes, UNIT], [*gaps, 0], [], []
        for column, slips in zip(zip(*layer, strict=True), zip(*error, strict=True), strict=True):
            magnitudes = [abs(it) * _STEP for it in column]
            slip = sum(map(mul, slips, inputs))
            size = up(sum(map(mul, magnitudes, inputs)) + slip, 1 << _EXACT)
            # There is one rounding for each term, and one for weights that were doubles.
            rounding = float_error(size, len(column) + 1) if floats else 0
            gap = up(sum(map(mul, magnitudes, input_gaps)) + slip, 1 << _EXACT)
            size, gap = size + rounding, gap + HALF_STEP + rounding
            if size + gap > q16.MAX << 16:
                return None, 0
            for operator in ACTIVATIONS[activation]:
                if isinstance(operator, Squashing):
                    size, gap = operator.squashed(gap)
            sizes.append(size)
            gaps.append(gap)
    return max(gaps), max(sizes)


def measured(
    layers: Sequence[Matrix], activations: Sequence[str], inputs: Matrix, outputs: Matrix
) -> int:
    """The largest distance of Q16.16 `outputs` from those of the exact weights, at 96 bits."""
    columns, worst = [list(zip(*layer, strict=True)) for layer in layers], 0
    for row, ours in zip(inputs, outputs, strict=True):
        values = list(map(fine.from_q16, row))
        for layer, name in zip(columns, activations, strict=True):
            fed = [*values, fine.ONE]
            values = [sum(map(mul, fed, it)) >> _EXACT for it in layer]
            for operator in ACTIVATIONS[name]:
                values = list(operator.precise([values]))
        pairs = zip(values, ours, strict=True)
        worst = max(worst, *(abs(a - fine.from_q16(b)) for a, b in pairs))
    return up(worst, fine.ONE >> ERROR_BITS)
