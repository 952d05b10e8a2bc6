"""What the training data looks like. The manifest carries it, and the monitor compares with it."""

from collections import Counter
from collections.abc import Iterable

import attrs

from harness.errors import StageError
from harness.fixed import q16

BINS = 16


@attrs.frozen
class Profile:
    """The ranges are raw Q16.16."""

    input_min: int
    input_max: int
    output_min: int
    output_max: int
    input_histogram: list[int]
    class_histogram: list[int]

    @classmethod
    def from_document(cls, document: object, classes: int) -> "Profile":
        if isinstance(document, dict) and document.keys() == attrs.fields_dict(cls).keys():
            found = cls(**document)
            ends = found.input_min, found.input_max, found.output_min, found.output_max
            if (
                all(type(end) is int and q16.MIN <= end <= q16.MAX for end in ends)
                and found.input_min <= found.input_max
                and _is_histogram(found.input_histogram, BINS)
                and _is_histogram(found.class_histogram, classes)
            ):
                return found
        raise StageError("the bundle's manifest has no valid profile")


def histogram(values: Counter[int], least: int, most: int) -> list[int]:
    """Counts in equal bins from `least` to `most`. The outer bins take what lies beyond."""
    counts = [0] * BINS
    for value, count in values.items():
        counts[min(max((value - least) * BINS // (most - least + 1), 0), BINS - 1)] += count
    return counts


def tally(classes: Iterable[int], count: int) -> list[int]:
    seen = Counter(classes)
    return [seen[at] for at in range(count)]


def _is_histogram(counts: object, length: int) -> bool:
    return (
        isinstance(counts, list)
        and len(counts) == length
        and all(type(count) is int and count >= 0 for count in counts)
        and any(counts)
    )
