"""Stage 5: hold each prediction to the policy, and keep a ledger of what happened."""

import struct
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from harness import jcs
from harness.config import Job
from harness.fixed import q16
from harness.fixed.drift import MEASURES
from harness.formats import batches, bundle, ledger, predictions
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle
from harness.formats.predictions import Prediction
from harness.formats.profile import Profile, histogram, tally
from harness.hashing import digest, sized
from harness.inputs import policy as policies
from harness.inputs.policy import Policy
from harness.network.model import predicted_class
from harness.stages.work import Work

POLICY = "policy.json"

_Violation: TypeAlias = tuple[str, dict[str, Any]]
"""Its kind, and the details for the ledger."""

_DEFAULT_DRIFT = {
    "input": {"total_variation": "0.1", "jensen_shannon": "0.02", "psi": "0.2"},
    "output": {"total_variation": "0.35", "jensen_shannon": "0.15", "psi": "0.7"},
}
# Fewer than these, and chance alone would pass the default limits.
_WINDOW_SAMPLES, _WINDOW_VALUES = 100, 3200


def run(work: Work, job: Job) -> None:
    watch(work, job.policy)


def watch(work: Work, given: Policy) -> None:
    deployed = Bundle.from_bytes(work.read(bundle.NAME))
    data = Batches.from_bytes(work.read(batches.NAME))
    found = predictions.from_bytes(work.read(predictions.NAME))
    held_out = sum(len(batch.labels) for batch in data.held_out)
    work.check(held_out == len(found), "the predictions are not one for each held-out sample")
    work.check(
        deployed.document("config").get("policy") == policies.sha256(given).hex(),
        "the bundle was made for another policy",
    )
    classes = len(found[0].outputs)
    profile = Profile.from_document(deployed.document("manifest").get("profile"), classes)
    policy = {**_defaults(profile, data.width), **given}
    book = ledger.Ledger(deployed.root(), policies.sha256(policy))
    book.append(
        "start",
        schema=ledger.SCHEMA,
        policy=policies.to_document(given),
        predictions=predictions.commitment(found).hex(),
    )
    monitor = _Monitor(policy, profile, book, len(found))
    for row, prediction in zip(data.held_out_rows(), found, strict=True):
        if monitor.halt is None:
            monitor.observe(row, prediction)
    book.append("end", samples=monitor.seen, violations=monitor.violations.total())
    work.artifacts |= {
        POLICY: jcs.dumps(policies.to_document(policy)),
        ledger.NAME: book.to_bytes(),
    }
    work.commitment = book.head
    work.summary |= {
        "drift_windows": monitor.windows,
        "violations": dict(monitor.violations),
        "warnings": list(monitor.warnings.values()),
    }
    work.check(monitor.halt is None, f"the policy halts the run: {monitor.halt}")


def _defaults(profile: Profile, width: int) -> Policy:
    """The training data's ranges with half their span to spare each way, and only logging."""
    policy = dict(policies.from_document({"fault_budget": 0, "drift": _DEFAULT_DRIFT}))
    policy["drift.window"] = max(_WINDOW_SAMPLES, -(-_WINDOW_VALUES // width))
    for side, least, most in (
        ("input", profile.input_min, profile.input_max),
        ("output", profile.output_min, profile.output_max),
    ):
        spare = (most - least) // 2
        policy[f"{side}_range.min"] = max(least - spare, q16.MIN)
        policy[f"{side}_range.max"] = min(most + spare, q16.MAX)
    return policy | {f"reactions.{violation}": "log" for violation in policies.VIOLATIONS}


class _Monitor:
    def __init__(self, policy: Policy, profile: Profile, book: ledger.Ledger, total: int) -> None:
        self._policy, self._profile, self._book, self._total = policy, profile, book, total
        self._length = int(policy["drift.window"])
        self._window: deque[tuple[list[int], int]] = deque(maxlen=self._length)
        self._faulty = self.seen = self.windows = 0
        self.violations = Counter[str]()
        self.warnings: dict[str, str] = {}
        self.halt: str | None = None

    def observe(self, row: Sequence[int], prediction: Prediction) -> None:
        sample, self.seen = self.seen, self.seen + 1
        packed = struct.pack(f"<{len(row)}i", *row)
        record = digest("CM:SAMPLE:v1", sized(packed), sized(prediction.to_bytes()))
        self._book.append("prediction", sample=sample, sha256=record.hex())
        for kind, details in self._violations(row, prediction):
            action = self._policy[f"reactions.{kind}"]
            self._book.append("violation", sample=sample, kind=kind, action=action, **details)
            self.violations[kind] += 1
            text = "{} at sample {}: {subject} is {value}, past {limit}".format(
                kind, sample, **details
            )
            if action == "warn":
                self.warnings.setdefault(kind, text)
            elif action == "halt":
                self.halt = text
                return

    def _violations(self, row: Sequence[int], prediction: Prediction) -> Iterator[_Violation]:
        for side, values in (("input", row), ("output", prediction.outputs)):
            least, most = (int(self._policy[f"{side}_range.{end}"]) for end in ("min", "max"))
            if min(values) < least or max(values) > most:
                at = next(at for at, value in enumerate(values) if not least <= value <= most)
                limit = least if values[at] < least else most
                yield f"{side}_range", _details(f"{side} {at}", values[at], limit)
        self._faulty += prediction.faults != 0
        budget = int(self._policy["fault_budget"])
        if prediction.faults and self._faulty > budget:
            yield "fault_budget", _details("faults", self._faulty * q16.ONE, budget * q16.ONE)
        bins = histogram(Counter(row), self._profile.input_min, self._profile.input_max)
        self._window.append((bins, predicted_class(prediction.outputs)))
        # Samples left over at the end join those just before them, to fill a last window.
        if self.seen % self._length == 0 or self.seen == self._total > self._length:
            yield from self._drift()

    def _drift(self) -> Iterator[_Violation]:
        profile, (bins, classes) = self._profile, zip(*self._window, strict=True)
        sides = {
            "input": (list(map(sum, zip(*bins, strict=True))), profile.input_histogram),
            "output": (tally(classes, len(profile.class_histogram)), profile.class_histogram),
        }
        distances = {
            f"{side}.{name}": measure(*pair)
            for side, pair in sides.items()
            for name, measure in MEASURES.items()
        }
        self.windows += 1
        shown = {name: q16.to_text(distance) for name, distance in distances.items()}
        self._book.append("window", sample=self.seen - 1, distances=shown)
        for name, distance in distances.items():
            if distance > (limit := int(self._policy[f"drift.{name}"])):
                yield "drift", _details(name, distance, limit)


def _details(subject: str, value: int, limit: int) -> dict[str, str]:
    return {"subject": subject, "value": q16.to_text(value), "limit": q16.to_text(limit)}
