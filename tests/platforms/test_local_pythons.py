"""The stored goldens hold on each Python here, whatever its hash seed and locale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms.running import against_golden, against_table_golden

PROBE = "import sys; assert sys.version_info >= (3, 11); print(sys.implementation.cache_tag)"


def local_pythons():
    """One of each implementation and minor version, from the path and from pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    names = ["pypy3", *(f"python3.{minor}" for minor in range(11, 30))]
    candidates = [sys.executable, *map(shutil.which, names), *pyenv.glob("versions/*/bin/python3")]
    found = {}
    for candidate in filter(None, candidates):
        probe = subprocess.run([candidate, "-c", PROBE], capture_output=True, text=True)
        if probe.returncode == 0:
            found.setdefault(probe.stdout.strip(), candidate)
    return found


def unusual_locale():
    """One with a decimal comma or its own letter case, if any is installed."""
    listed = subprocess.getoutput("locale -a").split()
    return next((it for it in listed if it.startswith(("tr_", "de_", "fr_"))), "C.UTF-8")


PYTHONS = local_pythons()
NAMES = [
    pytest.param(it, marks=() if it == sys.implementation.cache_tag else pytest.mark.pythons)
    for it in PYTHONS
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("seed", "locale"), [("0", "C"), ("4242", unusual_locale())])
@pytest.mark.parametrize("compare", [against_golden, against_table_golden])
def test_the_stored_goldens(compare, name, seed, locale):
    assert compare([PYTHONS[name]], PYTHONHASHSEED=seed, LC_ALL=locale, PYTHONUTF8="0")
