"""The monitor's checks of ranges and faults, as C. Drift is measured only in Python."""

from collections.abc import Iterator, Sequence

from harness.export.literals import integer
from harness.export.tables import Tables
from harness.export.templates import Templates
from harness.fixed.q16 import MAX, MIN
from harness.formats.predictions import Prediction
from harness.hashing import digest, u32, u64
from harness.monitor.ranges import SIDES
from harness.monitor.watcher import Limits

FAULTS, INPUT_RANGE, OUTPUT_RANGE, HALTED = 15, 16, 32, 64

_FLAGS = {"fault_budget": FAULTS, SIDES[0]: INPUT_RANGE, SIDES[1]: OUTPUT_RANGE}
_NAMES = {FAULTS: "FAULTS", INPUT_RANGE: "INPUT_RANGE", OUTPUT_RANGE: "OUTPUT_RANGE"}


class Monitor:
    """A row that raises a flag gets no answer, unless the user gave a reaction to that flag."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        reactions = {flag: limits.given.get(f"reactions.{it}") for it, flag in _FLAGS.items()}
        self._passing = sum(flag for flag, it in reactions.items() if it)
        self._halting = sum(flag for flag, it in reactions.items() if it == "halt")
        self._budget = int(limits.policy["fault_budget"])
        self._ranges = [[_held(it.least, it.most) for it in limits.ranges[side]] for side in SIDES]

    def sha256(self) -> bytes:
        """Return a hash of all that decides which rows the C refuses."""
        ends = (it % 2**32 for side in self._ranges for pair in side for it in pair)
        settings = u32(self._passing, self._halting), u64(self._budget)
        return digest("CH:C-MONITOR:v1", *settings, u32(*ends))

    def omissions(self) -> Iterator[str]:
        """Say where the C does otherwise than a policy that the user gave."""
        given = self._limits.given
        if "reactions.drift" in given or any(it.startswith("drift.") for it in given):
            reaction = self._limits.policy["reactions.drift"]
            yield f"the C does not measure drift, so the policy's `{reaction}` for it has no effect"
        for it in self._limits.ranges[SIDES[0]]:
            if it.least < MIN or it.most > MAX:
                yield (
                    f"the policy's range for {it.subject} passes what Q16.16 holds; "
                    "in C, an input that saturates is always out of range"
                )
                break

    def source(self, templates: Templates, tables: Tables) -> str:
        indexes = [
            tables.add_shared("range", f"{side}s", [_written(*it) for it in ranges], 8)
            for side, ranges in zip(SIDES, self._ranges, strict=True)
        ]
        return templates.filled(
            "monitor.c",
            passing=templates.renamed(_joined(self._passing)),
            halting=templates.renamed(_joined(self._halting)),
            budget=self._budget,
            tables=tables.take(),
            input_at=indexes[0],
            output_at=indexes[1],
        )

    def verdicts(
        self, rows: Sequence[Sequence[int]], predictions: Sequence[Prediction]
    ) -> Iterator[int]:
        """Yield what `model_answer` must return for each standardised row in turn."""
        faulty_rows = halted = 0
        for row, prediction in zip(rows, predictions, strict=True):
            flags = prediction.faults
            faulty_rows += flags != 0
            numbers = row[: len(self._ranges[0])], prediction.outputs
            sides = zip((INPUT_RANGE, OUTPUT_RANGE), numbers, self._ranges, strict=True)
            for flag, values, ranges in sides:
                if any(
                    not low <= it <= high for it, (low, high) in zip(values, ranges, strict=True)
                ):
                    flags |= flag
            if flags & self._halting & ~(FAULTS if faulty_rows <= self._budget else 0):
                halted = HALTED
            yield flags | halted if halted or flags & ~self._passing else 0


def _held(least: int, most: int) -> tuple[int, int]:
    """Cut a range to what Q16.16 holds. If nothing is left, no value is within the result."""
    return (max(least, MIN), min(most, MAX)) if least <= MAX and most >= MIN else (MAX, MIN)


def _written(least: int, most: int) -> str:
    return f"{{{integer(least)}, {integer(most)}}}"


def _joined(flags: int) -> str:
    return " | ".join(f"MODEL_{name}" for flag, name in _NAMES.items() if flags & flag) or "0u"
