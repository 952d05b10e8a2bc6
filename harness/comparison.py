"""Whether runs are bit-identical, and if not, where they first part."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import attrs

from harness.artifacts import read_folder, verify
from harness.config import PathLike, as_path
from harness.divergence import Artifacts, trace
from harness.errors import HarnessError, about
from harness.formats import bundle, golden, report
from harness.formats.bundle import Bundle, config_digest
from harness.formats.record import STAGES, Record
from unitsentinel.base.files import read_file_or_pipe
from unitsentinel.report.terminal import as_text

MAX_BYTES = 2**20


@attrs.frozen
class Mismatch:
    """A stage whose commitments differ, or are None because it failed or was skipped."""

    stage: str
    expected: str | None
    actual: str | None

    @property
    def first_diff_byte(self) -> int | None:
        if self.expected is None or self.actual is None:
            return None
        pairs = zip(self.expected, self.actual, strict=True)
        return next(at for at, (a, b) in enumerate(pairs) if a != b) // 2


@attrs.frozen(kw_only=True, repr=False)
class Comparison:
    """One run against a reference. It is true only if all seven commitments exist and agree."""

    reference: Record
    other: Record
    mismatches: tuple[Mismatch, ...]
    trace: str | None
    """The first batch, step, prediction or field that differs, if both runs have artifacts."""

    def __bool__(self) -> bool:
        return not self.mismatches

    @property
    def config_differs(self) -> bool:
        return _differ(self.reference.config_hash, self.other.config_hash)

    def __repr__(self) -> str:
        return as_text([*self.lines(), verdict(bool(self))])

    def lines(self) -> Iterator[str]:
        a, b = self.reference, self.other
        yield f"{b.name} ({b.platform}) against {a.name} ({a.platform}):"
        if self.mismatches and self.config_differs:
            yield "  first cause: the config hash differs, so the data, policy or settings do"
            yield f"    expected {a.config_hash}"
            yield f"    actual   {b.config_hash}"
        wrong = {it.stage: it for it in self.mismatches}
        for stage in STAGES:
            yield f"  {stage:<10} {_status(wrong.get(stage))}"
        if self.mismatches:
            first = self.mismatches[0]
            yield f"  first divergence: {first.stage}" + (f": {self.trace}" if self.trace else "")
            yield f"    expected {first.expected or 'no commitment'}"
            yield f"    actual   {first.actual or 'no commitment'}"
            if (a.config_hash is None) != (b.config_hash is None):
                yield "  note: one has no config hash; the C tool's commitments never match these"
        if _differ(a.harness_hash, b.harness_hash):
            yield "  note: they come from different versions of the harness"


def verdict(identical: bool) -> str:
    return f"Bit-identical: {'YES' if identical else 'NO'}"


def _differ(a: str | None, b: str | None) -> bool:
    return None not in (a, b) and a != b


def _status(mismatch: Mismatch | None) -> str:
    if mismatch is None:
        return "MATCH"
    byte = mismatch.first_diff_byte
    return "MISMATCH " + ("(failed or skipped)" if byte is None else f"from byte {byte}")


def compare_records(
    reference: Record, other: Record, held: tuple[Artifacts | None, Artifacts | None]
) -> Comparison:
    """`held` has the artifacts of either run that are in memory."""
    pairs = ((it, reference.commitments[it], other.commitments[it]) for it in STAGES)
    mismatches = tuple(Mismatch(stage, a, b) for stage, a, b in pairs if a is None or a != b)
    divergence = None
    if mismatches:
        stage, runs = mismatches[0].stage, zip((reference, other), held, strict=True)
        divergence = trace(stage, [(it or _saved(run), run.commitments[stage]) for run, it in runs])
    return Comparison(reference=reference, other=other, mismatches=mismatches, trace=divergence)


def _saved(record: Record) -> Artifacts:
    with contextlib.suppress(HarnessError):
        return read_folder(record.artifacts) if record.artifacts else {}
    return {}


def load(path: PathLike) -> Record:
    """Read a golden file or a report, ours or the C tool's, or audit a folder of artifacts."""
    path = as_path(path)
    with contextlib.suppress(OSError):
        if path.is_dir():
            return _audited(path)
    data = read_file_or_pipe(path, MAX_BYTES, HarnessError)
    with about(path):
        if data.startswith(golden.MAGIC):
            return attrs.evolve(golden.decode(data, str(path)), artifacts=_artifacts_beside(path))
        return report.decode(data, path)


def _artifacts_beside(path: Path) -> Path | None:
    """A golden names no artifacts, but the report that was written with it may."""
    beside = path.with_suffix("")
    with contextlib.suppress(HarnessError, OSError):
        if path.suffix == ".golden" and beside.is_file():
            return report.decode(
                read_file_or_pipe(beside, MAX_BYTES, HarnessError), beside
            ).artifacts
    return None


def _audited(folder: Path) -> Record:
    """This does not train again, so that a machine that trains otherwise can be compared."""
    artifacts = read_folder(folder)
    if not (audit := verify(artifacts, quick=True)):
        raise HarnessError(f"{folder}: {audit.message}")
    return Record(
        name=str(folder),
        platform="artifacts",
        timestamp=None,
        config_hash=config_digest(Bundle.from_bytes(artifacts[bundle.NAME]).config).hex(),
        harness_hash=None,
        commitments=dict(audit.commitments),
        artifacts=folder,
    )
