"""Holding predictions to a policy, one at a time, in the pipeline or after it."""

import array
import functools
import struct
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from harness.data.columns import Column
from harness.data.interface import Interface
from harness.deployed import Deployed
from harness.fixed import q16
from harness.fixed.drift import MEASURES
from harness.formats.predictions import Prediction
from harness.formats.profile import Runs, Span, widened
from harness.formats.summary import Summary
from harness.hashing import digest, sized
from harness.monitor import policy as policies
from harness.monitor.policy import Policy
from harness.monitor.ranges import ENDS, INPUT_RANGE, OUTPUT_RANGE, SIDES, key

_Violation: TypeAlias = tuple[str, dict[str, str]]
"""Its kind, and the details for the ledger."""

_POOLED_DRIFT = {"total_variation": "0.1", "jensen_shannon": "0.02", "psi": "0.2"}
_CLASS_DRIFT = {"total_variation": "0.35", "jensen_shannon": "0.15", "psi": "0.7"}
_COLUMN_DRIFT = {"total_variation": "0.4", "jensen_shannon": "0.2", "psi": "0.9"}
# Fewer than these, and chance alone would pass the default limits.
_WINDOW_SAMPLES, _WINDOW_VALUES = 100, 3200


class _Range(NamedTuple):
    subject: str
    least: int
    most: int
    shown: Callable[[int], str]


def _in_force(given: Policy, deployed: Deployed) -> Policy:
    """Fill in the defaults: the training data's ranges with room to spare, and only logging."""
    interface, profile = deployed.interface, deployed.profile
    pooled_rows = -(-_WINDOW_VALUES // len(interface.columns)) if interface.is_pixels else 0
    drift = {
        "window": max(_WINDOW_SAMPLES, pooled_rows),
        "input": _POOLED_DRIFT if interface.is_pixels else _COLUMN_DRIFT,
        "output": _CLASS_DRIFT if interface.classes else _COLUMN_DRIFT,
    }
    reactions = dict.fromkeys(policies.VIOLATIONS, "log")
    policy = dict(
        policies.from_document({"fault_budget": 0, "drift": drift, "reactions": reactions})
    )
    sides = (interface.inputs, profile.inputs), ([interface.label], [profile.output])
    for side, (columns, spans) in zip(SIDES, sides, strict=True):
        for column, span in zip(columns, spans, strict=True):
            for end, raw in zip(ENDS, column.allowed(*widened(span.min, span.max)), strict=True):
                if interface.is_pixels:
                    policy[f"{side}.{end}"] = raw
                else:
                    policy[key(side, column, end)] = column.shortest(raw)
    return policy | dict(given)


def _ranges(
    interface: Interface, policy: Policy, side: str, column: Column, count: int
) -> list[_Range]:
    """A limit is standardised as a value is, so a value that equals it passes."""
    if interface.is_pixels:
        least, most = (int(policy[f"{side}.{end}"]) for end in ENDS)
    else:
        least, most = (round(column.to_raw(Fraction(policy[key(side, column, it)]))) for it in ENDS)
    shown = q16.to_text if interface.is_pixels else column.shown
    if count == 1 and not interface.is_pixels:
        return [_Range(column.name, least, most, shown)]
    return [
        _Range(f"{side.removesuffix('_range')} {at}", least, most, shown) for at in range(count)
    ]


class Limits:
    """The policy in force for a bundle, with its ranges in Q16.16."""

    def __init__(self, deployed: Deployed, given: Policy) -> None:
        self.deployed, self.given, self.policy = deployed, given, _in_force(given, deployed)
        interface = deployed.interface
        ranges = functools.partial(_ranges, interface, self.policy)
        self.ranges = {
            INPUT_RANGE: [
                it for column in interface.inputs for it in ranges(INPUT_RANGE, column, column.size)
            ],
            OUTPUT_RANGE: ranges(OUTPUT_RANGE, interface.label, interface.outputs),
        }
        self.safe = {
            side: (max(it.least for it in ranges), min(it.most for it in ranges))
            for side, ranges in self.ranges.items()
        }
        """Values within this are within the range of every column."""


class Watcher:
    """Checks rows one at a time against some limits, and counts the violations.

    `record` takes each event for a ledger. `places` say where each row is, for messages.
    """

    def __init__(
        self,
        limits: Limits,
        places: Sequence[str],
        record: Callable[..., None] = lambda event, **details: None,
    ) -> None:
        self._deployed, self._policy = limits.deployed, limits.policy
        self._ranges, self._safe = limits.ranges, limits.safe
        self._places, self._record = places, record
        self._length = int(self._policy["drift.window"])
        self._window: deque[tuple[Sequence[int], Sequence[int]]] = deque(maxlen=self._length)
        self._faulty = self.seen = self.windows = 0
        self.violations = Counter[str]()
        self.first: dict[str, str] = {}
        """The first violation of each kind, in words."""
        self.explained: dict[str, str] = {}
        """Likewise, with the whole range that a value left."""
        self.halt: str | None = None

    @property
    def summary(self) -> Summary:
        warned = (kind for kind in self.first if self._policy[f"reactions.{kind}"] == "warn")
        return {
            "drift_windows": self.windows,
            "violations": dict(self.violations),
            "first_violations": dict(self.explained),
            "warnings": [self.first[kind] for kind in warned],
        }

    def observe(self, row: Sequence[int], prediction: Prediction) -> list[str]:
        """Return the kinds of violation. The row is as standardised, before any saturation."""
        kinds = []
        sample, self.seen = self.seen, self.seen + 1
        held = row if not prediction.faults else list(map(q16.Arithmetic().saturate, row))
        packed = struct.pack(f"<{len(row)}i", *held)
        sha256 = digest("CM:SAMPLE:v1", sized(packed), sized(prediction.to_bytes()))
        self._record("prediction", sample=sample, sha256=sha256.hex())
        self._window.append((array.array("i", held), prediction.outputs))
        for kind, details in self._violations(row[: len(self._ranges[INPUT_RANGE])], prediction):
            action = self._policy[f"reactions.{kind}"]
            self._record("violation", sample=sample, kind=kind, action=action, **details)
            self.violations[kind] += 1
            kinds.append(kind)
            text = "{} at {}: {subject} is {value}, past {limit}".format(
                kind, self._places[sample], **details
            )
            if kind not in self.first:
                self.first[kind] = text
                self.explained[kind] = text + self._allowed(kind, details["subject"])
            if action == "halt":
                self.halt = text
                break
        return kinds

    def _allowed(self, kind: str, subject: str) -> str:
        for name, least, most, shown in self._ranges.get(kind, ()):
            if name == subject:
                return f"; its range is {shown(least)} to {shown(most)}"
        return ""

    def _violations(self, row: Sequence[int], prediction: Prediction) -> Iterator[_Violation]:
        for side, values in zip(SIDES, (row, prediction.outputs), strict=True):
            if min(values) < self._safe[side][0] or max(values) > self._safe[side][1]:
                for value, it in zip(values, self._ranges[side], strict=True):
                    if not it.least <= value <= it.most:
                        limit = it.least if value < it.least else it.most
                        yield side, _details(it.subject, value, limit, it.shown)
                        break
        self._faulty += prediction.faults != 0
        budget = int(self._policy["fault_budget"])
        if prediction.faults and self._faulty > budget:
            yield "fault_budget", _details("faults", self._faulty, budget, str)
        # Samples left over at the end join those just before them, to fill a last window.
        if self.seen % self._length == 0 or self.seen == len(self._places) > self._length:
            yield from self._drift()

    def _drift(self) -> Iterator[_Violation]:
        output, (rows, outputs) = self._deployed.profile.output, zip(*self._window, strict=True)
        sides = {
            "input": [(of, span.counts(seen), span) for of, seen, span in self._inputs(rows)],
            "output": [
                ("", output.output_counts(outputs, len(self._deployed.interface.classes)), output)
            ],
        }
        worst = {
            f"{side}.{name}": max(
                ((measure(counts, span.histogram), of) for of, counts, span in histograms),
                key=lambda it: it[0],
            )
            for side, histograms in sides.items()
            for name, measure in MEASURES.items()
        }
        self.windows += 1
        shown = {name: q16.to_text(distance) for name, (distance, _) in worst.items()}
        self._record("window", sample=self.seen - 1, distances=shown)
        for name, (distance, of) in worst.items():
            if distance > (limit := int(self._policy[f"drift.{name}"])):
                yield "drift", _details(name + of, distance, limit, q16.to_text)

    def _inputs(self, rows: Sequence[Sequence[int]]) -> Iterator[tuple[str, Runs, Span]]:
        """A table's columns drift one by one, and a tensor's values all together."""
        interface, spans = self._deployed.interface, self._deployed.profile.inputs
        if interface.is_tensor or interface.is_pixels:
            yield "", rows, spans[0]
        else:
            columns = zip(interface.inputs, zip(*rows, strict=True), spans, strict=False)
            yield from ((f" of {it.name}", [values], span) for it, values, span in columns)


def _details(subject: str, value: int, limit: int, shown: Callable[[int], str]) -> dict[str, str]:
    return {"subject": subject, "value": shown(value), "limit": shown(limit)}
