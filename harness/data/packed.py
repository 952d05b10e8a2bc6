"""The cells of a column, held as a few long strings.

A string for each cell would take 60 bytes more than its text, and a table has millions.
"""

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias, TypeVar, overload

_T = TypeVar("_T")
_Block: TypeAlias = str | tuple[str, ...]

BLOCK = 128
"""How many cells are joined into one string."""


def batched(items: Iterable[_T], size: int) -> Iterator[tuple[_T, ...]]:
    rest = iter(items)
    return iter(lambda: tuple(itertools.islice(rest, size)), ())


class Packed(Sequence[str]):
    """It is quickest when read in order."""

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self._blocks: list[_Block] = []
        self._count = 0
        self._last: tuple[int, Sequence[str]] = -1, ()
        for block in batched(cells, BLOCK):
            self.add_block(block)

    def add_block(self, cells: tuple[str, ...]) -> None:
        """Append up to `BLOCK` cells. Only the last block may have fewer."""
        joined = "\0".join(cells)
        self._blocks.append(joined if joined.count("\0") == len(cells) - 1 else cells)
        self._count += len(cells)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(map(_cells, self._blocks))

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[str]: ...
    def __getitem__(self, at: int | slice) -> str | Sequence[str]:
        places = range(self._count)[at]
        if not isinstance(places, int):
            return [self[it] for it in places]
        block, place = divmod(places, BLOCK)
        if (last := self._last)[0] != block:
            last = self._last = block, _cells(self._blocks[block])
        return last[1][place]

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        return start + operator.indexOf(itertools.islice(self, start, stop), value)


def joined(cells: Iterable[str]) -> Iterator[str]:
    """Yield the cells run together, many at a time, to be searched for a character."""
    return map("".join, batched(cells, 32 * BLOCK))


def _cells(block: _Block) -> Sequence[str]:
    return block.split("\0") if isinstance(block, str) else block
