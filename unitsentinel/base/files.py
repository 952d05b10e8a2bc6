"""Bounded reads and atomic writes, for both packages.

A failure raises `FileError`. The harness passes its own class as `error`.
"""

import contextlib
import hashlib
import io
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from unitsentinel.base.errors import FileError

# Without O_NONBLOCK, opening a named pipe would wait for a writer.
_READ_FLAGS = ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK")
# As in `check --html a.py b.py`, where the option's own path was forgotten.
_SOURCES = (".py", ".ipynb", ".toml")
_SCHEMA = re.compile(rb'"schema"\s*:\s*"([\w.]+)/')
_LARGEST_OUTPUT = 2**28
_CHUNK = 2**20


@contextlib.contextmanager
def attempt(verb: str, path: Path, error: type[Exception] = FileError) -> Iterator[None]:
    """Turn a failure of the system into an error such as `PATH: cannot read: no such file`."""
    try:
        yield
    # A path with a null byte raises ValueError, and before Python 3.13 a loop of links may
    # raise RuntimeError.
    except (OSError, ValueError, RuntimeError) as failure:
        raise error(f"{path}: cannot {verb}: {cause_of(failure)}") from None


def cause_of(failure: Exception) -> str:
    """Return the system's words for a failure, without its number or path."""
    return (getattr(failure, "strerror", None) or str(failure)).lower()


def read_file(path: Path, max_bytes: int, *, follow_links: bool = False) -> bytes:
    """Read a regular file. By default it may lie in a linked folder, but not be a link itself."""
    with attempt("read", path):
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
    if len(data) != status.st_size:
        raise FileError(f"{path}: changed size while it was being read")
    return data


def read_file_or_pipe(path: Path, max_bytes: int, error: type[Exception] = FileError) -> bytes:
    """Read whatever a path leads to. A pipe has no size, so it is read up to the limit."""
    content = io.BytesIO()
    with attempt("read", path, error), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if 0 < size <= max_bytes:
            return file.read(size)
        while size <= max_bytes and (chunk := file.read(_CHUNK)):
            size += content.write(chunk)
    if size > max_bytes:
        raise error(f"{path}: over the limit of {max_bytes:,} bytes")
    return content.getvalue()


def file_sha256(path: Path) -> str:
    """Return the digest of a file of any size. The caller has seen that it is a regular one."""
    with attempt("read", path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_durably(path: Path, data: bytes, *, like: Path | None) -> None:
    """Create a file, and write it through to the disk.

    It gets the permissions of the file `like` if that exists. With None, it is its owner's alone.
    """
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    with os.fdopen(os.open(path, flags, 0o666 if like else 0o600), "wb") as file:
        if like:
            with contextlib.suppress(OSError):
                shutil.copymode(like, path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_new_file(path: Path, data: bytes) -> None:
    """Create `path` for its owner alone. It appears whole or not at all, and never over a file."""
    with attempt("write", path):
        _refuse_link(path)
        with _draft_beside(path) as draft:
            write_durably(draft, data, like=None)
            try:
                _publish(draft, path)
            except FileExistsError:
                raise FileError(f"{path}: already exists, and is never overwritten") from None
    _sync_folder(path.parent)


@contextlib.contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    """Give an unused hidden name in the same folder, and remove any file left under it."""
    draft = path.parent / f".unitsentinel-{os.urandom(8).hex()}.draft"
    try:
        yield draft
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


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


def prepare_to_write(path: Path, error: type[Exception] = FileError) -> None:
    """Make a file's folder, and find out before a long job if the file cannot go there."""
    with attempt("write", path, error):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except FileExistsError:
            raise error(f"{path}: cannot write: {path.parent} is not a folder") from None
        with _draft_beside(_replaceable(path, error)) as draft:
            draft.touch()


def _replaceable(path: Path, error: type[Exception]) -> Path:
    """Return where a path leads, unless that is a folder, a device or a pipe."""
    with contextlib.suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):
            raise error(f"{path}: cannot write: it exists, and is not a regular file")
    return path.resolve()


def replace_files(
    files: Mapping[Path, bytes],
    error: type[Exception] = FileError,
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """Replace files. None changes until all are safely on disk, and `meanwhile` has succeeded."""
    with contextlib.ExitStack() as drafts:
        moves = []
        for path, data in files.items():
            with attempt("write", path, error):
                target = _replaceable(path, error)
                draft = drafts.enter_context(_draft_beside(target))
                write_durably(draft, data, like=target)
            moves.append((path, draft, target))
        meanwhile()
        for path, draft, target in moves:
            with attempt("write", path, error):
                draft.replace(target)


def replace_file(path: Path, data: bytes) -> None:
    """Write a file that can be made again, unless it has the name of a source file."""
    if path.suffix.lower() in _SOURCES:
        raise FileError(f"{path}: has the name of a source file, and is not written")
    replace_files({path: data})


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
