"""Where the packages that a project uses are installed."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

SITES = frozenset(("site-packages", "dist-packages"))


def running_sites() -> tuple[Path, ...]:
    return tuple(Path(it) for it in sys.path if isinstance(it, str) and Path(it).name in SITES)


def installed_roots(project: Path, running: Iterable[Path]) -> list[Path]:
    """Return the folders of the active environment, of the project's own, and of this program's."""
    homes = [Path(active)] if (active := os.environ.get("VIRTUAL_ENV")) else []
    homes += [project / ".venv", project / "venv"]
    patterns = ("lib/python3*/site-packages", "Lib/site-packages")
    sites = [it for home in homes for pattern in patterns for it in sorted(home.glob(pattern))]
    listed = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    return list(dict.fromkeys((*listed, *sites, *running)))
