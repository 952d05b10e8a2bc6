"""The public functions that join several layers."""

import warnings
from collections.abc import Iterable, Mapping

from harness import pipeline, predicting
from harness.answers import Predictions
from harness.artifacts import read_folder
from harness.comparison import Comparison, compare_records
from harness.comparison import load as load_record
from harness.config import Config, Name, PathLike, as_path
from harness.data.frames import Data
from harness.data.sensors import Raw
from harness.errors import HarnessError
from harness.export import sources
from harness.export.templates import DEFAULT_PREFIX
from harness.formats.record import STAGES
from harness.job import Job
from harness.predicting import Bundled, Model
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
    a, b = (
        record_of(it) if isinstance(it, Result) else load_record(it) for it in (reference, other)
    )
    x, y = (it.artifacts if isinstance(it, Result) else None for it in (reference, other))
    return compare_records(a, b, (x, y))


def load(bundle: Bundled) -> Model:
    """Load a bundle once, to predict with it many times.

    The bundle is a `Result`, a `model.bundle`, its folder, or its bytes.
    """
    return predicting.load(bundle)


def predict(
    bundle: Bundled,
    data: PathLike | Data,
    *,
    units: PathLike | Mapping[str, object] | None = None,
    policy: PathLike | Mapping[str, object] | None = None,
    columns: Iterable[Name] = (),
    assume_units: bool = False,
    raw: Raw | None = None,
) -> Predictions:
    """Load a bundle, and run it on some rows as `Model.predict` does."""
    return load(bundle).predict(
        data, units=units, policy=policy, columns=columns, assume_units=assume_units, raw=raw
    )


def export_c(
    bundle: Bundled,
    data: PathLike | Data,
    folder: PathLike,
    *,
    units: PathLike | Mapping[str, object] | None = None,
    policy: PathLike | Mapping[str, object] | None = None,
    columns: Iterable[Name] = (),
    assume_units: bool = False,
    raw: Raw | None = None,
    prefix: str = DEFAULT_PREFIX,
    accept: str | None = None,
) -> str:
    """Write a bundle as C99, with a self-test on some rows. Return the first hash it prints.

    The rows and the policy are read as `predict` reads them. Each warning that the command
    would print is issued as a `UserWarning`. A gain in `raw` that is plainly wrong raises,
    unless `accept` is "gain".
    """
    export = sources.export(
        load(bundle),
        data,
        folder,
        units=units,
        policy=policy,
        columns=columns,
        assume_units=assume_units,
        raw=raw,
        prefix=prefix,
        accept=accept,
    )
    for warning in (*export.warnings, *export.omissions):
        warnings.warn(warning, stacklevel=2)
    return export.sha256


def _checked(config: Config | None) -> Config:
    if not isinstance(config, Config | None):
        raise HarnessError(f"expected a Config, not {type(config).__name__}")
    return config or Config()
