"""One group of a convolution, in packed lanes.

Each input that is not zero multiplies one packed row of all the weights that it meets: a block of
lanes for each tap, with a lane for each output channel. After a rectifier, that skips about half of
the work. The blocks are then added up along each axis. An axis with a stride is cut into windows
before the products instead, so that none is wasted.
"""

import itertools
from collections.abc import Sequence
from itertools import compress
from operator import mul

from harness.fixed.lanes import Lanes
from harness.ops.base import Vector, product, runs
from harness.ops.windows import Axis, taps


class PackedConv:
    def __init__(self, axes: Sequence[Axis], weights: Vector, depth: int, lanes: Lanes) -> None:
        """The weights are by output channel, by tap, and by each of `depth` input channels."""
        self._depth, self._bits = depth, lanes.bits
        kernel = [it.kernel for it in axes]
        # Each axis has its windows taken early or late, and passes the other stage unchanged.
        self._early, self._late = list[Axis](), list[Axis]()
        for at, axis in enumerate(axes):
            # Adding up blocks pays only if each holds enough products.
            is_late = axis.stride == 1 and 1 < axis.kernel <= depth * product(kernel[at + 1 :]) // 3
            length = axis.length if is_late else axis.windows
            unchanged = Axis(length, 1, 1, 1, 0, length)
            self._early.append(unchanged if is_late else axis)
            self._late.append(axis if is_late else unchanged)
        self._rows = [0] * (product([it.kernel for it in self._early]) * depth)
        every_tap = list(itertools.product(*map(range, kernel)))
        for number, tap in enumerate(every_tap):
            row, block, blocks = 0, 0, 1
            for at, early, late in zip(tap, self._early, self._late, strict=True):
                row = row * early.kernel + at % early.kernel
                block, blocks = block + at % late.kernel * blocks, blocks * late.kernel
            for at in range(depth):
                packed = lanes.packed(weights[number * depth + at :: len(every_tap) * depth])
                self._rows[row * depth + at] += packed << block * lanes.bits

    def totals(self, values: Vector, start: int) -> list[int]:
        """For each window of these planes, return `start` plus its sums as a packed row."""
        rows, size = self._rows, self._bits
        # Each block is offset by half its range, so that it borrows from no other.
        offsets = [1 << size - 1]
        for axis in self._late:
            offsets.append(sum(offsets[-1] << at * size for at in range(axis.kernel)))
            size *= axis.kernel
        if size == self._bits:
            offsets = [start]
        offset = offsets.pop()
        totals = [
            sum(map(mul, filter(None, patch), compress(rows, patch)), offset)
            for patch in zip(*self._columns(values), strict=True)
        ]
        for axis in reversed(self._late if offsets else ()):
            size //= axis.kernel
            seen, mask, offset = axis.taps(totals, offset), (1 << size) - 1, offsets.pop()
            extra = (1 - axis.kernel) * offset + (0 if offsets else start - offset)
            totals = [extra + (it & mask) for it in next(seen)]
            for at, tap in enumerate(seen, 1):
                pairs, skip = zip(totals, tap, strict=True), at * size
                if at < axis.kernel - 1:
                    totals = [total + (it >> skip & mask) for total, it in pairs]
                else:
                    totals = [total + (it >> skip) for total, it in pairs]
        return totals

    def _columns(self, values: Vector) -> list[Vector]:
        """For each early tap and input channel, return what it sees in each window."""
        depth = self._depth
        if all(it == Axis(it.length, 1, 1, 1, 0, it.length) for it in self._early):
            return list(runs(values, len(values) // depth))
        return [it[at::depth] for it in taps(values, self._early, 0) for at in range(depth)]
