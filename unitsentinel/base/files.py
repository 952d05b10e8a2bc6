"""Bounded reads and atomic writes."""

import contextlib
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from unitsentinel.base.errors import FileError

# Without O_NONBLOCK, opening a named pipe would wait for a writer.
_READ_FLAGS = ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK")
# As in `check --html a.py b.py`, where the option's own path was forgotten.
_SOURCES = (".py", ".ipynb", ".toml")
_SCHEMA = re.compile(rb'"schema"\s*:\s*"([\w.]+)/')
_LARGEST_OUTPUT = 2**28


def read_file(path: Path, max_bytes: int, *, follow_links: bool = False) -> bytes:
    """Read a regular file. By default it may lie in a linked folder, but not be a link itself."""
    try:
        if not follow_links:
            _refuse_link(path)
        flags = os.O_RDONLY | sum(getattr(os, name, 0) for name in _READ_FLAGS)
        descriptor = os.open(os.path.realpath(path) if follow_links else path, flags)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise FileError(f"{path}: not a regular file")
            if status.st_size > max_bytes:
                raise FileError(
                    f"{path}: {status.st_size:,} bytes, over the limit of {max_bytes:,}"
                )
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                data = file.read(status.st_size + 1)
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot read: {_cause(error)}") from None
    if len(data) != status.st_size:
        raise FileError(f"{path}: changed size while it was being read")
    return data


def file_sha256(path: Path) -> str:
    """Return the digest of a file of any size. The caller has seen that it is a regular one."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError(f"{path}: cannot read: {error.strerror}") from None


def write_new_file(path: Path, data: bytes) -> None:
    """Create `path` for its owner alone. It appears whole or not at all, and never over a file."""
    try:
        _refuse_link(path)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".unitsentinel-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            _publish(Path(draft), path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except FileExistsError:
        raise FileError(f"{path}: already exists, and is never overwritten") from None
    except (OSError, ValueError) as error:
        raise FileError(f"{path}: cannot write: {_cause(error)}") from None
    _sync_folder(path.parent)


def _publish(draft: Path, path: Path) -> None:
    """Give a finished file its name, or raise FileExistsError if another file has that name."""
    try:
        # Unlike a rename, a hard link fails when its target exists.
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:
        # FAT and many network drives have no hard links. An empty file, which no reader takes for
        # a document, claims the name until the rename puts the whole file in its place.
        path.touch(0o600, exist_ok=False)
        try:
            draft.replace(path)
        except BaseException:
            path.unlink()
            raise


def replace_file(path: Path, data: bytes) -> None:
    """Write a file that can be made again. It changes whole or not at all."""
    if path.suffix.lower() in _SOURCES:
        raise FileError(f"{path}: has the name of a source file, and is not written")
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise FileError(f"{path}: cannot write: not a regular file")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".unitsentinel-") as folder:
            with Path(folder, "draft").open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            Path(file.name).replace(target)
    except (OSError, ValueError, RuntimeError) as error:
        raise FileError(f"{path}: cannot write: {_cause(error)}") from None


def replace_output(path: Path, data: bytes, kind: str, is_kind: Callable[[bytes], bool]) -> None:
    """Write as `replace_file` does, but only over an empty file or an output of the same kind."""
    if os.path.isfile(path) and path.suffix.lower() not in _SOURCES:  # noqa: PTH113, for long names
        old = read_file(path, _LARGEST_OUTPUT, follow_links=True)
        if old and not is_kind(old):
            raise FileError(f"{path}: is no {kind}, so it is not replaced; give another path")
    replace_file(path, data)


def replace_document(path: Path, data: bytes, schema: str) -> None:
    """Write a JSON document, but only over one with some version of the same schema."""
    family = schema.partition("/")[0]

    def is_kind(old: bytes) -> bool:
        # A certificate names its graph's schema before its own.
        return _SCHEMA.findall(old)[-1:] == [family.encode()]

    replace_output(path, data, family.partition(".")[2], is_kind)


def repository_root(path: Path) -> Path | None:
    """Return the top folder of the Git repository that an absolute path is in."""
    return next((it for it in (path, *path.parents) if os.path.lexists(it / ".git")), None)


def _refuse_link(path: Path) -> None:
    if path.is_symlink():
        raise FileError(f"{path}: is a symbolic link; use {os.path.realpath(path)}")


def _sync_folder(folder: Path) -> None:
    """Make a new entry survive a power cut, on systems that can open a folder."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
