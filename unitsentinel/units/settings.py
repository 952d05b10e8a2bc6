"""A project's settings, from `[tool.unitsentinel]` in its `pyproject.toml`."""

import difflib
import fnmatch
import functools
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import attrs

from unitsentinel.base.errors import FileError, UnitError, quote
from unitsentinel.units.registry import Registry

MAX_FILE_BYTES = 1 << 20

_TABLE = ("tool", "unitsentinel")
_UNREAD_FILES = ("unitsentinel.toml", ".unitsentinel.toml")
_KINDS = {
    "exclude": list,
    "import-roots": list,
    "names": bool,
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
    strict: bool = False
    names: bool = False
    """Whether a name such as `speed_kph` declares its unit."""
    lists: Mapping[str, list[str]] = attrs.Factory(dict)
    """The settings that list paths or patterns, by their keys."""

    @property
    def paths(self) -> list[Path]:
        """What `check` reads when it is given nothing."""
        given = [Path(os.path.relpath(self.folder / it)) for it in self.lists.get("paths", ())]
        return given or [Path()]

    @property
    def import_roots(self) -> list[Path]:
        return [self.folder / it for it in self.lists.get("import-roots", ())]

    def excludes(self, path: Path) -> bool:
        return self._is_listed("exclude", path)

    def proves(self, path: Path) -> bool:
        """Return whether all of a file's code must verify, and not only its annotated functions."""
        return self._is_listed("prove", path)

    def unmatched(self, setting: str, paths: Iterable[Path]) -> list[str]:
        """Return the patterns of a setting that match none of these paths."""
        left = list(self.lists.get(setting, ()))
        for path in paths if left else ():
            if not (left := [it for it in left if not self._matches([it], path)]):
                break
        return left

    def _is_listed(self, setting: str, path: Path) -> bool:
        return setting in self.lists and self._matches(self.lists[setting], path)

    def _matches(self, patterns: list[str], path: Path) -> bool:
        """A pattern may match the name, or the path in the project, of it or of a folder above."""
        inner = Path(os.path.relpath(path.parent.resolve() / path.name, self.folder))
        texts = [*inner.parts, *(it.as_posix() for it in (inner, *inner.parents))]
        return any(fnmatch.filter(texts, Path(it).as_posix()) for it in patterns)


def chosen_registry(given: Registry | None) -> Registry:
    """Return the registry that a caller gave, or else the project's."""
    if not isinstance(given, Registry | None):
        raise UnitError(f"expected a Registry, not {type(given).__name__}; write Registry({{…}})")
    return given or project_registry()


def project_registry(folder: Path | None = None) -> Registry:
    return project_settings(folder).registry


def project_settings(folder: Path | None = None) -> Settings:
    """Return the settings of the nearest `pyproject.toml` that has our table, at or above a folder.

    If none has it, they are the defaults, in the folder of the nearest such file.
    """
    path, nearest = Path(folder or "."), None
    try:
        start = path.resolve()
        for parent in (start, *start.parents):
            for path in (parent / it for it in _UNREAD_FILES):
                if path.is_file():
                    raise FileError(
                        f"{path}: is not read; move it to [tool.unitsentinel] in pyproject.toml"
                    )
            path = parent / "pyproject.toml"
            if path.is_file():
                with path.open("rb") as file:
                    if settings := _settings_of(path, file.read(MAX_FILE_BYTES + 1)):
                        return settings
                nearest = nearest or parent
    # Python 3.11 reports a loop of links as a RuntimeError.
    except (OSError, RuntimeError) as error:
        raise FileError(f"{path}: cannot read: {getattr(error, 'strerror', error)}") from None
    return Settings(nearest or Path())


@functools.lru_cache(maxsize=32)
def _settings_of(path: Path, content: bytes) -> Settings | None:
    """Cached by content, since an edit may change neither a file's size nor its time."""
    if len(content) > MAX_FILE_BYTES:
        raise FileError(f"{path}: is larger than {MAX_FILE_BYTES} bytes")
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FileError(f"{path}: line {line}: not UTF-8 text; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: is not valid TOML: {error}") from None
    for name in _near_tables(table):
        raise UnitError(f"{path}: [{name}] is not read; rename it to [tool.unitsentinel]")
    for depth, key in enumerate(_TABLE, 1):
        if key not in table:
            return None
        table = table[key]
        if not isinstance(table, dict):
            raise UnitError(f"{path}: `{'.'.join(_TABLE[:depth])}` must be a table")
    for key, value in table.items():
        _check_setting(path, key, value)
    try:
        registry = Registry(table.get("units", {}))
    except UnitError as error:
        raise UnitError(f"{path}: [tool.unitsentinel.units]: {error}") from None
    lists = {key: value for key, value in table.items() if isinstance(value, list)}
    strict, names = table.get("strict", False), table.get("names", False)
    return Settings(path.parent, registry, strict, names, lists)


def _near_tables(document: Mapping[str, object]) -> Iterator[str]:
    """Yield the tables that were meant as ours, such as `tool.unit-sentinel` or `unitsentinel`."""
    for outer, content in document.items():
        if not isinstance(content, dict):
            continue
        if _is_near(outer):
            yield f'"{outer}"' if "." in outer else outer
        for inner, table in content.items():
            is_tool = outer == "project" or difflib.get_close_matches(outer.lower(), ["tool"])
            if (outer, inner) != _TABLE and is_tool and isinstance(table, dict) and _is_near(inner):
                yield f"{outer}.{inner}"


def _is_near(name: str) -> bool:
    letters = re.sub(r"^tool|[^a-z]", "", name[:100].lower())
    return bool(difflib.get_close_matches(letters, ["unitsentinel"], cutoff=0.82))


def _check_setting(path: Path, key: str, value: object) -> None:
    if key not in _KINDS:
        known = ", ".join(_KINDS)
        raise UnitError(f"{path}: [tool.unitsentinel] has no setting {quote(key)}, only {known}")
    kind = _KINDS[key]
    entries = value if isinstance(value, list) else []
    if not isinstance(value, kind) or not all(isinstance(it, str) for it in entries):
        raise UnitError(f"{path}: `tool.unitsentinel.{key}` must be {_KIND_NAMES[kind]}")
    for entry in entries if key == "import-roots" else ():
        if not os.path.isdir(path.parent / entry):  # noqa: PTH112, as Path raises on long names
            raise UnitError(f"{path}: `import-roots`: {quote(entry)} is no folder; correct it")
