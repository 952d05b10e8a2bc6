"""Writing the three files of an export, and never over a file that someone has edited."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from harness.config import Name, PathLike, as_path
from harness.data.frames import Data
from harness.data.sensors import Raw
from harness.errors import HarnessError
from harness.export import counts
from harness.export.design import Design, Footprint
from harness.export.header import header
from harness.export.monitor import Monitor
from harness.export.selftest import BEHAVIOUR_NAME, behaviour_hash, selftest
from harness.export.templates import BANNER, DEFAULT_PREFIX, Templates
from harness.formats import predictions
from harness.hashing import digest
from harness.predicting import Model
from harness.rows import Rows, read_rows
from unitsentinel.base.errors import quote
from unitsentinel.base.files import prepare_to_write, read_file_or_pipe, replace_files

MAX_CELLS = 2_000_000

_SEAL = b"/* SHA-256 of the above: "
_NO_POLICY = (
    "the bundle was made with a policy that it does not hold, so the C has no monitor; "
    "give that policy as --policy"
)


@attrs.frozen
class Export:
    folder: Path
    files: tuple[str, str, str]
    sha256: str
    """What the self-test must print first, as `predict` does."""
    behaviour: str | None
    """What it must print next, if the C has a monitor. It covers all that decides an answer."""
    sensors: Sequence[counts.Counts]
    footprint: Footprint
    warnings: tuple[str, ...]
    """What was assumed about the rows, and how many get no answer."""
    omissions: tuple[str, ...]
    """What the C does not take from the policy."""

    def lines(self) -> list[str]:
        return [
            *(f"warning: {it}" for it in (*self.warnings, *self.omissions)),
            "Wrote {}, {} and {} in {}".format(*self.files, self.folder),
            *self.footprint.lines(),
            *counts.lines(self.sensors),
            f"SHA-256: {self.sha256}",
            *([f"{BEHAVIOUR_NAME}: {self.behaviour}"] if self.behaviour else ()),
        ]


def export(
    model: Model,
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
) -> Export:
    if accept not in (None, counts.CHECK):
        raise HarnessError(f"an export's accept takes {counts.CHECK}, not {quote(str(accept))}")
    deployed, templates, target = model.deployed, Templates(prefix), as_path(folder)
    rows = read_rows(deployed, data, units, columns, assume_units, raw)
    if (cells := len(rows.numbers) * len(deployed.interface.columns)) > MAX_CELLS:
        raise HarnessError(
            f"{cells:,} values for the self-test: over the limit of {MAX_CELLS:,}; give fewer rows"
        )
    has_policy = policy is not None or model.holds_policy
    monitor = Monitor(model.limits(policy)) if has_policy or rows.sensors else None
    omissions = tuple(monitor.omissions()) if monitor else (_NO_POLICY,)
    design = Design(deployed, templates, monitor, rows.sensors)
    sensors = counts.of_sensors(deployed, rows)
    expected = list(map(deployed.predict, rows.standardised))
    refused = sum(map(bool, monitor.verdicts(rows.standardised, expected))) if monitor else 0
    doubts = list(counts.doubts(sensors, is_all_refused=refused == len(expected)))
    if doubts and not accept:
        raise HarnessError(str(doubts[0]))
    texts = header(design, omissions), design.source, selftest(design, rows, expected)
    _write({target / name: it for name, it in zip(templates.file_names, texts, strict=True)})
    return Export(
        folder=target,
        files=templates.file_names,
        sha256=predictions.commitment(expected).hex(),
        behaviour=behaviour_hash(design, monitor, rows, expected).hex() if monitor else None,
        sensors=sensors,
        footprint=design.footprint,
        warnings=(
            *(f"accepted: {it.finding}" for it in doubts),
            *rows.warnings,
            *_unanswered(refused, rows),
        ),
        omissions=omissions,
    )


def _unanswered(count: int, rows: Rows) -> Iterator[str]:
    """A self-test passes even if it answers no row, as when a sensor's gain is wrong."""
    if count:
        suspect = "--raw" if rows.sensors else "the units"
        yield (
            f"the C gives no answer for {count:,} of these {len(rows.numbers):,} rows; "
            f"`predict` says why. Unless they are meant to be wild, check {suspect}"
        )


def _write(texts: Mapping[Path, str]) -> None:
    for path in texts:
        prepare_to_write(path, HarnessError)
        if path.exists() and (
            fault := _reason_to_keep(read_file_or_pipe(path, 2**31, HarnessError))
        ):
            raise HarnessError(
                f"{path}: cannot write: it exists, and {fault}; move it, or use another folder"
            )
    replace_files({path: _sealed(text.encode()) for path, text in texts.items()}, HarnessError)


def _sealed(source: bytes) -> bytes:
    """Add a last line by which a later export can tell that nobody has edited the file."""
    return source + _SEAL + digest("", source).hex().encode() + b" */\n"


def _reason_to_keep(content: bytes) -> str | None:
    if not content.startswith(f"/* {BANNER[:39]}".encode()):
        return "is not from an earlier export"
    content = content.replace(b"\r\n", b"\n")
    source, seal, _ = content.rpartition(_SEAL)
    return "has been edited since its export" if seal and _sealed(source) != content else None
