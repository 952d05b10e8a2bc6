"""How a command ends: its exit code, and what it prints."""

import contextlib
import enum
import errno
import io
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from unitsentinel.base.errors import FileError
from unitsentinel.diagnostics.findings import Finding
from unitsentinel.proof.result import Result
from unitsentinel.report.terminal import as_text
from unitsentinel.report.text import spelled_for

NO_MEMORY = "out of memory: the input is too large for what this process may use"

_OUTPUT_FAULTS = (errno.EPIPE, errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


class Exit(enum.IntEnum):
    OK = 0
    CONFLICT = 1
    UNDERCONSTRAINED = 2
    UNKNOWN = 3
    BAD_INPUT = 4
    MISMATCH = 5
    ABSTAINED = 6
    USAGE = 64
    INTERNAL = 70
    INTERRUPTED = 130


EXIT_OF = {
    "verified": Exit.OK,
    "reproduced": Exit.OK,
    "conflict": Exit.CONFLICT,
    "underconstrained": Exit.UNDERCONSTRAINED,
    "unknown": Exit.UNKNOWN,
    "mismatch": Exit.MISMATCH,
    "compatible": Exit.OK,
    "drift": Exit.MISMATCH,
    "indeterminate": Exit.UNKNOWN,
    "proposed": Exit.OK,
    "abstained": Exit.ABSTAINED,
}


class Finished(BaseException):
    """Carries a command's exit code past typer, which has its own use for 1 and 2."""

    def __init__(self, code: Exit) -> None:
        self.code = code


def exit_of(results: Sequence[Result], notices: Sequence[Finding] = (), *, strict: bool) -> Exit:
    """Return the code of the worst verdict among those that fail, and of these failing notices."""
    failures = (it for it in results if it.fails(strict=strict))
    codes = {EXIT_OF[it.status] if it.fails(strict=False) else Exit.CONFLICT for it in failures}
    codes |= {EXIT_OF.get(notice.level, Exit.CONFLICT) for notice in notices}
    worst_first = (Exit.CONFLICT, Exit.UNKNOWN, Exit.UNDERCONSTRAINED)
    return next((it for it in worst_first if it in codes), Exit.OK)


def fail(code: Exit, message: str) -> Exit:
    complain(f"error: {message}")
    return code


def complain(*lines: str) -> None:
    """A stderr that is closed or full must not turn the exit code into that of a verdict."""
    try:
        if sys.stderr:
            _print(lines, sys.stderr)
    except OSError:
        _abandon(sys.stderr)


def report(content: bytes | Iterable[str], end: bytes = b"\n") -> None:
    """Print bytes, or lines of text, to stdout.

    If it is closed, or its reader leaves as `head` does, the command goes on to its own exit code.
    """
    if not sys.stdout:
        return
    try:
        if isinstance(content, bytes):
            # With PYTHONUNBUFFERED, a write may stop short and raise nothing.
            rest = memoryview(content + end)
            while rest:
                rest = rest[sys.stdout.buffer.write(rest) :]
        else:
            _print(content, sys.stdout)
        sys.stdout.flush()
    except OSError as error:
        if not _has_reader_left(error):
            raise _unwritable(error) from None
        _abandon(sys.stdout)


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    """Escape what the terminal cannot show, and own the failures of typer's help and usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (OSError, SystemExit) as stop:
        # Typer answers a closed pipe with exit code 1, which would read as a verdict.
        error = stop if isinstance(stop, OSError) else stop.__context__
        if isinstance(error, OSError) and error.errno in _OUTPUT_FAULTS:
            if error.errno == errno.EPIPE and _is_from_help(error):
                _abandon(sys.stdout)
                raise SystemExit(0) from None
            raise _unwritable(error) from None
        raise


def _print(lines: Iterable[str], stream: TextIO) -> None:
    print(spelled_for(stream.encoding or "utf-8", as_text(lines)), file=stream, flush=True)


def _is_from_help(error: OSError) -> bool:
    """Return whether typer was printing `--help`. Any other broken pipe must not pass."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code.co_name == "show_help" for frame, _ in frames)


def _has_reader_left(error: OSError) -> bool:
    """Return whether a pipe is closed at its other end. Windows calls that an invalid argument."""
    return error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL)


def _unwritable(error: OSError) -> FileError:
    if sys.stdout:
        _abandon(sys.stdout)
    return FileError(f"stdout: cannot write: {error.strerror}")


def _abandon(stream: TextIO) -> None:
    """Python flushes again at exit, and would report the same failure with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
