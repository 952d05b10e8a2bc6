"""Holding predictions to a policy, one at a time, in the pipeline or after it."""

import struct
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from harness.data.columns import Column
from harness.deployed import Deployed
from harness.fixed import q16
from harness.fixed.drift import MEASURES
from harness.formats.predictions import Prediction
from harness.formats.profile import Span, widened
from harness.hashing import digest, sized
from harness.monitor import policy as policies
from harness.monitor.policy import Policy
from harness.monitor.ranges import ENDS, SIDES, key

_Violation: TypeAlias = tuple[str, dict[str, Any]]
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
    """By default, the training data's ranges with room to spare, and only logging."""
    interface, profile = deployed.interface, deployed.profile
    drift = {
        "input": _COLUMN_DRIFT if interface else _POOLED_DRIFT,
        "output": _COLUMN_DRIFT if interface and not interface.classes else _CLASS_DRIFT,
    }
    pooled = 0 if interface else -(-_WINDOW_VALUES // deployed.model.sizes[0])
    document = {
        "fault_budget": 0,
        "drift": {"window": max(_WINDOW_SAMPLES, pooled), **drift},
        "reactions": dict.fromkeys(policies.VIOLATIONS, "log"),
    }
    policy = dict(policies.from_document(document))
    for side, spans in zip(SIDES, (profile.inputs, [profile.output]), strict=True):
        for at, span in enumerate(spans):
            for end, raw in zip(ENDS, widened(span.min, span.max), strict=True):
                if column := _column(deployed, side, at):
                    policy[key(side, column, end)] = column.shortest(raw)
                else:
                    policy[f"{side}.{end}"] = raw
    return policy | dict(given)


def _column(deployed: Deployed, side: str, at: int) -> Column | None:
    if deployed.interface is None:
        return None
    return deployed.interface.inputs[at] if side == SIDES[0] else deployed.interface.label


def _range(deployed: Deployed, policy: Policy, side: str, at: int) -> _Range:
    """A limit is standardised as a value is, so a value that equals it passes."""
    subject = f"{side.removesuffix('_range')} {at}"
    if not (column := _column(deployed, side, at)):
        least, most = (int(policy[f"{side}.{end}"]) for end in ENDS)
        return _Range(subject, least, most, q16.to_text)
    least, most = (round(column.to_raw(Fraction(policy[key(side, column, it)]))) for it in ENDS)
    is_score = side == SIDES[1] and deployed.model.sizes[-1] > 1
    return _Range(subject if is_score else column.name, least, most, column.shown)


class Limits:
    """The policy in force for a bundle, with its ranges in Q16.16."""

    def __init__(self, deployed: Deployed, given: Policy) -> None:
        self.deployed, self.given, self.policy = deployed, given, _in_force(given, deployed)
        sizes = deployed.model.sizes
        self.ranges = {
            side: [_range(deployed, self.policy, side, at) for at in range(size)]
            for side, size in zip(SIDES, (sizes[0], sizes[-1]), strict=True)
        }
        self.safe = {
            side: (max(it.least for it in ranges), min(it.most for it in ranges))
            for side, ranges in self.ranges.items()
        }
        """Values within this are within the range of every column."""


class Watcher:
    """`record` takes each event for a ledger. `places` say where each row is, for messages."""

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
    def summary(self) -> dict[str, Any]:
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
        for kind, details in self._violations(row, prediction):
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
        it = next((it for it in self._ranges.get(kind, ()) if it.subject == subject), None)
        return f"; its range is {it.shown(it.least)} to {it.shown(it.most)}" if it else ""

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
        self._window.append((row, prediction.outputs))
        # Samples left over at the end join those just before them, to fill a last window.
        if self.seen % self._length == 0 or self.seen == len(self._places) > self._length:
            yield from self._drift()

    def _drift(self) -> Iterator[_Violation]:
        output, (rows, outputs) = self._deployed.profile.output, zip(*self._window, strict=True)
        sides = {
            "input": [(of, span.counts(seen), span) for of, seen, span in self._inputs(rows)],
            "output": [("", output.output_counts(outputs), output)],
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

    def _inputs(self, rows: Sequence[Sequence[int]]) -> Iterator[tuple[str, Counter[int], Span]]:
        """A table's columns drift one by one, and pixels all together."""
        interface, spans = self._deployed.interface, self._deployed.profile.inputs
        if interface:
            columns = zip(interface.inputs, zip(*rows, strict=True), spans, strict=True)
            yield from ((f" of {it.name}", Counter(values), span) for it, values, span in columns)
        else:
            pooled = Counter[int]()
            for row in rows:
                pooled.update(row)
            yield "", pooled, spans[0]


def _details(subject: str, value: int, limit: int, shown: Callable[[int], str]) -> dict[str, str]:
    return {"subject": subject, "value": shown(value), "limit": shown(limit)}
