"""A folder of artifacts, and its audit."""

from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from harness import folders
from harness.config import PathLike, as_path
from harness.errors import HaltError, HarnessError
from harness.formats import batches, bundle, graph, imported, ledger, predictions, steps
from harness.formats.record import STAGES
from harness.formats.weights import Format
from harness.stages import monitor, quant
from harness.stages import verify as verify_stage
from harness.stages.work import Work
from unitsentinel.base.files import attempt, read_file_or_pipe
from unitsentinel.report.terminal import as_text

MAX_BYTES = 2**30

_BY_STAGE = (
    (batches.NAME,),
    (steps.NAME, imported.NAME, graph.NAME, Format.Q24.file, Format.F32.file),
    (Format.Q16.file, quant.NAME),
    (bundle.NAME,),
    (predictions.NAME,),
    (monitor.POLICY, ledger.NAME),
    (verify_stage.NAME,),
)
NAMES = tuple(name for names in _BY_STAGE for name in names)


@attrs.frozen(kw_only=True, repr=False)
class Audit:
    """Whether saved artifacts bear out their commitments. It is true only if all do."""

    commitments: dict[str, str]
    """Those of the stages that passed."""
    failed_stage: str | None
    message: str
    left_out: str | None = None
    """What a quick audit did not check."""

    def __bool__(self) -> bool:
        return self.failed_stage is None

    def __repr__(self) -> str:
        lines = [f"{name:<10} {digest}" for name, digest in self.commitments.items()]
        verdict = "NO" if not self else "IN PART" if self.left_out else "YES"
        lines.append(f"Verified: {verdict}, {self.message}")
        return as_text([*lines, *([f"Left out: {self.left_out}"] if self.left_out else [])])


def present_in(folder: Path) -> dict[str, bytes]:
    with attempt("read", folder, HarnessError):
        folder = folders.current(folder)
        present = [name for name in NAMES if (folder / name).is_file()]
    return {name: read_file_or_pipe(folder / name, MAX_BYTES, HarnessError) for name in present}


def read_folder(folder: Path) -> dict[str, bytes]:
    if not (files := present_in(folder)):
        raise HarnessError(f"{folder}: not a folder of artifacts")
    return files


def verify(
    artifacts: PathLike | Mapping[str, bytes],
    *,
    quick: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> Audit:
    """Audit a folder of artifacts, or a result's, up to the first stage that fails.

    This trains the model again, which takes as long as it first did. A `quick` audit does not.
    """
    files = artifacts if isinstance(artifacts, Mapping) else read_folder(as_path(artifacts))
    work = Work(files, trusts_log=quick)
    if progress:
        work.progress = lambda done, total: progress(STAGES[1], done, total)
    digests, error = _audit(work)
    commitments = {name: it.hex() for name, it in zip(STAGES, digests, strict=False)}
    if error:
        failed = STAGES[len(digests)]
        message = f"the {failed} stage fails: {error}"
        return Audit(commitments=commitments, failed_stage=failed, message=message)
    message, left_out = "every commitment and binding follows from the artifacts", None
    if quick and steps.NAME in files:
        left_out = "training again, so the weights may not be those that the logged steps give"
    return Audit(commitments=commitments, failed_stage=None, message=message, left_out=left_out)


def _audit(work: Work) -> tuple[list[bytes], HarnessError | None]:
    """Return the commitments of the stages that pass, and the fault of the next."""
    commitments: list[bytes] = []
    try:
        for commitment in verify_stage.recompute(work):
            commitments.append(commitment)
        verify_stage.conclude(work, commitments)
        verify_stage.require_stored(work, work)
    except HarnessError as error:
        return commitments, error
    return [*commitments, work.commitment], None


def require_replaceable(folder: Path, files: Mapping[str, bytes]) -> None:
    """Refuse a folder unless its `files` are just as some run left them, whole or stopped."""
    if files and batches.NAME not in files:
        raise HarnessError(
            f"{folder / next(iter(files))}: cannot write: it exists, and is not from an earlier "
            "run; move it, or save the artifacts in another folder"
        )
    found, error = _audit(Work(files, trusts_log=True))
    unconfirmed = _BY_STAGE[len(found) + isinstance(error, HaltError) :]
    if any(name in files for names in unconfirmed for name in names):
        raise HarnessError(
            f"{folder}: cannot write: a file has changed since an earlier run saved it ({error}); "
            "move that folder away, or save the artifacts in another"
        )
