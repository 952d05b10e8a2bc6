"""What a run found, as objects, as a report and as text."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from harness.comparison import Comparison
from harness.config import Config
from harness.deployed import Deployed
from harness.formats import bundle, ledger, report
from harness.formats.record import STAGES, Record
from harness.formats.report import Code
from harness.formats.summary import Summary
from harness.monitor import policy as policies
from harness.monitor.watcher import Limits
from harness.presenting import sentences
from harness.presenting.page import Page
from harness.stages import monitor
from harness.stages.work import Work
from unitsentinel.report.terminal import as_text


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
    summary: Summary = attrs.field(factory=Summary, repr=False)
    scored: Sequence[tuple[int, int]] = attrs.field(default=(), repr=False)
    """Each scored row's label and answer: classes, or a regression's Q16.16 values."""

    def __bool__(self) -> bool:
        return self.result is Code.OK


@attrs.frozen(kw_only=True, repr=False)
class Result:
    """A whole run. It is true only if its model is usable and the golden, if any, agrees."""

    config: Config
    platform: str
    timestamp: int
    config_hash: str
    harness_hash: str
    stages: tuple[StageResult, ...]
    comparison: Comparison | None = None
    accepted: tuple[str, ...] = ()
    """The doubts that `accept` or the golden overruled."""
    shortfalls: tuple[str, ...] = ()
    """How the model misses `min_score` or `require_bound`."""
    saved_in: Path | None = None
    """The folder that holds its artifacts, if they were saved."""

    def __bool__(self) -> bool:
        return self.is_usable and (self.comparison is None or self.bit_identical)

    @property
    def is_usable(self) -> bool:
        """Whether every stage passed, and the model meets what was required of it."""
        return self.all_passed and not self.shortfalls

    @property
    def all_passed(self) -> bool:
        return all(self.stages)

    @property
    def bit_identical(self) -> bool:
        """Whether the golden agrees. It is false if there was none to compare with."""
        return bool(self.comparison)

    @property
    def commitments(self) -> dict[str, str | None]:
        return {stage.name: stage.hash if stage else None for stage in self.stages}

    @property
    def artifacts(self) -> dict[str, bytes]:
        return {name: data for stage in self.stages for name, data in stage.artifacts.items()}

    @property
    def summary(self) -> Summary:
        """The run's counts and measurements. No commitment covers them."""
        return summary_of(self.stages) | {
            "accepted": list(self.accepted),
            "shortfalls": list(self.shortfalls),
        }

    def to_dict(self) -> report.Report:
        """Return the JSON report."""
        document: report.Report = {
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
            "artifacts": _from_report(self.saved_in, self.config.output),
        }
        hashes = report.report_hash(document), report.summary_hash(document)
        return document | {"report_hash": hashes[0], "summary_hash": hashes[1]}

    def to_html(self) -> str:
        """Return the page that `--html` writes."""
        return self._page().document()

    def _repr_html_(self) -> str:
        return self._page().fragment()

    def _page(self) -> Page:
        data = self.config.data
        source = data.name if isinstance(data, Path) else "a table in memory"
        source = source if data else "the MNIST digits that come with the harness"
        limits = limits_of(self.artifacts) if ledger.NAME in self.artifacts else None
        scored = self.stages[STAGES.index("inference")].scored
        return Page(self.to_dict(), bool(self), source, limits, scored)

    def __repr__(self) -> str:
        return as_text(describe(self, verbose=False))


def summary_of(stages: Iterable[StageResult]) -> Summary:
    summary = Summary()
    for stage in stages:
        summary |= stage.summary
    return summary


def limits_of(artifacts: Mapping[str, bytes]) -> Limits:
    """Load a run's bundle, under the policy that the run was given."""
    deployed = Deployed(artifacts[bundle.NAME])
    given = policies.from_document(monitor.given_policy(Work(artifacts)), deployed.interface)
    return Limits(deployed, given)


def record_of(result: Result) -> Record:
    return Record(
        name="this run",
        platform=result.platform,
        timestamp=result.timestamp,
        config_hash=result.config_hash,
        harness_hash=result.harness_hash,
        commitments=result.commitments,
    )


def _stage_document(stage: StageResult) -> report.StageEntry:
    return {
        "stage": STAGES.index(stage.name),
        "name": stage.name,
        "result": stage.result.name,
        "hash": stage.hash,
        "tests_run": stage.tests_run,
        "tests_passed": stage.tests_passed,
        "duration_us": stage.duration_us,
        "message": stage.message,
    }


def _comparison_document(comparison: Comparison | None) -> report.GoldenComparison | None:
    if comparison is None:
        return None
    mismatches: list[report.MismatchEntry] = [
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


def _from_report(saved_in: Path | None, output: Path | None) -> str | None:
    """Return the artifacts' folder relative to the report, so the two can be moved together."""
    if saved_in is None or output is None:
        return None
    folder = saved_in.resolve()
    try:
        return Path(os.path.relpath(folder, output.parent.resolve())).as_posix()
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
        yield line + detail if verbose else line
    yield from sentences.findings(result.summary)
    yield from (f"warning: {text}" for text in sentences.warnings(result.summary))
    yield f"All stages passed: {'YES' if result.all_passed else 'NO'}"
    if result.config.min_score is not None or result.config.require_bound:
        yield f"Requirements met: {'YES' if result.is_usable else 'NO'}"
        yield from (f"  {text}" for text in result.shortfalls)
    if result.comparison is not None:
        yield from _against_golden(result.comparison, result.config)


def _against_golden(comparison: Comparison, config: Config) -> Iterator[str]:
    *lines, verdict = repr(comparison).split("\n")
    yield from lines
    if not comparison and comparison.config_differs:
        yield "The golden is of another job: it has other data, another model or other settings"
        if config.data is None and config.model is None:
            yield "  With no --data or --model, this run was the built-in demo on digits"
        yield (
            "  A golden holds only hashes, so give the options that made it. To check saved "
            "artifacts against it, use `compare DIR GOLDEN`"
        )
    yield verdict
