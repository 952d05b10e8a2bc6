"""All that the reader of Python asks of the file system.

Each answer is recorded, even that a file does not exist. A cached result is used only while every
question gets the same answer, so code that reads the disk in another way would let it go stale.
"""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from unitsentinel.base.errors import UnitSentinelError
from unitsentinel.units.settings import Settings, project_settings

MAX_SOURCE_BYTES = 8 * 2**20
MAX_NOTEBOOK_BYTES = 256 * 2**20


class Disk:
    def __init__(self) -> None:
        self.answers: dict[str, str] = {}
        """Maps a method's name and a path, with a space between them, to what it found."""
        self._settings: dict[Path, Settings] = {}

    def is_file(self, path: Path) -> bool:
        return self._ask("is_file", os.path.isfile, path) == "True"

    def is_folder(self, path: Path) -> bool:
        return self._ask("is_folder", os.path.isdir, path) == "True"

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

    def settings(self, folder: Path) -> Settings:
        if folder not in self._settings:
            try:
                found = self._settings[folder] = project_settings(folder)
            except UnitSentinelError as error:
                self._record(f"settings {folder}", repr(error))
                raise
            self._record(f"settings {folder}", f"{found.folder} {found.table}")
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

    def _ask(self, method: str, ask: Callable[[Path], object], path: Path) -> str:
        if (question := f"{method} {path}") not in self.answers:
            self.answers[question] = str(ask(path))
        return self.answers[question]

    def _record(self, question: str, answer: str) -> None:
        if self.answers.setdefault(question, answer) != answer:
            self.answers[question] = "changed while it was in use"


def _content(path: Path) -> bytes:
    limit = MAX_NOTEBOOK_BYTES if path.suffix.lower() == ".ipynb" else MAX_SOURCE_BYTES
    if (size := path.stat().st_size) > limit:
        raise ValueError(f"{size:,} bytes, over the limit of {limit:,}")
    if not path.is_file():
        raise ValueError("not a regular file")
    return path.read_bytes()
