"""What a run found, as objects, as a report and as text."""

import os
from collections.abc import Iterator, Mapping
from decimal import ROUND_UP, Context
from pathlib import Path
from typing import Any

import attrs

from harness.comparison import Comparison
from harness.config import Config
from harness.formats import report
from harness.formats.record import STAGES, Record
from harness.formats.report import Code
from harness.inputs.headings import listed
from harness.network.errors import ERROR_BITS
from unitsentinel.report.terminal import as_text

_ERRORS = ("output_error_bound", "output_error")
_LABEL_ERRORS = ("label_error_bound", "label_error")


@attrs.frozen(kw_only=True)
class StageResult:
    name: str
    result: Code
    hash: str = "0" * 64
    tests_run: int = 0
    tests_passed: int = 0
    duration_us: int = 0
    message: str | None = None
    """Why it failed or was skipped."""
    artifacts: Mapping[str, bytes] = attrs.field(factory=dict, repr=False)
    summary: Mapping[str, Any] = attrs.field(factory=dict, repr=False)

    def __bool__(self) -> bool:
        return self.result is Code.OK


@attrs.frozen(kw_only=True, repr=False)
class Result:
    """A whole run. It is true only if every stage passed and the golden, if any, agrees."""

    config: Config
    platform: str
    timestamp: int
    config_hash: str
    harness_hash: str
    stages: tuple[StageResult, ...]
    comparison: Comparison | None = None

    def __bool__(self) -> bool:
        return self.all_passed and (self.comparison is None or self.bit_identical)

    @property
    def all_passed(self) -> bool:
        return all(self.stages)

    @property
    def bit_identical(self) -> bool:
        """False when there was no golden to compare with."""
        return bool(self.comparison)

    @property
    def commitments(self) -> dict[str, str | None]:
        return {stage.name: stage.hash if stage else None for stage in self.stages}

    @property
    def artifacts(self) -> dict[str, bytes]:
        return {name: data for stage in self.stages for name, data in stage.artifacts.items()}

    @property
    def summary(self) -> dict[str, Any]:
        """Counts and measurements. No commitment covers them."""
        return {key: fact for stage in self.stages for key, fact in stage.summary.items()}

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        document = {
            "version": report.VERSION,
            "platform": self.platform,
            "timestamp": self.timestamp,
            "config_hash": self.config_hash,
            "harness_hash": self.harness_hash,
            "stages": list(map(_stage_document, self.stages)),
            "stages_completed": sum(map(bool, self.stages)),
            "all_passed": self.all_passed,
            "bit_identical": self.bit_identical,
            "golden_comparison": _comparison_document(self.comparison),
            "summary": self.summary,
            "artifacts": _from_report(self.config),
        }
        return document | {"report_hash": report.report_hash(document)}

    def __repr__(self) -> str:
        return as_text(describe(self, verbose=False))


def record_of(result: Result) -> Record:
    return Record(
        name="this run",
        platform=result.platform,
        timestamp=result.timestamp,
        config_hash=result.config_hash,
        harness_hash=result.harness_hash,
        commitments=result.commitments,
    )


def _stage_document(stage: StageResult) -> dict[str, Any]:
    counts = ("hash", "tests_run", "tests_passed", "duration_us", "message")
    head = {"stage": STAGES.index(stage.name), "name": stage.name, "result": stage.result.name}
    return head | {key: getattr(stage, key) for key in counts}


def _comparison_document(comparison: Comparison | None) -> dict[str, Any] | None:
    if comparison is None:
        return None
    mismatches = [
        {
            "stage": STAGES.index(it.stage),
            "name": it.stage,
            "expected": it.expected,
            "actual": it.actual,
            "first_diff_byte": it.first_diff_byte,
        }
        for it in comparison.mismatches
    ]
    return {
        "result": (Code.OK if comparison else Code.CH_ERR_GOLDEN).name,
        "golden_platform": comparison.reference.platform,
        "golden_timestamp": comparison.reference.timestamp,
        "golden_config_hash": comparison.reference.config_hash,
        "config_differs": comparison.config_differs,
        "mismatches": mismatches,
        "trace": comparison.trace,
    }


def _from_report(config: Config) -> str | None:
    """The artifacts' folder as seen from the report, so that the two can be moved together."""
    if config.artifacts is None or config.output is None:
        return None
    folder = config.artifacts.resolve()
    try:
        return Path(os.path.relpath(folder, config.output.parent.resolve())).as_posix()
    except ValueError:  # They are on different drives.
        return folder.as_posix()


def describe(result: Result, *, verbose: bool) -> Iterator[str]:
    yield f"Platform: {result.platform}"
    if verbose:
        yield f"Config hash: {result.config_hash}"
        yield f"Harness hash: {result.harness_hash}"
    for it in result.stages:
        line = f"  {it.name:<10} {it.result.name}  {it.hash if it else it.message}"
        detail = f"  {it.tests_passed}/{it.tests_run} checks, {it.duration_us // 1000:,} ms"
        yield line + detail * verbose
    yield from _findings(result.summary)
    yield f"All stages passed: {'YES' if result.all_passed else 'NO'}"
    if result.comparison is not None:
        yield from repr(result.comparison).split("\n")


def _findings(summary: Mapping[str, Any]) -> Iterator[str]:
    if "held_out" in summary:
        layers = "-".join(map(str, summary.get("imported_layers", ())))
        origin = f"imported layers {layers}" if layers else f"{summary['steps']:,} training steps"
        yield f"Data: {summary['samples']:,} of {summary['rows']:,} rows; {origin}"
        if "inputs" in summary:
            yield f"Inputs: {listed(summary['inputs'])}"
        yield from _quality(summary)
    if summary.get("training_faults"):
        yield f"warning: training saturated: {', '.join(summary['training_faults'])}"
    if "violations" in summary:
        yield monitor_line(summary)
        yield from (f"warning: {text}" for text in summary["warnings"])
    yield from (f"warning: {text}" for text in summary.get("unit_warnings", ()))
    if "held_out" in summary and "inputs" in summary:
        yield from _against_baseline(summary)


def monitor_line(summary: Mapping[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in summary["violations"].items())
    windows = f"{summary['drift_windows']:,} window{'s' * (summary['drift_windows'] != 1)}"
    return f"Monitor: {counts or 'no'} violations; {windows} checked for drift"


def _quality(summary: Mapping[str, Any]) -> Iterator[str]:
    start = f"Quantisation error: weights {_size(summary['max_error'])}, outputs "
    if "rmse" in summary:
        unit = "" if summary["unit"] in (None, "1") else f" {summary['unit']}"
        ours, trivial = (f"{summary[key]:.4g}{unit}" for key in ("rmse", "baseline_rmse"))
        yield f"Held-out RMSE: {ours} (baseline {trivial}, from always giving the mean)"
        bound, error = (it and it + unit for it in map(summary.get, _LABEL_ERRORS))
    else:
        line = "Held-out accuracy: {accuracy:.1%} ({correct:,} of {held_out:,}"
        if "inputs" in summary:
            line += "; baseline {baseline_accuracy:.1%}, from always giving the commonest class"
        yield line.format_map(summary) + ")"
        bound, error = (None if it is None else _size(it) for it in map(summary.get, _ERRORS))
    proven = "not bounded" if bound is None else f"at most {bound}"
    yield start + proven + (f", and {error} as measured" if error else "")


def _against_baseline(summary: Mapping[str, Any]) -> Iterator[str]:
    """The stages certify bits and not quality, so this stands next to their verdict."""
    if "rmse" in summary:
        learnt = summary["rmse"] < summary["baseline_rmse"]
    else:
        learnt = summary["accuracy"] > summary["baseline_accuracy"]
    if not learnt:
        advice = (
            "check the order and units of its columns"
            if "imported_layers" in summary
            else "try more rows, or another learning rate"
        )
        yield f"warning: the model does no better than the baseline; {advice}"


def _size(error: int) -> str:
    return f"{Context(prec=2, rounding=ROUND_UP).divide(error, 1 << ERROR_BITS):f}"
