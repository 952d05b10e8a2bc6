"""A project's own units, from `[tool.unitsentinel.units]` in its `pyproject.toml`."""

import functools
import tomllib
from pathlib import Path

from unitsentinel.errors import FileError, UnitError
from unitsentinel.units.registry import Registry

MAX_FILE_BYTES = 1 << 20

_TABLE = ("tool", "unitsentinel", "units")


def chosen_registry(given: Registry | None) -> Registry:
    """The one that a caller gave, or else the project's."""
    if not isinstance(given, Registry | None):
        raise UnitError(f"expected a Registry, not {type(given).__name__}; write Registry({{…}})")
    return given or project_registry()


def project_registry(folder: Path | None = None) -> Registry:
    """The registry of the nearest `pyproject.toml` at or above a folder, or the built-in one."""
    path = Path(folder or ".")
    try:
        start = path.resolve()
        for parent in (start, *start.parents):
            path = parent / "pyproject.toml"
            if path.is_file():
                with path.open("rb") as file:
                    return _registry_of(path, file.read(MAX_FILE_BYTES + 1))
    except (OSError, RuntimeError) as error:  # Python 3.11 reports a loop of links as the latter.
        raise FileError(f"{path}: cannot read: {getattr(error, 'strerror', error)}") from None
    return Registry()


@functools.lru_cache(maxsize=32)
def _registry_of(path: Path, content: bytes) -> Registry:
    """Cached by content, since an edit may change neither a file's size nor its time."""
    if len(content) > MAX_FILE_BYTES:
        raise FileError(f"{path}: is larger than {MAX_FILE_BYTES} bytes")
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: is not valid TOML: {error}") from None
    for depth, key in enumerate(_TABLE, 1):
        table = table.get(key, {})
        if not isinstance(table, dict):
            raise UnitError(f"{path}: `{'.'.join(_TABLE[:depth])}` must be a table")
    try:
        return Registry(table)
    except UnitError as error:
        raise UnitError(f"{path}: [{'.'.join(_TABLE)}]: {error}") from None
