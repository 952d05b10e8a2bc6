"""ONNX models as drafts. Every module but this one needs the `onnx` extra."""

from pathlib import Path

SUFFIX = ".onnx"
METADATA_KEY = "unitsentinel.units"


def units_path(model: Path) -> Path:
    return model.with_suffix(".units.json")
