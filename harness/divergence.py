"""The first place at which two runs' artifacts differ."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias, TypeVar

from harness import jcs
from harness.errors import HarnessError
from harness.fixed.q16 import names, to_text
from harness.formats import batches, bundle, ledger, predictions, steps
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle, certificate_digest
from harness.formats.steps import Log
from harness.stages import quant

Artifacts: TypeAlias = Mapping[str, bytes]

_T = TypeVar("_T")


def trace(stage: str, runs: Iterable[tuple[Artifacts, str | None]]) -> str | None:
    """Describe the first difference in a stage, given each run's artifacts and commitment.

    Return None if an artifact is missing or damaged, or does not have that commitment.
    """
    if stage not in _TRACERS:
        return None
    name, commitment_of, describe = _TRACERS[stage]
    try:
        files = [saved[name] for saved, claimed in runs if commitment_of(saved[name]) == claimed]
        return describe(*files) if len(files) == 2 else None
    except (KeyError, HarnessError):
        return None


def _first(a: Iterable[_T], b: Iterable[_T]) -> tuple[int, _T | None, _T | None] | None:
    """Return the first index at which two items differ, and both. One past the end is None."""
    pairs = enumerate(itertools.zip_longest(a, b))
    return next(((at, x, y) for at, (x, y) in pairs if x != y), None)


def _fields(a: object, b: object) -> str:
    if isinstance(a, list) and isinstance(b, list) and (difference := _first(a, b)):
        return f"item {difference[0]}: {_fields(*difference[1:])}"
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return f"{jcs.show(a)} against {jcs.show(b)}"
    key = next((key for key in {**a, **b} if a.get(key) != b.get(key)), None)
    return f"{key}: {_fields(a.get(key), b.get(key))}"


def _data(*files: bytes) -> str | None:
    runs = list(map(Batches.from_bytes, files))
    if runs[0].interface != runs[1].interface:
        return f"the columns: {_fields(*(it.interface.to_document() for it in runs))}"
    if not (difference := _first(*(it.all for it in runs))):
        return None
    at, a, b = difference
    if a is None or b is None:
        return f"batch {at} is in one run only"
    shapes = [
        f"{len(it.labels)} {'held-out' if it.held_out else 'training'} samples of {it.width} values"
        for it in (a, b)
    ]
    if shapes[0] != shapes[1]:
        return f"batch {at} has {shapes[0]}, against {shapes[1]}"
    samples = zip(a.labels, b.labels, a.rows(), b.rows(), strict=True)
    for sample, (label, other_label, row, other_row) in enumerate(samples):
        if label != other_label:
            return f"batch {at}, sample {sample}: label {label} against {other_label}"
        if values := _values(row, other_row):
            return f"batch {at}, sample {sample}, input {values}"
    return None


def _values(a: Iterable[int], b: Iterable[int]) -> str | None:
    """Describe the first of two rows' Q16.16 values that differ."""
    pairs = enumerate(zip(a, b, strict=True))
    return next(
        (f"{at}: {to_text(x)} against {to_text(y)}" for at, (x, y) in pairs if x != y), None
    )


def _training(*files: bytes) -> str | None:
    a, b = map(Log.from_bytes, files)
    if a.initial_state != b.initial_state:
        return "the initial weights differ"
    if not (difference := _first(a.steps, b.steps)):
        return None
    at, x, y = difference
    step = (a if x else b).steps[at]
    place = f"training step {at} (epoch {step.epoch}, batch {step.batch})"
    return f"{place} gives other weights" if x and y else f"{place} is in one run only"


def _deploy(*files: bytes) -> str:
    a, b = map(Bundle.from_bytes, files)
    for section in ("config", "certificate", "manifest"):
        if getattr(a, section) != getattr(b, section):
            return f"the bundle's {section}: {_fields(a.document(section), b.document(section))}"
    return "the bundle's weights differ"


def _inference(*files: bytes) -> str | None:
    if not (difference := _first(*map(predictions.from_bytes, files))):
        return None
    at, a, b = difference
    if a is None or b is None or len(a.outputs) != len(b.outputs):
        return f"prediction {at} is in one run only, or has another size"
    if values := _values(a.outputs, b.outputs):
        return f"prediction {at}, output {values}"
    return f"prediction {at}: faults {names(a.faults)} against {names(b.faults)}"


def _monitor(*files: bytes) -> str:
    difference = _first(*map(ledger.entries, files))
    return (
        f"ledger line {difference[0] + 1}: {_fields(*difference[1:])}"
        if difference
        else "the policies differ"
    )


def _seal(data: bytes) -> str:
    return data[-32:].hex()


_TRACERS: dict[str, tuple[str, Callable[[bytes], str], Callable[..., str | None]]] = {
    "data": (batches.NAME, _seal, _data),
    "training": (steps.NAME, _seal, _training),
    "quant": (
        quant.NAME,
        lambda data: certificate_digest(data).hex(),
        lambda *files: f"the certificate's {_fields(*map(jcs.loads, files))}",
    ),
    "deploy": (bundle.NAME, _seal, _deploy),
    "inference": (predictions.NAME, _seal, _inference),
    "monitor": (ledger.NAME, ledger.stated_head, _monitor),
}
