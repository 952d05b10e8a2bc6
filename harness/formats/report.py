"""The JSON report: its hash, and reading ours or the C tool's."""

import enum
import re
from pathlib import Path
from typing import Any

from harness import jcs
from harness.errors import HarnessError
from harness.formats.record import STAGES, Record, recorded
from harness.hashing import digest, sized, u32, u64

VERSION = "1.0.0"


class Code(enum.IntEnum):
    """How a stage ended, by the numbers of the specification."""

    OK = 0
    CH_ERR_NULL = 1
    CH_ERR_CONFIG = 2
    CH_ERR_IO = 3
    CH_ERR_STAGE = 4
    CH_ERR_SKIPPED = 5
    CH_ERR_GOLDEN = 6


def report_hash(report: dict[str, Any]) -> str:
    stages = (
        u32(it["stage"], Code[it["result"]])
        + bytes.fromhex(it["hash"])
        + u32(it["tests_run"], it["tests_passed"])
        + u64(it["duration_us"])
        for it in report["stages"]
    )
    return digest(
        "CH:REPORT:v1",
        *(sized(report[key].encode()) for key in ("version", "platform")),
        u64(report["timestamp"]),
        bytes.fromhex(report["config_hash"]),
        *stages,
        bytes([report["all_passed"], report["bit_identical"]]),
    ).hex()


def decode(data: bytes, path: Path) -> Record:
    try:
        report = jcs.loads(data)
    except HarnessError as error:
        raise HarnessError(f"neither a golden file nor a JSON report: {error}") from None
    stages = report.get("stages") if isinstance(report, dict) else None
    if not isinstance(stages, list) or len(stages) != len(STAGES):
        raise HarnessError(f"not a report: it has no list of {len(STAGES)} stages")
    if not str(report.get("version")).startswith("1."):
        raise HarnessError(f"version: expected {VERSION}, found {jcs.show(report.get('version'))}")
    commitments = {name: _commitment(stages[at], at) for at, name in enumerate(STAGES)}
    if "report_hash" in report and not _has_its_hash(report):
        raise HarnessError("the report was changed or damaged: it does not have its report_hash")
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
    found = _digest(stage.get("hash"), f"stages[{at}].hash")
    return found if stage.get("result") == Code.OK.name else None


def _digest(text: object, place: str) -> str | None:
    if not isinstance(text, str) or not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise HarnessError(f"{place}: expected 64 hex digits, found {jcs.show(text)}")
    return recorded(bytes.fromhex(text))


def _has_its_hash(report: dict[str, Any]) -> bool:
    try:
        return report_hash(report) == str(report["report_hash"]).lower()
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return False
