"""What the training data looks like. The manifest carries it, and the monitor compares with it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

import attrs

from harness.errors import StageError
from harness.fixed import q16
from harness.train.network import predicted_class

BINS = 16

Counts: TypeAlias = list[int]


@attrs.frozen
class Span:
    """The range of some values in raw Q16.16, and how they are distributed."""

    min: int
    max: int
    histogram: Counts

    @classmethod
    def of(cls, values: Counter[int]) -> "Span":
        ends = cls(min(values), max(values), [])
        return attrs.evolve(ends, histogram=ends.counts(values))

    @classmethod
    def of_outputs(cls, outputs: Sequence[Sequence[int]]) -> "Span":
        ends = cls(min(map(min, outputs)), max(map(max, outputs)), [])
        return attrs.evolve(ends, histogram=ends.output_counts(outputs))

    def counts(self, values: Counter[int]) -> Counts:
        """In equal bins over the range. The outer bins take what lies beyond."""
        counts, size = [0] * BINS, self.max - self.min + 1
        for value, count in values.items():
            counts[min(max((value - self.min) * BINS // size, 0), BINS - 1)] += count
        return counts

    def output_counts(self, outputs: Sequence[Sequence[int]]) -> Counts:
        """Of the predicted classes, or in bins if there is one output."""
        if len(outputs[0]) == 1:
            return self.counts(Counter(it for (it,) in outputs))
        seen = Counter(map(predicted_class, outputs))
        return [seen[at] for at in range(len(outputs[0]))]


def widened(least: int, most: int) -> tuple[int, int]:
    """A range with half its span to spare each way."""
    spare = (most - least) // 2
    return max(least - spare, q16.MIN), min(most + spare, q16.MAX)


@attrs.frozen
class Profile:
    inputs: Sequence[Span]
    """One for each column of a table, or one for all pixels together."""
    output: Span

    def to_document(self, *, pixels: bool) -> dict[str, Any]:
        if not pixels:
            return attrs.asdict(self)
        numbers = (*attrs.astuple(self.inputs[0]), *attrs.astuple(self.output))
        return dict(zip(_PIXEL_KEYS, numbers, strict=True))

    @classmethod
    def from_document(cls, document: Any, columns: int | None, outputs: int) -> "Profile":
        """Pixels have no `columns`."""
        try:
            if columns is None:
                numbers = [document[key] for key in _PIXEL_KEYS]
                found = cls([Span(*numbers[:3])], Span(*numbers[3:]))
            else:
                found = cls([Span(**it) for it in document["inputs"]], Span(**document["output"]))
            if (
                len(found.inputs) == (columns or 1)
                and all(_is_valid(it, BINS) for it in found.inputs)
                and _is_valid(found.output, outputs if outputs > 1 else BINS)
            ):
                return found
        except (KeyError, TypeError):
            pass
        raise StageError("the bundle's manifest has no valid profile")


_PIXEL_KEYS = (
    *("input_min", "input_max", "input_histogram"),
    *("output_min", "output_max", "class_histogram"),
)


def _is_valid(span: Span, length: int) -> bool:
    return (
        all(type(it) is int for it in (span.min, span.max, *span.histogram))
        and q16.MIN <= span.min <= span.max <= q16.MAX
        and len(span.histogram) == length
        and min(span.histogram) >= 0
        and any(span.histogram)
    )
