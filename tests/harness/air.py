"""Readings of air with units, and short runs on them."""

import functools
import json
from pathlib import Path

import harness
from harness.formats.bundle import Bundle

AIR = Path(__file__).parents[2] / "fixtures" / "air"
READINGS = AIR / "readings.csv"
TEXT = READINGS.read_text(encoding="utf-8")
HEADER, *LINES = TEXT.splitlines()


def config(label="density", **changes):
    training = {} if "model" in changes else {"epochs": 4, "hidden": 6}
    other = "air" if label == "density" else "density"
    return harness.Config(
        **{"data": READINGS, "label": label, "ignore": other} | training | changes
    )


@functools.cache
def run(label="density", **changes):
    return harness.run(config(label, **changes))


def section(result, name):
    return json.loads(getattr(Bundle.from_bytes(result.artifacts["model.bundle"]), name))


def saved(folder, name, content):
    """A file with some text or bytes, a JSON document, or a result's bundle."""
    if isinstance(content, harness.Result):
        content = content.artifacts["model.bundle"]
    elif not isinstance(content, str | bytes):
        content = json.dumps(content)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name
