"""ONNX models as drafts. Every module but this one and `near_names` needs the `onnx` extra."""

from pathlib import Path

SUFFIX = ".onnx"
UNITS_SUFFIX = ".units.json"
METADATA_KEY = "unitsentinel.units"


def units_path(model: Path) -> Path:
    return model.with_suffix(UNITS_SUFFIX)
