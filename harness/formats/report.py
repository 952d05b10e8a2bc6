"""The JSON report: its hash, and reading ours or the C tool's."""

import enum
import re
import struct
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from harness import jcs
from harness.errors import HarnessError, about
from harness.formats.record import STAGES, Record, recorded
from harness.formats.summary import Summary
from harness.hashing import digest, sized, u32, u64

VERSION = "1.0.0"

_UNCOVERED = ("artifacts", "report_hash", "summary_hash")


class Code(enum.IntEnum):
    """How a stage ended, by the numbers of the specification."""

    OK = 0
    CH_ERR_NULL = 1
    CH_ERR_CONFIG = 2
    CH_ERR_IO = 3
    CH_ERR_STAGE = 4
    CH_ERR_SKIPPED = 5
    CH_ERR_GOLDEN = 6


class StageEntry(TypedDict):
    stage: int
    name: str
    result: str
    hash: str
    tests_run: int
    tests_passed: int
    duration_us: int
    message: str | None


class MismatchEntry(TypedDict):
    stage: int
    name: str
    expected: str | None
    actual: str | None
    first_diff_byte: int | None


class GoldenComparison(TypedDict):
    result: str
    golden_platform: str
    golden_timestamp: int | None
    golden_config_hash: str | None
    config_differs: bool
    mismatches: list[MismatchEntry]
    trace: str | None


class Report(TypedDict):
    """The last two hashes are added once the rest is known."""

    version: str
    platform: str
    timestamp: int
    config_hash: str
    harness_hash: str
    stages: list[StageEntry]
    stages_completed: int
    all_passed: bool
    bit_identical: bool
    golden_comparison: GoldenComparison | None
    summary: Summary
    artifacts: str | None
    report_hash: NotRequired[str]
    summary_hash: NotRequired[str]


def report_hash(report: Report) -> str:
    stages = (
        u32(it["stage"], Code[it["result"]])
        + bytes.fromhex(it["hash"])
        + u32(it["tests_run"], it["tests_passed"])
        + u64(it["duration_us"])
        for it in report["stages"]
    )
    return digest(
        "CH:REPORT:v1",
        sized(report["version"].encode()),
        sized(report["platform"].encode()),
        u64(report["timestamp"]),
        bytes.fromhex(report["config_hash"]),
        *stages,
        bytes([report["all_passed"], report["bit_identical"]]),
    ).hex()


def summary_hash(report: Mapping[str, object]) -> str:
    """Cover all that `report_hash` leaves out, but for the path of the artifacts."""
    covered = {key: it for key, it in report.items() if key not in _UNCOVERED}
    return digest("CH:SUMMARY:v1", sized(jcs.dumps(_without_floats(covered)))).hex()


def _without_floats(item: object) -> object:
    """A number counts by its binary64 value, so a tool may write `1.0` as `1`."""
    if isinstance(item, dict):
        return {key: _without_floats(it) for key, it in item.items()}
    if isinstance(item, list | tuple):
        return list(map(_without_floats, item))
    if isinstance(item, int | float | Decimal) and not isinstance(item, bool):
        return {"binary64": struct.pack(">d", float(item) + 0).hex()}
    return item.encode(errors="backslashreplace").decode() if isinstance(item, str) else item


def decode(data: bytes, path: Path) -> Record:
    with about("neither a golden file nor a JSON report"):
        document = jcs.loads(data)
    report: dict[str, object] = document if isinstance(document, dict) else {}
    stages = report.get("stages")
    if not isinstance(stages, list) or len(stages) != len(STAGES):
        raise HarnessError(f"not a report: it has no list of {len(STAGES)} stages")
    if not str(report.get("version")).startswith("1."):
        raise HarnessError(f"version: expected {VERSION}, found {jcs.show(report.get('version'))}")
    commitments = {name: _commitment(stages[at], at) for at, name in enumerate(STAGES)}
    for field, compute in (("report_hash", report_hash), ("summary_hash", summary_hash)):
        if _should_have(report, field) and not _has(report, field, compute):
            raise HarnessError(
                f"the report was changed or damaged: it does not have its {field}; "
                "use the original, or run again to write a new one"
            )
    timestamp, folder = report.get("timestamp"), report.get("artifacts")
    return Record(
        name=str(path),
        platform=str(report.get("platform", "unknown"))[:32],
        timestamp=timestamp if type(timestamp) is int and 0 <= timestamp < 2**53 else None,
        config_hash=_digest(report.get("config_hash", "0" * 64), "config_hash"),
        harness_hash=_digest(report.get("harness_hash", "0" * 64), "harness_hash"),
        commitments=commitments,
        artifacts=path.parent / folder if isinstance(folder, str) else None,
    )


def _commitment(stage: object, at: int) -> str | None:
    if not isinstance(stage, dict) or stage.get("name") != STAGES[at]:
        raise HarnessError(f"stages[{at}]: expected the {STAGES[at]} stage")
    stated = _digest(stage.get("hash"), f"stages[{at}].hash")
    return stated if stage.get("result") == Code.OK.name else None


def _digest(text: object, place: str) -> str | None:
    if not isinstance(text, str) or not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise HarnessError(f"{place}: expected 64 hex digits, found {jcs.show(text)}")
    return recorded(bytes.fromhex(text))


def _should_have(report: Mapping[str, object], field: str) -> bool:
    """The C tool writes neither hash. A summary that names its split was written with both."""
    summary = report.get("summary")
    return field in report or (isinstance(summary, dict) and "split" in summary)


def _has(report: Mapping[str, object], field: str, compute: Callable[[Report], str]) -> bool:
    """Return whether a hash is right. A field of the wrong type makes computing it fail."""
    try:
        return compute(cast(Report, report)) == str(report[field]).lower()
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        return False
