"""Running the stages in order, and saving what they made."""

import functools
import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

import attrs

from harness import jcs, requirements, trials
from harness.comparison import compare_records, load
from harness.config import Config
from harness.data.units import first_edition
from harness.deployed import Deployed
from harness.errors import StageError
from harness.formats import bundle
from harness.formats.record import STAGES, Record
from harness.formats.report import Code
from harness.identity import platform_name, self_hash
from harness.job import Job
from harness.outputs import Outputs
from harness.results import Result, StageResult, record_of, summary_of
from harness.stages import data, deploy, inference, monitor, quant, training, verify
from harness.stages.work import Work
from unitsentinel.base.memory import collector_paused

Progress: TypeAlias = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done, and how much there is."""

_MODULES = (data, training, quant, deploy, inference, monitor, verify)


def run(
    config: Config,
    progress: Progress,
    *,
    is_plain: bool = False,
    signed_off: str | None = None,
) -> Result:
    """Everything that can be refused is refused before any file is written.

    `signed_off` is the config hash of a golden that the caller will compare with itself.
    """
    reference = None if config.golden is None else load(config.golden)
    signed_off = reference.config_hash if reference else signed_off
    job = Job(config, signed_off)
    if signed_off and not job.is_signed_off:
        # The first release read some headers differently, and kept every dense chain as one.
        with first_edition():
            if (as_first_read := Job(config, signed_off, keeps_chain=True)).is_signed_off:
                return _run(as_first_read, reference, progress, is_plain)
    return _run(job, reference, progress, is_plain)


def _run(job: Job, reference: Record | None, progress: Progress, is_plain: bool) -> Result:
    config, config_hash = job.config, job.config_hash
    outputs = Outputs(config)
    timestamp = time.time_ns() // 10**9
    stages = _run_stages(job, progress, is_plain)
    summary = summary_of(stages)
    job.settle(requirements.precision_doubts(summary))
    if config.model is not None and all(stages):
        deployed = Deployed(stages[STAGES.index("deploy")].artifacts[bundle.NAME])
        job.settle(trials.of_classes(job.dataset, stages[STAGES.index("inference")].scored))
        job.settle(trials.of_columns(job.dataset, deployed))
    # A poor score comes last, since the trials may name its cause.
    job.settle(requirements.score_doubts(summary))
    result = Result(
        config=config,
        platform=platform_name(),
        timestamp=timestamp,
        config_hash=config_hash,
        harness_hash=self_hash().hex(),
        stages=stages,
        accepted=tuple(job.accepted),
        shortfalls=tuple(requirements.shortfalls(summary, config)),
    )
    if reference is not None:
        comparison = compare_records(reference, record_of(result), (None, result.artifacts))
        result = attrs.evolve(result, comparison=comparison)
    return outputs.save(result)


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
        scored=work.scored,
    )


def _run_stages(job: Job, progress: Progress, is_plain: bool) -> tuple[StageResult, ...]:
    """Each stage needs all those before it, so the first failure skips the rest."""
    done: list[StageResult] = []
    artifacts: dict[str, bytes] = {}
    memory: dict[object, object] = {}
    for name in STAGES:
        if failed := [stage.name for stage in done if not stage]:
            message = f"skipped, as the {failed[0]} stage failed"
            done.append(StageResult(name=name, result=Code.CH_ERR_SKIPPED, message=message))
            continue
        progress(name, 0, 1)
        work = Work(
            artifacts, is_plain, functools.partial(progress, name), trusts_log=True, memory=memory
        )
        done.append(run_stage(name, job, work))
        artifacts = {**artifacts, **done[-1].artifacts}
    return (*done[:-1], _held_to_claims(done, artifacts))


def _held_to_claims(stages: list[StageResult], artifacts: Mapping[str, bytes]) -> StageResult:
    """The verify stage sees only artifacts. What it finds must be what the others claimed."""
    *earlier, last = stages
    if not last:
        return last
    recomputed = jcs.as_object(jcs.as_object(jcs.loads(artifacts[verify.NAME]))["commitments"])
    if wrong := [it.name for it in earlier if recomputed.get(it.name, it.hash) != it.hash]:
        message = f"the {wrong[0]} stage claimed another commitment than its artifacts have"
        return attrs.evolve(last, result=Code.CH_ERR_STAGE, message=message)
    return last
