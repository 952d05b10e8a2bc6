"""A folder of artifacts, and its audit."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from harness.config import PathLike, as_path
from harness.errors import HarnessError
from harness.files import read_bytes
from harness.formats import batches, bundle, imported, ledger, predictions, steps
from harness.formats.record import STAGES
from harness.formats.weights import Format
from harness.stages import monitor, quant
from harness.stages import verify as verify_stage
from harness.stages.work import Work
from unitsentinel.report.terminal import as_text

MAX_BYTES = 2**30
NAMES = (
    batches.NAME,
    steps.NAME,
    imported.NAME,
    *(it.file for it in Format),
    quant.NAME,
    bundle.NAME,
    predictions.NAME,
    monitor.POLICY,
    ledger.NAME,
    verify_stage.NAME,
)


@attrs.frozen(kw_only=True, repr=False)
class Audit:
    """Whether saved artifacts bear out their commitments. It is true only if all do."""

    commitments: dict[str, str]
    """Those of the stages that passed."""
    failed_stage: str | None
    message: str

    def __bool__(self) -> bool:
        return self.failed_stage is None

    def __repr__(self) -> str:
        lines = [f"{name:<10} {digest}" for name, digest in self.commitments.items()]
        return as_text([*lines, f"Verified: {'YES' if self else 'NO'}, {self.message}"])


def read_folder(folder: Path) -> dict[str, bytes]:
    try:
        present = [name for name in NAMES if (folder / name).is_file()]
    except OSError as error:
        raise HarnessError(f"{folder}: cannot read: {error.strerror}") from None
    if not present:
        raise HarnessError(f"{folder}: not a folder of artifacts")
    return {name: read_bytes(folder / name, MAX_BYTES) for name in present}


def verify(artifacts: PathLike | Mapping[str, bytes]) -> Audit:
    """Audit a folder of artifacts, or a result's, up to the first stage that fails."""
    work = Work(artifacts if isinstance(artifacts, Mapping) else read_folder(as_path(artifacts)))
    found: list[bytes] = []
    failed, message = None, "every commitment and binding follows from the artifacts"
    try:
        for commitment in verify_stage.recompute(work):
            found.append(commitment)
        verify_stage.conclude(work, found)
        verify_stage.require_stored(work, work)
        found.append(work.commitment)
    except HarnessError as error:
        failed = STAGES[len(found)]
        message = f"the {failed} stage fails: {error}"
    commitments = {name: it.hex() for name, it in zip(STAGES, found, strict=False)}
    return Audit(commitments=commitments, failed_stage=failed, message=message)
