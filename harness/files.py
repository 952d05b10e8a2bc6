"""Bounded reads, and writes that are whole or absent."""

import contextlib
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from harness.errors import HarnessError


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size, and is read up to the limit.
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > max_bytes else file.read((size or max_bytes) + 1)
    except OSError as error:
        raise HarnessError(f"{path}: cannot read: {cause_of(error)}") from None
    if max(size, len(data)) > max_bytes:
        raise HarnessError(f"{path}: over the limit of {max_bytes:,} bytes")
    return data


def prepare_to_write(path: Path) -> None:
    """Make the folder, and find out before a long run that the file cannot go there."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            raise HarnessError(f"{path}: cannot write: it exists, and is not a regular file")
        with contextlib.suppress(FileNotFoundError):
            path.stat()  # A loop of links fails here, and not in `exists`.
        _draft(path).touch()
        _draft(path).unlink()
    except FileExistsError:
        raise HarnessError(f"{path}: cannot write: {path.parent} is not a folder") from None
    except OSError as error:
        raise HarnessError(f"{path}: cannot write: {cause_of(error)}") from None


def write_files(files: Mapping[Path, bytes], meanwhile: Callable[[], None] | None = None) -> None:
    """Replace files. None changes until all are safely on disk, and `meanwhile` has succeeded."""
    drafts = {path: _draft(path) for path in files}
    try:
        for path, draft in drafts.items():
            write_durably(draft, files[path], like=path)
        if meanwhile:
            meanwhile()
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    except OSError as error:
        raise HarnessError(f"{path}: cannot write: {cause_of(error)}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_durably(path: Path, data: bytes, *, like: Path) -> None:
    """Write a file through to the disk, with the permissions of the one that it will replace."""
    with path.open("wb") as file:
        with contextlib.suppress(OSError):
            shutil.copymode(like, path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _draft(path: Path) -> Path:
    real = path.resolve()
    return real.with_name(f".{real.name[:100]}.{len(real.name)}.{os.getpid()}.draft")


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
