"""A number for each distinct entry that two models compute, so that equal ones can be told."""

import bisect
import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from unitsentinel.frontends.onnx.sites import Where

Ids: TypeAlias = npt.NDArray[np.int64]
_ROUNDING = 2.0**-20
"""How far, relatively, a few operations on float32 may stray."""


class Step(NamedTuple):
    """How a run of entries is computed."""

    operator: str
    settings: Hashable
    """Its attributes, and the digests of the constants that it is given."""
    operands: tuple[Ids, ...]


class Line(NamedTuple):
    """The entry `base * gain + offset`. Exporters write one scaler in several ways."""

    base: int
    gain: float = 1.0
    offset: float = 0.0

    def is_near(self, other: "Line") -> bool:
        gain = max(abs(self.gain), abs(other.gain))
        offset = max(abs(self.offset), abs(other.offset), min(gain, 1.0))
        is_parallel = abs(self.gain - other.gain) <= gain * _ROUNDING
        return is_parallel and abs(self.offset - other.offset) <= offset * _ROUNDING


class Parting(NamedTuple):
    places: tuple[Where, Where]
    is_certain: bool
    """Whether one operator differs only in its numbers, and not in how a model is put together."""


def digest(array: npt.NDArray[np.generic]) -> str:
    if array.dtype.kind in "OU":
        return hashlib.sha256(ascii(array.tolist()).encode()).hexdigest()
    content = np.ascontiguousarray(array, np.float64 if array.dtype.kind == "f" else None)
    return hashlib.sha256(ascii(array.shape).encode() + content.tobytes()).hexdigest()


class Entries:
    def __init__(self) -> None:
        self._firsts: dict[Hashable, int] = {}
        self._starts: list[int] = []
        self._steps: list[Step] = []
        self._count = 0
        self._lines: dict[int, Line] = {}
        self._near = defaultdict[int, list[int]](list)
        self._places: tuple[dict[int, Where], dict[int, Where]] = {}, {}

    def first_of(self, step: Step, count: int, side: int, where: Where) -> int:
        """Return the number of the first of the entries that a step gives."""
        parts = (int(it) if it.ndim == 0 else digest(it) for it in step.operands)
        key = step.operator, step.settings, count, *parts
        if key not in self._firsts:
            self._firsts[key] = self._count
            self._starts.append(self._count)
            self._steps.append(step)
            self._count += max(count, 1)
        self._places[side].setdefault(self._firsts[key], where)
        return self._firsts[key]

    def scaled(self, entry: int, gain: float, offset: float, side: int, where: Where) -> int:
        """Return the number of `entry * gain + offset`, however float32 rounds those two."""
        old = self._lines.get(entry, Line(entry))
        line = Line(old.base, old.gain * gain, old.offset * gain + offset)
        if line == Line(line.base):
            return line.base
        known = (it for it in self._near[line.base] if self._lines[it].is_near(line))
        if (number := next(known, None)) is None:
            step = Step("a gain and an offset", line[1:], (np.array(line.base),))
            self._lines[number := self.first_of(step, 1, side, where)] = line
            self._near[line.base].append(number)
        self._places[side].setdefault(number, where)
        return number

    def parting(self, ours: int, theirs: int) -> Parting:
        """Go back from two unequal entries for as long as they are computed alike."""
        while True:
            runs = [bisect.bisect(self._starts, it) - 1 for it in (ours, theirs)]
            first, second = (self._steps[it] for it in runs)
            shapes = [[it.shape for it in step.operands] for step in (first, second)]
            is_alike = first.operator == second.operator and shapes[0] == shapes[1]
            pair = _first_unequal(first.operands, second.operands) if is_alike else None
            if pair is None:
                one, other = (self._places[at][self._starts[it]] for at, it in enumerate(runs))
                return Parting((one, other), is_alike)
            ours, theirs = pair


def _first_unequal(ours: Sequence[Ids], theirs: Sequence[Ids]) -> tuple[int, int] | None:
    for first, second in zip(ours, theirs, strict=True):
        if (unequal := np.flatnonzero(first != second)).size:
            return int(first.flat[unequal[0]]), int(second.flat[unequal[0]])
    return None
