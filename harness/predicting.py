"""Running a bundle on new rows."""

import contextlib
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from harness.artifacts import MAX_BYTES
from harness.columns import Interface, Series
from harness.errors import HarnessError, StageError
from harness.files import read_bytes
from harness.fixed.exact import Line, decimal_text
from harness.formats import bundle, predictions
from harness.formats.predictions import Prediction
from harness.inputs import policy as policies
from harness.inputs.headings import listed, read_units_document
from harness.inputs.policy import Policy
from harness.inputs.sheet import read_sheet
from harness.inputs.table import read_pixels
from harness.network.model import predicted_class
from harness.network.packed import PackedLayer
from harness.results import monitor_line
from harness.stages.data import NORMALISED
from harness.stages.deployed import Deployed
from harness.stages.watcher import Watcher, in_force
from unitsentinel.report.terminal import as_text

SCHEMA = "harness.predictions/v1"

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FORMULA = re.compile(r"(?!-?[0-9]+(\.[0-9]+)?$)[=+\-@]")


@attrs.frozen(kw_only=True, repr=False)
class Predictions:
    """One for each row, in order. If the policy halts there are none, and this is false."""

    sha256: str | None
    values: tuple[float | int | str, ...]
    """Numbers in `unit`, or classes. Those are integers if the model's all are."""
    label: str
    unit: str | None
    violations: Mapping[str, int]
    first_violations: Mapping[str, str]
    """The first of each kind in words, whatever the policy does about it."""
    drift_windows: int
    """How many were checked. Those that drifted are among the violations."""
    warnings: tuple[str, ...]
    halt: str | None
    _texts: Sequence[str]

    def __bool__(self) -> bool:
        return self.halt is None

    def __repr__(self) -> str:
        return as_text([f"{len(self.values):,} predictions of {self._heading}", *self.notes()])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "schema": SCHEMA,
            "sha256": self.sha256,
            "label": self.label,
            "unit": self.unit,
            "predictions": list(self.values),
            "violations": dict(self.violations),
            "first_violations": dict(self.first_violations),
            "drift_windows": self.drift_windows,
            "warnings": list(self.warnings),
            "halt": self.halt,
        }

    def to_csv(self) -> str:
        """One column. Text that a spreadsheet would take for a formula gets an apostrophe."""
        cells = ("'" * bool(_FORMULA.match(it)) + it for it in (self._heading, *self._texts))
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(zip(cells))
        return text.getvalue()

    def notes(self) -> Iterator[str]:
        yield from (f"warning: {text}" for text in self.warnings)
        yield monitor_line({"violations": self.violations, "drift_windows": self.drift_windows})
        yield from (f"  first {text}" for text in self.first_violations.values())
        yield f"SHA-256: {self.sha256}" if self else f"The policy halts: {self.halt}"

    @property
    def _heading(self) -> str:
        return f"{self.label} [{self.unit}]" if self.unit else self.label


@attrs.frozen(repr=False)
class Rows:
    """A file's rows for one bundle."""

    standardised: Sequence[Sequence[int]]
    """Not yet saturated."""
    places: Sequence[str]
    series: Sequence[Series]
    """The columns, in the bundle's order and units."""
    warnings: tuple[str, ...] = ()


@contextlib.contextmanager
def loaded(path: Path) -> Iterator[Deployed]:
    """A bundle, or the one in a folder of artifacts. A fault in it gets its path."""
    with contextlib.suppress(OSError):
        path = path / bundle.NAME if path.is_dir() else path
    data = read_bytes(path, MAX_BYTES)
    try:
        yield Deployed(data, PackedLayer)
    except StageError as error:
        raise HarnessError(f"{path}: {str(error).removeprefix(f'{bundle.NAME}: ')}") from None


def read_rows(deployed: Deployed, data: Path, units: Path | None) -> Rows:
    if deployed.interface is None:
        if units:
            raise HarnessError(f"{units}: the bundle is for pixels, which have no units")
        pixels = read_pixels(data, deployed.model.sizes[0])
        rows = [list(map(NORMALISED.__getitem__, it)) for it in pixels]
        series = [Series(it, Line()) for it in zip(*pixels, strict=True)]
        return Rows(rows, [f"sample {at}" for at in range(len(rows))], series)
    columns = deployed.interface.inputs
    sheet = read_sheet(data, [it.name for it in columns])
    if units:
        sheet.declare(read_units_document(units), units, spare=deployed.interface.label.name)
    pairs = [(sheet.find(it.name), it) for it in columns]
    series = sheet.series(pairs)
    raw = (column.standardised(it) for column, it in zip(columns, series, strict=True))
    bare = [it.heading for heading, it in pairs if it.has_unit and not sheet.unit(heading)]
    warnings = (f"{data} gives no unit, so the bundle's is assumed: {listed(bare)}",) * bool(bare)
    return Rows(list(zip(*raw, strict=True)), [f"row {it}" for it in sheet.rows], series, warnings)


def answers(interface: Interface | None, found: Sequence[Prediction]) -> list[int]:
    """Each one's class, or its value as a multiple of the label's power of ten."""
    if interface is None or interface.classes:
        return [predicted_class(it.outputs) for it in found]
    return interface.label.to_digits.nearest(it.outputs[0] for it in found)


def predict(deployed: Deployed, rows: Rows, policy: Path | None) -> Predictions:
    watcher = Watcher(deployed, in_force(_policy(deployed, policy), deployed), rows.places)
    found = []
    for row in rows.standardised:
        found.append(deployed.predict(row))
        watcher.observe(row, found[-1])
        if watcher.halt:
            found.clear()
            break
    interface, numbers = deployed.interface, answers(deployed.interface, found)
    values: list[float | int | str]
    if interface and not interface.classes:
        exponent = interface.label.exponent
        texts = [decimal_text(it, exponent) for it in numbers]
        values = list(map(float, texts))
    else:
        classes = interface.classes if interface else [*map(str, range(deployed.model.sizes[-1]))]
        texts = [classes[it] for it in numbers]
        values = list(map(int if all(map(_WHOLE.fullmatch, classes)) else str, texts))
    return Predictions(
        sha256=predictions.commitment(found).hex() if found else None,
        values=tuple(values),
        label=interface.label.name if interface else "label",
        unit=interface.label.unit.text if interface and interface.label.unit else None,
        violations=dict(watcher.violations),
        first_violations=watcher.explained,
        drift_windows=watcher.windows,
        warnings=(*rows.warnings, *watcher.summary["warnings"]),
        halt=watcher.halt,
        texts=texts,
    )


def _policy(deployed: Deployed, path: Path | None) -> Policy:
    """The file's, or else the one that the bundle was made with."""
    if path:
        return policies.read_policy(path, deployed.interface)
    document = deployed.bundle.document("manifest").get("policy", {})
    try:
        policy = policies.from_document(document, deployed.interface)
    except HarnessError as error:
        raise StageError(f"policy: {error}") from None
    if policies.sha256(policy).hex() != deployed.bundle.document("config").get("policy"):
        raise StageError("it was made with a policy that it does not hold, so give the policy")
    return policy
