"""Finding the code and the models in files and folders."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from unitsentinel.base.errors import FileError, quote
from unitsentinel.base.spans import Place
from unitsentinel.diagnostics import codes
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.diagnostics.messages import VERBATIM
from unitsentinel.session.models import has_units, is_model
from unitsentinel.session.recording import has_contract
from unitsentinel.units.settings import Settings, project_settings

SUFFIXES = (".py", ".ipynb")
_FOREIGN = ("__pycache__", "node_modules", "site-packages")


class Walker:
    def __init__(self) -> None:
        self.settings = functools.cache(self._settings)
        self._projects: set[Path] = set()
        self.contracts: list[Path] = []
        """The units files with a recorded contract that it has passed."""
        self._links: list[Path] = []
        """The links to folders that it has passed, and not followed."""

    def _settings(self, folder: Path) -> Settings:
        """A misspelled pattern in `prove` would let code that is not proved pass."""
        settings = project_settings(folder)
        if settings.folder not in self._projects:
            for pattern in settings.unmatched("prove", _own_files(settings.folder)):
                raise FileError(
                    f"{settings.folder / 'pyproject.toml'}: `prove`: {quote(pattern)} matches no "
                    "file of the project; correct it or remove it"
                )
            self._projects.add(settings.folder)
        return settings

    def files(self, path: Path) -> Iterator[Path | Finding]:
        if not os.path.isdir(path):  # noqa: PTH112, as Path raises on long names
            if not self.settings(path.parent).excludes(path):
                yield path
            return
        faults: list[OSError] = []
        for top, folders, names in os.walk(path, onerror=faults.append):
            excludes = self.settings(Path(top)).excludes
            inner = (Path(top, it) for it in sorted(folders))
            folders[:] = [it.name for it in inner if not (is_foreign(it) or excludes(it))]
            self._links += filter(os.path.islink, (Path(top, it) for it in folders))
            paths = [Path(top, it) for it in sorted(names) if not it.startswith(".")]
            self.contracts += (it for it in paths if has_contract(it) and not excludes(it))
            yield from (it for it in paths if _is_checked(it) and not excludes(it))
        for fault in faults:
            message = f"cannot read: {fault.strerror}"
            yield Finding(codes.UNREADABLE, VERBATIM(text=message), Place(fault.filename))

    def unread_links(self, read: set[str]) -> Iterator[Finding]:
        """Yield an error for each linked folder that holds something to check, which was not."""
        visited = set[str]()
        while self._links:
            link = self._links.pop(0)
            if (target := os.path.realpath(link)) in visited:
                continue
            visited.add(target)
            if any(
                isinstance(it, Finding) or os.path.realpath(it) not in read
                for it in self.files(link)
            ):
                message = (
                    f"a link to the folder {target}, which was not read; name it as a path to "
                    "check, or add it to the setting `exclude`"
                )
                yield Finding(codes.UNREADABLE, VERBATIM(text=message), Place(str(link)))


def _own_files(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        folders[:] = [it for it in folders if not is_foreign(Path(top, it))]
        yield from (Path(top, it) for it in (*folders, *names))


def _is_checked(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or (is_model(path) and has_units(path))


def is_foreign(folder: Path) -> bool:
    """Return whether it is hidden, or holds installed packages."""
    marks = (folder / "pyvenv.cfg", folder / "conda-meta")
    return folder.name.startswith(".") or folder.name in _FOREIGN or any(map(os.path.exists, marks))
