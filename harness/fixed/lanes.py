"""Many numbers in one big integer, so that one multiplication or addition serves them all.

A packed row is the sum of `number[j] << (j * width)`. Sums of multiples of packed rows are packed
rows again, as long as every lane stays within the `bound` that the width was chosen for. A lifted
row has 2**31 added to each lane, so that no 32-bit number borrows from its neighbour.
"""

import array
import functools
import struct
import sys
from collections.abc import Iterable, Sequence

from harness.fixed.q16 import Arithmetic

_WORD = 32
_TRAINING_SHIFT = 24
_FLIP_TOP_BIT = bytes(byte ^ 128 for byte in range(256))


class Lanes:
    """One layout: how many lanes, and how many 32-bit words wide."""

    def __init__(self, count: int, words: int) -> None:
        self._words, self._size = words, count * words * 4
        self._layout = struct.Struct("<" + f"i{words * 4 - 4}x" * count)
        self._ones = int.from_bytes(self._layout.pack(*[1] * count), "little")
        self._low = (self._ones << _WORD) - self._ones
        self._rounding = functools.cache(self._constants)
        self.lift = self._ones << 31
        """What lifts a packed row."""
        self.bits = self._size * 8
        """How long a row is."""

    def holds(self, bound: int) -> bool:
        return _words_for(bound) <= self._words

    def lifted(self, numbers: Sequence[int]) -> int:
        """Pack 32-bit numbers into a lifted row."""
        return int.from_bytes(self._layout.pack(*numbers), "little") ^ self.lift

    def packed(self, numbers: Sequence[int]) -> int:
        return self.lifted(numbers) - self.lift

    def numbers(self, lifted: int) -> tuple[int, ...]:
        return self._layout.unpack(self.spread(lifted ^ self.lift))

    def spread(self, lifted: int) -> bytes:
        return lifted.to_bytes(self._size, "little")

    def gather(self, spread: Iterable[bytes]) -> bytes:
        """Join the results of `spread` as little-endian 32-bit numbers, on any machine."""
        words = bytearray(array.array("I", b"".join(spread))[:: self._words])
        words[3::4] = words[3::4].translate(_FLIP_TOP_BIT)
        return bytes(words)

    def words(self, lifted: Iterable[int]) -> "array.array[int]":
        """Return the numbers of several lifted rows, end to end."""
        numbers = array.array(
            "i", self.gather([it.to_bytes(self._size, "little") for it in lifted])
        )
        if sys.byteorder == "big":
            numbers.byteswap()
        return numbers

    def narrow(self, totals: Sequence[int], shift: int, arithmetic: Arithmetic) -> list[int]:
        """Return lifted rows with `arithmetic.shift` by one bit or more in every lane.

        Each total is a packed row plus `lift << shift`. A lane that does not fit 32 bits once it is
        rounded then sets a high bit, by its own size or by borrowing.
        """
        (almost_half, outside), ones, low = self._rounding(shift), self._ones, self._low
        rows, every_bit = [], 0
        for total in totals:
            total += almost_half
            total += (total >> shift) & ones
            every_bit |= total
            rows.append((total >> shift) & low)
        if not every_bit & outside:
            return rows
        sums = (self.wide_numbers(total - (self.lift << shift)) for total in totals)
        return [self.lifted([arithmetic.shift(lane, shift) for lane in row]) for row in sums]

    def _constants(self, shift: int) -> tuple[int, int]:
        inside = (self._ones << (_WORD + shift)) - self._ones
        return (self._ones << shift >> 1) - self._ones, inside ^ ((1 << 8 * self._size) - 1)

    def wide_numbers(self, row: int) -> list[int]:
        """Return the numbers of a packed row, which may pass 32 bits."""
        half, step = 1 << (self._words * _WORD - 1), self._words * 4
        data, starts = self.spread(row + half * self._ones), range(0, self._size, step)
        return [int.from_bytes(data[at : at + step], "little") - half for at in starts]


def lanes_for(count: int, bound: int, shift: int = _TRAINING_SHIFT) -> Lanes:
    """Return the narrowest layout in which no lane can disturb another, if none passes ±`bound`.

    It can be narrowed by up to `shift` bits.
    """
    return _lanes(count, _words_for(bound, shift))


_lanes = functools.lru_cache(maxsize=64)(Lanes)


def _words_for(bound: int, shift: int = _TRAINING_SHIFT) -> int:
    """Return a lane's width, with room for a sign and for the lift and rounding in `narrow`."""
    return (bound + (1 << (_WORD + shift))).bit_length() // _WORD + 1
