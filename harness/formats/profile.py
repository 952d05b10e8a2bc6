"""What the training data looks like. The manifest carries it, and the monitor compares with it."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import attrs

from harness import jcs
from harness.data.interface import Interface
from harness.errors import HarnessError, StageError
from harness.fixed import q16
from harness.formats.batches import Batches
from harness.train.network import predicted_class
from unitsentinel.base.json_types import JsonObject

BINS = 16

Counts: TypeAlias = list[int]
Runs: TypeAlias = Iterable[Sequence[int]]

_MOST_TALLIED = 2**14


@attrs.frozen
class Span:
    """The range of some values in raw Q16.16, and how they are distributed."""

    min: int
    max: int
    histogram: Counts

    @classmethod
    def of(cls, runs: Callable[[], Runs]) -> "Span":
        """The values are read twice, so that they need never be held together."""
        ends = cls(*extremes(runs()), [])
        return attrs.evolve(ends, histogram=ends.counts(runs()))

    def counts(self, runs: Runs) -> Counts:
        """Count values in equal bins over the range. The outer bins take what lies beyond."""
        counts, size = [0] * BINS, self.max - self.min + 1
        for tally in _tallies(runs):
            for value, count in tally.items():
                counts[min(max((value - self.min) * BINS // size, 0), BINS - 1)] += count
        return counts

    def output_counts(self, outputs: Runs, classes: int) -> Counts:
        """Count each predicted class, or count the outputs in bins if there are no classes."""
        if not classes:
            return self.counts(outputs)
        seen = Counter(predicted_class(it[:classes]) for it in outputs)
        return [seen[at] for at in range(classes)]


def extremes(runs: Runs) -> tuple[int, int]:
    least, most = zip(*((min(it), max(it)) for it in runs), strict=True)
    return min(least), max(most)


def _tallies(runs: Runs) -> Iterator[Counter[int]]:
    tally = Counter[int]()
    for run in runs:
        tally.update(filter(None, run))
        tally[0] += run.count(0)
        if len(tally) > _MOST_TALLIED:
            yield tally
            tally = Counter()
    yield tally


def widened(least: int, most: int) -> tuple[int, int]:
    """Return a range with half its span to spare each way."""
    spare = (most - least) // 2
    return max(least - spare, q16.MIN), min(most + spare, q16.MAX)


@attrs.frozen
class Profile:
    inputs: Sequence[Span]
    """One for each column of a table, or one for a whole tensor."""
    output: Span

    @classmethod
    def of(cls, data: Batches, outputs: Sequence[Sequence[int]]) -> "Profile":
        def span(at: int) -> Span:
            return Span.of(lambda: data.column(at, data.known))

        ends = Span(*extremes(outputs), [])
        histogram = ends.output_counts(outputs, len(data.interface.classes))
        inputs = list(map(span, range(len(data.interface.inputs))))
        return cls(inputs, attrs.evolve(ends, histogram=histogram))

    def to_document(self, interface: Interface) -> JsonObject:
        if not interface.is_pixels:
            return attrs.asdict(self)
        numbers = (*attrs.astuple(self.inputs[0]), *attrs.astuple(self.output))
        return dict(zip(_PIXEL_KEYS, numbers, strict=True))

    @classmethod
    def from_document(cls, document: object, interface: Interface) -> "Profile":
        with contextlib.suppress(KeyError, HarnessError):
            record = jcs.as_object(document)
            if interface.is_pixels:
                fields = [record[key] for key in _PIXEL_KEYS]
                *inputs, output = _span(*fields[:3]), _span(*fields[3:])
            else:
                spans = map(jcs.as_object, [*jcs.as_list(record["inputs"]), record["output"]])
                *inputs, output = (_span(it["min"], it["max"], it["histogram"]) for it in spans)
            if (
                len(inputs) == len(interface.inputs)
                and all(_is_valid(it, BINS) for it in inputs)
                and _is_valid(output, len(interface.classes) or BINS)
            ):
                return cls(inputs, output)
        raise StageError("the bundle's manifest has no valid profile")


_PIXEL_KEYS = (
    *("input_min", "input_max", "input_histogram"),
    *("output_min", "output_max", "class_histogram"),
)


def _span(least: object, most: object, histogram: object) -> Span:
    counts = list(map(jcs.as_integer, jcs.as_list(histogram)))
    return Span(jcs.as_integer(least), jcs.as_integer(most), counts)


def _is_valid(span: Span, length: int) -> bool:
    return (
        q16.MIN <= span.min <= span.max <= q16.MAX
        and len(span.histogram) == length
        and min(span.histogram) >= 0
        and any(span.histogram)
    )
