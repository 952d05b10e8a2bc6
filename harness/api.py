"""The public functions that join several layers."""

from collections.abc import Mapping

from harness import pipeline, predicting
from harness.artifacts import read_folder
from harness.comparison import Comparison, compare_records, load
from harness.config import Config, PathLike, as_path, optional_path
from harness.errors import HarnessError
from harness.export import sources
from harness.formats.record import STAGES
from harness.job import Job
from harness.predicting import Predictions
from harness.results import Result, StageResult, record_of
from harness.stages.work import Work
from unitsentinel.base.errors import quote


def run(config: Config | None = None, *, progress: pipeline.Progress | None = None) -> Result:
    """Run all seven stages, compare with the golden, and write what the config asks for.

    Bad input raises. A failed stage or a mismatch gives a result that is false.
    """
    return pipeline.run(_checked(config), progress or (lambda *_: None))


def run_stage(
    name: str, config: Config | None = None, artifacts: PathLike | Mapping[str, bytes] | None = None
) -> StageResult:
    """Run one stage on the artifacts of those before it, from memory or a folder. Write nothing."""
    if name not in STAGES:
        raise HarnessError(f"unknown stage {quote(name)}; there are {', '.join(STAGES)}")
    if artifacts is not None and not isinstance(artifacts, Mapping):
        artifacts = read_folder(as_path(artifacts))
    return pipeline.run_stage(name, Job(_checked(config)), Work(artifacts or {}))


def compare(reference: Result | PathLike, other: Result | PathLike) -> Comparison:
    """Compare two runs. Each is a result, a golden file, a report or a folder of artifacts."""
    a, b = (record_of(it) if isinstance(it, Result) else load(it) for it in (reference, other))
    x, y = (it.artifacts if isinstance(it, Result) else None for it in (reference, other))
    return compare_records(a, b, (x, y))


def predict(
    bundle: PathLike,
    data: PathLike,
    *,
    units: PathLike | None = None,
    policy: PathLike | None = None,
) -> Predictions:
    """Run a bundle on a file's rows, under its own policy or another.

    Columns are found by name and converted to the bundle's units. A halt gives a false result.
    """
    with predicting.loaded(as_path(bundle)) as deployed:
        rows = predicting.read_rows(deployed, as_path(data), optional_path(units))
        return predicting.predict(deployed, rows, optional_path(policy))


def export_c(
    bundle: PathLike, data: PathLike, folder: PathLike, *, units: PathLike | None = None
) -> str:
    """Write a bundle as C99, with a self-test on a file's rows. Return the hash that it prints."""
    with predicting.loaded(as_path(bundle)) as deployed:
        rows = predicting.read_rows(deployed, as_path(data), optional_path(units))
        return sources.export(deployed, rows, as_path(folder))


def _checked(config: Config | None) -> Config:
    if not isinstance(config, Config | None):
        raise HarnessError(f"expected a Config, not {type(config).__name__}")
    return config or Config()
