"""Replacing the files of one run in a folder, so that a reader finds all the old or all the new.

Where it can, this swaps the whole folder in one step. It cannot if the folder holds anything
else, is in use as the working folder or a mount point, or lies on a system with no such step.
The new files then wait, complete, in a hidden folder that readers prefer, until all are in place.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from harness.errors import HarnessError
from unitsentinel.base.files import attempt, replace_files, write_durably

_INCOMING = ".incoming-artifacts"
_AT_FDCWD, _EXCHANGE = -100, 2


def current(folder: Path) -> Path:
    """Return where the folder's latest files are."""
    return folder / _INCOMING if (folder / _INCOMING).is_dir() else folder


def replace(folder: Path, files: Mapping[str, bytes], names: Collection[str]) -> None:
    """Put in these files, and remove those with any of the other `names`."""
    real = folder.resolve()
    draft = real / f".artifacts.{os.getpid()}.draft"
    try:
        with attempt("write", folder, HarnessError):
            _finish(real, names, draft)
            draft.mkdir()
            for name, data in files.items():
                write_durably(draft / name, data, like=real / name)
            if not _swapped(real, draft, names):
                draft.rename(real / _INCOMING)
                _finish(real, names, draft)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _finish(folder: Path, names: Collection[str], spare: Path) -> None:
    """Put waiting files in place. The old ones go first, so that two runs are never mixed."""
    shutil.rmtree(spare, ignore_errors=True)
    if (incoming := current(folder)) == folder:
        return
    for name in names:
        (folder / name).unlink(missing_ok=True)
    for path in incoming.iterdir():
        replace_files({folder / path.name: path.read_bytes()}, HarnessError)
        shutil.copymode(path, folder / path.name)
    shutil.rmtree(incoming.rename(spare))


def _swapped(folder: Path, draft: Path, names: Collection[str]) -> bool:
    if {it.name for it in folder.iterdir()} - {*names, draft.name} or Path.cwd() == folder:
        return False
    beside = folder.with_name(f".{folder.name[:100]}{draft.name}")
    try:
        shutil.copystat(folder, draft)
        draft.rename(beside)
    except OSError:
        return False
    try:
        if not (is_swapped := _exchange(beside, folder)):
            beside.rename(draft)
    finally:
        shutil.rmtree(beside, ignore_errors=True)
    return is_swapped


def _exchange(a: Path, b: Path) -> bool:
    """Swap two folders in one step, as Linux and macOS can. Python has no function for it."""
    with contextlib.suppress(ImportError, OSError, AttributeError, TypeError):
        import ctypes

        system, first, second = ctypes.CDLL(None), os.fsencode(a), os.fsencode(b)
        if sys.platform == "darwin":
            return not system.renamex_np(first, second, _EXCHANGE)
        return not system.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE)
    return False
