"""Repeatable random draws: SHA-256 in counter mode."""

import itertools
import struct
from collections.abc import Iterator

from harness.hashing import digest, sized, u64


class Draws:
    """One stream of 32-bit words for each seed and purpose."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._words = _words(u64(seed) + sized(purpose.encode("ascii")))

    def below(self, bound: int) -> int:
        """Each of 0 to `bound` - 1 is equally likely: words that would favour some are skipped."""
        fair = 2**32 - 2**32 % bound
        while (word := next(self._words)) >= fair:
            pass
        return word % bound

    def choose(self, count: int, total: int) -> list[int]:
        """Return the first `count` of a Fisher-Yates shuffle of 0 to `total` - 1."""
        order = list(range(total))
        for at in range(count):
            other = at + self.below(total - at)
            order[at], order[other] = order[other], order[at]
        return order[:count]


def _words(key: bytes) -> Iterator[int]:
    for counter in itertools.count():
        yield from struct.unpack("<8I", digest("CH:DRAW:v1", key, u64(counter)))
