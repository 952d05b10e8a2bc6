"""A project's settings, from `[tool.unitsentinel]` in its `pyproject.toml`."""

import fnmatch
import functools
import os
import tomllib
from pathlib import Path
from typing import Any

import attrs

from unitsentinel.base.errors import FileError, UnitError, quote
from unitsentinel.units.registry import Registry

MAX_FILE_BYTES = 1 << 20

_TABLE = ("tool", "unitsentinel")
_KINDS = {
    "exclude": list,
    "import-roots": list,
    "paths": list,
    "prove": list,
    "strict": bool,
    "units": dict,
}
_KIND_NAMES = {list: "a list of strings", bool: "true or false", dict: "a table"}


@attrs.frozen
class Settings:
    folder: Path = Path()
    registry: Registry = attrs.Factory(Registry)
    table: dict[str, Any] = attrs.Factory(dict)

    @property
    def strict(self) -> bool:
        return bool(self.table.get("strict"))

    @property
    def paths(self) -> list[Path]:
        """What `check` reads when it is given nothing."""
        found = [Path(os.path.relpath(self.folder / it)) for it in self.table.get("paths", ())]
        return found or [Path()]

    @property
    def import_roots(self) -> list[Path]:
        return [self.folder / it for it in self.table.get("import-roots", ())]

    def excludes(self, path: Path) -> bool:
        return self._lists("exclude", path)

    def proves(self, path: Path) -> bool:
        """Return whether all of a file's code must verify, and not only its annotated functions."""
        return self._lists("prove", path)

    def _lists(self, setting: str, path: Path) -> bool:
        """A pattern may match the name, or the path in the project, of it or of a folder above."""
        if not (patterns := self.table.get(setting)):
            return False
        inner = Path(os.path.relpath(path.parent.resolve() / path.name, self.folder))
        texts = [*inner.parts, *(it.as_posix() for it in (inner, *inner.parents))]
        return any(fnmatch.filter(texts, Path(it).as_posix()) for it in patterns)


def chosen_registry(given: Registry | None) -> Registry:
    """The one that a caller gave, or else the project's."""
    if not isinstance(given, Registry | None):
        raise UnitError(f"expected a Registry, not {type(given).__name__}; write Registry({{…}})")
    return given or project_registry()


def project_registry(folder: Path | None = None) -> Registry:
    return project_settings(folder).registry


def project_settings(folder: Path | None = None) -> Settings:
    """Those of the nearest `pyproject.toml` at or above a folder, or the defaults."""
    path = Path(folder or ".")
    try:
        start = path.resolve()
        for parent in (start, *start.parents):
            path = parent / "pyproject.toml"
            if path.is_file():
                with path.open("rb") as file:
                    return _settings_of(path, file.read(MAX_FILE_BYTES + 1))
    # Python 3.11 reports a loop of links as a RuntimeError.
    except (OSError, RuntimeError) as error:
        raise FileError(f"{path}: cannot read: {getattr(error, 'strerror', error)}") from None
    return Settings()


@functools.lru_cache(maxsize=32)
def _settings_of(path: Path, content: bytes) -> Settings:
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
    for key, value in table.items():
        _check_setting(path, key, value)
    try:
        return Settings(path.parent, Registry(table.get("units", {})), table)
    except UnitError as error:
        raise UnitError(f"{path}: [tool.unitsentinel.units]: {error}") from None


def _check_setting(path: Path, key: str, value: Any) -> None:
    if key not in _KINDS:
        known = ", ".join(_KINDS)
        raise UnitError(f"{path}: [tool.unitsentinel] has no setting {quote(key)}, only {known}")
    kind = _KINDS[key]
    entries = value if isinstance(value, list) else []
    if not isinstance(value, kind) or not all(isinstance(it, str) for it in entries):
        raise UnitError(f"{path}: `tool.unitsentinel.{key}` must be {_KIND_NAMES[kind]}")
