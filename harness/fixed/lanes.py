"""Many numbers in one big integer, so that one multiplication or addition serves them all.

A packed row is the sum of `number[j] << (j * width)`. Sums of multiples of packed rows are packed
rows again, as long as every lane stays within the `bound` that the width was chosen for.
"""

import array
import functools
import struct
from collections.abc import Iterable, Sequence

from harness.fixed.q16 import Arithmetic

_WORD = 32
_MOST_SHIFT = 24


class Lanes:
    """One layout: how many lanes, and how many 32-bit words wide."""

    def __init__(self, count: int, words: int) -> None:
        self._count, self._words, self._width = count, words, words * _WORD
        self._size = count * words * 4
        self._layout = struct.Struct("<" + f"i{words * 4 - 4}x" * count)
        self._ones = int.from_bytes(self._layout.pack(*[1] * count), "little")
        self._signs = self._ones << 31
        self._low = (self._ones << _WORD) - self._ones
        self._rounding = {shift: self._constants(shift) for shift in (16, _MOST_SHIFT)}

    def holds(self, bound: int) -> bool:
        return _words_for(bound) <= self._words

    def pack(self, numbers: Sequence[int]) -> int:
        """Pack 32-bit numbers."""
        return (int.from_bytes(self._layout.pack(*numbers), "little") ^ self._signs) - self._signs

    def unpack(self, row: int) -> tuple[int, ...]:
        """Unpack 32-bit numbers."""
        return self._layout.unpack(self.spread(row))

    def spread(self, row: int) -> bytes:
        """Each 32-bit lane as little-endian two's complement, then padding."""
        return ((row + self._signs) ^ self._signs).to_bytes(self._size, "little")

    def gather(self, spread: Iterable[bytes]) -> bytes:
        """Spread rows without their padding. Whole words move, so byte order plays no part."""
        return array.array("I", b"".join(spread))[:: self._words].tobytes()

    def narrow(self, row: int, shift: int, arithmetic: Arithmetic) -> int:
        """`arithmetic.shift` in every lane, by 16 or 24 bits."""
        offset, almost_half, outside = self._rounding[shift]
        # The offset makes each lane that fits 32 bits non-negative. Any other lane sets a high
        # bit, by its own size or by borrowing, either before or after rounding.
        moved = row + offset
        nudged = moved + almost_half + ((moved >> shift) & self._ones)
        if (moved | nudged) & outside:
            return self.pack([arithmetic.shift(lane, shift) for lane in self._wide_lanes(row)])
        return ((nudged >> shift) & self._low) - self._signs

    def _constants(self, shift: int) -> tuple[int, int, int]:
        inside = (self._ones << (_WORD + shift)) - self._ones
        almost_half = (self._ones << shift >> 1) - self._ones
        return self._signs << shift, almost_half, inside ^ ((1 << 8 * self._size) - 1)

    def _wide_lanes(self, row: int) -> list[int]:
        half, step = 1 << (self._width - 1), self._words * 4
        data = (row + half * self._ones).to_bytes(self._size, "little")
        starts = range(0, self._size, step)
        return [int.from_bytes(data[at : at + step], "little") - half for at in starts]


def lanes_for(count: int, bound: int) -> Lanes:
    """The narrowest layout in which no lane can disturb another, if none passes ±`bound`."""
    return _lanes(count, _words_for(bound))


_lanes = functools.lru_cache(maxsize=64)(Lanes)


def _words_for(bound: int) -> int:
    """Room for a sign, and for the offset and the nudge that `narrow` adds."""
    return (bound + (1 << (_WORD + _MOST_SHIFT))).bit_length() // _WORD + 1
