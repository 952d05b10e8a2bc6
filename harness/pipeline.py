"""Running the stages in order, and saving what they made."""

import functools
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

import attrs

from harness import artifacts as folders
from harness import jcs
from harness.comparison import compare_records, load
from harness.config import Config
from harness.errors import HarnessError, StageError
from harness.files import prepare_to_write, write_files
from harness.formats import batches, golden
from harness.formats.bundle import config_digest
from harness.formats.record import STAGES
from harness.formats.report import Code
from harness.identity import platform_name, self_hash
from harness.job import Job
from harness.network.packed import PackedLayer
from harness.network.plain import Layer
from harness.results import Result, StageResult, record_of
from harness.stages import data, deploy, inference, monitor, quant, training, verify
from harness.stages.work import Work
from unitsentinel.base.memory import collector_paused

Progress: TypeAlias = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done, and how much there is."""

_MODULES = (data, training, quant, deploy, inference, monitor, verify)


def run(config: Config, progress: Progress, kernels: type[Layer] = PackedLayer) -> Result:
    """Everything that can be refused is refused before the first stage starts."""
    reference = None if config.golden is None else load(config.golden)
    job = Job(config)
    config_hash = config_digest(job.to_bytes()).hex()
    _prepare_outputs(config)
    result = Result(
        config=config,
        platform=platform_name(),
        timestamp=time.time_ns() // 10**9,
        config_hash=config_hash,
        harness_hash=self_hash().hex(),
        stages=_run_stages(job, progress, kernels),
    )
    if reference is not None:
        comparison = compare_records(reference, record_of(result), (None, result.artifacts))
        result = attrs.evolve(result, comparison=comparison)
    _save(result)
    return result


@collector_paused()
def run_stage(name: str, job: Job, work: Work) -> StageResult:
    start, message = time.perf_counter_ns(), None
    try:
        _MODULES[STAGES.index(name)].run(work, job)
    except StageError as error:
        message = str(error)
    return StageResult(
        name=name,
        result=Code.OK if message is None else Code.CH_ERR_STAGE,
        hash=work.commitment.hex(),
        tests_run=work.tests_run,
        tests_passed=work.tests_passed,
        duration_us=(time.perf_counter_ns() - start) // 1000,
        message=message,
        artifacts=work.artifacts,
        summary=work.summary,
    )


def _run_stages(job: Job, progress: Progress, kernels: type[Layer]) -> tuple[StageResult, ...]:
    """Each stage needs all those before it, so the first failure skips the rest."""
    done: list[StageResult] = []
    made: dict[str, bytes] = {}
    for name in STAGES:
        if failed := [stage.name for stage in done if not stage]:
            message = f"skipped, as the {failed[0]} stage failed"
            done.append(StageResult(name=name, result=Code.CH_ERR_SKIPPED, message=message))
            continue
        progress(name, 0, 1)
        done.append(run_stage(name, job, Work(made, kernels, functools.partial(progress, name))))
        made = {**made, **done[-1].artifacts}
    return (*done[:-1], _held_to_claims(done, made))


def _held_to_claims(stages: list[StageResult], made: Mapping[str, bytes]) -> StageResult:
    """The verify stage sees only artifacts. What it finds must be what the others claimed."""
    *earlier, last = stages
    found = jcs.loads(made[verify.NAME])["commitments"] if last else {}
    if wrong := [it.name for it in earlier if found.get(it.name, it.hash) != it.hash]:
        message = f"the {wrong[0]} stage claimed another commitment than its artifacts have"
        return attrs.evolve(last, result=Code.CH_ERR_STAGE, message=message)
    return last


def golden_path(output: Path) -> Path:
    return Path(f"{output}.golden")


def _prepare_outputs(config: Config) -> None:
    outputs = [config.artifacts / name for name in folders.NAMES] if config.artifacts else []
    if config.output:
        outputs += [config.output, *[golden_path(config.output)] * config.generate_golden]
    roles = ("data", "units", "model", "policy", "golden")
    inputs = {f"the {role}": getattr(config, role) for role in roles}
    taken = {path.resolve(): role for role, path in inputs.items() if path}
    if config.golden and config.golden.is_dir():
        taken |= {(config.golden / it).resolve(): "part of the golden" for it in folders.NAMES}
    for path in outputs:
        prepare_to_write(path)
        if path.resolve() in taken:
            raise HarnessError(f"{path}: cannot write: it is also {taken[path.resolve()]}")
        taken[path.resolve()] = "an artifact"
    if config.artifacts:
        _refuse_strangers(config.artifacts)


def _refuse_strangers(folder: Path) -> None:
    """Every run saves its batches. Without them, a file with an artifact's name is the user's."""
    present = [name for name in folders.NAMES if (folder / name).exists()]
    if present and batches.NAME not in present:
        raise HarnessError(
            f"{folder / present[0]}: cannot write: it exists, and is not from an earlier run; "
            "move it, or save the artifacts in another folder"
        )


def _save(result: Result) -> None:
    config, made = result.config, result.artifacts
    files: dict[Path, bytes | None] = {}
    if config.artifacts:
        files |= {config.artifacts / name: made.get(name) for name in folders.NAMES}
    if config.output:
        files[config.output] = json.dumps(result.to_dict(), indent=2).encode() + b"\n"
        if config.generate_golden and result.all_passed:
            files[golden_path(config.output)] = golden.encode(record_of(result))
    write_files(files)
