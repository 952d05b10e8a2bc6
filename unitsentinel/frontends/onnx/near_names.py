"""Files beside a model that were meant as its units file, and have another name."""

import difflib
import os
import re
from pathlib import Path

from unitsentinel.frontends.saved import UNITS_SUFFIX

_ENDING = re.compile(r"(?:\.onnx)?[._ -]*([a-z]+)(?:[._](?:jso?n[c5l]?|txt|ya?ml|toml))*")


def misnamed_units(model: Path, *, has_embedded: bool) -> Path | None:
    """Return a file such as `model.unit.json`, `Model_units.json` or `modle.units.json`."""
    try:
        names = sorted(os.listdir(model.parent))  # noqa: PTH208, as only names are wanted
    except OSError:
        return None
    stem = model.stem.lower()
    for name in names:
        ending = name.lower().startswith(stem) and _ENDING.fullmatch(name.lower(), len(stem))
        if ending and _is_near(ending[1], "units", 0.75) and (model.parent / name).is_file():
            return model.parent / name
    if has_embedded:
        return None
    owners = {Path(it).stem for it in names}
    for name in names:
        owner = name.removesuffix(UNITS_SUFFIX)
        if owner != name and owner not in owners and _is_near(owner.lower(), stem, 0.8):
            return model.parent / name
    return None


def _is_near(word: str, wanted: str, least: float) -> bool:
    return difflib.SequenceMatcher(None, word, wanted).ratio() >= least
