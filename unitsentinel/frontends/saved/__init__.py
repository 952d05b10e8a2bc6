"""What is known of a saved model of any kind without loading it: its units file and its header."""

from pathlib import Path

UNITS_SUFFIX = ".units.json"
MAX_UNITS_BYTES = 16 * 2**20
METADATA_KEY = "unitsentinel.units"
"""The entry of an ONNX model's metadata that holds its units."""


def units_path(model: Path) -> Path:
    return model.with_suffix(UNITS_SUFFIX)
