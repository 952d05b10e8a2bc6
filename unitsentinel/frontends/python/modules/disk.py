"""All that the reader of Python asks of the file system.

Each answer is recorded, even that a file does not exist. A cached result is used only while every
question gets the same answer, so code that reads the disk in another way would let it go stale.
"""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.frontends.python.modules import environment
from unitsentinel.frontends.saved import MAX_UNITS_BYTES, UNITS_SUFFIX
from unitsentinel.frontends.saved.header import Header, read_header
from unitsentinel.units.settings import Settings, project_settings

MAX_SOURCE_BYTES = 8 * 2**20
MAX_NOTEBOOK_BYTES = 256 * 2**20


class Disk:
    def __init__(self, sites: Sequence[Path] | None = None) -> None:
        """`sites` hold the packages of the running Python, and by default of this process."""
        self._sites = environment.running_sites() if sites is None else sites
        self.answers: dict[str, str] = {}
        """Maps a method's name and a path, with a space between them, to what it found."""
        self._settings: dict[Path, Settings] = {}

    def is_file(self, path: Path) -> bool:
        return self._ask("is_file", os.path.isfile, path) == "True"

    def is_folder(self, path: Path) -> bool:
        return self._ask("is_folder", os.path.isdir, path) == "True"

    def is_namespace(self, path: Path) -> bool:
        """Return whether it is a folder that can be imported, as one of stubs alone cannot."""
        return self._ask("is_namespace", _is_namespace, path) == "True"

    def installed_roots(self, project: Path) -> list[Path]:
        def listed(folder: Path) -> str:
            return "\0".join(map(str, environment.installed_roots(folder, self._sites)))

        answer = self._ask("installed_roots", listed, project)
        return [Path(it) for it in answer.split("\0") if it]

    def real_path(self, path: Path) -> str:
        return self._ask("real_path", os.path.realpath, path)

    def content(self, path: Path) -> bytes:
        """Return a file's bytes, or raise OSError or ValueError."""
        try:
            data = _content(path)
        except (OSError, ValueError) as error:
            self._record(f"content {path}", repr(error))
            raise
        self._record(f"content {path}", hashlib.sha256(data).hexdigest())
        return data

    def digest(self, path: Path) -> str:
        """Return the SHA-256 of a file of any size. It is empty if the file cannot be read."""
        return self._ask("digest", _digest, path)

    def header(self, path: Path) -> Header | None:
        """Return what an ONNX model says of itself, or None if the file is no such model."""
        with contextlib.suppress(OSError, ValueError):
            if self.digest(path):
                with path.open("rb") as file:
                    return read_header(file)
        return None

    def settings(self, folder: Path) -> Settings:
        if folder not in self._settings:
            try:
                found = self._settings[folder] = project_settings(folder)
            except UnitSentinelError as error:
                self._record(f"settings {folder}", repr(error))
                raise
            self._record(f"settings {folder}", repr(found))
        return self._settings[folder]

    def agrees(self, earlier: Mapping[str, str]) -> bool:
        """Return whether each question still gets its earlier answer."""
        for question, answer in earlier.items():
            if question not in self.answers:
                method, _, path = question.partition(" ")
                with contextlib.suppress(OSError, ValueError, UnitSentinelError):
                    getattr(self, method)(Path(path))
            if self.answers.get(question) != answer:
                return False
        return True

    def adopt(self, answers: Mapping[str, str]) -> None:
        """Record the answers behind work that was done with another disk, and is used here."""
        for question, answer in answers.items():
            self._record(question, answer)

    def _ask(self, method: str, ask: Callable[[Path], object], path: Path) -> str:
        if (question := f"{method} {path}") not in self.answers:
            self.answers[question] = str(ask(path))
        return self.answers[question]

    def _record(self, question: str, answer: str) -> None:
        if self.answers.setdefault(question, answer) != answer:
            self.answers[question] = "changed while it was in use"


def _is_namespace(folder: Path) -> bool:
    walked = (name for _, _, names in os.walk(folder) for name in names)
    suffixes = (it for name in walked if (it := Path(name).suffix) in (".py", ".pyi"))
    return os.path.isdir(folder) and next(suffixes, ".py") == ".py"  # noqa: PTH112


def _digest(path: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _content(path: Path) -> bytes:
    limit = MAX_NOTEBOOK_BYTES if path.suffix.lower() == ".ipynb" else MAX_SOURCE_BYTES
    if path.name.endswith(UNITS_SUFFIX):
        limit = MAX_UNITS_BYTES
    if (size := path.stat().st_size) > limit:
        raise ValueError(f"{size:,} bytes, over the limit of {limit:,}")
    if not path.is_file():
        raise ValueError("not a regular file")
    return path.read_bytes()
