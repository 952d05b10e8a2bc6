"""Keeping the records of tasks between runs.

An entry is a signature, and then a compressed pair of JSON lines: the disk's answers and the
record. The signature covers the task, the options and this package's code, under a secret that
stays in the user's own folder. So an entry that is corrupt, outdated or from elsewhere is not read.
"""

import contextlib
import functools
import hashlib
import hmac
import importlib.util
import json
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from unitsentinel.base.errors import FileError
from unitsentinel.base.files import read_file, write_new_file
from unitsentinel.base.version import __version__
from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.session.packing import pack, unpack
from unitsentinel.session.tasks import Options, Record, Task

SWITCH = "UNITSENTINEL_NO_CACHE"
MAX_BYTES = 256 * 2**20

_FOLDER = "records-v1"
_LIBRARIES = ("attrs", "docstring_parser")
_BLOCK = 8192
"""The least that an entry counts for, which bounds their number too."""
_TRIMS = 64
"""About how often the folder is measured while `MAX_BYTES` are written to it."""
_DIGEST_BYTES = 32
_OWN_FILE = re.compile(r"[0-9a-f]{64}|draft-\w+")


def library_folders() -> list[Path]:
    """Return the folder of each library that takes part in a task, without importing it."""
    specs = map(importlib.util.find_spec, _LIBRARIES)
    return [Path(it.origin).parent for it in specs if it and it.origin]


@functools.cache
def product_digest() -> str:
    """Return a digest of the Python version, and of the code and data that a task runs on."""
    digest = hashlib.sha256(f"{sys.version} {__version__}".encode())
    for root in (Path(__file__).parents[1], *library_folders()):
        for top, folders, names in os.walk(root):
            folders[:] = sorted(it for it in folders if it != "__pycache__")
            for path in (Path(top, it) for it in sorted(names)):
                digest.update(os.fsencode(path.name) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


class Cache:
    def __init__(self, folder: Path, secret: bytes, options: Options) -> None:
        self._folder, self._disk, self._is_due = folder, Disk(options.sites), False
        # Paths in a record are relative to the working folder.
        self._context = pack((Path.cwd(), options))
        self._secret = secret + product_digest().encode()

    @classmethod
    def open(cls, where: bool | str | os.PathLike[str], options: Options) -> Self | None:
        """Return the cache in a folder, or with True in the user's own. None if there is none."""
        if where is False or (where is True and os.environ.get(SWITCH)):
            return None
        try:
            base = Path(os.environ.get("XDG_CACHE_HOME", ""))
            home = (base if base.is_absolute() else Path.home() / ".cache") / "unitsentinel"
            secret = _secret(_ignored_by_git(home))
            folder = _ignored_by_git(Path(home if where is True else where, _FOLDER))
            return cls(folder, secret, options)
        except (OSError, ValueError, RuntimeError, FileError):
            return None

    def get(self, task: Task) -> Record | None:
        """Return a task's record, or None if its entry is missing, damaged or out of date."""
        path = self._path(task)
        try:
            data = read_file(path, MAX_BYTES)
        except FileError:
            return None
        signature, body = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
        if not hmac.compare_digest(signature, self._signature(path, body)):
            return None
        try:
            answers, _, packed = zlib.decompress(body).partition(b"\n")
            record = unpack(packed) if self._disk.agrees(json.loads(answers)) else None
        except Exception:  # Whatever keeps an entry from being read, the task can be done again.
            return None
        if not isinstance(record, Record):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return record

    def put(self, task: Task, answers: Mapping[str, str], packed: bytes) -> None:
        """Store a record. It is not flushed, as a torn entry only fails its signature."""
        path = self._path(task)
        body = zlib.compress(json.dumps(answers).encode() + b"\n" + packed, 1)
        signature = self._signature(path, body)
        # Measuring a full folder takes longer than a small check. The signature draws the lot.
        lot = int.from_bytes(signature) % (MAX_BYTES // _TRIMS)
        self._is_due |= lot < max(len(body), _BLOCK)
        with contextlib.suppress(OSError):
            descriptor, draft = tempfile.mkstemp(dir=self._folder, prefix="draft-")
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.write(signature + body)
                Path(draft).replace(path)
            finally:
                Path(draft).unlink(missing_ok=True)

    def trim(self) -> None:
        """Now and then, delete the entries that were used longest ago until the rest fit."""
        if not self._is_due:
            return
        entries = []
        with contextlib.suppress(OSError):
            for path in (it for it in self._folder.iterdir() if _OWN_FILE.fullmatch(it.name)):
                with contextlib.suppress(OSError):
                    status = path.lstat()
                    entries.append((status.st_mtime_ns, max(status.st_size, _BLOCK), path))
        total = 0
        for _, size, path in sorted(entries, reverse=True):
            if (total := total + size) > MAX_BYTES:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _path(self, task: Task) -> Path:
        return self._folder / hashlib.sha256(self._context + pack(task)).hexdigest()

    def _signature(self, path: Path, body: bytes) -> bytes:
        return hmac.digest(self._secret, path.name.encode() + body, "sha256")


def _ignored_by_git(folder: Path) -> Path:
    """Make a folder that git passes over, and return its real path."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(OSError), (folder / ".gitignore").open("x") as file:
        file.write("*\n")
    return folder.resolve()


def _secret(home: Path) -> bytes:
    """Return the user's secret. One that others can read, as a checked-out file, is replaced."""
    path = home / "secret"
    with contextlib.suppress(FileNotFoundError):
        status = path.lstat()
        if status.st_size != _DIGEST_BYTES or (os.name == "posix" and status.st_mode & 0o077):
            path.unlink()
    if not path.exists():
        with contextlib.suppress(FileError):  # Another run may have been first.
            write_new_file(path, os.urandom(_DIGEST_BYTES))
    return read_file(path, _DIGEST_BYTES)
