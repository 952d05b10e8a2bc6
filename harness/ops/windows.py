"""Windows that slide over planes of numbers, as in a convolution or a pool.

A plane is one channel of one sample: a row-major array of one, two or three axes. A tap is one
place in the window.
"""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import attrs

from harness.ops.base import Operator, Vector, Words, c_block, product, require

MOST_AXES = 3
MOST_TAPPED = 2**25
"""How many numbers all the windows of one operator may hold between them."""
_MOST_LENGTH = 2**22


class Axis(NamedTuple):
    length: int
    kernel: int
    stride: int
    dilation: int
    before: int
    """How many places of padding come before the first number."""
    windows: int

    @property
    def reach(self) -> int:
        """No place, in the axis or its padding, is further than this from the first."""
        return self.windows * self.stride + self.kernel * self.dilation + abs(self.before)

    def places(self, window: int) -> range:
        """Return where the taps of a window fall. Those outside the axis are padding."""
        first = window * self.stride - self.before
        return range(first, first + self.kernel * self.dilation, self.dilation)

    def inside(self, window: int) -> int:
        """Return how many taps of a window are not in the padding."""
        places = self.places(window)
        return bisect.bisect_left(places, self.length) - bisect.bisect_left(places, 0)

    def taps(self, values: Vector, fill: int) -> Iterator[list[int]]:
        """For each tap, yield what it sees along the last axis, which becomes the first."""
        blank = [fill] * (len(values) // self.length)
        columns = [values[at :: self.length] for at in range(self.length)]
        for first in self.places(0):
            seen: list[int] = []
            for at in range(first, first + self.windows * self.stride, self.stride):
                seen += columns[at] if 0 <= at < self.length else blank
            yield seen


def taps(values: Vector, axes: Sequence[Axis], fill: int) -> Sequence[Vector]:
    """For each tap, return what it sees in the first window of each plane, then in the next."""
    if not axes:
        return [values]
    inner = [taps(it, axes[:-1], fill) for it in axes[-1].taps(values, fill)]
    return list(itertools.chain.from_iterable(zip(*inner, strict=True)))


def by_plane(values: Vector, planes: int) -> list[int]:
    """Put numbers that are in the order of `taps` into the order of a tensor."""
    return list(itertools.chain.from_iterable(values[at::planes] for at in range(planes)))


@attrs.frozen(repr=False, slots=False)
class Windowed(Operator):
    """An operator on windows. Each of these fields has a number for each axis, as `Axis` has."""

    lengths: Words
    kernel: Words
    strides: Words
    dilations: Words
    befores: Words
    windows: Words

    @functools.cached_property
    def axes(self) -> list[Axis]:
        return list(itertools.starmap(Axis, zip(*self._geometry, strict=True)))

    @property
    def _geometry(self) -> tuple[Words, ...]:
        return self.lengths, self.kernel, self.strides, self.dilations, self.befores, self.windows

    def planes(self, sizes: Sequence[int]) -> int:
        """Check the geometry, and return how many planes the input has."""
        ranks = set(map(len, self._geometry))
        require(len(ranks) == 1 and 0 < max(ranks) <= MOST_AXES, "it has not one to three axes")
        for axis in self.axes:
            least = min(axis.length, axis.kernel, axis.stride, axis.dilation, axis.windows)
            require(least > 0 and axis.reach <= 4 * _MOST_LENGTH, "its windows are misshapen")
        require(len(sizes) == 1, "it takes one input")
        planes, rest = divmod(sizes[0], product(self.lengths))
        require(rest == 0, "its input has another size")
        require(
            self.tapped(sizes[0]) <= MOST_TAPPED,
            f"its windows hold more than the limit of {MOST_TAPPED:,} values",
        )
        return planes

    def tapped(self, size: int) -> int:
        """Return the most numbers that `taps` holds at once."""
        growth = (max(it.length, it.windows * it.kernel) for it in self.axes)
        return size // product(self.lengths) * product(list(growth))

    def work(self, sizes: Sequence[int]) -> int:
        return self.tapped(sizes[0])

    def each_window(self) -> Iterator[list[int | None]]:
        """For each window, yield each tap's place in a plane, or None if it is in the padding."""
        for window in itertools.product(*map(range, self.windows)):
            places: list[int | None] = [0]
            for axis, at in zip(self.axes, window, strict=True):
                places = [
                    outer * axis.length + it
                    if outer is not None and 0 <= it < axis.length
                    else None
                    for outer in places
                    for it in axis.places(at)
                ]
            yield places

    def c_windows(self, body: str) -> str:
        """Return C that runs `body` for each window, whose indexes are `w0`, `w1` and `w2`."""
        for at, count in reversed(list(enumerate(self.windows))):
            body = c_block(f"for (int32_t w{at} = 0; w{at} < {count}; w{at}++)", body)
        return body

    def c_taps(self, inside: str, outside: str = "") -> str:
        """Return C for each tap of a window: `inside` at `place` in a plane, or else `outside`."""
        place, tests = "", []
        for at, axis in enumerate(self.axes):
            place = f"({place}) * {axis.length} + t{at}" if place else "t0"
            if axis.before > 0 or axis.places(axis.windows - 1)[-1] >= axis.length:
                tests.append(f"(uint32_t)t{at} < {axis.length}u")
        body = f"const int32_t place = {place};\n{inside}"
        if tests:
            body = c_block(f"if ({' && '.join(tests)})", body)
            body += c_block(" else", outside) if outside else ""
        for at, axis in reversed(list(enumerate(self.axes))):
            first = f"t{at} = w{at} * {axis.stride} + {-axis.before}".replace("+ -", "- ")
            end = f"end{at} = t{at} + {axis.kernel * axis.dilation}"
            loop = f"for (int32_t {first}, {end}; t{at} != end{at}; t{at} += {axis.dilation})"
            body = c_block(loop, body)
        return body

    @property
    def can_unroll(self) -> bool:
        """Whether `c_each_tap` has a tap outside the padding, and places that fit 32 bits."""
        fits = product([max(it.reach, it.length) for it in self.axes]) < 2**31
        return fits and all(any(map(it.inside, range(it.windows))) for it in self.axes)

    def c_each_tap(self, statement: Callable[[int, str], str]) -> str:
        """Return `statement(tap, place)` for each tap that is not in the padding, with no loop."""

        def along(at: int, tap: int, offset: int) -> str:
            if at == len(self.axes):
                return statement(tap, f"corner + {offset}".replace("+ -", "- "))
            axis, parts = self.axes[at], []
            for index, first in enumerate(axis.places(0)):
                part = along(at + 1, tap * axis.kernel + index, offset * axis.length + first)
                least, most = -(first // axis.stride), (axis.length - 1 - first) // axis.stride
                if max(least, 0) > min(most, axis.windows - 1):
                    continue
                tests = [f"w{at} >= {least}"] * (least > 0)
                tests += [f"w{at} <= {most}"] * (most < axis.windows - 1)
                parts.append(c_block(f"if ({' && '.join(tests)})", part) if tests else part)
            return "\n".join(parts)

        steps = (it.stride * product(self.lengths[at + 1 :]) for at, it in enumerate(self.axes))
        corner = " + ".join(f"w{at} * {it}" for at, it in enumerate(steps))
        return f"const int32_t corner = {corner};\n{along(0, 0, 0)}"

    def c_planes(self, body: str, output: str, source: str, size: int) -> str:
        """Return C that runs `body` for each window of each plane `x`. It writes to `*next++`."""
        step = product(self.lengths)
        loop = f"for (const int32_t *x = {source}; x != {source} + {size}; x += {step})"
        return f"int32_t *next = {output};\n{c_block(loop, self.c_windows(body))}"
