"""The first place at which two runs' artifacts differ."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from harness import jcs
from harness.errors import HarnessError
from harness.fixed.q16 import names, to_text
from harness.formats import batches, bundle, ledger, predictions, steps
from harness.formats.batches import Batches
from harness.formats.bundle import Bundle, certificate_digest
from harness.formats.steps import Log
from harness.stages import quant

Artifacts: TypeAlias = Mapping[str, bytes]


def trace(stage: str, runs: Iterable[tuple[Artifacts, str | None]]) -> str | None:
    """Describe it, unless an artifact is missing, damaged, or not behind its run's commitment."""
    if stage not in _TRACERS:
        return None
    name, commitment_of, describe = _TRACERS[stage]
    try:
        files = [found[name] for found, claimed in runs if commitment_of(found[name]) == claimed]
        return describe(*files) if len(files) == 2 else None
    except (KeyError, HarnessError):
        return None


def _first(a: Iterable[Any], b: Iterable[Any]) -> tuple[int, Any, Any] | None:
    """The first index with different items. One that is past the end is None."""
    pairs = enumerate(itertools.zip_longest(a, b))
    return next(((at, x, y) for at, (x, y) in pairs if x != y), None)


def _fields(a: object, b: object) -> str:
    if isinstance(a, list) and isinstance(b, list) and (found := _first(a, b)):
        return f"item {found[0]}: {_fields(*found[1:])}"
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return f"{jcs.show(a)} against {jcs.show(b)}"
    key = next((key for key in {**a, **b} if a.get(key) != b.get(key)), None)
    return f"{key}: {_fields(a.get(key), b.get(key))}"


def _data(*files: bytes) -> str | None:
    runs = list(map(Batches.from_bytes, files))
    if runs[0].interface != runs[1].interface:
        return f"the columns: {_fields(*(it.interface.to_document() for it in runs))}"
    if not (found := _first(*(it.all for it in runs))):
        return None
    at, a, b = found
    if a is None or b is None:
        return f"batch {at} is in one run only"
    shapes = [
        f"{len(it.labels)} {'held-out' if it.held_out else 'training'} samples of {it.width} values"
        for it in (a, b)
    ]
    if shapes[0] != shapes[1]:
        return f"batch {at} has {shapes[0]}, against {shapes[1]}"
    samples = _first(*(zip(it.labels, it.rows(), strict=True) for it in (a, b)))
    assert samples is not None
    sample, (label, row), (other_label, other_row) = samples
    if label == other_label and (values := _first(row, other_row)):
        place, x, y = values
        return f"batch {at}, sample {sample}, input {place}: {to_text(x)} against {to_text(y)}"
    return f"batch {at}, sample {sample}: label {label} against {other_label}"


def _training(*files: bytes) -> str | None:
    a, b = map(Log.from_bytes, files)
    if a.initial_state != b.initial_state:
        return "the initial weights differ"
    if not (found := _first(a.steps, b.steps)):
        return None
    at, x, y = found
    place = f"training step {at} (epoch {(x or y).epoch}, batch {(x or y).batch})"
    return f"{place} gives other weights" if x and y else f"{place} is in one run only"


def _deploy(*files: bytes) -> str:
    a, b = map(Bundle.from_bytes, files)
    for section in ("config", "certificate", "manifest"):
        if getattr(a, section) != getattr(b, section):
            return f"the bundle's {section}: {_fields(a.document(section), b.document(section))}"
    return "the bundle's weights differ"


def _inference(*files: bytes) -> str | None:
    if not (found := _first(*map(predictions.from_bytes, files))):
        return None
    at, a, b = found
    if a is None or b is None or len(a.outputs) != len(b.outputs):
        return f"prediction {at} is in one run only, or has another size"
    if outputs := _first(a.outputs, b.outputs):
        place, x, y = outputs
        return f"prediction {at}, output {place}: {to_text(x)} against {to_text(y)}"
    return f"prediction {at}: faults {names(a.faults)} against {names(b.faults)}"


def _monitor(*files: bytes) -> str:
    found = _first(*map(ledger.entries, files))
    return f"ledger line {found[0] + 1}: {_fields(*found[1:])}" if found else "the policies differ"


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
